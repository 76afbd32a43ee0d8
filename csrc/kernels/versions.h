/* What a family of normal components adds so that groups can have their own versions of an atom.
 *
 * A group's value in column c is shifts[c] + stretches[c] x, where x is in the atoms' coordinates.
 * Its version's mean differs from the atom's by a normal *drift*, whose covariance is `drift2`
 * times the atom's. With the drift integrated out, a part of n rows says as much about the atom's
 * mean as n / (1 + n drift2) rows would. Parts are in the group's coordinates. */
#pragma once

#include "kernels/kernel.h"

typedef struct {
    const double *shifts, *stretches; /* [dimension] */
    double drift2;
} bnp_group_map;

/* A part's log likelihood as one column's x is stretched by 1 + s about the part's `mean`, and
 * moved by t: minus (spread s^2 + precision t^2) / 2 + spread_slope s + slope t, and a constant. */
typedef struct {
    double mean, precision, slope, spread, spread_slope;
} bnp_column_fit;

struct bnp_kernel_versions {
    /* Adds a part to `pooled`, which is laid out like statistics, but counts effective rows. */
    void (*pool)(const bnp_kernel *self, const double *part, bnp_group_map map, double *pooled);
    /* As the family's own, for pooled parts of `n_rows` in all. The first leaves out the stretches'
     * Jacobian, and each part's factor (1 + n drift2)^(-dimension / 2). */
    double (*log_marginal)(const bnp_kernel *self, const double *base, const double *pooled,
                           double n_rows);
    void (*draw_atom)(const bnp_kernel *self, const double *base, const double *pooled,
                      double n_rows, bnp_rng *rng, double *atom);

    /* Given the part, which may have no rows. Without drift, `rng` is not used. */
    void (*draw_version)(const bnp_kernel *self, const double *atom, const double *part,
                         bnp_group_map map, bnp_rng *rng, double *version);
    /* The squared Mahalanobis distance from the atom's mean to the part's. */
    double (*distance)(const bnp_kernel *self, const double *atom, const double *part,
                       bnp_group_map map);
    bnp_column_fit (*fit_column)(const bnp_kernel *self, const double *atom, const double *part,
                                 bnp_group_map map, size_t column);

    /* Sets the parameters of the base measure that a group's versions have. */
    void (*map_base)(const bnp_kernel *self, const double *base, bnp_group_map map, double *mapped);
    /* Up to a constant, and relative to a measure that shifts and stretches leave unchanged. */
    double (*log_invariant_density)(const bnp_kernel *self, const double *base, const double *atom);
};

extern const bnp_kernel_versions bnp_column_versions, bnp_multivariate_versions;

static inline double bnp_effective_rows(double rows, bnp_group_map map)
{
    return rows / (1 + rows * map.drift2);
}
