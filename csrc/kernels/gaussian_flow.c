/* Hamiltonian dynamics of a normal atom, in its centre and its log precision.
 *
 * The centre's mass depends on the precision and the weight, and the precision's on the weight. No
 * mass depends on its own coordinate, so each kinetic term can be integrated exactly, and a
 * symmetric sequence of them is reversible and keeps volume (as in Zhang and Sutton, 2014). */
#include "kernels/gaussian.h"
#include "random/variates.h"

/* An atom of little weight may hold a few rows more than its weight. */
static const double spare_rows = 2;

/* The centre's mass is this times the precision. */
static double centre_rows(const double *base, double weight)
{
    return weight + spare_rows + base[KAPPA];
}

static double precision_mass(const double *base, double weight)
{
    return 0.5 * weight + spare_rows + base[SHAPE];
}

/* The rate of the precision's Gamma law, given the centre. */
static double precision_rate(const double *base, const double *atom)
{
    const double distance = atom[CENTRE] - base[MEAN];
    return base[SCALE] + 0.5 * base[KAPPA] * distance * distance;
}

static void draw_momentum(const double *base, const double *atom, double weight, bnp_rng *rng,
                          double *momentum)
{
    momentum[ALONG_CENTRE] =
        sqrt(centre_rows(base, weight) * atom[PRECISION]) * bnp_random_normal(rng);
    momentum[ALONG_PRECISION] = sqrt(precision_mass(base, weight)) * bnp_random_normal(rng);
}

/* The root of the precision in the centre's prior cancels against that in its momentum's law. */
static double energy(const double *base, const double *atom, double weight, const double *momentum)
{
    const double rows = centre_rows(base, weight);
    const double mass = precision_mass(base, weight);
    return precision_rate(base, atom) * atom[PRECISION] - 2 * base[SHAPE] * atom[LOG_PEAK] +
           0.5 * (momentum[ALONG_CENTRE] * momentum[ALONG_CENTRE] / (rows * atom[PRECISION]) +
                  momentum[ALONG_PRECISION] * momentum[ALONG_PRECISION] / mass + log(rows * mass));
}

static double kick(const double *base, const double *atom, double weight, const double *score,
                   double step, double *momentum)
{
    const double pull = base[KAPPA] * atom[PRECISION] * (atom[CENTRE] - base[MEAN]);
    momentum[ALONG_CENTRE] += step * (score[1 + ALONG_CENTRE] - pull);
    momentum[ALONG_PRECISION] += step * (score[1 + ALONG_PRECISION] + base[SHAPE] -
                                         precision_rate(base, atom) * atom[PRECISION]);
    return -step * (0.5 / centre_rows(base, weight) + 0.25 / precision_mass(base, weight));
}

static double drift_centre(double rows, double step, double *atom, double *momentum)
{
    const double shift = step * momentum[ALONG_CENTRE] / (rows * atom[PRECISION]);
    const double action = 0.5 * shift * momentum[ALONG_CENTRE];
    atom[CENTRE] += shift;
    momentum[ALONG_PRECISION] += action;
    return action;
}

static double drift(const double *base, double weight, double step, double *atom, double *momentum)
{
    const double rows = centre_rows(base, weight);
    double action = drift_centre(rows, 0.5 * step, atom, momentum);
    const double speed = momentum[ALONG_PRECISION] / precision_mass(base, weight);
    atom[LOG_PEAK] += 0.5 * step * speed;
    atom[PRECISION] = exp(2 * (atom[LOG_PEAK] + BNP_LOG_SQRT_2PI));
    action += drift_centre(rows, 0.5 * step, atom, momentum);
    return action / rows + 0.25 * step * speed * speed;
}

const bnp_kernel_flow bnp_gaussian_flow = {
    .n_coordinates = N_COORDINATES,
    .draw_momentum = draw_momentum,
    .energy = energy,
    .kick = kick,
    .drift = drift,
};
