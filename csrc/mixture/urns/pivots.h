/* Jumps between different ways in which the urns can give the groups the same densities.
 *
 * Groups that have the same clusters in different proportions share what they can, and make up the
 * rest with duplicates (see sketch.h). The sparsest ways to do so are the corners of a polytope,
 * and the edges between them, which need one more atom, grow less likely with the number of rows. A
 * pivot crosses an edge in one step, as the simplex method does: one atom leaves its urn and one
 * enters another, and every group keeps nearly the same weight, mean and variance in each place. */
#pragma once

#include "mixture/urns/sketch.h"

typedef struct {
    size_t atom, group;
} bnp_link;

/* Turns `after` from a copy of `before`, which must be linked, into a proposal that the same kind
 * of pivot undoes. Returns the log of its Jacobian and of the odds of choosing the way back, if
 * `chosen` is uniform. That is not finite if there is no proposal. */
typedef double bnp_pivot(const bnp_sketch *before, bnp_sketch *after, bnp_link chosen);

/* A shared atom becomes the chosen group's own and the other groups' duplicates take over
 * their parts of it, or an own atom becomes shared. */
bnp_pivot bnp_propose_handover;

/* The chosen link, which must be tight, gains a duplicate as its group's share falls, until some
 * other link has lost its duplicate. */
bnp_pivot bnp_propose_shift;
