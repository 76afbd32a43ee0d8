/* Reassigns the pool's rows among the persistent atoms, one multinomial draw per cell.
 *
 * This is the conditional law of those rows given the marks, so the cost does not depend on the
 * counts and nothing is truncated. Transient clusters keep their rows for this sweep; new clusters
 * arise from the empty persistent atoms. */
#include <string.h>

#include "mixture/chain.h"
#include "random/variates.h"

/* Sets each column's chance of a row of the cell, up to a factor, and returns their sum. */
static double weigh_by_footprints(const bnp_chain *chain, size_t group, const bnp_cell *cell,
                                  const double *weights, double *chances)
{
    const bnp_pool *pool = &chain->scratch.pool;
    const size_t n_columns = bnp_pool_n_columns(pool, group);
    double total = 0;
    for (size_t column = 0; column < n_columns; column++) {
        const bnp_footprint *footprint = &pool->footprints[bnp_pool_atom_of(pool, group, column)];
        total += chances[column] =
            weights[column] * bnp_footprint_mass(footprint, cell, chain->simd);
    }
    return total;
}

/* For a cell so far from every atom that its chances underflow. */
static void weigh_by_logarithms(bnp_chain *chain, size_t group, const bnp_cell *cell,
                                const double *weights, double *chances)
{
    const bnp_pool *pool = &chain->scratch.pool;
    const double *edges = chain->observations.edges;
    const size_t n_columns = bnp_pool_n_columns(pool, group);
    for (size_t column = 0; column < n_columns; column++) {
        const double *atom =
            pool->atoms + bnp_pool_atom_of(pool, group, column) * chain->kernel->atom_size;
        chances[column] = log(weights[column]) + chain->kernel->intervals->log_mass(
                                                     atom, edges[cell->first], edges[cell->end]);
    }
    bnp_normalise_log_weights(chances, n_columns);
    chain->work += 200 * (double)n_columns;
}

/* One binomial draw per column. `sums` is scratch space. */
static bnp_status share_out(bnp_chain *chain, size_t group, uint32_t cell, const double *chances,
                            double *sums)
{
    const bnp_pool *pool = &chain->scratch.pool;
    const size_t n_columns = bnp_pool_n_columns(pool, group);
    double sum = 0;
    for (size_t column = 0; column < n_columns; column++) {
        sums[column] = sum += chances[column];
    }
    double left = pool->cell_rows[cell];
    for (size_t column = n_columns; column-- > 0 && left > 0;) {
        if (chances[column] == 0) {
            continue;
        }
        const double rows = bnp_random_binomial(&chain->rng, left, chances[column] / sums[column]);
        if (rows > 0) {
            const int32_t slot = pool->slots[bnp_pool_atom_of(pool, group, column)];
            BNP_TRY(bnp_holdings_append(&chain->holdings, (bnp_holding){slot, cell, rows}));
            left -= rows;
            chain->work += 100;
        }
    }
    chain->work += 10 * (double)n_columns;
    return BNP_OK;
}

/* Rows that have just come into use may lie where no atom is. This is warm-up, not a move. */
static bnp_status open_cluster_for(bnp_chain *chain, size_t group, uint32_t cell)
{
    bnp_partition *partition = &chain->partition;
    const bnp_cell *range = &chain->observations.cells[cell];
    const double *edges = chain->observations.edges;
    int32_t slot;
    BNP_TRY(bnp_partition_open(
        partition, bnp_urns_has_own(&chain->urns) ? bnp_own_urn(group) : BNP_SHARED_URN, &slot));
    const double value = bnp_value_within(edges[range->first], edges[range->end], &chain->rng);
    chain->kernel->tally(chain->kernel, (bnp_rows){&value, 1, 1}, &slot, partition->stats);
    chain->kernel->typical_atom(chain->kernel, chain->base, bnp_partition_stats(partition, slot),
                                bnp_partition_atom(partition, slot));
    return bnp_holdings_append(&chain->holdings,
                               (bnp_holding){slot, cell, chain->scratch.pool.cell_rows[cell]});
}

