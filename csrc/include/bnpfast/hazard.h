/* Dependent hazard mixtures for survival times: models, chains and curves from their draws.
 *
 * A group's hazard is the sum of w k(t, x), over atoms with sites x and the group's weights w.
 * Divide all times by the horizon first: everything here lives on the times from 0 to 1. */
#ifndef BNPFAST_HAZARD_H
#define BNPFAST_HAZARD_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Models ---- */

typedef enum {
    BNP_HAZARD_BOX,        /* k = height where |t - x| < widest / 2 */
    BNP_HAZARD_INCREASING, /* k = height where x <= t */
    BNP_HAZARD_DECREASING, /* k = height where t < x */
    BNP_HAZARD_DECAYING,   /* k = height rate exp(-rate (t - x)) where x <= t */
    /* Boxes of many widths on the scale u = log(1 + t / bend) / log(1 + 1 / bend). The logarithm
     * of a width h is uniform from `narrowest` to `widest`, and the centre is uniform from -h / 2
     * to 1 + h / 2. A box's area in time is `height`. */
    BNP_HAZARD_ADAPTIVE,
    /* The same on a scale u that a table gives, but with uniform widths. A box is `height` over its
     * length high. Times and lengths are linear in u between the knots, and equal u beyond them. */
    BNP_HAZARD_TABULATED,
} bnp_hazard_family;

enum {
    BNP_HAZARD_KNOTS = 33 /* evenly spaced, from u = 0 to 1 */
};

typedef struct {
    bnp_hazard_family family;
    double height;
    double low, high; /* x is uniform between these, except in boxes of many widths */
    double narrowest, widest, bend;
    double rate; /* from BNP_SLOWEST_DECAY to BNP_FASTEST_DECAY */
    double times[BNP_HAZARD_KNOTS], lengths[BNP_HAZARD_KNOTS]; /* each rises from 0 to 1 */
} bnp_hazard_kernel;

#define BNP_SLOWEST_DECAY 1e-4
#define BNP_FASTEST_DECAY 200.0

/* A measure's jumps J have the intensity mass J^(-1-sigma) exp(-tilt J) / Gamma(1 - sigma).
 * `sigma` and `tilt` must not both be fixed at 0.
 *
 * With BNP_URNS, a group's weights are the jumps of a shared measure, whose mass is multiplied by
 * 1 - z, and of its own, whose mass is multiplied by z.
 *
 * With BNP_HIERARCHY there is one measure. Group g has the weights exp(a_g) Gamma(shape c J, rate
 * c), where c is the concentration and a_g ~ Normal(0, shift^2). Its hazard is also multiplied by
 * about (t / pivot)^b_g, where b_g ~ Normal(0, stretch^2). The shift and the stretch may be fixed
 * at 0, and with a kernel that decays the stretch must be. */
typedef struct {
    bnp_parameter z, sigma, mass, tilt;
    bnp_hazard_kernel kernel;
    bnp_sharing sharing;
    bnp_scale_prior concentration, shift, stretch;
    double pivot; /* from BNP_LEAST_PIVOT to 1, if there is a stretch */
} bnp_hazard_model;

/* To be exact, that factor is ((t + e) / (pivot + e))^b_g, where e is pivot / 32, held at its value
 * in the middle of each of so many equal steps of log(t + e). */
enum {
    BNP_TREND_STEPS = 24
};
#define BNP_LEAST_PIVOT 1e-6
#define BNP_STEEPEST_SLOPE 4.0 /* truncates the joint prior of the stretch and each b_g */

/* ---- Data ---- */

/* Subjects, stored group by group: first those with an event at a known time, then the censored,
 * and then those who left within an interval, each in order of time. A subject is at risk after its
 * entry, up to and including its time. Its hazard is its group's times exp(x'beta), and each
 * coefficient has a standard normal prior. Chains mix best if the events' covariates average 0. */
typedef struct {
    size_t n_groups;
    const size_t *group_sizes; /* [n_groups] each at least 1 */
    const double *times;       /* [n_subjects] an event's comes after its entry */
    const uint8_t *events;     /* [n_subjects] 0 if censored, or if another cause came first */
    const double *entries;     /* [n_subjects] or NULL if all are 0 */
    const double *lowers; /* [n_subjects] or NULL; one below the time begins an interval to it */
    size_t n_covariates;  /* at most BNP_MOST_COVARIATES */
    const double *covariates;   /* [n_covariates][n_subjects] */
    const double *coefficients; /* [n_covariates] where chains start, or NULL for zeros */
} bnp_hazard_data;

#define BNP_MOST_COVARIATES 200
/* Truncates the prior, so that each x'beta is within this of 0. */
#define BNP_WIDEST_LOG_RISK 100.0

/* A model with its data. It never changes, so any number of chains and threads may share one. */
typedef struct bnp_hazard_target bnp_hazard_target;

/* Sets *target to NULL on failure. Gives BNP_ERROR_DATA if no kernel can cover some event. */
bnp_status bnp_hazard_target_create(const bnp_hazard_model *model, const bnp_hazard_data *data,
                                    bnp_hazard_target **target);
void bnp_hazard_target_free(bnp_hazard_target *target);

/* ---- Draws ---- */

/* Columns of the three tables of bnp_draws. A draw is a whole set of hazards, so its atoms include
 * those that hold no event. The shared measure's come first, and then each group's own. In a
 * hierarchy all are shared, and z is 0. The coefficients follow a draw's other columns. */
