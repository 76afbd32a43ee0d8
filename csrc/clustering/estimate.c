#include "clustering/estimate.h"

#include <math.h>
#include <string.h>

enum {
    TALLIED_SIZE = 4, /* smaller clusters are as quick without a tally */
    CALL_WORK = 24,   /* the fixed cost of reading a row */
};

bnp_status bnp_estimate_init(bnp_estimate *estimate, const bnp_items *items,
                             bnp_clustering_loss loss, bnp_arena *arena)
{
    estimate->items = items;
    estimate->simd = bnp_simd_select(NULL);
    estimate->loss = loss;
    estimate->tally_length = bnp_padded(items->first_block[items->n_draws]);
    const size_t affordable = items->count * items->n_draws / estimate->tally_length;
    estimate->n_tallies = bnp_min_size(affordable + 2, BNP_MOST_TALLIES);
    BNP_TRY(BNP_ALLOCATE_IN(arena, estimate->members, items->count));
    BNP_TRY(BNP_ALLOCATE_IN(arena, estimate->clusters, items->count + 1));
    BNP_TRY(BNP_ALLOCATE_IN(arena, estimate->ranked, items->count + 1));
    BNP_TRY(BNP_ALLOCATE_IN(arena, estimate->tallies,
                            (estimate->n_tallies + 1) * estimate->tally_length));
    return BNP_ALLOCATE_IN(arena, estimate->overlaps, bnp_padded(items->n_draws));
}

/* ---- Tallies ---- */

static void tally_item(bnp_estimate *estimate, uint32_t item, double sign, double *tally)
{
    const uint32_t *blocks = bnp_estimate_row(estimate, item);
    const double weight = sign * estimate->items->weights[item];
    for (size_t draw = 0; draw < estimate->n_draws; draw++) {
        tally[blocks[draw]] += weight;
    }
    tally[BNP_ALONE] = 0;
    estimate->work += (double)(estimate->n_draws + CALL_WORK);
}

static void tally_cluster(bnp_estimate *estimate, uint32_t cluster, double sign, double *tally)
{
    const bnp_membership *members = estimate->members;
    for (uint32_t i = estimate->clusters[cluster].head; i != BNP_NO_ITEM; i = members[i].next) {
        tally_item(estimate, i, sign, tally);
    }
}

static uint32_t owner_size(const bnp_estimate *estimate, size_t tally)
{
    const uint32_t owner = estimate->owners[tally];
    return owner == BNP_NO_ITEM ? 0 : estimate->clusters[owner].size;
}

/* Gives a cluster the tally of one that is under half its size, if there is one. */
static void claim_tally(bnp_estimate *estimate, uint32_t cluster)
{
    size_t least = 0;
    for (size_t k = 1; k < estimate->n_tallies; k++) {
        least = owner_size(estimate, k) < owner_size(estimate, least) ? k : least;
    }
    if (2 * owner_size(estimate, least) >= estimate->clusters[cluster].size) {
        return;
    }
    double *tally = estimate->tallies + least * estimate->tally_length;
    if (estimate->owners[least] != BNP_NO_ITEM) {
        tally_cluster(estimate, estimate->owners[least], -1, tally);
        estimate->clusters[estimate->owners[least]].tally = NULL;
    }
    estimate->owners[least] = cluster;
    estimate->clusters[cluster].tally = tally;
    tally_cluster(estimate, cluster, 1, tally);
}

/* ---- Membership ---- */

static void set_rank(bnp_estimate *estimate, uint32_t cluster, size_t rank)
{
    const uint32_t displaced = estimate->ranked[rank];
    estimate->clusters[displaced].rank = estimate->clusters[cluster].rank;
    estimate->ranked[estimate->clusters[cluster].rank] = displaced;
    estimate->clusters[cluster].rank = (uint32_t)rank;
    estimate->ranked[rank] = cluster;
}

static void note_if_heavy(bnp_estimate *estimate, uint32_t cluster)
{
    const bnp_estimate_cluster *clusters = estimate->clusters;
    uint32_t *lightest = estimate->heavy;
    for (uint32_t *heavy = estimate->heavy; heavy < estimate->heavy + BNP_HEAVY_CLUSTERS; heavy++) {
        if (*heavy == cluster) {
            return;
        }
        lightest = clusters[*heavy].weight < clusters[*lightest].weight ? heavy : lightest;
    }
    *lightest = clusters[cluster].weight > clusters[*lightest].weight ? cluster : *lightest;
}

