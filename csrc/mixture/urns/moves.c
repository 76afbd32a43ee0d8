#include "base/special.h"
#include "mixture/urns/urns.h"

void bnp_urns_plan_move(bnp_workload load, double proposals, double *settings)
{
    settings[BNP_PROPOSALS] = proposals;
    settings[BNP_EVEN_ANCHORS] = load.relies_on_splits ? 0.5 : 0;
}

bnp_anchor bnp_anchor_part(bnp_chain *chain, const double *settings)
{
    const double chance = settings[BNP_EVEN_ANCHORS];
    if (chance == 0 || bnp_rng_uniform(&chain->rng) > chance) {
        return bnp_anchor_anywhere(chain);
    }
    const size_t group = bnp_rng_index(&chain->rng, chain->partition.n_groups);
    const bnp_group *members = &chain->partition.groups[group];
    return (bnp_anchor){.group = group,
                        .slot = members->part_slots[bnp_rng_index(&chain->rng, members->n_parts)]};
}

double bnp_cluster_score(const bnp_chain *chain, const double *stats)
{
    return bnp_log_rising(1 - chain->levy.sigma, stats[0] - 1) +
           chain->kernel->log_marginal(chain->kernel, chain->base, stats);
}

bnp_change *bnp_move_begin(bnp_chain *chain)
{
    bnp_change *change = &bnp_urn_state_of(chain)->change;
    bnp_change_clear(change);
    return change;
}

double bnp_move_margin(bnp_chain *chain, double log_ratio)
{
    bnp_change *change = &bnp_urn_state_of(chain)->change;
    log_ratio += bnp_change_propose(change, &chain->rng);
    chain->work += 50 + 3 * chain->kernel->cluster_cost + 200 * (double)change->n_listed;
    return log_ratio - bnp_random_log_uniform(&chain->rng);
}

bool bnp_move_accept(bnp_chain *chain, double margin)
{
    if (margin > 0) {
        bnp_change_accept(&bnp_urn_state_of(chain)->change);
    }
    return margin > 0;
}
