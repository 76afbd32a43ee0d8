/* By cells, a partition says only how many of each cell's rows each cluster holds. */
#pragma once

#include "base/memory.h"

typedef struct {
    int32_t slot;
    uint32_t cell;
    double rows;
} bnp_cell_count;

typedef struct {
    bnp_cell_count *items; /* group by group */
    size_t count, capacity;
} bnp_cell_counts;

static inline bnp_status bnp_cell_counts_append(bnp_arena *arena, bnp_cell_counts *counts,
                                                bnp_cell_count held)
{
    if (counts->count == counts->capacity) {
        BNP_TRY(BNP_GROW_IN(arena, counts->items, counts->count, bnp_roomy(counts->count)));
        counts->capacity = bnp_roomy(counts->count);
    }
    counts->items[counts->count++] = held;
    return BNP_OK;
}

/* The exact values of a cluster's rows are drawn, for the conjugate update of its atom, only up to
 * this size. Larger clusters move along Hamiltonian trajectories. */
#define BNP_LARGEST_IMPUTED_CLUSTER 32
