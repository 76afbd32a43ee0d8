/* Arrays that grow. Start from {0}, and release `items` with bnp_memory_free. */
#pragma once

#include "base/memory.h"

#define BNP_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` items after those that the list has. */
#define BNP_RESERVE(list, more)                                                                    \
    bnp_list_reserve((void *)&(list).items, (list).count, &(list).capacity, (more),                \
                     sizeof *(list).items)

static inline bnp_status bnp_list_reserve(void *address, size_t count, size_t *capacity,
                                          size_t more, size_t item_size)
{
    if (count + more > *capacity) {
        BNP_TRY(bnp_memory_grow(address, count, bnp_roomy(count + more), item_size));
        *capacity = bnp_roomy(count + more);
    }
    return BNP_OK;
}
