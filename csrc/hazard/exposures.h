/* The exposure K of an atom is the integral of its kernel times the total weight of those at risk
 * in its measure's groups. Sums over the sorted times give it with no pass over the subjects. */
#pragma once

#include "base/memory.h"
#include "hazard/kernel.h"
#include "hazard/measures.h"

enum {
    BNP_EXPOSURE_NODES = 64
};

/* Exposures are at least this, which keeps jumps finite without a tilt. */
#define BNP_LEAST_EXPOSURE 1e-100

/* The events of one group from `first` to before `end`, by rank. */
typedef struct {
    double first, end;
} bnp_span;

/* E f(K) under the prior on sites, as weights on values of f at fixed exposures. */
typedef struct {
    double nodes[BNP_EXPOSURE_NODES];
    double shared[BNP_EXPOSURE_NODES];
    double own[BNP_EXPOSURE_NODES]; /* summed over the groups */
} bnp_exposure_rule;

/* All that depends on the subjects' weights. Start from {0}. */
typedef struct {
    const bnp_hazard_target *target;
    /* Beside each of the target's times, sums from it to the end of its list. */
    double *clock_sums;  /* of weight times the clock's reading */
    double *weight_sums; /* NULL if every weight is 1 */
    double *largest;     /* [n_groups + 1] a bound for each measure */
    bnp_exposure_rule rule;
} bnp_exposures;

/* Builds or rebuilds them, from weights[n_subjects] or, if they never had any, from NULL. */
bnp_status bnp_exposures_build(bnp_exposures *exposures, const bnp_hazard_target *target,
                               const double *weights, bnp_arena *arena);

/* Also writes the events that the box covers, as one span for each of the measure's groups. */
double bnp_exposure_of(const bnp_exposures *exposures, size_t measure, bnp_box box,
                       bnp_span *spans);

/* exposure_rule.c: sets the rule from the rest. */
void bnp_exposures_tabulate(bnp_exposures *exposures);
