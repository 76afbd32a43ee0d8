/* The hazard mixture's public calls: runs, saved states, refusals and failed allocations. */
#include <math.h>
#include <string.h>

#include "hazard_scenarios.h"

/* A chain with another seed, restored from this one, which it frees. */
static bnp_hazard_chain *replaced_by_copy(hazard_causes causes, bnp_hazard_chain *chain)
{
    bnp_state state = {0};
    bnp_hazard_chain *fresh = hazard_chain_at(causes, 99, 0);
    CHECK(bnp_hazard_chain_save(chain, &state) == BNP_OK);
    CHECK(bnp_hazard_chain_restore(fresh, state.bytes, state.size) == BNP_OK);
    bnp_state_free(&state);
    bnp_hazard_chain_free(chain);
    return fresh;
}

static void check_restricted_means(const bnp_draws *draws, bnp_hazard_model model)
{
    const size_t count = N_HAZARD_GROUPS * draws->n_draws;
    double *out = NEW(double, count);
    const bnp_hazard_query query = {BNP_CURVE_RESTRICTED_MEAN,
                                    model.kernel.rate,
                                    0,
                                    N_HAZARD_GROUPS,
                                    1,
                                    (double[]){1},
                                    false,
                                    model.pivot};
    CHECK(bnp_hazard_draws_curves(draws, &query, out) == BNP_OK);
    for (size_t i = 0; i < count; i++) {
        CHECK(out[i] >= 0 && out[i] <= 1 + 1e-12);
    }
}

/* The second chain is cut into single sweeps, and is saved and restored before each. */
static void check_cut_run(bnp_hazard_model model, unsigned form, uint64_t n_sweeps)
{
    const hazard_causes causes = hazard_causes_of(model, form);
    bnp_hazard_chain *whole = hazard_chain_at(causes, 1, 0);
    bnp_hazard_chain *cut = hazard_chain_at(causes, 1, 0);
    bnp_draws draws[2] = {{0}};
    CHECK(bnp_hazard_chain_advance(whole, n_sweeps, INFINITY, 3, &draws[0]) == BNP_OK);
    for (uint64_t sweep = 0; sweep < n_sweeps; sweep++) {
        cut = replaced_by_copy(causes, cut);
        const double work = bnp_hazard_chain_work(cut);
        CHECK(bnp_hazard_chain_advance(cut, n_sweeps, work + 1, 3, &draws[1]) == BNP_OK);
        CHECK(bnp_hazard_chain_sweeps(cut) == sweep + 1);
    }
    CHECK(draws[0].n_draws == causes.count * n_sweeps / 3 && are_same_draws(&draws[0], &draws[1]));
    check_restricted_means(&draws[0], model);
    bnp_draws_free(&draws[0]);
    bnp_draws_free(&draws[1]);
    bnp_hazard_chain_free(whole);
    bnp_hazard_chain_free(cut);
    free_causes(causes);
}

TEST(hazard_runs_survive_being_cut_and_restored)
{
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        for (unsigned form = 0; form < N_HAZARD_FORMS; form++) {
            describe_case("kernel %zu, form %u", kernel, form);
            check_cut_run(hazard_model(kernel, form), form, 15);
        }
    }
}

/* A group of many events, whose subjects enter one by one, and a group of one censored subject.
 * The later half of the events may lie within a hundred intervals. */
static bnp_hazard_data large_data(unsigned form)
{
    enum {
        N_EVENTS = 2003
    };
    static const size_t sizes[] = {N_EVENTS, 1};
    double *times = NEW(double, N_EVENTS + 1);
    double *lowers = NEW(double, N_EVENTS + 1);
    double *entries = NEW(double, N_EVENTS + 1);
    double *covariate = NEW(double, N_EVENTS + 1);
    for (size_t i = 0; i < N_EVENTS; i++) {
        lowers[i] = times[i] = ((double)i + 1) / N_EVENTS;
        if (form & INTERVALS && i > N_EVENTS / 2) {
            times[i] = ceil(200 * times[i]) / 200;
            lowers[i] = times[i] - 0.01;
        }
        entries[i] = lowers[i] - 0.5 / N_EVENTS;
        covariate[i] = sin((double)i);
    }
    const uint8_t *events = memset(NEW(uint8_t, N_EVENTS + 1), 1, N_EVENTS);
    return (bnp_hazard_data){
        2, sizes, times, events, entries, lowers, (form & COVARIATES) != 0, covariate, NULL};
}

