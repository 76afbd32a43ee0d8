/* Splits the cluster of two anchor rows, or merges their two clusters, by sequential allocation
 * (Dahl, 2003). Rows are allocated in batches of growing size, so that the work is vectorised.
 *
 * The first anchor's side always keeps its owner. The second side has the same one or, in a
 * *crossing* move, is an own cluster on top of a common one; then only its group's rows take part.
 *
 * The anchors are random rows or, to find small duplicates of a large cluster, rows of random parts
 * of one group. The chance of the second kind depends on the state, so it enters the ratio.
 *
 * A *blind* move is a crossing one that ignores the values. It gives a group more of a common
 * cluster than its share, by an own cluster of the same shape, which values would never suggest. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "mixture/cluster_moves.h"

typedef struct {
    bnp_anchor anchors[2];
    bool even, blind;
    double split_chance; /* of even anchors */
    bool crossing;
    size_t first_group, end_group; /* of the rows that may change side */
    size_t group, row;             /* where the scan for those rows has got to */
    double *stats[2];              /* adjacent scratch records */
    double counts[2];              /* of the members on each side, plus one */
    bnp_split_frames frames;
    size_t batch_group; /* if groups have frames, a batch has the rows of only one */
} split;

static size_t second_owner(const bnp_chain *chain, const split *move)
{
    return move->crossing ? bnp_owner_of(move->anchors[1].group)
                          : chain->partition.clusters[move->anchors[0].slot].owner;
}

static bool may_cross(const bnp_chain *chain, const split *move)
{
    return chain->partition.clusters[move->anchors[0].slot].owner == BNP_COMMON &&
           chain->sharing->allows(chain, bnp_owner_of(0));
}

/* A split reads its cluster's rows on one thread, whereas most merges fail at once. */
static double even_split_chance(const bnp_chain *chain)
{
    return fmin(chain->kernel->relies_on_splits ? 0.05 : 0.3,
                ldexp(4000 / chain->observations.all_rows, (int)chain->observations.halvings));
}

static double part_size(const bnp_chain *chain, bnp_anchor anchor)
{
    return bnp_partition_part(&chain->partition, anchor.group, anchor.slot)[0];
}

/* Finds rows for even anchors. That takes a pass over the group, so a merge puts it off. */
static void choose_rows(bnp_chain *chain, split *move)
{
    const bnp_partition *partition = &chain->partition;
    const bool together = move->anchors[0].slot == move->anchors[1].slot;
    for (size_t side = 0; move->even && side < 2; side++) {
        bnp_anchor *anchor = &move->anchors[side];
        const bool skips_first = together && side == 1;
        size_t left =
            1 + bnp_rng_index(&chain->rng, (size_t)part_size(chain, *anchor) - skips_first);
        size_t row = partition->groups[anchor->group].first_row;
        for (; left > 0; row++) {
            left -= partition->labels[row] == anchor->slot &&
                    !(skips_first && row == move->anchors[0].row);
        }
        anchor->row = row - 1;
        chain->work += (double)(row - partition->groups[anchor->group].first_row);
    }
}

static void start_scan(const bnp_chain *chain, split *move)
{
    const bnp_partition *partition = &chain->partition;
    const bool one_group = second_owner(chain, move) != BNP_COMMON;
    move->first_group = one_group ? move->anchors[1].group : 0;
    move->end_group = one_group ? move->anchors[1].group + 1 : partition->n_groups;
    move->group = move->first_group;
    move->row = partition->groups[move->group].first_row;
}

/* Lists up to `wanted` more of the *members*: the rows that may change side, less the anchors. */
static size_t next_members(bnp_chain *chain, split *move, size_t wanted, size_t *members)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_anchor first = move->anchors[0];
    const bnp_anchor second = move->anchors[1];
    size_t count = 0;
    while (count < (move->frames.parts ? 1 : wanted) && move->group < move->end_group) {
        move->batch_group = move->group;
        const size_t end =
            partition->groups[move->group].first_row + partition->occupancy.rows[move->group];
        size_t row = move->row;
        for (; row < end && count < wanted; row++) {
            const int32_t label = partition->labels[row];
            members[count] = row;
            count += ((label == first.slot) | (label == second.slot)) & (row != first.row) &
                     (row != second.row);
        }
        chain->work += 2 * (double)(row - move->row);
        move->row = row;
        if (row == end && ++move->group < move->end_group) {
            move->row = partition->groups[move->group].first_row;
        }
    }
    return count;
}

