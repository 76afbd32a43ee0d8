/* Gives a chain its covariates, and keeps their part of its draws and saved states. */
#include <string.h>

#include "base/parameter.h"
#include "mixture/regression/regression.h"
#include "process/parameters.h"

static bool block_is_valid(const bnp_regression *model, const bnp_coefficient_block *block)
{
    const size_t end = block->by_group ? model->n_group_columns : model->n_columns;
    return block->predictor < BNP_PREDICTOR_KINDS * model->n_regimes && block->first < end &&
           block->count >= 1 && block->count <= end - block->first &&
           block->count <= BNP_MOST_BLOCK_COLUMNS &&
           (block->partner == 0 || block->partner < block->first) && block->chance >= 0 &&
           block->chance <= 1 && block->median >= 1e-30 && block->median <= 1e30 &&
           block->log_sd >= 0 && block->log_sd <= 5;
}

static bnp_status allocate_arrays(bnp_chain *chain, bnp_regression_state *self)
{
    const size_t stride = chain->partition.stride;
    const size_t n_groups = chain->partition.n_groups;
    bnp_arena *arena = &chain->arena;
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->coefficients, self->n_shared + n_groups * self->n_own));
    self->own = self->coefficients + self->n_shared;
    self->shift = self->own - 1;
    self->scales = self->shift - self->model.n_blocks;
    for (size_t predictor = 0; predictor < self->n_predictors; predictor++) {
        BNP_TRY(BNP_ALLOCATE_IN(arena, self->predictors[predictor], stride));
    }
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->laws, n_groups + 1));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->regimes, stride));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->means, stride));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->precisions, stride));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->errors, stride));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->proposed[0], stride));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->proposed[1], stride));
    BNP_TRY(BNP_ALLOCATE_IN(arena, self->proposed_coefficients,
                            BNP_MOST_STEP_COLUMNS + n_groups * (2 + self->model.n_group_columns)));
    return BNP_ALLOCATE_IN(arena, self->block_of, self->n_predictors * self->model.n_columns);
}

static bnp_status start_block(bnp_regression_state *self, size_t b)
{
    const bnp_coefficient_block *block = &self->model.blocks[b];
    BNP_ENSURE(block_is_valid(&self->model, block), BNP_ERROR_MODEL);
    const size_t first = block->predictor * self->model.n_columns + block->first;
    for (size_t i = first; !block->by_group && block->chance > 0 && i < first + block->count; i++) {
        BNP_ENSURE(self->block_of[i] == SIZE_MAX, BNP_ERROR_MODEL);
        self->block_of[i] = b;
    }
    if (bnp_is_positive(self->scales[b]) ? block->log_sd == 0 : block->chance == 1) {
        self->scales[b] = block->median;
    }
    return self->scales[b] == 0 || bnp_is_positive(self->scales[b]) ? BNP_OK : BNP_ERROR_MODEL;
}

/* A learnt one starts no lower than the shifts, or else it would pull distant groups together. */
static double first_shift(bnp_chain *chain, const bnp_regression_state *self)
{
    double sd = bnp_scale_start(&self->model.shift, &chain->rng);
    for (size_t g = 0; self->model.shift.parameter.learnt && g < chain->partition.n_groups; g++) {
        sd = fmax(sd, fabs(*bnp_coefficients_of(self, g, BNP_CENTRE)) / self->model.shift_unit);
    }
    return fmin(sd, BNP_GREATEST_SCALE);
}

static bnp_status start(bnp_chain *chain, bnp_regression_state *self)
{
    const size_t count = self->n_shared + chain->partition.n_groups * self->n_own;
    BNP_ENSURE(bnp_are_within(self->model.start, count, BNP_LARGEST_VALUE), BNP_ERROR_MODEL);
    memcpy(self->coefficients, self->model.start, count * sizeof(double));
    *self->shift = self->n_own > 0 ? first_shift(chain, self) : 0;
    memset(self->block_of, 0xff, self->n_predictors * self->model.n_columns * sizeof(size_t));
    bnp_coefficient_block *blocks = NULL;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, blocks, self->model.n_blocks));
    self->model.blocks = memcpy(blocks, self->model.blocks, self->model.n_blocks * sizeof *blocks);
    for (size_t b = 0; b < self->model.n_blocks; b++) {
        BNP_TRY(start_block(self, b));
    }
    return BNP_OK;
}

