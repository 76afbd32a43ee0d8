/* The state of one Markov chain, and the steps that make up its sweep. */
#ifndef BNP_MIXTURE_CHAIN_H
#define BNP_MIXTURE_CHAIN_H

#include "mixture/partition.h"
#include "process/change.h"

/* Columns of a tile, each of which belongs to a cluster. */
typedef struct {
    bnp_columns columns;
    int32_t *slots;
    size_t capacity;
} bnp_cluster_columns;

/* Space that any step may overwrite. */
typedef struct {
    bnp_change change;
    double *stats;         /* BNP_SCRATCH_RECORDS records */
    double *atoms;         /* one record */
    double *tiles;         /* BNP_SCRATCH_RECORDS columns */
    int32_t *slot_of;      /* [n_groups] */
    size_t *members;       /* [n_rows] */
    int32_t *sides;        /* [n_rows] */
    size_t slot_capacity;  /* of the next three */
    double *numbers;       /* one per slot */
    double *dense_atoms;   /* one record per slot */
    int32_t *slot_numbers; /* one per slot */
    bnp_cluster_columns persistent, transient;
} bnp_scratch;

enum {
    BNP_SCRATCH_RECORDS = 3
};

struct bnp_chain {
    const bnp_kernel *kernel;
    const bnp_simd *simd;
    bnp_parameter *base_priors;
    double *recorded, *widths; /* [n_rows] both NULL unless the values were rounded */
    bnp_schedule schedule;

    bnp_partition partition;
    bnp_urns urns;
    double *base;
    bnp_rng rng;
    bnp_wide_rng wide_rng;
    uint64_t draw_seed;

    unsigned halvings; /* the warm-up uses 1 / 2^halvings of the rows */
    uint64_t sweeps;   /* at this number of rows */
    double work;
    bnp_scratch scratch;
};

/* Makes the scratch arrays by slot as long as the partition's. */
bnp_status bnp_chain_reserve_slots(bnp_chain *chain);

/* start.c: the first state, and the warm-up on growing subsamples. */
void bnp_chain_start(bnp_chain *chain, const bnp_chain_options *options);
void bnp_chain_grow_if_due(bnp_chain *chain);

/* allocate.c: reassigns every row, given the atoms and jumps, which it leaves stale. */
bnp_status bnp_chain_allocate(bnp_chain *chain);

/* sweep.c */
bnp_status bnp_chain_sweep(bnp_chain *chain);

/* record.c */
bnp_status bnp_chain_record(const bnp_chain *chain, bnp_draws *draws);

#endif
