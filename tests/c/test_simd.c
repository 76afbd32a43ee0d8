/* Every routine of every usable instruction set against a scalar twin. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "include/bnpfast.h"
#include "laws.h"
#include "simd/simd.h"

static const double exp_error = 2e-15; /* relative, as routines.h states */
static const double few_roundings = 4 * DBL_EPSILON;

typedef void routine_check(const bnp_simd *simd, size_t n);

static void for_each_set_and_length(routine_check *check_routine)
{
    for (size_t rank = 0; bnp_instruction_set(rank) != NULL; rank++) {
        for (size_t n = 0; n <= BNP_TILE; n++) {
            describe_case("%s, n = %zu", bnp_instruction_set(rank), n);
            check_routine(bnp_simd_select(bnp_instruction_set(rank)), n);
        }
    }
}

static double *random_array(size_t count, double low, double high)
{
    double *values = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = uniform_between(low, high);
    }
    return values;
}

static double *copy_of(const double *values, size_t count)
{
    return memcpy(NEW(double, count), values, count * sizeof *values);
}

/* A padded random array in which every third entry is one of the extremes. */
static double *with_extremes(size_t n, double low, double high, const double *extremes,
                             size_t n_extremes)
{
    double *values = random_array(bnp_padded(n), low, high);
    for (size_t i = 0; i < n; i += 3) {
        values[i] = extremes[bnp_rng_index(test_rng(), n_extremes)];
    }
    return values;
}

static double *awkward_points(size_t n)
{
    const double extremes[] = {0, 1e-200, -1e-9, -9999, BNP_LARGEST_VALUE, -BNP_LARGEST_VALUE};
    return with_extremes(n, -5, 5, extremes, LENGTH(extremes));
}

static double *awkward_exponents(size_t n)
{
    const double extremes[] = {
        0,        -0.0, 1e-300, 0.34657359027997, -0.34657359027997, 709, -600,
        -599.999, -745, -1e18,  -DBL_MAX,         -INFINITY};
    return with_extremes(n, -620, 709, extremes, LENGTH(extremes));
}

static double scalar_exp(double x)
{
    return x > BNP_SMALLEST_EXPONENT ? (double)expl(x) : 0;
}

TEST(instruction_sets_are_selected_by_name)
{
    CHECK(bnp_simd_select(NULL) == bnp_simd_select(bnp_instruction_set(0)));
    CHECK(bnp_simd_select("abacus") == NULL);
    CHECK(bnp_instruction_set(SIZE_MAX) == NULL);
    for (size_t rank = 0; bnp_instruction_set(rank) != NULL; rank++) {
        const char *name = bnp_instruction_set(rank);
        CHECK(strcmp(bnp_simd_select(name)->name, name) == 0);
    }
}

static void check_uniforms(const bnp_simd *simd, size_t n)
{
    bnp_wide_rng wide;
    bnp_wide_rng_seed(&wide, test_rng());
    bnp_rng streams[BNP_WIDE_STREAMS] = {0};
    for (size_t stream = 0; stream < BNP_WIDE_STREAMS; stream++) {
        for (size_t word = 0; word < LENGTH(wide.words); word++) {
            streams[stream].words[word] = wide.words[word][stream];
        }
    }
    double *out = NEW(double, bnp_padded(n));
    for (int call = 0; call < 2; call++) { /* the second shows that the state was saved */
        simd->uniforms(&wide, n, out);
        for (size_t i = 0; i < bnp_padded(n); i++) {
            CHECK(out[i] == bnp_rng_uniform(&streams[i % BNP_WIDE_STREAMS]));
        }
    }
}

TEST(simd_uniforms_are_the_scalar_streams_interleaved)
{
    for_each_set_and_length(check_uniforms);
}