TEST(hazard_warm_start_leaves_a_valid_state_and_no_sweeps)
{
    for (unsigned form = 0; form < COMPETING; form++) {
        describe_case("form %u", form);
        const hazard_causes causes =
            only_cause(hazard_model(form % N_HAZARD_KERNELS, form), large_data(form));
        bnp_hazard_chain *chain = replaced_by_copy(causes, hazard_chain_at(causes, form / 2, 0));
        bnp_draws draws = {0};
        CHECK(bnp_hazard_chain_advance(chain, 1, INFINITY, 1, &draws) == BNP_OK);
        CHECK(bnp_hazard_chain_sweeps(chain) == 1 && draws.n_draws == 1);
        bnp_hazard_chain_free(replaced_by_copy(causes, chain));
        bnp_draws_free(&draws);
        free_causes(causes);
    }
}

TEST(hazard_runs_survive_extreme_parameters)
{
    const bnp_parameter vague = learnt(1e-12, 1e-12);
    const bnp_parameter least = fixed(BNP_LEAST_SCALE);
    const bnp_parameter most = fixed(BNP_GREATEST_SCALE);
    const struct {
        size_t kernel;
        bnp_parameter z, sigma, mass, tilt, concentration, shift;
    } cases[] = {
        {0, vague, vague, vague, vague, vague, vague},
        {1, fixed(0), fixed(1 - 1e-16), fixed(1e-100), fixed(0), most, least},
        {4, fixed(1), fixed(1e-9), fixed(1e-8), fixed(0), fixed(1), fixed(0)},
        {2, fixed(0.5), fixed(0), fixed(1e-100), fixed(1e100), least, most},
        {3, fixed(0.5), fixed(0.5), fixed(10), fixed(1e-100), least, least},
        {5, fixed(0.5), fixed(0), fixed(1), fixed(1), most, most},
    };
    const unsigned forms[] = {0, HIERARCHY, N_HAZARD_FORMS - 2, N_HAZARD_FORMS - 1};
    for (size_t turn = 0; turn < LENGTH(cases) * LENGTH(forms); turn++) {
        const size_t i = turn / LENGTH(forms);
        const unsigned form = forms[turn % LENGTH(forms)];
        describe_case("case %zu, form %u", i, form);
        bnp_hazard_model model = hazard_model(cases[i].kernel, form);
        model.z = cases[i].z;
        model.sigma = cases[i].sigma;
        model.mass = cases[i].mass;
        model.tilt = cases[i].tilt;
        model.concentration = (bnp_scale_prior){cases[i].concentration, false};
        model.shift = (bnp_scale_prior){cases[i].shift, false};
        model.stretch = model.pivot > 0 ? model.shift : model.stretch;
        check_cut_run(model, form, i == 0 ? 12 : 6);
    }
}

