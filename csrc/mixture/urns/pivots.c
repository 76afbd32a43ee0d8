#include "mixture/urns/pivots.h"

#include <math.h>
#include <string.h>

enum side {
    STILL,
    FALLING, /* these groups' shares fall, and these atoms grow to match */
    RISING,
};

static int32_t *link_at(const bnp_sketch *sketch, bnp_link at)
{
    return sketch->links + at.atom * sketch->n_groups + at.group;
}

static double rows_of(const bnp_sketch *sketch, bnp_link at)
{
    return sketch->shares[at.group] * sketch->atoms[at.atom].weight;
}

/* The volume of an atom's first three moments, per unit of the coordinates of its law. */
static double volume_of(const bnp_heavy_atom *atom)
{
    return atom->weight * atom->weight * atom->weight * atom->variance;
}

/* Adds so many rows of another shape to an atom, or takes them away. Returns the log Jacobian. */
static double blend(bnp_heavy_atom *atom, const bnp_heavy_atom *shape, double rows)
{
    const double volume = volume_of(atom);
    const double distance = shape->mean - atom->mean;
    atom->weight += rows;
    const double part = rows / atom->weight;
    atom->mean += part * distance;
    atom->variance += part * (shape->variance - atom->variance + (1 - part) * distance * distance);
    return atom->weight > 0 && atom->variance > 0 ? log(volume / volume_of(atom)) : -INFINITY;
}

double bnp_propose_handover(const bnp_sketch *before, bnp_sketch *after, bnp_link chosen)
{
    bnp_heavy_atom *moved = &after->atoms[chosen.atom];
    const bool sharing = moved->urn != BNP_SHARED_URN;
    const size_t heir = sharing ? moved->urn - 1 : chosen.group;
    moved->urn = sharing ? BNP_SHARED_URN : bnp_own_urn(heir);
    moved->weight *= sharing ? 1 / before->shares[heir] : before->shares[heir];
    const bnp_heavy_atom *shared = sharing ? moved : &before->atoms[chosen.atom];
    const double direction = sharing ? -1 : 1;
    double log_ratio = 0;
    for (size_t group = 0; group < before->n_groups; group++) {
        const int32_t duplicate =
            group == heir ? BNP_LOOSE : bnp_sketch_link_of(before, group, shared);
        if (duplicate == BNP_TIGHT) {
            return -INFINITY;
        }
        if (duplicate != BNP_LOOSE) {
            const double rows = direction * before->shares[group] * shared->weight;
            log_ratio += blend(&after->atoms[duplicate], shared, rows);
            if (bnp_sketch_link_of(after, group, shared) != duplicate) {
                return -INFINITY;
            }
        }
    }
    /* Only the way out of the shared urn has a choice of heir. */
    return log_ratio + direction * log((double)before->n_groups);
}

static uint8_t *group_sides(const bnp_sketch *sketch)
{
    return sketch->sides + sketch->count;
}

/* Spreads the sides along the tight links but one. False if they meet, so that nothing can move. */
static bool find_sides(const bnp_sketch *sketch, bnp_link released)
{
    uint8_t *atoms = memset(sketch->sides, STILL, sketch->count + sketch->n_groups);
    uint8_t *groups = group_sides(sketch);
    groups[released.group] = FALLING;
    atoms[released.atom] = RISING;
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (bnp_link at = {0}; at.atom < sketch->count; at.atom++) {
            for (at.group = 0; at.group < sketch->n_groups; at.group++) {
                const int32_t *kind = link_at(sketch, at);
                if (*kind != BNP_TIGHT || kind == link_at(sketch, released) ||
                    atoms[at.atom] == groups[at.group]) {
                    continue;
                }
                if (atoms[at.atom] != STILL && groups[at.group] != STILL) {
                    return false;
                }
                atoms[at.atom] = groups[at.group] |= atoms[at.atom];
                spreading = true;
            }
        }
    }
    return true;
}

/* The factor on the odds of the falling groups at which a duplicate first runs out, or else 0. */
static double find_spent_duplicate(const bnp_sketch *sketch, bnp_link released, bnp_link *spent)
{
    double factor = 0;
    if (*link_at(sketch, released) != BNP_TIGHT || !find_sides(sketch, released)) {
        return factor;
    }
    for (bnp_link at = {0}; at.atom < sketch->count; at.atom++) {
        for (at.group = 0; at.group < sketch->n_groups; at.group++) {
            const int32_t duplicate = *link_at(sketch, at);
            if (duplicate >= 0 && sketch->sides[at.atom] == FALLING &&
                group_sides(sketch)[at.group] == RISING) {
                const double rows = rows_of(sketch, at);
                if (rows > factor * (rows + sketch->atoms[duplicate].weight)) {
                    factor = rows / (rows + sketch->atoms[duplicate].weight);
                    *spent = at;
                }
            }
        }
    }
    return factor;
}

/* Keeps the rows of each side's own links, and the sum of u. */
static void scale_sides(const bnp_sketch *before, bnp_sketch *after, double factor)
{
    const uint8_t *groups = group_sides(before);
    double totals[3] = {0};
    for (size_t group = 0; group < before->n_groups; group++) {
        totals[groups[group]] += before->shares[group];
    }
    const double rise =
        (totals[FALLING] + totals[RISING]) / (factor * totals[FALLING] + totals[RISING]);
    const double factors[] = {[STILL] = 1, [FALLING] = factor * rise, [RISING] = rise};
    for (size_t group = 0; group < before->n_groups; group++) {
        after->shares[group] *= factors[groups[group]];
        after->log_u[group] += log(factors[groups[group]]);
    }
    for (size_t j = 0; j < before->count; j++) {
        after->atoms[j].weight /= factors[before->sides[j]];
    }
}

