#include "simd/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define LANES 4
#define TABLE bnp_simd_avx2
#define NAME "avx2"
#define MASK_BITS(mask) _mm256_movemask_pd((__m256d)(mask))
#include "simd/routines.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
