#include "base/draws.h"
#include "base/parameter.h"
#include "kernels/records.h"
#include "mixture/hierarchy/hierarchy.h"

static bool is_valid(const bnp_model *model)
{
    const bnp_hierarchy *priors = &model->hierarchy;
    bool valid = bnp_process_is_valid(&model->process) &&
                 bnp_scale_is_valid(&priors->concentration, false) &&
                 bnp_scale_is_valid(&priors->shift, true) &&
                 bnp_scale_is_valid(&priors->stretch, true) &&
                 bnp_scale_is_valid(&priors->drift, true);
    for (size_t c = 0; priors->shift_units != NULL && c < model->kernel.dimension; c++) {
        valid &= priors->shift_units[c] >= 1e-30 && priors->shift_units[c] <= 1e30;
    }
    return valid;
}

static bnp_status allocate_arrays(bnp_chain *chain, size_t n_groups)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t d = chain->kernel->dimension;
    bnp_arena *arena = &chain->arena;
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->shifts, n_groups * d));
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->stretches, n_groups * d));
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->side_parts, 2 * n_groups * chain->kernel->stats_size));
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->group_columns, n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->moving_groups, n_groups + 1));
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->group_lines, n_groups));
    BNP_TRY(BNP_RESERVE(arena, state->numbers, 2 * n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(arena, state->zeros, 4 * d));
    state->ones = state->zeros + d;
    state->step = state->ones + d;
    return BNP_OK;
}

static bnp_status init(bnp_chain *chain, const bnp_model *model, size_t n_groups)
{
    BNP_ENSURE(chain->kernel->versions != NULL && is_valid(model), BNP_ERROR_MODEL);
    bnp_hierarchy_state *state = NULL;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, state, 1));
    chain->shared = state;
    BNP_TRY(allocate_arrays(chain, n_groups));
    const size_t d = chain->kernel->dimension;
    const double *given_units = model->hierarchy.shift_units;
    double *units = state->step + d;
    for (size_t c = 0; c < d; c++) {
        state->ones[c] = 1;
        units[c] = given_units == NULL ? 1 : given_units[c];
    }
    for (size_t i = 0; i < n_groups * d; i++) {
        state->stretches[i] = 1;
    }
    state->priors = model->hierarchy;
    state->priors.shift_units = units;
    chain->levy = bnp_levy_start(&model->process, &chain->rng);
    state->concentration = bnp_scale_start(&state->priors.concentration, &chain->rng);
    state->shift = bnp_scale_start(&state->priors.shift, &chain->rng);
    state->stretch = bnp_scale_start(&state->priors.stretch, &chain->rng);
    state->drift = bnp_scale_start(&state->priors.drift, &chain->rng);
    return BNP_OK;
}

bnp_status bnp_hierarchy_reserve(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t n_groups = chain->partition.n_groups;
    const size_t old = state->capacity;
    const size_t capacity = chain->partition.capacity;
    if (capacity > old) {
        const size_t size = n_groups * chain->kernel->atom_size;
        BNP_TRY(BNP_GROW_IN(&chain->arena, state->versions, old * size, capacity * size));
        BNP_TRY(BNP_GROW_IN(&chain->arena, state->shapes, old, capacity));
        BNP_TRY(BNP_GROW_IN(&chain->arena, state->weights, old * n_groups, capacity * n_groups));
        BNP_TRY(
            BNP_ALLOCATE_IN(&chain->arena, state->pooled, capacity * chain->kernel->stats_size));
        for (size_t group = 0; group < n_groups; group++) { /* rows that have no cluster yet */
            *bnp_hierarchy_weight(chain, group, BNP_NO_SLOT) = 1;
        }
        chain->partition.group_weights = state->weights;
        state->capacity = capacity;
    }
    return bnp_chain_reserve_slots(chain);
}

bool bnp_hierarchy_moves_maps(const bnp_chain *chain)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    return !state->holds_maps && state->shift + state->stretch > 0;
}

/* Some chains find their clusters before any group may shift, and the others after. The
 * concentration waits, or many groups would take atoms of their own in place of shifts. */
