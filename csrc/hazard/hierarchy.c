/* Updates the hierarchy's parameters given the allocation and the jumps, with the weights
 * integrated out. A part with n events, the shape s = concentration J and the prior rate r gives
 *
 *     Gamma(s + n) / Gamma(s) (1 + K / r)^-s (r + K)^-n.
 *
 * An empty atom is explicit only as it is persistent, which has the chance 1 - exp(-J (C - L)). */
#include "base/special.h"
#include "hazard/chain.h"
#include "process/parameters.h"
#include "random/slice.h"
#include "random/variates.h"

/* What the atoms' persistence adds to the log likelihood. */
static double persistence_term(const bnp_hazard_chain *chain)
{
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

static void set_rates(bnp_hazard_chain *chain)
{
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        chain->groups[g].rate = chain->parameters.concentration * exp(-chain->groups[g].log_factor);
    }
}

/* The persistence accepts or rejects all groups' steps at once. */
static bnp_status update_factors(bnp_hazard_chain *chain)
{
    const double threshold = persistence_term(chain) + bnp_random_log_uniform(&chain->rng);
    bnp_hazard_group *end = chain->groups + chain->target->n_groups;
    for (bnp_hazard_group *group = chain->groups; group < end; group++) {
        group->old_log_factor = group->log_factor;
        group->old_slope = group->slope;
    }
    BNP_TRY(bnp_hazard_propose_factors(chain));
    if (persistence_term(chain) > threshold) {
        return BNP_OK;
    }
    for (bnp_hazard_group *group = chain->groups; group < end; group++) {
        group->log_factor = group->old_log_factor;
        group->slope = group->old_slope;
    }
    bnp_hazard_refresh_groups(chain);
    for (size_t g = 0; chain->target->has_trends && g < chain->target->n_groups; g++) {
        bnp_hazard_expose(chain, g);
    }
    return BNP_OK;
}

typedef struct {
    const bnp_scale_prior *prior;
    double count, squares;
} normal_sample;

static double law_of_log_sd(void *context, double log_sd)
{
    const normal_sample *sample = context;
    return bnp_scale_log_prior(sample->prior, log_sd) - sample->count * log_sd -
           0.5 * sample->squares * exp(-2 * log_sd);
}

static void update_sd(bnp_rng *rng, normal_sample sample, double *sd)
{
    if (sample.prior->parameter.learnt) {
        *sd = exp(bnp_slice_step(rng, law_of_log_sd, &sample, log(*sd), 2 / sqrt(sample.count)));
    }
}

static void update_shift_and_stretch(bnp_hazard_chain *chain)
{
    const bnp_hazard_target *target = chain->target;
    normal_sample factors = {&target->model.shift, (double)target->n_groups, 0};
    normal_sample slopes = {&target->model.stretch, (double)target->n_groups, 0};
    for (size_t g = 0; g < target->n_groups; g++) {
        factors.squares += chain->groups[g].log_factor * chain->groups[g].log_factor;
        slopes.squares += chain->groups[g].slope * chain->groups[g].slope;
    }
    update_sd(&chain->rng, factors, &chain->parameters.shift);
    update_sd(&chain->rng, slopes, &chain->parameters.stretch);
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
    set_rates(chain);
    double sum = log_prior(&model->concentration, now->concentration) +
                 log_prior(&model->shift, now->shift) + persistence_term(chain);
    if (model->tilt.learnt) {
        sum += model->tilt.a * log(now->tilt) - model->tilt.b * now->tilt;
    }
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        sum += bnp_hazard_law_of_factor(chain, g);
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
    BNP_TRY(update_factors(chain));
    update_shift_and_stretch(chain);
    update_jointly(chain);
    set_rates(chain);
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
