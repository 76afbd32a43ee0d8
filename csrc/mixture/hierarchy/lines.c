/* Begins the part of a sweep in which the allocation is summed out, and every group has a weight
 * for every persistent atom. Those atoms' rows then have no clusters until the next allocation.
 *
 * A group's *line* is the rows that it expects: their density at each of its rows, or by cells
 * their number in each interval of the grid. */
#include "mixture/hierarchy/lines.h"

static void release_rows(bnp_chain *chain, size_t g)
{
    const bnp_partition *partition = &chain->partition;
    bnp_group_line *group = &bnp_hierarchy_of(chain)->group_lines[g];
    int32_t *labels = partition->labels + partition->groups[g].first_row;
    for (size_t i = 0; i < bnp_padded(group->length); i++) {
        const bool is_free =
            i < group->length && bnp_partition_is_persistent(partition, g, labels[i]);
        group->is_free[i] = is_free;
        if (is_free) {
            labels[i] = BNP_NO_SLOT;
        }
    }
}

static void release_cells(bnp_chain *chain)
{
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        int32_t *slot = &chain->cell_counts.items[i].slot;
        *slot = bnp_partition_is_transient(&chain->partition, *slot) ? *slot : BNP_NO_SLOT;
    }
}

static bnp_status lay_out_lines(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_partition *partition = &chain->partition;
    const size_t n_edges = chain->observations.grid.n_edges;
    size_t total = 0;
    for (size_t g = 0; g < partition->n_groups; g++) {
        state->group_lines[g].length =
            bnp_chain_is_by_rows(chain) ? partition->occupancy.rows[g] : n_edges;
        total += bnp_padded(state->group_lines[g].length);
    }
    BNP_TRY(BNP_RESERVE(&chain->arena, state->line_space, 3 * total));
    double *next = state->line_space.items;
    for (size_t g = 0; g < partition->n_groups; g++) {
        bnp_group_line *group = &state->group_lines[g];
        group->present = next;
        group->proposed = next + total;
        group->is_free = next + 2 * total;
        next += bnp_padded(group->length);
    }
    return BNP_OK;
}

void bnp_line_add(bnp_chain *chain, size_t g, bnp_listed_atom atom, double weight)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_group_line *group = &bnp_hierarchy_of(chain)->group_lines[g];
    if (weight == 0) {
        return;
    }
    const double mean = group->shift + group->stretch * atom.mean;
    const double variance = group->stretch * group->stretch * atom.variance;
    if (bnp_chain_is_by_rows(chain)) {
        const size_t first = chain->partition.groups[g].first_row;
        kernel->intervals->add_density(chain->simd, mean, variance, weight,
                                       bnp_partition_rows(&chain->partition, first, group->length),
                                       group->proposed);
        chain->work += 30 + 0.8 * (double)group->length;
        return;
    }
    bnp_footprint *footprint = bnp_grid_place_footprint(chain, 0, 0);
    kernel->intervals->atom_with(mean, variance, chain->scratch.atoms);
    bnp_grid_cover(chain, chain->scratch.atoms, true, footprint);
    chain->simd->add_scaled(footprint->masses + footprint->first, footprint->end - footprint->first,
                            weight, group->proposed + footprint->first);
}

double bnp_line_gain(bnp_chain *chain, size_t g)
{
    bnp_group_line *group = &bnp_hierarchy_of(chain)->group_lines[g];
    group->proposed_log_likelihood =
        bnp_chain_is_by_rows(chain)
            ? chain->simd->log_likelihood(group->is_free, group->proposed, group->length)
            : bnp_grid_log_likelihood(chain, g, group->proposed);
    chain->work += 30 + (double)group->length;
    return group->proposed_log_likelihood - group->log_likelihood;
}

void bnp_hierarchy_set_version(bnp_chain *chain, size_t group, int32_t slot)
{
    const bnp_partition *partition = &chain->partition;
    chain->kernel->versions->draw_version(
        chain->kernel, bnp_partition_atom(partition, slot), bnp_partition_empty_stats(partition),
        bnp_hierarchy_map(chain, group), NULL, bnp_hierarchy_version(chain, group, slot));
    chain->work += 30;
}

