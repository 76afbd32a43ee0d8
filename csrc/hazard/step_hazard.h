/* The persistent atoms' total hazard at the events of known times, whose likelihood sums out their
 * allocation.
 *
 * The ends of the atoms cut each group's sorted events into segments. Within one the hazard is a
 * constant level, so the log likelihood is a sum of count * log(level), however many events there
 * are. A transient atom's event is a segment of infinite level, which no change affects. */
#pragma once

#include "hazard/target.h"
#include "simd/simd.h"

typedef struct {
    size_t count, capacity;
    double *edges;  /* [count + 1] ranks */
    double *levels; /* [count] */
} bnp_segments;

/* A change in the level of some events. */
typedef struct {
    bnp_span span;
    double rise;
} bnp_increment;

typedef struct {
    size_t group;
    bnp_increment increment;
} bnp_edit;

typedef struct {
    size_t n_groups;
    bnp_segments *segments; /* [n_groups] */
    size_t n_segments;      /* in all groups */
    /* The present proposal, whose edits do not overlap. */
    bnp_edit *edits;
    size_t n_edits;
    BNP_LIST(double) counts, ratios; /* scratch */
    double segments_visited;
    bnp_arena arena; /* of all but the groups' segments */
} bnp_step_hazard;

bnp_status bnp_step_hazard_init(bnp_step_hazard *hazard, size_t n_groups);
void bnp_step_hazard_free(bnp_step_hazard *hazard);

/* Makes a group one segment of level 0. */
void bnp_step_hazard_clear(bnp_step_hazard *hazard, size_t group, double n_events);

bnp_status bnp_step_hazard_add(bnp_step_hazard *hazard, size_t group, bnp_increment increment);

/* Whether every event has a positive level. */
bool bnp_step_hazard_is_covered(const bnp_step_hazard *hazard);

/* Adds two increments of one group to the proposal. Each group may be named once. */
void bnp_step_hazard_propose(bnp_step_hazard *hazard, size_t group, bnp_increment a,
                             bnp_increment b);

/* Sets what the proposal would add to the log likelihood. */
bnp_status bnp_step_hazard_weigh(bnp_step_hazard *hazard, const bnp_simd *simd, double *gain);

/* Makes or drops the proposal. */
bnp_status bnp_step_hazard_conclude(bnp_step_hazard *hazard, bool is_accepted);

/* A level's factor after a rise. Levels are running sums, so one that should fall to 0 may keep a
 * rounding error. Giving 0 for vast changes, up or down, catches that and keeps moves reversible.
 */
static inline double bnp_level_ratio(double rise, double level)
{
    const double greatest = 1e6;
    const double ratio = 1 + rise / level;
    const double capped = ratio < greatest ? ratio : 0;
    return capped > 1 / greatest ? capped : 0;
}

/* The segments that start within a span. */
static inline bnp_range bnp_segments_find(const bnp_segments *segments, bnp_span span)
{
    return bnp_find_range(segments->edges, segments->count, span.first, span.end);
}
