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

static bool has_shape(const bnp_draws *draws, bnp_draws_shape shape)
{
    return draws->n_groups == shape.n_groups && draws->draw_columns == shape.draw_columns &&
           draws->group_columns == shape.group_columns && draws->atom_columns == shape.atom_columns;
}

static bnp_status make_room(bnp_draws *draws, size_t more_atoms)
{
    if (draws->n_draws == draws->draw_capacity) {
        const size_t old = draws->n_draws;
        const size_t capacity = bnp_roomy(2 * old);
        const size_t group_columns = draws->n_groups * draws->group_columns;
        BNP_TRY(BNP_GROW(draws->draws, old * draws->draw_columns, capacity * draws->draw_columns));
        BNP_TRY(BNP_GROW(draws->groups, old * group_columns, capacity * group_columns));
        draws->draw_capacity = capacity;
    }
    if (draws->n_atoms + more_atoms > draws->atom_capacity) {
        const size_t capacity = bnp_roomy(draws->n_atoms + more_atoms);
        BNP_TRY(BNP_GROW(draws->atoms, draws->n_atoms * draws->atom_columns,
                         capacity * draws->atom_columns));
        draws->atom_capacity = capacity;
    }
    return BNP_OK;
}

bnp_status bnp_draws_reserve(bnp_draws *draws, bnp_draws_shape shape, size_t more_atoms)
{
    if (draws->draw_capacity == 0) {
        draws->n_groups = shape.n_groups;
        draws->draw_columns = shape.draw_columns;
        draws->group_columns = shape.group_columns;
        draws->atom_columns = shape.atom_columns;
    }
    if (!has_shape(draws, shape) || draws->n_draws > draws->draw_capacity) {
        return BNP_ERROR_ARGUMENT;
    }
    return make_room(draws, more_atoms);
}

bnp_status bnp_draws_reserve_parts(bnp_draws *draws, size_t columns, size_t more_parts)
{
    BNP_REQUIRE(draws->n_parts <= draws->part_capacity &&
                (draws->part_capacity == 0 || draws->part_columns == columns));
    draws->part_columns = columns;
    if (draws->n_parts + more_parts > draws->part_capacity) {
        const size_t capacity = bnp_roomy(draws->n_parts + more_parts);
        BNP_TRY(BNP_GROW(draws->parts, draws->n_parts * columns, capacity * columns));
        draws->part_capacity = capacity;
    }
    return BNP_OK;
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
