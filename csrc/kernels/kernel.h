/* What a mixture needs of a family of components with a conjugate base measure.
 *
 * Three kinds of record pass through here, each an array of doubles whose layout only the family
 * knows: the `base` measure (its parameters first), one `atom` (a component's parameters), and the
 * `stats` of a set of rows (their count first; all zeros for the empty set). */
#pragma once

#include "base/status.h"
#include "simd/simd.h"

/* Consecutive rows. Column c starts at values + c * stride, and must be readable up to
 * bnp_padded(count). */
typedef struct {
    const double *values;
    size_t count, stride;
} bnp_rows;

static inline bnp_rows bnp_rows_slice(bnp_rows rows, size_t start, size_t count)
{
    return (bnp_rows){rows.values + start, count, rows.stride};
}

/* Hamiltonian dynamics of one atom, which is expected to hold `weight` rows. Its mass is about the
 * information in that many rows, so a step of 1 is about one standard deviation given its members.
 *
 * A `score` has 1 + n_coordinates entries: the log likelihood's derivatives in the log weight and
 * then in the atom's coordinates, its mean and its log precision.
 * The two steps return what they add to the weight's momentum. */
typedef struct {
    size_t n_coordinates;
    void (*draw_momentum)(const double *base, const double *atom, double weight, bnp_rng *rng,
                          double *momentum);
    /* Minus the log density of the atom under the base measure, and of its momentum. */
    double (*energy)(const double *base, const double *atom, double weight, const double *momentum);
    double (*kick)(const double *base, const double *atom, double weight, const double *score,
                   double step, double *momentum);
    double (*drift)(const double *base, double weight, double step, double *atom, double *momentum);
} bnp_kernel_flow;

/* Increasing edges, from the lowest value allowed to the highest. Interval i starts at edge i.
 * `n_edges` is a multiple of BNP_PADDING, and one more entry is readable. */
typedef struct {
    const double *edges;
    size_t n_edges;
    size_t n_finite; /* they start at edges[1] */
} bnp_grid;

/* The last multiple i of BNP_PADDING with edges[i - back] below `value`, or 0. */
static inline size_t bnp_grid_block(bnp_grid grid, double value, size_t i, size_t back)
{
    while (i > 0 && !(grid.edges[i - back] < value)) {
        i -= BNP_PADDING;
    }
    while (i + BNP_PADDING < grid.n_edges && grid.edges[i + BNP_PADDING - back] < value) {
        i += BNP_PADDING;
    }
    return i;
}

/* Moves a range of whole blocks of edges to hold an interval. An atom moves little in one step, so
 * walking from its previous range is faster than a search. */
static inline void bnp_grid_find_blocks(bnp_grid grid, double low, double high, size_t *first,
                                        size_t *end)
{
    *first = bnp_grid_block(grid, low, *first, 0);
    *end = BNP_PADDING + bnp_grid_block(grid, high, *end - (*end > 0 ? BNP_PADDING : 0), 1);
}

/* One atom over the part of a grid that it reaches. The arrays are indexed like the grid, and are
 * set only from `first` to before `end`, both multiples of BNP_PADDING. Start those
 * from 0, or from an earlier footprint on the same grid. */
typedef struct {
    size_t first, end;
    double *masses;  /* of the intervals; one more entry is readable */
    double *heights; /* at the edges, for `score` */
} bnp_footprint;

/* What a family on the line adds for values that are known only to lie in an interval. */
typedef struct {
    /* If not `exact`, it keeps about 7 digits, and may leave out tails of less than 1e-10. */
    void (*cover)(const bnp_simd *simd, const double *atom, bnp_grid grid, bool exact,
                  bnp_footprint *footprint);
    /* Sets the score, as in bnp_kernel_flow, of the sum of ratios[i] weight masses[i]. The entry
     * before `ratios` must be finite, and is ignored. */
    void (*score)(const bnp_simd *simd, const double *atom, double weight, bnp_grid grid,
                  const bnp_footprint *footprint, const double *ratios, double *score);
    double (*log_mass)(const double *atom, double lower, double upper);
    /* Both write out[bnp_padded(count)], the probability from each lower end to its upper one.
     * `lower` may be NULL, for no lower ends. */
    void (*masses)(const bnp_simd *simd, const double *atom, const double *lower,
                   const double *upper, size_t count, double *out);
    void (*prior_predictive_masses)(const double *base, const double *lower, const double *upper,
                                    size_t count, double *out);
    double (*draw_within)(const double *atom, double lower, double upper, bnp_rng *rng);
    void (*atom_with)(double mean, double variance, double *atom);
    /* Adds the weighted density of that atom to sum[bnp_padded(rows.count)]. */
    void (*add_density)(const bnp_simd *simd, double mean, double variance, double weight,
                        bnp_rows rows, double *sum);
    /* Proposes an atom, narrow ones included, where the grid is fine. Needs two finite edges. */
    void (*propose_atom)(bnp_grid grid, bnp_rng *rng, double *atom);
    /* That proposal's density, in the same coordinates as `log_base_density`. */
    double (*log_proposal_density)(bnp_grid grid, const double *atom);
} bnp_kernel_intervals;

