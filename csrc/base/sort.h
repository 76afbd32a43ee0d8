#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sets order[count] to the indices of `values` from smallest to largest, in linear time for all but
 * contrived values. There must be no NaN. `scratch` is [2 * count], and count is below 2^32. */
void bnp_argsort(const double *values, size_t count, uint32_t *order, uint64_t *scratch);

/* The first i with values[i * stride] >= target, or `count`. The values must not decrease. */
static inline size_t bnp_lower_bound(const double *values, size_t count, size_t stride,
                                     double target)
{
    /* Halves without branching on the comparison, which no processor could predict. */
    size_t low = 0;
    for (; count > 1; count -= count / 2) {
        low += values[(low + count / 2 - 1) * stride] < target ? count / 2 : 0;
    }
    return low + (count == 1 && values[low * stride] < target);
}
