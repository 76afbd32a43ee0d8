/* Completes a chain's state to a whole set of hazards, and copies that into bnp_draws. */
#include <string.h>

#include "base/draws.h"
#include "hazard/chain.h"

static bool is_visible(const bnp_hazard_atom *atom)
{
    return atom->box.start <= 1 && atom->box.start < atom->box.end;
}

/* Fills in the counts of a new draw. The occupied atoms come first in the chain's list. */
static void count_atoms(const bnp_hazard_chain *chain, size_t n_occupied, size_t group_columns,
                        double *draw, double *groups)
{
    memset(groups, 0, chain->target->n_groups * group_columns * sizeof *groups);
    draw[BNP_HAZARD_DRAW_N_ATOMS] = draw[BNP_HAZARD_DRAW_N_SHARED] = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        draw[BNP_HAZARD_DRAW_N_ATOMS] += is_visible(atom);
        if (atom->measure == BNP_SHARED_MEASURE) {
            draw[BNP_HAZARD_DRAW_N_SHARED] += j < n_occupied;
        } else {
            double *group = groups + bnp_measure_first_group(atom->measure) * group_columns;
            group[BNP_HAZARD_GROUP_N_ATOMS] += is_visible(atom);
            group[BNP_HAZARD_GROUP_N_OWN] += j < n_occupied;
        }
    }
}

/* A counting sort by measure. */
static void record_atoms(const bnp_hazard_chain *chain, const double *groups, size_t n_atoms,
                         bnp_draws *draws)
{
    size_t *ends = chain->indices.items;
    ends[draws->n_groups] = draws->n_atoms += n_atoms;
    for (size_t group = draws->n_groups; group-- > 0;) {
        const double count = groups[group * draws->group_columns + BNP_HAZARD_GROUP_N_ATOMS];
        ends[group] = ends[group + 1] - (size_t)count;
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        if (is_visible(atom)) {
            double *row = draws->atoms + --ends[atom->measure] * draws->atom_columns;
            row[BNP_HAZARD_ATOM_START] = atom->box.start;
            row[BNP_HAZARD_ATOM_END] = atom->box.end;
            row[BNP_HAZARD_ATOM_LEVEL] = atom->jump * atom->box.height;
            for (size_t g = 0; BNP_HAZARD_ATOM_COLUMNS + g < draws->atom_columns; g++) {
                const double weight = bnp_hazard_parts_of(chain, atom)[g].weight;
                row[BNP_HAZARD_ATOM_COLUMNS + g] = weight * atom->box.height;
            }
        }
    }
}

static void record_parameters(const bnp_hazard_chain *chain, double *row, double *groups)
{
    const bnp_hazard_parameters *now = &chain->parameters;
    row[BNP_HAZARD_DRAW_SIGMA] = now->sigma;
    row[BNP_HAZARD_DRAW_Z] = now->z;
    row[BNP_HAZARD_DRAW_MASS] = now->mass;
    row[BNP_HAZARD_DRAW_TILT] = now->tilt;
    if (bnp_is_hierarchy(chain->target)) {
        row[BNP_HAZARD_DRAW_CONCENTRATION] = now->concentration;
        row[BNP_HAZARD_DRAW_SHIFT] = now->shift;
        row[BNP_HAZARD_DRAW_STRETCH] = now->stretch;
        for (size_t g = 0; g < chain->target->n_groups; g++) {
            double *group = groups + g * BNP_HAZARD_HIERARCHY_GROUP_COLUMNS;
            group[BNP_HAZARD_GROUP_LOG_FACTOR] = chain->groups[g].log_factor;
            group[BNP_HAZARD_GROUP_SLOPE] = chain->groups[g].slope;
        }
    }
}

static bnp_status append_draw(bnp_hazard_chain *chain, size_t n_occupied, bnp_draws *draws)
{
    const bnp_hazard_target *target = chain->target;
    bnp_draws_shape shape = bnp_hazard_columns(target->model.sharing, target->n_groups);
    const size_t first_coefficient = shape.draw_columns;
    shape.draw_columns += target->covariates.count;
    BNP_TRY(bnp_draws_reserve(draws, shape, chain->atoms.count + 1));
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->indices, shape.n_groups + 1));
    draws->sharing = target->model.sharing;
    double *row = draws->draws + draws->n_draws * shape.draw_columns;
    double *groups = draws->groups + draws->n_draws++ * shape.n_groups * shape.group_columns;
    count_atoms(chain, n_occupied, shape.group_columns, row, groups);
    record_atoms(chain, groups, (size_t)row[BNP_HAZARD_DRAW_N_ATOMS], draws);
    record_parameters(chain, row, groups);
    for (size_t j = 0; j < target->covariates.count; j++) {
        row[first_coefficient + j] = chain->weights.coefficients[j];
    }
    return BNP_OK;
}

bnp_status bnp_hazard_record(bnp_hazard_chain *chain, bnp_draws *draws)
{
    const size_t n_occupied = chain->atoms.count;
    const size_t n_parts = chain->parts.count;
    bnp_rng rng; /* of its own, so that keeping a draw does not change the chain */
    bnp_rng_seed(&rng, chain->draw_seed, chain->sweeps);
    BNP_TRY(bnp_hazard_add_all_empty(chain, &rng));
    const bnp_status status = append_draw(chain, n_occupied, draws);
    chain->atoms.count = n_occupied;
    chain->parts.count = n_parts;
    return status;
}
