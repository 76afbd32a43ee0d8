#include "hazard_scenarios.h"

#include <math.h>

static const size_t sizes[] = {8, 2, 4};
static const double times[] = {0.05, 0.2, 0.2, 0.45, 0.6, 0.9, 0, 1, /* group 0 */
                               0.4,  0.7,                            /* has no events */
                               0.1,  0.2, 0.5, 0.8};
static const uint8_t events[] = {1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1};
static const double entries[LENGTH(times)] = {[4] = 0.3};
const bnp_hazard_data hazard_data = {3, sizes, times, events, entries};
const bnp_hazard_kernel hazard_kernels[N_HAZARD_KERNELS] = {
    {BNP_HAZARD_ADAPTIVE, 2, 0, 0, 0.1, 1, 0.2, 0},  {BNP_HAZARD_BOX, 3, -0.1, 1.1, 0, 0.2, 0, 0},
    {BNP_HAZARD_INCREASING, 1, -0.2, 1, 0, 0, 0, 0}, {BNP_HAZARD_DECREASING, 1, 0, 1.2, 0, 0, 0, 0},
    {BNP_HAZARD_DECAYING, 1, -0.5, 1, 0, 0, 0, 200},
};

bnp_hazard_model hazard_model(size_t kernel)
{
    return (bnp_hazard_model){learnt(1, 1), learnt(1, 3), learnt(4, 1), learnt(2, 1),
                              hazard_kernels[kernel]};
}

bnp_hazard_target *hazard_target_of(bnp_hazard_model model)
{
    bnp_hazard_target *target = NULL;
    CHECK(bnp_hazard_target_create(&model, &hazard_data, &target) == BNP_OK);
    return target;
}

bnp_hazard_chain *hazard_chain_at(const bnp_hazard_target *target, uint64_t seed, uint64_t sweeps)
{
    bnp_hazard_chain *chain = NULL;
    const bnp_hazard_chain_options options = {.seed = seed, .start_shared = seed % 2};
    CHECK(bnp_hazard_chain_create(target, &options, &chain) == BNP_OK);
    CHECK(bnp_hazard_chain_advance(chain, sweeps, INFINITY, 1, NULL) == BNP_OK);
    return chain;
}
