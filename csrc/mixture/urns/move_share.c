/* Merges own clusters of different groups into one shared cluster. The reverse splits a shared
 * cluster by group.
 *
 * Starting from the anchor's cluster, each other group in turn adds one of its own clusters, or
 * none. A candidate's weight is its size times the Bayes factor for its belonging with those added
 * so far, and adding none has weight 1. */
#include <math.h>

#include "mixture/urns/urns.h"
#include "random/variates.h"

static double log_affinity(bnp_chain *chain, const double *gathered, double gathered_marginal,
                           const double *candidate)
{
    const bnp_kernel *kernel = chain->kernel;
    double *both = bnp_move_copy_stats(chain, 1, gathered);
    kernel->combine(kernel, both, candidate, 1);
    chain->work += kernel->cluster_cost;
    return kernel->log_marginal(kernel, chain->base, both) - gathered_marginal -
           kernel->log_marginal(kernel, chain->base, candidate) + log(candidate[0]);
}

/* Lists a group's options in the scratch arrays by slot, and returns their number. Adding none
 * comes first. Last, if not NULL, is `extra`, a cluster that the reverse move would see. */
static size_t list_options(bnp_chain *chain, size_t group, const double *gathered,
                           const double *extra)
{
    const bnp_partition *partition = &chain->partition;
    const double marginal = chain->kernel->log_marginal(chain->kernel, chain->base, gathered);
    double *log_weights = chain->scratch.numbers;
    int32_t *slots = chain->scratch.slot_numbers;
    size_t count = 1;
    log_weights[0] = 0;
    slots[0] = BNP_NO_SLOT;
    BNP_FOR_EACH_CLUSTER (slot, partition, bnp_own_urn(group)) {
        slots[count] = slot;
        log_weights[count++] =
            log_affinity(chain, gathered, marginal, bnp_partition_stats(partition, slot));
    }
    if (extra != NULL) {
        log_weights[count++] = log_affinity(chain, gathered, marginal, extra);
    }
    return count;
}

/* Adds to the change one group's part joining (direction 1) or leaving (-1) the shared cluster, and
 * returns its share of the log ratio. */
static double stage_part(bnp_chain *chain, size_t group, const double *part, double direction)
{
    bnp_change_add_clusters(&bnp_urn_state_of(chain)->change, bnp_own_urn(group), -direction);
    bnp_change_share_rows(&bnp_urn_state_of(chain)->change, group, direction * part[0]);
    return -direction * bnp_cluster_score(chain, part);
}

static bnp_status commit_share(bnp_chain *chain, bnp_anchor anchor, const double *gathered)
{
    bnp_partition *partition = &chain->partition;
    bnp_partition_set_owner(partition, anchor.slot, BNP_SHARED_URN);
    bnp_move_set_stats(chain, anchor.slot, gathered);
    for (size_t group = 0; group < partition->n_groups; group++) {
        const int32_t slot = bnp_urn_state_of(chain)->slot_of[group];
        if (group != anchor.group && slot != BNP_NO_SLOT) {
            BNP_TRY(bnp_partition_move_part(partition, group, slot, anchor.slot));
            bnp_partition_close(partition, slot);
        }
    }
    return bnp_partition_move_part(partition, anchor.group, anchor.slot, anchor.slot);
}

