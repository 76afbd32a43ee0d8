/* Rank-normalised split R-hat and effective sample sizes, after Vehtari, Gelman, Simpson, Carpenter
 * and Buerkner (2021). */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/sort.h"
#include "base/special.h"
#include "simd/simd.h"

/* Each chain is cut in two halves, and an odd middle draw is dropped. */
typedef struct {
    const bnp_simd *simd;
    bnp_arena arena;
    size_t n_halves, length, count;
    double *values;  /* [n_halves][length] */
    double *series;  /* [n_halves][length] a transform of the values, and then its residuals */
    double *folded;  /* [count] distances from the median */
    double *scores;  /* [2 count] normal scores by twice the rank; NaN until needed */
    uint32_t *order; /* [2 count] of the values, and then of the distances */
    uint64_t *sort_scratch;
} workspace;

typedef struct {
    double within; /* the mean of the halves' variances */
    double total;  /* an estimate of the posterior variance that includes their disagreement */
} variances;

/* Blom's score of the rank in the middle of the sorted positions from `start` to before `end`. */
static double normal_score(workspace *space, size_t start, size_t end)
{
    const size_t index = start + end - 1;
    if (isnan(space->scores[index])) {
        const double rank = 0.5 * (double)index + 1;
        space->scores[index] = bnp_normal_quantile((rank - 0.375) / ((double)space->count + 0.25));
        space->scores[2 * space->count - 2 - index] = -space->scores[index];
    }
    return space->scores[index];
}

static void rank_normalise(workspace *space, const double *values, const uint32_t *order)
{
    for (size_t start = 0, end = 0; start < space->count; start = end) {
        do {
            end++;
        } while (end < space->count && values[order[end]] == values[order[start]]);
        const double score = normal_score(space, start, end);
        for (size_t i = start; i < end; i++) {
            space->series[order[i]] = score;
        }
    }
}

static double mean_of(const double *values, size_t count)
{
    /* About the first value, so that a constant has no rounding error. Four sums are faster. */
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        for (size_t k = 0; k < 4; k++) {
            sums[k] += values[i + k] - values[0];
        }
    }
    for (; i < count; i++) {
        sums[0] += values[i] - values[0];
    }
    return values[0] + (sums[0] + sums[1] + sums[2] + sums[3]) / (double)count;
}

/* Replaces the series by its residuals from each half's mean. */
static variances centre_halves(workspace *space)
{
    const double length = (double)space->length;
    double grand_mean = 0;
    double between = 0;
    for (size_t half = 0; half < space->n_halves; half++) {
        double *series = space->series + half * space->length;
        const double mean = mean_of(series, space->length);
        for (size_t i = 0; i < space->length; i++) {
            series[i] -= mean;
        }
        const double step = mean - grand_mean;
        grand_mean += step / (double)(half + 1);
        between += step * (mean - grand_mean);
    }
    const double biased =
        space->simd->dot(space->series, space->series, space->count) / (double)space->count;
    return (variances){biased * length / (length - 1),
                       biased + between / (double)(space->n_halves - 1)};
}

static double rhat_of(variances spread)
{
    return spread.total == 0 ? 1 : sqrt(spread.total / spread.within);
}

static double autocorrelation(const workspace *space, variances spread, size_t lag)
{
    double sum = 0;
    for (size_t half = 0; half < space->n_halves; half++) {
        const double *series = space->series + half * space->length;
        sum += space->simd->dot(series, series + lag, space->length - lag);
    }
    return 1 - (spread.within - sum / (double)space->count) / spread.total;
}

/* Sums pairs of autocorrelations while they are positive, made to decrease (Geyer, 1992). */
static double effective_size(const workspace *space, variances spread)
{
    const double count = (double)space->count;
    if (spread.total == 0) {
        return count;
    }
    double even = 1;
    double pair = even + autocorrelation(space, spread, 1);
    double ceiling = pair;
    double time = -1;
    for (size_t lag = 2; lag + 2 < space->length && pair > 0; lag += 2) {
        ceiling = fmin(ceiling, pair);
        time += 2 * ceiling;
        even = autocorrelation(space, spread, lag);
        pair = even + autocorrelation(space, spread, lag + 1);
    }
    time += pair >= 0 || even > 0 ? even : 0;
    return count / fmax(time, 1 / log10(count));
}

