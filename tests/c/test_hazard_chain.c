/* The hazard mixture's public calls: runs, saved states, refusals and failed allocations. */
#include <math.h>

#include "hazard_scenarios.h"

/* Frees a chain, and returns one with another seed that was restored from it. */
static bnp_hazard_chain *reborn(const bnp_hazard_target *target, bnp_hazard_chain *chain)
{
    bnp_state state = {0};
    bnp_hazard_chain *fresh = hazard_chain_at(target, 99, 0);
    CHECK(bnp_hazard_chain_save(chain, &state) == BNP_OK);
    CHECK(bnp_hazard_chain_restore(fresh, state.bytes, state.size) == BNP_OK);
    bnp_state_free(&state);
    bnp_hazard_chain_free(chain);
    return fresh;
}

/* The second chain is cut into single sweeps, and is saved and restored before each. */
static void check_cut_run(bnp_hazard_model model, uint64_t n_sweeps)
{
    bnp_hazard_target *target = hazard_target_of(model);
    bnp_hazard_chain *whole = hazard_chain_at(target, 1, 0);
    bnp_hazard_chain *cut = hazard_chain_at(target, 1, 0);
    bnp_draws draws[2] = {{0}};
    CHECK(bnp_hazard_chain_advance(whole, n_sweeps, INFINITY, 3, &draws[0]) == BNP_OK);
    for (uint64_t sweep = 0; sweep < n_sweeps; sweep++) {
        cut = reborn(target, cut);
        const double work = bnp_hazard_chain_work(cut);
        CHECK(bnp_hazard_chain_advance(cut, n_sweeps, work + 1, 3, &draws[1]) == BNP_OK);
        CHECK(bnp_hazard_chain_sweeps(cut) == sweep + 1);
    }
    CHECK(draws[0].n_draws == n_sweeps / 3 && are_same_draws(&draws[0], &draws[1]));
    double *out = NEW(double, 3 * n_sweeps / 3);
    const double rate = model.kernel.rate;
    const bnp_hazard_query query = {BNP_CURVE_RESTRICTED_MEAN, rate, 0, 3, 1, (double[]){1}};
    CHECK(bnp_hazard_draws_curves(&draws[0], &query, out) == BNP_OK);
    for (size_t i = 0; i < n_sweeps; i++) {
        CHECK(out[i] >= 0 && out[i] <= 1 + 1e-12);
    }
    bnp_draws_free(&draws[0]);
    bnp_draws_free(&draws[1]);
    bnp_hazard_chain_free(whole);
    bnp_hazard_chain_free(cut);
    bnp_hazard_target_free(target);
}

TEST(hazard_runs_survive_being_cut_and_restored)
{
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        describe_case("kernel %zu", kernel);
        check_cut_run(hazard_model(kernel), 150);
    }
}

/* A group of many events, whose subjects enter one by one, and a group of one censored subject. */
static bnp_hazard_target *large_target(size_t kernel)
{
    enum {
        N_EVENTS = 2003
    };
    const size_t sizes[] = {N_EVENTS, 0, N_EVENTS, 0, 1, 0};
    double *times = NEW(double, 2 * N_EVENTS + 1);
    for (size_t i = 0; i < N_EVENTS; i++) {
        times[i] = ((double)i + 1) / N_EVENTS;
        times[N_EVENTS + i] = ((double)i + 0.5) / N_EVENTS;
    }
    const bnp_hazard_model model = hazard_model(kernel);
    bnp_hazard_target *target = NULL;
    CHECK(bnp_hazard_target_create(&model, &(bnp_hazard_data){2, sizes, times}, &target) == BNP_OK);
    return target;
}

TEST(hazard_approach_leaves_a_valid_state_and_no_sweeps)
{
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        describe_case("kernel %zu", kernel);
        bnp_hazard_target *target = large_target(kernel);
        bnp_hazard_chain *chain = reborn(target, hazard_chain_at(target, kernel, 0));
        bnp_draws draws = {0};
        CHECK(bnp_hazard_chain_advance(chain, 1, INFINITY, 1, &draws) == BNP_OK);
        CHECK(bnp_hazard_chain_sweeps(chain) == 1 && draws.n_draws == 1);
        bnp_hazard_chain_free(reborn(target, chain));
        bnp_draws_free(&draws);
        bnp_hazard_target_free(target);
    }
}

TEST(hazard_runs_survive_extreme_parameters)
{
    const bnp_parameter vague = learnt(1e-12, 1e-12);
    const bnp_hazard_model models[] = {
        {vague, vague, vague, vague, hazard_kernels[0]},
        {fixed(0), fixed(1 - 1e-16), fixed(1e-100), fixed(0), hazard_kernels[1]},
        {fixed(1), fixed(1e-9), fixed(1), fixed(0), hazard_kernels[4]},
        {fixed(0.5), fixed(0), fixed(1e-100), fixed(1e100), hazard_kernels[2]},
        {fixed(0.5), fixed(0.5), fixed(1e100), fixed(1e-100), hazard_kernels[3]},
    };
    for (size_t i = 0; i < LENGTH(models); i++) {
        describe_case("model %zu", i);
        check_cut_run(models[i], i == 0 ? 12 : 3);
    }
}

static bnp_status status_of(bnp_hazard_model model, bnp_hazard_data given)
{
    bnp_hazard_target *target = NULL;
    const bnp_status status = bnp_hazard_target_create(&model, &given, &target);
    CHECK((target == NULL) == (status != BNP_OK));
    bnp_hazard_target_free(target);
    return status;
}

