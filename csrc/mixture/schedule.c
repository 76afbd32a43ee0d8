#include <string.h>

#include "mixture/chain.h"

void bnp_chain_plan(bnp_chain *chain)
{
    bnp_schedule *schedule = &chain->schedule;
    const bnp_workload load = {
        .rows = (double)bnp_partition_rows_in_use(&chain->partition),
        .n_groups = (double)chain->partition.n_groups,
        .in_cells = chain->observations.in_cells,
        .relies_on_splits = chain->kernel->relies_on_splits,
        .has_free_weights = chain->sharing->version != NULL,
    };
    for (size_t m = 0; !schedule->is_custom && schedule->moves[m] != NULL; m++) {
        if (schedule->moves[m]->plan != NULL) {
            schedule->moves[m]->plan(load, schedule->settings[m]);
        }
    }
}

bnp_status bnp_move_run(const bnp_move *move, bnp_chain *chain, const double *settings)
{
    if (move->applies != NULL && !move->applies(chain)) {
        return BNP_OK;
    }
    size_t times = 1;
    if (move->is_repeated) {
        times = settings[0] > 0 ? (size_t)(settings[0] + bnp_rng_uniform(&chain->rng)) : 0;
    }
    for (; times > 0; times--) {
        BNP_TRY(move->run(chain, settings));
    }
    return BNP_OK;
}

static size_t position_of(const bnp_chain *chain, const bnp_move *move)
{
    size_t m = 0;
    while (chain->schedule.moves[m] != move) {
        m++;
    }
    return m;
}

const double *bnp_chain_settings_of(const bnp_chain *chain, const bnp_move *move)
{
    return chain->schedule.settings[position_of(chain, move)];
}

bnp_status bnp_chain_run_moves(bnp_chain *chain, const bnp_move *after)
{
    for (size_t m = after ? position_of(chain, after) + 1 : 0; chain->schedule.moves[m]; m++) {
        BNP_TRY(bnp_move_run(chain->schedule.moves[m], chain, chain->schedule.settings[m]));
    }
    return BNP_OK;
}

const char *bnp_chain_setting(const bnp_chain *chain, size_t rank, double *value)
{
    for (size_t m = 0; chain != NULL && value != NULL && chain->schedule.moves[m] != NULL; m++) {
        const char *const *names = chain->schedule.moves[m]->names;
        for (size_t i = 0; i < BNP_MOST_SETTINGS && names[i] != NULL; i++) {
            if (rank-- == 0) {
                *value = chain->schedule.settings[m][i];
                return names[i];
            }
        }
    }
    return NULL;
}

bnp_status bnp_chain_set_setting(bnp_chain *chain, const char *name, double value)
{
    BNP_REQUIRE(chain && name && value >= 0 && value <= 1e6);
    bnp_schedule changed = chain->schedule;
    changed.is_custom = false;
    for (size_t m = 0; changed.moves[m] != NULL; m++) {
        const bnp_move *move = changed.moves[m];
        for (size_t i = 0; i < BNP_MOST_SETTINGS && move->names[i] != NULL; i++) {
            if (strcmp(move->names[i], name) == 0) {
                changed.settings[m][i] = value;
                changed.is_custom = true;
                BNP_REQUIRE(move->can_afford == NULL || move->can_afford(changed.settings[m]));
            }
        }
    }
    BNP_REQUIRE(changed.is_custom);
    chain->schedule = changed;
    return BNP_OK;
}
