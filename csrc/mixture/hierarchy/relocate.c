/* In several columns: slice steps on one group's shift and stretch in one column, with the atoms
 * and drifts integrated out. The atoms that the group has nearly to itself then come along, so it
 * can travel far enough for them to meet another group's, and merge. */
#include "mixture/hierarchy/hierarchy.h"
#include "random/slice.h"

typedef struct {
    bnp_chain *chain;
    size_t group;
    double *shift, *stretch;
    double shift_sd;
} relocation;

static double log_likelihood(const relocation *move)
{
    bnp_chain *chain = move->chain;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_group *members = &chain->partition.groups[move->group];
    double sum = 0;
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        double *pooled = bnp_move_copy_stats(chain, 0, bnp_hierarchy_pooled(chain, slot));
        kernel->versions->pool(kernel, bnp_part_stats(chain, move->group, part),
                               bnp_hierarchy_map(chain, move->group), pooled);
        sum += kernel->versions->log_marginal(kernel, chain->base, pooled,
                                              bnp_partition_size(&chain->partition, slot));
    }
    chain->work += 0.7 * kernel->cluster_cost * (double)members->n_parts;
    return sum;
}

static double log_law_of_shift(void *context, double shift)
{
    const relocation *move = context;
    *move->shift = shift;
    return log_likelihood(move) - 0.5 * shift * shift / (move->shift_sd * move->shift_sd);
}

static double log_law_of_log_stretch(void *context, double log_stretch)
{
    const relocation *move = context;
    const double deviate = log_stretch / bnp_hierarchy_of(move->chain)->stretch;
    const double rows = (double)move->chain->partition.occupancy.rows[move->group];
    if (fabs(log_stretch) > BNP_WIDEST_LOG_STRETCH) {
        return -INFINITY;
    }
    *move->stretch = exp(log_stretch);
    return log_likelihood(move) - rows * log_stretch - 0.5 * deviate * deviate;
}

/* Otherwise the move would do no more than the cheaper one given the atoms. */
static bool holds_most_of_its_clusters(const bnp_chain *chain, size_t group)
{
    const bnp_group *members = &chain->partition.groups[group];
    double held = 0;
    for (size_t part = 0; part < members->n_parts; part++) {
        const double rows = bnp_part_stats(chain, group, part)[0];
        held += rows * rows / bnp_partition_size(&chain->partition, members->part_slots[part]);
    }
    return held > 0.7 * (double)chain->partition.occupancy.rows[group];
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t group = bnp_rng_index(&chain->rng, chain->partition.n_groups);
    if (!holds_most_of_its_clusters(chain, group)) {
        return BNP_OK;
    }
    const size_t column = bnp_rng_index(&chain->rng, chain->kernel->dimension);
    const size_t at = group * chain->kernel->dimension + column;
    relocation move = {chain, group, state->shifts + at, state->stretches + at,
                       state->shift * state->priors.shift_units[column]};
    bnp_hierarchy_pool(chain, group);
    if (state->shift > 0) {
        bnp_slice_step(&chain->rng, log_law_of_shift, &move, *move.shift, move.shift_sd);
    }
    if (state->stretch > 0) {
        bnp_slice_step(&chain->rng, log_law_of_log_stretch, &move, log(*move.stretch),
                       state->stretch);
    }
    const bnp_group *members = &chain->partition.groups[group];
    for (size_t part = 0; part < members->n_parts; part++) {
        chain->partition.clusters[members->part_slots[part]].jump = BNP_REMADE;
    }
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return bnp_chain_is_by_rows(chain) && bnp_hierarchy_moves_maps(chain);
}

static void plan(bnp_workload load, double *settings)
{
    *settings = load.relies_on_splits ? fmax(0.3, bnp_affordable_moves(load)) : 0;
}

const bnp_move bnp_hierarchy_relocate = {applies, run, true, {"relocations"}, .plan = plan};
