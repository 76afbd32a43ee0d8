/* The hazard mixture's public calls: runs, saved states, refusals and failed allocations. */
#include <math.h>

#include "hazard_scenarios.h"

/* A chain with another seed, restored from this one. */
static bnp_hazard_chain *copy_of(const bnp_hazard_target *target, bnp_hazard_chain *chain)
{
    bnp_state state = {0};
    bnp_hazard_chain *fresh = hazard_chain_at(target, 99, 0);
    CHECK(bnp_hazard_chain_save(chain, &state) == BNP_OK);
    CHECK(bnp_hazard_chain_restore(fresh, state.bytes, state.size) == BNP_OK);
    bnp_state_free(&state);
    return fresh;
}

static bnp_hazard_chain *replaced_by_copy(const bnp_hazard_target *target, bnp_hazard_chain *chain)
{
    bnp_hazard_chain *copy = copy_of(target, chain);
    bnp_hazard_chain_free(chain);
    return copy;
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
        cut = replaced_by_copy(target, cut);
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
    double *times = NEW(double, N_EVENTS + 1);
    double *entries = NEW(double, N_EVENTS + 1);
    uint8_t *events = NEW(uint8_t, N_EVENTS + 1);
    const bnp_hazard_data data = {2, (size_t[]){N_EVENTS, 1}, times, events, entries};
    for (size_t i = 0; i < N_EVENTS; i++) {
        times[i] = ((double)i + 1) / N_EVENTS;
        entries[i] = ((double)i + 0.5) / N_EVENTS;
        events[i] = 1;
    }
    const bnp_hazard_model model = hazard_model(kernel);
    bnp_hazard_target *target = NULL;
    CHECK(bnp_hazard_target_create(&model, &data, &target) == BNP_OK);
    return target;
}

TEST(hazard_warm_start_leaves_a_valid_state_and_no_sweeps)
{
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        describe_case("kernel %zu", kernel);
        bnp_hazard_target *target = large_target(kernel);
        bnp_hazard_chain *chain = replaced_by_copy(target, hazard_chain_at(target, kernel, 0));
        bnp_draws draws = {0};
        CHECK(bnp_hazard_chain_advance(chain, 1, INFINITY, 1, &draws) == BNP_OK);
        CHECK(bnp_hazard_chain_sweeps(chain) == 1 && draws.n_draws == 1);
        bnp_hazard_chain_free(replaced_by_copy(target, chain));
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

static void check_same_hazards(bnp_hazard_chain *a, bnp_hazard_chain *b, uint64_t until_sweep)
{
    bnp_draws draws[2] = {{0}};
    CHECK(bnp_hazard_chain_advance(a, until_sweep, INFINITY, 1, &draws[0]) == BNP_OK);
    CHECK(bnp_hazard_chain_advance(b, until_sweep, INFINITY, 1, &draws[1]) == BNP_OK);
    CHECK(draws[0].n_draws > 0 && draws[0].n_atoms == draws[1].n_atoms);
    const size_t n_atoms = draws[0].n_atoms == draws[1].n_atoms ? draws[0].n_atoms : 0;
    for (size_t i = 0; i < n_atoms * BNP_HAZARD_ATOM_COLUMNS; i++) {
        CHECK_NEAR(draws[0].atoms[i], draws[1].atoms[i], 1e-7 * draws[0].atoms[i]);
    }
    bnp_draws_free(&draws[0]);
    bnp_draws_free(&draws[1]);
}

/* The two chains differ only by rounding, so from one state they make the same choices. */
TEST(hazard_weight_2_on_a_censored_subject_is_two_such_subjects)
{
    const bnp_hazard_data once = {2, (size_t[]){4, 2}, (double[]){0.1, 0.6, 0.5, 1, 0.4, 0.7},
                                  (uint8_t[]){1, 1, 0, 0, 1, 0}, (double[]){0, 0.3, 0.2, 0, 0, 0}};
    const bnp_hazard_data twice = {
        2, (size_t[]){5, 3}, (double[]){0.1, 0.6, 0.5, 0.5, 1, 0.4, 0.7, 0.7},
        (uint8_t[]){1, 1, 0, 0, 0, 1, 0, 0}, (double[]){0, 0.3, 0.2, 0.2, 0, 0, 0, 0}};
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        describe_case("kernel %zu", kernel);
        bnp_hazard_model model = hazard_model(kernel);
        model.kernel.rate = 3;
        bnp_hazard_target *targets[2] = {NULL};
        CHECK(bnp_hazard_target_create(&model, &once, &targets[0]) == BNP_OK);
        CHECK(bnp_hazard_target_create(&model, &twice, &targets[1]) == BNP_OK);
        bnp_hazard_chain *weighted = hazard_chain_at(targets[0], 1, 0);
        CHECK(bnp_hazard_chain_set_weights(weighted, (double[]){5, 4, 3, 2, 1, 9}) == BNP_OK);
        CHECK(bnp_hazard_chain_advance(weighted, 20, INFINITY, 1, NULL) == BNP_OK);
        CHECK(bnp_hazard_chain_set_weights(weighted, (double[]){1, 1, 2, 1, 1, 2}) == BNP_OK);
        bnp_hazard_chain *doubled = copy_of(targets[1], weighted);
        check_same_hazards(weighted, doubled, 60);
        bnp_hazard_chain_free(weighted);
        bnp_hazard_chain_free(doubled);
        bnp_hazard_target_free(targets[0]);
        bnp_hazard_target_free(targets[1]);
    }
}

