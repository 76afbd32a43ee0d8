/* The pool's log likelihood and its derivatives. A group's mixture is not normalised: it is the
 * number of rows that it expects at a value or in an interval. */
#include <string.h>

#include "base/memory.h"
#include "mixture/chain.h"

/* The scratch arrays along the grid. A ratio is the rows observed over the rows expected. */
typedef struct {
    double *shared_expected, *expected;
    double *shared_ratios; /* summed over the groups, times their scales */
    double *below;         /* the rows expected below each edge */
    double *wide_rises;    /* of the wide cells' ratios */
} lines;

static lines lines_of(const bnp_chain *chain)
{
    double *start = chain->scratch.pool.lines;
    const size_t n = chain->observations.grid.n_edges;
    return (lines){start, start + n, start + 2 * n, start + 3 * n, start + 4 * n};
}

void bnp_pool_cover(bnp_chain *chain, size_t urn, bool exact)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_pool *pool = &chain->scratch.pool;
    bnp_footprint *footprint = pool->footprints + pool->urn_starts[urn];
    for (size_t j = pool->urn_starts[urn]; j < pool->urn_starts[urn + 1]; j++, footprint++) {
        kernel->intervals->cover(chain->simd, pool->atoms + j * kernel->atom_size,
                                 chain->observations.grid, exact, footprint);
        chain->work += 100 + 2 * (double)(footprint->end - footprint->first);
    }
}

static void add_expected(bnp_chain *chain, size_t urn, bool exact, double *expected)
{
    const bnp_pool *pool = &chain->scratch.pool;
    bnp_pool_cover(chain, urn, exact);
    const bnp_footprint *footprint = pool->footprints + pool->urn_starts[urn];
    for (size_t j = pool->urn_starts[urn]; j < pool->urn_starts[urn + 1]; j++, footprint++) {
        chain->simd->add_scaled(footprint->masses + footprint->first,
                                footprint->end - footprint->first, pool->weights[j].value,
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
    const bnp_pool_group *state = &chain->scratch.pool.groups[group];
    const size_t n_edges = chain->observations.grid.n_edges;
    memset(grid->expected, 0, n_edges * sizeof(double));
    chain->simd->add_scaled(grid->shared_expected, n_edges, state->scale, grid->expected);
    add_expected(chain, bnp_own_urn(group), exact, grid->expected);
    for (size_t i = 1; state->has_wide_cells && i < n_edges; i++) {
        grid->below[i] = grid->below[i - 1] + grid->expected[i - 1];
    }
    chain->work += (double)n_edges;
}

/* Returns the wide cells' log likelihood, or if `scoring` sets their rises and returns 0. */
static double visit_wide_cells(const bnp_chain *chain, size_t group, const lines *grid,
                               bool scoring)
{
    const bnp_observations *observations = &chain->observations;
    const double cancellation = 1e-9 * grid->below[observations->grid.n_edges - 1];
    memset(grid->wide_rises, 0, observations->grid.n_edges * sizeof(double));
    double sum = 0;
    for (size_t i = observations->cell_starts[group]; i < observations->cell_starts[group + 1];
         i++) {
        const bnp_cell *cell = &observations->cells[i];
        const double rows = chain->scratch.pool.cell_rows[i];
        if (cell->end - cell->first == 1 || rows == 0) {
            continue;
        }
        double expected = grid->below[cell->end] - grid->below[cell->first];
        if (expected < cancellation) {
            expected = chain->simd->sum(grid->expected + cell->first, cell->end - cell->first);
        }
        if (scoring) {
            const double ratio = expected > BNP_TINY_TOTAL ? rows / expected : 0;
            grid->wide_rises[cell->first] += ratio;
            grid->wide_rises[cell->end] -= ratio;
        } else {
            sum += expected < BNP_TINY_TOTAL ? -INFINITY : rows * log(expected);
        }
    }
    return sum;
}

void bnp_pool_expect_cells(bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    const lines grid = lines_of(chain);
    const bnp_footprint whole = {.end = observations->grid.n_edges, .masses = grid.expected};
    expect_shared(chain, &grid, true);
    for (size_t group = 0; group < observations->n_groups; group++) {
        expect_group(chain, group, &grid, true);
        for (size_t i = observations->cell_starts[group]; i < observations->cell_starts[group + 1];
             i++) {
            chain->scratch.pool.cell_expected[i] =
                bnp_footprint_mass(&whole, &observations->cells[i], chain->simd);
        }
    }
}

static double log_likelihood_of_cells(bnp_chain *chain)
{
    const bnp_pool *pool = &chain->scratch.pool;
    const size_t n_edges = chain->observations.grid.n_edges;
    const lines grid = lines_of(chain);
    expect_shared(chain, &grid, true);
    double sum = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        expect_group(chain, group, &grid, true);
        sum += chain->simd->log_likelihood(pool->interval_rows + group * n_edges, grid.expected,
                                           n_edges);
        sum +=
            pool->groups[group].has_wide_cells ? visit_wide_cells(chain, group, &grid, false) : 0;
    }
    return sum;
}

static double log_likelihood_of_tile(bnp_chain *chain, size_t group, size_t first, size_t count)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_pool *pool = &chain->scratch.pool;
    double *in_pool = chain->scratch.tiles;
    double *expected = in_pool + BNP_TILE_STRIDE;
    double *log_density = expected + BNP_TILE_STRIDE;
    for (size_t i = 0; i < bnp_padded(count); i++) {
        in_pool[i] = i < count && bnp_pool_holds(pool, partition, partition->labels[first + i]);
        expected[i] = 0;
    }
    const size_t n_columns = bnp_pool_n_columns(pool, group);
    for (size_t column = 0; column < n_columns; column++) {
        const double *atom =
            pool->atoms + bnp_pool_atom_of(pool, group, column) * chain->kernel->atom_size;
        chain->kernel->log_density(chain->kernel, atom, bnp_partition_rows(partition, first, count),
                                   log_density);
        chain->simd->add_exp(log_density, count, bnp_pool_weight_of(pool, group, column), expected);
    }
    chain->work += (double)(count * (n_columns + 4));
    return chain->simd->log_likelihood(in_pool, expected, count);
}

