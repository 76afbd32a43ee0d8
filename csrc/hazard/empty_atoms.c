/* Draws the atoms that hold no events. Given the rest they are a Poisson process, with the prior's
 * intensity times exp(-K J).
 *
 * Marking an atom with probability 1 - exp(-reach max(K, floor) J) leaves finitely many. Their
 * sites are drawn by thinning (Lewis and Shedler, 1979). */
#include "hazard/chain.h"
#include "process/levy.h"
#include "random/variates.h"

/* In a recorded draw, atoms are exact down to about 1 / 8 of an event, or of one subject's risk. */
static const double recorded_reach = 8;

typedef struct {
    double reach, floor;
    bool has_remainder; /* stands in for the unmarked atoms */
} selection;

/* The empty atoms at one exposure, with jumps in units of 1 / rate. */
typedef struct {
    bnp_marking marking;
    double rate;
    double n_marked, n_remainder; /* per unit of mass */
} local_law;

/* The remainder is drawn as atoms of one size, with the unmarked atoms' mean and covariance. */
static local_law law_at(const bnp_hazard_parameters *parameters, selection chosen, double exposure)
{
    const double sigma = parameters->sigma;
    const double rate = parameters->tilt + exposure;
    const double reach = chosen.reach * bnp_clamp(exposure, chosen.floor, INFINITY) / rate;
    const bnp_marking marking = bnp_marking_make(sigma, reach, 0, INFINITY);
    const double scale = sigma == 0 ? 1 : pow(rate, sigma);
    const double n_remainder = marking.unmarked_per_rate * (1 + reach) / (1 - sigma);
    return (local_law){marking, rate, scale * marking.count_per_rate,
                       chosen.has_remainder ? scale * n_remainder : 0};
}

/* The largest intensities at any exposure. That of the marked atoms falls as the exposure rises to
 * the floor and then grows, and that of the remainder only grows. */
static local_law bound_on(const bnp_hazard_chain *chain, selection chosen, size_t measure)
{
    local_law bound = law_at(&chain->parameters, chosen, chain->exposures->largest[measure]);
    if (chosen.floor > 0) {
        const local_law unexposed = law_at(&chain->parameters, chosen, BNP_LEAST_EXPOSURE);
        bound.n_marked = fmax(bound.n_marked, unexposed.n_marked);
    }
    return bound;
}

/* A limit on the candidates per unit of mass, which only an enormous mass reaches. */
static double most_candidates(const bnp_hazard_chain *chain)
{
    const bnp_hazard_parameters *parameters = &chain->parameters;
    const double n_groups = (double)chain->target->n_groups;
    return (2e4 + 100 * n_groups) /
           (parameters->mass * (parameters->not_z + parameters->z * n_groups));
}

static selection affordable(const bnp_hazard_chain *chain, selection chosen)
{
    const double most = most_candidates(chain);
    while (chosen.reach > 1e-200 && bound_on(chain, chosen, BNP_SHARED_MEASURE).n_marked > most) {
        chosen.reach /= 4;
    }
    return chosen;
}

/* Sets the jump of a candidate, or returns false to thin it away. */
static bool draw_jump(const local_law *law, double pick, double coarseness, bnp_rng *rng,
                      bnp_hazard_atom *atom)
{
    const bnp_marking *marking = &law->marking;
    if (pick >= law->n_marked + law->n_remainder / coarseness) {
        return false;
    }
    const double jump = pick < law->n_marked
                            ? bnp_marking_draw_jump(marking, rng)
                            : coarseness * (1 - marking->sigma) / (1 + marking->reach);
    bnp_hazard_set_jump(atom, jump / law->rate);
    return true;
}

static bnp_status add_to_measure(bnp_hazard_chain *chain, selection chosen, size_t measure,
                                 bnp_rng *rng)
{
    const bnp_boxes *boxes = &chain->target->boxes;
    const local_law bound = bound_on(chain, chosen, measure);
    const double most = most_candidates(chain);
    /* A remainder of too many atoms is drawn as fewer and larger ones. */
    const double coarseness = bnp_clamp(bound.n_remainder / most, 1, INFINITY);
    const double ceiling = bnp_clamp(bound.n_marked, 0, most) + bound.n_remainder / coarseness;
    const double mass = chain->parameters.mass * bnp_hazard_measure_share(chain, measure);
    const size_t n_candidates = bnp_random_poisson(rng, mass * ceiling);
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->atoms, n_candidates));
    for (size_t i = 0; i < n_candidates; i++) {
        bnp_hazard_atom atom = {.measure = measure, .is_persistent = true};
        const double width = bnp_boxes_width(boxes, bnp_rng_uniform(rng));
        atom.site = bnp_boxes_site(boxes, width, bnp_rng_uniform(rng));
        BNP_TRY(bnp_hazard_place(chain, &atom));
        const local_law law = law_at(&chain->parameters, chosen, atom.exposure);
        if (draw_jump(&law, ceiling * bnp_rng_uniform(rng), coarseness, rng, &atom)) {
            bnp_hazard_keep_spans(chain, &atom);
            chain->atoms.items[chain->atoms.count++] = atom;
        }
    }
    return BNP_OK;
}

static bnp_status add_selection(bnp_hazard_chain *chain, selection chosen, bnp_rng *rng)
{
    for (size_t measure = 0; measure <= chain->target->n_groups; measure++) {
        BNP_TRY(add_to_measure(chain, chosen, measure, rng));
    }
    return BNP_OK;
}

double bnp_hazard_reach(const bnp_hazard_chain *chain)
{
    return affordable(chain, (selection){.reach = chain->schedule.reach}).reach;
}

bnp_status bnp_hazard_add_empty_persistent(bnp_hazard_chain *chain)
{
    return add_selection(chain, (selection){.reach = bnp_hazard_reach(chain)}, &chain->rng);
}

bnp_status bnp_hazard_add_all_empty(bnp_hazard_chain *chain, bnp_rng *rng)
{
    const selection all = {recorded_reach, chain->target->boxes.largest_area, true};
    return add_selection(chain, affordable(chain, all), rng);
}
