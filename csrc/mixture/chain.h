/* The state of one Markov chain, and the steps that make up its sweep. */
#ifndef BNP_MIXTURE_CHAIN_H
#define BNP_MIXTURE_CHAIN_H

#include "mixture/holdings.h"
#include "mixture/pool.h"
#include "mixture/sketch.h"
#include "process/change.h"
#include "process/levy.h"

/* Columns of a tile, each of which belongs to a cluster. */
typedef struct {
    bnp_columns columns;
    int32_t *slots;
    size_t capacity;
} bnp_cluster_columns;

/* Rows of one group that one thread reassigns. */
typedef struct {
    size_t group, first_row, n_rows;
    size_t first_tally; /* it has one for each persistent atom, and a spare */
} bnp_block;

typedef struct {
    bnp_block *items;
    double *tallies, *workspace;
    size_t count, capacity, tally_capacity, workspace_capacity;
} bnp_blocks;

enum {
    BNP_SCRATCH_RECORDS = 3
};

/* Space that any step may overwrite. */
typedef struct {
    bnp_change change;
    double *stats;         /* BNP_SCRATCH_RECORDS records */
    double *atoms;         /* one record */
    double *tiles;         /* BNP_SCRATCH_RECORDS columns */
    int32_t *slot_of;      /* [n_groups] */
    double *gathered;      /* a tile of values */
    uint8_t *flags;        /* [n_rows] */
    size_t slot_capacity;  /* of the next three */
    double *numbers;       /* one per slot */
    double *dense_atoms;   /* one record per slot */
    int32_t *slot_numbers; /* one per slot */
    bnp_cluster_columns persistent, transient;
    bnp_blocks blocks;
    bnp_pool pool;
    bnp_sketch sketches[BNP_SCRATCH_RECORDS];
    bnp_holdings holdings;
    size_t *holding_starts; /* [n_groups + 1] */
} bnp_scratch;

struct bnp_chain {
    bnp_kernel family;
    const bnp_kernel *kernel; /* points at it */
    const bnp_simd *simd;
    bnp_parameter *base_priors;
    bnp_observations observations;
    bnp_schedule schedule;
    bool has_custom_schedule, starts_fragmented;
    size_t n_threads;

    bnp_partition partition;
    bnp_holdings holdings; /* in place of the partition's labels, once in cells */
    bnp_urns urns;
    double *base;
    bnp_marking marking; /* of the present sweep */
    bnp_rng rng;
    bnp_wide_rng wide_rng;
    uint64_t draw_seed;

    uint64_t sweeps; /* at this number of rows */
    double work;
    double glides_tried, glides_accepted; /* at this number of rows */
    bnp_scratch scratch;
};

/* Makes the scratch arrays by slot as long as the partition's. */
bnp_status bnp_chain_reserve_slots(bnp_chain *chain);

/* start.c: the first state, and the warm-up on growing subsamples. */
void bnp_chain_start(bnp_chain *chain, const bnp_chain_options *options);
void bnp_chain_grow_if_due(bnp_chain *chain);

/* first_clusters.c: takes the place of the first allocation. */
bnp_status bnp_chain_first_clusters(bnp_chain *chain);

/* Unless the schedule is the caller's own, sets the one that suits the rows in use. */
void bnp_chain_plan(bnp_chain *chain);

/* mark.c: makes each cluster persistent or transient, and adds the empty persistent atoms. */
bnp_status bnp_chain_mark(bnp_chain *chain, double reach);

/* births.c: adds and removes persistent atoms. Their rows must be reassigned next. */
bnp_status bnp_chain_births_and_deaths(bnp_chain *chain, double most_attempts);

/* move_pivot.c: trades persistent atoms between the urns. Their rows must be reassigned next. */
bnp_status bnp_chain_pivot(bnp_chain *chain);

/* glide.c: moves the persistent atoms together. Their rows must be reassigned next. */
bnp_status bnp_chain_glide(bnp_chain *chain, bnp_pool_scope scope, double mean_length);

/* allocate.c: reassigns every row, given the marked atoms and jumps, which it leaves stale. */
bnp_status bnp_chain_allocate(bnp_chain *chain);

/* The same for some rows of one group, at most a tile, with no recount. */
bnp_status bnp_chain_allocate_tile(bnp_chain *chain, size_t group, bnp_rows rows, int32_t *labels);

/* The weight of a new cluster, for a row of the group. */
double bnp_chain_new_weight(const bnp_chain *chain, size_t group);

/* allocate_blocks.c: the same as bnp_chain_allocate, on threads. */
bnp_status bnp_chain_allocate_blocks(bnp_chain *chain);

/* allocate_cells.c: the same once the chain is in cells. */
bnp_status bnp_chain_allocate_cells(bnp_chain *chain);

/* Rebuilds the partition's counts from the holdings. */
bnp_status bnp_chain_recount_cells(bnp_chain *chain);

/* sweep.c */
bnp_status bnp_chain_sweep(bnp_chain *chain);

/* record.c */
bnp_status bnp_chain_record(const bnp_chain *chain, bnp_draws *draws);

#endif