/* Some rows of one group, in the atoms' coordinates. */
static bnp_rows gather(bnp_chain *chain, const split *move, size_t group, const size_t *members,
                       size_t count)
{
    const size_t d = chain->kernel->dimension;
    const bnp_rows rows =
        bnp_partition_gather(&chain->partition, members, count, chain->scratch.gathered);
    for (size_t c = 0; move->frames.parts != NULL && c < d; c++) {
        double *values = chain->scratch.gathered + c * BNP_TILE_STRIDE;
        const double shift = move->frames.shifts[group * d + c];
        const double shrinkage = 1 / move->frames.stretches[group * d + c];
        for (size_t i = 0; i < count; i++) {
            values[i] = (values[i] - shift) * shrinkage;
        }
    }
    return rows;
}

static void add_to_sides(bnp_chain *chain, split *move, size_t group, bnp_rows rows,
                         const int32_t *sides)
{
    const bnp_kernel *kernel = chain->kernel;
    kernel->tally(kernel, rows, sides, move->stats[0]);
    if (move->frames.parts != NULL) {
        kernel->tally(kernel, rows, sides, move->frames.parts + 2 * group * kernel->stats_size);
    }
}

/* Puts on each side its anchor, and on the first side the rows that cannot change side. */
static void seed_sides(bnp_chain *chain, split *move)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_anchor *anchors = move->anchors;
    for (size_t side = 0; side < 2; side++) {
        move->stats[side] = bnp_move_copy_stats(chain, side, bnp_partition_empty_stats(partition));
        move->counts[side] = 1;
    }
    if (chain->sharing->frame_split != NULL) {
        move->frames = chain->sharing->frame_split(chain, anchors[0].slot, anchors[1].slot);
        memset(move->frames.parts, 0,
               2 * partition->n_groups * chain->kernel->stats_size * sizeof(double));
    }
    if (move->crossing && (partition->clusters[anchors[0].slot].n_groups > 1 ||
                           anchors[0].group != anchors[1].group)) {
        const double *part = bnp_partition_part(partition, anchors[1].group, anchors[0].slot);
        bnp_move_copy_stats(chain, 0, bnp_partition_stats(partition, anchors[0].slot));
        if (part != NULL) {
            chain->kernel->combine(chain->kernel, move->stats[0], part, -1);
        }
    }
    const bool first_is_in = move->crossing && anchors[0].group != anchors[1].group;
    for (int32_t side = first_is_in ? 1 : 0; side < 2; side++) {
        const size_t group = anchors[side].group;
        add_to_sides(chain, move, group, gather(chain, move, group, &anchors[side].row, 1), &side);
    }
}

/* Rows whose sides are being drawn, or read from the labels if the clusters are apart. */
typedef struct {
    size_t count;
    bool is_read;
    double *log_odds;    /* of the second side */
    double *lesser_odds; /* those of the less likely side */
    int32_t sides[BNP_TILE];
} batch;

/* This and the next return the log chance of the sides. */
static double choose_sides(bnp_chain *chain, split *move, batch *rows)
{
    double log_chance = 0;
    double normaliser = 1; /* at most 2^BNP_TILE */
    int32_t n_second = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t likelier = rows->log_odds[i] > 0;
        if (!rows->is_read) {
            rows->sides[i] =
                likelier ^ (bnp_rng_uniform(&chain->rng) * (1 + rows->lesser_odds[i]) > 1);
        }
        log_chance -= fabs(rows->log_odds[i]) * (rows->sides[i] ^ likelier);
        normaliser *= 1 + rows->lesser_odds[i];
        n_second += rows->sides[i];
    }
    move->counts[0] += (double)rows->count - n_second;
    move->counts[1] += n_second;
    return log_chance - log(normaliser);
}

