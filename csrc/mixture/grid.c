#include <string.h>

#include "base/sort.h"
#include "mixture/chain.h"

static bnp_status list_wide_cells(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    bnp_grid_space *space = &chain->scratch.grid;
    const size_t *starts = observations->cell_starts;
    const size_t most = starts[observations->n_groups] + BNP_PADDING;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->cell_rows, most));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->wide_cells, most));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->wide_rows, most));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->wide_totals, most));
    for (size_t group = 0, count = 0; group < observations->n_groups; group++) {
        for (size_t i = starts[group]; i < starts[group + 1]; i++) {
            if (observations->cells[i].end - observations->cells[i].first > 1) {
                space->wide_cells[count++] = (uint32_t)i;
            }
        }
        space->wide_starts[group + 1] = count;
    }
    return BNP_OK;
}

bnp_status bnp_grid_space_init(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    bnp_grid_space *space = &chain->scratch.grid;
    const size_t n_groups = observations->n_groups;
    const size_t n_edges = observations->grid.n_edges;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->wide_starts, n_groups + 1));
    if (observations->cells != NULL) {
        BNP_TRY(list_wide_cells(chain));
    }
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->interval_rows, n_groups * n_edges));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->below, n_edges));
    return BNP_ALLOCATE_IN(&chain->arena, space->rises, n_edges);
}

static size_t column_stride(const bnp_chain *chain)
{
    return 2 * chain->observations.grid.n_edges + BNP_PADDING;
}

bnp_status bnp_grid_reserve_footprints(bnp_chain *chain)
{
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    bnp_grid_space *space = &chain->scratch.grid;
    if (occupancy->all_clusters >= space->n_footprints) {
        BNP_TRY(
            BNP_ALLOCATE_IN(&chain->arena, space->footprints, bnp_roomy(occupancy->all_clusters)));
        space->n_footprints = bnp_roomy(occupancy->all_clusters);
    }
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const size_t count = bnp_partition_n_reachable(&chain->partition, group);
        if (count >= space->n_columns) {
            BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, space->footprint_space,
                                    bnp_roomy(count) * column_stride(chain)));
            space->n_columns = bnp_roomy(count);
        }
    }
    return BNP_OK;
}

bnp_footprint *bnp_grid_place_footprint(bnp_chain *chain, size_t index, size_t column)
{
    bnp_footprint *footprint = &chain->scratch.grid.footprints[index];
    footprint->heights = chain->scratch.grid.footprint_space + column * column_stride(chain);
    footprint->masses = footprint->heights + chain->observations.grid.n_edges;
    return footprint;
}

void bnp_grid_cover(bnp_chain *chain, const double *atom, bool exact, bnp_footprint *footprint)
{
    chain->kernel->intervals->cover(chain->simd, atom, chain->observations.grid, exact, footprint);
    chain->work += 100 + 2 * (double)(footprint->end - footprint->first);
}

/* Besides counting a row in its interval, moves a little of a count from one neighbour to the
 * other. The log likelihood of the counts then matches the row's own to first order. */
static void count_row(bnp_grid grid, double value, double *interval_rows)
{
    const size_t i = bnp_lower_bound(grid.edges + 1, grid.n_edges - 2, 1, value);
    const double *edge = grid.edges + i;
    interval_rows[i] += 1;
    if (i > 0 && edge[2] - edge[-1] < 6 * (edge[1] - edge[0])) {
        const double lean =
            (2 * value - edge[0] - edge[1]) / (edge[2] + edge[1] - edge[0] - edge[-1]);
        interval_rows[i - 1] -= lean;
        interval_rows[i + 1] += lean;
    }
}

static void count_rows(bnp_chain *chain, size_t group, bool common_alone, double *interval_rows)
{
    const bnp_partition *partition = &chain->partition;
    const size_t first = partition->groups[group].first_row;
    for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
        if (bnp_partition_is_counted(partition, group, partition->labels[row], common_alone)) {
            count_row(chain->observations.grid, partition->values[row], interval_rows);
        }
    }
    chain->work += 20 * (double)partition->occupancy.rows[group];
}

