/* Normal components with independent columns. Each record is a Gaussian one for each column, so
 * every column has its own mean, kappa, shape and scale. The base has all the parameters first. */
#include <string.h>

#include "base/memory.h"
#include "kernels/gaussian.h"
#include "kernels/interval_column.h"

enum {
    N_PARAMETERS = SCALE + 1,
};

static const bnp_kernel *const line = &bnp_gaussian;

static size_t column_start(const bnp_kernel *self, size_t c)
{
    return self->n_parameters + c * BASE_SIZE;
}

static void publish_parameters(const bnp_kernel *self, double *base)
{
    for (size_t c = 0; c < self->dimension; c++) {
        memcpy(base + c * N_PARAMETERS, base + column_start(self, c), N_PARAMETERS * sizeof *base);
    }
}

static bool priors_are_valid(const bnp_kernel *self, const bnp_parameter *priors)
{
    bool valid = true;
    for (size_t c = 0; c < self->dimension; c++) {
        valid &= line->priors_are_valid(line, priors + c * N_PARAMETERS);
    }
    return valid;
}

static bool base_is_valid(const bnp_kernel *self, const double *base)
{
    bool valid = true;
    for (size_t c = 0; c < self->dimension; c++) {
        valid &= line->base_is_valid(line, base + column_start(self, c));
    }
    return valid;
}

static bool atom_is_valid(const bnp_kernel *self, const double *atom)
{
    bool valid = true;
    for (size_t c = 0; c < self->dimension; c++) {
        valid &= line->atom_is_valid(line, atom + c * ATOM_SIZE);
    }
    return valid;
}

static void start_base(const bnp_kernel *self, const bnp_parameter *priors, bnp_rng *rng,
                       double *base)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->start_base(line, priors + c * N_PARAMETERS, rng, base + column_start(self, c));
    }
    publish_parameters(self, base);
}

static void complete_base(const bnp_kernel *self, double *base)
{
    for (size_t c = 0; c < self->dimension; c++) {
        memcpy(base + column_start(self, c), base + c * N_PARAMETERS, N_PARAMETERS * sizeof *base);
        line->complete_base(line, base + column_start(self, c));
    }
}

/* Here and in `tally`, a column's records are as far apart as this family's, so it is `self`. */
static void update_base(const bnp_kernel *self, const bnp_parameter *priors, const double *atoms,
                        size_t n_atoms, bnp_rng *rng, double *base)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->update_base(self, priors + c * N_PARAMETERS, atoms + c * ATOM_SIZE, n_atoms, rng,
                          base + column_start(self, c));
    }
    publish_parameters(self, base);
}

static bnp_rows column_of(bnp_rows rows, size_t c)
{
    return (bnp_rows){rows.values + c * rows.stride, rows.count, rows.stride};
}

static void tally(const bnp_kernel *self, bnp_rows rows, const int32_t *labels, double *stats)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->tally(self, column_of(rows, c), labels, stats + c * line->stats_size);
    }
}

static void combine(const bnp_kernel *self, double *stats, const double *other, double sign)
{
    for (size_t start = 0; start < self->stats_size; start += line->stats_size) {
        line->combine(line, stats + start, other + start, sign);
    }
}

static double log_marginal(const bnp_kernel *self, const double *base, const double *stats)
{
    double sum = 0;
    for (size_t c = 0; c < self->dimension; c++) {
        sum += line->log_marginal(line, base + column_start(self, c), stats + c * line->stats_size);
    }
    return sum;
}

static void draw_atom(const bnp_kernel *self, const double *base, const double *stats, bnp_rng *rng,
                      double *atom)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->draw_atom(line, base + column_start(self, c), stats + c * line->stats_size, rng,
                        atom + c * ATOM_SIZE);
    }
}

static void draw_value(const bnp_kernel *self, const double *atom, bnp_rng *rng, double *value)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->draw_value(line, atom + c * ATOM_SIZE, rng, value + c);
    }
}

