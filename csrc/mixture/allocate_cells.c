/* Reassigns the rows of the persistent atoms among them, one multinomial draw per cell.
 *
 * This is the conditional law of those rows given the marks, so the cost does not depend on the
 * counts and nothing is truncated. Transient clusters keep their rows for this sweep; new clusters
 * arise from the empty persistent atoms. */
#include <string.h>

#include "mixture/chain.h"
#include "random/variates.h"

/* One group's persistent atoms, of which the common ones come first. */
typedef struct {
    bnp_chain *chain;
    size_t group, n_common, count;
    int32_t *slots;
    double *weights, *chances, *sums;
} columns;

/* Sets each column's chance of a row of the cell, up to a factor, and returns their sum. */
static double weigh_by_footprints(const columns *at, const bnp_cell *cell)
{
    const bnp_footprint *footprints = at->chain->scratch.grid.footprints;
    double total = 0;
    for (size_t j = 0; j < at->count; j++) {
        total += at->chances[j] =
            at->weights[j] * bnp_footprint_mass(&footprints[j], cell, at->chain->simd);
    }
    return total;
}

/* For a cell so far from every atom that its chances underflow. */
static void weigh_by_logarithms(const columns *at, const bnp_cell *cell)
{
    bnp_chain *chain = at->chain;
    const double *edges = chain->observations.edges;
    for (size_t j = 0; j < at->count; j++) {
        const double *atom = bnp_chain_atom(chain, at->group, at->slots[j]);
        at->chances[j] =
            at->weights[j] == 0
                ? -INFINITY
                : log(at->weights[j]) + chain->kernel->intervals->log_mass(atom, edges[cell->first],
                                                                           edges[cell->end]);
    }
    bnp_normalise_log_weights(at->chances, at->count);
    chain->work += 200 * (double)at->count;
}

/* One binomial draw per column. */
static bnp_status share_out(const columns *at, uint32_t cell)
{
    bnp_chain *chain = at->chain;
    double sum = 0;
    for (size_t j = 0; j < at->count; j++) {
        at->sums[j] = sum += at->chances[j];
    }
    double left = chain->scratch.grid.cell_rows[cell];
    for (size_t j = at->count; j-- > 0 && left > 0;) {
        if (at->chances[j] == 0) {
            continue;
        }
        const double rows = bnp_random_binomial(&chain->rng, left, at->chances[j] / at->sums[j]);
        if (rows > 0) {
            const bnp_cell_count item = {at->slots[j], cell, rows};
            BNP_TRY(BNP_APPEND(&chain->arena, chain->cell_counts, item));
            left -= rows;
            chain->work += 100;
        }
    }
    chain->work += 10 * (double)at->count;
    return BNP_OK;
}

/* Rows that have just come into use may lie where no atom is. This is warm-up, not a move. */
static bnp_status open_cluster_for(bnp_chain *chain, size_t group, uint32_t cell)
{
    bnp_partition *partition = &chain->partition;
    const bnp_cell *range = &chain->observations.cells[cell];
    const double *edges = chain->observations.edges;
    const size_t own = bnp_owner_of(group);
    int32_t slot;
    BNP_TRY(bnp_partition_open(partition, chain->sharing->allows(chain, own) ? own : BNP_COMMON,
                               &slot));
    const double value = bnp_value_within(edges[range->first], edges[range->end], &chain->rng);
    chain->kernel->tally(chain->kernel, (bnp_rows){&value, 1, 1}, &slot, partition->stats);
    chain->kernel->typical_atom(chain->kernel, chain->base, bnp_partition_stats(partition, slot),
                                bnp_partition_atom(partition, slot));
    const bnp_cell_count item = {slot, cell, chain->scratch.grid.cell_rows[cell]};
    return BNP_APPEND(&chain->arena, chain->cell_counts, item);
}

