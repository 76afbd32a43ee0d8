/* A slice step of the concentration, under the law of the counts in hierarchy.h.
 *
 * That law is a product of rising factorials a (a + 1) ... (a + n - 1). Those of one atom's parts
 * have their first factors in common, so many small groups cost little more than one does. */
#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"
#include "random/slice.h"

enum {
    MOST_COMMON_FACTORS = 64,
};

/* The factors that go beyond the common ones. */
typedef struct {
    double shape, count, power;
} long_run;

typedef struct {
    bnp_chain *chain;
    size_t depth, n_factors, n_runs;
    double *shapes, *offsets, *powers, *values; /* of each factor */
    long_run *runs;
} counts_law;

/* `ends` counts the factorials of this shape by their last common factor. */
static void add_factorial(counts_law *law, double shape, double rows, double power, double *ends)
{
    const double depth = (double)law->depth;
    if (rows > depth) {
        law->runs[law->n_runs++] = (long_run){shape, rows - depth, power};
    }
    ends[(size_t)fmin(rows, depth)] += power;
}

static void add_common_factors(counts_law *law, double shape, const double *ends)
{
    double power = 0;
    for (size_t j = law->depth; j > 0; j--) {
        power += ends[j];
        law->shapes[law->n_factors] = shape;
        law->offsets[law->n_factors] = (double)(j - 1);
        law->powers[law->n_factors] = power;
        law->n_factors += power != 0;
    }
}

static bnp_status list_factors(bnp_chain *chain, counts_law *law)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_partition *partition = &chain->partition;
    const size_t width = law->depth + 1;
    const size_t length = bnp_padded((partition->capacity + 1) * width);
    const size_t most_runs = bnp_partition_n_parts(partition) + partition->n_groups;
    BNP_TRY(BNP_RESERVE(&chain->arena, state->numbers, 4 * length + 3 * most_runs));
    double *ends = law->values = memset(state->numbers.items, 0, length * sizeof(double));
    double *ends_of_groups = ends + partition->capacity * width;
    law->shapes = ends + length;
    law->offsets = ends + 2 * length;
    law->powers = ends + 3 * length;
    law->runs = (long_run *)(ends + 4 * length);
    for (size_t g = 0; g < partition->n_groups; g++) {
        add_factorial(law, state->concentration, (double)partition->occupancy.rows[g], -1,
                      ends_of_groups);
        for (size_t part = 0; part < partition->groups[g].n_parts; part++) {
            const size_t slot = (size_t)partition->groups[g].part_slots[part];
            add_factorial(law, state->shapes[slot], bnp_part_stats(chain, g, part)[0], 1,
                          ends + slot * width);
        }
    }
    add_common_factors(law, state->concentration, ends_of_groups);
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        add_common_factors(law, state->shapes[slot], ends + (size_t)slot * width);
    }
    chain->work += (double)(8 * most_runs + law->n_factors);
    return BNP_OK;
}

static double log_law_of_log_value(void *context, double log_value)
{
    const counts_law *law = context;
    const bnp_hierarchy_state *state = bnp_hierarchy_of(law->chain);
    double sum = bnp_scale_log_prior(&state->priors.concentration, log_value);
    if (sum == -INFINITY) {
        return sum;
    }
    const double ratio = exp(log_value) / state->concentration;
    for (size_t i = 0; i < law->n_factors; i++) {
        law->values[i] = ratio * law->shapes[i] + law->offsets[i];
    }
    law->chain->simd->log(law->values, law->n_factors);
    for (const long_run *it = law->runs; it < law->runs + law->n_runs; it++) {
        sum += it->power * bnp_log_rising(ratio * it->shape + (double)law->depth, it->count);
    }
    law->chain->work += (double)(100 + 3 * law->n_factors + 60 * law->n_runs);
    return sum + law->chain->simd->dot(law->powers, law->values, law->n_factors);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t n_groups = chain->partition.n_groups;
    counts_law law = {chain, .depth = bnp_min_size(4 * n_groups, MOST_COMMON_FACTORS)};
    BNP_TRY(list_factors(chain, &law));
    const double value = exp(bnp_slice_step(&chain->rng, log_law_of_log_value, &law,
                                            log(state->concentration), 3 / sqrt((double)n_groups)));
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        state->shapes[slot] *= value / state->concentration;
    }
    state->concentration = value;
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    return state->priors.concentration.parameter.learnt && !state->holds_concentration;
}

static void plan(bnp_workload load, double *settings)
{
    *settings = load.in_cells ? 1 : fmin(1, 0.3 + load.n_groups / 10);
}

const bnp_move bnp_hierarchy_concentration = {
    applies, run, true, {"concentration_steps"}, .plan = plan};
