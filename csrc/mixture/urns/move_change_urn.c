/* Moves a cluster whose rows all come from one group between that group's urn and the shared one.
 * The same anchor row proposes the way back, so the proposal is symmetric. */
#include "mixture/urns/urns.h"

static bnp_status run(bnp_chain *chain, const double *settings)
{
    bnp_partition *partition = &chain->partition;
    const bnp_anchor anchor = bnp_anchor_part(chain, settings);
    const bnp_cluster *cluster = &partition->clusters[anchor.slot];
    if (cluster->n_groups > 1) {
        return BNP_OK;
    }
    const bool sharing = cluster->owner != BNP_SHARED_URN;
    const size_t urn = sharing ? BNP_SHARED_URN : bnp_own_urn(anchor.group);
    const double size = bnp_partition_size(partition, anchor.slot);

    bnp_change *change = bnp_move_begin(chain);
    bnp_change_add_clusters(change, cluster->owner, -1);
    bnp_change_add_clusters(change, urn, 1);
    bnp_change_share_rows(change, anchor.group, sharing ? size : -size);
    if (bnp_move_accept(chain, bnp_move_margin(chain, 0))) {
        bnp_partition_switch_owner(partition, anchor.slot);
    }
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return bnp_chain_is_by_rows(chain) && bnp_chain_has_both_owners(chain);
}

static void plan(bnp_workload load, double *settings)
{
    bnp_urns_plan_move(load, 0.25 * fmax(bnp_affordable_moves(load), 0.2 * load.n_groups),
                       settings);
}

const bnp_move bnp_urns_change_urn = {
    applies, run, true, {"urn_changes", "even_anchors"}, .plan = plan};
