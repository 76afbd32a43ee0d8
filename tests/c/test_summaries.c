/* Every summary of recorded draws: on each instruction set, short of memory, and on spoilt tables.
 */
#include <math.h>

#include "base/special.h"
#include "scenarios.h"

enum {
    N_DRAWS = 30, /* enough for a Pareto tail */
    N_ROWS = 270, /* more than a tile */
    MOST_ATOMS = N_DRAWS * 12,
    N_RESULTS = N_DRAWS * N_ROWS,
};

typedef bnp_status summary(const bnp_posterior *posterior, double *out);

static bnp_draws draws;
static size_t groups[N_ROWS];
static double lower[N_ROWS], upper[N_ROWS];
static const bnp_row_query rows = {N_ROWS, groups, lower, upper, false};

/* The caller frees the draws. */
static bnp_posterior prepare(bnp_sharing sharing)
{
    scenario setting = hierarchical(make_scenario(2, 6), ALL_LEARNT);
    setting.sharing = sharing;
    setting.process.sigma = fixed(0.2);
    bnp_chain *chain = new_chain(&setting);
    CHECK(bnp_chain_advance(chain, N_DRAWS, INFINITY, 1, &draws) == BNP_OK);
    bnp_chain_free(chain);
    if (sharing == BNP_URNS) {
        add_some_parts(&draws);
    }
    for (size_t i = 0; i < N_ROWS; i++) {
        groups[i] = i >= 6;
        lower[i] = i % 11 == 10 ? -INFINITY : uniform_between(-3, 3);
        upper[i] = i % 2 == 0 ? fmax(lower[i], -3) : fmax(lower[i], -3) + 0.5;
    }
    return (bnp_posterior){&draws, setting.kernel, NULL, 0, NULL};
}

static bnp_status curve(const bnp_posterior *posterior, bnp_curve kind, double *out)
{
    const double points[] = {0.01, 0.5, 0.9};
    const bnp_curve_query query = {kind, BNP_PORTION_ALL, 0, 2, LENGTH(points), points, 1000};
    return bnp_posterior_curves(posterior, &query, out);
}

static bnp_status densities(const bnp_posterior *posterior, double *out)
{
    return curve(posterior, BNP_DENSITY, out);
}

static bnp_status distributions(const bnp_posterior *posterior, double *out)
{
    return curve(posterior, BNP_CDF, out);
}

static bnp_status quantiles(const bnp_posterior *posterior, double *out)
{
    return curve(posterior, BNP_QUANTILE, out);
}

static bnp_status plain_moments(const bnp_posterior *posterior, double *out)
{
    return bnp_posterior_moments(posterior, &(bnp_moment_query){.n_groups = 2}, out);
}

static bnp_status mapped_moments(const bnp_posterior *posterior, double *out)
{
    const bnp_value_map logistic = {-4, 4, 1, 0, -1};
    return bnp_posterior_moments(posterior, &(bnp_moment_query){1, 1, &logistic}, out);
}

static bnp_status group_atoms(const bnp_posterior *posterior, double *out)
{
    return bnp_posterior_group_atoms(posterior, 1, out);
}

static bnp_status new_rows(const bnp_posterior *posterior, double *out)
{
    const size_t counts[N_DRAWS] = {3, 0, 5};
    return bnp_posterior_sample(posterior, &(bnp_sample_query){.counts = counts}, out);
}

static bnp_status likelihoods(const bnp_posterior *posterior, double *out)
{
    return bnp_posterior_log_likelihood(posterior, &rows, out);
}

static bnp_status left_out(const bnp_posterior *posterior, double *out)
{
    enum {
        N_FITTED = 12
    };
    const double counts[N_FITTED] = {1, 2, 1, 3, 1, 1, 2, 1, 1, 1, 5, 1};
    const bnp_row_query fitted = {N_FITTED, groups, lower, upper, false};
    double *means = out + (size_t)N_DRAWS * N_FITTED;
    const bnp_status status = bnp_posterior_leave_one_out(posterior, &fitted, 0, counts, out);
    return status != BNP_OK
               ? status
               : bnp_pareto_harmonic_means(out, N_DRAWS, N_FITTED, means, means + N_FITTED);
}

static bnp_status labels(const bnp_posterior *posterior, double *out)
{
    static int32_t found[N_RESULTS];
    const bnp_status status = bnp_posterior_labels(posterior, &rows, 1, found);
    for (size_t i = 0; i < N_RESULTS; i++) {
        out[i] = found[i];
    }
    return status;
}