static void check_parabola(const bnp_simd *simd, size_t n)
{
    const double *x = awkward_points(n);
    const double centre = uniform_between(-3, 3);
    const double curvature = pow(10, uniform_between(-100, 100));
    const double peak = uniform_between(-10, 10);
    double *out = NEW(double, bnp_padded(n));
    simd->parabola(x, n, centre, curvature, peak, out);
    for (size_t i = 0; i < n; i++) {
        const double drop = curvature * pow(x[i] - centre, 2);
        CHECK_NEAR(out[i], peak - drop, few_roundings * (fabs(peak) + drop));
    }
}

TEST(simd_parabola_matches_its_twin)
{
    for_each_set_and_length(check_parabola);
}

static void check_log_bell(const bnp_simd *simd, size_t n)
{
    const double *x = awkward_points(n);
    const double centre = uniform_between(-3, 3);
    const double curvature = pow(10, n % 2 == 0 ? uniform_between(-100, 100) : -1);
    const double power = uniform_between(0.5, 50);
    const double peak = uniform_between(-10, 10);
    double *out = NEW(double, bnp_padded(n));
    simd->log_bell(x, n, centre, curvature, power, peak, out);
    for (size_t i = 0; i < n; i++) {
        const double drop = power * log1p(curvature * pow(x[i] - centre, 2));
        CHECK_NEAR(out[i], peak - drop, few_roundings * (fabs(peak) + power + drop));
    }
}

TEST(simd_log_bell_matches_its_twin)
{
    for_each_set_and_length(check_log_bell);
}

static void check_exp(const bnp_simd *simd, size_t n)
{
    const double *x = awkward_exponents(n);
    double *out = copy_of(x, bnp_padded(n));
    simd->exp(out, n);
    for (size_t i = 0; i < n; i++) {
        CHECK_NEAR(out[i], scalar_exp(x[i]), exp_error * scalar_exp(x[i]));
    }
}

TEST(simd_exp_keeps_its_error_bound)
{
    for_each_set_and_length(check_exp);
}

static void check_add_exp(const bnp_simd *simd, size_t n)
{
    const double *x = awkward_exponents(n);
    const double weight = uniform_between(0, 1);
    const double *before = random_array(bnp_padded(n), 0, 1);
    double *sum = copy_of(before, bnp_padded(n));
    simd->add_exp(x, n, weight, sum);
    for (size_t i = 0; i < n; i++) {
        const double expected = before[i] + weight * scalar_exp(x[i]);
        CHECK_NEAR(sum[i], expected, (exp_error + few_roundings) * expected);
    }
}

TEST(simd_add_exp_matches_its_twin)
{
    for_each_set_and_length(check_add_exp);
}

static void check_add_bell(const bnp_simd *simd, size_t n)
{
    const double *x = random_array(bnp_padded(n), -40, 40);
    const double centre = uniform_between(-1, 1);
    const double curvature = uniform_between(0, 1);
    const double *before = random_array(bnp_padded(n), 0, 1);
    double *sum = copy_of(before, bnp_padded(n));
    simd->add_bell(x, n, centre, curvature, -3, sum);
    for (size_t i = 0; i < n; i++) {
        const double bell = scalar_exp(-curvature * (x[i] - centre) * (x[i] - centre));
        CHECK_NEAR(sum[i], before[i] - 3 * bell, 4 * (exp_error + few_roundings));
    }
}

TEST(simd_add_bell_matches_its_twin)
{
    for_each_set_and_length(check_add_bell);
}

static void check_add_scaled(const bnp_simd *simd, size_t n)
{
    const double *x = awkward_points(n);
    const double weight = uniform_between(-2, 2);
    const double *before = random_array(bnp_padded(n), -1, 1);
    double *sum = copy_of(before, bnp_padded(n));
    simd->add_scaled(x, n, weight, sum);
    for (size_t i = 0; i < n; i++) {
        CHECK_NEAR(sum[i], before[i] + weight * x[i], few_roundings * (1 + fabs(weight * x[i])));
    }
}

