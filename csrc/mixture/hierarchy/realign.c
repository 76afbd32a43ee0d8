/* On the line: gives one group a new shift and stretch, and matches its parts afresh with the other
 * groups' clusters. Peaks can line up in several ways, and no small step leads from one to another.
 *
 * Each part keeps its rows and its tables, and atoms and jumps are integrated out. The proposal
 * takes the parts in turn. Each chooses a host, or a cluster of its own, and a Kalman filter learns
 * from that choice about the map, which is drawn last. */
#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"

enum {
    MOST_PARTS = 32,
    MOST_HOSTS = 64,
    OWN = MOST_HOSTS, /* the choice of no host */
};

/* A part, or a host: the other groups' rows in a cluster. */
typedef struct {
    int32_t slot;
    const double *stats;
    double rows, tables, mean, sd;
    double log_own; /* of a part: roughly, its density in a cluster of its own */
} peak;

typedef struct {
    double shift, stretch;
    size_t hosts[MOST_PARTS];
} alignment;

typedef struct {
    bnp_chain *chain;
    size_t group, n_parts, n_hosts;
    double shift_sd;
    peak parts[MOST_PARTS], hosts[MOST_HOSTS];
    int32_t targets[MOST_PARTS]; /* slots, once accepted */
} realignment;

/* A normal law for the shift a and the stretch b. */
typedef struct {
    double a, b, aa, ab, bb;
} belief;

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
            move->hosts[move->n_hosts++] =
                peak_of(chain, slot, bnp_hierarchy_pooled(chain, slot), rows, tables);
        }
    }
    return true;
}

/* The density of some observations is exp(-squares / 2) / sqrt(variances), up to a constant. */
typedef struct {
    double squares, variances;
} surprise;

/* Learns that `value` is x a + y b, with some noise. */
static void observe(belief *law, double x, double y, double value, double noise, surprise *sum)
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

static surprise match(const realignment *move, const peak *part, const peak *host, belief *law)
{
    const double drift = bnp_hierarchy_of(move->chain)->drift;
    const double sd = part->rows > 2 ? part->sd : host->sd * law->b;
    surprise sum = {0, 1};
    observe(law, 1, host->mean, part->mean,
            sd * sd * (1 / part->rows + drift * drift + 1 / host->stats[0]), &sum);
    if (part->rows > 2) {
        observe(law, 0, host->sd / part->sd, 1, 0.6 / part->rows + 0.6 / host->rows, &sum);
    }
    return sum;
}

static double log_prior_of_choice(const realignment *move, const peak *part, size_t host)
{
    const double sigma = move->chain->levy.sigma;
    return host == OWN ? log(bnp_hierarchy_of(move->chain)->rate) +
                             bnp_log_rising(1 - sigma, part->tables - 1)
                       : bnp_log_rising(move->hosts[host].tables - sigma, part->tables);
}

/* Draws a part's host, or reads it. Returns the log of its prior factor over its chance. */
static double choose_host(const realignment *move, const peak *part, const bool *is_taken,
                          const belief *law, bool draws, size_t *choice)
{
    size_t options[MOST_HOSTS + 1] = {OWN};
    double priors[MOST_HOSTS + 1] = {log_prior_of_choice(move, part, OWN)};
    double weights[MOST_HOSTS + 1] = {priors[0] + part->log_own};
    double most = weights[0];
    size_t count = 1;
    for (size_t host = 0; host < move->n_hosts; host++) {
        belief after = *law;
        const surprise fit = match(move, part, &move->hosts[host], &after);
        if (!is_taken[host] && fit.squares < 60) {
            options[count] = host;
            priors[count] = log_prior_of_choice(move, part, host);
            weights[count] = priors[count] - 0.5 * (fit.squares + log(fit.variances));
            most = fmax(most, weights[count++]);
        }
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weights[i] = exp(weights[i] - most);
    }
    move->chain->work += 30 * (double)move->n_hosts + 120 * (double)count;
    double left = draws ? total * bnp_rng_uniform(&move->chain->rng) : 0;
    for (size_t i = 0; i < count; i++) {
        left -= weights[i];
        if (draws ? left < 0 : options[i] == *choice) {
            *choice = options[i];
            return priors[i] - log(weights[i] / total);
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
    const double stretch_sd = bnp_hierarchy_of(move->chain)->stretch;
    double sum = 0;
    if (stretch_sd > 0) {
        sum += choose_normal(move->chain, law.b, law.bb, draws, &at->stretch);
        const double log_stretch = log(at->stretch);
        if (!(fabs(log_stretch) <= BNP_WIDEST_LOG_STRETCH)) {
            return NAN;
        }
        sum -= log_stretch * (1 + 0.5 * log_stretch / (stretch_sd * stretch_sd));
        observe(&law, 0, 1, at->stretch, 0, &(surprise){0, 1});
    }
    if (move->shift_sd > 0) {
        sum += choose_normal(move->chain, law.a, law.aa, draws, &at->shift);
        sum -= 0.5 * at->shift * at->shift / (move->shift_sd * move->shift_sd);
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
        if (host->rows > 0) {
            sum -= kernel->versions->log_marginal(kernel, chain->base, pooled, host->rows);
        }
        kernel->versions->pool(kernel, move->parts[j].stats, map, pooled);
        sum += kernel->versions->log_marginal(kernel, chain->base, pooled,
                                              host->rows + move->parts[j].rows);
    }
    chain->work += 1.5 * kernel->cluster_cost * (double)move->n_parts;
    return sum;
}

/* Draws an alignment, or reads it. Returns the log of its posterior density over its proposal's. */
static double weigh(const realignment *move, bool draws, alignment *at)
{
    const double stretch_sd = bnp_hierarchy_of(move->chain)->stretch;
    belief law = {0, 1, move->shift_sd * move->shift_sd, 0, stretch_sd * stretch_sd};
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
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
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
    (void)settings;
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    realignment move;
    move.chain = chain;
    move.group = bnp_rng_index(&chain->rng, chain->partition.n_groups);
    move.n_parts = move.n_hosts = 0;
    move.shift_sd = state->shift * *state->priors.shift_units;
    if (chain->partition.groups[move.group].n_parts > MOST_PARTS) {
        return BNP_OK;
    }
    alignment now = {state->shifts[move.group], state->stretches[move.group], {0}};
    list_parts(&move);
    if (!list_hosts(&move, &now)) {
        return BNP_OK;
    }
    chain->work += 0.3 * chain->kernel->cluster_cost * (double)(move.n_parts + move.n_hosts);
    alignment next = now;
    const double needed = weigh(&move, false, &now) + bnp_random_log_uniform(&chain->rng);
    return isfinite(needed) && weigh(&move, true, &next) > needed ? adopt(&move, &now, &next)
                                                                  : BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return chain->kernel->intervals != NULL && bnp_hierarchy_has_values(chain) &&
           bnp_hierarchy_moves_maps(chain);
}

static void plan(bnp_workload load, double *settings)
{
    const double for_groups = fmax(2 / load.n_groups, fmin(load.n_groups / 10, 4));
    *settings = load.in_cells ? 20 : fmax(for_groups, bnp_affordable_moves(load) / 4);
}

const bnp_move bnp_hierarchy_realign = {applies, run, true, {"realignments"}, .plan = plan};
