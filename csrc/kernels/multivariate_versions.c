/* Groups' versions of multivariate normal atoms. */
#include <string.h>

#include "kernels/multivariate.h"
#include "kernels/versions.h"
#include "random/variates.h"

static double mean_of(size_t d, const double *part, bnp_group_map map, size_t c)
{
    return (part[PIVOT + c] - map.shifts[c] + part[sums_start(d) + c] / part[COUNT]) /
           map.stretches[c];
}

static double scatter_of(size_t d, const double *part, bnp_group_map map, size_t r, size_t c)
{
    const double *sums = part + sums_start(d);
    const double products = part[c <= r ? products_start(d, r) + c : products_start(d, c) + r];
    const double scatter = products - sums[r] * sums[c] / part[COUNT];
    return c != r || scatter > 0 ? scatter / (map.stretches[r] * map.stretches[c]) : 0;
}

static void pool(const bnp_kernel *self, const double *part, bnp_group_map map, double *pooled)
{
    const size_t d = self->dimension;
    const double rows = bnp_effective_rows(part[COUNT], map);
    double offsets[MOST_D];
    for (size_t r = 0; r < d; r++) {
        const double mean = mean_of(d, part, map, r);
        pooled[PIVOT + r] = pooled[COUNT] == 0 ? mean : pooled[PIVOT + r];
        offsets[r] = mean - pooled[PIVOT + r];
        pooled[sums_start(d) + r] += rows * offsets[r];
        for (size_t c = 0; c <= r; c++) {
            pooled[products_start(d, r) + c] +=
                rows * offsets[r] * offsets[c] + scatter_of(d, part, map, r, c);
        }
    }
    pooled[COUNT] += rows;
}

static void draw_version(const bnp_kernel *self, const double *atom, const double *part,
                         bnp_group_map map, bnp_rng *rng, double *version)
{
    const size_t d = self->dimension;
    const double rows = part[COUNT];
    memcpy(version, atom, self->atom_size * sizeof *atom);
    if (map.drift2 > 0) {
        const double precision = rows + 1 / map.drift2; /* over the atom's */
        double mean[MOST_D];
        for (size_t c = 0; c < d; c++) {
            const double gap = rows > 0 ? mean_of(d, part, map, c) - atom[c] : 0;
            mean[c] = atom[c] + rows / precision * gap;
        }
        bnp_multivariate_draw_normal(d, mean, atom + d, precision, rng, version);
    }
    for (size_t r = 0; r < d; r++) {
        version[r] = map.shifts[r] + map.stretches[r] * version[r];
        version[bnp_multivariate_log_peak(d)] -= log(map.stretches[r]);
        for (size_t c = 0; c <= r; c++) {
            version[d + bnp_packed(r, c)] /= map.stretches[c];
        }
    }
}

/* Overwrites the gaps. */
static double mahalanobis(const bnp_kernel *self, const double *atom, double *gaps)
{
    bnp_triangle_apply(atom + self->dimension, self->dimension, gaps);
    return self->simd->dot(gaps, gaps, self->dimension);
}

static double distance(const bnp_kernel *self, const double *atom, const double *part,
                       bnp_group_map map)
{
    double gaps[MOST_D];
    for (size_t c = 0; c < self->dimension; c++) {
        gaps[c] = mean_of(self->dimension, part, map, c) - atom[c];
    }
    return mahalanobis(self, atom, gaps);
}

static bnp_column_fit fit_column(const bnp_kernel *self, const double *atom, const double *part,
                                 bnp_group_map map, size_t column)
{
    const size_t d = self->dimension;
    const double rows = bnp_effective_rows(part[COUNT], map);
    double precisions[MOST_D] = {0}; /* one row of R' R */
    for (size_t r = column; r < d; r++) {
        const double *factor = atom + d + bnp_packed(r, 0);
        for (size_t c = 0; c <= r; c++) {
            precisions[c] += factor[column] * factor[c];
        }
    }
    bnp_column_fit fit = {.mean = mean_of(d, part, map, column),
                          .precision = rows * precisions[column],
                          .spread = precisions[column] * scatter_of(d, part, map, column, column)};
    for (size_t c = 0; c < d; c++) {
        fit.slope += rows * precisions[c] * (mean_of(d, part, map, c) - atom[c]);
        fit.spread_slope += precisions[c] * scatter_of(d, part, map, column, c);
    }
    return fit;
}

static void map_base(const bnp_kernel *self, const double *base, bnp_group_map map, double *mapped)
{
    const base_layout at = bnp_multivariate_base_layout(self->dimension);
    mapped[at.kappa] = bnp_effective_rows(base[at.kappa], map);
    mapped[at.df] = base[at.df];
    for (size_t r = 0; r < self->dimension; r++) {
        mapped[r] = map.shifts[r] + map.stretches[r] * base[r];
        for (size_t c = 0, i = at.scale + bnp_packed(r, 0); c <= r; c++, i++) {
            mapped[i] = base[i] * map.stretches[r] * map.stretches[c];
        }
    }
}

static double log_invariant_density(const bnp_kernel *self, const double *base, const double *atom)
{
    const size_t d = self->dimension;
    const base_layout at = bnp_multivariate_base_layout(d);
    double precision[MOST_PACKED];
    double gaps[MOST_D];
    bnp_triangle_add_gram(atom + d, d, memset(precision, 0, bnp_packed_size(d) * sizeof(double)));
    double trace = 2 * self->simd->dot(precision, base + at.scale, bnp_packed_size(d));
    for (size_t c = 0; c < d; c++) {
        trace -= precision[bnp_packed(c, c)] * base[at.scale + bnp_packed(c, c)];
        gaps[c] = atom[c] - base[c];
    }
    return base[at.df] * atom[bnp_multivariate_log_peak(d)] -
           0.5 * (trace + base[at.kappa] * mahalanobis(self, atom, gaps));
}

const bnp_kernel_versions bnp_multivariate_versions = {
    .pool = pool,
    .log_marginal = bnp_multivariate_log_marginal,
    .draw_atom = bnp_multivariate_draw_atom,
    .draw_version = draw_version,
    .distance = distance,
    .fit_column = fit_column,
    .map_base = map_base,
    .log_invariant_density = log_invariant_density,
};
