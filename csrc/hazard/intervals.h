/* The persistent atoms' cumulative hazard over each interval that holds events.
 *
 * Intervals may overlap, and a box may end inside one, so they are not merged into segments as
 * known times are. The log likelihood is a sum of count * log(total) over them. */
#pragma once

#include "hazard/step_hazard.h"

/* A constant hazard between two readings of the clock, and intervals that hold all it overlaps. */
typedef struct {
    double start, end, level;
    bnp_range intervals;
} bnp_layer;

/* So many of an interval's events came from an atom. */
typedef struct {
    size_t atom, group, interval;
    double n_events;
} bnp_interval_claim;

typedef struct {
    const bnp_intervals *intervals;
    double *lowers, *uppers; /* [intervals->count] by each group's clock */
    double *counts, *totals; /* [intervals->count] transient atoms' events are not counted */
    /* The present proposal: a range for each group that it touches, and their terms in turn. */
    bnp_range *touched;
    size_t n_touched, n_terms;
    double *rises, *term_counts, *ratios;
    double terms_visited;
    BNP_LIST(bnp_interval_claim) claims;
    BNP_LIST(double) sums; /* scratch */
    bnp_arena arena;
} bnp_interval_hazard;

/* Start from {0}, and free its arena. */
bnp_status bnp_interval_hazard_init(bnp_interval_hazard *hazard, const bnp_hazard_target *target);

bnp_range bnp_intervals_find(const bnp_intervals *intervals, size_t group, double start,
                             double end);

void bnp_interval_hazard_add(bnp_interval_hazard *hazard, bnp_layer layer);

/* These four behave as those of step_hazard.h do. */
bool bnp_interval_hazard_is_covered(const bnp_interval_hazard *hazard);
void bnp_interval_hazard_propose(bnp_interval_hazard *hazard, bnp_layer a, bnp_layer b);
double bnp_interval_hazard_weigh(bnp_interval_hazard *hazard, const bnp_simd *simd);
void bnp_interval_hazard_conclude(bnp_interval_hazard *hazard, bool is_accepted);

/* A group's persistent atoms, as columns. */
typedef struct {
    size_t count, group;
    size_t *atoms;
    double *starts, *ends, *levels;
} bnp_layers;

/* Allocates the group's events to them, and appends the claims. Clears *is_covered on failure. */
bnp_status bnp_interval_hazard_allocate(bnp_interval_hazard *hazard, const bnp_layers *layers,
                                        bnp_rng *rng, bool *is_covered);
