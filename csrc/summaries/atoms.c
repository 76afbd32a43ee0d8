/* Summaries that read the atoms and their weights alone. */
#include <float.h>
#include <string.h>

#include "kernels/records.h"
#include "summaries/sharing.h"

/* The measure checks all that it reads. This also checks the columns that only callers read. */
static bnp_status check_draw(bnp_measure *measure, void *context)
{
    size_t *n_parts = context;
    BNP_REQUIRE(bnp_are_within(measure->draw_row, measure->leading.draw_columns, DBL_MAX) &&
                bnp_is_count(measure->draw_row[BNP_DRAW_N_SHARED], measure->common.count));
    size_t found = measure->common.count; /* falls short if an atom belongs to no group */
    for (size_t group = 0; group < measure->draws->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, group));
        BNP_REQUIRE(bnp_is_count(measure->group_row[BNP_GROUP_N_CLUSTERS],
                                 bnp_measure_n_components(measure)));
        found += measure->own.count;
        *n_parts += measure->n_parts;
    }
    return found == measure->n_atoms ? BNP_OK : BNP_ERROR_ARGUMENT;
}

bnp_status bnp_posterior_check(const bnp_posterior *posterior)
{
    size_t n_parts = 0; /* falls short if one is out of order, or names no draw or group */
    BNP_TRY(bnp_for_each_draw(posterior, BNP_OCCUPIED_ONLY, NULL, check_draw, &n_parts));
    return n_parts == posterior->draws->n_parts ? BNP_OK : BNP_ERROR_ARGUMENT;
}

bnp_status bnp_atom_moments(bnp_kernel_choice choice, const double *atoms, size_t n_atoms,
                            size_t atom_size, double *means, double *variances)
{
    bnp_kernel kernel;
    BNP_TRY(bnp_kernel_init(&kernel, choice, bnp_simd_select(NULL)));
    BNP_REQUIRE(bnp_is_array(atoms, n_atoms) && atom_size == kernel.atom_size && means &&
                variances);
    for (size_t j = 0; j < n_atoms; j++, atoms += atom_size) {
        BNP_REQUIRE(bnp_atom_is_sound(&kernel, atoms));
        kernel.moments(&kernel, atoms, means + j * kernel.dimension,
                       variances + j * kernel.dimension);
    }
    return BNP_OK;
}

typedef struct {
    size_t group;
    double *out;
} group_atoms;

static bnp_status write_group_atoms(bnp_measure *measure, void *context)
{
    const group_atoms *self = context;
    const size_t columns = measure->draws->atom_columns;
    double *rows = self->out + measure->first_atom * columns;
    BNP_TRY(bnp_measure_choose_group(measure, self->group));
    memcpy(rows, measure->atom_rows, measure->n_atoms * columns * sizeof *rows);
    for (size_t j = 0; j < measure->n_atoms; j++) {
        rows[j * columns + BNP_ATOM_WEIGHT] = 0;
    }
    for (size_t j = 0; j < bnp_measure_n_components(measure); j++) {
        const bnp_component component = bnp_measure_component(measure, j);
        double *row = rows + component.position * columns;
        row[BNP_ATOM_WEIGHT] = component.weight;
        memcpy(row + measure->leading.atom_columns, component.atom,
               measure->kernel.atom_size * sizeof *row);
    }
    return BNP_OK;
}

bnp_status bnp_posterior_group_atoms(const bnp_posterior *posterior, size_t group, double *out)
{
    BNP_REQUIRE(out);
    group_atoms self = {.group = group};
    self.out = out;
    return bnp_for_each_draw(posterior, BNP_OCCUPIED_ONLY, NULL, write_group_atoms, &self);
}

/* Adds the weights of the components from `first` on to sums[is_shared]. */
static void add_weights(const bnp_measure *measure, size_t first, double sums[2])
{
    for (size_t j = first; j < bnp_measure_n_components(measure); j++) {
        const bnp_component component = bnp_measure_component(measure, j);
        sums[component.is_shared] += component.weight;
    }
}

static bnp_status write_shared_weight(bnp_measure *measure, void *context)
{
    double *out = (double *)context + measure->draw * measure->draws->n_groups;
    double common[2] = {0};
    add_weights(measure, 0, common);
    for (size_t group = 0; group < measure->draws->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, group));
        const bool reuses = bnp_measure_keeps_common(measure);
        const double scale = reuses ? measure->common_scale : 0;
        double rest[2] = {0};
        add_weights(measure, reuses ? measure->common.count : 0, rest);
        const double shared = scale * common[true] + rest[true];
        const double total = shared + scale * common[false] + rest[false];
        out[group] = total > 0 ? shared / total : 0;
    }
    return BNP_OK;
}

bnp_status bnp_posterior_shared_weight(const bnp_posterior *posterior, double *out)
{
    BNP_REQUIRE(out);
    return bnp_for_each_draw(posterior, BNP_OCCUPIED_ONLY, NULL, write_shared_weight, out);
}

static bnp_status write_common_mass(bnp_measure *measure, void *context)
{
    double *out = (double *)context + measure->draw;
    for (size_t group = 0; group < measure->draws->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, group));
        out[group * measure->draws->n_draws] =
            measure->common_factor * bnp_measure_common(measure)->total;
    }
    return BNP_OK;
}

bnp_status bnp_posterior_common_mass(const bnp_posterior *posterior, double *out)
{
    BNP_REQUIRE(out);
    return bnp_for_each_draw(posterior, BNP_FOR_CURVES, NULL, write_common_mass, out);
}
