/* A move is one step of a sweep, with its own settings. It adds its own cost to the chain's work.
 * Whatever its settings, it leaves the posterior invariant. */
#pragma once

#include "base/status.h"

enum {
    BNP_MOST_MOVES = 24,
    BNP_MOST_SETTINGS = 6, /* of one move */
};

/* All that a default setting may depend on. If it depended on the chain's past, the chain would not
 * be a Markov one. The defaults were tuned for effective draws per second. */
typedef struct {
    double rows, n_groups; /* in use */
    bool in_cells;
    bool relies_on_splits; /* as the kernel declares */
    bool has_free_weights; /* in each group */
} bnp_workload;

typedef struct {
    bool (*applies)(const bnp_chain *chain); /* NULL if it always does */
    bnp_status (*run)(bnp_chain *chain, const double *settings);
    bool is_repeated; /* if so, its first setting is the mean number of runs in a sweep */

    const char *names[BNP_MOST_SETTINGS]; /* moves that use one name are set together */
    void (*plan)(bnp_workload load, double *settings);
    bool (*can_afford)(const double *settings); /* NULL if any up to 1e6 will do */
} bnp_move;

typedef struct {
    const bnp_move *const *moves; /* in the order of a sweep, and then NULL */
    double settings[BNP_MOST_MOVES][BNP_MOST_SETTINGS];
    bool is_custom;
} bnp_schedule;

/* Unless the caller has chosen any, sets those that suit the rows in use. */
void bnp_chain_plan(bnp_chain *chain);

/* Runs a move if it applies, as often as its settings say. */
bnp_status bnp_move_run(const bnp_move *move, bnp_chain *chain, const double *settings);

/* Runs the moves that follow `after`, or all of them for NULL. */
bnp_status bnp_chain_run_moves(bnp_chain *chain, const bnp_move *after);

/* Of one of the chain's moves. */
const double *bnp_chain_settings_of(const bnp_chain *chain, const bnp_move *move);
