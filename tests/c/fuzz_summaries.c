/* Summaries of a mixture's draws, from damaged tables and odd queries. */
#include <float.h>
#include <math.h>

#include "fuzz.h"

static const double nearly_one = 1 + 1e-9;

/* Their numbers may be damaged, but their shapes are right. */
typedef struct {
    bnp_draws draws;
    bnp_kernel_choice kernel;
} tables;

static const bnp_posterior *posterior_or_wild(const tables *given)
{
    bnp_posterior *posterior = NEW(bnp_posterior, 1);
    bnp_draws draws = given->draws;
    draws.sharing += doom(true) ? 2 : 0;
    posterior->draws = draws_or_wild(draws);
    posterior->kernel = (bnp_kernel_choice){given->kernel.family, or_wild(given->kernel.dimension)};
    posterior->instruction_set = instruction_set_or_unknown();
    return OR_NULL(posterior);
}

static double *any_points(size_t count)
{
    double *points = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        points[i] = uniform_between(0, 1);
    }
    perturb_one_of(points, count);
    return points;
}

static size_t any_length(void)
{
    return now_and_then() ? 300 : choose(11);
}

static void ask_for_check(const tables *given)
{
    if (succeeds(bnp_posterior_check(posterior_or_wild(given)))) {
        CHECK(are_finite_draws(&given->draws));
    }
}

static void ask_for_moments(const tables *given)
{
    const size_t d = given->kernel.dimension;
    const size_t first =
        given->draws.sharing == BNP_URNS ? BNP_URNS_ATOM_PARAMETERS : BNP_ATOM_COMMON_COLUMNS;
    const size_t size = given->draws.atom_columns - first;
    const size_t count = given->draws.n_atoms > 0;
    const double *atom = count > 0 ? given->draws.atoms + first : NULL;
    double *means = NEW(double, d);
    double *variances = NEW(double, d);
    if (succeeds(bnp_atom_moments(given->kernel, ARRAY_OR_NULL(atom, count), or_wild(count),
                                  or_wild(size), OR_NULL(means), OR_NULL(variances)))) {
        CHECK(are_finite(means, count * d) && are_between(variances, count * d, 0, INFINITY));
    }
}

static void ask_for_group_atoms(const tables *given)
{
    double *out = NEW(double, given->draws.n_atoms * given->draws.atom_columns);
    const size_t group = choose(given->draws.n_groups);
    const size_t asked = given->draws.n_draws > 0 ? or_wild(group) : group;
    if (succeeds(bnp_posterior_group_atoms(posterior_or_wild(given), asked, OR_NULL(out)))) {
        for (size_t j = 0; j < given->draws.n_atoms; j++) {
            CHECK(out[j * given->draws.atom_columns + BNP_ATOM_WEIGHT] >= 0);
        }
    }
}

static void ask_for_shared_weight(const tables *given)
{
    const size_t count = given->draws.n_groups * given->draws.n_draws;
    double *out = NEW(double, count);
    if (succeeds(bnp_posterior_shared_weight(posterior_or_wild(given), OR_NULL(out)))) {
        CHECK(are_between(out, count, 0, 1));
    }
}

static void ask_for_common_mass(const tables *given)
{
    const size_t count = given->draws.n_groups * given->draws.n_draws;
    double *out = NEW(double, count);
    if (succeeds(bnp_posterior_common_mass(posterior_or_wild(given), OR_NULL(out)))) {
        CHECK(are_between(out, count, 0, nearly_one));
    }
}

static void ask_for_curves(const tables *given)
{
    const size_t n_groups = choose(given->draws.n_groups + 1);
    const size_t n_points = any_length();
    const size_t count = n_groups * n_points * given->draws.n_draws;
    double *out = NEW(double, count);
    bnp_curve_query query = {.curve = (bnp_curve)member_or_unknown(3)};
    query.part = either() ? (bnp_portion)member_or_unknown(3) : BNP_PORTION_ALL;
    query.atom_ratio = either() ? 10 : 0;
    query.first_group = or_wild(given->draws.n_groups - n_groups);
    query.n_groups = or_wild(n_groups);
    query.n_points = or_wild(n_points);
    query.points = ARRAY_OR_NULL(any_points(n_points * given->kernel.dimension), n_points);
    if (succeeds(bnp_posterior_curves(posterior_or_wild(given), OR_NULL(&query),
                                      ARRAY_OR_NULL(out, count)))) {
        CHECK(are_between(out, count, query.curve == BNP_QUANTILE ? -DBL_MAX : 0,
                          query.curve == BNP_CDF ? nearly_one : INFINITY));
    }
}

static void ask_for_sample(const tables *given)
{
    const size_t n_draws = given->draws.n_draws;
    size_t *counts = NEW(size_t, n_draws);
    size_t count = 0;
    for (size_t draw = 0; draw < n_draws; draw++) {
        counts[draw] = choose(20);
        count += counts[draw] * given->kernel.dimension;
        counts[draw] = or_wild(counts[draw]);
    }
    double *out = NEW(double, count);
    const size_t group = choose(given->draws.n_groups);
    const bnp_sample_query query = {n_draws > 0 ? or_wild(group) : group, OR_NULL(counts), count};
    if (succeeds(bnp_posterior_sample(posterior_or_wild(given), OR_NULL(&query),
                                      ARRAY_OR_NULL(out, count)))) {
        CHECK(are_finite(out, count));
    }
}

