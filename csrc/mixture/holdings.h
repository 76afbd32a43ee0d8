/* By cells, a partition says only how many of each cell's rows each cluster holds. */
#ifndef BNP_MIXTURE_HOLDINGS_H
#define BNP_MIXTURE_HOLDINGS_H

#include "base/memory.h"

typedef struct {
    int32_t slot;
    uint32_t cell;
    double rows;
} bnp_holding;

typedef struct {
    bnp_holding *items; /* group by group */
    size_t count, capacity;
} bnp_holdings;

static inline bnp_status bnp_holdings_append(bnp_holdings *holdings, bnp_holding holding)
{
    if (holdings->count == holdings->capacity) {
        BNP_TRY(BNP_GROW(holdings->items, holdings->count, bnp_roomy(holdings->count)));
        holdings->capacity = bnp_roomy(holdings->count);
    }
    holdings->items[holdings->count++] = holding;
    return BNP_OK;
}

/* The exact values of a cluster's rows are drawn, for the conjugate update of its atom, only up to
 * this size. Larger clusters move along Hamiltonian trajectories. */
#define BNP_LARGEST_IMPUTED_CLUSTER 32

#endif
