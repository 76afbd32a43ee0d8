/* Saves a chain between sweeps, and restores it.
 *
 * Clusters are numbered from 1 in the order of their urns' lists, since nothing that a chain does
 * depends on their slots. Counts are rebuilt, and everything that indexes memory is checked. */
#include "kernels/records.h"
#include "mixture/chain.h"

enum {
    LAYOUT = 1
};

static void archive_progress(bnp_chain *chain, bnp_archive *archive)
{
    bnp_rng_archive(&chain->rng, archive);
    bnp_wide_rng_archive(&chain->wide_rng, archive);
    bnp_archive_bytes(archive, &chain->draw_seed, sizeof chain->draw_seed);
    bnp_archive_bytes(archive, &chain->sweeps, sizeof chain->sweeps);
    bnp_archive_require(archive, chain->sweeps < UINT64_C(1) << 62);
    bnp_archive_number(archive, &chain->work, 0, 1e18); /* past it, a sweep might add nothing */
    bnp_archive_number(archive, &chain->glides_tried, 0, 1e30);
    bnp_archive_number(archive, &chain->glides_accepted, 0, chain->glides_tried);
}

static void archive_rows_in_use(bnp_chain *chain, bnp_archive *archive)
{
    bnp_observations *observations = &chain->observations;
    size_t in_cells = observations->in_cells;
    size_t halvings = observations->halvings;
    bnp_archive_count(archive, &in_cells, 0, observations->cells != NULL);
    bnp_archive_count(archive, &halvings, in_cells ? 0 : observations->row_halvings, halvings);
    observations->in_cells = in_cells;
    observations->halvings = (unsigned)halvings;
    for (size_t group = 0; group < observations->n_groups; group++) {
        chain->partition.occupancy.rows[group] =
            bnp_observations_rows(observations, group, observations->halvings);
    }
}

static void archive_base(bnp_chain *chain, bnp_archive *archive)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_archive_finite(archive, chain->base, kernel->base_size);
    bnp_archive_require(archive, bnp_base_is_sound(kernel, chain->base));
}

static bool urn_exists(const bnp_chain *chain, size_t urn)
{
    return urn == BNP_SHARED_URN ? bnp_urns_has_shared(&chain->urns)
                                 : bnp_urns_has_own(&chain->urns);
}

static void archive_cluster(bnp_chain *chain, int32_t slot, bnp_archive *archive)
{
    const bnp_kernel *kernel = chain->kernel;
    double *atom = bnp_partition_atom(&chain->partition, slot);
    bnp_archive_number(archive, &chain->partition.clusters[slot].jump, 0, 1e15);
    bnp_archive_finite(archive, atom, kernel->atom_size);
    bnp_archive_require(archive, bnp_atom_is_sound(kernel, atom));
}

/* Goes through an urn's list backwards, because a reader opens each cluster at its head. Leaves
 * each cluster's number in the scratch array by slot. */
static void write_urn(bnp_chain *chain, size_t urn, int32_t *number, bnp_archive *archive)
{
    const bnp_partition *partition = &chain->partition;
    int32_t last = BNP_NO_SLOT;
    BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
        last = slot;
    }
    for (; last != BNP_NO_SLOT; last = partition->clusters[last].previous) {
        chain->scratch.slot_numbers[last] = ++*number;
        archive_cluster(chain, last, archive);
    }
}

/* A new partition hands out its slots in order, so each slot is its cluster's number. */
static bnp_status read_urn(bnp_chain *chain, size_t urn, size_t count, bnp_archive *archive)
{
    for (; count > 0 && bnp_archive_require(archive, urn_exists(chain, urn)); count--) {
        int32_t slot;
        BNP_TRY(bnp_partition_open(&chain->partition, urn, &slot));
        archive_cluster(chain, slot, archive);
    }
    return BNP_OK;
}

static bnp_status archive_clusters(bnp_chain *chain, bnp_archive *archive)
{
    int32_t number = 0;
    for (size_t urn = 0; urn <= chain->partition.n_groups; urn++) {
        size_t count = chain->partition.occupancy.clusters[urn];
        bnp_archive_length(archive, &count, sizeof(double) * (1 + chain->kernel->atom_size));
        if (archive->reading) {
            BNP_TRY(read_urn(chain, urn, count, archive));
        } else {
            write_urn(chain, urn, &number, archive);
        }
    }
    return BNP_OK;
}

/* A cluster's number takes as few bytes as it can, as there may be millions of them. */
static void archive_slot(bnp_chain *chain, size_t group, int32_t *slot, bnp_archive *archive)
{
    const bnp_partition *partition = &chain->partition;
    const size_t n_clusters = partition->occupancy.all_clusters;
    uint32_t number = archive->reading ? 0 : (uint32_t)chain->scratch.slot_numbers[*slot];
    bnp_archive_bytes(archive, &number, 1U + (n_clusters > 0xff) + 2U * (n_clusters > 0xffff));
    if (archive->reading && bnp_archive_require(archive, number >= 1 && number <= n_clusters)) {
        const size_t urn = partition->clusters[number].urn;
        bnp_archive_require(archive, urn == BNP_SHARED_URN || urn == bnp_own_urn(group));
        *slot = (int32_t)number;
    }
}

