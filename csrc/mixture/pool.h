/* The persistent atoms side by side, and the likelihood of their rows, the *pool*, with the choice
 * of atom summed out. */
#ifndef BNP_MIXTURE_POOL_H
#define BNP_MIXTURE_POOL_H

#include "mixture/observations.h"

/* A positive amount in the coordinate x, where it is (x + sqrt(x^2 + 4))^2 / 16. The information
 * about x in a Poisson count with that mean is below 1, and near 1 for large amounts. */
typedef struct {
    double x, momentum;
    double value;
    double log_slope; /* d log(value) / dx */
    double bend;      /* d log(log_slope) / dx */
} bnp_amount;

typedef struct {
    bnp_amount amount; /* in proportion to u */
    double log_excess; /* what the amount lacks if it would underflow */
    bnp_latent latent;
    double scale;                 /* r_l / r_0 */
    double score;                 /* the log likelihood's derivative in log(scale) */
    double transient_shared_rows; /* outside the pool */
    bool has_wide_cells;          /* that span several intervals */
} bnp_pool_group;

typedef enum {
    BNP_ALL_URNS,
    /* By rows. Given which rows are in the shared urn, they all follow one mixture, so the groups
     * can be counted as one. */
    BNP_SHARED_URN_ALONE,
} bnp_pool_scope;

typedef struct {
    bnp_pool_scope scope;
    size_t n_counted_groups;
    double own_rate; /* c z (1 + g)^sigma */
    size_t n_atoms, capacity;
    size_t *urn_starts; /* [n_groups + 2] atoms are ordered by urn */
    bnp_pool_group *groups;
    int32_t *slots;
    bnp_amount *weights;
    double *atoms, *momenta, *scores; /* one record per atom */

    double *cell_rows;                    /* [n_cells] in the pool */
    double *cell_expected, *cell_changes; /* [n_cells] */
    double *interval_rows; /* [n_groups][n_edges] in the pool, less those of wide cells */

    /* A group's *columns* are the shared atoms and then its own. The footprints' arrays go by
     * column, so they hold one own urn at a time. */
    bnp_footprint *footprints; /* by atom */
    double *footprint_space;
    double *column_numbers; /* three scratch numbers per column */
    size_t column_capacity;
    double *lines; /* scratch arrays along the grid */
} bnp_pool;

bnp_status bnp_pool_init(bnp_pool *pool, const bnp_observations *observations);
void bnp_pool_free(bnp_pool *pool);

/* Copies the persistent atoms with the values of their weights. That is enough for the likelihood
 * by rows. The second also counts their rows along the grid. */
bnp_status bnp_pool_list(bnp_chain *chain, bnp_pool_scope scope);
bnp_status bnp_pool_gather(bnp_chain *chain, bnp_pool_scope scope);

static inline bool bnp_pool_holds(const bnp_pool *pool, const bnp_partition *partition,
                                  int32_t slot)
{
    return !bnp_partition_is_transient(partition, slot) &&
           (pool->scope == BNP_ALL_URNS || partition->clusters[slot].urn == BNP_SHARED_URN);
}

static inline size_t bnp_pool_n_columns(const bnp_pool *pool, size_t group)
{
    const size_t *own = pool->urn_starts + bnp_own_urn(group);
    return pool->urn_starts[1] + own[1] - own[0];
}

static inline size_t bnp_pool_atom_of(const bnp_pool *pool, size_t group, size_t column)
{
    const size_t n_shared = pool->urn_starts[1];
    return column < n_shared ? column : pool->urn_starts[bnp_own_urn(group)] + column - n_shared;
}

static inline double bnp_pool_weight_of(const bnp_pool *pool, size_t group, size_t column)
{
    const double scale = column < pool->urn_starts[1] ? pool->groups[group].scale : 1;
    return scale * pool->weights[bnp_pool_atom_of(pool, group, column)].value;
}

static inline double bnp_footprint_mass(const bnp_footprint *footprint, const bnp_cell *cell,
                                        const bnp_simd *simd)
{
    const size_t first = cell->first > footprint->first ? cell->first : footprint->first;
    const size_t end = cell->end < footprint->end ? cell->end : footprint->end;
    if (first + 1 < end) {
        return simd->sum(footprint->masses + first, end - first);
    }
    return first < end ? footprint->masses[first] : 0;
}

/* pool_likelihood.c */

enum {
    BNP_POOL_LINES = 5
};

/* Sets the footprints of one urn's atoms. */
void bnp_pool_cover(bnp_chain *chain, size_t urn, bool exact);

/* Sets the rows that the atoms expect in each cell. */
void bnp_pool_expect_cells(bnp_chain *chain);

/* Exact, or -infinity if it underflows. */
double bnp_pool_log_likelihood(bnp_chain *chain);

/* What else depends on a group's u: minus its terms of the law in urns.h, but with the marks. */
double bnp_pool_group_energy(const bnp_chain *chain, size_t group);

/* Sets the scores of the atoms and of the groups. By rows, they are those of the rows' intervals on
 * the grid, which cost far less and are all that a proposal needs. */
void bnp_pool_score(bnp_chain *chain);

#endif