TEST(simd_add_scaled_matches_its_twin)
{
    for_each_set_and_length(check_add_scaled);
}

/* A grid's n + 1 edges, whose gaps span many scales. */
static double *awkward_edges(size_t n)
{
    double *edges = NEW(double, n + 1);
    edges[0] = -BNP_LARGEST_VALUE;
    edges[1] = uniform_between(-40, 0);
    for (size_t i = 2; i < n - 1; i++) {
        edges[i] = edges[i - 1] + pow(10, uniform_between(-4, 1));
    }
    edges[n - 1] = edges[n] = BNP_LARGEST_VALUE;
    return edges;
}

/* A tail's relative error grows as z^2, through the rounding of z itself. */
static double error_at(double z, double value, bool exact)
{
    const double rough_error = 1e-7;
    return (2 * exp_error * (1 + z * z) + (exact ? 0 : rough_error)) * value +
           exp(BNP_SMALLEST_EXPONENT);
}

static void check_normal_masses(const bnp_simd *simd, size_t length, bool exact)
{
    const size_t n = bnp_padded(length + 1);
    const double *edges = awkward_edges(n);
    const double centre = length % 2 == 0 ? uniform_between(-20, 20) : edges[n / 2];
    const double inverse_sd = pow(10, uniform_between(-2, 1));
    double *heights = NEW(double, n);
    double *masses = random_array(n + 1, -1, 1);
    simd->normal_masses(edges, n, centre, inverse_sd, exact, heights, masses);
    for (size_t i = 0; i + 1 < n; i++) {
        const double low = (edges[i] - centre) * inverse_sd;
        const double high = (edges[i + 1] - centre) * inverse_sd;
        const double height = exp(-0.5 * low * low - BNP_LOG_SQRT_2PI);
        const double nearest = fmax(0, fmax(low, -high));
        CHECK_NEAR(heights[i], height, error_at(low, height, exact));
        CHECK_NEAR(masses[i], exp(log_normal_mass(low, high)),
                   error_at(nearest, 2 * normal_cdf(-nearest, 1), exact));
    }
    CHECK(masses[n - 1] == 0);
}

static void check_both_normal_masses(const bnp_simd *simd, size_t length)
{
    check_normal_masses(simd, length, true);
    check_normal_masses(simd, length, false);
}

TEST(simd_normal_masses_keep_their_precision_in_both_tails)
{
    for_each_set_and_length(check_both_normal_masses);
}

static void check_normal_between(const bnp_simd *simd, size_t n)
{
    const double centre = uniform_between(-20, 20);
    const double inverse_sd = pow(10, uniform_between(-2, 1));
    const double ends[] = {centre, -BNP_LARGEST_VALUE};
    const double *lower = with_extremes(n, -5, 5, ends, LENGTH(ends));
    double *upper = random_array(bnp_padded(n), 0.01, 8);
    for (size_t i = 0; i < n; i++) {
        upper[i] = i % 7 == 6 ? BNP_LARGEST_VALUE : fmax(lower[i], -30) + upper[i];
    }
    double *between = NEW(double, bnp_padded(n));
    double *below = NEW(double, bnp_padded(n));
    simd->normal_between(lower, upper, n, centre, inverse_sd, between);
    simd->normal_between(NULL, upper, n, centre, inverse_sd, below);
    for (size_t i = 0; i < n; i++) {
        const double low = (lower[i] - centre) * inverse_sd;
        const double high = (upper[i] - centre) * inverse_sd;
        const double nearest = fmax(0, fmax(low, -high));
        CHECK_NEAR(between[i], exp(log_normal_mass(low, high)),
                   error_at(nearest, 2 * normal_cdf(-nearest, 1), true));
        CHECK_NEAR(below[i], normal_cdf(high, 1), error_at(fmin(high, 0), below[i], true));
    }
}

TEST(simd_normal_between_keeps_its_precision_in_both_tails)
{
    for_each_set_and_length(check_normal_between);
}

