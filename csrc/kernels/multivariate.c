/* The multivariate Gaussian family's conjugate calculations. */
#include "kernels/multivariate.h"

#include <string.h>

#include "base/memory.h"
#include "base/parameter.h"
#include "base/special.h"
#include "kernels/interval_column.h"
#include "kernels/versions.h"
#include "random/variates.h"

enum {
    BATCH = 32, /* rows that are transposed at once for tallying */
    MOST_WIDTH = MOST_D + BNP_PADDING,
};

static void tally(const bnp_kernel *self, bnp_rows rows, const int32_t *labels, double *stats)
{
    const size_t d = self->dimension;
    const size_t width = bnp_padded(d);
    _Alignas(64) double offsets[BATCH * MOST_WIDTH];
    double *sums[BATCH];
    memset(offsets, 0, bnp_min_size(BATCH, rows.count) * width * sizeof *offsets);
    for (size_t start = 0; start < rows.count; start += BATCH) {
        const size_t count = bnp_min_size(BATCH, rows.count - start);
        for (size_t i = 0; i < count; i++) {
            const double *values = rows.values + start + i;
            double *record = stats + (size_t)labels[start + i] * self->stats_size;
            for (size_t c = 0; record[COUNT] == 0 && c < d; c++) {
                record[PIVOT + c] = values[c * rows.stride];
            }
            for (size_t c = 0; c < d; c++) {
                offsets[i * width + c] = values[c * rows.stride] - record[PIVOT + c];
            }
            record[COUNT] += 1;
            sums[i] = record + sums_start(d);
        }
        self->simd->add_moments(offsets, count, d, sums);
    }
}

static void combine(const bnp_kernel *self, double *stats, const double *other, double sign)
{
    const size_t d = self->dimension;
    if (stats[COUNT] == 0) {
        memcpy(stats + PIVOT, other + PIVOT, d * sizeof *stats);
    }
    const double *other_sums = other + sums_start(d);
    double shifts[MOST_D];
    for (size_t r = 0; r < d; r++) {
        shifts[r] = other[PIVOT + r] - stats[PIVOT + r];
        const double sum = other_sums[r] + other[COUNT] * shifts[r];
        const size_t row = products_start(d, r);
        for (size_t c = 0; c <= r; c++) {
            stats[row + c] += sign * (other[row + c] + shifts[c] * sum + shifts[r] * other_sums[c]);
        }
        stats[sums_start(d) + r] += sign * sum;
    }
    stats[COUNT] += sign * other[COUNT];
}

typedef struct {
    double kappa, df;
    double mean[MOST_D];
    double root[MOST_PACKED]; /* the Cholesky factor of the scale */
} normal_inverse_wishart;

static void find_posterior(size_t d, const double *base, const double *stats, double n_rows,
                           normal_inverse_wishart *law)
{
    const base_layout at = bnp_multivariate_base_layout(d);
    const double count = stats[COUNT];
    const double *sums = stats + sums_start(d);
    law->kappa = base[at.kappa] + count;
    law->df = base[at.df] + n_rows;
    const double leverage = sqrt(count * base[at.kappa] / law->kappa);
    double distances[MOST_D];
    for (size_t r = 0; r < d; r++) {
        const double offset = count > 0 ? sums[r] / count : 0;
        const double distance = stats[PIVOT + r] + offset - base[r];
        law->mean[r] = base[r] + count / law->kappa * distance;
        distances[r] = leverage * distance;
        for (size_t c = 0; c <= r; c++) {
            const double scatter =
                n_rows > 1 ? stats[products_start(d, r) + c] - offset * sums[c] : 0;
            law->root[bnp_packed(r, c)] =
                base[at.scale + bnp_packed(r, c)] + (c < r || scatter > 0 ? scatter : 0);
        }
    }
    bnp_cholesky(law->root, d);
    bnp_cholesky_update(law->root, d, distances);
}

double bnp_multivariate_log_marginal(const bnp_kernel *self, const double *base,
                                     const double *stats, double n_rows)
{
    const size_t d = self->dimension;
    normal_inverse_wishart law;
    find_posterior(d, base, stats, n_rows, &law);
    return bnp_multivariate_log_normaliser(law.kappa, law.df, law.root, d) -
           base[bnp_multivariate_base_layout(d).log_normaliser] -
           n_rows * (double)d * (BNP_LOG_SQRT_2PI - 0.5 * BNP_LOG_2);
}

static void set_log_peak(size_t d, double *atom)
{
    atom[bnp_multivariate_log_peak(d)] =
        bnp_triangle_log_determinant(atom + d, d) - (double)d * BNP_LOG_SQRT_2PI;
}

void bnp_multivariate_draw_normal(size_t d, const double *mean, const double *factor, double kappa,
                                  bnp_rng *rng, double *out)
{
    const double sd = 1 / sqrt(kappa);
    for (size_t c = 0; c < d; c++) {
        out[c] = sd * bnp_random_normal(rng);
    }
    bnp_triangle_solve(factor, d, out);
    for (size_t c = 0; c < d; c++) {
        out[c] += mean[c];
    }
}

