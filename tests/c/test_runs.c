/* What bnp_chain_advance records, through the public interface alone. */
#include <math.h>
#include <string.h>

#include "scenarios.h"

enum {
    N_SWEEPS = 30
};

static bool tables_match(const double *a, const double *b, size_t count)
{
    return memcmp((const void *)a, (const void *)b, count * sizeof *a) == 0;
}

static bnp_draws run_in_pieces(const scenario *setting, uint64_t thin, uint64_t sweeps_per_call,
                               double work_per_call)
{
    bnp_chain *chain = new_chain(setting);
    bnp_draws draws = {0};
    for (uint64_t until = sweeps_per_call; until <= N_SWEEPS; until += sweeps_per_call) {
        do {
            const double until_work = bnp_chain_work(chain) + work_per_call;
            CHECK(bnp_chain_advance(chain, until, until_work, thin, &draws) == BNP_OK);
        } while (bnp_chain_sweeps(chain) < until);
    }
    CHECK(draws.n_draws == N_SWEEPS / thin);
    bnp_chain_free(chain);
    return draws;
}

static bnp_draws run_at_once(const scenario *setting, uint64_t thin)
{
    return run_in_pieces(setting, thin, N_SWEEPS, INFINITY);
}

static void check_cuts(const scenario *setting)
{
    const uint64_t thin = 3;
    bnp_draws whole = run_at_once(setting, thin);
    bnp_draws cut[] = {
        run_in_pieces(setting, thin, thin, INFINITY),
        run_in_pieces(setting, thin, N_SWEEPS, 1),
        run_in_pieces(setting, thin, 2 * thin, 3e4),
    };
    for (size_t k = 0; k < LENGTH(cut); k++) {
        CHECK(are_same_draws(&whole, &cut[k]));
        bnp_draws_free(&cut[k]);
    }
    bnp_draws_free(&whole);
}

TEST(cutting_a_run_into_calls_does_not_change_it)
{
    for_each_scenario(check_cuts);
    for_each_scenario_by_cells(check_cuts);
}

TEST(cutting_a_warm_up_into_calls_does_not_change_it)
{
    const scenario setting = growing_scenario();
    const scenario under_hierarchy = hierarchical(setting, ALL_LEARNT);
    check_cuts(&setting);
    check_cuts(&under_hierarchy);
}

static void check_thinning(scenario setting)
{
    const uint64_t thin = 5;
    bnp_draws all = run_at_once(&setting, 1);
    bnp_draws thinned = run_at_once(&setting, thin);
    const size_t columns = all.draw_columns;
    for (size_t draw = 0; draw < thinned.n_draws; draw++) {
        const size_t sweep = (draw + 1) * thin - 1;
        CHECK(tables_match(thinned.draws + draw * columns, all.draws + sweep * columns, columns));
    }
    bnp_draws_free(&all);
    bnp_draws_free(&thinned);
}

TEST(thinning_keeps_the_last_draw_and_every_so_many_before_it)
{
    check_thinning(make_scenario(2, 20));
    check_thinning(hierarchical(make_scenario(2, 20), ALL_LEARNT));
}

TEST(another_seed_gives_another_run)
{
    scenario setting = make_scenario(2, 20);
    bnp_draws first = run_at_once(&setting, 1);
    setting.options.seed++;
    bnp_draws second = run_at_once(&setting, 1);
    CHECK(!are_same_draws(&first, &second));
    bnp_draws_free(&first);
    bnp_draws_free(&second);
}

TEST(z_does_not_change_a_hierarchical_run)
{
    scenario setting = hierarchical(make_scenario(2, 20), ALL_LEARNT);
    bnp_draws first = run_at_once(&setting, 1);
    setting.process.z = fixed(1);
    bnp_draws second = run_at_once(&setting, 1);
    CHECK(are_same_draws(&first, &second));
    bnp_draws_free(&first);
    bnp_draws_free(&second);
}

static void check_labels(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    bnp_draws last = {0};
    const size_t n_rows = rows_in_all(setting);
    int32_t *labels = NEW(int32_t, n_rows);
    CHECK(bnp_chain_advance(chain, N_SWEEPS, INFINITY, N_SWEEPS, &last) == BNP_OK);
    CHECK(bnp_chain_labels(chain, labels) == BNP_OK);
    CHECK(last.draws[BNP_DRAW_N_CLUSTERS] == (double)last.n_atoms);
    double *sizes = NEW(double, last.n_atoms);
    for (size_t row = 0; row < n_rows; row++) {
        sizes[labels[row]]++;
    }
    for (size_t atom = 0; atom < last.n_atoms; atom++) {
        CHECK(last.atoms[atom * last.atom_columns + BNP_ATOM_SIZE] == sizes[atom]);
    }
    bnp_draws_free(&last);
    bnp_chain_free(chain);
}

TEST(labels_point_at_the_atoms_of_the_last_draw)
{
    for_each_scenario(check_labels);
}

static void check_trajectories(scenario setting)
{
    for (int has_edges = 0; has_edges < 2; has_edges++) {
        bnp_chain *chain = new_chain(&setting);
        CHECK(isnan(bnp_chain_trajectory_acceptance(chain)));
        CHECK(bnp_chain_advance(chain, 200, INFINITY, 1, NULL) == BNP_OK);
        const double acceptance = bnp_chain_trajectory_acceptance(chain);
        CHECK(has_edges ? acceptance > 0 && acceptance <= 1 : isnan(acceptance));
        bnp_chain_free(chain);
        lay_edges(&setting, 0.125);
    }
}

TEST(trajectories_need_edges_and_are_counted)
{
    check_trajectories(make_scenario(2, 40));
    check_trajectories(hierarchical(make_scenario(2, 40), ALL_LEARNT));
}
