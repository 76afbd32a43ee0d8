/* Reassigns each group's rows among the atoms that are persistent in it. Given the marks and the
 * weights, rows choose independently, and new clusters arise from the empty atoms. */
#include "mixture/hierarchy/hierarchy.h"

/* The warm-up opens a cluster, with no jump yet, for a cell that is far from every atom. It lies in
 * the coordinates of its group. */
static void adopt_cluster(bnp_chain *chain, int32_t slot)
{
    const bnp_kernel *kernel = chain->kernel;
    const size_t group = chain->partition.clusters[slot].group_sum;
    const bnp_group_map map = bnp_hierarchy_map(chain, group);
    const bnp_group_map back = {&(double){-*map.shifts / *map.stretches},
                                &(double){1 / *map.stretches}, 0};
    double *atom = bnp_partition_atom(&chain->partition, slot);
    double *version = bnp_hierarchy_version(chain, group, slot);
    kernel->versions->draw_version(kernel, memcpy(version, atom, kernel->atom_size * sizeof *atom),
                                   bnp_partition_empty_stats(&chain->partition), back, NULL, atom);
    bnp_hierarchy_of(chain)->shapes[slot] = BNP_LEAST_SHAPE;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    if (bnp_chain_is_by_rows(chain)) {
        return bnp_chain_allocate_blocks(chain, NULL);
    }
    BNP_TRY(bnp_chain_allocate_cells(chain));
    BNP_TRY(bnp_hierarchy_reserve(chain));
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        if (!bnp_chain_has_placed_rows(chain) && chain->partition.clusters[slot].jump == 0) {
            adopt_cluster(chain, slot);
        }
    }
    return BNP_OK;
}

const bnp_move bnp_hierarchy_allocate = {.run = run};