/* A group with weights of its own seats its rows by its own urn, which must learn from each row:
 * any lag would be paid for in every group. The other groups learn only from its expected tables.
 */
static double choose_sides_by_urn(bnp_chain *chain, split *move, batch *rows)
{
    const size_t size = chain->kernel->stats_size;
    const double *parts = move->frames.parts + 2 * move->batch_group * size;
    const double unit = (move->frames.cohesion + 0.1) / (move->counts[0] + move->counts[1]);
    const double shapes[2] = {unit * move->counts[0], unit * move->counts[1]};
    double weights[2] = {shapes[0] + parts[0], shapes[1] + parts[size]};
    double log_chance = 0;
    double chance = 1;
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t likelier = rows->log_odds[i] > 0;
        const double total = weights[likelier] + weights[!likelier] * rows->lesser_odds[i];
        if (!rows->is_read) {
            rows->sides[i] = likelier ^ (bnp_rng_uniform(&chain->rng) * total > weights[likelier]);
        }
        const int32_t side = rows->sides[i];
        log_chance -= fabs(rows->log_odds[i]) * (side ^ likelier);
        chance *= weights[side] / total;
        if (!(chance > 1e-100 && chance < 1e100)) {
            log_chance += log(chance);
            chance = 1;
        }
        move->counts[side] += shapes[side] / weights[side];
        weights[side] += 1;
    }
    return log_chance + log(chance);
}

/* Returns the log chance of the members' sides. */
static double allocate_batch(bnp_chain *chain, split *move, const size_t *members, size_t count)
{
    const bnp_kernel *kernel = chain->kernel;
    batch found;
    found.count = count;
    found.is_read = move->anchors[0].slot != move->anchors[1].slot;
    double *log_odds = found.log_odds = chain->scratch.tiles;
    double *lesser_odds = found.lesser_odds = log_odds + BNP_TILE_STRIDE;
    const bnp_rows rows = gather(chain, move, move->batch_group, members, count);
    for (size_t side = 0; side < 2; side++) {
        double *log_densities = side ? log_odds : lesser_odds;
        if (move->blind) {
            memset(log_densities, 0, count * sizeof *log_densities);
        } else {
            kernel->typical_atom(kernel, chain->base, move->stats[side], chain->scratch.atoms);
            kernel->log_density(kernel, chain->scratch.atoms, rows, log_densities);
        }
    }
    const bool has_urn = move->frames.parts != NULL;
    const double log_prior_odds = has_urn ? 0 : log(move->counts[1] / move->counts[0]);
    for (size_t i = 0; i < count; i++) {
        log_odds[i] += log_prior_odds - lesser_odds[i];
        lesser_odds[i] = -fabs(log_odds[i]);
        found.sides[i] = chain->partition.labels[members[i]] == move->anchors[1].slot;
    }
    chain->simd->exp(lesser_odds, count);
    const double log_chance =
        has_urn ? choose_sides_by_urn(chain, move, &found) : choose_sides(chain, move, &found);
    for (size_t i = 0; i < count; i++) {
        chain->scratch.flags[members[i]] = (uint8_t)found.sides[i];
    }
    add_to_sides(chain, move, move->batch_group, rows, found.sides);
    chain->work += 50 + kernel->cluster_cost + (14 + 6 * kernel->row_cost) * (double)count;
    return log_chance;
}

/* The log chance of proposing the split. Stops early once that falls below `lowest`. */
static double allocate_members(bnp_chain *chain, split *move, double lowest)
{
    choose_rows(chain, move);
    start_scan(chain, move);
    seed_sides(chain, move);
    double log_chance = may_cross(chain, move) && !move->blind ? -BNP_LOG_2 : 0;
    size_t members[BNP_TILE] = {0};
    for (size_t done = 0, count = 1; count > 0 && log_chance > lowest; done += count) {
        count = next_members(chain, move, bnp_min_size(2 + done / 2, BNP_TILE), members);
        log_chance += count > 0 ? allocate_batch(chain, move, members, count) : 0;
    }
    return log_chance;
}

