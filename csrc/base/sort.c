#include "base/sort.h"

#include <string.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 3,
    RADIX = 1 << DIGIT_BITS,
    KEY_BITS = DIGITS * DIGIT_BITS,
    SHORT_RUN = 24,
};

/* An integer that sorts as the double does. */
static uint64_t ordered_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static void insertion_sort(const double *values, size_t count, uint32_t *order)
{
    for (size_t i = 1; i < count; i++) {
        const uint32_t index = order[i];
        size_t j = i;
        for (; j > 0 && values[order[j - 1]] > values[index]; j--) {
            order[j] = order[j - 1];
        }
        order[j] = index;
    }
}

/* Sorts entries by their bits from 32 up, and returns whichever array then holds them. */
static uint64_t *radix_sort(uint64_t *entries, uint64_t *spare, size_t count)
{
    uint32_t starts[DIGITS][RADIX] = {{0}};
    for (size_t i = 0; i < count; i++) {
        for (int digit = 0; digit < DIGITS; digit++) {
            starts[digit][(entries[i] >> (32 + digit * DIGIT_BITS)) % RADIX]++;
        }
    }
    for (int digit = 0; digit < DIGITS; digit++) {
        uint32_t total = 0;
        for (int bucket = 0; bucket < RADIX; bucket++) {
            const uint32_t size = starts[digit][bucket];
            starts[digit][bucket] = total;
            total += size;
        }
        for (size_t i = 0; i < count; i++) {
            spare[starts[digit][(entries[i] >> (32 + digit * DIGIT_BITS)) % RADIX]++] = entries[i];
        }
        uint64_t *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

/* Sorts by the leading KEY_BITS of the range that the values span, then each run of equal keys in
 * the same way. So it recurses at most 64 / KEY_BITS + 1 deep. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_indices(const double *values, size_t count, uint32_t *order, uint64_t *scratch)
{
    if (count <= SHORT_RUN) {
        insertion_sort(values, count, order);
        return;
    }
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = ordered_bits(values[order[i]]);
        lowest = scratch[i] < lowest ? scratch[i] : lowest;
        highest = scratch[i] > highest ? scratch[i] : highest;
    }
    if (lowest == highest) {
        return;
    }
    const int width = 64 - __builtin_clzll(highest - lowest);
    const int shift = width > KEY_BITS ? width - KEY_BITS : 0;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = (scratch[i] - lowest) >> shift << 32 | order[i];
    }
    const uint64_t *sorted = radix_sort(scratch, scratch + count, count);
    /* The runs are read from the upper half, which leaves the lower half free for sorting them. */
    memmove(scratch + count, sorted, count * sizeof *scratch);
    const uint64_t *entries = scratch + count;
    for (size_t start = 0, end = 0; start < count; start = end) {
        const uint64_t key = entries[start] >> 32;
        for (; end < count && entries[end] >> 32 == key; end++) {
            order[end] = (uint32_t)entries[end];
        }
        if (end - start > 1) {
            /* This needs 2 (end - start) <= count + end entries, all of which have been read. */
            sort_indices(values, end - start, order + start, scratch);
        }
    }
}

void bnp_argsort(const double *values, size_t count, uint32_t *order, uint64_t *scratch)
{
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)i;
    }
    sort_indices(values, count, order, scratch);
}
