/* Updates the latents, z, sigma, the strength and the mass under the joint law in law.h. */
#include "mixture/urns/urns.h"
#include "process/parameters.h"
#include "random/slice.h"

static const double widest_log = 200;

typedef struct {
    bnp_urns *urns;
    const bnp_occupancy *occupancy;
    const double *cluster_sizes;
} process_state;

static double common_term(const process_state *state)
{
    const bnp_urns *urns = state->urns;
    return bnp_urns_common_term(urns, &urns->latents[BNP_SHARED_URN], urns->own_psi,
                                bnp_occupancy_totals(state->occupancy));
}

static double common_and_group_terms(const process_state *state)
{
    const bnp_occupancy *occupancy = state->occupancy;
    double sum = common_term(state);
    for (size_t group = 0; group < state->urns->n_groups; group++) {
        const size_t urn = bnp_own_urn(group);
        sum += bnp_urns_group_term(
            state->urns, &state->urns->latents[urn], (double)occupancy->rows[group],
            (double)occupancy->common_rows[group], (double)occupancy->clusters[urn]);
    }
    return sum;
}

static double likelihood_of_z(void *context, double log_z, double log_not_z)
{
    const process_state *state = context;
    state->urns->log_z = log_z;
    state->urns->log_not_z = log_not_z;
    return common_term(state);
}

static double likelihood_of_sigma(void *context, double sigma)
{
    const process_state *state = context;
    state->urns->levy->sigma = sigma;
    bnp_urns_rescale(state->urns, 0);
    return common_and_group_terms(state) +
           bnp_cluster_sizes_term(sigma, state->cluster_sizes, state->occupancy->all_clusters);
}

static double likelihood_of_strength(void *context, double strength)
{
    const process_state *state = context;
    state->urns->levy->strength = strength;
    return common_term(state);
}

static double log_law_of_log_total(void *context, double log_total)
{
    const process_state *state = context;
    bnp_urns_rescale(state->urns, log_total - state->urns->latents[BNP_SHARED_URN].log_u);
    return common_and_group_terms(state);
}

static void update_latents(process_state *state, bnp_change *change, bnp_rng *rng)
{
    bnp_urns *urns = state->urns;
    /* The last group is left to the step on the total when that reaches every direction. */
    const size_t n_left_out = urns->n_groups <= 2;
    const size_t first = bnp_rng_index(rng, urns->n_groups);
    for (size_t i = 0; i + n_left_out < urns->n_groups; i++) {
        bnp_change_update_latent(change, (first + i) % urns->n_groups, rng);
    }
    const double log_total = urns->latents[BNP_SHARED_URN].log_u;
    if (urns->levy->process.family == BNP_STABLE) {
        bnp_urns_rescale(urns, -log_total);
        return;
    }
    const double curvature =
        (double)state->occupancy->all_clusters * urns->levy->sigma * urns->levy->sigma +
        (urns->levy->tilted ? 0.25 * (double)urns->n_groups : 0);
    bnp_slice_step(rng, log_law_of_log_total, state, log_total, 2 / sqrt(curvature));
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    BNP_TRY(bnp_chain_reserve_slots(chain));
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    bnp_urns *urns = bnp_urns_of(chain);
    bnp_rng *rng = &chain->rng;
    double *sizes = chain->scratch.numbers;
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, &chain->partition, urn) {
            *sizes++ = bnp_partition_size(&chain->partition, slot);
        }
    }
    process_state state = {urns, occupancy, chain->scratch.numbers};
    const bnp_updater updater = {&state, rng, widest_log};
    const bnp_process *priors = &urns->levy->process;
    const double width = 5 / sqrt((double)occupancy->all_clusters);
    update_latents(&state, &bnp_urn_state_of(chain)->change, rng);
    if (priors->z.learnt) {
        const double logit = urns->log_z - urns->log_not_z;
        bnp_update_probability(updater, &priors->z, likelihood_of_z, logit, width);
    }
    if (priors->sigma.learnt) {
        bnp_update_sigma(updater, &priors->sigma, likelihood_of_sigma, urns->levy->sigma, width);
    }
    if (priors->family == BNP_PITMAN_YOR && priors->strength.learnt) {
        bnp_update_positive(updater, &priors->strength, likelihood_of_strength,
                            urns->levy->strength, 2);
    }
    bnp_urns_set_weights(urns, occupancy->all_clusters, rng);
    chain->work += 2000 + 1000 * (double)urns->n_groups;
    return BNP_OK;
}

const bnp_move bnp_urns_update_process = {.run = run};
