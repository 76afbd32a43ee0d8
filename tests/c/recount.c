#include "recount.h"

#include <math.h>

#include "harness.h"
#include "mixture/hierarchy/hierarchy.h"

enum {
    MOST_COLUMNS = 9,
    MOST_STATS = 176, /* of the multivariate family with that many */
};

/* Far above the rounding that a few hundred updates gather, and far below any missed update. */
static double tolerance_around(double expected)
{
    return 1e-9 * (1 + fabs(expected));
}

#define CHECK_CACHED(cached, fresh) CHECK_NEAR(cached, fresh, tolerance_around(fresh))

static size_t tally_labelled_rows(const bnp_partition *partition, size_t group, int32_t slot,
                                  double *stats)
{
    const int32_t only_record = 0;
    const size_t first = partition->groups[group].first_row;
    size_t count = 0;
    for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
        if (partition->labels[row] == slot) {
            partition->kernel->tally(partition->kernel, bnp_partition_rows(partition, row, 1),
                                     &only_record, stats);
            count++;
        }
    }
    return count;
}

static size_t count_held_rows(const bnp_chain *chain, size_t group, int32_t slot, double *stats)
{
    const size_t *starts = chain->observations.cell_starts;
    double rows = 0;
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        const bnp_cell_count *held = &chain->cell_counts.items[i];
        if (held->slot == slot && held->cell >= starts[group] && held->cell < starts[group + 1]) {
            rows += held->rows;
        }
    }
    stats[0] += rows;
    return (size_t)rows;
}

/* Adds a group's rows in a cluster to `stats`, and returns their number. */
static size_t tally_part(const bnp_chain *chain, size_t group, int32_t slot, double *stats)
{
    return chain->observations.in_cells
               ? count_held_rows(chain, group, slot, stats)
               : tally_labelled_rows(&chain->partition, group, slot, stats);
}

/* Equal statistics may have different pivots, so compare what they imply. */
static void check_stats(const bnp_chain *chain, const double *cached, const double *fresh)
{
    CHECK(cached[0] == fresh[0]);
    if (!chain->observations.in_cells) { /* by cells, the exact values are not kept */
        CHECK_CACHED(chain->kernel->log_marginal(chain->kernel, chain->base, cached),
                     chain->kernel->log_marginal(chain->kernel, chain->base, fresh));
    }
}

static void check_cluster(const bnp_chain *chain, int32_t slot)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_cluster *cluster = &partition->clusters[slot];
    double fresh[MOST_STATS] = {0};
    size_t n_groups = 0;
    size_t group_sum = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        if (tally_part(chain, group, slot, fresh) > 0) {
            CHECK(cluster->owner == BNP_SHARED_URN || cluster->owner == bnp_own_urn(group));
            n_groups++;
            group_sum += group;
        }
    }
    CHECK(n_groups > 0 && cluster->n_groups == n_groups);
    CHECK(cluster->group_sum == group_sum);
    check_stats(chain, bnp_partition_stats(partition, slot), fresh);
}

/* Returns the number of rows in the urn. */
static size_t check_urn(const bnp_chain *chain, size_t urn)
{
    const bnp_partition *partition = &chain->partition;
    int32_t previous = BNP_NO_SLOT;
    size_t n_clusters = 0;
    size_t n_rows = 0;
    BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
        CHECK(partition->clusters[slot].owner == urn);
        CHECK(partition->clusters[slot].previous == previous);
        check_cluster(chain, slot);
        previous = slot;
        n_clusters++;
        n_rows += (size_t)bnp_partition_size(partition, slot);
    }
    CHECK(partition->occupancy.clusters[urn] == n_clusters);
    CHECK(n_clusters == 0 || chain->sharing->allows(chain, urn));
    CHECK(urn != BNP_SHARED_URN || partition->occupancy.all_common_rows == n_rows);
    return n_rows;
}

static void check_parts(const bnp_chain *chain, size_t group)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_group *members = &partition->groups[group];
    size_t n_rows = 0;
    size_t shared_rows = 0;
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        const double *cached = members->part_stats + part * chain->kernel->stats_size;
        double fresh[MOST_STATS] = {0};
        const size_t count = tally_part(chain, group, slot, fresh);
        CHECK(count > 0 && bnp_partition_part(partition, group, slot) == cached);
        check_stats(chain, cached, fresh);
        n_rows += count;
        shared_rows += partition->clusters[slot].owner == BNP_SHARED_URN ? count : 0;
    }
    CHECK(partition->occupancy.rows[group] == n_rows);
    CHECK(partition->occupancy.common_rows[group] == shared_rows);
}

static void check_slots(const bnp_partition *partition)
{
    size_t n_free = 0;
    for (int32_t slot = partition->free_head; slot != BNP_NO_SLOT && n_free < partition->capacity;
         slot = partition->clusters[slot].next) {
        n_free++;
    }
    CHECK(1 + n_free + partition->occupancy.all_clusters == partition->capacity);
    CHECK(bnp_partition_empty_stats(partition)[0] == 0);
    for (size_t i = 0; i < partition->capacity * partition->kernel->stats_size; i++) {
        CHECK(partition->tallies[i] == 0);
    }
}

