#include "summaries/sticks.h"

#include "random/variates.h"

enum field {
    TAKES,
    LEAVES,
    ATOM,
};

/* Atoms that are dear to draw get fewer sticks. */
static const double most_work = 1e5;
static const double tiniest_shape = 1e-250; /* whose variate still has a finite logarithm */

bnp_status bnp_sticks_init(bnp_sticks *sticks, bnp_measure *measure, size_t most)
{
    const bnp_kernel *kernel = &measure->kernel;
    *sticks = (bnp_sticks){.measure = measure};
    sticks->most = bnp_min_size(most, (size_t)(most_work / kernel->cluster_cost));
    for (size_t i = 0; i < 2; i++) {
        sticks->lists[i].draw = SIZE_MAX;
        BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, sticks->lists[i].rows,
                                1 + sticks->most * (ATOM + kernel->atom_size)));
    }
    return BNP_OK;
}

static void start_list(const bnp_measure *measure, bool common, bnp_stick_list *list)
{
    const size_t group = common && bnp_measure_keeps_common(measure) ? SIZE_MAX : measure->group;
    if (list->draw != measure->draw || list->group != group) {
        list->law = &(common ? bnp_measure_common(measure) : &measure->own)->sticks;
        list->draw = measure->draw;
        list->group = group;
        list->n_drawn = 0;
    }
    list->n_taken = 0;
    list->left = bnp_measure_remainder(measure, common);
}

void bnp_sticks_start(bnp_sticks *sticks)
{
    start_list(sticks->measure, false, &sticks->lists[0]);
    start_list(sticks->measure, true, &sticks->lists[1]);
}

/* The group's fraction of a stick has a Beta law (Teh, Jordan, Beal and Blei, 2006). */
static void reweigh(bnp_stick_list *list, double *row)
{
    const double takes =
        bnp_random_log_gamma(&list->group_rng, list->group_shape * row[TAKES] + tiniest_shape);
    list->group_shape *= row[LEAVES];
    const double leaves = bnp_random_log_gamma(&list->group_rng, list->group_shape + tiniest_shape);
    const double odds = exp(-fabs(takes - leaves));
    row[TAKES] = (takes > leaves ? 1 : odds) / (1 + odds);
    row[LEAVES] = (takes > leaves ? odds : 1) / (1 + odds);
}

static void draw_stick(const bnp_measure *measure, bnp_stick_list *list, double *row)
{
    const bnp_stick_law *law = list->law;
    bnp_rng *rng = &list->rng;
    if (list->n_drawn == 0) {
        const uint64_t seed = (uint64_t)measure->draw_row[BNP_DRAW_SEED];
        bnp_rng_seed(rng, seed, ~law->stream);
        bnp_rng_seed(&list->group_rng, ~seed, measure->group);
        list->group_shape = law->group_shape;
    }
    const double takes = bnp_random_gamma(rng, 1 - law->discount);
    const double leaves =
        bnp_random_gamma(rng, law->concentration + (double)list->n_drawn++ * law->discount);
    row[TAKES] = leaves > 0 ? takes / (takes + leaves) : 1;
    row[LEAVES] = leaves > 0 ? leaves / (takes + leaves) : 0;
    if (law->group_shape > 0) {
        reweigh(list, row);
    }
    measure->kernel.draw_atom(&measure->kernel, measure->remainder_base, measure->no_stats, rng,
                              row + ATOM);
}

/* What the list still has to break. With a concentration above the number of sticks, they would
 * all together leave most of it. */
static double breakable(const bnp_sticks *sticks, const bnp_stick_list *list)
{
    const bool has_more =
        list->n_taken < sticks->most && list->law->concentration < (double)sticks->most;
    return has_more ? list->left : 0;
}

const double *bnp_sticks_next(bnp_sticks *sticks, double *probability)
{
    bnp_stick_list *list = sticks->lists;
    list += breakable(sticks, list + 1) > breakable(sticks, list);
    if (!(breakable(sticks, list) > 0)) {
        return NULL;
    }
    double *row = list->rows + list->n_taken * (ATOM + sticks->measure->kernel.atom_size);
    if (list->n_taken++ == list->n_drawn) {
        draw_stick(sticks->measure, list, row);
    }
    *probability = list->left * row[TAKES];
    list->left *= row[LEAVES];
    return row + ATOM;
}
