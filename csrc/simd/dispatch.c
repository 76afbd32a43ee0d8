#include <string.h>

#include "include/bnpfast.h"
#include "simd/simd.h"

extern const bnp_simd bnp_simd_avx512, bnp_simd_avx2, bnp_simd_baseline;

/* The usable tables, fastest first, then NULL. */
static const bnp_simd *usable_table(size_t rank)
{
    const bnp_simd *usable[3];
    size_t count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
        usable[count++] = &bnp_simd_avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        usable[count++] = &bnp_simd_avx2;
    }
#endif
    usable[count++] = &bnp_simd_baseline;
    return rank < count ? usable[rank] : NULL;
}

const char *bnp_instruction_set(size_t rank)
{
    const bnp_simd *table = usable_table(rank);
    return table == NULL ? NULL : table->name;
}

const bnp_simd *bnp_simd_select(const char *name)
{
    for (size_t rank = 0;; rank++) {
        const bnp_simd *table = usable_table(rank);
        if (table == NULL || name == NULL || strcmp(name, table->name) == 0) {
            return table;
        }
    }
}
