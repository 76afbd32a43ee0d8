#include "hazard/target.h"

#include "base/parameter.h"
#include "base/sort.h"
#include "process/parameters.h"

static bool is_fixed_at(const bnp_parameter *parameter, double value)
{
    return !parameter->learnt && parameter->value == value;
}

static bool has_valid_sharing(const bnp_hazard_model *model)
{
    if (model->sharing != BNP_HIERARCHY) {
        return model->sharing == BNP_URNS && bnp_parameter_is_probability(&model->z);
    }
    return bnp_scale_is_valid(&model->concentration, false) &&
           bnp_scale_is_valid(&model->shift, true) && bnp_scale_is_valid(&model->stretch, true);
}

static bool has_valid_priors(const bnp_hazard_model *model)
{
    const bool has_valid_tilt = is_fixed_at(&model->tilt, 0)
                                    ? !is_fixed_at(&model->sigma, 0)
                                    : bnp_parameter_is_positive(&model->tilt);
    return has_valid_sharing(model) && bnp_parameter_is_probability(&model->sigma) &&
           !is_fixed_at(&model->sigma, 1) && bnp_parameter_is_positive(&model->mass) &&
           has_valid_tilt;
}

static bool is_sorted_in_range(const bnp_time_list *list)
{
    double previous = 0;
    for (size_t i = 0; i < list->size; i++) {
        if (!(list->times[i] >= previous)) {
            return false;
        }
        previous = list->times[i];
    }
    return previous <= 1;
}

/* The times that boxes can cover form an interval, so its two ends decide. */
static bool can_cover(const bnp_boxes *boxes, const bnp_time_list *events)
{
    const double width = boxes->kernel.widest;
    bnp_site site;
    return events->size == 0 ||
           (bnp_boxes_cover(boxes, events->times[0], width, 0.5, &site) &&
            bnp_boxes_cover(boxes, events->times[events->size - 1], width, 0.5, &site));
}

static bnp_time_list open_list(bnp_hazard_target *target, size_t size, size_t first_subject)
{
    const size_t offset = target->n_slots;
    target->n_slots += size + 1;
    return (bnp_time_list){size, offset, target->times + offset, .first_subject = first_subject};
}

/* The list that a subject's time belongs to. */
static int list_of(const bnp_hazard_data *data, size_t subject)
{
    if (data->lowers != NULL && data->lowers[subject] < data->times[subject]) {
        return BNP_LIST_UPPERS;
    }
    return data->events[subject] != 0 ? BNP_LIST_EVENTS : BNP_LIST_CENSORINGS;
}

/* Lists the exits of one kind that run on from subject `first`, and stop before `end`. */
static bnp_time_list list_exits(bnp_hazard_target *target, const bnp_hazard_data *data, int kind,
                                size_t first, size_t end)
{
    size_t size = 0;
    for (; first + size < end && list_of(data, first + size) == kind; size++) {
        target->times[target->n_slots + size] = data->times[first + size] + 0.0; /* never -0 */
    }
    return open_list(target, size, first);
}

/* Lists the times of `size` subjects from `first` on, with their order, which it moves past. */
static bnp_status list_sorted(bnp_hazard_target *target, const double *times, size_t first,
                              size_t size, uint32_t **order, bnp_time_list *list)
{
    *list = open_list(target, size, first);
    if (size > 0) {
        uint64_t *scratch = NULL;
        BNP_TRY(BNP_ALLOCATE(scratch, 2 * size));
        bnp_argsort(times + first, size, *order, scratch);
        bnp_memory_free(scratch);
        list->order = *order;
        *order += size;
    }
    for (size_t i = 0; i < size; i++) {
        list->times[i] = times[bnp_subject_at(list, i)] + 0.0;
    }
    return BNP_OK;
}

static bnp_status list_group(bnp_hazard_target *target, const bnp_hazard_data *data, size_t group,
                             uint32_t **order)
{
    bnp_time_list *lists = target->lists[group];
    const size_t first = target->n_subjects;
    const size_t end = target->n_subjects += data->group_sizes[group];
    size_t next = first;
    for (int kind = BNP_LIST_EVENTS; kind <= BNP_LIST_UPPERS; kind++) {
        lists[kind] = list_exits(target, data, kind, next, end);
        next += lists[kind].size;
        BNP_ENSURE(is_sorted_in_range(&lists[kind]), BNP_ERROR_DATA);
    }
    const bnp_time_list *uppers = &lists[BNP_LIST_UPPERS];
    BNP_ENSURE(next == end && can_cover(&target->boxes, &lists[BNP_LIST_EVENTS]) &&
                   can_cover(&target->boxes, uppers),
               BNP_ERROR_DATA);
    BNP_TRY(list_sorted(target, data->lowers, uppers->first_subject, uppers->size, order,
                        &lists[BNP_LIST_LOWERS]));
    bnp_time_list *entries = &lists[BNP_LIST_ENTRIES];
    BNP_TRY(list_sorted(target, data->entries, first, data->entries != NULL ? end - first : 0,
                        order, entries));
    for (; entries->size > 0 && entries->times[0] == 0; entries->size--) {
        entries->times++, entries->offset++, entries->order++;
    }
    for (bnp_time_list *list = lists; list < lists + BNP_LISTS; list++) {
        BNP_TRY(bnp_time_index_init(&list->index, list->times, list->size, &target->arena));
    }
    return BNP_OK;
}

