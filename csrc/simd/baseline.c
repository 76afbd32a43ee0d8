/* Two lanes, which every 64-bit processor has: SSE2 on x86-64 and NEON on Arm. */
#define LANES 2
#define TABLE bnp_simd_baseline
#ifdef __aarch64__
#define NAME "neon"
#else
#define NAME "baseline"
#endif

#include "simd/routines.h"
