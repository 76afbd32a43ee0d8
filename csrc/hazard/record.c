/* Completes a chain's state to a whole set of hazards, and copies that into bnp_draws. */
#include <string.h>

#include "base/draws.h"
#include "hazard/chain.h"

static bool is_visible(const bnp_hazard_atom *atom)
{
    return atom->box.start <= 1 && atom->box.start < atom->box.end;
}

/* Fills in the counts of a new draw. The occupied atoms come first in the chain's list. */
static void count_atoms(const bnp_hazard_chain *chain, size_t n_occupied, double *draw,
                        double *groups)
{
    memset(groups, 0, chain->target->n_groups * BNP_HAZARD_GROUP_COLUMNS * sizeof *groups);
    draw[BNP_HAZARD_DRAW_N_ATOMS] = draw[BNP_HAZARD_DRAW_N_SHARED] = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        draw[BNP_HAZARD_DRAW_N_ATOMS] += is_visible(atom);
        if (atom->measure == BNP_SHARED_MEASURE) {
            draw[BNP_HAZARD_DRAW_N_SHARED] += j < n_occupied;
        } else {
            double *group =
                groups + bnp_measure_first_group(atom->measure) * BNP_HAZARD_GROUP_COLUMNS;
            group[BNP_HAZARD_GROUP_N_ATOMS] += is_visible(atom);
            group[BNP_HAZARD_GROUP_N_OWN] += j < n_occupied;
        }
    }
}

/* A counting sort by measure. `ends` is scratch, with a place for each measure. */
static void record_atoms(const bnp_hazard_chain *chain, const double *groups, size_t n_atoms,
                         size_t *ends, double *rows)
{
    ends[chain->target->n_groups] = n_atoms;
    for (size_t group = chain->target->n_groups; group-- > 0;) {
        const double count = groups[group * BNP_HAZARD_GROUP_COLUMNS + BNP_HAZARD_GROUP_N_ATOMS];
        ends[group] = ends[group + 1] - (size_t)count;
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (is_visible(atom)) {
            double *row = rows + --ends[atom->measure] * BNP_HAZARD_ATOM_COLUMNS;
            row[BNP_HAZARD_ATOM_START] = atom->box.start;
            row[BNP_HAZARD_ATOM_END] = atom->box.end;
            row[BNP_HAZARD_ATOM_LEVEL] = atom->level;
        }
    }
}

static bnp_status append_draw(bnp_hazard_chain *chain, size_t n_occupied, bnp_draws *draws)
{
    const bnp_draws_shape shape = {chain->target->n_groups, BNP_HAZARD_DRAW_COLUMNS,
                                   BNP_HAZARD_GROUP_COLUMNS, BNP_HAZARD_ATOM_COLUMNS};
    BNP_TRY(bnp_draws_reserve(draws, shape, chain->atoms.count + 1));
    chain->persistent.count = 0; /* its space serves as scratch */
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->persistent, shape.n_groups + 1));
    double *row = draws->draws + draws->n_draws * BNP_HAZARD_DRAW_COLUMNS;
    double *groups = draws->groups + draws->n_draws * shape.n_groups * BNP_HAZARD_GROUP_COLUMNS;
    count_atoms(chain, n_occupied, row, groups);
    const size_t n_atoms = (size_t)row[BNP_HAZARD_DRAW_N_ATOMS];
    record_atoms(chain, groups, n_atoms, chain->persistent.items,
                 draws->atoms + draws->n_atoms * BNP_HAZARD_ATOM_COLUMNS);
    row[BNP_HAZARD_DRAW_SIGMA] = chain->parameters.sigma;
    row[BNP_HAZARD_DRAW_Z] = chain->parameters.z;
    row[BNP_HAZARD_DRAW_MASS] = chain->parameters.mass;
    row[BNP_HAZARD_DRAW_TILT] = chain->parameters.tilt;
    draws->n_atoms += n_atoms;
    draws->n_draws++;
    return BNP_OK;
}

bnp_status bnp_hazard_record(bnp_hazard_chain *chain, bnp_draws *draws)
{
    const size_t n_occupied = chain->atoms.count;
    bnp_rng rng; /* of its own, so that keeping a draw does not change the chain */
    bnp_rng_seed(&rng, chain->draw_seed, chain->sweeps);
    BNP_TRY(bnp_hazard_add_all_empty(chain, &rng));
    const bnp_status status = append_draw(chain, n_occupied, draws);
    chain->atoms.count = n_occupied;
    return status;
}
