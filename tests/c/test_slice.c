/* One step from each of many exact draws gives independent draws, exact if the step is right. */
#include "laws.h"
#include "random/slice.h"
#include "random/variates.h"

typedef struct {
    double shape;
    double last_point;
} log_gamma_target;

static double log_gamma_density(void *context, double x)
{
    log_gamma_target *target = context;
    target->last_point = x;
    return target->shape * x - exp(x);
}

TEST(slice_step_moves_and_keeps_a_skewed_law_at_any_width)
{
    const double widths[] = {0.05, 3, 1e4};
    log_gamma_target target = {.shape = 0.7};
    double *draws = NEW(double, N_DRAWS);
    for (size_t k = 0; k < LENGTH(widths); k++) {
        describe_case("width %g", widths[k]);
        for (size_t i = 0; i < N_DRAWS; i++) {
            const double start = bnp_random_log_gamma(test_rng(), target.shape);
            draws[i] = bnp_slice_step(test_rng(), log_gamma_density, &target, start, widths[k]);
            CHECK(draws[i] != start);
            CHECK(draws[i] == target.last_point);
        }
        CHECK_LAW(draws, log_gamma_cdf, target.shape);
    }
}

static double point_mass_at_zero(void *last_point, double x)
{
    *(double *)last_point = x;
    return x == 0 ? 0 : -INFINITY;
}

TEST(slice_step_stays_put_when_nothing_else_is_possible)
{
    double last_point = NAN;
    CHECK(bnp_slice_step(test_rng(), point_mass_at_zero, &last_point, 0, 1) == 0);
    CHECK(last_point == 0);
}

static double gamma_above(double shape, double floor)
{
    for (;;) {
        const double draw = bnp_random_gamma(test_rng(), shape);
        if (draw > floor) {
            return draw;
        }
    }
}

/* Gamma(2) has the tail (1 + x) exp(-x). */
static double truncated_gamma_2_cdf(double x, double floor)
{
    return 1 - (1 + x) / (1 + floor) * exp(floor - x);
}

TEST(truncated_gamma_step_moves_and_keeps_its_law)
{
    const double rate = 8;
    const double floors[] = {0, 1.7, 4}; /* these cut off none, 51% and 91% of the mass */
    double *draws = NEW(double, N_DRAWS);
    for (size_t k = 0; k < LENGTH(floors); k++) {
        describe_case("floor %g", floors[k]);
        for (size_t i = 0; i < N_DRAWS; i++) {
            const double start = gamma_above(2, floors[k]);
            draws[i] = rate * bnp_truncated_gamma_step(test_rng(), 2, rate, floors[k] / rate,
                                                       start / rate);
            CHECK(draws[i] >= floors[k] && draws[i] != start);
        }
        CHECK_LAW(draws, truncated_gamma_2_cdf, floors[k]);
    }
}
