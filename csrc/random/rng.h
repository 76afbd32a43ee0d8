/* Random bits: xoshiro256++ (Blackman and Vigna, 2021), as one stream or as eight side by side. */
#pragma once

#include "base/archive.h"

#define BNP_ROTATE(x, bits) (((x) << (bits)) | ((x) >> (64 - (bits))))

/* One step on the four words `s`, which may be scalars or vectors. */
#define BNP_XOSHIRO_STEP(s, result)                                                                \
    do {                                                                                           \
        (result) = BNP_ROTATE((s)[0] + (s)[3], 23) + (s)[0];                                       \
        const __typeof__(result) shifted = (s)[1] << 17;                                           \
        (s)[2] ^= (s)[0];                                                                          \
        (s)[3] ^= (s)[1];                                                                          \
        (s)[1] ^= (s)[2];                                                                          \
        (s)[0] ^= (s)[3];                                                                          \
        (s)[2] ^= shifted;                                                                         \
        (s)[3] = BNP_ROTATE((s)[3], 45);                                                           \
    } while (0)

typedef struct {
    uint64_t words[4];
    double spare_normal;
    bool has_spare_normal;
} bnp_rng;

enum {
    BNP_WIDE_STREAMS = 8
};

typedef struct {
    uint64_t words[4][BNP_WIDE_STREAMS];
} bnp_wide_rng;

/* Different pairs of seed and stream give unrelated sequences. */
void bnp_rng_seed(bnp_rng *rng, uint64_t seed, uint64_t stream);
void bnp_wide_rng_seed(bnp_wide_rng *wide, bnp_rng *source);

void bnp_rng_archive(bnp_rng *rng, bnp_archive *archive);
void bnp_wide_rng_archive(bnp_wide_rng *wide, bnp_archive *archive);

static inline uint64_t bnp_rng_bits(bnp_rng *rng)
{
    uint64_t bits;
    BNP_XOSHIRO_STEP(rng->words, bits);
    return bits;
}

/* Strictly between 0 and 1. */
static inline double bnp_rng_uniform(bnp_rng *rng)
{
    return ((double)(int64_t)(bnp_rng_bits(rng) >> 12) + 0.5) * 0x1p-52;
}

static inline bool bnp_rng_coin(bnp_rng *rng)
{
    return bnp_rng_bits(rng) >> 63;
}

/* Uniform on 0 to count - 1, for counts far below 2^52. */
static inline size_t bnp_rng_index(bnp_rng *rng, size_t count)
{
    return (size_t)(bnp_rng_uniform(rng) * (double)count);
}
