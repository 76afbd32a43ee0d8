/* Walks over draws and tiles of given rows, with each component's term in each row's likelihood. */
#pragma once

#include "summaries/measure.h"

typedef struct bnp_terms bnp_terms;
typedef bnp_status bnp_tile_visitor(bnp_terms *terms, void *context);

struct bnp_terms {
    bnp_measure *measure;
    bnp_tile_visitor *visit;
    void *context;
    const bnp_row_query *query;
    bnp_rows lower, upper;
    double *middles; /* of the intervals of a family of several columns, or NULL */

    /* The tile's rows are all of the measure's chosen group. Its columns are the components and
     * last the remainder, and hold log likelihoods less the largest of their row, which is its
     * peak. */
    size_t first_row, n_rows;
    bool starts_group;
    bnp_columns columns;
    size_t capacity;
    double peaks[BNP_TILE], totals[BNP_TILE], scratch[BNP_TILE];
};

bnp_status bnp_terms_for_each_tile(const bnp_posterior *posterior, const bnp_row_query *query,
                                   bnp_detail detail, bnp_tile_visitor *visit, void *context);

/* Refills the columns for other rows of the same group, without the component `omitted` unless
 * that is SIZE_MAX. The other weights are left as they were. */
bnp_status bnp_terms_fill(bnp_terms *terms, size_t first_row, size_t n_rows, size_t omitted);

static inline double *bnp_terms_column(const bnp_terms *terms, size_t column)
{
    return terms->columns.values + column * BNP_TILE_STRIDE;
}

static inline bool bnp_terms_can_read(const bnp_row_query *query)
{
    return query && bnp_is_array(query->groups, query->n_rows) &&
           bnp_is_array(query->lower, query->n_rows);
}
