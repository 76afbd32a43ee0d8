/* All of the core's memory is zeroed, aligned to cache lines, and comes from here. */
#pragma once

#include "base/status.h"

/* Replaces the array whose pointer is at `address` by a longer one with the same start. On failure
 * the array is left as it was. */
bnp_status bnp_memory_grow(void *address, size_t old_count, size_t new_count, size_t item_size);
void bnp_memory_free(void *memory);

#define BNP_GROW(array, old_count, new_count)                                                      \
    bnp_memory_grow((void *)&(array), (old_count), (new_count), sizeof *(array))
#define BNP_ALLOCATE(array, count) BNP_GROW(array, 0, count)

/* Owns a few dozen arrays, so that one call frees them all. Start from {0}. */
typedef struct {
    void **arrays;
    size_t count, capacity;
} bnp_arena;

bnp_status bnp_arena_grow(bnp_arena *arena, void *address, size_t old_count, size_t new_count,
                          size_t item_size);
void bnp_arena_free(bnp_arena *arena);

/* The array must be NULL, or one of the arena's. */
#define BNP_GROW_IN(arena, array, old_count, new_count)                                            \
    bnp_arena_grow((arena), (void *)&(array), (old_count), (new_count), sizeof *(array))
#define BNP_ALLOCATE_IN(arena, array, count) BNP_GROW_IN(arena, array, 0, count)

/* A capacity of at least `needed`, with room to spare so that growing costs constant time. */
static inline size_t bnp_roomy(size_t needed)
{
    return needed + needed / 2 + 8;
}

static inline size_t bnp_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}