static void impute(const bnp_kernel *self, const double *atom, const double *lower,
                   const double *upper, size_t stride, bnp_rng *rng, double *values)
{
    for (size_t c = 0; c < self->dimension; c++) {
        const size_t at = c * stride;
        line->impute(line, atom + c * ATOM_SIZE, lower + at, upper + at, stride, rng, values + at);
    }
}

static void moments(const bnp_kernel *self, const double *atom, double *means, double *variances)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->moments(line, atom + c * ATOM_SIZE, means + c, variances + c);
    }
}

static void typical_atom(const bnp_kernel *self, const double *base, const double *stats,
                         double *atom)
{
    for (size_t c = 0; c < self->dimension; c++) {
        line->typical_atom(line, base + column_start(self, c), stats + c * line->stats_size,
                           atom + c * ATOM_SIZE);
    }
}

static void log_density(const bnp_kernel *self, const double *atom, bnp_rows rows, double *out)
{
    memset(out, 0, bnp_padded(rows.count) * sizeof *out);
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        self->simd->add_parabola(column_of(rows, c).values, rows.count, atom[CENTRE],
                                 0.5 * atom[PRECISION], atom[LOG_PEAK], out);
    }
}

static void log_prior_predictive(const bnp_kernel *self, const double *base, bnp_rows rows,
                                 double *out)
{
    double one[BNP_TILE];
    memset(out, 0, bnp_padded(rows.count) * sizeof *out);
    for (size_t start = 0; start < rows.count; start += BNP_TILE) {
        const bnp_rows tile =
            bnp_rows_slice(rows, start, bnp_min_size(BNP_TILE, rows.count - start));
        for (size_t c = 0; c < self->dimension; c++) {
            line->log_prior_predictive(self, base + column_start(self, c), column_of(tile, c), one);
            self->simd->add_scaled(one, tile.count, 1, out + start);
        }
    }
}

static void log_mean_density(const bnp_kernel *self, const double *atom, bnp_rows lower,
                             const double *upper, double *out)
{
    bnp_interval_column column = {.lows = {0}};
    memset(out, 0, bnp_padded(lower.count) * sizeof *out);
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        const double inverse_sd = sqrt(atom[PRECISION]);
        for (size_t start = 0; start < lower.count; start += BNP_INTERVAL_ROWS) {
            const size_t count = bnp_min_size(BNP_INTERVAL_ROWS, lower.count - start);
            for (size_t i = 0, at = c * lower.stride + start; i < count; i++, at++) {
                column.lows[i] = (lower.values[at] - atom[CENTRE]) * inverse_sd;
                column.highs[i] = (upper[at] - atom[CENTRE]) * inverse_sd;
                column.inverse_sds[i] = inverse_sd;
            }
            bnp_interval_column_integrate(self->simd, &column, count, out + start);
        }
    }
}

bool bnp_diagonal_init(bnp_kernel *kernel, size_t dimension)
{
    *kernel = (bnp_kernel){
        .dimension = dimension,
        .needs_peaks = dimension > 1,
        .relies_on_splits = dimension > 1,
        .takes_censoring = dimension == 1,
        .row_cost = 1 + 0.2 * (double)dimension,
        .cluster_cost = line->cluster_cost * (double)dimension,
        .n_parameters = dimension * N_PARAMETERS,
        .base_size = dimension * (N_PARAMETERS + BASE_SIZE),
        .atom_size = dimension * ATOM_SIZE,
        .stats_size = dimension * line->stats_size,
        .priors_are_valid = priors_are_valid,
        .base_is_valid = base_is_valid,
        .atom_is_valid = atom_is_valid,
        .start_base = start_base,
        .complete_base = complete_base,
        .update_base = update_base,
        .tally = tally,
        .combine = combine,
        .log_marginal = log_marginal,
        .draw_atom = draw_atom,
        .draw_value = draw_value,
        .impute = impute,
        .moments = moments,
        .typical_atom = typical_atom,
        .log_density = log_density,
        .log_prior_predictive = log_prior_predictive,
        .log_mean_density = log_mean_density,
    };
    return dimension >= 1 && dimension <= BNP_MOST_DIAGONAL_DIMENSIONS;
}
