/* The rows of the persistent atoms, counted along the grid, and their likelihood with the choice of
 * atom summed out. A group's mixture need not be normalised: it is the number of rows that the
 * group expects in each interval. */
#pragma once

#include "mixture/observations.h"

typedef struct {
    double *cell_rows;     /* [n_cells] */
    double *interval_rows; /* [n_groups][n_edges], less those of wide cells */
    double *below, *rises; /* scratch, along the grid */

    /* The cells that span several intervals. */
    size_t *wide_starts; /* [n_groups + 1] */
    uint32_t *wide_cells;
    double *wide_rows, *wide_totals; /* of one group's */

    /* There is a footprint for every cluster, and room for the arrays of one group's. */
    bnp_footprint *footprints;
    double *footprint_space;
    size_t n_footprints, n_columns;
} bnp_grid_space;

bnp_status bnp_grid_space_init(bnp_chain *chain);

/* Makes room for the partition as it is. Each footprint must then be given one of the columns. */
bnp_status bnp_grid_reserve_footprints(bnp_chain *chain);
bnp_footprint *bnp_grid_place_footprint(bnp_chain *chain, size_t index, size_t column);
void bnp_grid_cover(bnp_chain *chain, const double *atom, bool exact, bnp_footprint *footprint);

/* Counts the rows of all persistent atoms, or by rows those of the common ones as of one group. */
void bnp_grid_count(bnp_chain *chain, bool common_alone);

/* By cells: exact, or -infinity if it underflows. */
double bnp_grid_log_likelihood(const bnp_chain *chain, size_t group, const double *expected);

/* Replaces the rows that a group expects by the log likelihood's derivatives in them. By rows, it
 * is that of the rows' intervals, which costs far less and is all that a proposal needs. */
void bnp_grid_take_ratios(const bnp_chain *chain, size_t group, double *expected);

static inline double bnp_footprint_mass(const bnp_footprint *footprint, const bnp_cell *cell,
                                        const bnp_simd *simd)
{
    const size_t first = cell->first > footprint->first ? cell->first : footprint->first;
    const size_t end = cell->end < footprint->end ? cell->end : footprint->end;
    if (first + 1 < end) {
        return simd->sum(footprint->masses + first, end - first);
    }
    return first < end ? footprint->masses[first] : 0;
}
