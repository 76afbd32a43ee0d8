/* The state of one Markov chain, and the steps that make up its sweep.
 *
 * Every atom of every measure is persistent with probability 1 - exp(-reach K J), so finitely many
 * are. Those are all explicit, and which of them caused each event is summed out. The few other
 * atoms that have events are transient, and keep theirs for the sweep. Nothing is truncated. */
#pragma once

#include "hazard/allocate.h"

/* Jumps are kept in this range, so that levels are positive and finite. */
#define BNP_LEAST_JUMP 1e-100
#define BNP_GREATEST_JUMP 1e110

typedef struct {
    size_t measure;
    bnp_site site;
    double jump;
    bool is_persistent;
    /* The rest follows from the above within each sweep. */
    bnp_box box;
    double exposure;
    double level;      /* jump * box.height */
    size_t first_span; /* of one for each of the measure's groups */
    double n_events;
    size_t new_position; /* once the empty atoms are gone */
} bnp_hazard_atom;

/* An event that is assigned to a transient atom. */
typedef struct {
    size_t atom, group, rank;
} bnp_assigned_event;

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
    BNP_LIST(bnp_assigned_event) assigned;
    bnp_rng rng;
    uint64_t draw_seed;
    size_t sweeps;
    double work;

    /* These last for one sweep. */
    BNP_LIST(bnp_span) spans;
    BNP_LIST(size_t) persistent;
    BNP_LIST(double) numbers;
    bnp_step_hazard hazard;
    bnp_allocation allocation;
    bnp_arena arena; /* of its lists and of `weighted` */
};

/* The part of the mass that a measure has: w in target.h. */
static inline double bnp_hazard_measure_share(const bnp_hazard_chain *chain, size_t measure)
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

/* start.c */
void bnp_hazard_start_parameters(bnp_hazard_chain *chain);
/* Replaces all atoms by persistent ones that cover every event. */
bnp_status bnp_hazard_start_atoms(bnp_hazard_chain *chain, bool shared);
/* Makes every atom persistent, and adds small ones that cover every event. */
bnp_status bnp_hazard_add_small_cover(bnp_hazard_chain *chain);

/* warm_start.c: improves the first state of a chain that has many events. */
bnp_status bnp_hazard_warm_start(bnp_hazard_chain *chain);

/* empty_atoms.c: the schedule's reach, or less if that would make too many persistent. */
double bnp_hazard_reach(const bnp_hazard_chain *chain);
/* Adds the persistent atoms that have no events. */
bnp_status bnp_hazard_add_empty_persistent(bnp_hazard_chain *chain);
/* Adds all atoms that have no events, the smallest of them approximately. */
bnp_status bnp_hazard_add_all_empty(bnp_hazard_chain *chain, bnp_rng *rng);

/* moves.c: Metropolis steps of the persistent atoms. */
bnp_status bnp_hazard_move_atoms(bnp_hazard_chain *chain);

/* parameters.c: reads the atoms' numbers of events, and leaves their jumps stale. */
bnp_status bnp_hazard_update_parameters(bnp_hazard_chain *chain);

/* sweep.c */
bnp_status bnp_hazard_place_atoms(bnp_hazard_chain *chain);
bnp_status bnp_hazard_sum_persistent(bnp_hazard_chain *chain);
bnp_status bnp_hazard_sweep(bnp_hazard_chain *chain);

/* record.c */
bnp_status bnp_hazard_record(bnp_hazard_chain *chain, bnp_draws *draws);