static void join(bnp_estimate *estimate, uint32_t item, uint32_t target)
{
    bnp_estimate_cluster *cluster = &estimate->clusters[target];
    estimate->members[item] = (bnp_membership){target, BNP_NO_ITEM, cluster->head};
    if (cluster->size++ == 0) {
        set_rank(estimate, target, estimate->n_clusters++);
    } else {
        estimate->members[cluster->head].previous = item;
    }
    cluster->head = item;
    cluster->weight += estimate->items->weights[item];
    cluster->cost = NAN;
    note_if_heavy(estimate, target);
    if (cluster->tally != NULL) {
        tally_item(estimate, item, 1, cluster->tally);
    } else if (cluster->size >= TALLIED_SIZE) {
        claim_tally(estimate, target);
    }
}

static void leave(bnp_estimate *estimate, uint32_t item)
{
    const bnp_membership old = estimate->members[item];
    bnp_estimate_cluster *cluster = &estimate->clusters[old.cluster];
    if (old.previous == BNP_NO_ITEM) {
        cluster->head = old.next;
    } else {
        estimate->members[old.previous].next = old.next;
    }
    if (old.next != BNP_NO_ITEM) {
        estimate->members[old.next].previous = old.previous;
    }
    if (--cluster->size == 0) {
        set_rank(estimate, old.cluster, --estimate->n_clusters);
    }
    cluster->weight -= estimate->items->weights[item];
    cluster->cost = NAN;
    if (cluster->tally != NULL) {
        tally_item(estimate, item, -1, cluster->tally);
    }
}

void bnp_estimate_move(bnp_estimate *estimate, uint32_t item, uint32_t target)
{
    leave(estimate, item);
    join(estimate, item, target);
}

void bnp_estimate_assign(bnp_estimate *estimate, size_t first_draw, size_t n_draws,
                         const uint32_t *clusters)
{
    const uint32_t *first_block = estimate->items->first_block + first_draw;
    estimate->first_draw = first_draw;
    estimate->n_draws = n_draws;
    estimate->n_clusters = 0;
    for (size_t k = 0; k < estimate->n_tallies; k++) {
        estimate->owners[k] = BNP_NO_ITEM;
        memset(estimate->tallies + k * estimate->tally_length + first_block[0], 0,
               (first_block[n_draws] - first_block[0]) * sizeof(double));
    }
    for (uint32_t k = 0; k <= estimate->items->count; k++) {
        estimate->clusters[k] = (bnp_estimate_cluster){.head = BNP_NO_ITEM, .rank = k};
        estimate->ranked[k] = k;
    }
    for (uint32_t item = 0; item < estimate->items->count; item++) {
        join(estimate, item, clusters[item]);
    }
}

/* ---- Costs ---- */

static double f(const bnp_estimate *estimate, double x)
{
    return estimate->loss == BNP_LOSS_VI && x > 0 ? x * log(x) : x * x;
}

/* The sum of f over the first `count` overlaps. */
static double sum_f(bnp_estimate *estimate, size_t count)
{
    double *x = estimate->overlaps;
    for (size_t k = count; k < bnp_padded(count); k++) {
        x[k] = 0;
    }
    return estimate->loss == BNP_LOSS_VI ? estimate->simd->log_likelihood(x, x, count)
                                         : estimate->simd->dot(x, x, count);
}

static double sum_f_of_tally(bnp_estimate *estimate, const double *tally, size_t count)
{
    double sum = 0;
    for (size_t start = 0; start < count; start += estimate->n_draws) {
        const size_t length = bnp_min_size(estimate->n_draws, count - start);
        memcpy(estimate->overlaps, tally + start, length * sizeof *tally);
        sum += sum_f(estimate, length);
    }
    estimate->work += (double)count;
    return sum;
}

/* Visits only the blocks that the cluster meets, and clears each so that it counts once. */
static double sum_f_by_members(bnp_estimate *estimate, uint32_t cluster)
{
    const bnp_membership *members = estimate->members;
    double *tally = estimate->tallies + estimate->n_tallies * estimate->tally_length;
    tally_cluster(estimate, cluster, 1, tally);
    double sum = 0;
    for (uint32_t i = estimate->clusters[cluster].head; i != BNP_NO_ITEM; i = members[i].next) {
        const uint32_t *blocks = bnp_estimate_row(estimate, i);
        for (size_t draw = 0; draw < estimate->n_draws; draw++) {
            estimate->overlaps[draw] = tally[blocks[draw]];
            tally[blocks[draw]] = 0;
        }
        sum += sum_f(estimate, estimate->n_draws);
        estimate->work += (double)(estimate->n_draws + CALL_WORK);
    }
    return sum;
}

double bnp_estimate_cluster_cost(bnp_estimate *estimate, uint32_t cluster)
{
    bnp_estimate_cluster *c = &estimate->clusters[cluster];
    if (isnan(c->cost)) {
        const uint32_t *first_block = estimate->items->first_block + estimate->first_draw;
        const size_t n_blocks = first_block[estimate->n_draws] - first_block[0];
        const double sum = c->tally != NULL && n_blocks < 4 * estimate->n_draws * c->size
                               ? sum_f_of_tally(estimate, c->tally + first_block[0], n_blocks)
                               : sum_f_by_members(estimate, cluster);
        c->cost = f(estimate, c->weight) - 2 * sum / (double)estimate->n_draws;
    }
    return c->cost;
}

