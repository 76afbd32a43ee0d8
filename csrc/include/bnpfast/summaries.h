/* What the draws of a mixture say about curves and rows. */
#ifndef BNPFAST_SUMMARIES_H
#define BNPFAST_SUMMARIES_H

#include "mixture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With probability `share`, a value is shift + stretch e, plus normal noise of variance `blur`. */
typedef struct {
    double share, shift, stretch, blur;
} bnp_error_map;

/* Draws that chains recorded, with their model's kernel and way of sharing. Calls only read it. */
typedef struct {
    const bnp_draws *draws;
    bnp_kernel_choice kernel;
    const char *instruction_set; /* may be NULL */
    /* For BNP_GAUSSIAN, if the draws are of a regression's errors e: curves, moments, samples and
     * log likelihoods are then those of its values. Each draw's shares add up to 1. */
    size_t n_maps;
    const bnp_error_map *maps; /* [n_draws][n_maps] */
} bnp_posterior;

/* Fails if the tables could not have come from a chain. Every call below checks what it reads. */
bnp_status bnp_posterior_check(const bnp_posterior *posterior);

/* Sets out[n_atoms][atom_columns] to the table of atoms as one group has them: with its own
 * weights, which are 0 for atoms that it lacks and are not normalised, and its own versions. */
bnp_status bnp_posterior_group_atoms(const bnp_posterior *posterior, size_t group, double *out);

/* From the kernel's columns of some atoms or parts, atoms[n_atoms][atom_size], sets
 * means[n_atoms][dimension] and variances[n_atoms][dimension]. */
bnp_status bnp_atom_moments(bnp_kernel_choice choice, const double *atoms, size_t n_atoms,
                            size_t atom_size, double *means, double *variances);

/* Sets out[n_draws][n_groups] to the shared clusters' part of each group's occupied weight. */
bnp_status bnp_posterior_shared_weight(const bnp_posterior *posterior, double *out);

/* Sets out[n_groups][n_draws] to the probability that each group gives to what all groups draw on,
 * which for the urns is urn 0. */
bnp_status bnp_posterior_common_mass(const bnp_posterior *posterior, double *out);

/* ---- Curves ---- */

typedef enum {
    BNP_DENSITY,
    BNP_CDF,      /* in one dimension */
    BNP_QUANTILE, /* in one dimension, of the whole law, at points strictly between 0 and 1 */
} bnp_curve;

typedef enum {
    BNP_PORTION_ALL,
    BNP_PORTION_SHARED, /* clusters with members from two or more groups */
    BNP_PORTION_OWN,    /* everything else */
} bnp_portion;

typedef struct {
    bnp_curve curve;
    bnp_portion part;
    size_t first_group, n_groups;
    size_t n_points;
    const double *points; /* [dimension][n_points] */
    /* A draw's smallest atoms are spread like the prior predictive, which keeps its curves from
     * falling low far from the rows. At each point, more of them are drawn, up to 200,
     * until atoms give this many times what is still spread. Give 0 to draw none, or 1 or more. */
    double atom_ratio;
} bnp_curve_query;

/* Evaluates each draw's random distribution. `out` is [query->n_groups][n_points][n_draws].
 * A density above exp(700), which takes many columns, gives BNP_ERROR_RANGE. */
bnp_status bnp_posterior_curves(const bnp_posterior *posterior, const bnp_curve_query *query,
                                double *out);

/* ---- Moments ---- */

/* Brings x within the limits, and maps it to 1 / (offset + exp(intercept + slope x)). That undoes a
 * logarithm or a logit, up to a factor, which should keep the result at about 1 or less. */
typedef struct {
    double low, high, offset, intercept, slope;
} bnp_value_map;

typedef struct {
    size_t first_group, n_groups;
    const bnp_value_map *maps; /* [n_groups], or NULL for the values as they are */
} bnp_moment_query;

/* Sets out[query->n_groups][2][n_draws] to the mean and the standard deviation of each draw's
 * random distribution, in one dimension. */
bnp_status bnp_posterior_moments(const bnp_posterior *posterior, const bnp_moment_query *query,
                                 double *out);

/* ---- New rows ---- */

typedef struct {
    size_t group;
    const size_t *counts; /* [n_draws] the number of rows to simulate from each draw */
    uint64_t seed;
} bnp_sample_query;

/* Simulates rows of one group, draw by draw. `out` is [sum of the counts][dimension]. */
bnp_status bnp_posterior_sample(const bnp_posterior *posterior, const bnp_sample_query *query,
                                double *out);

/* ---- Given rows ---- */

/* Rows as in bnp_data. Neighbours of the same group are worked on together, so sort by group. */
typedef struct {
    size_t n_rows;
    const size_t *groups; /* [n_rows] */
    const double *lower;  /* [dimension][n_rows] */
    const double *upper;  /* the same, or NULL if all values are exact */
    bool by_draw;         /* if so, each draw has values of its own, after those of the last */
} bnp_row_query;

/* Sets out[n_draws][n_rows] to the log density of each exact row, and to the log probability of
 * each interval, under each draw's random distribution. For a family of several columns, a row with
 * intervals has the log of its mean density over them, approximate for correlated columns. */
bnp_status bnp_posterior_log_likelihood(const bnp_posterior *posterior, const bnp_row_query *query,
                                        double *out);

/* The same for rows that are the fitted entries from `first_entry` on, with their `counts` (or NULL
 * for ones), but given only what the other rows occupy. The harmonic mean of a row's values over
 * the draws estimates its leave-one-out predictive, with no approximation but Monte Carlo's. */
bnp_status bnp_posterior_leave_one_out(const bnp_posterior *posterior, const bnp_row_query *query,
                                       size_t first_entry, const double *counts, double *out);

/* Draws each row's atom, into out[n_draws][n_rows]. Occupied atoms have their position in their
 * draw, unoccupied ones have higher numbers, and -1 is an atom that no other row has. The rows
 * must be sorted by group. */
bnp_status bnp_posterior_labels(const bnp_posterior *posterior, const bnp_row_query *query,
                                uint64_t seed, int32_t *out);

/* Atom j of the table belongs to cluster clusters[i] by the fraction shares[i], for each i from
 * starts[j] to before starts[j + 1]. */
typedef struct {
    size_t n_clusters;
    const size_t *starts; /* [n_atoms + 1] */
    const size_t *clusters;
    const double *shares;
} bnp_affinity;

/* Sets out[n_clusters][n_rows] to the posterior probability that each row is in each cluster. */
bnp_status bnp_posterior_membership(const bnp_posterior *posterior, const bnp_row_query *query,
                                    const bnp_affinity *affinity, double *out);

/* ---- Importance sampling ---- */

/* From log_likelihood[n_draws][n_rows], sets each row's log harmonic mean, with Pareto-smoothed
 * weights, and the shape of their tail (Vehtari, Simpson, Gelman, Yao and Gabry, 2024). With too
 * few draws to fit a tail, the shape is infinite. No input may be NaN or plus infinity. */
bnp_status bnp_pareto_harmonic_means(const double *log_likelihood, size_t n_draws, size_t n_rows,
                                     double *log_means, double *shapes);

#ifdef __cplusplus
}
#endif

#endif
