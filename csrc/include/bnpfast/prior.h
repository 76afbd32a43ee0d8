/* What a mixture's process implies before any data: partitions, cluster counts and ties. */
#ifndef BNPFAST_PRIOR_H
#define BNPFAST_PRIOR_H

#include "mixture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Simulation ---- */

/* One value of each parameter. The tilt is 1, or else 0. */
typedef struct {
    double z, sigma, mass;
    bool tilted;
    bnp_sharing sharing;
    double concentration; /* of the hierarchy, whose z must be 0 */
} bnp_prior_measures;

typedef struct {
    size_t n_groups;
    const size_t *group_sizes; /* [n_groups] */
    size_t n_later;            /* further rows of each group, which leave the first unchanged */
    uint64_t seed;
} bnp_prior_design;

/* The caller owns both arrays. The counts leave out the later rows. */
typedef struct {
    int32_t *labels;        /* the rows group by group, then [n_groups][n_later] */
    size_t *group_clusters; /* [n_groups] */
    size_t n_clusters, n_shared;
} bnp_prior_partition;

/* An exact draw, in time proportional to the rows, of which there must be fewer than 2^31.
 * Clusters are numbered from 0 by first appearance. */
bnp_status bnp_prior_draw_partition(const bnp_prior_measures *measures,
                                    const bnp_prior_design *design, bnp_prior_partition *partition);

/* ---- Laws ---- */

/* Both average over the priors of sigma, mass and strength by quadrature, and ignore process->z.
 * Under the hierarchy, they are the laws of the top measure, whose rows are the groups' tables. */

/* The log probability that `n` rows of one group form `k` clusters. Rounding adds an error of about
 * 1e-14 n, so `n` may not exceed BNP_PRIOR_MOST_ROWS. A tilt below 1 can make the mean count fall
 * with sigma before it rises: then `valley` is the sigma of the least mean, and otherwise 0. */
bnp_status bnp_prior_log_count_chance(const bnp_process *process, size_t n, size_t k, double valley,
                                      double *out);

#define BNP_PRIOR_MOST_ROWS 10000000

/* The probability that a row of one group and a row of another are in one cluster, over 1 - z.
 * At z = 0, it is also the probability for two rows of one group, whatever their z.
 * Priors so vague that the quadrature would run past a few seconds give BNP_ERROR_RANGE. */
bnp_status bnp_prior_tie_factor(const bnp_process *process, double z, double *out);

#ifdef __cplusplus
}
#endif

#endif
