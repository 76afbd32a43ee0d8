/* One sweep: rows, then whole clusters, then the process, and last the atoms and the base measure.
 * It ends in a joint draw of everything, which is what gets recorded. */
#include <string.h>

#include "mixture/moves.h"
#include "process/update.h"
#include "random/variates.h"

/* Draws the exact value of each row that is known only to lie in an interval, given its atom. */
static void impute_rows(bnp_chain *chain)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
            kernel->impute(kernel, bnp_partition_atom(partition, partition->labels[row]),
                           observations->lower + row, observations->upper + row, partition->stride,
                           &chain->rng, observations->values + row);
        }
        chain->work += (double)(partition->occupancy.rows[group] * (40 * kernel->dimension - 25));
    }
}

static bool has_both_urns(const bnp_chain *chain)
{
    return bnp_urns_has_own(&chain->urns) && bnp_urns_has_shared(&chain->urns);
}

static bool can_pivot(const bnp_chain *chain)
{
    return has_both_urns(chain) && chain->partition.n_groups > 1 &&
           chain->kernel->intervals != NULL;
}

static bnp_status move_persistent_atoms(bnp_chain *chain, bool gliding)
{
    const bnp_schedule *schedule = &chain->schedule;
    const bool in_cells = chain->observations.in_cells;
    if (in_cells && schedule->births >= 1) {
        BNP_TRY(bnp_chain_births_and_deaths(chain, schedule->births));
    }
    /* This one comes first, as it reads which rows are shared, and the next leaves that stale. */
    if (gliding && !in_cells && schedule->shared_glide_length > 0) {
        BNP_TRY(bnp_chain_glide(chain, BNP_SHARED_URN_ALONE, schedule->shared_glide_length));
    }
    if (can_pivot(chain) && bnp_rng_uniform(&chain->rng) < schedule->pivoting) {
        BNP_TRY(bnp_chain_pivot(chain));
    }
    if (gliding && schedule->glide_length > 0) {
        BNP_TRY(bnp_chain_glide(chain, BNP_ALL_URNS, schedule->glide_length));
    }
    return BNP_OK;
}

static bnp_status move_rows(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    const bnp_schedule *schedule = &chain->schedule;
    const bool all_have_atoms = chain->sweeps > 0;
    /* Finely rounded values hardly move, so most sweeps can spare themselves the work. */
    if (all_have_atoms && observations->lower != NULL && !observations->in_cells &&
        bnp_rng_uniform(&chain->rng) < 0.1 + 20 * observations->widest) {
        impute_rows(chain);
    }
    const bool gliding = all_have_atoms && observations->edges != NULL &&
                         bnp_rng_uniform(&chain->rng) < schedule->glides;
    BNP_TRY(bnp_chain_mark(chain, gliding ? schedule->glide_persistence : schedule->persistence));
    if (all_have_atoms) {
        BNP_TRY(move_persistent_atoms(chain, gliding));
    }
    if (observations->in_cells) {
        return bnp_chain_allocate_cells(chain);
    }
    return schedule->doubt > 0 ? bnp_chain_allocate_blocks(chain) : bnp_chain_allocate(chain);
}

static bnp_status repeat_move(bnp_chain *chain, bnp_move *move, double mean_times)
{
    const double rounding = mean_times > 0 ? bnp_rng_uniform(&chain->rng) : 0;
    for (size_t times = (size_t)(mean_times + rounding); times > 0; times--) {
        BNP_TRY(move(chain));
    }
    return BNP_OK;
}

static bnp_status move_clusters(bnp_chain *chain)
{
    const bnp_schedule *schedule = &chain->schedule;
    BNP_TRY(repeat_move(chain, bnp_move_flip_urns, has_both_urns(chain) ? schedule->urn_flips : 0));
    if (chain->observations.in_cells) { /* the other moves need every row's exact value */
        return BNP_OK;
    }
    BNP_TRY(repeat_move(chain, bnp_move_split_or_merge, schedule->splits));
    BNP_TRY(repeat_move(chain, bnp_move_split_or_merge_evenly, schedule->even_splits));
    if (!has_both_urns(chain)) {
        return BNP_OK;
    }
    if (chain->partition.n_groups > 1) {
        BNP_TRY(repeat_move(chain, bnp_move_split_or_merge_blindly, schedule->blind_splits));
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

static void update_atoms_and_base(bnp_chain *chain)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_partition *partition = &chain->partition;
    double *dense = chain->scratch.dense_atoms;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            update_atom(chain, slot);
            partition->clusters[slot].jump = bnp_random_gamma(
                &chain->rng, bnp_partition_size(partition, slot) - chain->urns.sigma);
            memcpy(dense, bnp_partition_atom(partition, slot), kernel->atom_size * sizeof *dense);
            dense += kernel->atom_size;
        }
    }
    kernel->update_base(kernel, chain->base_priors, chain->scratch.dense_atoms,
                        partition->occupancy.all_clusters, &chain->rng, chain->base);
}

static bnp_status move_all_but_rows(bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    BNP_TRY(move_clusters(chain));
    BNP_TRY(bnp_chain_reserve_slots(chain));
    update_process(chain);
    update_atoms_and_base(chain);
    chain->work +=
        2000 + 1000 * (double)partition->n_groups +
        (100 + 2 * chain->kernel->cluster_cost) * (double)partition->occupancy.all_clusters;
    return BNP_OK;
}

/* Lets the first clusters find their shapes while no row may open one of its own, which would suit
 * many rows better than an unsettled cluster does. This is warm-up, not a move. */
static bnp_status settle_first_clusters(bnp_chain *chain)
{
    BNP_TRY(bnp_chain_first_clusters(chain));
    for (int round = 0; round < 60; round++) {
        BNP_TRY(repeat_move(chain, bnp_move_split_or_merge_evenly,
                            4 * (double)chain->partition.n_groups));
        BNP_TRY(move_all_but_rows(chain));
        for (size_t urn = 0; urn <= chain->partition.n_groups; urn++) {
            chain->urns.rates[urn] *= 1e-12;
        }
        BNP_TRY(bnp_chain_mark(chain, chain->schedule.persistence));
        BNP_TRY(bnp_chain_allocate(chain));
    }
    return BNP_OK;
}

bnp_status bnp_chain_sweep(bnp_chain *chain)
{
    const bool is_first = chain->partition.occupancy.all_clusters == 0;
    BNP_TRY(is_first && chain->kernel->dimension > 1 ? settle_first_clusters(chain)
                                                     : move_rows(chain));
    BNP_TRY(move_all_but_rows(chain));
    chain->sweeps++;
    return BNP_OK;
}