/* Returns 0 if a group is empty, or if there are too many groups or subjects. */
static size_t count_subjects(const bnp_hazard_data *data)
{
    size_t count = 0;
    for (size_t group = 0; data->n_groups <= INT32_MAX / BNP_LISTS && group < data->n_groups;
         group++) {
        if (data->group_sizes[group] == 0 || data->group_sizes[group] > INT32_MAX - count) {
            return 0;
        }
        count += data->group_sizes[group];
    }
    return count;
}

static bnp_status sum_scores(bnp_hazard_target *target)
{
    const bnp_trend_scale *scale = &target->trend_scale;
    bnp_intervals *intervals = &target->intervals;
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, target->scores, target->n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, intervals->steps, intervals->count + 1));
    for (size_t g = 0; g < target->n_groups; g++) {
        const bnp_time_list *events = &target->lists[g][BNP_LIST_EVENTS];
        for (size_t i = 0; i < events->size; i++) {
            target->scores[g] +=
                bnp_trend_score(scale, bnp_moment_at(scale, events->times[i]).step);
        }
        for (size_t j = intervals->firsts[g]; j < intervals->firsts[g + 1]; j++) {
            const size_t step = bnp_moment_at(scale, intervals->lowers[j]).step;
            intervals->steps[j][0] = (uint8_t)step;
            intervals->steps[j][1] = (uint8_t)bnp_moment_at(scale, intervals->uppers[j]).step;
            if (intervals->steps[j][1] == step) {
                target->scores[g] += intervals->sizes[j] * bnp_trend_score(scale, step);
            }
        }
    }
    return BNP_OK;
}

/* Every event must end some time at risk. */
static bool is_valid_subject(const bnp_hazard_data *data, size_t i)
{
    const double entry = data->entries != NULL ? data->entries[i] : 0;
    const double lower = data->lowers != NULL ? data->lowers[i] : data->times[i];
    return entry >= 0 && entry <= lower && lower <= data->times[i] &&
           (data->events[i] == 0 || entry < data->times[i]);
}

static bnp_status build_target(const bnp_hazard_model *model, const bnp_hazard_data *data,
                               bnp_hazard_target *target)
{
    BNP_ENSURE(has_valid_priors(model), BNP_ERROR_MODEL);
    BNP_TRY(bnp_boxes_init(&target->boxes, &model->kernel));
    target->model = *model;
    if (model->sharing == BNP_HIERARCHY) {
        target->model.z = (bnp_parameter){0};
        target->has_trends = !is_fixed_at(&model->stretch.parameter, 0);
    }
    BNP_ENSURE(!target->has_trends || (bnp_trend_scale_init(&target->trend_scale, model->pivot) &&
                                       target->boxes.kernel.rate == 0),
               BNP_ERROR_MODEL);
    target->n_groups = data->n_groups;
    const size_t n_subjects = count_subjects(data);
    BNP_ENSURE(n_subjects > 0, BNP_ERROR_DATA);
    for (size_t i = 0; i < n_subjects; i++) {
        BNP_ENSURE(is_valid_subject(data, i), BNP_ERROR_DATA);
        target->n_events += data->events[i] != 0;
        target->n_shares += list_of(data, i) == BNP_LIST_UPPERS;
    }
    const size_t n_ordered = target->n_shares + (data->entries != NULL ? n_subjects : 0);
    const size_t n_slots = n_subjects + n_ordered + data->n_groups * BNP_LISTS;
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, target->lists, data->n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, target->times, n_slots));
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, target->orders, n_ordered));
    uint32_t *order = target->orders;
    for (size_t group = 0; group < data->n_groups; group++) {
        BNP_TRY(list_group(target, data, group, &order));
    }
    BNP_TRY(bnp_intervals_init(target, data));
    BNP_TRY(bnp_covariates_init(target, data));
    BNP_TRY(target->has_trends ? sum_scores(target) : BNP_OK);
    return bnp_has_weights(target)
               ? BNP_OK
               : bnp_exposures_build(&target->unweighted, target, NULL, NULL, &target->arena);
}

bnp_status bnp_hazard_target_create(const bnp_hazard_model *model, const bnp_hazard_data *data,
                                    bnp_hazard_target **target)
{
    BNP_REQUIRE(target);
    *target = NULL;
    BNP_REQUIRE(model && data && data->group_sizes && data->times && data->events);
    BNP_TRY(BNP_ALLOCATE(*target, 1));
    const bnp_status status = build_target(model, data, *target);
    if (status != BNP_OK) {
        bnp_hazard_target_free(*target);
        *target = NULL;
    }
    return status;
}

void bnp_hazard_target_free(bnp_hazard_target *target)
{
    if (target != NULL) {
        bnp_arena_free(&target->arena);
        bnp_memory_free(target);
    }
}
