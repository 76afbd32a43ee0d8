/* With exact values: draws the atoms given their parts, with the drifts integrated out. */
#include "mixture/hierarchy/hierarchy.h"

void bnp_hierarchy_pool(bnp_chain *chain, size_t omitted)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        memset(bnp_hierarchy_pooled(chain, slot), 0, kernel->stats_size * sizeof(double));
    }
    for (size_t group = 0; group < partition->n_groups; group++) {
        const bnp_group *members = &partition->groups[group];
        for (size_t part = 0; group != omitted && part < members->n_parts; part++) {
            kernel->versions->pool(kernel, bnp_part_stats(chain, group, part),
                                   bnp_hierarchy_map(chain, group),
                                   bnp_hierarchy_pooled(chain, members->part_slots[part]));
        }
        chain->work += 0.1 * kernel->cluster_cost * (double)members->n_parts;
    }
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    bnp_hierarchy_pool(chain, SIZE_MAX);
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        const double *pooled = bnp_hierarchy_pooled(chain, slot);
        if (bnp_hierarchy_of(chain)->drift == 0) { /* the pooled parts are then plain statistics */
            bnp_chain_update_atom(chain, slot, pooled);
        } else {
            kernel->versions->draw_atom(kernel, chain->base, pooled,
                                        bnp_partition_size(partition, slot), &chain->rng,
                                        bnp_partition_atom(partition, slot));
        }
        chain->work += kernel->cluster_cost;
    }
    return BNP_OK;
}

const bnp_move bnp_hierarchy_atoms = {.applies = bnp_hierarchy_has_values, .run = run};
