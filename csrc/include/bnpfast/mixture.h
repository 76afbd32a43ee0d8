/* Dependent mixtures: models, data and chains. */
#ifndef BNPFAST_MIXTURE_H
#define BNPFAST_MIXTURE_H

#include "common.h"
#include "draws.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Models ---- */

typedef enum {
    BNP_STABLE,            /* reads sigma */
    BNP_GENERALIZED_GAMMA, /* reads sigma, mass and tilt; sigma = 0 is the Dirichlet process */
    BNP_PITMAN_YOR,        /* reads sigma and strength */
} bnp_process_family;

typedef struct {
    bnp_process_family family;
    bnp_parameter z, sigma, mass, strength;
    double tilt;
} bnp_process;

/* Each family's comment lists the parameters of its base measure, and then those of an atom. */
typedef enum {
    /* mean, kappa, shape (always fixed), scale; mean, precision, log of the peak density */
    BNP_GAUSSIAN,
    /* mean[d], kappa, df, scale; mean[d], a triangular R with precision R' R, log of the peak.
     * A matrix is its lower triangle, row by row. A prior on df is one on df - (d - 1). To learn
     * the scale, give its diagonal Gamma priors of one shape above (d - 1) / 2: scale / df is then
     * Wishart with those marginals, and each floor bounds a variance given earlier columns. */
    BNP_MULTIVARIATE_GAUSSIAN,
    /* Those of BNP_GAUSSIAN, for each column in turn. */
    BNP_DIAGONAL_GAUSSIAN,
} bnp_kernel_family;

enum {
    BNP_MOST_DIMENSIONS = 50,
    BNP_MOST_DIAGONAL_DIMENSIONS = 1000,
};

typedef struct {
    bnp_kernel_family family;
    size_t dimension; /* the number of values in a row */
} bnp_kernel_choice;

/* Of the base measure, or 0 if there is no such kernel. */
size_t bnp_kernel_n_parameters(bnp_kernel_choice choice);

/* Truncates the prior of a group's log stretch, or a group of tied values would shrink to a point.
 */
#define BNP_WIDEST_LOG_STRETCH 4.0

/* Group g has the weights DirichletProcess(concentration beta), where beta is the normalised
 * process. Its version of an atom with mean M and covariance V is that of a + b x in each column,
 * where x ~ Normal(M + d, V), a ~ Normal(0, (unit shift)^2), log b ~ Normal(0, stretch^2), and
 * d ~ Normal(0, drift^2 V). Any of the last three may be fixed at 0. */
typedef struct {
    bnp_scale_prior concentration, shift, stretch, drift;
    const double *shift_units; /* [dimension], or NULL for ones */
} bnp_hierarchy;

typedef struct {
    bnp_process process;
    bnp_kernel_choice kernel;
    const bnp_parameter *base; /* the parameters of the kernel's base measure */
    bnp_sharing sharing;       /* only the urns read the process's z */
    bnp_hierarchy hierarchy;
} bnp_model;

/* ---- Data ---- */

/* Entries, stored group by group. Each says that `counts` rows lie from `lower` to `upper`, which
 * are equal for exact values and may be infinite for censored ones. Standardise the values: no
 * finite one may exceed BNP_LARGEST_VALUE.
 *
 * The `edges` cut the line into intervals that are narrow beside the clusters. By rows, they only
 * steer proposals, and may be left out. By cells, each entry is widened to the nearest edges, and a
 * sweep makes no pass over the rows, of which there may be 2^40. Only BNP_GAUSSIAN takes edges.
 *
 * With a `borrowed_stride`, the chain reads `lower` and `upper` where they are, so chains can share
 * them, and they must outlive it. Their columns are that far apart, which is at least n_entries +
 * 8, and all of that is finite. Each group's rows must be shuffled, with no counts or cells. */
