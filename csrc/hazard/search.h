/* Finds both ends of a range at once. Searches are the largest cost of a sweep. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    size_t first, end;
} bnp_range;

/* Numbers from +0 up have the order of their bits, which compare in half the time. */
static inline int64_t bnp_order_key(const double *number)
{
    int64_t bits = 0;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

/* bnp_lower_bound of two targets, each among `count` values from its own offset. No number may be
 * negative or -0. */
static inline bnp_range bnp_find_range_from(const double *values, bnp_range offsets, size_t count,
                                            double from, double to)
{
    const int64_t from_key = bnp_order_key(&from);
    const int64_t to_key = bnp_order_key(&to);
    if (count == 0) {
        return offsets;
    }
    const double *first = values + offsets.first;
    const double *end = values + offsets.end;
    for (; count > 1; count -= count / 2) {
        first = bnp_order_key(first + count / 2) < from_key ? first + count / 2 : first;
        end = bnp_order_key(end + count / 2) < to_key ? end + count / 2 : end;
    }
    return (bnp_range){(size_t)(first - values) + (bnp_order_key(first) < from_key),
                       (size_t)(end - values) + (bnp_order_key(end) < to_key)};
}

static inline bnp_range bnp_find_range(const double *values, size_t count, double from, double to)
{
    return bnp_find_range_from(values, (bnp_range){0, 0}, count, from, to);
}
