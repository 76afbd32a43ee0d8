#include "mixture/urns/pivots.h"

#include <math.h>
#include <string.h>

enum side {
    STILL,
    FALLING, /* these groups' shares fall, and these components grow to match */
    RISING,
};

static int32_t *link_at(const bnp_sketch *sketch, bnp_link at)
{
    return sketch->links + at.component * sketch->n_groups + at.group;
}

static double rows_of(const bnp_sketch *sketch, bnp_link at)
{
    return sketch->shares[at.group] * sketch->components[at.component].weight;
}

/* The volume of a component's first three moments, per unit of the coordinates of its law. */
static double volume_of(const bnp_component *component)
{
    return component->weight * component->weight * component->weight * component->variance;
}

/* Adds so many rows of another shape to a component, or takes them away. Returns the log Jacobian.
 */
static double blend(bnp_component *component, const bnp_component *shape, double rows)
{
    const double volume = volume_of(component);
    const double distance = shape->mean - component->mean;
    component->weight += rows;
    const double part = rows / component->weight;
    component->mean += part * distance;
    component->variance +=
        part * (shape->variance - component->variance + (1 - part) * distance * distance);
    return component->weight > 0 && component->variance > 0 ? log(volume / volume_of(component))
                                                            : -INFINITY;
}

double bnp_propose_handover(const bnp_sketch *before, bnp_sketch *after, bnp_link chosen)
{
    bnp_component *moved = &after->components[chosen.component];
    const bool sharing = moved->urn != BNP_SHARED_URN;
    const size_t heir = sharing ? moved->urn - 1 : chosen.group;
    moved->urn = sharing ? BNP_SHARED_URN : bnp_own_urn(heir);
    moved->weight *= sharing ? 1 / before->shares[heir] : before->shares[heir];
    const bnp_component *shared = sharing ? moved : &before->components[chosen.component];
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
            log_ratio += blend(&after->components[duplicate], shared, rows);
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
    uint8_t *components = memset(sketch->sides, STILL, sketch->count + sketch->n_groups);
    uint8_t *groups = group_sides(sketch);
    groups[released.group] = FALLING;
    components[released.component] = RISING;
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (bnp_link at = {0}; at.component < sketch->count; at.component++) {
            for (at.group = 0; at.group < sketch->n_groups; at.group++) {
                const int32_t *kind = link_at(sketch, at);
                if (*kind != BNP_TIGHT || kind == link_at(sketch, released) ||
                    components[at.component] == groups[at.group]) {
                    continue;
                }
                if (components[at.component] != STILL && groups[at.group] != STILL) {
                    return false;
                }
                components[at.component] = groups[at.group] |= components[at.component];
                spreading = true;
            }
        }
    }
    return true;
}

/* The factor on the odds of the falling groups at which a duplicate first runs out, or 0 if none
 * does.
 */
static double find_spent_duplicate(const bnp_sketch *sketch, bnp_link released, bnp_link *spent)
{
    double factor = 0;
    if (*link_at(sketch, released) != BNP_TIGHT || !find_sides(sketch, released)) {
        return factor;
    }
    for (bnp_link at = {0}; at.component < sketch->count; at.component++) {
        for (at.group = 0; at.group < sketch->n_groups; at.group++) {
            const int32_t duplicate = *link_at(sketch, at);
            if (duplicate >= 0 && sketch->sides[at.component] == FALLING &&
                group_sides(sketch)[at.group] == RISING) {
                const double rows = rows_of(sketch, at);
                if (rows > factor * (rows + sketch->components[duplicate].weight)) {
                    factor = rows / (rows + sketch->components[duplicate].weight);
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
        after->components[j].weight /= factors[before->sides[j]];
    }
}

/* Each duplicate that lives on takes in (direction 1) or gives up (-1) its links' rows in `source`.
 */
static double exchange_rows(const bnp_sketch *before, const bnp_sketch *source, bnp_sketch *after,
                            int32_t spent_duplicate, double direction)
{
    double log_jacobian = 0;
    for (bnp_link at = {0}; at.component < before->count; at.component++) {
        for (at.group = 0; at.group < before->n_groups; at.group++) {
            const int32_t duplicate = *link_at(before, at);
            if (duplicate >= 0 && duplicate != spent_duplicate) {
                log_jacobian +=
                    blend(&after->components[duplicate], &source->components[at.component],
                          direction * rows_of(source, at));
            }
        }
    }
    return log_jacobian;
}

/* The rows of a shared component's tight links, but for one link. */
static double other_tight_rows(const bnp_sketch *sketch, bnp_link omitted)
{
    double rows = 0;
    for (bnp_link at = {.component = omitted.component}; at.group < sketch->n_groups; at.group++) {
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

static double second_moment(const bnp_component *component, double origin)
{
    return component->variance + (component->mean - origin) * (component->mean - origin);
}

/* The standard errors of a contrast between so many rows and so many others of one shape. */
static contrast unit_contrast(const bnp_component *pooled, double rows, double others)
{
    const double first = sqrt(pooled->variance * (1 / rows + 1 / others));
    const double second = first * sqrt(2 * pooled->variance);
    return (contrast){first, second, log(first * second * rows * rows * pooled->variance)};
}

/* Gives the shared component the shape that suits the spent duplicate's group too. */
static contrast absorb_duplicate(const bnp_sketch *before, bnp_sketch *after, bnp_link spent)
{
    const bnp_component *duplicate = &before->components[*link_at(before, spent)];
    const bnp_component *rest = &before->components[spent.component];
    const double others = other_tight_rows(before, spent);
    bnp_component group = *duplicate;
    blend(&group, rest, rows_of(before, spent));
    bnp_component pooled = group;
    blend(&pooled, rest, others);
    after->components[spent.component].mean = pooled.mean;
    after->components[spent.component].variance = pooled.variance;
    const contrast unit = unit_contrast(&pooled, group.weight, others);
    return (contrast){
        (group.mean - rest->mean) / unit.first,
        (second_moment(&group, pooled.mean) - second_moment(rest, pooled.mean)) / unit.second,
        log(volume_of(duplicate) * rest->variance / group.weight) - unit.log_jacobian,
    };
}

static void displace(bnp_component *component, double first, double second)
{
    component->mean += first;
    component->variance += second - first * first;
}

/* The reverse, which puts the new duplicate in `duplicate`. Returns the log Jacobian. */
static double release_duplicate(const bnp_sketch *before, bnp_sketch *after, bnp_link released,
                                contrast gap, bnp_component *duplicate)
{
    const bnp_component *pooled = &before->components[released.component];
    bnp_component *rest = &after->components[released.component];
    const double rows = rows_of(before, released);
    const double others = other_tight_rows(before, released);
    const contrast unit = unit_contrast(pooled, rows, others);
    const double first = gap.first * unit.first / (rows + others);
    const double second = gap.second * unit.second / (rows + others);
    displace(rest, -rows * first, -rows * second);
    *duplicate = (bnp_component){bnp_own_urn(released.group), duplicate->slot, rows, pooled->mean,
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
    log_jacobian += release_duplicate(before, after, released, gap, &after->components[duplicate]);
    /* In this order, a duplicate of several components is valid on the way whenever it is at the
     * end. */
    log_jacobian += exchange_rows(before, before, after, duplicate, 1);
    log_jacobian += exchange_rows(before, after, after, duplicate, -1);
    return has_way_back(before, after, spent, released) ? log_jacobian : -INFINITY;
}
