/* The first state of a chain, and its warm-up on growing subsamples. Whole clusters move easily
 * while they are small, so a large fit finds its structure cheaply and then takes in more rows. */
#include <math.h>

#include "mixture/chain.h"

enum {
    FIRST_ROWS = 512,          /* in all, roughly */
    FIRST_ROWS_PER_GROUP = 64, /* at least */
    SWEEPS_PER_DOUBLING = 50,
};

/* Puts the first 1 / 2^halvings of each group in use. The next allocation gives them clusters. */
static void admit_rows(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t all = partition->groups[group].all_rows;
        size_t rows = all >> chain->halvings;
        if (rows < FIRST_ROWS_PER_GROUP) {
            rows = all < FIRST_ROWS_PER_GROUP ? all : FIRST_ROWS_PER_GROUP;
        }
        /* Under a tilt, u grows in step with the number of rows. */
        const size_t before = partition->occupancy.rows[group];
        chain->urns.latents[bnp_own_urn(group)].log_u +=
            log((double)rows / (double)(before > 0 ? before : 1));
        partition->occupancy.rows[group] = rows;
    }
    bnp_urns_rescale(&chain->urns, 0);
}

void bnp_chain_grow_if_due(bnp_chain *chain)
{
    if (chain->halvings > 0 && chain->sweeps == SWEEPS_PER_DOUBLING) {
        chain->halvings--;
        chain->sweeps = 0;
        admit_rows(chain);
    }
}

static void spread_rounded_values(bnp_chain *chain)
{
    for (size_t row = 0; chain->widths != NULL && row < chain->partition.n_rows; row++) {
        chain->partition.values[row] += chain->widths[row] * (bnp_rng_uniform(&chain->rng) - 0.5);
    }
}

/* The first allocation reads these in place of the model's own urn weights. */
static void set_first_weights(bnp_urns *urns, const bnp_chain_options *options)
{
    const bool shared =
        bnp_urns_has_shared(urns) && (options->start_shared || !bnp_urns_has_own(urns));
    const double rate = options->start_fragmented ? 10 : 0.5;
    urns->rates[BNP_SHARED_URN] = shared ? rate : 0;
    for (size_t group = 0; group < urns->n_groups; group++) {
        urns->scales[group] = 1;
        urns->rates[bnp_own_urn(group)] = shared ? 0 : rate;
    }
}

void bnp_chain_start(bnp_chain *chain, const bnp_chain_options *options)
{
    const bnp_partition *partition = &chain->partition;
    const size_t enough = FIRST_ROWS + FIRST_ROWS_PER_GROUP * partition->n_groups;
    while (partition->n_rows >> chain->halvings > 2 * enough) {
        chain->halvings++;
    }
    chain->kernel->start_base(chain->base_priors, &chain->rng, chain->base);
    admit_rows(chain);
    set_first_weights(&chain->urns, options);
    spread_rounded_values(chain);
}
