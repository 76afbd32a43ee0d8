/* A chain's life: creation, running and release. */
#include "hazard/chain.h"

bnp_hazard_schedule bnp_hazard_default_schedule(void)
{
    return (bnp_hazard_schedule){.reach = 0.7,
                                 .resizes = 0.5,
                                 .shifts = 0.5,
                                 .stretches = 1,
                                 .relabels = 0.5,
                                 .transfers = 0.25,
                                 .slides = 0.5,
                                 .own_resizes = 0.25,
                                 .own_transfers = 0.125};
}

static bool is_valid_schedule(const bnp_hazard_schedule *schedule)
{
    const double settings[] = {schedule->reach,     schedule->resizes,     schedule->shifts,
                               schedule->stretches, schedule->relabels,    schedule->transfers,
                               schedule->slides,    schedule->own_resizes, schedule->own_transfers};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (!(settings[i] >= 0 && settings[i] <= 1e3)) {
            return false;
        }
    }
    return schedule->reach > 0;
}

/* Whether two causes' draws have one shape, and their intervals can have one set of shares. */
static bool are_rivals(const bnp_hazard_target *a, const bnp_hazard_target *b)
{
    return a != NULL && b != NULL && a->n_groups == b->n_groups && a->n_shares == b->n_shares &&
           a->covariates.count == b->covariates.count && a->model.sharing == b->model.sharing;
}

static bnp_status init_cause(bnp_hazard_chain *chain, const bnp_hazard_target *target,
                             const bnp_hazard_chain_options *options, size_t cause)
{
    chain->target = target;
    chain->exposures = &target->unweighted;
    chain->stride = 1;
    chain->simd = bnp_simd_select(options->instruction_set);
    chain->schedule = options->schedule ? *options->schedule : bnp_hazard_default_schedule();
    BNP_ENSURE(chain->simd != NULL, BNP_ERROR_INSTRUCTION_SET);
    BNP_REQUIRE(is_valid_schedule(&chain->schedule));
    bnp_rng_seed(&chain->rng, options->seed, cause);
    chain->draw_seed = bnp_rng_bits(&chain->rng);
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, chain->groups, target->n_groups));
    BNP_TRY(bnp_step_hazard_init(&chain->hazard, target->n_groups));
    BNP_TRY(bnp_interval_hazard_init(&chain->interval_hazard, target));
    return bnp_allocation_init(&chain->allocation, &chain->hazard, target->n_subjects);
}

static bnp_status init_causes(const bnp_hazard_target *const *targets, size_t n_causes,
                              const bnp_hazard_chain_options *options, bnp_hazard_chain **chain)
{
    bnp_hazard_chain **link = chain;
    for (size_t cause = 0; cause < n_causes; cause++, link = &(*link)->next_cause) {
        BNP_REQUIRE(are_rivals(targets[0], targets[cause]));
        BNP_TRY(BNP_ALLOCATE(*link, 1));
        BNP_TRY(init_cause(*link, targets[cause], options, cause));
    }
    BNP_TRY(bnp_hazard_start_weights(*chain));
    BNP_FOR_EACH_CAUSE (cause, *chain) {
        bnp_hazard_start_parameters(cause);
        BNP_TRY(bnp_hazard_start_atoms(cause, options->start_shared));
    }
    return BNP_OK;
}

bnp_status bnp_hazard_chain_create_competing(const bnp_hazard_target *const *targets,
                                             size_t n_causes,
                                             const bnp_hazard_chain_options *options,
                                             bnp_hazard_chain **chain)
{
    BNP_REQUIRE(chain);
    *chain = NULL;
    BNP_REQUIRE(targets && n_causes > 0 && options);
    const bnp_status status = init_causes(targets, n_causes, options, chain);
    if (status != BNP_OK) {
        bnp_hazard_chain_free(*chain);
        *chain = NULL;
    }
    return status;
}

bnp_status bnp_hazard_chain_create(const bnp_hazard_target *target,
                                   const bnp_hazard_chain_options *options,
                                   bnp_hazard_chain **chain)
{
    return bnp_hazard_chain_create_competing(&target, 1, options, chain);
}

void bnp_hazard_chain_free(bnp_hazard_chain *chain)
{
    while (chain != NULL) {
        bnp_hazard_chain *next = chain->next_cause;
        bnp_arena_free(&chain->arena);
        bnp_step_hazard_free(&chain->hazard);
        bnp_arena_free(&chain->interval_hazard.arena);
        bnp_arena_free(&chain->allocation.arena);
        bnp_memory_free(chain);
        chain = next;
    }
}

bnp_status bnp_hazard_chain_advance(bnp_hazard_chain *chain, uint64_t until_sweep,
                                    double until_work, uint64_t thin, bnp_draws *draws)
{
    BNP_REQUIRE(chain && thin > 0);
    while (chain->sweeps < until_sweep && bnp_hazard_chain_work(chain) < until_work) {
        BNP_FOR_EACH_CAUSE (cause, chain) {
            BNP_TRY(chain->sweeps == 0 ? bnp_hazard_warm_start(cause) : BNP_OK);
        }
        BNP_TRY(bnp_hazard_sweep(chain));
        const bool is_kept = draws != NULL && (until_sweep - chain->sweeps) % thin == 0;
        BNP_FOR_EACH_CAUSE (cause, chain) {
            BNP_TRY(is_kept ? bnp_hazard_record(cause, draws) : BNP_OK);
        }
    }
    return BNP_OK;
}

uint64_t bnp_hazard_chain_sweeps(const bnp_hazard_chain *chain)
{
    return chain == NULL ? 0 : chain->sweeps;
}

double bnp_hazard_chain_work(const bnp_hazard_chain *chain)
{
    double work = 0;
    for (; chain != NULL; chain = chain->next_cause) {
        work += chain->work;
    }
    return work;
}
