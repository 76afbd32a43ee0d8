/* Finds the best cluster for one item, reading no more draws than it takes to tell. */
#ifndef BNP_CLUSTERING_RACE_H
#define BNP_CLUSTERING_RACE_H

#include "clustering/estimate.h"

/* The runners are the item's own cluster, those of its mates, the heaviest, and an empty one. One
 * drops out when it trails by `caution` standard errors on both sides. That can miss a move, but
 * another cluster wins only if it lowers the cost over the whole window. */
uint32_t bnp_clustering_race(bnp_estimate *estimate, uint32_t item, double caution);

#endif
