/* The variates of the hierarchy: a restaurant's tables, and the total of a measure's jumps. */
#include <math.h>

#include "laws.h"
#include "random/variates.h"

/* ---- Tables ---- */

enum {
    MOST_TABLES = 2000,
};

/* By adding one customer at a time. */
static const double *law_of_tables(double shape, size_t customers)
{
    double *law = NEW(double, MOST_TABLES);
    law[1] = 1;
    for (size_t i = 1; i < customers; i++) {
        const double chance = shape / (shape + (double)i);
        for (size_t tables = i + 1 < MOST_TABLES ? i + 1 : MOST_TABLES - 1; tables > 0; tables--) {
            law[tables] += chance * (law[tables - 1] - law[tables]);
        }
    }
    return law;
}

/* The cases seat customers singly, in blocks whose length the shape or their number limits, and
 * singly again after the last block. */
TEST(tables_follow_their_exact_law)
{
    const struct {
        double shape;
        size_t customers;
    } cases[] = {{3, 1},      {0.7, 2},     {1e-100, 500}, {2, 49},  {0.5, 98},
                 {1.5, 1000}, {0.05, 5000}, {8, 300},      {40, 400}};
    for (size_t k = 0; k < LENGTH(cases); k++) {
        describe_case("shape %g, %zu customers", cases[k].shape, cases[k].customers);
        const double *law = law_of_tables(cases[k].shape, cases[k].customers);
        double *found = NEW(double, MOST_TABLES);
        for (size_t i = 0; i < N_DRAWS; i++) {
            found[(size_t)bnp_random_tables(test_rng(), cases[k].shape,
                                            (double)cases[k].customers)]++;
        }
        double gap = 0;
        for (size_t tables = 0; tables < MOST_TABLES; tables++) {
            gap += found[tables] / N_DRAWS - law[tables];
            CHECK_NEAR(gap, 0, sampling_tolerance());
            CHECK(found[tables] == 0 || law[tables] > 0);
        }
    }
}

/* The sums of shape / (shape + i) and of its square. After the first terms, by the midpoint rule,
 * whose error is then below 1e-7 of the sum. */
static void sum_chances(double shape, double customers, double *sums)
{
    const size_t n_first = 1000;
    const double near = shape + (double)n_first - 0.5;
    const double more = customers - (double)n_first;
    sums[0] = shape * log1p(more / near);
    sums[1] = shape * shape * more / (near * (near + more));
    for (size_t i = 0; i < n_first; i++) {
        const double chance = shape / (shape + (double)i);
        sums[0] += chance;
        sums[1] += chance * chance;
    }
}

/* Six standard errors, of a count that is nearly normal or Poisson with a variance above 1. */
TEST(the_tables_of_vast_restaurants_have_their_mean_and_variance)
{
    const double n_draws = 3000;
    const double cases[][2] = {{0.3, 1e12}, {30, 1e9},  {2000, 3e4},
                               {1e4, 1e7},  {1e7, 1e4}, {1e12, 1e7}};
    for (size_t k = 0; k < LENGTH(cases); k++) {
        describe_case("shape %g, %g customers", cases[k][0], cases[k][1]);
        double sums[2];
        sum_chances(cases[k][0], cases[k][1], sums);
        double total = 0;
        double squares = 0;
        for (size_t i = 0; i < (size_t)n_draws; i++) {
            const double tables = bnp_random_tables(test_rng(), cases[k][0], cases[k][1]);
            const double deviate = (tables - sums[0]) / sqrt(sums[0] - sums[1]);
            total += deviate;
            squares += deviate * deviate;
        }
        CHECK_NEAR(total / n_draws, 0, 6 * sqrt(1 / n_draws));
        CHECK_NEAR(squares / n_draws, 1, 6 * sqrt(3 / n_draws));
    }
}

/* ---- Tilted stable totals ---- */

static double *tilted_stable_draws(double sigma, double rate)
{
    double *draws = NEW(double, N_DRAWS);
    describe_case("sigma %g, rate %g", sigma, rate);
    for (size_t i = 0; i < N_DRAWS; i++) {
        draws[i] = bnp_random_tilted_stable(test_rng(), sigma, rate);
    }
    return draws;
}