static void check_log(const bnp_simd *simd, size_t n)
{
    const double extremes[] = {0, -1, DBL_TRUE_MIN, 1e-300, 1, 1 + DBL_EPSILON, 1e-9, DBL_MAX};
    const double *x = with_extremes(n, 0, 4, extremes, LENGTH(extremes));
    double *out = copy_of(x, bnp_padded(n));
    simd->log(out, n);
    for (size_t i = 0; i < n; i++) {
        const double expected = log(fmax(x[i], 1e-300));
        CHECK_NEAR(out[i], expected, few_roundings * fabs(expected));
    }
}

TEST(simd_log_matches_its_twin_down_to_its_floor)
{
    for_each_set_and_length(check_log);
}

static void check_raise_peaks(const bnp_simd *simd, size_t n)
{
    const double *x = awkward_exponents(n);
    const double *before = awkward_points(n);
    double *peaks = copy_of(before, bnp_padded(n));
    simd->raise_peaks(x, n, peaks);
    for (size_t i = 0; i < n; i++) {
        CHECK(peaks[i] == fmax(x[i], before[i]));
    }
}

TEST(simd_raise_peaks_matches_its_twin)
{
    for_each_set_and_length(check_raise_peaks);
}

/* Zero in the padding, and in some other places. */
static double *random_counts(size_t n)
{
    double *counts = NEW(double, bnp_padded(n));
    for (size_t i = 0; i < n; i++) {
        counts[i] = floor(pow(10, uniform_between(-4, 12)));
    }
    return counts;
}

/* Zero wherever the count is, as where no atom reaches. */
static double *totals_for(const double *counts, size_t n)
{
    double *totals = NEW(double, bnp_padded(n));
    for (size_t i = 0; i < n; i++) {
        totals[i] = counts[i] > 0 ? pow(10, uniform_between(-140, 20)) : 0;
    }
    return totals;
}

static void check_ratios(const bnp_simd *simd, size_t n)
{
    const double *counts = random_counts(n);
    const double *totals = totals_for(counts, n);
    double *ratios = copy_of(totals, bnp_padded(n));
    simd->ratios(counts, n, ratios);
    for (size_t i = 0; i < n; i++) {
        const double expected = counts[i] > 0 ? counts[i] / totals[i] : 0;
        CHECK_NEAR(ratios[i], expected, few_roundings * expected);
    }
    double *over_nothing = NEW(double, bnp_padded(n));
    simd->ratios(counts, n, over_nothing);
    for (size_t i = 0; i < n; i++) {
        CHECK(isfinite(over_nothing[i]));
    }
}

TEST(simd_ratios_match_their_twin_and_stay_finite)
{
    for_each_set_and_length(check_ratios);
}

static void check_log_likelihood(const bnp_simd *simd, size_t n)
{
    double *counts = random_counts(n);
    double *totals = totals_for(counts, n);
    double sum = 0;
    double magnitude = 0;
    for (size_t i = 0; i < n; i++) {
        const double term = counts[i] > 0 ? counts[i] * log(totals[i]) : 0;
        sum += term;
        magnitude += fabs(term);
    }
    CHECK_NEAR(simd->log_likelihood(counts, totals, n), sum, (double)n * few_roundings * magnitude);
    if (n > 0) {
        const size_t lost = bnp_rng_index(test_rng(), n);
        counts[lost] = 1;
        totals[lost] = 0.5 * BNP_TINY_TOTAL;
        CHECK(simd->log_likelihood(counts, totals, n) == -INFINITY);
    }
}

TEST(simd_log_likelihood_matches_its_twin_and_reports_underflow)
{
    for_each_set_and_length(check_log_likelihood);
}

