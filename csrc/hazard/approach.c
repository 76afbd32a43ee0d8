/* Brings a new chain near its target through ever larger samples of the data.
 *
 * Very many events hold large atoms fast, so a chain would keep the atoms of its arbitrary start
 * for thousands of sweeps. A small sample lets them go at once. This only chooses the first state:
 * no draw comes from a sample, and its sweeps are not counted. */
#include "base/memory.h"
#include "hazard/chain.h"

enum {
    FEWEST_EVENTS = 250, /* per group, in the first sample */
    LEAST_FIRST_STRIDE = 4,
    SWEEPS_PER_SAMPLE = 400,
};

/* Bounds the time for which the caller cannot stop the chain. */
static const double most_work_per_sample = 5e7;

/* Copies every `stride`-th time, counting from the last. Exits round their number up and entries
 * round it down, so that the number at risk is never negative. */
static size_t sample_list(const bnp_time_list *list, bool is_entries, size_t stride, double *times)
{
    const size_t skipped = is_entries ? stride - 1 : 0;
    const size_t size = (list->size + stride - 1 - skipped) / stride;
    for (size_t i = 0; i < size; i++) {
        times[size - 1 - i] = list->times[list->size - 1 - skipped - i * stride];
    }
    return size;
}

static bnp_status create_sample(const bnp_hazard_target *whole, size_t stride, size_t *sizes,
                                bnp_hazard_target **sample)
{
    const size_t n_lists = whole->n_groups * BNP_LISTS;
    size_t total = 0;
    for (size_t i = 0; i < n_lists; i++) {
        total += whole->lists[i / BNP_LISTS][i % BNP_LISTS].size / stride + 1;
    }
    double *times = NULL;
    BNP_TRY(BNP_ALLOCATE(times, total));
    for (size_t i = 0, start = 0; i < n_lists; start += sizes[i++]) {
        sizes[i] = sample_list(&whole->lists[i / BNP_LISTS][i % BNP_LISTS],
                               i % BNP_LISTS == BNP_LIST_ENTRIES, stride, times + start);
    }
    const bnp_hazard_data data = {whole->n_groups, sizes, times};
    const bnp_status status = bnp_hazard_target_create(&whole->model, &data, sample);
    bnp_memory_free(times);
    return status;
}

static bnp_status settle(bnp_hazard_chain *chain)
{
    const double until_work = chain->work + most_work_per_sample;
    BNP_TRY(bnp_hazard_cover_feebly(chain));
    for (int sweep = 0; sweep < SWEEPS_PER_SAMPLE && chain->work < until_work; sweep++) {
        BNP_TRY(bnp_hazard_sweep(chain));
    }
    return BNP_OK;
}

static bnp_status settle_on_sample(bnp_hazard_chain *chain, size_t stride)
{
    const bnp_hazard_target *whole = chain->target;
    size_t *sizes = NULL;
    BNP_TRY(BNP_ALLOCATE(sizes, whole->n_groups * BNP_LISTS));
    bnp_hazard_target *sample = NULL;
    bnp_status status = create_sample(whole, stride, sizes, &sample);
    if (status == BNP_OK) {
        chain->target = sample;
        status = settle(chain);
        chain->target = whole;
        chain->sweeps = 0;
    }
    bnp_hazard_target_free(sample);
    bnp_memory_free(sizes);
    return status;
}

bnp_status bnp_hazard_approach(bnp_hazard_chain *chain)
{
    const size_t first_stride = chain->target->n_events / chain->target->n_groups / FEWEST_EVENTS;
    if (first_stride < LEAST_FIRST_STRIDE) {
        return BNP_OK;
    }
    for (size_t stride = first_stride; stride >= 2; stride /= 2) {
        BNP_TRY(settle_on_sample(chain, stride));
    }
    return bnp_hazard_cover_feebly(chain);
}