/* Gamma(a) is Gamma(a + 1) times a uniform to the power 1 / a. */
void bnp_hierarchy_draw_log_gammas(bnp_chain *chain, size_t count, double *shapes)
{
    double *gammas = chain->scratch.tiles;
    double *uniforms = gammas + BNP_TILE_STRIDE;
    for (size_t done = 0; done < count; done += BNP_TILE, shapes += BNP_TILE) {
        const size_t n = bnp_min_size(BNP_TILE, count - done);
        chain->simd->uniforms(&chain->wide_rng, n, uniforms);
        chain->simd->log(uniforms, n);
        for (size_t i = 0; i < n; i++) {
            gammas[i] = bnp_random_gamma(&chain->rng, shapes[i] + 1);
        }
        chain->simd->log(gammas, n);
        for (size_t i = 0; i < n; i++) {
            shapes[i] = gammas[i] + uniforms[i] / shapes[i];
        }
    }
    chain->work += 50 + 35 * (double)count;
}

/* After a trajectory: draws the weights that had no mark, from their law given that. */
static void reveal_weights(bnp_chain *chain, int32_t slot)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    double *weights = bnp_hierarchy_weight(chain, 0, slot);
    for (size_t g = 0; g < chain->partition.n_groups; g++) {
        if (weights[g] == 0) {
            const double *stats = bnp_partition_part(&chain->partition, g, slot);
            const double shape = state->shapes[slot] + (stats == NULL ? 0 : stats[0]);
            weights[g] = exp(bnp_random_log_gamma(&chain->rng, shape)) / (1 + state->part_reach);
            bnp_hierarchy_set_version(chain, g, slot);
            chain->work += 100;
        }
    }
}

static void draw_line(bnp_chain *chain, size_t g)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_group *members = &chain->partition.groups[g];
    const double rows = (double)chain->partition.occupancy.rows[g];
    bnp_group_line *group = &state->group_lines[g];
    group->shift = state->shifts[g];
    group->stretch = state->stretches[g];
    group->fraction = rows / (rows + state->concentration);
    group->has_frozen_rows = false;
    for (size_t part = 0; part < members->n_parts; part++) {
        group->has_frozen_rows |=
            bnp_partition_is_transient(&chain->partition, members->part_slots[part]);
    }
    bnp_line_clear(group);
    BNP_FOR_EACH_LISTED_ATOM(atom, state)
    {
        bnp_line_add(chain, g, *atom, *bnp_hierarchy_weight(chain, g, atom->slot));
    }
    bnp_line_gain(chain, g);
    bnp_line_accept(group);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    BNP_TRY(lay_out_lines(chain));
    state->listed_atoms.count = 0;
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        bnp_listed_atom atom = {.slot = slot, .shape = state->shapes[slot]};
        chain->kernel->moments(chain->kernel, bnp_partition_atom(&chain->partition, slot),
                               &atom.mean, &atom.variance);
        if (!bnp_partition_is_transient(&chain->partition, slot)) {
            BNP_TRY(BNP_APPEND(&chain->arena, state->listed_atoms, atom));
            if (state->has_trajectory) {
                reveal_weights(chain, slot);
            }
        }
    }
    if (!bnp_chain_is_by_rows(chain)) {
        BNP_TRY(bnp_grid_reserve_footprints(chain));
        bnp_grid_count(chain, false);
        release_cells(chain);
    }
    for (size_t g = 0; g < chain->partition.n_groups; g++) {
        if (bnp_chain_is_by_rows(chain)) {
            release_rows(chain, g);
        }
        draw_line(chain, g);
    }
    return BNP_OK;
}

bool bnp_hierarchy_has_lines(const bnp_chain *chain)
{
    return bnp_hierarchy_of(chain)->has_lines;
}

const bnp_move bnp_hierarchy_lines = {.applies = bnp_hierarchy_has_lines, .run = run};
