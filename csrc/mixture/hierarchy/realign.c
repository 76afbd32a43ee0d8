/* On the line: gives one group a new shift and stretch, and matches its parts afresh with the other
 * groups' clusters. Peaks can line up in several ways, and no small step leads from one to another.
 *
 * Each part keeps its rows and its tables, and atoms and jumps are integrated out. The proposal
 * takes the parts in turn. Each chooses a host, or a cluster of its own, and a Kalman filter learns
 * from that choice about the map, which is drawn last. It does not depend on the present
 * alignment, so several tries share the work of weighing that. */
#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"

enum setting {
    RUNS,
    TRIES,
};

enum {
    MOST_PARTS = 32,
    MOST_HOSTS = 64,
    OWN = MOST_HOSTS, /* the choice of no host */
};

static const double most_squares = 30; /* of the errors with which a part may match a host */

/* A part, or a host: the other groups' rows in a cluster. */
typedef struct {
    int32_t slot;
    const double *stats;
    double rows, tables, mean, sd;
    double log_own; /* roughly a part's density in a cluster of its own, and a host's marginal */
} peak;

typedef struct {
    double shift, stretch;
    size_t hosts[MOST_PARTS];
} alignment;

/* The normal prior of the shifts, or of the log stretches. With few groups, a learnt spread has
 * settled around the present alignment and would veto another. So it moves too, in proportion to
 * the root of the values' sum of squares and a cushion. That has a Jacobian of 1 in its log. */
typedef struct {
    const bnp_scale_prior *prior;
    double others; /* the other groups' sum of squares */
    double cushion, unit;
} spread;

typedef struct {
    bnp_chain *chain;
    size_t group, n_parts, n_hosts;
    spread shifts, stretches;
    double log_priors[MOST_PARTS][MOST_HOSTS + 1]; /* of each choice; NAN until it is needed */
    peak parts[MOST_PARTS], hosts[MOST_HOSTS];
    int32_t targets[MOST_PARTS]; /* slots, once accepted */
} realignment;

/* A normal law for the shift a and the stretch b. */
typedef struct {
    double a, b, aa, ab, bb;
} belief;

static double spread_at(const spread *self, double value)
{
    return self->prior->parameter.learnt
               ? self->unit * sqrt(self->others + self->cushion + value * value)
               : self->prior->parameter.value;
}

static spread spread_of(const bnp_scale_prior *prior, double sd, double others, double value)
{
    const double cushion = prior->parameter.learnt ? 2 * pow(bnp_scale_typical(prior), 2) : 1;
    return (spread){prior, others, cushion, sd / sqrt(others + cushion + value * value)};
}

static double log_prior_of_value(const realignment *move, const spread *self, double value)
{
    const double sd = spread_at(self, value);
    const double n_groups = (double)move->chain->partition.n_groups;
    const double log_density = -0.5 * (self->others + value * value) / (sd * sd);
    if (!self->prior->parameter.learnt) {
        return log_density;
    }
    const double log_sd = log(sd);
    const double log_mass = self == &move->stretches ? bnp_log_mass_of_stretch(sd) : 0;
    return log_density + bnp_scale_log_prior(self->prior, log_sd) - n_groups * (log_sd + log_mass);
}

/* For the filter. It is wider where the spread can move far. */
static double variance_of(const realignment *move, const spread *self)
{
    const double widening =
        self->prior->parameter.learnt ? 4 / (double)move->chain->partition.n_groups : 0;
    return (1 + widening) * pow(spread_at(self, 0), 2);
}

static void find_spreads(realignment *move, const alignment *now)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(move->chain);
    const double unit = *state->priors.shift_units;
    double shifts = 0;
    double stretches = 0;
    for (size_t group = 0; group < move->chain->partition.n_groups; group++) {
        shifts += group == move->group ? 0 : pow(state->shifts[group] / unit, 2);
        stretches += group == move->group ? 0 : pow(log(state->stretches[group]), 2);
    }
    move->shifts = spread_of(&state->priors.shift, state->shift, shifts, now->shift / unit);
    move->stretches =
        spread_of(&state->priors.stretch, state->stretch, stretches, log(now->stretch));
}

static peak peak_of(bnp_chain *chain, int32_t slot, const double *stats, double rows, double tables)
{
    const bnp_kernel *kernel = chain->kernel;
    peak found = {slot, stats, rows, tables, 0, 0, 0};
    kernel->typical_atom(kernel, chain->base, stats, chain->scratch.atoms);
    kernel->moments(kernel, chain->scratch.atoms, &found.mean, &found.sd);
    found.sd = sqrt(found.sd * (stats[0] + 2) / (rows + 2));
    return found;
}

