/* Public calls answer a missing pointer or a wild number with a status. The sanitizers are the
 * judge of everything else that they do with it. */
#include <math.h>

#include "scenarios.h"

enum {
    N_TRIALS = 12000,
    N_SWEEPS = 4,
    N_POINTS = 3,
    ROOM = 4096, /* in any output */
};

/* A trial makes a series of calls, and now and then spoils an argument of one. */
static bool is_doomed; /* the call at hand has been given something that it must refuse */
static size_t n_accepted, n_refused;

static bool now_and_then(void)
{
    return bnp_rng_index(test_rng(), 50) == 0;
}

static bool doom(void)
{
    const bool chosen = now_and_then();
    is_doomed |= chosen;
    return chosen;
}

#define OR_NULL(pointer) (doom() ? NULL : (pointer))

static size_t or_wild(size_t size)
{
    const size_t wild[] = {SIZE_MAX, SIZE_MAX - 7, SIZE_MAX / 2 + 1, SIZE_MAX / 8 + 1,
                           SIZE_MAX >> 20};
    return doom() ? wild[bnp_rng_index(test_rng(), LENGTH(wild))] : size;
}

/* For an enumeration of three. */
static size_t or_unknown(size_t member)
{
    return doom() ? 3 + bnp_rng_index(test_rng(), 100) : member;
}

/* Some of these are in range, so the call may go either way. */
static void perturb(double *number)
{
    const double odd[] = {0, -0.0, -1, 1, 0.5, 5e-324, 1e-8, 1e3, 1e300, INFINITY, -INFINITY, NAN};
    if (now_and_then()) {
        *number = odd[bnp_rng_index(test_rng(), LENGTH(odd))];
    }
}

static void perturb_parameter(bnp_parameter *parameter)
{
    parameter->learnt ^= now_and_then();
    perturb(parameter->learnt ? &parameter->a : &parameter->value);
    perturb(bnp_rng_coin(test_rng()) ? &parameter->b : &parameter->floor);
}

static bool succeeds(bnp_status status)
{
    CHECK(!is_doomed || status != BNP_OK);
    CHECK(status <= BNP_ERROR_STATE && status != BNP_ERROR_NO_MEMORY);
    *(status == BNP_OK ? &n_accepted : &n_refused) += 1;
    is_doomed = false;
    return status == BNP_OK;
}

typedef struct {
    size_t group_sizes[2];
    double values[2 * 6], upper[2 * 6], counts[6], edges[3];
    bnp_parameter base[8];
    bnp_model model;
    bnp_chain *chain;
    bnp_draws draws;
} trial;

static bool make_model(trial *self)
{
    const bnp_kernel_family family = (bnp_kernel_family)bnp_rng_index(test_rng(), 3);
    const bnp_kernel_choice kernel = {(bnp_kernel_family)or_unknown(family),
                                      or_wild(family == BNP_GAUSSIAN ? 1 : 2)};
    bnp_parameter *base = OR_NULL(self->base);
    const size_t length = doom() ? 3 : LENGTH(self->base);
    if (!succeeds(bnp_default_model(kernel, 6, base, length, OR_NULL(&self->model)))) {
        return false;
    }
    bnp_process *process = &self->model.process;
    process->family = (bnp_process_family)or_unknown(bnp_rng_index(test_rng(), 3));
    process->mass = process->strength = learnt(2, 2);
    bnp_parameter *parameters[] = {&process->z, &process->sigma, &process->mass, &process->strength,
                                   &self->base[bnp_rng_index(test_rng(), LENGTH(self->base))]};
    for (size_t i = 0; i < LENGTH(parameters); i++) {
        perturb_parameter(parameters[i]);
    }
    perturb(&process->tilt);
    return true;
}

static bnp_data make_data(trial *self)
{
    for (size_t i = 0; i < LENGTH(self->values); i++) {
        self->values[i] = uniform_between(-2, 2);
        self->upper[i] = self->values[i] + 0.1;
        self->counts[i / 2] = 1;
        self->edges[i % 3] = (double)(i % 3) - 1;
    }
    double *numbers[] = {self->values, self->upper, self->counts, self->edges};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        perturb(numbers[i] + bnp_rng_index(test_rng(), 3));
    }
    self->group_sizes[0] = or_wild(2);
    self->group_sizes[1] = doom() ? 0 : 4;
    const bool has_edges = self->model.kernel.dimension == 1 && bnp_rng_coin(test_rng());
    bnp_data data = {.by_cells = has_edges && bnp_rng_coin(test_rng())};
    data.n_groups = or_wild(2);
    data.group_sizes = OR_NULL(self->group_sizes);
    data.lower = OR_NULL(self->values);
    data.upper = bnp_rng_coin(test_rng()) ? self->upper : NULL;
    data.counts = bnp_rng_coin(test_rng()) ? self->counts : NULL;
    data.n_edges = or_wild(has_edges ? 3 : 0);
    data.edges = has_edges ? OR_NULL(self->edges) : NULL;
    data.borrowed_stride = or_wild(0);
    return data;
}

