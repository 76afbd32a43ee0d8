#include "hazard/time_index.h"

enum {
    FEWEST_TIMES = 128,
    MOST_BUCKETS = 1 << 18,
    OUTLIERS = 4, /* at each end, which must not stretch the buckets */
};

bnp_status bnp_time_index_init(bnp_time_index *index, const double *times, size_t size,
                               bnp_arena *arena)
{
    *index = (bnp_time_index){0};
    if (size < FEWEST_TIMES) {
        return BNP_OK;
    }
    const size_t n_buckets = bnp_min_size(size, MOST_BUCKETS);
    BNP_TRY(BNP_ALLOCATE_IN(arena, index->offsets, n_buckets));
    uint32_t *offsets = index->offsets;
    index->first_key = bnp_order_key(times + OUTLIERS);
    index->last_key = bnp_order_key(times + size - 1 - OUTLIERS);
    while ((index->last_key - index->first_key) >> index->shift >= (int64_t)n_buckets) {
        index->shift++;
    }
    for (size_t bucket = 0, end = 0; bucket < n_buckets; bucket++) {
        const size_t first = end;
        while (end < size && bnp_time_index_bucket(index, times[end]) == bucket) {
            end++;
        }
        offsets[bucket] = (uint32_t)first;
        index->window = end - first > index->window ? end - first : index->window;
    }
    const uint32_t last_offset = (uint32_t)(size - index->window);
    for (size_t bucket = 0; bucket < n_buckets; bucket++) {
        offsets[bucket] = offsets[bucket] < last_offset ? offsets[bucket] : last_offset;
    }
    return BNP_OK;
}
