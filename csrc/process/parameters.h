/* Slice updates of one learnt parameter under its prior, for any model's likelihood.
 *
 * A probability moves on the logit scale and a positive number on the log scale, and `width` is
 * that of bnp_slice_step on that scale. The likelihood is last called at the new value, so it must
 * store the value, and whatever follows from it, in its context. */
#pragma once

#include "random/rng.h"

typedef struct {
    void *context; /* of the likelihoods */
    bnp_rng *rng;
    double widest_log; /* bounds logits and logarithms, so that the model's doubles stay in range */
} bnp_updater;

/* Log likelihoods. The second takes log(p) and log(1 - p), which stay exact near either end. */
typedef double bnp_likelihood(void *context, double value);
typedef double bnp_probability_likelihood(void *context, double log_p, double log_not_p);

/* Under a Beta prior. Sigma has a narrower bound, because 1 - sigma is found by subtraction. */
void bnp_update_probability(bnp_updater updater, const bnp_parameter *prior,
                            bnp_probability_likelihood *likelihood, double logit, double width);
void bnp_update_sigma(bnp_updater updater, const bnp_parameter *prior, bnp_likelihood *likelihood,
                      double sigma, double width);

/* Under a Gamma prior. */
void bnp_update_positive(bnp_updater updater, const bnp_parameter *prior,
                         bnp_likelihood *likelihood, double value, double width);

/* The sum of log(Gamma(size - sigma) / Gamma(1 - sigma)) over the clusters. */
double bnp_cluster_sizes_term(double sigma, const double *sizes, size_t n_clusters);

/* ---- A hierarchy's scales ---- */

bool bnp_scale_is_valid(const bnp_scale_prior *prior, bool may_be_zero);
double bnp_scale_typical(const bnp_scale_prior *prior); /* if it is learnt */
double bnp_scale_start(const bnp_scale_prior *prior, bnp_rng *rng);
void bnp_scale_archive(double *value, const bnp_scale_prior *prior, bnp_archive *archive);

/* The log density of the logarithm, up to a constant. */
double bnp_scale_log_prior(const bnp_scale_prior *prior, double log_value);
