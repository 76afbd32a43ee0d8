/* Copies a chain's state into the tables of bnp_draws. */
#include <string.h>

#include "base/draws.h"
#include "mixture/regression/regression.h"

/* Sets the scratch number of each cluster's slot to one of its rows or, by cells, of its cells. */
static void find_members(const bnp_chain *chain)
{
    const int32_t *labels = chain->partition.labels;
    int32_t *members = chain->scratch.slot_numbers;
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        members[chain->cell_counts.items[i].slot] = (int32_t)chain->cell_counts.items[i].cell;
    }
    const size_t n_rows = chain->observations.in_cells ? 0 : chain->partition.n_rows;
    for (size_t row = 0; row < n_rows; row++) {
        members[labels[row]] = (int32_t)row;
    }
}

/* The first call for a draw makes the pass over the rows. */
static double lone_entry(const bnp_chain *chain, int32_t slot, bool *has_members)
{
    const bnp_observations *observations = &chain->observations;
    if (!*has_members) {
        find_members(chain);
        *has_members = true;
    }
    const uint32_t member = (uint32_t)chain->scratch.slot_numbers[slot];
    return observations->in_cells || observations->entries == NULL ? member
                                                                   : observations->entries[member];
}

/* Returns the number of clusters that several groups share. */
static size_t record_atoms(const bnp_chain *chain, double *row, size_t columns)
{
    const bnp_partition *partition = &chain->partition;
    size_t n_shared = 0;
    bool has_members = false;
    for (size_t owner = 0; owner <= partition->n_groups; owner++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
            const bnp_cluster *cluster = &partition->clusters[slot];
            row[BNP_ATOM_SIZE] = bnp_partition_size(partition, slot);
            row[BNP_ATOM_N_GROUPS] = (double)cluster->n_groups;
            row[BNP_ATOM_LONE_ENTRY] =
                row[BNP_ATOM_SIZE] == 1 ? lone_entry(chain, slot, &has_members) : -1;
            row[BNP_ATOM_WEIGHT] = cluster->jump;
            memcpy(row + columns - chain->kernel->atom_size, bnp_partition_atom(partition, slot),
                   chain->kernel->atom_size * sizeof *row);
            n_shared += cluster->n_groups > 1;
            row += columns;
        }
    }
    return n_shared;
}

bnp_status bnp_chain_record(const bnp_chain *chain, bnp_draws *draws)
{
    const bnp_draws_shape own = bnp_sharing_columns(chain->kind, chain->kernel->dimension);
    const bnp_partition *partition = &chain->partition;
    bnp_draws_shape shape = {partition->n_groups, own.draw_columns + chain->kernel->n_parameters,
                             own.group_columns, own.atom_columns + chain->kernel->atom_size};
    if (chain->regression != NULL) {
        shape.draw_columns += chain->regression->n_shared;
        shape.group_columns += chain->regression->n_own;
    }
    BNP_TRY(bnp_draws_reserve(draws, shape, partition->occupancy.all_clusters));
    const bnp_draw_rows rows = {
        .draw = draws->draws + draws->n_draws * shape.draw_columns,
        .groups = draws->groups + draws->n_draws * shape.n_groups * shape.group_columns,
        .atoms = draws->atoms + draws->n_atoms * shape.atom_columns,
    };
    double *row = rows.draw;
    row[BNP_DRAW_N_CLUSTERS] = (double)partition->occupancy.all_clusters;
    row[BNP_DRAW_N_SHARED] = (double)record_atoms(chain, rows.atoms, shape.atom_columns);
    row[BNP_DRAW_SEED] = (double)((chain->draw_seed + chain->sweeps) & ((UINT64_C(1) << 53) - 1));
    row[BNP_DRAW_SIGMA] = chain->levy.sigma;
    row[BNP_DRAW_MASS] = bnp_levy_mass(&chain->levy);
    row[BNP_DRAW_STRENGTH] = chain->levy.strength;
    memcpy(row + own.draw_columns, chain->base, chain->kernel->n_parameters * sizeof *row);
    for (size_t group = 0; group < shape.n_groups; group++) {
        rows.groups[group * shape.group_columns + BNP_GROUP_N_CLUSTERS] =
            (double)partition->groups[group].n_parts;
    }
    if (chain->regression != NULL) {
        bnp_regression_record(chain, rows, draws);
    }
    draws->sharing = chain->kind;
    BNP_TRY(chain->sharing->record(chain, rows, draws));
    draws->n_atoms += partition->occupancy.all_clusters;
    draws->n_draws++;
    return BNP_OK;
}

bnp_status bnp_chain_labels(bnp_chain *chain, int32_t *labels)
{
    BNP_REQUIRE(chain && labels);
    const bnp_partition *partition = &chain->partition;
    BNP_REQUIRE(bnp_chain_sweeps(chain) > 0 && !chain->observations.in_cells);
    int32_t *positions = chain->scratch.slot_numbers;
    int32_t position = 0;
    for (size_t owner = 0; owner <= partition->n_groups; owner++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, owner) {
            positions[slot] = position++;
        }
    }
    for (size_t row = 0; row < partition->n_rows; row++) {
        labels[row] =
            positions[partition->labels[bnp_observations_place(&chain->observations, row)]];
    }
    return BNP_OK;
}