/* Large parts tend to come first, in an order that does not depend on their clusters. */
static void list_parts(realignment *move)
{
    bnp_chain *chain = move->chain;
    const bnp_group *members = &chain->partition.groups[move->group];
    double keys[MOST_PARTS];
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        const double *stats = bnp_part_stats(chain, move->group, part);
        const double key = stats[0] * bnp_rng_uniform(&chain->rng);
        size_t at = move->n_parts++;
        for (; at > 0 && keys[at - 1] < key; at--) {
            keys[at] = keys[at - 1];
            move->parts[at] = move->parts[at - 1];
        }
        keys[at] = key;
        move->parts[at] =
            peak_of(chain, slot, stats, stats[0], *bnp_hierarchy_weight(chain, move->group, slot));
    }
    for (size_t j = 0; j < bnp_padded(move->n_parts); j++) {
        chain->scratch.gathered[j] = j < move->n_parts ? move->parts[j].mean : 0;
    }
    const bnp_rows means = {chain->scratch.gathered, move->n_parts, BNP_TILE_STRIDE};
    chain->kernel->log_prior_predictive(chain->kernel, chain->base, means, chain->scratch.tiles);
    for (size_t j = 0; j < move->n_parts; j++) {
        move->parts[j].log_own = chain->scratch.tiles[j] + BNP_LOG_SQRT_2PI;
    }
}

/* Also notes the present hosts. False if there are too many. */
static bool list_hosts(realignment *move, alignment *now)
{
    bnp_chain *chain = move->chain;
    bnp_hierarchy_pool(chain, move->group);
    for (size_t j = 0; j < move->n_parts; j++) {
        now->hosts[j] = OWN;
        move->log_priors[j][OWN] = NAN;
    }
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        double rows = bnp_partition_size(&chain->partition, slot);
        double tables = bnp_hierarchy_of(chain)->shapes[slot];
        for (size_t j = 0; j < move->n_parts; j++) {
            if (move->parts[j].slot == slot) {
                rows -= move->parts[j].rows;
                tables -= move->parts[j].tables;
                now->hosts[j] = rows > 0 ? move->n_hosts : OWN;
            }
        }
        if (rows > 0 && move->n_hosts == MOST_HOSTS) {
            return false;
        }
        if (rows > 0) {
            for (size_t j = 0; j < move->n_parts; j++) {
                move->log_priors[j][move->n_hosts] = NAN;
            }
            peak *host = &move->hosts[move->n_hosts++];
            *host = peak_of(chain, slot, bnp_hierarchy_pooled(chain, slot), rows, tables);
            host->log_own = chain->kernel->versions->log_marginal(chain->kernel, chain->base,
                                                                  host->stats, rows);
        }
    }
    return true;
}

/* The density of some observations is exp(-squares / 2) / sqrt(variances), up to a constant. */
typedef struct {
    double squares, variances;
} surprise;

/* Learns that `value` is x a + y b, with some noise. */
static inline void observe(belief *law, double x, double y, double value, double noise,
                           surprise *sum)
{
    const double with_a = law->aa * x + law->ab * y;
    const double with_b = law->ab * x + law->bb * y;
    const double variance = with_a * x + with_b * y + noise;
    const double error = value - x * law->a - y * law->b;
    const double gain = 1 / variance;
    *law = (belief){law->a + with_a * gain * error, law->b + with_b * gain * error,
                    law->aa - with_a * with_a * gain, law->ab - with_a * with_b * gain,
                    law->bb - with_b * with_b * gain};
    sum->squares += error * error * gain;
    sum->variances *= variance;
}

static inline surprise match(const realignment *move, const peak *part, const peak *host,
                             belief *law)
{
    const double drift = bnp_hierarchy_of(move->chain)->drift;
    const double sd = part->rows > 2 ? part->sd : host->sd * law->b;
    surprise sum = {0, 1};
    observe(law, 1, host->mean, part->mean,
            sd * sd * (1 / part->rows + drift * drift + 1 / host->stats[0]), &sum);
    if (part->rows > 2 && sum.squares < most_squares) {
        observe(law, 0, host->sd / part->sd, 1, 0.6 / part->rows + 0.6 / host->rows, &sum);
    }
    return sum;
}

static double log_prior_of_choice(realignment *move, const peak *part, size_t host)
{
    const double sigma = move->chain->levy.sigma;
    double *known = &move->log_priors[part - move->parts][host];
    if (isnan(*known)) {
        *known = host == OWN ? log(bnp_hierarchy_of(move->chain)->rate) +
                                   bnp_log_rising(1 - sigma, part->tables - 1)
                             : bnp_log_rising(move->hosts[host].tables - sigma, part->tables);
        move->chain->work += 70;
    }
    return *known;
}

