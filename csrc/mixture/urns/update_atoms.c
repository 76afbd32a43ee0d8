/* Draws the occupied atoms and their jumps given their rows, and then the base measure. */
#include "mixture/urns/urns.h"

/* Overlapping clusters trade rows by a random walk, whose steps overrelaxation (Adler, 1981) nearly
 * doubles. It is slow to bring back an atom that is far out, so every eighth sweep draws afresh. */
static void update_atom(bnp_chain *chain, int32_t slot)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    const double *stats = bnp_partition_stats(partition, slot);
    double *atom = bnp_partition_atom(partition, slot);
    if (chain->observations.in_cells) {
        if (stats[0] <= BNP_LARGEST_IMPUTED_CLUSTER) {
            kernel->draw_atom(kernel, chain->base, stats, &chain->rng, atom);
        }
    } else if (kernel->overrelax_atom != NULL && stats[0] >= 3 && chain->sweeps % 8 != 0 &&
               partition->clusters[slot].jump != BNP_REMADE) {
        kernel->overrelax_atom(chain->base, stats, &chain->rng, atom);
    } else {
        kernel->draw_atom(kernel, chain->base, stats, &chain->rng, atom);
    }
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_kernel *kernel = chain->kernel;
    bnp_partition *partition = &chain->partition;
    double *dense = chain->scratch.dense_atoms;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            update_atom(chain, slot);
            partition->clusters[slot].jump = bnp_random_gamma(
                &chain->rng, bnp_partition_size(partition, slot) - chain->levy.sigma);
            memcpy(dense, bnp_partition_atom(partition, slot), kernel->atom_size * sizeof *dense);
            dense += kernel->atom_size;
        }
    }
    const size_t n_atoms = partition->occupancy.all_clusters;
    kernel->update_base(kernel, chain->base_priors, chain->scratch.dense_atoms, n_atoms,
                        &chain->rng, chain->base);
    chain->work += (100 + 2 * kernel->cluster_cost) * (double)n_atoms;
    return BNP_OK;
}

const bnp_move bnp_urns_update_atoms = {.run = run};
