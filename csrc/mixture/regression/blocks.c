/* A Metropolis-Hastings step on a block of coefficients and its scale, given the rows' regimes and
 * exact values.
 *
 * It proposes a scale, and then coefficients from their law under a quadratic expansion of the log
 * likelihood (Gamerman, 1997). For a centre given the atoms that is exact, so the scale moves with
 * the coefficients integrated out. Where it is poor, a step that goes only part of the way
 * succeeds.
 *
 * A narrow atom away from 0, as at a sharp edge, ties a spread to its centre. So a spread's block
 * takes the centre's coefficients for the same columns with it. */
#include <string.h>

#include "base/triangle.h"
#include "mixture/regression/regression.h"

enum {
    MOST = BNP_MOST_STEP_COLUMNS,
    PACKED = MOST * (MOST + 1) / 2,
    INFORMING_ROWS = 6000,
};

/* The predictors that a step moves, as in bnp_row_terms. */
enum side {
    CENTRE,
    OTHER,
    N_SIDES,
};

static const double switching_chance = 0.2; /* of proposing that a scale leave 0, or go to it */

/* The centre's coefficients come first, and the block's own come after their companions. */
typedef struct {
    bnp_chain *chain;
    const bnp_coefficient_block *block;
    bool is_exact; /* its expansion */
    size_t kind, regime, predictors[N_SIDES];
    size_t group; /* SIZE_MAX for the common coefficients */
    size_t n_centres, n_companions, size;
    size_t columns[MOST];
    double companion_scales[MOST];
    double scales[2]; /* present and proposed */
    double inertia;   /* the correlation of the proposed coefficients with the present ones */
} step;

typedef struct {
    double log_likelihood, score[MOST], information[PACKED];
} expansion;

static enum side side_of(const step *at, size_t j)
{
    return j < at->n_centres ? CENTRE : OTHER;
}

/* ---- The likelihood ---- */

static void add_information(const step *at, bnp_row_tile tile, double *information)
{
    bnp_chain *chain = at->chain;
    double *restrict line = chain->scratch.tiles;
    for (size_t j = 0; j < at->size; j++) {
        const double *column = bnp_basis_column(chain, at->columns[j]) + tile.first;
        for (size_t k = 0; k <= j; k++) {
            const double *weights =
                chain->regression->terms.weights[side_of(at, j) + side_of(at, k)];
            for (size_t i = 0, end = k == 0 || k == at->n_centres ? tile.count : 0; i < end; i++) {
                line[i] = weights[i] * column[i];
            }
            information[bnp_packed(j, k)] += chain->simd->dot(
                line, bnp_basis_column(chain, at->columns[k]) + tile.first, tile.count);
        }
    }
    chain->work += 0.2 * (double)((tile.count + 40) * bnp_packed_size(at->size + 1));
}

/* Given the values of each side's predictor. */
static void expand(const step *at, double *const *values, expansion *out)
{
    bnp_chain *chain = at->chain;
    const bnp_row_terms *terms = &chain->regression->terms;
    /* A curve's columns are many and smooth, so some rows tell a proposal their information. */
    const bool skips = !at->is_exact && at->block->partner > 0;
    const size_t every = 1 + skips * bnp_partition_rows_in_use(&chain->partition) / INFORMING_ROWS;
    double rows[2] = {0}; /* all, and those that inform */
    size_t n_tiles = 0;
    out->log_likelihood = 0;
    memset(out->score, 0, at->size * sizeof(double));
    memset(out->information, 0, bnp_packed_size(at->size) * sizeof(double));
    BNP_FOR_EACH_TILE (tile, chain, at->group) {
        (at->kind == BNP_LOG_ODDS ? bnp_expand_odds : bnp_expand_values)(chain, tile, at->regime,
                                                                         values);
        out->log_likelihood += chain->simd->sum(terms->logs, tile.count);
        for (size_t j = 0; j < at->size; j++) {
            out->score[j] += chain->simd->dot(bnp_basis_column(chain, at->columns[j]) + tile.first,
                                              terms->scores[side_of(at, j)], tile.count);
        }
        rows[0] += (double)tile.count;
        if (n_tiles++ % every == 0) {
            add_information(at, tile, out->information);
            rows[1] += (double)tile.count;
        }
    }
    for (size_t i = 0; every > 1 && i < bnp_packed_size(at->size); i++) {
        out->information[i] *= rows[0] / rows[1];
    }
    chain->work += rows[0] * (5 + 0.3 * (double)at->size);
}

