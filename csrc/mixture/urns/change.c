#include "mixture/urns/change.h"

#include "base/special.h"
#include "random/slice.h"
#include "random/variates.h"

void bnp_change_clear(bnp_change *change)
{
    change->n_listed = 0;
    change->totals = (bnp_urn_counts){0};
}

static bool is_listed(const bnp_change *change, size_t group)
{
    const size_t position = change->position[group];
    return position < change->n_listed && change->listed[position].group == group;
}

static bnp_group_change *list_group(bnp_change *change, size_t group)
{
    if (!is_listed(change, group)) {
        change->position[group] = change->n_listed;
        change->listed[change->n_listed++] = (bnp_group_change){.group = group};
    }
    return &change->listed[change->position[group]];
}

void bnp_change_add_clusters(bnp_change *change, size_t urn, double count)
{
    if (urn == BNP_SHARED_URN) {
        change->totals.shared_clusters += count;
    } else {
        change->totals.own_clusters += count;
        list_group(change, urn - 1)->own_clusters += count;
    }
}

void bnp_change_share_rows(bnp_change *change, size_t group, double count)
{
    change->totals.shared_rows += count;
    list_group(change, group)->shared_rows += count;
}

/* The sums of u and psi over the groups that are not listed. */
typedef struct {
    double log_u, psi;
} latent_sums;

static latent_sums sum_unlisted(const bnp_change *change)
{
    const bnp_urns *urns = change->urns;
    const double log_total = urns->latents[BNP_SHARED_URN].log_u;
    double listed_share = 0;
    double listed_psi = 0;
    for (size_t i = 0; i < change->n_listed; i++) {
        const bnp_latent *own = &urns->latents[bnp_own_urn(change->listed[i].group)];
        listed_share += exp(own->log_u - log_total);
        listed_psi += own->psi;
    }
    if (listed_share < 0.5 && urns->n_groups > change->n_listed + 1) {
        return (latent_sums){log_total + log(1 - listed_share), urns->own_psi - listed_psi};
    }
    /* Subtraction would cancel. Few groups can be this large, so the loop is rarely long. */
    latent_sums sums = {-INFINITY, 0};
    for (size_t group = 0; group < urns->n_groups; group++) {
        if (!is_listed(change, group)) {
            const bnp_latent *own = &urns->latents[bnp_own_urn(group)];
            sums.log_u = sums.log_u == -INFINITY ? own->log_u : bnp_log_add(sums.log_u, own->log_u);
            sums.psi += own->psi;
        }
    }
    return sums;
}

/* A group's or several groups' parameter in the Dirichlet proposal. A tilt keeps u away from 0. */
static double concentration(const bnp_change *change, bnp_urn_counts counts)
{
    const bnp_levy *levy = change->urns->levy;
    const double exponent = counts.shared_rows + levy->sigma * counts.own_clusters;
    return levy->tilted && exponent < 1 ? 1 : exponent;
}

/* A group's counts before the change (applied = 0) or after it (applied = 1). */
static bnp_urn_counts group_counts(const bnp_change *change, const bnp_group_change *entry,
                                   double applied)
{
    return (bnp_urn_counts){
        .shared_rows =
            (double)change->occupancy->common_rows[entry->group] + applied * entry->shared_rows,
        .own_clusters = (double)change->occupancy->clusters[bnp_own_urn(entry->group)] +
                        applied * entry->own_clusters,
    };
}

static bnp_urn_counts total_counts(const bnp_change *change, double applied)
{
    bnp_urn_counts totals = bnp_occupancy_totals(change->occupancy);
    totals.shared_rows += applied * change->totals.shared_rows;
    totals.shared_clusters += applied * change->totals.shared_clusters;
    totals.own_clusters += applied * change->totals.own_clusters;
    return totals;
}

static double group_term(const bnp_change *change, const bnp_group_change *entry,
                         const bnp_latent *latent, double applied)
{
    const bnp_urn_counts counts = group_counts(change, entry, applied);
    return bnp_urns_group_term(change->urns, latent, (double)change->occupancy->rows[entry->group],
                               counts.shared_rows, counts.own_clusters);
}

/* The redrawn groups are all the listed ones but `held`; the rest act as one pooled group. */
typedef struct {
    size_t held; /* a position in the list, or past its end */
    latent_sums pooled;
} redraw_plan;

/* Some u must stay fixed to set the scale. With few groups, which one matters, so take turns. */
static redraw_plan plan_redraw(bnp_change *change, bnp_rng *rng)
{
    const bnp_urns *urns = change->urns;
    if (urns->n_groups >= change->n_listed + 2) {
        return (redraw_plan){change->n_listed, sum_unlisted(change)};
    }
    for (size_t group = 0; group < urns->n_groups; group++) {
        list_group(change, group);
    }
    const size_t group = bnp_rng_index(rng, urns->n_groups);
    const bnp_latent *held = &urns->latents[bnp_own_urn(group)];
    return (redraw_plan){change->position[group], {held->log_u, held->psi}};
}

static double pooled_concentration(const bnp_change *change, size_t held, double applied)
{
    bnp_urn_counts pooled = total_counts(change, applied);
    for (size_t i = 0; i < change->n_listed; i++) {
        if (i != held) {
            const bnp_urn_counts counts = group_counts(change, &change->listed[i], applied);
            pooled.shared_rows -= counts.shared_rows;
            pooled.own_clusters -= counts.own_clusters;
        }
    }
    return concentration(change, pooled);
}

