/* Invalid models, data and arguments give a named status. */
#include <math.h>
#include <string.h>

#include "scenarios.h"

static const double not_positive[] = {0, -1, 1e-101, 1e101, INFINITY, NAN};
static const double not_probabilities[] = {-1e-9, 1.000001, INFINITY, NAN};
static const double not_values[] = {2 * BNP_LARGEST_VALUE, -2 * BNP_LARGEST_VALUE, -INFINITY, NAN};

/* `field` is part of a valid scenario, and is restored afterwards. */
static void check_refused(const scenario *setting, double *field, const char *name,
                          const double *bad_values, size_t count, bnp_status expected)
{
    const double good_value = *field;
    describe_case("%s = %g", name, good_value);
    CHECK(creation_status(setting) == BNP_OK);
    for (size_t i = 0; i < count; i++) {
        describe_case("%s = %g", name, bad_values[i]);
        *field = bad_values[i];
        CHECK(creation_status(setting) == expected);
    }
    *field = good_value;
}

#define CHECK_REFUSED(setting, field, bad_values, expected)                                        \
    check_refused(&(setting), &(field), #field, bad_values, LENGTH(bad_values), expected)

TEST(priors_out_of_range_are_refused)
{
    scenario setting = make_scenario(2, 3);
    bnp_parameter *priors[] = {&setting.process.z, &setting.process.sigma, &setting.process.mass,
                               &setting.base[BASE_KAPPA], &setting.base[BASE_SCALE]};
    for (size_t k = 0; k < LENGTH(priors); k++) {
        CHECK_REFUSED(setting, priors[k]->a, not_positive, BNP_ERROR_MODEL);
        CHECK_REFUSED(setting, priors[k]->b, not_positive, BNP_ERROR_MODEL);
    }
    CHECK_REFUSED(setting, setting.base[BASE_MEAN].a, not_values, BNP_ERROR_MODEL);
    CHECK_REFUSED(setting, setting.base[BASE_MEAN].b, not_positive, BNP_ERROR_MODEL);
    const double not_floors[] = {-1, INFINITY, NAN};
    CHECK_REFUSED(setting, setting.base[BASE_SCALE].floor, not_floors, BNP_ERROR_MODEL);
    setting.base[BASE_SHAPE] = learnt(1, 1);
    CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
}

TEST(fixed_base_parameters_out_of_range_are_refused)
{
    scenario setting = make_scenario(2, 3);
    setting.base[BASE_MEAN] = fixed(0);
    CHECK_REFUSED(setting, setting.base[BASE_MEAN].value, not_values, BNP_ERROR_MODEL);
    for (size_t k = BASE_KAPPA; k < N_BASE_PARAMETERS; k++) {
        setting.base[k] = fixed(1);
        CHECK_REFUSED(setting, setting.base[k].value, not_positive, BNP_ERROR_MODEL);
    }
}

TEST(fixed_process_parameters_out_of_range_are_refused)
{
    const double ends[] = {0, 1};
    scenario setting = make_scenario(2, 3);
    bnp_process *process = &setting.process;
    *process = (bnp_process){BNP_GENERALIZED_GAMMA, fixed(0.5), fixed(0), fixed(1), fixed(1), 1};
    CHECK_REFUSED(setting, process->z.value, not_probabilities, BNP_ERROR_MODEL);
    CHECK_REFUSED(setting, process->sigma.value, not_probabilities, BNP_ERROR_MODEL);
    CHECK_REFUSED(setting, process->mass.value, not_positive, BNP_ERROR_MODEL);
    CHECK_REFUSED(setting, process->tilt, not_positive, BNP_ERROR_MODEL);
    process->sigma = fixed(0.5);
    process->family = BNP_STABLE;
    CHECK_REFUSED(setting, process->sigma.value, ends, BNP_ERROR_MODEL);
    process->family = BNP_PITMAN_YOR;
    CHECK_REFUSED(setting, process->sigma.value, ends, BNP_ERROR_MODEL);
    CHECK_REFUSED(setting, process->strength.value, not_positive, BNP_ERROR_MODEL);
}

TEST(hierarchies_out_of_range_are_refused)
{
    const double not_scales[] = {-1, BNP_LEAST_SCALE / 2, 2 * BNP_GREATEST_SCALE, INFINITY, NAN};
    const double not_units[] = {0, -1, 1e-31, 1e31, INFINITY, NAN};
    scenario setting = hierarchical(make_scenario(2, 3), ALL_LEARNT);
    bnp_hierarchy *hierarchy = &setting.hierarchy;
    bnp_parameter *priors[] = {&hierarchy->concentration.parameter, &hierarchy->shift.parameter,
                               &hierarchy->stretch.parameter, &hierarchy->drift.parameter};
    for (size_t k = 0; k < LENGTH(priors); k++) {
        CHECK_REFUSED(setting, priors[k]->a, not_positive, BNP_ERROR_MODEL);
        CHECK_REFUSED(setting, priors[k]->b, not_positive, BNP_ERROR_MODEL);
        *priors[k] = fixed(1);
        CHECK_REFUSED(setting, priors[k]->value, not_scales, BNP_ERROR_MODEL);
    }
    CHECK_REFUSED(setting, hierarchy->concentration.parameter.value, not_positive, BNP_ERROR_MODEL);
    CHECK_REFUSED(setting, setting.process.sigma.a, not_positive, BNP_ERROR_MODEL);
    double unit = 2;
    hierarchy->shift_units = &unit;
    CHECK_REFUSED(setting, unit, not_units, BNP_ERROR_MODEL);
}

TEST(unknown_families_and_instruction_sets_are_refused)
{
    const int unknown = 99;
    const scenario valid = make_scenario(2, 3);
    scenario setting = valid;
    // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): the very mistake under test
    setting.process.family = (bnp_process_family)unknown;
    CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
    setting = valid;
    setting.kernel.family = (bnp_kernel_family)unknown;
    CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
    setting = valid;
    setting.sharing = (bnp_sharing)unknown;
    // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
    CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
    setting = valid;
    setting.options.instruction_set = "abacus";
    CHECK(creation_status(&setting) == BNP_ERROR_INSTRUCTION_SET);
}

TEST(exact_values_out_of_range_are_refused)
{
    scenario setting = make_scenario(2, 3);
    for (size_t i = 0; i < setting.n_entries; i++) {
        CHECK_REFUSED(setting, setting.values[i], not_values, BNP_ERROR_DATA);
    }
}

static void check_bad_entry(scenario setting, size_t i)
{
    const double not_lower[] = {nextafter(setting.upper[i], INFINITY), INFINITY, NAN};
    const double not_upper[] = {nextafter(setting.values[i], -INFINITY), -INFINITY, NAN};
    const double not_counts[] = {0, -1, 0.5, 2.5, 0x1p53, INFINITY, NAN};
    CHECK_REFUSED(setting, setting.values[i], not_lower, BNP_ERROR_DATA);
    CHECK_REFUSED(setting, setting.upper[i], not_upper, BNP_ERROR_DATA);
    CHECK_REFUSED(setting, setting.counts[i], not_counts, BNP_ERROR_DATA);
}

TEST(reversed_intervals_and_bad_counts_are_refused)
{
    scenario setting = table_scenario(2, 4, 3);
    for (size_t i = 0; i < setting.n_entries; i++) {
        setting.by_cells = true;
        check_bad_entry(setting, i);
        setting.by_cells = false;
        check_bad_entry(setting, i);
    }
}

TEST(only_cells_take_more_rows_than_labels_can_number)
{
    scenario setting = table_scenario(2, 3, 3);
    setting.counts[0] = INT32_MAX;
    CHECK(creation_status(&setting) == BNP_OK);
    setting.by_cells = false;
    CHECK(creation_status(&setting) == BNP_ERROR_DATA);
}

static void check_bad_edges(scenario setting)
{
    const double *edges = setting.edges;
    const size_t last = setting.n_edges - 1;
    const double not_first[] = {edges[1], -BNP_LARGEST_VALUE, -INFINITY, NAN};
    const double not_second[] = {edges[0], edges[2], edges[3], NAN};
    const double not_last[] = {edges[last - 1], BNP_LARGEST_VALUE, INFINITY, NAN};
    CHECK_REFUSED(setting, setting.edges[0], not_first, BNP_ERROR_DATA);
    CHECK_REFUSED(setting, setting.edges[1], not_second, BNP_ERROR_DATA);
    CHECK_REFUSED(setting, setting.edges[last], not_last, BNP_ERROR_DATA);
}

TEST(edges_out_of_order_or_range_are_refused)
{
    scenario setting = table_scenario(2, 3, 3);
    check_bad_edges(setting);
    setting.by_cells = false;
    check_bad_edges(setting);
}

TEST(empty_groups_are_refused)
{
    scenario setting = make_scenario(2, 3);
    setting.group_sizes[1] = 0;
    CHECK(creation_status(&setting) == BNP_ERROR_DATA);
    setting.n_groups = 0;
    CHECK(creation_status(&setting) == BNP_ERROR_DATA);
}

TEST(a_chain_refuses_bad_arguments_and_goes_on)
{
    const scenario setting = make_scenario(2, 3);
    bnp_chain *chain = new_chain(&setting);
    CHECK(bnp_chain_labels(chain, NEW(int32_t, setting.n_entries)) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_chain_advance(chain, 1, INFINITY, 0, NULL) == BNP_ERROR_ARGUMENT);
    setting.values[setting.n_entries - 1] = NAN;
    CHECK(bnp_chain_set_values(chain, setting.values) == BNP_ERROR_DATA);
    sweep_once(chain);
    CHECK(bnp_chain_sweeps(chain) == 1);
    bnp_chain_free(chain);
}

static void check_bad_schedules(scenario setting, size_t fewest_settings)
{
    const double not_settings[] = {-1, NAN};
    bnp_chain *chain = new_chain(&setting);
    const char *name;
    double value;
    size_t rank = 0;
    for (; (name = bnp_chain_setting(chain, rank, &value)) != NULL; rank++) {
        describe_case("%s", name);
        CHECK(bnp_chain_set_setting(chain, name, value) == BNP_OK);
        for (size_t i = 0; i < LENGTH(not_settings); i++) {
            CHECK(bnp_chain_set_setting(chain, name, not_settings[i]) == BNP_ERROR_ARGUMENT);
        }
    }
    CHECK(rank >= fewest_settings);
    CHECK(bnp_chain_set_setting(chain, "trajectory_step", 0) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_chain_set_setting(chain, "misspelt", 1) == BNP_ERROR_ARGUMENT);
    bnp_chain_free(chain);
}

TEST(schedules_out_of_range_are_refused)
{
    check_bad_schedules(make_scenario(2, 3), 13);
    check_bad_schedules(hierarchical(make_scenario(2, 3), ALL_LEARNT), 8);
}

TEST(intervals_cannot_be_replaced_and_cells_have_no_labels)
{
    const scenario setting = table_scenario(2, 3, 1);
    bnp_chain *chain = new_chain(&setting);
    CHECK(bnp_chain_set_values(chain, NEW(double, setting.n_entries)) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_chain_advance(chain, 1, INFINITY, 1, NULL) == BNP_OK);
    CHECK(bnp_chain_labels(chain, NEW(int32_t, setting.n_entries)) == BNP_ERROR_ARGUMENT);
    bnp_chain_free(chain);
}

static bnp_status append_draw(size_t n_groups, bnp_draws *draws)
{
    const scenario setting = make_scenario(n_groups, 3);
    bnp_chain *chain = new_chain(&setting);
    const bnp_status status = bnp_chain_advance(chain, 1, INFINITY, 1, draws);
    bnp_chain_free(chain);
    return status;
}

static bnp_status density_status(const bnp_draws *draws, size_t first_group, const char *set)
{
    const double point = 0;
    const bnp_posterior posterior = {draws, {BNP_GAUSSIAN, 1}, set, 0, NULL};
    const bnp_curve_query query = {BNP_DENSITY, BNP_PORTION_ALL, first_group, 1, 1, &point, 0};
    return bnp_posterior_curves(&posterior, &query, NEW(double, draws->n_draws));
}

static bnp_status sample_status(const bnp_draws *draws, size_t group)
{
    const size_t count = 1;
    const bnp_posterior posterior = {draws, {BNP_GAUSSIAN, 1}, NULL, 0, NULL};
    return bnp_posterior_sample(&posterior, &(bnp_sample_query){.group = group, .counts = &count},
                                NEW(double, count));
}

TEST(draws_that_do_not_fit_are_refused)
{
    bnp_draws draws = {0};
    CHECK(append_draw(2, &draws) == BNP_OK);
    CHECK(append_draw(3, &draws) == BNP_ERROR_ARGUMENT);
    CHECK(density_status(&draws, 1, NULL) == BNP_OK);
    CHECK(density_status(&draws, 2, NULL) == BNP_ERROR_ARGUMENT);
    CHECK(density_status(&draws, SIZE_MAX, NULL) == BNP_ERROR_ARGUMENT);
    CHECK(density_status(&draws, 1, "abacus") == BNP_ERROR_INSTRUCTION_SET);
    CHECK(sample_status(&draws, 1) == BNP_OK);
    CHECK(sample_status(&draws, 2) == BNP_ERROR_ARGUMENT);
    draws.draws[BNP_DRAW_N_CLUSTERS]++;
    CHECK(sample_status(&draws, 1) == BNP_ERROR_ARGUMENT);
    CHECK(density_status(&draws, 1, NULL) == BNP_ERROR_ARGUMENT);
    bnp_draws_free(&draws);
}

TEST(traces_too_short_or_too_long_to_diagnose_are_refused)
{
    const double trace[] = {1, 2, 3, 4};
    bnp_diagnostic out;
    CHECK(bnp_diagnose(trace, 1, 1, 4, &out) == BNP_OK);
    CHECK(bnp_diagnose(trace, 1, 1, 3, &out) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_diagnose(trace, 1, 0, 4, &out) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_diagnose(trace, 1, 2, UINT32_MAX, &out) == BNP_ERROR_ARGUMENT);
}

TEST(each_status_has_its_own_message)
{
    for (bnp_status status = BNP_OK; status <= BNP_ERROR_RANGE; status++) {
        for (bnp_status other = BNP_OK; other < status; other++) {
            CHECK(strcmp(bnp_status_message(status), bnp_status_message(other)) != 0);
        }
    }
}
