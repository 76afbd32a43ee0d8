#include "mixture/hamiltonian.h"

#include "random/variates.h"

bool bnp_trajectory_follow(bnp_chain *chain, const bnp_dynamics *dynamics, void *path,
                           double dimension, const double *settings)
{
    bnp_rng *rng = &chain->rng;
    chain->trajectories_tried++;
    const double allowed = dynamics->energy(path) - bnp_random_log_uniform(rng);
    if (!isfinite(allowed)) {
        return false;
    }
    /* The error in the energy grows as the dimension times the fourth power of the step. */
    const double step =
        settings[BNP_TRAJECTORY_STEP] * (0.5 + 0.5 * bnp_rng_uniform(rng)) / sqrt(sqrt(dimension));
    /* A weight w needs a length near sqrt(w), so spread the time evenly over the scales. */
    const double length = settings[BNP_TRAJECTORY_LENGTH] / (3.05 * (0.05 + bnp_rng_uniform(rng)));
    dynamics->kick(path, 0.5 * step);
    for (size_t left = 1 + (size_t)(length / step); left > 0; left--) {
        if (!dynamics->drift(path, step)) {
            return false;
        }
        dynamics->kick(path, left > 1 ? step : 0.5 * step);
    }
    const double reached = dynamics->energy(path);
    const bool is_accepted = isfinite(reached) && reached < allowed;
    chain->trajectories_accepted += is_accepted;
    return is_accepted;
}

bool bnp_trajectory_can_afford(const double *settings)
{
    return settings[BNP_TRAJECTORY_LENGTH] / settings[BNP_TRAJECTORY_STEP] <= 1e6;
}
