/* Lets a chain append to the tables of bnp_draws. */
#pragma once

#include "base/status.h"

typedef struct {
    size_t n_groups, draw_columns, group_columns, atom_columns;
} bnp_draws_shape;

/* Of a mixture with no groups, and without the kernel's parameters. */
bnp_draws_shape bnp_sharing_columns(bnp_sharing sharing, size_t dimension);

/* Of a hazard mixture, without the coefficients. */
bnp_draws_shape bnp_hazard_columns(bnp_sharing sharing, size_t n_groups);

/* Makes room for one more draw with so many atoms. Fails if the tables have another shape. */
bnp_status bnp_draws_reserve(bnp_draws *draws, bnp_draws_shape shape, size_t more_atoms);
bnp_status bnp_draws_reserve_parts(bnp_draws *draws, size_t columns, size_t more_parts);

/* Whether the tables have this shape, and the draws' numbers of atoms are whole and add up. */
bool bnp_draws_fit(const bnp_draws *draws, bnp_draws_shape shape);
