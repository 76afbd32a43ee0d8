/* What the families of several columns need to find the probability of a rounded row, column by
 * column. */
#pragma once

#include "simd/simd.h"

enum {
    BNP_INTERVAL_ROWS = 32
};

/* One column of some rows, in the standard units of its normal law given the earlier columns. */
typedef struct {
    double lows[BNP_INTERVAL_ROWS], highs[BNP_INTERVAL_ROWS];
    double inverse_sds[BNP_INTERVAL_ROWS];
} bnp_interval_column;

/* Adds each interval's log mean density to sums[count], and replaces its low by its mean. */
void bnp_interval_column_integrate(const bnp_simd *simd, bnp_interval_column *column, size_t count,
                                   double *sums);