enum {
    BNP_HAZARD_DRAW_N_ATOMS,
    BNP_HAZARD_DRAW_SIGMA,
    BNP_HAZARD_DRAW_Z,
    BNP_HAZARD_DRAW_MASS,
    BNP_HAZARD_DRAW_TILT,
    BNP_HAZARD_DRAW_N_SHARED, /* atoms of the shared measure that hold events */
    BNP_HAZARD_DRAW_COLUMNS,
};
enum {
    BNP_HAZARD_DRAW_CONCENTRATION = BNP_HAZARD_DRAW_COLUMNS,
    BNP_HAZARD_DRAW_SHIFT,
    BNP_HAZARD_DRAW_STRETCH,
    BNP_HAZARD_HIERARCHY_DRAW_COLUMNS,
};
enum {
    BNP_HAZARD_GROUP_N_ATOMS, /* of the group's own measure */
    BNP_HAZARD_GROUP_N_OWN,   /* those of them that hold events */
    BNP_HAZARD_GROUP_COLUMNS,
};
enum {
    BNP_HAZARD_GROUP_LOG_FACTOR = BNP_HAZARD_GROUP_COLUMNS,
    BNP_HAZARD_GROUP_SLOPE,
    BNP_HAZARD_HIERARCHY_GROUP_COLUMNS,
};
/* An atom adds level exp(-rate t) to the hazard where start <= t < end. The rate is 0 unless the
 * kernel decays. In a hierarchy that level is the jump's, and one for each group follows, which
 * leaves out its trend. */
enum {
    BNP_HAZARD_ATOM_START,
    BNP_HAZARD_ATOM_END,
    BNP_HAZARD_ATOM_LEVEL,
    BNP_HAZARD_ATOM_COLUMNS,
};

/* ---- Chains ---- */

typedef struct bnp_hazard_chain bnp_hazard_chain;

/* What a sweep does. Each choice leaves the posterior invariant; only mixing and cost differ. */
typedef struct {
    double reach; /* positive; more makes more atoms persistent, so that they can be moved */
    /* Mean numbers of proposals per persistent atom. */
    double resizes, shifts, stretches, relabels, transfers;
    double slides;                     /* the same, for boxes of many widths only */
    double own_resizes, own_transfers; /* for each group of a hierarchy, of its weights alone */
} bnp_hazard_schedule;

bnp_hazard_schedule bnp_hazard_default_schedule(void);

typedef struct {
    uint64_t seed;
    bool start_shared;                   /* with every atom in the shared measure, or with none */
    const bnp_hazard_schedule *schedule; /* NULL for the default */
    const char *instruction_set;         /* may be NULL */
} bnp_hazard_chain_options;

/* The target must outlive the chain. Sets *chain to NULL on failure. */
bnp_status bnp_hazard_chain_create(const bnp_hazard_target *target,
                                   const bnp_hazard_chain_options *options,
                                   bnp_hazard_chain **chain);
/* For competing risks, with a target for each cause. All must have the same subjects within
 * intervals, in the same order. An event within one is taken to be of each cause in proportion to
 * its cumulative hazard there. Each draw then takes n_causes rows of the tables. */
bnp_status bnp_hazard_chain_create_competing(const bnp_hazard_target *const *targets,
                                             size_t n_causes,
                                             const bnp_hazard_chain_options *options,
                                             bnp_hazard_chain **chain);
void bnp_hazard_chain_free(bnp_hazard_chain *chain);

/* These three behave as bnp_chain_advance, bnp_chain_sweeps and bnp_chain_work do. A mass so great
 * that a sweep would need millions of atoms gives BNP_ERROR_RANGE. */
bnp_status bnp_hazard_chain_advance(bnp_hazard_chain *chain, uint64_t until_sweep,
                                    double until_work, uint64_t thin, bnp_draws *draws);
uint64_t bnp_hazard_chain_sweeps(const bnp_hazard_chain *chain);
double bnp_hazard_chain_work(const bnp_hazard_chain *chain);

/* A state that is restored into a chain with the same model, data and schedule continues
 * draw for draw. Any other bytes give BNP_ERROR_STATE or a chain that is safe to run. After a
 * failed restore the chain can only be freed. */
bnp_status bnp_hazard_chain_save(bnp_hazard_chain *chain, bnp_state *state);
bnp_status bnp_hazard_chain_restore(bnp_hazard_chain *chain, const unsigned char *bytes,
                                    size_t size);

/* ---- Summaries ---- */

typedef enum {
    BNP_CURVE_HAZARD,
    BNP_CURVE_CUMULATIVE,      /* the integral of the hazard */
    BNP_CURVE_RESTRICTED_MEAN, /* the integral of the survival function */
    BNP_CURVE_INVERSE,         /* when the cumulative hazard reaches each point, or infinity */
} bnp_hazard_curve;

typedef struct {
    bnp_hazard_curve curve;
    double rate; /* of a kernel that decays, and otherwise 0 */
    size_t first_group, n_groups;
    size_t n_points;
    const double *points; /* times from 0 to 1, or for the inverse any numbers above 0 */
    bool are_by_draw;     /* whether the points are [n_draws][n_points] */
    double pivot;         /* of a model with a stretch, and otherwise 0 */
} bnp_hazard_query;

/* Evaluates each draw's curves where x'beta is 0. `out` is [query->n_groups][n_points][n_draws]. */
bnp_status bnp_hazard_draws_curves(const bnp_draws *draws, const bnp_hazard_query *query,
                                   double *out);

#ifdef __cplusplus
}
#endif

#endif