typedef struct bnp_kernel bnp_kernel;
typedef struct bnp_kernel_versions bnp_kernel_versions;

struct bnp_kernel {
    const bnp_simd *simd;
    size_t dimension; /* of a row */

    /* What a sampler may know of the family, besides which of the optional members it has. */
    bool needs_peaks;      /* its densities leave the range of a double, unless they are relative */
    bool relies_on_splits; /* an atom drawn from one row suits no other, so clusters do not grow */
    bool takes_censoring;  /* `impute` takes an interval that is open at an end */

    /* In units of work: evaluating or tallying a row, and computing with a whole cluster. */
    double row_cost, cluster_cost;
    size_t n_parameters, base_size, atom_size, stats_size;

    bool (*priors_are_valid)(const bnp_kernel *self, const bnp_parameter *priors);
    /* For records that were saved. Their numbers are known to be finite. */
    bool (*base_is_valid)(const bnp_kernel *self, const double *base);
    bool (*atom_is_valid)(const bnp_kernel *self, const double *atom);
    /* Sets the parameters to their fixed values, or to dispersed ones. */
    void (*start_base)(const bnp_kernel *self, const bnp_parameter *priors, bnp_rng *rng,
                       double *base);
    /* Fills in the rest of `base` from its parameters. */
    void (*complete_base)(const bnp_kernel *self, double *base);
    /* A Markov step on the learnt parameters, given the `atoms` of the occupied clusters. */
    void (*update_base)(const bnp_kernel *self, const bnp_parameter *priors, const double *atoms,
                        size_t n_atoms, bnp_rng *rng, double *base);
    /* The joint density of some atoms under the base measure. With `priors`, the learnt parameters
     * that set the atoms' widths are integrated out, as if they had no floors; it may be NULL. */
    double (*log_base_density)(const bnp_parameter *priors, const double *base, const double *atoms,
                               size_t n_atoms);
    /* Draws those parameters given the atoms. If one falls below its floor, returns false and
     * leaves `base` as it was. */
    bool (*redraw_widths)(const bnp_parameter *priors, const double *atoms, size_t n_atoms,
                          bnp_rng *rng, double *base);

    /* Adds row i to the record at stats + labels[i] * stats_size. */
    void (*tally)(const bnp_kernel *self, bnp_rows rows, const int32_t *labels, double *stats);
    /* Adds `other` to `stats` if sign is 1, and takes it away if sign is -1. */
    void (*combine)(const bnp_kernel *self, double *stats, const double *other, double sign);
    double (*log_marginal)(const bnp_kernel *self, const double *base, const double *stats);

    void (*draw_atom)(const bnp_kernel *self, const double *base, const double *stats, bnp_rng *rng,
                      double *atom);
    /* A Markov step with the same law, to about the opposite side of it. Needs two rows or more.
     * A family may leave it NULL. */
    void (*overrelax_atom)(const double *base, const double *stats, bnp_rng *rng, double *atom);
    void (*draw_value)(const bnp_kernel *self, const double *atom, bnp_rng *rng, double *value);
    /* A Markov step on a row's exact values, given that each lies from `lower` to `upper`. The
     * columns of all three are `stride` apart. */
    void (*impute)(const bnp_kernel *self, const double *atom, const double *lower,
                   const double *upper, size_t stride, bnp_rng *rng, double *values);
    /* Sets means[dimension] and variances[dimension]. */
    void (*moments)(const bnp_kernel *self, const double *atom, double *means, double *variances);
    /* An atom whose density is close to the predictive one. Only proposals use it. */
    void (*typical_atom)(const bnp_kernel *self, const double *base, const double *stats,
                         double *atom);

    /* Both write out[bnp_padded(rows.count)]. */
    void (*log_density)(const bnp_kernel *self, const double *atom, bnp_rows rows, double *out);
    void (*log_prior_predictive)(const bnp_kernel *self, const double *base, bnp_rows rows,
                                 double *out);

    /* For a family without `intervals`: the log of the mean density over each row's intervals. The
     * upper ends are laid out like the lower ones, and may equal them. */
    void (*log_mean_density)(const bnp_kernel *self, const double *atom, bnp_rows lower,
                             const double *upper, double *out);

    /* For hierarchical sharing; see versions.h. */
    const bnp_kernel_versions *versions;

    /* Only a family on the line has these, and `log_base_density` and `redraw_widths`. */
    const bnp_kernel_flow *flow;
    const bnp_kernel_intervals *intervals;
};

/* Each family fills in its table, and says whether it takes the dimension. */
typedef bool bnp_family_init(bnp_kernel *kernel, size_t dimension);
bnp_family_init bnp_gaussian_init, bnp_multivariate_init, bnp_diagonal_init;

/* Fails with BNP_ERROR_MODEL for an unknown family, or one that does not take the dimension. */
bnp_status bnp_kernel_init(bnp_kernel *kernel, bnp_kernel_choice choice, const bnp_simd *simd);