static void choose_group(columns *at, size_t group)
{
    bnp_chain *chain = at->chain;
    const bool has_common_footprints = group > 0 && chain->sharing->version == NULL;
    at->group = group;
    at->count = at->n_common + bnp_partition_list_persistent(&chain->partition, bnp_owner_of(group),
                                                             group, at->slots + at->n_common);
    for (size_t j = 0; j < at->count; j++) {
        at->weights[j] = chain->sharing->weight(chain, group, at->slots[j]);
        if (!bnp_partition_is_persistent(&chain->partition, group, at->slots[j])) {
            chain->scratch.grid.footprints[j] = (bnp_footprint){0};
        } else if (j >= at->n_common || !has_common_footprints) {
            bnp_grid_cover(chain, bnp_chain_atom(chain, group, at->slots[j]), true,
                           bnp_grid_place_footprint(chain, j, j));
        }
    }
}

static bnp_status allocate_group(const columns *at)
{
    const double unexplained = 1e-6; /* expected rows */
    bnp_chain *chain = at->chain;
    const size_t *starts = chain->observations.cell_starts + at->group;
    for (size_t i = starts[0]; i < starts[1]; i++) {
        const bnp_cell *cell = &chain->observations.cells[i];
        if (chain->scratch.grid.cell_rows[i] == 0) {
            continue;
        }
        const double total = weigh_by_footprints(at, cell);
        if (!bnp_chain_has_placed_rows(chain) && total < unexplained) {
            BNP_TRY(open_cluster_for(chain, at->group, (uint32_t)i));
            continue;
        }
        if (total < BNP_TINY_TOTAL) {
            weigh_by_logarithms(at, cell);
        }
        BNP_TRY(share_out(at, (uint32_t)i));
    }
    return BNP_OK;
}

/* Moves `position` on to the next group's counts in `old`. */
static bnp_status keep_transient(bnp_chain *chain, size_t group, const bnp_cell_counts *old,
                                 size_t *position)
{
    const size_t end = chain->observations.cell_starts[group + 1];
    for (; *position < old->count && old->items[*position].cell < end; ++*position) {
        if (!bnp_partition_is_persistent(&chain->partition, group, old->items[*position].slot)) {
            BNP_TRY(BNP_APPEND(&chain->arena, chain->cell_counts, old->items[*position]));
        }
    }
    return BNP_OK;
}

static void tally_cell_counts(bnp_partition *partition, size_t group, const void *context)
{
    const bnp_chain *chain = context;
    const size_t *starts = chain->scratch.cell_count_starts;
    for (size_t i = starts[group]; i < starts[group + 1]; i++) {
        const bnp_cell_count *item = &chain->cell_counts.items[i];
        partition->tallies[(size_t)item->slot * chain->kernel->stats_size] += item->rows;
    }
}

bnp_status bnp_chain_recount_cells(bnp_chain *chain)
{
    const bnp_cell_counts *counts = &chain->cell_counts;
    size_t position = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const size_t end = chain->observations.cell_starts[group + 1];
        while (position < counts->count && counts->items[position].cell < end) {
            position++;
        }
        chain->scratch.cell_count_starts[group + 1] = position;
    }
    return bnp_partition_recount_by(&chain->partition, tally_cell_counts, chain);
}

bnp_status bnp_chain_allocate_cells(bnp_chain *chain)
{
    BNP_TRY(bnp_chain_reserve_slots(chain));
    BNP_TRY(bnp_grid_reserve_footprints(chain));
    bnp_grid_count(chain, false);
    columns at = {.chain = chain, .slots = chain->scratch.slot_numbers};
    at.weights = chain->scratch.numbers;
    at.chances = at.weights + chain->scratch.slot_capacity;
    at.sums = at.chances + chain->scratch.slot_capacity;
    at.n_common = bnp_partition_list_persistent(&chain->partition, BNP_COMMON, SIZE_MAX, at.slots);
    const bnp_cell_counts old = chain->cell_counts;
    chain->cell_counts = chain->scratch.cell_counts;
    chain->scratch.cell_counts = old;
    chain->cell_counts.count = 0;
    size_t position = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        BNP_TRY(keep_transient(chain, group, &old, &position));
        choose_group(&at, group);
        BNP_TRY(allocate_group(&at));
    }
    return bnp_chain_recount_cells(chain);
}
