/* Metropolis steps of the persistent atoms, with the allocation of events summed out.
 *
 * In its site and log J, an atom has the density
 *     share p(site) J^-sigma exp(-tilt J - sum w K) (1 - exp(-sum w (C - K)))
 * times the likelihoods of step_hazard.h and intervals.h, and in a hierarchy times the density of
 * each log w. Atoms are picked at random, as their order depends on which of them had events. */
#include "base/special.h"
#include "hazard/chain.h"

typedef struct {
    bnp_hazard_chain *chain;
    bnp_rng *rng;
    double log_step_range; /* steps shrink by up to this, as more events sharpen the posterior */
} mover;

/* The ratio of two densities, as factor * exp(exponent). */
typedef struct {
    double factor, exponent;
} odds;

/* The groups whose weights a move scales. It scales the jump too, unless it is of one's own. */
typedef struct {
    size_t first, end;
    bool is_own;
} scope;

static bnp_hazard_atom *pick_atom(const mover *state)
{
    const bnp_hazard_chain *chain = state->chain;
    return chain->atoms.items +
           chain->persistent.items[bnp_rng_index(state->rng, chain->persistent.count)];
}

static scope whole(const mover *state, const bnp_hazard_atom *atom)
{
    const size_t first = bnp_measure_first_group(atom->measure);
    return (scope){first, first + bnp_hazard_n_parts(state->chain, atom), false};
}

static scope pick_group(const mover *state)
{
    const size_t group = bnp_rng_index(state->rng, state->chain->target->n_groups);
    return (scope){group, group + 1, true};
}

/* Symmetric about 0, at most 1 in size, and spread over many scales. */
static double draw_step(const mover *state)
{
    const double scale = exp(-state->log_step_range * bnp_rng_uniform(state->rng));
    return scale * (2 * bnp_rng_uniform(state->rng) - 1);
}

static double persistence_chance(double slack)
{
    if (slack > 0.5) {
        return slack > 38 ? 1 : 1 - exp(-slack);
    }
    return -expm1(-slack);
}

static double expected_events(const mover *state, const bnp_hazard_atom *atom, scope groups)
{
    const bnp_hazard_part *parts = bnp_hazard_part_in(state->chain, atom, groups.first);
    double sum = 0;
    for (size_t i = 0; i < groups.end - groups.first; i++) {
        sum += parts[i].weight * parts[i].exposure;
    }
    return sum;
}

/* What scaling adds to the log density of a hierarchy's log weights. */
static double gain_of_weights(const mover *state, const bnp_hazard_atom *atom, scope groups,
                              double factor)
{
    const bnp_hazard_chain *chain = state->chain;
    const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    const double shape = chain->parameters.concentration * atom->jump;
    double sum = 0;
    double log_sum = 0;
    for (size_t g = groups.first; g < groups.end; g++) {
        sum += chain->groups[g].rate * parts[g].weight;
        log_sum += parts[g].log_weight - chain->groups[g].log_factor;
    }
    if (groups.is_own) {
        return shape * log(factor) - (factor - 1) * sum;
    }
    const double count = (double)chain->target->n_groups;
    log_sum += count * log(chain->parameters.concentration);
    return (factor - 1) * (shape * log_sum - sum) +
           count * (shape * factor * log(factor) - bnp_log_gamma(shape * factor) +
                    bnp_log_gamma(shape));
}

/* Multiplies in the change of the prior of an atom's jump and weights, when they are scaled. */
static void add_prior(const mover *state, const bnp_hazard_atom *atom, scope groups, double factor,
                      odds *ratio)
{
    const bnp_hazard_parameters *parameters = &state->chain->parameters;
    if (!groups.is_own) {
        const double jump = factor * atom->jump;
        ratio->factor *= jump >= BNP_LEAST_JUMP && jump <= BNP_GREATEST_JUMP;
        ratio->exponent += parameters->tilt * (atom->jump - jump);
        ratio->exponent -= parameters->sigma > 0 ? parameters->sigma * log(factor) : 0;
    }
    if (bnp_is_hierarchy(state->chain->target) && ratio->factor > 0) {
        ratio->exponent += gain_of_weights(state, atom, groups, factor);
    }
}

