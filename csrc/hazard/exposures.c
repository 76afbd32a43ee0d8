#include "hazard/target.h"

/* Returns the list's total weight. */
static double sum_tails(bnp_exposures *exposures, const bnp_time_list *list, const double *weights)
{
    const double rate = exposures->target->boxes.kernel.rate;
    double clock_sum = 0;
    double weight_sum = 0;
    for (size_t i = list->size; i-- > 0;) {
        const size_t subject = list->first_subject + (list->order != NULL ? list->order[i] : i);
        const double weight = weights != NULL ? weights[subject] : 1;
        clock_sum += weight * bnp_clock(rate, list->times[i]);
        weight_sum += weight;
        exposures->clock_sums[list->offset + i] = clock_sum;
        if (weights != NULL) {
            exposures->weight_sums[list->offset + i] = weight_sum;
        }
    }
    return weight_sum;
}

bnp_status bnp_exposures_build(bnp_exposures *exposures, const bnp_hazard_target *target,
                               const double *weights, bnp_arena *arena)
{
    exposures->target = target;
    BNP_TRY(BNP_ALLOCATE_IN(arena, exposures->largest, target->n_groups + 1));
    if (exposures->clock_sums == NULL) {
        BNP_TRY(BNP_ALLOCATE_IN(arena, exposures->clock_sums,
                                (weights != NULL ? 2 : 1) * target->n_slots));
        exposures->weight_sums = weights != NULL ? exposures->clock_sums + target->n_slots : NULL;
    }
    for (size_t group = 0; group < target->n_groups; group++) {
        const bnp_time_list *lists = target->lists[group];
        const double total_weight = sum_tails(exposures, &lists[BNP_LIST_EVENTS], weights) +
                                    sum_tails(exposures, &lists[BNP_LIST_CENSORINGS], weights);
        sum_tails(exposures, &lists[BNP_LIST_ENTRIES], weights);
        const double largest = total_weight * target->boxes.largest_area;
        exposures->largest[bnp_own_measure(group)] = largest;
        exposures->largest[BNP_SHARED_MEASURE] += largest;
    }
    bnp_exposures_tabulate(exposures);
    return BNP_OK;
}

/* The total weight of a list's subjects from `first` to before `end`. */
static inline double weight_between(const bnp_exposures *exposures, const bnp_time_list *list,
                                    size_t first, size_t end)
{
    const double *sums = exposures->weight_sums;
    return sums == NULL ? (double)(int64_t)(end - first)
                        : sums[list->offset + first] - sums[list->offset + end];
}

/* The clock's time within a box, summed over subjects who stay from 0 until the listed times. */
static inline double time_within(const bnp_exposures *exposures, const bnp_time_list *list,
                                 bnp_box box, const double *readings, bnp_span *span)
{
    const bnp_range inside =
        bnp_time_index_find(&list->index, list->times, list->size, box.start, box.end);
    *span = (bnp_span){(double)(int64_t)inside.first, (double)(int64_t)inside.end};
    const double *sums = exposures->clock_sums + list->offset;
    const double leavers = weight_between(exposures, list, inside.first, inside.end);
    const double stayers = weight_between(exposures, list, inside.end, list->size);
    return (sums[inside.first] - sums[inside.end]) - leavers * readings[0] +
           stayers * (readings[1] - readings[0]);
}

double bnp_exposure_of(const bnp_exposures *exposures, size_t measure, bnp_box box, bnp_span *spans)
{
    const bnp_hazard_target *target = exposures->target;
    const double rate = target->boxes.kernel.rate;
    const double readings[] = {bnp_clock(rate, box.start), bnp_clock(rate, box.end)};
    double total = 0;
    for (size_t i = 0; i < bnp_measure_n_groups(measure, target->n_groups); i++) {
        const bnp_time_list *lists = target->lists[bnp_measure_first_group(measure) + i];
        bnp_span others;
        total += time_within(exposures, &lists[BNP_LIST_EVENTS], box, readings, &spans[i]) +
                 time_within(exposures, &lists[BNP_LIST_CENSORINGS], box, readings, &others);
        if (lists[BNP_LIST_ENTRIES].size > 0) {
            total -= time_within(exposures, &lists[BNP_LIST_ENTRIES], box, readings, &others);
        }
    }
    return bnp_clamp(box.height * total, BNP_LEAST_EXPOSURE, INFINITY);
}
