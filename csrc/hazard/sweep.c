/* One sweep. Between sweeps, the atoms are those that have events, persistent or not. */
#include "hazard/chain.h"
#include "process/levy.h"
#include "random/variates.h"

/* Also closes the gaps between their parts. */
bnp_status bnp_hazard_place_atoms(bnp_hazard_chain *chain)
{
    const bnp_hazard_parts old = chain->parts;
    chain->parts = chain->spare_parts;
    chain->spare_parts = old;
    chain->parts.count = 0;
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->parts, old.count));
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        const bnp_hazard_part *parts = old.items + atom->first_part;
        atom->first_part = chain->parts.count;
        atom->n_events = 0;
        for (size_t i = 0; i < bnp_hazard_n_parts(chain, atom); i++) {
            chain->parts.items[chain->parts.count++] =
                (bnp_hazard_part){.weight = parts[i].weight, .log_weight = parts[i].log_weight};
        }
        bnp_hazard_locate(chain, atom);
    }
    return BNP_OK;
}

static size_t n_known_times(const bnp_hazard_chain *chain, size_t group)
{
    return chain->target->lists[group][BNP_LIST_EVENTS].size;
}

/* Rounding must not close one. */
static void read_intervals(bnp_hazard_chain *chain, size_t group)
{
    const bnp_intervals *intervals = &chain->target->intervals;
    for (size_t j = intervals->firsts[group]; j < intervals->firsts[group + 1]; j++) {
        const uint8_t *steps = intervals->steps[j];
        const double lower =
            bnp_hazard_read(chain, group, (bnp_moment){intervals->lowers[j], steps[0]});
        const double upper =
            bnp_hazard_read(chain, group, (bnp_moment){intervals->uppers[j], steps[1]});
        chain->interval_hazard.lowers[j] = bnp_clamp(lower, 0, upper * (1 - 1e-15));
        chain->interval_hazard.uppers[j] = upper;
    }
}

static void clear_hazards(bnp_hazard_chain *chain)
{
    const bnp_intervals *intervals = &chain->target->intervals;
    for (size_t group = 0; group < chain->target->n_groups; group++) {
        const double n_events = bnp_hazard_thinned(chain, (double)n_known_times(chain, group));
        bnp_step_hazard_clear(&chain->hazard, group, n_events);
        if (chain->target->has_trends) {
            read_intervals(chain, group);
        }
    }
    double before = 0;
    for (size_t j = 0; j < intervals->count; j++) {
        const double after = before + intervals->sizes[j];
        chain->interval_hazard.counts[j] =
            bnp_hazard_thinned(chain, after) - bnp_hazard_thinned(chain, before);
        chain->interval_hazard.totals[j] = 0;
        before = after;
    }
}

static bnp_status add_hazard(bnp_hazard_chain *chain, const bnp_hazard_atom *atom)
{
    const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    for (size_t i = 0; i < bnp_hazard_n_parts(chain, atom); i++) {
        const double level = parts[i].weight * atom->box.height;
        const size_t group = bnp_measure_first_group(atom->measure) + i;
        BNP_TRY(bnp_step_hazard_add(&chain->hazard, group, (bnp_increment){parts[i].span, level}));
        if (parts[i].intervals.first < parts[i].intervals.end) {
            bnp_interval_hazard_add(&chain->interval_hazard, bnp_hazard_layer(chain, atom, group));
        }
    }
    return BNP_OK;
}

bnp_status bnp_hazard_sum_persistent(bnp_hazard_chain *chain)
{
    clear_hazards(chain);
    chain->persistent.count = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        if (chain->atoms.items[j].is_persistent) {
            BNP_TRY(add_hazard(chain, &chain->atoms.items[j]));
            BNP_TRY(BNP_APPEND(&chain->arena, chain->persistent, j));
        }
    }
    for (size_t i = 0; i < chain->assigned.count; i++) {
        const bnp_assigned_event *event = &chain->assigned.items[i];
        const size_t n_known = n_known_times(chain, event->group);
        if (event->rank >= n_known) {
            const size_t first = chain->target->intervals.firsts[event->group];
            chain->interval_hazard.counts[first + event->rank - n_known]--;
        } else {
            const bnp_span span = {(double)event->rank, (double)event->rank + 1};
            BNP_TRY(
                bnp_step_hazard_add(&chain->hazard, event->group, (bnp_increment){span, INFINITY}));
        }
    }
    return BNP_OK;
}

