#pragma once

#include "include/bnpfast.h"

/* Passes a failure on to the caller. For functions that hold nothing to release. */
#define BNP_TRY(call)                                                                              \
    do {                                                                                           \
        const bnp_status tried = (call);                                                           \
        if (tried != BNP_OK) {                                                                     \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Fails unless a condition holds. The second is for the arguments of public calls. */
#define BNP_ENSURE(condition, failure) BNP_TRY((condition) ? BNP_OK : (failure))
#define BNP_REQUIRE(condition) BNP_ENSURE(condition, BNP_ERROR_ARGUMENT)

/* An empty array may be NULL. None is as long as a negative number that was cast to a size. */
static inline bool bnp_is_array(const void *items, size_t count)
{
    return count == 0 || (items != NULL && (uint64_t)count < UINT64_C(1) << 40);
}
