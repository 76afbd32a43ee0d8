/* What a chain needs of the way that its groups share. Each way has a folder and a table. */
#pragma once

#include "base/archive.h"
#include "mixture/schedule.h"

enum {
    BNP_SETTLING_ROUNDS = 60
};

/* Two clusters, and the one that they would make. */
typedef struct {
    double direction;               /* 1 to split the whole, and -1 to merge the sides */
    const double *sides[2], *whole; /* their statistics */
    size_t owners[2];               /* the whole has the first side's */
    int32_t slots[2];               /* the same one twice, for a split */
} bnp_split;

/* How a split sees groups that have their own weights and versions. */
typedef struct {
    const double *shifts, *stretches; /* [n_groups][dimension], as in kernels/versions.h */
    double cohesion; /* the rows of a group that say as much about its shares as all others do */
    double *parts;   /* [n_groups][2] statistics of the proposed sides, in the atoms' coordinates */
} bnp_split_frames;

/* Where a draw starts in each of its tables. */
typedef struct {
    double *draw, *groups, *atoms;
} bnp_draw_rows;

typedef struct {
    /* A sweep's moves, and then NULL. They end in the joint draw that gets recorded. */
    const bnp_move *const *moves;

    /* Sets the chain's `levy` and `shared`, in its arena, before the data are read. */
    bnp_status (*init)(bnp_chain *chain, const bnp_model *model, size_t n_groups);
    /* Called as the warm-up takes in more of a group's rows, and for each group at the start.
     * This and the next may be NULL. */
    void (*admit_rows)(bnp_chain *chain, size_t group, double growth);
    /* Then prepares their allocation. `options` is NULL except at the start. */
    void (*prepare)(bnp_chain *chain, const bnp_chain_options *options);
    /* Takes the first clusters to a whole state, if the kernel relies on splits or else always. */
    bnp_status (*settle)(bnp_chain *chain);
    bool always_settles;

    /* Whether the prior has clusters of this owner. */
    bool (*allows)(const bnp_chain *chain, size_t owner);
    /* A persistent atom's weight in a group, in proportion to its chance of a row, and the group's
     * version of any atom. The second is NULL if all groups have the atom as it is. */
    double (*weight)(const bnp_chain *chain, size_t group, int32_t slot);
    const double *(*version)(const bnp_chain *chain, size_t group, int32_t slot);

    /* NULL if the groups differ in nothing that a split's proposal should know. */
    bnp_split_frames (*frame_split)(const bnp_chain *chain, int32_t first, int32_t second);
    /* The margin by which a split or a merge passes the Metropolis-Hastings test, given the log of
     * the proposal's own factors, and what follows the new partition. A merge has no `second`. */
    double (*weigh_split)(bnp_chain *chain, const bnp_split *split, double log_ratio);
    bnp_status (*accept_split)(bnp_chain *chain, int32_t first, int32_t second);

    /* False once a weight has left the range of a double. */
    bool (*is_sound)(const bnp_chain *chain);
    void (*archive)(bnp_chain *chain, bnp_archive *archive);
    bnp_status (*archive_parts)(bnp_chain *chain, bnp_archive *archive); /* last; may be NULL */
    /* Fills its own columns of a draw, and adds any parts. */
    bnp_status (*record)(const bnp_chain *chain, bnp_draw_rows rows, bnp_draws *draws);
} bnp_sharing_methods;

extern const bnp_sharing_methods bnp_urn_sharing, bnp_hierarchical_sharing;