/* sum += sign * symmetric * x */
static void add_product(const double *symmetric, size_t size, const double *x, double sign,
                        double *sum)
{
    for (size_t j = 0; j < size; j++) {
        for (size_t k = 0; k < size; k++) {
            sum[j] += sign * symmetric[j > k ? bnp_packed(j, k) : bnp_packed(k, j)] * x[k];
        }
    }
}

/* Sets the proposed predictor, and says whether the prior allows it. A row that the warm-up brought
 * in beyond the limit may return by degrees. */
static bool move_predictor(const step *at, enum side side, const double *change)
{
    bnp_chain *chain = at->chain;
    const bnp_regression_state *self = chain->regression;
    static const double limits[] = {1e100, BNP_WIDEST_LOG_SPREAD, BNP_WIDEST_LOG_ODDS};
    const double widest = limits[at->predictors[side] % BNP_PREDICTOR_KINDS];
    const size_t end = side == OTHER ? at->size : at->n_centres;
    double *sum = chain->scratch.tiles;
    double n_outside = 0;
    BNP_FOR_EACH_TILE (tile, chain, at->group) {
        const double *present = self->predictors[at->predictors[side]] + tile.first;
        memcpy(sum, present, tile.count * sizeof *sum);
        for (size_t j = side == OTHER ? at->n_centres : 0; j < end; j++) {
            chain->simd->add_scaled(bnp_basis_column(chain, at->columns[j]) + tile.first,
                                    tile.count, change[j], sum);
        }
        memcpy(self->proposed[side] + tile.first, sum, tile.count * sizeof *sum);
        for (size_t i = 0; i < tile.count; i++) {
            sum[i] = ((fabs(sum[i]) <= widest) | (fabs(sum[i]) <= fabs(present[i]))) ? 0.0 : 1.0;
        }
        n_outside += chain->simd->sum(sum, tile.count);
        chain->work += (double)tile.count * (1 + 0.1 * (double)at->size);
    }
    return n_outside == 0;
}

/* ---- The proposal ---- */

/* A normal law, under which factor' x - offset is standard. */
typedef struct {
    size_t size; /* the coefficients after these are 0 */
    double factor[PACKED], offset[MOST];
} normal_law;

static double prior_sd(const step *at, size_t j, double scale)
{
    return j < at->n_companions ? at->companion_scales[j] : scale;
}

static void find_law(const step *at, const expansion *about, const double *x, double scale,
                     normal_law *law)
{
    law->size = scale > 0 ? at->size : at->n_companions;
    memcpy(law->offset, about->score, at->size * sizeof(double));
    add_product(about->information, at->size, x, 1, law->offset);
    memcpy(law->factor, about->information, bnp_packed_size(law->size) * sizeof(double));
    for (size_t j = 0; j < law->size; j++) {
        law->factor[bnp_packed(j, j)] += 1 / (prior_sd(at, j, scale) * prior_sd(at, j, scale));
    }
    bnp_cholesky(law->factor, law->size);
    bnp_triangle_solve(law->factor, law->size, law->offset);
    at->chain->work += 100 + 60 * (double)at->size + 0.3 * pow((double)law->size, 3);
}

static double deviate(const normal_law *law, const double *x, size_t j)
{
    double sum = -law->offset[j];
    for (size_t k = j; k < law->size; k++) {
        sum += law->factor[bnp_packed(k, j)] * x[k];
    }
    return sum;
}

static void draw_coefficients(const step *at, const normal_law *law, const double *from, double *to)
{
    const double noise = sqrt(1 - at->inertia * at->inertia);
    memset(to, 0, at->size * sizeof *to);
    for (size_t j = law->size; j-- > 0;) {
        const double wanted =
            at->inertia * deviate(law, from, j) + noise * bnp_random_normal(&at->chain->rng);
        to[j] = (wanted - deviate(law, to, j)) / law->factor[bnp_packed(j, j)];
    }
}

