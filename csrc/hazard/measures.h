/* How groups share: a group's hazard sums the atoms of the shared measure, 0, and of its own. */
#pragma once

#include <stddef.h>

enum {
    BNP_SHARED_MEASURE = 0
};

static inline size_t bnp_own_measure(size_t group)
{
    return group + 1;
}

/* The groups that a measure applies to are consecutive. */
static inline size_t bnp_measure_first_group(size_t measure)
{
    return measure == BNP_SHARED_MEASURE ? 0 : measure - 1;
}

static inline size_t bnp_measure_n_groups(size_t measure, size_t n_all_groups)
{
    return measure == BNP_SHARED_MEASURE ? n_all_groups : 1;
}
