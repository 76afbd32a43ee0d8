/* Finds both ends of a range at once. Searches are the largest cost of a sweep. */
#ifndef BNP_HAZARD_SEARCH_H
#define BNP_HAZARD_SEARCH_H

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

/* bnp_lower_bound of two targets, where no number is negative or -0. */
static inline bnp_range bnp_find_range(const double *values, size_t count, double from, double to)
{
    const int64_t from_key = bnp_order_key(&from);
    const int64_t to_key = bnp_order_key(&to);
    if (count == 0) {
        return (bnp_range){0, 0};
    }
    const double *first = values;
    const double *end = values;
    for (; count > 1; count -= count / 2) {
        first = bnp_order_key(first + count / 2) < from_key ? first + count / 2 : first;
        end = bnp_order_key(end + count / 2) < to_key ? end + count / 2 : end;
    }
    return (bnp_range){(size_t)(first - values) + (bnp_order_key(first) < from_key),
                       (size_t)(end - values) + (bnp_order_key(end) < to_key)};
}

#endif
