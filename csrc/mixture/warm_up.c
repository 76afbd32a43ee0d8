/* The first state of a chain, and its warm-up on growing subsamples. Whole clusters move easily
 * while they are small, so a large fit finds its structure cheaply and then takes in more rows. */
#include "mixture/chain.h"

static void admit_rows(bnp_chain *chain, const bnp_chain_options *options)
{
    bnp_partition *partition = &chain->partition;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t before = partition->occupancy.rows[group];
        const size_t rows =
            bnp_observations_rows(&chain->observations, group, chain->observations.halvings);
        if (chain->sharing->admit_rows != NULL) {
            chain->sharing->admit_rows(chain, group,
                                       (double)rows / (double)(before > 0 ? before : 1));
        }
        partition->occupancy.rows[group] = rows;
    }
    if (chain->sharing->prepare != NULL) {
        chain->sharing->prepare(chain, options);
    }
    chain->cell_counts.count = 0;
    chain->sweeps = 0;
    chain->trajectories_tried = chain->trajectories_accepted = 0;
    bnp_chain_plan(chain);
}

void bnp_chain_grow_if_due(bnp_chain *chain)
{
    const uint64_t sweeps_per_doubling = chain->work < chain->warm_up_limit ? 80 : 1;
    if (bnp_observations_are_partial(&chain->observations) &&
        chain->sweeps >= sweeps_per_doubling) {
        bnp_observations_grow(&chain->observations, &chain->rng);
        admit_rows(chain, NULL);
    }
}

bnp_status bnp_chain_limit_warm_up(bnp_chain *chain, double work)
{
    BNP_REQUIRE(chain && work >= 0);
    chain->warm_up_limit = work;
    return BNP_OK;
}

void bnp_chain_start(bnp_chain *chain)
{
    chain->warm_up_limit = INFINITY;
    chain->kernel->start_base(chain->kernel, chain->base_priors, &chain->rng, chain->base);
    admit_rows(chain, &chain->options);
}
