/* All of the core's memory is zeroed, aligned to cache lines, and comes from here. */
#pragma once

#include "base/status.h"

/* Owns a few dozen arrays, so that one call frees them all. Start from {0}. */
typedef struct {
    void **arrays;
    size_t count, capacity;
} bnp_arena;

void bnp_arena_free(bnp_arena *arena);

/* Replaces the array whose pointer is at `address`, which is NULL or one of the arena's, by a
 * longer one with the same start. On failure the array is left as it was. If `arena` is NULL,
 * release the array with bnp_memory_free. */
bnp_status bnp_memory_grow(bnp_arena *arena, void *address, size_t old_count, size_t new_count,
                           size_t item_size);
void bnp_memory_free(void *memory);

#define BNP_GROW_IN(arena, array, old_count, new_count)                                            \
    bnp_memory_grow((arena), (void *)&(array), (old_count), (new_count), sizeof *(array))
#define BNP_GROW(array, old_count, new_count) BNP_GROW_IN(NULL, array, old_count, new_count)
#define BNP_ALLOCATE_IN(arena, array, count) BNP_GROW_IN(arena, array, 0, count)
#define BNP_ALLOCATE(array, count) BNP_GROW(array, 0, count)

/* A capacity of at least `needed`, with room to spare so that growing costs constant time. */
static inline size_t bnp_roomy(size_t needed)
{
    return needed + needed / 2 + 8;
}

/* Makes room for `more` items after the `count` that an array has. */
static inline bnp_status bnp_reserve(bnp_arena *arena, void *address, size_t count,
                                     size_t *capacity, size_t more, size_t item_size)
{
    if (count + more > *capacity) {
        BNP_TRY(bnp_memory_grow(arena, address, count, bnp_roomy(count + more), item_size));
        *capacity = bnp_roomy(count + more);
    }
    return BNP_OK;
}

/* An array that grows. Start from {0}. Scratch space is a list whose count stays 0. */
#define BNP_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }
#define BNP_RESERVE(arena, list, more)                                                             \
    bnp_reserve((arena), (void *)&(list).items, (list).count, &(list).capacity, (more),            \
                sizeof *(list).items)
#define BNP_APPEND(arena, list, item)                                                              \
    (BNP_RESERVE(arena, list, 1) == BNP_OK ? ((list).items[(list).count++] = (item), BNP_OK)       \
                                           : BNP_ERROR_NO_MEMORY)

static inline size_t bnp_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}
