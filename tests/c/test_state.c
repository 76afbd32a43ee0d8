/* Saving a chain and restoring it: the same draws, and a failed allocation. */
#include <math.h>
#include <string.h>

#include "recount.h"
#include "scenarios.h"

static bnp_state state_of(bnp_chain *chain)
{
    bnp_state state = {0};
    CHECK(bnp_chain_save(chain, &state) == BNP_OK);
    return state;
}

static bnp_status sweep_into(bnp_chain *chain, bnp_draws *draws)
{
    return bnp_chain_advance(chain, UINT64_MAX, nextafter(bnp_chain_work(chain), INFINITY), 1,
                             draws);
}

static bnp_chain *reborn(bnp_chain *chain, const scenario *setting)
{
    bnp_state state = state_of(chain);
    const bool has_swept = bnp_chain_work(chain) > 0;
    bnp_chain_free(chain);
    scenario other_start = *setting; /* the state must owe nothing to the seed */
    other_start.options.seed += has_swept;
    chain = new_chain(&other_start);
    CHECK(bnp_chain_restore(chain, state.bytes, state.size) == BNP_OK);
    bnp_state_free(&state);
    return chain;
}

void compare_with_restored(const scenario *setting, uint64_t n_draws)
{
    bnp_chain *chains[] = {new_chain(setting), new_chain(setting)};
    bnp_draws draws[2] = {0};
    for (bool runs = true; runs && draws[0].n_draws < n_draws;) {
        chains[1] = reborn(chains[1], setting);
        runs = sweep_into(chains[0], &draws[0]) == BNP_OK &&
               sweep_into(chains[1], &draws[1]) == BNP_OK;
        CHECK(runs);
    }
    CHECK(are_same_draws(&draws[0], &draws[1]));
    CHECK(bnp_chain_work(chains[0]) == bnp_chain_work(chains[1]));
    for (size_t k = 0; k < LENGTH(chains); k++) {
        bnp_chain_free(chains[k]);
        bnp_draws_free(&draws[k]);
    }
}

static void check_restored(const scenario *setting)
{
    compare_with_restored(setting, 12);
}

TEST(a_restored_state_gives_the_same_draws)
{
    for_each_scenario(check_restored);
    for_each_scenario_by_cells(check_restored);
}

TEST(a_state_restored_during_the_growing_warm_up_gives_the_same_draws)
{
    const scenario by_rows = growing_scenario();
    const scenario rows_then_cells = table_scenario(2, 12, 1500);
    const scenario settings[] = {by_rows, rows_then_cells, hierarchical(by_rows, ALL_LEARNT),
                                 hierarchical(rows_then_cells, ALL_LEARNT)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        describe_case("setting %zu", k);
        compare_with_restored(&settings[k], 3);
    }
}

static void check_hundreds_of_clusters(scenario setting)
{
    setting.process.mass = fixed(1e4);
    bnp_chain *chain = new_chain(&setting);
    CHECK(bnp_chain_advance(chain, 8, INFINITY, 1, NULL) == BNP_OK);
    CHECK(chain->partition.occupancy.all_clusters > 0xff); /* so a label takes two bytes */
    bnp_chain_free(chain);
    compare_with_restored(&setting, 10);
}

TEST(a_state_with_hundreds_of_clusters_gives_the_same_draws)
{
    check_hundreds_of_clusters(make_scenario(1, 400));
    check_hundreds_of_clusters(hierarchical(make_scenario(2, 200), NEARLY_EQUAL_GROUPS));
}

TEST(a_state_is_refused_under_the_other_way_of_sharing)
{
    const scenario urns = make_scenario(2, 5);
    const scenario settings[] = {urns, hierarchical(urns, ALL_LEARNT)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        bnp_chain *saved = new_chain(&settings[k]);
        bnp_chain *other = new_chain(&settings[1 - k]);
        sweep_once(saved);
        bnp_state state = state_of(saved);
        CHECK(bnp_chain_restore(other, state.bytes, state.size) == BNP_ERROR_STATE);
        bnp_state_free(&state);
        bnp_chain_free(saved);
        bnp_chain_free(other);
    }
}

