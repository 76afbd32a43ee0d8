/* The number is n! / k! times the coefficient of x^n in psi^k, for psi = (1 - (1 - x)^sigma) /
 * sigma. Cauchy's integral for it is taken along the path of steepest descent, on which
 * k arg psi = n arg x. The integrand is real and positive there, so nothing cancels:
 *
 *     coefficient = 1 / pi * integral of |psi|^k / |x|^n d(arg x),
 *
 * as arg x goes from 0 to pi (1 - sigma) / (n / k - sigma). A point x is given by the angles of the
 * triangle 0, 1, x, which keep their precision when x is near 0, near 1 or near the cut beyond. */

#include "base/special.h"
#include "prior/logs.h"

static const double pi = 3.14159265358979323846;
static const double widest_logit = 200;

enum {
    MOST_ROOT_STEPS = 60
};

typedef struct {
    double n, k;
    bnp_fraction sigma;
    double last_angle;
    double angle, sine, cotangent; /* of arg x */
    double logit;                  /* of the last point found, where the next search starts */
} path;

typedef struct {
    double logit; /* splits what arg x leaves of pi between the angles at 1 and at x */
    double miss;  /* log(k arg psi / (n arg x)), which rises with the logit */
    double x_modulus, psi_real, psi_imaginary;
} ray_point;

/* The sine of either of two angles that sum to pi. */
static double sine_of(double angle, double supplement)
{
    return sin(angle < supplement ? angle : supplement);
}

static ray_point point_on_ray(const path *self, double logit)
{
    const double sigma = self->sigma.part;
    const bnp_fraction shares = bnp_fraction_of_logit(logit);
    const double at_one = (pi - self->angle) * shares.part;
    const double at_x = (pi - self->angle) * shares.rest;
    const double sine_at_one = sine_of(at_one, self->angle + at_x);
    const double sine_at_x = sine_of(at_x, self->angle + at_one);
    const double half = sin(at_one / 2);
    const double excess = sine_at_one * self->cotangent - 2 * half * half;
    const double log_gap = excess > -0.5 ? -log1p(excess) : log(self->sine / sine_at_x); /* |1-x| */
    const double power = exp(sigma * log_gap);
    const double half_turn = sin(sigma * at_one / 2);
    const double turn =
        sine_of(sigma * at_one, pi * self->sigma.rest + sigma * (self->angle + at_x));
    const double real = (2 * power * half_turn * half_turn - expm1(sigma * log_gap)) / sigma;
    const double imaginary = power * turn / sigma;
    const double miss = log(self->k * atan2(imaginary, real) / (self->n * self->angle));
    return (ray_point){logit, miss, sine_at_one / sine_at_x, real, imaginary};
}

/* False position between points on either side of the path (Anderson and Bjoerck, 1973). */
static ray_point close_in(const path *self, ray_point older, ray_point newer)
{
    for (int i = 0; i < MOST_ROOT_STEPS; i++) {
        const double step = newer.miss * (older.logit - newer.logit) / (newer.miss - older.miss);
        if (!(fabs(step) > 1e-12 && fabs(newer.miss) > 1e-15)) {
            break;
        }
        const ray_point next = point_on_ray(self, newer.logit + step);
        if ((next.miss > 0) != (newer.miss > 0)) {
            older = newer;
        } else {
            const double shrinkage = 1 - next.miss / newer.miss;
            older.miss *= shrinkage > 0.1 ? shrinkage : 0.5;
        }
        newer = next;
    }
    return newer;
}

/* Where the path crosses the ray, or NaN if that is too far out to matter. */
static double log_height_on_ray(path *self)
{
    ray_point older = point_on_ray(self, self->logit);
    double step = older.miss > 0 ? -0.25 : 0.25;
    while (fabs(older.logit + step) < widest_logit) {
        const ray_point newer = point_on_ray(self, older.logit + step);
        if ((newer.miss > 0) != (older.miss > 0)) {
            const ray_point root = close_in(self, older, newer);
            self->logit = root.logit;
            return self->k * log(hypot(root.psi_real, root.psi_imaginary)) -
                   self->n * log(root.x_modulus);
        }
        older = newer;
        step *= 2;
    }
    return NAN;
}

static double log_integrand(void *context, double logit_of_angle)
{
    path *self = context;
    const bnp_fraction shares = bnp_fraction_of_logit(logit_of_angle);
    self->angle = self->last_angle * shares.part;
    self->sine = sin(self->angle);
    self->cotangent = cos(self->angle) / self->sine;
    return log_height_on_ray(self) + log(self->angle * shares.rest / pi);
}

double bnp_log_stirling(double n, double k, bnp_fraction sigma)
{
    if (k == n) {
        return 0;
    }
    path self = {.n = n, .k = k, .sigma = sigma};
    self.last_angle = pi * sigma.rest / ((n - k) / k + sigma.rest);
    const double near_peak = -1 - 0.5 * log(fmin(k, n - k));
    return bnp_log_rising(k + 1, n - k) + bnp_log_integral(log_integrand, &self, near_peak);
}