TEST(hazard_bad_models_are_refused)
{
    bnp_hazard_model models[9];
    for (size_t i = 0; i < LENGTH(models); i++) {
        models[i] = hazard_model(i % N_HAZARD_KERNELS);
    }
    models[0].kernel.narrowest = 2;
    models[1].kernel.widest = NAN;
    models[2].kernel.high = -1;
    models[3].kernel.height = 0;
    models[4].kernel.rate = 1000;
    models[5].sigma = models[5].tilt = fixed(0);
    models[6].sigma = fixed(1);
    models[7].z = fixed(1.5);
    models[8].mass = learnt(1, 0);
    for (size_t i = 0; i < LENGTH(models); i++) {
        describe_case("model %zu", i);
        CHECK(status_of(models[i], hazard_data) == BNP_ERROR_MODEL);
    }
}

TEST(hazard_bad_data_are_refused)
{
    const struct {
        size_t sizes[BNP_LISTS];
        double times[3];
    } cases[] = {
        {{0, 0, 0}, {0}},       {{2, 0, 0}, {0.5, 0.4}}, {{1, 0, 0}, {0}},
        {{1, 0, 0}, {1.5}},     {{1, 1, 0}, {0.5, NAN}}, {{1, 0, 1}, {0.5, 0.5}},
        {{1, 0, 2}, {1, 0, 0}}, {{0, 1, 0}, {-1}},       {{SIZE_MAX, 2, 0}, {0}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        describe_case("case %zu", i);
        const bnp_hazard_data bad = {1, cases[i].sizes, cases[i].times};
        CHECK(status_of(hazard_model(0), bad) == BNP_ERROR_DATA);
    }
    bnp_hazard_model starts_late = hazard_model(2);
    starts_late.kernel.low = 0.06;
    CHECK(status_of(starts_late, hazard_data) == BNP_ERROR_DATA);
}

TEST(hazard_curves_read_tables_and_refuse_bad_ones)
{
    double draw[BNP_HAZARD_DRAW_COLUMNS] = {2};
    double group[BNP_HAZARD_GROUP_COLUMNS] = {1};
    double atoms[] = {0, 0.5, 2, 0.25, 2, 4};
    double point = 0.5;
    double out = 0;
    const bnp_draws draws = {.n_draws = 1,
                             .n_groups = 1,
                             .n_atoms = 2,
                             .draw_columns = BNP_HAZARD_DRAW_COLUMNS,
                             .group_columns = BNP_HAZARD_GROUP_COLUMNS,
                             .atom_columns = BNP_HAZARD_ATOM_COLUMNS,
                             .draws = draw,
                             .groups = group,
                             .atoms = atoms};
    const double area = -expm1(-0.5) / 2 - exp(-0.5) * expm1(-1.5) / 6;
    const double expected[] = {4, 2, area, 0.25};
    bnp_hazard_query query = {.n_groups = 1, .n_points = 1, .points = &point};
    for (size_t curve = 0; curve < LENGTH(expected); curve++) {
        query.curve = (bnp_hazard_curve)curve;
        CHECK(bnp_hazard_draws_curves(&draws, &query, &out) == BNP_OK);
        CHECK_NEAR(out, expected[curve], 1e-14);
    }
    double *const fields[] = {draw, group, &atoms[0], &atoms[1], &atoms[2], &point, &query.rate};
    const double bad_values[] = {-1, NAN, INFINITY};
    query.curve = BNP_CURVE_RESTRICTED_MEAN;
    for (size_t i = 0; i < LENGTH(fields) * LENGTH(bad_values); i++) {
        double *field = fields[i / LENGTH(bad_values)];
        const double good = *field;
        *field = bad_values[i % LENGTH(bad_values)];
        CHECK(bnp_hazard_draws_curves(&draws, &query, &out) == BNP_ERROR_ARGUMENT);
        *field = good;
    }
    query.first_group = 1;
    CHECK(bnp_hazard_draws_curves(&draws, &query, &out) == BNP_ERROR_ARGUMENT);
}

typedef struct {
    bnp_hazard_target *target;
    bnp_hazard_chain *chains[2];
    bnp_draws draws;
    bnp_state state;
} belongings;

static bnp_status use_every_call(belongings *own)
{
    enum {
        N_SWEEPS = 10
    };
    bnp_hazard_model model = hazard_model(2);
    model.kernel.low = -1;
    model.mass = fixed(20); /* many atoms, so that the lists grow */
    const bnp_hazard_data first_group = {1, hazard_data.sizes, hazard_data.times};
    const bnp_hazard_chain_options options = {0};
    const bnp_hazard_query query = {BNP_CURVE_INVERSE, 0, 0, 1, 1, hazard_data.times};
    double out[N_SWEEPS];
    BNP_TRY(bnp_hazard_target_create(&model, &first_group, &own->target));
    BNP_TRY(bnp_hazard_chain_create(own->target, &options, &own->chains[0]));
    BNP_TRY(bnp_hazard_chain_advance(own->chains[0], N_SWEEPS, INFINITY, 1, &own->draws));
    BNP_TRY(bnp_hazard_chain_save(own->chains[0], &own->state));
    BNP_TRY(bnp_hazard_chain_create(own->target, &options, &own->chains[1]));
    BNP_TRY(bnp_hazard_chain_restore(own->chains[1], own->state.bytes, own->state.size));
    return bnp_hazard_draws_curves(&own->draws, &query, out);
}

static bnp_status use_and_free(const scenario *unused)
{
    (void)unused;
    belongings own = {0};
    const bnp_status status = use_every_call(&own);
    bnp_hazard_chain_free(own.chains[0]);
    bnp_hazard_chain_free(own.chains[1]);
    bnp_hazard_target_free(own.target);
    bnp_draws_free(&own.draws);
    bnp_state_free(&own.state);
    return status;
}

TEST(hazard_any_allocation_may_fail)
{
    fail_each_allocation(use_and_free, NULL);
}
