/* Updates z, sigma, the tilt and the mass, with the jumps integrated out (James, 2005; Lijoi,
 * Nipoti and Pruenster, 2014). A learnt mass is integrated out too, and drawn last.
 *
 * With C the load at the ceilings, each measure gives the factor exp(-mass share psi(C)), and each
 * of its explicit atoms mass share. One with t tables and the load L also gives
 * Gamma(t - sigma) / Gamma(1 - sigma) (tilt + L)^(sigma - t), or if it has none psi(C) - psi(L). */
#include <string.h>

#include "hazard/chain.h"
#include "process/parameters.h"
#include "random/variates.h"

static const double widest_log = 231; /* a tilt may start at 1e100 */

typedef struct {
    const bnp_hazard_model *model;
    const bnp_simd *simd;
    bnp_hazard_parameters *parameters;
    size_t n_measures, n_occupied, n_empty;
    double n_atoms, n_shared;
    double *sizes, *loads, *powers, *rates; /* of the atoms with events, padded */
    double *empty_loads, *empty_ceilings;
    double *ceilings; /* [n_measures] */
    double shared_psi, own_psi;
} update;

static void integrate_psi(update *state)
{
    state->shared_psi = bnp_hazard_psi_between(state->parameters, 0, state->ceilings[0]);
    state->own_psi = 0;
    for (size_t measure = 1; measure < state->n_measures; measure++) {
        state->own_psi += bnp_hazard_psi_between(state->parameters, 0, state->ceilings[measure]);
    }
}

static double total_psi(const update *state)
{
    const bnp_hazard_parameters *parameters = state->parameters;
    return parameters->not_z * state->shared_psi + parameters->z * state->own_psi;
}

static double mass_term(const update *state)
{
    const bnp_parameter *prior = &state->model->mass;
    return prior->learnt ? -(prior->a + state->n_atoms) * log1p(total_psi(state) / prior->b)
                         : -prior->value * total_psi(state);
}

static double rate_terms(const update *state)
{
    for (size_t j = 0; j < state->n_occupied; j++) {
        state->powers[j] = state->parameters->sigma - state->sizes[j];
        state->rates[j] = state->parameters->tilt + state->loads[j];
    }
    double sum = state->simd->log_likelihood(state->powers, state->rates, state->n_occupied);
    for (size_t j = 0; j < state->n_empty; j++) {
        sum += log(bnp_hazard_psi_between(state->parameters, state->empty_loads[j],
                                          state->empty_ceilings[j]));
    }
    return sum;
}

static double likelihood_of_z(void *context, double log_z, double log_not_z)
{
    update *state = context;
    state->parameters->z = exp(log_z);
    state->parameters->not_z = exp(log_not_z);
    const double n_own = state->n_atoms - state->n_shared;
    return n_own * log_z + state->n_shared * log_not_z + mass_term(state);
}

static double likelihood_of_sigma(void *context, double sigma)
{
    update *state = context;
    state->parameters->sigma = sigma;
    integrate_psi(state);
    return bnp_cluster_sizes_term(sigma, state->sizes, state->n_occupied) + mass_term(state) +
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
    state->n_measures = chain->parameters.z > 0 ? chain->target->n_groups + 1 : 1;
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->numbers, 6 * length + state->n_measures));
    state->sizes = memset(chain->numbers.items, 0, 4 * length * sizeof(double));
    state->loads = state->sizes + length;
    state->powers = state->loads + length;
    state->rates = state->powers + length;
    state->empty_loads = state->rates + length;
    state->empty_ceilings = state->empty_loads + length;
    state->ceilings = state->empty_ceilings + length;
    for (size_t measure = 0; measure < state->n_measures; measure++) {
        state->ceilings[measure] = bnp_hazard_ceiling_load(chain, measure);
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->n_events > 0) {
            state->sizes[state->n_occupied] = atom->n_tables;
            state->loads[state->n_occupied++] = atom->load;
        } else {
            state->empty_loads[state->n_empty] = atom->load;
            state->empty_ceilings[state->n_empty++] = state->ceilings[atom->measure];
        }
        state->n_shared += atom->measure == BNP_SHARED_MEASURE;
    }
    state->n_atoms = (double)chain->atoms.count;
    return BNP_OK;
}

bnp_status bnp_hazard_update_parameters(bnp_hazard_chain *chain)
{
    const bnp_hazard_model *model = &chain->target->model;
    bnp_hazard_parameters *now = &chain->parameters;
    update state = {model, chain->simd, .parameters = now};
    BNP_TRY(gather_atoms(chain, &state));
    const double width = 5 / sqrt(state.n_atoms + 1);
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
        const double gamma = bnp_random_gamma(&chain->rng, model->mass.a + state.n_atoms);
        now->mass = bnp_clamp(gamma / (model->mass.b + total_psi(&state)), 1e-100, 1e100);
    }
    chain->work += (now->sigma > 0 ? 600 : 200) * (double)(state.n_measures + state.n_empty + 5);
    return BNP_OK;
}
