/* A chain's life: creation, running and release. */
#include "mixture/chain.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

static bool values_are_valid(const double *values, size_t count, double lowest)
{
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= values[i] >= lowest && values[i] <= BNP_LARGEST_VALUE;
    }
    return valid;
}

static bool data_are_valid(const bnp_data *data)
{
    size_t n_rows = 0;
    for (size_t group = 0; group < data->n_groups; group++) {
        if (data->group_sizes[group] == 0 || data->group_sizes[group] > INT32_MAX - n_rows) {
            return false;
        }
        n_rows += data->group_sizes[group];
    }
    return n_rows > 0 && values_are_valid(data->values, n_rows, -BNP_LARGEST_VALUE) &&
           (data->widths == NULL || values_are_valid(data->widths, n_rows, 0));
}

/* Tuned so that moves of whole clusters take about a quarter of a sweep's time. */
static bnp_schedule default_schedule(const bnp_partition *partition)
{
    const double size = fmin((double)partition->n_rows / 1000, 10);
    const double per_group = fmax(size, 0.15 * (double)partition->n_groups);
    return (bnp_schedule){
        .persistence = 1,
        .urn_flips = 1,
        .urn_changes = per_group,
        .attachments = per_group,
        .shares = fmax(0.25, size / (double)partition->n_groups),
        .splits = 1,
    };
}

static bnp_status init_scratch(bnp_scratch *scratch, const bnp_partition *partition)
{
    const bnp_kernel *kernel = partition->kernel;
    BNP_TRY(bnp_change_init(&scratch->change, partition->n_groups));
    BNP_TRY(BNP_ALLOCATE(scratch->stats, BNP_SCRATCH_RECORDS * kernel->stats_size));
    BNP_TRY(BNP_ALLOCATE(scratch->atoms, kernel->atom_size));
    BNP_TRY(BNP_ALLOCATE(scratch->tiles, (size_t)BNP_SCRATCH_RECORDS * BNP_TILE_STRIDE));
    BNP_TRY(BNP_ALLOCATE(scratch->slot_of, partition->n_groups));
    BNP_TRY(BNP_ALLOCATE(scratch->members, partition->n_rows));
    return BNP_ALLOCATE(scratch->sides, partition->n_rows);
}

static void free_columns(bnp_cluster_columns *set)
{
    bnp_memory_free(set->slots);
    bnp_memory_free(set->columns.weights);
    bnp_memory_free(set->columns.values);
}

static void free_scratch(bnp_scratch *scratch)
{
    bnp_change_free(&scratch->change);
    bnp_memory_free(scratch->stats);
    bnp_memory_free(scratch->atoms);
    bnp_memory_free(scratch->tiles);
    bnp_memory_free(scratch->slot_of);
    bnp_memory_free(scratch->members);
    bnp_memory_free(scratch->sides);
    bnp_memory_free(scratch->numbers);
    bnp_memory_free(scratch->dense_atoms);
    bnp_memory_free(scratch->slot_numbers);
    free_columns(&scratch->persistent);
    free_columns(&scratch->transient);
}

bnp_status bnp_chain_reserve_slots(bnp_chain *chain)
{
    bnp_scratch *scratch = &chain->scratch;
    /* A tile also keeps a column for each cluster that one of its rows has emptied. */
    const size_t capacity = chain->partition.capacity + BNP_TILE;
    if (scratch->slot_capacity < capacity) {
        BNP_TRY(BNP_ALLOCATE(scratch->numbers, capacity));
        BNP_TRY(BNP_ALLOCATE(scratch->dense_atoms, capacity * chain->kernel->atom_size));
        BNP_TRY(BNP_ALLOCATE(scratch->slot_numbers, capacity));
        scratch->slot_capacity = capacity;
    }
    return BNP_OK;
}

static bnp_status copy_rounding(bnp_chain *chain, const bnp_data *data)
{
    const size_t n_rows = chain->partition.n_rows;
    if (data->widths != NULL) {
        BNP_TRY(BNP_ALLOCATE(chain->recorded, n_rows));
        BNP_TRY(BNP_ALLOCATE(chain->widths, n_rows));
        memcpy(chain->recorded, data->values, n_rows * sizeof(double));
        memcpy(chain->widths, data->widths, n_rows * sizeof(double));
    }
    return BNP_OK;
}

