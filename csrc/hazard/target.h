/* A model with its data, arranged so that nothing a sweep asks for takes a pass over the rows.
 *
 * The exposure K of an atom is the integral of its kernel times the number at risk, in its group or
 * for a shared atom in all. With psi(K) = ((tilt + K)^sigma - tilt^sigma) / sigma, the joint law of
 * the parameters and of the atoms j that hold n_j > 0 events is the prior times
 *
 *     exp(-mass sum_m w_m E psi(K_m))  prod_j  mass w_j p(site_j) prod_i k(t_i, site_j)
 *                                    Gamma(n_j - sigma) / Gamma(1 - sigma) (tilt + K_j)^(sigma -
 * n_j).
 *
 * Given those, jump j is Gamma(n_j - sigma, rate tilt + K_j), and the rest of each measure is as in
 * the prior but with tilt + K for the tilt (James, 2005; Lijoi, Nipoti and Pruenster, 2014). */
#ifndef BNP_HAZARD_TARGET_H
#define BNP_HAZARD_TARGET_H

#include "hazard/kernel.h"
#include "hazard/time_index.h"

enum {
    BNP_SHARED_MEASURE = 0,
    BNP_EXPOSURE_NODES = 64,
};

/* Exposures are at least this, which keeps jumps finite without a tilt. */
#define BNP_LEAST_EXPOSURE 1e-100

typedef struct {
    size_t size;
    const double *times;
    const double *tail_sums; /* [size + 1] of the clock's readings, from each time on */
    bnp_time_index index;
} bnp_time_list;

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

struct bnp_hazard_target {
    bnp_hazard_model model;
    bnp_boxes boxes;
    size_t n_groups, n_events;
    bnp_time_list (*lists)[BNP_LISTS]; /* [n_groups] */
    size_t *events_before;             /* [n_groups] in earlier groups */
    double *largest_exposures;         /* [n_groups + 1] a bound for each measure */
    double *storage;
    uint32_t *index_storage;
    bnp_exposure_rule rule;
};

static inline size_t bnp_measure_first_group(size_t measure)
{
    return measure == BNP_SHARED_MEASURE ? 0 : measure - 1;
}

static inline size_t bnp_measure_n_groups(const bnp_hazard_target *target, size_t measure)
{
    return measure == BNP_SHARED_MEASURE ? target->n_groups : 1;
}

/* Also writes the events that the box covers, as one span for each of the measure's groups. */
double bnp_hazard_exposure(const bnp_hazard_target *target, size_t measure, bnp_box box,
                           bnp_span *spans);

/* exposure_rule.c */
void bnp_exposure_rule_init(bnp_exposure_rule *rule, const bnp_hazard_target *target);

#endif
