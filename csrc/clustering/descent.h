/* Lowers an estimate's cost by moving single items, and keeps what it takes to undo the moves. */
#pragma once

#include "clustering/race.h"

typedef struct {
    bnp_estimate *estimate;
    bnp_rng *rng;
    double caution; /* of the races */

    /* Set once the large clusters have settled. Members that clearly belong to one are then not
     * queued again, and the other items also try clusters that none of their mates is in. */
    bool is_focused;

    uint32_t *queue; /* a ring of the items that may want to move */
    bool *is_queued;
    size_t queue_start, n_queued;

    uint32_t *moved;   /* the items that have moved since the last commit or undo */
    uint32_t *origins; /* [item] their clusters then, and BNP_NO_ITEM for the rest */
    size_t n_moved;

    bnp_race_result *results; /* [item] of the last sweep; an empty rival is BNP_NO_ITEM */

    /* Scratch, for the items that a change is about. */
    uint32_t *chosen;
    size_t n_chosen;
} bnp_descent;

/* Start from {0}. It borrows the estimate and the generator. */
bnp_status bnp_descent_init(bnp_descent *descent, bnp_estimate *estimate, bnp_rng *rng,
                            bnp_arena *arena);

/* Gives every item its best cluster, in random order, and commits. Returns whether any moved. */
bool bnp_descent_sweep(bnp_descent *descent);

/* Moves an item whatever the cost. */
void bnp_descent_force(bnp_descent *descent, uint32_t item, uint32_t target);

/* The same for all the chosen items. */
void bnp_descent_force_chosen(bnp_descent *descent, uint32_t target);

/* Takes the chosen items out, and puts each in turn where it is best among those that are in. */
void bnp_descent_reallocate(bnp_descent *descent);

/* Lets the items around the forced ones move, and those around them, until none wants to. */
void bnp_descent_settle(bnp_descent *descent);

void bnp_descent_commit(bnp_descent *descent);
void bnp_descent_undo(bnp_descent *descent);

/* trials.c: ways out of a local minimum. A trial forces some items to move, lets the rest settle,
 * and is undone unless the cost fell. Trials end after so much `work`, or if they keep failing. */

/* Merges, splits and rebuilds clusters of any size. */
void bnp_clustering_reshape(bnp_descent *descent, double work);

/* The same for a few items at a time, and shifts the borders where the last sweep's races were
 * close. */
void bnp_clustering_polish(bnp_descent *descent, double work);
