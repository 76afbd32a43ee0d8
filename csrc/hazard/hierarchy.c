/* Updates the hierarchy's parameters given the allocation and the jumps, with the weights
 * integrated out. A part with n events, the shape s = concentration J and the prior rate r gives
 * the factor Gamma(s + n) / Gamma(s) (1 + K / r)^-s (r + K)^-n. An empty atom is explicit only as
 * it is persistent, which has the chance 1 - exp(-J (C - L)). */
#include <string.h>

#include "base/special.h"
#include "hazard/chain.h"
#include "process/parameters.h"
#include "random/slice.h"
#include "random/variates.h"

/* What the atoms' persistence adds to the log likelihood. */
static double persistence_term(bnp_hazard_chain *chain)
{
    bnp_hazard_refresh_groups(chain);
    const double ceiling = bnp_hazard_ceiling_load(chain, BNP_SHARED_MEASURE);
    double sum = -chain->parameters.mass * bnp_hazard_psi_between(&chain->parameters, 0, ceiling);
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->n_events == 0) {
            sum += log(-expm1(atom->jump * (bnp_hazard_load(chain, atom) - ceiling)));
        }
    }
    return sum;
}

/* One group's parts, as padded columns. */
typedef struct {
    const bnp_hazard_chain *chain;
    size_t count;
    double n_events;
    double *powers, *exposures, *totals;
} column;

static column column_of(const bnp_hazard_chain *chain, size_t group)
{
    const size_t length = bnp_padded(chain->atoms.count);
    double *numbers = memset(chain->numbers.items, 0, 2 * length * sizeof(double));
    column parts = {chain, length, 0, numbers, numbers + length, numbers + 2 * length};
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const bnp_hazard_part *part = bnp_hazard_parts_of(chain, atom) + group;
        parts.powers[j] = chain->parameters.concentration * atom->jump + part->n_events;
        parts.exposures[j] = part->exposure;
        parts.n_events += part->n_events;
    }
    return parts;
}

/* The terms of a group's factor, its prior's included. */
static double law_of_factor(void *context, double log_factor)
{
    const column *parts = context;
    const bnp_hazard_parameters *now = &parts->chain->parameters;
    if (fabs(log_factor) > BNP_WIDEST_LOG_RISK) {
        return -INFINITY;
    }
    const double inverse_rate = exp(log_factor) / now->concentration;
    for (size_t j = 0; j < parts->count; j++) {
        parts->totals[j] = 1 + inverse_rate * parts->exposures[j];
    }
    const double standard = now->shift > 0 ? log_factor / now->shift : 0;
    return parts->n_events * log_factor - 0.5 * standard * standard -
           parts->chain->simd->log_likelihood(parts->powers, parts->totals, parts->count);
}

/* Each group's step is reversible but for the persistence, which then accepts or rejects all. */
static void update_factors(bnp_hazard_chain *chain, double *old)
{
    const double before = persistence_term(chain);
    const double shift = chain->parameters.shift;
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        column parts = column_of(chain, g);
        const double noise = 1 / (parts.n_events + 1) + 1 / chain->parameters.concentration;
        const double width = 2 / sqrt(1 / noise + 1 / (shift * shift));
        old[g] = chain->groups[g].log_factor;
        chain->groups[g].log_factor =
            bnp_slice_step(&chain->rng, law_of_factor, &parts, old[g], width);
    }
    if (!(bnp_random_log_uniform(&chain->rng) < persistence_term(chain) - before)) {
        for (size_t g = 0; g < chain->target->n_groups; g++) {
            chain->groups[g].log_factor = old[g];
        }
    }
}

typedef struct {
    const bnp_scale_prior *prior;
    double count, squares;
} factor_sums;

static double law_of_log_shift(void *context, double log_shift)
{
    const factor_sums *sums = context;
    return bnp_scale_log_prior(sums->prior, log_shift) - sums->count * log_shift -
           0.5 * sums->squares * exp(-2 * log_shift);
}

static void update_shift(bnp_hazard_chain *chain)
{
    factor_sums sums = {&chain->target->model.shift, (double)chain->target->n_groups, 0};
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        sums.squares += chain->groups[g].log_factor * chain->groups[g].log_factor;
    }
    chain->parameters.shift = exp(bnp_slice_step(
        &chain->rng, law_of_log_shift, &sums, log(chain->parameters.shift), 2 / sqrt(sums.count)));
}

static double log_prior(const bnp_scale_prior *prior, double value)
{
    return prior->parameter.learnt ? bnp_scale_log_prior(prior, log(value)) : 0;
}

