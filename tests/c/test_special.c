/* The special functions against the C library's, in extended precision where there is any. */
#include <float.h>

#include "base/special.h"
#include "harness.h"
#include "laws.h"

static double tolerance_around(double expected)
{
    return 1e-14 * fmax(1, fabs(expected));
}

static void check_log_gamma(double x)
{
    describe_case("x = %.17g", x);
    const double expected = (double)lgammal(x);
    CHECK_NEAR(bnp_log_gamma(x), expected, tolerance_around(expected));
}

TEST(log_gamma_matches_libm)
{
    for (int power = -300; power <= 300; power++) {
        check_log_gamma(pow(10, power));
    }
    for (int step = 1; step <= 64 * 20; step++) {
        check_log_gamma(step / 64.0);
    }
    check_log_gamma(nextafter(8, 0));
}

TEST(log_rising_is_a_sum_of_logarithms)
{
    const double starts[] = {1e-100, 1e-3, 0.5, 7.5, 999.9, 1e3, 1e6, 1e15, 1e100};
    for (size_t i = 0; i < LENGTH(starts); i++) {
        const double x = starts[i];
        /* Below 1000 it is a difference of log gammas, and has their rounding errors. */
        const double cancelled = x < 1e3 ? 2 * tolerance_around(lgamma(x)) : 0;
        long double sum = 0;
        for (int n = 0; n <= 2000; n++) {
            describe_case("x = %g, n = %d", x, n);
            CHECK_NEAR(bnp_log_rising(x, n), (double)sum,
                       tolerance_around((double)sum) + cancelled);
            sum += logl((long double)x + n);
        }
    }
}

TEST(log_rising_by_a_half_does_not_cancel)
{
    for (int power = 8; power <= 100; power++) {
        const double x = pow(10, power);
        const double expected = 0.5 * log(x) - 1 / (8 * x);
        CHECK_NEAR(bnp_log_rising(x, 0.5), expected, tolerance_around(expected));
    }
}

/* An error e in x changes the tail by the fraction |x| e or so, hence the factor 1 + x^2. */
static void check_lower_quantile(double p)
{
    describe_case("p = %g", p);
    const double x = bnp_normal_quantile(p);
    CHECK_NEAR(normal_cdf(x, 1) / p, 1, 1e-14 * (1 + x * x));
}

TEST(normal_quantile_inverts_erfc)
{
    for (int power = 1; power <= 300; power++) {
        check_lower_quantile(pow(10, -power));
    }
    for (int step = 1; step < 512; step++) {
        const double p = step / 1024.0;
        check_lower_quantile(p);
        CHECK(bnp_normal_quantile(1 - p) == -bnp_normal_quantile(p));
    }
    check_lower_quantile(0.5);
}

TEST(softplus_and_log_add_match_libm)
{
    for (int step = -2800; step <= 2800; step++) {
        const double x = step / 4.0;
        const double expected = log1p(exp(x));
        CHECK_NEAR(bnp_softplus(x), expected, tolerance_around(expected));
        CHECK_NEAR(bnp_log_add(x + 3, 3), expected + 3, tolerance_around(expected + 3));
    }
}

TEST(logarithmic_helpers_survive_the_extremes)
{
    CHECK(bnp_softplus(DBL_MAX) == DBL_MAX);
    CHECK(bnp_softplus(-INFINITY) == 0);
    CHECK(bnp_log_add(-INFINITY, -2) == -2);
    CHECK(bnp_log_add(-2, -INFINITY) == -2);
    CHECK(bnp_log_power(-INFINITY, 0) == 0);
    CHECK(bnp_log_power(-INFINITY, 2) == -INFINITY);
}
