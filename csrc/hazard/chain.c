/* A chain's life: creation, running and release. */
#include "hazard/chain.h"

bnp_hazard_schedule bnp_hazard_default_schedule(void)
{
    return (bnp_hazard_schedule){.reach = 1.5,
                                 .resizes = 0.5,
                                 .shifts = 0.5,
                                 .stretches = 1,
                                 .relabels = 0.5,
                                 .transfers = 0.25,
                                 .slides = 0.5};
}

static bool is_valid_schedule(const bnp_hazard_schedule *schedule)
{
    const double settings[] = {schedule->reach,     schedule->resizes,  schedule->shifts,
                               schedule->stretches, schedule->relabels, schedule->transfers,
                               schedule->slides};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (!(settings[i] >= 0 && settings[i] <= 1e3)) {
            return false;
        }
    }
    return schedule->reach > 0;
}

static bnp_status init_chain(bnp_hazard_chain *chain, const bnp_hazard_target *target,
                             const bnp_hazard_chain_options *options)
{
    chain->target = target;
    chain->exposures = &target->unweighted;
    chain->simd = bnp_simd_select(options->instruction_set);
    chain->schedule = options->schedule ? *options->schedule : bnp_hazard_default_schedule();
    BNP_ENSURE(chain->simd != NULL, BNP_ERROR_INSTRUCTION_SET);
    BNP_REQUIRE(is_valid_schedule(&chain->schedule));
    bnp_rng_seed(&chain->rng, options->seed, 0);
    chain->draw_seed = bnp_rng_bits(&chain->rng);
    BNP_TRY(bnp_step_hazard_init(&chain->hazard, target->n_groups));
    BNP_TRY(bnp_allocation_init(&chain->allocation, &chain->hazard, target->n_subjects));
    bnp_hazard_start_parameters(chain);
    return bnp_hazard_start_atoms(chain, options->start_shared);
}

bnp_status bnp_hazard_chain_create(const bnp_hazard_target *target,
                                   const bnp_hazard_chain_options *options,
                                   bnp_hazard_chain **chain)
{
    BNP_REQUIRE(chain);
    *chain = NULL;
    BNP_REQUIRE(target && options);
    BNP_TRY(BNP_ALLOCATE(*chain, 1));
    const bnp_status status = init_chain(*chain, target, options);
    if (status != BNP_OK) {
        bnp_hazard_chain_free(*chain);
        *chain = NULL;
    }
    return status;
}

void bnp_hazard_chain_free(bnp_hazard_chain *chain)
{
    if (chain != NULL) {
        bnp_arena_free(&chain->arena);
        bnp_step_hazard_free(&chain->hazard);
        bnp_arena_free(&chain->allocation.arena);
        bnp_memory_free(chain);
    }
}

bnp_status bnp_hazard_chain_advance(bnp_hazard_chain *chain, uint64_t until_sweep,
                                    double until_work, uint64_t thin, bnp_draws *draws)
{
    BNP_REQUIRE(chain && thin > 0);
    while (chain->sweeps < until_sweep && chain->work < until_work) {
        if (chain->sweeps == 0) {
            BNP_TRY(bnp_hazard_warm_start(chain));
        }
        BNP_TRY(bnp_hazard_sweep(chain));
        if (draws != NULL && (until_sweep - chain->sweeps) % thin == 0) {
            BNP_TRY(bnp_hazard_record(chain, draws));
        }
    }
    return BNP_OK;
}

bnp_status bnp_hazard_chain_set_weights(bnp_hazard_chain *chain, const double *weights)
{
    BNP_REQUIRE(chain && weights);
    for (size_t i = 0; i < chain->target->n_subjects; i++) {
        BNP_REQUIRE(weights[i] >= 1 / BNP_LARGEST_WEIGHT && weights[i] <= BNP_LARGEST_WEIGHT);
    }
    BNP_TRY(bnp_exposures_build(&chain->weighted, chain->target, weights, &chain->arena));
    chain->exposures = &chain->weighted;
    return bnp_hazard_place_atoms(chain);
}

uint64_t bnp_hazard_chain_sweeps(const bnp_hazard_chain *chain)
{
    return chain == NULL ? 0 : chain->sweeps;
}

double bnp_hazard_chain_work(const bnp_hazard_chain *chain)
{
    return chain == NULL ? 0 : chain->work;
}

bnp_status bnp_hazard_place(bnp_hazard_chain *chain, bnp_hazard_atom *atom)
{
    const bnp_hazard_target *target = chain->target;
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->spans, target->n_groups));
    atom->first_span = chain->spans.count;
    atom->box = bnp_boxes_at(&target->boxes, atom->site);
    atom->exposure = bnp_exposure_of(chain->exposures, atom->measure, atom->box,
                                     chain->spans.items + atom->first_span);
    return BNP_OK;
}

void bnp_hazard_keep_spans(bnp_hazard_chain *chain, const bnp_hazard_atom *atom)
{
    chain->spans.count += bnp_measure_n_groups(atom->measure, chain->target->n_groups);
}
