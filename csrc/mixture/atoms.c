#include <string.h>

#include "mixture/chain.h"

/* Overlapping clusters trade rows by a random walk, whose steps overrelaxation (Adler, 1981) nearly
 * doubles. It is slow to bring back an atom that is far out, so every eighth sweep draws afresh. */
void bnp_chain_update_atom(bnp_chain *chain, int32_t slot, const double *stats)
{
    const bnp_kernel *kernel = chain->kernel;
    double *atom = bnp_partition_atom(&chain->partition, slot);
    if (kernel->overrelax_atom != NULL && !chain->observations.in_cells && stats[0] >= 3 &&
        chain->sweeps % 8 != 0 && chain->partition.clusters[slot].jump != BNP_REMADE) {
        kernel->overrelax_atom(chain->base, stats, &chain->rng, atom);
    } else {
        kernel->draw_atom(kernel, chain->base, stats, &chain->rng, atom);
    }
}

void bnp_chain_update_base(bnp_chain *chain)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    double *dense = chain->scratch.dense_atoms;
    for (size_t owner = 0; owner <= partition->n_groups; owner++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
            memcpy(dense, bnp_partition_atom(partition, slot), kernel->atom_size * sizeof *dense);
            dense += kernel->atom_size;
        }
    }
    const size_t n_atoms = partition->occupancy.all_clusters;
    kernel->update_base(kernel, chain->base_priors, chain->scratch.dense_atoms, n_atoms,
                        &chain->rng, chain->base);
    chain->work += (100 + 2 * kernel->cluster_cost) * (double)n_atoms;
}
