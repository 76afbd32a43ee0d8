/* Models and data for the tests of whole chains. */
#pragma once

#include "harness.h"
#include "include/bnpfast.h"

enum base_parameter {
    BASE_MEAN,
    BASE_KAPPA,
    BASE_SHAPE,
    BASE_SCALE,
    N_BASE_PARAMETERS,
};

/* As in the table of atoms of bnp_draws. */
enum atom_parameter {
    ATOM_MEAN,
    ATOM_PRECISION,
    ATOM_LOG_PEAK,
    N_ATOM_PARAMETERS,
};

void set_normal_atom(double mean, double precision, double *atom);

/* Its arrays are test memory, which a test may spoil. */
typedef struct {
    bnp_process process;
    bnp_sharing sharing;
    bool by_cells;
    bnp_hierarchy hierarchy;
    bnp_kernel_choice kernel;
    bnp_parameter base[N_BASE_PARAMETERS];
    bnp_parameter *other_base; /* in its place, for the other families */
    size_t n_groups, n_entries, n_edges;
    size_t *group_sizes;
    double *values; /* the lower ends, if there are upper ones */
    double *upper, *counts, *edges;
    size_t borrowed_stride;
    double offer_odds; /* above 0, it replaces the schedule's */
    bnp_chain_options options;
} scenario;

bnp_parameter fixed(double value);
bnp_parameter learnt(double a, double b);

/* Groups that share one component and each have another, under a model with all that can be learnt.
 */
scenario make_scenario(size_t n_groups, size_t rows_per_group);

enum hierarchy {
    ALL_LEARNT,
    NO_DRIFT,
    ONLY_WEIGHTS,
    ALL_FIXED,
    ONLY_SHIFT,
    STRETCH_AND_DRIFT,
    NEARLY_EQUAL_GROUPS,
    N_HIERARCHIES,
};

/* Any number may stand for a hierarchy, so that they can take turns. */
scenario hierarchical(scenario setting, size_t hierarchy);

/* Every process, under both ways of sharing, with every small data set. The hierarchies, starts and
 * instruction sets take turns. */
void for_each_scenario(void (*check_scenario)(const scenario *));
void for_each_scenario_by_cells(void (*check_scenario)(const scenario *));

/* Large enough to warm up on a quarter of its rows, and then on half. */
scenario growing_scenario(void);

/* Rounded, censored and counted entries, by cells. */
scenario table_scenario(size_t n_groups, size_t entries_per_group, double largest_count);

/* Gives each entry from one row to `largest`. */
scenario with_counts(scenario setting, double largest);

enum form {
    BORROWED = 1,
    ROUNDED = 2,
    BLOCKED = 4,
    N_FORMS = 8,
};

/* Each column is a noisy copy of a scenario on the line. Rounding leaves every third one exact. */
scenario widened(scenario setting, bnp_kernel_choice kernel, unsigned form);

/* Turns all but every seventh value into an interval. */
void round_values(scenario *setting, double width);

/* Opens some of the rounded values on either side or on both, and widens others. */
void censor_values(scenario *setting);

/* Evenly spaced over the bulk of the values. Rounding to the same width gives the same cells. */
void lay_edges(scenario *setting, double width);

double rows_in_group(const scenario *setting, size_t group);
size_t rows_in_all(const scenario *setting);

bnp_model model_of(const scenario *setting);
bnp_data data_of(const scenario *setting);
bnp_status create_chain(const scenario *setting, bnp_chain **chain);

/* Frees the chain again. */
bnp_status creation_status(const scenario *setting);

/* For a valid scenario. */
bnp_chain *new_chain(const scenario *setting);

/* One sweep, even if it is part of the warm-up. */
void sweep_once(bnp_chain *chain);

/* Tells a chain that is warming up that it is time to take in more rows. */
void skip_to_next_stage(bnp_chain *chain);

bool are_same_draws(const bnp_draws *a, const bnp_draws *b);

void fail_each_allocation(bnp_status (*run)(const scenario *), const scenario *setting);

/* A chain that is saved and restored before every sweep makes the same draws. */
void compare_with_restored(const scenario *setting, uint64_t n_draws);

/* Creates a chain, runs it, and restores its state in another. */
void fail_each_allocation_of_a_round_trip(const scenario *setting);

/* Under the urns: gives the last group that has a draw's first atom its own weight for it, in every
 * other draw. */
void add_some_parts(bnp_draws *draws);
