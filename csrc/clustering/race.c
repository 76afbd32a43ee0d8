#include "clustering/race.h"

#include <math.h>

#include "base/memory.h"

enum {
    FIRST_LAP = 32, /* draws */
    LAP_GROWTH = 3,
};

typedef struct {
    uint32_t cluster;
    double whole_bond, block_bonds;
    double highest; /* a likely bound on its gain */
} runner;

/* Gains are measured from the item being alone. The first runner is its own cluster. */
typedef struct {
    bnp_estimate *estimate;
    uint32_t item;
    double caution;
    size_t n_runners, n_read;
    runner runners[1 + BNP_MATES + BNP_HEAVY_CLUSTERS];
} race;

static void enter(race *r, uint32_t cluster)
{
    for (size_t k = 0; k < r->n_runners; k++) {
        if (r->runners[k].cluster == cluster) {
            return;
        }
    }
    if (r->estimate->clusters[cluster].size > 0) {
        const double bond = bnp_estimate_whole_bond(r->estimate, r->item, cluster);
        r->runners[r->n_runners++] = (runner){cluster, bond, 0, bond};
    }
}

static double gain(const runner *one, size_t n_read)
{
    return 2 * one->block_bonds / (double)n_read - one->whole_bond;
}

/* A block's bond lies from 0 to the whole bond, so their mean bounds their variance. */
static double margin(const race *r, const runner *one, size_t n_read)
{
    const double n = (double)n_read;
    const double mean = one->block_bonds / n;
    const double variance = mean * (one->whole_bond - mean);
    const double error = (variance > 0 ? sqrt(variance / n) : 0) + one->whole_bond / n;
    return 2 * r->caution * error * sqrt(1 - n / (double)r->estimate->n_draws);
}

/* Reads on to draw `end`, and drops rivals. Returns a likely floor of the own cluster's gain. */
static double run_lap(race *r, size_t end)
{
    double own_lowest = 0;
    double bar = 0;
    for (runner *one = r->runners; one < r->runners + r->n_runners; one++) {
        if (one == r->runners ? one->whole_bond > 0 : one->highest > bar) {
            one->block_bonds += bnp_estimate_block_bonds(r->estimate, r->item, one->cluster,
                                                         r->n_read, end - r->n_read);
            const double spread = margin(r, one, end);
            const double lowest = gain(one, end) - spread;
            one->highest = lowest + 2 * spread;
            own_lowest = one == r->runners ? lowest : own_lowest;
            bar = lowest > bar ? lowest : bar;
        } else {
            one->highest = -INFINITY;
        }
    }
    size_t kept = 1;
    for (size_t k = 1; k < r->n_runners; k++) {
        r->runners[kept] = r->runners[k];
        kept += r->runners[k].highest >= bar;
    }
    r->n_runners = kept;
    r->n_read = end;
    return own_lowest;
}

/* Once all draws are read, any rivals that are left tie for the best gain. */
static uint32_t winner(const race *r)
{
    const runner *own = r->runners;
    const double to_beat = gain(own, r->n_read) + 1e-10 * own->whole_bond;
    if (r->n_runners > 1) {
        const runner *rival = &r->runners[1];
        const bool wins = gain(rival, r->n_read) - 1e-10 * rival->whole_bond > to_beat;
        return wins ? rival->cluster : own->cluster;
    }
    return to_beat < 0 ? bnp_estimate_empty_cluster(r->estimate) : own->cluster;
}

uint32_t bnp_clustering_race(bnp_estimate *estimate, uint32_t item, double caution)
{
    race r; /* the runners are left unset, as clearing them takes as long as a short race */
    r.estimate = estimate;
    r.item = item;
    r.caution = caution;
    r.n_runners = r.n_read = 0;
    enter(&r, estimate->members[item].cluster);
    for (size_t k = 0; k < BNP_HEAVY_CLUSTERS; k++) {
        enter(&r, estimate->heavy[k]);
    }
    for (size_t k = 0; k < BNP_MATES; k++) {
        enter(&r, estimate->members[estimate->items->mates[(size_t)item * BNP_MATES + k]].cluster);
    }
    estimate->work += BNP_MATES * (double)(r.n_runners + 1);
    for (size_t end = FIRST_LAP; r.n_read < estimate->n_draws; end *= LAP_GROWTH) {
        if (run_lap(&r, bnp_min_size(end, estimate->n_draws)) >= 0 && r.n_runners == 1) {
            return r.runners[0].cluster;
        }
    }
    return winner(&r);
}
