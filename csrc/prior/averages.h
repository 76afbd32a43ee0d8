/* Averages over the priors of a process's parameters. */
#pragma once

#include "prior/logs.h"
#include "process/levy_law.h"

static inline bool bnp_prior_is_stable(const bnp_process *process)
{
    return process->family == BNP_STABLE ||
           (process->family == BNP_GENERALIZED_GAMMA && process->tilt == 0);
}

/* The log of the mean of exp(log_term). A sigma of 0 reaches the term as 1e-100, which no law can
 * tell from 0 and which spares it a special case. Unless `valley` is 0, the term may have a peak on
 * each side of that sigma. */
double bnp_log_mean_over_sigma(const bnp_parameter *sigma, double valley,
                               double (*log_term)(void *context, bnp_fraction sigma),
                               void *context);

/* The same over a parameter with a Gamma prior. */
double bnp_log_mean_over_gamma(const bnp_parameter *parameter,
                               double (*log_term)(void *context, double value), void *context);

/* The mass that gives the same process with a tilt of 1. */
bnp_parameter bnp_mass_at_unit_tilt(const bnp_process *process, double sigma);

/* The log of the mean of (mass g)^k exp(-mass g exponent), for g = exp(log_growth). The growth
 * stands apart because it may be huge, and a Gamma prior all but cancels it. */
double bnp_log_mass_moment(const bnp_parameter *mass, double k, double log_growth, double exponent);
