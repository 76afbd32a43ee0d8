/* A few equal jumps that stand in for the unmarked jumps of a random measure.
 *
 * With R = 1 + reach, the k-th cumulant of the unmarked jumps' sum is
 * rate R^(sigma - k) Gamma(k - sigma) / Gamma(1 - sigma). A Poisson number of jumps of one size and
 * a fixed remainder match the first three, and so those of every integral of the measure. Of the
 * whole measure's fourth cumulant, they lack the fraction R^(sigma - 4) / (3 - sigma). */
#pragma once

#include "process/levy.h"

typedef struct {
    double mean_count, jump, remainder;
} bnp_stand_ins;

/* If that takes over `most` jumps on average, fewer and larger ones match the first two. */
static inline bnp_stand_ins bnp_stand_ins_make(const bnp_marking *marking, double rate, double most)
{
    const double mean = rate * marking->unmarked_per_rate;
    const double variance = mean * (1 - marking->sigma) / (1 + marking->reach);
    const double jump = fmax((2 - marking->sigma) / (1 + marking->reach), sqrt(variance / most));
    return (bnp_stand_ins){variance / (jump * jump), jump, mean - variance / jump};
}
