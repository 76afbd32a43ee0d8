/* Rebuilds the whole random measure of a recorded draw, one group at a time.
 *
 * A draw stores its occupied atoms. The unoccupied part has infinitely many: its marked jumps are
 * drawn exactly, and the rest, the *dust*, is spread like the prior predictive with a random total.
 * That keeps the mean, and drops a stated share of the unoccupied part's variance. Where that would
 * take many marked jumps, as with a large sigma, fewer are marked and stand-ins take the place of
 * the others, which drops none. Only summaries see this approximation; the chain does not. An urn's
 * atoms depend on nothing but the draw. */
#ifndef BNP_SUMMARIES_MEASURE_H
#define BNP_SUMMARIES_MEASURE_H

#include "kernels/kernel.h"
#include "process/levy.h"

typedef enum {
    BNP_OCCUPIED_ONLY, /* the unoccupied part is all dust, and weighs its mean */
    BNP_FOR_CURVES,    /* drops 1% of its variance */
    BNP_FOR_LABELS,    /* drops 0.01%, as two rows can never meet in the dust */
} bnp_detail;

/* One urn's atoms, as rows of the table of atoms. The occupied ones come first. */
typedef struct {
    double *rows;
    size_t count, capacity;
    size_t first_occupied, n_occupied; /* among the draw's atoms */
    double dust, total;
} bnp_urn_atoms;

typedef struct {
    bnp_kernel kernel;
    const bnp_simd *simd;
    const bnp_draws *draws;
    bnp_detail detail;

    size_t draw, first_atom, n_atoms;
    double *base; /* the two scratch records follow it */
    double *no_stats, *atom;
    bnp_marking marking; /* for an urn under the cap */
    bnp_urn_atoms shared;

    /* Of the chosen group. The factors turn each urn's weights into probabilities. */
    bnp_urn_atoms own;
    double shared_factor, own_factor;
} bnp_measure;

/* Checks that the tables fit together. Free it even if this fails. */
bnp_status bnp_measure_init(bnp_measure *measure, const bnp_posterior *posterior,
                            bnp_detail detail);
void bnp_measure_free(bnp_measure *measure);

/* Calls `visit` on each draw in turn, with its base measure and shared urn in place. */
typedef bnp_status bnp_draw_visitor(bnp_measure *measure, void *context);
bnp_status bnp_measure_for_each_draw(bnp_measure *measure, bnp_draw_visitor *visit, void *context);

bnp_status bnp_measure_choose_group(bnp_measure *measure, size_t group);

/* The chosen group's components are the shared urn's atoms and then its own. */
static inline size_t bnp_measure_n_components(const bnp_measure *measure)
{
    return measure->shared.count + measure->own.count;
}

static inline const double *bnp_measure_row(const bnp_measure *measure, size_t component)
{
    const size_t n_shared = measure->shared.count;
    const size_t columns = measure->draws->atom_columns;
    return component < n_shared ? measure->shared.rows + component * columns
                                : measure->own.rows + (component - n_shared) * columns;
}

static inline double bnp_measure_weight(const bnp_measure *measure, size_t component)
{
    return bnp_measure_row(measure, component)[BNP_ATOM_WEIGHT] *
           (component < measure->shared.count ? measure->shared_factor : measure->own_factor);
}

static inline double bnp_measure_dust(const bnp_measure *measure)
{
    return measure->shared_factor * measure->shared.dust + measure->own_factor * measure->own.dust;
}

/* A component's position among the draw's occupied atoms, or SIZE_MAX if it is unoccupied. */
static inline size_t bnp_measure_position(const bnp_measure *measure, size_t component)
{
    const bool is_shared = component < measure->shared.count;
    const bnp_urn_atoms *urn = is_shared ? &measure->shared : &measure->own;
    const size_t j = is_shared ? component : component - measure->shared.count;
    return j < urn->n_occupied ? urn->first_occupied + j : SIZE_MAX;
}

/* Copies columns[n_columns][count] to an array with the padded stride of `rows`, within the range
 * that the core computes with. NaN is refused. The caller frees *copy, even then. */
bnp_status bnp_rows_copy(const double *columns, size_t n_columns, size_t count, double **copy,
                         bnp_rows *rows);

#endif
