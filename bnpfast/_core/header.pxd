from libc.stdint cimport int32_t, uint64_t


cdef extern from "bnpfast.h" nogil:
    ctypedef enum bnp_status:
        BNP_OK
        BNP_ERROR_NO_MEMORY
        BNP_ERROR_MODEL
        BNP_ERROR_DATA
        BNP_ERROR_ARGUMENT
        BNP_ERROR_INSTRUCTION_SET
        BNP_ERROR_STATE
        BNP_ERROR_RANGE

    const char *bnp_status_message(bnp_status status)
    const char *bnp_instruction_set(size_t rank)

    ctypedef struct bnp_parameter:
        bint learnt
        double value, a, b, floor

    ctypedef enum bnp_process_family:
        BNP_STABLE
        BNP_GENERALIZED_GAMMA
        BNP_PITMAN_YOR

    ctypedef struct bnp_process:
        bnp_process_family family
        bnp_parameter z, sigma, mass, strength
        double tilt

    ctypedef enum bnp_kernel_family:
        BNP_GAUSSIAN
        BNP_MULTIVARIATE_GAUSSIAN
        BNP_DIAGONAL_GAUSSIAN

    enum:
        BNP_MOST_DIMENSIONS
        BNP_MOST_DIAGONAL_DIMENSIONS

    ctypedef struct bnp_kernel_choice:
        bnp_kernel_family family
        size_t dimension

    ctypedef enum bnp_sharing:
        BNP_URNS
        BNP_HIERARCHY

    ctypedef struct bnp_scale_prior:
        bnp_parameter parameter
        bint is_log_logistic

    const double BNP_LEAST_SCALE, BNP_GREATEST_SCALE, BNP_WIDEST_LOG_STRETCH

    ctypedef struct bnp_hierarchy:
        bnp_scale_prior concentration, shift, stretch, drift
        const double *shift_units

    ctypedef struct bnp_model:
        bnp_process process
        bnp_kernel_choice kernel
        const bnp_parameter *base
        bnp_sharing sharing
        bnp_hierarchy hierarchy

    ctypedef struct bnp_data:
        size_t n_groups
        const size_t *group_sizes
        const double *lower
        const double *upper
        const double *counts
        size_t n_edges
        const double *edges
        bint by_cells
        size_t borrowed_stride

    const double BNP_LARGEST_VALUE

    enum:
        BNP_DRAW_N_CLUSTERS, BNP_DRAW_N_SHARED, BNP_DRAW_SEED, BNP_DRAW_SIGMA, BNP_DRAW_MASS
        BNP_DRAW_STRENGTH, BNP_DRAW_COMMON_COLUMNS
        BNP_GROUP_N_CLUSTERS, BNP_GROUP_COMMON_COLUMNS
        BNP_ATOM_SIZE, BNP_ATOM_N_GROUPS, BNP_ATOM_LONE_ENTRY, BNP_ATOM_WEIGHT
        BNP_ATOM_COMMON_COLUMNS
        BNP_PART_DRAW, BNP_PART_GROUP, BNP_PART_ATOM, BNP_PART_SIZE, BNP_PART_WEIGHT
        BNP_PART_COMMON_COLUMNS
        BNP_URNS_DRAW_Z, BNP_URNS_DRAW_SHARED_RATE, BNP_URNS_DRAW_BASE
        BNP_URNS_GROUP_SHARE, BNP_URNS_GROUP_OWN_RATE, BNP_URNS_GROUP_COLUMNS
        BNP_URNS_ATOM_URN, BNP_URNS_ATOM_PARAMETERS
        BNP_HIERARCHY_DRAW_CONCENTRATION, BNP_HIERARCHY_DRAW_SHIFT, BNP_HIERARCHY_DRAW_STRETCH
        BNP_HIERARCHY_DRAW_DRIFT, BNP_HIERARCHY_DRAW_RATE, BNP_HIERARCHY_DRAW_NEW_MAP
        BNP_HIERARCHY_GROUP_MAP

    ctypedef struct bnp_draws:
        size_t n_draws, n_groups, n_atoms, n_parts
        size_t draw_columns, group_columns, atom_columns, part_columns
        double *draws
        double *groups
        double *atoms
        double *parts
        size_t draw_capacity, atom_capacity, part_capacity
        bnp_sharing sharing

    void bnp_draws_free(bnp_draws *draws)

    ctypedef struct bnp_state:
        unsigned char *bytes
        size_t size

    void bnp_state_free(bnp_state *state)

    ctypedef struct bnp_chain:
        pass

    ctypedef struct bnp_chain_options:
        uint64_t seed
        bint start_shared, start_fragmented
        const char *instruction_set

    bnp_status bnp_chain_create(
        const bnp_model *model, const bnp_data *data, const bnp_chain_options *options,
        bnp_chain **chain)
    void bnp_chain_free(bnp_chain *chain)
    bnp_status bnp_chain_advance(
        bnp_chain *chain, uint64_t until_sweep, double until_work, uint64_t thin, bnp_draws *draws)
    uint64_t bnp_chain_sweeps(const bnp_chain *chain)
    double bnp_chain_work(const bnp_chain *chain)
    double bnp_chain_trajectory_acceptance(const bnp_chain *chain)
    const char *bnp_chain_setting(const bnp_chain *chain, size_t rank, double *value)
    bnp_status bnp_chain_set_setting(bnp_chain *chain, const char *name, double value)
    bnp_status bnp_chain_limit_warm_up(bnp_chain *chain, double work)
    bnp_status bnp_chain_set_threads(bnp_chain *chain, size_t n_threads)
    size_t bnp_kernel_n_parameters(bnp_kernel_choice kernel)
    bnp_status bnp_chain_labels(bnp_chain *chain, int32_t *labels)
    bnp_status bnp_chain_set_values(bnp_chain *chain, const double *values)
    bnp_status bnp_chain_save(bnp_chain *chain, bnp_state *state)
    bnp_status bnp_chain_restore(bnp_chain *chain, const unsigned char *bytes, size_t size)

    enum:
        BNP_CENTRE, BNP_LOG_SPREAD, BNP_LOG_ODDS, BNP_PREDICTOR_KINDS
        BNP_MOST_REGIMES, BNP_MOST_BLOCK_COLUMNS

    const double BNP_WIDEST_LOG_SPREAD, BNP_WIDEST_LOG_ODDS

    ctypedef struct bnp_coefficient_block:
        size_t predictor, first, count, partner
        bint by_group
        double chance, median, log_sd

    ctypedef struct bnp_regression:
        size_t n_regimes, n_columns, n_group_columns
        const double *basis
        size_t n_blocks
        const bnp_coefficient_block *blocks
        bnp_scale_prior shift
        double shift_unit
        const double *start

    bnp_status bnp_chain_regress(bnp_chain *chain, const bnp_regression *regression)

    ctypedef struct bnp_error_map:
        double share, shift, stretch, blur

    ctypedef struct bnp_posterior:
        const bnp_draws *draws
        bnp_kernel_choice kernel
        const char *instruction_set
        size_t n_maps
        const bnp_error_map *maps

    bnp_status bnp_posterior_check(const bnp_posterior *posterior)
    bnp_status bnp_posterior_group_atoms(const bnp_posterior *posterior, size_t group, double *out)
    bnp_status bnp_atom_moments(
        bnp_kernel_choice choice, const double *atoms, size_t n_atoms, size_t atom_size,
        double *means, double *variances)
    bnp_status bnp_posterior_shared_weight(const bnp_posterior *posterior, double *out)
    bnp_status bnp_posterior_common_mass(const bnp_posterior *posterior, double *out)

    ctypedef enum bnp_curve:
        BNP_DENSITY
        BNP_CDF
        BNP_QUANTILE

    ctypedef enum bnp_portion:
        BNP_PORTION_ALL
        BNP_PORTION_SHARED
        BNP_PORTION_OWN

    ctypedef struct bnp_curve_query:
        bnp_curve curve
        bnp_portion part
        size_t first_group, n_groups, n_points
        const double *points
        double atom_ratio

    bnp_status bnp_posterior_curves(
        const bnp_posterior *posterior, const bnp_curve_query *query, double *out)

    ctypedef struct bnp_value_map:
        pass

    ctypedef struct bnp_moment_query:
        size_t first_group, n_groups
        const bnp_value_map *maps

    bnp_status bnp_posterior_moments(
        const bnp_posterior *posterior, const bnp_moment_query *query, double *out)

    ctypedef struct bnp_sample_query:
        size_t group
        const size_t *counts
        uint64_t seed

    bnp_status bnp_posterior_sample(
        const bnp_posterior *posterior, const bnp_sample_query *query, double *out)

    ctypedef struct bnp_row_query:
        size_t n_rows
        const size_t *groups
        const double *lower
        const double *upper
        bint by_draw

    ctypedef struct bnp_affinity:
        size_t n_clusters
        const size_t *starts
        const size_t *clusters
        const double *shares

    bnp_status bnp_posterior_log_likelihood(
        const bnp_posterior *posterior, const bnp_row_query *query, double *out)
    bnp_status bnp_posterior_leave_one_out(
        const bnp_posterior *posterior, const bnp_row_query *query, size_t first_entry,
        const double *counts, double *out)
    bnp_status bnp_posterior_labels(
        const bnp_posterior *posterior, const bnp_row_query *query, uint64_t seed, int32_t *out)
    bnp_status bnp_posterior_membership(
        const bnp_posterior *posterior, const bnp_row_query *query, const bnp_affinity *affinity,
        double *out)
    bnp_status bnp_pareto_harmonic_means(
        const double *log_likelihood, size_t n_draws, size_t n_rows, double *log_means,
        double *shapes)

    ctypedef struct bnp_diagnostic:
        double rhat, ess_bulk, ess_tail

    bnp_status bnp_diagnose(
        const double *traces, size_t n_traces, size_t n_chains, size_t n_draws, bnp_diagnostic *out)
    bnp_status bnp_log_marginal(
        bnp_kernel_choice kernel, const bnp_parameter *base, const double *values, size_t n_rows,
        double *out)

    const char *BNP_VERSION
    const char *bnp_version()

    ctypedef struct bnp_scaling:
        double centre, spread

    bnp_status bnp_robust_scaling(
        const double *ordered, const double *counts, size_t count, bnp_scaling *scaling
    )
    bnp_status bnp_standardise(double *values, size_t count, bnp_scaling *scaling)
    bnp_status bnp_default_urns_model(
        bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base, size_t base_length,
        bnp_model *model,
    )
    double bnp_default_shift(size_t smallest_group)
    bnp_status bnp_default_model(
        bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base, size_t base_length,
        bnp_model *model,
    )

    ctypedef struct bnp_prior_measures:
        double z, sigma, mass
        bint tilted
        bnp_sharing sharing
        double concentration

    ctypedef struct bnp_prior_design:
        size_t n_groups
        const size_t *group_sizes
        size_t n_later
        uint64_t seed

    ctypedef struct bnp_prior_partition:
        int32_t *labels
        size_t *group_clusters
        size_t n_clusters, n_shared

    const size_t BNP_PRIOR_MOST_ROWS

    bnp_status bnp_prior_draw_partition(
        const bnp_prior_measures *measures,
        const bnp_prior_design *design,
        bnp_prior_partition *partition,
    )
    bnp_status bnp_prior_log_count_chance(
        const bnp_process *process, size_t n, size_t k, double valley, double *out
    )
    bnp_status bnp_prior_tie_factor(const bnp_process *process, double z, double *out)

    ctypedef enum bnp_clustering_loss:
        BNP_LOSS_VI
        BNP_LOSS_BINDER

    ctypedef struct bnp_clustering_draws:
        size_t n_draws, n_items
        const int32_t *labels
        const double *weights

    bnp_status bnp_clustering_search(
        const bnp_clustering_draws *draws, bnp_clustering_loss loss, uint64_t seed,
        int32_t *estimate,
    )
    bnp_status bnp_clustering_distances(
        const bnp_clustering_draws *draws, bnp_clustering_loss loss, const int32_t *estimate,
        double *out,
    )
    bnp_status bnp_clustering_coclustering(const bnp_clustering_draws *draws, double *out)
