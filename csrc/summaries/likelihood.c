/* The likelihood of given rows under each draw, with them in the data or left out.
 *
 * Take a row out, and let the state be u and the atoms and jumps that the other rows occupy. The
 * posterior of that state is its leave-one-out posterior times u A, where A is the sum of the row's
 * allocation weights. With T the integral of A over the row's value, u T has the same mean whatever
 * the value, so the leave-one-out predictive is 1 / E[T / A]. Unlike a weight built on the whole
 * random density, T / A needs no rare draw in which an outlier has no atom: a lone row's is
 * dropped. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "summaries/terms.h"

typedef struct {
    double *out;
    bool leaves_out;
    size_t first_entry;
    const double *counts;
} scorer;

/* Leaves the log likelihoods in the totals. */
static void sum_terms(bnp_terms *terms, size_t n_rows)
{
    const bnp_simd *simd = terms->measure->kernel.simd;
    memset(terms->totals, 0, bnp_padded(n_rows) * sizeof(double));
    for (size_t j = 0; j < terms->columns.count; j++) {
        simd->add_exp(bnp_terms_column(terms, j), n_rows, terms->columns.weights[j], terms->totals);
    }
    simd->log(terms->totals, n_rows);
    simd->add_scaled(terms->peaks, n_rows, 1, terms->totals);
}

static double weight_without(const bnp_terms *terms, size_t omitted)
{
    double sum = 0;
    for (size_t j = 0; j < terms->columns.count; j++) {
        sum += j == omitted ? 0 : terms->columns.weights[j];
    }
    return sum;
}

/* One of an entry's rows is alone in `component`, so its share of the mean weight is replaced. */
static bnp_status drop_lone_atom(bnp_terms *terms, size_t row, size_t component, double count,
                                 double *value)
{
    BNP_TRY(bnp_terms_fill(terms, row, 1, component));
    sum_terms(terms, 1);
    const double log_without = log(weight_without(terms, component)) - terms->totals[0];
    if (count == 1) {
        *value = -log_without;
        return BNP_OK;
    }
    BNP_TRY(bnp_terms_fill(terms, row, 1, SIZE_MAX));
    sum_terms(terms, 1);
    const double replaced = fmin(exp(*value - terms->totals[0]) / count, 1);
    *value = -bnp_log_add(log1p(-replaced) - *value, log_without - log(count));
    return BNP_OK;
}

static bnp_status score_tile(bnp_terms *terms, void *context)
{
    const scorer *self = context;
    double *out = self->out + terms->measure->draw * terms->query->n_rows;
    sum_terms(terms, terms->n_rows);
    memcpy(out + terms->first_row, terms->totals, terms->n_rows * sizeof *out);
    for (size_t j = 0; self->leaves_out && j + 1 < terms->columns.count; j++) {
        const double lone =
            bnp_measure_component(terms->measure, j).lone_entry - (double)self->first_entry;
        if (lone >= (double)terms->first_row && lone < (double)(terms->first_row + terms->n_rows)) {
            const size_t row = (size_t)lone;
            const double count = self->counts == NULL ? 1 : self->counts[row];
            BNP_TRY(drop_lone_atom(terms, row, j, count, out + row));
        }
    }
    return BNP_OK;
}

bnp_status bnp_posterior_log_likelihood(const bnp_posterior *posterior, const bnp_row_query *query,
                                        double *out)
{
    BNP_REQUIRE(bnp_terms_can_read(query) && out);
    scorer self = {0};
    self.out = out;
    return bnp_terms_for_each_tile(posterior, query, BNP_FOR_CURVES, score_tile, &self);
}

bnp_status bnp_posterior_leave_one_out(const bnp_posterior *posterior, const bnp_row_query *query,
                                       size_t first_entry, const double *counts, double *out)
{
    BNP_REQUIRE(bnp_terms_can_read(query) && out);
    for (size_t row = 0; counts != NULL && row < query->n_rows; row++) {
        BNP_REQUIRE(counts[row] >= 1 && counts[row] < INFINITY);
    }
    scorer self = {.leaves_out = true, .first_entry = first_entry, .counts = counts};
    self.out = out;
    return bnp_terms_for_each_tile(posterior, query, BNP_OCCUPIED_ONLY, score_tile, &self);
}
