#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"
#include "random/slice.h"

bnp_status bnp_evidence_begin(bnp_chain *chain, size_t most, bnp_evidence *evidence)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t length = bnp_padded(most);
    BNP_TRY(BNP_RESERVE(&chain->arena, state->numbers, 4 * length));
    double *start = state->numbers.items;
    *evidence = (bnp_evidence){0, start, start + length, start + 2 * length, start + 3 * length, 0};
    return BNP_OK;
}

typedef struct {
    bnp_chain *chain;
    const bnp_scale_prior *prior;
    const bnp_evidence *evidence;
} scale_law;

static double log_law_of_log_scale(void *context, double log_value)
{
    const scale_law *law = context;
    const bnp_evidence *data = law->evidence;
    const bnp_simd *simd = law->chain->simd;
    const double log_prior = bnp_scale_log_prior(law->prior, log_value);
    if (log_prior == -INFINITY) {
        return log_prior;
    }
    const double variance = exp(2 * log_value);
    for (size_t i = 0; i < bnp_padded(data->count); i++) {
        data->totals[i] = data->noises[i] + variance;
    }
    const double log_determinant = simd->log_likelihood(data->counts, data->totals, data->count);
    simd->ratios(data->squares, data->count, data->totals);
    law->chain->work += 100 + 4 * (double)data->count;
    const double truncation =
        data->n_stretches > 0 ? data->n_stretches * bnp_log_mass_of_stretch(sqrt(variance)) : 0;
    return log_prior - truncation - 0.5 * (log_determinant + simd->sum(data->totals, data->count));
}

double bnp_scale_update(bnp_chain *chain, const bnp_scale_prior *prior, bnp_evidence *evidence,
                        double value)
{
    while (evidence->count % BNP_PADDING != 0) {
        bnp_evidence_add(evidence, 0, 1, 0);
    }
    const double width = 2 / sqrt(chain->simd->sum(evidence->counts, evidence->count));
    scale_law law = {chain, prior, evidence};
    return exp(bnp_slice_step(&chain->rng, log_law_of_log_scale, &law, log(value), width));
}