static bnp_status allocate_group(bnp_chain *chain, size_t group)
{
    const double unexplained = 1e-6; /* expected rows */
    const bnp_observations *observations = &chain->observations;
    const bnp_pool *pool = &chain->scratch.pool;
    const size_t n_columns = bnp_pool_n_columns(pool, group);
    double *weights = pool->column_numbers;
    double *chances = weights + n_columns;
    bnp_pool_cover(chain, bnp_own_urn(group), true);
    for (size_t column = 0; column < n_columns; column++) {
        weights[column] = bnp_pool_weight_of(pool, group, column);
    }
    for (size_t i = observations->cell_starts[group]; i < observations->cell_starts[group + 1];
         i++) {
        const bnp_cell *cell = &observations->cells[i];
        if (pool->cell_rows[i] == 0) {
            continue;
        }
        const double total = weigh_by_footprints(chain, group, cell, weights, chances);
        if (chain->sweeps == 0 && total < unexplained) {
            BNP_TRY(open_cluster_for(chain, group, (uint32_t)i));
            continue;
        }
        if (total < BNP_TINY_TOTAL) {
            weigh_by_logarithms(chain, group, cell, weights, chances);
        }
        BNP_TRY(share_out(chain, group, (uint32_t)i, chances, chances + n_columns));
    }
    return BNP_OK;
}

/* Moves `position` on to the next group's holdings in `old`. */
static bnp_status keep_transient(bnp_chain *chain, size_t group, const bnp_holdings *old,
                                 size_t *position)
{
    const size_t end = chain->observations.cell_starts[group + 1];
    for (; *position < old->count && old->items[*position].cell < end; ++*position) {
        if (bnp_partition_is_transient(&chain->partition, old->items[*position].slot)) {
            BNP_TRY(bnp_holdings_append(&chain->holdings, old->items[*position]));
        }
    }
    return BNP_OK;
}

static void tally_holdings(bnp_partition *partition, size_t group, const void *context)
{
    const bnp_chain *chain = context;
    const size_t *starts = chain->scratch.holding_starts;
    for (size_t i = starts[group]; i < starts[group + 1]; i++) {
        const bnp_holding *holding = &chain->holdings.items[i];
        partition->tallies[(size_t)holding->slot * chain->kernel->stats_size] += holding->rows;
    }
}

bnp_status bnp_chain_recount_cells(bnp_chain *chain)
{
    const bnp_holdings *holdings = &chain->holdings;
    size_t position = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const size_t end = chain->observations.cell_starts[group + 1];
        while (position < holdings->count && holdings->items[position].cell < end) {
            position++;
        }
        chain->scratch.holding_starts[group + 1] = position;
    }
    return bnp_partition_recount_by(&chain->partition, tally_holdings, chain);
}

/* Gives each small cluster the full statistics of exact values, drawn from its atom. */
static void impute_small_clusters(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    const bnp_kernel *kernel = chain->kernel;
    const double *edges = chain->observations.edges;
    for (size_t i = 0; i < chain->holdings.count; i++) {
        const bnp_holding *holding = &chain->holdings.items[i];
        const bnp_cell *cell = &chain->observations.cells[holding->cell];
        const bool small =
            bnp_partition_size(partition, holding->slot) <= BNP_LARGEST_IMPUTED_CLUSTER;
        for (size_t left = small ? (size_t)holding->rows : 0; left > 0; left--) {
            const double value =
                kernel->intervals->draw_within(bnp_partition_atom(partition, holding->slot),
                                               edges[cell->first], edges[cell->end], &chain->rng);
            kernel->tally(kernel, (bnp_rows){&value, 1, 1}, &holding->slot, partition->tallies);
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

bnp_status bnp_chain_allocate_cells(bnp_chain *chain)
{
    BNP_TRY(bnp_pool_gather(chain, BNP_ALL_URNS));
    bnp_pool_cover(chain, BNP_SHARED_URN, true);
    const bnp_holdings old = chain->holdings;
    chain->holdings = chain->scratch.holdings;
    chain->scratch.holdings = old;
    chain->holdings.count = 0;
    size_t position = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        BNP_TRY(keep_transient(chain, group, &old, &position));
        BNP_TRY(allocate_group(chain, group));
    }
    BNP_TRY(bnp_chain_recount_cells(chain));
    impute_small_clusters(chain);
    return BNP_OK;
}