/* Of the prior at `to`, over that of the step to it, but for factors that the way back has too. */
static double log_importance(const step *at, const normal_law *law, const double *from,
                             const double *to, double scale)
{
    /* Far from the mode no step is reversible, so the warm-up takes any that goes uphill. */
    const bool settles = at->chain->sweeps < BNP_SETTLING_SWEEPS;
    double sum = 0;
    for (size_t j = 0; j < law->size; j++) {
        const double sd = prior_sd(at, j, scale);
        const double noise = deviate(law, to, j) - at->inertia * deviate(law, from, j);
        sum += settles ? 0 : 0.5 * noise * noise / (1 - at->inertia * at->inertia);
        sum -= 0.5 * (to[j] / sd) * (to[j] / sd) + log(sd * law->factor[bnp_packed(j, j)]);
    }
    return sum;
}

static double *coefficient_of(const step *at, size_t group, size_t j)
{
    return bnp_coefficients_of(at->chain->regression, group, at->predictors[side_of(at, j)]) +
           at->columns[j];
}

/* Proposes the coefficients of the step's group, and returns their term of the log ratio. */
static double propose(const step *at, double *proposed)
{
    const bnp_regression_state *self = at->chain->regression;
    double present[MOST] = {0};
    double change[MOST] = {0};
    expansion about;
    normal_law law;
    for (size_t j = 0; j < at->size; j++) {
        present[j] = *coefficient_of(at, at->group, j);
    }
    double *values[] = {self->predictors[at->predictors[CENTRE]],
                        self->predictors[at->predictors[OTHER]]};
    expand(at, values, &about);
    find_law(at, &about, present, at->scales[1], &law);
    draw_coefficients(at, &law, present, proposed);
    double log_ratio =
        log_importance(at, &law, present, proposed, at->scales[1]) - about.log_likelihood;
    for (size_t j = 0; j < at->size; j++) {
        change[j] = proposed[j] - present[j];
    }
    for (enum side side = side_of(at, 0); side <= side_of(at, at->size - 1); side++) {
        if (!move_predictor(at, side, change)) {
            return -INFINITY;
        }
        values[side] = self->proposed[side];
    }
    if (at->is_exact) {
        log_ratio += 0.5 * at->chain->simd->dot(about.score, change, at->size);
        add_product(about.information, at->size, change, -1, about.score);
        log_ratio += 0.5 * at->chain->simd->dot(about.score, change, at->size);
    } else {
        expand(at, values, &about);
    }
    find_law(at, &about, proposed, at->scales[0], &law);
    return log_ratio + about.log_likelihood -
           log_importance(at, &law, proposed, present, at->scales[0]);
}

/* Returns its term of the log ratio, or -infinity if there is nothing to move. */
static double propose_scale(step *at, double n_coefficients)
{
    const bnp_coefficient_block *block = at->block;
    bnp_rng *rng = &at->chain->rng;
    const double present = at->scales[1] = at->scales[0];
    if (block->chance < 1 && bnp_rng_uniform(rng) < switching_chance) {
        const double log_odds = log(block->chance / (1 - block->chance));
        at->scales[1] =
            present > 0 ? 0 : block->median * exp(block->log_sd * bnp_random_normal(rng));
        return present > 0 ? -log_odds : log_odds;
    }
    if (present == 0) {
        return -INFINITY;
    }
    if (block->log_sd > 0 && bnp_rng_uniform(rng) < 0.5) {
        const double from = log(present / block->median) / block->log_sd;
        const double rise =
            pow(n_coefficients, -0.5 * bnp_rng_uniform(rng)) * bnp_random_normal(rng);
        at->scales[1] = present * exp(block->log_sd * rise);
        return -rise * (from + 0.5 * rise);
    }
    if (!at->is_exact && bnp_rng_uniform(rng) < 0.4) {
        at->inertia = 1 - pow(0.002, bnp_rng_uniform(rng));
    }
    return 0;
}

/* ---- The move ---- */

/* Of a common coefficient's prior, or 0 if it is held. */
static double scale_of(const bnp_regression_state *self, size_t predictor, size_t column)
{
    const size_t block = self->block_of[predictor * self->model.n_columns + column];
    return block == SIZE_MAX ? 0 : self->scales[block];
}

