/* Redraws the urn of every cluster whose rows all come from one group. Given u these choices are
 * independent, so this is a Gibbs step. It shifts small clusters, and large ones only while their
 * group has the shared urn to itself. */
#include <math.h>

#include "mixture/urns/urns.h"

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const double hopeless = 40; /* log odds beyond the resolution of a uniform */
    bnp_partition *partition = &chain->partition;
    const bnp_urns *urns = bnp_urns_of(chain);
    for (size_t group = 0; group < partition->n_groups; group++) {
        const bnp_group *members = &partition->groups[group];
        const double log_gap =
            urns->latents[BNP_SHARED_URN].log_r - urns->latents[bnp_own_urn(group)].log_r;
        for (size_t part = 0; part < members->n_parts; part++) {
            const int32_t slot = members->part_slots[part];
            if (partition->clusters[slot].n_groups > 1) {
                continue;
            }
            const double log_own_odds =
                urns->log_z - urns->log_not_z +
                (bnp_partition_size(partition, slot) - urns->levy->sigma) * log_gap;
            const bool shared = log_own_odds < hopeless &&
                                bnp_rng_uniform(&chain->rng) * (1 + exp(log_own_odds)) < 1;
            if (shared != (partition->clusters[slot].owner == BNP_SHARED_URN)) {
                bnp_partition_switch_owner(partition, slot);
            }
        }
    }
    return BNP_OK;
}

static void plan(bnp_workload load, double *settings)
{
    (void)load;
    *settings = 1;
}

const bnp_move bnp_urns_flip = {bnp_chain_has_both_owners, run, true, {"urn_flips"}, .plan = plan};
