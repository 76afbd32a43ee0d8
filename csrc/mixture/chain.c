/* A chain's life: creation, running and release. */
#include "mixture/chain.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "kernels/records.h"
#include "mixture/regression/regression.h"

static const bnp_sharing_methods *const sharings[] = {
    [BNP_URNS] = &bnp_urn_sharing,
    [BNP_HIERARCHY] = &bnp_hierarchical_sharing,
};

static bnp_status init_scratch(bnp_chain *chain)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    bnp_scratch *scratch = &chain->scratch;
    BNP_TRY(bnp_grid_space_init(chain));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->cell_count_starts, partition->n_groups + 1));
    BNP_TRY(
        BNP_ALLOCATE_IN(&chain->arena, scratch->stats, BNP_SCRATCH_RECORDS * kernel->stats_size));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->atoms, kernel->atom_size));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->tiles,
                            (size_t)BNP_SCRATCH_RECORDS * BNP_TILE_STRIDE));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->gathered, kernel->dimension * BNP_TILE_STRIDE));
    return BNP_ALLOCATE_IN(&chain->arena, scratch->flags, partition->n_rows);
}

bnp_status bnp_chain_reserve_slots(bnp_chain *chain)
{
    bnp_scratch *scratch = &chain->scratch;
    /* A tile also keeps a column for each cluster that one of its rows has emptied. */
    const size_t capacity = chain->partition.capacity + BNP_TILE;
    if (scratch->slot_capacity < capacity) {
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->numbers, BNP_SCRATCH_RECORDS * capacity));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->dense_atoms,
                                capacity * chain->kernel->atom_size));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, scratch->slot_numbers, capacity));
        scratch->slot_capacity = capacity;
    }
    return BNP_OK;
}

static bnp_status init_chain(bnp_chain *chain, const bnp_model *model, const bnp_data *data,
                             const bnp_chain_options *options)
{
    const bnp_kernel *kernel = chain->kernel = &chain->family;
    chain->simd = bnp_simd_select(options->instruction_set);
    BNP_ENSURE(chain->simd != NULL, BNP_ERROR_INSTRUCTION_SET);
    BNP_TRY(bnp_kernel_init(&chain->family, model->kernel, chain->simd));
    BNP_ENSURE(kernel->priors_are_valid(kernel, model->base), BNP_ERROR_MODEL);
    BNP_ENSURE((size_t)model->sharing < sizeof sharings / sizeof *sharings, BNP_ERROR_MODEL);
    chain->kind = model->sharing;
    chain->sharing = sharings[model->sharing];
    chain->schedule.moves = chain->sharing->moves;
    chain->options = *options;
    chain->options.instruction_set = chain->simd->name; /* the caller's string may not last */
    chain->n_threads = 1;
    bnp_rng_seed(&chain->rng, options->seed, 0);
    bnp_wide_rng_seed(&chain->wide_rng, &chain->rng);
    chain->draw_seed = bnp_rng_bits(&chain->rng);
    BNP_TRY(chain->sharing->init(chain, model, data->n_groups));
    BNP_TRY(
        bnp_observations_init(&chain->observations, data, kernel, &chain->rng, &chain->partition));
    BNP_TRY(init_scratch(chain));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, chain->base, kernel->base_size));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, chain->base_priors, kernel->n_parameters));
    memcpy(chain->base_priors, model->base, kernel->n_parameters * sizeof *model->base);
    bnp_chain_start(chain);
    return BNP_OK;
}

bnp_status bnp_chain_create(const bnp_model *model, const bnp_data *data,
                            const bnp_chain_options *options, bnp_chain **chain)
{
    BNP_REQUIRE(chain);
    *chain = NULL;
    BNP_REQUIRE(model && model->base && data && options);
    BNP_TRY(bnp_data_check_sizes(data));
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
        bnp_partition_free(&chain->partition);
        bnp_arena_free(&chain->observations.arena);
        bnp_arena_free(&chain->arena);
        bnp_memory_free(chain);
    }
}

/* Keeps what has overflowed out of the draws, the saved states and the next sweep. */
static bnp_status check_range(const bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    bool sound = bnp_base_is_sound(chain->kernel, chain->base) && chain->sharing->is_sound(chain) &&
                 (chain->levy.process.family == BNP_STABLE || chain->levy.log_mass < 700);
    for (size_t owner = 0; owner <= partition->n_groups; owner++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
            sound &= bnp_atom_is_sound(chain->kernel, bnp_partition_atom(partition, slot));
        }
    }
    return sound ? BNP_OK : BNP_ERROR_RANGE;
}

static bnp_status sweep(bnp_chain *chain)
{
    const bool is_first = chain->partition.occupancy.all_clusters == 0;
    const bool settles = chain->kernel->relies_on_splits || chain->sharing->always_settles;
    if (chain->regression != NULL) {
        BNP_TRY(bnp_chain_reserve_slots(chain));
        bnp_regression_begin_sweep(chain);
    }
    BNP_TRY(is_first && settles ? bnp_chain_first_clusters(chain)
                                : bnp_chain_run_moves(chain, NULL));
    chain->sweeps++;
    return check_range(chain);
}

bnp_status bnp_chain_advance(bnp_chain *chain, uint64_t until_sweep, double until_work,
                             uint64_t thin, bnp_draws *draws)
{
    BNP_REQUIRE(chain && thin > 0);
    while (bnp_chain_sweeps(chain) < until_sweep && chain->work < until_work) {
        bnp_chain_grow_if_due(chain);
        BNP_TRY(sweep(chain));
        if (draws != NULL && bnp_chain_sweeps(chain) > 0 &&
            (until_sweep - chain->sweeps) % thin == 0) {
            BNP_TRY(bnp_chain_record(chain, draws));
        }
    }
    return BNP_OK;
}

uint64_t bnp_chain_sweeps(const bnp_chain *chain)
{
    return chain == NULL || bnp_observations_are_partial(&chain->observations) ? 0 : chain->sweeps;
}

double bnp_chain_work(const bnp_chain *chain)
{
    return chain == NULL ? 0 : chain->work;
}

double bnp_chain_trajectory_acceptance(const bnp_chain *chain)
{
    return chain != NULL && chain->trajectories_tried > 0
               ? chain->trajectories_accepted / chain->trajectories_tried
               : NAN;
}

bnp_status bnp_chain_set_values(bnp_chain *chain, const double *values)
{
    BNP_REQUIRE(chain && values);
    const bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    BNP_REQUIRE(observations->lower == NULL && observations->places != NULL);
    BNP_ENSURE(
        bnp_are_within(values, chain->kernel->dimension * partition->n_rows, BNP_LARGEST_VALUE),
        BNP_ERROR_DATA);
    /* The next sweep reads only the atoms and the sizes before it recounts. */
    for (size_t c = 0; c < chain->kernel->dimension; c++) {
        for (size_t row = 0; row < partition->n_rows; row++) {
            observations->values[c * partition->stride + observations->places[row]] = *values++;
        }
    }
    return BNP_OK;
}

bnp_status bnp_chain_set_threads(bnp_chain *chain, size_t n_threads)
{
    BNP_REQUIRE(chain && n_threads > 0);
    chain->n_threads = bnp_min_size(n_threads, BNP_MOST_THREADS);
    return BNP_OK;
}