static bool start_chain(trial *self)
{
    const bnp_data data = make_data(self);
    const bnp_chain_options options = {.seed = bnp_rng_bits(test_rng()),
                                       .instruction_set = doom() ? "abacus" : NULL};
    self->model.base = OR_NULL(self->base);
    return succeeds(bnp_chain_create(OR_NULL(&self->model), OR_NULL(&data), OR_NULL(&options),
                                     OR_NULL(&self->chain)));
}

static bool run_chain(trial *self)
{
    int32_t labels[ROOM];
    double values[ROOM] = {0};
    bnp_state state = {0};
    bnp_schedule schedule = bnp_chain_schedule(self->chain);
    perturb(&schedule.persistence);
    perturb(&schedule.doubt);
    perturb(&schedule.glide_step);
    perturb(values);
    succeeds(bnp_chain_set_schedule(OR_NULL(self->chain), OR_NULL(&schedule)));
    succeeds(bnp_chain_set_threads(OR_NULL(self->chain), doom() ? 0 : 1));
    succeeds(bnp_chain_labels(OR_NULL(self->chain), OR_NULL(labels)));
    const bool ran = succeeds(
        bnp_chain_advance(OR_NULL(self->chain), N_SWEEPS, INFINITY, doom() ? 0 : 1, &self->draws));
    succeeds(bnp_chain_labels(OR_NULL(self->chain), OR_NULL(labels)));
    succeeds(bnp_chain_set_values(OR_NULL(self->chain), OR_NULL(values)));
    if (succeeds(bnp_chain_save(OR_NULL(self->chain), OR_NULL(&state))) && !ran) {
        succeeds(
            bnp_chain_restore(OR_NULL(self->chain), OR_NULL(state.bytes), or_wild(state.size)));
    }
    bnp_state_free(&state);
    return ran;
}

/* Points `posterior` at a copy of the tables' description, which may be spoiled. */
static const bnp_posterior *view(const trial *self, bnp_draws *draws, bnp_posterior *posterior)
{
    *draws = self->draws;
    draws->n_draws = or_wild(draws->n_draws);
    draws->n_groups = or_wild(draws->n_groups);
    draws->n_atoms = or_wild(draws->n_atoms);
    draws->atom_columns = or_wild(draws->atom_columns);
    draws->draws = OR_NULL(draws->draws);
    draws->groups = OR_NULL(draws->groups);
    draws->atoms = OR_NULL(draws->atoms);
    *posterior = (bnp_posterior){OR_NULL(draws), self->model.kernel, NULL};
    return OR_NULL(posterior);
}

static void ask_about_curves(const trial *self, const bnp_posterior *posterior, double *out)
{
    double points[2 * N_POINTS] = {0.1, 0.5, 0.9};
    const size_t counts[N_SWEEPS] = {1, 0, 2, 1};
    perturb(points);
    switch (bnp_rng_index(test_rng(), 5)) {
    case 0:
        succeeds(bnp_posterior_check(posterior));
        break;
    case 1:
        succeeds(bnp_posterior_moments(posterior, OR_NULL(out), OR_NULL(out + ROOM / 2)));
        break;
    case 2:
        succeeds(bnp_posterior_common_mass(posterior, OR_NULL(out)));
        break;
    case 3: {
        const bnp_sample_query query = {or_wild(1), OR_NULL(counts), self->draws.n_atoms};
        succeeds(bnp_posterior_sample(posterior, OR_NULL(&query), OR_NULL(out)));
        break;
    }
    default: {
        const bnp_curve curve = (bnp_curve)or_unknown(bnp_rng_index(test_rng(), 3));
        const bnp_curve_query query = {curve,      BNP_PART_ALL,      or_wild(0),
                                       or_wild(2), or_wild(N_POINTS), OR_NULL(points)};
        succeeds(bnp_posterior_curves(posterior, OR_NULL(&query), OR_NULL(out)));
    }
    }
}

