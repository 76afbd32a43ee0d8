/* A kernel that declares covariates finds them beside each row's values, wherever the row goes. */
#include "mixture/observations.h"
#include "scenarios.h"

enum {
    N_COVARIATES = 2
};

static void check_gathered_rows(const bnp_partition *partition)
{
    double *tile = NEW(double, (size_t)(1 + N_COVARIATES) * BNP_TILE_STRIDE);
    for (size_t row = 0; row < partition->n_rows; row++) {
        const bnp_rows one = bnp_partition_gather(partition, &row, 1, tile);
        CHECK(one.values[one.stride] == 2 * one.values[0]);
        CHECK(one.values[2 * one.stride] == -one.values[0]);
    }
}

static bnp_status observe(const bnp_data *data, const bnp_kernel *kernel)
{
    bnp_observations observations = {0};
    bnp_partition partition = {0};
    bnp_rng rng;
    bnp_rng_seed(&rng, 1, 0);
    const bnp_status status = bnp_observations_init(&observations, data, kernel, &rng, &partition);
    if (status == BNP_OK) {
        check_gathered_rows(&partition);
    }
    bnp_arena_free(&observations.arena);
    bnp_partition_free(&partition);
    return status;
}

TEST(covariates_follow_their_rows)
{
    const scenario setting = with_counts(make_scenario(3, 20), 3);
    double *covariates = NEW(double, N_COVARIATES *setting.n_entries);
    for (size_t i = 0; i < setting.n_entries; i++) {
        covariates[i] = 2 * setting.values[i];
        covariates[setting.n_entries + i] = -setting.values[i];
    }
    bnp_kernel kernel;
    CHECK(bnp_kernel_init(&kernel, setting.kernel, bnp_simd_select(NULL)) == BNP_OK);
    bnp_data data = data_of(&setting);
    data.covariates = covariates;
    kernel.n_covariates = N_COVARIATES;
    CHECK(observe(&data, &kernel) == BNP_OK);
    data.covariates = NULL;
    CHECK(observe(&data, &kernel) == BNP_ERROR_DATA);
}
