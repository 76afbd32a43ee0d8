/* Updates z, sigma, the tilt and the mass under the joint law in target.h, which has the jumps
 * integrated out. A learnt mass is integrated out too, and drawn last. */
#include <string.h>

#include "hazard/chain.h"
#include "process/levy.h"
#include "process/parameters.h"
#include "random/variates.h"

static const double widest_log = 231; /* a tilt may start at 1e100 */

typedef struct {
    const bnp_hazard_model *model;
    const bnp_exposure_rule *rule;
    const bnp_simd *simd;
    bnp_hazard_parameters *parameters;
    size_t n_atoms;
    double n_shared;
    double *sizes, *exposures, *powers, *rates; /* of the atoms with events, padded */
    double shared_psi, own_psi;
} update;

static void integrate_psi(update *state)
{
    const bnp_exposure_rule *rule = state->rule;
    const double sigma = state->parameters->sigma;
    const double tilt = state->parameters->tilt;
    double values[BNP_EXPOSURE_NODES];
    if (sigma == 0) {
        for (size_t i = 0; i < BNP_EXPOSURE_NODES; i++) {
            values[i] = 1 + rule->nodes[i] / tilt;
        }
        state->shared_psi = state->simd->log_likelihood(rule->shared, values, BNP_EXPOSURE_NODES);
        state->own_psi = state->simd->log_likelihood(rule->own, values, BNP_EXPOSURE_NODES);
        return;
    }
    const double scale = pow(tilt, sigma);
    for (size_t i = 0; i < BNP_EXPOSURE_NODES; i++) {
        values[i] = tilt == 0 ? pow(rule->nodes[i], sigma) / sigma
                              : scale * bnp_levy_exponent(sigma, log1p(rule->nodes[i] / tilt));
    }
    state->shared_psi = state->simd->dot(rule->shared, values, BNP_EXPOSURE_NODES);
    state->own_psi = state->simd->dot(rule->own, values, BNP_EXPOSURE_NODES);
}

static double total_psi(const update *state)
{
    const bnp_hazard_parameters *parameters = state->parameters;
    return bnp_clamp(parameters->not_z * state->shared_psi + parameters->z * state->own_psi, 0,
                     INFINITY);
}

static double mass_term(const update *state)
{
    const bnp_parameter *prior = &state->model->mass;
    return prior->learnt ? -(prior->a + (double)state->n_atoms) * log1p(total_psi(state) / prior->b)
                         : -prior->value * total_psi(state);
}

static double rate_terms(const update *state)
{
    for (size_t j = 0; j < state->n_atoms; j++) {
        state->powers[j] = state->sizes[j] - state->parameters->sigma;
        state->rates[j] = state->parameters->tilt + state->exposures[j];
    }
    return -state->simd->log_likelihood(state->powers, state->rates, state->n_atoms);
}

static double likelihood_of_z(void *context, double log_z, double log_not_z)
{
    update *state = context;
    state->parameters->z = exp(log_z);
    state->parameters->not_z = exp(log_not_z);
    const double n_own = (double)state->n_atoms - state->n_shared;
    return n_own * log_z + state->n_shared * log_not_z + mass_term(state);
}

static double likelihood_of_sigma(void *context, double sigma)
{
    update *state = context;
    state->parameters->sigma = sigma;
    integrate_psi(state);
    return bnp_cluster_sizes_term(sigma, state->sizes, state->n_atoms) + mass_term(state) +
           rate_terms(state);
}

static double likelihood_of_tilt(void *context, double tilt)
{
    update *state = context;
    state->parameters->tilt = tilt;
    integrate_psi(state);
    return mass_term(state) + rate_terms(state);
}

static bnp_status gather_atoms(bnp_hazard_chain *chain, update *state)
{
    const size_t length = bnp_padded(chain->atoms.count + 1);
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->numbers, 4 * length));
    state->sizes = memset(chain->numbers.items, 0, 4 * length * sizeof(double));
    state->exposures = state->sizes + length;
    state->powers = state->exposures + length;
    state->rates = state->powers + length;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->n_events > 0) {
            state->sizes[state->n_atoms] = atom->n_events;
            state->exposures[state->n_atoms++] = atom->exposure;
            state->n_shared += atom->measure == BNP_SHARED_MEASURE;
        }
    }
    return BNP_OK;
}

bnp_status bnp_hazard_update_parameters(bnp_hazard_chain *chain)
{
    const bnp_hazard_model *model = &chain->target->model;
    bnp_hazard_parameters *now = &chain->parameters;
    update state = {model, &chain->exposures->rule, chain->simd, .parameters = now};
    BNP_TRY(gather_atoms(chain, &state));
    const double width = 5 / sqrt((double)state.n_atoms + 1);
    const bnp_updater updater = {&state, &chain->rng, widest_log};
    if (model->sigma.learnt) {
        bnp_update_sigma(updater, &model->sigma, likelihood_of_sigma, now->sigma, width);
    }
    if (model->tilt.learnt) {
        bnp_update_positive(updater, &model->tilt, likelihood_of_tilt, now->tilt, width);
    } else if (model->z.learnt || model->mass.learnt) {
        integrate_psi(&state);
    }
    if (model->z.learnt) {
        bnp_update_probability(updater, &model->z, likelihood_of_z, log(now->z / now->not_z),
                               width);
    }
    if (model->mass.learnt) {
        const double gamma = bnp_random_gamma(&chain->rng, model->mass.a + (double)state.n_atoms);
        now->mass = bnp_clamp(gamma / (model->mass.b + total_psi(&state)), 1e-100, 1e100);
    }
    chain->work += now->sigma > 0 ? 2e4 * (1 + model->sigma.learnt) : 3e3;
    return BNP_OK;
}
