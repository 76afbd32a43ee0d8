#include "process/update.h"

#include "base/special.h"
#include "random/slice.h"

/* Learnt parameters stay where doubles can tell them from the ends of their range. */
static const double widest_sigma_logit = 30;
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
            (double)occupancy->shared_rows[group], (double)occupancy->clusters[urn]);
    }
    return sum;
}

static double cluster_terms(const process_state *state)
{
    const double sigma = state->urns->sigma;
    const double log_gamma_of_one = bnp_log_gamma(1 - sigma);
    double sum = 0;
    for (size_t j = 0; j < state->occupancy->all_clusters; j++) {
        if (state->cluster_sizes[j] > 1) {
            sum += bnp_log_gamma(state->cluster_sizes[j] - sigma) - log_gamma_of_one;
        }
    }
    return sum;
}

static double log_law_of_logit_z(void *context, double logit)
{
    const process_state *state = context;
    bnp_urns *urns = state->urns;
    if (fabs(logit) > widest_log) {
        return -INFINITY;
    }
    urns->log_z = -bnp_softplus(-logit);
    urns->log_not_z = urns->log_z - logit;
    const bnp_parameter *prior = &urns->process.z;
    return prior->a * urns->log_z + prior->b * urns->log_not_z + common_term(state);
}

static double log_law_of_logit_sigma(void *context, double logit)
{
    const process_state *state = context;
    bnp_urns *urns = state->urns;
    if (fabs(logit) > widest_sigma_logit) {
        return -INFINITY;
    }
    const double log_sigma = -bnp_softplus(-logit);
    urns->sigma = exp(log_sigma);
    bnp_urns_rescale(urns, 0);
    const bnp_parameter *prior = &urns->process.sigma;
    return prior->a * log_sigma + prior->b * (log_sigma - logit) + common_and_group_terms(state) +
           cluster_terms(state);
}

static double log_law_of_log_strength(void *context, double log_strength)
{
    const process_state *state = context;
    bnp_urns *urns = state->urns;
    if (fabs(log_strength) > widest_log) {
        return -INFINITY;
    }
    urns->strength = exp(log_strength);
    const bnp_parameter *prior = &urns->process.strength;
    return prior->a * log_strength - prior->b * urns->strength + common_term(state);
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
    const size_t n_stepped = urns->n_groups > 2 ? urns->n_groups : urns->n_groups - 1;
    const size_t first = bnp_rng_index(rng, urns->n_groups);
    for (size_t i = 0; i < n_stepped; i++) {
        bnp_change_update_latent(change, urns, state->occupancy, (first + i) % urns->n_groups, rng);
    }
    const double log_total = urns->latents[BNP_SHARED_URN].log_u;
    if (urns->process.family == BNP_STABLE) {
        bnp_urns_rescale(urns, -log_total);
        return;
    }
    const double curvature = (double)state->occupancy->all_clusters * urns->sigma * urns->sigma +
                             (urns->tilted ? 0.25 * (double)urns->n_groups : 0);
    bnp_slice_step(rng, log_law_of_log_total, state, log_total, 2 / sqrt(curvature));
}

void bnp_urns_update(bnp_urns *urns, const bnp_occupancy *occupancy, const double *cluster_sizes,
                     bnp_change *change, bnp_rng *rng)
{
    process_state state = {urns, occupancy, cluster_sizes};
    const double width = 5 / sqrt((double)occupancy->all_clusters);
    update_latents(&state, change, rng);
    if (urns->process.z.learnt) {
        bnp_slice_step(rng, log_law_of_logit_z, &state, urns->log_z - urns->log_not_z, width);
    }
    if (urns->process.sigma.learnt) {
        const double logit = log(urns->sigma / (1 - urns->sigma));
        bnp_slice_step(rng, log_law_of_logit_sigma, &state, logit, width);
    }
    if (urns->process.family == BNP_PITMAN_YOR && urns->process.strength.learnt) {
        bnp_slice_step(rng, log_law_of_log_strength, &state, log(urns->strength), 2);
    }
    bnp_urns_set_weights(urns, occupancy->all_clusters, rng);
}
