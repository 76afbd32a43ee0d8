/* One sweep. Between sweeps, the atoms are those that hold events, each with a jump and a pin. */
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

static bnp_lift lift_of(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom, size_t index)
{
    return (bnp_lift){chain->spans.items[atom->first_span + index], atom->level};
}

bnp_status bnp_hazard_fill_pool(bnp_hazard_chain *chain)
{
    bnp_event_pool_clear(&chain->pool, chain->target);
    chain->pinned.count = 0;
    BNP_TRY(BNP_RESERVE(chain->pinned, chain->atoms.count));
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const size_t n_groups = bnp_measure_n_groups(atom->measure, chain->target->n_groups);
        for (size_t i = 0; atom->is_pinned && i < n_groups; i++) {
            const size_t group = bnp_measure_first_group(atom->measure) + i;
            BNP_TRY(bnp_event_pool_lift(&chain->pool, group, lift_of(chain, atom, i)));
        }
        chain->pinned.items[chain->pinned.count] = j;
        chain->pinned.count += atom->is_pinned;
    }
    for (size_t i = 0; i < chain->held.count; i++) {
        const bnp_held_event *held = &chain->held.items[i];
        const bnp_lift out_of_reach = {{(double)held->rank, (double)held->rank + 1}, INFINITY};
        BNP_TRY(bnp_event_pool_lift(&chain->pool, held->group, out_of_reach));
    }
    return BNP_OK;
}

static bnp_status stake_claims(bnp_hazard_chain *chain)
{
    BNP_TRY(bnp_allocation_clear(&chain->allocation, &chain->pool));
    for (size_t k = 0; k < chain->pinned.count; k++) {
        const size_t j = chain->pinned.items[k];
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        for (size_t i = 0; i < bnp_measure_n_groups(atom->measure, chain->target->n_groups); i++) {
            const size_t group = bnp_measure_first_group(atom->measure) + i;
            BNP_TRY(bnp_allocation_claim(&chain->allocation, &chain->pool, group, j,
                                         lift_of(chain, atom, i)));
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
    for (size_t i = 0; i < chain->held.count; i++) {
        atoms[chain->held.items[i].atom].n_events++;
    }
    for (size_t i = 0; i < chain->allocation.claims.count; i++) {
        const bnp_claim *claim = &chain->allocation.claims.items[i];
        atoms[claim->atom].n_events += claim->n_events;
    }
}

static void draw_jumps_and_pins(bnp_hazard_chain *chain)
{
    const double reach = bnp_hazard_reach(chain);
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->n_events > 0) {
            const double gamma =
                bnp_random_gamma(&chain->rng, atom->n_events - chain->parameters.sigma);
            bnp_hazard_set_jump(atom, gamma / (chain->parameters.tilt + atom->exposure));
            const bnp_marking pinning = {.reach = reach * atom->exposure};
            atom->is_pinned = bnp_marking_marks(&pinning, atom->jump, &chain->rng);
        }
    }
}

/* Atoms that have just become light learn which events they hold. */
static bnp_status take_events(bnp_hazard_chain *chain)
{
    bnp_allocation *allocation = &chain->allocation;
    const size_t n_old = chain->held.count;
    for (size_t i = 0; i < allocation->claims.count; i++) {
        const bnp_claim *claim = &allocation->claims.items[i];
        const size_t count =
            chain->atoms.items[claim->atom].is_pinned ? 0 : (size_t)claim->n_events;
        BNP_TRY(BNP_RESERVE(chain->held, count));
        for (size_t taken = 0; taken < count; taken++) {
            const size_t rank = bnp_allocation_take_event(allocation, &chain->pool, chain->target,
                                                          claim, &chain->rng);
            chain->held.items[chain->held.count++] =
                (bnp_held_event){claim->atom, claim->group, rank};
        }
    }
    for (size_t i = n_old; i < chain->held.count; i++) {
        const bnp_held_event *held = &chain->held.items[i];
        bnp_allocation_unmark(allocation, chain->target, held->group, held->rank);
    }
    return BNP_OK;
}

/* Returns the events of pinned atoms to the pool, and forgets the atoms that have none. */
static void tidy_up(bnp_hazard_chain *chain)
{
    bnp_hazard_atom *atoms = chain->atoms.items;
    size_t n_atoms = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        atoms[j].successor = n_atoms;
        n_atoms += atoms[j].n_events > 0;
    }
    size_t n_held = 0;
    for (size_t i = 0; i < chain->held.count; i++) {
        const bnp_held_event held = chain->held.items[i];
        chain->held.items[n_held] =
            (bnp_held_event){atoms[held.atom].successor, held.group, held.rank};
        n_held += !atoms[held.atom].is_pinned;
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        atoms[atoms[j].successor] = atoms[j];
    }
    chain->held.count = n_held;
    chain->atoms.count = n_atoms;
}

static void count_work(bnp_hazard_chain *chain)
{
    const bnp_hazard_target *target = chain->target;
    /* Larger counts have dearer binomials, and longer lists miss the cache. */
    const double per_item = 24 * log(20 + (double)target->n_events / (double)target->n_groups);
    chain->work += 1500 + 4 * chain->pool.cells_visited + 400 * (double)chain->atoms.count +
                   per_item * (double)(chain->allocation.claims.count + chain->spans.count);
}

bnp_status bnp_hazard_sweep(bnp_hazard_chain *chain)
{
    chain->sweeps++;
    BNP_TRY(bnp_hazard_place_atoms(chain));
    BNP_TRY(bnp_hazard_add_empty_pinned(chain));
    BNP_TRY(bnp_hazard_fill_pool(chain));
    BNP_TRY(bnp_hazard_move_atoms(chain));
    BNP_TRY(stake_claims(chain));
    count_work(chain);
    if (!bnp_allocation_draw(&chain->allocation, &chain->pool, &chain->rng)) {
        /* From a wildly improbable state, rounding errors can let the moves uncover an event. */
        return bnp_hazard_start_atoms(chain, false);
    }
    count_events(chain);
    BNP_TRY(bnp_hazard_update_parameters(chain));
    draw_jumps_and_pins(chain);
    BNP_TRY(take_events(chain));
    tidy_up(chain);
    return BNP_OK;
}