static void redraw_latents(bnp_change *change, const redraw_plan *plan, bnp_rng *rng)
{
    const double pooled = pooled_concentration(change, plan->held, 1);
    const double log_unit = plan->pooled.log_u - bnp_random_log_gamma(rng, pooled);
    double log_total = plan->pooled.log_u;
    change->own_psi = plan->pooled.psi;
    for (size_t i = 0; i < change->n_listed; i++) {
        bnp_group_change *entry = &change->listed[i];
        if (i != plan->held) {
            const double shape = concentration(change, group_counts(change, entry, 1));
            entry->latent =
                bnp_levy_latent(change->urns->levy, log_unit + bnp_random_log_gamma(rng, shape));
            log_total = bnp_log_add(log_total, entry->latent.log_u);
            change->own_psi += entry->latent.psi;
        }
    }
    change->shared = bnp_levy_latent(change->urns->levy, log_total);
}

/* The density in log u of proposing the new latents (applied = 1) or the present ones (0). */
static double log_redraw_density(const bnp_change *change, const redraw_plan *plan, double applied)
{
    const double log_total =
        (applied != 0 ? change->shared : change->urns->latents[BNP_SHARED_URN]).log_u;
    double all_shapes = pooled_concentration(change, plan->held, applied);
    double density = all_shapes * (plan->pooled.log_u - log_total) - bnp_log_gamma(all_shapes);
    for (size_t i = 0; i < change->n_listed; i++) {
        const bnp_group_change *entry = &change->listed[i];
        if (i != plan->held) {
            const double shape = concentration(change, group_counts(change, entry, applied));
            const double log_u =
                (applied != 0 ? entry->latent : change->urns->latents[bnp_own_urn(entry->group)])
                    .log_u;
            density += shape * (log_u - log_total) - bnp_log_gamma(shape);
            all_shapes += shape;
        }
    }
    return density + bnp_log_gamma(all_shapes);
}

static bool rows_change_urn(const bnp_change *change)
{
    for (size_t i = 0; i < change->n_listed; i++) {
        if (change->listed[i].shared_rows != 0) {
            return true;
        }
    }
    return false;
}

static void keep_latents(bnp_change *change)
{
    const bnp_urns *urns = change->urns;
    change->shared = urns->latents[BNP_SHARED_URN];
    change->own_psi = urns->own_psi;
    for (size_t i = 0; i < change->n_listed; i++) {
        change->listed[i].latent = urns->latents[bnp_own_urn(change->listed[i].group)];
    }
}

double bnp_change_propose(bnp_change *change, bnp_rng *rng)
{
    const bnp_urns *urns = change->urns;
    double log_ratio = 0;
    if (urns->n_groups > 1 && rows_change_urn(change)) {
        const redraw_plan plan = plan_redraw(change, rng);
        keep_latents(change);
        redraw_latents(change, &plan, rng);
        log_ratio = log_redraw_density(change, &plan, 0) - log_redraw_density(change, &plan, 1);
    } else {
        keep_latents(change);
    }
    for (size_t i = 0; i < change->n_listed; i++) {
        const bnp_group_change *entry = &change->listed[i];
        const bnp_latent *present = &urns->latents[bnp_own_urn(entry->group)];
        log_ratio +=
            group_term(change, entry, &entry->latent, 1) - group_term(change, entry, present, 0);
    }
    return log_ratio +
           bnp_urns_common_term(urns, &change->shared, change->own_psi, total_counts(change, 1)) -
           bnp_urns_common_term(urns, &urns->latents[BNP_SHARED_URN], urns->own_psi,
                                total_counts(change, 0));
}

void bnp_change_accept(const bnp_change *change)
{
    bnp_urns *urns = change->urns;
    for (size_t i = 0; i < change->n_listed; i++) {
        urns->latents[bnp_own_urn(change->listed[i].group)] = change->listed[i].latent;
    }
    urns->latents[BNP_SHARED_URN] = change->shared;
    urns->own_psi = change->own_psi;
}

typedef struct {
    bnp_change *change;
    latent_sums others;
} one_latent;

static double log_law_of_one_latent(void *context, double log_u)
{
    const one_latent *target = context;
    bnp_change *change = target->change;
    const bnp_urns *urns = change->urns;
    bnp_group_change *entry = &change->listed[0];
    entry->latent = bnp_levy_latent(urns->levy, log_u);
    change->shared = bnp_levy_latent(urns->levy, bnp_log_add(log_u, target->others.log_u));
    change->own_psi = target->others.psi + entry->latent.psi;
    return group_term(change, entry, &entry->latent, 0) +
           bnp_urns_common_term(urns, &change->shared, change->own_psi,
                                bnp_occupancy_totals(change->occupancy));
}

/* Close to the variance of the log of a Gamma variate. */
static double log_gamma_variance(double shape)
{
    return (1 + shape) / (shape * shape);
}

void bnp_change_update_latent(bnp_change *change, size_t group, bnp_rng *rng)
{
    bnp_change_clear(change);
    const bnp_urn_counts counts = group_counts(change, list_group(change, group), 0);
    const double variance = log_gamma_variance(concentration(change, counts)) +
                            log_gamma_variance(pooled_concentration(change, 1, 0));
    one_latent target = {change, sum_unlisted(change)};
    bnp_slice_step(rng, log_law_of_one_latent, &target,
                   change->urns->latents[bnp_own_urn(group)].log_u, 2 * sqrt(variance));
    bnp_change_accept(change);
}