/* With no tilt, a sweep weighs about mass / sigma candidates. */
TEST(hazard_sweeps_of_millions_of_atoms_are_refused)
{
    bnp_hazard_model model = hazard_model(0, HIERARCHY);
    model.sigma = fixed(1e-9);
    model.mass = fixed(1);
    model.tilt = fixed(0);
    const hazard_causes causes = hazard_causes_of(model, HIERARCHY);
    bnp_hazard_chain *chain = hazard_chain_at(causes, 1, 0);
    CHECK(bnp_hazard_chain_advance(chain, 1, INFINITY, 1, NULL) == BNP_ERROR_RANGE);
    bnp_hazard_chain_free(chain);
    free_causes(causes);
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
    bnp_hazard_model models[22];
    for (size_t i = 0; i < LENGTH(models); i++) {
        models[i] = hazard_model(i < 5 ? i : 5, i < 13 ? 0 : HIERARCHY);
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
    models[9].kernel.times[3] = 0;
    models[10].kernel.lengths[3] = models[10].kernel.lengths[4];
    models[11].kernel.times[BNP_HAZARD_KNOTS - 1] = 2;
    models[12].kernel.lengths[7] = NAN;
    models[13].concentration.parameter = fixed(0);
    models[14].concentration.parameter = learnt(1, NAN);
    models[15].shift.parameter = fixed(-1);
    models[16].shift.parameter = fixed(2 * BNP_GREATEST_SCALE);
    models[17].sharing = BNP_HIERARCHY + 1;
    models[18].stretch.parameter = fixed(-1);
    models[19].pivot = 0;
    models[20].pivot = NAN;
    models[21].kernel = hazard_kernel(4); /* which decays */
    for (size_t i = 0; i < LENGTH(models); i++) {
        describe_case("model %zu", i);
        CHECK(status_of(models[i], hazard_data(0, 0)) == BNP_ERROR_MODEL);
    }
}

TEST(hazard_bad_data_are_refused)
{
    const struct {
        size_t size;
        double times[2];
        uint8_t events[2];
        const double *entries, *lowers;
    } cases[] = {
        {.size = 0},
        {.size = SIZE_MAX},
        {2, {0.5, 0.4}, .events = {1, 1}}, /* out of order */
        {2, {0.4, 0.5}, .events = {0, 1}},
        {2, {0.4, 0.5}, {1, 0}, .lowers = (double[]){0.3, 0.5}},
        {2, {0.5, 0.4}, {1, 1}, .lowers = (double[]){0.1, 0.2}},
        {1, {0}, .events = {1}}, /* never at risk */
        {1, {0.5}, {1}, .entries = (double[]){0.5}},
        {1, {1.5}, .events = {1}}, /* out of range */
        {1, {-1}, .events = {0}},
        {2, {0.5, NAN}, .events = {1, 0}},
        {2, {0.2, 0.5}, {0, 0}, .entries = (double[]){0.3, 0}},
        {1, {0.5}, {1}, .entries = (double[]){-1}},
        {1, {0.5}, {1}, .entries = (double[]){NAN}},
        {1, {0.5}, {1}, .lowers = (double[]){0.6}},
        {1, {0.5}, {1}, .lowers = (double[]){-0.1}},
        {1, {0.5}, {1}, .lowers = (double[]){NAN}},
        {1, {INFINITY}, {1}, .lowers = (double[]){0.5}},
        {1, {0.5}, {1}, (double[]){0.3}, (double[]){0.2}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        describe_case("case %zu", i);
        const bnp_hazard_data bad = {1,
                                     &cases[i].size,
                                     cases[i].times,
                                     cases[i].events,
                                     cases[i].entries,
                                     .lowers = cases[i].lowers};
        CHECK(status_of(hazard_model(0, 0), bad) == BNP_ERROR_DATA);
    }
    bnp_hazard_model starts_late = hazard_model(2, 0);
    starts_late.kernel.low = 0.06;
    CHECK(status_of(starts_late, hazard_data(0, 0)) == BNP_ERROR_DATA);
}

TEST(hazard_bad_covariates_are_refused)
{
    const struct {
        size_t count;
        const double *values, *start;
        bnp_status status;
    } cases[] = {
        {1, (double[]){2}, (double[]){49}, BNP_OK},
        {1, (double[]){2}, (double[]){51}, BNP_ERROR_DATA},
        {1, (double[]){0}, (double[]){INFINITY}, BNP_ERROR_DATA},
        {1, (double[]){NAN}, NULL, BNP_ERROR_DATA},
        {1, (double[]){1e13}, NULL, BNP_ERROR_DATA},
        {1, NULL, NULL, BNP_ERROR_ARGUMENT},
        {BNP_MOST_COVARIATES + 1, (double[]){1}, NULL, BNP_ERROR_ARGUMENT},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        describe_case("case %zu", i);
        const bnp_hazard_data data = {1,    (size_t[]){1},  (double[]){0.5}, (uint8_t[]){1}, NULL,
                                      NULL, cases[i].count, cases[i].values, cases[i].start};
        CHECK(status_of(hazard_model(0, 0), data) == cases[i].status);
    }
}

TEST(hazard_causes_of_different_forms_cannot_compete)
{
    for (unsigned form = HIERARCHY; form < COMPETING; form *= 2) {
        const hazard_causes causes = {2,
                                      {hazard_causes_of(hazard_model(0, 0), 0).targets[0],
                                       hazard_causes_of(hazard_model(0, form), form).targets[0]}};
        bnp_hazard_chain *chain = NULL;
        const bnp_hazard_chain_options options = {0};
        CHECK(create_hazard_chain(&causes, &options, &chain) == BNP_ERROR_ARGUMENT && !chain);
        free_causes(causes);
    }
}

TEST(hazard_states_of_other_forms_are_refused)
{
    for (unsigned part = HIERARCHY; part < N_HAZARD_FORMS; part *= 2) {
        const hazard_causes causes[] = {hazard_causes_of(hazard_model(0, 0), 0),
                                        hazard_causes_of(hazard_model(0, part), part)};
        for (size_t from = 0; from < 2; from++) {
            describe_case("part %u, from %zu", part, from);
            bnp_hazard_chain *saved = hazard_chain_at(causes[from], 1, 5);
            bnp_hazard_chain *other = hazard_chain_at(causes[1 - from], 1, 0);
            bnp_state state = {0};
            CHECK(bnp_hazard_chain_save(saved, &state) == BNP_OK);
            CHECK(bnp_hazard_chain_restore(other, state.bytes, state.size) == BNP_ERROR_STATE);
            bnp_state_free(&state);
            bnp_hazard_chain_free(saved);
            bnp_hazard_chain_free(other);
        }
        free_causes(causes[0]);
        free_causes(causes[1]);
    }
}

TEST(hazard_curves_of_a_hierarchy_read_each_groups_levels_and_each_draws_points)
{
    double rows[2][BNP_HAZARD_HIERARCHY_DRAW_COLUMNS] = {{1}, {1}};
    double groups[2 * 2 * BNP_HAZARD_HIERARCHY_GROUP_COLUMNS] = {0};
    double atoms[] = {0, 0.5, 9, 2, 4, 0.25, 2, 9, 1, 3};
    const bnp_draws draws = {.sharing = BNP_HIERARCHY,
                             .n_draws = 2,
                             .n_groups = 2,
                             .n_atoms = 2,
                             .draw_columns = BNP_HAZARD_HIERARCHY_DRAW_COLUMNS,
                             .group_columns = BNP_HAZARD_HIERARCHY_GROUP_COLUMNS,
                             .atom_columns = BNP_HAZARD_ATOM_COLUMNS + 2,
                             .draws = (double *)rows,
                             .groups = groups,
                             .atoms = atoms};
    const double expected[][4] = {
        {2, 1, 4, 3},
        {0.5, 0.5, 1, 1.5},
        {-expm1(-0.5) / 2, 0.25 - expm1(-0.5), -expm1(-1) / 4, 0.25 - expm1(-1.5) / 3},
        {0.125, 1, 0.0625, 0.5},
    };
    for (size_t curve = 0; curve < LENGTH(expected); curve++) {
        const bnp_hazard_query query = {(bnp_hazard_curve)curve, 0,    0, 2, 1,
                                        (double[]){0.25, 0.75},  true, 0};
        double out[4];
        CHECK(bnp_hazard_draws_curves(&draws, &query, out) == BNP_OK);
        for (size_t i = 0; i < LENGTH(out); i++) {
            CHECK_NEAR(out[i], expected[curve][i], 1e-14);
        }
    }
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
    hazard_causes causes;
    bnp_hazard_chain *chains[2];
    bnp_draws draws;
    bnp_state state;
} belongings;

static bnp_status use_every_call(belongings *own, unsigned form)
{
    enum {
        N_SWEEPS = 5
    };
    bnp_hazard_model model = hazard_model(2, form);
    model.kernel.low = -1;
    model.sigma = fixed(0);
    model.mass = fixed(8); /* many atoms, so that the lists grow */
    const bnp_hazard_chain_options options = {0};
    const bnp_hazard_query query = {BNP_CURVE_INVERSE, 0,     0,          1, 1,
                                    (double[]){0.1},   false, model.pivot};
    double out[2 * N_SWEEPS];
    own->causes.count = form & COMPETING ? 2 : 1;
    for (unsigned cause = 0; cause < own->causes.count; cause++) {
        const bnp_hazard_data data = hazard_data(form, cause);
        BNP_TRY(bnp_hazard_target_create(&model, &data, &own->causes.targets[cause]));
    }
    BNP_TRY(create_hazard_chain(&own->causes, &options, &own->chains[0]));
    BNP_TRY(bnp_hazard_chain_advance(own->chains[0], N_SWEEPS, INFINITY, 1, &own->draws));
    BNP_TRY(bnp_hazard_chain_save(own->chains[0], &own->state));
    BNP_TRY(create_hazard_chain(&own->causes, &options, &own->chains[1]));
    BNP_TRY(bnp_hazard_chain_restore(own->chains[1], own->state.bytes, own->state.size));
    return bnp_hazard_draws_curves(&own->draws, &query, out);
}

static bnp_status use_and_free(const scenario *setting)
{
    belongings own = {0};
    const bnp_status status =
        use_every_call(&own, setting->sharing == BNP_HIERARCHY ? N_HAZARD_FORMS - 1 : 0);
    bnp_hazard_chain_free(own.chains[0]);
    bnp_hazard_chain_free(own.chains[1]);
    free_causes(own.causes);
    bnp_draws_free(&own.draws);
    bnp_state_free(&own.state);
    free_test_memory();
    return status;
}

TEST(hazard_any_allocation_may_fail)
{
    fail_each_allocation(use_and_free, &(scenario){.sharing = BNP_URNS});
    fail_each_allocation(use_and_free, &(scenario){.sharing = BNP_HIERARCHY});
}
