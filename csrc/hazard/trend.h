/* A group's trend multiplies its hazard by exp(slope score), in steps. The score is about
 * log(t / pivot), so a slope changes a Weibull hazard's shape. It levels off near time 0.
 *
 * Like a decay, it is common to all atoms, and amounts to reading time from another clock. */
#pragma once

#include "base/sort.h"
#include "hazard/kernel.h"

typedef struct {
    double knots[BNP_TREND_STEPS + 1]; /* the last is beyond the horizon */
    double first_score, score_step;
} bnp_trend_scale;

typedef struct {
    double speeds[BNP_TREND_STEPS];
    double readings[BNP_TREND_STEPS + 1]; /* at the knots */
} bnp_trend;

/* A time, with the step that it lies in. */
typedef struct {
    double time;
    size_t step;
} bnp_moment;

/* Returns whether the pivot is in range. */
bool bnp_trend_scale_init(bnp_trend_scale *scale, double pivot);

void bnp_trend_set(bnp_trend *trend, const bnp_trend_scale *scale, double slope);

static inline bnp_moment bnp_moment_at(const bnp_trend_scale *scale, double time)
{
    return (bnp_moment){time, bnp_lower_bound(scale->knots + 1, BNP_TREND_STEPS - 1, 1, time)};
}

static inline double bnp_trend_score(const bnp_trend_scale *scale, size_t step)
{
    return scale->first_score + (double)step * scale->score_step;
}

static inline double bnp_trend_read(const bnp_trend *trend, const bnp_trend_scale *scale,
                                    bnp_moment moment)
{
    return trend->readings[moment.step] +
           trend->speeds[moment.step] * (moment.time - scale->knots[moment.step]);
}

/* Some measure of a stretch of time: of its parts in its first and last steps, and the steps
 * between. Within one step it is all in the head. */
typedef struct {
    double head, foot;
    size_t first, last;
} bnp_stepped;

static inline bnp_stepped bnp_stepped_make(size_t first, size_t last, double whole, double head,
                                           double foot)
{
    return first < last ? (bnp_stepped){head, foot, first, last}
                        : (bnp_stepped){whole, 0, first, first};
}

/* Its measure under the trend. `sums` are the running sums of the steps' measures under it. */
static inline double bnp_stepped_under(bnp_stepped parts, const double *speeds, const double *sums)
{
    const double between = parts.last > parts.first ? sums[parts.last] - sums[parts.first + 1] : 0;
    return speeds[parts.first] * parts.head + between + speeds[parts.last] * parts.foot;
}
