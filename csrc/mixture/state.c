/* Saves a chain between sweeps, and restores it.
 *
 * Clusters are numbered from 1 in the order of their owners' lists, since nothing that a chain does
 * depends on their slots. Counts are rebuilt, and everything that indexes memory is checked.
 * A state holds the order of the rows, so it owes nothing to the way that a new chain starts. */
#include <string.h>

#include "kernels/records.h"
#include "mixture/regression/regression.h"

enum {
    OLDEST_VERSION = 1,
    VERSION = 2,
};

static void archive_progress(bnp_chain *chain, bnp_archive *archive)
{
    bnp_rng_archive(&chain->rng, archive);
    bnp_wide_rng_archive(&chain->wide_rng, archive);
    bnp_archive_bytes(archive, &chain->draw_seed, sizeof chain->draw_seed);
    bnp_archive_bytes(archive, &chain->sweeps, sizeof chain->sweeps);
    bnp_archive_require(archive, chain->sweeps < UINT64_C(1) << 62);
    bnp_archive_number(archive, &chain->work, 0, 1e18); /* past it, a sweep might add nothing */
    bnp_archive_number(archive, &chain->trajectories_tried, 0, 1e30);
    bnp_archive_number(archive, &chain->trajectories_accepted, 0, chain->trajectories_tried);
}

static void archive_rows_in_use(bnp_chain *chain, bnp_archive *archive)
{
    bnp_observations *observations = &chain->observations;
    observations->in_cells =
        bnp_archive_integer(archive, observations->in_cells, 0, observations->cells != NULL);
    const unsigned most = observations->halvings;
    observations->halvings = (unsigned)bnp_archive_integer(
        archive, most, observations->in_cells ? 0 : observations->row_halvings, most);
    for (size_t group = 0; group < observations->n_groups; group++) {
        chain->partition.occupancy.rows[group] =
            bnp_observations_rows(observations, group, observations->halvings);
    }
}

/* It takes as few bytes as it can, as there may be millions of them. */
static void archive_index(uint32_t *index, size_t most, bnp_archive *archive)
{
    bnp_archive_bytes(archive, index, 1U + (most > 0xff) + 2U * (most > 0xffff));
}

static void archive_imputed(bnp_chain *chain, size_t row, bnp_archive *archive)
{
    const bnp_observations *observations = &chain->observations;
    for (size_t c = 0; observations->lower != NULL && c < chain->kernel->dimension; c++) {
        bnp_archive_number(archive, &observations->values[c * chain->partition.stride + row],
                           -BNP_LARGEST_VALUE, BNP_LARGEST_VALUE);
    }
}

static void archive_order(bnp_chain *chain, size_t group, bnp_row_order *order,
                          bnp_archive *archive)
{
    const bnp_observations *observations = &chain->observations;
    const size_t *entries = observations->cell_starts + group;
    const size_t first = chain->partition.groups[group].first_row;
    const size_t count = bnp_observations_rows(observations, group, observations->row_halvings);
    bnp_archive_integer(archive, count, count, count);
    uint8_t *is_taken = memset(chain->scratch.flags + first, 0, count);
    for (size_t row = first; row < first + count; row++) {
        uint32_t place = archive->reading ? 0 : order->places[row] - (uint32_t)first;
        archive_index(&place, count, archive);
        if (bnp_archive_require(archive, place < count && !is_taken[place])) {
            is_taken[place] = true;
            order->places[row] = (uint32_t)first + place;
        }
        if (observations->cells != NULL) { /* the rows are then a random subsample */
            order->entries[row] = (uint32_t)bnp_archive_integer(archive, order->entries[row],
                                                                entries[0], entries[1] - 1);
        }
    }
}

static bnp_status archive_shuffle(bnp_chain *chain, bnp_arena *arena, bnp_archive *archive)
{
    bnp_observations *observations = &chain->observations;
    const size_t n_rows = chain->partition.n_rows;
    bnp_row_order order = {0};
    BNP_TRY(BNP_ALLOCATE_IN(arena, order.places, n_rows));
    BNP_TRY(BNP_ALLOCATE_IN(arena, order.entries, n_rows));
    BNP_TRY(BNP_ALLOCATE_IN(arena, order.spare, archive->reading ? n_rows : 0));
    for (size_t row = 0; row < n_rows; row++) {
        order.places[row] = observations->places[row];
        order.entries[row] = observations->entries[observations->places[row]];
    }
    if (archive->layout == 1) {
        bnp_archive_require(archive, bnp_chain_order_of_version_1(chain, &order));
    }
    for (size_t group = 0; archive->layout > 1 && group < observations->n_groups; group++) {
        archive_order(chain, group, &order, archive);
    }
    if (archive->reading && archive->status == BNP_OK) {
        bnp_observations_reorder(observations, &chain->partition, &order);
    }
    return BNP_OK;
}

