/* What the families of several columns need to find the probability of a cell, column by column. */
#ifndef BNP_KERNELS_CELLS_H
#define BNP_KERNELS_CELLS_H

#include "simd/simd.h"

enum {
    BNP_CELL_ROWS = 32
};

/* One column of some rows, in the standard units of its normal law given the earlier columns. */
typedef struct {
    double lows[BNP_CELL_ROWS], highs[BNP_CELL_ROWS];
    double inverse_sds[BNP_CELL_ROWS];
} bnp_cell_column;

/* Adds each interval's log mean density to sums[count], and replaces its low by its mean. */
void bnp_cell_column_integrate(const bnp_simd *simd, bnp_cell_column *column, size_t count,
                               double *sums);

#endif
