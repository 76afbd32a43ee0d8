/* Reads a draw of the hierarchy. A group's weight for an atom is Gamma(shape + rows), where the
 * shape is the concentration times the atom's share of the top measure. Its part, if it has one,
 * holds the rows' term of that sum. The shape's term, and the drifts of atoms that the group has no
 * rows in, are drawn here from the draw's seed. */
#include "base/parameter.h"
#include "kernels/records.h"
#include "kernels/versions.h"
#include "random/variates.h"
#include "summaries/sharing.h"

static bnp_status open_draw(bnp_measure *measure)
{
    const double *row = measure->draw_row;
    const double rate = row[BNP_HIERARCHY_DRAW_RATE];
    bnp_atom_list *top = &measure->common;
    BNP_REQUIRE(measure->kernel.versions != NULL && rate < 1e100 &&
                bnp_is_positive(row[BNP_HIERARCHY_DRAW_CONCENTRATION]) &&
                row[BNP_HIERARCHY_DRAW_DRIFT] >= 0 &&
                row[BNP_HIERARCHY_DRAW_DRIFT] <= 2 * BNP_GREATEST_SCALE);
    BNP_TRY(bnp_atom_list_fill(measure, 0, measure->n_atoms, rate, 0, top));
    if (measure->detail == BNP_OCCUPIED_ONLY) { /* every group's shapes depend on the total */
        bnp_rng rng;
        bnp_rng_seed(&rng, (uint64_t)row[BNP_DRAW_SEED], 0);
        top->remainder = bnp_random_tilted_stable(&rng, measure->marking.sigma, rate);
        top->total = top->remainder;
        for (size_t j = 0; j < top->count; j++) {
            top->total += *bnp_measure_row(measure, top, j);
        }
    }
    BNP_REQUIRE(bnp_can_divide_by(top->total));
    return BNP_OK;
}

static double *weight_of(bnp_measure *measure, size_t j)
{
    bnp_atom_list *list = &measure->versions;
    return j < list->count ? bnp_measure_row(measure, list, j) : &list->remainder;
}

/* A group with no rows has only these weights, and they might all underflow. */
static void draw_weights(bnp_measure *measure, bnp_rng *rng)
{
    const double unit = measure->draw_row[BNP_HIERARCHY_DRAW_CONCENTRATION] / measure->common.total;
    const bool has_rows = measure->n_parts > 0;
    measure->versions.sticks.group_shape = unit * measure->common.remainder + 1e-250;
    double largest = -INFINITY;
    for (size_t j = 0; j <= measure->versions.count; j++) {
        double *weight = weight_of(measure, j);
        const double shape = unit * *weight + 1e-250;
        *weight = has_rows ? bnp_random_gamma(rng, shape) : bnp_random_log_gamma(rng, shape);
        largest = *weight > largest ? *weight : largest;
    }
    for (size_t j = 0; !has_rows && j <= measure->versions.count; j++) {
        *weight_of(measure, j) = exp(*weight_of(measure, j) - largest);
    }
}

static bnp_status choose_group(bnp_measure *measure)
{
    const bnp_kernel *kernel = &measure->kernel;
    const double drift = measure->draw_row[BNP_HIERARCHY_DRAW_DRIFT];
    const double *shifts = measure->group_row + BNP_HIERARCHY_GROUP_MAP;
    const bnp_group_map map = {shifts, shifts + kernel->dimension, drift * drift};
    for (size_t c = 0; c < kernel->dimension; c++) {
        BNP_REQUIRE(fabs(map.shifts[c]) <= BNP_LARGEST_IN_RECORD && map.stretches[c] > 1e-15 &&
                    map.stretches[c] < 1e15);
    }
    BNP_TRY(bnp_measure_make_versions(measure));
    bnp_rng rng;
    /* A group with no rows is independent of the fitted group that has its number. */
    const uint64_t stream = measure->group + 1 + (measure->n_parts > 0 ? 0 : UINT64_MAX / 2);
    bnp_rng_seed(&rng, (uint64_t)measure->draw_row[BNP_DRAW_SEED], stream);
    draw_weights(measure, &rng);
    for (size_t j = 0, part = 0; j < measure->common.count; j++) {
        if (part < measure->n_parts &&
            measure->part_rows[part * measure->draws->part_columns + BNP_PART_ATOM] == (double)j) {
            part++;
            continue;
        }
        kernel->versions->draw_version(kernel, bnp_measure_row(measure, &measure->common, j) + 1,
                                       measure->no_stats, map, &rng,
                                       bnp_measure_row(measure, &measure->versions, j) + 1);
    }
    kernel->versions->map_base(kernel, measure->base, map, measure->group_base);
    kernel->complete_base(kernel, measure->group_base);
    measure->remainder_base = measure->group_base;
    BNP_REQUIRE(bnp_base_is_sound(kernel, measure->group_base));
    return BNP_OK;
}

const bnp_sharing_reader bnp_hierarchy_reader = {
    .open_draw = open_draw,
    .choose_group = choose_group,
    .has_fixed_total = true,
    .adds_parts = true,
};
