/* The first state of a chain, and its warm-up on growing subsamples. Whole clusters move easily
 * while they are small, so a large fit finds its structure cheaply and then takes in more rows. */
#include "mixture/chain.h"

/* Tuned on real and simulated data for effective draws per second. It depends on the size of the
 * data alone, never on the chain's past. */
static bnp_schedule default_schedule(const bnp_chain *chain, double rows)
{
    const double n_groups = (double)chain->partition.n_groups;
    const bool in_cells = chain->observations.in_cells;
    /* Moves of whole clusters cost the same at any size, so larger samples afford more. */
    const double size = fmin(rows / 600, 10);
    const double length = fmin(3 * sqrt(sqrt(rows / n_groups)), 400);
    /* In the time that it takes to reassign one row. */
    const double glide_cost = length * sqrt(sqrt(n_groups)) * (80 + 20 * n_groups);
    const double persistence_by_rows = rows < 400 ? 0.15 : 0.25;
    return (bnp_schedule){
        .persistence = in_cells ? 2 : persistence_by_rows,
        .urn_flips = 1,
        .urn_changes = 0.25 * fmax(size, 0.2 * n_groups),
        .attachments = fmax(size, 0.2 * n_groups),
        .shares = fmax(0.25, fmax(size, 1) / n_groups),
        .splits = fmin(1.6 * size, 1),
        .births = 32,
        .glides = in_cells ? 0.6 : fmin(0.4, 3 * rows / glide_cost),
        .glide_persistence = 0.4,
        .glide_length = length,
        .shared_glide_length = n_groups > 20 ? fmin(0.7 * sqrt(rows), 400) : 0,
        .glide_step = 2.2,
        .pivoting = n_groups > 32 || rows < 400 ? 0 : fmin(rows / 3000, 0.4 + 0.6 * in_cells),
        .walks = 4,
        .walk_length = 200,
        .shifts = 0.9,
        .lightest_twin = 0.8 * sqrt(rows / n_groups),
        .twin_gap = rows < 3000 ? 0.7 : 0.3,
    };
}

/* With no trajectories, clusters of several values rely on splits and merges. A split reads its
 * cluster's rows on one thread, so a large sample makes fewer. */
static void adapt_to_several_values(bnp_schedule *schedule, double rows, double n_groups)
{
    schedule->splits = fmax(0.15, fmin(4, 3e4 / rows));
    schedule->even_splits = 10;
    schedule->blind_splits = n_groups * fmin(rows / 5000, fmin(4, 1e5 / rows));
    schedule->even_anchors = 0.5;
    schedule->doubt = rows >= 20000 && rows >= 1000 * n_groups ? fmin(rows / 500, 1e6) : 0;
}

void bnp_chain_plan(bnp_chain *chain)
{
    const size_t n_groups = chain->partition.n_groups;
    const double rows = (double)bnp_occupancy_rows(&chain->partition.occupancy, n_groups);
    if (!chain->has_custom_schedule) {
        chain->schedule = default_schedule(chain, rows);
        if (chain->kernel->dimension > 1) {
            adapt_to_several_values(&chain->schedule, rows, (double)n_groups);
        }
    }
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
    bnp_chain_plan(chain);
}

void bnp_chain_grow_if_due(bnp_chain *chain)
{
    const uint64_t sweeps_per_doubling = 80;
    if (bnp_observations_are_partial(&chain->observations) &&
        chain->sweeps >= sweeps_per_doubling) {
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
    chain->kernel->start_base(chain->kernel, chain->base_priors, &chain->rng, chain->base);
    chain->starts_fragmented = options->start_fragmented;
    admit_rows(chain);
    set_first_weights(&chain->urns, options);
}