static void check_partition(const bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    size_t rows_in_groups = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        check_parts(chain, group);
        rows_in_groups += partition->occupancy.rows[group];
    }
    size_t rows_in_urns = 0;
    size_t n_clusters = 0;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        rows_in_urns += check_urn(chain, urn);
        n_clusters += partition->occupancy.clusters[urn];
    }
    CHECK(rows_in_urns == rows_in_groups);
    CHECK(partition->occupancy.all_clusters == n_clusters);
    check_slots(partition);
}

static void check_latents(const bnp_urns *urns)
{
    const double log_total = urns->latents[BNP_SHARED_URN].log_u;
    double shares = 0;
    double own_psi = 0;
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        const bnp_latent *cached = &urns->latents[urn];
        const bnp_latent fresh = bnp_levy_latent(urns->levy, cached->log_u);
        CHECK(isfinite(cached->log_u) && isfinite(cached->psi));
        CHECK_CACHED(cached->log_r, fresh.log_r);
        CHECK_CACHED(cached->psi, fresh.psi);
        if (urn != BNP_SHARED_URN) {
            shares += exp(cached->log_u - log_total);
            own_psi += fresh.psi;
        }
    }
    CHECK_CACHED(shares, 1);
    CHECK_CACHED(urns->own_psi, own_psi);
}

void check_caches(const bnp_chain *chain)
{
    CHECK(chain->kernel->stats_size <= MOST_STATS);
    check_partition(chain);
    if (chain->kind == BNP_URNS) {
        check_latents(bnp_urns_of(chain));
    }
}

void check_urn_weights(const bnp_urns *urns)
{
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        const double log_z = urn == BNP_SHARED_URN ? urns->log_not_z : urns->log_z;
        const double log_r = urns->levy->log_tilt + urns->latents[urn].log_r;
        CHECK(isfinite(urns->rates[urn]));
        CHECK_CACHED(urns->rates[urn],
                     exp(urns->levy->log_mass + log_z + urns->levy->sigma * log_r));
    }
    for (size_t group = 0; group < urns->n_groups; group++) {
        const double log_r = urns->latents[bnp_own_urn(group)].log_r;
        CHECK_CACHED(urns->scales[group], exp(log_r - urns->latents[BNP_SHARED_URN].log_r));
    }
    CHECK_CACHED(exp(urns->log_z) + exp(urns->log_not_z), 1);
}

static void check_atoms(const bnp_partition *partition)
{
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            CHECK(partition->clusters[slot].jump >= 0);
            for (size_t i = 0; i < partition->kernel->atom_size; i++) {
                CHECK(isfinite(bnp_partition_atom(partition, slot)[i]));
            }
        }
    }
}

/* It has its atom's variances, stretched. Only drift moves its mean from where the map puts it. */
static void check_version(const bnp_chain *chain, size_t group, int32_t slot)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_group_map map = bnp_hierarchy_map(chain, group);
    double means[2][MOST_COLUMNS];
    double variances[2][MOST_COLUMNS];
    kernel->moments(kernel, bnp_partition_atom(&chain->partition, slot), means[0], variances[0]);
    kernel->moments(kernel, bnp_hierarchy_version(chain, group, slot), means[1], variances[1]);
    for (size_t c = 0; c < kernel->dimension; c++) {
        const double stretch = map.stretches[c];
        CHECK_CACHED(variances[1][c] / (stretch * stretch * variances[0][c]), 1);
        if (map.drift2 == 0) {
            CHECK_CACHED(means[1][c], map.shifts[c] + stretch * means[0][c]);
        }
    }
}

static void check_versions(const bnp_chain *chain)
{
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const bnp_group *members = &chain->partition.groups[group];
        for (size_t part = 0; part < members->n_parts; part++) {
            check_version(chain, group, members->part_slots[part]);
        }
    }
}

static void check_imputed_values(const bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    for (size_t row = 0; observations->lower != NULL && row < chain->partition.n_rows; row++) {
        const double value = chain->partition.values[row];
        CHECK(observations->lower[row] <= value && value <= observations->upper[row]);
    }
}

static void check_cell_counts(const bnp_chain *chain)
{
    const bnp_observations *observations = &chain->observations;
    const size_t n_cells = observations->cell_starts[observations->n_groups];
    double *rows = NEW(double, n_cells);
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        const bnp_cell_count *held = &chain->cell_counts.items[i];
        CHECK(held->rows >= 1 && held->rows == floor(held->rows));
        rows[held->cell] += held->rows;
    }
    for (size_t i = 0; i < n_cells; i++) {
        const bnp_cell *cell = &observations->cells[i];
        CHECK(rows[i] == cell->rows && cell->rows <= cell->all_rows);
        CHECK(bnp_chain_sweeps(chain) == 0 || cell->rows == cell->all_rows);
    }
}

void check_swept_state(const bnp_chain *chain)
{
    check_caches(chain);
    if (chain->kind == BNP_URNS) {
        check_urn_weights(bnp_urns_of(chain));
    } else {
        check_versions(chain);
    }
    check_atoms(&chain->partition);
    (chain->observations.in_cells ? check_cell_counts : check_imputed_values)(chain);
}
