/* A chain's state under the model of bnpfast/regression.h.
 *
 * The chain's values are the errors. A sweep first moves the coefficients, regimes and exact values
 * given each row's atom, which gives new errors. Given those, the other moves need nothing more.
 * Some sweeps leave centres and spreads until just before the allocation, and sum that out. */
#pragma once

#include "mixture/chain.h"
#include "random/variates.h"

enum {
    BNP_MOST_PREDICTORS = BNP_MOST_REGIMES * BNP_PREDICTOR_KINDS,
    BNP_SETTLING_SWEEPS = 20, /* at each number of rows */
    BNP_MOST_STEP_COLUMNS = 2 * (BNP_MOST_BLOCK_COLUMNS + 2),
};

/* What each row of a tile adds to a log likelihood, and to its score and information in a centre
 * (at 0) and in another predictor (at 1). The weight of a pair of those is at the sum of their
 * places. */
typedef struct {
    double logs[BNP_TILE_STRIDE], scores[2][BNP_TILE_STRIDE], weights[3][BNP_TILE_STRIDE];
    double errors[BNP_TILE_STRIDE]; /* scratch */
} bnp_row_terms;

/* A group's persistent atom, and all of those. */
typedef struct {
    double mean, precision, peak;
} bnp_error_bell;

typedef struct {
    size_t first_bell;
    double information[3]; /* of one error, laid out as the weights are */
} bnp_error_law;

struct bnp_regression_state {
    bnp_regression model; /* with its own copy of the blocks */
    size_t n_predictors;
    const double *lower, *upper; /* both NULL if all values are exact */
    const double *y;             /* those exact values, or else `imputed` */

    /* All in one array, which is the end of a draw and then that of each group. */
    double *coefficients, *scales, *shift, *own;
    size_t n_shared, n_own;
    double *imputed; /* this and the rest are by row */
    uint8_t *regimes;

    /* Worked out afresh in each sweep. */
    double *predictors[BNP_MOST_PREDICTORS];
    double *means, *precisions; /* of the atoms; the precision of a released row is 0 */
    double *errors;
    bool will_sum_atoms, sums_atoms;
    BNP_LIST(bnp_error_bell) bells;
    bnp_error_law *laws; /* [n_groups + 1] */

    double *proposed[2], *proposed_coefficients; /* scratch: predictors, and each group's step */
    bnp_row_terms terms;                         /* scratch */
    size_t *block_of; /* [predictors][n_columns], or SIZE_MAX for a coefficient that stays */
};

static inline const double *bnp_basis_column(const bnp_chain *chain, size_t column)
{
    return chain->regression->model.basis + column * chain->partition.stride;
}

/* A group's coefficients for one predictor, or for SIZE_MAX those of all groups. */
static inline double *bnp_coefficients_of(const bnp_regression_state *self, size_t group,
                                          size_t predictor)
{
    return group == SIZE_MAX
               ? self->coefficients + predictor * self->model.n_columns
               : self->own + group * self->n_own + predictor * self->model.n_group_columns;
}

static inline double bnp_centre_of_row(const bnp_regression_state *self, size_t row)
{
    return self->predictors[(size_t)BNP_PREDICTOR_KINDS * self->regimes[row]][row];
}

/* Consecutive rows in use, at most BNP_TILE. */
typedef struct {
    size_t group, first, count;
} bnp_row_tile;

/* The one after `tile`, or for {0} the first, among a group's rows or for SIZE_MAX among all. The
 * latter may go on into later groups. Its count is 0 if there is none. */
bnp_row_tile bnp_next_tile(const bnp_chain *chain, size_t group, bnp_row_tile tile);

#define BNP_FOR_EACH_TILE(tile, chain, group)                                                      \
    for (bnp_row_tile tile = bnp_next_tile(chain, group, (bnp_row_tile){0}); (tile).count > 0;     \
         (tile) = bnp_next_tile(chain, group, tile))

/* rows.c: begins a sweep, and leaves the errors for the rest of it. */
void bnp_regression_begin_sweep(bnp_chain *chain);

/* Sets out to exp(-log spread) in each row's regime, or in the one given unless it is SIZE_MAX. */
void bnp_invert_spreads(const bnp_chain *chain, bnp_row_tile tile, size_t regime, double *out);

/* likelihood.c. The last two set the state's `terms`, given the values of those two predictors. */
bnp_status bnp_regression_release_rows(bnp_chain *chain);
void bnp_expand_values(bnp_chain *chain, bnp_row_tile tile, size_t regime,
                       double *const *predictors);
void bnp_expand_odds(bnp_chain *chain, bnp_row_tile tile, size_t regime, double *const *predictors);

/* shifts.c */
void bnp_regression_update_shifts(bnp_chain *chain);

/* blocks.c */
void bnp_regression_update_block(bnp_chain *chain, size_t block);

/* state.c. A draw's tables have room for the further columns. */
void bnp_regression_record(const bnp_chain *chain, bnp_draw_rows rows, const bnp_draws *draws);
void bnp_regression_archive(bnp_chain *chain, bnp_archive *archive);
