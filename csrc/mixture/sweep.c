/* One sweep: rows, then whole clusters, then the process, and last the atoms and the base measure.
 * It ends in a joint draw of everything, which is what gets recorded. */
#include <string.h>

#include "mixture/moves.h"
#include "process/update.h"
#include "random/variates.h"

static void redraw_rounded_values(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        const size_t count = partition->occupancy.rows[group];
        chain->kernel->redraw_rounded(partition->atoms, partition->labels + first,
                                      chain->recorded + first, chain->widths + first, count,
                                      &chain->rng, partition->values + first);
        chain->work += 10 * (double)count;
    }
}

static bnp_status repeat_move(bnp_chain *chain, bnp_move *move, double mean_times)
{
    for (size_t times = (size_t)(mean_times + bnp_rng_uniform(&chain->rng)); times > 0; times--) {
        BNP_TRY(move(chain));
    }
    return BNP_OK;
}

static bnp_status move_clusters(bnp_chain *chain)
{
    const bnp_schedule *schedule = &chain->schedule;
    BNP_TRY(repeat_move(chain, bnp_move_split_or_merge, schedule->splits));
    if (!bnp_urns_has_own(&chain->urns) || !bnp_urns_has_shared(&chain->urns)) {
        return BNP_OK;
    }
    BNP_TRY(repeat_move(chain, bnp_move_flip_urns, schedule->urn_flips));
    if (chain->partition.n_groups > 1) {
        BNP_TRY(repeat_move(chain, bnp_move_share_or_unshare, schedule->shares));
        BNP_TRY(repeat_move(chain, bnp_move_attach_or_detach, schedule->attachments));
    }
    return repeat_move(chain, bnp_move_change_urn, schedule->urn_changes);
}

static void update_process(bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    double *sizes = chain->scratch.numbers;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            *sizes++ = bnp_partition_size(partition, slot);
        }
    }
    bnp_urns_update(&chain->urns, &partition->occupancy, chain->scratch.numbers,
                    &chain->scratch.change, &chain->rng);
}

static void update_atoms_and_base(bnp_chain *chain)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_partition *partition = &chain->partition;
    double *dense = chain->scratch.dense_atoms;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            const double *stats = bnp_partition_stats(partition, slot);
            partition->clusters[slot].jump =
                bnp_random_gamma(&chain->rng, stats[0] - chain->urns.sigma);
            kernel->draw_atom(chain->base, stats, &chain->rng, dense);
            memcpy(bnp_partition_atom(partition, slot), dense, kernel->atom_size * sizeof *dense);
            dense += kernel->atom_size;
        }
    }
    kernel->update_base(chain->base_priors, chain->scratch.dense_atoms,
                        partition->occupancy.all_clusters, &chain->rng, chain->base);
}

bnp_status bnp_chain_sweep(bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    if (chain->widths != NULL && chain->sweeps > 0) { /* before that, some rows have no atom */
        redraw_rounded_values(chain);
    }
    BNP_TRY(bnp_chain_allocate(chain));
    BNP_TRY(move_clusters(chain));
    BNP_TRY(bnp_chain_reserve_slots(chain));
    update_process(chain);
    update_atoms_and_base(chain);
    chain->work +=
        2000 + 1000 * (double)partition->n_groups + 400 * (double)partition->occupancy.all_clusters;
    chain->sweeps++;
    return BNP_OK;
}
