/* A model with its data, arranged so that an atom's exposure takes no pass over the subjects.
 *
 * An event within an interval has the chance 1 - exp(-H), where H is its cumulative hazard there.
 * That is the integral of H exp(-s H) over s from 0 to 1. So, given an imputed share s, it is an
 * event whose kernel is integrated over the interval, and its subject is at risk there with the
 * weight s. Its time within the interval is never drawn, as that would pin the atoms' ends. */
#pragma once

#include "hazard/exposures.h"
#include "hazard/time_index.h"

/* Each group's subjects give sorted lists of times. */
enum {
    BNP_LIST_EVENTS, /* at known times */
    BNP_LIST_CENSORINGS,
    BNP_LIST_UPPERS, /* of the intervals, as are the next */
    BNP_LIST_LOWERS,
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

static inline size_t bnp_subject_at(const bnp_time_list *list, size_t i)
{
    return list->first_subject + (list->order != NULL ? list->order[i] : i);
}

/* The intervals that hold events, group by group and in order of their upper ends. Neighbours that
 * are equal are merged. Ends are readings of the kernel's clock. */
typedef struct {
    size_t count;
    size_t *firsts; /* [n_groups + 1] */
    double *lowers, *uppers, *sizes;
    double *least_lowers; /* from each to the last of its group */
    uint8_t (*steps)[2];  /* of a trend, that the ends lie in */
} bnp_intervals;

typedef struct {
    size_t count, stride;
    double *values;     /* [count][stride] */
    double *start;      /* [count] coefficients */
    double *event_sums; /* [count] */
    double *whitening;  /* the inverse Cholesky factor of about the posterior's precision, packed */
} bnp_covariates;

struct bnp_hazard_target {
    bnp_hazard_model model;
    bnp_boxes boxes;
    bool has_trends;
    bnp_trend_scale trend_scale;
    double *scores; /* [n_groups] summed over the events that lie within one step of a trend */
    size_t n_groups, n_subjects, n_events, n_slots;
    size_t n_shares;                   /* one for each subject who left within an interval */
    bnp_time_list (*lists)[BNP_LISTS]; /* [n_groups] */
    double *times;                     /* [n_slots] */
    uint32_t *orders;                  /* of the lists that have one */
    bnp_intervals intervals;
    bnp_covariates covariates;
    bnp_arena arena;
    bnp_exposures unweighted; /* which chains borrow if the subjects have no weights */
};

static inline bool bnp_has_weights(const bnp_hazard_target *target)
{
    return target->n_shares > 0 || target->covariates.count > 0;
}

static inline bool bnp_is_hierarchy(const bnp_hazard_target *target)
{
    return target->model.sharing == BNP_HIERARCHY;
}

/* intervals.c and covariates.c: each fills in its part of a target whose lists are made. */
bnp_status bnp_intervals_init(bnp_hazard_target *target, const bnp_hazard_data *data);
bnp_status bnp_covariates_init(bnp_hazard_target *target, const bnp_hazard_data *data);