static void ask_about_rows(const bnp_posterior *posterior, double *out)
{
    static const size_t zeros[ROOM];
    int32_t labels[ROOM];
    double lower[2 * N_POINTS] = {0.1, 0.5, 0.9};
    perturb(lower);
    const size_t groups[N_POINTS] = {0, 0, or_wild(1)};
    const bnp_row_query rows = {or_wild(N_POINTS), OR_NULL(groups), OR_NULL(lower), NULL};
    const bnp_row_query *query = OR_NULL(&rows);
    switch (bnp_rng_index(test_rng(), 4)) {
    case 0:
        succeeds(bnp_posterior_log_likelihood(posterior, query, OR_NULL(out)));
        break;
    case 1:
        succeeds(bnp_posterior_leave_one_out(posterior, query, 0, NULL, OR_NULL(out)));
        break;
    case 2:
        succeeds(bnp_posterior_labels(posterior, query, 0, OR_NULL(labels)));
        break;
    default: {
        const bnp_affinity affinity = {or_wild(1), OR_NULL(zeros), NULL, NULL};
        succeeds(bnp_posterior_membership(posterior, query, OR_NULL(&affinity), OR_NULL(out)));
    }
    }
}

TEST(arguments_of_a_mixture_survive_fuzzing)
{
    double *out = NEW(double, ROOM);
    for (size_t i = 0; i < N_TRIALS; i++) {
        describe_case("trial %zu", i);
        trial self = {0};
        bnp_draws draws;
        bnp_posterior posterior;
        if (make_model(&self) && start_chain(&self) && run_chain(&self)) {
            ask_about_curves(&self, view(&self, &draws, &posterior), out);
            ask_about_rows(view(&self, &draws, &posterior), out);
        }
        bnp_chain_free(self.chain);
        bnp_draws_free(&self.draws);
    }
    CHECK(n_accepted > N_TRIALS && n_refused > N_TRIALS);
}

TEST(arguments_that_are_null_are_ignored_by_calls_without_a_status)
{
    bnp_chain_free(NULL);
    bnp_draws_free(NULL);
    bnp_state_free(NULL);
    bnp_hazard_chain_free(NULL);
    bnp_hazard_target_free(NULL);
    CHECK(bnp_chain_sweeps(NULL) == 0 && bnp_hazard_chain_sweeps(NULL) == 0);
    CHECK(bnp_chain_work(NULL) == 0 && bnp_hazard_chain_work(NULL) == 0);
    CHECK(isnan(bnp_chain_glide_acceptance(NULL)));
    CHECK(bnp_chain_schedule(NULL).splits == 0);
}

TEST(arguments_that_are_null_are_refused_by_the_other_calls)
{
    bnp_hazard_target *target;
    bnp_hazard_chain *chain;
    const bnp_status statuses[] = {
        bnp_log_marginal((bnp_kernel_choice){BNP_GAUSSIAN, 1}, NULL, NULL, 1, NULL),
        bnp_diagnose(NULL, 1, 1, 4, NULL),
        bnp_pareto_harmonic_means(NULL, 1, 1, NULL, NULL),
        bnp_standardise(NULL, 1, NULL),
        bnp_clustering_search(NULL, BNP_LOSS_VI, 0, NULL),
        bnp_clustering_distances(NULL, BNP_LOSS_VI, NULL, NULL),
        bnp_clustering_coclustering(NULL, NULL),
        bnp_prior_draw_partition(NULL, NULL, NULL),
        bnp_prior_log_count_chance(NULL, 1, 1, 0, NULL),
        bnp_prior_tie_factor(NULL, 0, NULL),
        bnp_hazard_target_create(NULL, NULL, NULL),
        bnp_hazard_target_create(NULL, NULL, &target),
        bnp_hazard_chain_create(NULL, NULL, NULL),
        bnp_hazard_chain_create(NULL, NULL, &chain),
        bnp_hazard_chain_advance(NULL, 1, 1, 1, NULL),
        bnp_hazard_chain_save(NULL, NULL),
        bnp_hazard_chain_restore(NULL, NULL, 1),
        bnp_hazard_draws_curves(NULL, NULL, NULL),
    };
    for (size_t i = 0; i < LENGTH(statuses); i++) {
        describe_case("call %zu", i);
        CHECK(statuses[i] == BNP_ERROR_ARGUMENT);
    }
    CHECK(target == NULL && chain == NULL);
}

static bnp_status standardise_values(const scenario *setting)
{
    bnp_scaling scaling;
    return bnp_standardise(setting->values, setting->n_entries, &scaling);
}

TEST(arguments_that_cannot_be_standardised_are_left_as_they_were)
{
    const double bad_values[] = {NAN, INFINITY, -1.7e308, 1e70};
    for (size_t i = 0; i < LENGTH(bad_values); i++) {
        double values[] = {1, 2, 3, 4, bad_values[i]};
        bnp_scaling scaling;
        CHECK(bnp_standardise(values, LENGTH(values), &scaling) == BNP_ERROR_DATA);
        CHECK(bnp_standardise(values, 0, &scaling) == BNP_ERROR_DATA);
        CHECK(bnp_standardise(values, SIZE_MAX, &scaling) == BNP_ERROR_DATA);
        CHECK(values[0] == 1);
    }
    const scenario setting = make_scenario(2, 3);
    fail_each_allocation(standardise_values, &setting);
}
