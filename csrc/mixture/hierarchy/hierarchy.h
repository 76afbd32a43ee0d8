/* Hierarchical sharing: a chain's state under it, and its moves.
 *
 * One normalised random measure has atoms with weights beta. Each group's weights are a Dirichlet
 * process around them (Teh, Jordan, Beal and Blei, 2006), and it has its own version of each atom,
 * as in kernels/versions.h. With those weights integrated out, the counts n_gk have the law
 *
 *     prod_g Gamma(c) / Gamma(c + n_g) prod_k Gamma(a_k + n_gk) / Gamma(a_k),
 *
 * where c is the concentration, and a_k = c beta_k is the atom's *shape*. */
#pragma once

#include "kernels/versions.h"
#include "mixture/amount.h"
#include "mixture/cluster_moves.h"
#include "process/parameters.h"

/* Rows that stay where they are on a trajectory. The `blur` is the variance within their cells. */
typedef struct {
    double rows, mean, squares, blur;
} bnp_frozen_rows;

/* A group's use of an atom, on a trajectory. It has either frozen rows or a weight. */
typedef struct {
    size_t atom;
    double rows;   /* that it is expected to have */
    double action; /* on its weight's momentum, per unit of those rows */
    bnp_amount weight;
    bnp_bell bell;
    bnp_frozen_rows frozen;
    double drift, drift_momentum; /* in the prior's standard deviations */
} bnp_moving_part;

typedef struct {
    int32_t slot;
    bool moves;
    bnp_amount shape;
    double n_persistent, n_frozen; /* groups */
    double rows, next_rows, force; /* sums over the groups */
    double action;                 /* as in its parts, for them all */
    double share, product;         /* its shape, and what the log weights' sum has yet to take in */
    double mean, precision, inverse_sd, drift_sd;
    double score[3], momentum[2];
} bnp_moving_atom;

typedef struct {
    size_t first_part;
    double fraction; /* of its weights that are due to its rows, and not to the prior */
    double shift, log_stretch, stretch, shift_momentum, stretch_momentum;
    double shift_rows, stretch_rows; /* its parts' rows, weighed by what each says of the two */
} bnp_moving_group;

/* A persistent atom, and a group, while the allocation is summed out. See lines.c. */
typedef struct {
    int32_t slot;
    double shape, mean, variance;
} bnp_listed_atom;

typedef struct {
    size_t length;
    double *present, *proposed;
    double *is_free; /* by rows: 1 where the row's atom was persistent, and otherwise 0 */
    double log_likelihood, proposed_log_likelihood;
    double shift, stretch;
    double fraction;      /* as in bnp_moving_group */
    bool has_frozen_rows; /* in transient atoms */
} bnp_group_line;

/* One group in one column. The fit is about the shift and stretch that it had then. */
typedef struct {
    bnp_column_fit fit;
    double rows, shift, stretch;
    double shift_variance, stretch_variance; /* of their priors */
} bnp_group_column;

typedef struct {
    bnp_hierarchy priors; /* with its own copy of the shift's units */
    double concentration, shift, stretch, drift;
    double *shifts, *stretches; /* [n_groups][dimension] */
    double log_u, rate;         /* of the top measure, as in levy_law.h */
    double *versions;           /* [slot][n_groups] atoms; those of the parts last across sweeps */
    bool holds_maps, holds_concentration; /* at their start, early in the warm-up */

    /* From the marking of a sweep to its draw of the tables, which then take the place of the
     * atoms' shapes and the parts' weights. */
    double total, log_unit; /* the sum of all jumps, and the r that they are multiplied by */
    double part_reach;
    bool has_trajectory, has_lines, has_imputed;
    double *shapes;  /* [slot] */
    double *weights; /* [slot][n_groups], or 0 where the atom is not persistent in the group */
    size_t capacity; /* of the arrays by slot */

    /* Scratch. */
    double *pooled;     /* [slot] statistics */
    double *side_parts; /* [n_groups][2] statistics, of a split */
    double split_shapes[2];
    double *zeros, *ones;            /* [dimension] */
    double *step;                    /* [dimension] */
    bnp_group_column *group_columns; /* [n_groups] */
    BNP_LIST(double) numbers, line, line_space;
    BNP_LIST(bnp_moving_part) moving_parts;
    BNP_LIST(bnp_moving_atom) moving_atoms;
    bnp_moving_group *moving_groups; /* [n_groups + 1] */
    BNP_LIST(bnp_listed_atom) listed_atoms;
    bnp_group_line *group_lines; /* [n_groups] */
} bnp_hierarchy_state;