/* By Bartlett's decomposition, taken from the last column up. */
void bnp_multivariate_draw_atom(const bnp_kernel *self, const double *base, const double *stats,
                                double n_rows, bnp_rng *rng, double *atom)
{
    const double smallest_square = 1e-60; /* a df barely above d - 1 would underflow it */
    const size_t d = self->dimension;
    normal_inverse_wishart law;
    find_posterior(d, base, stats, n_rows, &law);
    double bartlett[MOST_PACKED];
    for (size_t r = 0; r < d; r++) {
        for (size_t c = 0; c < r; c++) {
            bartlett[bnp_packed(r, c)] = bnp_random_normal(rng);
        }
        const double shape = 0.5 * (law.df - (double)(d - 1 - r));
        bartlett[bnp_packed(r, r)] = sqrt(2 * bnp_random_gamma(rng, shape) + smallest_square);
    }
    double *factor = memcpy(atom + d, law.root, bnp_packed_size(d) * sizeof *atom);
    bnp_triangle_invert(factor, d);
    bnp_triangle_multiply(bartlett, factor, d);
    set_log_peak(d, atom);
    bnp_multivariate_draw_normal(d, law.mean, factor, law.kappa, rng, atom);
}

static double log_marginal(const bnp_kernel *self, const double *base, const double *stats)
{
    return bnp_multivariate_log_marginal(self, base, stats, stats[COUNT]);
}

static void draw_atom(const bnp_kernel *self, const double *base, const double *stats, bnp_rng *rng,
                      double *atom)
{
    bnp_multivariate_draw_atom(self, base, stats, stats[COUNT], rng, atom);
}

static void typical_atom(const bnp_kernel *self, const double *base, const double *stats,
                         double *atom)
{
    const size_t d = self->dimension;
    normal_inverse_wishart law;
    find_posterior(d, base, stats, stats[COUNT], &law);
    bnp_triangle_invert(law.root, d);
    const double stretch = sqrt((law.df + 1 - (double)d) * law.kappa / (law.kappa + 1));
    for (size_t i = 0; i < bnp_packed_size(d); i++) {
        atom[d + i] = stretch * law.root[i];
    }
    memcpy(atom, law.mean, d * sizeof *atom);
    set_log_peak(d, atom);
}

static bool atom_is_valid(const bnp_kernel *self, const double *atom)
{
    bool valid = true;
    for (size_t j = 0; j < self->dimension; j++) {
        valid &= bnp_can_divide_by(atom[self->dimension + bnp_packed(j, j)]);
    }
    return valid;
}

static void draw_value(const bnp_kernel *self, const double *atom, bnp_rng *rng, double *value)
{
    bnp_multivariate_draw_normal(self->dimension, atom, atom + self->dimension, 1, rng, value);
}

/* One Gibbs step on each column, given the others. */
static void impute(const bnp_kernel *self, const double *atom, const double *lower,
                   const double *upper, size_t stride, bnp_rng *rng, double *values)
{
    const size_t d = self->dimension;
    const double *factor = atom + d;
    double whitened[MOST_D];
    for (size_t c = 0; c < d; c++) {
        whitened[c] = values[c * stride] - atom[c];
    }
    bnp_triangle_apply(factor, d, whitened);
    for (size_t c = 0, at = 0; c < d; c++, at += stride) {
        double precision = 0;
        double pull = 0;
        for (size_t r = c; lower[at] < upper[at] && r < d; r++) {
            precision += factor[bnp_packed(r, c)] * factor[bnp_packed(r, c)];
            pull += factor[bnp_packed(r, c)] * whitened[r];
        }
        if (precision > 0) {
            const double value = bnp_random_within(rng, values[at] - pull / precision, precision,
                                                   lower[at], upper[at]);
            for (size_t r = c; r < d; r++) {
                whitened[r] += factor[bnp_packed(r, c)] * (value - values[at]);
            }
            values[at] = value;
        }
    }
}

static void moments(const bnp_kernel *self, const double *atom, double *means, double *variances)
{
    const size_t d = self->dimension;
    double root[MOST_PACKED];
    bnp_triangle_invert(memcpy(root, atom + d, bnp_packed_size(d) * sizeof *root), d);
    for (size_t r = 0; r < d; r++) {
        means[r] = atom[r];
        variances[r] = self->simd->dot(root + bnp_packed(r, 0), root + bnp_packed(r, 0), r + 1);
    }
}

/* out = peak + slope |factor (x - centre)|^2 */
static void evaluate(const bnp_kernel *self, bnp_quadratic form, const double *centre,
                     bnp_rows rows, double *out)
{
    double shift[MOST_D];
    bnp_triangle_apply(form.factor, form.d, memcpy(shift, centre, form.d * sizeof *shift));
    form.shift = shift;
    self->simd->quadratic(rows.values, rows.stride, rows.count, &form, out);
}

