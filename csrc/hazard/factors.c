/* Slice steps of each group's factor and slope, under the law that hierarchy.c states. */
#include <string.h>

#include "hazard/chain.h"
#include "random/slice.h"

/* One group's parts, as padded columns, and its events that a trend may vary across. */
typedef struct {
    const bnp_hazard_chain *chain;
    size_t group, length, n_crossings;
    double n_events, total_shape;
    double *powers, *exposures, *totals;
    double *crossing_counts, *crossing_totals;
} column;

static column column_of(const bnp_hazard_chain *chain, size_t group)
{
    const size_t length = bnp_padded(chain->atoms.count);
    double *numbers = memset(chain->numbers.items, 0, 3 * length * sizeof(double));
    column parts = {
        chain, group, length, .powers = numbers, numbers + length, numbers + 2 * length};
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const bnp_hazard_part *part = bnp_hazard_parts_of(chain, atom) + group;
        parts.powers[j] = chain->parameters.concentration * atom->jump + part->n_events;
        parts.exposures[j] = part->exposure;
        parts.n_events += part->n_events;
        parts.total_shape += chain->parameters.concentration * atom->jump;
    }
    return parts;
}

static double normal_term(double value, double sd)
{
    return sd > 0 ? -0.5 * (value / sd) * (value / sd) : 0;
}

static double law_of_factor(void *context, double log_factor)
{
    const column *parts = context;
    const bnp_hazard_parameters *now = &parts->chain->parameters;
    if (fabs(log_factor) > BNP_WIDEST_LOG_RISK) {
        return -INFINITY;
    }
    const double rate = parts->chain->groups[parts->group].rate =
        now->concentration * exp(-log_factor);
    for (size_t j = 0; j < parts->length; j++) {
        parts->totals[j] = 1 + parts->exposures[j] * (1 / rate);
    }
    return parts->n_events * log_factor + normal_term(log_factor, now->shift) -
           parts->chain->simd->log_likelihood(parts->powers, parts->totals, parts->length);
}

double bnp_hazard_law_of_factor(const bnp_hazard_chain *chain, size_t group)
{
    column parts = column_of(chain, group);
    return law_of_factor(&parts, chain->groups[group].log_factor) -
           parts.n_events * log(chain->parameters.concentration);
}

/* An event within an interval has the factor of the trend's integral where its atom covers that. */
static double law_of_slope(void *context, double slope)
{
    const column *parts = context;
    const bnp_hazard_chain *chain = parts->chain;
    const bnp_hazard_group *group = &chain->groups[parts->group];
    if (fabs(slope) > BNP_STEEPEST_SLOPE) {
        return -INFINITY;
    }
    bnp_hazard_set_slope(chain, parts->group, slope);
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const double time =
            bnp_stepped_under(bnp_hazard_parts_of(chain, atom)[parts->group].time_at_risk,
                              group->trend.speeds, group->exposure_sums);
        parts->exposures[j] = bnp_clamp(atom->box.height * time, 0, INFINITY) * (1 / chain->stride);
    }
    for (size_t i = 0; i < parts->n_crossings; i++) {
        parts->crossing_totals[i] = bnp_stepped_under(chain->crossings.items[i],
                                                      group->trend.speeds, group->trend.readings);
    }
    return slope * chain->target->scores[parts->group] / chain->stride +
           normal_term(slope, chain->parameters.stretch) +
           law_of_factor(context, group->log_factor) +
           chain->simd->log_likelihood(parts->crossing_counts, parts->crossing_totals,
                                       parts->n_crossings);
}

