/* Simulates new rows from the random densities of recorded draws. */
#include "base/sort.h"
#include "summaries/measure.h"

typedef struct {
    const bnp_sample_query *query;
    bnp_rng rng;
    BNP_LIST(double) running_weights;
    double *out;
} simulator;

static bnp_status sum_weights(bnp_measure *measure, simulator *self)
{
    const size_t count = bnp_measure_n_components(measure);
    BNP_TRY(BNP_RESERVE(&measure->arena, self->running_weights, count + 1));
    double total = 0;
    for (size_t j = 0; j < count; j++) {
        self->running_weights.items[j] = total += bnp_measure_component(measure, j).probability;
    }
    return BNP_OK;
}

static const double *choose_atom(bnp_measure *measure, simulator *self)
{
    const size_t count = bnp_measure_n_components(measure);
    const size_t chosen =
        bnp_lower_bound(self->running_weights.items, count, 1, bnp_rng_uniform(&self->rng));
    if (chosen < count) {
        return bnp_measure_component(measure, chosen).atom;
    }
    measure->kernel.draw_atom(&measure->kernel, measure->remainder_base, measure->no_stats,
                              &self->rng, measure->atom);
    return measure->atom;
}

static bnp_status simulate_draw(bnp_measure *measure, void *context)
{
    simulator *self = context;
    const bnp_kernel *kernel = &measure->kernel;
    BNP_REQUIRE(bnp_is_array(self->out, self->query->counts[measure->draw]));
    BNP_TRY(bnp_measure_choose_group(measure, self->query->group));
    BNP_TRY(sum_weights(measure, self));
    for (size_t left = self->query->counts[measure->draw]; left > 0; left--) {
        kernel->draw_value(kernel, choose_atom(measure, self), &self->rng, self->out);
        self->out += kernel->dimension;
    }
    return BNP_OK;
}

bnp_status bnp_posterior_sample(const bnp_posterior *posterior, const bnp_sample_query *query,
                                double *out)
{
    BNP_REQUIRE(query && query->counts);
    simulator self = {.query = query};
    self.out = out;
    bnp_rng_seed(&self.rng, query->seed, 0);
    return bnp_for_each_draw(posterior, BNP_FOR_CURVES, NULL, simulate_draw, &self);
}
