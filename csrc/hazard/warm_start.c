/* Chooses a new chain's first state by running it on ever larger subsamples, without weights.
 *
 * Very many events keep large atoms in place, so a chain would keep the atoms of its arbitrary
 * start for thousands of sweeps. On a small subsample they move freely. No draw comes from a
 * subsample, and its sweeps are not counted. */
#include "hazard/chain.h"

enum {
    FEWEST_EVENTS = 250, /* per group, in the first sample */
    LEAST_FIRST_STRIDE = 4,
    SWEEPS_PER_SAMPLE = 400,
};

/* Bounds the time for which the caller cannot stop the chain. */
static const double most_work_per_sample = 5e7;

static bnp_status settle(bnp_hazard_chain *chain)
{
    const double until_work = chain->work + most_work_per_sample;
    BNP_TRY(bnp_hazard_add_small_cover(chain));
    for (int sweep = 0; sweep < SWEEPS_PER_SAMPLE && chain->work < until_work; sweep++) {
        BNP_TRY(bnp_hazard_sweep(chain));
    }
    return BNP_OK;
}

static bnp_status settle_on_sample(bnp_hazard_chain *chain, size_t stride)
{
    const bnp_hazard_target *whole = chain->target;
    const bnp_exposures *exposures = chain->exposures;
    bnp_hazard_target *sample = NULL;
    bnp_status status = bnp_hazard_target_subsample(whole, stride, &sample);
    if (status == BNP_OK) {
        chain->target = sample;
        chain->exposures = &sample->unweighted;
        status = settle(chain);
        chain->target = whole;
        chain->exposures = exposures;
        chain->sweeps = 0;
    }
    bnp_hazard_target_free(sample);
    return status;
}

bnp_status bnp_hazard_warm_start(bnp_hazard_chain *chain)
{
    const size_t first_stride = chain->target->n_events / chain->target->n_groups / FEWEST_EVENTS;
    if (first_stride < LEAST_FIRST_STRIDE) {
        return BNP_OK;
    }
    for (size_t stride = first_stride; stride >= 2; stride /= 2) {
        BNP_TRY(settle_on_sample(chain, stride));
    }
    return bnp_hazard_add_small_cover(chain);
}