static const bnp_row_query *rows_or_wild(const tables *given, size_t n_rows)
{
    const size_t count = n_rows * given->kernel.dimension;
    size_t *groups = NEW(size_t, n_rows);
    const double *lower = any_points(count);
    double *upper = either() ? NEW(double, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        groups[i % n_rows] = i % n_rows * given->draws.n_groups / n_rows;
        if (upper != NULL) {
            upper[i] = lower[i] + 0.25 * (double)(i % 3);
        }
    }
    perturb_one_of(upper, count);
    if (n_rows > 0 && given->draws.n_draws > 0) {
        const size_t row = choose(n_rows);
        groups[row] = or_wild(now_and_then() ? 0 : groups[row]);
    }
    bnp_row_query *query = NEW(bnp_row_query, 1);
    *query = (bnp_row_query){or_wild(n_rows), ARRAY_OR_NULL(groups, n_rows),
                             ARRAY_OR_NULL(lower, n_rows), upper, false};
    return OR_NULL(query);
}

static void ask_for_likelihood(const tables *given)
{
    const size_t n_rows = any_length();
    double *out = NEW(double, given->draws.n_draws *n_rows);
    const bnp_row_query *query = rows_or_wild(given, n_rows);
    if (succeeds(bnp_posterior_log_likelihood(posterior_or_wild(given), query, OR_NULL(out)))) {
        CHECK(are_between(out, given->draws.n_draws * n_rows, -INFINITY, DBL_MAX));
    }
}

static void ask_for_leave_one_out(const tables *given)
{
    const size_t n_rows = any_length();
    double *out = NEW(double, given->draws.n_draws *n_rows);
    double *counts = either() ? NEW(double, n_rows) : NULL;
    for (size_t row = 0; counts != NULL && row < n_rows; row++) {
        counts[row] = (double)(1 + row % 3);
    }
    perturb_one_of(counts, n_rows);
    const bnp_row_query *query = rows_or_wild(given, n_rows);
    const size_t first_entry = now_and_then() ? SIZE_MAX : choose(3);
    if (succeeds(bnp_posterior_leave_one_out(posterior_or_wild(given), query, first_entry, counts,
                                             OR_NULL(out)))) {
        CHECK(are_between(out, given->draws.n_draws * n_rows, -INFINITY, DBL_MAX));
    }
}

static void ask_for_labels(const tables *given)
{
    const size_t n_rows = any_length();
    int32_t *out = NEW(int32_t, given->draws.n_draws *n_rows);
    const bnp_row_query *query = rows_or_wild(given, n_rows);
    if (succeeds(bnp_posterior_labels(posterior_or_wild(given), query, n_rows, OR_NULL(out)))) {
        for (size_t i = 0; i < given->draws.n_draws * n_rows; i++) {
            CHECK(out[i] >= -1);
        }
    }
}

/* Each atom is in one cluster. A wild entry is refused only if some row's group has its atom. */
static const bnp_affinity *affinity_or_wild(size_t n_atoms, size_t n_clusters)
{
    size_t *starts = NEW(size_t, n_atoms + 1);
    size_t *clusters = NEW(size_t, n_atoms);
    for (size_t j = 0; j < n_atoms; j++) {
        starts[j + 1] = j + 1;
        clusters[j] = j % n_clusters;
    }
    if (n_atoms > 0) {
        const size_t j = choose(n_atoms);
        starts[j + 1] = doom(false) ? SIZE_MAX : j + 1;
        clusters[j] = doom(false) ? SIZE_MAX : clusters[j];
    }
    bnp_affinity *affinity = NEW(bnp_affinity, 1);
    *affinity =
        (bnp_affinity){or_wild(n_clusters), OR_NULL(starts), ARRAY_OR_NULL(clusters, n_atoms),
                       ARRAY_OR_NULL(any_points(n_atoms), n_atoms)};
    return OR_NULL(affinity);
}

static void ask_for_membership(const tables *given)
{
    const size_t n_rows = any_length();
    const size_t n_clusters = 1 + choose(3);
    double *out = NEW(double, n_clusters *n_rows);
    const bnp_row_query *query = rows_or_wild(given, n_rows);
    const bnp_affinity *affinity = affinity_or_wild(given->draws.n_atoms, n_clusters);
    if (succeeds(
            bnp_posterior_membership(posterior_or_wild(given), query, affinity, OR_NULL(out)))) {
        CHECK(are_between(out, n_clusters * n_rows, 0, nearly_one));
    }
}

static bnp_draws few_draws(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    bnp_draws draws = {0};
    while (bnp_chain_sweeps(chain) == 0) {
        skip_to_next_stage(chain);
        sweep_once(chain);
    }
    CHECK(bnp_chain_advance(chain, 2 + choose(3), INFINITY, 1, &draws) == BNP_OK);
    bnp_chain_free(chain);
    if (draws.sharing == BNP_URNS && either()) {
        add_some_parts(&draws);
    }
    return draws;
}

FUZZ(mixture_summaries, 900)
{
    void (*const questions[])(const tables *) = {
        ask_for_check,  ask_for_moments,    ask_for_common_mass, ask_for_curves,
        ask_for_curves, ask_for_sample,     ask_for_likelihood,  ask_for_leave_one_out,
        ask_for_labels, ask_for_membership, ask_for_group_atoms, ask_for_shared_weight,
    };
    scenario setting = any_scenario();
    setting.counts = rows_in_all(&setting) > 1000 ? NULL : setting.counts; /* a long warm-up */
    bnp_draws draws = few_draws(&setting);
    for (int turn = 0; turn < 5; turn++) {
        const tables given = {damaged_draws(draws), setting.kernel};
        questions[choose(LENGTH(questions))](&given);
    }
    bnp_draws_free(&draws);
}
