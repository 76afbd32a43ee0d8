/* Proportional hazards. Given each subject's cumulative hazard at a risk of 1, the coefficients
 * have the posterior of a Poisson regression, which a short Hamiltonian trajectory (Neal, 2011)
 * draws from almost independently. */
#include <string.h>

#include "base/parameter.h"
#include "base/triangle.h"
#include "hazard/chain.h"
#include "random/variates.h"

enum {
    LEAPFROG_STEPS = 2
};

/* Sets the risks of a tile of subjects, and returns whether the prior allows them. */
static bool tile_risks(const bnp_covariates *covariates, const bnp_simd *simd,
                       const double *coefficients, size_t first, size_t n, double *risks)
{
    memset(risks, 0, bnp_padded(n) * sizeof *risks);
    for (size_t j = 0; j < covariates->count; j++) {
        simd->add_scaled(covariates->values + j * covariates->stride + first, n, coefficients[j],
                         risks);
    }
    if (!bnp_are_within(risks, n, BNP_WIDEST_LOG_RISK)) {
        return false;
    }
    simd->exp(risks, n);
    return true;
}

/* The precision is that of a constant hazard at the starting coefficients. */
static bool whiten(bnp_hazard_target *target, const bnp_hazard_data *data)
{
    const bnp_covariates *covariates = &target->covariates;
    const bnp_simd *simd = bnp_simd_select(NULL);
    double *precision = covariates->whitening;
    double total = BNP_LEAST_EXPOSURE;
    for (size_t first = 0; first < target->n_subjects; first += BNP_TILE) {
        const size_t n = bnp_min_size(BNP_TILE, target->n_subjects - first);
        double weights[BNP_TILE];
        double products[BNP_TILE];
        if (!tile_risks(covariates, simd, covariates->start, first, n, weights)) {
            return false;
        }
        for (size_t i = 0; i < n; i++) {
            weights[i] *= data->times[first + i] - (data->entries ? data->entries[first + i] : 0);
        }
        total += simd->sum(weights, n);
        const double *tile = covariates->values + first;
        for (size_t row = 0; row < covariates->count; row++) {
            for (size_t i = 0; i < n; i++) {
                products[i] = weights[i] * tile[row * covariates->stride + i];
            }
            for (size_t j = 0; j <= row; j++) {
                precision[bnp_packed(row, j)] +=
                    simd->dot(products, tile + j * covariates->stride, n);
            }
        }
    }
    for (size_t row = 0; row < covariates->count; row++) {
        for (size_t j = 0; j <= row; j++) {
            precision[bnp_packed(row, j)] *= (double)target->n_events / total;
        }
        precision[bnp_packed(row, row)] += 1;
    }
    bnp_cholesky(precision, covariates->count);
    bnp_triangle_invert(precision, covariates->count);
    return true;
}

bnp_status bnp_covariates_init(bnp_hazard_target *target, const bnp_hazard_data *data)
{
    bnp_covariates *covariates = &target->covariates;
    const size_t count = covariates->count = data->n_covariates;
    const size_t n = target->n_subjects;
    if (count == 0) {
        return BNP_OK;
    }
    BNP_REQUIRE(data->covariates != NULL && count <= BNP_MOST_COVARIATES);
    BNP_ENSURE(bnp_are_within(data->covariates, count * n, 1e12), BNP_ERROR_DATA);
    covariates->stride = bnp_padded(n);
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, covariates->values, count * covariates->stride));
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, covariates->start, 2 * count + bnp_packed_size(count)));
    covariates->event_sums = covariates->start + count;
    covariates->whitening = covariates->event_sums + count;
    for (size_t j = 0; j < count; j++) {
        const double *values = data->covariates + j * n;
        memcpy(covariates->values + j * covariates->stride, values, n * sizeof *values);
        covariates->start[j] = data->coefficients != NULL ? data->coefficients[j] : 0;
        for (size_t i = 0; i < n; i++) {
            covariates->event_sums[j] += data->events[i] != 0 ? values[i] : 0;
        }
    }
    return whiten(target, data) ? BNP_OK : BNP_ERROR_DATA;
}

