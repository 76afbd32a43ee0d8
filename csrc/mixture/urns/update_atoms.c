/* Draws the occupied atoms and their jumps given their rows, and then the base measure. */
#include "mixture/urns/urns.h"

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    bnp_partition *partition = &chain->partition;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            const double *stats = bnp_partition_stats(partition, slot);
            if (bnp_chain_is_by_rows(chain) || stats[0] <= BNP_LARGEST_IMPUTED_CLUSTER) {
                bnp_chain_update_atom(chain, slot, stats);
            }
            partition->clusters[slot].jump =
                bnp_random_gamma(&chain->rng, stats[0] - chain->levy.sigma);
        }
    }
    bnp_chain_update_base(chain);
    return BNP_OK;
}

const bnp_move bnp_urns_update_atoms = {.run = run};
