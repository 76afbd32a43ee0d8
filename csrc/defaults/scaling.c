/* The centre and spread of bnpfast/data/scaling.py. A test holds the two equal. */
#include <math.h>

#include "base/memory.h"
#include "base/sort.h"

static const double normal_decile_range = 2.5631;

/* For data whose middle is one value: the median distance from it of those that differ. */
static double spread_beside(double centre, const double *values, const uint32_t *order,
                            size_t count)
{
    size_t below = 0;
    size_t above = count;
    while (values[order[below]] < centre) {
        below++;
    }
    while (values[order[above - 1]] > centre) {
        above--;
    }
    double distance = centre == 0 ? 1 : fabs(centre);
    for (size_t left = (below + count - above + 1) / 2; left > 0; left--) {
        const double down = below > 0 ? centre - values[order[below - 1]] : INFINITY;
        const double up = above < count ? values[order[above]] - centre : INFINITY;
        distance = fmin(down, up);
        below -= down < up;
        above += down >= up;
    }
    return distance;
}

static bnp_scaling robust_scaling(const double *values, const uint32_t *order, size_t count)
{
    const size_t trimmed = bnp_min_size(count < 10 ? 1 : count / 10, (count - 1) / 2);
    const double low = values[order[trimmed]];
    const double high = values[order[count - 1 - trimmed]];
    if (low == high) {
        return (bnp_scaling){low, spread_beside(low, values, order, count)};
    }
    return (bnp_scaling){values[order[(count - 1) / 2]] / 2 + values[order[count / 2]] / 2,
                         high / normal_decile_range - low / normal_decile_range};
}

static bnp_status find_scaling(const double *values, size_t count, bnp_scaling *scaling)
{
    uint32_t *order = NULL;
    uint64_t *scratch = NULL;
    BNP_TRY(BNP_ALLOCATE(order, count));
    const bnp_status status = BNP_ALLOCATE(scratch, 2 * count);
    if (status == BNP_OK) {
        bnp_argsort(values, count, order, scratch);
        *scaling = robust_scaling(values, order, count);
    }
    bnp_memory_free(order);
    bnp_memory_free(scratch);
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
    if (count == 0 || count > INT32_MAX || !are_in_range(values, count, widest)) {
        return BNP_ERROR_DATA;
    }
    BNP_TRY(find_scaling(values, count, scaling));
    if (!are_in_range(values, count, *scaling)) {
        return BNP_ERROR_DATA;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = (values[i] - scaling->centre) / scaling->spread;
    }
    return BNP_OK;
}
