/* A group's exposure K to an atom is the integral of the kernel times the total weight of those at
 * risk. Sums over the sorted times give it with no pass over the subjects. */
#pragma once

#include "base/memory.h"
#include "hazard/measures.h"
#include "hazard/trend.h"

/* Exposures are at least this, which keeps jumps finite without a tilt. */
#define BNP_LEAST_EXPOSURE 1e-100

/* The events at known times of one group from `first` to before `end`, by rank. */
typedef struct {
    double first, end;
} bnp_span;

/* All that depends on the subjects' weights. Start from {0}. */
typedef struct {
    const bnp_hazard_target *target;
    /* Beside each of the target's times, sums from it to the end of its list. */
    double *clock_sums;  /* of weight times the clock's reading */
    double *weight_sums; /* NULL if every weight is 1 */
    /* For each group, bounds in each stretch of the kernel, as those of bnp_boxes. */
    double (*bounds)[BNP_HAZARD_KNOTS - 1];
    /* For each group, its time at risk after each knot of a trend. */
    double (*tails)[BNP_TREND_STEPS + 1];
} bnp_exposures;

/* Builds or rebuilds them from risks[n_subjects] and shares[n_shares], which are NULL for a target
 * without weights. */
bnp_status bnp_exposures_build(bnp_exposures *exposures, const bnp_hazard_target *target,
                               const double *risks, const double *shares, bnp_arena *arena);

/* A group's weighted time at risk by the kernel's clock, within a box and after it. */
typedef struct {
    double within, after;
    bnp_span span; /* of the events within */
} bnp_time_at_risk;

/* `ends` are the clock's readings at those of the box. */
bnp_time_at_risk bnp_exposures_find(const bnp_exposures *exposures, size_t group, bnp_box box,
                                    const double *ends);
