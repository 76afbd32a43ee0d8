/* Models and data for the tests of whole chains. */
#ifndef TESTS_SCENARIOS_H
#define TESTS_SCENARIOS_H

#include "harness.h"
#include "include/bnpfast.h"

enum base_parameter {
    BASE_MEAN,
    BASE_KAPPA,
    BASE_SHAPE,
    BASE_SCALE,
    N_BASE_PARAMETERS,
};

/* Its arrays are test memory, which a test may spoil. */
typedef struct {
    bnp_process process;
    bnp_kernel_family kernel;
    bnp_parameter base[N_BASE_PARAMETERS];
    size_t n_groups, n_rows;
    size_t *group_sizes;
    double *values, *widths;
    bnp_chain_options options;
} scenario;

bnp_parameter fixed(double value);
bnp_parameter learnt(double a, double b);

/* Groups that share one bump and each have another, under a model with all that can be learnt. */
scenario make_scenario(size_t n_groups, size_t rows_per_group);

/* Every process with every small data set. The starts and instruction sets take turns. */
void for_each_scenario(void (*check_scenario)(const scenario *));

/* Large enough to warm up on a quarter of its rows, and then on half. */
scenario growing_scenario(void);

void round_values(scenario *setting, double width);

bnp_status create_chain(const scenario *setting, bnp_chain **chain);

/* For a valid scenario. */
bnp_chain *new_chain(const scenario *setting);

/* One sweep, even if it is part of the warm-up. */
void sweep_once(bnp_chain *chain);

#endif
