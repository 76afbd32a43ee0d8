/* Tests walks of the pivots in pivots.h as reversible jumps (Green, 1995), with the allocation of
 * the persistent atoms' rows summed out. This leaves invariant the same law as the trajectories of
 * trajectory.c.
 *
 * Only a walk's end is tested, so it can pass through unlikely states on the way to a likely one. A
 * choice that gives no proposal stays put, as it does on the way back. */
#include "mixture/urns/pivots.h"
#include "mixture/urns/urns.h"
#include "random/variates.h"

enum setting {
    CHANCE, /* that a sweep tries any walks */
    WALKS,
    WALK_LENGTH, /* the most pivots that one attempts */
    SHIFTS,      /* the part of those that shift the groups' shares */
    LIGHTEST,    /* weight of an atom that takes part */
    WIDEST_GAP,  /* between a shared atom and its duplicate */
};

enum sketch_role {
    PRESENT,
    REACHED,
    NEXT,
};

/* Returns whether the walk moved, and then adds the step's term to `log_ratio`. */
static bool take_step(bnp_chain *chain, const double *settings, double *log_ratio)
{
    bnp_sketch *reached = &bnp_urn_state_of(chain)->sketches[REACHED];
    bnp_sketch *next = &bnp_urn_state_of(chain)->sketches[NEXT];
    bnp_link chosen = {.atom = bnp_rng_index(&chain->rng, reached->count)};
    chosen.group = bnp_rng_index(&chain->rng, reached->n_groups);
    const bool shifting = bnp_rng_uniform(&chain->rng) < settings[SHIFTS];
    bnp_sketch_copy(next, reached);
    const double term =
        (shifting ? bnp_propose_shift : bnp_propose_handover)(reached, next, chosen);
    chain->work += 30 + 2 * (double)(reached->count * reached->n_groups);
    if (!isfinite(term) || !bnp_sketch_is_valid(next)) {
        return false;
    }
    bnp_sketch_copy(reached, next);
    bnp_sketch_link(reached);
    *log_ratio += term;
    return true;
}

/* `log_law` is that of the present sketch, or NaN until a walk needs it. */
static bnp_status test_walk(bnp_chain *chain, double log_ratio, double *log_law)
{
    bnp_sketch *present = &bnp_urn_state_of(chain)->sketches[PRESENT];
    const bnp_sketch *reached = &bnp_urn_state_of(chain)->sketches[REACHED];
    if (isnan(*log_law)) {
        BNP_TRY(bnp_sketch_log_law(present, chain, log_law));
    }
    double proposed;
    bnp_sketch_write(reached, chain);
    BNP_TRY(bnp_sketch_log_law(reached, chain, &proposed));
    const double margin = proposed - *log_law + log_ratio - bnp_random_log_uniform(&chain->rng);
    if (isfinite(margin) && margin > 0) {
        *log_law = proposed;
        bnp_sketch_copy(present, reached);
    } else {
        bnp_sketch_write(present, chain);
    }
    return BNP_OK;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    if (!(bnp_rng_uniform(&chain->rng) < settings[CHANCE])) {
        return BNP_OK;
    }
    bnp_sketch *sketches = bnp_urn_state_of(chain)->sketches;
    for (size_t role = PRESENT; role <= NEXT; role++) {
        BNP_TRY(bnp_sketch_read(&sketches[role], chain, settings[LIGHTEST], settings[WIDEST_GAP]));
    }
    double log_law = NAN;
    for (size_t walks = (size_t)settings[WALKS]; walks > 0 && sketches->count > 0; walks--) {
        bnp_sketch_copy(&sketches[REACHED], &sketches[PRESENT]);
        bnp_sketch_link(&sketches[REACHED]);
        const double u = bnp_rng_uniform(&chain->rng); /* squared, as short walks pass more often */
        double log_ratio = 0;
        bool moved = false;
        for (size_t left = 1 + (size_t)(u * u * settings[WALK_LENGTH]); left > 0; left--) {
            moved |= take_step(chain, settings, &log_ratio);
        }
        if (moved) {
            BNP_TRY(test_walk(chain, log_ratio, &log_law));
        }
    }
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return bnp_chain_has_placed_rows(chain) && bnp_chain_has_both_owners(chain) &&
           chain->partition.n_groups > 1 && chain->kernel->intervals != NULL;
}

static void plan(bnp_workload load, double *settings)
{
    const bool is_worthwhile = load.n_groups <= 32 && load.rows >= BNP_SMALL_SAMPLE;
    settings[CHANCE] = is_worthwhile ? fmin(load.rows / 3000, 0.4 + 0.6 * load.in_cells) : 0;
    settings[WALKS] = 4;
    settings[WALK_LENGTH] = 200;
    settings[SHIFTS] = 0.9;
    settings[LIGHTEST] = 0.8 * sqrt(load.rows / load.n_groups);
    settings[WIDEST_GAP] = load.rows < 3000 ? 0.7 : 0.3;
}

const bnp_move bnp_urns_pivot = {
    .applies = applies,
    .run = run,
    .names = {"pivoting", "walks", "walk_length", "shifts", "lightest_duplicate", "duplicate_gap"},
    .plan = plan,
};
