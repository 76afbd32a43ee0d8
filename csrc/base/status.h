#ifndef BNP_BASE_STATUS_H
#define BNP_BASE_STATUS_H

#include "include/bnpfast.h"

/* Passes a failure on to the caller. For functions that hold nothing to release. */
#define BNP_TRY(call)                                                                              \
    do {                                                                                           \
        const bnp_status tried = (call);                                                           \
        if (tried != BNP_OK) {                                                                     \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
