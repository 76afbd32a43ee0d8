/* Shortens searches in a long sorted list of times, which would otherwise miss the cache at most
 * steps. A time's leading bits name its bucket, so buckets are about equal on a log scale. */
#pragma once

#include "base/memory.h"
#include "hazard/search.h"

typedef struct {
    int64_t first_key, last_key; /* times beyond these share the buckets at the ends */
    int shift;
    size_t window;     /* the most times in one bucket */
    uint32_t *offsets; /* of a window that holds each bucket; NULL for a short list */
} bnp_time_index;

/* No time may be negative or -0. */
bnp_status bnp_time_index_init(bnp_time_index *index, const double *times, size_t size,
                               bnp_arena *arena);

static inline size_t bnp_time_index_bucket(const bnp_time_index *index, double time)
{
    const int64_t key = bnp_order_key(&time);
    const int64_t raised = key > index->first_key ? key : index->first_key;
    const int64_t clamped = raised < index->last_key ? raised : index->last_key;
    return (size_t)((clamped - index->first_key) >> index->shift);
}

/* bnp_find_range in the list that the index was made from. */
static inline bnp_range bnp_time_index_find(const bnp_time_index *index, const double *times,
                                            size_t size, double from, double to)
{
    if (index->offsets == NULL) {
        return bnp_find_range(times, size, from, to);
    }
    const bnp_range offsets = {index->offsets[bnp_time_index_bucket(index, from)],
                               index->offsets[bnp_time_index_bucket(index, to)]};
    return bnp_find_range_from(times, offsets, index->window, from, to);
}
