/* The heavy persistent atoms on the line as weights, means and variances, with the groups' shares.
 *
 * A group expects `share * weight` rows from a shared atom, and `weight` from one of its own.
 * An own atom of about the shape of a shared one is its *duplicate*: it gives the group more
 * of that shape than its share would. */
#pragma once

#include "mixture/urns/law.h"

typedef struct {
    size_t urn;
    int32_t slot;
    double weight, mean, variance;
} bnp_heavy_atom;

/* How a group is linked to a shared atom: by the number of a duplicate, or else by one of these. */
enum {
    BNP_TIGHT = -1, /* it takes all its rows of that shape from the shared atom */
    BNP_LOOSE = -2, /* it takes too few to matter */
};

typedef struct {
    size_t count, n_groups, capacity;
    double lightest, widest_gap; /* of an atom, and between duplicates */
    bnp_heavy_atom *atoms;
    double *log_u, *shares; /* [n_groups] */
    int32_t *links;         /* [count][n_groups], as of the last bnp_sketch_link */
    uint8_t *sides;         /* scratch, for the atoms and then the groups */
} bnp_sketch;

bnp_status bnp_sketch_read(bnp_sketch *sketch, bnp_chain *chain, double lightest,
                           double widest_gap);

/* Copies all but the links, between two sketches that were read together. */
void bnp_sketch_copy(bnp_sketch *target, const bnp_sketch *source);

/* Whether every atom is heavy and has a variance, so that reading the chain would give it back. */
bool bnp_sketch_is_valid(const bnp_sketch *sketch);

int32_t bnp_sketch_link_of(const bnp_sketch *sketch, size_t group, const bnp_heavy_atom *shared);
void bnp_sketch_link(bnp_sketch *sketch);

/* Makes the sketch the chain's state. Its rows must be reassigned next. */
void bnp_sketch_write(const bnp_sketch *sketch, bnp_chain *chain);

/* For a sketch that the chain is in: the log of its density up to a constant, in each atom's
 * log weight, mean and log variance and in the groups' log u, with the allocation summed out. */
bnp_status bnp_sketch_log_law(const bnp_sketch *sketch, bnp_chain *chain, double *log_law);