static bnp_status init_chain(bnp_chain *chain, const bnp_model *model, const bnp_data *data,
                             const bnp_chain_options *options)
{
    const bnp_kernel *kernel = chain->kernel = bnp_kernel_of(model->kernel);
    chain->simd = bnp_simd_select(options->instruction_set);
    if (chain->simd == NULL) {
        return BNP_ERROR_INSTRUCTION_SET;
    }
    if (kernel == NULL || !kernel->priors_are_valid(model->base)) {
        return BNP_ERROR_MODEL;
    }
    if (!data_are_valid(data)) {
        return BNP_ERROR_DATA;
    }
    bnp_rng_seed(&chain->rng, options->seed, 0);
    bnp_wide_rng_seed(&chain->wide_rng, &chain->rng);
    chain->draw_seed = bnp_rng_bits(&chain->rng);
    BNP_TRY(bnp_urns_init(&chain->urns, &model->process, data->n_groups, &chain->rng));
    BNP_TRY(bnp_partition_init(&chain->partition, kernel, data));
    BNP_TRY(copy_rounding(chain, data));
    BNP_TRY(init_scratch(&chain->scratch, &chain->partition));
    BNP_TRY(BNP_ALLOCATE(chain->base, kernel->base_size));
    BNP_TRY(BNP_ALLOCATE(chain->base_priors, kernel->n_parameters));
    memcpy(chain->base_priors, model->base, kernel->n_parameters * sizeof *model->base);
    chain->schedule = default_schedule(&chain->partition);
    bnp_chain_start(chain, options);
    return BNP_OK;
}

bnp_status bnp_chain_create(const bnp_model *model, const bnp_data *data,
                            const bnp_chain_options *options, bnp_chain **chain)
{
    *chain = NULL;
    BNP_TRY(BNP_ALLOCATE(*chain, 1));
    const bnp_status status = init_chain(*chain, model, data, options);
    if (status != BNP_OK) {
        bnp_chain_free(*chain);
        *chain = NULL;
    }
    return status;
}

void bnp_chain_free(bnp_chain *chain)
{
    if (chain != NULL) {
        bnp_urns_free(&chain->urns);
        bnp_partition_free(&chain->partition);
        free_scratch(&chain->scratch);
        bnp_memory_free(chain->recorded);
        bnp_memory_free(chain->widths);
        bnp_memory_free(chain->base);
        bnp_memory_free(chain->base_priors);
        bnp_memory_free(chain);
    }
}

bnp_status bnp_chain_advance(bnp_chain *chain, uint64_t until_sweep, double until_work,
                             uint64_t thin, bnp_draws *draws)
{
    if (thin == 0) {
        return BNP_ERROR_ARGUMENT;
    }
    while (bnp_chain_sweeps(chain) < until_sweep && chain->work < until_work) {
        bnp_chain_grow_if_due(chain);
        BNP_TRY(bnp_chain_sweep(chain));
        if (draws != NULL && chain->halvings == 0 && (until_sweep - chain->sweeps) % thin == 0) {
            BNP_TRY(bnp_chain_record(chain, draws));
        }
    }
    return BNP_OK;
}

uint64_t bnp_chain_sweeps(const bnp_chain *chain)
{
    return chain->halvings == 0 ? chain->sweeps : 0;
}

double bnp_chain_work(const bnp_chain *chain)
{
    return chain->work;
}

bnp_schedule bnp_chain_schedule(const bnp_chain *chain)
{
    return chain->schedule;
}

bnp_status bnp_chain_set_schedule(bnp_chain *chain, const bnp_schedule *schedule)
{
    const double settings[] = {schedule->persistence, schedule->urn_flips, schedule->urn_changes,
                               schedule->attachments, schedule->shares,    schedule->splits};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (!(settings[i] >= 0 && settings[i] <= 1e6)) {
            return BNP_ERROR_ARGUMENT;
        }
    }
    chain->schedule = *schedule;
    return BNP_OK;
}

bnp_status bnp_chain_set_values(bnp_chain *chain, const double *values)
{
    const size_t n_rows = chain->partition.n_rows;
    if (chain->widths != NULL) {
        return BNP_ERROR_ARGUMENT;
    }
    if (!values_are_valid(values, n_rows, -BNP_LARGEST_VALUE)) {
        return BNP_ERROR_DATA;
    }
    /* The next sweep reads only the atoms and the sizes before it recounts. */
    memcpy(chain->partition.values, values, n_rows * sizeof *values);
    return BNP_OK;
}
