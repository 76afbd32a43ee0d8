/* Moves a cluster whose rows all come from one group between that group's urn and the shared one.
 * The same anchor row proposes the way back, so the proposal is symmetric. */
#include "mixture/moves.h"

bnp_status bnp_move_change_urn(bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    const bnp_anchor anchor = bnp_anchor_part(chain);
    const bnp_cluster *cluster = &partition->clusters[anchor.slot];
    if (cluster->n_groups > 1) {
        return BNP_OK;
    }
    const bool sharing = cluster->urn != BNP_SHARED_URN;
    const size_t urn = sharing ? BNP_SHARED_URN : bnp_own_urn(anchor.group);
    const double size = bnp_partition_size(partition, anchor.slot);

    bnp_change *change = bnp_move_begin(chain);
    bnp_change_add_clusters(change, cluster->urn, -1);
    bnp_change_add_clusters(change, urn, 1);
    bnp_change_share_rows(change, anchor.group, sharing ? size : -size);
    if (bnp_move_accept(chain, bnp_move_margin(chain, 0))) {
        bnp_partition_switch_urn(partition, anchor.slot);
    }
    return BNP_OK;
}
