#include "hazard/time_index.h"

enum {
    FEWEST_TIMES = 128,
    MOST_BUCKETS = 1 << 18,
    OUTLIERS = 4, /* at each end, which must not stretch the buckets */
};

size_t bnp_time_index_length(size_t size)
{
    if (size < FEWEST_TIMES) {
        return 0;
    }
    return size < MOST_BUCKETS ? size : MOST_BUCKETS;
}

bnp_time_index bnp_time_index_make(const double *times, size_t size, uint32_t *storage)
{
    const size_t n_buckets = bnp_time_index_length(size);
    if (n_buckets == 0) {
        return (bnp_time_index){0};
    }
    bnp_time_index index = {.first_key = bnp_order_key(times + OUTLIERS),
                            .last_key = bnp_order_key(times + size - 1 - OUTLIERS),
                            .offsets = storage};
    while ((index.last_key - index.first_key) >> index.shift >= (int64_t)n_buckets) {
        index.shift++;
    }
    for (size_t bucket = 0, end = 0; bucket < n_buckets; bucket++) {
        const size_t first = end;
        while (end < size && bnp_time_index_bucket(&index, times[end]) == bucket) {
            end++;
        }
        storage[bucket] = (uint32_t)first;
        index.window = end - first > index.window ? end - first : index.window;
    }
    const uint32_t last_offset = (uint32_t)(size - index.window);
    for (size_t bucket = 0; bucket < n_buckets; bucket++) {
        storage[bucket] = storage[bucket] < last_offset ? storage[bucket] : last_offset;
    }
    return index;
}
