/* What threads may share gives the same answers as on one thread. `make test-threads` runs these
 * under TSan, which is the judge of races. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "hazard_scenarios.h"
#include "recount.h"

enum {
    N_THREADS = 3,
    N_SWEEPS = 6,
    N_ROWS = 4,
};

static const bnp_kernel_choice full = {BNP_MULTIVARIATE_GAUSSIAN, 3};
static const bnp_kernel_choice diagonal = {BNP_DIAGONAL_GAUSSIAN, 3};

static bool are_same_states(bnp_state a, bnp_state b)
{
    return a.size > 0 && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static bnp_state state_after_large_sweeps(const scenario *setting, size_t n_threads)
{
    bnp_chain *chain = new_chain(setting);
    CHECK(bnp_chain_set_threads(chain, n_threads) == BNP_OK);
    while (bnp_chain_sweeps(chain) < 3) {
        skip_to_next_stage(chain);
        sweep_once(chain);
    }
    CHECK(chain->scratch.blocks.count > setting->n_groups);
    check_swept_state(chain);
    bnp_state state = {0};
    CHECK(bnp_chain_save(chain, &state) == BNP_OK);
    bnp_chain_free(chain);
    return state;
}

TEST(threads_do_not_change_a_blocked_sweep)
{
    const scenario settings[] = {
        widened(make_scenario(2, 8500), full, BLOCKED | BORROWED),
        widened(make_scenario(2, 8500), diagonal, BLOCKED | ROUNDED),
        hierarchical(widened(make_scenario(2, 8500), full, ROUNDED), ALL_LEARNT)};
    for (size_t k = 0; k < LENGTH(settings); k++) {
        bnp_state alone = state_after_large_sweeps(&settings[k], 1);
        bnp_state together = state_after_large_sweeps(&settings[k], N_THREADS);
        CHECK(are_same_states(alone, together));
        bnp_state_free(&alone);
        bnp_state_free(&together);
    }
}

/* The harness is not for threads, so a job leaves its verdicts here. */
typedef struct {
    const void *shared;
    bool succeeded;
    bnp_state state;
    double numbers[7][N_SWEEPS * N_ROWS];
} job;

/* Runs the job on this thread, and then on several at once. */
static void check_sharing(void *(*run)(void *), const void *shared)
{
    job *jobs = NEW(job, N_THREADS + 1);
    job *alone = &jobs[N_THREADS];
    pthread_t threads[N_THREADS];
    alone->shared = shared;
    for (size_t i = 0; i < N_THREADS; i++) {
        jobs[i].shared = shared;
        CHECK(pthread_create(&threads[i], NULL, run, &jobs[i]) == 0);
    }
    run(alone);
    for (size_t i = 0; i < N_THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0 && jobs[i].succeeded && alone->succeeded);
        CHECK(alone->state.size == 0 || are_same_states(jobs[i].state, alone->state));
        CHECK(memcmp((void *)jobs[i].numbers, (void *)alone->numbers, sizeof alone->numbers) == 0);
        bnp_state_free(&jobs[i].state);
    }
    bnp_state_free(&alone->state);
}

static void *run_mixture(void *argument)
{
    job *self = argument;
    bnp_chain *chain = NULL;
    bnp_draws draws = {0};
    self->succeeded = create_chain(self->shared, &chain) == BNP_OK &&
                      bnp_chain_advance(chain, N_SWEEPS, INFINITY, 1, &draws) == BNP_OK &&
                      bnp_chain_save(chain, &self->state) == BNP_OK;
    bnp_draws_free(&draws);
    bnp_chain_free(chain);
    return NULL;
}

TEST(threads_run_chains_on_one_data_set)
{
    scenario settings[] = {make_scenario(2, 300),
                           table_scenario(2, 12, 8),
                           widened(make_scenario(2, 30), full, BORROWED),
                           widened(make_scenario(2, 30), diagonal, BORROWED | ROUNDED | BLOCKED),
                           hierarchical(table_scenario(2, 12, 8), ALL_LEARNT),
                           hierarchical(widened(make_scenario(2, 30), full, BORROWED), ALL_LEARNT)};
    lay_edges(&settings[0], 0.25);
    for (size_t k = 0; k < LENGTH(settings); k++) {
        describe_case("setting %zu", k);
        check_sharing(run_mixture, &settings[k]);
    }
}

