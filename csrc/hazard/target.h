/* A model with its data, arranged so that nothing a sweep asks for takes a pass over the subjects.
 *
 * With the exposures K of exposures.h, and psi(K) = ((tilt + K)^sigma - tilt^sigma) / sigma, the
 * joint law of the parameters and of the atoms j that have n_j > 0 events is the prior times
 *
 *     exp(-mass sum_m w_m E psi(K_m))  prod_j  mass w_j p(site_j) prod_i k(t_i, site_j)
 *         Gamma(n_j - sigma) / Gamma(1 - sigma) (tilt + K_j)^(sigma - n_j).
 *
 * Given those, jump j is Gamma(n_j - sigma, rate tilt + K_j), and the rest of each measure is as in
 * the prior but with tilt + K for the tilt (James, 2005; Lijoi, Nipoti and Pruenster, 2014). */
#pragma once

#include "hazard/exposures.h"
#include "hazard/time_index.h"

/* Each group's subjects give three sorted lists of times. */
enum {
    BNP_LIST_EVENTS,
    BNP_LIST_CENSORINGS,
    BNP_LIST_ENTRIES, /* those after 0 */
    BNP_LISTS,
};

typedef struct {
    size_t size, offset; /* among the target's slots, where a spare one follows each list */
    double *times;
    size_t first_subject;
    const uint32_t *order; /* time i is that of first_subject + order[i], or + i if this is NULL */
    bnp_time_index index;
} bnp_time_list;

struct bnp_hazard_target {
    bnp_hazard_model model;
    bnp_boxes boxes;
    size_t n_groups, n_subjects, n_events, n_slots;
    bnp_time_list (*lists)[BNP_LISTS]; /* [n_groups] */
    double *times;                     /* [n_slots] */
    uint32_t *entry_order;             /* [n_subjects] if there are entries */
    bnp_arena arena;
    bnp_exposures unweighted; /* which chains borrow until they are given weights */
};

/* A target of every `stride`-th time in each list. It cannot be weighted, since it does not keep a
 * subject's entry with its exit. Free it even after a failure. */
bnp_status bnp_hazard_target_subsample(const bnp_hazard_target *whole, size_t stride,
                                       bnp_hazard_target **sample);
