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

/* A stream of all zeros would stay so for ever. */
static void archive_words(uint64_t *words, size_t stride, bnp_archive *archive)
{
    uint64_t any = 0;
    for (size_t word = 0; word < 4; word++) {
        bnp_archive_bytes(archive, &words[word * stride], sizeof *words);
        any |= words[word * stride];
    }
    bnp_archive_require(archive, any != 0);
}

void bnp_rng_archive(bnp_rng *rng, bnp_archive *archive)
{
    archive_words(rng->words, 1, archive);
    bnp_archive_number(archive, &rng->spare_normal, -40, 40);
    rng->has_spare_normal = bnp_archive_integer(archive, rng->has_spare_normal, 0, 1);
}

void bnp_wide_rng_archive(bnp_wide_rng *wide, bnp_archive *archive)
{
    for (size_t stream = 0; stream < BNP_WIDE_STREAMS; stream++) {
        archive_words((uint64_t *)wide + stream, BNP_WIDE_STREAMS, archive);
    }
}
