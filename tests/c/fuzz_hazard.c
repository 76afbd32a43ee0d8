/* The hazard mixture, from odd models, data, saved states and tables. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "hazard_scenarios.h"

static bnp_hazard_model any_model(void)
{
    bnp_hazard_model model = hazard_model(choose(N_HAZARD_KERNELS));
    const bnp_parameter zs[] = {model.z, fixed(0.5), fixed(0), fixed(1)};
    const bnp_parameter sigmas[] = {model.sigma, fixed(0.5), fixed(0)};
    const bnp_parameter tilts[] = {model.tilt, fixed(1), fixed(0)};
    const size_t sigma = choose(LENGTH(sigmas));
    model.sigma = sigmas[sigma];
    model.tilt = tilts[choose(LENGTH(tilts) - (sigma == 2))];
    model.z = zs[choose(LENGTH(zs))];
    model.mass = either() ? fixed(2) : model.mass;
    return model;
}

static void ask_for_curves(const bnp_draws *draws, double rate)
{
    const size_t n_groups = choose(draws->n_groups + 1);
    const size_t n_points = choose(6);
    const size_t count = n_groups * n_points * draws->n_draws;
    double *points = NEW(double, n_points);
    for (size_t i = 0; i < n_points; i++) {
        points[i] = (double)(1 + choose(20)) / 20;
    }
    perturb_one_of(points, n_points);
    perturb(&rate);
    double *out = NEW(double, count);
    bnp_hazard_query query = {(bnp_hazard_curve)member_or_unknown(4), .rate = rate};
    query.first_group = or_wild(draws->n_groups - n_groups);
    query.n_groups = or_wild(n_groups);
    query.n_points = or_wild(n_points);
    query.points = ARRAY_OR_NULL(points, n_points);
    if (succeeds(bnp_hazard_draws_curves(draws_or_wild(*draws), OR_NULL(&query),
                                         ARRAY_OR_NULL(out, count)))) {
        CHECK(are_between(out, count, 0, query.curve == BNP_CURVE_INVERSE ? INFINITY : DBL_MAX));
    }
}

/* Whatever a chain saves, another must take. */
static void check_saving(bnp_hazard_chain *chain, const bnp_hazard_target *target)
{
    bnp_state state = {0};
    if (succeeds(bnp_hazard_chain_save(OR_NULL(chain), OR_NULL(&state)))) {
        bnp_hazard_chain *copy = NULL;
        if (succeeds(bnp_hazard_chain_create(target, &(bnp_hazard_chain_options){0}, &copy))) {
            CHECK(bnp_hazard_chain_restore(copy, state.bytes, state.size) == BNP_OK);
        }
        bnp_hazard_chain_free(copy);
    }
    bnp_state_free(&state);
}

/* Whatever a chain records, the curves must take. */
static void advance(bnp_hazard_chain *chain, const bnp_hazard_target *target)
{
    const uint64_t goal = bnp_hazard_chain_sweeps(chain) + 3;
    bnp_draws draws = {0};
    if (succeeds(
            bnp_hazard_chain_advance(OR_NULL(chain), goal, INFINITY, doom(true) ? 0 : 3, &draws))) {
        CHECK(draws.n_draws == 1 && are_finite_draws(&draws));
        CHECK(bnp_hazard_draws_curves(&draws, &(bnp_hazard_query){0}, NULL) == BNP_OK);
        check_saving(chain, target);
    }
    bnp_draws_free(&draws);
}

FUZZ(hazard_states, 1000)
{
    bnp_hazard_target *target = hazard_target_of(any_model());
    const uint64_t seed = choose(256);
    bnp_hazard_chain *chain = hazard_chain_at(target, seed, choose(5));
    bnp_state state = {0};
    CHECK(bnp_hazard_chain_save(chain, &state) == BNP_OK);
    const bnp_state damaged = damaged_state(state);
    bnp_state_free(&state);
    if (succeeds(bnp_hazard_chain_restore(OR_NULL(chain), OR_NULL(damaged.bytes),
                                          or_wild(damaged.size)))) {
        advance(chain, target);
    }
    bnp_hazard_chain_free(chain);
    bnp_hazard_target_free(target);
}

static bnp_hazard_model odd_model(void)
{
    bnp_hazard_model model = any_model();
    bnp_hazard_kernel *kernel = &model.kernel;
    bnp_parameter *parameters[] = {&model.z, &model.sigma, &model.mass, &model.tilt};
    double *numbers[] = {&kernel->height, &kernel->low,  &kernel->high, &kernel->narrowest,
                         &kernel->widest, &kernel->bend, &kernel->rate};
    for (size_t i = 0; i < LENGTH(parameters); i++) {
        perturb_parameter(parameters[i]);
    }
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        perturb(numbers[i]);
    }
    kernel->family += doom(true) ? N_HAZARD_KERNELS : 0;
    return model;
}

