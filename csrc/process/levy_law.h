/* The parameters of a random measure that is normalised, and their part in the law of a partition.
 *
 * With a latent u and r = t + u, k clusters of sizes n_j bring the factor
 *
 *     c^k exp(-c psi(r)) prod_j (1 - sigma)_(n_j - 1) r^(sigma - n_j).
 *
 * A random mass c is integrated out of every move and drawn afterwards. The stable process is the
 * case t = 0 with the prior dc / c, under which the scale of u drops out. When t > 0, u and r are
 * held in units of t. */
#pragma once

#include "random/rng.h"

typedef struct {
    bnp_process process;
    bool tilted;
    double log_tilt; /* 0 if not tilted */
    double sigma, strength, log_mass;
} bnp_levy;

/* A latent variable, and what follows from it and sigma. */
typedef struct {
    double log_u, log_r, psi;
} bnp_latent;

bool bnp_process_is_valid(const bnp_process *process);

/* Starts the learnt parameters of a valid process at random. */
bnp_levy bnp_levy_start(const bnp_process *process, bnp_rng *rng);
double bnp_levy_first_log_u(const bnp_levy *levy);

bnp_latent bnp_levy_latent(const bnp_levy *levy, double log_u);

/* c share r^sigma, which sets the size of the unoccupied part of a measure with a share of c. */
double bnp_levy_rate(const bnp_levy *levy, double log_share, double log_r);

/* The log of c^k exp(-c exponent), averaged over c if that is random, and a draw of such a c. The
 * exponent is in the user's units. */
double bnp_levy_mass_term(const bnp_levy *levy, double exponent, double k);
void bnp_levy_draw_mass(bnp_levy *levy, double exponent, double k, bnp_rng *rng);

/* As it is reported. */
double bnp_levy_mass(const bnp_levy *levy);

void bnp_levy_archive_sigma(bnp_levy *levy, bnp_archive *archive);
/* And the strength. */
void bnp_levy_archive_mass(bnp_levy *levy, bnp_archive *archive);
