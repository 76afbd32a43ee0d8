/* The number of tables in a Chinese restaurant: customer i, from 0, opens one with the chance
 * shape / (shape + i). */
#include "random/variates.h"

static const double fewest_in_block = 48;

/* Each of the customers from `first` on opens a table with the last one's chance, or else with what
 * is left of their own. The second kind are few, and are found by thinning. */
static double tables_in_block(bnp_rng *rng, double shape, double first, double count)
{
    const double last = first + count - 1;
    const double lowest = shape / (shape + last);
    const double bound = (shape / (shape + first) - lowest) / (1 - lowest);
    const double log_miss = log1p(-bound);
    double extra = 0;
    for (double i = first - 1; (i += 1 + floor(bnp_random_log_uniform(rng) / log_miss)) < last;) {
        extra += bnp_rng_uniform(rng) * bound * (1 - lowest) < shape / (shape + i) - lowest;
    }
    return extra + bnp_random_binomial(rng, count - extra, lowest);
}

double bnp_random_tables(bnp_rng *rng, double shape, double customers)
{
    double tables = 1;
    for (double i = 1; i < customers;) {
        /* This length leaves a few customers to thin. */
        const double length =
            fmin(floor(fmin(i, 2 * sqrt(i * (shape + i) / shape))), customers - i);
        if (length >= fewest_in_block) {
            tables += tables_in_block(rng, shape, i, length);
            i += length;
            continue;
        }
        for (size_t left = (size_t)fmin(fewest_in_block, customers - i); left > 0; left--) {
            tables += bnp_rng_uniform(rng) * (shape + i++) < shape;
        }
    }
    return tables;
}
