/* A chain with covariates: its saved state, its refusals, and its use of memory. */
#include <math.h>

#include "scenarios.h"

enum {
    N_GROUPS = 3,
    N_COLUMNS = 3,
    N_PREDICTORS = 2 * BNP_PREDICTOR_KINDS,
    N_SWEEPS = 30, /* past the sweeps in which the coefficients settle */
};

static const bnp_coefficient_block blocks[] = {
    {BNP_CENTRE, 1, 1, 0, false, 1, 1, 0},
    {BNP_CENTRE, 2, 1, 1, false, 0.9, 1, 0.5},
    {BNP_CENTRE, 1, 1, 0, true, 0.9, 1, 0.5},
    {BNP_LOG_SPREAD, 1, 2, 0, false, 0.9, 0.3, 0.5},
    {BNP_PREDICTOR_KINDS + BNP_CENTRE, 0, 3, 0, false, 1, 1, 0},
    {BNP_PREDICTOR_KINDS + BNP_LOG_ODDS, 0, 2, 0, false, 1, 1, 0},
};

static bnp_regression regression;

static scenario with_covariates(size_t rows_per_group, unsigned form)
{
    const scenario setting = widened(make_scenario(N_GROUPS, rows_per_group),
                                     (bnp_kernel_choice){BNP_DIAGONAL_GAUSSIAN, 1}, form);
    const size_t stride = setting.borrowed_stride;
    double *basis = NEW(double, N_COLUMNS *stride);
    for (size_t i = 0; i < N_COLUMNS * stride; i++) {
        basis[i] = i < stride ? 1 : uniform_between(-1, 1);
    }
    const size_t n_numbers = (size_t)N_PREDICTORS * (N_COLUMNS + 2 * N_GROUPS) + LENGTH(blocks) + 1;
    regression = (bnp_regression){2,
                                  N_COLUMNS,
                                  2,
                                  basis,
                                  LENGTH(blocks),
                                  blocks,
                                  {learnt(2, 0.5), true},
                                  1,
                                  NEW(double, n_numbers)};
    return setting;
}

static bnp_status create(const scenario *setting, bnp_chain **chain)
{
    scenario on_line = *setting;
    on_line.kernel.family = BNP_GAUSSIAN;
    const bnp_status status = create_chain(&on_line, chain);
    return status == BNP_OK ? bnp_chain_regress(*chain, &regression) : status;
}

static bnp_status sampling(const scenario *setting)
{
    bnp_chain *chain = NULL;
    bnp_draws draws = {0};
    bnp_status status = create(setting, &chain);
    status = status == BNP_OK ? bnp_chain_advance(chain, N_SWEEPS, INFINITY, 1, &draws) : status;
    bnp_chain_free(chain);
    bnp_draws_free(&draws);
    return status;
}

static void compare_with_restoring(const scenario *setting)
{
    bnp_chain *chains[2] = {NULL};
    bnp_draws draws[2] = {{0}};
    CHECK(create(setting, &chains[0]) == BNP_OK && create(setting, &chains[1]) == BNP_OK);
    CHECK(bnp_chain_advance(chains[0], N_SWEEPS, INFINITY, 1, &draws[0]) == BNP_OK);
    for (uint64_t sweep = 1; sweep <= N_SWEEPS; sweep++) {
        bnp_state state = {0};
        CHECK(bnp_chain_advance(chains[1], sweep, INFINITY, 1, &draws[1]) == BNP_OK);
        CHECK(bnp_chain_save(chains[1], &state) == BNP_OK);
        bnp_chain_free(chains[1]);
        CHECK(create(setting, &chains[1]) == BNP_OK);
        CHECK(bnp_chain_restore(chains[1], state.bytes, state.size) == BNP_OK);
        bnp_state_free(&state);
    }
    CHECK(are_same_draws(&draws[0], &draws[1]));
    for (size_t i = 0; i < 2; i++) {
        bnp_chain_free(chains[i]);
        bnp_draws_free(&draws[i]);
    }
}

TEST(a_regression_is_restored_to_the_same_draws)
{
    const scenario small = with_covariates(7, BORROWED | ROUNDED);
    compare_with_restoring(&small);
    const scenario growing = hierarchical(with_covariates(400, BORROWED), NO_DRIFT);
    compare_with_restoring(&growing);
}

TEST(a_regression_survives_the_failure_of_any_allocation)
{
    const scenario setting = with_covariates(3, BORROWED);
    fail_each_allocation(sampling, &setting);
}

TEST(a_regression_is_refused_unless_its_blocks_fit_its_basis)
{
    const scenario setting = with_covariates(3, BORROWED);
    const bnp_coefficient_block wrong[][2] = {
        {{N_PREDICTORS, 0, 1, 0, false, 1, 1, 0}, blocks[1]},
        {{BNP_LOG_SPREAD, 2, 2, 0, false, 1, 1, 0}, blocks[1]},
        {{BNP_LOG_SPREAD, 2, 1, 0, true, 1, 1, 0}, blocks[1]},
        {{BNP_LOG_SPREAD, 1, 1, 1, false, 1, 1, 0}, blocks[1]},
        {{BNP_LOG_SPREAD, 1, 1, 0, false, NAN, 1, 0}, blocks[1]},
        {blocks[1], blocks[1]},
    };
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        regression.n_blocks = 2;
        regression.blocks = wrong[i];
        CHECK(sampling(&setting) == BNP_ERROR_MODEL);
    }
    const scenario copied = make_scenario(N_GROUPS, 3);
    CHECK(sampling(&copied) == BNP_ERROR_ARGUMENT);
}
