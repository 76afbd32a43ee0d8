#include "mixture/urns/sketch.h"

#include <math.h>
#include <string.h>

#include "mixture/urns/urns.h"

static bnp_status reserve(bnp_sketch *sketch, bnp_chain *chain, size_t count, size_t n_groups)
{
    if (count >= sketch->capacity) {
        const size_t capacity = bnp_roomy(count);
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, sketch->atoms, capacity));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, sketch->log_u, n_groups));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, sketch->shares, n_groups));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, sketch->links, capacity * n_groups));
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, sketch->sides, capacity + n_groups));
        sketch->capacity = capacity;
    }
    return BNP_OK;
}

static void read_urn(bnp_sketch *sketch, const bnp_partition *partition, size_t urn)
{
    BNP_FOR_EACH_CLUSTER (slot, partition, urn) {
        const double jump = partition->clusters[slot].jump;
        if (jump > sketch->lightest) {
            bnp_heavy_atom *atom = &sketch->atoms[sketch->count++];
            *atom = (bnp_heavy_atom){.urn = urn, .slot = slot, .weight = jump};
            partition->kernel->moments(partition->kernel, bnp_partition_atom(partition, slot),
                                       &atom->mean, &atom->variance);
        }
    }
}

bnp_status bnp_sketch_read(bnp_sketch *sketch, bnp_chain *chain, double lightest, double widest_gap)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_latent *latents = bnp_urns_of(chain)->latents;
    BNP_TRY(reserve(sketch, chain, partition->occupancy.all_clusters, partition->n_groups));
    sketch->count = 0;
    sketch->n_groups = partition->n_groups;
    sketch->lightest = lightest;
    sketch->widest_gap = widest_gap;
    read_urn(sketch, partition, BNP_SHARED_URN);
    for (size_t group = 0; group < partition->n_groups; group++) {
        read_urn(sketch, partition, bnp_own_urn(group));
        sketch->log_u[group] = latents[bnp_own_urn(group)].log_u;
        sketch->shares[group] = exp(sketch->log_u[group] - latents[BNP_SHARED_URN].log_u);
    }
    return BNP_OK;
}

void bnp_sketch_copy(bnp_sketch *target, const bnp_sketch *source)
{
    memcpy(target->atoms, source->atoms, source->count * sizeof *source->atoms);
    memcpy(target->log_u, source->log_u, source->n_groups * sizeof *source->log_u);
    memcpy(target->shares, source->shares, source->n_groups * sizeof *source->shares);
}

bool bnp_sketch_is_valid(const bnp_sketch *sketch)
{
    bool valid = true;
    for (const bnp_heavy_atom *atom = sketch->atoms; atom < sketch->atoms + sketch->count; atom++) {
        valid &= atom->weight > sketch->lightest && atom->variance > 0;
    }
    return valid;
}

/* 1/2 for means a standard deviation apart, or for variances in a ratio of 3. */
static double gap_between(const bnp_heavy_atom *first, const bnp_heavy_atom *second)
{
    const double inverse_sum = 1 / (first->variance + second->variance);
    const double distance = first->mean - second->mean;
    const double contrast = (first->variance - second->variance) * inverse_sum;
    return distance * distance * inverse_sum + 2 * contrast * contrast;
}

int32_t bnp_sketch_link_of(const bnp_sketch *sketch, size_t group, const bnp_heavy_atom *shared)
{
    if (!(sketch->shares[group] * shared->weight > sketch->lightest)) {
        return BNP_LOOSE;
    }
    int32_t duplicate = BNP_TIGHT;
    double heaviest = 0;
    for (size_t j = 0; j < sketch->count; j++) {
        const bnp_heavy_atom *own = &sketch->atoms[j];
        if (own->urn == bnp_own_urn(group) && own->weight > heaviest &&
            gap_between(own, shared) < sketch->widest_gap) {
            duplicate = (int32_t)j;
            heaviest = own->weight;
        }
    }
    return duplicate;
}

void bnp_sketch_link(bnp_sketch *sketch)
{
    int32_t *link = sketch->links;
    for (const bnp_heavy_atom *atom = sketch->atoms; atom < sketch->atoms + sketch->count; atom++) {
        for (size_t group = 0; group < sketch->n_groups; group++) {
            *link++ =
                atom->urn == BNP_SHARED_URN ? bnp_sketch_link_of(sketch, group, atom) : BNP_LOOSE;
        }
    }
}

void bnp_sketch_write(const bnp_sketch *sketch, bnp_chain *chain)
{
    bnp_partition *partition = &chain->partition;
    for (const bnp_heavy_atom *atom = sketch->atoms; atom < sketch->atoms + sketch->count; atom++) {
        chain->kernel->intervals->atom_with(atom->mean, atom->variance, chain->scratch.atoms);
        bnp_partition_set_atom(partition, atom->slot, chain->scratch.atoms, atom->weight);
        if (partition->clusters[atom->slot].owner != atom->urn) {
            bnp_partition_set_owner(partition, atom->slot, atom->urn);
        }
    }
    for (size_t group = 0; group < sketch->n_groups; group++) {
        bnp_urns_of(chain)->latents[bnp_own_urn(group)].log_u = sketch->log_u[group];
    }
    bnp_urns_rescale(bnp_urns_of(chain), 0);
    bnp_urns_refresh_weights(bnp_urns_of(chain));
    chain->work += 30 * (double)sketch->count + 100 * (double)sketch->n_groups;
}

bnp_status bnp_sketch_log_law(const bnp_sketch *sketch, bnp_chain *chain, double *log_law)
{
    const bnp_urns *urns = bnp_urns_of(chain);
    BNP_TRY(
        (chain->observations.in_cells ? bnp_persistent_gather : bnp_persistent_list)(chain, false));
    *log_law = bnp_persistent_log_likelihood(chain);
    /* An own urn's factor r^sigma is in its group's energy. */
    const double shared = urns->log_not_z + urns->levy->sigma * urns->latents[BNP_SHARED_URN].log_r;
    for (const bnp_heavy_atom *atom = sketch->atoms; atom < sketch->atoms + sketch->count; atom++) {
        const double *parameters = bnp_partition_atom(&chain->partition, atom->slot);
        *log_law += (atom->urn == BNP_SHARED_URN ? shared : urns->log_z) +
                    bnp_marking_log_intensity(&chain->marking, atom->weight) +
                    chain->kernel->log_base_density(NULL, chain->base, parameters, 1);
    }
    for (size_t group = 0; group < sketch->n_groups; group++) {
        *log_law -= bnp_persistent_group_energy(chain, group);
    }
    chain->work += 100 * (double)sketch->count;
    return BNP_OK;
}
