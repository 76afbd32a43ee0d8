/* What the moves that follow lines.c share. They leave invariant the law of the persistent atoms,
 * their shapes a_k, the groups' weights w_gk and the maps, given the marks and the frozen rows. In
 * it, each w_gk is Gamma(a_k), and each other row brings its group's line as a factor. */
#pragma once

#include "mixture/hierarchy/hierarchy.h"

#define BNP_FOR_EACH_LISTED_ATOM(atom, state)                                                      \
    for (bnp_listed_atom * (atom) = (state)->listed_atoms.items,                                   \
                           *end_ = (atom) == NULL ? NULL : (atom) + (state)->listed_atoms.count;   \
         (atom) != end_; (atom)++)

bool bnp_hierarchy_has_lines(const bnp_chain *chain);

/* A proposal starts from nothing, or from the present line. */
static inline void bnp_line_clear(const bnp_group_line *line)
{
    memset(line->proposed, 0, bnp_padded(line->length) * sizeof(double));
}

static inline void bnp_line_copy(const bnp_group_line *line)
{
    memcpy(line->proposed, line->present, bnp_padded(line->length) * sizeof(double));
}

/* Adds an atom, under the line's shift and stretch. A negative weight takes it away. */
void bnp_line_add(bnp_chain *chain, size_t group, bnp_listed_atom atom, double weight);

/* In the log likelihood. A proposal must be refused unless this is finite. */
double bnp_line_gain(bnp_chain *chain, size_t group);

static inline void bnp_line_accept(bnp_group_line *line)
{
    double *spare = line->present;
    line->present = line->proposed;
    line->proposed = spare;
    line->log_likelihood = line->proposed_log_likelihood;
}

/* Without drift, it follows from the atom and the map. */
void bnp_hierarchy_set_version(bnp_chain *chain, size_t group, int32_t slot);

/* Replaces shapes[count] by the logarithms of Gamma variates. */
void bnp_hierarchy_draw_log_gammas(bnp_chain *chain, size_t count, double *shapes);
