/* Rows of several values: their vector routines, and whole chains, by rows and in blocks. */
#include <math.h>
#include <string.h>

#include "base/triangle.h"
#include "random/variates.h"
#include "recount.h"
#include "scenarios.h"

/* ---- Vector routines ---- */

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

/* ---- Chains ---- */

static const bnp_kernel_choice full = {BNP_MULTIVARIATE_GAUSSIAN, 3};
static const bnp_kernel_choice diagonal = {BNP_DIAGONAL_GAUSSIAN, 3};

/* Every kernel in every form. The groups, starts and instruction sets take turns. */
static void for_each_form(void (*check_scenario)(const scenario *))
{
    const bnp_kernel_choice kernels[] = {
        {BNP_GAUSSIAN, 1}, {full.family, 1}, full, {full.family, 9}, diagonal};
    const size_t sizes[][2] = {{1, 1}, {3, 12}, {2, 30}};
    for (unsigned turn = 0; turn < LENGTH(kernels) * N_FORMS; turn++) {
        const size_t *size = sizes[turn % LENGTH(sizes)];
        scenario setting =
            widened(make_scenario(size[0], size[1]), kernels[turn / N_FORMS], turn % N_FORMS);
        setting.options =
            (bnp_chain_options){turn, turn % 5 < 2, turn % 7 < 3, bnp_instruction_set(turn % 5)};
        describe_case("kernel %u, form %u", turn / N_FORMS, turn % N_FORMS);
        check_scenario(&setting);
    }
}

static void check_values_in_cells(const bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    for (size_t c = 0; observations->lower != NULL && c < chain->kernel->dimension; c++) {
        for (size_t row = 0, at = c * partition->stride; row < partition->n_rows; row++, at++) {
            CHECK(observations->lower[at] <= partition->values[at]);
            CHECK(partition->values[at] <= observations->upper[at]);
        }
    }
}

static void check_sweeps(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    for (int sweep = 0; sweep < 30; sweep++) {
        sweep_once(chain);
        check_swept_state(chain);
        check_values_in_cells(chain);
    }
    bnp_chain_free(chain);
}

TEST(multivariate_caches_match_a_recount_after_each_sweep)
{
    for_each_form(check_sweeps);
}

TEST(multivariate_caches_match_a_recount_when_tiles_of_rows_are_doubtful)
{
    scenario setting = widened(make_scenario(1, 600), full, BORROWED);
    setting.doubt = 1e6;
    check_sweeps(&setting);
}

static void check_allocations(const scenario *setting)
{
    fail_each_allocation(round_trip, setting);
}

TEST(multivariate_allocations_can_each_fail)
{
    for_each_form(check_allocations);
}

static void check_twin(const scenario *setting)
{
    compare_with_twin(setting, 12);
}

TEST(multivariate_states_give_the_same_draws)
{
    for_each_form(check_twin);
}

/* ---- Refusals ---- */

static bnp_status status_of(const scenario *setting)
{
    bnp_chain *chain = NULL;
    const bnp_status status = create_chain(setting, &chain);
    CHECK((chain != NULL) == (status == BNP_OK));
    bnp_chain_free(chain);
    return status;
}

enum {
    KAPPA = 3, /* positions in the base measure of `full` */
    DF,
    SCALE,
};

TEST(multivariate_priors_out_of_range_are_refused)
{
    const struct {
        size_t position;
        bnp_parameter prior;
    } faults[] = {
        {2, fixed(NAN)},
        {1, learnt(0, 0)},
        {KAPPA, fixed(0)},
        {KAPPA, learnt(-1, 1)},
        {DF, fixed(2)},
        {DF, fixed(1e10)},
        {DF, learnt(1, 1e-9)},
        {SCALE, fixed(1)},
        {SCALE + 2, fixed(1)},
        {SCALE + 5, learnt(4, 1)},
        {SCALE + 5, learnt(3, NAN)},
    };
    for (size_t k = 0; k < LENGTH(faults); k++) {
        const scenario setting = widened(make_scenario(1, 4), full, 0);
        describe_case("fault %zu", k);
        setting.other_base[faults[k].position] = faults[k].prior;
        CHECK(status_of(&setting) == BNP_ERROR_MODEL);
    }
    const scenario setting = widened(make_scenario(1, 4), diagonal, 0);
    setting.other_base[2 * N_BASE_PARAMETERS + BASE_SCALE] = fixed(0);
    CHECK(status_of(&setting) == BNP_ERROR_MODEL);
}

TEST(multivariate_scales_must_be_positive_definite_or_wishart)
{
    const scenario setting = widened(make_scenario(1, 4), full, 0);
    bnp_parameter *scale = setting.other_base + SCALE;
    scale[0] = scale[2] = scale[5] = learnt(1, 1); /* two degrees of freedom are too few */
    CHECK(status_of(&setting) == BNP_ERROR_MODEL);
    scale[0] = scale[2] = scale[5] = fixed(1);
    const double correlations[] = {0.99, 1, -1.5, NAN};
    for (size_t k = 0; k < LENGTH(correlations); k++) {
        scale[3] = fixed(correlations[k]);
        CHECK(status_of(&setting) == (k == 0 ? BNP_OK : BNP_ERROR_MODEL));
    }
}

TEST(multivariate_dimensions_out_of_range_are_refused)
{
    const bnp_kernel_choice kernels[] = {{full.family, 0},
                                         {full.family, BNP_MOST_DIMENSIONS + 1},
                                         {diagonal.family, 0},
                                         {diagonal.family, BNP_MOST_DIAGONAL_DIMENSIONS + 1},
                                         {BNP_GAUSSIAN, 2}};
    scenario setting = make_scenario(1, 4);
    for (size_t k = 0; k < LENGTH(kernels); k++) {
        setting.kernel = kernels[k];
        CHECK(bnp_kernel_n_parameters(kernels[k]) == 0 && status_of(&setting) == BNP_ERROR_MODEL);
    }
}

TEST(multivariate_values_out_of_range_are_refused_in_the_last_column)
{
    const double faults[] = {NAN, INFINITY, -INFINITY, -2 * BNP_LARGEST_VALUE};
    for (unsigned k = 0; k < BLOCKED * LENGTH(faults); k++) {
        const scenario setting = widened(make_scenario(1, 4), full, k % BLOCKED);
        setting.values[2 * (k & BORROWED ? setting.borrowed_stride : 4) + 3] = faults[k / BLOCKED];
        CHECK(status_of(&setting) == BNP_ERROR_DATA);
    }
}

TEST(multivariate_rows_take_no_edges_and_borrowed_ones_no_counts)
{
    const scenario valid = widened(make_scenario(1, 4), full, BORROWED);
    scenario spoilt[] = {valid, valid, valid};
    spoilt[0].borrowed_stride--;
    spoilt[1].counts = (double[]){1, 1, 2, 1};
    lay_edges(&spoilt[2], 1);
    CHECK(status_of(&valid) == BNP_OK);
    CHECK(status_of(&spoilt[0]) == BNP_ERROR_DATA);
    CHECK(status_of(&spoilt[1]) == BNP_ERROR_DATA);
    CHECK(status_of(&spoilt[2]) == BNP_ERROR_ARGUMENT);
}
