#include "fuzz.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEEDED_BYTES = 512
};

static struct {
    const uint8_t *bytes;
    size_t size;
    bool is_from_libfuzzer;
} input;

static bool is_doomed;
static size_t n_accepted, n_refused;

static void run_trial(void (*trial)(void))
{
    is_doomed = false;
    bnp_rng_seed(test_rng(), choose(256), 0);
    trial();
    free_test_memory();
}

static void run_seeded_trial(void (*trial)(void), size_t number)
{
    static uint8_t bytes[SEEDED_BYTES];
    bnp_rng rng;
    bnp_rng_seed(&rng, number, 0);
    for (size_t i = 0; i < SEEDED_BYTES; i++) {
        bytes[i] = (uint8_t)bnp_rng_bits(&rng);
    }
    input.bytes = bytes;
    input.size = SEEDED_BYTES;
    describe_case("trial %zu", number);
    run_trial(trial);
}

void run_trials(void (*trial)(void), size_t n_seeded_trials)
{
    if (input.is_from_libfuzzer) {
        run_trial(trial);
        return;
    }
    n_accepted = n_refused = 0;
    for (size_t number = 0; number < n_seeded_trials; number++) {
        run_seeded_trial(trial, number);
    }
    describe_case("%zu calls accepted and %zu refused", n_accepted, n_refused);
    CHECK(n_accepted > n_seeded_trials / 10 && n_refused > n_seeded_trials / 50);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = getenv("ONLY");
    input.bytes = bytes;
    input.size = size;
    input.is_from_libfuzzer = true;
    if (name == NULL || run_tests(name).passed != 1) {
        abort();
    }
    return 0;
}

/* ---- Choices ---- */

static uint8_t next_byte(void)
{
    if (input.size == 0) {
        return 0;
    }
    input.size--;
    return *input.bytes++;
}

size_t choose(size_t count)
{
    size_t number = next_byte();
    for (size_t rest = (count - 1) >> 8; rest > 0; rest >>= 8) {
        number = number << 8 | next_byte();
    }
    return number % count;
}

bool either(void)
{
    return choose(2) == 1;
}

bool now_and_then(void)
{
    return choose(32) == 21;
}

const char *any_instruction_set(void)
{
    return bnp_instruction_set(choose(4));
}

/* ---- Arguments that a call may take or refuse ---- */

double odd_number(void)
{
    /* The ends of the ranges that the core accepts are among these. */
    const double sizes[] = {0,     1,    0.5,    2,     1 - 1e-16, 1e-14,   1e-12,    1e12,
                            1e-30, 1e30, 1e-100, 1e100, 1e60,      1e-200,  1e150,    1e250,
                            1e-3,  1e3,  1e9,    1e18,  5e-324,    DBL_MAX, INFINITY, NAN};
    const double sign = choose(8) == 7 ? -1 : 1;
    switch (choose(4)) {
    case 0:
        return sign * pow(10, (double)choose(41) - 20);
    case 1:
        return sign * ldexp(1 + (double)choose(256) / 256, (int)choose(2048) - 1024);
    default:
        return sign * sizes[choose(LENGTH(sizes))];
    }
}

void perturb(double *number)
{
    if (now_and_then()) {
        *number = odd_number();
    }
}

void perturb_one_of(double *numbers, size_t count)
{
    while (numbers != NULL && count > 0 && choose(8) == 5) {
        const size_t i = choose(count);
        numbers[i] = odd_number();
    }
}

void perturb_parameter(bnp_parameter *parameter)
{
    if (now_and_then()) {
        *parameter = fixed(odd_number());
    }
    if (now_and_then()) {
        *parameter = learnt(1, 1);
    }
    perturb(&parameter->a);
    perturb(&parameter->b);
    perturb(&parameter->floor);
}

void perturb_process(bnp_process *process)
{
    perturb_parameter(&process->z);
    perturb_parameter(&process->sigma);
    perturb_parameter(&process->mass);
    perturb_parameter(&process->strength);
    perturb(&process->tilt);
}

static void *copy_of(const void *bytes, size_t size)
{
    return size == 0 ? NULL : memcpy(NEW(char, size), bytes, size);
}

/* Most fields are words of 8 bytes, but those after a label may start anywhere. */
static void damage_word(unsigned char *bytes, size_t size)
{
    const size_t at = choose(4) == 3 ? choose(size - 7) : 8 * choose(size / 8);
    const uint64_t count = choose(16);
    const double number = odd_number();
    switch (choose(6)) {
    case 0:
        bytes[at + count % 8] ^= (unsigned char)(1U << choose(8));
        break;
    case 1:
        bytes[size - 1 - choose(size)] = (unsigned char)count;
        break;
    case 2:
        memcpy(bytes + at, &count, 8);
        break;
    case 3:
        memmove(bytes + at, bytes + 8 * choose(size / 8), 8);
        break;
    default:
        memcpy(bytes + at, &number, 8);
    }
}