bool bnp_hazard_set_risks(bnp_hazard_chain *chain)
{
    bool is_allowed = true;
    for (size_t first = 0; is_allowed && first < chain->target->n_subjects; first += BNP_TILE) {
        const size_t n = bnp_min_size(BNP_TILE, chain->target->n_subjects - first);
        is_allowed =
            tile_risks(&chain->target->covariates, chain->simd, chain->weights.coefficients, first,
                       n, chain->weights.risks + first);
    }
    return is_allowed;
}

/* The log density at `position`, whose risks it sets. The gradient is whitened. */
static double log_law(bnp_hazard_chain *chain, const double *hazards, const double *position,
                      double *gradient)
{
    const bnp_covariates *covariates = &chain->target->covariates;
    double law = 0;
    for (size_t j = 0; j < covariates->count; j++) {
        law += position[j] * (covariates->event_sums[j] - 0.5 * position[j]);
        gradient[j] = covariates->event_sums[j] - position[j];
    }
    for (size_t first = 0; first < chain->target->n_subjects; first += BNP_TILE) {
        const size_t n = bnp_min_size(BNP_TILE, chain->target->n_subjects - first);
        double *risks = chain->weights.risks + first;
        double expected[BNP_TILE];
        if (!tile_risks(covariates, chain->simd, position, first, n, risks)) {
            return -INFINITY;
        }
        for (size_t i = 0; i < n; i++) {
            expected[i] = risks[i] * hazards[first + i];
        }
        law -= chain->simd->sum(expected, n);
        for (size_t j = 0; j < covariates->count; j++) {
            gradient[j] -=
                chain->simd->dot(expected, covariates->values + j * covariates->stride + first, n);
        }
    }
    bnp_triangle_apply(covariates->whitening, covariates->count, gradient);
    chain->work += (double)chain->target->n_subjects * (3 + 0.6 * (double)covariates->count);
    return law;
}

/* A quarter turn of a standard normal's trajectory is best. Shorter steps suit many coefficients,
 * and a posterior that is far from normal. */
static double draw_step(bnp_hazard_chain *chain)
{
    const double shrinkage = bnp_rng_uniform(&chain->rng);
    const double most = fmin(0.85, 1.7 / pow((double)chain->target->covariates.count, 0.25));
    return most * exp(-3 * shrinkage * shrinkage * shrinkage * shrinkage);
}

void bnp_hazard_update_coefficients(bnp_hazard_chain *chain, const double *hazards)
{
    const bnp_covariates *covariates = &chain->target->covariates;
    const size_t count = covariates->count;
    double position[BNP_MOST_COVARIATES] = {0};
    double momentum[BNP_MOST_COVARIATES] = {0};
    double gradient[BNP_MOST_COVARIATES] = {0};
    for (size_t j = 0; j < count; j++) {
        position[j] = chain->weights.coefficients[j];
        momentum[j] = bnp_random_normal(&chain->rng);
    }
    const double step = draw_step(chain);
    double law = log_law(chain, hazards, position, gradient);
    const double threshold = law - 0.5 * chain->simd->dot(momentum, momentum, count) +
                             bnp_random_log_uniform(&chain->rng);
    for (int leap = 0; leap < LEAPFROG_STEPS && law > -INFINITY; leap++) {
        for (size_t row = 0; row < count; row++) {
            momentum[row] += 0.5 * step * gradient[row];
            for (size_t j = 0; j <= row; j++) {
                position[j] += step * covariates->whitening[bnp_packed(row, j)] * momentum[row];
            }
        }
        law = log_law(chain, hazards, position, gradient);
        for (size_t row = 0; row < count; row++) {
            momentum[row] += 0.5 * step * gradient[row];
        }
    }
    if (law - 0.5 * chain->simd->dot(momentum, momentum, count) > threshold) {
        memcpy(chain->weights.coefficients, position, count * sizeof *position);
    } else {
        bnp_hazard_set_risks(chain);
    }
}
