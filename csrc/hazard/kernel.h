/* Every kernel is a box: a constant times exp(-rate t) from a start to an end.
 *
 * The factor exp(-rate t) is common to all atoms, so it cancels from the likelihood of the events.
 * In exposures it amounts to reading time from another clock. */
#pragma once

#include <math.h>

#include "random/rng.h"

/* The end of a box that reaches past the horizon. */
#define BNP_BEYOND_HORIZON 2.0

/* Where an atom is. */
typedef struct {
    double centre, width;
} bnp_site;

typedef struct {
    double start, end; /* from 0 to BNP_BEYOND_HORIZON */
    double height;     /* of an atom whose jump is 1 */
} bnp_box;

/* A kernel with the fields that its family ignores set to neutral values. */
typedef struct {
    bnp_hazard_kernel kernel;
    double overhang;       /* how far centres may lie outside their range, in widths */
    double log_bend;       /* log(1 + 1 / bend) */
    double log_width_span; /* 0 if there is one width */
    /* If Y is at most y[i] from knot i to the next, no kernel's integral against Y is above the
     * largest y[i] areas[i]. Only a table has more than one such stretch. */
    size_t n_stretches;
    double areas[BNP_HAZARD_KNOTS - 1], largest_area;
} bnp_boxes;

bnp_status bnp_boxes_init(bnp_boxes *boxes, const bnp_hazard_kernel *kernel);

bnp_box bnp_boxes_at(const bnp_boxes *boxes, bnp_site site);

/* The prior density of a site, up to a constant. It is 0 for NaN. */
double bnp_boxes_density(const bnp_boxes *boxes, bnp_site site);

/* Uniform shares give the prior's widths, and its sites of one width. */
double bnp_boxes_width(const bnp_boxes *boxes, double share);
bnp_site bnp_boxes_site(const bnp_boxes *boxes, double width, double share);

/* Sets a site whose box covers `time`, at some share of the way through those that do. Returns
 * whether there is one. */
bool bnp_boxes_cover(const bnp_boxes *boxes, double time, double width, double share,
                     bnp_site *site);

static inline bool bnp_is_decay_rate(double rate)
{
    return rate >= BNP_SLOWEST_DECAY && rate <= BNP_FASTEST_DECAY;
}

/* An antiderivative of exp(-rate t), and its inverse. */
static inline double bnp_clock(double rate, double time)
{
    return rate == 0 ? time : -exp(-rate * time) / rate;
}

static inline double bnp_clock_inverse(double rate, double reading)
{
    return rate == 0 ? reading : -log(-rate * reading) / rate;
}

/* Unlike fmin and fmax, this is compiled inline and in vectors. NaN gives `low`. */
static inline double bnp_clamp(double x, double low, double high)
{
    const double raised = x > low ? x : low;
    return raised < high ? raised : high;
}
