/* Reassigns every row by the exact urn weights, most of them in parallel. Nothing is truncated.
 *
 * Rows choose among the persistent atoms (see mark.c) independently. Transient clusters follow the
 * urn weights of law.h, row by row, divided by 1 + g for an old cluster and by (1 + g)^(1 - sigma)
 * for a new one. Large clusters are nearly always persistent, and g = 0 is the plain urn sampler.
 *
 * This leaves the law of the partition and the atoms, given u and the mass, invariant. It departs
 * from the weights that Lijoi, Nipoti and Pruenster print, which are exact only at z = 0 and 1. */
#include "mixture/urns/urns.h"
#include "random/variates.h"

static const double highest_log_density = 600;
static const double huge_total = 1e150;
static const double always_an_exception = -1; /* in place of a row's uniform */

enum {
    NEW_CLUSTER = 0 /* the first transient column */
};

typedef struct {
    bnp_chain *chain;
    bnp_urn_state *state;
    size_t group;
    bnp_rows rows;
    int32_t *labels;
    double *totals;   /* of the persistent weights */
    double *uniforms; /* that decide between persistent and transient */
    int32_t *picks;   /* among the persistent columns */
    double *peaks; /* that each row's log densities are taken relative to, if the kernel needs it */
} tile;

static bnp_status append_column(tile *at, bnp_cluster_columns *set, int32_t slot, double weight,
                                double **values)
{
    bnp_columns *columns = &set->columns;
    if (columns->count == set->capacity) {
        const size_t old = set->capacity;
        const size_t capacity = bnp_roomy(old);
        BNP_TRY(BNP_GROW_IN(&at->chain->arena, set->slots, old, capacity));
        BNP_TRY(BNP_GROW_IN(&at->chain->arena, columns->weights, old, capacity));
        BNP_TRY(BNP_GROW_IN(&at->chain->arena, columns->values, old * BNP_TILE_STRIDE,
                            capacity * BNP_TILE_STRIDE));
        set->capacity = capacity;
    }
    set->slots[columns->count] = slot;
    columns->weights[columns->count] = weight;
    *values = columns->values + columns->count++ * BNP_TILE_STRIDE;
    return BNP_OK;
}

static double weight_of(const tile *at, int32_t slot)
{
    const bnp_chain *chain = at->chain;
    const bnp_cluster *cluster = &chain->partition.clusters[slot];
    const double scale = bnp_urns_scale(&at->state->urns, cluster->owner, at->group);
    if (cluster->jump != BNP_TRANSIENT) {
        return scale * cluster->jump;
    }
    const double size = bnp_partition_size(&chain->partition, slot);
    return scale * (size - chain->levy.sigma) / (1 + chain->marking.reach);
}

static double new_shared_rate(const bnp_chain *chain, size_t group)
{
    return bnp_urns_of(chain)->scales[group] * bnp_urns_of(chain)->rates[BNP_SHARED_URN];
}

static double new_rate(const bnp_chain *chain, size_t group)
{
    return new_shared_rate(chain, group) + bnp_urns_of(chain)->rates[bnp_own_urn(group)];
}

static double new_weight(const bnp_chain *chain, size_t group)
{
    return new_rate(chain, group) * chain->marking.unmarked_per_rate;
}

/* Appends a cluster's column, with log densities from row `start` on. */
static bnp_status add_cluster_column(tile *at, int32_t slot, size_t start, double **values)
{
    bnp_chain *chain = at->chain;
    const bool transient = bnp_partition_is_transient(&chain->partition, slot);
    BNP_TRY(append_column(
        at, transient ? &at->state->transient_columns : &at->state->persistent_columns, slot,
        weight_of(at, slot), values));
    const bnp_rows rows = bnp_rows_slice(at->rows, start, at->rows.count - start);
    chain->kernel->log_density(chain->kernel, bnp_partition_atom(&chain->partition, slot), rows,
                               *values + start);
    chain->work += chain->kernel->row_cost * (double)rows.count;
    return BNP_OK;
}

/* Leaves log densities in the persistent columns, and densities in the transient ones. */
static bnp_status fill_columns(tile *at)
{
    bnp_chain *chain = at->chain;
    bnp_columns *sets[] = {&at->state->transient_columns.columns,
                           &at->state->persistent_columns.columns};
    sets[0]->count = sets[1]->count = 0;
    double *values;
    BNP_TRY(append_column(at, &at->state->transient_columns, BNP_NO_SLOT,
                          new_weight(chain, at->group), &values));
    chain->kernel->log_prior_predictive(chain->kernel, chain->base, at->rows, values);
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_SHARED_URN) {
        BNP_TRY(add_cluster_column(at, slot, 0, &values));
    }
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, bnp_own_urn(at->group)) {
        BNP_TRY(add_cluster_column(at, slot, 0, &values));
    }
    if (at->peaks != NULL) {
        bnp_columns_subtract_peaks(chain->simd, sets, 2, at->rows.count, at->peaks);
    }
    for (size_t j = 0; j < sets[0]->count; j++) {
        chain->simd->exp(sets[0]->values + j * BNP_TILE_STRIDE, at->rows.count);
    }
    return BNP_OK;
}