static void archive_labels(bnp_chain *chain, bnp_archive *archive)
{
    bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    const size_t size = chain->kernel->dimension * partition->stride;
    bnp_archive_expect(archive, partition->n_rows);
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
            archive_slot(chain, group, &partition->labels[row], archive);
            for (size_t at = row; observations->lower != NULL && at < size;
                 at += partition->stride) {
                bnp_archive_number(archive, &observations->values[at], -BNP_LARGEST_VALUE,
                                   BNP_LARGEST_VALUE);
            }
        }
    }
}

static void archive_holding(bnp_chain *chain, bnp_holding *holding, size_t *group,
                            bnp_archive *archive)
{
    const size_t *starts = chain->observations.cell_starts;
    size_t cell = holding->cell;
    bnp_archive_count(archive, &cell, starts[*group], starts[chain->partition.n_groups] - 1);
    holding->cell = (uint32_t)cell;
    while (cell >= starts[*group + 1]) {
        ++*group;
    }
    archive_slot(chain, *group, &holding->slot, archive);
    bnp_archive_number(archive, &holding->rows, 1, chain->observations.cells[cell].all_rows);
    bnp_archive_require(archive, holding->rows == floor(holding->rows));
}

static bnp_status archive_holdings(bnp_chain *chain, bnp_archive *archive)
{
    size_t count = chain->holdings.count;
    size_t group = 0;
    bnp_archive_length(archive, &count, 2 * sizeof(double));
    for (size_t i = 0; i < count && archive->status == BNP_OK; i++) {
        if (archive->reading) {
            BNP_TRY(bnp_holdings_append(&chain->holdings, (bnp_holding){0}));
        }
        archive_holding(chain, &chain->holdings.items[i], &group, archive);
    }
    return BNP_OK;
}

static bnp_status archive_chain(bnp_chain *chain, bnp_archive *archive)
{
    archive_progress(chain, archive);
    archive_rows_in_use(chain, archive);
    bnp_urns_archive(&chain->urns, archive);
    archive_base(chain, archive);
    BNP_TRY(archive_clusters(chain, archive));
    if (chain->observations.in_cells) {
        return archive_holdings(chain, archive);
    }
    archive_labels(chain, archive);
    return BNP_OK;
}

/* A chain that has made no sweep is as it was created, so its state is empty. */
static bool has_swept(bnp_chain *chain, bnp_archive *archive)
{
    size_t swept = chain->sweeps > 0;
    bnp_archive_count(archive, &swept, 0, 1);
    return swept;
}

bnp_status bnp_chain_save(bnp_chain *chain, bnp_state *state)
{
    BNP_REQUIRE(chain && state);
    bnp_archive archive = bnp_archive_writer(LAYOUT);
    if (has_swept(chain, &archive)) {
        (void)archive_chain(chain, &archive); /* only a reader can fail outside the archive */
    }
    return bnp_archive_finish(&archive, state);
}

/* Sets the rows in use of each cell, and says whether they are as many as there should be. */
static bool cells_add_up(bnp_chain *chain)
{
    bnp_observations *observations = &chain->observations;
    for (size_t i = 0; i < chain->holdings.count; i++) {
        observations->cells[chain->holdings.items[i].cell].rows += chain->holdings.items[i].rows;
    }
    bool valid = true;
    for (size_t group = 0; group < observations->n_groups; group++) {
        const size_t *starts = observations->cell_starts + group;
        double rows = 0;
        for (size_t i = starts[0]; i < starts[1]; i++) {
            valid &= observations->cells[i].rows <= observations->cells[i].all_rows;
            rows += observations->cells[i].rows;
        }
        valid &= rows == (double)chain->partition.occupancy.rows[group];
    }
    return valid;
}

static bnp_status recount(bnp_chain *chain)
{
    if (!chain->observations.in_cells) {
        return bnp_partition_recount(&chain->partition);
    }
    return cells_add_up(chain) ? bnp_chain_recount_cells(chain) : BNP_ERROR_STATE;
}

bnp_status bnp_chain_restore(bnp_chain *chain, const unsigned char *bytes, size_t size)
{
    BNP_REQUIRE(chain && bnp_is_array(bytes, size));
    if (chain->sweeps > 0) {
        return BNP_ERROR_ARGUMENT;
    }
    bnp_archive archive = bnp_archive_reader(LAYOUT, bytes, size);
    if (!has_swept(chain, &archive)) {
        return bnp_archive_finish(&archive, NULL);
    }
    BNP_TRY(archive_chain(chain, &archive));
    bnp_archive_require(&archive, chain->sweeps > 0);
    BNP_TRY(bnp_archive_finish(&archive, NULL));
    BNP_TRY(recount(chain));
    bnp_chain_plan(chain);
    return bnp_chain_reserve_slots(chain);
}