static bnp_status share(bnp_chain *chain, bnp_anchor anchor)
{
    const bnp_partition *partition = &chain->partition;
    bnp_change *change = bnp_move_begin(chain);
    double *gathered = bnp_move_copy_stats(chain, 0, bnp_partition_stats(partition, anchor.slot));
    double log_ratio = stage_part(chain, anchor.group, gathered, 1);
    for (size_t group = 0; group < partition->n_groups; group++) {
        if (group == anchor.group) {
            continue;
        }
        const size_t count = list_options(chain, group, gathered, NULL);
        const size_t chosen = bnp_random_category(&chain->rng, chain->scratch.numbers, count);
        const int32_t slot = bnp_urn_state_of(chain)->slot_of[group] =
            chain->scratch.slot_numbers[chosen];
        log_ratio -= log(chain->scratch.numbers[chosen]);
        if (slot != BNP_NO_SLOT) {
            log_ratio += stage_part(chain, group, bnp_partition_stats(partition, slot), 1);
            chain->kernel->combine(chain->kernel, gathered, bnp_partition_stats(partition, slot),
                                   1);
        }
    }
    if (change->n_listed == 1) {
        return BNP_OK;
    }
    bnp_change_add_clusters(change, BNP_SHARED_URN, 1);
    const double margin = bnp_move_margin(chain, log_ratio + bnp_cluster_score(chain, gathered));
    return bnp_move_accept(chain, margin) ? commit_share(chain, anchor, gathered) : BNP_OK;
}

/* Takes from `margin` the log chance that `share` would rebuild the anchor's cluster. */
static double charge_for_sharing(bnp_chain *chain, bnp_anchor anchor, double margin)
{
    const bnp_partition *partition = &chain->partition;
    double *gathered =
        bnp_move_copy_stats(chain, 0, bnp_partition_part(partition, anchor.group, anchor.slot));
    for (size_t group = 0; group < partition->n_groups && margin > 0; group++) {
        if (group == anchor.group) {
            continue;
        }
        const double *part = bnp_partition_part(partition, group, anchor.slot);
        const size_t count = list_options(chain, group, gathered, part);
        bnp_normalise_log_weights(chain->scratch.numbers, count);
        margin += log(chain->scratch.numbers[part != NULL ? count - 1 : 0]);
        if (part != NULL) {
            chain->kernel->combine(chain->kernel, gathered, part, 1);
        }
    }
    return margin;
}

static bnp_status commit_unshare(bnp_chain *chain, int32_t shared)
{
    bnp_partition *partition = &chain->partition;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const double *part = bnp_partition_part(partition, group, shared);
        if (part != NULL) {
            int32_t own;
            BNP_TRY(bnp_partition_open(partition, bnp_own_urn(group), &own));
            bnp_move_set_stats(chain, own, part);
            BNP_TRY(bnp_partition_move_part(partition, group, shared, own));
        }
    }
    bnp_partition_close(partition, shared);
    return BNP_OK;
}

static bnp_status unshare(bnp_chain *chain, bnp_anchor anchor)
{
    const bnp_partition *partition = &chain->partition;
    bnp_change_add_clusters(bnp_move_begin(chain), BNP_SHARED_URN, -1);
    double log_ratio = -bnp_cluster_score(chain, bnp_partition_stats(partition, anchor.slot));
    for (size_t group = 0; group < partition->n_groups; group++) {
        const double *part = bnp_partition_part(partition, group, anchor.slot);
        if (part != NULL) {
            log_ratio += stage_part(chain, group, part, -1);
        }
    }
    const double margin = charge_for_sharing(chain, anchor, bnp_move_margin(chain, log_ratio));
    return bnp_move_accept(chain, margin) ? commit_unshare(chain, anchor.slot) : BNP_OK;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    BNP_TRY(bnp_chain_reserve_slots(chain));
    const bnp_anchor anchor = bnp_anchor_part(chain, settings);
    const bnp_cluster *cluster = &chain->partition.clusters[anchor.slot];
    if (cluster->owner != BNP_SHARED_URN) {
        return share(chain, anchor);
    }
    return cluster->n_groups > 1 ? unshare(chain, anchor) : BNP_OK;
}

static void plan(bnp_workload load, double *settings)
{
    bnp_urns_plan_move(load, fmax(0.25, fmax(bnp_affordable_moves(load), 1) / load.n_groups),
                       settings);
}

const bnp_move bnp_urns_share = {
    bnp_chain_can_cross, run, true, {"shares", "even_anchors"}, .plan = plan};
