/* A group's exposure K to an atom is the integral of the kernel times the total weight of those at
 * risk. Sums over the sorted times give it with no pass over the subjects. */
#pragma once

#include "base/memory.h"
#include "hazard/kernel.h"
#include "hazard/measures.h"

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
    double *largest;     /* [n_groups] no atom has a greater exposure */
} bnp_exposures;

/* Builds or rebuilds them from risks[n_subjects] and shares[n_shares], which are NULL for a target
 * without weights. */
bnp_status bnp_exposures_build(bnp_exposures *exposures, const bnp_hazard_target *target,
                               const double *risks, const double *shares, bnp_arena *arena);

/* `ends` are the clock's readings at those of the box. Also finds the events that it covers. */
double bnp_exposure_of(const bnp_exposures *exposures, size_t group, bnp_box box,
                       const double *ends, bnp_span *span);
