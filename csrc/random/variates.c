#include "random/variates.h"

/* Marsaglia's polar method. */
double bnp_random_normal(bnp_rng *rng)
{
    rng->has_spare_normal = !rng->has_spare_normal;
    if (!rng->has_spare_normal) {
        return rng->spare_normal;
    }
    for (;;) {
        const double x = 2 * bnp_rng_uniform(rng) - 1;
        const double y = 2 * bnp_rng_uniform(rng) - 1;
        const double radius2 = x * x + y * y;
        if (radius2 < 1) {
            const double stretch = sqrt(-2 * log(radius2) / radius2);
            rng->spare_normal = y * stretch;
            return x * stretch;
        }
    }
}

/* By rejection from whichever of a uniform, normal or exponential law fits (Robert, 1995). The
 * middle of the interval is not below 0. */
static double normal_in_upper_interval(bnp_rng *rng, double low, double high)
{
    const double nearest = low > 0 ? low : 0;
    const bool is_flat = (high - nearest) * (high + nearest) < 3;
    while (is_flat) {
        const double x = low + (high - low) * bnp_rng_uniform(rng);
        const double drop = 0.5 * (x - nearest) * (x + nearest);
        const double u = bnp_rng_uniform(rng);
        if (u < 1 - drop || u < exp(-drop)) {
            return x;
        }
    }
    while (low < 0.3) {
        const double x = low < 0 ? bnp_random_normal(rng) : fabs(bnp_random_normal(rng));
        if (x >= low && x <= high) {
            return x;
        }
    }
    const double best_excess = 2 / (low + hypot(low, 2));
    for (;;) {
        const double excess = -bnp_random_log_uniform(rng) / (low + best_excess);
        const double miss = excess - best_excess;
        if (low + excess <= high && bnp_random_log_uniform(rng) < -0.5 * miss * miss) {
            return low + excess;
        }
    }
}

double bnp_random_normal_between(bnp_rng *rng, double low, double high)
{
    const double sign = low + high >= 0 ? 1 : -1;
    return sign * normal_in_upper_interval(rng, sign > 0 ? low : -high, sign > 0 ? high : -low);
}

double bnp_random_within(bnp_rng *rng, double mean, double precision, double lower, double upper)
{
    const double inverse_sd = sqrt(precision);
    const double low = (lower - mean) * inverse_sd;
    const double high = (upper - mean) * inverse_sd;
    const double z = isfinite(low + high) ? bnp_random_normal_between(rng, low, high) : 0;
    const double value = mean + z / inverse_sd;
    return value >= lower && value <= upper ? value : fmin(fmax(value, lower), upper);
}

/* Marsaglia and Tsang (2000), for shapes of at least 1. */
static double large_shape_gamma(bnp_rng *rng, double shape)
{
    if (shape == 1) { /* the default shape of a variance, and far cheaper */
        return -bnp_random_log_uniform(rng);
    }
    const double d = shape - 1.0 / 3;
    const double c = 1 / sqrt(9 * d);
    for (;;) {
        const double x = bnp_random_normal(rng);
        const double root = 1 + c * x;
        const double v = root * root * root;
        const double u = bnp_rng_uniform(rng);
        /* The log acceptance ratio is -3 d times the remainder of log(1 + c x) after three terms,
         * which is at most (c x)^4 / (4 min(1, root)). So large shapes rarely need logarithms. */
        const bool squeezed = (1 - u) * 108 * d * (root < 1 ? root : 1) > x * x * x * x;
        if (squeezed || (v > 0 && log(u) < 0.5 * x * x + d * (1 - v + log(v)))) {
            return d * v;
        }
    }
}

double bnp_random_gamma(bnp_rng *rng, double shape)
{
    if (shape >= 1) {
        return large_shape_gamma(rng, shape);
    }
    const double boosted = large_shape_gamma(rng, shape + 1);
    return boosted * exp(bnp_random_log_uniform(rng) / shape);
}

double bnp_random_log_gamma(bnp_rng *rng, double shape)
{
    if (shape >= 1) {
        return log(large_shape_gamma(rng, shape));
    }
    const double boosted = large_shape_gamma(rng, shape + 1);
    return log(boosted) + bnp_random_log_uniform(rng) / shape;
}

double bnp_overrelax_normal(bnp_rng *rng, double x)
{
    return -0.7 * x + sqrt(1 - 0.7 * 0.7) * bnp_random_normal(rng);
}

/* Twice the root of x is nearly normal with variance 1, and a Metropolis-Hastings test corrects for
 * the difference. */
double bnp_overrelax_gamma(bnp_rng *rng, double shape, double x)
{
    const double mode = 2 * sqrt(shape - 0.5);
    const double root = 2 * sqrt(x);
    const double proposal = mode + bnp_overrelax_normal(rng, root - mode);
    if (!(proposal > 0)) {
        return x;
    }
    const double log_ratio = (2 * shape - 1) * log(proposal / root) +
                             (proposal - root) * (0.25 * (proposal + root) - mode);
    const double u = bnp_rng_uniform(rng);
    return u < 1 + log_ratio || u < exp(log_ratio) ? 0.25 * proposal * proposal : x;
}

size_t bnp_random_poisson(bnp_rng *rng, double mean)
{
    const double longest_stretch = 256; /* keeps the product of uniforms from underflowing */
    size_t arrivals = 0;
    while (mean > 0) {
        const double end = exp(mean < longest_stretch ? -mean : -longest_stretch);
        double product = bnp_rng_uniform(rng);
        while (product > end) {
            product *= bnp_rng_uniform(rng);
            arrivals++;
        }
        mean -= longest_stretch;
    }
    return arrivals;
}

void bnp_random_permutation(bnp_rng *rng, size_t first, size_t count, uint32_t *order)
{
    for (size_t i = 0; i < count; i++) {
        const size_t other = bnp_rng_index(rng, i + 1);
        order[i] = other < i ? order[other] : 0;
        order[other] = (uint32_t)(first + i);
    }
}

void bnp_normalise_log_weights(double *log_weights, size_t count)
{
    double largest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        largest = log_weights[i] > largest ? log_weights[i] : largest;
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        log_weights[i] = exp(log_weights[i] - largest);
        total += log_weights[i];
    }
    for (size_t i = 0; i < count; i++) {
        log_weights[i] /= total;
    }
}

size_t bnp_random_category(bnp_rng *rng, double *log_weights, size_t count)
{
    bnp_normalise_log_weights(log_weights, count);
    double remaining = bnp_rng_uniform(rng);
    size_t chosen = 0;
    for (size_t i = 0; i < count && remaining > 0; i++) {
        chosen = log_weights[i] > 0 ? i : chosen;
        remaining -= log_weights[i];
    }
    return chosen;
}
