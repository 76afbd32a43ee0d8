/* The likelihood of the events that pinned atoms share, with their allocation summed out.
 *
 * The ends of the atoms cut each group's sorted events into cells. Within one the hazard is a
 * constant level, so the log likelihood is a sum of count * log(level), however many rows there
 * are. An event that a light atom holds is a cell of infinite level, which no change affects. */
#ifndef BNP_HAZARD_POOL_H
#define BNP_HAZARD_POOL_H

#include "hazard/search.h"
#include "hazard/target.h"
#include "simd/simd.h"

typedef struct {
    size_t count, capacity;
    double *edges;  /* [count + 1] ranks */
    double *levels; /* [count] */
} bnp_cells;

/* A change in the level of some events. */
typedef struct {
    bnp_span span;
    double rise;
} bnp_lift;

typedef struct {
    size_t group;
    bnp_lift lift;
} bnp_edit;

typedef struct {
    size_t n_groups;
    bnp_cells *cells; /* [n_groups] */
    size_t n_cells;   /* in all groups */
    /* The present proposal, whose edits do not overlap. */
    bnp_edit *edits;
    size_t n_edits;
    double *counts, *ratios;
    size_t term_capacity;
    double cells_visited;
} bnp_event_pool;

bnp_status bnp_event_pool_init(bnp_event_pool *pool, size_t n_groups);
void bnp_event_pool_free(bnp_event_pool *pool);

/* Makes each group one cell of level 0. */
void bnp_event_pool_clear(bnp_event_pool *pool, const bnp_hazard_target *target);

bnp_status bnp_event_pool_lift(bnp_event_pool *pool, size_t group, bnp_lift lift);

/* Whether every event has a positive level. */
bool bnp_event_pool_is_covered(const bnp_event_pool *pool);

/* Adds two lifts of one group to the proposal. Each group may be named once. */
void bnp_event_pool_propose(bnp_event_pool *pool, size_t group, bnp_lift a, bnp_lift b);

/* Ends the proposal, and makes it if it adds more than `threshold` to the log likelihood. */
bnp_status bnp_event_pool_decide(bnp_event_pool *pool, const bnp_simd *simd, double threshold,
                                 bool *accepted);

/* The cells that start within a span. */
static inline bnp_range bnp_cells_find(const bnp_cells *cells, bnp_span span)
{
    return bnp_find_range(cells->edges, cells->count, span.first, span.end);
}

#endif