/* The margin of splitting (direction 1) or merging (-1), given the rest of the log ratio. */
static double margin_of(bnp_chain *chain, const split *move, const double *const sides[2],
                        const double *whole, double direction, double log_ratio)
{
    const size_t owner = chain->partition.clusters[move->anchors[0].slot].owner;
    const bnp_split proposal = {direction,
                                {sides[0], sides[1]},
                                whole,
                                {owner, second_owner(chain, move)},
                                {move->anchors[0].slot, move->anchors[1].slot}};
    return chain->sharing->weigh_split(chain, &proposal, log_ratio);
}

/* The log chance of choosing even anchors apart, over that of choosing them together in one of
 * `n_parts`. The sizes are those of the sides in the anchors' group. */
static double log_anchor_odds(const split *move, double n_parts, double first, double second)
{
    const double whole = first + second;
    return log((1 - move->split_chance) * whole * (whole - 1) /
               (move->split_chance * (n_parts + 1) * first * second));
}

static double log_odds_after_split(const bnp_chain *chain, const split *move)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_anchor anchor = move->anchors[0];
    const bnp_group *members = &partition->groups[anchor.group];
    const size_t end = members->first_row + partition->occupancy.rows[anchor.group];
    size_t second = 0;
    for (size_t row = members->first_row; row < end; row++) {
        second += (partition->labels[row] == anchor.slot) & chain->scratch.flags[row];
    }
    return log_anchor_odds(move, (double)members->n_parts,
                           part_size(chain, anchor) - (double)second, (double)second);
}

static bnp_status try_split(bnp_chain *chain, split *move)
{
    bnp_partition *partition = &chain->partition;
    const int32_t slot = move->anchors[0].slot;
    move->crossing = move->blind || (may_cross(chain, move) && bnp_rng_coin(&chain->rng));
    double log_ratio = -allocate_members(chain, move, -INFINITY);
    chain->scratch.flags[move->anchors[0].row] = 0;
    chain->scratch.flags[move->anchors[1].row] = 1;
    log_ratio += move->even ? log_odds_after_split(chain, move) : 0;
    const double *const sides[2] = {move->stats[0], move->stats[1]};
    const double *whole = bnp_partition_stats(partition, slot);
    if (!(margin_of(chain, move, sides, whole, 1, log_ratio) > 0)) {
        return BNP_OK;
    }
    int32_t second;
    BNP_TRY(bnp_partition_open(partition, second_owner(chain, move), &second));
    bnp_move_set_stats(chain, slot, sides[0]);
    bnp_move_set_stats(chain, second, sides[1]);
    for (size_t group = move->first_group; group < move->end_group; group++) {
        const size_t first = partition->groups[group].first_row;
        for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
            const bool moves = partition->labels[row] == slot && chain->scratch.flags[row];
            partition->labels[row] = moves ? second : partition->labels[row];
        }
        BNP_TRY(bnp_partition_recount_group(partition, group));
    }
    return chain->sharing->accept_split(chain, slot, second);
}

static bnp_status try_merge(bnp_chain *chain, split *move)
{
    bnp_partition *partition = &chain->partition;
    const int32_t first = move->anchors[0].slot;
    const int32_t second = move->anchors[1].slot;
    move->crossing = partition->clusters[first].owner != partition->clusters[second].owner;
    if (move->crossing && !may_cross(chain, move)) {
        return BNP_OK;
    }
    const double *const sides[2] = {bnp_partition_stats(partition, first),
                                    bnp_partition_stats(partition, second)};
    double *whole = bnp_move_copy_stats(chain, 2, sides[0]);
    chain->kernel->combine(chain->kernel, whole, sides[1], 1);
    /* The chance of the reverse split can only lower the margin, so most merges end here. */
    const double n_parts = (double)partition->groups[move->anchors[0].group].n_parts;
    const double log_odds =
        move->even ? log_anchor_odds(move, n_parts - 1, part_size(chain, move->anchors[0]),
                                     part_size(chain, move->anchors[1]))
                   : 0;
    const double margin = margin_of(chain, move, sides, whole, -1, -log_odds);
    if (!(margin > 0 && margin + allocate_members(chain, move, -margin) > 0)) {
        return BNP_OK;
    }
    bnp_move_set_stats(chain, first, whole);
    for (size_t group = move->first_group; group < move->end_group; group++) {
        BNP_TRY(bnp_partition_move_part(partition, group, second, first));
    }
    bnp_partition_close(partition, second);
    return chain->sharing->accept_split(chain, first, BNP_NO_SLOT);
}