static size_t subjects_in(size_t n_groups)
{
    size_t count = 0;
    for (size_t group = 0; group < n_groups; group++) {
        count += hazard_data.group_sizes[group];
    }
    return count;
}

static double *odd_copy(const double *numbers, size_t count)
{
    double *copy = memcpy(NEW(double, count), numbers, count * sizeof *copy);
    perturb_one_of(copy, count);
    return copy;
}

/* Some groups of the usual data, with odd times and events, and subjects moved between groups. */
static bnp_hazard_data odd_data(size_t n_groups)
{
    const size_t n = subjects_in(n_groups);
    size_t *sizes =
        memcpy(NEW(size_t, n_groups), hazard_data.group_sizes, n_groups * sizeof *sizes);
    uint8_t *events = memcpy(NEW(uint8_t, n), hazard_data.events, n);
    if (choose(4) == 3) {
        const size_t subject = choose(n);
        events[subject] = (uint8_t)choose(3);
    }
    const size_t group = choose(n_groups);
    if (group + 1 < n_groups && choose(4) == 3) {
        const size_t moved = 1 + choose(sizes[group]);
        sizes[group] -= moved;
        sizes[group + 1] += moved;
    }
    sizes[group] = or_wild(sizes[group]);
    const double *times = odd_copy(hazard_data.times, n);
    const double *entries = either() ? odd_copy(hazard_data.entries, n) : NULL;
    return (bnp_hazard_data){or_wild(n_groups), OR_NULL(sizes), OR_NULL(times), OR_NULL(events),
                             entries};
}

static bool weigh(bnp_hazard_chain *chain, size_t n_subjects)
{
    const double usual[] = {1, 0.1, 20, 1 / BNP_LARGEST_WEIGHT, BNP_LARGEST_WEIGHT};
    double *weights = NEW(double, n_subjects);
    for (size_t i = 0; i < n_subjects; i++) {
        weights[i] = usual[choose(now_and_then() ? LENGTH(usual) : 3)];
    }
    perturb_one_of(weights, n_subjects);
    return succeeds(bnp_hazard_chain_set_weights(OR_NULL(chain), OR_NULL(weights)));
}

static bool create(const bnp_hazard_target *target, bnp_hazard_chain **chain)
{
    const double settings[] = {0, 5e-324, 1e-9, 0.5, 20, -1, 1e4, INFINITY, NAN};
    bnp_hazard_schedule schedule = bnp_hazard_default_schedule();
    double *fields[] = {&schedule.reach,     &schedule.resizes,  &schedule.shifts,
                        &schedule.stretches, &schedule.relabels, &schedule.transfers};
    while (choose(4) == 3) {
        double *field = fields[choose(LENGTH(fields))];
        *field = settings[choose(LENGTH(settings))];
    }
    const uint64_t seed = choose(256);
    const bnp_hazard_chain_options options = {seed, seed % 2, &schedule,
                                              instruction_set_or_unknown()};
    return succeeds(bnp_hazard_chain_create(OR_NULL(target), OR_NULL(&options), OR_NULL(chain)));
}

FUZZ(hazard_arguments, 300)
{
    const bnp_hazard_model model = odd_model();
    const size_t n_groups = 1 + choose(hazard_data.n_groups);
    const bnp_hazard_data data = odd_data(n_groups);
    bnp_hazard_target *target = NULL;
    bnp_hazard_chain *chain = NULL;
    if (succeeds(bnp_hazard_target_create(OR_NULL(&model), OR_NULL(&data), OR_NULL(&target))) &&
        create(target, &chain) && (either() || weigh(chain, subjects_in(n_groups)))) {
        advance(chain, target);
    }
    bnp_hazard_chain_free(chain);
    bnp_hazard_target_free(target);
}

FUZZ(hazard_curves, 200)
{
    const bnp_hazard_model model = any_model();
    bnp_hazard_target *target = hazard_target_of(model);
    bnp_hazard_chain *chain = hazard_chain_at(target, choose(256), 0);
    bnp_draws draws = {0};
    CHECK(bnp_hazard_chain_advance(chain, 1 + choose(2), INFINITY, 1, &draws) == BNP_OK);
    for (int turn = 0; turn < 8; turn++) {
        const bnp_draws damaged = damaged_draws(draws);
        ask_for_curves(&damaged, model.kernel.rate);
    }
    bnp_draws_free(&draws);
    bnp_hazard_chain_free(chain);
    bnp_hazard_target_free(target);
}
