/* Draws the exact value of each row that is known only to lie in an interval, given its atom. */
#include "mixture/chain.h"

static bool applies(const bnp_chain *chain)
{
    return bnp_chain_has_placed_rows(chain) && chain->observations.lower != NULL &&
           !chain->observations.in_cells;
}

static bnp_status impute_rows(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    /* Finely rounded values hardly move, so most sweeps can spare themselves the work. */
    if (!(bnp_rng_uniform(&chain->rng) < 0.1 + 20 * observations->widest)) {
        return BNP_OK;
    }
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
            kernel->impute(kernel, bnp_chain_atom(chain, group, partition->labels[row]),
                           observations->lower + row, observations->upper + row, partition->stride,
                           &chain->rng, observations->values + row);
        }
        chain->work += (double)(partition->occupancy.rows[group] * (40 * kernel->dimension - 25));
    }
    return BNP_OK;
}

const bnp_move bnp_move_impute = {.applies = applies, .run = impute_rows};

void bnp_chain_tally_imputed(bnp_chain *chain, const bnp_cell_count *item, const double *atom)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_cell *cell = &chain->observations.cells[item->cell];
    const double *edges = chain->observations.edges;
    for (size_t left = (size_t)item->rows; left > 0; left--) {
        const double value =
            kernel->intervals->draw_within(atom, edges[cell->first], edges[cell->end], &chain->rng);
        kernel->tally(kernel, (bnp_rows){&value, 1, 1}, &item->slot, chain->partition.tallies);
    }
}