bnp_status bnp_chain_regress(bnp_chain *chain, const bnp_regression *regression)
{
    BNP_REQUIRE(chain && regression && regression->basis && regression->blocks &&
                regression->start && !chain->regression && chain->work == 0);
    bnp_observations *observations = &chain->observations;
    BNP_REQUIRE(chain->kernel->intervals != NULL && observations->places == NULL);
    const size_t n_predictors = BNP_PREDICTOR_KINDS * regression->n_regimes;
    BNP_ENSURE(regression->n_regimes >= 1 && regression->n_regimes <= BNP_MOST_REGIMES &&
                   regression->n_columns >= 1 && regression->n_columns <= UINT16_MAX &&
                   regression->n_group_columns <= regression->n_columns &&
                   regression->n_blocks >= 1 && regression->n_blocks <= UINT16_MAX &&
                   bnp_scale_is_valid(&regression->shift, true) &&
                   regression->shift_unit >= 1e-30 && regression->shift_unit <= 1e30,
               BNP_ERROR_MODEL);
    BNP_ENSURE(
        bnp_are_within(regression->basis, regression->n_columns * chain->partition.stride, 1e30),
        BNP_ERROR_DATA);
    bnp_regression_state *self = NULL;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, self, 1));
    *self = (bnp_regression_state){
        .model = *regression,
        .n_predictors = n_predictors,
        .lower = observations->lower,
        .upper = observations->upper,
        .y = chain->partition.values,
        .imputed = observations->values,
        .n_shared = n_predictors * regression->n_columns + regression->n_blocks + 1,
        .n_own = n_predictors * regression->n_group_columns,
    };
    BNP_TRY(allocate_arrays(chain, self));
    BNP_TRY(start(chain, self));
    /* To the other moves, the errors are exact values that the chain has borrowed. */
    observations->lower = observations->upper = observations->values = NULL;
    chain->partition.values = self->errors;
    chain->regression = self;
    return BNP_OK;
}

void bnp_regression_record(const bnp_chain *chain, bnp_draw_rows rows, const bnp_draws *draws)
{
    const bnp_regression_state *self = chain->regression;
    memcpy(rows.draw + draws->draw_columns - self->n_shared, self->coefficients,
           self->n_shared * sizeof(double));
    for (size_t group = 0; group < draws->n_groups; group++) {
        memcpy(rows.groups + (group + 1) * draws->group_columns - self->n_own,
               self->own + group * self->n_own, self->n_own * sizeof(double));
    }
}

void bnp_regression_archive(bnp_chain *chain, bnp_archive *archive)
{
    bnp_regression_state *self = chain->regression;
    const bnp_partition *partition = &chain->partition;
    for (size_t i = 0; i < self->n_shared + partition->n_groups * self->n_own; i++) {
        bnp_archive_number(archive, self->coefficients + i, -BNP_LARGEST_VALUE, BNP_LARGEST_VALUE);
    }
    bnp_archive_require(archive,
                        *self->shift == 0 || (self->n_own > 0 && bnp_is_positive(*self->shift)));
    for (size_t b = 0; b < self->model.n_blocks; b++) {
        bnp_archive_require(archive,
                            bnp_is_positive(self->scales[b]) ||
                                (self->scales[b] == 0 && self->model.blocks[b].chance < 1));
    }
    for (size_t row = 0; self->imputed != NULL && row < partition->n_rows; row++) {
        bnp_archive_number(archive, self->imputed + row, -BNP_LARGEST_VALUE, BNP_LARGEST_VALUE);
    }
}
