/* Copies a chain's state into the tables of bnp_draws. */
#include <math.h>
#include <string.h>

#include "base/draws.h"
#include "mixture/chain.h"

/* Sets the scratch number of each cluster's slot to one of its rows or, by cells, of its cells. */
static void find_members(const bnp_chain *chain)
{
    const int32_t *labels = chain->partition.labels;
    int32_t *members = chain->scratch.slot_numbers;
    for (size_t i = 0; i < chain->holdings.count; i++) {
        members[chain->holdings.items[i].slot] = (int32_t)chain->holdings.items[i].cell;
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
static size_t record_atoms(const bnp_chain *chain, bnp_draws *draws)
{
    const bnp_partition *partition = &chain->partition;
    size_t n_shared = 0;
    bool has_members = false;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            const bnp_cluster *cluster = &partition->clusters[slot];
            double *row = draws->atoms + draws->n_atoms++ * draws->atom_columns;
            row[BNP_URNS_ATOM_URN] = (double)urn;
            row[BNP_ATOM_SIZE] = bnp_partition_size(partition, slot);
            row[BNP_ATOM_N_GROUPS] = (double)cluster->n_groups;
            row[BNP_ATOM_LONE_ENTRY] =
                row[BNP_ATOM_SIZE] == 1 ? lone_entry(chain, slot, &has_members) : -1;
            row[BNP_ATOM_WEIGHT] = cluster->jump;
            memcpy(row + BNP_URNS_ATOM_PARAMETERS, bnp_partition_atom(partition, slot),
                   chain->kernel->atom_size * sizeof *row);
            n_shared += cluster->n_groups > 1;
        }
    }
    return n_shared;
}

static void record_groups(const bnp_chain *chain, bnp_draws *draws)
{
    double *row = draws->groups + draws->n_draws * draws->n_groups * BNP_URNS_GROUP_COLUMNS;
    for (size_t group = 0; group < draws->n_groups; group++, row += BNP_URNS_GROUP_COLUMNS) {
        row[BNP_GROUP_N_CLUSTERS] = (double)chain->partition.groups[group].n_parts;
        row[BNP_URNS_GROUP_SHARE] = chain->urns.scales[group];
        row[BNP_URNS_GROUP_OWN_RATE] = chain->urns.rates[bnp_own_urn(group)];
    }
}

static double mass_of(const bnp_urns *urns)
{
    const bnp_process *process = &urns->process;
    if (process->family == BNP_STABLE) {
        return 1; /* it cancels from the model */
    }
    const bool fixed = process->family == BNP_GENERALIZED_GAMMA && !process->mass.learnt;
    return fixed ? process->mass.value : exp(urns->log_mass);
}

bnp_status bnp_chain_record(const bnp_chain *chain, bnp_draws *draws)
{
    const bnp_urns *urns = &chain->urns;
    const size_t n_clusters = chain->partition.occupancy.all_clusters;
    const bnp_draws_shape shape = {urns->n_groups, BNP_URNS_DRAW_BASE + chain->kernel->n_parameters,
                                   BNP_URNS_GROUP_COLUMNS,
                                   BNP_URNS_ATOM_PARAMETERS + chain->kernel->atom_size};
    BNP_TRY(bnp_draws_reserve(draws, shape, n_clusters));
    double *row = draws->draws + draws->n_draws * draws->draw_columns;
    row[BNP_DRAW_SIGMA] = urns->sigma;
    row[BNP_URNS_DRAW_Z] = urns->process.z.learnt ? exp(urns->log_z) : urns->process.z.value;
    row[BNP_DRAW_MASS] = mass_of(urns);
    row[BNP_DRAW_STRENGTH] = urns->strength;
    row[BNP_DRAW_N_CLUSTERS] = (double)n_clusters;
    row[BNP_DRAW_N_SHARED] = (double)record_atoms(chain, draws);
    row[BNP_URNS_DRAW_SHARED_RATE] = urns->rates[BNP_SHARED_URN];
    row[BNP_DRAW_SEED] = (double)((chain->draw_seed + chain->sweeps) & ((UINT64_C(1) << 53) - 1));
    memcpy(row + BNP_URNS_DRAW_BASE, chain->base, chain->kernel->n_parameters * sizeof *row);
    record_groups(chain, draws);
    draws->n_draws++;
    return BNP_OK;
}

bnp_status bnp_chain_labels(bnp_chain *chain, int32_t *labels)
{
    BNP_REQUIRE(chain && labels);
    const bnp_partition *partition = &chain->partition;
    if (bnp_chain_sweeps(chain) == 0 || chain->observations.in_cells) {
        return BNP_ERROR_ARGUMENT;
    }
    int32_t *positions = chain->scratch.slot_numbers;
    int32_t position = 0;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
            positions[slot] = position++;
        }
    }
    for (size_t row = 0; row < partition->n_rows; row++) {
        labels[row] =
            positions[partition->labels[bnp_observations_place(&chain->observations, row)]];
    }
    return BNP_OK;
}
