#include "hazard/intervals.h"

#include "base/sort.h"
#include "random/variates.h"

static void list_intervals(bnp_intervals *intervals, const bnp_time_list *uppers,
                           const bnp_hazard_data *data, double rate)
{
    const size_t first = intervals->count;
    for (size_t i = uppers->first_subject; i < uppers->first_subject + uppers->size; i++) {
        const size_t n = intervals->count;
        if (data->events[i] != 0) {
            intervals->lowers[n] = bnp_clock(rate, data->lowers[i]);
            intervals->uppers[n] = bnp_clock(rate, data->times[i]);
            intervals->count += n == first || intervals->lowers[n] != intervals->lowers[n - 1] ||
                                intervals->uppers[n] != intervals->uppers[n - 1];
            intervals->sizes[intervals->count - 1]++;
        }
    }
    double least = INFINITY;
    for (size_t j = intervals->count; j-- > first;) {
        intervals->least_lowers[j] = least = fmin(least, intervals->lowers[j]);
    }
}

bnp_status bnp_intervals_init(bnp_hazard_target *target, const bnp_hazard_data *data)
{
    bnp_intervals *intervals = &target->intervals;
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, intervals->firsts, target->n_groups + 1));
    double **columns[] = {&intervals->lowers, &intervals->uppers, &intervals->sizes,
                          &intervals->least_lowers};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        BNP_TRY(BNP_ALLOCATE_IN(&target->arena, *columns[i], target->n_shares + 1));
    }
    for (size_t group = 0; group < target->n_groups; group++) {
        list_intervals(intervals, &target->lists[group][BNP_LIST_UPPERS], data,
                       target->boxes.kernel.rate);
        intervals->firsts[group + 1] = intervals->count;
    }
    return BNP_OK;
}

bnp_range bnp_intervals_find(const bnp_intervals *intervals, size_t group, double start, double end)
{
    const size_t first = intervals->firsts[group];
    const size_t count = intervals->firsts[group + 1] - first;
    return (bnp_range){first + bnp_lower_bound(intervals->uppers + first, count, 1, start),
                       first + bnp_lower_bound(intervals->least_lowers + first, count, 1, end)};
}

bnp_status bnp_interval_hazard_init(bnp_interval_hazard *hazard, const bnp_hazard_target *target)
{
    const size_t length = target->intervals.count + BNP_PADDING;
    hazard->intervals = &target->intervals;
    BNP_TRY(BNP_ALLOCATE_IN(&hazard->arena, hazard->touched, target->n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&hazard->arena, hazard->counts, 7 * length));
    hazard->totals = hazard->counts + length;
    hazard->rises = hazard->totals + length;
    hazard->term_counts = hazard->rises + length;
    hazard->ratios = hazard->term_counts + length;
    hazard->lowers = hazard->ratios + length;
    hazard->uppers = hazard->lowers + length;
    memcpy(hazard->lowers, target->intervals.lowers, target->intervals.count * sizeof(double));
    memcpy(hazard->uppers, target->intervals.uppers, target->intervals.count * sizeof(double));
    return BNP_OK;
}

static inline double overlap(double start, double end, double lower, double upper)
{
    const double length = (end < upper ? end : upper) - (start > lower ? start : lower);
    return length > 0 ? length : 0;
}

void bnp_interval_hazard_add(bnp_interval_hazard *hazard, bnp_layer layer)
{
    const double *lowers = hazard->lowers;
    const double *uppers = hazard->uppers;
    double *restrict totals = hazard->totals;
    for (size_t j = layer.intervals.first; j < layer.intervals.end; j++) {
        totals[j] += layer.level * overlap(layer.start, layer.end, lowers[j], uppers[j]);
    }
}

bool bnp_interval_hazard_is_covered(const bnp_interval_hazard *hazard)
{
    bool is_covered = true;
    for (size_t j = 0; j < hazard->intervals->count; j++) {
        is_covered &= hazard->counts[j] == 0 || (hazard->counts[j] > 0 && hazard->totals[j] > 0);
    }
    return is_covered;
}

