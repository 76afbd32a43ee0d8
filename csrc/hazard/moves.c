/* Metropolis steps of the persistent atoms, with the allocation of events summed out.
 *
 * In its site and log J, an atom has the density
 *     w_m p(site) J^-sigma exp(-(tilt + K) J) (1 - exp(-reach K J))
 * times the likelihood in step_hazard.h. Atoms are picked at random, because their order in the
 * list depends on which of them had events. */
#include "hazard/chain.h"

typedef struct {
    bnp_hazard_chain *chain;
    bnp_rng *rng;
    double reach;
    double log_step_range; /* steps shrink by up to this, as more events sharpen the posterior */
} mover;

/* The ratio of two densities, as factor * exp(exponent). */
typedef struct {
    double factor, exponent;
} odds;

static bnp_hazard_atom *pick_atom(const mover *state)
{
    const bnp_hazard_chain *chain = state->chain;
    return chain->atoms.items +
           chain->persistent.items[bnp_rng_index(state->rng, chain->persistent.count)];
}

/* Symmetric about 0, at most 1 in size, and spread over many scales. */
static double draw_step(const mover *state)
{
    const double scale = exp(-state->log_step_range * bnp_rng_uniform(state->rng));
    return scale * (2 * bnp_rng_uniform(state->rng) - 1);
}

static double persistence_chance(const mover *state, const bnp_hazard_atom *atom)
{
    const double x = state->reach * atom->exposure * atom->jump;
    if (x > 0.5) {
        return x > 38 ? 1 : 1 - exp(-x);
    }
    return -expm1(-x);
}

/* Multiplies in all of an atom's density that depends on its jump or its exposure. */
static void add_to_ratio(const mover *state, const bnp_hazard_atom *old,
                         const bnp_hazard_atom *proposed, odds *ratio)
{
    const bnp_hazard_parameters *parameters = &state->chain->parameters;
    const bool is_in_range =
        proposed->jump >= BNP_LEAST_JUMP && proposed->jump <= BNP_GREATEST_JUMP;
    ratio->factor *=
        is_in_range ? persistence_chance(state, proposed) / persistence_chance(state, old) : 0;
    ratio->exponent += (parameters->tilt + old->exposure) * old->jump -
                       (parameters->tilt + proposed->exposure) * proposed->jump;
    if (parameters->sigma > 0) {
        ratio->exponent += parameters->sigma * log(old->jump / proposed->jump);
    }
}

