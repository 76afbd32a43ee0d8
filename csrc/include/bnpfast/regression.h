/* A mixture's covariates. A row's value is
 *
 *     y = shift_g + centre_r + exp(log_spread_r) e,
 *
 * where the error e is from its group's mixture, and its *regime* r has a chance in proportion to
 * exp(log_odds_r). Those three *predictors* of each regime are linear in the columns of a basis,
 * whose first is all ones, with coefficients to which each group may add its own. The groups'
 * shifts are normal, given that they add up to 0. */
#ifndef BNPFAST_REGRESSION_H
#define BNPFAST_REGRESSION_H

#include "mixture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Predictor BNP_PREDICTOR_KINDS * r + kind is that of regime r. */
enum {
    BNP_CENTRE,
    BNP_LOG_SPREAD,
    BNP_LOG_ODDS,
    BNP_PREDICTOR_KINDS,
};
enum {
    BNP_MOST_REGIMES = 4,
    BNP_MOST_BLOCK_COLUMNS = 64,
};

/* Truncates the prior, at every row, of a log spread and of a log odds. */
#define BNP_WIDEST_LOG_SPREAD 30.0
#define BNP_WIDEST_LOG_ODDS 300.0

/* Coefficients of one predictor that are independent Normal(0, scale^2). With probability `chance`
 * log(scale) is Normal(log(median), log_sd^2), and otherwise the scale is 0.
 *
 * With a chance of 0, they stay where they start. So should the first regime's intercepts, as the
 * errors have a location and a scale already. */
typedef struct {
    size_t predictor, first, count; /* its columns */
    size_t partner; /* an earlier column that moves with it, as column 0 does; else 0 */
    bool by_group;  /* if so, these are each group's own additions */
    double chance, median, log_sd;
} bnp_coefficient_block;

typedef struct {
    size_t n_regimes, n_columns;
    size_t n_group_columns; /* the first ones, which blocks `by_group` may have */
    const double *basis;    /* [n_columns][the data's borrowed_stride], finite, and borrowed too */
    size_t n_blocks;
    const bnp_coefficient_block *blocks; /* no two share a coefficient */
    bnp_scale_prior shift; /* the shifts' standard deviation, in units of the next; it may be 0 */
    double shift_unit;
    const double *start; /* the columns that a draw gains, and then those of each group in turn */
} bnp_regression;

/* For a new chain with the kernel BNP_GAUSSIAN and borrowed values, whose mixture is then that of
 * the errors. So are any edges. After a failure the chain can only be freed.
 *
 * Each of its draws gains the columns coefficients[predictors][n_columns], scales[n_blocks] and the
 * shifts' standard deviation. Each group gains its own[predictors][n_group_columns], in which every
 * centre's first is its shift. The summaries read the tables without those columns, and take the
 * covariates as bnp_posterior's `maps`. */
bnp_status bnp_chain_regress(bnp_chain *chain, const bnp_regression *regression);

#ifdef __cplusplus
}
#endif

#endif
