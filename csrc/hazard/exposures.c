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

static void bound(bnp_exposures *exposures, size_t group)
{
    const bnp_time_list *lists = exposures->target->lists[group];
    const bnp_boxes *boxes = &exposures->target->boxes;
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
        exposures->bounds[group][i] = at_risk * boxes->areas[i];
    }
    for (size_t step = 0; exposures->target->has_trends && step < BNP_TREND_STEPS; step++) {
        const double knot = exposures->target->trend_scale.knots[step];
        exposures->tails[group][step] =
            bnp_exposures_find(exposures, group, (bnp_box){knot, knot, 1}, (double[]){knot, knot})
                .after;
    }
}

bnp_status bnp_exposures_build(bnp_exposures *exposures, const bnp_hazard_target *target,
                               const double *risks, const double *shares, bnp_arena *arena)
{
    exposures->target = target;
    if (exposures->clock_sums == NULL) {
        BNP_TRY(BNP_ALLOCATE_IN(arena, exposures->bounds, target->n_groups));
        BNP_TRY(BNP_ALLOCATE_IN(arena, exposures->tails, target->n_groups));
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
        bound(exposures, group);
    }
    return BNP_OK;
}

bnp_time_at_risk bnp_exposures_find(const bnp_exposures *exposures, size_t group, bnp_box box,
                                    const double *ends)
{
    bnp_time_at_risk found = {0};
    size_t n_at_risk = 0;
    for (int kind = 0; kind < BNP_LISTS; kind++) {
        const bnp_time_list *list = &exposures->target->lists[group][kind];
        if (list->size == 0) {
            continue;
        }
        /* Its subjects stay from 0 until the listed times. Entries take away. */
        const bnp_range inside =
            bnp_time_index_find(&list->index, list->times, list->size, box.start, box.end);
        const double *sums = exposures->clock_sums + list->offset;
        const double leavers = weight_between(exposures, list, inside.first, inside.end);
        const double stayers = weight_between(exposures, list, inside.end, list->size);
        const double sign = kind == BNP_LIST_ENTRIES ? -1 : 1;
        found.within += sign * ((sums[inside.first] - sums[inside.end]) - leavers * ends[0] +
                                stayers * (ends[1] - ends[0]));
        found.after += sign * (sums[inside.end] - stayers * ends[1]);
        if (kind == BNP_LIST_EVENTS) {
            found.span = (bnp_span){(double)(int64_t)inside.first, (double)(int64_t)inside.end};
        }
        n_at_risk += kind <= BNP_LIST_UPPERS ? list->size - inside.first : 0;
        n_at_risk -= kind == BNP_LIST_ENTRIES ? list->size - inside.end : 0;
    }
    /* Without a tilt, even a rounding error would hold back the jumps where nobody is at risk. */
    found.within = n_at_risk > 0 ? found.within : 0;
    return found;
}