static void check_footprint_sums(const bnp_simd *simd, size_t length)
{
    const size_t n = bnp_padded(length);
    const double *edges = random_array(n, -5, 5);
    const double *heights = random_array(n, 0, 1);
    const double *masses = random_array(n, 0, 1);
    const double *ratios = random_array(n + 1, 0, 2) + 1;
    const double centre = uniform_between(-3, 3);
    double out[3];
    double sums[3] = {0};
    simd->footprint_sums(edges, n, centre, heights, masses, ratios, out);
    for (size_t i = 0; i < n; i++) {
        const double rise = ratios[i] - (ratios - 1)[i];
        sums[0] += masses[i] * ratios[i];
        sums[1] += heights[i] * rise;
        sums[2] += heights[i] * rise * (edges[i] - centre);
    }
    const double largest_term = 16;
    for (int k = 0; k < 3; k++) {
        CHECK_NEAR(out[k], sums[k], (double)(n * n) * few_roundings * largest_term);
    }
}

TEST(simd_footprint_sums_match_their_twin)
{
    for_each_set_and_length(check_footprint_sums);
}

static void check_bell(const bnp_simd *simd, size_t length)
{
    const size_t n = bnp_padded(length) + BNP_PADDING;
    const double *edges = random_array(n, -5, 5);
    const double *rises = random_array(n, -1, 1);
    const bool exact = length % 2;
    const double error = exact ? 1e-13 : 2e-7;
    const bnp_bell bell = {.centre = uniform_between(-3, 3),
                           .inverse_sd = uniform_between(0.3, 3),
                           .weight = uniform_between(0, 2),
                           .first = BNP_PADDING,
                           .end = n,
                           .kept = random_array(2 * n, 0, 1)};
    double *cdfs = random_array(n, 1, 1);
    double out[3];
    double sums[3] = {0};
    simd->add_bell_cdfs(edges, &bell, exact, cdfs);
    simd->bell_sums(edges, &bell, rises, out);
    CHECK(cdfs[bell.first - 1] == 1);
    for (size_t i = bell.first; i < n; i++) {
        const double z = (edges[i] - bell.centre) * bell.inverse_sd;
        const double cdf = 0.5 * erfc(-z * sqrt(0.5));
        const double height = exp(-0.5 * z * z) / sqrt(8 * atan(1));
        CHECK_NEAR(cdfs[i], 1 + bell.weight * cdf, error);
        sums[0] += rises[i] * cdf;
        sums[1] += rises[i] * height;
        sums[2] += rises[i] * height * (edges[i] - bell.centre);
    }
    for (int k = 0; k < 3; k++) {
        CHECK_NEAR(out[k], sums[k], (double)n * error);
    }
}

TEST(simd_bells_match_their_twin)
{
    for_each_set_and_length(check_bell);
}

static void check_add_steps(const bnp_simd *simd, size_t n)
{
    const double *x = random_array(n + BNP_PADDING, 0, 1);
    double *steps = random_array(bnp_padded(n), 1, 1);
    simd->add_steps(x, n, 0.8, steps);
    for (size_t i = 0; i < n; i++) {
        CHECK_NEAR(steps[i], fmax(0.8, 1 + x[i + 1] - x[i]), few_roundings);
    }
}

TEST(simd_add_steps_matches_its_twin)
{
    for_each_set_and_length(check_add_steps);
}

static void check_sum(const bnp_simd *simd, size_t n)
{
    const double *x = random_array(n, 0, 1);
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += x[i];
    }
    CHECK_NEAR(simd->sum(x, n), sum, (double)n * few_roundings * sum);
}

TEST(simd_sum_matches_its_twin)
{
    for_each_set_and_length(check_sum);
}

/* Up to six columns, of which one may have no weight. */
static bnp_columns random_columns(double low, double high)
{
    const size_t count = bnp_rng_index(test_rng(), 7);
    const bnp_columns columns = {count, random_array(count, 0, 3),
                                 random_array(count * BNP_TILE_STRIDE, low, high)};
    if (count > 1) {
        columns.weights[bnp_rng_index(test_rng(), count)] = 0;
    }
    return columns;
}