/* Their order, and the first values of those that are not yet in use. */
static bnp_status archive_rows(bnp_chain *chain, bnp_archive *archive)
{
    const bnp_observations *observations = &chain->observations;
    const bnp_partition *partition = &chain->partition;
    if (observations->in_cells) {
        return BNP_OK;
    }
    bnp_arena arena = {0};
    const bnp_status status =
        observations->places != NULL ? archive_shuffle(chain, &arena, archive) : BNP_OK;
    bnp_arena_free(&arena);
    for (size_t group = 0; archive->layout > 1 && group < partition->n_groups; group++) {
        const size_t count = bnp_observations_rows(observations, group, observations->row_halvings);
        const size_t in_use = partition->occupancy.rows[group];
        for (size_t row = bnp_archive_integer(archive, in_use, in_use, in_use); row < count;
             row++) {
            archive_imputed(chain, partition->groups[group].first_row + row, archive);
        }
    }
    return status;
}

static void archive_base(bnp_chain *chain, bnp_archive *archive)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_archive_finite(archive, chain->base, kernel->base_size);
    bnp_archive_require(archive, bnp_base_is_sound(kernel, chain->base));
}

static void archive_cluster(bnp_chain *chain, int32_t slot, bnp_archive *archive)
{
    const bnp_kernel *kernel = chain->kernel;
    double *atom = bnp_partition_atom(&chain->partition, slot);
    bnp_archive_number(archive, &chain->partition.clusters[slot].jump, 0, 1e15);
    bnp_archive_finite(archive, atom, kernel->atom_size);
    bnp_archive_require(archive, bnp_atom_is_sound(kernel, atom));
}

/* Goes through an owner's list backwards, because a reader opens each cluster at its head. Leaves
 * each cluster's number in the scratch array by slot. */
static void write_clusters(bnp_chain *chain, size_t owner, int32_t *number, bnp_archive *archive)
{
    const bnp_partition *partition = &chain->partition;
    int32_t last = BNP_NO_SLOT;
    BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
        last = slot;
    }
    for (; last != BNP_NO_SLOT; last = partition->clusters[last].previous) {
        chain->scratch.slot_numbers[last] = ++*number;
        archive_cluster(chain, last, archive);
    }
}

/* A new partition hands out its slots in order, so each slot is its cluster's number. */
static bnp_status read_clusters(bnp_chain *chain, size_t owner, size_t count, bnp_archive *archive)
{
    for (; count > 0 && bnp_archive_require(archive, chain->sharing->allows(chain, owner));
         count--) {
        int32_t slot;
        BNP_TRY(bnp_partition_open(&chain->partition, owner, &slot));
        archive_cluster(chain, slot, archive);
    }
    return BNP_OK;
}

static bnp_status archive_clusters(bnp_chain *chain, bnp_archive *archive)
{
    int32_t number = 0;
    for (size_t owner = 0; owner <= chain->partition.n_groups; owner++) {
        size_t count = chain->partition.occupancy.clusters[owner];
        bnp_archive_length(archive, &count, sizeof(double) * (1 + chain->kernel->atom_size));
        if (archive->reading) {
            BNP_TRY(read_clusters(chain, owner, count, archive));
        } else {
            write_clusters(chain, owner, &number, archive);
        }
    }
    return BNP_OK;
}

static void archive_slot(bnp_chain *chain, size_t group, int32_t *slot, bnp_archive *archive)
{
    const bnp_partition *partition = &chain->partition;
    const size_t n_clusters = partition->occupancy.all_clusters;
    uint32_t number = archive->reading ? 0 : (uint32_t)chain->scratch.slot_numbers[*slot];
    archive_index(&number, n_clusters, archive);
    if (archive->reading && bnp_archive_require(archive, number >= 1 && number <= n_clusters)) {
        const size_t owner = partition->clusters[number].owner;
        bnp_archive_require(archive, owner == BNP_COMMON || owner == bnp_owner_of(group));
        *slot = (int32_t)number;
    }
}

