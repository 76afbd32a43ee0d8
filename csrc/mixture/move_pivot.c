/* Tests the proposals of pivots.h as reversible jumps (Green, 1995), with the pool's allocation
 * summed out. This leaves invariant the same law as the trajectories of glide.c. */
#include "mixture/chain.h"
#include "mixture/pivots.h"
#include "random/variates.h"

/* `log_law` is that of the present sketch, or NaN until a proposal needs it. */
static bnp_status test_proposal(bnp_chain *chain, double log_ratio, double *log_law)
{
    bnp_sketch *before = &chain->scratch.sketch;
    const bnp_sketch *after = &chain->scratch.proposed_sketch;
    if (isnan(*log_law)) {
        BNP_TRY(bnp_sketch_log_law(before, chain, log_law));
    }
    double proposed;
    bnp_sketch_write(after, chain);
    BNP_TRY(bnp_sketch_log_law(after, chain, &proposed));
    const double margin = proposed - *log_law + log_ratio - bnp_random_log_uniform(&chain->rng);
    if (isfinite(margin) && margin > 0) {
        *log_law = proposed;
        bnp_sketch_copy(before, after);
        bnp_sketch_link(before);
    } else {
        bnp_sketch_write(before, chain);
    }
    return BNP_OK;
}

bnp_status bnp_chain_pivot(bnp_chain *chain, double attempts_per_bump)
{
    bnp_sketch *before = &chain->scratch.sketch;
    bnp_sketch *after = &chain->scratch.proposed_sketch;
    BNP_TRY(bnp_sketch_read(before, chain));
    BNP_TRY(bnp_sketch_read(after, chain));
    bnp_sketch_link(before);
    double log_law = NAN;
    /* No pivot changes the number of bumps, so the number of attempts may depend on it. */
    for (size_t left = (size_t)ceil(attempts_per_bump * (double)before->count); left > 0; left--) {
        bnp_link chosen = {.bump = bnp_rng_index(&chain->rng, before->count)};
        chosen.group = bnp_rng_index(&chain->rng, before->n_groups);
        bnp_sketch_copy(after, before);
        const bool shifting = bnp_rng_uniform(&chain->rng) < chain->schedule.shifts;
        const double log_ratio =
            (shifting ? bnp_propose_shift : bnp_propose_handover)(before, after, chosen);
        chain->work += 50 + 3 * (double)(before->count * before->n_groups);
        if (isfinite(log_ratio) && bnp_sketch_is_valid(after)) {
            BNP_TRY(test_proposal(chain, log_ratio, &log_law));
        }
    }
    return BNP_OK;
}
