/* Lowers an estimate's cost, by moving single items and by trying changes to whole clusters. */
#ifndef BNP_CLUSTERING_DESCENT_H
#define BNP_CLUSTERING_DESCENT_H

#include "clustering/estimate.h"

typedef struct {
    bnp_estimate *estimate;
    bnp_rng *rng;
    double caution; /* of the races */

    uint32_t *queue; /* a ring of the items that may want to move */
    bool *is_queued;
    size_t queue_start, n_queued;

    uint32_t *moved;   /* the items that have moved since the trial began */
    uint32_t *origins; /* [item] their clusters then, and BNP_NO_ITEM for the rest */
    size_t n_moved;

    uint32_t *chosen; /* [item] scratch */
} bnp_descent;

/* Start from {0}. It borrows the estimate and the generator. */
bnp_status bnp_descent_init(bnp_descent *descent, bnp_estimate *estimate, bnp_rng *rng);
void bnp_descent_free(bnp_descent *descent);

/* Gives every item its best cluster, in random order, until none moves or after `most` sweeps. */
void bnp_descent_sweep(bnp_descent *descent, size_t most);

/* Merges, splits, rebuilds and replaces clusters, lets the items settle, and undoes what did not
 * help. Stops when every cluster has had about `patience` trials in vain, or after so much work. */
void bnp_descent_try_changes(bnp_descent *descent, size_t patience, double work);

#endif
