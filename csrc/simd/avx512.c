#include "simd/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512vl,fma"))),             \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512vl,fma")
#endif

#define LANES 8
#define TABLE bnp_simd_avx512
#define NAME "avx512"
#define MASK_BITS(mask) _mm512_movepi64_mask((__m512i)(mask))
#include "simd/routines.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
