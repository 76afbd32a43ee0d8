/* Evaluates the random densities of recorded draws. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "process/urns.h"
#include "summaries/measure.h"

/* One urn's density before normalising. */
typedef struct {
    double *values;
    double weight;
} urn_curve;

typedef struct {
    bnp_measure_reader reader;
    const bnp_simd *simd;
    bnp_part part;
    bnp_rows points;
    double *log_density; /* scratch */
    double *predictive;  /* the current draw's prior predictive */
    urn_curve shared, own;
    urn_curve *target;
} evaluator;

static void add_atom(void *context, double weight, const double *atom, bool shared)
{
    evaluator *self = context;
    self->target->weight += weight;
    if (self->part == BNP_PART_ALL || (self->part == BNP_PART_SHARED) == shared) {
        self->reader.kernel->log_density(self->simd, atom, self->points, self->log_density);
        self->simd->add_exp(self->log_density, self->points.count, weight, self->target->values);
    }
}

static void evaluate_urn(evaluator *self, size_t urn, urn_curve *curve)
{
    memset(curve->values, 0, bnp_padded(self->points.count) * sizeof *curve->values);
    curve->weight = 0;
    self->target = curve;
    const double dust = bnp_measure_reader_visit(&self->reader, urn, add_atom, self);
    curve->weight += dust;
    for (size_t i = 0; self->part != BNP_PART_SHARED && i < self->points.count; i++) {
        curve->values[i] += dust * self->predictive[i];
    }
}

/* Writes one value every `stride` entries of `out`. */
static void evaluate_draw(evaluator *self, const bnp_density_query *query, size_t stride,
                          double *out)
{
    const bnp_measure_reader *reader = &self->reader;
    reader->kernel->log_prior_predictive(self->simd, reader->base, self->points, self->predictive);
    self->simd->exp(self->predictive, self->points.count);
    evaluate_urn(self, BNP_SHARED_URN, &self->shared);
    for (size_t group = query->first_group; group < query->first_group + query->n_groups; group++) {
        evaluate_urn(self, bnp_own_urn(group), &self->own);
        const double share = reader->groups[group * BNP_GROUP_COLUMNS + BNP_GROUP_SHARE];
        const double normaliser = 1 / (self->own.weight + share * self->shared.weight);
        for (size_t i = 0; i < self->points.count; i++, out += stride) {
            *out = (self->own.values[i] + share * self->shared.values[i]) * normaliser;
        }
    }
}

static bnp_status evaluate_draws(evaluator *self, const bnp_density_query *query, double *out)
{
    const size_t length = bnp_padded(query->n_points);
    double *buffer = NULL;
    BNP_TRY(BNP_ALLOCATE(buffer, 5 * length));
    for (size_t i = 0; i < query->n_points; i++) {
        buffer[i] = fmax(-BNP_LARGEST_VALUE, fmin(query->points[i], BNP_LARGEST_VALUE));
    }
    self->points = (bnp_rows){buffer, query->n_points};
    self->log_density = buffer + length;
    self->predictive = buffer + 2 * length;
    self->shared.values = buffer + 3 * length;
    self->own.values = buffer + 4 * length;
    while (bnp_measure_reader_next(&self->reader)) {
        evaluate_draw(self, query, self->reader.draws->n_draws, out++);
    }
    bnp_memory_free(buffer);
    return BNP_OK;
}

bnp_status bnp_draws_density(const bnp_draws *draws, const bnp_density_query *query, double *out)
{
    evaluator self = {.simd = bnp_simd_select(query->instruction_set), .part = query->part};
    if (self.simd == NULL) {
        return BNP_ERROR_INSTRUCTION_SET;
    }
    if (query->first_group > draws->n_groups ||
        query->n_groups > draws->n_groups - query->first_group) {
        return BNP_ERROR_ARGUMENT;
    }
    BNP_TRY(bnp_measure_reader_init(&self.reader, draws, query->kernel));
    const bnp_status status = evaluate_draws(&self, query, out);
    bnp_measure_reader_free(&self.reader);
    return status;
}