/* The atoms go to two clusters in turn, unless there is only one. */
static bnp_status membership_among(const bnp_posterior *posterior, size_t n_clusters, double *out)
{
    size_t starts[MOST_ATOMS + 1];
    size_t clusters[MOST_ATOMS + 1];
    double shares[MOST_ATOMS + 1];
    for (size_t j = 0; j <= MOST_ATOMS; j++) {
        starts[j] = j;
        clusters[j] = j % 2;
        shares[j] = 1;
    }
    const bnp_affinity affinity = {n_clusters, starts, clusters, shares};
    return bnp_posterior_membership(posterior, &rows, &affinity, out);
}

static bnp_status membership(const bnp_posterior *posterior, double *out)
{
    return membership_among(posterior, 2, out);
}

static summary *const summaries[] = {
    densities,
    distributions,
    quantiles,
    group_atoms,
    bnp_posterior_shared_weight,
    new_rows,
    likelihoods,
    left_out,
    labels,
    membership,
    bnp_posterior_common_mass,
    plain_moments,
    mapped_moments,
};

/* Rounding could part two labels, with a probability below 1e-9 over all of them. */
static void compare_instruction_sets(bnp_posterior posterior)
{
    for (size_t k = 0; k < LENGTH(summaries); k++) {
        double *first = NEW(double, N_RESULTS);
        double *other = NEW(double, N_RESULTS);
        for (size_t rank = 0; bnp_instruction_set(rank) != NULL; rank++) {
            posterior.instruction_set = bnp_instruction_set(rank);
            describe_case("summary %zu on %s", k, posterior.instruction_set);
            CHECK(summaries[k](&posterior, rank == 0 ? first : other) == BNP_OK);
            for (size_t i = 0; rank > 0 && i < N_RESULTS; i++) {
                CHECK_NEAR(other[i], first[i], 1e-7 * (1 + fabs(first[i])));
            }
        }
    }
    bnp_draws_free(&draws);
}

TEST(summaries_agree_on_every_instruction_set)
{
    compare_instruction_sets(prepare(BNP_URNS));
    compare_instruction_sets(prepare(BNP_HIERARCHY));
}

static summary *starved_summary;

static bnp_status run_starved(const scenario *setting)
{
    static double out[N_RESULTS];
    return starved_summary(&(bnp_posterior){&draws, setting->kernel, NULL, 0, NULL}, out);
}

static void starve_summaries(bnp_posterior posterior)
{
    const scenario setting = {.kernel = posterior.kernel};
    for (size_t k = 0; k < LENGTH(summaries); k++) {
        describe_case("summary %zu", k);
        starved_summary = summaries[k];
        fail_each_allocation(run_starved, &setting);
    }
    bnp_draws_free(&draws);
}

TEST(summaries_survive_the_failure_of_each_allocation)
{
    starve_summaries(prepare(BNP_URNS));
    starve_summaries(prepare(BNP_HIERARCHY));
}

static void check_refused(const bnp_posterior *posterior, double *entry, double value)
{
    static double out[N_RESULTS];
    const double kept = *entry;
    *entry = value;
    CHECK(bnp_posterior_check(posterior) == BNP_ERROR_ARGUMENT);
    for (size_t k = 0; k < LENGTH(summaries); k++) { /* some never read the entry */
        const bnp_status status = summaries[k](posterior, out);
        CHECK(status == BNP_OK || status == BNP_ERROR_ARGUMENT);
    }
    *entry = kept;
}

static void spoil_each(const bnp_posterior *posterior, double *const *entries, size_t count)
{
    const double values[] = {NAN, INFINITY, -1};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < LENGTH(values); j++) {
            describe_case("entry %zu of %zu is %g", i, count, values[j]);
            check_refused(posterior, entries[i], values[j]);
        }
    }
}

/* Keeps one draw and one part, and spoils the columns that every mixture has. */
static void spoil_common_columns(const bnp_posterior *posterior)
{
    draws.n_draws = draws.n_parts = 1;
    draws.n_atoms = (size_t)draws.draws[BNP_DRAW_N_CLUSTERS];
    CHECK(bnp_posterior_check(posterior) == BNP_OK);
    double *const base = draws.draws + draws.draw_columns - N_BASE_PARAMETERS;
    double *const entries[] = {
        draws.draws + BNP_DRAW_N_CLUSTERS,
        draws.draws + BNP_DRAW_SIGMA,
        draws.draws + BNP_DRAW_SEED,
        base + BASE_KAPPA,
        base + BASE_SCALE,
        draws.atoms + BNP_ATOM_SIZE,
        draws.atoms + BNP_ATOM_WEIGHT,
        draws.atoms + draws.atom_columns - N_ATOM_PARAMETERS + ATOM_PRECISION,
        draws.parts + BNP_PART_DRAW,
        draws.parts + BNP_PART_GROUP,
        draws.parts + BNP_PART_ATOM,
        draws.parts + BNP_PART_SIZE,
        draws.parts + BNP_PART_WEIGHT,
        draws.parts + BNP_PART_COMMON_COLUMNS + ATOM_PRECISION,
    };
    spoil_each(posterior, entries, LENGTH(entries));
}