/* Draws a part's host, or reads it. Returns the log of its prior factor over its chance. */
static double choose_host(realignment *move, const peak *part, const bool *is_taken,
                          const belief *law, bool draws, size_t *choice)
{
    size_t options[MOST_HOSTS + 1];
    double weights[MOST_HOSTS + 1];
    double variances[MOST_HOSTS + 1];
    options[0] = OWN;
    variances[0] = 1;
    weights[0] = log_prior_of_choice(move, part, OWN) + part->log_own;
    double most = weights[0];
    size_t count = 1;
    for (size_t host = 0; host < move->n_hosts; host++) {
        belief after = *law;
        const surprise fit = match(move, part, &move->hosts[host], &after);
        if (!is_taken[host] && fit.squares < most_squares) {
            options[count] = host;
            weights[count] = log_prior_of_choice(move, part, host) - 0.5 * fit.squares;
            variances[count] = fit.variances;
            most = weights[count] > most ? weights[count] : most;
            count++;
        }
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weights[i] = exp(weights[i] - most) / sqrt(variances[i]);
    }
    move->chain->work += 20 * (double)move->n_hosts + 50 * (double)count;
    double left = draws ? total * bnp_rng_uniform(&move->chain->rng) : 0;
    for (size_t i = 0; i < count; i++) {
        left -= weights[i];
        if (draws ? left < 0 : options[i] == *choice) {
            *choice = options[i];
            return log_prior_of_choice(move, part, *choice) - log(weights[i] / total);
        }
    }
    return INFINITY;
}

/* Draws `value`, or reads it. Returns minus its log density, up to a constant. */
static double choose_normal(bnp_chain *chain, double mean, double variance, bool draws,
                            double *value)
{
    *value = draws ? mean + sqrt(variance) * bnp_random_normal(&chain->rng) : *value;
    return 0.5 * (log(variance) + (*value - mean) * (*value - mean) / variance);
}

/* The same for the map. Returns the log of its prior density over its proposal's. */
static double choose_map(const realignment *move, belief law, bool draws, alignment *at)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(move->chain);
    double sum = 0;
    if (state->stretch > 0) {
        sum += choose_normal(move->chain, law.b, law.bb, draws, &at->stretch);
        const double log_stretch = log(at->stretch);
        if (!(fabs(log_stretch) <= BNP_WIDEST_LOG_STRETCH)) {
            return NAN;
        }
        sum += log_prior_of_value(move, &move->stretches, log_stretch) - log_stretch;
        observe(&law, 0, 1, at->stretch, 0, &(surprise){0, 1});
    }
    if (state->shift > 0) {
        sum += choose_normal(move->chain, law.a, law.aa, draws, &at->shift);
        sum += log_prior_of_value(move, &move->shifts, at->shift / *state->priors.shift_units);
    }
    return sum;
}

static double log_likelihood(const realignment *move, const alignment *at)
{
    bnp_chain *chain = move->chain;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_group_map map = {&at->shift, &at->stretch, bnp_hierarchy_map(chain, 0).drift2};
    const peak nobody = {.stats = bnp_partition_empty_stats(&chain->partition)};
    double sum = -(double)chain->partition.occupancy.rows[move->group] * log(at->stretch);
    for (size_t j = 0; j < move->n_parts; j++) {
        const peak *host = at->hosts[j] == OWN ? &nobody : &move->hosts[at->hosts[j]];
        double *pooled = bnp_move_copy_stats(chain, 0, host->stats);
        kernel->versions->pool(kernel, move->parts[j].stats, map, pooled);
        sum += kernel->versions->log_marginal(kernel, chain->base, pooled,
                                              host->rows + move->parts[j].rows) -
               host->log_own;
    }
    chain->work += 400 + 0.8 * kernel->cluster_cost * (double)move->n_parts;
    return sum;
}

/* Draws an alignment, or reads it. Returns the log of its posterior density over its proposal's. */
static double weigh(realignment *move, bool draws, alignment *at)
{
    const double unit = *bnp_hierarchy_of(move->chain)->priors.shift_units;
    belief law = {0, 1, unit * unit * variance_of(move, &move->shifts), 0,
                  variance_of(move, &move->stretches)};
    bool is_taken[MOST_HOSTS] = {false};
    double sum = 0;
    for (size_t j = 0; j < move->n_parts && isfinite(sum); j++) {
        sum += choose_host(move, &move->parts[j], is_taken, &law, draws, &at->hosts[j]);
        if (at->hosts[j] != OWN) {
            match(move, &move->parts[j], &move->hosts[at->hosts[j]], &law);
            is_taken[at->hosts[j]] = true;
        }
    }
    sum += isfinite(sum) ? choose_map(move, law, draws, at) : 0;
    return isfinite(sum) ? sum + log_likelihood(move, at) : NAN;
}

/* The slot that a part of this group goes to. */
static int32_t target_of(const realignment *move, size_t group, int32_t slot)
{
    for (size_t j = 0; group == move->group && j < move->n_parts; j++) {
        if (move->parts[j].slot == slot) {
            return move->targets[j];
        }
    }
    return slot;
}