static bnp_status allocate_known_times(bnp_hazard_chain *chain, bool *is_covered)
{
    BNP_TRY(bnp_allocation_clear(&chain->allocation));
    for (size_t k = 0; k < chain->persistent.count; k++) {
        const size_t j = chain->persistent.items[k];
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        const bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
        for (size_t i = 0; i < bnp_hazard_n_parts(chain, atom); i++) {
            const bnp_increment increment = {parts[i].span, parts[i].weight * atom->box.height};
            if (increment.rise > 0 && increment.span.first < increment.span.end) {
                const size_t group = bnp_measure_first_group(atom->measure) + i;
                BNP_TRY(bnp_allocation_claim(&chain->allocation, group, j, increment));
            }
        }
    }
    *is_covered = bnp_allocation_draw(&chain->allocation, &chain->rng);
    return BNP_OK;
}

static bnp_status allocate_intervals(bnp_hazard_chain *chain, bool *is_covered)
{
    const size_t most = chain->persistent.count + 1;
    chain->interval_hazard.claims.count = 0;
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->numbers, 3 * most));
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->indices, most));
    double *columns = chain->numbers.items;
    for (size_t group = 0; chain->target->intervals.count > 0 && group < chain->target->n_groups;
         group++) {
        bnp_layers layers = {0,       group,          chain->indices.items,
                             columns, columns + most, columns + 2 * most};
        for (size_t k = 0; k < chain->persistent.count; k++) {
            const bnp_hazard_atom *atom = &chain->atoms.items[chain->persistent.items[k]];
            const bnp_hazard_part *part = bnp_hazard_part_in(chain, atom, group);
            if (part != NULL && part->intervals.first < part->intervals.end) {
                const bnp_layer layer = bnp_hazard_layer(chain, atom, group);
                layers.atoms[layers.count] = chain->persistent.items[k];
                layers.starts[layers.count] = layer.start;
                layers.ends[layers.count] = layer.end;
                layers.levels[layers.count++] = layer.level;
            }
        }
        BNP_TRY(bnp_interval_hazard_allocate(&chain->interval_hazard, &layers, &chain->rng,
                                             is_covered));
    }
    return BNP_OK;
}

static void credit(bnp_hazard_chain *chain, size_t atom, size_t group, double n_events)
{
    chain->atoms.items[atom].n_events += n_events;
    bnp_hazard_part_in(chain, &chain->atoms.items[atom], group)->n_events += n_events;
}

static void count_events(bnp_hazard_chain *chain)
{
    for (size_t i = 0; i < chain->assigned.count; i++) {
        credit(chain, chain->assigned.items[i].atom, chain->assigned.items[i].group, 1);
    }
    for (size_t i = 0; i < chain->allocation.claims.count; i++) {
        const bnp_claim *claim = &chain->allocation.claims.items[i];
        credit(chain, claim->atom, claim->group, claim->n_events);
    }
    for (size_t i = 0; i < chain->interval_hazard.claims.count; i++) {
        const bnp_interval_claim *claim = &chain->interval_hazard.claims.items[i];
        credit(chain, claim->atom, claim->group, claim->n_events);
    }
}

static void draw_jumps_and_marks(bnp_hazard_chain *chain)
{
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->n_events > 0) {
            const double gamma =
                bnp_random_gamma(&chain->rng, atom->n_tables - chain->parameters.sigma);
            bnp_hazard_set_jump(chain, atom, gamma / (chain->parameters.tilt + atom->load),
                                &chain->rng);
            const bnp_marking marking = {.reach = 1};
            atom->is_persistent =
                bnp_marking_marks(&marking, bnp_hazard_slack(chain, atom), &chain->rng);
        }
    }
}

static size_t events_to_take(const bnp_hazard_chain *chain, size_t atom, double n_claimed)
{
    return chain->atoms.items[atom].is_persistent ? 0 : (size_t)n_claimed;
}