static inline bnp_hierarchy_state *bnp_hierarchy_of(const bnp_chain *chain)
{
    return chain->shared;
}

static inline bnp_group_map bnp_hierarchy_map(const bnp_chain *chain, size_t group)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t first = group * chain->kernel->dimension;
    return (bnp_group_map){state->shifts + first, state->stretches + first,
                           state->drift * state->drift};
}

static inline double *bnp_hierarchy_version(const bnp_chain *chain, size_t group, int32_t slot)
{
    return bnp_hierarchy_of(chain)->versions +
           ((size_t)slot * chain->partition.n_groups + group) * chain->kernel->atom_size;
}

static inline double *bnp_hierarchy_weight(const bnp_chain *chain, size_t group, int32_t slot)
{
    return bnp_hierarchy_of(chain)->weights + (size_t)slot * chain->partition.n_groups + group;
}

static inline double *bnp_hierarchy_pooled(const bnp_chain *chain, int32_t slot)
{
    return bnp_hierarchy_of(chain)->pooled + (size_t)slot * chain->kernel->stats_size;
}

static inline const double *bnp_part_stats(const bnp_chain *chain, size_t group, size_t part)
{
    return chain->partition.groups[group].part_stats + part * chain->kernel->stats_size;
}

/* Whether the parts have their full statistics, and not only their sizes. */
static inline bool bnp_hierarchy_has_values(const bnp_chain *chain)
{
    return bnp_chain_is_by_rows(chain) || bnp_hierarchy_of(chain)->has_imputed;
}

/* Shapes stay above this, so that their logarithms and Gamma functions are finite. */
#define BNP_LEAST_SHAPE 1e-100

/* Each has a file of its name. */
extern const bnp_move bnp_hierarchy_mark, bnp_hierarchy_trajectory, bnp_hierarchy_allocate,
    bnp_hierarchy_lines, bnp_hierarchy_reweigh, bnp_hierarchy_impute, bnp_hierarchy_relocate,
    bnp_hierarchy_realign, bnp_hierarchy_atoms, bnp_hierarchy_maps, bnp_hierarchy_recentre,
    bnp_hierarchy_versions, bnp_hierarchy_concentration;

extern const bnp_move bnp_hierarchy_matched_splits, bnp_hierarchy_births; /* births.c */
extern const bnp_move bnp_hierarchy_tables, bnp_hierarchy_jumps;          /* weights.c */

double bnp_hierarchy_trajectory_chance(bnp_workload load);

/* sharing.c: makes the arrays by slot as long as the partition's. */
bnp_status bnp_hierarchy_reserve(bnp_chain *chain);
bool bnp_hierarchy_moves_maps(const bnp_chain *chain);

/* atoms.c: sets `pooled` to the parts of all groups but one, which may be SIZE_MAX. */
void bnp_hierarchy_pool(bnp_chain *chain, size_t omitted);

/* split.c: the members of bnp_sharing_methods. */
bnp_split_frames bnp_hierarchy_frame_split(const bnp_chain *chain, int32_t first, int32_t second);
double bnp_hierarchy_weigh_split(bnp_chain *chain, const bnp_split *split, double log_ratio);
bnp_status bnp_hierarchy_accept_split(bnp_chain *chain, int32_t first, int32_t second);
/* The top measure's log intensity of two jumps, by their sum and one's share, over the sum's. */
double bnp_hierarchy_log_odds_of_jumps(const bnp_chain *chain, double first, double second);

/* ---- scales.c: the concentration, shift, stretch and drift ---- */

/* The log of the mass that truncation leaves to one log stretch's normal law. */
static inline double bnp_log_mass_of_stretch(double sd)
{
    return log(erf(BNP_WIDEST_LOG_STRETCH / (sqrt(2) * sd)));
}

/* Evidence about a standard deviation s: counts[i] normal values, each of variance noises[i] + s^2,
 * have squares[i] as the sum of their squares. The arrays live in the state's `numbers`. */
typedef struct {
    size_t count;
    double *counts, *noises, *squares, *totals;
    double n_stretches; /* of those values, as their law is truncated */
} bnp_evidence;

bnp_status bnp_evidence_begin(bnp_chain *chain, size_t most, bnp_evidence *evidence);

static inline void bnp_evidence_add(bnp_evidence *self, double count, double noise, double squares)
{
    self->counts[self->count] = count;
    self->noises[self->count] = noise;
    self->squares[self->count++] = squares;
}

/* A slice step from `value`. */
double bnp_scale_update(bnp_chain *chain, const bnp_scale_prior *prior, bnp_evidence *evidence,
                        double value);
