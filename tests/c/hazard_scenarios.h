/* Models and data for the tests of whole hazard chains. */
#pragma once

#include "scenarios.h"

enum {
    N_HAZARD_KERNELS = 6,
    N_HAZARD_GROUPS = 3,
    N_HAZARD_COVARIATES = 2,
};

enum hazard_form {
    HIERARCHY = 1,
    INTERVALS = 2,
    COVARIATES = 4,
    COMPETING = 8,
    N_HAZARD_FORMS = 16,
};

bnp_hazard_kernel hazard_kernel(size_t kernel);

/* With all that can be learnt. */
bnp_hazard_model hazard_model(size_t kernel, unsigned form);

/* Three small groups in test memory, with ties, censoring and late entries. */
bnp_hazard_data hazard_data(unsigned form, unsigned cause);

typedef struct {
    size_t count;
    bnp_hazard_target *targets[2];
} hazard_causes;

hazard_causes hazard_causes_of(bnp_hazard_model model, unsigned form);
hazard_causes only_cause(bnp_hazard_model model, bnp_hazard_data data);
void free_causes(hazard_causes causes);

bnp_status create_hazard_chain(const hazard_causes *causes, const bnp_hazard_chain_options *options,
                               bnp_hazard_chain **chain);
bnp_hazard_chain *hazard_chain_at(hazard_causes causes, uint64_t seed, uint64_t sweeps);