static void tally_parts(bnp_partition *partition, size_t group, const void *context)
{
    const realignment *move = context;
    const bnp_kernel *kernel = partition->kernel;
    for (size_t part = 0; part < partition->groups[group].n_parts; part++) {
        const int32_t slot = target_of(move, group, partition->groups[group].part_slots[part]);
        kernel->combine(kernel, partition->tallies + (size_t)slot * kernel->stats_size,
                        bnp_part_stats(move->chain, group, part), 1);
    }
}

static bnp_status relabel(const realignment *move)
{
    bnp_chain *chain = move->chain;
    const size_t group = move->group;
    if (bnp_chain_is_by_rows(chain)) {
        int32_t *labels = chain->partition.labels + chain->partition.groups[group].first_row;
        for (size_t i = 0; i < chain->partition.occupancy.rows[group]; i++) {
            labels[i] = target_of(move, group, labels[i]);
        }
    }
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        bnp_cell_count *item = &chain->cell_counts.items[i];
        const size_t *starts = chain->observations.cell_starts + group;
        if (item->cell >= starts[0] && item->cell < starts[1]) {
            item->slot = target_of(move, group, item->slot);
        }
    }
    return bnp_partition_recount_by(&chain->partition, tally_parts, move);
}

static bnp_status adopt(realignment *move, const alignment *now, const alignment *next)
{
    bnp_chain *chain = move->chain;
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    state->shift = spread_at(&move->shifts, next->shift / *state->priors.shift_units);
    state->stretch = spread_at(&move->stretches, log(next->stretch));
    state->shifts[move->group] = next->shift;
    state->stretches[move->group] = next->stretch;
    for (size_t j = 0; j < move->n_parts; j++) {
        const peak *part = &move->parts[j];
        int32_t *target = &move->targets[j];
        *target = next->hosts[j] == OWN ? part->slot : move->hosts[next->hosts[j]].slot;
        if (next->hosts[j] == OWN && now->hosts[j] != OWN) {
            BNP_TRY(bnp_partition_open(&chain->partition, BNP_COMMON, target));
            BNP_TRY(bnp_hierarchy_reserve(chain));
            state->shapes[*target] = 0;
        }
        state->shapes[part->slot] -= part->tables;
        state->shapes[*target] += part->tables;
        *bnp_hierarchy_weight(chain, move->group, *target) = part->tables;
        chain->partition.clusters[part->slot].jump = BNP_REMADE;
        chain->partition.clusters[*target].jump = BNP_REMADE;
    }
    const bool has_same_hosts = !memcmp(now->hosts, next->hosts, move->n_parts * sizeof(size_t));
    return has_same_hosts ? BNP_OK : relabel(move);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    realignment move;
    move.chain = chain;
    move.group = bnp_rng_index(&chain->rng, chain->partition.n_groups);
    move.n_parts = move.n_hosts = 0;
    /* The move keeps the number of parts, and seldom succeeds with many. */
    const double n_parts = (double)chain->partition.groups[move.group].n_parts;
    const size_t tries = (size_t)(settings[TRIES] * (0.03 + 1 / (1 + pow(n_parts / 4.5, 4))) +
                                  bnp_rng_uniform(&chain->rng));
    if (tries == 0 || n_parts > MOST_PARTS) {
        return BNP_OK;
    }
    alignment now = {state->shifts[move.group], state->stretches[move.group], {0}};
    list_parts(&move);
    if (!list_hosts(&move, &now)) {
        return BNP_OK;
    }
    find_spreads(&move, &now);
    chain->work += chain->kernel->cluster_cost * (double)(move.n_parts + move.n_hosts);
    alignment kept = now;
    double weight = weigh(&move, false, &kept);
    bool has_moved = false;
    for (size_t left = tries; left > 0 && isfinite(weight); left--) {
        alignment next = kept;
        const double found = weigh(&move, true, &next);
        if (found > weight + bnp_random_log_uniform(&chain->rng)) {
            kept = next;
            weight = found;
            has_moved = true;
        }
    }
    return has_moved ? adopt(&move, &now, &kept) : BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return chain->kernel->intervals != NULL && bnp_hierarchy_has_values(chain) &&
           bnp_hierarchy_moves_maps(chain);
}

static void plan(bnp_workload load, double *settings)
{
    const double for_groups = fmax(2 / load.n_groups, fmin(load.n_groups / 25, 4));
    settings[RUNS] = load.in_cells ? 10 : fmax(for_groups, bnp_affordable_moves(load) / 4);
    settings[TRIES] = load.in_cells ? 32 : fmax(3, 16 / load.n_groups);
}

const bnp_move bnp_hierarchy_realign = {
    applies, run, true, {"realignments", "realignment_tries"}, .plan = plan};
