#include "mixture/partition.h"

#include <string.h>

static bnp_status add_slots(bnp_partition *partition)
{
    const size_t stats_size = partition->kernel->stats_size;
    const size_t atom_size = partition->kernel->atom_size;
    const size_t old = partition->capacity;
    const size_t capacity = bnp_roomy(old);
    BNP_ENSURE(capacity <= INT32_MAX, BNP_ERROR_NO_MEMORY);
    BNP_TRY(BNP_GROW_IN(&partition->arena, partition->clusters, old, capacity));
    BNP_TRY(
        BNP_GROW_IN(&partition->arena, partition->stats, old * stats_size, capacity * stats_size));
    BNP_TRY(BNP_GROW_IN(&partition->arena, partition->tallies, old * stats_size,
                        capacity * stats_size));
    BNP_TRY(
        BNP_GROW_IN(&partition->arena, partition->atoms, old * atom_size, capacity * atom_size));
    for (size_t slot = capacity - 1; slot >= old && slot != BNP_NO_SLOT; slot--) {
        partition->clusters[slot].next = partition->free_head;
        partition->free_head = (int32_t)slot;
    }
    partition->capacity = capacity;
    return BNP_OK;
}

bnp_status bnp_partition_init(bnp_partition *partition, const bnp_kernel *kernel, size_t n_groups,
                              const size_t *group_sizes)
{
    partition->kernel = kernel;
    BNP_TRY(BNP_ALLOCATE_IN(&partition->arena, partition->groups, n_groups));
    partition->n_groups = n_groups;
    for (size_t group = 0; group < n_groups; group++) {
        partition->groups[group].first_row = partition->n_rows;
        partition->n_rows += group_sizes[group];
    }
    BNP_TRY(BNP_ALLOCATE_IN(&partition->arena, partition->labels, partition->n_rows));
    BNP_TRY(BNP_ALLOCATE_IN(&partition->arena, partition->occupancy.rows, n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&partition->arena, partition->occupancy.common_rows, n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&partition->arena, partition->occupancy.clusters, n_groups + 1));
    BNP_TRY(BNP_ALLOCATE_IN(&partition->arena, partition->heads, n_groups + 1));
    return add_slots(partition);
}

void bnp_partition_free(bnp_partition *partition)
{
    for (size_t group = 0; group < partition->n_groups; group++) {
        bnp_memory_free(partition->groups[group].part_slots);
        bnp_memory_free(partition->groups[group].part_stats);
    }
    bnp_arena_free(&partition->arena);
}

/* Both write to the links of BNP_NO_SLOT, which nothing reads. */
static void join_owner(bnp_partition *partition, int32_t slot, size_t owner)
{
    bnp_cluster *cluster = &partition->clusters[slot];
    cluster->owner = owner;
    cluster->previous = BNP_NO_SLOT;
    cluster->next = partition->heads[owner];
    partition->clusters[cluster->next].previous = slot;
    partition->heads[owner] = slot;
    partition->occupancy.clusters[owner]++;
    partition->occupancy.all_clusters++;
}

static void leave_owner(bnp_partition *partition, int32_t slot)
{
    const bnp_cluster *cluster = &partition->clusters[slot];
    if (cluster->previous == BNP_NO_SLOT) {
        partition->heads[cluster->owner] = cluster->next;
    }
    partition->clusters[cluster->previous].next = cluster->next;
    partition->clusters[cluster->next].previous = cluster->previous;
    partition->occupancy.clusters[cluster->owner]--;
    partition->occupancy.all_clusters--;
}

bnp_status bnp_partition_open(bnp_partition *partition, size_t owner, int32_t *slot)
{
    if (partition->free_head == BNP_NO_SLOT) {
        BNP_TRY(add_slots(partition));
    }
    *slot = partition->free_head;
    partition->free_head = partition->clusters[*slot].next;
    partition->clusters[*slot] = (bnp_cluster){0};
    memset(bnp_partition_stats(partition, *slot), 0,
           partition->kernel->stats_size * sizeof(double));
    join_owner(partition, *slot, owner);
    return BNP_OK;
}

