#include "mixture/urns/urns.h"

static bnp_status reserve(bnp_persistent *set, bnp_chain *chain)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_observations *observations = &chain->observations;
    const size_t count = chain->partition.occupancy.all_clusters;
    if (set->capacity == 0) {
        const size_t n_groups = observations->n_groups;
        const size_t n_cells = observations->cells ? observations->cell_starts[n_groups] : 0;
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->urn_starts, n_groups + 2));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->groups, n_groups));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->cell_expected, n_cells));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->cell_changes, n_cells));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->lines,
                                BNP_PERSISTENT_LINES * observations->grid.n_edges));
    }
    if (count >= set->capacity) {
        const size_t capacity = bnp_roomy(count);
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->slots, capacity));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->weights, capacity));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->atoms, capacity * kernel->atom_size));
        BNP_TRY(
            BNP_ALLOCATE_IN(&chain->arena, set->momenta, capacity * kernel->flow->n_coordinates));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, set->scores,
                                capacity * (1 + kernel->flow->n_coordinates)));
        set->capacity = capacity;
    }
    return BNP_OK;
}

static void gather_urn(bnp_persistent *set, bnp_chain *chain, size_t urn)
{
    const bnp_partition *partition = &chain->partition;
    size_t column = urn == BNP_SHARED_URN ? 0 : set->urn_starts[1];
    const size_t atom_size = partition->kernel->atom_size;
    BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
        if (bnp_partition_is_counted(partition, 0, slot, set->shared_alone)) {
            const size_t j = set->n_atoms++;
            set->slots[j] = slot;
            bnp_grid_place_footprint(chain, j, column++);
            set->weights[j].value = partition->clusters[slot].jump;
            memcpy(set->atoms + j * atom_size, bnp_partition_atom(partition, slot),
                   atom_size * sizeof(double));
        }
    }
    set->urn_starts[urn + 1] = set->n_atoms;
}

static double transient_shared_rows(const bnp_partition *partition, size_t group)
{
    const bnp_group *members = &partition->groups[group];
    double rows = 0;
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        if (partition->clusters[slot].owner == BNP_SHARED_URN &&
            bnp_partition_is_transient(partition, slot)) {
            rows += members->part_stats[part * partition->kernel->stats_size];
        }
    }
    return rows;
}

bnp_status bnp_persistent_list(bnp_chain *chain, bool shared_alone)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_urns *urns = bnp_urns_of(chain);
    bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    BNP_TRY(reserve(set, chain));
    BNP_TRY(bnp_grid_reserve_footprints(chain));
    set->shared_alone = shared_alone;
    set->n_counted_groups = shared_alone ? 1 : partition->n_groups;
    set->own_rate = bnp_levy_rate(urns->levy, urns->log_z, 0) *
                    (1 + urns->levy->sigma * chain->marking.count_per_rate);
    set->n_atoms = 0;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        gather_urn(set, chain, urn);
    }
    for (size_t group = 0; group < partition->n_groups; group++) {
        set->groups[group] = (bnp_persistent_group){
            .latent = urns->latents[bnp_own_urn(group)],
            .scale = shared_alone ? 1 : urns->scales[group],
            .transient_shared_rows = transient_shared_rows(partition, group),
        };
    }
    return BNP_OK;
}

bnp_status bnp_persistent_gather(bnp_chain *chain, bool shared_alone)
{
    bnp_grid_count(chain, shared_alone);
    return bnp_persistent_list(chain, shared_alone);
}
