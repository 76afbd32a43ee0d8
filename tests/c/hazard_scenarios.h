/* Models and data for the tests of whole hazard chains. */
#pragma once

#include "scenarios.h"

enum {
    N_HAZARD_KERNELS = 5
};

/* Three small groups, with ties, censoring and a late entry. */
extern const bnp_hazard_data hazard_data;
extern const bnp_hazard_kernel hazard_kernels[N_HAZARD_KERNELS];

/* With all that can be learnt. */
bnp_hazard_model hazard_model(size_t kernel);

bnp_hazard_target *hazard_target_of(bnp_hazard_model model);
bnp_hazard_chain *hazard_chain_at(const bnp_hazard_target *target, uint64_t seed, uint64_t sweeps);
