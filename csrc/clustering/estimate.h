/* A partition of the items, and its mean loss over a window of the draws.
 *
 * With f(x) = x log x for the variation of information and x^2 for Binder's loss, the mean loss is,
 * up to a scale and a constant, a sum of one cost per cluster S:
 *
 *     f(weight of S) - 2 mean over draws of the sum over blocks B of f(weight of S within B).
 *
 * The largest clusters keep a tally of their weight within every block. For the others it is found
 * by comparing rows, so memory does not grow with the number of clusters. */
#pragma once

#include "clustering/items.h"
#include "simd/simd.h"

#define BNP_NO_ITEM UINT32_MAX

enum {
    BNP_MOST_TALLIES = 64,
    BNP_HEAVY_CLUSTERS = 3,
    BNP_EXHAUSTIVE_ITEMS = 8,
};

typedef struct {
    uint32_t size, head; /* its items are a linked list */
    uint32_t rank;       /* its place in `ranked` */
    bool is_barred;      /* from entering a race, as when it already has */
    double weight;
    double cost;   /* NaN until it is needed */
    double *tally; /* [block], or NULL */
} bnp_estimate_cluster;

typedef struct {
    uint32_t cluster, previous, next;
} bnp_membership;

typedef struct {
    const bnp_items *items;
    const bnp_simd *simd;
    bnp_clustering_loss loss;
    size_t first_draw, n_draws; /* the window */
    double work;                /* so far, in entries of rows that were read */

    bnp_membership *members;        /* [item] */
    bnp_estimate_cluster *clusters; /* one more than there are items */
    uint32_t *ranked;               /* the clusters, of which the first n_clusters are occupied */
    size_t n_clusters;
    uint32_t heavy[BNP_HEAVY_CLUSTERS]; /* roughly the heaviest; some may be empty */

    size_t n_tallies, tally_length;
    double *tallies;                   /* one more than n_tallies: the last is scratch, left at 0 */
    uint32_t owners[BNP_MOST_TALLIES]; /* clusters, or BNP_NO_ITEM */
    double *overlaps;                  /* [draw] scratch */
} bnp_estimate;

/* Start from {0}, and assign before any other use. It borrows the items. */
bnp_status bnp_estimate_init(bnp_estimate *estimate, const bnp_items *items,
                             bnp_clustering_loss loss, bnp_arena *arena);

/* Sets the window, and every item's cluster to a number up to the number of items. */
void bnp_estimate_assign(bnp_estimate *estimate, size_t first_draw, size_t n_draws,
                         const uint32_t *clusters);

void bnp_estimate_move(bnp_estimate *estimate, uint32_t item, uint32_t target);

static inline uint32_t bnp_estimate_empty_cluster(const bnp_estimate *estimate)
{
    return estimate->ranked[estimate->n_clusters];
}

/* An item's blocks in the window. */
static inline const uint32_t *bnp_estimate_row(const bnp_estimate *estimate, size_t item)
{
    return bnp_items_row(estimate->items, item) + estimate->first_draw;
}

double bnp_estimate_cluster_cost(bnp_estimate *estimate, uint32_t cluster);
double bnp_estimate_cost(bnp_estimate *estimate);

/* The bond between weights a and w is f(a + w) - f(a) - f(w), which grows with a from 0. An item
 * that leaves a cluster of its own for another lowers the cost by twice its mean bond with the part
 * of that cluster in its block, less its bond with the whole. Neither counts the item itself. */
double bnp_estimate_whole_bond(const bnp_estimate *estimate, uint32_t item, uint32_t cluster);

/* The sum of the bonds in `count` draws of the window, from `start` on. */
double bnp_estimate_block_bonds(bnp_estimate *estimate, uint32_t item, uint32_t cluster,
                                size_t start, size_t count);

/* exhaustive.c: leaves an estimate of up to BNP_EXHAUSTIVE_ITEMS at the true minimiser. */
void bnp_clustering_exhaust(bnp_estimate *estimate);
