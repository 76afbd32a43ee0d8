/* Vector routines, written once in routines.h and compiled for each instruction set.
 *
 * Unless a routine says otherwise, it may read and write its arrays up to bnp_padded(n). */
#pragma once

#include "random/rng.h"

enum {
    BNP_PADDING = 8,
    BNP_TILE = 256,                           /* rows that are worked on together */
    BNP_TILE_STRIDE = BNP_TILE + BNP_PADDING, /* not a power of two, which would thrash the cache */
};

static inline size_t bnp_padded(size_t n)
{
    return (n + BNP_PADDING - 1) / BNP_PADDING * BNP_PADDING;
}

/* Exponentials of anything lower are 0, which keeps slow subnormal numbers out of the sums. */
#define BNP_SMALLEST_EXPONENT (-600.0)

/* A total weight below this may have lost terms to the cut above. */
#define BNP_TINY_TOTAL 1e-150

/* Weighted columns over a tile of rows: column j is values + j * BNP_TILE_STRIDE. */
typedef struct {
    size_t count;
    double *weights;
    double *values;
} bnp_columns;

typedef struct {
    size_t d;
    const double *factor; /* lower triangular, packed row by row */
    const double *shift;
    double peak, slope;
} bnp_quadratic;

/* A weighted normal law, and the edges of a grid that it reaches: whole multiples of BNP_PADDING.
 */
typedef struct {
    double centre, inverse_sd, weight;
    size_t first, end;
    double *kept; /* two numbers for each of those edges */
} bnp_bell;

typedef struct {
    const char *name;

    /* Fills out with uniforms on (0, 1). The same on every instruction set. */
    void (*uniforms)(bnp_wide_rng *rng, size_t n, double *out);

    /* out = peak - curvature (x - centre)^2 */
    void (*parabola)(const double *x, size_t n, double centre, double curvature, double peak,
                     double *out);

    /* out = peak - power log(1 + curvature (x - centre)^2) */
    void (*log_bell)(const double *x, size_t n, double centre, double curvature, double power,
                     double peak, double *out);

    /* sum += peak - curvature (x - centre)^2 */
    void (*add_parabola)(const double *x, size_t n, double centre, double curvature, double peak,
                         double *sum);
    /* out = peak + slope |factor x - shift|^2, where x has d columns that are `stride` apart. */
    void (*quadratic)(const double *x, size_t stride, size_t n, const bnp_quadratic *form,
                      double *out);
    /* Row i of `offsets` has bnp_padded(d) entries, and so has each of the d + 1 rows at sums[i].
     * Adds the offset to the first of those, and its outer product to the lower triangle of the
     * others. Entries above the diagonal are left with junk. Reads exactly n offsets. */
    void (*add_moments)(const double *offsets, size_t n, size_t d, double *const *sums);
    /* x = exp(x), for x up to 709. */
    void (*exp)(double *x, size_t n);

    /* sum += weight exp(x) */
    void (*add_exp)(const double *x, size_t n, double weight, double *sum);

    /* sum += weight exp(-curvature (x - centre)^2) */
    void (*add_bell)(const double *x, size_t n, double centre, double curvature, double weight,
                     double *sum);

    /* sum += weight x */
    void (*add_scaled)(const double *x, size_t n, double weight, double *sum);

    /* For n increasing edges, n a multiple of BNP_PADDING: the standard normal density at each
     * standardised edge, and the normal probability from it to the next, which is 0 for the last.
     * Both tails keep their relative precision, which is 1e-7 if not `exact`. Reads edges[n] and
     * masses[n]. */
    void (*normal_masses)(const double *edges, size_t n, double centre, double inverse_sd,
                          bool exact, double *heights, double *masses);

    /* sums += weight cdf, at the bell's edges. Keeps what the next routine needs. */
    void (*add_bell_cdfs)(const double *edges, const bnp_bell *bell, bool exact, double *sums);
    /* Sets out[3] to the sums of rises[i] times the cdf, the standard density, and that density
     * times (edges[i] - centre). */
    void (*bell_sums)(const double *edges, const bnp_bell *bell, const double *rises, double *out);
    /* steps[i] = max(least, steps[i] + x[i + 1] - x[i]) */
    void (*add_steps)(const double *x, size_t n, double least, double *steps);

    /* The normal probability from each lower end, or from -infinity if `lower` is NULL, to its
     * upper one. Both tails keep their relative precision. */
    void (*normal_between)(const double *lower, const double *upper, size_t n, double centre,
                           double inverse_sd, double *out);
    /* x = log(x), where anything below 1e-300 is taken as that. */
    void (*log)(double *x, size_t n);
    /* peaks = max(peaks, x) */
    void (*raise_peaks)(const double *x, size_t n, double *peaks);
    /* totals = counts / totals, where a total of 0 is taken as tiny. */
    void (*ratios)(const double *counts, size_t n, double *totals);

    /* The sum of counts[i] log(totals[i]), or -infinity if a count meets a tiny total. It
     * sums the padding too, where the counts must be 0. */
    double (*log_likelihood)(const double *counts, const double *totals, size_t n);

    /* With rise = ratios[i] - ratios[i - 1], sets out[3] to the sums of masses[i] ratios[i],
     * heights[i] rise, and heights[i] rise (edges[i] - centre). n is a multiple of BNP_PADDING. */
    void (*footprint_sums)(const double *edges, size_t n, double centre, const double *heights,
                           const double *masses, const double *ratios, double *out);

    /* Each row i picks a column j in proportion to weights[j] exp(values[j][i]), by inverting
     * uniforms[i]. Writes the picks and the total weights, and overwrites the values. */
    void (*pick_columns)(const bnp_columns *columns, size_t n, const double *uniforms,
                         int32_t *picks, double *totals);

    /* With s the sum of weights[j] values[j][i], finds the first row i from `start` on that has
     * uniforms[i] (totals[i] + s) <= s, or a tiny totals[i] + s. Returns n if there is none. */
    size_t (*find_exception)(const bnp_columns *columns, size_t start, size_t n,
                             const double *uniforms, const double *totals);

    /* The sums of x[i] and of a[i] b[i]. Both read exactly n entries. */
    double (*sum)(const double *x, size_t n);
    double (*dot)(const double *a, const double *b, size_t n);
} bnp_simd;

/* Sets peaks[n] to each row's largest value in some sets of columns, and takes it from them all.
 * Densities in many dimensions would otherwise leave the range of a double. */
void bnp_columns_subtract_peaks(const bnp_simd *simd, bnp_columns *const *sets, size_t n_sets,
                                size_t n, double *peaks);

/* The routines of the named instruction set, or of the fastest for NULL. NULL if it is unusable. */
const bnp_simd *bnp_simd_select(const char *name);