static void log_density(const bnp_kernel *self, const double *atom, bnp_rows rows, double *out)
{
    const size_t d = self->dimension;
    const bnp_quadratic form = {d, atom + d, NULL, atom[bnp_multivariate_log_peak(d)], -0.5};
    evaluate(self, form, atom, rows, out);
}

/* A multivariate Student t law. */
static void log_prior_predictive(const bnp_kernel *self, const double *base, bnp_rows rows,
                                 double *out)
{
    const base_layout at = bnp_multivariate_base_layout(self->dimension);
    const bnp_quadratic form = {self->dimension, base + at.predictive_factor, NULL, 1, 1};
    evaluate(self, form, base, rows, out);
    self->simd->log(out, rows.count);
    const double power = 0.5 * (base[at.df] + 1);
    const double peak = base[at.predictive_log_peak];
    for (size_t i = 0; i < bnp_padded(rows.count); i++) {
        out[i] = peak - power * out[i];
    }
}

/* The offsets from the atom's mean, and the variances, of the columns so far within their
 * intervals. */
typedef struct {
    double offsets[MOST_D][BNP_INTERVAL_ROWS], variances[MOST_D][BNP_INTERVAL_ROWS];
} earlier_columns;

static void integrate_column(const bnp_kernel *self, const double *atom, size_t r, bnp_rows lower,
                             const double *upper, earlier_columns *earlier, double *out)
{
    const double *factor = atom + self->dimension + bnp_packed(r, 0);
    double shifts[BNP_INTERVAL_ROWS] = {0};
    double blurs[BNP_INTERVAL_ROWS] = {0};
    for (size_t c = 0; c < r; c++) {
        self->simd->add_scaled(earlier->offsets[c], lower.count, factor[c] / factor[r], shifts);
        self->simd->add_scaled(earlier->variances[c], lower.count, factor[c] * factor[c], blurs);
    }
    bnp_interval_column column = {.lows = {0}};
    for (size_t i = 0, at = r * lower.stride; i < lower.count; i++, at++) {
        const double inverse_sd = column.inverse_sds[i] = factor[r] / sqrt(1 + blurs[i]);
        const double width = (upper[at] - lower.values[at]) * inverse_sd;
        column.lows[i] = (lower.values[at] - atom[r] + shifts[i]) * inverse_sd;
        column.highs[i] = column.lows[i] + width;
        earlier->variances[r][i] = width * width / ((12 + width * width) * inverse_sd * inverse_sd);
    }
    bnp_interval_column_integrate(self->simd, &column, lower.count, out);
    for (size_t i = 0; i < lower.count; i++) {
        earlier->offsets[r][i] = column.lows[i] / column.inverse_sds[i] - shifts[i];
    }
}

/* Each column is integrated given the means and variances of the earlier ones within their
 * intervals, much as Mendell and Elston do. It is exact for uncorrelated columns, and as intervals
 * shrink. */
static void log_mean_density(const bnp_kernel *self, const double *atom, bnp_rows lower,
                             const double *upper, double *out)
{
    earlier_columns earlier = {.offsets = {{0}}};
    memset(out, 0, bnp_padded(lower.count) * sizeof *out);
    for (size_t start = 0; start < lower.count; start += BNP_INTERVAL_ROWS) {
        const bnp_rows rows =
            bnp_rows_slice(lower, start, bnp_min_size(BNP_INTERVAL_ROWS, lower.count - start));
        for (size_t r = 0; r < self->dimension; r++) {
            integrate_column(self, atom, r, rows, upper + start, &earlier, out + start);
        }
    }
}

bool bnp_multivariate_init(bnp_kernel *kernel, size_t dimension)
{
    const double d = (double)dimension;
    *kernel = (bnp_kernel){
        .dimension = dimension,
        .needs_peaks = dimension > 1,
        .relies_on_splits = dimension > 1,
        .takes_censoring = dimension == 1,
        .row_cost = 1 + 0.025 * d * (d + 4),
        .cluster_cost = 300 + d * (100 + d * (10 + 0.3 * d)),
        .atom_size = bnp_multivariate_log_peak(dimension) + 1,
        .stats_size = products_start(dimension, dimension),
        .atom_is_valid = atom_is_valid,
        .tally = tally,
        .combine = combine,
        .log_marginal = log_marginal,
        .draw_atom = draw_atom,
        .draw_value = draw_value,
        .impute = impute,
        .moments = moments,
        .typical_atom = typical_atom,
        .versions = &bnp_multivariate_versions,
        .log_density = log_density,
        .log_prior_predictive = log_prior_predictive,
        .log_mean_density = log_mean_density,
    };
    bnp_multivariate_add_base(kernel);
    return dimension >= 1 && dimension <= MOST_D;
}
