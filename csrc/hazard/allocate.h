/* Allocates events to the persistent atoms, in proportion to their levels.
 *
 * A multinomial draw in every segment would cost segments times atoms. Here each group's segments
 * are the leaves of a binary tree, and an atom claims the few nodes that tile its span. Events
 * climb from the leaves, and at each node a binomial number stay. Those that go on have the same
 * choices ahead wherever they came from, so they merge, and k atoms cost k log k draws. */
#pragma once

#include "hazard/step_hazard.h"

typedef struct {
    double level;       /* of the atoms that claim this node */
    double total_level; /* with those of its ancestors */
    double stayed, passed;
} bnp_tree_node;

typedef struct {
    uint32_t group, node;
    size_t atom;
    double share; /* of the node's level, counting only this claim and earlier ones */
    double n_events;
} bnp_claim;

typedef struct {
    const bnp_step_hazard *hazard;
    size_t *roots; /* [n_groups] node i is nodes[root + i], and its children are 2i and 2i + 1 */
    BNP_LIST(bnp_tree_node) nodes;
    BNP_LIST(bnp_claim) claims;
    uint8_t *is_taken; /* one bit per subject, all 0 between uses */
    bnp_arena arena;
} bnp_allocation;

/* Start from {0}. It borrows the hazard. */
bnp_status bnp_allocation_init(bnp_allocation *allocation, const bnp_step_hazard *hazard,
                               size_t n_subjects);

/* Empties the trees, and fits them to the hazard's segments. */
bnp_status bnp_allocation_clear(bnp_allocation *allocation);

/* The ends of the span must be edges of segments. */
bnp_status bnp_allocation_claim(bnp_allocation *allocation, size_t group, size_t atom,
                                bnp_increment increment);

/* Sets each claim's number of events. Returns whether every event found an atom. */
bool bnp_allocation_draw(bnp_allocation *allocation, bnp_rng *rng);

/* Draws the rank of one more of a claim's events, and marks it as taken. */
size_t bnp_allocation_take_event(bnp_allocation *allocation, const bnp_hazard_target *target,
                                 const bnp_claim *claim, bnp_rng *rng);
void bnp_allocation_unmark(bnp_allocation *allocation, const bnp_hazard_target *target,
                           size_t group, size_t rank);
