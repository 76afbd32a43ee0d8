/* The rows, their clusters, and the clusters' owners: the bookkeeping that every move shares.
 *
 * A cluster lives in a numbered slot, and its rows carry that number as their label. It is common
 * to all groups, or one group's own. The rows that one group has in one cluster are a *part*. A
 * move opens clusters or changes their owners, relabels rows, recounts the groups that it touched,
 * and then closes the clusters that it emptied. */
#pragma once

#include "base/memory.h"
#include "kernels/kernel.h"

enum {
    BNP_COMMON = 0
};

static inline size_t bnp_owner_of(size_t group)
{
    return group + 1;
}

typedef struct {
    size_t *rows;        /* [n_groups] in use */
    size_t *common_rows; /* [n_groups] those in common clusters */
    size_t *clusters;    /* [n_groups + 1] by owner */
    size_t all_common_rows, all_clusters;
} bnp_occupancy;

enum {
    BNP_NO_SLOT = 0 /* ends lists, and labels the rows that have no cluster yet */
};

/* In place of the jump of a cluster that has it integrated out. */
#define BNP_TRANSIENT (-1.0)
/* And of one that a move has remade, so that its atom is stale too. */
#define BNP_REMADE (-2.0)

typedef struct {
    size_t owner;
    size_t n_groups;        /* with members here */
    size_t group_sum;       /* of their numbers, so the group itself when there is only one */
    int32_t previous, next; /* in its owner's list, or `next` among the free slots */
    double jump;            /* its atom's weight, in units of 1 / r of its measure */
} bnp_cluster;

typedef struct {
    size_t first_row;
    size_t n_parts, part_capacity;
    int32_t *part_slots;
    double *part_stats;
} bnp_group;

typedef struct {
    const bnp_kernel *kernel;
    size_t n_groups, n_rows;
    const double *values; /* [dimension][stride], which the observations own */
    size_t stride;
    int32_t *labels; /* [n_rows] */
    bnp_group *groups;
    bnp_occupancy occupancy;

    size_t capacity;       /* of the arrays by slot */
    bnp_cluster *clusters; /* by slot */
    double *stats;         /* by slot */
    double *atoms;         /* by slot */
    double *tallies;       /* by slot; zero outside a recount */
    int32_t *heads;        /* [n_groups + 1] */
    int32_t free_head;
    /* [capacity][n_groups] or NULL. An atom is persistent only in the groups that give it weight.
     */
    const double *group_weights;
    bnp_arena arena; /* of all but the groups' parts */
} bnp_partition;

/* Makes room for group_sizes[n_groups] rows, none of them in use yet. Start from {0}. */
bnp_status bnp_partition_init(bnp_partition *partition, const bnp_kernel *kernel, size_t n_groups,
                              const size_t *group_sizes);
void bnp_partition_free(bnp_partition *partition);

/* Opens an empty cluster. This may move the arrays by slot. */
bnp_status bnp_partition_open(bnp_partition *partition, size_t owner, int32_t *slot);
void bnp_partition_close(bnp_partition *partition, int32_t slot);
void bnp_partition_set_owner(bnp_partition *partition, int32_t slot, size_t owner);

/* Moves a cluster that only one group has rows in from common to that group's own, or back.
 * Needs no recount. */
void bnp_partition_switch_owner(bnp_partition *partition, int32_t slot);

void bnp_partition_set_atom(bnp_partition *partition, int32_t slot, const double *atom,
                            double jump);

/* Rebuilds a group's parts from its labels. The clusters' `stats` are left to the caller. */
bnp_status bnp_partition_recount_group(bnp_partition *partition, size_t group);

/* Gives a group's rows in one cluster to another, and updates its parts without reading values.
 * With `from` equal to `to`, it only takes note of a change of owner. */
bnp_status bnp_partition_move_part(bnp_partition *partition, size_t group, int32_t from,
                                   int32_t to);

/* Rebuilds everything from the labels, and closes the empty clusters. */
bnp_status bnp_partition_recount(bnp_partition *partition);

/* The same for rows that have no labels: `tally` adds each group's rows to the tallies. */
typedef void bnp_tally(bnp_partition *partition, size_t group, const void *context);
bnp_status bnp_partition_recount_by(bnp_partition *partition, bnp_tally *tally,
                                    const void *context);

size_t bnp_partition_rows_in_use(const bnp_partition *partition);
size_t bnp_partition_n_parts(const bnp_partition *partition);

/* Returns the number of an owner's atoms that are persistent in a group, or in any for SIZE_MAX,
 * and lists them unless `slots` is NULL. */
size_t bnp_partition_list_persistent(const bnp_partition *partition, size_t owner, size_t group,
                                     int32_t *slots);

/* The statistics of a group's rows in a cluster, or NULL if it has none there. */
const double *bnp_partition_part(const bnp_partition *partition, size_t group, int32_t slot);

#define BNP_FOR_EACH_CLUSTER(slot, partition, owner)                                               \
    for (int32_t slot = (partition)->heads[owner]; (slot) != BNP_NO_SLOT;                          \
         (slot) = (partition)->clusters[slot].next)

static inline bnp_rows bnp_partition_rows(const bnp_partition *partition, size_t first,
                                          size_t count)
{
    return (bnp_rows){partition->values + first, count, partition->stride};
}

/* Copies some rows to a tile, whose columns are BNP_TILE_STRIDE apart. */
bnp_rows bnp_partition_gather(const bnp_partition *partition, const size_t *rows, size_t count,
                              double *tile);

static inline double *bnp_partition_stats(const bnp_partition *partition, int32_t slot)
{
    return partition->stats + (size_t)slot * partition->kernel->stats_size;
}

static inline double *bnp_partition_atom(const bnp_partition *partition, int32_t slot)
{
    return partition->atoms + (size_t)slot * partition->kernel->atom_size;
}

static inline double bnp_partition_size(const bnp_partition *partition, int32_t slot)
{
    return bnp_partition_stats(partition, slot)[0];
}

static inline bool bnp_partition_is_transient(const bnp_partition *partition, int32_t slot)
{
    return partition->clusters[slot].jump == BNP_TRANSIENT;
}

static inline bool bnp_partition_is_persistent(const bnp_partition *partition, size_t group,
                                               int32_t slot)
{
    return partition->group_weights == NULL
               ? !bnp_partition_is_transient(partition, slot)
               : partition->group_weights[(size_t)slot * partition->n_groups + group] > 0;
}

/* Whether a group's rows in it are among those that a move of the persistent atoms reassigns. */
static inline bool bnp_partition_is_counted(const bnp_partition *partition, size_t group,
                                            int32_t slot, bool common_alone)
{
    return bnp_partition_is_persistent(partition, group, slot) &&
           (!common_alone || partition->clusters[slot].owner == BNP_COMMON);
}

/* The clusters that a group's rows may be in. */
static inline size_t bnp_partition_n_reachable(const bnp_partition *partition, size_t group)
{
    const size_t *clusters = partition->occupancy.clusters;
    return clusters[BNP_COMMON] + clusters[bnp_owner_of(group)];
}

/* The statistics of no rows. */
static inline const double *bnp_partition_empty_stats(const bnp_partition *partition)
{
    return bnp_partition_stats(partition, BNP_NO_SLOT);
}
