/* Numbers at the ends of their ranges give the right answer or a status, never NaN. */
#include <math.h>

#include "mixture/urns/urns.h"
#include "scenarios.h"

static const bnp_kernel_choice line = {BNP_GAUSSIAN, 1};

TEST(overflow_stops_a_chain_before_it_is_recorded)
{
    scenario setting = make_scenario(1, 4);
    setting.values = NEW(double, setting.n_entries);
    setting.base[BASE_MEAN] = fixed(0);
    setting.base[BASE_SHAPE] = fixed(1e100);
    setting.base[BASE_SCALE] = fixed(1e-100);
    bnp_chain *chain = new_chain(&setting);
    bnp_draws draws = {0};
    CHECK(bnp_chain_advance(chain, 5, INFINITY, 1, &draws) == BNP_ERROR_RANGE);
    CHECK(draws.n_draws == 0);
    bnp_draws_free(&draws);
    bnp_chain_free(chain);
}

/* A sweep redraws the latent of only one of two groups, so the other is left with no weight. */
TEST(underflow_of_a_latent_stops_a_chain)
{
    scenario setting = make_scenario(2, 4);
    setting.process = (bnp_process){BNP_STABLE, .z = fixed(0), .sigma = fixed(0.5)};
    size_t n_stopped = 0;
    for (size_t group = 0; group < setting.n_groups; group++) {
        bnp_chain *chain = new_chain(&setting);
        sweep_once(chain);
        bnp_urns_of(chain)->latents[bnp_own_urn(group)].log_u = -1e9;
        bnp_urns_rescale(bnp_urns_of(chain), 0);
        n_stopped += bnp_chain_advance(chain, 2, INFINITY, 1, NULL) == BNP_ERROR_RANGE;
        bnp_chain_free(chain);
    }
    CHECK(n_stopped > 0);
}

TEST(states_under_tiny_parameters_can_be_restored)
{
    scenario settings[] = {make_scenario(2, 4), make_scenario(2, 4)};
    settings[0].base[BASE_MEAN] = fixed(5e-324);
    settings[1].process = (bnp_process){BNP_STABLE, .z = fixed(1), .sigma = fixed(1e-100)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        compare_with_restored(&settings[k], 200);
    }
}

/* Two groups of three rows say little, so the chain goes where the prior does. */
TEST(a_hierarchy_at_the_ends_of_its_range_can_be_restored_and_summarised)
{
    const bnp_scale_prior ends[] = {
        {fixed(BNP_LEAST_SCALE), false}, {fixed(BNP_GREATEST_SCALE), false},
        {learnt(1e-3, 1), true},         {learnt(1e-3, 1e-3), false},
        {learnt(5, 1e-30), true},        {learnt(5, 1e30), true},
    };
    const scenario data[] = {make_scenario(2, 3), table_scenario(2, 3, 2)};
    for (size_t turn = 0; turn < 4 * LENGTH(ends) * LENGTH(data); turn++) {
        scenario setting = hierarchical(data[turn / 4 / LENGTH(ends)], ALL_LEARNT);
        bnp_hierarchy *hierarchy = &setting.hierarchy;
        bnp_scale_prior *priors[] = {&hierarchy->concentration, &hierarchy->shift,
                                     &hierarchy->stretch, &hierarchy->drift};
        *priors[turn % 4] = ends[turn / 4 % LENGTH(ends)];
        describe_case("scale %zu, end %zu, by cells %d", turn % 4, turn / 4 % LENGTH(ends),
                      setting.by_cells);
        compare_with_restored(&setting, 60);
        bnp_chain *chain = new_chain(&setting);
        bnp_draws draws = {0};
        CHECK(bnp_chain_advance(chain, 60, INFINITY, 1, &draws) == BNP_OK);
        CHECK(bnp_posterior_check(&(bnp_posterior){&draws, line, NULL, 0, NULL}) == BNP_OK);
        bnp_draws_free(&draws);
        bnp_chain_free(chain);
    }
}

TEST(a_df_that_rounds_to_its_bound_is_refused)
{
    const scenario setting =
        widened(make_scenario(1, 4), (bnp_kernel_choice){BNP_MULTIVARIATE_GAUSSIAN, 1}, 0);
    bnp_chain *chain = NULL;
    setting.other_base[2] = fixed(1e-17);
    CHECK(create_chain(&setting, &chain) == BNP_ERROR_MODEL);
}

TEST(a_marginal_likelihood_needs_fixed_parameters_and_moderate_values)
{
    bnp_parameter base[] = {fixed(0), fixed(1), fixed(2), fixed(1)};
    double out;
    CHECK(bnp_log_marginal(line, base, (double[]){1, NAN}, 2, &out) == BNP_ERROR_DATA);
    CHECK(bnp_log_marginal(line, base, (double[]){1, 1e200}, 2, &out) == BNP_ERROR_DATA);
    base[BASE_KAPPA] = learnt(1, 1);
    CHECK(bnp_log_marginal(line, base, (double[]){1, 2}, 2, &out) == BNP_ERROR_MODEL);
}

