/* The persistent atoms of the urns side by side, and the likelihood of their rows with the choice
 * of atom summed out. */
#pragma once

#include "mixture/amount.h"
#include "mixture/urns/law.h"

typedef struct {
    bnp_amount amount; /* in proportion to u */
    double log_excess; /* what the amount lacks if it would underflow */
    bnp_latent latent;
    double scale; /* r_l / r_0 */
    double score; /* the log likelihood's derivative in log(scale) */
    double transient_shared_rows;
} bnp_persistent_group;

typedef struct {
    /* By rows, the shared urn may move alone. Given which rows are in it, they all follow one
     * mixture, so the groups can be counted as one. */
    bool shared_alone;
    size_t n_counted_groups;
    double own_rate; /* c z (1 + g)^sigma */
    size_t n_atoms, capacity;
    size_t *urn_starts; /* [n_groups + 2] atoms are ordered by urn */
    bnp_persistent_group *groups;
    int32_t *slots;
    bnp_amount *weights;
    double *atoms, *momenta, *scores; /* one record per atom */

    double *cell_expected, *cell_changes; /* [n_cells] */
    double *lines;                        /* BNP_PERSISTENT_LINES scratch arrays along the grid */
} bnp_persistent;

/* Copies the persistent atoms with the values of their weights. That is enough for the likelihood
 * by rows. The second also counts their rows along the grid. */
bnp_status bnp_persistent_list(bnp_chain *chain, bool shared_alone);
bnp_status bnp_persistent_gather(bnp_chain *chain, bool shared_alone);

/* persistent_likelihood.c */

enum {
    BNP_PERSISTENT_LINES = 3
};

/* Sets the rows that the atoms expect in each cell. */
void bnp_persistent_expect_cells(bnp_chain *chain);

/* Exact, or -infinity if it underflows. */
double bnp_persistent_log_likelihood(bnp_chain *chain);

/* What else depends on a group's u: minus its terms of the law in law.h, but with the marks. */
double bnp_persistent_group_energy(const bnp_chain *chain, size_t group);

/* Sets the scores of the atoms and of the groups, as bnp_grid_take_ratios finds them. */
void bnp_persistent_score(bnp_chain *chain);