static void add_crossing(column *parts, bnp_interval_claim claim)
{
    const bnp_hazard_chain *chain = parts->chain;
    const bnp_intervals *intervals = &chain->target->intervals;
    const uint8_t *steps = intervals->steps[claim.interval];
    if (steps[0] != steps[1]) {
        const bnp_hazard_atom *atom = &chain->atoms.items[claim.atom];
        const double *knots = chain->target->trend_scale.knots;
        const double from = bnp_clamp(atom->box.start, intervals->lowers[claim.interval], INFINITY);
        const double to = bnp_clamp(atom->box.end, from, intervals->uppers[claim.interval]);
        const size_t first = atom->steps[0] > steps[0] ? atom->steps[0] : steps[0];
        const size_t last = bnp_min_size(atom->steps[1], steps[1]);
        const double length = bnp_clamp(to - from, BNP_LEAST_EXPOSURE, INFINITY);
        chain->crossings.items[parts->n_crossings] =
            bnp_stepped_make(first, last, length, knots[first + 1] - from, to - knots[last]);
        parts->crossing_counts[parts->n_crossings++] = claim.n_events;
    }
}

/* The claims come group by group. Moves `claim` past this group's. */
static void gather_crossings(column *parts, size_t most, size_t *claim)
{
    const bnp_hazard_chain *chain = parts->chain;
    const bnp_interval_claim *claims = chain->interval_hazard.claims.items;
    const size_t n_known = chain->target->lists[parts->group][BNP_LIST_EVENTS].size;
    parts->crossing_counts = parts->totals + parts->length;
    parts->crossing_totals = parts->crossing_counts + most;
    for (; *claim < chain->interval_hazard.claims.count && claims[*claim].group == parts->group;
         ++*claim) {
        add_crossing(parts, claims[*claim]);
    }
    for (size_t i = 0; i < chain->assigned.count; i++) {
        const bnp_assigned_event event = chain->assigned.items[i];
        if (event.group == parts->group && event.rank >= n_known) {
            const size_t interval =
                chain->target->intervals.firsts[event.group] + event.rank - n_known;
            add_crossing(parts, (bnp_interval_claim){event.atom, event.group, interval, 1});
        }
    }
    for (size_t i = parts->n_crossings; i < bnp_padded(parts->n_crossings); i++) {
        parts->crossing_counts[i] = 0;
        parts->crossing_totals[i] = 1;
    }
}

static void step_factor(bnp_hazard_chain *chain, column *parts)
{
    const double shift = chain->parameters.shift;
    if (shift > 0) {
        const double noise = 1 / (parts->n_events + 1) + 1 / (parts->total_shape + 1);
        double *log_factor = &chain->groups[parts->group].log_factor;
        *log_factor = bnp_slice_step(&chain->rng, law_of_factor, parts, *log_factor,
                                     2 / sqrt(1 / noise + 1 / (shift * shift)));
    }
}

static void step_slope(bnp_hazard_chain *chain, column *parts)
{
    const double stretch = chain->parameters.stretch;
    bnp_slice_step(&chain->rng, law_of_slope, parts, chain->groups[parts->group].slope,
                   3 / sqrt(parts->n_events + 1 / (stretch * stretch)));
    bnp_hazard_set_ceiling(chain, parts->group);
    bnp_hazard_expose(chain, parts->group);
    chain->work += 500 + 20 * (double)(parts->length + parts->n_crossings);
}

/* Two reversible steps make one if their order is random. */
bnp_status bnp_hazard_propose_factors(bnp_hazard_chain *chain)
{
    const size_t most = bnp_padded(chain->interval_hazard.claims.count + chain->assigned.count + 1);
    BNP_TRY(
        BNP_RESERVE(&chain->arena, chain->numbers, 3 * bnp_padded(chain->atoms.count) + 2 * most));
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->crossings, most));
    for (size_t g = 0, claim = 0; g < chain->target->n_groups; g++) {
        column parts = column_of(chain, g);
        const bool is_factor_first = !chain->target->has_trends || bnp_rng_coin(&chain->rng);
        if (is_factor_first) {
            step_factor(chain, &parts);
        }
        if (chain->target->has_trends) {
            gather_crossings(&parts, most, &claim);
            step_slope(chain, &parts);
        }
        if (!is_factor_first) {
            step_factor(chain, &parts);
        }
    }
    return BNP_OK;
}