TEST(one_draw_can_decide_a_harmonic_mean)
{
    double terms[100];
    double log_mean;
    double shape;
    for (size_t i = 0; i < LENGTH(terms); i++) {
        terms[i] = 50 * (double)i;
    }
    CHECK(bnp_pareto_harmonic_means(terms, LENGTH(terms), 1, &log_mean, &shape) == BNP_OK);
    CHECK_NEAR(log_mean, log(100), 1e-12);
    CHECK(shape == INFINITY);
    terms[7] = -INFINITY;
    CHECK(bnp_pareto_harmonic_means(terms, LENGTH(terms), 1, &log_mean, &shape) == BNP_OK);
    CHECK(log_mean == -INFINITY);
    terms[7] = NAN;
    CHECK(bnp_pareto_harmonic_means(terms, 100, 1, &log_mean, &shape) == BNP_ERROR_ARGUMENT);
}

/* Smoothing shrinks the largest weight far below the rounding error of its raw value. */
TEST(a_harmonic_mean_lies_within_its_terms_after_drastic_smoothing)
{
    double terms[100] = {0};
    double log_mean;
    double shape;
    for (size_t i = 1; i < LENGTH(terms); i++) {
        terms[i] = 300 + 0.01 * (double)i;
    }
    CHECK(bnp_pareto_harmonic_means(terms, LENGTH(terms), 1, &log_mean, &shape) == BNP_OK);
    CHECK(log_mean >= 0 && log_mean <= 301 && shape > 0.7);
}

static bnp_status likelihood_status(const bnp_draws *draws, const double *ends)
{
    const bnp_row_query query = {1, (size_t[]){0}, ends, ends + 1, false};
    double out;
    return bnp_posterior_log_likelihood(&(bnp_posterior){draws, line, NULL, 0, NULL}, &query, &out);
}

TEST(a_summary_checks_the_rows_and_atoms_that_it_reads)
{
    scenario setting = make_scenario(1, 4);
    setting.process.z = fixed(0);
    bnp_chain *chain = new_chain(&setting);
    bnp_draws draws = {0};
    CHECK(bnp_chain_advance(chain, 1, INFINITY, 1, &draws) == BNP_OK);
    double ends[] = {0, 1};
    double *atom = draws.atoms + BNP_URNS_ATOM_PARAMETERS;
    const struct {
        double *field, value;
    } faults[] = {
        {&ends[0], NAN},
        {&ends[1], -1},
        {&atom[ATOM_MEAN], NAN},
        {&atom[ATOM_PRECISION], 1e300},
        {&draws.atoms[BNP_ATOM_WEIGHT], -1e-9},
        {&draws.groups[BNP_URNS_GROUP_SHARE], 0},
    };
    for (size_t k = 0; k < LENGTH(faults); k++) {
        describe_case("fault %zu", k);
        const double good = *faults[k].field;
        CHECK(likelihood_status(&draws, ends) == BNP_OK);
        *faults[k].field = faults[k].value;
        CHECK(likelihood_status(&draws, ends) == BNP_ERROR_ARGUMENT);
        *faults[k].field = good;
    }
    bnp_draws_free(&draws);
    bnp_chain_free(chain);
}

TEST(overflow_of_a_density_is_refused_and_its_logarithm_is_not)
{
    const bnp_kernel_choice kernel = {BNP_DIAGONAL_GAUSSIAN, 200};
    scenario setting = make_scenario(1, 2);
    setting.base[BASE_SCALE] = fixed(1e-8);
    setting.base[BASE_MEAN] = fixed(0);
    setting = widened(setting, kernel, 0);
    setting.values = NEW(double, 2 * kernel.dimension);
    bnp_chain *chain = new_chain(&setting);
    bnp_draws draws = {0};
    CHECK(bnp_chain_advance(chain, 1, INFINITY, 1, &draws) == BNP_OK);
    const bnp_posterior posterior = {&draws, kernel, NULL, 0, NULL};
    const bnp_curve_query curve = {.n_groups = 1, .n_points = 1, .points = setting.values};
    const bnp_row_query row = {1, (size_t[]){0}, setting.values, NULL, false};
    double out;
    CHECK(bnp_posterior_curves(&posterior, &curve, &out) == BNP_ERROR_RANGE);
    CHECK(bnp_posterior_log_likelihood(&posterior, &row, &out) == BNP_OK && out > 709);
    bnp_draws_free(&draws);
    bnp_chain_free(chain);
}
