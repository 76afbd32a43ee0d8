/* Checks a caller's draws, and puts labels and weights in the form that the other files use. */
#pragma once

#include "base/memory.h"

/* The number of every item that shares its cluster with no other. */
#define BNP_ALONE 0U

bool bnp_clustering_are_labels(const int32_t *labels, size_t count);
bool bnp_clustering_are_draws(const bnp_clustering_draws *draws);

static inline bool bnp_clustering_is_loss(bnp_clustering_loss loss)
{
    return loss == BNP_LOSS_VI || loss == BNP_LOSS_BINDER;
}

/* Scales the weights to positive multiples of 2^-52 with a sum near 1/2 to 1, which it returns.
 * All their sums and differences are then exact, so that tallies never drift. */
double bnp_clustering_weights(const bnp_clustering_draws *draws, double *out);

/* A hash table from one draw's labels to consecutive numbers. */
typedef struct {
    size_t n_items;
    unsigned shift;
    uint32_t round; /* entries from other rounds are vacant */
    struct bnp_label_entry *entries;
} bnp_renumbering;

/* Start from {0}. */
bnp_status bnp_renumbering_init(bnp_renumbering *renumbering, size_t n_items, bnp_arena *arena);

/* Numbers the clusters of two or more items from `first` > 0 on, and returns the next number. */
uint32_t bnp_renumber(bnp_renumbering *renumbering, const int32_t *labels, uint32_t first,
                      uint32_t *numbers);
