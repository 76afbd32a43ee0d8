/* Rebuilds one group's whole random measure from a recorded draw. Every answer reads that view: a
 * list of components, and a diffuse *remainder* that is spread like a prior predictive.
 *
 * The first components are *common*: the same atoms, in the same order, in every group of the draw.
 * A way of sharing (sharing.h) says what they are, and what a group makes of them. */
#pragma once

#include "base/draws.h"
#include "base/memory.h"
#include "kernels/kernel.h"
#include "process/levy.h"

typedef enum {
    BNP_OCCUPIED_ONLY, /* the unoccupied part is all remainder, and weighs its mean */
    BNP_FOR_CURVES,    /* drops 1% of its variance */
    BNP_FOR_LABELS,    /* drops 0.01%, as two rows can never meet in the remainder */
} bnp_detail;

/* How a remainder breaks into atoms (sticks.h): stick k, from 0, takes the fraction
 * Beta(1 - discount, concentration + k discount) of what is left. Within a draw, remainders with
 * the same law and `stream` break alike. */
typedef struct {
    double discount, concentration;
    uint64_t stream;
    /* If not 0, the group weighs those atoms by a Dirichlet process of this concentration. */
    double group_shape;
} bnp_stick_law;

/* A measure that is not normalised. Its occupied atoms come first. */
typedef struct {
    double *rows; /* a weight, and then an atom */
    size_t count, capacity;
    size_t first_occupied, n_occupied; /* among the draw's atoms */
    double remainder, total;
    bnp_stick_law sticks;
} bnp_atom_list;

typedef struct bnp_sharing_reader bnp_sharing_reader;

typedef struct {
    bnp_kernel kernel;
    const bnp_sharing_reader *reader;
    const bnp_draws *draws;
    bnp_draws_shape leading; /* the columns before the kernel's */
    size_t n_maps;
    const bnp_error_map *maps;
    bnp_detail detail;
    bnp_arena arena;                      /* for visitors too, until the last draw is done */
    double *no_stats, *atom, *group_base; /* scratch records */

    /* Of the open draw. */
    size_t draw, first_atom, n_atoms;
    const double *draw_row, *atom_rows;
    double *base;
    bnp_marking marking;
    bnp_atom_list common;

    /* Of the chosen group. Until there is one, the view is of `common` alone, not normalised. */
    size_t group, n_parts;
    const double *group_row, *part_rows;
    bnp_atom_list own, versions; /* the last replaces `common` if the group has changed that */
    bool has_versions;
    const double *remainder_base;
    double common_scale;              /* puts the common weights on the scale of the group's own */
    double common_factor, own_factor; /* turn weights into probabilities */
} bnp_measure;

typedef struct {
    double probability;
    double weight;      /* in proportion to that */
    const double *atom; /* as this group has it */
    size_t position;    /* among the draw's occupied atoms, or SIZE_MAX if it is unoccupied */
    bool is_shared;     /* by rows of two or more groups */
    double lone_entry;  /* of its only row, or -1 */
} bnp_component;

/* Checks that the tables fit together, and calls `prepare` unless that is NULL. Then opens each
 * draw in turn, and calls `visit`. */
typedef bnp_status bnp_measure_visitor(bnp_measure *measure, void *context);
bnp_status bnp_for_each_draw(const bnp_posterior *posterior, bnp_detail detail,
                             bnp_measure_visitor *prepare, bnp_measure_visitor *visit,
                             void *context);

bnp_status bnp_measure_choose_group(bnp_measure *measure, size_t group);

static inline size_t bnp_measure_n_components(const bnp_measure *measure)
{
    return measure->common.count + measure->own.count;
}

/* If so, a sum over the common components and their remainder that was taken before any group was
 * chosen serves this group too, times `common_factor`. */
static inline bool bnp_measure_keeps_common(const bnp_measure *measure)
{
    return !measure->has_versions && measure->remainder_base == measure->base;
}

static inline const bnp_atom_list *bnp_measure_common(const bnp_measure *measure)
{
    return measure->has_versions ? &measure->versions : &measure->common;
}

static inline double *bnp_measure_row(const bnp_measure *measure, const bnp_atom_list *list,
                                      size_t j)
{
    return list->rows + j * (1 + measure->kernel.atom_size);
}

static inline bnp_component bnp_measure_component(const bnp_measure *measure, size_t component)
{
    const bool is_common = component < measure->common.count;
    const bnp_atom_list *list = is_common ? bnp_measure_common(measure) : &measure->own;
    const size_t j = is_common ? component : component - measure->common.count;
    const double *row = bnp_measure_row(measure, list, j);
    bnp_component found = {
        .probability = row[0] * (is_common ? measure->common_factor : measure->own_factor),
        .weight = is_common ? row[0] * measure->common_scale : row[0],
        .atom = row + 1,
        .position = SIZE_MAX,
        .lone_entry = -1,
    };
    if (j < list->n_occupied) {
        found.position = list->first_occupied + j;
        const double *recorded = measure->atom_rows + found.position * measure->draws->atom_columns;
        found.is_shared = recorded[BNP_ATOM_N_GROUPS] > 1;
        found.lone_entry = recorded[BNP_ATOM_LONE_ENTRY];
    }
    return found;
}

/* The probability of its common part, or of the rest. Both are spread by `remainder_base`. */
static inline double bnp_measure_remainder(const bnp_measure *measure, bool common)
{
    return common ? measure->common_factor * bnp_measure_common(measure)->remainder
                  : measure->own_factor * measure->own.remainder;
}

/* Copies columns[dimension][count] to the arena, padded, and within the range that the core
 * computes with. NaN is refused. `rows` is {0}, or an earlier copy as long, which is replaced. */
bnp_status bnp_measure_copy_rows(bnp_measure *measure, const double *columns, size_t count,
                                 bnp_rows *rows);