/* Atoms that have just become transient are assigned their particular events. */
static bnp_status take_events(bnp_hazard_chain *chain)
{
    bnp_allocation *allocation = &chain->allocation;
    const size_t n_old = chain->assigned.count;
    for (size_t i = 0; i < allocation->claims.count; i++) {
        const bnp_claim *claim = &allocation->claims.items[i];
        for (size_t left = events_to_take(chain, claim->atom, claim->n_events); left > 0; left--) {
            const size_t rank =
                bnp_allocation_take_event(allocation, chain->target, claim, &chain->rng);
            const bnp_assigned_event event = {claim->atom, claim->group, rank};
            BNP_TRY(BNP_APPEND(&chain->arena, chain->assigned, event));
        }
    }
    for (size_t i = n_old; i < chain->assigned.count; i++) {
        const bnp_assigned_event *event = &chain->assigned.items[i];
        bnp_allocation_unmark(allocation, chain->target, event->group, event->rank);
    }
    for (size_t i = 0; i < chain->interval_hazard.claims.count; i++) {
        const bnp_interval_claim *claim = &chain->interval_hazard.claims.items[i];
        for (size_t left = events_to_take(chain, claim->atom, claim->n_events); left > 0; left--) {
            const size_t index = claim->interval - chain->target->intervals.firsts[claim->group];
            const bnp_assigned_event event = {claim->atom, claim->group,
                                              n_known_times(chain, claim->group) + index};
            BNP_TRY(BNP_APPEND(&chain->arena, chain->assigned, event));
        }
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
    chain->work += 1500 + 4 * chain->hazard.segments_visited +
                   2 * chain->interval_hazard.terms_visited + 400 * (double)chain->atoms.count +
                   per_item * (double)(chain->allocation.claims.count + chain->parts.count);
    chain->hazard.segments_visited = chain->interval_hazard.terms_visited = 0;
}

/* From a wildly improbable state, rounding errors can let the moves uncover an event. The atoms
 * then start afresh. */
static bnp_status move_and_allocate(bnp_hazard_chain *chain)
{
    bool is_covered = false;
    for (int attempt = 0; !is_covered; attempt++) {
        BNP_ENSURE(attempt < 10, BNP_ERROR_RANGE);
        BNP_TRY(attempt > 0 ? bnp_hazard_start_atoms(chain, false) : BNP_OK);
        BNP_TRY(bnp_hazard_place_atoms(chain));
        BNP_TRY(bnp_hazard_add_empty_persistent(chain));
        BNP_TRY(bnp_hazard_sum_persistent(chain));
        BNP_TRY(bnp_hazard_move_atoms(chain));
        BNP_TRY(allocate_known_times(chain, &is_covered));
        BNP_TRY(allocate_intervals(chain, &is_covered));
        count_work(chain);
    }
    count_events(chain);
    return BNP_OK;
}

/* The weights, and then the jumps, are integrated out before they are drawn again. */
static bnp_status update_given_allocation(bnp_hazard_chain *chain)
{
    if (bnp_is_hierarchy(chain->target)) {
        BNP_TRY(bnp_hazard_update_hierarchy(chain));
    } else {
        for (size_t j = 0; j < chain->atoms.count; j++) {
            bnp_hazard_atom *atom = &chain->atoms.items[j];
            atom->n_tables = atom->n_events;
            atom->load = bnp_hazard_load(chain, atom);
        }
    }
    BNP_TRY(bnp_hazard_update_parameters(chain));
    draw_jumps_and_marks(chain);
    BNP_TRY(take_events(chain));
    drop_empty_atoms(chain);
    return BNP_OK;
}

bnp_status bnp_hazard_sweep_cause(bnp_hazard_chain *chain)
{
    BNP_TRY(move_and_allocate(chain));
    return update_given_allocation(chain);
}

bnp_status bnp_hazard_sweep(bnp_hazard_chain *chain)
{
    BNP_FOR_EACH_CAUSE (cause, chain) {
        cause->sweeps++;
        BNP_TRY(move_and_allocate(cause));
    }
    BNP_TRY(bnp_hazard_update_weights(chain));
    BNP_FOR_EACH_CAUSE (cause, chain) {
        BNP_TRY(update_given_allocation(cause));
    }
    return BNP_OK;
}
