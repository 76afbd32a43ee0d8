#include "mixture/pool.h"

#include <string.h>

#include "base/memory.h"
#include "base/sort.h"
#include "mixture/chain.h"

bnp_status bnp_pool_init(bnp_pool *pool, const bnp_observations *observations)
{
    const size_t n_groups = observations->n_groups;
    const size_t n_edges = observations->grid.n_edges;
    BNP_TRY(BNP_ALLOCATE(pool->urn_starts, n_groups + 2));
    BNP_TRY(BNP_ALLOCATE(pool->groups, n_groups));
    if (observations->cells != NULL) {
        const size_t n_cells = observations->cell_starts[n_groups];
        BNP_TRY(BNP_ALLOCATE(pool->cell_rows, n_cells + BNP_PADDING));
        BNP_TRY(BNP_ALLOCATE(pool->cell_expected, n_cells));
        BNP_TRY(BNP_ALLOCATE(pool->cell_changes, n_cells));
    }
    BNP_TRY(BNP_ALLOCATE(pool->interval_rows, n_groups * n_edges));
    return BNP_ALLOCATE(pool->lines, BNP_POOL_LINES * n_edges);
}

void bnp_pool_free(bnp_pool *pool)
{
    bnp_memory_free(pool->urn_starts);
    bnp_memory_free(pool->groups);
    bnp_memory_free(pool->slots);
    bnp_memory_free(pool->weights);
    bnp_memory_free(pool->atoms);
    bnp_memory_free(pool->momenta);
    bnp_memory_free(pool->scores);
    bnp_memory_free(pool->cell_rows);
    bnp_memory_free(pool->cell_expected);
    bnp_memory_free(pool->cell_changes);
    bnp_memory_free(pool->interval_rows);
    bnp_memory_free(pool->footprints);
    bnp_memory_free(pool->footprint_space);
    bnp_memory_free(pool->column_numbers);
    bnp_memory_free(pool->lines);
}

static bnp_status reserve_atoms(bnp_pool *pool, const bnp_kernel *kernel, size_t count)
{
    if (count >= pool->capacity) {
        const size_t capacity = bnp_roomy(count);
        BNP_TRY(BNP_ALLOCATE(pool->slots, capacity));
        BNP_TRY(BNP_ALLOCATE(pool->footprints, capacity));
        BNP_TRY(BNP_ALLOCATE(pool->weights, capacity));
        BNP_TRY(BNP_ALLOCATE(pool->atoms, capacity * kernel->atom_size));
        BNP_TRY(BNP_ALLOCATE(pool->momenta, capacity * kernel->flow->n_coordinates));
        BNP_TRY(BNP_ALLOCATE(pool->scores, capacity * (1 + kernel->flow->n_coordinates)));
        pool->capacity = capacity;
    }
    return BNP_OK;
}

static void gather_urn(bnp_pool *pool, const bnp_partition *partition, size_t urn)
{
    const size_t atom_size = partition->kernel->atom_size;
    BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
        if (bnp_pool_holds(pool, partition, slot)) {
            const size_t j = pool->n_atoms++;
            pool->slots[j] = slot;
            pool->weights[j].value = partition->clusters[slot].jump;
            memcpy(pool->atoms + j * atom_size, bnp_partition_atom(partition, slot),
                   atom_size * sizeof(double));
        }
    }
    pool->urn_starts[urn + 1] = pool->n_atoms;
}

static double transient_shared_rows(const bnp_partition *partition, size_t group)
{
    const bnp_group *members = &partition->groups[group];
    double rows = 0;
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        if (partition->clusters[slot].urn == BNP_SHARED_URN &&
            bnp_partition_is_transient(partition, slot)) {
            rows += members->part_stats[part * partition->kernel->stats_size];
        }
    }
    return rows;
}

static size_t column_stride(size_t n_edges)
{
    return 2 * n_edges + BNP_PADDING;
}

static bnp_status reserve_columns(bnp_pool *pool, size_t count, size_t n_edges)
{
    if (count >= pool->column_capacity) {
        const size_t capacity = bnp_roomy(count);
        BNP_TRY(BNP_ALLOCATE(pool->column_numbers, 3 * capacity));
        BNP_TRY(BNP_ALLOCATE(pool->footprint_space, capacity * column_stride(n_edges)));
        pool->column_capacity = capacity;
    }
    return BNP_OK;
}

