from libc.stdint cimport uint8_t, uint64_t

from bnpfast._core.header cimport (
    bnp_draws,
    bnp_parameter,
    bnp_scale_prior,
    bnp_sharing,
    bnp_state,
    bnp_status,
)


cdef extern from "bnpfast.h" nogil:
    ctypedef enum bnp_hazard_family:
        BNP_HAZARD_BOX
        BNP_HAZARD_INCREASING
        BNP_HAZARD_DECREASING
        BNP_HAZARD_DECAYING
        BNP_HAZARD_ADAPTIVE
        BNP_HAZARD_TABULATED

    enum:
        BNP_HAZARD_KNOTS = 33
        BNP_MOST_COVARIATES
        BNP_TREND_STEPS

    ctypedef struct bnp_hazard_kernel:
        bnp_hazard_family family
        double height, low, high, narrowest, widest, bend, rate
        double times[BNP_HAZARD_KNOTS]
        double lengths[BNP_HAZARD_KNOTS]

    const double BNP_SLOWEST_DECAY
    const double BNP_FASTEST_DECAY
    const double BNP_WIDEST_LOG_RISK
    const double BNP_LEAST_PIVOT
    const double BNP_STEEPEST_SLOPE

    ctypedef struct bnp_hazard_model:
        bnp_parameter z, sigma, mass, tilt
        bnp_hazard_kernel kernel
        bnp_sharing sharing
        bnp_scale_prior concentration, shift, stretch
        double pivot

    ctypedef struct bnp_hazard_data:
        size_t n_groups
        const size_t *group_sizes
        const double *times
        const uint8_t *events
        const double *entries
        const double *lowers
        size_t n_covariates
        const double *covariates
        const double *coefficients

    enum:
        BNP_HAZARD_DRAW_N_ATOMS
        BNP_HAZARD_DRAW_SIGMA
        BNP_HAZARD_DRAW_Z
        BNP_HAZARD_DRAW_MASS
        BNP_HAZARD_DRAW_TILT
        BNP_HAZARD_DRAW_N_SHARED
        BNP_HAZARD_DRAW_COLUMNS
        BNP_HAZARD_DRAW_CONCENTRATION
        BNP_HAZARD_DRAW_SHIFT
        BNP_HAZARD_DRAW_STRETCH
        BNP_HAZARD_HIERARCHY_DRAW_COLUMNS
        BNP_HAZARD_GROUP_N_ATOMS
        BNP_HAZARD_GROUP_N_OWN
        BNP_HAZARD_GROUP_COLUMNS
        BNP_HAZARD_GROUP_LOG_FACTOR
        BNP_HAZARD_GROUP_SLOPE
        BNP_HAZARD_HIERARCHY_GROUP_COLUMNS
        BNP_HAZARD_ATOM_START
        BNP_HAZARD_ATOM_END
        BNP_HAZARD_ATOM_LEVEL
        BNP_HAZARD_ATOM_COLUMNS

    ctypedef struct bnp_hazard_target:
        pass

    bnp_status bnp_hazard_target_create(
        const bnp_hazard_model *model, const bnp_hazard_data *data, bnp_hazard_target **target)
    void bnp_hazard_target_free(bnp_hazard_target *target)

    ctypedef struct bnp_hazard_chain:
        pass

    ctypedef struct bnp_hazard_schedule:
        double reach, resizes, shifts, stretches, relabels, transfers, slides
        double own_resizes, own_transfers

    bnp_hazard_schedule bnp_hazard_default_schedule()

    ctypedef struct bnp_hazard_chain_options:
        uint64_t seed
        bint start_shared
        const bnp_hazard_schedule *schedule
        const char *instruction_set

    bnp_status bnp_hazard_chain_create(
        const bnp_hazard_target *target, const bnp_hazard_chain_options *options,
        bnp_hazard_chain **chain)
    bnp_status bnp_hazard_chain_create_competing(
        const bnp_hazard_target *const *targets, size_t n_causes,
        const bnp_hazard_chain_options *options, bnp_hazard_chain **chain)
    void bnp_hazard_chain_free(bnp_hazard_chain *chain)
    bnp_status bnp_hazard_chain_advance(
        bnp_hazard_chain *chain, uint64_t until_sweep, double until_work, uint64_t thin,
        bnp_draws *draws)
    uint64_t bnp_hazard_chain_sweeps(const bnp_hazard_chain *chain)
    double bnp_hazard_chain_work(const bnp_hazard_chain *chain)
    bnp_status bnp_hazard_chain_save(bnp_hazard_chain *chain, bnp_state *state)
    bnp_status bnp_hazard_chain_restore(
        bnp_hazard_chain *chain, const unsigned char *bytes, size_t size)

    ctypedef enum bnp_hazard_curve:
        BNP_CURVE_HAZARD
        BNP_CURVE_CUMULATIVE
        BNP_CURVE_RESTRICTED_MEAN
        BNP_CURVE_INVERSE

    ctypedef struct bnp_hazard_query:
        bnp_hazard_curve curve
        double rate
        size_t first_group, n_groups, n_points
        const double *points
        bint are_by_draw
        double pivot

    bnp_status bnp_hazard_draws_curves(
        const bnp_draws *draws, const bnp_hazard_query *query, double *out)
