/* An atom's exposures and weights. Only here do the two ways of sharing differ in its law. */
#include "hazard/chain.h"
#include "process/levy.h"
#include "random/variates.h"

void bnp_hazard_set_slope(const bnp_hazard_chain *chain, size_t g, double slope)
{
    bnp_hazard_group *group = &chain->groups[g];
    const double *tails = chain->exposures->tails[g];
    bnp_trend_set(&group->trend, &chain->target->trend_scale, group->slope = slope);
    double sum = 0;
    for (size_t step = 0; step < BNP_TREND_STEPS; step++) {
        group->exposure_sums[step + 1] = sum +=
            group->trend.speeds[step] * (tails[step] - tails[step + 1]);
    }
}

static double exposure_under_trend(const bnp_hazard_chain *chain, size_t g,
                                   const bnp_hazard_part *part)
{
    const bnp_hazard_group *group = &chain->groups[g];
    return bnp_stepped_under(part->time_at_risk, group->trend.speeds, group->exposure_sums);
}

static void set_exposure(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom, size_t group,
                         bnp_hazard_part *part, double time_at_risk)
{
    const double exposure = atom->box.height * time_at_risk;
    part->exposure =
        bnp_clamp(exposure, BNP_LEAST_EXPOSURE, chain->groups[group].largest) / chain->stride;
}

void bnp_hazard_expose(const bnp_hazard_chain *chain, size_t group)
{
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        bnp_hazard_part *part = bnp_hazard_parts_of(chain, atom) + group;
        set_exposure(chain, atom, group, part, exposure_under_trend(chain, group, part));
    }
}

void bnp_hazard_set_ceiling(const bnp_hazard_chain *chain, size_t g)
{
    const bnp_hazard_target *target = chain->target;
    bnp_hazard_group *group = &chain->groups[g];
    double largest = BNP_LEAST_EXPOSURE;
    for (size_t i = 0, step = 0; i < target->boxes.n_stretches; i++) {
        /* A trend is highest at one end of a stretch. */
        const double end = target->boxes.kernel.times[i + (group->slope > 0)];
        while (target->has_trends && target->trend_scale.knots[step + 1] < end) {
            step++;
        }
        const double speed = target->has_trends ? group->trend.speeds[step] : 1;
        largest = bnp_clamp(speed * chain->exposures->bounds[g][i], largest, INFINITY);
    }
    group->largest = largest;
    group->ceiling = (1 + chain->schedule.reach) * largest / chain->stride;
}

void bnp_hazard_refresh_groups(bnp_hazard_chain *chain)
{
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        bnp_hazard_group *group = &chain->groups[g];
        if (chain->target->has_trends) {
            bnp_hazard_set_slope(chain, g, group->slope);
        }
        bnp_hazard_set_ceiling(chain, g);
        group->rate = chain->parameters.concentration * exp(-group->log_factor);
    }
}

void bnp_hazard_locate(const bnp_hazard_chain *chain, bnp_hazard_atom *atom)
{
    const bnp_hazard_target *target = chain->target;
    const bnp_box box = atom->box = bnp_boxes_at(&target->boxes, atom->site);
    const double rate = target->boxes.kernel.rate;
    const double ends[] = {bnp_clock(rate, box.start), bnp_clock(rate, box.end)};
    if (target->has_trends) {
        atom->steps[0] = bnp_moment_at(&target->trend_scale, box.start).step;
        atom->steps[1] = bnp_moment_at(&target->trend_scale, box.end).step;
    }
    bnp_hazard_part *part = bnp_hazard_parts_of(chain, atom);
    const size_t first = bnp_measure_first_group(atom->measure);
    for (size_t g = first; g < first + bnp_hazard_n_parts(chain, atom); g++, part++) {
        bnp_time_at_risk found = bnp_exposures_find(chain->exposures, g, box, ends);
        if (target->has_trends) {
            const double *tails = chain->exposures->tails[g];
            const double head = found.within + found.after - tails[atom->steps[0] + 1];
            const double foot = tails[atom->steps[1]] - found.after;
            const size_t last = atom->steps[found.within > 0];
            part->time_at_risk = bnp_stepped_make(atom->steps[0], last, found.within, head, foot);
            found.within = exposure_under_trend(chain, g, part);
        }
        set_exposure(chain, atom, g, part, found.within);
        part->span = (bnp_span){bnp_hazard_thinned(chain, found.span.first),
                                bnp_hazard_thinned(chain, found.span.end)};
        if (target->intervals.count > 0) {
            part->intervals = bnp_intervals_find(&target->intervals, g, ends[0], ends[1]);
        }
    }
}

bnp_status bnp_hazard_place(bnp_hazard_chain *chain, bnp_hazard_atom *atom)
{
    const size_t n_parts = bnp_hazard_n_parts(chain, atom);
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->parts, n_parts));
    atom->first_part = chain->parts.count;
    for (size_t i = 0; i < n_parts; i++) {
        bnp_hazard_parts_of(chain, atom)[i].n_events = 0;
    }
    bnp_hazard_locate(chain, atom);
    return BNP_OK;
}

