#ifndef BNP_BASE_SORT_H
#define BNP_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Sets order[count] to the indices of `values` from smallest to largest, in linear time for all but
 * contrived values. There must be no NaN. `scratch` is [2 * count], and count is below 2^32. */
void bnp_argsort(const double *values, size_t count, uint32_t *order, uint64_t *scratch);

#endif
