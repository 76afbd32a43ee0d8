/* Which atom each given row is in. Given a draw's random measure, rows choose independently. */
#include <string.h>

#include "summaries/terms.h"

typedef struct {
    bnp_wide_rng rng;
    size_t own_offset, next_offset; /* keep apart the numbers of groups' own unoccupied atoms */
    int32_t *out;
} labeller;

static int32_t label_of(const bnp_measure *measure, const labeller *self, size_t component)
{
    if (component == bnp_measure_n_components(measure)) {
        return -1;
    }
    const size_t position = bnp_measure_component(measure, component).position;
    const size_t offset = component < measure->common.count ? 0 : self->own_offset;
    return (int32_t)(position != SIZE_MAX ? position : measure->n_atoms + offset + component);
}

static bnp_status label_tile(bnp_terms *terms, void *context)
{
    labeller *self = context;
    const bnp_measure *measure = terms->measure;
    if (terms->starts_group) {
        self->own_offset = terms->first_row == 0 ? 0 : self->next_offset;
        self->next_offset = self->own_offset + measure->own.count;
    }
    int32_t picks[BNP_TILE];
    measure->kernel.simd->uniforms(&self->rng, terms->n_rows, terms->scratch);
    measure->kernel.simd->pick_columns(&terms->columns, terms->n_rows, terms->scratch, picks,
                                       terms->totals);
    int32_t *out = self->out + measure->draw * terms->query->n_rows + terms->first_row;
    for (size_t i = 0; i < terms->n_rows; i++) {
        out[i] = label_of(measure, self, (size_t)picks[i]);
    }
    return BNP_OK;
}

bnp_status bnp_posterior_labels(const bnp_posterior *posterior, const bnp_row_query *query,
                                uint64_t seed, int32_t *out)
{
    BNP_REQUIRE(bnp_terms_can_read(query) && out);
    for (size_t i = 1; i < query->n_rows; i++) {
        BNP_REQUIRE(query->groups[i] >= query->groups[i - 1]);
    }
    bnp_rng source;
    labeller self = {0};
    self.out = out;
    bnp_rng_seed(&source, seed, 0);
    bnp_wide_rng_seed(&self.rng, &source);
    return bnp_terms_for_each_tile(posterior, query, BNP_FOR_LABELS, label_tile, &self);
}

typedef struct {
    const bnp_affinity *affinity;
    double *sums; /* [n_clusters][stride] */
    size_t stride;
} assigner;

/* Turns each column into its component's probability, less its weight. */
static void normalise_columns(bnp_terms *terms)
{
    const bnp_simd *simd = terms->measure->kernel.simd;
    const size_t n = terms->n_rows;
    memset(terms->totals, 0, bnp_padded(n) * sizeof(double));
    for (size_t j = 0; j < terms->columns.count; j++) {
        simd->exp(bnp_terms_column(terms, j), n);
        simd->add_scaled(bnp_terms_column(terms, j), n, terms->columns.weights[j], terms->totals);
    }
    for (size_t i = 0; i < n; i++) {
        terms->totals[i] = 1 / terms->totals[i];
    }
    for (size_t j = 0; j < terms->columns.count; j++) {
        double *restrict column = bnp_terms_column(terms, j);
        for (size_t i = 0; i < n; i++) {
            column[i] *= terms->totals[i];
        }
        /* The padding will be added to the sums of the next tile's rows. */
        memset(column + n, 0, (bnp_padded(n) - n) * sizeof *column);
    }
}

static bnp_status assign_tile(bnp_terms *terms, void *context)
{
    const assigner *self = context;
    const bnp_measure *measure = terms->measure;
    const bnp_affinity *affinity = self->affinity;
    normalise_columns(terms);
    for (size_t j = 0; j + 1 < terms->columns.count; j++) {
        const size_t position = bnp_measure_component(measure, j).position;
        if (position == SIZE_MAX) {
            continue;
        }
        const size_t *range = affinity->starts + measure->first_atom + position;
        BNP_REQUIRE(range[0] <= range[1] && range[1] <= affinity->starts[measure->draws->n_atoms]);
        for (size_t i = range[0]; i < range[1]; i++) {
            BNP_REQUIRE(affinity->clusters[i] < affinity->n_clusters && affinity->shares[i] >= 0 &&
                        affinity->shares[i] <= 1);
            measure->kernel.simd->add_scaled(bnp_terms_column(terms, j), terms->n_rows,
                                             terms->columns.weights[j] * affinity->shares[i],
                                             self->sums + affinity->clusters[i] * self->stride +
                                                 terms->first_row);
        }
    }
    return BNP_OK;
}

/* Its entries are checked as they are read. */
static bool is_affinity(const bnp_affinity *affinity, size_t n_atoms)
{
    return affinity->n_clusters <= INT32_MAX && bnp_is_array(affinity->starts, n_atoms) &&
           affinity->starts != NULL &&
           bnp_is_array(affinity->clusters, affinity->starts[n_atoms]) &&
           bnp_is_array(affinity->shares, affinity->starts[n_atoms]);
}

bnp_status bnp_posterior_membership(const bnp_posterior *posterior, const bnp_row_query *query,
                                    const bnp_affinity *affinity, double *out)
{
    BNP_REQUIRE(bnp_terms_can_read(query) && posterior && posterior->draws &&
                posterior->draws->n_draws > 0 && affinity && out);
    BNP_REQUIRE(is_affinity(affinity, posterior->draws->n_atoms) && query->n_rows <= INT32_MAX);
    assigner self = {.affinity = affinity, .stride = bnp_padded(query->n_rows) + BNP_PADDING};
    BNP_TRY(BNP_ALLOCATE(self.sums, affinity->n_clusters * self.stride));
    const bnp_status status =
        bnp_terms_for_each_tile(posterior, query, BNP_FOR_CURVES, assign_tile, &self);
    for (size_t k = 0; status == BNP_OK && k < affinity->n_clusters; k++) {
        for (size_t i = 0; i < query->n_rows; i++) {
            *out++ = self.sums[k * self.stride + i] / (double)posterior->draws->n_draws;
        }
    }
    bnp_memory_free(self.sums);
    return status;
}