static void leave_out_transient_rows(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    double *cell_rows = chain->scratch.grid.cell_rows;
    for (size_t i = 0; i < observations->cell_starts[observations->n_groups]; i++) {
        cell_rows[i] = observations->cells[i].rows;
    }
    for (size_t i = 0, group = 0; i < chain->cell_counts.count; i++) {
        const bnp_cell_count *item = &chain->cell_counts.items[i];
        while (item->cell >= observations->cell_starts[group + 1]) {
            group++;
        }
        if (!bnp_partition_is_persistent(&chain->partition, group, item->slot)) {
            cell_rows[item->cell] -= item->rows;
        }
    }
}

static void count_cells(bnp_chain *chain, size_t group, double *interval_rows)
{
    const size_t *starts = chain->observations.cell_starts + group;
    bnp_grid_space *space = &chain->scratch.grid;
    for (size_t i = starts[0]; i < starts[1]; i++) {
        const bnp_cell *cell = &chain->observations.cells[i];
        if (cell->end - cell->first == 1) {
            interval_rows[cell->first] += space->cell_rows[i];
        }
    }
}

void bnp_grid_count(bnp_chain *chain, bool common_alone)
{
    const size_t n_edges = chain->observations.grid.n_edges;
    const size_t n_counted = common_alone ? 1 : chain->partition.n_groups;
    double *counts = chain->scratch.grid.interval_rows;
    memset(counts, 0, n_counted * n_edges * sizeof *counts);
    if (chain->observations.in_cells) {
        leave_out_transient_rows(chain);
    }
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        if (chain->observations.in_cells) {
            count_cells(chain, group, counts + group * n_edges);
        } else {
            count_rows(chain, group, common_alone, counts + group % n_counted * n_edges);
        }
    }
}

/* Sets the rows that they hold and that they expect, and returns how many there are. */
static size_t gather_wide_cells(const bnp_chain *chain, size_t group, const double *expected)
{
    const bnp_observations *observations = &chain->observations;
    const bnp_grid_space *space = &chain->scratch.grid;
    const uint32_t *cells = space->wide_cells + space->wide_starts[group];
    const size_t count = space->wide_starts[group + 1] - space->wide_starts[group];
    if (count == 0 || !observations->in_cells) {
        return 0;
    }
    double total = 0;
    for (size_t i = 1; i < observations->grid.n_edges; i++) {
        space->below[i] = total += expected[i - 1];
    }
    const double cancellation = 1e-9 * total;
    for (size_t j = 0; j < count; j++) {
        const bnp_cell *cell = &observations->cells[cells[j]];
        const double within = space->below[cell->end] - space->below[cell->first];
        space->wide_rows[j] = space->cell_rows[cells[j]];
        space->wide_totals[j] = within >= cancellation ? within
                                                       : chain->simd->sum(expected + cell->first,
                                                                          cell->end - cell->first);
    }
    for (size_t j = count; j < bnp_padded(count); j++) {
        space->wide_rows[j] = 0;
        space->wide_totals[j] = 1;
    }
    return count;
}

double bnp_grid_log_likelihood(const bnp_chain *chain, size_t group, const double *expected)
{
    const bnp_grid_space *space = &chain->scratch.grid;
    const size_t n_edges = chain->observations.grid.n_edges;
    const size_t n_wide = gather_wide_cells(chain, group, expected);
    return chain->simd->log_likelihood(space->interval_rows + group * n_edges, expected, n_edges) +
           chain->simd->log_likelihood(space->wide_rows, space->wide_totals, n_wide);
}

void bnp_grid_take_ratios(const bnp_chain *chain, size_t group, double *expected)
{
    const bnp_grid_space *space = &chain->scratch.grid;
    const size_t n_edges = chain->observations.grid.n_edges;
    const size_t n_wide = gather_wide_cells(chain, group, expected);
    chain->simd->ratios(space->interval_rows + group * n_edges, n_edges, expected);
    if (n_wide == 0) {
        return;
    }
    memset(space->rises, 0, n_edges * sizeof(double));
    for (size_t j = 0; j < n_wide; j++) {
        const bnp_cell *cell =
            &chain->observations.cells[space->wide_cells[space->wide_starts[group] + j]];
        const double within = space->wide_totals[j];
        const double ratio = within > BNP_TINY_TOTAL ? space->wide_rows[j] / within : 0;
        space->rises[cell->first] += ratio;
        space->rises[cell->end] -= ratio;
    }
    double wide_ratio = 0;
    for (size_t i = 0; i < n_edges; i++) {
        wide_ratio += space->rises[i];
        expected[i] += wide_ratio;
    }
}