/* The Laplace transform is exp(-rate ((1 + t)^sigma - 1) / sigma). This checks it where it takes
 * some given values. The cases lie on both sides of rate = 2 sigma, where the method changes. */
TEST(tilted_stable_totals_have_their_laplace_transform)
{
    const double cases[][2] = {{0.01, 0.019}, {0.3, 1e-6}, {0.3, 0.59}, {0.95, 1.5}, {1e-9, 0.4},
                               {0.01, 0.021}, {0.3, 0.61}, {0.8, 1.7},  {0.99, 2}};
    const double transforms[] = {0.8, 0.5, 0.2};
    for (size_t k = 0; k < LENGTH(cases); k++) {
        const double sigma = cases[k][0];
        const double rate = cases[k][1];
        const double *draws = tilted_stable_draws(sigma, rate);
        for (size_t j = 0; j < LENGTH(transforms); j++) {
            const double t = expm1(log1p(-log(transforms[j]) * sigma / rate) / sigma);
            double sum = 0;
            for (size_t i = 0; i < N_DRAWS; i++) {
                sum += exp(-t * draws[i]);
            }
            CHECK_MEAN(sum, transforms[j]);
        }
    }
}

/* With the mean `parameter`, and twice its square as the shape. */
static double inverse_gaussian_cdf(double x, double parameter)
{
    const double root = sqrt(2 / x);
    return normal_cdf(root * (x - parameter), 1) +
           exp(4 * parameter) * normal_cdf(-root * (x + parameter), 1);
}

TEST(tilted_stable_totals_are_gamma_at_sigma_0_and_inverse_gaussian_at_a_half)
{
    const double rates[] = {0.05, 0.99, 1.01, 40};
    for (size_t k = 0; k < LENGTH(rates); k++) {
        CHECK_LAW(tilted_stable_draws(0.5, rates[k]), inverse_gaussian_cdf, rates[k]);
    }
    CHECK_LAW(tilted_stable_draws(0, 2.5), gamma_cdf, 2.5);
    CHECK_LAW(tilted_stable_draws(1e-12, 2.5), gamma_cdf, 2.5);
}

/* The skewness is below 1e-3, which moves the distribution function by under 1e-4. */
TEST(tilted_stable_totals_of_vast_rates_are_normal)
{
    const double cases[][2] = {{0.02, 1e7}, {0.9, 1e8}, {0.4, 1e16}, {0.6, 1e18}};
    for (size_t k = 0; k < LENGTH(cases); k++) {
        double *draws = tilted_stable_draws(cases[k][0], cases[k][1]);
        for (size_t i = 0; i < N_DRAWS; i++) {
            draws[i] -= cases[k][1];
        }
        CHECK_LAW(draws, normal_cdf, sqrt(cases[k][1] * (1 - cases[k][0])));
    }
}

TEST(tilted_stable_totals_come_to_an_end_at_every_extreme)
{
    const double sigmas[] = {0,     5e-324, 1e-200, 2e-20,    1e-16,
                             1e-13, 1e-3,   0.5,    1 - 1e-9, 1 - 0x1p-53};
    const double rates[] = {0, 5e-324, 1e-200, 1e-99, 1e-19, 1e-9, 1,
                            3, 1e9,    1e14,   1e17,  1e30,  1e100};
    for (size_t k = 0; k < LENGTH(sigmas) * LENGTH(rates); k++) {
        const double sigma = sigmas[k / LENGTH(rates)];
        const double rate = rates[k % LENGTH(rates)];
        describe_case("sigma %g, rate %g", sigma, rate);
        for (int i = 0; i < 50; i++) {
            /* The mean is the rate, and the variance is less. */
            const double total = bnp_random_tilted_stable(test_rng(), sigma, rate);
            CHECK(total >= 0);
            CHECK_NEAR(total, rate, 50 + 50 * sqrt(rate) + 1e-13 * rate);
        }
    }
}
