/* Finds the best cluster for one item, reading no more draws than it takes to tell. */
#pragma once

#include "clustering/estimate.h"

enum {
    BNP_MOST_OTHERS = 64
};

/* The candidate clusters, or runners, are the item's own, those of its mates, the heaviest, an
 * empty one, and up to BNP_MOST_OTHERS others. One is dropped once its interval for the gain,
 * `caution` standard errors each way, is below another's. That can miss a move, but never makes a
 * wrong one. */
typedef struct {
    double caution;
    size_t n_others, first_other; /* by rank */
} bnp_race_rules;

/* The best cluster other than the item's own, and what moving there adds to the cost over the whole
 * window, relative to the larger bond. The regret is infinite if the own cluster won early. */
typedef struct {
    uint32_t rival;
    double regret;
} bnp_race_result;

bnp_race_result bnp_clustering_race(bnp_estimate *estimate, uint32_t item,
                                    const bnp_race_rules *rules);
