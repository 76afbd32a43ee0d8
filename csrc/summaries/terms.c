#include "summaries/terms.h"

#include <math.h>

#include "summaries/sharing.h"

/* Keeps a row's total above 0 when the atom that suits it best has a weight that underflowed. */
static const double lightest_weight = 1e-100;

static void exact_terms(const bnp_terms *terms, const double *atom, bnp_rows rows, double *out)
{
    const bnp_measure *measure = terms->measure;
    const bnp_kernel *kernel = &measure->kernel;
    if (atom == NULL) {
        kernel->log_prior_predictive(kernel, measure->remainder_base, rows, out);
    } else {
        kernel->log_density(kernel, atom, rows, out);
    }
}

/* The two tails of a narrower interval would cancel, so it counts as density times width. */
static bool is_point(double lower, double upper)
{
    return upper - lower <= 1e-9 * (1 + fabs(lower));
}

static void interval_terms(bnp_terms *terms, const double *atom, bnp_rows rows, const double *upper,
                           bool has_points, double *out)
{
    const bnp_measure *measure = terms->measure;
    const bnp_kernel_intervals *intervals = measure->kernel.intervals;
    if (atom == NULL) {
        intervals->prior_predictive_masses(measure->remainder_base, rows.values, upper, rows.count,
                                           out);
    } else {
        intervals->masses(measure->kernel.simd, atom, rows.values, upper, rows.count, out);
    }
    measure->kernel.simd->log(out, rows.count);
    if (has_points) {
        exact_terms(terms, atom, rows, terms->scratch);
        for (size_t i = 0; i < rows.count; i++) {
            out[i] = is_point(rows.values[i], upper[i]) ? terms->scratch[i] : out[i];
        }
    }
}

/* For several columns. The remainder is wide, so its density at an interval's middle will do. */
static void box_terms(const bnp_terms *terms, const double *atom, bnp_rows rows,
                      const double *upper, double *out)
{
    const bnp_kernel *kernel = &terms->measure->kernel;
    if (atom == NULL) {
        const size_t first = (size_t)(upper - terms->upper.values);
        exact_terms(terms, NULL, (bnp_rows){terms->middles + first, rows.count, rows.stride}, out);
    } else {
        kernel->log_mean_density(kernel, atom, rows, upper, out);
    }
}

static bnp_status reserve_columns(bnp_terms *terms, size_t count)
{
    if (count > terms->capacity) {
        bnp_arena *arena = &terms->measure->arena;
        terms->capacity = bnp_roomy(count);
        BNP_TRY(BNP_ALLOCATE_IN(arena, terms->columns.weights, terms->capacity));
        BNP_TRY(BNP_ALLOCATE_IN(arena, terms->columns.values, terms->capacity * BNP_TILE_STRIDE));
    }
    terms->columns.count = count;
    return BNP_OK;
}

/* A NULL atom stands for the remainder throughout this file. */
static bnp_component remainder_of(const bnp_measure *measure)
{
    return (bnp_component){.probability = bnp_measure_remainder(measure, true) +
                                          bnp_measure_remainder(measure, false)};
}

static void fill_column(bnp_terms *terms, size_t j, bnp_rows rows, const double *upper,
                        bool has_points)
{
    const bnp_measure *measure = terms->measure;
    const bnp_component component = j < bnp_measure_n_components(measure)
                                        ? bnp_measure_component(measure, j)
                                        : remainder_of(measure);
    const double *atom = component.atom;
    terms->columns.weights[j] = component.probability + lightest_weight;
    if (upper == NULL) {
        exact_terms(terms, atom, rows, bnp_terms_column(terms, j));
    } else if (terms->middles != NULL) {
        box_terms(terms, atom, rows, upper, bnp_terms_column(terms, j));
    } else {
        interval_terms(terms, atom, rows, upper, has_points, bnp_terms_column(terms, j));
    }
}