/* Takes no pass over the groups, or a sweep would cost their number squared. */
static double scaled_slack(const mover *state, const bnp_hazard_atom *atom, scope groups,
                           double factor)
{
    const bnp_hazard_chain *chain = state->chain;
    const bnp_hazard_part *part = bnp_hazard_part_in(chain, atom, groups.first);
    const double scaled =
        groups.is_own ? part->weight * (chain->groups[groups.first].ceiling - part->exposure)
                      : atom->slack;
    return bnp_clamp(atom->slack - scaled, 0, INFINITY) + factor * scaled;
}

/* Multiplies in all that does not concern the events, for an atom that stays where it is. */
static void add_scaling(const mover *state, const bnp_hazard_atom *atom, scope groups,
                        double factor, odds *ratio)
{
    ratio->factor *= persistence_chance(scaled_slack(state, atom, groups, factor)) /
                     persistence_chance(atom->slack);
    ratio->exponent -= (factor - 1) * expected_events(state, atom, groups);
    add_prior(state, atom, groups, factor, ratio);
}

static void scale(const mover *state, bnp_hazard_atom *atom, scope groups, double factor)
{
    bnp_hazard_part *parts = bnp_hazard_part_in(state->chain, atom, groups.first);
    const double log_factor = bnp_is_hierarchy(state->chain->target) ? log(factor) : 0;
    const double slack = scaled_slack(state, atom, groups, factor);
    atom->jump *= groups.is_own ? 1 : factor;
    for (size_t i = 0; i < groups.end - groups.first; i++) {
        parts[i].weight *= factor;
        parts[i].log_weight += log_factor;
    }
    /* A steep fall in one weight leaves mostly rounding error. */
    const bool is_precise = groups.is_own && slack > atom->slack / 2;
    atom->slack = is_precise ? slack : bnp_hazard_slack(state->chain, atom);
}

/* So many times an atom's hazard. */
typedef struct {
    const bnp_hazard_atom *atom;
    double times;
} change;

static void propose_in_group(bnp_hazard_chain *chain, size_t group, const change *changes)
{
    bnp_increment increments[2] = {0};
    bnp_layer layers[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const bnp_hazard_atom *atom = changes[i].atom;
        const bnp_hazard_part *part = bnp_hazard_part_in(chain, atom, group);
        if (part != NULL) {
            increments[i] =
                (bnp_increment){part->span, changes[i].times * (part->weight * atom->box.height)};
        }
        if (part != NULL && part->intervals.first < part->intervals.end) {
            layers[i] = bnp_hazard_layer(chain, atom, group);
            layers[i].level = increments[i].rise;
        }
    }
    /* A box that moves at one level changes only the events at its ends, rounding apart. */
    if (fabs(increments[0].rise + increments[1].rise) < 1e-14 * fabs(increments[0].rise)) {
        increments[1].rise = -increments[0].rise;
    }
    bnp_step_hazard_propose(&chain->hazard, group, increments[0], increments[1]);
    if (layers[0].level != 0 || layers[1].level != 0) {
        bnp_interval_hazard_propose(&chain->interval_hazard, layers[0], layers[1]);
    }
}

/* Accepts or rejects two changes, each within its groups. */
static bnp_status decide(const mover *state, const change *changes, scope a, scope b, odds ratio,
                         bool *accepted)
{
    bnp_hazard_chain *chain = state->chain;
    const double threshold = log(bnp_rng_uniform(state->rng) / ratio.factor) - ratio.exponent;
    if (!(threshold < INFINITY)) {
        return BNP_OK;
    }
    for (size_t group = a.first; group < a.end; group++) {
        propose_in_group(chain, group, changes);
    }
    for (size_t group = b.first; group < b.end; group++) {
        if (group < a.first || group >= a.end) {
            propose_in_group(chain, group, changes);
        }
    }
    double gain = 0;
    BNP_TRY(bnp_step_hazard_weigh(&chain->hazard, chain->simd, &gain));
    *accepted = gain + bnp_interval_hazard_weigh(&chain->interval_hazard, chain->simd) > threshold;
    bnp_interval_hazard_conclude(&chain->interval_hazard, *accepted);
    chain->work += 150 + 50 * (double)(a.end - a.first + b.end - b.first);
    return bnp_step_hazard_conclude(&chain->hazard, *accepted);
}

typedef struct {
    size_t measure;
    bnp_site site;
    double level_factor; /* multiplies the level */
    double jacobian;     /* of the change of site */
} destination;