void bnp_interval_hazard_propose(bnp_interval_hazard *hazard, bnp_layer a, bnp_layer b)
{
    const bnp_range of_a = a.level != 0 ? a.intervals : b.intervals;
    const bnp_range of_b = b.level != 0 ? b.intervals : a.intervals;
    const size_t first = bnp_min_size(of_a.first, of_b.first);
    const size_t end = of_a.end > of_b.end ? of_a.end : of_b.end;
    if (first >= end) {
        return;
    }
    const double *lowers = hazard->lowers + first;
    const double *uppers = hazard->uppers + first;
    const double *totals = hazard->totals + first;
    double *restrict rises = hazard->rises + hazard->n_terms;
    double *restrict ratios = hazard->ratios + hazard->n_terms;
    for (size_t j = 0; j < end - first; j++) {
        rises[j] = a.level * overlap(a.start, a.end, lowers[j], uppers[j]) +
                   b.level * overlap(b.start, b.end, lowers[j], uppers[j]);
        ratios[j] = bnp_level_ratio(rises[j], totals[j]);
    }
    memcpy(hazard->term_counts + hazard->n_terms, hazard->counts + first,
           (end - first) * sizeof(double));
    hazard->touched[hazard->n_touched++] = (bnp_range){first, end};
    hazard->n_terms += end - first;
}

double bnp_interval_hazard_weigh(bnp_interval_hazard *hazard, const bnp_simd *simd)
{
    if (hazard->n_terms == 0) {
        return 0;
    }
    memset(hazard->term_counts + hazard->n_terms, 0, BNP_PADDING * sizeof(double));
    hazard->terms_visited += (double)hazard->n_terms;
    return simd->log_likelihood(hazard->term_counts, hazard->ratios, hazard->n_terms);
}

void bnp_interval_hazard_conclude(bnp_interval_hazard *hazard, bool is_accepted)
{
    const double *rises = hazard->rises;
    double *restrict totals = hazard->totals;
    for (size_t i = 0; is_accepted && i < hazard->n_touched; i++) {
        for (size_t j = hazard->touched[i].first; j < hazard->touched[i].end; j++) {
            totals[j] += *rises++;
        }
    }
    hazard->n_touched = hazard->n_terms = 0;
}

/* `sums` are the running totals of the layers' parts of the interval's hazard. */
static void allocate_interval(bnp_interval_hazard *hazard, const bnp_layers *layers, size_t j,
                              const double *sums, bnp_rng *rng)
{
    bnp_interval_claim *claims = hazard->claims.items;
    double left = hazard->counts[j];
    for (size_t k = layers->count; left > 0;) {
        double taken = 1;
        if (left > 4 * (double)k) {
            k--;
            const double chance = k > 0 ? 1 - sums[k - 1] / sums[k] : 1;
            taken = chance < 1 ? bnp_random_binomial(rng, left, chance) : left;
            claims[hazard->claims.count] =
                (bnp_interval_claim){layers->atoms[k], layers->group, j, taken};
        } else {
            const size_t pick = bnp_lower_bound(sums, k - 1, 1, bnp_rng_uniform(rng) * sums[k - 1]);
            claims[hazard->claims.count] =
                (bnp_interval_claim){layers->atoms[pick], layers->group, j, 1};
        }
        hazard->claims.count += taken > 0;
        left -= taken;
    }
}

bnp_status bnp_interval_hazard_allocate(bnp_interval_hazard *hazard, const bnp_layers *layers,
                                        bnp_rng *rng, bool *is_covered)
{
    const bnp_intervals *intervals = hazard->intervals;
    BNP_TRY(BNP_RESERVE(&hazard->arena, hazard->sums, layers->count + 1));
    double *restrict sums = hazard->sums.items;
    for (size_t j = intervals->firsts[layers->group]; j < intervals->firsts[layers->group + 1];
         j++) {
        if (hazard->counts[j] == 0) {
            continue;
        }
        double sum = 0;
        for (size_t k = 0; k < layers->count; k++) {
            sums[k] = layers->levels[k] * overlap(layers->starts[k], layers->ends[k],
                                                  hazard->lowers[j], hazard->uppers[j]);
        }
        for (size_t k = 0; k < layers->count; k++) {
            sums[k] = sum += sums[k];
        }
        if (!(sum > BNP_TINY_TOTAL * BNP_TINY_TOTAL && sum < INFINITY)) {
            *is_covered = false;
            return BNP_OK;
        }
        BNP_TRY(BNP_RESERVE(&hazard->arena, hazard->claims, 5 * layers->count + 1));
        allocate_interval(hazard, layers, j, sums, rng);
        hazard->terms_visited +=
            (double)layers->count + 5 * fmin(hazard->counts[j], 4 * (double)layers->count);
    }
    return BNP_OK;
}