static bnp_status settle(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double rows = (double)bnp_partition_rows_in_use(&chain->partition);
    BNP_TRY(bnp_hierarchy_reserve(chain));
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        state->shapes[slot] =
            state->concentration * bnp_partition_size(&chain->partition, slot) / rows;
        chain->partition.clusters[slot].jump = BNP_REMADE;
    }
    state->total = rows;
    state->log_unit = bnp_levy_first_log_u(&chain->levy);
    state->holds_maps = chain->options.start_shared;
    state->holds_concentration = true;
    BNP_TRY(bnp_chain_run_moves(chain, &bnp_hierarchy_relocate));
    for (int round = 0; round < 2 * BNP_SETTLING_ROUNDS; round++) {
        state->holds_maps &= round < BNP_SETTLING_ROUNDS;
        BNP_TRY(bnp_chain_run_moves(chain, NULL));
    }
    state->holds_concentration = false;
    return BNP_OK;
}

static bool allows(const bnp_chain *chain, size_t owner)
{
    (void)chain;
    return owner == BNP_COMMON;
}

static double weight(const bnp_chain *chain, size_t group, int32_t slot)
{
    return *bnp_hierarchy_weight(chain, group, slot);
}

static const double *version(const bnp_chain *chain, size_t group, int32_t slot)
{
    return bnp_hierarchy_version(chain, group, slot);
}

static bool is_sound(const bnp_chain *chain)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t count = chain->partition.n_groups * chain->kernel->dimension;
    bool sound = state->rate < 1e100 && isfinite(state->log_u) &&
                 bnp_are_within(state->shifts, count, BNP_LARGEST_IN_RECORD);
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const bnp_group *members = &chain->partition.groups[group];
        for (size_t part = 0; part < members->n_parts; part++) {
            sound &=
                bnp_atom_is_sound(chain->kernel, version(chain, group, members->part_slots[part]));
        }
    }
    return sound;
}

static void archive(bnp_chain *chain, bnp_archive *archive)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double widest = exp(BNP_WIDEST_LOG_STRETCH + 1);
    bnp_archive_integer(archive, BNP_HIERARCHY, BNP_HIERARCHY, BNP_HIERARCHY);
    bnp_levy_archive_sigma(&chain->levy, archive);
    bnp_levy_archive_mass(&chain->levy, archive);
    bnp_scale_archive(&state->concentration, &state->priors.concentration, archive);
    bnp_scale_archive(&state->shift, &state->priors.shift, archive);
    bnp_scale_archive(&state->stretch, &state->priors.stretch, archive);
    bnp_scale_archive(&state->drift, &state->priors.drift, archive);
    bnp_archive_number(archive, &state->log_u, -1e150, 1e150);
    bnp_archive_number(archive, &state->rate, 0, 1e100);
    for (size_t i = 0; i < chain->partition.n_groups * chain->kernel->dimension; i++) {
        bnp_archive_number(archive, &state->shifts[i], -BNP_LARGEST_IN_RECORD,
                           BNP_LARGEST_IN_RECORD);
        bnp_archive_number(archive, &state->stretches[i], 1 / widest, widest);
    }
}

static bnp_status archive_parts(bnp_chain *chain, bnp_archive *archive)
{
    BNP_TRY(bnp_hierarchy_reserve(chain));
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const bnp_group *members = &chain->partition.groups[group];
        for (size_t part = 0; part < members->n_parts; part++) {
            const int32_t slot = members->part_slots[part];
            double *atom = bnp_hierarchy_version(chain, group, slot);
            bnp_archive_finite(archive, atom, chain->kernel->atom_size);
            bnp_archive_require(archive,
                                bnp_atom_is_sound(chain->kernel, atom) &&
                                    chain->partition.clusters[slot].jump >= BNP_LEAST_SHAPE);
        }
    }
    return BNP_OK;
}

