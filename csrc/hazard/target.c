#include "hazard/target.h"

#include "base/memory.h"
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

/* Whether nobody leaves before entering, and every event ends some time at risk. */
static bool has_valid_entries(const bnp_time_list *lists)
{
    const bnp_time_list *events = &lists[BNP_LIST_EVENTS];
    const bnp_time_list *entries = &lists[BNP_LIST_ENTRIES];
    const size_t n_subjects = events->size + lists[BNP_LIST_CENSORINGS].size;
    if (entries->size > n_subjects || (events->size > 0 && events->times[0] == 0)) {
        return false;
    }
    for (size_t i = 0; i < entries->size; i++) {
        const double time = entries->times[i];
        const size_t gone = count_before(events, nextafter(time, 2)) +
                            count_before(&lists[BNP_LIST_CENSORINGS], time);
        if (gone > n_subjects - entries->size + i) {
            return false;
        }
    }
    return true;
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

/* Takes 2 size + 1 numbers of storage. */
static bnp_time_list copy_list(const double *times, size_t size, double rate, double *storage)
{
    double *tail_sums = storage + size;
    for (size_t i = size; i-- > 0;) {
        storage[i] = times[i] + 0.0; /* turns -0 into +0 */
        tail_sums[i] = tail_sums[i + 1] + bnp_clock(rate, times[i]);
    }
    return (bnp_time_list){.size = size, .times = storage, .tail_sums = tail_sums};
}

static bnp_status copy_lists(bnp_hazard_target *target, const bnp_hazard_data *data)
{
    const size_t n_lists = data->n_groups * BNP_LISTS;
    size_t total = 0;
    for (size_t list = 0; list < n_lists; list++) {
        if (data->sizes[list] > INT32_MAX - total) {
            return BNP_ERROR_DATA;
        }
        total += data->sizes[list];
    }
    BNP_REQUIRE(bnp_is_array(data->times, total));
    BNP_TRY(BNP_ALLOCATE(target->lists, data->n_groups));
    BNP_TRY(BNP_ALLOCATE(target->storage, 2 * total + n_lists));
    for (size_t list = 0, start = 0; list < n_lists; start += data->sizes[list++]) {
        const double *times = data->sizes[list] > 0 ? data->times + start : NULL;
        target->lists[list / BNP_LISTS][list % BNP_LISTS] =
            copy_list(times, data->sizes[list], target->boxes.kernel.rate,
                      target->storage + 2 * start + list);
    }
    return BNP_OK;
}

static bnp_status count_group(bnp_hazard_target *target, size_t group)
{
    const bnp_time_list *lists = target->lists[group];
    const size_t n_subjects = lists[BNP_LIST_EVENTS].size + lists[BNP_LIST_CENSORINGS].size;
    for (size_t list = 0; list < BNP_LISTS; list++) {
        if (!is_sorted_in_range(&lists[list])) {
            return BNP_ERROR_DATA;
        }
    }
    if (n_subjects == 0 || !has_valid_entries(lists) ||
        !can_cover(&target->boxes, &lists[BNP_LIST_EVENTS])) {
        return BNP_ERROR_DATA;
    }
    target->events_before[group] = target->n_events;
    target->n_events += lists[BNP_LIST_EVENTS].size;
    target->largest_exposures[group + 1] = (double)n_subjects * target->boxes.largest_area;
    target->largest_exposures[BNP_SHARED_MEASURE] += target->largest_exposures[group + 1];
    return BNP_OK;
}

static bnp_status index_lists(bnp_hazard_target *target)
{
    const size_t n_lists = target->n_groups * BNP_LISTS;
    size_t total = 0;
    for (size_t i = 0; i < n_lists; i++) {
        total += bnp_time_index_length(target->lists[i / BNP_LISTS][i % BNP_LISTS].size);
    }
    BNP_TRY(BNP_ALLOCATE(target->index_storage, total));
    uint32_t *storage = target->index_storage;
    for (size_t i = 0; i < n_lists; i++) {
        bnp_time_list *list = &target->lists[i / BNP_LISTS][i % BNP_LISTS];
        list->index = bnp_time_index_make(list->times, list->size, storage);
        storage += bnp_time_index_length(list->size);
    }
    return BNP_OK;
}

static bnp_status init_target(bnp_hazard_target *target, const bnp_hazard_model *model,
                              const bnp_hazard_data *data)
{
    if (!has_valid_priors(model)) {
        return BNP_ERROR_MODEL;
    }
    if (data->n_groups == 0 || data->n_groups > INT32_MAX / BNP_LISTS) {
        return BNP_ERROR_DATA;
    }
    target->model = *model;
    target->n_groups = data->n_groups;
    BNP_TRY(bnp_boxes_init(&target->boxes, &model->kernel));
    BNP_TRY(copy_lists(target, data));
    BNP_TRY(BNP_ALLOCATE(target->events_before, data->n_groups));
    BNP_TRY(BNP_ALLOCATE(target->largest_exposures, data->n_groups + 1));
    for (size_t group = 0; group < data->n_groups; group++) {
        BNP_TRY(count_group(target, group));
    }
    BNP_TRY(index_lists(target));
    bnp_exposure_rule_init(&target->rule, target);
    return BNP_OK;
}

bnp_status bnp_hazard_target_create(const bnp_hazard_model *model, const bnp_hazard_data *data,
                                    bnp_hazard_target **target)
{
    BNP_REQUIRE(target);
    *target = NULL;
    BNP_REQUIRE(model && data && data->sizes);
    BNP_TRY(BNP_ALLOCATE(*target, 1));
    const bnp_status status = init_target(*target, model, data);
    if (status != BNP_OK) {
        bnp_hazard_target_free(*target);
        *target = NULL;
    }
    return status;
}

void bnp_hazard_target_free(bnp_hazard_target *target)
{
    if (target != NULL) {
        bnp_memory_free(target->lists);
        bnp_memory_free(target->events_before);
        bnp_memory_free(target->largest_exposures);
        bnp_memory_free(target->storage);
        bnp_memory_free(target->index_storage);
        bnp_memory_free(target);
    }
}

/* The clock's time within a box, summed over subjects who stay from 0 until the listed times. */
static inline double time_within(const bnp_time_list *list, bnp_box box, const double *readings,
                                 bnp_span *span)
{
    const bnp_range leaving =
        bnp_time_index_find(&list->index, list->times, list->size, box.start, box.end);
    const size_t first = leaving.first;
    const size_t end = leaving.end;
    *span = (bnp_span){(double)(int64_t)first, (double)(int64_t)end};
    const double leavers = list->tail_sums[first] - list->tail_sums[end];
    const double stayers = (double)(int64_t)(list->size - end);
    return leavers - (span->end - span->first) * readings[0] +
           stayers * (readings[1] - readings[0]);
}

double bnp_hazard_exposure(const bnp_hazard_target *target, size_t measure, bnp_box box,
                           bnp_span *spans)
{
    const double rate = target->boxes.kernel.rate;
    const double readings[] = {bnp_clock(rate, box.start), bnp_clock(rate, box.end)};
    double total = 0;
    for (size_t i = 0; i < bnp_measure_n_groups(target, measure); i++) {
        const bnp_time_list *lists = target->lists[bnp_measure_first_group(measure) + i];
        bnp_span others;
        total += time_within(&lists[BNP_LIST_EVENTS], box, readings, &spans[i]) +
                 time_within(&lists[BNP_LIST_CENSORINGS], box, readings, &others);
        if (lists[BNP_LIST_ENTRIES].size > 0) {
            total -= time_within(&lists[BNP_LIST_ENTRIES], box, readings, &others);
        }
    }
    return bnp_clamp(box.height * total, BNP_LEAST_EXPOSURE, INFINITY);
}
