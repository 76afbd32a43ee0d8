/* The draws as the search reads them: item by item.
 *
 * A block is a cluster of two or more items in one draw. Blocks are numbered from 1 through all the
 * draws, which are shuffled, so that any run of draws is a random sample of them.
 *
 * Items that are together in every draw become one. That loses nothing: both losses are concave in
 * the weight that such items move from one cluster to another, so a minimiser never parts them. */
#pragma once

#include "clustering/input.h"
#include "random/variates.h"

enum {
    BNP_MATES = 24
};

typedef struct {
    size_t count, n_draws;
    uint32_t *blocks;      /* [count][n_draws], or BNP_ALONE */
    uint32_t *first_block; /* [n_draws + 1] */
    double *weights;       /* [count] */
    uint32_t *mates;       /* [count][BNP_MATES]: items that it is often with, or else itself */
    uint32_t *item_of;     /* for each of the caller's items */
} bnp_items;

/* Start from {0}. The draws must be valid. */
bnp_status bnp_items_init(bnp_items *items, const bnp_clustering_draws *draws, bnp_rng *rng,
                          bnp_arena *arena);

static inline uint32_t *bnp_items_row(const bnp_items *items, size_t item)
{
    return items->blocks + item * items->n_draws;
}

static inline uint32_t *bnp_items_mates(const bnp_items *items, size_t item)
{
    return items->mates + item * BNP_MATES;
}
