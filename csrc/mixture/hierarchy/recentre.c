/* Shifts or stretches all the atoms, and all the groups the other way. No version changes, so only
 * the priors judge it. A step keeps the law of the groups' prior along that line (Liu and Sabatti,
 * 2000), which leaves the base measure to accept it. */
#include "mixture/hierarchy/hierarchy.h"

/* From 0, under the normal law with this precision and mean. */
static double step_along(bnp_chain *chain, double precision, double mean, double boldness)
{
    return mean * (1 - sqrt(1 - boldness)) +
           sqrt(boldness / precision) * bnp_random_normal(&chain->rng);
}

/* Moves the atoms if the base measure accepts. */
static bool move_atoms(bnp_chain *chain, bnp_group_map map)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_partition *partition = &chain->partition;
    double *moved = chain->scratch.dense_atoms;
    double log_ratio = 0;
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        const double *atom = bnp_partition_atom(partition, slot);
        kernel->versions->draw_version(kernel, atom, bnp_partition_empty_stats(partition), map,
                                       NULL, moved);
        log_ratio += kernel->versions->log_invariant_density(kernel, chain->base, moved) -
                     kernel->versions->log_invariant_density(kernel, chain->base, atom);
        moved += kernel->atom_size;
        chain->work += 0.3 * kernel->cluster_cost;
    }
    if (!(bnp_random_log_uniform(&chain->rng) < log_ratio)) {
        return false;
    }
    moved = chain->scratch.dense_atoms;
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        bnp_partition_set_atom(partition, slot, moved, partition->clusters[slot].jump);
        moved += kernel->atom_size;
    }
    return true;
}

static void shift_atoms(bnp_chain *chain, double boldness)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t d = chain->kernel->dimension;
    const size_t count = chain->partition.n_groups * d;
    for (size_t c = 0; c < d; c++) {
        const double sd = state->shift * state->priors.shift_units[c];
        double squares = 0;
        double products = 0;
        for (size_t i = c; i < count; i += d) {
            squares += state->stretches[i] * state->stretches[i];
            products += state->stretches[i] * state->shifts[i];
        }
        state->step[c] = step_along(chain, squares / (sd * sd), products / squares, boldness);
    }
    if (move_atoms(chain, (bnp_group_map){state->step, state->ones, 0})) {
        for (size_t i = 0; i < count; i++) {
            state->shifts[i] -= state->stretches[i] * state->step[i % d];
        }
    }
}

static void stretch_atoms(bnp_chain *chain, double boldness)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t d = chain->kernel->dimension;
    const double n_groups = (double)chain->partition.n_groups;
    const size_t count = chain->partition.n_groups * d;
    bool is_in_range = true;
    for (size_t c = 0; c < d; c++) {
        double sum = 0;
        double ends[] = {INFINITY, -INFINITY};
        for (size_t i = c; i < count; i += d) {
            const double log_stretch = log(state->stretches[i]);
            sum += log_stretch;
            ends[0] = fmin(ends[0], log_stretch);
            ends[1] = fmax(ends[1], log_stretch);
        }
        const double precision = n_groups / (state->stretch * state->stretch);
        const double step = step_along(chain, precision, sum / n_groups, boldness);
        is_in_range &= fmax(ends[1] - step, step - ends[0]) <= BNP_WIDEST_LOG_STRETCH;
        state->step[c] = exp(step);
    }
    if (is_in_range && move_atoms(chain, (bnp_group_map){state->zeros, state->step, 0})) {
        for (size_t i = 0; i < count; i++) {
            state->stretches[i] /= state->step[i % d];
        }
    }
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    /* The part of the prior's variance that is drawn afresh. */
    const double boldness = bnp_rng_uniform(&chain->rng) / (double)chain->kernel->dimension;
    if (state->shift > 0) {
        shift_atoms(chain, boldness);
    }
    if (state->stretch > 0) {
        stretch_atoms(chain, boldness);
    }
    chain->work += 20 * (double)(chain->partition.n_groups * chain->kernel->dimension);
    return BNP_OK;
}

static void plan(bnp_workload load, double *settings)
{
    *settings = load.in_cells ? 4 : 1;
}

const bnp_move bnp_hierarchy_recentre = {
    bnp_hierarchy_moves_maps, run, true, {"recentrings"}, .plan = plan};
