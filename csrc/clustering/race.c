#include "clustering/race.h"

#include <math.h>

enum {
    FIRST_LAP = 32, /* draws */
    LAP_GROWTH = 3,
    MOST_RUNNERS = 1 + BNP_HEAVY_CLUSTERS + BNP_MATES + BNP_MOST_OTHERS,
    RACE_WORK = 64, /* the fixed cost of a race, and of each runner */
};

/* Gains are measured from the item being alone. */
typedef struct {
    uint32_t cluster;
    double whole_bond, block_bonds;
    double lowest, highest; /* likely bounds on the gain */
} runner;

typedef struct {
    bnp_estimate *estimate;
    uint32_t item;
    double caution;
    size_t n_runners, n_read;
    runner *runners; /* the first is the item's own cluster, which never drops out */
} race;

/* Without a branch, as most clusters are repeats and no processor can predict which. */
static void enter(race *r, uint32_t cluster)
{
    bnp_estimate_cluster *c = &r->estimate->clusters[cluster];
    r->runners[r->n_runners].cluster = cluster;
    r->n_runners += (size_t)(!c->is_barred & (c->size > 0));
    c->is_barred |= c->size > 0;
}

static void line_up(race *r, size_t n_others, size_t first_other)
{
    bnp_estimate *estimate = r->estimate;
    const uint32_t *mates = bnp_items_mates(estimate->items, r->item);
    enter(r, estimate->members[r->item].cluster);
    for (size_t k = 0; k < BNP_HEAVY_CLUSTERS; k++) {
        enter(r, estimate->heavy[k]);
    }
    for (size_t k = 0; k < BNP_MATES; k++) {
        enter(r, estimate->members[mates[k]].cluster);
    }
    for (size_t k = 0; k < bnp_min_size(n_others, estimate->n_clusters); k++) {
        enter(r, estimate->ranked[(first_other + k) % estimate->n_clusters]);
    }
    for (runner *one = r->runners; one < r->runners + r->n_runners; one++) {
        const double bond = bnp_estimate_whole_bond(estimate, r->item, one->cluster);
        *one = (runner){one->cluster, bond, 0, -bond, bond};
        estimate->clusters[one->cluster].is_barred = false;
    }
    estimate->work += (double)(RACE_WORK * (r->n_runners + 1));
}

/* Reads on to draw `end`. A block's bond lies from 0 to the whole bond, so the mean of the bonds
 * bounds their variance. After the last draw, both bounds are the gain itself. */
static void advance(const race *r, runner *one, size_t end)
{
    one->block_bonds +=
        bnp_estimate_block_bonds(r->estimate, r->item, one->cluster, r->n_read, end - r->n_read);
    const double per_draw = 1 / (double)end;
    const double mean = one->block_bonds * per_draw;
    const double variance = fabs(mean * (one->whole_bond - mean));
    const double error = sqrt(variance * per_draw) + one->whole_bond * per_draw;
    const double margin = r->caution * error * sqrt(1 - (double)end / (double)r->estimate->n_draws);
    one->lowest = 2 * (mean - margin) - one->whole_bond;
    one->highest = 2 * (mean + margin) - one->whole_bond;
}

/* Advances every runner that can still win, and returns the gain that the winner must reach. */
static double run_lap(race *r, size_t end)
{
    if (r->runners[0].whole_bond > 0) {
        advance(r, r->runners, end);
    }
    double bar = r->runners[0].lowest > 0 ? r->runners[0].lowest : 0;
    size_t kept = 1;
    for (runner *one = r->runners + 1; one < r->runners + r->n_runners; one++) {
        if (one->highest >= bar) {
            advance(r, one, end);
            bar = one->lowest > bar ? one->lowest : bar;
            r->runners[kept++] = *one;
        }
    }
    r->n_runners = kept;
    r->n_read = end;
    return bar;
}

static void drop_stragglers(race *r, double bar)
{
    size_t kept = 1;
    for (size_t k = 1; k < r->n_runners; k++) {
        r->runners[kept] = r->runners[k];
        kept += r->runners[k].highest >= bar;
    }
    r->n_runners = kept;
}

static bnp_race_result finish(const race *r)
{
    const runner *own = r->runners;
    runner best = {.cluster = bnp_estimate_empty_cluster(r->estimate)};
    best.lowest = own->whole_bond > 0 ? 0 : -INFINITY; /* no rival to an item that is alone */
    for (size_t k = 1; k < r->n_runners; k++) {
        best = r->runners[k].lowest > best.lowest ? r->runners[k] : best;
    }
    const double bond = fmax(own->whole_bond, best.whole_bond);
    return (bnp_race_result){best.cluster,
                             bond > 0 ? (own->lowest - best.lowest) / bond : INFINITY};
}

bnp_race_result bnp_clustering_race(bnp_estimate *estimate, uint32_t item,
                                    const bnp_race_rules *rules)
{
    runner runners[MOST_RUNNERS];
    race r = {.estimate = estimate, .item = item, .caution = rules->caution, .runners = runners};
    line_up(&r, rules->n_others, rules->first_other);
    for (size_t end = FIRST_LAP; end < estimate->n_draws; end *= LAP_GROWTH) {
        drop_stragglers(&r, run_lap(&r, end));
        if (r.n_runners == 1 && runners[0].lowest >= 0) {
            return (bnp_race_result){runners[0].cluster, INFINITY};
        }
    }
    run_lap(&r, estimate->n_draws);
    return finish(&r);
}