void bnp_partition_close(bnp_partition *partition, int32_t slot)
{
    leave_owner(partition, slot);
    partition->clusters[slot].next = partition->free_head;
    partition->free_head = slot;
}

void bnp_partition_set_owner(bnp_partition *partition, int32_t slot, size_t owner)
{
    leave_owner(partition, slot);
    join_owner(partition, slot, owner);
}

void bnp_partition_switch_owner(bnp_partition *partition, int32_t slot)
{
    bnp_occupancy *occupancy = &partition->occupancy;
    const size_t group = partition->clusters[slot].group_sum;
    const size_t size = (size_t)bnp_partition_size(partition, slot);
    const bool to_common = partition->clusters[slot].owner != BNP_COMMON;
    bnp_partition_set_owner(partition, slot, to_common ? BNP_COMMON : bnp_owner_of(group));
    occupancy->all_common_rows -= occupancy->common_rows[group];
    occupancy->common_rows[group] += to_common ? size : -size;
    occupancy->all_common_rows += occupancy->common_rows[group];
}

void bnp_partition_set_atom(bnp_partition *partition, int32_t slot, const double *atom, double jump)
{
    partition->clusters[slot].jump = jump;
    memcpy(bnp_partition_atom(partition, slot), atom, partition->kernel->atom_size * sizeof *atom);
}

static bnp_status reserve_parts(bnp_group *members, size_t count, size_t stats_size)
{
    if (count > members->part_capacity) {
        const size_t capacity = bnp_roomy(count);
        BNP_TRY(BNP_ALLOCATE(members->part_slots, capacity));
        BNP_TRY(BNP_ALLOCATE(members->part_stats, capacity * stats_size));
        members->part_capacity = capacity;
    }
    return BNP_OK;
}

/* Turns the tallies of one owner's clusters into parts of the group, and returns their rows. */
static size_t collect_parts(bnp_partition *partition, size_t group, size_t owner)
{
    const size_t stats_size = partition->kernel->stats_size;
    bnp_group *members = &partition->groups[group];
    double rows = 0;
    BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
        double *tally = partition->tallies + (size_t)slot * stats_size;
        if (tally[0] > 0) {
            rows += tally[0];
            double *part = members->part_stats + members->n_parts * stats_size;
            for (size_t i = 0; i < stats_size; i++) {
                part[i] = tally[i];
                tally[i] = 0;
            }
            members->part_slots[members->n_parts++] = slot;
            partition->clusters[slot].n_groups++;
            partition->clusters[slot].group_sum += group;
        }
    }
    return (size_t)rows;
}

static void tally_labels(bnp_partition *partition, size_t group, const void *context)
{
    (void)context;
    const size_t first = partition->groups[group].first_row;
    const bnp_rows rows = bnp_partition_rows(partition, first, partition->occupancy.rows[group]);
    partition->kernel->tally(partition->kernel, rows, partition->labels + first,
                             partition->tallies);
}

static bnp_status count_group(bnp_partition *partition, size_t group, bnp_tally *tally,
                              const void *context)
{
    bnp_occupancy *occupancy = &partition->occupancy;
    bnp_group *members = &partition->groups[group];
    const size_t reachable = bnp_partition_n_reachable(partition, group);
    if (tally != NULL) { /* it may read the old parts */
        tally(partition, group, context);
    }
    BNP_TRY(reserve_parts(members, bnp_min_size(reachable, occupancy->rows[group]),
                          partition->kernel->stats_size));
    members->n_parts = 0;
    occupancy->all_common_rows -= occupancy->common_rows[group];
    occupancy->common_rows[group] = collect_parts(partition, group, BNP_COMMON);
    occupancy->all_common_rows += occupancy->common_rows[group];
    collect_parts(partition, group, bnp_owner_of(group));
    return BNP_OK;
}

static void withdraw_parts(bnp_partition *partition, size_t group)
{
    const bnp_group *members = &partition->groups[group];
    for (size_t part = 0; part < members->n_parts; part++) {
        bnp_cluster *cluster = &partition->clusters[members->part_slots[part]];
        cluster->n_groups--;
        cluster->group_sum -= group;
    }
}

