/* Harmonic means by Pareto-smoothed importance sampling. */
#include <math.h>

#include "base/memory.h"
#include "base/sort.h"
#include "simd/simd.h"

enum {
    SHORTEST_TAIL = 5,
    MOST_CANDIDATES = 200,
};

typedef struct {
    const bnp_simd *simd;
    bnp_arena arena;
    size_t n_draws, n_tail;
    double *weights, *excesses, *logs;
    uint32_t *order;
    uint64_t *sort_space;
} smoother;

/* The generalized Pareto shape that best fits the excesses, given minus its ratio to the scale. */
static double shape_at(const smoother *self, double theta)
{
    for (size_t i = 0; i < self->n_tail; i++) {
        self->logs[i] = 1 - theta * self->excesses[i];
    }
    self->simd->log(self->logs, self->n_tail);
    return self->simd->sum(self->logs, self->n_tail) / (double)self->n_tail;
}

/* Zhang and Stephens's (2009) posterior mean of that ratio. */
static double fit_ratio(const smoother *self, double quartile)
{
    const double n = (double)self->n_tail;
    const size_t count = bnp_min_size(30 + (size_t)sqrt(n), MOST_CANDIDATES);
    double thetas[MOST_CANDIDATES];
    double profiles[MOST_CANDIDATES];
    double best = -INFINITY;
    for (size_t j = 0; j < count; j++) {
        thetas[j] = 1 / self->excesses[self->n_tail - 1] +
                    (1 - sqrt((double)count / ((double)j + 0.5))) / (3 * quartile);
        const double shape = shape_at(self, thetas[j]);
        profiles[j] = shape != 0 ? n * (log(-thetas[j] / shape) - shape - 1) : -INFINITY;
        best = fmax(best, profiles[j]);
    }
    double total = 0;
    double sum = 0;
    for (size_t j = 0; j < count; j++) {
        const double weight = exp(profiles[j] - best);
        total += weight;
        sum += weight * thetas[j];
    }
    return sum / total;
}

typedef struct {
    double shape;
    double added_terms; /* to the sum of weight / raw weight */
} smoothing;

/* Replaces the largest weights, of which the very largest is 1, by quantiles of their fit. */
static smoothing smooth_tail(const smoother *self)
{
    const double n = (double)self->n_tail;
    const uint32_t *tail = self->order + self->n_draws - self->n_tail;
    bnp_argsort(self->weights, self->n_draws, self->order, self->sort_space);
    const double threshold = self->weights[tail[-1]];
    for (size_t i = 0; i < self->n_tail; i++) {
        self->excesses[i] = self->weights[tail[i]] - threshold;
    }
    const double quartile = self->excesses[(size_t)(n / 4 + 0.5) - 1];
    /* A flat tail is harmless. A lone spike is not, and would overflow the ratios below. */
    if (!(threshold > 1e-280 && quartile > 0)) {
        return (smoothing){.shape = threshold > 1e-3 ? 0 : INFINITY};
    }
    const double theta = fit_ratio(self, quartile);
    const double raw_shape = shape_at(self, theta);
    smoothing result = {.shape = (n * raw_shape + 5) / (n + 10)}; /* a weak prior at 1/2 */
    for (size_t i = 0; i < self->n_tail; i++) {
        const double stretch = expm1(-result.shape * log1p(-((double)i + 0.5) / n)) / result.shape;
        const double smoothed = fmin(threshold - raw_shape / theta * stretch, 1);
        result.added_terms += smoothed / self->weights[tail[i]] - 1;
        self->weights[tail[i]] = smoothed;
    }
    return result;
}

static double log_harmonic_mean(const smoother *self, const double *values, size_t stride,
                                double *shape)
{
    double lowest = INFINITY;
    for (size_t i = 0; i < self->n_draws; i++) {
        self->weights[i] = values[i * stride];
        lowest = self->weights[i] < lowest ? self->weights[i] : lowest;
    }
    for (size_t i = 0; i < self->n_draws; i++) { /* the lowest may be minus infinity */
        const double log_weight = self->weights[i] == lowest ? 0 : lowest - self->weights[i];
        self->weights[i] = log_weight > -1000 ? log_weight : -1000;
    }
    self->simd->exp(self->weights, self->n_draws);
    const smoothing tail =
        self->n_tail >= SHORTEST_TAIL ? smooth_tail(self) : (smoothing){.shape = INFINITY};
    const double total = self->simd->sum(self->weights, self->n_draws);
    *shape = tail.shape;
    return lowest + log(((double)self->n_draws + tail.added_terms) / total);
}

static bnp_status allocate(smoother *self)
{
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->weights, bnp_padded(self->n_draws)));
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->excesses, self->n_tail));
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->logs, bnp_padded(self->n_tail)));
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->order, self->n_draws));
    return BNP_ALLOCATE_IN(&self->arena, self->sort_space, 2 * self->n_draws);
}

bnp_status bnp_pareto_harmonic_means(const double *log_likelihood, size_t n_draws, size_t n_rows,
                                     double *log_means, double *shapes)
{
    BNP_REQUIRE(bnp_is_array(log_likelihood, n_rows) && log_means && shapes);
    BNP_REQUIRE(n_draws > 0 && n_draws <= UINT32_MAX);
    for (size_t i = 0; i < n_draws * n_rows; i++) {
        BNP_REQUIRE(log_likelihood[i] < INFINITY);
    }
    smoother self = {
        .simd = bnp_simd_select(NULL),
        .n_draws = n_draws,
        .n_tail = (size_t)ceil(fmin((double)n_draws / 5, 3 * sqrt((double)n_draws))),
    };
    const bnp_status status = allocate(&self);
    for (size_t row = 0; status == BNP_OK && row < n_rows; row++) {
        log_means[row] = log_harmonic_mean(&self, log_likelihood + row, n_rows, shapes + row);
    }
    bnp_arena_free(&self.arena);
    return status;
}