bnp_state damaged_state(bnp_state state)
{
    if (doom(true)) {
        const size_t size = either() ? state.size + 1 : choose(state.size);
        return (bnp_state){memcpy(NEW(char, size), state.bytes, size - (size > state.size)), size};
    }
    state.bytes = copy_of(state.bytes, state.size);
    do {
        damage_word(state.bytes, state.size);
    } while (either());
    return state;
}

static double *damaged_table(const double *table, size_t count)
{
    double *copy = copy_of(table, count * sizeof *table);
    while (copy != NULL && choose(4) == 3) {
        const size_t i = choose(count);
        copy[i] = choose(4) == 3 ? (double)choose(8) : odd_number();
    }
    return copy;
}

bnp_draws damaged_draws(bnp_draws draws)
{
    if (now_and_then()) {
        draws.n_draws = draws.n_atoms = draws.n_parts = 0;
    }
    draws.draws = damaged_table(draws.draws, draws.n_draws * draws.draw_columns);
    draws.groups =
        damaged_table(draws.groups, draws.n_draws * draws.n_groups * draws.group_columns);
    draws.atoms = damaged_table(draws.atoms, draws.n_atoms * draws.atom_columns);
    if (draws.parts != NULL) {
        draws.parts = damaged_table(draws.parts, draws.n_parts * draws.part_columns);
    }
    draws.draw_capacity = draws.atom_capacity = draws.part_capacity = 0;
    return draws;
}

/* ---- Arguments that the next call must refuse ---- */

bool doom(bool matters)
{
    const bool chosen = choose(128) == 85;
    is_doomed |= chosen && matters;
    return chosen;
}

size_t or_wild(size_t size)
{
    const size_t wild[] = {SIZE_MAX, SIZE_MAX - 7, SIZE_MAX / 2 + 1, SIZE_MAX / 8 + 1,
                           SIZE_MAX >> 20};
    return doom(true) ? wild[choose(LENGTH(wild))] : size;
}

size_t member_or_unknown(size_t n_members)
{
    return doom(true) ? n_members + choose(100) : choose(n_members);
}

const char *instruction_set_or_unknown(void)
{
    return doom(true) ? "abacus" : any_instruction_set();
}

const bnp_draws *draws_or_wild(bnp_draws draws)
{
    size_t *sizes[] = {&draws.n_draws,      &draws.n_groups,      &draws.n_atoms,
                       &draws.draw_columns, &draws.group_columns, &draws.atom_columns};
    draws.draws = ARRAY_OR_NULL(draws.draws, draws.n_draws);
    draws.groups = ARRAY_OR_NULL(draws.groups, draws.n_draws);
    draws.atoms = ARRAY_OR_NULL(draws.atoms, draws.n_atoms);
    if (draws.n_parts > 0) {
        draws.parts = OR_NULL(draws.parts);
        draws.n_parts = or_wild(draws.n_parts);
        draws.part_columns = or_wild(draws.part_columns);
    }
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        *sizes[i] = or_wild(*sizes[i]);
    }
    return OR_NULL(copy_of(&draws, sizeof draws));
}

/* ---- Verdicts ---- */

bool succeeds(bnp_status status)
{
    CHECK(!is_doomed || status != BNP_OK);
    CHECK(status != BNP_ERROR_NO_MEMORY && bnp_status_message(status)[0] != '\0');
    *(status == BNP_OK ? &n_accepted : &n_refused) += 1;
    is_doomed = false;
    return status == BNP_OK;
}

bool are_between(const double *numbers, size_t count, double least, double most)
{
    bool between = true;
    for (size_t i = 0; i < count; i++) {
        between &= numbers[i] >= least && numbers[i] <= most;
    }
    return between;
}

bool are_finite(const double *numbers, size_t count)
{
    return are_between(numbers, count, -DBL_MAX, DBL_MAX);
}

bool are_finite_draws(const bnp_draws *draws)
{
    return are_finite(draws->draws, draws->n_draws * draws->draw_columns) &&
           are_finite(draws->groups, draws->n_draws * draws->n_groups * draws->group_columns) &&
           are_finite(draws->atoms, draws->n_atoms * draws->atom_columns) &&
           are_finite(draws->parts, draws->n_parts * draws->part_columns);
}
