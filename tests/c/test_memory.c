/* Any allocation may fail. The call then says so, and freeing its objects releases everything. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mixture/urns/urns.h"
#include "scenarios.h"
#include "watched.h"

#ifdef _WIN32
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define free _aligned_free
#endif

static size_t calls_until_failure; /* 0 lets all succeed */
static size_t live_blocks;

void *watched_alloc(size_t alignment, size_t size)
{
    const bool fails = calls_until_failure == 1;
    calls_until_failure -= calls_until_failure > 0;
    void *memory = fails ? NULL : aligned_alloc(alignment, size);
    live_blocks += memory != NULL;
    return memory;
}

void watched_free(void *memory)
{
    live_blocks -= memory != NULL;
    free(memory);
}

typedef bnp_status job(const scenario *setting);

/* Fails the first allocation, then the second, and so on until the job needs no more. */
void fail_each_allocation(job *run, const scenario *setting)
{
    const size_t live_before = live_blocks;
    bool failed = true;
    for (size_t doomed = 1; failed; doomed++) {
        calls_until_failure = doomed;
        const bnp_status status = run(setting);
        failed = calls_until_failure == 0;
        CHECK(status == (failed ? BNP_ERROR_NO_MEMORY : BNP_OK));
        CHECK(failed || doomed > 1);
        CHECK(live_blocks == live_before);
    }
    calls_until_failure = 0;
}

enum {
    N_SWEEPS = 10 /* enough for the tables of draws to grow */
};

static bnp_status sample(const scenario *setting, bnp_draws *draws)
{
    bnp_chain *chain = NULL;
    BNP_TRY(create_chain(setting, &chain));
    const bnp_status status = bnp_chain_advance(chain, N_SWEEPS, INFINITY, 1, draws);
    bnp_chain_free(chain);
    return status;
}

static bnp_status sampling(const scenario *setting)
{
    bnp_draws draws = {0};
    const bnp_status status = sample(setting, &draws);
    bnp_draws_free(&draws);
    return status;
}

static bnp_draws sampled;

static bnp_status evaluating(const scenario *setting)
{
    const bnp_posterior posterior = {&sampled, setting->kernel, NULL, 0, NULL};
    const bnp_curve_query query = {.n_groups = 1, .n_points = 1, .points = setting->values};
    const size_t counts[N_SWEEPS] = {1, 0, 2};
    double density[N_SWEEPS];
    double new_rows[3];
    bnp_diagnostic diagnostic;
    BNP_TRY(bnp_posterior_curves(&posterior, &query, density));
    BNP_TRY(bnp_posterior_sample(&posterior, &(bnp_sample_query){.counts = counts}, new_rows));
    return bnp_diagnose(density, 1, 1, N_SWEEPS, &diagnostic);
}

/* In two jobs, so that the sweeps are not repeated for each allocation of the summaries. */
static void check_whole_fit(const scenario *setting)
{
    fail_each_allocation(sampling, setting);
    CHECK(sample(setting, &sampled) == BNP_OK);
    fail_each_allocation(evaluating, setting);
    bnp_draws_free(&sampled);
}

TEST(every_allocation_of_a_fit_can_fail)
{
    for_each_scenario(check_whole_fit);
}

TEST(every_allocation_of_a_fit_by_cells_can_fail)
{
    const scenario table = table_scenario(2, 12, 8);
    scenario settings[] = {table, hierarchical(table, ALL_LEARNT)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        check_whole_fit(&settings[k]);
        settings[k].process.mass = fixed(30); /* many atoms, so that their arrays grow */
        check_whole_fit(&settings[k]);
    }
}

/* Moves allocate only when their arrays happen to be full, so make them look full. */
static void use_up_spare_room(bnp_partition *partition)
{
    partition->free_head = BNP_NO_SLOT;
    for (size_t group = 0; group < partition->n_groups; group++) {
        partition->groups[group].part_capacity = 0;
    }
}

static const bnp_move *cramped_move;

static bnp_status move_without_room(const scenario *setting, bnp_chain **chain)
{
    const size_t most_slots = 500; /* they multiply each time that they look full */
    BNP_TRY(create_chain(setting, chain));
    BNP_TRY(bnp_chain_advance(*chain, 2, INFINITY, 1, NULL));
    for (int step = 0; step < 300 && (*chain)->partition.capacity < most_slots; step++) {
        use_up_spare_room(&(*chain)->partition);
        BNP_TRY(cramped_move->run(*chain, bnp_chain_settings_of(*chain, cramped_move)));
    }
    return BNP_OK;
}

static bnp_status cramped_moves(const scenario *setting)
{
    bnp_chain *chain = NULL;
    const bnp_status status = move_without_room(setting, &chain);
    bnp_chain_free(chain);
    return status;
}

TEST(every_allocation_of_a_move_can_fail)
{
    const bnp_move *const moves[] = {&bnp_move_split, &bnp_urns_attach, &bnp_urns_share};
    scenario setting = make_scenario(2, 4);
    setting.process.z = fixed(0.5);
    for (size_t k = 0; k < LENGTH(moves); k++) {
        cramped_move = moves[k];
        for (setting.options.seed = 0; setting.options.seed < 4; setting.options.seed++) {
            fail_each_allocation(cramped_moves, &setting);
        }
    }
}

/* With no persistent atoms, the first sweep by cells opens a cluster for every cell. */
static bnp_status cluster_per_cell(const scenario *setting)
{
    bnp_chain *chain = NULL;
    BNP_TRY(create_chain(setting, &chain));
    CHECK(bnp_chain_set_setting(chain, "persistence", 0) == BNP_OK);
    CHECK(bnp_chain_set_setting(chain, "trajectory_persistence", 0) == BNP_OK);
    const bnp_status status = bnp_chain_advance(chain, 1, INFINITY, 1, NULL);
    bnp_chain_free(chain);
    return status;
}

TEST(every_allocation_for_unexplained_cells_can_fail)
{
    const scenario setting = table_scenario(1, 60, 1);
    const scenario under_hierarchy = hierarchical(setting, ALL_LEARNT);
    fail_each_allocation(cluster_per_cell, &setting);
    fail_each_allocation(cluster_per_cell, &under_hierarchy);
}

static bnp_status one_marginal(const scenario *setting)
{
    const bnp_parameter base[] = {fixed(0), fixed(1), fixed(2), fixed(1)};
    double out;
    return bnp_log_marginal(setting->kernel, base, setting->values, setting->n_entries, &out);
}

TEST(the_allocation_of_a_marginal_likelihood_can_fail)
{
    const scenario setting = make_scenario(1, 3);
    fail_each_allocation(one_marginal, &setting);
}

TEST(growing_keeps_the_start_and_zeroes_the_rest)
{
    double *array = NULL;
    CHECK(BNP_ALLOCATE(array, 1) == BNP_OK);
    array[0] = 7;
    CHECK(BNP_GROW(array, 1, SIZE_MAX / sizeof *array) == BNP_ERROR_NO_MEMORY);
    CHECK(BNP_GROW(array, 1, 100) == BNP_OK);
    CHECK((uintptr_t)array % 64 == 0);
    for (size_t i = 0; i < 100; i++) {
        CHECK(array[i] == (i == 0 ? 7 : 0));
    }
    bnp_memory_free(array);
}