static void add_companion(step *at, enum side side, size_t column)
{
    at->columns[at->size] = column;
    at->companion_scales[at->size] = scale_of(at->chain->regression, at->predictors[side], column);
    at->size += at->companion_scales[at->size] > 0;
}

static void add_earlier_companions(step *at, enum side side)
{
    if (at->block->first > 0) {
        add_companion(at, side, 0);
    }
    if (at->block->partner > 0) {
        add_companion(at, side, at->block->partner);
    }
}

static void list_columns(step *at)
{
    const bnp_coefficient_block *block = at->block;
    if (!block->by_group && at->kind == BNP_LOG_SPREAD) {
        add_earlier_companions(at, CENTRE);
        for (size_t j = 0; j < block->count; j++) {
            add_companion(at, CENTRE, block->first + j);
        }
    }
    at->n_centres = at->size;
    if (!block->by_group) {
        add_earlier_companions(at, at->kind == BNP_CENTRE ? CENTRE : OTHER);
    }
    at->n_companions = at->size;
    for (size_t j = 0; j < block->count; j++) {
        at->columns[at->size++] = block->first + j;
    }
    at->n_centres = at->kind == BNP_CENTRE ? at->size : at->n_centres;
}

/* Draws how much of each sum is common and how much the groups' own, which only the priors say. */
static void recentre(bnp_chain *chain, const bnp_coefficient_block *block, double scale)
{
    const bnp_regression_state *self = chain->regression;
    const size_t n_groups = chain->partition.n_groups;
    for (size_t column = block->first; column < block->first + block->count; column++) {
        const double sd = scale_of(self, block->predictor, column);
        double *common = bnp_coefficients_of(self, SIZE_MAX, block->predictor) + column;
        double *own = bnp_coefficients_of(self, 0, block->predictor) + column;
        if (sd == 0) {
            continue;
        }
        const double precision = 1 / (sd * sd) + (double)n_groups / (scale * scale);
        double pull = sqrt(precision) * bnp_random_normal(&chain->rng) - *common / (sd * sd);
        for (size_t group = 0; group < n_groups; group++) {
            pull += own[group * self->n_own] / (scale * scale);
        }
        *common += pull / precision;
        for (size_t group = 0; group < n_groups; group++) {
            own[group * self->n_own] -= pull / precision;
        }
    }
}

static void adopt(const step *at, size_t n_sets)
{
    bnp_regression_state *self = at->chain->regression;
    for (size_t i = 0; i < n_sets * at->size; i++) {
        *coefficient_of(at, at->block->by_group ? i / at->size : SIZE_MAX, i % at->size) =
            self->proposed_coefficients[i];
    }
    for (enum side side = side_of(at, 0); side <= side_of(at, at->size - 1); side++) {
        double *old = self->predictors[at->predictors[side]];
        self->predictors[at->predictors[side]] = self->proposed[side];
        self->proposed[side] = old;
    }
}

void bnp_regression_update_block(bnp_chain *chain, size_t b)
{
    bnp_regression_state *self = chain->regression;
    const bnp_coefficient_block *block = &self->model.blocks[b];
    if (block->chance == 0) {
        return;
    }
    const size_t n_sets = block->by_group ? chain->partition.n_groups : 1;
    const size_t kind = block->predictor % BNP_PREDICTOR_KINDS;
    step at = {.chain = chain,
               .block = block,
               .kind = kind,
               .regime = block->predictor / BNP_PREDICTOR_KINDS,
               .predictors = {block->predictor - kind, block->predictor + (kind == BNP_CENTRE)},
               .is_exact = kind == BNP_CENTRE && !self->sums_atoms,
               .scales = {self->scales[b]}};
    list_columns(&at);
    double log_ratio = propose_scale(&at, (double)(n_sets * block->count));
    for (size_t set = 0; set < n_sets && log_ratio > -INFINITY; set++) {
        at.group = block->by_group ? set : SIZE_MAX;
        log_ratio += propose(&at, self->proposed_coefficients + set * at.size);
    }
    if (log_ratio > -INFINITY && bnp_random_log_uniform(&chain->rng) < log_ratio) {
        adopt(&at, n_sets);
        self->scales[b] = at.scales[1];
    }
    if (block->by_group && self->scales[b] > 0) {
        recentre(chain, block, self->scales[b]);
    }
}