/* Shifts log J by an amount which does not depend on J, so that adds nothing to the Jacobian. */
static bnp_status relocate(const mover *state, bnp_hazard_atom *atom, destination to)
{
    bnp_hazard_chain *chain = state->chain;
    const bnp_boxes *boxes = &chain->target->boxes;
    const double prior = to.jacobian * bnp_hazard_measure_share(chain, to.measure) *
                         bnp_boxes_density(boxes, to.site);
    if (prior == 0) {
        return BNP_OK;
    }
    bnp_hazard_atom moved = *atom;
    moved.measure = to.measure;
    moved.site = to.site;
    BNP_TRY(bnp_hazard_place(chain, &moved));
    const scope from = whole(state, atom);
    const scope into = whole(state, &moved);
    const bnp_hazard_part *old_parts = bnp_hazard_parts_of(chain, atom);
    bnp_hazard_part *parts = bnp_hazard_parts_of(chain, &moved);
    for (size_t i = 0; i < into.end - into.first; i++) {
        const bnp_hazard_part *old = old_parts + (moved.measure == atom->measure ? i : 0);
        parts[i].weight = old->weight;
        parts[i].log_weight = old->log_weight;
    }
    const double factor = to.level_factor * atom->box.height / moved.box.height;
    scale(state, &moved, into, factor);
    odds ratio = {prior / (bnp_hazard_measure_share(chain, atom->measure) *
                           bnp_boxes_density(boxes, atom->site)),
                  expected_events(state, atom, from) - expected_events(state, &moved, into)};
    ratio.factor *= persistence_chance(moved.slack) / persistence_chance(atom->slack);
    add_prior(state, atom, from, factor, &ratio);
    bool accepted = false;
    BNP_TRY(decide(state, (change[]){{atom, -1}, {&moved, 1}}, from, into, ratio, &accepted));
    if (accepted) {
        chain->parts.count += into.end - into.first;
        *atom = moved;
    }
    return BNP_OK;
}

static bnp_status shift(const mover *state)
{
    bnp_hazard_atom *atom = pick_atom(state);
    const bnp_site site = {atom->site.centre + draw_step(state), atom->site.width};
    return relocate(state, atom, (destination){atom->measure, site, 1, 1});
}

/* Scales the part of a box that lies after time 0, and raises its level as that shrinks. A burst of
 * very early events is fitted by the very ends of boxes, far shorter than a shift's step. */
static bnp_status slide(const mover *state)
{
    bnp_hazard_atom *atom = pick_atom(state);
    const double width = atom->site.width;
    const double inside = atom->site.centre + width / 2;
    const double log_growth = 2.5 * (2 * bnp_rng_uniform(state->rng) - 1);
    const double growth = exp(log_growth);
    if (fmax(inside, inside * growth) >= width) {
        return BNP_OK;
    }
    const bnp_site site = {inside * growth - width / 2, width};
    const double level_factor = exp(-log_growth * bnp_rng_uniform(state->rng));
    return relocate(state, atom, (destination){atom->measure, site, level_factor, growth});
}

/* Moves one end of a box and keeps the other. Boxes of one width can only shift. */
static bnp_status stretch(const mover *state)
{
    if (state->chain->target->boxes.log_width_span == 0) {
        return shift(state);
    }
    bnp_hazard_atom *atom = pick_atom(state);
    const double growth = draw_step(state);
    const double side = bnp_rng_coin(state->rng) ? 0.5 : -0.5;
    const bnp_site site = {atom->site.centre + side * growth, atom->site.width + growth};
    return relocate(state, atom, (destination){atom->measure, site, 1, 1});
}

static bnp_status relabel(const mover *state)
{
    bnp_hazard_atom *atom = pick_atom(state);
    const size_t other = bnp_rng_index(state->rng, state->chain->target->n_groups);
    const size_t measure = other + (other >= atom->measure);
    return relocate(state, atom, (destination){measure, atom->site, 1, 1});
}

/* A walk in the root of about the number of events, prior ones included. Its spread is then about
 * the same for all atoms. */
static bnp_status resize_within(const mover *state, bnp_hazard_atom *atom, scope groups)
{
    const bnp_hazard_chain *chain = state->chain;
    const double prior_events = groups.is_own
                                    ? chain->groups[groups.first].rate *
                                          bnp_hazard_parts_of(chain, atom)[groups.first].weight
                                    : chain->parameters.tilt * atom->jump;
    const double root = sqrt(prior_events + expected_events(state, atom, groups));
    const double growth = fabs(1 + 2.5 * (2 * bnp_rng_uniform(state->rng) - 1) / root);
    const double factor = growth * growth;
    if (!(factor > 1e-12 && factor < 1e12)) {
        return BNP_OK;
    }
    odds ratio = {1 / growth, 0};
    add_scaling(state, atom, groups, factor, &ratio);
    bool accepted = false;
    BNP_TRY(decide(state, (change[]){{atom, factor - 1}, {atom, 0}}, groups, (scope){0}, ratio,
                   &accepted));
    if (accepted) {
        scale(state, atom, groups, factor);
    }
    return BNP_OK;
}

