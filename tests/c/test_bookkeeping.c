/* Sweeps and moves keep every cached quantity equal to a fresh recount. */
#include <math.h>

#include "mixture/urns/urns.h"
#include "recount.h"
#include "scenarios.h"

static void check_sweeps_until(bnp_chain *chain, uint64_t last_sweep)
{
    while (bnp_chain_sweeps(chain) < last_sweep) {
        sweep_once(chain);
        check_swept_state(chain);
    }
}

static void check_sweeps(const scenario *setting)
{
    const double persistences[] = {1, 0, 30};
    bnp_chain *chain = new_chain(setting);
    for (size_t k = 0; k < LENGTH(persistences); k++) {
        CHECK(bnp_chain_set_setting(chain, "persistence", persistences[k]) == BNP_OK);
        CHECK(bnp_chain_set_setting(chain, "trajectory_persistence", persistences[k]) == BNP_OK);
        check_sweeps_until(chain, 50 * (k + 1));
    }
    CHECK(chain->observations.in_cells == setting->by_cells);
    bnp_chain_free(chain);
}

TEST(sweeps_keep_the_caches)
{
    for_each_scenario(check_sweeps);
}

TEST(sweeps_by_cells_keep_the_caches)
{
    for_each_scenario_by_cells(check_sweeps);
}

static void check_warm_up(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    const size_t *rows_in_use = chain->partition.occupancy.rows;
    CHECK((double)rows_in_use[0] < 0.3 * rows_in_group(setting, 0));
    check_sweeps_until(chain, 3);
    for (size_t group = 0; group < setting->n_groups; group++) {
        CHECK((double)rows_in_use[group] == rows_in_group(setting, group));
    }
    CHECK(chain->observations.in_cells == setting->by_cells);
    bnp_chain_free(chain);
}

static void check_warm_ups(scenario setting)
{
    const scenario settings[] = {setting, hierarchical(setting, ALL_LEARNT),
                                 hierarchical(setting, NO_DRIFT)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        describe_case("setting %zu", k);
        check_warm_up(&settings[k]);
    }
}

TEST(a_growing_warm_up_keeps_the_caches_and_takes_in_every_row)
{
    scenario setting = growing_scenario();
    check_warm_ups(setting);
    round_values(&setting, 0.25);
    censor_values(&setting);
    lay_edges(&setting, 0.25);
    check_warm_ups(setting);
}

TEST(a_warm_up_goes_from_rows_to_cells_and_takes_in_late_wild_rows)
{
    const scenario setting = table_scenario(2, 30, 4000);
    setting.edges[0] = -9999;
    setting.edges[setting.n_edges - 1] = 9999;
    /* Single rows are seldom in an early subsample. One cell is narrow, and one is wide. */
    const double wild_entries[][2] = {{9999, INFINITY}, {-INFINITY, -10}};
    for (size_t i = 0; i < LENGTH(wild_entries); i++) {
        setting.values[i] = wild_entries[i][0];
        setting.upper[i] = wild_entries[i][1];
        setting.counts[i] = 1;
    }
    check_warm_ups(setting);
}

static void check_vast_table(scenario setting)
{
    bnp_chain *chain = new_chain(&setting);
    /* the default grows with the root of the rows */
    CHECK(bnp_chain_set_setting(chain, "trajectory_length", 2) == BNP_OK);
    /* and this one, which would now stay as it began, falls with them */
    CHECK(setting.sharing == BNP_URNS ||
          bnp_chain_set_setting(chain, "imputations", 0.01) == BNP_OK);
    CHECK(bnp_chain_advance(chain, 1, INFINITY, 1, NULL) == BNP_OK);
    check_sweeps_until(chain, 20);
    bnp_chain_free(chain);
}

TEST(a_trillion_rows_by_cells_are_all_accounted_for)
{
    const scenario setting = table_scenario(2, 10, 1e11);
    check_vast_table(setting);
    check_vast_table(hierarchical(setting, ALL_LEARNT));
}

TEST(entries_widen_to_the_nearest_edges)
{
    const double far = BNP_LARGEST_VALUE;
    const struct {
        double entry[2], cell[2];
    } cases[] = {
        {{0, 1}, {0, 1}},
        {{0.2, 0.7}, {0, 1}},
        {{-0.5, 1.5}, {-1, 2}},
        {{0.5, 0.5}, {0, 1}},
        {{1, 1}, {1, 2}},
        {{-INFINITY, -3}, {-far, -3}},
        {{far, far}, {3, far}},
        {{2.5, INFINITY}, {2, far}},
        {{-INFINITY, INFINITY}, {-far, far}},
    };
    scenario setting = table_scenario(1, 1, 1);
    lay_edges(&setting, 1);
    for (size_t k = 0; k < LENGTH(cases); k++) {
        setting.values[0] = cases[k].entry[0];
        setting.upper[0] = cases[k].entry[1];
        describe_case("from %g to %g", setting.values[0], setting.upper[0]);
        bnp_chain *chain = new_chain(&setting);
        const bnp_observations *observations = &chain->observations;
        CHECK(observations->edges[observations->cells[0].first] == cases[k].cell[0]);
        CHECK(observations->edges[observations->cells[0].end] == cases[k].cell[1]);
        bnp_chain_free(chain);
    }
}

