/* Breaks the chosen group's remainder into further atoms, one at a time.
 *
 * The atoms depend only on the draw and the group, and their probabilities do not depend on where
 * they lie. So a reader may stop when it likes and spread what is left, and keeps every mean. */
#pragma once

#include "summaries/measure.h"

/* The sticks of one list's remainder that have been drawn so far. */
typedef struct {
    const bnp_stick_law *law;
    size_t draw, group; /* the group is SIZE_MAX if they serve all groups */
    bnp_rng rng, group_rng;
    double group_shape; /* of what those leave */
    double *rows;       /* the fractions that a stick takes and leaves, and then its atom */
    size_t n_drawn, n_taken;
    double left; /* a probability */
} bnp_stick_list;

typedef struct {
    const bnp_measure *measure;
    size_t most;             /* in each list */
    bnp_stick_list lists[2]; /* own, and common */
} bnp_sticks;

/* Allocates in the measure's arena. */
bnp_status bnp_sticks_init(bnp_sticks *sticks, bnp_measure *measure, size_t most);

/* Goes to the first stick of the chosen group. */
void bnp_sticks_start(bnp_sticks *sticks);

/* Returns the next atom and sets its probability, or returns NULL if there are no more. */
const double *bnp_sticks_next(bnp_sticks *sticks, double *probability);

static inline double bnp_sticks_left(const bnp_sticks *sticks)
{
    return sticks->lists[0].left + sticks->lists[1].left;
}
