/* What a chain needs of the way that its groups share. Each way has a folder and a table. */
#pragma once

#include "base/archive.h"
#include "mixture/schedule.h"

/* Two clusters, and the one that they would make. */
typedef struct {
    double direction;               /* 1 to split the whole, and -1 to merge the sides */
    const double *sides[2], *whole; /* their statistics */
    size_t owners[2];               /* the whole has the first side's */
} bnp_split;

/* Where a draw starts in each of its tables. */
typedef struct {
    double *draw, *groups, *atoms;
} bnp_draw_rows;

typedef struct {
    /* A sweep's moves, and then NULL. They end in a joint draw of everything, which is what gets
     * recorded. Those after the last move of the rows need only the partition. */
    const bnp_move *const *moves;
    const bnp_move *last_row_move;

    /* Sets the chain's `levy` and `shared`, in its arena, before the data are read. */
    bnp_status (*init)(bnp_chain *chain, const bnp_model *model, size_t n_groups);
    /* Called as the warm-up takes in more of a group's rows, and for each group at the start. */
    void (*admit_rows)(bnp_chain *chain, size_t group, double growth);
    /* Then prepares their allocation. `options` is NULL except at the start. */
    void (*prepare)(bnp_chain *chain, const bnp_chain_options *options);
    /* For the warm-up alone: reassigns the rows, with no new clusters. */
    bnp_status (*settle_rows)(bnp_chain *chain);

    /* Whether the prior has clusters of this owner. */
    bool (*allows)(const bnp_chain *chain, size_t owner);
    /* A persistent atom's weight in a group, in proportion to its chance of a row, and the group's
     * version of any atom. The second is NULL if all groups have the atom as it is. */
    double (*weight)(const bnp_chain *chain, size_t group, int32_t slot);
    const double *(*version)(const bnp_chain *chain, size_t group, int32_t slot);

    /* The margin by which a split or a merge passes the Metropolis-Hastings test, given the log of
     * the proposal's own factors, and what then follows an acceptance besides the new partition. */
    double (*weigh_split)(bnp_chain *chain, const bnp_split *split, double log_ratio);
    void (*accept_split)(bnp_chain *chain);

    /* False once a weight has left the range of a double. */
    bool (*is_sound)(const bnp_chain *chain);
    void (*archive)(bnp_chain *chain, bnp_archive *archive);
    /* Fills its own columns of a draw, and adds any parts. The counts leave out the kernel's. */
    bnp_status (*record)(const bnp_chain *chain, bnp_draw_rows rows, bnp_draws *draws);
    size_t draw_columns, group_columns, atom_columns;
} bnp_sharing_methods;

extern const bnp_sharing_methods bnp_urn_sharing;
