/* The state of one Markov chain, and the steps that make up its sweep.
 *
 * Every atom of every measure is pinned with probability 1 - exp(-reach K J), which leaves finitely
 * many pinned. They are all held explicitly, and share their events in a pool. The few other atoms
 * that have events are light, and keep theirs for the sweep. Nothing is truncated. */
#ifndef BNP_HAZARD_CHAIN_H
#define BNP_HAZARD_CHAIN_H

#include "hazard/allocate.h"
#include "hazard/pool.h"

/* Jumps are kept in this range, so that levels are positive and finite. */
#define BNP_LEAST_JUMP 1e-100
#define BNP_GREATEST_JUMP 1e110

typedef struct {
    size_t measure;
    bnp_site site;
    double jump;
    bool is_pinned;
    /* The rest follows from the above within each sweep. */
    bnp_box box;
    double exposure;
    double level;      /* jump * box.height */
    size_t first_span; /* of one for each of the measure's groups */
    double n_events;
    size_t successor; /* its place once the empty atoms are gone */
} bnp_hazard_atom;

/* An event that a light atom holds. */
typedef struct {
    size_t atom, group, rank;
} bnp_held_event;

typedef struct {
    double z, not_z, sigma, mass, tilt;
} bnp_hazard_parameters;

struct bnp_hazard_chain {
    const bnp_hazard_target *target;
    const bnp_exposures *exposures; /* the target's, or `weighted` */
    bnp_exposures weighted;
    const bnp_simd *simd;
    bnp_hazard_schedule schedule;

    bnp_hazard_parameters parameters;
    BNP_LIST(bnp_hazard_atom) atoms;
    BNP_LIST(bnp_held_event) held;
    bnp_rng rng;
    uint64_t draw_seed;
    size_t sweeps;
    double work;

    /* These last for one sweep. */
    BNP_LIST(bnp_span) spans;
    BNP_LIST(size_t) pinned;
    BNP_LIST(double) numbers;
    bnp_event_pool pool;
    bnp_allocation allocation;
};

static inline double bnp_hazard_weight(const bnp_hazard_chain *chain, size_t measure)
{
    return measure == BNP_SHARED_MEASURE ? chain->parameters.not_z : chain->parameters.z;
}

static inline void bnp_hazard_set_jump(bnp_hazard_atom *atom, double jump)
{
    atom->jump = bnp_clamp(jump, BNP_LEAST_JUMP, BNP_GREATEST_JUMP);
    atom->level = atom->jump * atom->box.height;
}

/* The events of a group that an atom covers. There are none in another measure's group. */
static inline bnp_span bnp_hazard_span_in(const bnp_hazard_chain *chain,
                                          const bnp_hazard_atom *atom, size_t group)
{
    const size_t index = group - bnp_measure_first_group(atom->measure); /* may wrap around */
    const bool applies = index < bnp_measure_n_groups(atom->measure, chain->target->n_groups);
    return applies ? chain->spans.items[atom->first_span + index] : (bnp_span){0, 0};
}

/* chain.c: sets an atom's box, exposure and spans. The spans lie past the end of the chain's list,
 * so they last until the next call unless they are kept. */
bnp_status bnp_hazard_place(bnp_hazard_chain *chain, bnp_hazard_atom *atom);
void bnp_hazard_keep_spans(bnp_hazard_chain *chain, const bnp_hazard_atom *atom);

/* start.c: pinned atoms that cover every event, in place of any others. */
void bnp_hazard_start_parameters(bnp_hazard_chain *chain);
bnp_status bnp_hazard_start_atoms(bnp_hazard_chain *chain, bool shared);
/* Pins every atom, and adds feeble ones that cover every event. */
bnp_status bnp_hazard_cover_feebly(bnp_hazard_chain *chain);

/* approach.c: improves the first state of a chain that has many events. */
bnp_status bnp_hazard_approach(bnp_hazard_chain *chain);

/* empty_atoms.c: the schedule's reach, or less if that would pin too many atoms. */
double bnp_hazard_reach(const bnp_hazard_chain *chain);
/* Adds the pinned atoms that have no events. */
bnp_status bnp_hazard_add_empty_pinned(bnp_hazard_chain *chain);
/* Adds all atoms that have no events, the smallest of them approximately. */
bnp_status bnp_hazard_add_remainder(bnp_hazard_chain *chain, bnp_rng *rng);

/* moves.c: Metropolis steps of the pinned atoms. */
bnp_status bnp_hazard_move_atoms(bnp_hazard_chain *chain);

/* parameters.c: reads the atoms' numbers of events, and leaves their jumps stale. */
bnp_status bnp_hazard_update_parameters(bnp_hazard_chain *chain);

/* sweep.c */
bnp_status bnp_hazard_place_atoms(bnp_hazard_chain *chain);
bnp_status bnp_hazard_fill_pool(bnp_hazard_chain *chain);
bnp_status bnp_hazard_sweep(bnp_hazard_chain *chain);

/* record.c */
bnp_status bnp_hazard_record(bnp_hazard_chain *chain, bnp_draws *draws);

#endif