static void archive_labels(bnp_chain *chain, bnp_archive *archive)
{
    bnp_partition *partition = &chain->partition;
    bnp_archive_expect(archive, partition->n_rows);
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t first = partition->groups[group].first_row;
        for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
            archive_slot(chain, group, &partition->labels[row], archive);
            archive_imputed(chain, row, archive);
        }
    }
}

static void archive_cell_count(bnp_chain *chain, bnp_cell_count *item, size_t *group,
                               bnp_archive *archive)
{
    const size_t *starts = chain->observations.cell_starts;
    const size_t cell = bnp_archive_integer(archive, item->cell, starts[*group],
                                            starts[chain->partition.n_groups] - 1);
    item->cell = (uint32_t)cell;
    while (cell >= starts[*group + 1]) {
        ++*group;
    }
    archive_slot(chain, *group, &item->slot, archive);
    bnp_archive_number(archive, &item->rows, 1, chain->observations.cells[cell].all_rows);
    bnp_archive_require(archive, item->rows == floor(item->rows));
}

static bnp_status archive_cell_counts(bnp_chain *chain, bnp_archive *archive)
{
    size_t count = chain->cell_counts.count;
    size_t group = 0;
    bnp_archive_length(archive, &count, 2 * sizeof(double));
    for (size_t i = 0; i < count && archive->status == BNP_OK; i++) {
        if (archive->reading) {
            BNP_TRY(BNP_APPEND(&chain->arena, chain->cell_counts, (bnp_cell_count){0}));
        }
        archive_cell_count(chain, &chain->cell_counts.items[i], &group, archive);
    }
    return BNP_OK;
}

/* Sets the rows in use of each cell, and says whether they are as many as there should be. */
static bool cells_add_up(bnp_chain *chain)
{
    bnp_observations *observations = &chain->observations;
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        observations->cells[chain->cell_counts.items[i].cell].rows +=
            chain->cell_counts.items[i].rows;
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

static bnp_status archive_chain(bnp_chain *chain, bnp_archive *archive)
{
    archive_progress(chain, archive);
    archive_rows_in_use(chain, archive);
    BNP_TRY(archive_rows(chain, archive));
    chain->sharing->archive(chain, archive);
    archive_base(chain, archive);
    if (chain->regression != NULL) {
        bnp_regression_archive(chain, archive);
    }
    BNP_TRY(archive_clusters(chain, archive));
    if (chain->observations.in_cells) {
        BNP_TRY(archive_cell_counts(chain, archive));
    } else {
        archive_labels(chain, archive);
    }
    if (archive->reading) {
        BNP_TRY(archive->status);
        BNP_TRY(recount(chain));
    }
    const bnp_sharing_methods *sharing = chain->sharing;
    return sharing->archive_parts == NULL ? BNP_OK : sharing->archive_parts(chain, archive);
}

/* A chain that has made no sweep is as it was created, so its state is empty. */
static bool has_swept(bnp_chain *chain, bnp_archive *archive)
{
    return bnp_archive_integer(archive, chain->sweeps > 0, 0, 1);
}

bnp_status bnp_chain_save(bnp_chain *chain, bnp_state *state)
{
    BNP_REQUIRE(chain && state);
    bnp_archive archive = bnp_archive_writer(VERSION);
    if (has_swept(chain, &archive)) {
        const bnp_status status = archive_chain(chain, &archive);
        archive.status = status == BNP_OK ? archive.status : status;
    }
    return bnp_archive_finish(&archive, state);
}

bnp_status bnp_chain_restore(bnp_chain *chain, const unsigned char *bytes, size_t size)
{
    BNP_REQUIRE(chain && bnp_is_array(bytes, size));
    BNP_REQUIRE(chain->sweeps == 0);
    bnp_archive archive = bnp_archive_reader(OLDEST_VERSION, VERSION, bytes, size);
    if (!has_swept(chain, &archive)) {
        return bnp_archive_finish(&archive, NULL);
    }
    BNP_TRY(archive_chain(chain, &archive));
    bnp_archive_require(&archive, chain->sweeps > 0);
    BNP_TRY(bnp_archive_finish(&archive, NULL));
    bnp_chain_plan(chain);
    return bnp_chain_reserve_slots(chain);
}