double bnp_pool_log_likelihood(bnp_chain *chain)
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

double bnp_pool_group_energy(const bnp_chain *chain, size_t group)
{
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    const bnp_pool_group *state = &chain->scratch.pool.groups[group];
    return chain->scratch.pool.own_rate * state->latent.psi -
           bnp_urns_group_term(&chain->urns, &state->latent, (double)occupancy->rows[group],
                               state->transient_shared_rows,
                               (double)occupancy->clusters[bnp_own_urn(group)]);
}

/* Overwrites the group's expected rows with its ratios. */
static void take_ratios(bnp_chain *chain, size_t group, const lines *grid)
{
    const bnp_pool *pool = &chain->scratch.pool;
    const size_t n_edges = chain->observations.grid.n_edges;
    const bool wide = pool->groups[group].has_wide_cells;
    if (wide) {
        visit_wide_cells(chain, group, grid, true);
    }
    chain->simd->ratios(pool->interval_rows + group * n_edges, n_edges, grid->expected);
    double wide_ratio = 0;
    for (size_t i = 0; wide && i < n_edges; i++) {
        wide_ratio += grid->wide_rises[i];
        grid->expected[i] += wide_ratio;
    }
}

static void score_urn(bnp_chain *chain, size_t urn, const double *ratios)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_pool *pool = &chain->scratch.pool;
    const bnp_grid grid = chain->observations.grid;
    const bnp_footprint *footprint = pool->footprints + pool->urn_starts[urn];
    for (size_t j = pool->urn_starts[urn]; j < pool->urn_starts[urn + 1]; j++, footprint++) {
        kernel->intervals->score(chain->simd, pool->atoms + j * kernel->atom_size,
                                 pool->weights[j].value, grid, footprint, ratios,
                                 pool->scores + j * (1 + kernel->flow->n_coordinates));
    }
}

void bnp_pool_score(bnp_chain *chain)
{
    const size_t n_edges = chain->observations.grid.n_edges;
    const lines grid = lines_of(chain);
    const double *ratios = grid.expected;
    const bool exact = chain->observations.all_rows > 1e10; /* beyond that, 7 digits are too few */
    expect_shared(chain, &grid, exact);
    memset(grid.shared_ratios, 0, n_edges * sizeof(double));
    for (size_t group = 0; group < chain->scratch.pool.n_counted_groups; group++) {
        bnp_pool_group *state = &chain->scratch.pool.groups[group];
        expect_group(chain, group, &grid, exact);
        take_ratios(chain, group, &grid);
        state->score = state->scale * chain->simd->dot(ratios, grid.shared_expected, n_edges);
        chain->simd->add_scaled(ratios, n_edges, state->scale, grid.shared_ratios);
        score_urn(chain, bnp_own_urn(group), ratios);
    }
    score_urn(chain, BNP_SHARED_URN, grid.shared_ratios);
}
