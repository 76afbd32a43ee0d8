/* What a mixture needs of a family of components with a conjugate base measure.
 *
 * Three kinds of record pass through here, each an array of doubles whose layout only the family
 * knows: the `base` measure (its parameters first), one `atom` (a component's parameters), and the
 * `stats` of a set of rows (their count first; all zeros for the empty set). */
#ifndef BNP_KERNELS_KERNEL_H
#define BNP_KERNELS_KERNEL_H

#include "base/status.h"
#include "simd/simd.h"

/* Consecutive rows. `values` must be readable up to bnp_padded(count). */
typedef struct {
    const double *values;
    size_t count;
} bnp_rows;

typedef struct {
    size_t n_parameters, base_size, atom_size, stats_size;

    bool (*priors_are_valid)(const bnp_parameter *priors);
    /* Sets the parameters to their fixed values, or to dispersed ones. */
    void (*start_base)(const bnp_parameter *priors, bnp_rng *rng, double *base);
    /* Fills in the rest of `base` from its parameters. */
    void (*complete_base)(double *base);
    /* A Markov step on the learnt parameters, given the `atoms` of the occupied clusters. */
    void (*update_base)(const bnp_parameter *priors, const double *atoms, size_t n_atoms,
                        bnp_rng *rng, double *base);

    /* Adds row i to the record at stats + labels[i] * stats_size. */
    void (*tally)(bnp_rows rows, const int32_t *labels, double *stats);
    /* Adds `other` to `stats` if sign is 1, and takes it away if sign is -1. */
    void (*combine)(double *stats, const double *other, double sign);
    double (*log_marginal)(const double *base, const double *stats);

    void (*draw_atom)(const double *base, const double *stats, bnp_rng *rng, double *atom);
    double (*draw_value)(const double *atom, bnp_rng *rng);
    /* An atom whose density is close to the predictive one. Only proposals use it. */
    void (*typical_atom)(const double *base, const double *stats, double *atom);

    /* Both write out[bnp_padded(rows.count)]. */
    void (*log_density)(const bnp_simd *simd, const double *atom, bnp_rows rows, double *out);
    void (*log_prior_predictive)(const bnp_simd *simd, const double *base, bnp_rows rows,
                                 double *out);

    /* A Markov step on an unknown exact value, given its atom and that it lies within width / 2 of
     * `recorded`. Row i has the atom at atoms + labels[i] * atom_size. */
    void (*redraw_rounded)(const double *atoms, const int32_t *labels, const double *recorded,
                           const double *widths, size_t count, bnp_rng *rng, double *values);
} bnp_kernel;

/* NULL for an unknown family. */
const bnp_kernel *bnp_kernel_of(bnp_kernel_family family);

#endif