bnp_status bnp_hazard_keep(bnp_hazard_chain *chain, const bnp_hazard_atom *atom)
{
    chain->parts.count += bnp_hazard_n_parts(chain, atom);
    return BNP_APPEND(&chain->arena, chain->atoms, *atom);
}

static double load_of(const bnp_hazard_chain *chain, size_t group, double exposure)
{
    return bnp_is_hierarchy(chain->target)
               ? chain->parameters.concentration * log1p(exposure / chain->groups[group].rate)
               : exposure;
}

double bnp_hazard_load(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom)
{
    const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    double load = 0;
    for (size_t i = 0; i < bnp_hazard_n_parts(chain, atom); i++) {
        load += load_of(chain, bnp_measure_first_group(atom->measure) + i, parts[i].exposure);
    }
    return load;
}

double bnp_hazard_ceiling_load(const bnp_hazard_chain *chain, size_t measure)
{
    const size_t first = bnp_measure_first_group(measure);
    double load = 0;
    for (size_t g = first; g < first + bnp_measure_n_groups(measure, chain->target->n_groups);
         g++) {
        load += load_of(chain, g, chain->groups[g].ceiling);
    }
    return load;
}

double bnp_hazard_slack(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom)
{
    const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    const bnp_hazard_group *groups = chain->groups + bnp_measure_first_group(atom->measure);
    double slack = 0;
    for (size_t i = 0; i < bnp_hazard_n_parts(chain, atom); i++) {
        slack += parts[i].weight * (groups[i].ceiling - parts[i].exposure);
    }
    return slack;
}

void bnp_hazard_set_log_weight(bnp_hazard_part *part, double log_weight)
{
    part->log_weight = bnp_clamp(log_weight, -1e200, log(BNP_GREATEST_JUMP));
    part->weight = log_weight > BNP_SMALLEST_EXPONENT ? exp(part->log_weight) : 0;
}

static void draw_weight(bnp_hazard_part *part, double shape, double rate, bnp_rng *rng)
{
    bnp_hazard_set_log_weight(part, bnp_random_log_gamma(rng, shape) - log(rate));
}

void bnp_hazard_set_jump(const bnp_hazard_chain *chain, bnp_hazard_atom *atom, double jump,
                         bnp_rng *rng)
{
    atom->jump = bnp_clamp(jump, BNP_LEAST_JUMP, BNP_GREATEST_JUMP);
    bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    for (size_t i = 0; i < bnp_hazard_n_parts(chain, atom); i++) {
        if (bnp_is_hierarchy(chain->target)) {
            draw_weight(&parts[i], chain->parameters.concentration * atom->jump + parts[i].n_events,
                        chain->groups[i].rate + parts[i].exposure, rng);
        } else {
            parts[i].weight = atom->jump;
        }
    }
}

/* Think of each group's exposure as raised to its ceiling, one group after another. An atom is
 * persistent if that gives it an event, and `wait` is the load that passes before the first. */
void bnp_hazard_set_persistent_jump(const bnp_hazard_chain *chain, bnp_hazard_atom *atom,
                                    double jump, double ceiling_load, bnp_rng *rng)
{
    if (!bnp_is_hierarchy(chain->target)) {
        bnp_hazard_set_jump(chain, atom, jump, rng);
        return;
    }
    atom->jump = bnp_clamp(jump, BNP_LEAST_JUMP, BNP_GREATEST_JUMP);
    const double shape = chain->parameters.concentration * atom->jump;
    const double chance = -expm1(atom->jump * (atom->load - ceiling_load));
    double wait = -log1p(-chance * bnp_rng_uniform(rng)) / shape;
    bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    for (size_t g = 0; g < chain->target->n_groups; g++) {
        const double rate = chain->groups[g].rate + parts[g].exposure;
        const double headroom = chain->groups[g].ceiling - parts[g].exposure;
        const double room = wait < 0 ? 0 : log1p(headroom / rate);
        if (wait < 0) {
            draw_weight(&parts[g], shape, rate, rng);
        } else if (wait < room) {
            draw_weight(&parts[g], shape + 1, rate * exp(wait), rng);
        } else {
            draw_weight(&parts[g], shape, rate + headroom, rng);
        }
        wait -= room;
    }
}

double bnp_hazard_psi_between(const bnp_hazard_parameters *parameters, double from, double to)
{
    const double sigma = parameters->sigma;
    const double rate = parameters->tilt + from;
    if (rate == 0) {
        return pow(to, sigma) / sigma;
    }
    return (sigma == 0 ? 1 : pow(rate, sigma)) *
           bnp_levy_exponent(sigma, log1p((to - from) / rate));
}

double bnp_hazard_hidden_term(const bnp_hazard_chain *chain)
{
    double sum = 0;
    for (size_t measure = 0; measure <= chain->target->n_groups; measure++) {
        const double share = bnp_hazard_measure_share(chain, measure);
        if (share > 0) {
            const double load = bnp_hazard_ceiling_load(chain, measure);
            sum += share * bnp_hazard_psi_between(&chain->parameters, 0, load);
        }
    }
    return chain->parameters.mass * sum;
}