bnp_status bnp_partition_recount_group(bnp_partition *partition, size_t group)
{
    withdraw_parts(partition, group);
    return count_group(partition, group, tally_labels, NULL);
}

bnp_status bnp_partition_move_part(bnp_partition *partition, size_t group, int32_t from, int32_t to)
{
    const bnp_kernel *kernel = partition->kernel;
    const bnp_group *members = &partition->groups[group];
    int32_t *labels = partition->labels + members->first_row;
    const size_t n_rows = from == to ? 0 : partition->occupancy.rows[group];
    for (size_t i = 0; i < n_rows; i++) {
        labels[i] = labels[i] == from ? to : labels[i];
    }
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part] == from ? to : members->part_slots[part];
        kernel->combine(kernel, partition->tallies + (size_t)slot * kernel->stats_size,
                        members->part_stats + part * kernel->stats_size, 1);
    }
    withdraw_parts(partition, group);
    return count_group(partition, group, NULL, NULL);
}

static void close_empty_clusters(bnp_partition *partition, size_t owner)
{
    int32_t slot = partition->heads[owner];
    while (slot != BNP_NO_SLOT) {
        const int32_t next = partition->clusters[slot].next;
        if (partition->clusters[slot].n_groups == 0) {
            bnp_partition_close(partition, slot);
        }
        slot = next;
    }
}

bnp_status bnp_partition_recount(bnp_partition *partition)
{
    return bnp_partition_recount_by(partition, tally_labels, NULL);
}

bnp_status bnp_partition_recount_by(bnp_partition *partition, bnp_tally *tally, const void *context)
{
    const size_t stats_size = partition->kernel->stats_size;
    memset(partition->stats, 0, partition->capacity * stats_size * sizeof(double));
    for (size_t slot = 0; slot < partition->capacity; slot++) {
        partition->clusters[slot].n_groups = 0;
        partition->clusters[slot].group_sum = 0;
    }
    for (size_t group = 0; group < partition->n_groups; group++) {
        BNP_TRY(count_group(partition, group, tally, context));
        const bnp_group *members = &partition->groups[group];
        for (size_t part = 0; part < members->n_parts; part++) {
            partition->kernel->combine(partition->kernel,
                                       bnp_partition_stats(partition, members->part_slots[part]),
                                       members->part_stats + part * stats_size, 1);
        }
    }
    for (size_t owner = 0; owner <= partition->n_groups; owner++) {
        close_empty_clusters(partition, owner);
    }
    return BNP_OK;
}

size_t bnp_partition_rows_in_use(const bnp_partition *partition)
{
    size_t rows = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        rows += partition->occupancy.rows[group];
    }
    return rows;
}

size_t bnp_partition_n_parts(const bnp_partition *partition)
{
    size_t count = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        count += partition->groups[group].n_parts;
    }
    return count;
}

size_t bnp_partition_list_persistent(const bnp_partition *partition, size_t owner, size_t group,
                                     int32_t *slots)
{
    size_t count = 0;
    BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
        if (group == SIZE_MAX ? !bnp_partition_is_transient(partition, slot)
                              : bnp_partition_is_persistent(partition, group, slot)) {
            if (slots != NULL) {
                slots[count] = slot;
            }
            count++;
        }
    }
    return count;
}

const double *bnp_partition_part(const bnp_partition *partition, size_t group, int32_t slot)
{
    const bnp_group *members = &partition->groups[group];
    for (size_t part = 0; part < members->n_parts; part++) {
        if (members->part_slots[part] == slot) {
            return members->part_stats + part * partition->kernel->stats_size;
        }
    }
    return NULL;
}

bnp_rows bnp_partition_gather(const bnp_partition *partition, const size_t *rows, size_t count,
                              double *tile)
{
    for (size_t c = 0; c < partition->kernel->dimension; c++) {
        const double *column = partition->values + c * partition->stride;
        for (size_t i = 0; i < count; i++) {
            tile[c * BNP_TILE_STRIDE + i] = column[rows[i]];
        }
    }
    return (bnp_rows){tile, count, BNP_TILE_STRIDE};
}
