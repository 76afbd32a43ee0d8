/* The hierarchy's side of mixture/split.c. A split divides the cluster's jump at random, so the sum
 * of all jumps stays as it is. It leaves invariant the law in hierarchy.h, times that of the jumps
 * and the clusters' marginal likelihoods, with atoms and drifts integrated out. */
#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"

static double whole_shape(const bnp_chain *chain, int32_t first, int32_t second)
{
    const double *shapes = bnp_hierarchy_of(chain)->shapes;
    return shapes[first] + (first == second ? 0 : shapes[second]);
}

bnp_split_frames bnp_hierarchy_frame_split(const bnp_chain *chain, int32_t first, int32_t second)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    return (bnp_split_frames){state->shifts, state->stretches, whole_shape(chain, first, second),
                              state->side_parts};
}

/* One group's rows on each side and in the whole, or NULL where it has none. */
typedef struct {
    const double *parts[3];
    bnp_group_map map;
} group_sides;

static group_sides sides_of(bnp_chain *chain, const bnp_split *split, size_t group)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    group_sides found = {.map = bnp_hierarchy_map(chain, group)};
    for (size_t side = 0; side < 2; side++) {
        const double *proposed = state->side_parts + (2 * group + side) * chain->kernel->stats_size;
        const double *part = bnp_partition_part(&chain->partition, group, split->slots[side]);
        proposed = proposed[0] > 0 ? proposed : NULL;
        found.parts[side] = split->direction < 0 ? part : proposed;
    }
    if (split->direction > 0) { /* the proposed parts are in the atoms' coordinates */
        found.map = (bnp_group_map){state->zeros, state->ones, found.map.drift2};
    }
    found.parts[2] = found.parts[found.parts[0] == NULL];
    if (found.parts[0] != NULL && found.parts[1] != NULL) {
        const size_t size = chain->kernel->stats_size;
        double *whole = memcpy(state->pooled + 3 * size, found.parts[0], size * sizeof *whole);
        chain->kernel->combine(chain->kernel, whole, found.parts[1], 1);
        found.parts[2] = whole;
    }
    return found;
}

/* The log likelihood of the sides over that of the whole. Also sets counts[n_groups][2]. */
static double likelihood_gain(bnp_chain *chain, const bnp_split *split, double *counts)
{
    const bnp_kernel *kernel = chain->kernel;
    const size_t size = kernel->stats_size;
    double *pooled = memset(bnp_hierarchy_of(chain)->pooled, 0, 3 * size * sizeof(double));
    double rows[3] = {0};
    double gain = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++, counts += 2) {
        const group_sides sides = sides_of(chain, split, group);
        double factors[3];
        for (size_t i = 0; i < 3; i++) {
            const double count = sides.parts[i] == NULL ? 0 : sides.parts[i][0];
            if (count > 0) {
                kernel->versions->pool(kernel, sides.parts[i], sides.map, pooled + i * size);
            }
            rows[i] += count;
            factors[i] = 1 + count * sides.map.drift2;
            counts[i % 2] = i < 2 ? count : counts[0];
        }
        gain += sides.map.drift2 > 0 ? log(factors[2] / (factors[0] * factors[1])) : 0;
    }
    gain *= 0.5 * (double)kernel->dimension;
    for (size_t i = 0; i < 3; i++) {
        gain += (i < 2 ? 1 : -1) *
                kernel->versions->log_marginal(kernel, chain->base, pooled + i * size, rows[i]);
    }
    chain->work += kernel->cluster_cost * (3 + 0.5 * (double)chain->partition.n_groups);
    return gain;
}

/* The Beta law that proposes the sides' shares. A group's rows count for no more than the shape. */
static void find_proposal(const bnp_chain *chain, const double *counts, double shape,
                          double *powers)
{
    powers[0] = powers[1] = -chain->levy.sigma;
    for (size_t group = 0; group < chain->partition.n_groups; group++, counts += 2) {
        for (size_t side = 0; side < 2; side++) {
            const double further = (counts[side] - 1) * shape / (shape + counts[0] + counts[1]);
            powers[side] += counts[side] > 0 ? 1 + further : 0;
        }
    }
}

static double counts_gain(const bnp_chain *chain, const double *counts, const double *shapes)
{
    double gain = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++, counts += 2) {
        if (counts[0] + counts[1] > 0) {
            gain += bnp_log_rising(shapes[0], counts[0]) + bnp_log_rising(shapes[1], counts[1]) -
                    bnp_log_rising(shapes[0] + shapes[1], counts[0] + counts[1]);
        }
    }
    return gain;
}

double bnp_hierarchy_log_odds_of_jumps(const bnp_chain *chain, double first, double second)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    if (!(first >= BNP_LEAST_SHAPE && second >= BNP_LEAST_SHAPE)) {
        return -INFINITY;
    }
    const double sigma = chain->levy.sigma;
    const double sum = first + second;
    const double product = first / sum * second / sum;
    const double jump = sum / state->concentration * state->total;
    return log(state->rate / product) - sigma * log(jump * product) - bnp_log_gamma(1 - sigma);
}

double bnp_hierarchy_weigh_split(bnp_chain *chain, const bnp_split *split, double log_ratio)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double shape = whole_shape(chain, split->slots[0], split->slots[1]);
    double *counts = state->numbers.items;
    double *shapes = state->split_shapes;
    double powers[2];
    double gain = likelihood_gain(chain, split, counts);
    find_proposal(chain, counts, shape, powers);
    for (size_t side = 0; side < 2; side++) {
        shapes[side] = split->direction < 0 ? state->shapes[split->slots[side]]
                                            : bnp_random_gamma(&chain->rng, powers[side]);
    }
    const double sum = shapes[0] + shapes[1];
    for (size_t side = 0; side < 2; side++) {
        const double share = shapes[side] / sum;
        shapes[side] = share * shape;
        gain += bnp_log_gamma(powers[side]) - (powers[side] - 1) * log(share);
    }
    const double jumps_gain = bnp_hierarchy_log_odds_of_jumps(chain, shapes[0], shapes[1]);
    if (jumps_gain == -INFINITY) {
        return -INFINITY;
    }
    gain += jumps_gain + counts_gain(chain, counts, shapes) - bnp_log_gamma(powers[0] + powers[1]);
    gain += bnp_chain_bonus_for_splits(chain);
    chain->work += 500 + 150 * (double)chain->partition.n_groups;
    return split->direction * gain + log_ratio - bnp_random_log_uniform(&chain->rng);
}

static void add_up_parts(bnp_chain *chain, int32_t slot)
{
    const bnp_kernel *kernel = chain->kernel;
    double *stats = bnp_partition_stats(&chain->partition, slot);
    memset(stats, 0, kernel->stats_size * sizeof *stats);
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const double *part = bnp_partition_part(&chain->partition, group, slot);
        if (part != NULL) {
            kernel->combine(kernel, stats, part, 1);
        }
    }
}

bnp_status bnp_hierarchy_accept_split(bnp_chain *chain, int32_t first, int32_t second)
{
    BNP_TRY(bnp_hierarchy_reserve(chain));
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    if (second == BNP_NO_SLOT) {
        state->shapes[first] = state->split_shapes[0] + state->split_shapes[1];
        return BNP_OK;
    }
    const int32_t slots[] = {first, second};
    for (size_t side = 0; side < 2; side++) {
        state->shapes[slots[side]] = state->split_shapes[side];
        add_up_parts(chain, slots[side]); /* the proposal's were aligned */
    }
    return BNP_OK;
}
