#include "hazard/target.h"

#include "base/parameter.h"
#include "base/sort.h"

static bool is_fixed_at(const bnp_parameter *parameter, double value)
{
    return !parameter->learnt && parameter->value == value;
}

static bool has_valid_priors(const bnp_hazard_model *model)
{
    const bool has_valid_tilt = is_fixed_at(&model->tilt, 0)
                                    ? !is_fixed_at(&model->sigma, 0)
                                    : bnp_parameter_is_positive(&model->tilt);
    return bnp_parameter_is_probability(&model->z) && bnp_parameter_is_probability(&model->sigma) &&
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

static size_t count_before(const bnp_time_list *list, double time)
{
    return bnp_lower_bound(list->times, list->size, 1, time);
}

/* Whether every event ends some time at risk. */
static bool are_events_at_risk(const bnp_time_list *lists)
{
    const bnp_time_list *events = &lists[BNP_LIST_EVENTS];
    const bnp_time_list *entries = &lists[BNP_LIST_ENTRIES];
    const size_t n_from_start = events->size + lists[BNP_LIST_CENSORINGS].size - entries->size;
    for (size_t i = 0; i < entries->size; i++) {
        const double time = entries->times[i];
        const size_t gone = count_before(events, nextafter(time, 2)) +
                            count_before(&lists[BNP_LIST_CENSORINGS], time);
        if (gone > n_from_start + i) {
            return false;
        }
    }
    return events->size == 0 || events->times[0] > 0;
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

static bool are_valid_lists(const bnp_boxes *boxes, const bnp_time_list *lists)
{
    return is_sorted_in_range(&lists[BNP_LIST_EVENTS]) &&
           is_sorted_in_range(&lists[BNP_LIST_CENSORINGS]) && are_events_at_risk(lists) &&
           can_cover(boxes, &lists[BNP_LIST_EVENTS]);
}

/* A target with room for `n_times` in its lists, which are still to be opened and filled. */
static bnp_status begin_target(const bnp_hazard_model *model, size_t n_groups, size_t n_times,
                               bnp_hazard_target **made)
{
    BNP_TRY(BNP_ALLOCATE(*made, 1));
    bnp_hazard_target *target = *made;
    target->model = *model;
    target->n_groups = n_groups;
    BNP_TRY(bnp_boxes_init(&target->boxes, &model->kernel));
    BNP_TRY(BNP_ALLOCATE_IN(&target->arena, target->lists, n_groups));
    return BNP_ALLOCATE_IN(&target->arena, target->times, n_times + n_groups * BNP_LISTS);
}

static bnp_time_list open_list(bnp_hazard_target *target, size_t size, size_t first_subject)
{
    const size_t offset = target->n_slots;
    target->n_slots += size + 1;
    return (bnp_time_list){size, offset, target->times + offset, .first_subject = first_subject};
}

/* Checks and indexes the lists, and builds the exposures. */
static bnp_status finish_target(bnp_hazard_target *target)
{
    for (size_t group = 0; group < target->n_groups; group++) {
        bnp_time_list *lists = target->lists[group];
        BNP_ENSURE(are_valid_lists(&target->boxes, lists), BNP_ERROR_DATA);
        target->n_events += lists[BNP_LIST_EVENTS].size;
        for (bnp_time_list *list = lists; list < lists + BNP_LISTS; list++) {
            BNP_TRY(bnp_time_index_init(&list->index, list->times, list->size, &target->arena));
        }
    }
    return bnp_exposures_build(&target->unweighted, target, NULL, &target->arena);
}

/* Lists the exits of one kind that run on from subject `first`, and stop before `end`. */
static bnp_time_list list_exits(bnp_hazard_target *target, const bnp_hazard_data *data, bool events,
                                size_t first, size_t end)
{
    size_t size = 0;
    for (; first + size < end && (data->events[first + size] != 0) == events; size++) {
        target->times[target->n_slots + size] = data->times[first + size] + 0.0; /* never -0 */
    }
    return open_list(target, size, first);
}

static bnp_status list_entries(bnp_hazard_target *target, const double *entries, size_t first,
                               size_t size, bnp_time_list *list)
{
    uint32_t *order = target->entry_order + first;
    uint64_t *scratch = NULL;
    BNP_TRY(BNP_ALLOCATE(scratch, 2 * size));
    bnp_argsort(entries + first, size, order, scratch);
    bnp_memory_free(scratch);
    for (; size > 0 && entries[first + *order] == 0; size--) {
        order++;
    }
    *list = open_list(target, size, first);
    list->order = order;
    for (size_t i = 0; i < size; i++) {
        list->times[i] = entries[first + order[i]];
    }
    return BNP_OK;
}

static bnp_status list_group(bnp_hazard_target *target, const bnp_hazard_data *data, size_t group)
{
    bnp_time_list *lists = target->lists[group];
    const size_t first = target->n_subjects;
    const size_t end = target->n_subjects += data->group_sizes[group];
    lists[BNP_LIST_EVENTS] = list_exits(target, data, true, first, end);
    const size_t first_censored = first + lists[BNP_LIST_EVENTS].size;
    lists[BNP_LIST_CENSORINGS] = list_exits(target, data, false, first_censored, end);
    BNP_ENSURE(first_censored + lists[BNP_LIST_CENSORINGS].size == end, BNP_ERROR_DATA);
    if (data->entries != NULL) {
        return list_entries(target, data->entries, first, end - first, &lists[BNP_LIST_ENTRIES]);
    }
    lists[BNP_LIST_ENTRIES] = open_list(target, 0, first);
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

static bnp_status build_target(const bnp_hazard_model *model, const bnp_hazard_data *data,
                               bnp_hazard_target **target)
{
    BNP_ENSURE(has_valid_priors(model), BNP_ERROR_MODEL);
    const size_t n_subjects = count_subjects(data);
    const size_t n_entries = data->entries != NULL ? n_subjects : 0;
    size_t n_late = 0;
    bool is_valid = n_subjects > 0;
    for (size_t i = 0; i < n_entries; i++) {
        is_valid &= data->entries[i] >= 0 && data->entries[i] <= data->times[i];
        n_late += data->entries[i] > 0;
    }
    BNP_ENSURE(is_valid, BNP_ERROR_DATA);
    BNP_TRY(begin_target(model, data->n_groups, n_subjects + n_late, target));
    BNP_TRY(BNP_ALLOCATE_IN(&(*target)->arena, (*target)->entry_order, n_entries));
    for (size_t group = 0; group < data->n_groups; group++) {
        BNP_TRY(list_group(*target, data, group));
    }
    return finish_target(*target);
}

bnp_status bnp_hazard_target_create(const bnp_hazard_model *model, const bnp_hazard_data *data,
                                    bnp_hazard_target **target)
{
    BNP_REQUIRE(target);
    *target = NULL;
    BNP_REQUIRE(model && data && data->group_sizes && data->times && data->events);
    const bnp_status status = build_target(model, data, target);
    if (status != BNP_OK) {
        bnp_hazard_target_free(*target);
        *target = NULL;
    }
    return status;
}

/* Times are counted from the last. Exits round their number up and entries round it down, so that
 * the number at risk is never negative. */
bnp_status bnp_hazard_target_subsample(const bnp_hazard_target *whole, size_t stride,
                                       bnp_hazard_target **sample)
{
    const size_t n_lists = whole->n_groups * BNP_LISTS;
    BNP_TRY(
        begin_target(&whole->model, whole->n_groups, whole->n_slots / stride + n_lists, sample));
    for (size_t k = 0; k < n_lists; k++) {
        const bnp_time_list *all = &whole->lists[k / BNP_LISTS][k % BNP_LISTS];
        const size_t skipped = k % BNP_LISTS == BNP_LIST_ENTRIES ? stride - 1 : 0;
        const size_t size = (all->size + stride - 1 - skipped) / stride;
        const bnp_time_list kept = open_list(*sample, size, all->first_subject);
        for (size_t i = 0; i < size; i++) {
            kept.times[size - 1 - i] = all->times[all->size - 1 - skipped - i * stride];
        }
        (*sample)->lists[k / BNP_LISTS][k % BNP_LISTS] = kept;
    }
    return finish_target(*sample);
}

void bnp_hazard_target_free(bnp_hazard_target *target)
{
    if (target != NULL) {
        bnp_arena_free(&target->arena);
        bnp_memory_free(target);
    }
}