/* For a cluster that a row has just opened. Later rows that it suits far better than their peaks
 * get a total so large that they are placed by logarithms. */
static bnp_status add_late_column(tile *at, int32_t slot, size_t row)
{
    const size_t start = row - row % BNP_PADDING;
    double *values;
    BNP_TRY(add_cluster_column(at, slot, start, &values));
    for (size_t i = start; at->peaks != NULL && i < bnp_padded(at->rows.count); i++) {
        const double relative = values[i] - at->peaks[i];
        values[i] = relative < highest_log_density ? relative : highest_log_density;
    }
    at->chain->simd->exp(values + start, at->rows.count - start);
    return BNP_OK;
}

/* Only the count of a transient cluster's statistics is kept up to date during the sweep. */
static void resize_transient(tile *at, size_t column, double difference)
{
    bnp_partition *partition = &at->chain->partition;
    bnp_cluster_columns *transient = &at->state->transient_columns;
    const int32_t slot = transient->slots[column];
    double *size = bnp_partition_stats(partition, slot);
    *size += difference;
    if (*size > 0) {
        transient->columns.weights[column] = weight_of(at, slot);
    } else {
        transient->columns.weights[column] = 0;
        transient->slots[column] = BNP_NO_SLOT;
        bnp_partition_close(partition, slot);
    }
}

static void leave_transient(tile *at, size_t row)
{
    size_t column = 1;
    while (at->state->transient_columns.slots[column] != at->labels[row]) {
        column++;
    }
    resize_transient(at, column, -1);
}

static bnp_status open_transient(tile *at, size_t row)
{
    bnp_chain *chain = at->chain;
    bnp_partition *partition = &chain->partition;
    const double shared = new_shared_rate(chain, at->group);
    const bool in_shared = !chain->sharing->allows(chain, bnp_own_urn(at->group)) ||
                           bnp_rng_uniform(&chain->rng) * new_rate(chain, at->group) < shared;
    BNP_TRY(bnp_partition_open(partition, in_shared ? BNP_SHARED_URN : bnp_own_urn(at->group),
                               &at->labels[row]));
    const int32_t slot = at->labels[row];
    partition->clusters[slot].jump = BNP_TRANSIENT;
    chain->kernel->tally(chain->kernel, bnp_rows_slice(at->rows, row, 1), &slot, partition->stats);
    chain->kernel->draw_atom(chain->kernel, chain->base, bnp_partition_stats(partition, slot),
                             &chain->rng, bnp_partition_atom(partition, slot));
    chain->work += chain->kernel->cluster_cost;
    return add_late_column(at, slot, row);
}

static bnp_status join_transient(tile *at, size_t row, size_t column)
{
    if (column == NEW_CLUSTER) {
        return open_transient(at, row);
    }
    at->labels[row] = at->state->transient_columns.slots[column];
    resize_transient(at, column, 1);
    return BNP_OK;
}

static double log_weight_at(const tile *at, size_t row, const bnp_cluster_columns *set,
                            size_t column)
{
    const bnp_chain *chain = at->chain;
    const int32_t slot = set->slots[column];
    const bnp_rows one = bnp_rows_slice(at->rows, row, 1);
    double log_density[BNP_PADDING];
    if (slot == BNP_NO_SLOT) {
        chain->kernel->log_prior_predictive(chain->kernel, chain->base, one, log_density);
    } else {
        chain->kernel->log_density(chain->kernel, bnp_partition_atom(&chain->partition, slot), one,
                                   log_density);
    }
    return log(set->columns.weights[column]) + log_density[0];
}

/* For a row so far from every atom that its weights underflow, or so near that they overflow. */
static bnp_status place_by_logarithms(tile *at, size_t row)
{
    bnp_chain *chain = at->chain;
    const bnp_cluster_columns *transient = &at->state->transient_columns;
    const bnp_cluster_columns *persistent = &at->state->persistent_columns;
    const size_t n_transient = transient->columns.count;
    const size_t count = n_transient + persistent->columns.count;
    BNP_TRY(bnp_chain_reserve_slots(chain));
    double *log_weights = chain->scratch.numbers;
    for (size_t j = 0; j < count; j++) {
        log_weights[j] = j < n_transient ? log_weight_at(at, row, transient, j)
                                         : log_weight_at(at, row, persistent, j - n_transient);
    }
    const size_t chosen = bnp_random_category(&chain->rng, log_weights, count);
    if (chosen < n_transient) {
        return join_transient(at, row, chosen);
    }
    at->labels[row] = persistent->slots[chosen - n_transient];
    return BNP_OK;
}

