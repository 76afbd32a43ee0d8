/* The state of one Markov chain, and the steps that make up its sweep.
 *
 * An atom has a weight w in each of its measure's groups, and its likelihood is exp(-sum w K) times
 * w k for each of its events. Each group has a ceiling C above all of its exposures K. An atom is
 * persistent with probability 1 - exp(-sum w (C - K)), so finitely many are. Those are all
 * explicit, and which of them caused each event is summed out. The few other atoms that have events
 * are transient, and keep theirs for the sweep.
 *
 * The rest have the likelihood exp(-sum w C) wherever they are, so they integrate out in closed
 * form, however the subjects' weights change. Nothing is truncated, and there is no quadrature. */
#pragma once

#include "hazard/allocate.h"
#include "hazard/intervals.h"

/* Jumps and weights are kept below the second, and jumps above the first, so levels are finite. */
#define BNP_LEAST_JUMP 1e-100
#define BNP_GREATEST_JUMP 1e110

/* An atom in one group. With urns, the weight is the jump. */
typedef struct {
    double weight, log_weight; /* the second outlasts an underflow; only a hierarchy has it */
    /* The rest follows from the state within each sweep. */
    bnp_span span;
    bnp_range intervals;
    double exposure, n_events;
    bnp_stepped time_at_risk; /* if there are trends */
} bnp_hazard_part;

typedef struct {
    size_t measure;
    bnp_site site;
    double jump;
    bool is_persistent;
    size_t first_part; /* of one for each of the measure's groups */
    /* The rest follows from the state within each sweep. */
    bnp_box box;
    size_t steps[2]; /* of a trend, that the ends of the box lie in */
    double n_events;
    double n_tables;     /* what the jump learns from: with urns, the events */
    double load;         /* L, where exp(-L jump) is the mean of exp(-sum w K) */
    double slack;        /* while it is moved */
    size_t new_position; /* once the empty atoms are gone */
} bnp_hazard_atom;

/* An event that is assigned to a transient atom. A group's intervals rank after its known times. */
typedef struct {
    size_t atom, group, rank;
} bnp_assigned_event;

typedef struct {
    double z, not_z, sigma, mass, tilt, concentration, shift, stretch;
} bnp_hazard_parameters;

typedef struct {
    double log_factor, slope;
    /* The rest follows from the state. */
    double rate;                      /* of its weights' Gamma priors: concentration / factor */
    double largest, ceiling;          /* no exposure is above the first */
    double old_log_factor, old_slope; /* while a step is tried */
    bnp_trend trend;
    double exposure_sums[BNP_TREND_STEPS + 1]; /* under the trend, up to each of its knots */
} bnp_hazard_group;

/* What weighs the subjects, if the target has covariates or intervals. */
typedef struct {
    double *coefficients;
    double *risks;  /* [n_subjects] exp(x'beta), padded */
    double *shares; /* [n_shares] padded; all causes use the first one's */
    bnp_exposures exposures;
    /* These last for one update. */
    double *old_coefficients, *old_shares;
    double *before, *within; /* [n_subjects], [n_shares] cumulative hazards at a risk of 1 */
    double *scratch;
} bnp_subject_weights;

typedef BNP_LIST(bnp_hazard_part) bnp_hazard_parts;

struct bnp_hazard_chain {
    const bnp_hazard_target *target;
    const bnp_exposures *exposures; /* the target's, or those of `weights` */
    const bnp_simd *simd;
    bnp_hazard_schedule schedule;
    bnp_hazard_chain *next_cause; /* which it owns */
    double stride;                /* a warm start keeps one in so many events */

    bnp_hazard_parameters parameters;
    bnp_hazard_group *groups;
    bnp_subject_weights weights;
    BNP_LIST(bnp_hazard_atom) atoms;
    bnp_hazard_parts parts;
    BNP_LIST(bnp_assigned_event) assigned;
    bnp_rng rng;
    uint64_t draw_seed;
    size_t sweeps;
    double work;

