/* The vector routines for rows of several values, against scalar twins. */
#include <math.h>
#include <string.h>

#include "base/triangle.h"
#include "harness.h"
#include "simd/simd.h"

static const double rounding = 1e-12; /* relative */

#define CHECK_TWIN(actual, expected) CHECK_NEAR(actual, expected, (1 + fabs(expected)) * rounding)

static double *random_array(size_t count)
{
    double *values = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = uniform_between(-2, 2);
    }
    return values;
}

static double *copy_of(const double *values, size_t count)
{
    return memcpy(NEW(double, count), values, count * sizeof *values);
}

/* The shapes lie on both sides of each width of a vector and of a strip of them. */
static void for_each_set_and_shape(void (*check_routine)(const bnp_simd *, size_t n, size_t d))
{
    const size_t lengths[] = {1, 7, 8, 9, 17, 31, 32, 33, 70};
    const size_t dimensions[] = {1, 2, 3, 4, 5, 8, 9, 17, BNP_MOST_DIMENSIONS};
    for (size_t rank = 0; bnp_instruction_set(rank) != NULL; rank++) {
        for (size_t k = 0; k < LENGTH(lengths) * LENGTH(dimensions); k++) {
            const size_t n = lengths[k % LENGTH(lengths)];
            const size_t d = dimensions[k / LENGTH(lengths)];
            describe_case("%s, n = %zu, d = %zu", bnp_instruction_set(rank), n, d);
            check_routine(bnp_simd_select(bnp_instruction_set(rank)), n, d);
        }
    }
}

static void check_quadratic(const bnp_simd *simd, size_t n, size_t d)
{
    const size_t stride = n + 3; /* so the columns are not aligned */
    const double *x = random_array((d - 1) * stride + bnp_padded(n));
    const bnp_quadratic form = {d, random_array(bnp_packed_size(d)), random_array(d), -1.5, -0.5};
    double *out = NEW(double, bnp_padded(n));
    simd->quadratic(x, stride, n, &form, out);
    for (size_t i = 0; i < n; i++) {
        double expected = form.peak;
        for (size_t r = 0; r < d; r++) {
            double coordinate = -form.shift[r];
            for (size_t c = 0; c <= r; c++) {
                coordinate += form.factor[bnp_packed(r, c)] * x[c * stride + i];
            }
            expected += form.slope * coordinate * coordinate;
        }
        CHECK_TWIN(out[i], expected);
    }
}

TEST(multivariate_quadratic_matches_its_twin)
{
    for_each_set_and_shape(check_quadratic);
}

static void check_add_moments(const bnp_simd *simd, size_t n, size_t d)
{
    const size_t width = bnp_padded(d);
    const size_t size = (d + 1) * width;
    const double *offsets = random_array(n * width);
    double *records = random_array(2 * size);
    double *expected = copy_of(records, 2 * size);
    double **sums = NEW(double *, n);
    for (size_t i = 0; i < n; i++) {
        const size_t start = bnp_rng_coin(test_rng()) ? size : 0;
        const double *offset = offsets + i * width;
        sums[i] = records + start;
        for (size_t r = 0; r < d; r++) {
            expected[start + r] += offset[r];
            for (size_t c = 0; c <= r; c++) {
                expected[start + (1 + r) * width + c] += offset[r] * offset[c];
            }
        }
    }
    simd->add_moments(offsets, n, d, sums);
    for (size_t i = 0; i < 2 * size; i++) {
        const size_t row = i % size / width;
        if (i % width < (row == 0 ? d : row)) {
            CHECK_TWIN(records[i], expected[i]);
        }
    }
}

TEST(multivariate_add_moments_matches_its_twin)
{
    for_each_set_and_shape(check_add_moments);
}

static void check_add_parabola(const bnp_simd *simd, size_t n, size_t d)
{
    const double *x = random_array(bnp_padded(n));
    const double *before = random_array(bnp_padded(n));
    double *sum = copy_of(before, bnp_padded(n));
    simd->add_parabola(x, n, 0.3, (double)d, -1.5, sum);
    for (size_t i = 0; i < n; i++) {
        CHECK_TWIN(sum[i], before[i] - 1.5 - (double)d * (x[i] - 0.3) * (x[i] - 0.3));
    }
}

TEST(multivariate_add_parabola_matches_its_twin)
{
    for_each_set_and_shape(check_add_parabola);
}

static void check_subtract_peaks(const bnp_simd *simd, size_t n, size_t n_columns)
{
    const double *before = random_array(n_columns * BNP_TILE_STRIDE);
    double *values = copy_of(before, n_columns * BNP_TILE_STRIDE);
    const size_t half = n_columns / 2;
    bnp_columns first = {half, NULL, values};
    bnp_columns second = {n_columns - half, NULL, values + half * BNP_TILE_STRIDE};
    double *peaks = random_array(bnp_padded(n));
    bnp_columns_subtract_peaks(simd, (bnp_columns *[]){&first, &second}, 2, n, peaks);
    for (size_t i = 0; i < n; i++) {
        double peak = -INFINITY;
        for (size_t at = i; at < n_columns * BNP_TILE_STRIDE; at += BNP_TILE_STRIDE) {
            peak = fmax(peak, before[at]);
            CHECK(values[at] == before[at] - peaks[i]);
        }
        CHECK(peaks[i] == peak);
    }
}

TEST(multivariate_peaks_are_the_largest_of_all_sets)
{
    for_each_set_and_shape(check_subtract_peaks);
}