/* The whole log density, in the logarithms of the jumps and the parameters. */
static double log_law(bnp_hazard_chain *chain)
{
    const bnp_hazard_model *model = &chain->target->model;
    const bnp_hazard_parameters *now = &chain->parameters;
    double sum = log_prior(&model->concentration, now->concentration) +
                 log_prior(&model->shift, now->shift) + persistence_term(chain);
    if (model->tilt.learnt) {
        sum += model->tilt.a * log(now->tilt) - model->tilt.b * now->tilt;
    }
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        column parts = column_of(chain, g);
        sum += law_of_factor(&parts, chain->groups[g].log_factor) -
               parts.n_events * log(now->concentration);
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
        sum -= now->tilt * atom->jump + (now->sigma > 0 ? now->sigma * log(atom->jump) : 0);
        for (size_t g = 0; atom->n_events > 0 && g < chain->target->n_groups; g++) {
            if (parts[g].n_events > 0) {
                sum += bnp_log_rising(now->concentration * atom->jump, parts[g].n_events);
            }
        }
    }
    return sum;
}

/* Steps in logarithms. `spread` scales the shift and the log factors, and its Jacobian cancels the
 * constant of their normal priors. */
typedef struct {
    double concentration, tilt, jumps, factors, spread;
} step;

static void take(bnp_hazard_chain *chain, step by, double sign)
{
    const double jumps = exp(sign * by.jumps);
    const double spread = exp(sign * by.spread);
    for (size_t j = 0; j < chain->atoms.count; j++) {
        chain->atoms.items[j].jump *= jumps;
    }
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        chain->groups[g].log_factor = spread * chain->groups[g].log_factor + sign * by.factors;
    }
    chain->parameters.concentration *= exp(sign * by.concentration);
    chain->parameters.tilt *= exp(sign * by.tilt);
    chain->parameters.shift *= spread;
}

static void try_step(bnp_hazard_chain *chain, step by, double *law)
{
    const bnp_hazard_parameters old = chain->parameters;
    take(chain, by, 1);
    const double proposed = log_law(chain);
    const bool is_in_range = fabs(log(chain->parameters.tilt)) < 231 || by.tilt == 0;
    if (is_in_range && bnp_random_log_uniform(&chain->rng) < proposed - *law) {
        *law = proposed;
    } else {
        take(chain, by, -1);
        chain->parameters = old;
    }
}

static double draw_step(bnp_hazard_chain *chain, double size)
{
    const double scale = bnp_rng_uniform(&chain->rng);
    return fmin(size, 3) * scale * bnp_random_normal(&chain->rng);
}

static void update_jointly(bnp_hazard_chain *chain)
{
    const bnp_hazard_model *model = &chain->target->model;
    const double root = sqrt((double)chain->target->n_groups);
    const bool learns_concentration = model->concentration.parameter.learnt;
    double law = log_law(chain);
    if (learns_concentration) {
        try_step(chain, (step){.concentration = draw_step(chain, 3 / root)}, &law);
    }
    if (chain->parameters.shift > 0) {
        /* Only priors tell a rise in all factors from one in all jumps. */
        const double rise = draw_step(chain, 4 * chain->parameters.shift / root);
        try_step(chain,
                 (step){learns_concentration * rise, model->tilt.learnt * rise, -rise, rise, 0},
                 &law);
    }
    /* Small groups hardly know their own factors, which would hold a small shift in place. */
    if (model->shift.parameter.learnt && chain->target->n_groups > 3) {
        try_step(chain, (step){.spread = draw_step(chain, 3 / root)}, &law);
    }
}

bnp_status bnp_hazard_update_hierarchy(bnp_hazard_chain *chain)
{
    const size_t n_groups = chain->target->n_groups;
    const size_t length = 3 * bnp_padded(chain->atoms.count);
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->numbers, length + n_groups));
    if (chain->parameters.shift > 0) {
        update_factors(chain, chain->numbers.items + length);
    }
    if (chain->target->model.shift.parameter.learnt) {
        update_shift(chain);
    }
    update_jointly(chain);
    bnp_hazard_refresh_groups(chain);
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
        const double shape = chain->parameters.concentration * atom->jump;
        atom->load = bnp_hazard_load(chain, atom);
        atom->n_tables = 0;
        for (size_t g = 0; g < n_groups; g++) {
            const double n_events = parts[g].n_events;
            atom->n_tables += n_events > 0 ? bnp_random_tables(&chain->rng, shape, n_events) : 0;
        }
    }
    chain->work += 2000 + 200 * (double)(chain->atoms.count * n_groups);
    return BNP_OK;
}
