#include "hazard/pool.h"

#include <string.h>

#include "base/memory.h"

enum {
    EDITS_PER_GROUP = 3
};

/* Levels are running sums, so one that should fall to 0 may keep a rounding error. Refusing changes
 * beyond this factor, both up and down, catches that and keeps every move reversible. */
static const double greatest_factor = 1e6;

static bnp_status reserve_cells(bnp_cells *cells, size_t needed)
{
    if (needed > cells->capacity) {
        const size_t capacity = bnp_roomy(needed);
        BNP_TRY(BNP_GROW(cells->edges, cells->count + (cells->capacity > 0), capacity + 1));
        BNP_TRY(BNP_GROW(cells->levels, cells->count, capacity));
        cells->capacity = capacity;
    }
    return BNP_OK;
}

bnp_status bnp_event_pool_init(bnp_event_pool *pool, size_t n_groups)
{
    BNP_TRY(BNP_ALLOCATE(pool->edits, EDITS_PER_GROUP * n_groups + 1));
    BNP_TRY(BNP_ALLOCATE(pool->cells, n_groups));
    pool->n_groups = n_groups;
    for (size_t group = 0; group < n_groups; group++) {
        BNP_TRY(reserve_cells(&pool->cells[group], 1));
    }
    return BNP_OK;
}

void bnp_event_pool_free(bnp_event_pool *pool)
{
    for (size_t group = 0; group < pool->n_groups; group++) {
        bnp_memory_free(pool->cells[group].edges);
        bnp_memory_free(pool->cells[group].levels);
    }
    bnp_memory_free(pool->cells);
    bnp_memory_free(pool->edits);
    bnp_memory_free(pool->counts);
    bnp_memory_free(pool->ratios);
}

void bnp_event_pool_clear(bnp_event_pool *pool, const bnp_hazard_target *target)
{
    pool->n_cells = 0;
    pool->cells_visited = 0;
    for (size_t group = 0; group < pool->n_groups; group++) {
        bnp_cells *cells = &pool->cells[group];
        const size_t n_events = target->lists[group][BNP_LIST_EVENTS].size;
        cells->count = n_events > 0;
        cells->edges[1] = (double)n_events;
        cells->levels[0] = 0;
        pool->n_cells += cells->count;
    }
}

/* Makes `cell` start at `rank`, by splitting the one before if need be. Returns whether it did. */
static bool cut(bnp_cells *cells, size_t cell, double rank)
{
    if (cells->edges[cell] == rank) {
        return false;
    }
    const size_t moved = (cells->count++ - cell + 1) * sizeof(double);
    memmove(cells->edges + cell + 1, cells->edges + cell, moved);
    memmove(cells->levels + cell, cells->levels + cell - 1, moved);
    cells->edges[cell] = rank;
    return true;
}

bnp_status bnp_event_pool_lift(bnp_event_pool *pool, size_t group, bnp_lift lift)
{
    bnp_cells *cells = &pool->cells[group];
    if (lift.span.first >= lift.span.end) {
        return BNP_OK;
    }
    BNP_TRY(reserve_cells(cells, cells->count + 2));
    pool->n_cells -= cells->count;
    bnp_range range = bnp_cells_find(cells, lift.span);
    range.end += cut(cells, range.first, lift.span.first);
    cut(cells, range.end, lift.span.end);
    pool->n_cells += cells->count;
    for (size_t cell = range.first; cell < range.end; cell++) {
        cells->levels[cell] += lift.rise;
    }
    return BNP_OK;
}

bool bnp_event_pool_is_covered(const bnp_event_pool *pool)
{
    for (size_t group = 0; group < pool->n_groups; group++) {
        for (size_t cell = 0; cell < pool->cells[group].count; cell++) {
            if (!(pool->cells[group].levels[cell] > 0)) {
                return false;
            }
        }
    }
    return true;
}

static void add_edit(bnp_event_pool *pool, size_t group, double first, double end, double rise)
{
    pool->edits[pool->n_edits] = (bnp_edit){group, {{first, end}, rise}};
    pool->n_edits += (size_t)(first < end) & (size_t)(rise != 0);
}

void bnp_event_pool_propose(bnp_event_pool *pool, size_t group, bnp_lift a, bnp_lift b)
{
    const double first = a.span.first < b.span.first ? a.span.first : b.span.first;
    const double both_first = a.span.first < b.span.first ? b.span.first : a.span.first;
    const double both_end = a.span.end < b.span.end ? a.span.end : b.span.end;
    const double end = a.span.end < b.span.end ? b.span.end : a.span.end;
    const double rises[] = {b.rise, a.rise};
    add_edit(pool, group, first, both_first < both_end ? both_first : both_end,
             rises[a.span.first < b.span.first]);
    add_edit(pool, group, both_first, both_end, a.rise + b.rise);
    add_edit(pool, group, both_first < both_end ? both_end : both_first, end,
             rises[a.span.end >= b.span.end]);
}

/* Writes the count and the ratio of levels of each cell that a lift touches, and says how many. */
static size_t write_terms(const bnp_cells *cells, bnp_lift lift, double *restrict counts,
                          double *restrict ratios)
{
    const bnp_range range = bnp_cells_find(cells, (bnp_span){lift.span.first + 1, lift.span.end});
    const size_t first = range.first - 1;
    const size_t n = range.end - first;
    const double *edges = cells->edges + first;
    const double *levels = cells->levels + first;
    for (size_t i = 0; i < n; i++) {
        const double ratio = 1 + lift.rise / levels[i];
        const double capped = ratio < greatest_factor ? ratio : 0;
        ratios[i] = capped > 1 / greatest_factor ? capped : 0;
        counts[i] = edges[i + 1] - edges[i];
    }
    counts[0] -= lift.span.first - edges[0];
    counts[n - 1] -= edges[n] - lift.span.end;
    return n;
}

static double log_likelihood_ratio(bnp_event_pool *pool, const bnp_simd *simd, size_t n_edits)
{
    size_t n = 0;
    for (const bnp_edit *edit = pool->edits; edit < pool->edits + n_edits; edit++) {
        n += write_terms(&pool->cells[edit->group], edit->lift, pool->counts + n, pool->ratios + n);
    }
    for (size_t i = 0; i < BNP_PADDING; i++) {
        pool->counts[n + i] = 0;
        pool->ratios[n + i] = 1;
    }
    pool->cells_visited += (double)(n + 12 * n_edits);
    return simd->log_likelihood(pool->counts, pool->ratios, n);
}

bnp_status bnp_event_pool_decide(bnp_event_pool *pool, const bnp_simd *simd, double threshold,
                                 bool *accepted)
{
    const size_t n_edits = pool->n_edits;
    const size_t most_terms = pool->n_cells + n_edits + BNP_PADDING;
    pool->n_edits = 0;
    if (most_terms > pool->term_capacity) {
        BNP_TRY(BNP_ALLOCATE(pool->counts, bnp_roomy(most_terms)));
        BNP_TRY(BNP_ALLOCATE(pool->ratios, bnp_roomy(most_terms)));
        pool->term_capacity = bnp_roomy(most_terms);
    }
    *accepted = log_likelihood_ratio(pool, simd, n_edits) > threshold;
    for (size_t i = 0; *accepted && i < n_edits; i++) {
        BNP_TRY(bnp_event_pool_lift(pool, pool->edits[i].group, pool->edits[i].lift));
    }
    return BNP_OK;
}