static void place_footprints(bnp_pool *pool, size_t urn, size_t n_edges)
{
    size_t column = urn == BNP_SHARED_URN ? 0 : pool->urn_starts[1];
    for (size_t j = pool->urn_starts[urn]; j < pool->urn_starts[urn + 1]; j++, column++) {
        pool->footprints[j].heights = pool->footprint_space + column * column_stride(n_edges);
        pool->footprints[j].masses = pool->footprints[j].heights + n_edges;
    }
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

static void count_rows(bnp_chain *chain, size_t group, double *interval_rows)
{
    const bnp_partition *partition = &chain->partition;
    const size_t first = partition->groups[group].first_row;
    for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
        if (bnp_pool_holds(&chain->scratch.pool, partition, partition->labels[row])) {
            count_row(chain->observations.grid, partition->values[row], interval_rows);
        }
    }
    chain->work += 20 * (double)partition->occupancy.rows[group];
}

static void subtract_transient_holdings(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    double *cell_rows = chain->scratch.pool.cell_rows;
    for (size_t i = 0; i < observations->cell_starts[observations->n_groups]; i++) {
        cell_rows[i] = observations->cells[i].rows;
    }
    for (size_t i = 0; i < chain->holdings.count; i++) {
        const bnp_holding *holding = &chain->holdings.items[i];
        if (bnp_partition_is_transient(&chain->partition, holding->slot)) {
            cell_rows[holding->cell] -= holding->rows;
        }
    }
}

static void count_cells(bnp_chain *chain, size_t group, double *interval_rows)
{
    const bnp_observations *observations = &chain->observations;
    bnp_pool *pool = &chain->scratch.pool;
    for (size_t i = observations->cell_starts[group]; i < observations->cell_starts[group + 1];
         i++) {
        const bnp_cell *cell = &observations->cells[i];
        if (cell->end - cell->first == 1) {
            interval_rows[cell->first] += pool->cell_rows[i];
        } else {
            pool->groups[group].has_wide_cells = true;
        }
    }
}

bnp_status bnp_pool_list(bnp_chain *chain, bnp_pool_scope scope)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_urns *urns = &chain->urns;
    const size_t n_edges = chain->observations.grid.n_edges;
    bnp_pool *pool = &chain->scratch.pool;
    BNP_TRY(reserve_atoms(pool, chain->kernel, partition->occupancy.all_clusters));
    pool->scope = scope;
    pool->n_counted_groups = scope == BNP_ALL_URNS ? partition->n_groups : 1;
    pool->own_rate =
        bnp_urns_rate(urns, urns->log_z, 0) * (1 + urns->sigma * chain->marking.count_per_rate);
    pool->n_atoms = 0;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        gather_urn(pool, partition, urn);
    }
    for (size_t group = 0; group < partition->n_groups; group++) {
        pool->groups[group] = (bnp_pool_group){
            .latent = urns->latents[bnp_own_urn(group)],
            .scale = scope == BNP_ALL_URNS ? urns->scales[group] : 1,
            .transient_shared_rows = transient_shared_rows(partition, group),
        };
        BNP_TRY(reserve_columns(pool, bnp_pool_n_columns(pool, group), n_edges));
    }
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        place_footprints(pool, urn, n_edges);
    }
    return BNP_OK;
}

bnp_status bnp_pool_gather(bnp_chain *chain, bnp_pool_scope scope)
{
    const bnp_pool *pool = &chain->scratch.pool;
    const size_t n_edges = chain->observations.grid.n_edges;
    BNP_TRY(bnp_pool_list(chain, scope));
    if (chain->observations.in_cells) {
        subtract_transient_holdings(chain);
    }
    memset(pool->interval_rows, 0, pool->n_counted_groups * n_edges * sizeof(double));
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        (chain->observations.in_cells ? count_cells : count_rows)(
            chain, group, pool->interval_rows + group % pool->n_counted_groups * n_edges);
    }
    return BNP_OK;
}
