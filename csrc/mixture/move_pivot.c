/* Tests walks of the pivots in pivots.h as reversible jumps (Green, 1995), with the pool's
 * allocation summed out. This leaves invariant the same law as the trajectories of glide.c.
 *
 * Only a walk's end is tested, so it can pass through poor accounts on the way to a good one. A
 * choice that gives no proposal stays put, as it does on the way back. */
#include "mixture/chain.h"
#include "mixture/pivots.h"
#include "random/variates.h"

enum sketch_role {
    PRESENT,
    REACHED,
    NEXT,
};

/* Returns whether the walk moved, and then adds the step's term to `log_ratio`. */
static bool take_step(bnp_chain *chain, double *log_ratio)
{
    bnp_sketch *reached = &chain->scratch.sketches[REACHED];
    bnp_sketch *next = &chain->scratch.sketches[NEXT];
    bnp_link chosen = {.bump = bnp_rng_index(&chain->rng, reached->count)};
    chosen.group = bnp_rng_index(&chain->rng, reached->n_groups);
    const bool shifting = bnp_rng_uniform(&chain->rng) < chain->schedule.shifts;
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
    bnp_sketch *present = &chain->scratch.sketches[PRESENT];
    const bnp_sketch *reached = &chain->scratch.sketches[REACHED];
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

bnp_status bnp_chain_pivot(bnp_chain *chain)
{
    bnp_sketch *sketches = chain->scratch.sketches;
    for (size_t role = PRESENT; role <= NEXT; role++) {
        BNP_TRY(bnp_sketch_read(&sketches[role], chain));
    }
    double log_law = NAN;
    for (size_t walks = (size_t)chain->schedule.walks; walks > 0 && sketches->count > 0; walks--) {
        bnp_sketch_copy(&sketches[REACHED], &sketches[PRESENT]);
        bnp_sketch_link(&sketches[REACHED]);
        const double u = bnp_rng_uniform(&chain->rng); /* squared, as short walks pass more often */
        double log_ratio = 0;
        bool moved = false;
        for (size_t left = 1 + (size_t)(u * u * chain->schedule.walk_length); left > 0; left--) {
            moved |= take_step(chain, &log_ratio);
        }
        if (moved) {
            BNP_TRY(test_walk(chain, log_ratio, &log_law));
        }
    }
    return BNP_OK;
}
