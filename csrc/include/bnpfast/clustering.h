/* Summaries of sampled partitions. They need no model, only each draw's cluster labels. */
#ifndef BNPFAST_CLUSTERING_H
#define BNPFAST_CLUSTERING_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    BNP_LOSS_VI,     /* the variation of information, in bits */
    BNP_LOSS_BINDER, /* the share of ordered pairs of rows on which two partitions disagree */
} bnp_clustering_loss;

/* A label is any number from 0 up, and has a meaning only within its draw; -1 puts an item in a
 * cluster of its own. There must be from 1 to 2^31 - 1 labels.
 *
 * An item of weight w stands for w rows that always go together. Weights are positive and have a
 * finite sum. Each is rounded by less than 2^-51 of that sum, which leaves counts exact. */
typedef struct {
    size_t n_draws, n_items;
    const int32_t *labels; /* [n_draws][n_items] */
    const double *weights; /* [n_items], or NULL for equal weights */
} bnp_clustering_draws;

/* Writes to estimate[n_items] the partition with the least mean loss that a local search finds,
 * numbered from 0 by decreasing weight. With up to 8 items, where items that are together in every
 * draw count as one, it is the minimiser. Memory is in proportion to the number of labels. */
bnp_status bnp_clustering_search(const bnp_clustering_draws *draws, bnp_clustering_loss loss,
                                 uint64_t seed, int32_t *estimate);

/* Writes to out[n_draws] the loss between each draw and the labels estimate[n_items]. */
bnp_status bnp_clustering_distances(const bnp_clustering_draws *draws, bnp_clustering_loss loss,
                                    const int32_t *estimate, double *out);

/* Writes to out[n_items][n_items] the share of draws in which two items are together. */
bnp_status bnp_clustering_coclustering(const bnp_clustering_draws *draws, double *out);

#ifdef __cplusplus
}
#endif

#endif