static bnp_status split_or_merge(bnp_chain *chain, split *move)
{
    if (move->anchors[0].row == move->anchors[1].row) {
        return BNP_OK;
    }
    return move->anchors[0].slot == move->anchors[1].slot ? try_split(chain, move)
                                                          : try_merge(chain, move);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    split move = {.anchors = {bnp_anchor_anywhere(chain)}};
    move.anchors[1] = bnp_rng_coin(&chain->rng) ? bnp_anchor_in_group(chain, move.anchors[0].group)
                                                : bnp_anchor_anywhere(chain);
    return split_or_merge(chain, &move);
}

static bnp_status run_blindly(bnp_chain *chain, const double *settings)
{
    (void)settings;
    split move = {.anchors = {bnp_anchor_anywhere(chain)}, .blind = true};
    move.anchors[1] = bnp_anchor_in_group(chain, move.anchors[0].group);
    const bool crosses = move.anchors[0].slot == move.anchors[1].slot ||
                         chain->partition.clusters[move.anchors[1].slot].owner != BNP_COMMON;
    return crosses && may_cross(chain, &move) ? split_or_merge(chain, &move) : BNP_OK;
}

static bnp_status run_evenly(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const size_t group = bnp_rng_index(&chain->rng, chain->partition.n_groups);
    const bnp_group *members = &chain->partition.groups[group];
    const size_t first = bnp_rng_index(&chain->rng, members->n_parts);
    const bnp_anchor anchor = {.group = group, .slot = members->part_slots[first]};
    split move = {
        .anchors = {anchor, anchor}, .even = true, .split_chance = even_split_chance(chain)};
    if (bnp_rng_uniform(&chain->rng) < move.split_chance) {
        return part_size(chain, anchor) > 1 ? try_split(chain, &move) : BNP_OK;
    }
    if (members->n_parts == 1) {
        return BNP_OK;
    }
    const size_t second = first + 1 + bnp_rng_index(&chain->rng, members->n_parts - 1);
    move.anchors[1].slot = members->part_slots[second % members->n_parts];
    return try_merge(chain, &move);
}

/* A split reads its cluster's rows on one thread, so a large sample that relies on them makes
 * fewer. */
static void plan(bnp_workload load, double *settings)
{
    /* With free weights, a split succeeds less often the more groups it must divide. */
    const double on_line = load.has_free_weights ? fmax(0.2, fmin(1.6 / load.n_groups, 1))
                                                 : fmin(1.6 * bnp_affordable_moves(load), 1);
    *settings = load.relies_on_splits ? fmax(0.15, fmin(4, 3e4 / load.rows)) : on_line;
}

static void plan_even(bnp_workload load, double *settings)
{
    *settings = load.relies_on_splits ? 10 : load.has_free_weights * fmin(3, 1 + 8 / load.n_groups);
}

static void plan_blind(bnp_workload load, double *settings)
{
    const double each = fmin(load.rows / 5000, fmin(4, 1e5 / load.rows));
    *settings = load.relies_on_splits ? load.n_groups * each : 0;
}

const bnp_move bnp_move_split = {bnp_chain_is_by_rows, run, true, {"splits"}, .plan = plan};
const bnp_move bnp_move_split_evenly = {
    bnp_chain_is_by_rows, run_evenly, true, {"even_splits"}, .plan = plan_even};
const bnp_move bnp_move_split_blindly = {
    bnp_chain_can_cross, run_blindly, true, {"blind_splits"}, .plan = plan_blind};