static void *run_hazard(void *argument)
{
    job *self = argument;
    const bnp_hazard_query query = {BNP_CURVE_RESTRICTED_MEAN, 0, 0, 1, 1, (double[]){1}, false, 0};
    bnp_hazard_chain *chain = NULL;
    bnp_draws draws = {0};
    self->succeeded =
        create_hazard_chain(self->shared, &(bnp_hazard_chain_options){0}, &chain) == BNP_OK &&
        bnp_hazard_chain_advance(chain, N_SWEEPS, INFINITY, 1, &draws) == BNP_OK &&
        bnp_hazard_chain_save(chain, &self->state) == BNP_OK &&
        bnp_hazard_draws_curves(&draws, &query, self->numbers[0]) == BNP_OK;
    bnp_draws_free(&draws);
    bnp_hazard_chain_free(chain);
    return NULL;
}

TEST(threads_run_chains_on_one_hazard_target)
{
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        const unsigned form = 3 * (unsigned)kernel; /* from none of the parts to all */
        describe_case("kernel %zu", kernel);
        hazard_causes causes = hazard_causes_of(hazard_model(kernel, form), form);
        check_sharing(run_hazard, &causes);
        free_causes(causes);
    }
}

static void *summarise(void *argument)
{
    job *self = argument;
    const bnp_posterior *posterior = self->shared;
    const double points[N_ROWS] = {0.1, 0.4, 0.5, 0.9};
    const bnp_curve_query curve = {BNP_QUANTILE, BNP_PORTION_ALL, 1, 1, N_ROWS, points, 10};
    const bnp_row_query rows = {N_ROWS, (size_t[N_ROWS]){0, 0, 1, 1}, points, NULL, false};
    const bnp_sample_query sample = {.counts = (size_t[N_SWEEPS]){1, 2, 3}};
    int32_t labels[N_SWEEPS * N_ROWS];
    int32_t estimate[N_ROWS];
    const bnp_clustering_draws partitions = {N_SWEEPS, N_ROWS, labels, NULL};
    bnp_diagnostic diagnostic;
    self->succeeded =
        bnp_posterior_curves(posterior, &curve, self->numbers[0]) == BNP_OK &&
        bnp_diagnose(self->numbers[0], 1, N_ROWS, N_SWEEPS, &diagnostic) == BNP_OK &&
        bnp_posterior_common_mass(posterior, self->numbers[1]) == BNP_OK &&
        bnp_posterior_sample(posterior, &sample, self->numbers[2]) == BNP_OK &&
        bnp_posterior_log_likelihood(posterior, &rows, self->numbers[3]) == BNP_OK &&
        bnp_posterior_leave_one_out(posterior, &rows, 0, NULL, self->numbers[4]) == BNP_OK &&
        bnp_posterior_labels(posterior, &rows, 0, labels) == BNP_OK &&
        bnp_clustering_search(&partitions, BNP_LOSS_VI, 0, estimate) == BNP_OK &&
        bnp_clustering_distances(&partitions, BNP_LOSS_VI, estimate, self->numbers[5]) == BNP_OK &&
        bnp_clustering_coclustering(&partitions, self->numbers[6]) == BNP_OK;
    return NULL;
}

static void check_summaries(scenario setting)
{
    bnp_chain *chain = new_chain(&setting);
    bnp_draws draws = {0};
    CHECK(bnp_chain_advance(chain, N_SWEEPS, INFINITY, 1, &draws) == BNP_OK);
    check_sharing(summarise, &(bnp_posterior){&draws, setting.kernel, NULL, 0, NULL});
    bnp_draws_free(&draws);
    bnp_chain_free(chain);
}

TEST(threads_summarise_one_posterior)
{
    check_summaries(make_scenario(2, 20));
    check_summaries(hierarchical(make_scenario(2, 20), ALL_LEARNT));
}
