/* The densities of several independent normal columns. gaussian.c has the rest of the family. */
#include <string.h>

#include "base/memory.h"
#include "kernels/gaussian.h"
#include "kernels/interval_column.h"

static bnp_rows column_of(bnp_rows rows, size_t c)
{
    return (bnp_rows){rows.values + c * rows.stride, rows.count, rows.stride};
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
            bnp_gaussian_log_predictive(self->simd, base + bnp_gaussian_column(self, c),
                                        column_of(tile, c), one);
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
    *kernel = bnp_gaussian_columns(dimension);
    kernel->row_cost = 1 + 0.2 * (double)dimension;
    kernel->base_size = dimension * (N_PARAMETERS + BASE_SIZE);
    kernel->log_density = log_density;
    kernel->log_prior_predictive = log_prior_predictive;
    kernel->log_mean_density = log_mean_density;
    return dimension >= 1 && dimension <= BNP_MOST_DIAGONAL_DIMENSIONS;
}