static double quantile_of(const workspace *space, double probability)
{
    const double position = probability * (double)(space->count - 1);
    const size_t below = (size_t)position;
    const double low = space->values[space->order[below]];
    return low + (position - (double)below) * (space->values[space->order[below + 1]] - low);
}

static double quantile_effective_size(workspace *space, double probability)
{
    const double quantile = quantile_of(space, probability);
    for (size_t i = 0; i < space->count; i++) {
        space->series[i] = space->values[i] <= quantile;
    }
    return effective_size(space, centre_halves(space));
}

/* The distances from the median need no second sort: merge the two sides, from the outside in. */
static double folded_rhat(workspace *space)
{
    const size_t count = space->count;
    const double median =
        0.5 * (space->values[space->order[count / 2 - 1]] + space->values[space->order[count / 2]]);
    for (size_t i = 0; i < count; i++) {
        space->folded[i] = fabs(space->values[i] - median);
    }
    uint32_t *folded_order = space->order + count;
    const uint32_t *low = space->order;
    const uint32_t *high = space->order + count - 1;
    for (size_t left = count; left > 0; left--) {
        const bool low_is_farther = space->folded[*low] > space->folded[*high];
        folded_order[left - 1] = low_is_farther ? *low : *high;
        low += low_is_farther;
        high -= !low_is_farther && left > 1;
    }
    rank_normalise(space, space->folded, folded_order);
    return rhat_of(centre_halves(space));
}

static bnp_diagnostic diagnose_trace(workspace *space, const double *trace, size_t n_draws)
{
    for (size_t half = 0; half < space->n_halves; half++) {
        const double *source = trace + half / 2 * n_draws + half % 2 * (n_draws - space->length);
        memcpy(space->values + half * space->length, source, space->length * sizeof *source);
    }
    bnp_argsort(space->values, space->count, space->order, space->sort_scratch);
    rank_normalise(space, space->values, space->order);
    const variances bulk = centre_halves(space);
    bnp_diagnostic result = {.ess_bulk = effective_size(space, bulk)};
    result.rhat = fmax(rhat_of(bulk), folded_rhat(space));
    result.ess_tail = quantile_effective_size(space, 0.05);
    result.ess_tail = fmin(result.ess_tail, quantile_effective_size(space, 0.95));
    return result;
}

static bnp_status init_workspace(workspace *space)
{
    BNP_TRY(BNP_ALLOCATE_IN(&space->arena, space->values, 5 * space->count));
    space->series = space->values + space->count;
    space->folded = space->series + space->count;
    space->scores = space->folded + space->count;
    for (size_t i = 0; i < 2 * space->count; i++) {
        space->scores[i] = NAN;
    }
    BNP_TRY(BNP_ALLOCATE_IN(&space->arena, space->order, 2 * space->count));
    return BNP_ALLOCATE_IN(&space->arena, space->sort_scratch, 2 * space->count);
}

bnp_status bnp_diagnose(const double *traces, size_t n_traces, size_t n_chains, size_t n_draws,
                        bnp_diagnostic *out)
{
    BNP_REQUIRE(bnp_is_array(traces, n_traces) && bnp_is_array(out, n_traces));
    BNP_REQUIRE(n_chains > 0 && n_draws >= 4 && n_draws <= UINT32_MAX / n_chains);
    workspace space = {
        .simd = bnp_simd_select(NULL), .n_halves = 2 * n_chains, .length = n_draws / 2};
    space.count = space.n_halves * space.length;
    const bnp_status status = init_workspace(&space);
    for (size_t trace = 0; status == BNP_OK && trace < n_traces; trace++) {
        out[trace] = diagnose_trace(&space, traces + trace * n_chains * n_draws, n_draws);
    }
    bnp_arena_free(&space.arena);
    return status;
}
