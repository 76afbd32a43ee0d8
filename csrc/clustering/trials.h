/* Ways out of a local minimum. A trial forces some items to move, lets the rest settle, and is
 * undone unless the cost fell. Trials end after so much `work`, or once they keep failing. */
#pragma once

#include "clustering/descent.h"

/* Merges, splits and rebuilds clusters of any size. */
void bnp_clustering_reshape(bnp_descent *descent, double work);

/* The same for a few items at a time, and shifts the borders where the last sweep's races were
 * close. */
void bnp_clustering_polish(bnp_descent *descent, double work);
