#include "base/draws.h"

#include <math.h>

#include "base/memory.h"

void bnp_draws_free(bnp_draws *draws)
{
    if (draws == NULL) {
        return;
    }
    bnp_memory_free(draws->draws);
    bnp_memory_free(draws->groups);
    bnp_memory_free(draws->atoms);
    bnp_memory_free(draws->parts);
    *draws = (bnp_draws){0};
}

bnp_draws_shape bnp_sharing_columns(bnp_sharing sharing, size_t dimension)
{
    if (sharing == BNP_URNS) {
        return (bnp_draws_shape){0, BNP_URNS_DRAW_BASE, BNP_URNS_GROUP_COLUMNS,
                                 BNP_URNS_ATOM_PARAMETERS};
    }
    return (bnp_draws_shape){0, BNP_HIERARCHY_DRAW_NEW_MAP + 2 * dimension,
                             BNP_HIERARCHY_GROUP_MAP + 2 * dimension, BNP_ATOM_COMMON_COLUMNS};
}

bnp_draws_shape bnp_hazard_columns(bnp_sharing sharing, size_t n_groups)
{
    if (sharing == BNP_URNS) {
        return (bnp_draws_shape){n_groups, BNP_HAZARD_DRAW_COLUMNS, BNP_HAZARD_GROUP_COLUMNS,
                                 BNP_HAZARD_ATOM_COLUMNS};
    }
    return (bnp_draws_shape){n_groups, BNP_HAZARD_HIERARCHY_DRAW_COLUMNS,
                             BNP_HAZARD_HIERARCHY_GROUP_COLUMNS,
                             BNP_HAZARD_ATOM_COLUMNS + n_groups};
}

static bool has_shape(const bnp_draws *draws, bnp_draws_shape shape)
{
    return draws->n_groups == shape.n_groups && draws->draw_columns == shape.draw_columns &&
           draws->group_columns == shape.group_columns && draws->atom_columns == shape.atom_columns;
}

static bnp_status make_room(double **table, size_t *capacity, size_t columns, size_t n_rows,
                            size_t more)
{
    return bnp_reserve(NULL, (void *)table, n_rows, capacity, more, columns * sizeof **table);
}

bnp_status bnp_draws_reserve(bnp_draws *draws, bnp_draws_shape shape, size_t more_atoms)
{
    if (draws->draw_capacity == 0) {
        draws->n_groups = shape.n_groups;
        draws->draw_columns = shape.draw_columns;
        draws->group_columns = shape.group_columns;
        draws->atom_columns = shape.atom_columns;
    }
    BNP_REQUIRE(has_shape(draws, shape) && draws->n_draws <= draws->draw_capacity);
    size_t capacity = draws->draw_capacity; /* which holds for the groups too */
    BNP_TRY(make_room(&draws->groups, &capacity, shape.n_groups * shape.group_columns,
                      draws->n_draws, 1));
    BNP_TRY(make_room(&draws->draws, &draws->draw_capacity, shape.draw_columns, draws->n_draws, 1));
    return make_room(&draws->atoms, &draws->atom_capacity, shape.atom_columns, draws->n_atoms,
                     more_atoms);
}

bnp_status bnp_draws_reserve_parts(bnp_draws *draws, size_t columns, size_t more_parts)
{
    BNP_REQUIRE(draws->n_parts <= draws->part_capacity &&
                (draws->part_capacity == 0 || draws->part_columns == columns));
    draws->part_columns = columns;
    return make_room(&draws->parts, &draws->part_capacity, columns, draws->n_parts, more_parts);
}

bool bnp_draws_fit(const bnp_draws *draws, bnp_draws_shape shape)
{
    if (!has_shape(draws, shape) || !bnp_is_array(draws->draws, draws->n_draws) ||
        !bnp_is_array(draws->atoms, draws->n_atoms) || draws->n_groups > INT32_MAX ||
        !bnp_is_array(draws->groups, draws->n_draws * draws->n_groups)) {
        return false;
    }
    double n_atoms = 0;
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        const double count = draws->draws[draw * draws->draw_columns];
        if (!(count >= 0 && count == floor(count))) {
            return false;
        }
        n_atoms += count;
    }
    return n_atoms == (double)draws->n_atoms;
}