/* Each remaining duplicate takes in (direction 1) or gives up (-1) its links' rows in `source`. */
static double exchange_rows(const bnp_sketch *before, const bnp_sketch *source, bnp_sketch *after,
                            int32_t spent_duplicate, double direction)
{
    double log_jacobian = 0;
    for (bnp_link at = {0}; at.atom < before->count; at.atom++) {
        for (at.group = 0; at.group < before->n_groups; at.group++) {
            const int32_t duplicate = *link_at(before, at);
            if (duplicate >= 0 && duplicate != spent_duplicate) {
                log_jacobian += blend(&after->atoms[duplicate], &source->atoms[at.atom],
                                      direction * rows_of(source, at));
            }
        }
    }
    return log_jacobian;
}

/* The rows of a shared atom's tight links, but for one link. */
static double other_tight_rows(const bnp_sketch *sketch, bnp_link omitted)
{
    double rows = 0;
    for (bnp_link at = {.atom = omitted.atom}; at.group < sketch->n_groups; at.group++) {
        const bool counts = at.group != omitted.group && *link_at(sketch, at) == BNP_TIGHT;
        rows += counts ? rows_of(sketch, at) : 0;
    }
    return rows;
}

/* How one group's first two moments differ from those of the tight links, in standard errors. The
 * spent duplicate's contrast passes to the new one, where it is about as likely. */
typedef struct {
    double first, second;
    double log_jacobian;
} contrast;

static double second_moment(const bnp_heavy_atom *atom, double origin)
{
    return atom->variance + (atom->mean - origin) * (atom->mean - origin);
}

/* The standard errors of a contrast between so many rows and so many others of one shape. */
static contrast unit_contrast(const bnp_heavy_atom *pooled, double rows, double others)
{
    const double first = sqrt(pooled->variance * (1 / rows + 1 / others));
    const double second = first * sqrt(2 * pooled->variance);
    return (contrast){first, second, log(first * second * rows * rows * pooled->variance)};
}

/* Gives the shared atom the shape that suits the spent duplicate's group too. */
static contrast absorb_duplicate(const bnp_sketch *before, bnp_sketch *after, bnp_link spent)
{
    const bnp_heavy_atom *duplicate = &before->atoms[*link_at(before, spent)];
    const bnp_heavy_atom *rest = &before->atoms[spent.atom];
    const double others = other_tight_rows(before, spent);
    bnp_heavy_atom group = *duplicate;
    blend(&group, rest, rows_of(before, spent));
    bnp_heavy_atom pooled = group;
    blend(&pooled, rest, others);
    after->atoms[spent.atom].mean = pooled.mean;
    after->atoms[spent.atom].variance = pooled.variance;
    const contrast unit = unit_contrast(&pooled, group.weight, others);
    return (contrast){
        (group.mean - rest->mean) / unit.first,
        (second_moment(&group, pooled.mean) - second_moment(rest, pooled.mean)) / unit.second,
        log(volume_of(duplicate) * rest->variance / group.weight) - unit.log_jacobian,
    };
}

static void displace(bnp_heavy_atom *atom, double first, double second)
{
    atom->mean += first;
    atom->variance += second - first * first;
}

/* The reverse, which puts the new duplicate in `duplicate`. Returns the log Jacobian. */
static double release_duplicate(const bnp_sketch *before, bnp_sketch *after, bnp_link released,
                                contrast gap, bnp_heavy_atom *duplicate)
{
    const bnp_heavy_atom *pooled = &before->atoms[released.atom];
    bnp_heavy_atom *rest = &after->atoms[released.atom];
    const double rows = rows_of(before, released);
    const double others = other_tight_rows(before, released);
    const contrast unit = unit_contrast(pooled, rows, others);
    const double first = gap.first * unit.first / (rows + others);
    const double second = gap.second * unit.second / (rows + others);
    displace(rest, -rows * first, -rows * second);
    *duplicate = (bnp_heavy_atom){bnp_own_urn(released.group), duplicate->slot, rows, pooled->mean,
                                  pooled->variance};
    displace(duplicate, others * first, others * second);
    blend(duplicate, rest, -rows_of(after, released));
    return unit.log_jacobian - log(volume_of(duplicate) * rest->variance / rows);
}

static bool has_way_back(const bnp_sketch *before, bnp_sketch *after, bnp_link spent,
                         bnp_link released)
{
    bnp_sketch_link(after);
    bnp_link undone = spent;
    if (find_spent_duplicate(after, spent, &undone) == 0 ||
        link_at(after, undone) != link_at(after, released)) {
        return false;
    }
    *link_at(after, spent) = *link_at(after, released);
    *link_at(after, released) = BNP_TIGHT;
    const size_t bytes = before->count * before->n_groups * sizeof *before->links;
    return memcmp(before->links, after->links, bytes) == 0;
}

double bnp_propose_shift(const bnp_sketch *before, bnp_sketch *after, bnp_link released)
{
    bnp_link spent = released;
    const double factor = find_spent_duplicate(before, released, &spent);
    if (factor == 0) {
        return -INFINITY;
    }
    scale_sides(before, after, factor);
    const int32_t duplicate = *link_at(before, spent);
    const contrast gap = absorb_duplicate(before, after, spent);
    double log_jacobian = gap.log_jacobian;
    log_jacobian += release_duplicate(before, after, released, gap, &after->atoms[duplicate]);
    /* In this order, a duplicate of several atoms is valid on the way whenever it is at the end. */
    log_jacobian += exchange_rows(before, before, after, duplicate, 1);
    log_jacobian += exchange_rows(before, after, after, duplicate, -1);
    return has_way_back(before, after, spent, released) ? log_jacobian : -INFINITY;
}
