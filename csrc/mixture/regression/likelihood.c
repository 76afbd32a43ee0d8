/* What each row says of its predictors: given its atom, or with its choice among the persistent
 * atoms summed out. A skewed distribution is made of narrow atoms, each of which would hold its
 * rows far more tightly than the whole does. */
#include <string.h>

#include "mixture/regression/regression.h"

/* Of some errors under a group's persistent atoms: the log density, and minus its derivative. */
static void sum_atoms(bnp_chain *chain, size_t group, const double *errors, size_t count,
                      double *logs, double *pulls)
{
    const bnp_regression_state *self = chain->regression;
    const bnp_simd *simd = chain->simd;
    double *heights = chain->scratch.tiles;
    double *precisions = heights + BNP_TILE_STRIDE;
    const size_t size = bnp_padded(count) * sizeof(double);
    memset(logs, 0, size);
    memset(pulls, 0, size);
    memset(precisions, 0, size);
    const size_t first = self->laws[group].first_bell;
    const size_t end = self->laws[group + 1].first_bell;
    for (const bnp_error_bell *it = self->bells.items + first; it < self->bells.items + end; it++) {
        memset(heights, 0, size);
        simd->add_bell(errors, count, it->mean, 0.5 * it->precision, it->peak, heights);
        simd->add_scaled(heights, count, 1, logs);
        simd->add_scaled(heights, count, it->precision, precisions);
        simd->add_scaled(heights, count, it->precision * it->mean, pulls);
    }
    for (size_t i = 0; i < count; i++) {
        pulls[i] = (precisions[i] * errors[i] - pulls[i]) / (logs[i] + 1e-280);
    }
    simd->log(logs, count);
    chain->work += (double)((count + 20) * (3 + 2 * (end - first)));
}

/* By a Gauss-Hermite rule in each atom. It only shapes proposals. */
static void find_information(bnp_chain *chain, size_t group)
{
    bnp_regression_state *self = chain->regression;
    bnp_error_law *law = &self->laws[group];
    const bnp_error_bell *bells = self->bells.items + law->first_bell;
    const size_t count = 3 * bnp_min_size(law[1].first_bell - law->first_bell, BNP_TILE / 3);
    double *errors = self->terms.errors;
    for (size_t i = 0; i < count; i++) {
        errors[i] = bells[i / 3].mean + ((double)(i % 3) - 1) * sqrt(3 / bells[i / 3].precision);
    }
    sum_atoms(chain, group, errors, count, self->terms.logs, self->terms.scores[0]);
    double sums[3] = {0};
    double total = 1e-280;
    for (size_t i = 0; i < count; i++) {
        const double weight =
            (i % 3 == 1 ? 4 : 1) * bells[i / 3].peak / sqrt(bells[i / 3].precision);
        const double pull = self->terms.scores[0][i];
        sums[0] += weight * pull * pull;
        sums[1] += weight * pull * (pull * errors[i] - 1);
        sums[2] += weight * (pull * errors[i] - 1) * (pull * errors[i] - 1);
        total += weight;
    }
    for (size_t i = 0; i < 3; i++) {
        law->information[i] = sums[i] / total;
    }
}

static bnp_error_bell bell_of(const bnp_chain *chain, size_t group, int32_t slot)
{
    bnp_error_bell bell = {0};
    chain->kernel->moments(chain->kernel, bnp_chain_atom(chain, group, slot), &bell.mean,
                           &bell.precision);
    bell.precision = 1 / bell.precision;
    return bell;
}

static bnp_status list_bells(bnp_chain *chain, size_t group, size_t owner)
{
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, owner) {
        if (bnp_partition_is_persistent(&chain->partition, group, slot)) {
            bnp_error_bell bell = bell_of(chain, group, slot);
            bell.peak = chain->sharing->weight(chain, group, slot) * sqrt(bell.precision);
            BNP_TRY(BNP_APPEND(&chain->arena, chain->regression->bells, bell));
        }
    }
    return BNP_OK;
}

bnp_status bnp_regression_release_rows(bnp_chain *chain)
{
    bnp_regression_state *self = chain->regression;
    const bnp_partition *partition = &chain->partition;
    self->bells.count = 0;
    BNP_TRY(BNP_RESERVE(&chain->arena, self->bells, 1));
    for (size_t group = 0; group < partition->n_groups; group++) {
        BNP_TRY(list_bells(chain, group, BNP_COMMON));
        BNP_TRY(list_bells(chain, group, bnp_owner_of(group)));
        self->laws[group + 1].first_bell = self->bells.count;
        find_information(chain, group);
        const size_t first = partition->groups[group].first_row;
        for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
            const int32_t slot = partition->labels[row];
            const bnp_error_bell own = bnp_partition_is_persistent(partition, group, slot)
                                           ? (bnp_error_bell){0}
                                           : bell_of(chain, group, slot);
            self->means[row] = own.mean;
            self->precisions[row] = own.precision;
        }
    }
    return BNP_OK;
}

