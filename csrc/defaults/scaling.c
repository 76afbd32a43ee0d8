/* A robust centre and spread. The spread spans the middle 80%, so it sees separate modes, which a
 * median deviation would not, yet ignores wild values: at least one at each end. */
#include <math.h>

#include "base/memory.h"
#include "base/sort.h"

static const double normal_decile_range = 2.5631;

/* For data whose middle is one value: the median distance from it of those that differ. */
static double spread_beside(double centre, const double *ordered, size_t count)
{
    size_t below = 0;
    size_t above = count;
    while (ordered[below] < centre) {
        below++;
    }
    while (ordered[above - 1] > centre) {
        above--;
    }
    double distance = centre == 0 ? 1 : fabs(centre); /* if no value differs */
    for (size_t left = (below + count - above + 1) / 2; left > 0; left--) {
        const double down = below > 0 ? centre - ordered[below - 1] : INFINITY;
        const double up = above < count ? ordered[above] - centre : INFINITY;
        distance = fmin(down, up);
        below -= down < up;
        above += down >= up;
    }
    return distance;
}

/* Indexes the values as if each were repeated by its count. */
static double value_at(const double *ordered, const double *counts, size_t count, double rank)
{
    size_t i = counts ? 0 : (size_t)rank;
    for (; counts && i + 1 < count && counts[i] <= rank; i++) {
        rank -= counts[i];
    }
    return ordered[i];
}

bnp_status bnp_robust_scaling(const double *ordered, const double *counts, size_t count,
                              bnp_scaling *scaling)
{
    BNP_REQUIRE(ordered && count > 0 && scaling);
    double n = counts ? 0 : (double)count;
    for (size_t i = 0; counts && i < count; i++) {
        n += counts[i];
    }
    const double trimmed = fmin(fmax(1, floor(n / 10)), floor((n - 1) / 2));
    const double low = value_at(ordered, counts, count, trimmed);
    const double high = value_at(ordered, counts, count, n - 1 - trimmed);
    if (low < high) {
        scaling->centre = value_at(ordered, counts, count, floor((n - 1) / 2)) / 2 +
                          value_at(ordered, counts, count, floor(n / 2)) / 2;
        scaling->spread = high / normal_decile_range - low / normal_decile_range;
    } else {
        *scaling = (bnp_scaling){low, spread_beside(low, ordered, count)};
    }
    return BNP_OK;
}

static bnp_status find_scaling(const double *values, size_t count, bnp_scaling *scaling)
{
    uint32_t *order = NULL;
    uint64_t *scratch = NULL;
    double *ordered = NULL;
    bnp_status status = BNP_ERROR_NO_MEMORY;
    if (BNP_ALLOCATE(order, count) == BNP_OK && BNP_ALLOCATE(scratch, 2 * count) == BNP_OK &&
        BNP_ALLOCATE(ordered, count) == BNP_OK) {
        bnp_argsort(values, count, order, scratch);
        for (size_t i = 0; i < count; i++) {
            ordered[i] = values[order[i]];
        }
        status = bnp_robust_scaling(ordered, NULL, count, scaling);
    }
    bnp_memory_free(order);
    bnp_memory_free(scratch);
    bnp_memory_free(ordered);
    return status;
}

static bool are_in_range(const double *values, size_t count, bnp_scaling scaling)
{
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= fabs((values[i] - scaling.centre) / scaling.spread) <= BNP_LARGEST_VALUE;
    }
    return valid;
}

bnp_status bnp_standardise(double *values, size_t count, bnp_scaling *scaling)
{
    BNP_REQUIRE(values && scaling);
    const bnp_scaling widest = {0, 1e240}; /* so that no difference of two values overflows */
    BNP_ENSURE(count > 0 && count <= INT32_MAX && are_in_range(values, count, widest),
               BNP_ERROR_DATA);
    BNP_TRY(find_scaling(values, count, scaling));
    BNP_ENSURE(are_in_range(values, count, *scaling), BNP_ERROR_DATA);
    for (size_t i = 0; i < count; i++) {
        values[i] = (values[i] - scaling->centre) / scaling->spread;
    }
    return BNP_OK;
}
