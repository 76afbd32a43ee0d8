#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#if defined _WIN32 && !defined aligned_alloc /* the tests rename it */
#include <malloc.h>
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free
#else
#define aligned_free free
#endif

enum {
    CACHE_LINE = 64
};

static bnp_status grow(void *address, size_t old_count, size_t new_count, size_t item_size)
{
    BNP_ENSURE(new_count <= (SIZE_MAX - CACHE_LINE) / item_size, BNP_ERROR_NO_MEMORY);
    const size_t kept = old_count * item_size;
    const size_t size = (new_count * item_size / CACHE_LINE + 1) * CACHE_LINE;
    char *grown = aligned_alloc(CACHE_LINE, size);
    BNP_ENSURE(grown != NULL, BNP_ERROR_NO_MEMORY);
    void *old = NULL;
    memcpy((void *)&old, address, sizeof old);
    if (kept > 0) {
        memcpy(grown, old, kept);
    }
    memset(grown + kept, 0, size - kept);
    aligned_free(old);
    memcpy(address, (const void *)&grown, sizeof grown);
    return BNP_OK;
}

void bnp_memory_free(void *memory)
{
    aligned_free(memory);
}

bnp_status bnp_memory_grow(bnp_arena *arena, void *address, size_t old_count, size_t new_count,
                           size_t item_size)
{
    if (arena == NULL) {
        return grow(address, old_count, new_count, item_size);
    }
    void *old = NULL;
    memcpy((void *)&old, address, sizeof old);
    size_t k = 0;
    while (k < arena->count && arena->arrays[k] != old) {
        k++;
    }
    if (k == arena->capacity) {
        BNP_TRY(grow((void *)&arena->arrays, k, bnp_roomy(k), sizeof old));
        arena->capacity = bnp_roomy(k);
    }
    BNP_TRY(grow((void *)&arena->arrays[k], old_count, new_count, item_size));
    arena->count += k == arena->count;
    memcpy(address, (const void *)&arena->arrays[k], sizeof old);
    return BNP_OK;
}

void bnp_arena_free(bnp_arena *arena)
{
    for (size_t k = 0; k < arena->count; k++) {
        bnp_memory_free(arena->arrays[k]);
    }
    bnp_memory_free((void *)arena->arrays);
}