/* Replaces the terms of the errors whose rows have been released. */
static void sum_released(bnp_chain *chain, bnp_row_tile tile, bnp_row_terms *restrict out)
{
    const bnp_regression_state *self = chain->regression;
    const bnp_partition *partition = &chain->partition;
    double logs[BNP_TILE_STRIDE];
    double pulls[BNP_TILE_STRIDE];
    for (size_t group = tile.group, done = 0, count; done < tile.count; group++, done += count) {
        const size_t end = partition->groups[group].first_row + partition->occupancy.rows[group];
        const double *information = self->laws[group].information;
        count = bnp_min_size(tile.count, end - tile.first) - done;
        sum_atoms(chain, group, out->errors + done, count, logs, pulls);
        for (size_t i = done; i < done + count; i++) {
            if (self->precisions[tile.first + i] == 0) {
                out->logs[i] = logs[i - done];
                out->scores[0][i] = pulls[i - done];
                out->weights[0][i] = information[0];
                out->weights[1][i] = information[1];
                out->weights[2][i] = information[2];
            }
        }
    }
}

void bnp_expand_values(bnp_chain *chain, bnp_row_tile tile, size_t regime,
                       double *const *predictors)
{
    bnp_regression_state *self = chain->regression;
    bnp_row_terms *restrict out = &self->terms;
    const double *centres = predictors[0] + tile.first;
    const double *log_spreads = predictors[1] + tile.first;
    const double *means = self->means + tile.first;
    const double *precisions = self->precisions + tile.first;
    const double *y = self->y + tile.first;
    const uint8_t *regimes = self->regimes + tile.first;
    double *inverses = memset(out->scores[1], 0, sizeof out->scores[1]);
    chain->simd->add_scaled(log_spreads, tile.count, -1, inverses);
    chain->simd->exp(inverses, tile.count);
    for (size_t i = 0; i < tile.count; i++) {
        out->errors[i] = (y[i] - centres[i]) * out->scores[1][i];
        out->scores[0][i] = precisions[i] * (out->errors[i] - means[i]);
        out->logs[i] = -0.5 * out->scores[0][i] * (out->errors[i] - means[i]);
        out->weights[0][i] = precisions[i];
        out->weights[1][i] = precisions[i] * means[i];
        out->weights[2][i] = 2 + precisions[i] * means[i] * means[i];
    }
    if (self->sums_atoms) {
        sum_released(chain, tile, out);
    }
    for (size_t i = 0; i < tile.count; i++) { /* from the errors' terms to the values' */
        const double is_own = regimes[i] == (uint8_t)regime;
        const double inverse = is_own * out->scores[1][i];
        out->logs[i] = is_own * (out->logs[i] - log_spreads[i]);
        out->scores[1][i] = is_own * (out->scores[0][i] * out->errors[i] - 1);
        out->scores[0][i] *= inverse;
        out->weights[0][i] *= inverse * inverse;
        out->weights[1][i] *= inverse;
        out->weights[2][i] *= is_own;
    }
}

void bnp_expand_odds(bnp_chain *chain, bnp_row_tile tile, size_t regime, double *const *predictors)
{
    bnp_regression_state *self = chain->regression;
    bnp_row_terms *out = &self->terms;
    const bnp_simd *simd = chain->simd;
    const double *log_odds = predictors[1] + tile.first;
    double *odds = memcpy(out->errors, log_odds, tile.count * sizeof(double));
    simd->exp(odds, tile.count);
    double *totals = memcpy(out->logs, odds, tile.count * sizeof(double));
    for (size_t r = 0; r < self->model.n_regimes; r++) {
        if (r != regime) {
            simd->add_exp(self->predictors[BNP_PREDICTOR_KINDS * r + BNP_LOG_ODDS] + tile.first,
                          tile.count, 1, totals);
        }
    }
    for (size_t i = 0; i < tile.count; i++) {
        const double chance = odds[i] / totals[i];
        out->scores[1][i] = (self->regimes[tile.first + i] == regime) - chance;
        out->weights[2][i] = chance * (1 - chance);
    }
    simd->log(totals, tile.count);
    for (size_t i = 0; i < tile.count; i++) {
        out->logs[i] = (self->regimes[tile.first + i] == regime) * log_odds[i] - totals[i];
    }
}
