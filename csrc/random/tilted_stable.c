/* The sum of the jumps of a generalized gamma measure, exactly and in bounded expected time.
 *
 * By Kanter's representation of a stable law, the sum is rate zeta(U) X^-b with
 * b = (1 - sigma) / sigma, where (U, X) has density in proportion to zeta(U) exp(-L zeta(U) h(X)),
 * L = rate / sigma, and h(x) = (1 - sigma) x + sigma x^-b. Both zeta and h are at least 1. */
#include "random/variates.h"

static const double pi = 3.14159265358979323846;

/* Zolotarev's function, over its least value. It is at least 1 + sigma (1 - sigma) u^2 / 2. */
static double log_zeta(double sigma, double u)
{
    const double rest = 1 - sigma;
    return sigma * log(sin(sigma * u) / (sigma * sin(u))) +
           rest * log(sin(rest * u) / (rest * sin(u)));
}

/* L (h(1 + x) - 1), which is convex. */
static double excess(double sigma, double rate, double x)
{
    const double b = (1 - sigma) / sigma;
    return x > -1 ? rate * (b * x + expm1(-b * log1p(x))) : INFINITY;
}

/* A distance from the mode, on one side, at which the excess is near 1. */
static double flat_width(double sigma, double rate, double side)
{
    double width = sigma / sqrt(rate * (1 - sigma));
    while (excess(sigma, rate, side * width) < 0.5) {
        width *= 2;
    }
    while (excess(sigma, rate, side * width) > 4) {
        width *= 0.75;
    }
    return width;
}

/* From the density exp(-excess), by rejection from a flat top with exponential tails. */
static double draw_offset(bnp_rng *rng, double sigma, double rate)
{
    const double widths[] = {flat_width(sigma, rate, -1), flat_width(sigma, rate, 1)};
    const double drops[] = {excess(sigma, rate, -widths[0]), excess(sigma, rate, widths[1])};
    const double tails[] = {exp(-drops[0]) / drops[0], exp(-drops[1]) / drops[1]};
    const double areas[] = {widths[0] * (1 + tails[0]), widths[1] * (1 + tails[1])};
    for (;;) {
        const size_t side = bnp_rng_uniform(rng) * (areas[0] + areas[1]) > areas[0];
        double steps = bnp_rng_uniform(rng) * (1 + tails[side]);
        double bound = 0;
        if (steps > 1) {
            steps = 1 - bnp_random_log_uniform(rng) / drops[side];
            bound = drops[side] * steps;
        }
        const double x = (side ? steps : -steps) * widths[side];
        if (bnp_random_log_uniform(rng) < bound - excess(sigma, rate, x)) {
            return x;
        }
    }
}

/* The tilt is then weak, so a stable variate passes it with a chance of exp(-L). */
static double tilt_by_rejection(bnp_rng *rng, double sigma, double rate)
{
    const double b = (1 - sigma) / sigma;
    for (;;) {
        const double log_unit = log(rate) + log_zeta(sigma, pi * bnp_rng_uniform(rng));
        const double log_x = log(-bnp_random_log_uniform(rng) / b) - log_unit;
        const double sum = exp(log_unit - b * log_x);
        if (bnp_random_log_uniform(rng) < -sum) {
            return sum;
        }
    }
}

double bnp_random_tilted_stable(bnp_rng *rng, double sigma, double rate)
{
    /* The limiting laws take over where they are right to rounding, and the rest would not be. */
    if (rate > 1e17) {
        return rate + sqrt(rate * (1 - sigma)) * bnp_random_normal(rng);
    }
    if (rate < 1e-200 || sigma < 1e-20) {
        return rate < 1e-200 ? 0 : bnp_random_gamma(rng, rate);
    }
    const double level = rate / sigma;
    if (level < 2) {
        return tilt_by_rejection(rng, sigma, rate);
    }
    /* zeta exp(-L zeta h) is below exp(-(L - 1) zeta - L h), times a constant. */
    const double precision = (level - 1) * sigma * (1 - sigma);
    for (;;) {
        const double u = bnp_random_within(rng, 0, precision, 1e-9, pi - 1e-9);
        const double x = draw_offset(rng, sigma, rate);
        const double log_z = log_zeta(sigma, u);
        const double log_ratio =
            log_z - expm1(log_z) * (level + excess(sigma, rate, x)) + 0.5 * precision * u * u;
        if (bnp_random_log_uniform(rng) < log_ratio) {
            return rate * exp(log_z - (1 - sigma) / sigma * log1p(x));
        }
    }
}
