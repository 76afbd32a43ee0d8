/* The state of one Markov chain, and the steps that serve any way of sharing. */
#pragma once

#include "mixture/grid.h"
#include "mixture/sharing.h"
#include "process/levy.h"
#include "process/levy_law.h"

/* By cells, a partition says only how many of each cell's rows each cluster holds. */
typedef struct {
    int32_t slot;
    uint32_t cell;
    double rows;
} bnp_cell_count;
typedef BNP_LIST(bnp_cell_count) bnp_cell_counts; /* group by group */

/* Rows of one group that one thread reassigns. */
typedef struct {
    size_t group, first_row, n_rows;
    size_t first_tally; /* it has one for each persistent atom, and a spare */
} bnp_block;

enum {
    BNP_SCRATCH_RECORDS = 3
};

/* Space that any step may overwrite. */
typedef struct {
    double *stats;         /* BNP_SCRATCH_RECORDS records */
    double *atoms;         /* one record */
    double *tiles;         /* BNP_SCRATCH_RECORDS columns */
    double *gathered;      /* a tile of rows */
    uint8_t *flags;        /* [n_rows] */
    size_t slot_capacity;  /* of the next three */
    double *numbers;       /* BNP_SCRATCH_RECORDS per slot */
    double *dense_atoms;   /* one record per slot */
    int32_t *slot_numbers; /* one per slot */
    BNP_LIST(bnp_block) blocks;
    BNP_LIST(double) block_tallies, block_workspace;
    bnp_grid_space grid;
    bnp_cell_counts cell_counts;
    size_t *cell_count_starts; /* [n_groups + 1] */
} bnp_scratch;

typedef struct bnp_regression_state bnp_regression_state;

struct bnp_chain {
    bnp_kernel family;
    const bnp_kernel *kernel; /* points at it */
    bnp_sharing kind;
    const bnp_sharing_methods *sharing; /* of that kind */
    const bnp_simd *simd;
    bnp_parameter *base_priors;
    bnp_observations observations;
    bnp_schedule schedule;
    bnp_chain_options options;
    size_t n_threads;
    double warm_up_limit; /* in work */

    bnp_partition partition;
    bnp_cell_counts cell_counts; /* in place of the partition's labels, once in cells */
    bnp_levy levy;
    void *shared;                     /* the state of the way of sharing, which alone reads it */
    bnp_regression_state *regression; /* NULL without covariates */
    double *base;
    bnp_marking marking; /* of the present sweep */
    bnp_rng rng;
    bnp_wide_rng wide_rng;
    uint64_t draw_seed;

    uint64_t sweeps; /* at this number of rows, as are the trajectories */
    double trajectories_tried, trajectories_accepted;
    double work;
    bnp_scratch scratch;
    bnp_arena arena; /* of all its arrays, but for the partition's and the observations' */
};

/* Makes the scratch arrays by slot as long as the partition's. */
bnp_status bnp_chain_reserve_slots(bnp_chain *chain);

/* A group's version of a cluster's atom. */
static inline const double *bnp_chain_atom(const bnp_chain *chain, size_t group, int32_t slot)
{
    return chain->sharing->version == NULL ? bnp_partition_atom(&chain->partition, slot)
                                           : chain->sharing->version(chain, group, slot);
}

/* Rows that have just come into use have no clusters until the first allocation. */
static inline bool bnp_chain_has_placed_rows(const bnp_chain *chain)
{
    return chain->sweeps > 0;
}

/* Whether its first clusters are common to the groups, or else each group's own. */
static inline bool bnp_chain_starts_common(const bnp_chain *chain)
{
    return chain->sharing->allows(chain, BNP_COMMON) &&
           (chain->options.start_shared || !chain->sharing->allows(chain, bnp_owner_of(0)));
}

/* warm_up.c: the first state, and the growing subsamples. */
void bnp_chain_start(bnp_chain *chain);
void bnp_chain_grow_if_due(bnp_chain *chain);
double bnp_chain_bonus_for_splits(const bnp_chain *chain); /* 0 once all rows are in use */

/* first_clusters.c: takes the place of the first allocation, for a chain that settles. */
bnp_status bnp_chain_first_clusters(bnp_chain *chain);

/* atoms.c: a Markov step on an atom given these statistics, and on the base measure given all. */
void bnp_chain_update_atom(bnp_chain *chain, int32_t slot, const double *stats);
void bnp_chain_update_base(bnp_chain *chain);

/* regression/rows.c: comes just before the allocation. */
extern const bnp_move bnp_move_regress;

/* impute.c */
extern const bnp_move bnp_move_impute;
/* Draws the exact values of some of a cell's rows, and adds them to their cluster's tally. */
void bnp_chain_tally_imputed(bnp_chain *chain, const bnp_cell_count *item, const double *atom);

/* mark.c: makes each of an owner's clusters persistent or transient by the chain's `marking`, and
 * adds the empty persistent atoms of a measure of this rate. */
bnp_status bnp_chain_mark(bnp_chain *chain, size_t owner, double rate);

/* allocate_blocks.c: reassigns the rows among the persistent atoms, on threads. Those that are
 * likely to want a new cluster are offered one, with `odds` times their odds of taking it. With
 * NULL for `offers`, none is. */
typedef struct {
    double odds;
    double (*new_weight)(const bnp_chain *chain, size_t group);
    /* Reassigns a tile of one group's rows, one by one and with no recount. */
    bnp_status (*place)(bnp_chain *chain, size_t group, bnp_rows rows, int32_t *labels);
} bnp_offers;

bnp_status bnp_chain_allocate_blocks(bnp_chain *chain, const bnp_offers *offers);

/* allocate_cells.c: the same once the chain is in cells, with no offers. */
bnp_status bnp_chain_allocate_cells(bnp_chain *chain);

/* Rebuilds the partition's counts from those of the cells. */
bnp_status bnp_chain_recount_cells(bnp_chain *chain);

/* record.c */
bnp_status bnp_chain_record(const bnp_chain *chain, bnp_draws *draws);

/* state_1.c: the order of the rows that a saved state of version 1 implies, given its `draw_seed`.
 * False if the chain was created with another seed than the saved one. */
bool bnp_chain_order_of_version_1(const bnp_chain *chain, bnp_row_order *order);
