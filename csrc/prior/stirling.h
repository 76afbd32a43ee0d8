/* Generalized Stirling numbers, in a time that does not grow with their arguments. */
#pragma once

#include "prior/logs.h"

/* The log of the sum, over partitions of n rows into k clusters, of prod_j (1 - sigma)_(n_j - 1).
 * Both parts of `sigma` are positive. */
double bnp_log_stirling(double n, double k, bnp_split sigma);
