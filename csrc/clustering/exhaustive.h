/* The true minimiser, for a few items. */
#pragma once

#include "clustering/estimate.h"

enum {
    BNP_EXHAUSTIVE_ITEMS = 8
};

/* Leaves the estimate at the partition with the least cost over all draws. */
void bnp_clustering_exhaust(bnp_estimate *estimate);
