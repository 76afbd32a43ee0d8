/* The regression's part of a sweep, and its draws of each row's regime and exact value. */
#include <string.h>

#include "base/parameter.h"
#include "mixture/regression/regression.h"

/* A value whose interval is narrower than this, in standard deviations, hardly moves. So it is
 * drawn in only some of the sweeps. */
static const double narrow_interval = 0.2, chance_if_narrow = 0.1;
static const double chance_of_summing = 0.5, wild_value = 30;

bnp_row_tile bnp_next_tile(const bnp_chain *chain, size_t group, bnp_row_tile tile)
{
    const bnp_partition *partition = &chain->partition;
    const size_t next = tile.first + tile.count;
    const bool goes_on = group == SIZE_MAX && !bnp_observations_are_partial(&chain->observations);
    const size_t last = group == SIZE_MAX ? partition->n_groups - 1 : group;
    for (size_t g = group == SIZE_MAX ? tile.group : group; g <= last; g++) {
        const size_t start = partition->groups[g].first_row;
        const size_t first = next > start ? next : start;
        const size_t end = start + partition->occupancy.rows[g];
        if (first < end) {
            return (bnp_row_tile){
                g, first, bnp_min_size(BNP_TILE, (goes_on ? partition->n_rows : end) - first)};
        }
    }
    return (bnp_row_tile){0};
}

/* Rows that have just come into use have no atom, and are taken to have standard errors. */
static void read_atoms(bnp_chain *chain, size_t group)
{
    const bnp_regression_state *self = chain->regression;
    const bnp_partition *partition = &chain->partition;
    const bnp_group *members = &partition->groups[group];
    double standard[] = {0, 1};
    double *by_slot = members->n_parts > 0 ? chain->scratch.numbers : standard;
    memcpy(by_slot, standard, sizeof standard);
    for (size_t part = 0; part < members->n_parts; part++) {
        double *moments = by_slot + 2 * (size_t)members->part_slots[part];
        chain->kernel->moments(chain->kernel,
                               bnp_chain_atom(chain, group, members->part_slots[part]), moments,
                               moments + 1);
        moments[1] = 1 / moments[1];
    }
    const size_t end = members->first_row + partition->occupancy.rows[group];
    for (size_t row = members->first_row; row < end; row++) {
        self->means[row] = by_slot[2 * (size_t)partition->labels[row]];
        self->precisions[row] = by_slot[2 * (size_t)partition->labels[row] + 1];
    }
}

/* Sets a predictor to the sum over the common coefficients, or adds that over a group's own. */
static void predict(bnp_chain *chain, size_t predictor, size_t group)
{
    const bnp_regression_state *self = chain->regression;
    const double *coefficients = bnp_coefficients_of(self, group, predictor);
    const size_t count = group == SIZE_MAX ? self->model.n_columns : self->model.n_group_columns;
    double *sum = chain->scratch.tiles;
    BNP_FOR_EACH_TILE (tile, chain, group) {
        double *values = self->predictors[predictor] + tile.first;
        const size_t size = tile.count * sizeof(double);
        group == SIZE_MAX ? memset(sum, 0, size) : memcpy(sum, values, size);
        for (size_t column = 0; column < count; column++) {
            if (coefficients[column] != 0) {
                chain->simd->add_scaled(bnp_basis_column(chain, column) + tile.first, tile.count,
                                        coefficients[column], sum);
                chain->work += 0.2 * (double)tile.count;
            }
        }
        memcpy(values, sum, size);
    }
}

void bnp_invert_spreads(const bnp_chain *chain, bnp_row_tile tile, size_t regime, double *out)
{
    const bnp_regression_state *self = chain->regression;
    double *const *logs = self->predictors + BNP_LOG_SPREAD;
    if (regime == SIZE_MAX && self->model.n_regimes > 1) {
        for (size_t i = 0, row = tile.first; i < tile.count; i++, row++) {
            out[i] = -logs[(size_t)BNP_PREDICTOR_KINDS * self->regimes[row]][row];
        }
    } else {
        memset(out, 0, tile.count * sizeof *out);
        chain->simd->add_scaled(logs[regime == SIZE_MAX ? 0 : BNP_PREDICTOR_KINDS * regime] +
                                    tile.first,
                                tile.count, -1, out);
    }
    chain->simd->exp(out, tile.count);
}

