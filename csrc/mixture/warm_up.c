/* The first state of a chain, and its warm-up on growing subsamples. Whole clusters move easily
 * while they are small, so a large fit finds its structure cheaply and then takes in more rows. */
#include <math.h>

#include "mixture/chain.h"

enum {
    EAGER_SWEEPS = 50,   /* of each subsample's 80 */
    GREATEST_BONUS = 30, /* with more, chains start with too many clusters */
};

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

/* A split into overlapping clusters pays only once they have adjusted to their neighbours, so in
 * several columns a chain would gain its clusters far too slowly. Each subsample therefore begins
 * with this added to the log odds of a split, and its last sweeps prune what was not needed. */
double bnp_chain_bonus_for_splits(const bnp_chain *chain)
{
    const bool is_eager = chain->kernel->relies_on_splits && chain->sweeps < EAGER_SWEEPS &&
                          bnp_observations_are_partial(&chain->observations);
    return is_eager ? fmin(GREATEST_BONUS, 0.8 * (double)chain->kernel->atom_size) : 0;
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