static void check_new_values(scenario setting)
{
    bnp_chain *chain = new_chain(&setting);
    for (int sweep = 0; sweep < 50; sweep++) {
        const double *values = make_scenario(2, 20).values;
        CHECK(bnp_chain_set_values(chain, values) == BNP_OK);
        sweep_once(chain);
        for (size_t row = 0; row < setting.n_entries; row++) {
            CHECK(chain->partition.values[chain->observations.places[row]] == values[row]);
        }
        check_swept_state(chain);
    }
    bnp_chain_free(chain);
}

TEST(a_sweep_after_new_values_recounts_them)
{
    check_new_values(make_scenario(2, 20));
    check_new_values(hierarchical(make_scenario(2, 20), ALL_LEARNT));
}

static bnp_status run_as_planned(const bnp_move *move, bnp_chain *chain)
{
    return move->run(chain, bnp_chain_settings_of(chain, move));
}

TEST(a_trajectory_leaves_urn_weights_that_match_its_shares)
{
    scenario setting = table_scenario(3, 10, 4);
    setting.process.z = fixed(0.1);
    bnp_chain *chain = new_chain(&setting);
    CHECK(bnp_chain_advance(chain, 20, INFINITY, 1, NULL) == BNP_OK);
    CHECK(bnp_urns_mark_atoms(chain, 1) == BNP_OK);
    const double first_scale = bnp_urns_of(chain)->scales[0];
    for (int step = 0; step < 50; step++) {
        CHECK(run_as_planned(&bnp_urns_trajectory, chain) == BNP_OK);
        check_urn_weights(bnp_urns_of(chain));
    }
    CHECK(bnp_urns_of(chain)->scales[0] != first_scale);
    bnp_chain_free(chain);
}

TEST(a_trajectory_of_the_shared_atoms_leaves_the_groups_shares_alone)
{
    scenario setting = make_scenario(12, 20);
    setting.process.z = fixed(0.1);
    lay_edges(&setting, 0.25);
    bnp_chain *chain = new_chain(&setting);
    CHECK(bnp_chain_advance(chain, 20, INFINITY, 1, NULL) == BNP_OK);
    CHECK(bnp_urns_mark_atoms(chain, 1) == BNP_OK);
    const double first_scale = bnp_urns_of(chain)->scales[0];
    chain->trajectories_accepted = 0;
    for (int step = 0; step < 50; step++) {
        CHECK(bnp_urns_shared_trajectory.run(chain, (double[]){1, 2.2}) == BNP_OK);
    }
    CHECK(chain->trajectories_accepted > 0);
    CHECK_NEAR(bnp_urns_of(chain)->scales[0], first_scale, 1e-12);
    bnp_chain_free(chain);
}

typedef struct {
    const bnp_move *move;
    bool needs_both_urns;
    size_t fewest_groups;
    size_t growths, shrinkages; /* of the shared urn, which show that both directions ran */
} move_trial;

static move_trial trial;

static bool move_applies(const bnp_chain *chain)
{
    return chain->partition.n_groups >= trial.fewest_groups &&
           (!trial.needs_both_urns || bnp_chain_has_both_owners(chain));
}

static size_t size_of_shared_urn(const bnp_chain *chain)
{
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    return occupancy->all_common_rows + occupancy->clusters[BNP_SHARED_URN];
}

/* Moves leave the atoms stale, so no sweep may follow them. */
static void check_repeated_move(const scenario *setting)
{
    if (setting->sharing != BNP_URNS) { /* the hierarchy's moves need a sweep's marks */
        return;
    }
    bnp_chain *chain = new_chain(setting);
    for (int sweep = 0; sweep < 5; sweep++) {
        sweep_once(chain);
    }
    for (int step = 0; step < 150 && move_applies(chain); step++) {
        const size_t before = size_of_shared_urn(chain);
        CHECK(run_as_planned(trial.move, chain) == BNP_OK);
        check_caches(chain);
        trial.growths += size_of_shared_urn(chain) > before;
        trial.shrinkages += size_of_shared_urn(chain) < before;
    }
    bnp_chain_free(chain);
}

static void check_move(move_trial wanted)
{
    trial = wanted;
    for_each_scenario(check_repeated_move);
    describe_case("all scenarios");
    CHECK(trial.growths > 0 && trial.shrinkages > 0);
}

TEST(splits_and_merges_keep_the_caches)
{
    check_move((move_trial){.move = &bnp_move_split});
}

TEST(urn_flips_keep_the_caches)
{
    check_move((move_trial){&bnp_urns_flip, .needs_both_urns = true});
}

TEST(urn_changes_keep_the_caches)
{
    check_move((move_trial){&bnp_urns_change_urn, .needs_both_urns = true});
}

TEST(attaching_and_detaching_keep_the_caches)
{
    check_move((move_trial){&bnp_urns_attach, true, .fewest_groups = 2});
}

TEST(sharing_and_unsharing_keep_the_caches)
{
    check_move((move_trial){&bnp_urns_share, true, .fewest_groups = 2});
}
