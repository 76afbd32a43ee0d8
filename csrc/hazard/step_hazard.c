#include "hazard/step_hazard.h"

#include <string.h>

enum {
    EDITS_PER_GROUP = 3
};

static bnp_status reserve_segments(bnp_segments *segments, size_t needed)
{
    if (needed > segments->capacity) {
        const size_t capacity = bnp_roomy(needed);
        BNP_TRY(
            BNP_GROW(segments->edges, segments->count + (segments->capacity > 0), capacity + 1));
        BNP_TRY(BNP_GROW(segments->levels, segments->count, capacity));
        segments->capacity = capacity;
    }
    return BNP_OK;
}

bnp_status bnp_step_hazard_init(bnp_step_hazard *hazard, size_t n_groups)
{
    BNP_TRY(BNP_ALLOCATE_IN(&hazard->arena, hazard->edits, EDITS_PER_GROUP * n_groups + 1));
    BNP_TRY(BNP_ALLOCATE_IN(&hazard->arena, hazard->segments, n_groups));
    hazard->n_groups = n_groups;
    for (size_t group = 0; group < n_groups; group++) {
        BNP_TRY(reserve_segments(&hazard->segments[group], 1));
    }
    return BNP_OK;
}

void bnp_step_hazard_free(bnp_step_hazard *hazard)
{
    for (size_t group = 0; group < hazard->n_groups; group++) {
        bnp_memory_free(hazard->segments[group].edges);
        bnp_memory_free(hazard->segments[group].levels);
    }
    bnp_arena_free(&hazard->arena);
}

void bnp_step_hazard_clear(bnp_step_hazard *hazard, size_t group, double n_events)
{
    bnp_segments *segments = &hazard->segments[group];
    hazard->n_segments -= segments->count;
    hazard->n_segments += segments->count = n_events > 0;
    segments->edges[1] = n_events;
    segments->levels[0] = 0;
}

/* Makes `segment` start at `rank`. Returns whether that took a split of the one before. */
static bool cut(bnp_segments *segments, size_t segment, double rank)
{
    if (segments->edges[segment] == rank) {
        return false;
    }
    const size_t moved = (segments->count++ - segment + 1) * sizeof(double);
    memmove(segments->edges + segment + 1, segments->edges + segment, moved);
    memmove(segments->levels + segment, segments->levels + segment - 1, moved);
    segments->edges[segment] = rank;
    return true;
}

bnp_status bnp_step_hazard_add(bnp_step_hazard *hazard, size_t group, bnp_increment increment)
{
    bnp_segments *segments = &hazard->segments[group];
    if (increment.span.first >= increment.span.end) {
        return BNP_OK;
    }
    BNP_TRY(reserve_segments(segments, segments->count + 2));
    hazard->n_segments -= segments->count;
    bnp_range range = bnp_segments_find(segments, increment.span);
    range.end += cut(segments, range.first, increment.span.first);
    cut(segments, range.end, increment.span.end);
    hazard->n_segments += segments->count;
    for (size_t segment = range.first; segment < range.end; segment++) {
        segments->levels[segment] += increment.rise;
    }
    return BNP_OK;
}

bool bnp_step_hazard_is_covered(const bnp_step_hazard *hazard)
{
    for (size_t group = 0; group < hazard->n_groups; group++) {
        for (size_t segment = 0; segment < hazard->segments[group].count; segment++) {
            if (!(hazard->segments[group].levels[segment] > 0)) {
                return false;
            }
        }
    }
    return true;
}

static void add_edit(bnp_step_hazard *hazard, size_t group, double first, double end, double rise)
{
    hazard->edits[hazard->n_edits] = (bnp_edit){group, {{first, end}, rise}};
    hazard->n_edits += (size_t)(first < end) & (size_t)(rise != 0);
}

void bnp_step_hazard_propose(bnp_step_hazard *hazard, size_t group, bnp_increment a,
                             bnp_increment b)
{
    const double first = a.span.first < b.span.first ? a.span.first : b.span.first;
    const double both_first = a.span.first < b.span.first ? b.span.first : a.span.first;
    const double both_end = a.span.end < b.span.end ? a.span.end : b.span.end;
    const double end = a.span.end < b.span.end ? b.span.end : a.span.end;
    const double rises[] = {b.rise, a.rise};
    add_edit(hazard, group, first, both_first < both_end ? both_first : both_end,
             rises[a.span.first < b.span.first]);
    add_edit(hazard, group, both_first, both_end, a.rise + b.rise);
    add_edit(hazard, group, both_first < both_end ? both_end : both_first, end,
             rises[a.span.end >= b.span.end]);
}

/* Writes the count and the ratio of levels of each segment that is touched, and says how many. */
static size_t write_terms(const bnp_segments *segments, bnp_increment increment,
                          double *restrict counts, double *restrict ratios)
{
    const bnp_range range =
        bnp_segments_find(segments, (bnp_span){increment.span.first + 1, increment.span.end});
    const size_t first = range.first - 1;
    const size_t n = range.end - first;
    const double *edges = segments->edges + first;
    const double *levels = segments->levels + first;
    for (size_t i = 0; i < n; i++) {
        ratios[i] = bnp_level_ratio(increment.rise, levels[i]);
        counts[i] = edges[i + 1] - edges[i];
    }
    counts[0] -= increment.span.first - edges[0];
    counts[n - 1] -= edges[n] - increment.span.end;
    return n;
}

bnp_status bnp_step_hazard_weigh(bnp_step_hazard *hazard, const bnp_simd *simd, double *gain)
{
    const size_t most_terms = hazard->n_segments + hazard->n_edits + BNP_PADDING;
    BNP_TRY(BNP_RESERVE(&hazard->arena, hazard->counts, most_terms));
    BNP_TRY(BNP_RESERVE(&hazard->arena, hazard->ratios, most_terms));
    double *counts = hazard->counts.items;
    double *ratios = hazard->ratios.items;
    size_t n = 0;
    for (const bnp_edit *edit = hazard->edits; edit < hazard->edits + hazard->n_edits; edit++) {
        n += write_terms(&hazard->segments[edit->group], edit->increment, counts + n, ratios + n);
    }
    for (size_t i = 0; i < BNP_PADDING; i++) {
        counts[n + i] = 0;
        ratios[n + i] = 1;
    }
    hazard->segments_visited += (double)(n + 12 * hazard->n_edits);
    *gain = simd->log_likelihood(counts, ratios, n);
    return BNP_OK;
}

bnp_status bnp_step_hazard_conclude(bnp_step_hazard *hazard, bool is_accepted)
{
    const size_t n_edits = is_accepted ? hazard->n_edits : 0;
    hazard->n_edits = 0;
    for (const bnp_edit *edit = hazard->edits; edit < hazard->edits + n_edits; edit++) {
        BNP_TRY(bnp_step_hazard_add(hazard, edit->group, edit->increment));
    }
    return BNP_OK;
}