TEST(summaries_refuse_spoilt_tables_of_the_urns_and_stay_in_bounds)
{
    const bnp_posterior posterior = prepare(BNP_URNS);
    spoil_common_columns(&posterior);
    double *const entries[] = {
        draws.draws + BNP_URNS_DRAW_SHARED_RATE,
        draws.groups + BNP_URNS_GROUP_SHARE,
        draws.groups + BNP_URNS_GROUP_OWN_RATE,
        draws.atoms + BNP_URNS_ATOM_URN,
    };
    spoil_each(&posterior, entries, LENGTH(entries));
    bnp_draws_free(&draws);
}

TEST(summaries_refuse_spoilt_tables_of_the_hierarchy_and_stay_in_bounds)
{
    const bnp_posterior posterior = prepare(BNP_HIERARCHY);
    spoil_common_columns(&posterior);
    double *const entries[] = {
        draws.draws + BNP_HIERARCHY_DRAW_CONCENTRATION, draws.draws + BNP_HIERARCHY_DRAW_DRIFT,
        draws.draws + BNP_HIERARCHY_DRAW_RATE,
        draws.groups + BNP_HIERARCHY_GROUP_MAP + 1, /* the stretch */
    };
    spoil_each(&posterior, entries, LENGTH(entries));
    check_refused(&posterior, draws.groups + BNP_HIERARCHY_GROUP_MAP, NAN);
    bnp_draws_free(&draws);
}

TEST(summaries_refuse_queries_that_do_not_fit)
{
    const bnp_posterior posterior = prepare(BNP_URNS);
    double *out = NEW(double, N_RESULTS);
    const bnp_curve_query certain = {BNP_QUANTILE, BNP_PORTION_ALL, 0, 1, 1, &(double){1}, 0};
    CHECK(bnp_posterior_curves(&posterior, &certain, out) == BNP_ERROR_ARGUMENT);
    const bnp_curve_query coarse = {
        .n_groups = 1, .n_points = 1, .points = lower, .atom_ratio = 0.5};
    CHECK(bnp_posterior_curves(&posterior, &coarse, out) == BNP_ERROR_ARGUMENT);
    const bnp_moment_query queries[] = {{1, 2, NULL}, {0, 1, &(bnp_value_map){.low = 1}}};
    for (size_t i = 0; i < LENGTH(queries); i++) {
        CHECK(bnp_posterior_moments(&posterior, &queries[i], out) == BNP_ERROR_ARGUMENT);
    }
    CHECK(membership_among(&posterior, 1, out) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_pareto_harmonic_means(out, 0, 1, out, out) == BNP_ERROR_ARGUMENT);
    groups[0] = 1;
    CHECK(labels(&posterior, out) == BNP_ERROR_ARGUMENT);
    groups[0] = 2;
    CHECK(likelihoods(&posterior, out) == BNP_ERROR_ARGUMENT);
    bnp_draws_free(&draws);
}

TEST(summaries_student_tails_match_the_cauchy_and_normal_limits)
{
    for (int i = 0; i < 100; i++) {
        const double x = pow(10, uniform_between(-6, 12));
        const double cauchy = atan(1 / x) / acos(-1);
        CHECK_NEAR(bnp_student_between(0.5, x, INFINITY), cauchy, 1e-13 * cauchy);
        const double z = uniform_between(0, 5);
        const double shape = pow(10, uniform_between(6, 12));
        /* The first term of the expansion in one over the degrees of freedom. */
        const double excess = exp(-z * z / 2) / sqrt(2 * acos(-1)) * z * (1 + z * z) / (8 * shape);
        const double tail = 0.5 * erfc(z / sqrt(2)) + excess;
        CHECK_NEAR(bnp_student_between(shape, -INFINITY, -z / sqrt(2 * shape)), tail, 1e-8 * tail);
    }
}