/* Accepts or rejects raising the levels under two atoms. */
static bnp_status decide(const mover *state, const bnp_hazard_atom *a, double rise_a,
                         const bnp_hazard_atom *b, double rise_b, odds ratio, bool *accepted)
{
    bnp_hazard_chain *chain = state->chain;
    const bool has_shared = a->measure == BNP_SHARED_MEASURE || b->measure == BNP_SHARED_MEASURE;
    const size_t n_groups =
        has_shared ? chain->target->n_groups : 1 + (size_t)(a->measure != b->measure);
    const size_t own_groups[] = {bnp_measure_first_group(a->measure),
                                 bnp_measure_first_group(b->measure)};
    for (size_t i = 0; i < n_groups; i++) {
        const size_t group = has_shared ? i : own_groups[i];
        bnp_step_hazard_propose(&chain->hazard, group,
                                (bnp_increment){bnp_hazard_span_in(chain, a, group), rise_a},
                                (bnp_increment){bnp_hazard_span_in(chain, b, group), rise_b});
    }
    const double threshold = log(bnp_rng_uniform(state->rng) / ratio.factor) - ratio.exponent;
    return bnp_step_hazard_decide(&chain->hazard, chain->simd, threshold, accepted);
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
    moved.level = to.level_factor * atom->level;
    moved.jump = moved.level / moved.box.height;
    odds ratio = {prior / (bnp_hazard_measure_share(chain, atom->measure) *
                           bnp_boxes_density(boxes, atom->site)),
                  0};
    add_to_ratio(state, atom, &moved, &ratio);
    bool accepted = false;
    BNP_TRY(decide(state, atom, -atom->level, &moved, moved.level, ratio, &accepted));
    if (accepted) {
        bnp_hazard_keep_spans(chain, &moved);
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

/* Scales the part of an adaptive box that lies after time 0, and raises its level as that shrinks.
 * A burst of very early events is fitted by the very ends of boxes, far shorter than a shift's
 * step. */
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

static bnp_hazard_atom with_jump(bnp_hazard_atom atom, double jump)
{
    atom.jump = jump;
    atom.level = jump * atom.box.height;
    return atom;
}

/* A walk in the root of (tilt + K) J, which is about the root of the atom's number of events. Its
 * spread is then about the same for all atoms. */
static bnp_status resize(const mover *state)
{
    bnp_hazard_atom *atom = pick_atom(state);
    const double root = sqrt((state->chain->parameters.tilt + atom->exposure) * atom->jump);
    const double growth = fabs(1 + 2.5 * (2 * bnp_rng_uniform(state->rng) - 1) / root);
    const bnp_hazard_atom resized = with_jump(*atom, atom->jump * growth * growth);
    odds ratio = {1 / growth, 0};
    add_to_ratio(state, atom, &resized, &ratio);
    bool accepted = false;
    BNP_TRY(decide(state, atom, resized.level - atom->level, atom, 0, ratio, &accepted));
    if (accepted) {
        *atom = resized;
    }
    return BNP_OK;
}

static bool overlap(const bnp_hazard_atom *a, const bnp_hazard_atom *b)
{
    const bool share_a_group = a->measure == b->measure || a->measure == BNP_SHARED_MEASURE ||
                               b->measure == BNP_SHARED_MEASURE;
    return a != b && share_a_group && a->box.start < b->box.end && b->box.start < a->box.end;
}

/* Passes expected events K J from one atom to another, which the data may hardly tell apart. */
static bnp_status transfer(const mover *state)
{
    bnp_hazard_atom *a = pick_atom(state);
    bnp_hazard_atom *b = pick_atom(state);
    for (int tries = 1; tries < 4 && !overlap(a, b); tries++) {
        b = pick_atom(state);
    }
    const double passed = draw_step(state) * (a->exposure * a->jump + b->exposure * b->jump);
    const bnp_hazard_atom new_a = with_jump(*a, a->jump - passed / a->exposure);
    const bnp_hazard_atom new_b = with_jump(*b, b->jump + passed / b->exposure);
    if (!overlap(a, b) || !(new_a.jump > 0 && new_b.jump > 0)) {
        return BNP_OK;
    }
    odds ratio = {(a->jump / new_a.jump) * (b->jump / new_b.jump), 0};
    add_to_ratio(state, a, &new_a, &ratio);
    add_to_ratio(state, b, &new_b, &ratio);
    bool accepted = false;
    BNP_TRY(decide(state, a, new_a.level - a->level, b, new_b.level - b->level, ratio, &accepted));
    if (accepted) {
        *a = new_a;
        *b = new_b;
    }
    return BNP_OK;
}

static bnp_status repeat(const mover *state, bnp_status (*move)(const mover *), double per_atom)
{
    bnp_hazard_chain *chain = state->chain;
    const double count =
        floor(per_atom * (double)chain->persistent.count + bnp_rng_uniform(state->rng));
    for (size_t i = 0; i < (size_t)count; i++) {
        BNP_TRY(move(state));
    }
    chain->work += 250 * count;
    return BNP_OK;
}

bnp_status bnp_hazard_move_atoms(bnp_hazard_chain *chain)
{
    const bnp_hazard_schedule *schedule = &chain->schedule;
    const mover state = {chain, &chain->rng, bnp_hazard_reach(chain),
                         0.5 * log((double)chain->target->n_events + 1)};
    BNP_TRY(repeat(&state, relabel, chain->target->n_groups > 1 ? schedule->relabels : 0));
    BNP_TRY(repeat(&state, transfer, schedule->transfers));
    BNP_TRY(repeat(&state, resize, schedule->resizes));
    BNP_TRY(repeat(&state, shift, schedule->shifts));
    if (chain->target->boxes.kernel.family == BNP_HAZARD_ADAPTIVE) {
        BNP_TRY(repeat(&state, slide, schedule->slides));
    }
    return repeat(&state, stretch, schedule->stretches);
}