static bnp_status resize(const mover *state)
{
    bnp_hazard_atom *atom = pick_atom(state);
    return resize_within(state, atom, whole(state, atom));
}

static bnp_status resize_own(const mover *state)
{
    bnp_hazard_atom *atom = pick_atom(state);
    return resize_within(state, atom, pick_group(state));
}

static bool overlap(const bnp_hazard_atom *a, const bnp_hazard_atom *b)
{
    const bool share_a_group = a->measure == b->measure || a->measure == BNP_SHARED_MEASURE ||
                               b->measure == BNP_SHARED_MEASURE;
    return a != b && share_a_group && a->box.start < b->box.end && b->box.start < a->box.end;
}

/* Passes expected events from one atom to another, which the data may hardly tell apart. */
static bnp_status transfer_within(const mover *state, bool is_own)
{
    bnp_hazard_atom *a = pick_atom(state);
    bnp_hazard_atom *b = pick_atom(state);
    for (int tries = 1; tries < 4 && !overlap(a, b); tries++) {
        b = pick_atom(state);
    }
    const scope of_a = is_own ? pick_group(state) : whole(state, a);
    const scope of_b = is_own ? of_a : whole(state, b);
    const double events[] = {expected_events(state, a, of_a), expected_events(state, b, of_b)};
    const double passed = draw_step(state) * (events[0] + events[1]);
    const double factors[] = {1 - passed / events[0], 1 + passed / events[1]};
    if (!overlap(a, b) ||
        !(factors[0] > 1e-12 && factors[0] < 1e12 && factors[1] > 1e-12 && factors[1] < 1e12)) {
        return BNP_OK;
    }
    odds ratio = {1 / (factors[0] * factors[1]), 0};
    add_scaling(state, a, of_a, factors[0], &ratio);
    add_scaling(state, b, of_b, factors[1], &ratio);
    bool accepted = false;
    BNP_TRY(decide(state, (change[]){{a, factors[0] - 1}, {b, factors[1] - 1}}, of_a, of_b, ratio,
                   &accepted));
    if (accepted) {
        scale(state, a, of_a, factors[0]);
        scale(state, b, of_b, factors[1]);
    }
    return BNP_OK;
}

static bnp_status transfer(const mover *state)
{
    return transfer_within(state, false);
}

static bnp_status transfer_own(const mover *state)
{
    return transfer_within(state, true);
}

static bnp_status repeat(const mover *state, bnp_status (*move)(const mover *), double per_atom)
{
    const double count =
        floor(per_atom * (double)state->chain->persistent.count + bnp_rng_uniform(state->rng));
    for (size_t i = 0; i < (size_t)count; i++) {
        BNP_TRY(move(state));
    }
    return BNP_OK;
}

bnp_status bnp_hazard_move_atoms(bnp_hazard_chain *chain)
{
    const bnp_hazard_schedule *schedule = &chain->schedule;
    const bnp_hazard_target *target = chain->target;
    const mover state = {chain, &chain->rng,
                         0.5 * log((double)target->n_events / chain->stride + 1)};
    for (size_t j = 0; j < chain->atoms.count; j++) {
        chain->atoms.items[j].slack = bnp_hazard_slack(chain, &chain->atoms.items[j]);
    }
    if (bnp_is_hierarchy(target)) {
        BNP_TRY(repeat(&state, transfer_own, schedule->own_transfers * (double)target->n_groups));
        BNP_TRY(repeat(&state, resize_own, schedule->own_resizes * (double)target->n_groups));
    } else if (target->n_groups > 1) {
        BNP_TRY(repeat(&state, relabel, schedule->relabels));
    }
    BNP_TRY(repeat(&state, transfer, schedule->transfers));
    BNP_TRY(repeat(&state, resize, schedule->resizes));
    BNP_TRY(repeat(&state, shift, schedule->shifts));
    BNP_TRY(repeat(&state, slide, target->boxes.log_width_span > 0 ? schedule->slides : 0));
    return repeat(&state, stretch, schedule->stretches);
}