static double sum_of_exps(const bnp_columns *columns, size_t row, size_t n_columns)
{
    double sum = 0;
    for (size_t j = 0; j < n_columns; j++) {
        sum += columns->weights[j] * scalar_exp(columns->values[j * BNP_TILE_STRIDE + row]);
    }
    return sum;
}

static size_t scalar_pick(const bnp_columns *columns, size_t row, double target)
{
    size_t pick = 0;
    while (pick + 1 < columns->count && sum_of_exps(columns, row, pick + 1) < target) {
        pick++;
    }
    return pick;
}

/* Rounding could part the twins' picks, with a probability below 1e-9 over all the cases. */
static void check_pick_columns(const bnp_simd *simd, size_t n)
{
    const double level = n % 2 == 0 ? 0 : BNP_SMALLEST_EXPONENT;
    const bnp_columns columns = random_columns(level - 2, level + 2);
    bnp_columns overwritten = columns;
    overwritten.values = copy_of(columns.values, columns.count * BNP_TILE_STRIDE);
    const double *uniforms = random_array(bnp_padded(n), 0, 1);
    double *totals = random_array(bnp_padded(n), 1, 2);
    int32_t *picks = NEW(int32_t, bnp_padded(n));
    simd->pick_columns(&overwritten, n, uniforms, picks, totals);
    for (size_t i = 0; i < n; i++) {
        const double total = sum_of_exps(&columns, i, columns.count);
        CHECK_NEAR(totals[i], total, (exp_error + few_roundings) * total);
        CHECK((size_t)picks[i] == scalar_pick(&columns, i, uniforms[i] * total));
    }
}

TEST(simd_pick_columns_matches_its_twin)
{
    for_each_set_and_length(check_pick_columns);
}

static bool is_exception(const bnp_columns *columns, size_t row, double uniform, double total)
{
    double sum = 0;
    for (size_t j = 0; j < columns->count; j++) {
        sum += columns->weights[j] * columns->values[j * BNP_TILE_STRIDE + row];
    }
    return uniform * (total + sum) <= sum || total + sum < BNP_TINY_TOTAL;
}

static void check_find_exception(const bnp_simd *simd, size_t n)
{
    const bnp_columns columns = random_columns(0, n % 2 == 0 ? 0.02 : 1e-160);
    const double rare_totals[] = {0, 0.5 * BNP_TINY_TOTAL, 2 * BNP_TINY_TOTAL, 1e100};
    const double *totals = with_extremes(n, 0.5, 2, rare_totals, LENGTH(rare_totals));
    double *uniforms = random_array(bnp_padded(n), -0.02, 1); /* negative ones force exceptions */
    size_t expected = n;
    for (size_t start = n; start-- > 0;) {
        if (is_exception(&columns, start, uniforms[start], totals[start])) {
            expected = start;
        }
        CHECK(simd->find_exception(&columns, start, n, uniforms, totals) == expected);
    }
    for (size_t i = n + 1; i < bnp_padded(n); i++) {
        uniforms[i] = -1;
    }
    CHECK(simd->find_exception(&columns, n, n, uniforms, totals) == n);
}

TEST(simd_find_exception_matches_its_twin_from_every_start)
{
    for_each_set_and_length(check_find_exception);
}

static void check_dot(const bnp_simd *simd, size_t n)
{
    const double *a = random_array(n, -1, 1);
    const double *b = random_array(n, -1, 1);
    double sum = 0;
    double magnitude = 0;
    for (size_t i = 0; i < n; i++) {
        sum += a[i] * b[i];
        magnitude += fabs(a[i] * b[i]);
    }
    CHECK_NEAR(simd->dot(a, b, n), sum, (double)n * DBL_EPSILON * magnitude);
}

TEST(simd_dot_matches_its_twin_and_reads_no_padding)
{
    for_each_set_and_length(check_dot);
}