TEST(hazard_weights_leave_other_chains_alone_and_bad_ones_change_nothing)
{
    bnp_hazard_target *targets[] = {hazard_target_of(hazard_model(0)),
                                    hazard_target_of(hazard_model(0))};
    bnp_hazard_chain *chains[] = {hazard_chain_at(targets[0], 1, 0),
                                  hazard_chain_at(targets[0], 1, 0),
                                  hazard_chain_at(targets[1], 1, 0)};
    double weights[] = {2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4, 4, 4};
    CHECK(bnp_hazard_chain_set_weights(chains[0], weights) == BNP_OK);
    const double bad[] = {0, -1, 1e-31, 1e31, INFINITY, NAN};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        weights[LENGTH(weights) - 1] = bad[i];
        CHECK(bnp_hazard_chain_set_weights(chains[1], weights) == BNP_ERROR_ARGUMENT);
    }
    check_same_hazards(chains[1], chains[2], 20);
    for (size_t i = 0; i < LENGTH(chains); i++) {
        bnp_hazard_chain_free(chains[i]);
    }
    bnp_hazard_target_free(targets[0]);
    bnp_hazard_target_free(targets[1]);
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
        size_t size;
        double times[2];
        uint8_t events[2];
        double entries[2];
    } cases[] = {
        {0, {0}, {0}, {0}},
        {SIZE_MAX, {0}, {0}, {0}},
        {2, {0.5, 0.4}, {1, 1}, {0}}, /* out of order */
        {2, {0.4, 0.5}, {0, 1}, {0}},
        {1, {0}, {1}, {0}}, /* never at risk */
        {1, {0.5}, {1}, {0.5}},
        {1, {1.5}, {1}, {0}}, /* out of range */
        {1, {-1}, {0}, {0}},
        {2, {0.5, NAN}, {1, 0}, {0}},
        {2, {0.2, 0.5}, {0, 0}, {0.3, 0}},
        {1, {0.5}, {1}, {-1}},
        {1, {0.5}, {1}, {NAN}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        describe_case("case %zu", i);
        bnp_hazard_data bad = {1, &cases[i].size, cases[i].times, cases[i].events,
                               cases[i].entries};
        CHECK(status_of(hazard_model(0), bad) == BNP_ERROR_DATA);
        if (cases[i].entries[0] == 0) {
            bad.entries = NULL;
            CHECK(status_of(hazard_model(0), bad) == BNP_ERROR_DATA);
        }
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
    bnp_hazard_data first_group = hazard_data;
    first_group.n_groups = 1;
    const double weights[] = {1, 2, 3, 4, 5, 6, 7, 8};
    const bnp_hazard_chain_options options = {0};
    const bnp_hazard_query query = {BNP_CURVE_INVERSE, 0, 0, 1, 1, hazard_data.times};
    double out[N_SWEEPS];
    BNP_TRY(bnp_hazard_target_create(&model, &first_group, &own->target));
    BNP_TRY(bnp_hazard_chain_create(own->target, &options, &own->chains[0]));
    BNP_TRY(bnp_hazard_chain_set_weights(own->chains[0], weights));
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
