/* One sweep. Between sweeps, the atoms are those that have events, persistent or not. */
#include "hazard/chain.h"
#include "process/levy.h"
#include "random/variates.h"

bnp_status bnp_hazard_place_atoms(bnp_hazard_chain *chain)
{
    chain->spans.count = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        BNP_TRY(bnp_hazard_place(chain, atom));
        bnp_hazard_keep_spans(chain, atom);
        bnp_hazard_set_jump(atom, atom->jump);
    }
    return BNP_OK;
}

static bnp_increment increment_of(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom,
                                  size_t index)
{
    return (bnp_increment){chain->spans.items[atom->first_span + index], atom->level};
}

bnp_status bnp_hazard_sum_persistent(bnp_hazard_chain *chain)
{
    bnp_step_hazard_clear(&chain->hazard, chain->target);
    chain->persistent.count = 0;
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->persistent, chain->atoms.count));
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const size_t n_groups = bnp_measure_n_groups(atom->measure, chain->target->n_groups);
        for (size_t i = 0; atom->is_persistent && i < n_groups; i++) {
            const size_t group = bnp_measure_first_group(atom->measure) + i;
            BNP_TRY(bnp_step_hazard_add(&chain->hazard, group, increment_of(chain, atom, i)));
        }
        chain->persistent.items[chain->persistent.count] = j;
        chain->persistent.count += atom->is_persistent;
    }
    for (size_t i = 0; i < chain->assigned.count; i++) {
        const bnp_assigned_event *event = &chain->assigned.items[i];
        const bnp_increment excluded = {{(double)event->rank, (double)event->rank + 1}, INFINITY};
        BNP_TRY(bnp_step_hazard_add(&chain->hazard, event->group, excluded));
    }
    return BNP_OK;
}

static bnp_status make_claims(bnp_hazard_chain *chain)
{
    BNP_TRY(bnp_allocation_clear(&chain->allocation));
    for (size_t k = 0; k < chain->persistent.count; k++) {
        const size_t j = chain->persistent.items[k];
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        for (size_t i = 0; i < bnp_measure_n_groups(atom->measure, chain->target->n_groups); i++) {
            const size_t group = bnp_measure_first_group(atom->measure) + i;
            BNP_TRY(
                bnp_allocation_claim(&chain->allocation, group, j, increment_of(chain, atom, i)));
        }
    }
    return BNP_OK;
}

static void count_events(bnp_hazard_chain *chain)
{
    bnp_hazard_atom *atoms = chain->atoms.items;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        atoms[j].n_events = 0;
    }
    for (size_t i = 0; i < chain->assigned.count; i++) {
        atoms[chain->assigned.items[i].atom].n_events++;
    }
    for (size_t i = 0; i < chain->allocation.claims.count; i++) {
        const bnp_claim *claim = &chain->allocation.claims.items[i];
        atoms[claim->atom].n_events += claim->n_events;
    }
}

static void draw_jumps_and_marks(bnp_hazard_chain *chain)
{
    const double reach = bnp_hazard_reach(chain);
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->n_events > 0) {
            const double gamma =
                bnp_random_gamma(&chain->rng, atom->n_events - chain->parameters.sigma);
            bnp_hazard_set_jump(atom, gamma / (chain->parameters.tilt + atom->exposure));
            const bnp_marking marking = {.reach = reach * atom->exposure};
            atom->is_persistent = bnp_marking_marks(&marking, atom->jump, &chain->rng);
        }
    }
}

/* Atoms that have just become transient are assigned their particular events. */
static bnp_status take_events(bnp_hazard_chain *chain)
{
    bnp_allocation *allocation = &chain->allocation;
    const size_t n_old = chain->assigned.count;
    for (size_t i = 0; i < allocation->claims.count; i++) {
        const bnp_claim *claim = &allocation->claims.items[i];
        const size_t count =
            chain->atoms.items[claim->atom].is_persistent ? 0 : (size_t)claim->n_events;
        BNP_TRY(BNP_RESERVE(&chain->arena, chain->assigned, count));
        for (size_t taken = 0; taken < count; taken++) {
            const size_t rank =
                bnp_allocation_take_event(allocation, chain->target, claim, &chain->rng);
            chain->assigned.items[chain->assigned.count++] =
                (bnp_assigned_event){claim->atom, claim->group, rank};
        }
    }
    for (size_t i = n_old; i < chain->assigned.count; i++) {
        const bnp_assigned_event *event = &chain->assigned.items[i];
        bnp_allocation_unmark(allocation, chain->target, event->group, event->rank);
    }
    return BNP_OK;
}

/* Also forgets which events were assigned to atoms that have become persistent. */
static void drop_empty_atoms(bnp_hazard_chain *chain)
{
    bnp_hazard_atom *atoms = chain->atoms.items;
    size_t n_atoms = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        atoms[j].new_position = n_atoms;
        n_atoms += atoms[j].n_events > 0;
    }
    size_t n_assigned = 0;
    for (size_t i = 0; i < chain->assigned.count; i++) {
        const bnp_assigned_event event = chain->assigned.items[i];
        chain->assigned.items[n_assigned] =
            (bnp_assigned_event){atoms[event.atom].new_position, event.group, event.rank};
        n_assigned += !atoms[event.atom].is_persistent;
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        atoms[atoms[j].new_position] = atoms[j];
    }
    chain->assigned.count = n_assigned;
    chain->atoms.count = n_atoms;
}

static void count_work(bnp_hazard_chain *chain)
{
    const bnp_hazard_target *target = chain->target;
    /* Larger counts have dearer binomials, and longer lists miss the cache. */
    const double per_item = 24 * log(20 + (double)target->n_events / (double)target->n_groups);
    chain->work += 1500 + 4 * chain->hazard.segments_visited + 400 * (double)chain->atoms.count +
                   per_item * (double)(chain->allocation.claims.count + chain->spans.count);
}

bnp_status bnp_hazard_sweep(bnp_hazard_chain *chain)
{
    chain->sweeps++;
    BNP_TRY(bnp_hazard_place_atoms(chain));
    BNP_TRY(bnp_hazard_add_empty_persistent(chain));
    BNP_TRY(bnp_hazard_sum_persistent(chain));
    BNP_TRY(bnp_hazard_move_atoms(chain));
    BNP_TRY(make_claims(chain));
    count_work(chain);
    if (!bnp_allocation_draw(&chain->allocation, &chain->rng)) {
        /* From a wildly improbable state, rounding errors can let the moves uncover an event. */
        return bnp_hazard_start_atoms(chain, false);
    }
    count_events(chain);
    /* Here the jumps and marks are integrated out, so parameters and weights can be updated. */
    BNP_TRY(bnp_hazard_update_parameters(chain));
    draw_jumps_and_marks(chain);
    BNP_TRY(take_events(chain));
    drop_empty_atoms(chain);
    return BNP_OK;
}