    /* These last for one sweep. */
    bnp_hazard_parts spare_parts;
    BNP_LIST(size_t) persistent, indices;
    BNP_LIST(double) numbers;
    BNP_LIST(bnp_stepped) crossings;
    bnp_step_hazard hazard;
    bnp_interval_hazard interval_hazard;
    bnp_allocation allocation;
    bnp_arena arena; /* of its own arrays */
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BNP_FOR_EACH_CAUSE(cause, chain)                                                           \
    for (bnp_hazard_chain *cause = (chain); cause != NULL; cause = cause->next_cause)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The part of the mass that a measure has. */
static inline double bnp_hazard_measure_share(const bnp_hazard_chain *chain, size_t measure)
{
    return measure == BNP_SHARED_MEASURE ? chain->parameters.not_z : chain->parameters.z;
}

static inline size_t bnp_hazard_n_parts(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom)
{
    return bnp_measure_n_groups(atom->measure, chain->target->n_groups);
}

static inline bnp_hazard_part *bnp_hazard_parts_of(const bnp_hazard_chain *chain,
                                                   const bnp_hazard_atom *atom)
{
    return chain->parts.items + atom->first_part;
}

/* NULL in another measure's group. */
static inline bnp_hazard_part *bnp_hazard_part_in(const bnp_hazard_chain *chain,
                                                  const bnp_hazard_atom *atom, size_t group)
{
    const size_t index = group - bnp_measure_first_group(atom->measure); /* may wrap around */
    return index < bnp_hazard_n_parts(chain, atom) ? bnp_hazard_parts_of(chain, atom) + index
                                                   : NULL;
}

/* How many of so many events a warm start keeps. */
static inline double bnp_hazard_thinned(const bnp_hazard_chain *chain, double n_events)
{
    return chain->stride == 1 ? n_events : floor(n_events / chain->stride + 0.5);
}

/* The reading of a group's clock. The step counts only if there are trends. */
static inline double bnp_hazard_read(const bnp_hazard_chain *chain, size_t group, bnp_moment moment)
{
    const bnp_hazard_target *target = chain->target;
    return target->has_trends
               ? bnp_trend_read(&chain->groups[group].trend, &target->trend_scale, moment)
               : bnp_clock(target->boxes.kernel.rate, moment.time);
}

/* An atom's hazard in one of its groups. */
static inline bnp_layer bnp_hazard_layer(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom,
                                         size_t group)
{
    const bnp_hazard_part *part = bnp_hazard_part_in(chain, atom, group);
    return (bnp_layer){bnp_hazard_read(chain, group, (bnp_moment){atom->box.start, atom->steps[0]}),
                       bnp_hazard_read(chain, group, (bnp_moment){atom->box.end, atom->steps[1]}),
                       part->weight * atom->box.height, part->intervals};
}

/* ---- atoms.c ---- */

/* Sets a group's slope and its trend, and then its parts' exposures under that. */
void bnp_hazard_set_slope(const bnp_hazard_chain *chain, size_t group, double slope);
void bnp_hazard_expose(const bnp_hazard_chain *chain, size_t group);

/* Sets a group's ceiling, after a change in its exposures. The second does all that follows from
 * the state for every group. */
void bnp_hazard_set_ceiling(const bnp_hazard_chain *chain, size_t group);
void bnp_hazard_refresh_groups(bnp_hazard_chain *chain);

/* Sets an atom's box, and its parts' exposures and events. */
void bnp_hazard_locate(const bnp_hazard_chain *chain, bnp_hazard_atom *atom);
/* The same in new parts, with no weights. They lie past the end of the chain's list, so they last
 * until the next call unless they are kept. */
bnp_status bnp_hazard_place(bnp_hazard_chain *chain, bnp_hazard_atom *atom);
/* Appends an atom that was just placed, and keeps its parts. */
bnp_status bnp_hazard_keep(bnp_hazard_chain *chain, const bnp_hazard_atom *atom);

/* An atom's load, and the load that an atom of a measure would have at the ceilings. */
double bnp_hazard_load(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom);
double bnp_hazard_ceiling_load(const bnp_hazard_chain *chain, size_t measure);

/* sum w (C - K) */
double bnp_hazard_slack(const bnp_hazard_chain *chain, const bnp_hazard_atom *atom);

/* Sets a jump, and draws the weights given it and the parts' events. The second draws them for an
 * atom that has no events and is persistent. */
void bnp_hazard_set_jump(const bnp_hazard_chain *chain, bnp_hazard_atom *atom, double jump,
                         bnp_rng *rng);
void bnp_hazard_set_persistent_jump(const bnp_hazard_chain *chain, bnp_hazard_atom *atom,
                                    double jump, double ceiling_load, bnp_rng *rng);
void bnp_hazard_set_log_weight(bnp_hazard_part *part, double log_weight);

/* psi(L) = ((tilt + L)^sigma - tilt^sigma) / sigma, from one load to a higher one. */
double bnp_hazard_psi_between(const bnp_hazard_parameters *parameters, double from, double to);
/* Minus the log likelihood of all the atoms that are not explicit. */
double bnp_hazard_hidden_term(const bnp_hazard_chain *chain);

/* ---- start.c ---- */

void bnp_hazard_start_parameters(bnp_hazard_chain *chain);
/* Replaces all atoms by persistent ones that cover every event. */
bnp_status bnp_hazard_start_atoms(bnp_hazard_chain *chain, bool shared);
/* Improves the first state of a chain that has many events. */
bnp_status bnp_hazard_warm_start(bnp_hazard_chain *chain);

/* ---- empty_atoms.c ---- */

/* Adds the persistent atoms that have no events. */
bnp_status bnp_hazard_add_empty_persistent(bnp_hazard_chain *chain);
/* Adds all atoms that have no events, the smallest of them approximately. */
bnp_status bnp_hazard_add_all_empty(bnp_hazard_chain *chain, bnp_rng *rng);

/* moves.c: Metropolis steps of the persistent atoms. */
bnp_status bnp_hazard_move_atoms(bnp_hazard_chain *chain);

/* ---- Given the allocation. Each leaves stale what it integrates out. ---- */

/* weights.c: these take the first cause's chain, and serve all. */
bnp_status bnp_hazard_start_weights(bnp_hazard_chain *chain);
bnp_status bnp_hazard_apply_weights(bnp_hazard_chain *chain);
bnp_status bnp_hazard_update_weights(bnp_hazard_chain *chain);

/* covariates.c: sets the risks from the coefficients, and says whether the prior allows them. */
bool bnp_hazard_set_risks(bnp_hazard_chain *chain);
/* A reversible step of the coefficients and risks, given each subject's cumulative hazard. */
void bnp_hazard_update_coefficients(bnp_hazard_chain *chain, const double *hazards);

/* factors.c: a step of each group's factor and slope, which is reversible but for the persistence
 * of the empty atoms. The second is one group's log density in its factor. */
bnp_status bnp_hazard_propose_factors(bnp_hazard_chain *chain);
double bnp_hazard_law_of_factor(const bnp_hazard_chain *chain, size_t group);

/* hierarchy.c: those, the concentration, the shift and the stretch, and then the atoms' tables. */
bnp_status bnp_hazard_update_hierarchy(bnp_hazard_chain *chain);

/* parameters.c: z, sigma, the tilt and the mass, given the atoms' tables and loads. */
bnp_status bnp_hazard_update_parameters(bnp_hazard_chain *chain);

/* ---- sweep.c ---- */

bnp_status bnp_hazard_place_atoms(bnp_hazard_chain *chain);
bnp_status bnp_hazard_sum_persistent(bnp_hazard_chain *chain);
/* One sweep of this cause alone, at fixed weights. */
bnp_status bnp_hazard_sweep_cause(bnp_hazard_chain *chain);
bnp_status bnp_hazard_sweep(bnp_hazard_chain *chain);

/* record.c */
bnp_status bnp_hazard_record(bnp_hazard_chain *chain, bnp_draws *draws);