bnp_status bnp_terms_fill(bnp_terms *terms, size_t first_row, size_t n_rows, size_t omitted)
{
    const bnp_rows rows = bnp_rows_slice(terms->lower, first_row, n_rows);
    const double *upper = terms->upper.values == NULL ? NULL : terms->upper.values + first_row;
    size_t n_points = 0;
    for (size_t i = 0; upper != NULL && terms->middles == NULL && i < n_rows; i++) {
        n_points += is_point(rows.values[i], upper[i]);
    }
    BNP_TRY(reserve_columns(terms, bnp_measure_n_components(terms->measure) + 1));
    for (size_t j = 0; j < terms->columns.count; j++) {
        fill_column(terms, j, rows, n_points < n_rows ? upper : NULL, n_points > 0);
    }
    for (size_t i = 0; omitted != SIZE_MAX && i < n_rows; i++) {
        bnp_terms_column(terms, omitted)[i] = -INFINITY;
    }
    if (omitted != SIZE_MAX && terms->measure->reader->has_fixed_total) {
        terms->columns.weights[terms->columns.count - 1] += terms->columns.weights[omitted];
    }
    bnp_columns *const columns = &terms->columns;
    bnp_columns_subtract_peaks(terms->measure->kernel.simd, &columns, 1, n_rows, terms->peaks);
    for (size_t i = 0; n_points > 0 && i < n_rows; i++) {
        const double width = upper[i] - rows.values[i];
        terms->peaks[i] += width > 0 && is_point(rows.values[i], upper[i]) ? log(width) : 0;
    }
    return BNP_OK;
}

static bnp_measure_visitor copy_rows;

static bnp_status visit_tiles(bnp_measure *measure, void *context)
{
    bnp_terms *terms = context;
    if (terms->query->by_draw) {
        BNP_TRY(copy_rows(measure, terms));
    }
    const size_t *groups = terms->query->groups;
    for (size_t first = 0, end = 0; first < terms->query->n_rows; first = end) {
        const size_t limit = bnp_min_size(first + BNP_TILE, terms->query->n_rows);
        while (end < limit && groups[end] == groups[first]) {
            end++;
        }
        terms->first_row = first;
        terms->n_rows = end - first;
        terms->starts_group = first == 0 || groups[first] != groups[first - 1];
        if (terms->starts_group) {
            BNP_TRY(bnp_measure_choose_group(measure, groups[first]));
        }
        BNP_TRY(bnp_terms_fill(terms, first, end - first, SIZE_MAX));
        BNP_TRY(terms->visit(terms, terms->context));
    }
    return BNP_OK;
}

static bnp_status copy_rows(bnp_measure *measure, void *context)
{
    bnp_terms *terms = context;
    const bnp_row_query *query = terms->query;
    const size_t first = measure->draw * measure->kernel.dimension * query->n_rows;
    terms->measure = measure;
    BNP_TRY(bnp_measure_copy_rows(measure, query->lower + first, query->n_rows, &terms->lower));
    if (query->upper == NULL) {
        return BNP_OK;
    }
    BNP_TRY(bnp_measure_copy_rows(measure, query->upper + first, query->n_rows, &terms->upper));
    const size_t count = measure->kernel.dimension * terms->upper.stride;
    for (size_t i = 0; i < count; i++) {
        BNP_REQUIRE(terms->lower.values[i] <= terms->upper.values[i]);
    }
    if (measure->kernel.intervals == NULL) {
        BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, terms->middles, count));
        for (size_t i = 0; i < count; i++) {
            terms->middles[i] = 0.5 * (terms->lower.values[i] + terms->upper.values[i]);
        }
    }
    return BNP_OK;
}

bnp_status bnp_terms_for_each_tile(const bnp_posterior *posterior, const bnp_row_query *query,
                                   bnp_detail detail, bnp_tile_visitor *visit, void *context)
{
    bnp_terms terms = {.visit = visit, .context = context, .query = query};
    return bnp_for_each_draw(posterior, detail, copy_rows, visit_tiles, &terms);
}
