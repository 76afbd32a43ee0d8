/* The hazard mixture, from odd models, data, saved states and tables. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "hazard_scenarios.h"

static unsigned any_form(void)
{
    return (unsigned)choose(N_HAZARD_FORMS);
}

static bnp_hazard_model any_model(unsigned form)
{
    bnp_hazard_model model = hazard_model(choose(N_HAZARD_KERNELS), form);
    const bnp_parameter zs[] = {model.z, fixed(0.5), fixed(0), fixed(1)};
    const bnp_parameter sigmas[] = {model.sigma, fixed(0.5), fixed(0)};
    const bnp_parameter tilts[] = {model.tilt, fixed(1), fixed(0)};
    const size_t sigma = choose(LENGTH(sigmas));
    model.sigma = sigmas[sigma];
    model.tilt = tilts[choose(LENGTH(tilts) - (sigma == 2))];
    model.z = zs[choose(LENGTH(zs))];
    model.mass = either() ? fixed(2) : model.mass;
    model.concentration.parameter = either() ? fixed(3) : model.concentration.parameter;
    model.shift.parameter = either() ? fixed((double)choose(2)) : model.shift.parameter;
    if (model.pivot > 0 && either()) {
        const double pivots[] = {0, BNP_LEAST_PIVOT, 0.01, 1};
        model.pivot = pivots[choose(LENGTH(pivots))];
        model.stretch = (bnp_scale_prior){fixed(model.pivot > 0 ? 3 : 0), false};
    }
    return model;
}

static void ask_for_curves(const bnp_draws *draws, double rate, double pivot)
{
    const size_t n_groups = choose(draws->n_groups + 1);
    const size_t n_points = choose(6);
    const size_t count = n_groups * n_points * draws->n_draws;
    const bool are_by_draw = either();
    const size_t n_values = n_points * (are_by_draw ? draws->n_draws : 1);
    double *points = NEW(double, n_values);
    for (size_t i = 0; i < n_values; i++) {
        points[i] = (double)(1 + choose(20)) / 20;
    }
    perturb_one_of(points, n_values);
    perturb(&rate);
    perturb(&pivot);
    double *out = NEW(double, count);
    bnp_hazard_query query = {(bnp_hazard_curve)member_or_unknown(4), .rate = rate, .pivot = pivot};
    query.first_group = or_wild(draws->n_groups - n_groups);
    query.n_groups = or_wild(n_groups);
    query.n_points = or_wild(n_points);
    query.are_by_draw = are_by_draw;
    query.points = ARRAY_OR_NULL(points, n_points);
    if (succeeds(bnp_hazard_draws_curves(draws_or_wild(*draws), OR_NULL(&query),
                                         ARRAY_OR_NULL(out, count)))) {
        CHECK(are_between(out, count, 0, query.curve == BNP_CURVE_INVERSE ? INFINITY : DBL_MAX));
    }
}

/* Whatever a chain saves, another must take. */
static void check_saving(bnp_hazard_chain *chain, hazard_causes causes)
{
    bnp_state state = {0};
    if (succeeds(bnp_hazard_chain_save(OR_NULL(chain), OR_NULL(&state)))) {
        bnp_hazard_chain *copy = NULL;
        if (succeeds(create_hazard_chain(&causes, &(bnp_hazard_chain_options){0}, &copy))) {
            CHECK(bnp_hazard_chain_restore(copy, state.bytes, state.size) == BNP_OK);
        }
        bnp_hazard_chain_free(copy);
    }
    bnp_state_free(&state);
}

/* Whatever a chain records, the curves must take. */
static void advance(bnp_hazard_chain *chain, hazard_causes causes)
{
    const uint64_t goal = bnp_hazard_chain_sweeps(chain) + 4; /* shares move in one of four */
    bnp_draws draws = {0};
    if (succeeds(
            bnp_hazard_chain_advance(OR_NULL(chain), goal, INFINITY, doom(true) ? 0 : 4, &draws))) {
        CHECK(draws.n_draws == causes.count && are_finite_draws(&draws));
        CHECK(bnp_hazard_draws_curves(&draws, &(bnp_hazard_query){0}, NULL) == BNP_OK);
        check_saving(chain, causes);
    }
    bnp_draws_free(&draws);
}

FUZZ(hazard_states, 1000)
{
    const unsigned form = any_form();
    const hazard_causes causes = hazard_causes_of(any_model(form), form);
    const uint64_t seed = choose(256);
    bnp_hazard_chain *chain = hazard_chain_at(causes, seed, choose(5));
    bnp_state state = {0};
    CHECK(bnp_hazard_chain_save(chain, &state) == BNP_OK);
    const bnp_state damaged = damaged_state(state);
    bnp_state_free(&state);
    if (succeeds(bnp_hazard_chain_restore(OR_NULL(chain), OR_NULL(damaged.bytes),
                                          or_wild(damaged.size)))) {
        advance(chain, causes);
    }
    bnp_hazard_chain_free(chain);
    free_causes(causes);
}