/* For a row that leaves or joins a transient cluster. */
static bnp_status place_exception(tile *at, size_t row)
{
    bnp_chain *chain = at->chain;
    const bnp_columns *columns = &at->state->transient_columns.columns;
    double uniform = at->uniforms[row];
    if (uniform == always_an_exception) {
        leave_transient(at, row);
        uniform = bnp_rng_uniform(&chain->rng);
    }
    const double *values = columns->values + row;
    double total = at->totals[row];
    for (size_t j = 0; j < columns->count; j++) {
        total += columns->weights[j] * values[j * BNP_TILE_STRIDE];
    }
    chain->work += 100 + 8 * (double)columns->count;
    if (total < BNP_TINY_TOTAL || total > huge_total) {
        return place_by_logarithms(at, row);
    }
    double remaining = uniform * total;
    for (size_t j = 0; j < columns->count; j++) {
        remaining -= columns->weights[j] * values[j * BNP_TILE_STRIDE];
        if (remaining < 0) {
            return join_transient(at, row, j);
        }
    }
    if (at->totals[row] == 0) { /* rounding carried it past the last column */
        return place_by_logarithms(at, row);
    }
    at->labels[row] = at->state->persistent_columns.slots[at->picks[row]];
    return BNP_OK;
}

static void draw_persistent_picks(tile *at)
{
    bnp_chain *chain = at->chain;
    const size_t n = at->rows.count;
    chain->simd->uniforms(&chain->wide_rng, n, at->uniforms);
    chain->simd->pick_columns(&at->state->persistent_columns.columns, n, at->uniforms, at->picks,
                              at->totals);
    chain->simd->uniforms(&chain->wide_rng, n, at->uniforms);
    if (at->state->transient_columns.columns.count > 1) {
        for (size_t row = 0; row < n; row++) {
            if (bnp_partition_is_transient(&chain->partition, at->labels[row])) {
                at->uniforms[row] = always_an_exception;
            }
        }
    }
}

static bnp_status place_rows(bnp_chain *chain, size_t group, bnp_rows rows, int32_t *labels)
{
    int32_t picks[BNP_TILE];
    bnp_urn_state *state = bnp_urn_state_of(chain);
    tile at = {chain, state, group, rows, labels, .totals = chain->scratch.tiles, .picks = picks};
    at.uniforms = at.totals + BNP_TILE_STRIDE;
    at.peaks = chain->kernel->needs_peaks ? at.uniforms + BNP_TILE_STRIDE : NULL;
    BNP_TRY(fill_columns(&at));
    draw_persistent_picks(&at);
    const int32_t *slots = state->persistent_columns.slots;
    for (size_t row = 0; row < rows.count; row++) {
        const size_t exception = chain->simd->find_exception(&state->transient_columns.columns, row,
                                                             rows.count, at.uniforms, at.totals);
        for (; row < exception; row++) {
            labels[row] = slots[picks[row]];
        }
        if (row < rows.count) {
            BNP_TRY(place_exception(&at, row));
        }
    }
    chain->work += (4 + 4 * chain->kernel->row_cost) * (double)rows.count;
    return BNP_OK;
}

bnp_status bnp_urns_allocate_rows(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        const size_t end = first + partition->occupancy.rows[group];
        for (size_t row = first; row < end; row += BNP_TILE) {
            const bnp_rows rows =
                bnp_partition_rows(partition, row, bnp_min_size(BNP_TILE, end - row));
            BNP_TRY(place_rows(chain, group, rows, partition->labels + row));
        }
    }
    return bnp_partition_recount(partition);
}

/* Gives each small cluster the full statistics of exact values, drawn from its atom. */
static void impute_small_clusters(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    const bnp_kernel *kernel = chain->kernel;
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        const bnp_cell_count *item = &chain->cell_counts.items[i];
        if (bnp_partition_size(partition, item->slot) <= BNP_LARGEST_IMPUTED_CLUSTER) {
            bnp_chain_tally_imputed(chain, item, bnp_partition_atom(partition, item->slot));
        }
    }
    const size_t bytes = kernel->stats_size * sizeof(double);
    for (int32_t slot = 0; slot < (int32_t)partition->capacity; slot++) {
        double *tally = partition->tallies + (size_t)slot * kernel->stats_size;
        if (tally[0] > 0) {
            memcpy(bnp_partition_stats(partition, slot), tally, bytes);
            memset(tally, 0, bytes);
        }
    }
}

/* With odds above 0, rows go in parallel blocks, and only some are offered a new cluster. */
static bnp_status run(bnp_chain *chain, const double *settings)
{
    if (chain->observations.in_cells) {
        BNP_TRY(bnp_chain_allocate_cells(chain));
        impute_small_clusters(chain);
        return BNP_OK;
    }
    const bnp_offers offers = {.odds = *settings, .new_weight = new_weight, .place = place_rows};
    return offers.odds > 0 ? bnp_chain_allocate_blocks(chain, &offers)
                           : bnp_urns_allocate_rows(chain);
}

static void plan(bnp_workload load, double *settings)
{
    const bool is_large = load.rows >= 20000 && load.rows >= 1000 * load.n_groups;
    *settings = load.relies_on_splits && is_large ? fmin(load.rows / 500, 1e6) : 0;
}

const bnp_move bnp_urns_allocate = {.run = run, .names = {"offer_odds"}, .plan = plan};
