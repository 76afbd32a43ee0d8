#include "hazard/target.h"

/* `shares` are the group's. A subject leaves at the upper end of its interval with that share of
 * its weight, and at the lower end with the rest. */
static void sum_tails(bnp_exposures *exposures, const bnp_time_list *list, int kind,
                      const double *risks, const double *shares)
{
    const double rate = exposures->target->boxes.kernel.rate;
    double clock_sum = 0;
    double weight_sum = 0;
    for (size_t i = list->size; i-- > 0;) {
        const size_t subject = bnp_subject_at(list, i);
        double weight = risks != NULL ? risks[subject] : 1;
        if (shares != NULL && (kind == BNP_LIST_UPPERS || kind == BNP_LIST_LOWERS)) {
            const double share = shares[subject - list->first_subject];
            weight *= kind == BNP_LIST_UPPERS ? share : 1 - share;
        }
        exposures->clock_sums[list->offset + i] = clock_sum +=
            weight * bnp_clock(rate, list->times[i]);
        if (risks != NULL) {
            exposures->weight_sums[list->offset + i] = weight_sum += weight;
        }
    }
}

/* The total weight of a list's subjects from `first` to before `end`. */
static inline double weight_between(const bnp_exposures *exposures, const bnp_time_list *list,
                                    size_t first, size_t end)
{
    const double *sums = exposures->weight_sums;
    return sums == NULL ? (double)(int64_t)(end - first)
                        : sums[list->offset + first] - sums[list->offset + end];
}

static double largest_exposure(const bnp_exposures *exposures, const bnp_time_list *lists)
{
    const bnp_boxes *boxes = &exposures->target->boxes;
    double largest = BNP_LEAST_EXPOSURE;
    for (size_t i = 0; i < boxes->n_stretches; i++) {
        const double *ends = boxes->kernel.times + i;
        double at_risk = 0;
        for (const bnp_time_list *list = lists; list < lists + BNP_LISTS; list++) {
            const bnp_range inside =
                bnp_time_index_find(&list->index, list->times, list->size, ends[0], ends[1]);
            at_risk += list == lists + BNP_LIST_ENTRIES
                           ? -weight_between(exposures, list, inside.end, list->size)
                           : weight_between(exposures, list, inside.first, list->size);
        }
        largest = bnp_clamp(at_risk * boxes->areas[i], largest, INFINITY);
    }
    return largest;
}

bnp_status bnp_exposures_build(bnp_exposures *exposures, const bnp_hazard_target *target,
                               const double *risks, const double *shares, bnp_arena *arena)
{
    exposures->target = target;
    if (exposures->clock_sums == NULL) {
        BNP_TRY(BNP_ALLOCATE_IN(arena, exposures->largest, target->n_groups));
        BNP_TRY(BNP_ALLOCATE_IN(arena, exposures->clock_sums,
                                (risks != NULL ? 2 : 1) * target->n_slots));
        exposures->weight_sums = risks != NULL ? exposures->clock_sums + target->n_slots : NULL;
    }
    for (size_t group = 0; group < target->n_groups; group++) {
        const bnp_time_list *lists = target->lists[group];
        for (int kind = 0; kind < BNP_LISTS; kind++) {
            sum_tails(exposures, &lists[kind], kind, risks, shares);
        }
        shares = shares != NULL ? shares + lists[BNP_LIST_UPPERS].size : NULL;
        exposures->largest[group] = largest_exposure(exposures, lists);
    }
    return BNP_OK;
}

/* The clock's time within a box, summed over subjects who stay from 0 until the listed times. */
static inline double time_within(const bnp_exposures *exposures, const bnp_time_list *list,
                                 bnp_box box, const double *ends, bnp_range *inside)
{
    if (list->size == 0) {
        return 0;
    }
    *inside = bnp_time_index_find(&list->index, list->times, list->size, box.start, box.end);
    const double *sums = exposures->clock_sums + list->offset;
    const double leavers = weight_between(exposures, list, inside->first, inside->end);
    const double stayers = weight_between(exposures, list, inside->end, list->size);
    return (sums[inside->first] - sums[inside->end]) - leavers * ends[0] +
           stayers * (ends[1] - ends[0]);
}

double bnp_exposure_of(const bnp_exposures *exposures, size_t group, bnp_box box,
                       const double *ends, bnp_span *span)
{
    const bnp_time_list *lists = exposures->target->lists[group];
    bnp_range inside = {0, 0};
    double total = time_within(exposures, &lists[BNP_LIST_EVENTS], box, ends, &inside);
    *span = (bnp_span){(double)(int64_t)inside.first, (double)(int64_t)inside.end};
    for (int kind = BNP_LIST_CENSORINGS; kind <= BNP_LIST_LOWERS; kind++) {
        total += time_within(exposures, &lists[kind], box, ends, &inside);
    }
    total -= time_within(exposures, &lists[BNP_LIST_ENTRIES], box, ends, &inside);
    return bnp_clamp(box.height * total, BNP_LEAST_EXPOSURE, exposures->largest[group]);
}
