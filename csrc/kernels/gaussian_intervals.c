/* Normal atoms and values that are known only to lie in an interval. */
#include "base/sort.h"
#include "base/special.h"
#include "kernels/gaussian.h"
#include "random/variates.h"

/* In standard deviations. Beyond the first, the vector routines give 0 anyway. */
static const double exact_reach = 35;
static const double rough_reach = 6.5;

static void cover(const bnp_simd *simd, const double *atom, bnp_grid grid, bool exact,
                  bnp_footprint *footprint)
{
    const double inverse_sd = sqrt(atom[PRECISION]);
    const double reach = (exact ? exact_reach : rough_reach) / inverse_sd;
    /* Footprints come in whole blocks, so only each block's first edge is searched. */
    const double *starts = grid.edges + BNP_PADDING;
    const size_t n_starts = grid.n_edges / BNP_PADDING - 1;
    const size_t first = BNP_PADDING * bnp_lower_bound(starts, n_starts, BNP_PADDING, atom[CENTRE] - reach);
    footprint->first = first;
    footprint->end = BNP_PADDING * (1 + bnp_lower_bound(starts - 1, n_starts, BNP_PADDING, atom[CENTRE] + reach));
    simd->normal_masses(grid.edges + first, footprint->end - first, atom[CENTRE], inverse_sd,
                        footprint->heights + first, footprint->masses + first);
}

/* Summing by parts turns differences of the density into differences of the ratios. */
static void score(const bnp_simd *simd, const double *atom, double weight, bnp_grid grid,
                  const bnp_footprint *footprint, const double *ratios, const double *rises,
                  double *out)
{
    const size_t first = footprint->first;
    const size_t count = footprint->end - first;
    const double scale = weight * sqrt(atom[PRECISION]);
    double moments[2];
    simd->moments(footprint->heights + first, rises + first, grid.edges + first, count,
                  atom[CENTRE], moments);
    out[0] = weight * simd->dot(footprint->masses + first, ratios + first, count);
    out[1 + ALONG_CENTRE] = scale * moments[0];
    out[1 + ALONG_PRECISION] = -0.5 * scale * moments[1];
}

static double log_upper_tail(double z)
{
    if (z < 30) {
        return log(0.5 * erfc(z * sqrt(0.5)));
    }
    const double t = 1 / (z * z);
    const double series = 1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)));
    return -0.5 * z * z - BNP_LOG_SQRT_2PI + log(series / z);
}

static double log_mass(const double *atom, double lower, double upper)
{
    const double inverse_sd = sqrt(atom[PRECISION]);
    const double half_width = 0.5 * (upper - lower) * inverse_sd;
    const double middle = fabs(0.5 * (lower + upper) - atom[CENTRE]) * inverse_sd;
    if (half_width * (1 + middle) < 1e-5) { /* the two tails would cancel */
        return log(2 * half_width) - 0.5 * middle * middle - BNP_LOG_SQRT_2PI;
    }
    const double near = fmax(lower - atom[CENTRE], atom[CENTRE] - upper) * inverse_sd;
    const double log_near = log_upper_tail(near);
    const double log_far = log_upper_tail(middle + half_width);
    return log_far < log_near ? log_near + log(-expm1(log_far - log_near)) : log_near;
}

static double draw_within(const double *atom, double lower, double upper, bnp_rng *rng)
{
    const double inverse_sd = sqrt(atom[PRECISION]);
    const double z = bnp_random_normal_between(rng, (lower - atom[CENTRE]) * inverse_sd,
                                               (upper - atom[CENTRE]) * inverse_sd);
    const double value = atom[CENTRE] + z / inverse_sd;
    return value < lower ? lower : value > upper ? upper : value; /* against rounding */
}

const bnp_kernel_intervals bnp_gaussian_intervals = {
    .cover = cover,
    .score = score,
    .log_mass = log_mass,
    .draw_within = draw_within,
};
