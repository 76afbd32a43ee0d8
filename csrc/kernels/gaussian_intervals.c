/* Normal atoms and values that are known only to lie in an interval. */
#include "base/sort.h"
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
    bnp_grid_find_blocks(grid, atom[CENTRE] - reach, atom[CENTRE] + reach, &footprint->first,
                         &footprint->end);
    const size_t first = footprint->first;
    simd->normal_masses(grid.edges + first, footprint->end - first, atom[CENTRE], inverse_sd, exact,
                        footprint->heights + first, footprint->masses + first);
}

/* Summing by parts turns differences of the density into differences of the ratios. */
static void score(const bnp_simd *simd, const double *atom, double weight, bnp_grid grid,
                  const bnp_footprint *footprint, const double *ratios, double *out)
{
    const size_t first = footprint->first;
    const size_t count = footprint->end - first;
    const double scale = weight * sqrt(atom[PRECISION]);
    double sums[3];
    simd->footprint_sums(grid.edges + first, count, atom[CENTRE], footprint->heights + first,
                         footprint->masses + first, ratios + first, sums);
    out[0] = weight * sums[0];
    out[1 + ALONG_CENTRE] = scale * sums[1];
    out[1 + ALONG_PRECISION] = -0.5 * scale * sums[2];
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

static void masses(const bnp_simd *simd, const double *atom, const double *lower,
                   const double *upper, size_t count, double *out)
{
    simd->normal_between(lower, upper, count, atom[CENTRE], sqrt(atom[PRECISION]), out);
}

static void prior_predictive_masses(const double *base, const double *lower, const double *upper,
                                    size_t count, double *out)
{
    const double unit = sqrt(bnp_gaussian_predictive_curvature(base));
    for (size_t i = 0; i < count; i++) {
        const double low = lower == NULL ? -INFINITY : (lower[i] - base[MEAN]) * unit;
        out[i] = bnp_student_between(base[SHAPE], low, (upper[i] - base[MEAN]) * unit);
    }
}

static double draw_within(const double *atom, double lower, double upper, bnp_rng *rng)
{
    return bnp_random_within(rng, atom[CENTRE], atom[PRECISION], lower, upper);
}

static void atom_with(double mean, double variance, double *atom)
{
    bnp_gaussian_set_atom(mean, 1 / variance, atom);
}

static void add_density(const bnp_simd *simd, double mean, double variance, double weight,
                        bnp_rows rows, double *sum)
{
    const double precision = 1 / variance;
    simd->add_bell(rows.values, rows.count, mean, 0.5 * precision,
                   weight * sqrt(precision) * exp(-BNP_LOG_SQRT_2PI), sum);
}

/* Proposals are centred anywhere in a random finite interval, with a standard deviation that is
 * log-uniform from a quarter of its width up. */
static const double log_sd_range = 6;

static void propose_atom(bnp_grid grid, bnp_rng *rng, double *atom)
{
    const double *edge = grid.edges + 1 + bnp_rng_index(rng, grid.n_finite - 1);
    const double width = edge[1] - edge[0];
    const double sd = 0.25 * width * exp(log_sd_range * bnp_rng_uniform(rng));
    bnp_gaussian_set_atom(edge[0] + width * bnp_rng_uniform(rng), 1 / (sd * sd), atom);
}

static double log_proposal_density(bnp_grid grid, const double *atom)
{
    const size_t interval = bnp_lower_bound(grid.edges + 1, grid.n_finite, 1, atom[CENTRE]);
    const double log_width = log(grid.edges[interval + 1] - grid.edges[interval]);
    const double log_stretch = -atom[LOG_PEAK] - BNP_LOG_SQRT_2PI - log_width - log(0.25);
    if (interval == 0 || interval == grid.n_finite || log_stretch < 0 ||
        log_stretch > log_sd_range) {
        return -INFINITY;
    }
    return -log_width - log(2 * log_sd_range * (double)(grid.n_finite - 1));
}

const bnp_kernel_intervals bnp_gaussian_intervals = {
    .cover = cover,
    .score = score,
    .log_mass = log_mass,
    .masses = masses,
    .prior_predictive_masses = prior_predictive_masses,
    .draw_within = draw_within,
    .atom_with = atom_with,
    .add_density = add_density,
    .propose_atom = propose_atom,
    .log_proposal_density = log_proposal_density,
};