static void draw_regimes(bnp_chain *chain, bnp_row_tile tile)
{
    const bnp_regression_state *self = chain->regression;
    double logs[BNP_MOST_REGIMES * BNP_TILE_STRIDE] = {0};
    double ones[BNP_MOST_REGIMES];
    bnp_columns columns = {self->model.n_regimes, ones, logs};
    double *line = chain->scratch.tiles;
    for (size_t r = 0; r < columns.count; r++) {
        double *const *own = self->predictors + BNP_PREDICTOR_KINDS * r;
        ones[r] = 1;
        bnp_invert_spreads(chain, tile, r, line);
        for (size_t i = 0, row = tile.first; i < tile.count; i++, row++) {
            const double gap = (self->y[row] - own[BNP_CENTRE][row]) * line[i] - self->means[row];
            logs[r * BNP_TILE_STRIDE + i] = own[BNP_LOG_ODDS][row] - own[BNP_LOG_SPREAD][row] -
                                            0.5 * self->precisions[row] * gap * gap;
        }
    }
    int32_t picks[BNP_TILE];
    bnp_columns_subtract_peaks(chain->simd, &(bnp_columns *){&columns}, 1, tile.count, line);
    chain->simd->uniforms(&chain->wide_rng, tile.count, line);
    chain->simd->pick_columns(&columns, tile.count, line, picks, line + BNP_TILE_STRIDE);
    for (size_t i = 0; i < tile.count; i++) {
        self->regimes[tile.first + i] = (uint8_t)picks[i];
    }
    chain->work += (double)(tile.count * 5 * columns.count);
}

static void find_errors(bnp_chain *chain, bnp_row_tile tile, double narrowest)
{
    const bnp_regression_state *self = chain->regression;
    double *inverses = chain->scratch.tiles;
    bnp_invert_spreads(chain, tile, SIZE_MAX, inverses);
    for (size_t i = 0, row = tile.first; i < tile.count; i++, row++) {
        const double centre = bnp_centre_of_row(self, row);
        const double precision = self->precisions[row] * inverses[i] * inverses[i];
        const double width = self->imputed == NULL ? 0 : self->upper[row] - self->lower[row];
        if (self->imputed != NULL && width * width * precision > narrowest * narrowest) {
            self->imputed[row] =
                bnp_random_within(&chain->rng, centre + self->means[row] / inverses[i], precision,
                                  self->lower[row], self->upper[row]);
            chain->work += 30;
        }
        const double error = (self->y[row] - centre) * inverses[i];
        self->errors[row] =
            fabs(error) < BNP_LARGEST_VALUE ? error : copysign(BNP_LARGEST_VALUE, error);
    }
    chain->work += 8 * (double)tile.count;
}

static bool is_of_odds(const bnp_regression_state *self, size_t block)
{
    return self->model.blocks[block].predictor % BNP_PREDICTOR_KINDS == BNP_LOG_ODDS;
}

/* Until a wild value has a cluster to itself, it would drag the coefficients too far to return. */
static bool waits_for_errors(const bnp_chain *chain)
{
    return chain->sweeps < BNP_SETTLING_SWEEPS / 2 &&
           !bnp_are_within(chain->regression->y, chain->partition.n_rows, wild_value);
}

void bnp_regression_begin_sweep(bnp_chain *chain)
{
    bnp_regression_state *self = chain->regression;
    const size_t n_groups = chain->partition.n_groups;
    for (size_t group = 0; group < n_groups; group++) {
        read_atoms(chain, group);
    }
    for (size_t predictor = 0; predictor < self->n_predictors; predictor++) {
        predict(chain, predictor, SIZE_MAX);
        for (size_t group = 0; self->n_own > 0 && group < n_groups; group++) {
            predict(chain, predictor, group);
        }
    }
    if (self->model.n_regimes > 1) {
        BNP_FOR_EACH_TILE (tile, chain, SIZE_MAX) {
            draw_regimes(chain, tile);
        }
    }
    self->will_sum_atoms =
        chain->sweeps >= BNP_SETTLING_SWEEPS && bnp_rng_uniform(&chain->rng) < chance_of_summing;
    const bool waits = waits_for_errors(chain);
    for (size_t b = 0; bnp_chain_has_placed_rows(chain) && !waits && b < self->model.n_blocks;
         b++) {
        if (!self->will_sum_atoms || is_of_odds(self, b)) {
            bnp_regression_update_block(chain, b);
        }
    }
    if (!waits && *self->shift > 0) {
        bnp_regression_update_shifts(chain);
    }
    const double narrowest = bnp_rng_uniform(&chain->rng) < chance_if_narrow ? 0 : narrow_interval;
    BNP_FOR_EACH_TILE (tile, chain, SIZE_MAX) {
        find_errors(chain, tile, narrowest);
    }
}

static bool applies(const bnp_chain *chain)
{
    return chain->regression != NULL && chain->regression->will_sum_atoms;
}

/* The rows of the persistent atoms are then reassigned, which completes the step. */
static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    bnp_regression_state *self = chain->regression;
    BNP_TRY(bnp_regression_release_rows(chain));
    self->sums_atoms = true;
    for (size_t b = 0; b < self->model.n_blocks; b++) {
        if (!is_of_odds(self, b)) {
            bnp_regression_update_block(chain, b);
        }
    }
    self->sums_atoms = false;
    BNP_FOR_EACH_TILE (tile, chain, SIZE_MAX) {
        find_errors(chain, tile, INFINITY);
    }
    return BNP_OK;
}

const bnp_move bnp_move_regress = {.applies = applies, .run = run};