TEST(only_a_new_chain_takes_a_state)
{
    const scenario setting = make_scenario(2, 5);
    bnp_chain *chain = new_chain(&setting);
    sweep_once(chain);
    bnp_state state = state_of(chain);
    CHECK(bnp_chain_restore(chain, state.bytes, state.size) == BNP_ERROR_ARGUMENT);
    bnp_state_free(&state);
    bnp_chain_free(chain);
}

/* For one group of exact values, version 1 lacks only the order of the rows and two counts. */
static void make_version_1(bnp_state *state, bnp_chain *chain)
{
    const size_t n_rows = chain->partition.n_rows;
    unsigned char *places = NEW(unsigned char, n_rows);
    for (size_t row = 0; row < n_rows; row++) {
        places[row] = (unsigned char)chain->observations.places[row];
    }
    unsigned char *found = state->bytes;
    while (memcmp(found, places, n_rows) != 0) {
        found++;
    }
    const unsigned char *rest = found + n_rows + sizeof(uint64_t);
    memmove(found - sizeof(uint64_t), rest, state->size - (size_t)(rest - state->bytes));
    state->size -= n_rows + 2 * sizeof(uint64_t);
    memcpy(state->bytes, &(uint64_t){1}, sizeof(uint64_t));
}

TEST(a_state_of_version_1_is_refused_under_another_seed)
{
    scenario setting = make_scenario(1, 30);
    bnp_chain *chain = new_chain(&setting);
    sweep_once(chain);
    bnp_state state = state_of(chain);
    make_version_1(&state, chain);
    bnp_chain_free(chain);
    const bnp_status expected[] = {BNP_OK, BNP_ERROR_STATE};
    for (size_t k = 0; k < LENGTH(expected); k++, setting.options.seed++) {
        chain = new_chain(&setting);
        CHECK(bnp_chain_restore(chain, state.bytes, state.size) == expected[k]);
        bnp_chain_free(chain);
    }
    bnp_state_free(&state);
}

static bnp_status run_and_save(const scenario *setting, bnp_state *state)
{
    bnp_chain *chain = NULL;
    bnp_status status = create_chain(setting, &chain);
    status = status == BNP_OK ? bnp_chain_advance(chain, 2, INFINITY, 1, NULL) : status;
    status = status == BNP_OK ? bnp_chain_save(chain, state) : status;
    bnp_chain_free(chain);
    return status;
}

static bnp_status saving(const scenario *setting)
{
    bnp_state state = {0};
    const bnp_status status = run_and_save(setting, &state);
    bnp_state_free(&state);
    return status;
}

static bnp_state saved;

static bnp_status restoring(const scenario *setting)
{
    bnp_chain *chain = NULL;
    BNP_TRY(create_chain(setting, &chain));
    const bnp_status status = bnp_chain_restore(chain, saved.bytes, saved.size);
    bnp_chain_free(chain);
    return status;
}

/* In two jobs, so that the sweeps are not repeated for each allocation of the second chain. */
void fail_each_allocation_of_a_round_trip(const scenario *setting)
{
    fail_each_allocation(saving, setting);
    CHECK(run_and_save(setting, &saved) == BNP_OK);
    fail_each_allocation(restoring, setting);
    bnp_state_free(&saved);
}

TEST(every_allocation_for_a_state_can_fail)
{
    scenario settings[] = {make_scenario(2, 40), table_scenario(2, 12, 8),
                           hierarchical(make_scenario(2, 40), ALL_LEARNT),
                           hierarchical(table_scenario(2, 12, 8), ALL_LEARNT)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        settings[k].process.mass = fixed(60); /* many clusters, so that the reader's arrays grow */
        fail_each_allocation_of_a_round_trip(&settings[k]);
    }
}
