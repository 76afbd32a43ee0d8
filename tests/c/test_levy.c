/* The marked generalized gamma measure against closed forms of its Laplace exponent. */
#include "laws.h"
#include "process/levy.h"

static const double rate = 2.5;
static const double no_cap = INFINITY;

/* The integral of 1 - exp(-t s) against the intensity, at rate 1. */
static double laplace_exponent(double sigma, double t)
{
    return sigma == 0 ? log(1 + t) : (pow(1 + t, sigma) - 1) / sigma;
}

static void for_each_marking(void (*check_marking)(const bnp_marking *))
{
    const double sigmas[] = {0, 0.01, 0.5, 0.9};
    const double reaches[] = {0.3, 20};
    for (size_t i = 0; i < LENGTH(sigmas); i++) {
        for (size_t j = 0; j < LENGTH(reaches); j++) {
            describe_case("sigma %g, reach %g", sigmas[i], reaches[j]);
            const bnp_marking marking = bnp_marking_make(sigmas[i], reaches[j], rate, no_cap);
            CHECK(marking.sigma == sigmas[i] && marking.reach == reaches[j]);
            check_marking(&marking);
        }
    }
}

static void check_count(const bnp_marking *marking)
{
    double *draws = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        draws[i] = (double)bnp_marking_draw_count(marking, rate, test_rng());
    }
    CHECK_LAW(draws, poisson_cdf, rate * laplace_exponent(marking->sigma, marking->reach));
}

TEST(marked_jumps_are_poisson_in_number)
{
    for_each_marking(check_count);
}

static void check_jumps(const bnp_marking *marking)
{
    const double sigma = marking->sigma;
    const double arguments[] = {0.3, 3, 100};
    for (size_t k = 0; k < LENGTH(arguments); k++) {
        const double t = arguments[k];
        double sum = 0;
        for (size_t i = 0; i < N_DRAWS; i++) {
            sum += exp(-t * bnp_marking_draw_jump(marking, test_rng()));
        }
        const double damped =
            laplace_exponent(sigma, t + marking->reach) - laplace_exponent(sigma, t);
        CHECK_MEAN(sum, damped / laplace_exponent(sigma, marking->reach));
    }
}

TEST(marked_jumps_have_the_right_laplace_transform)
{
    for_each_marking(check_jumps);
}

static void check_unmarked(const bnp_marking *marking)
{
    const double mean = rate * pow(1 + marking->reach, marking->sigma - 1);
    const double variance = mean * (1 - marking->sigma) / (1 + marking->reach);
    CHECK_NEAR(rate * marking->unmarked_per_rate, mean, 1e-14 * mean);
    double *draws = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        draws[i] = bnp_marking_draw_unmarked(marking, rate, test_rng()) * mean / variance;
    }
    CHECK_LAW(draws, gamma_cdf, mean * mean / variance);
    CHECK(bnp_marking_draw_unmarked(marking, 0, test_rng()) == 0);
}

TEST(unmarked_jumps_sum_to_a_gamma_with_their_mean_and_variance)
{
    for_each_marking(check_unmarked);
}

static void check_marks(const bnp_marking *marking)
{
    const double jumps[] = {0, 0.04, 2, 1e200};
    for (size_t k = 0; k < LENGTH(jumps); k++) {
        double marked = 0;
        for (size_t i = 0; i < N_DRAWS; i++) {
            marked += bnp_marking_marks(marking, jumps[k], test_rng());
        }
        CHECK_MEAN(marked, 1 - exp(-marking->reach * jumps[k]));
    }
}

TEST(jumps_are_marked_with_the_stated_probability)
{
    for_each_marking(check_marks);
}

static void check_cap(const bnp_marking *marking)
{
    const double cap = 0.5 * rate * marking->count_per_rate;
    const bnp_marking capped = bnp_marking_make(marking->sigma, marking->reach, rate, cap);
    CHECK(capped.reach > 0 && rate * capped.count_per_rate <= cap);
    CHECK_NEAR(capped.count_per_rate, laplace_exponent(capped.sigma, capped.reach), 1e-12);
}

TEST(a_cap_on_marked_jumps_lowers_the_reach)
{
    for_each_marking(check_cap);
}
