/* Completes a chain's state to a whole set of hazards, and copies that into bnp_draws. */
#include <string.h>

#include "base/draws.h"
#include "hazard/chain.h"

static size_t record_atoms(const bnp_hazard_chain *chain, bnp_draws *draws)
{
    const size_t n_before = draws->n_atoms;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (atom->box.start <= 1 && atom->box.start < atom->box.end) {
            double *row = draws->atoms + draws->n_atoms++ * BNP_HAZARD_ATOM_COLUMNS;
            row[BNP_HAZARD_ATOM_MEASURE] = (double)atom->measure;
            row[BNP_HAZARD_ATOM_START] = atom->box.start;
            row[BNP_HAZARD_ATOM_END] = atom->box.end;
            row[BNP_HAZARD_ATOM_LEVEL] = atom->level;
        }
    }
    return draws->n_atoms - n_before;
}

/* Returns the number in the shared measure. */
static double count_by_measure(const bnp_hazard_chain *chain, size_t n_occupied, bnp_draws *draws)
{
    double *own = draws->groups + draws->n_draws * draws->n_groups;
    double shared = 0;
    memset(own, 0, draws->n_groups * sizeof *own);
    for (size_t j = 0; j < n_occupied; j++) {
        const size_t measure = chain->atoms.items[j].measure;
        *(measure == BNP_SHARED_MEASURE ? &shared : &own[measure - 1]) += 1;
    }
    return shared;
}

static bnp_status append_draw(const bnp_hazard_chain *chain, size_t n_occupied, bnp_draws *draws)
{
    const bnp_draws_shape shape = {chain->target->n_groups, BNP_HAZARD_DRAW_COLUMNS,
                                   BNP_HAZARD_GROUP_COLUMNS, BNP_HAZARD_ATOM_COLUMNS};
    BNP_TRY(bnp_draws_reserve(draws, shape, chain->atoms.count));
    double *row = draws->draws + draws->n_draws * BNP_HAZARD_DRAW_COLUMNS;
    row[BNP_HAZARD_DRAW_N_ATOMS] = (double)record_atoms(chain, draws);
    row[BNP_HAZARD_DRAW_SIGMA] = chain->parameters.sigma;
    row[BNP_HAZARD_DRAW_Z] = chain->parameters.z;
    row[BNP_HAZARD_DRAW_MASS] = chain->parameters.mass;
    row[BNP_HAZARD_DRAW_TILT] = chain->parameters.tilt;
    row[BNP_HAZARD_DRAW_N_SHARED] = count_by_measure(chain, n_occupied, draws);
    draws->n_draws++;
    return BNP_OK;
}

bnp_status bnp_hazard_record(bnp_hazard_chain *chain, bnp_draws *draws)
{
    const size_t n_occupied = chain->atoms.count;
    bnp_rng rng; /* of its own, so that keeping a draw does not change the chain */
    bnp_rng_seed(&rng, chain->draw_seed, chain->sweeps);
    BNP_TRY(bnp_hazard_add_remainder(chain, &rng));
    const bnp_status status = append_draw(chain, n_occupied, draws);
    chain->atoms.count = n_occupied;
    return status;
}
