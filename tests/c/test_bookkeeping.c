/* Sweeps and moves keep every cached quantity equal to a fresh recount. */
#include "mixture/moves.h"
#include "recount.h"
#include "scenarios.h"

static void check_sweeps(const scenario *setting)
{
    const double persistences[] = {1, 0, 30};
    bnp_chain *chain = new_chain(setting);
    bnp_schedule schedule = bnp_chain_schedule(chain);
    for (size_t k = 0; k < LENGTH(persistences); k++) {
        schedule.persistence = persistences[k];
        CHECK(bnp_chain_set_schedule(chain, &schedule) == BNP_OK);
        for (int sweep = 0; sweep < 50; sweep++) {
            sweep_once(chain);
            check_swept_state(chain);
        }
    }
    bnp_chain_free(chain);
}

TEST(sweeps_keep_the_caches)
{
    for_each_scenario(check_sweeps);
}

static void check_warm_up(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    CHECK(chain->halvings >= 2);
    while (bnp_chain_sweeps(chain) < 3) {
        sweep_once(chain);
        check_swept_state(chain);
    }
    for (size_t group = 0; group < setting->n_groups; group++) {
        CHECK(chain->partition.occupancy.rows[group] == setting->group_sizes[group]);
    }
    bnp_chain_free(chain);
}

TEST(a_growing_warm_up_keeps_the_caches_and_takes_in_every_row)
{
    scenario setting = growing_scenario();
    check_warm_up(&setting);
    round_values(&setting, 0.25);
    check_warm_up(&setting);
}

TEST(a_sweep_after_new_values_recounts_them)
{
    const scenario setting = make_scenario(2, 20);
    bnp_chain *chain = new_chain(&setting);
    for (int sweep = 0; sweep < 50; sweep++) {
        const double *values = make_scenario(2, 20).values;
        CHECK(bnp_chain_set_values(chain, values) == BNP_OK);
        sweep_once(chain);
        CHECK(chain->partition.values[setting.n_rows - 1] == values[setting.n_rows - 1]);
        check_swept_state(chain);
    }
    bnp_chain_free(chain);
}

typedef struct {
    bnp_move *move;
    bool needs_both_urns;
    size_t fewest_groups;
    size_t growths, shrinkages; /* of the shared urn, which show that both directions ran */
} move_trial;

static move_trial trial;

static bool move_applies(const bnp_urns *urns)
{
    return urns->n_groups >= trial.fewest_groups &&
           (!trial.needs_both_urns || (bnp_urns_has_own(urns) && bnp_urns_has_shared(urns)));
}

static size_t size_of_shared_urn(const bnp_chain *chain)
{
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    return occupancy->all_shared_rows + occupancy->clusters[BNP_SHARED_URN];
}

/* Moves leave the atoms stale, so no sweep may follow them. */
static void check_repeated_move(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    for (int sweep = 0; sweep < 5; sweep++) {
        sweep_once(chain);
    }
    for (int step = 0; step < 150 && move_applies(&chain->urns); step++) {
        const size_t before = size_of_shared_urn(chain);
        CHECK(trial.move(chain) == BNP_OK);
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
    check_move((move_trial){.move = bnp_move_split_or_merge});
}

TEST(urn_flips_keep_the_caches)
{
    check_move((move_trial){bnp_move_flip_urns, .needs_both_urns = true});
}

TEST(urn_changes_keep_the_caches)
{
    check_move((move_trial){bnp_move_change_urn, .needs_both_urns = true});
}

TEST(attaching_and_detaching_keep_the_caches)
{
    check_move((move_trial){bnp_move_attach_or_detach, true, .fewest_groups = 2});
}

TEST(sharing_and_unsharing_keep_the_caches)
{
    check_move((move_trial){bnp_move_share_or_unshare, true, .fewest_groups = 2});
}