double bnp_estimate_cost(bnp_estimate *estimate)
{
    double sum = 0;
    for (size_t rank = 0; rank < estimate->n_clusters; rank++) {
        sum += bnp_estimate_cluster_cost(estimate, estimate->ranked[rank]);
    }
    estimate->work += (double)estimate->n_clusters;
    return sum;
}

/* ---- Bonds ---- */

static double weight_within(const bnp_estimate *estimate, uint32_t item, uint32_t cluster)
{
    return estimate->members[item].cluster == cluster ? estimate->items->weights[item] : 0;
}

static double bond(const bnp_estimate *estimate, double a, double w)
{
    return estimate->loss == BNP_LOSS_VI && a > 0 ? a * log1p(w / a) + w * log1p(a / w) : 2 * a * w;
}

double bnp_estimate_whole_bond(const bnp_estimate *estimate, uint32_t item, uint32_t cluster)
{
    const double rest = estimate->clusters[cluster].weight - weight_within(estimate, item, cluster);
    return bond(estimate, rest, estimate->items->weights[item]);
}

static void overlaps_by_tally(bnp_estimate *estimate, const double *tally, const uint32_t *blocks,
                              size_t count, double own)
{
    double *overlaps = estimate->overlaps;
    for (size_t draw = 0; draw < count; draw++) {
        overlaps[draw] = tally[blocks[draw]] - own;
    }
    estimate->work += (double)(count + CALL_WORK);
}

static void overlaps_by_members(bnp_estimate *estimate, uint32_t item, uint32_t cluster,
                                size_t start, size_t count)
{
    const bnp_membership *members = estimate->members;
    const uint32_t *blocks = bnp_estimate_row(estimate, item) + start;
    double *overlaps = estimate->overlaps;
    memset(overlaps, 0, count * sizeof *overlaps);
    for (uint32_t i = estimate->clusters[cluster].head; i != BNP_NO_ITEM; i = members[i].next) {
        const uint32_t *others = bnp_estimate_row(estimate, i) + start;
        const double weight = i == item ? 0 : estimate->items->weights[i];
        for (size_t draw = 0; draw < count; draw++) {
            overlaps[draw] +=
                weight * ((blocks[draw] == others[draw]) & (blocks[draw] != BNP_ALONE));
        }
        estimate->work += (double)(count + CALL_WORK) / 2;
    }
}

/* For bonds that add over members: those of Binder's loss, and any with a single item. */
static double bonds_by_pairs(bnp_estimate *estimate, uint32_t item, uint32_t cluster, size_t start,
                             size_t count)
{
    const bnp_membership *members = estimate->members;
    const double *weights = estimate->items->weights;
    const uint32_t *blocks = bnp_estimate_row(estimate, item) + start;
    double sum = 0;
    for (uint32_t i = estimate->clusters[cluster].head; i != BNP_NO_ITEM; i = members[i].next) {
        const uint32_t *others = bnp_estimate_row(estimate, i) + start;
        int n_together = 0;
        for (size_t draw = 0; draw < count && i != item; draw++) {
            n_together += (blocks[draw] == others[draw]) & (blocks[draw] != BNP_ALONE);
        }
        sum += n_together * bond(estimate, weights[i], weights[item]);
        estimate->work += (double)count / 6 + CALL_WORK;
    }
    return sum;
}

double bnp_estimate_block_bonds(bnp_estimate *estimate, uint32_t item, uint32_t cluster,
                                size_t start, size_t count)
{
    double *tally = estimate->clusters[cluster].tally;
    if (estimate->clusters[cluster].size == 1 ||
        (estimate->loss == BNP_LOSS_BINDER && tally == NULL)) {
        return bonds_by_pairs(estimate, item, cluster, start, count);
    }
    if (tally == NULL) {
        overlaps_by_members(estimate, item, cluster, start, count);
    } else {
        /* Where the item is alone, this leaves an overlap of 0 without a branch. */
        const double own = tally[BNP_ALONE] = weight_within(estimate, item, cluster);
        overlaps_by_tally(estimate, tally, bnp_estimate_row(estimate, item) + start, count, own);
    }
    const double w = estimate->items->weights[item];
    if (estimate->loss == BNP_LOSS_BINDER) {
        return 2 * w * estimate->simd->sum(estimate->overlaps, count);
    }
    const double without = sum_f(estimate, count);
    for (size_t draw = 0; draw < count; draw++) {
        estimate->overlaps[draw] += w;
    }
    return sum_f(estimate, count) - without - (double)count * f(estimate, w);
}
