/* A saved state of version 1 does not hold the order of its rows, which came from the chain's seed.
 * This repeats the draws that such a chain made as it started, so it must never change. */
#include "mixture/chain.h"

static void skip_draws(bnp_rng *rng, size_t count)
{
    for (; count > 0; count--) {
        (void)bnp_rng_bits(rng);
    }
}

static void subsample_cells(const bnp_observations *observations, size_t group, size_t count,
                            double offset, uint32_t *entries)
{
    const double all = observations->group_rows[group];
    double passed = 0;
    size_t taken = 0;
    for (size_t cell = observations->cell_starts[group]; taken < count; cell++) {
        passed += observations->cells[cell].all_rows;
        const double reached = floor(passed * ((double)count / all) + offset);
        while (taken < count && (passed == all || (double)taken < reached)) {
            entries[taken++] = (uint32_t)cell;
        }
    }
}

bool bnp_chain_order_of_version_1(const bnp_chain *chain, bnp_row_order *order)
{
    const bnp_observations *observations = &chain->observations;
    const bnp_process *process = &chain->levy.process;
    const bool learns_strength = process->family == BNP_PITMAN_YOR && process->strength.learnt;
    bnp_rng rng;
    bnp_rng_seed(&rng, chain->options.seed, 0);
    skip_draws(&rng, 1);
    const bool has_its_seed = bnp_rng_bits(&rng) == chain->draw_seed;
    skip_draws(&rng, 0U + process->z.learnt + process->sigma.learnt + learns_strength);
    for (size_t group = 0; group < observations->n_groups; group++) {
        const size_t first = chain->partition.groups[group].first_row;
        const size_t count = bnp_observations_rows(observations, group, observations->row_halvings);
        const bool is_subsample = (double)count < observations->group_rows[group];
        const double offset = is_subsample ? bnp_rng_uniform(&rng) : 0;
        for (size_t i = 0; i < count; i++) {
            const size_t other = bnp_rng_index(&rng, i + 1);
            order->places[first + i] = order->places[first + other];
            order->places[first + other] = (uint32_t)(first + i);
        }
        if (observations->cells != NULL) {
            subsample_cells(observations, group, count, offset, order->entries + first);
        }
        skip_draws(&rng, observations->lower != NULL ? count * chain->kernel->dimension : 0);
    }
    return has_its_seed;
}
