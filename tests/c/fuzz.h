/* A fuzz test makes ordinary calls, and a string of bytes decides their forms and which arguments
 * are spoilt. `make test-c` runs it on seeded bytes, and `make fuzz` on those of libFuzzer.
 *
 * Any call may be refused, but none may crash, hang, ask for a vast block or answer with NaN. */
#pragma once

#include "scenarios.h"

void run_trials(void (*trial)(void), size_t n_seeded_trials);

#define FUZZ(name, n_seeded_trials)                                                                \
    static void name(void);                                                                        \
    TEST(fuzz_##name)                                                                              \
    {                                                                                              \
        run_trials(name, n_seeded_trials);                                                         \
    }                                                                                              \
    static void name(void)

/* libFuzzer's way in. It runs the test that the environment's ONLY names. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* ---- Choices ---- */

/* Below `count`. Once the bytes run out, every choice is 0 and nothing is spoilt. */
size_t choose(size_t count);
bool either(void);
bool now_and_then(void);
const char *any_instruction_set(void);

/* ---- Arguments that a call may take or refuse ---- */

double odd_number(void);
void perturb(double *number);
void perturb_one_of(double *numbers, size_t count);
void perturb_parameter(bnp_parameter *parameter);
void perturb_process(bnp_process *process);

/* Copies in test memory, with a few changes. */
bnp_state damaged_state(bnp_state state);
bnp_draws damaged_draws(bnp_draws draws);

/* ---- Arguments that the next call must refuse ---- */

/* Now and then returns true, which dooms the call if it `matters`. */
bool doom(bool matters);
#define OR_NULL(pointer) (doom(true) ? NULL : (pointer))
#define ARRAY_OR_NULL(array, count) (doom((count) > 0) ? NULL : (array))
size_t or_wild(size_t size);
size_t member_or_unknown(size_t n_members);
const char *instruction_set_or_unknown(void);
const bnp_draws *draws_or_wild(bnp_draws draws);

/* ---- Verdicts ---- */

/* Every status passes through here. */
bool succeeds(bnp_status status);

bool are_between(const double *numbers, size_t count, double least, double most);
bool are_finite(const double *numbers, size_t count);
bool are_finite_draws(const bnp_draws *draws);

/* ---- Mixtures ---- */

/* Valid, and of any family, process and form. */
scenario any_scenario(void);