static void record_parts(const bnp_chain *chain, size_t group, bnp_rng *rng, bnp_draws *draws)
{
    const bnp_group *members = &chain->partition.groups[group];
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        double *row = draws->parts + draws->n_parts++ * draws->part_columns;
        row[BNP_PART_DRAW] = (double)draws->n_draws;
        row[BNP_PART_GROUP] = (double)group;
        row[BNP_PART_ATOM] = chain->scratch.slot_numbers[slot];
        row[BNP_PART_SIZE] = bnp_part_stats(chain, group, part)[0];
        row[BNP_PART_WEIGHT] = bnp_random_gamma(rng, row[BNP_PART_SIZE]);
        memcpy(row + BNP_PART_COMMON_COLUMNS, version(chain, group, slot),
               chain->kernel->atom_size * sizeof *row);
    }
}

static bnp_status record(const bnp_chain *chain, bnp_draw_rows rows, bnp_draws *draws)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t d = chain->kernel->dimension;
    BNP_TRY(bnp_draws_reserve_parts(draws, BNP_PART_COMMON_COLUMNS + chain->kernel->atom_size,
                                    bnp_partition_n_parts(&chain->partition)));
    bnp_rng rng; /* of its own, so that keeping a draw does not change the chain */
    bnp_rng_seed(&rng, (uint64_t)rows.draw[BNP_DRAW_SEED], UINT64_MAX);
    rows.draw[BNP_HIERARCHY_DRAW_CONCENTRATION] = state->concentration;
    rows.draw[BNP_HIERARCHY_DRAW_SHIFT] = state->shift;
    rows.draw[BNP_HIERARCHY_DRAW_STRETCH] = state->stretch;
    rows.draw[BNP_HIERARCHY_DRAW_DRIFT] = state->drift;
    rows.draw[BNP_HIERARCHY_DRAW_RATE] = state->rate;
    double *new_map = rows.draw + BNP_HIERARCHY_DRAW_NEW_MAP;
    for (size_t c = 0; c < d; c++) {
        new_map[c] = state->shift * state->priors.shift_units[c] * bnp_random_normal(&rng);
        new_map[d + c] =
            exp(bnp_random_within(&rng, 0, 1 / (state->stretch * state->stretch + 1e-200),
                                  -BNP_WIDEST_LOG_STRETCH, BNP_WIDEST_LOG_STRETCH));
    }
    int32_t position = 0;
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        chain->scratch.slot_numbers[slot] = position++;
    }
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        double *map = rows.groups + group * draws->group_columns + BNP_HIERARCHY_GROUP_MAP;
        memcpy(map, state->shifts + group * d, d * sizeof *map);
        memcpy(map + d, state->stretches + group * d, d * sizeof *map);
        record_parts(chain, group, &rng, draws);
    }
    return BNP_OK;
}

static const bnp_move *const moves[] = {
    &bnp_move_impute,
    &bnp_hierarchy_mark,
    &bnp_hierarchy_trajectory,
    &bnp_hierarchy_lines,
    &bnp_hierarchy_reweigh,
    &bnp_hierarchy_births,
    &bnp_hierarchy_matched_splits,
    &bnp_move_regress,
    &bnp_hierarchy_allocate,
    &bnp_hierarchy_impute,
    &bnp_move_split,
    &bnp_move_split_evenly,
    &bnp_hierarchy_relocate,
    &bnp_hierarchy_concentration,
    &bnp_hierarchy_tables,
    &bnp_hierarchy_realign,
    &bnp_hierarchy_atoms,
    &bnp_hierarchy_jumps,
    &bnp_hierarchy_maps,
    &bnp_hierarchy_recentre,
    &bnp_hierarchy_versions,
    NULL,
};

const bnp_sharing_methods bnp_hierarchical_sharing = {
    .moves = moves,
    .init = init,
    .settle = settle,
    .always_settles = true,
    .allows = allows,
    .weight = weight,
    .version = version,
    .frame_split = bnp_hierarchy_frame_split,
    .weigh_split = bnp_hierarchy_weigh_split,
    .accept_split = bnp_hierarchy_accept_split,
    .is_sound = is_sound,
    .archive = archive,
    .archive_parts = archive_parts,
    .record = record,
};