typedef struct {
    size_t n_groups;
    const size_t *group_sizes; /* [n_groups] in entries, each at least 1 */
    const double *lower;       /* [dimension][n_entries] */
    const double *upper;       /* the same, or NULL if all values are exact */
    const double *counts;      /* [n_entries] whole numbers from 1 up, or NULL if all are 1 */
    size_t n_edges;
    const double *edges; /* [n_edges] finite and increasing */
    bool by_cells;
    size_t borrowed_stride; /* 0 copies the values */
} bnp_data;

#define BNP_LARGEST_VALUE 1e60

/* ---- Chains ---- */

typedef struct bnp_chain bnp_chain;

typedef struct {
    uint64_t seed;
    bool start_shared;           /* with every cluster common to the groups, or with none */
    bool start_fragmented;       /* with many clusters, or with few */
    const char *instruction_set; /* may be NULL */
} bnp_chain_options;

/* Sets *chain to NULL on failure. */
bnp_status bnp_chain_create(const bnp_model *model, const bnp_data *data,
                            const bnp_chain_options *options, bnp_chain **chain);
void bnp_chain_free(bnp_chain *chain);

/* Runs until the chain has made `until_sweep` sweeps over all rows or spent `until_work` in all,
 * whichever comes first. Unless `draws` is NULL, appends the draw of sweep `until_sweep` and of
 * every `thin`-th one before it. How a run is cut into calls does not change it. After
 * BNP_ERROR_NO_MEMORY or BNP_ERROR_RANGE the chain can only be freed. */
bnp_status bnp_chain_advance(bnp_chain *chain, uint64_t until_sweep, double until_work,
                             uint64_t thin, bnp_draws *draws);

uint64_t bnp_chain_sweeps(const bnp_chain *chain);

/* Work so far. One unit is about the cost of evaluating the kernel once. */
double bnp_chain_work(const bnp_chain *chain);

/* The fraction of Hamiltonian trajectories that were accepted, or NaN before the first. */
double bnp_chain_trajectory_acceptance(const bnp_chain *chain);

/* Names the settings of a sweep's moves and gives their values, then returns NULL. Each move's file
 * describes its own. Any choice leaves the posterior invariant; only mixing and cost differ. */
const char *bnp_chain_setting(const bnp_chain *chain, size_t rank, double *value);
/* Once one is set, none of them follows the growing sample any more. */
bnp_status bnp_chain_set_setting(bnp_chain *chain, const char *name, double value);

/* A large sample warms up on subsamples that double. Once the chain has spent `work` in all, it
 * makes only one sweep of each. There is no limit at first, and a saved state holds none. */
bnp_status bnp_chain_limit_warm_up(bnp_chain *chain, double work);

/* Lets a large sweep use this many threads, from 1 up. The draws do not depend on it. */
bnp_status bnp_chain_set_threads(bnp_chain *chain, size_t n_threads);

/* Writes to labels[n_rows] the position of each row's cluster among the atoms of the current draw.
 * Rows are in the order of their entries. Needs one finished sweep, by rows. */
bnp_status bnp_chain_labels(bnp_chain *chain, int32_t *labels);

/* Replaces the exact values[dimension][n_rows] between sweeps, keeping the clusters and their
 * atoms. The values must not be borrowed. */
bnp_status bnp_chain_set_values(bnp_chain *chain, const double *values);

/* Saves a chain between sweeps. */
bnp_status bnp_chain_save(bnp_chain *chain, bnp_state *state);
/* Puts a new chain, created from the same model and data, in a saved state. It then makes
 * the draws that the saved one would have. Only a state from before the first sweep, or one of
 * version 0.1, also needs the same options. After a failure it can only be freed. */
bnp_status bnp_chain_restore(bnp_chain *chain, const unsigned char *bytes, size_t size);

/* ---- One cluster ---- */

/* The log marginal likelihood of values[n_rows][dimension] as one cluster, under fixed base
 * parameters. The values are limited as in bnp_data. */
bnp_status bnp_log_marginal(bnp_kernel_choice choice, const bnp_parameter *base,
                            const double *values, size_t n_rows, double *out);

#ifdef __cplusplus
}
#endif

#endif
