/* The forces with which a group's counts along the grid pull at its normal components.
 *
 * The components' distribution functions are summed at the edges, and differenced once. Summing by
 * parts then gives each one's scores from what it kept. */
#pragma once

#include <string.h>

#include "mixture/chain.h"

typedef struct {
    bnp_chain *chain;
    bnp_grid grid;
    bool exact;
    double *cdf, *ratios, *rises; /* along the grid, each after some zeros */
    double *free_space;
} bnp_steering;

static inline size_t bnp_steering_space(const bnp_chain *chain, size_t n_bells)
{
    return (3 + 2 * n_bells) * (chain->observations.grid.n_edges + BNP_PADDING);
}

static inline bnp_steering bnp_steering_begin(bnp_chain *chain, double *space)
{
    const bnp_grid grid = chain->observations.grid;
    const size_t stride = grid.n_edges + BNP_PADDING;
    memset(space, 0, 3 * stride * sizeof *space);
    double *cdf = space + BNP_PADDING;
    /* Beyond 1e10 rows, 7 digits are too few. */
    return (bnp_steering){chain,
                          grid,
                          chain->observations.all_rows > 1e10,
                          cdf,
                          cdf + stride,
                          cdf + 2 * stride,
                          space + 3 * stride};
}

static inline void bnp_steering_add(bnp_steering *self, bnp_bell *bell)
{
    const double reach = (self->exact ? 9 : 6) / bell->inverse_sd;
    bnp_grid_find_blocks(self->grid, bell->centre - reach, bell->centre + reach, &bell->first,
                         &bell->end);
    bell->kept = self->free_space;
    self->free_space += 2 * (bell->end - bell->first);
    self->chain->simd->add_bell_cdfs(self->grid.edges, bell, self->exact, self->cdf);
    self->ratios[bell->end - 1] += bell->weight; /* beyond its end, its cdf is left out */
    self->chain->work += 120 + (double)(bell->end - bell->first);
}

/* Call it once all the group's components have been added. */
static inline void bnp_steering_compare(const bnp_steering *self, size_t group)
{
    bnp_chain *chain = self->chain;
    const size_t n_edges = self->grid.n_edges;
    chain->simd->add_steps(self->cdf, n_edges, 1e-15 * chain->observations.group_rows[group],
                           self->ratios);
    bnp_grid_take_ratios(chain, group, self->ratios);
    chain->simd->add_steps(self->ratios - 1, n_edges, -INFINITY, self->rises);
    chain->work += 100 + (double)n_edges;
}

/* The log likelihood's derivatives in the log weight, the centre and the log precision. */
static inline void bnp_steering_score(const bnp_steering *self, const bnp_bell *bell, double *score)
{
    double sums[3];
    self->chain->simd->bell_sums(self->grid.edges, bell, self->rises, sums);
    const double scale = bell->weight * bell->inverse_sd;
    score[0] = bell->weight * (self->ratios[bell->end - 1] - sums[0]);
    score[1] = scale * sums[1];
    score[2] = -0.5 * scale * sums[2];
}
