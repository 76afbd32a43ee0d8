/* Attaches an own cluster to a random cluster of the shared urn that has no rows of its group. The
 * reverse detaches one group's rows from a cluster that several groups share. */
#include <math.h>

#include "mixture/urns/urns.h"

static int32_t random_shared_cluster(bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    int32_t slot = partition->heads[BNP_SHARED_URN];
    for (size_t steps = bnp_rng_index(&chain->rng, partition->occupancy.clusters[BNP_SHARED_URN]);
         steps > 0; steps--) {
        slot = partition->clusters[slot].next;
    }
    return slot;
}

/* Tests attaching `part` to `others` (direction 1), or detaching it from `whole` (direction -1). */
static bool accepts(bnp_chain *chain, size_t group, const double *part, const double *others,
                    const double *whole, double direction)
{
    const double n_hosts = (double)chain->partition.occupancy.clusters[BNP_SHARED_URN];
    const double gain = bnp_cluster_score(chain, whole) - bnp_cluster_score(chain, part) -
                        bnp_cluster_score(chain, others);
    bnp_change *change = bnp_move_begin(chain);
    bnp_change_add_clusters(change, bnp_own_urn(group), -direction);
    bnp_change_share_rows(change, group, direction * part[0]);
    return bnp_move_accept(chain, bnp_move_margin(chain, direction * (gain + log(n_hosts))));
}

static bnp_status attach(bnp_chain *chain, bnp_anchor anchor)
{
    bnp_partition *partition = &chain->partition;
    const int32_t host = random_shared_cluster(chain);
    if (host == BNP_NO_SLOT || bnp_partition_part(partition, anchor.group, host) != NULL) {
        return BNP_OK;
    }
    const double *part = bnp_partition_stats(partition, anchor.slot);
    const double *others = bnp_partition_stats(partition, host);
    double *whole = bnp_move_copy_stats(chain, 0, others);
    chain->kernel->combine(chain->kernel, whole, part, 1);
    if (accepts(chain, anchor.group, part, others, whole, 1)) {
        bnp_move_set_stats(chain, host, whole);
        BNP_TRY(bnp_partition_move_part(partition, anchor.group, anchor.slot, host));
        bnp_partition_close(partition, anchor.slot);
    }
    return BNP_OK;
}

static bnp_status detach(bnp_chain *chain, bnp_anchor anchor)
{
    bnp_partition *partition = &chain->partition;
    const double *part = bnp_partition_part(partition, anchor.group, anchor.slot);
    const double *whole = bnp_partition_stats(partition, anchor.slot);
    double *others = bnp_move_copy_stats(chain, 0, whole);
    chain->kernel->combine(chain->kernel, others, part, -1);
    if (!accepts(chain, anchor.group, part, others, whole, -1)) {
        return BNP_OK;
    }
    int32_t own;
    BNP_TRY(bnp_partition_open(partition, bnp_own_urn(anchor.group), &own));
    bnp_move_set_stats(chain, own, part);
    bnp_move_set_stats(chain, anchor.slot, others);
    return bnp_partition_move_part(partition, anchor.group, anchor.slot, own);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    const bnp_anchor anchor = bnp_anchor_part(chain, settings);
    const bnp_cluster *cluster = &chain->partition.clusters[anchor.slot];
    if (cluster->owner != BNP_SHARED_URN) {
        return attach(chain, anchor);
    }
    return cluster->n_groups > 1 ? detach(chain, anchor) : BNP_OK;
}

static void plan(bnp_workload load, double *settings)
{
    bnp_urns_plan_move(load, fmax(bnp_affordable_moves(load), 0.2 * load.n_groups), settings);
}

const bnp_move bnp_urns_attach = {
    bnp_chain_can_cross, run, true, {"attachments", "even_anchors"}, .plan = plan};
