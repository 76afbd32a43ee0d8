/* The log likelihood of the persistent atoms' rows, and its derivatives. */
#include <string.h>

#include "mixture/urns/urns.h"

/* The scratch arrays along the grid. A ratio is the rows observed over the rows expected. */
typedef struct {
    double *shared_expected, *expected;
    double *shared_ratios; /* summed over the groups, times their scales */
} lines;

static lines lines_of(const bnp_chain *chain)
{
    double *start = bnp_urn_state_of(chain)->persistent.lines;
    const size_t n = chain->observations.grid.n_edges;
    return (lines){start, start + n, start + 2 * n};
}

static void add_expected(bnp_chain *chain, size_t urn, bool exact, double *expected)
{
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    bnp_footprint *footprint = chain->scratch.grid.footprints + set->urn_starts[urn];
    for (size_t j = set->urn_starts[urn]; j < set->urn_starts[urn + 1]; j++, footprint++) {
        bnp_grid_cover(chain, set->atoms + j * chain->kernel->atom_size, exact, footprint);
        chain->simd->add_scaled(footprint->masses + footprint->first,
                                footprint->end - footprint->first, set->weights[j].value,
                                expected + footprint->first);
    }
}

static void expect_shared(bnp_chain *chain, const lines *grid, bool exact)
{
    memset(grid->shared_expected, 0, chain->observations.grid.n_edges * sizeof(double));
    add_expected(chain, BNP_SHARED_URN, exact, grid->shared_expected);
}

static void expect_group(bnp_chain *chain, size_t group, const lines *grid, bool exact)
{
    const bnp_persistent_group *state = &bnp_urn_state_of(chain)->persistent.groups[group];
    const size_t n_edges = chain->observations.grid.n_edges;
    memset(grid->expected, 0, n_edges * sizeof(double));
    chain->simd->add_scaled(grid->shared_expected, n_edges, state->scale, grid->expected);
    add_expected(chain, bnp_own_urn(group), exact, grid->expected);
    chain->work += (double)n_edges;
}

void bnp_persistent_expect_cells(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    const lines grid = lines_of(chain);
    const bnp_footprint whole = {.end = observations->grid.n_edges, .masses = grid.expected};
    expect_shared(chain, &grid, true);
    for (size_t group = 0; group < observations->n_groups; group++) {
        expect_group(chain, group, &grid, true);
        for (size_t i = observations->cell_starts[group]; i < observations->cell_starts[group + 1];
             i++) {
            bnp_urn_state_of(chain)->persistent.cell_expected[i] =
                bnp_footprint_mass(&whole, &observations->cells[i], chain->simd);
        }
    }
}

static double log_likelihood_of_cells(bnp_chain *chain)
{
    const lines grid = lines_of(chain);
    expect_shared(chain, &grid, true);
    double sum = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        expect_group(chain, group, &grid, true);
        sum += bnp_grid_log_likelihood(chain, group, grid.expected);
    }
    return sum;
}

static double log_likelihood_of_tile(bnp_chain *chain, size_t group, size_t first, size_t count)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    double *is_counted = chain->scratch.tiles;
    double *expected = is_counted + BNP_TILE_STRIDE;
    double *log_density = expected + BNP_TILE_STRIDE;
    for (size_t i = 0; i < bnp_padded(count); i++) {
        is_counted[i] =
            i < count && bnp_partition_is_counted(partition, group, partition->labels[first + i],
                                                  set->shared_alone);
        expected[i] = 0;
    }
    const bnp_rows rows = bnp_partition_rows(partition, first, count);
    size_t n_columns = 0;
    const size_t urns[] = {BNP_SHARED_URN, bnp_own_urn(group)};
    const double scales[] = {set->groups[group].scale, 1};
    for (size_t k = 0; k < 2; k++) {
        for (size_t j = set->urn_starts[urns[k]]; j < set->urn_starts[urns[k] + 1];
             j++, n_columns++) {
            chain->kernel->log_density(chain->kernel, set->atoms + j * chain->kernel->atom_size,
                                       rows, log_density);
            chain->simd->add_exp(log_density, count, scales[k] * set->weights[j].value, expected);
        }
    }
    chain->work += (double)(count * (n_columns + 4));
    return chain->simd->log_likelihood(is_counted, expected, count);
}

double bnp_persistent_log_likelihood(bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    if (chain->observations.in_cells) {
        return log_likelihood_of_cells(chain);
    }
    double sum = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        const size_t end = first + partition->occupancy.rows[group];
        for (size_t row = first; row < end; row += BNP_TILE) {
            sum += log_likelihood_of_tile(chain, group, row, bnp_min_size(BNP_TILE, end - row));
        }
    }
    return sum;
}

double bnp_persistent_group_energy(const bnp_chain *chain, size_t group)
{
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    const bnp_persistent_group *state = &bnp_urn_state_of(chain)->persistent.groups[group];
    return bnp_urn_state_of(chain)->persistent.own_rate * state->latent.psi -
           bnp_urns_group_term(bnp_urns_of(chain), &state->latent, (double)occupancy->rows[group],
                               state->transient_shared_rows,
                               (double)occupancy->clusters[bnp_own_urn(group)]);
}

static void score_urn(bnp_chain *chain, size_t urn, const double *ratios)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    const bnp_grid grid = chain->observations.grid;
    const bnp_footprint *footprint = chain->scratch.grid.footprints + set->urn_starts[urn];
    for (size_t j = set->urn_starts[urn]; j < set->urn_starts[urn + 1]; j++, footprint++) {
        kernel->intervals->score(chain->simd, set->atoms + j * kernel->atom_size,
                                 set->weights[j].value, grid, footprint, ratios,
                                 set->scores + j * (1 + kernel->flow->n_coordinates));
    }
}

void bnp_persistent_score(bnp_chain *chain)
{
    const size_t n_edges = chain->observations.grid.n_edges;
    const lines grid = lines_of(chain);
    const double *ratios = grid.expected;
    const bool exact = chain->observations.all_rows > 1e10; /* beyond that, 7 digits are too few */
    expect_shared(chain, &grid, exact);
    memset(grid.shared_ratios, 0, n_edges * sizeof(double));
    for (size_t group = 0; group < bnp_urn_state_of(chain)->persistent.n_counted_groups; group++) {
        bnp_persistent_group *state = &bnp_urn_state_of(chain)->persistent.groups[group];
        expect_group(chain, group, &grid, exact);
        bnp_grid_take_ratios(chain, group, grid.expected);
        state->score = state->scale * chain->simd->dot(ratios, grid.shared_expected, n_edges);
        chain->simd->add_scaled(ratios, n_edges, state->scale, grid.shared_ratios);
        score_urn(chain, bnp_own_urn(group), ratios);
    }
    score_urn(chain, BNP_SHARED_URN, grid.shared_ratios);
}
