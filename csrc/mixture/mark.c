/* Splits a measure's infinitely many jumps into a finite part to hold and a rest to integrate out.
 *
 * Each jump is marked *persistent* with probability 1 - exp(-g jump). Finitely many are, so they
 * are all held with their atoms, occupied or not. An occupied cluster without the mark is
 * *transient*. The marks are auxiliary variables, drawn from their conditional law: nothing is
 * truncated. */
#include "mixture/chain.h"

bnp_status bnp_chain_mark(bnp_chain *chain, size_t owner, double rate)
{
    bnp_partition *partition = &chain->partition;
    const bnp_marking *marking = &chain->marking;
    BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
        if (!bnp_marking_marks(marking, partition->clusters[slot].jump, &chain->rng)) {
            partition->clusters[slot].jump = BNP_TRANSIENT;
        }
    }
    for (size_t left = bnp_marking_draw_count(marking, rate, &chain->rng); left > 0; left--) {
        int32_t slot;
        BNP_TRY(bnp_partition_open(partition, owner, &slot));
        partition->clusters[slot].jump = bnp_marking_draw_jump(marking, &chain->rng);
        chain->kernel->draw_atom(chain->kernel, chain->base, bnp_partition_empty_stats(partition),
                                 &chain->rng, bnp_partition_atom(partition, slot));
    }
    return BNP_OK;
}
