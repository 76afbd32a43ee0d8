#include "random/rng.h"

/* SplitMix64 (Steele, Lea and Flood, 2014) spreads one word over a whole state. */
static uint64_t split_mix(uint64_t *counter)
{
    uint64_t x = (*counter += 0x9e3779b97f4a7c15U);
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

void bnp_rng_seed(bnp_rng *rng, uint64_t seed, uint64_t stream)
{
    uint64_t counter = split_mix(&seed) ^ stream;
    counter = split_mix(&counter);
    *rng = (bnp_rng){0};
    for (int word = 0; word < 4; word++) {
        rng->words[word] = split_mix(&counter);
    }
}

void bnp_wide_rng_seed(bnp_wide_rng *wide, bnp_rng *source)
{
    uint64_t counter = bnp_rng_bits(source);
    for (int word = 0; word < 4; word++) {
        for (int stream = 0; stream < BNP_WIDE_STREAMS; stream++) {
            wide->words[word][stream] = split_mix(&counter);
        }
    }
}
