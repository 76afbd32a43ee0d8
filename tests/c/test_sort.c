#include <float.h>
#include <math.h>

#include "base/sort.h"
#include "harness.h"

typedef double pattern(size_t position);

static void check_argsort(const double *values, size_t count)
{
    uint32_t *order = NEW(uint32_t, count);
    bool *seen = NEW(bool, count);
    bnp_argsort(values, count, order, NEW(uint64_t, 2 * count));
    for (size_t i = 0; i < count; i++) {
        CHECK(!seen[order[i]]);
        seen[order[i]] = true;
        CHECK(i == 0 || values[order[i - 1]] <= values[order[i]]);
    }
}

static void check_sorts(pattern *value_at)
{
    const size_t counts[] = {0, 1, 2, 24, 25, 26, 49, 257, 1000, 70001};
    for (size_t k = 0; k < LENGTH(counts); k++) {
        describe_case("%zu values", counts[k]);
        double *values = NEW(double, counts[k]);
        for (size_t i = 0; i < counts[k]; i++) {
            values[i] = value_at(i);
        }
        check_argsort(values, counts[k]);
    }
}

static double rising(size_t position)
{
    return (double)position;
}

static double falling(size_t position)
{
    return 100 - (double)position;
}

TEST(argsort_handles_ordered_values)
{
    check_sorts(rising);
    check_sorts(falling);
}

static double constant_but_for_the_first(size_t position)
{
    return position == 0 ? 2 : -1.5;
}

static double extreme_ties(size_t position)
{
    const double extremes[] = {0.0,           INFINITY, -DBL_MAX,  DBL_TRUE_MIN, -0.0,
                               -DBL_TRUE_MIN, DBL_MAX,  -INFINITY, DBL_MIN};
    return extremes[position % LENGTH(extremes)];
}

TEST(argsort_handles_ties_zeros_and_infinities)
{
    check_sorts(constant_but_for_the_first);
    check_sorts(extreme_ties);
}

static double any_magnitude(size_t position)
{
    return (position % 2 == 0 ? 1 : -1) * exp(uniform_between(-740, 709));
}

/* Two tight clumps inside a looser one, between two outliers: the deepest recursion there is. */
static double nested_clumps(size_t position)
{
    if (position < 2) {
        return position == 0 ? DBL_MAX : -DBL_MAX;
    }
    return 1 + (position % 3 == 0 ? 0x1p-14 : 0) + uniform_between(0, 1000 * DBL_EPSILON);
}

TEST(argsort_handles_every_scale_at_once)
{
    check_sorts(any_magnitude);
    check_sorts(nested_clumps);
}
