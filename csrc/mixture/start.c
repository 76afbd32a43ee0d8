/* The first state of a chain, and its warm-up on growing subsamples. Whole clusters move easily
 * while they are small, so a large fit finds its structure cheaply and then takes in more rows. */
#include "mixture/chain.h"

enum {
    SWEEPS_PER_DOUBLING = 100
};

/* Tuned on real and simulated data for effective draws per second. */
static bnp_schedule default_schedule(const bnp_chain *chain)
{
    const double n_groups = (double)chain->partition.n_groups;
    double rows = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        rows += (double)chain->partition.occupancy.rows[group];
    }
    const double size = fmin(rows / 1000, 10);
    const double per_group = fmax(size, 0.5 * n_groups);
    return (bnp_schedule){
        .persistence = chain->observations.in_cells ? 1 : 0.3,
        .urn_flips = 1,
        .urn_changes = 0.25 * per_group,
        .attachments = per_group,
        .shares = fmax(0.5, size / n_groups),
        .splits = 1,
        .glides = 0.1,
        .glide_persistence = 0.1,
        .glide_length = 0.5 * sqrt(rows),
        .glide_step = 2.5,
    };
}

static void admit_rows(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t before = partition->occupancy.rows[group];
        const size_t rows =
            bnp_observations_rows(&chain->observations, group, chain->observations.halvings);
        /* Under a tilt, u grows in step with the number of rows. */
        chain->urns.latents[bnp_own_urn(group)].log_u +=
            log((double)rows / (double)(before > 0 ? before : 1));
        partition->occupancy.rows[group] = rows;
    }
    bnp_urns_rescale(&chain->urns, 0);
    chain->holdings.count = 0;
    chain->sweeps = 0;
    chain->glides_tried = chain->glides_accepted = 0;
    if (!chain->has_custom_schedule) {
        chain->schedule = default_schedule(chain);
    }
}

void bnp_chain_grow_if_due(bnp_chain *chain)
{
    if (bnp_observations_are_partial(&chain->observations) &&
        chain->sweeps == SWEEPS_PER_DOUBLING) {
        bnp_observations_grow(&chain->observations, &chain->rng);
        admit_rows(chain);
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
    chain->kernel->start_base(chain->base_priors, &chain->rng, chain->base);
    admit_rows(chain);
    set_first_weights(&chain->urns, options);
}
