/* Splits each urn's infinitely many jumps into a finite part to hold and a rest to integrate out.
 *
 * Each jump is marked *persistent* with probability 1 - exp(-g jump). Finitely many are, so they
 * are all held with their atoms, occupied or not. An occupied cluster without the mark is
 * *transient*. The marks are auxiliary variables, drawn from their conditional law: nothing is
 * truncated. */
#include "mixture/chain.h"

static bnp_status mark_urn(bnp_chain *chain, size_t urn)
{
    bnp_partition *partition = &chain->partition;
    const bnp_marking *marking = &chain->marking;
    BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
        if (!bnp_marking_marks(marking, partition->clusters[slot].jump, &chain->rng)) {
            partition->clusters[slot].jump = BNP_TRANSIENT;
        }
    }
    for (size_t left = bnp_marking_draw_count(marking, chain->urns.rates[urn], &chain->rng);
         left > 0; left--) {
        int32_t slot;
        BNP_TRY(bnp_partition_open(partition, urn, &slot));
        partition->clusters[slot].jump = bnp_marking_draw_jump(marking, &chain->rng);
        chain->kernel->draw_atom(chain->kernel, chain->base, bnp_partition_empty_stats(partition),
                                 &chain->rng, bnp_partition_atom(partition, slot));
    }
    return BNP_OK;
}

bnp_status bnp_chain_mark(bnp_chain *chain, double reach)
{
    const bnp_urns *urns = &chain->urns;
    /* More empty atoms than rows would cost more than they save. The rate is bounded through r_0,
     * because g must not depend on anything that moves while the marks are held. */
    const double own_rate = bnp_urns_rate(urns, urns->log_z, urns->latents[BNP_SHARED_URN].log_r);
    const double rate = urns->rates[BNP_SHARED_URN] + (double)urns->n_groups * own_rate;
    chain->marking =
        bnp_marking_make(urns->sigma, reach, rate, 100 + (double)chain->partition.n_rows);
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        BNP_TRY(mark_urn(chain, urn));
    }
    return BNP_OK;
}
