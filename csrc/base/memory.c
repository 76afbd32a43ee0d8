#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <malloc.h>
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free
#else
#define aligned_free free
#endif

enum {
    CACHE_LINE = 64
};

bnp_status bnp_memory_grow(void *address, size_t old_count, size_t new_count, size_t item_size)
{
    if (new_count > (SIZE_MAX - CACHE_LINE) / item_size) {
        return BNP_ERROR_NO_MEMORY;
    }
    const size_t kept = old_count * item_size;
    const size_t size = (new_count * item_size / CACHE_LINE + 1) * CACHE_LINE;
    char *grown = aligned_alloc(CACHE_LINE, size);
    if (grown == NULL) {
        return BNP_ERROR_NO_MEMORY;
    }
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

bnp_status bnp_arena_grow(bnp_arena *arena, void *address, size_t old_count, size_t new_count,
                          size_t item_size)
{
    void *old = NULL;
    memcpy((void *)&old, address, sizeof old);
    size_t k = 0;
    while (k < arena->count && arena->arrays[k] != old) {
        k++;
    }
    if (k == arena->capacity) {
        BNP_TRY(BNP_GROW(arena->arrays, k, bnp_roomy(k)));
        arena->capacity = bnp_roomy(k);
    }
    BNP_TRY(bnp_memory_grow((void *)&arena->arrays[k], old_count, new_count, item_size));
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