static bnp_hazard_model odd_model(unsigned form)
{
    bnp_hazard_model model = any_model(form);
    bnp_hazard_kernel *kernel = &model.kernel;
    bnp_parameter *parameters[] = {&model.z,
                                   &model.sigma,
                                   &model.mass,
                                   &model.tilt,
                                   &model.concentration.parameter,
                                   &model.shift.parameter,
                                   &model.stretch.parameter};
    double *numbers[] = {&kernel->height, &kernel->low,  &kernel->high, &kernel->narrowest,
                         &kernel->widest, &kernel->bend, &kernel->rate, &model.pivot};
    for (size_t i = 0; i < LENGTH(parameters); i++) {
        perturb_parameter(parameters[i]);
    }
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        perturb(numbers[i]);
    }
    perturb_one_of(either() ? kernel->times : kernel->lengths, BNP_HAZARD_KNOTS);
    kernel->family += doom(true) ? N_HAZARD_KERNELS : 0;
    model.sharing += doom(true) ? 2 : 0;
    return model;
}

static const double *odd_copy(const double *numbers, size_t count)
{
    if (numbers == NULL) {
        return NULL;
    }
    double *copy = memcpy(NEW(double, count), numbers, count * sizeof *copy);
    perturb_one_of(copy, count);
    return copy;
}

/* Some groups of the usual data, with odd numbers and events, and subjects moved between groups. */
static bnp_hazard_data odd_data(bnp_hazard_data usual, size_t n_groups)
{
    size_t *sizes = memcpy(NEW(size_t, n_groups), usual.group_sizes, n_groups * sizeof *sizes);
    size_t n = 0;
    for (size_t group = 0; group < n_groups; group++) {
        n += sizes[group];
    }
    uint8_t *events = memcpy(NEW(uint8_t, n), usual.events, n);
    if (choose(8) == 3) {
        const size_t subject = choose(n);
        events[subject] = (uint8_t)choose(3);
    }
    const size_t group = choose(n_groups);
    if (group + 1 < n_groups && choose(8) == 3) {
        const size_t moved = 1 + choose(sizes[group]);
        sizes[group] -= moved;
        sizes[group + 1] += moved;
    }
    sizes[group] = or_wild(sizes[group]);
    bnp_hazard_data data = {.n_groups = or_wild(n_groups)};
    data.group_sizes = OR_NULL(sizes);
    data.times = OR_NULL(odd_copy(usual.times, n));
    data.events = OR_NULL(events);
    data.entries = either() ? odd_copy(usual.entries, n) : NULL;
    data.lowers = odd_copy(usual.lowers, n);
    data.n_covariates = or_wild(usual.n_covariates);
    data.covariates =
        ARRAY_OR_NULL(odd_copy(usual.covariates, N_HAZARD_COVARIATES * n), usual.n_covariates);
    data.coefficients = odd_copy(usual.coefficients, N_HAZARD_COVARIATES);
    return data;
}

static bool create(hazard_causes causes, bnp_hazard_chain **chain)
{
    const double settings[] = {0, 5e-324, 1e-9, 0.5, 20, -1, 1e4, INFINITY, NAN};
    bnp_hazard_schedule schedule = bnp_hazard_default_schedule();
    double *fields[] = {&schedule.reach,     &schedule.resizes,     &schedule.shifts,
                        &schedule.stretches, &schedule.relabels,    &schedule.transfers,
                        &schedule.slides,    &schedule.own_resizes, &schedule.own_transfers};
    while (choose(4) == 3) {
        double *field = fields[choose(LENGTH(fields))];
        *field = settings[choose(LENGTH(settings))];
    }
    const uint64_t seed = choose(256);
    const bnp_hazard_chain_options options = {seed, seed % 2, &schedule,
                                              instruction_set_or_unknown()};
    const bnp_hazard_target *targets[] = {OR_NULL(causes.targets[0]), causes.targets[1]};
    const size_t count = doom(true) ? 0 : causes.count;
    return succeeds(bnp_hazard_chain_create_competing(OR_NULL(targets), count, OR_NULL(&options),
                                                      OR_NULL(chain)));
}

FUZZ(hazard_arguments, 500)
{
    const unsigned form = any_form();
    const size_t n_groups = 1 + choose(N_HAZARD_GROUPS);
    hazard_causes causes = {.count = form & COMPETING ? 2 : 1};
    bool is_made = true;
    for (unsigned cause = 0; is_made && cause < causes.count; cause++) {
        const bnp_hazard_model model = odd_model(form);
        const bnp_hazard_data data = odd_data(hazard_data(form, cause), n_groups);
        is_made = succeeds(bnp_hazard_target_create(OR_NULL(&model), OR_NULL(&data),
                                                    OR_NULL(&causes.targets[cause])));
    }
    bnp_hazard_chain *chain = NULL;
    if (is_made && create(causes, &chain)) {
        advance(chain, causes);
    }
    bnp_hazard_chain_free(chain);
    free_causes(causes);
}

FUZZ(hazard_curves, 200)
{
    const unsigned form = any_form();
    const bnp_hazard_model model = any_model(form);
    const hazard_causes causes = hazard_causes_of(model, form);
    bnp_hazard_chain *chain = hazard_chain_at(causes, choose(256), 0);
    bnp_draws draws = {0};
    CHECK(bnp_hazard_chain_advance(chain, 1 + choose(2), INFINITY, 1, &draws) == BNP_OK);
    for (int turn = 0; turn < 8; turn++) {
        const bnp_draws damaged = damaged_draws(draws);
        ask_for_curves(&damaged, model.kernel.rate, model.pivot);
    }
    bnp_draws_free(&draws);
    bnp_hazard_chain_free(chain);
    free_causes(causes);
}
