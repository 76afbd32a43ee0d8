/* Draws the atoms that hold no events. Given the rest they are a Poisson process, with the prior's
 * intensity times exp(-L J) at the load L. Their sites are drawn by thinning (Lewis and Shedler,
 * 1979). */
#include "hazard/chain.h"
#include "process/levy.h"
#include "random/variates.h"

static const double most_candidates = 2e6; /* in one sweep */

/* In a recorded draw, atoms are exact down to about 1 / 8 of an event, or of one subject's risk. */
static const double recorded_reach = 8;

static bnp_status place_at_random(bnp_hazard_chain *chain, size_t measure, bnp_rng *rng,
                                  bnp_hazard_atom *atom)
{
    const bnp_boxes *boxes = &chain->target->boxes;
    const double width = bnp_boxes_width(boxes, bnp_rng_uniform(rng));
    *atom = (bnp_hazard_atom){measure, bnp_boxes_site(boxes, width, bnp_rng_uniform(rng)),
                              .is_persistent = true};
    BNP_TRY(bnp_hazard_place(chain, atom));
    atom->load = bnp_hazard_load(chain, atom);
    return BNP_OK;
}

/* Their intensity has the factor exp(-L J) - exp(-C J), where C is the load at the ceilings. So a
 * jump is Gamma(1 - sigma, rate tilt + R), where psi(R) is uniform and R is between those loads. */
static bnp_status add_persistent(bnp_hazard_chain *chain, size_t measure)
{
    const bnp_hazard_parameters *now = &chain->parameters;
    const double ceiling = bnp_hazard_ceiling_load(chain, measure);
    const double whole = bnp_hazard_psi_between(now, 0, ceiling);
    const double mass = now->mass * bnp_hazard_measure_share(chain, measure);
    for (size_t left = bnp_random_poisson(&chain->rng, mass * whole); left > 0; left--) {
        const double below_top = whole * bnp_rng_uniform(&chain->rng);
        const double top = now->tilt + ceiling;
        const double rate =
            now->sigma == 0
                ? top * exp(-below_top)
                : top * exp(log1p(-now->sigma * below_top / pow(top, now->sigma)) / now->sigma);
        bnp_hazard_atom atom;
        BNP_TRY(place_at_random(chain, measure, &chain->rng, &atom));
        chain->work += 100 + 60 * (double)bnp_hazard_n_parts(chain, &atom);
        if (below_top < bnp_hazard_psi_between(now, atom.load, ceiling)) {
            const double jump = bnp_random_gamma(&chain->rng, 1 - now->sigma) / rate;
            bnp_hazard_set_persistent_jump(chain, &atom, jump, ceiling, &chain->rng);
            BNP_TRY(bnp_hazard_keep(chain, &atom));
        }
    }
    return BNP_OK;
}

bnp_status bnp_hazard_add_empty_persistent(bnp_hazard_chain *chain)
{
    BNP_ENSURE(bnp_hazard_hidden_term(chain) <= most_candidates, BNP_ERROR_RANGE);
    for (size_t measure = 0; measure <= chain->target->n_groups; measure++) {
        if (bnp_hazard_measure_share(chain, measure) > 0) {
            BNP_TRY(add_persistent(chain, measure));
        }
    }
    return BNP_OK;
}

/* The empty atoms at one load, with jumps in units of 1 / rate. Marking them with probability
 * 1 - exp(-reach max(L, floor) J) leaves finitely many, which a recorded draw holds exactly. */
typedef struct {
    bnp_marking marking;
    double rate;
    double n_marked, n_remainder; /* per unit of mass */
} local_law;

/* The remainder is drawn as atoms of one size, with the unmarked atoms' mean and covariance. */
static local_law law_at(const bnp_hazard_chain *chain, double load)
{
    const double sigma = chain->parameters.sigma;
    const double rate = chain->parameters.tilt + load;
    const double floor = chain->target->boxes.largest_area;
    const double reach = recorded_reach * bnp_clamp(load, floor, INFINITY) / rate;
    const bnp_marking marking = bnp_marking_make(sigma, reach, 0, INFINITY);
    const double scale = sigma == 0 ? 1 : pow(rate, sigma);
    const double n_remainder = marking.unmarked_per_rate * (1 + reach) / (1 - sigma);
    return (local_law){marking, rate, scale * marking.count_per_rate, scale * n_remainder};
}

static bnp_status add_all(bnp_hazard_chain *chain, size_t measure, bnp_rng *rng)
{
    const double mass = chain->parameters.mass * bnp_hazard_measure_share(chain, measure);
    /* The marked atoms' intensity falls as the load rises to the floor, and then grows. */
    const local_law highest = law_at(chain, bnp_hazard_ceiling_load(chain, measure));
    const double most_marked = fmax(highest.n_marked, law_at(chain, BNP_LEAST_EXPOSURE).n_marked);
    /* A remainder of too many atoms is drawn as fewer and larger ones. */
    const double coarseness = bnp_clamp(highest.n_remainder * mass / 2e4, 1, INFINITY);
    const double bound = most_marked + highest.n_remainder / coarseness;
    BNP_ENSURE(mass * bound <= most_candidates, BNP_ERROR_RANGE);
    for (size_t left = bnp_random_poisson(rng, mass * bound); left > 0; left--) {
        bnp_hazard_atom atom;
        BNP_TRY(place_at_random(chain, measure, rng, &atom));
        const local_law law = law_at(chain, atom.load);
        const double pick = bound * bnp_rng_uniform(rng);
        if (pick < law.n_marked + law.n_remainder / coarseness) {
            const double jump = pick < law.n_marked ? bnp_marking_draw_jump(&law.marking, rng)
                                                    : coarseness * (1 - law.marking.sigma) /
                                                          (1 + law.marking.reach);
            bnp_hazard_set_jump(chain, &atom, jump / law.rate, rng);
            BNP_TRY(bnp_hazard_keep(chain, &atom));
        }
    }
    return BNP_OK;
}

bnp_status bnp_hazard_add_all_empty(bnp_hazard_chain *chain, bnp_rng *rng)
{
    for (size_t measure = 0; measure <= chain->target->n_groups; measure++) {
        if (bnp_hazard_measure_share(chain, measure) > 0) {
            BNP_TRY(add_all(chain, measure, rng));
        }
    }
    return BNP_OK;
}
