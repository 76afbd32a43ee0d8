/* Ends a sweep with the base measure, the drift's spread and the parts' versions.
 *
 * With exact values, that spread moves with the drifts integrated out, and they are then drawn.
 * With only cells, the versions move along trajectories, and the spread moves given them. */
#include "mixture/hierarchy/hierarchy.h"

static void add_evidence(bnp_chain *chain, size_t group, size_t part, bnp_evidence *evidence)
{
    const bnp_kernel *kernel = chain->kernel;
    const int32_t slot = chain->partition.groups[group].part_slots[part];
    const double *stats = bnp_part_stats(chain, group, part);
    const double noise = bnp_hierarchy_has_values(chain) ? 1 / stats[0] : 0;
    if (!bnp_hierarchy_has_values(chain)) { /* one row at the version's mean, with no noise */
        double mean;
        double variance;
        kernel->moments(kernel, bnp_hierarchy_version(chain, group, slot), &mean, &variance);
        double *row = bnp_move_copy_stats(chain, 0, bnp_partition_empty_stats(&chain->partition));
        kernel->tally(kernel, (bnp_rows){&mean, 1, 1}, &(int32_t){0}, row);
        stats = row;
    }
    bnp_evidence_add(evidence, (double)kernel->dimension, noise,
                     kernel->versions->distance(kernel, bnp_partition_atom(&chain->partition, slot),
                                                stats, bnp_hierarchy_map(chain, group)));
}

static bnp_status update_drift(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    bnp_evidence evidence;
    BNP_TRY(bnp_evidence_begin(chain, bnp_partition_n_parts(&chain->partition), &evidence));
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        for (size_t part = 0; part < chain->partition.groups[group].n_parts; part++) {
            add_evidence(chain, group, part, &evidence);
        }
    }
    state->drift = bnp_scale_update(chain, &state->priors.drift, &evidence, state->drift);
    return BNP_OK;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_partition *partition = &chain->partition;
    bnp_chain_update_base(chain);
    if (bnp_hierarchy_of(chain)->priors.drift.parameter.learnt) {
        BNP_TRY(update_drift(chain));
    }
    /* Without drift, a version follows from its atom, and this keeps rounding from parting them. */
    const bool redraws = bnp_hierarchy_has_values(chain) || bnp_hierarchy_of(chain)->drift == 0;
    for (size_t group = 0; redraws && group < partition->n_groups; group++) {
        const bnp_group *members = &partition->groups[group];
        for (size_t part = 0; part < members->n_parts; part++) {
            const int32_t slot = members->part_slots[part];
            kernel->versions->draw_version(kernel, bnp_partition_atom(partition, slot),
                                           bnp_part_stats(chain, group, part),
                                           bnp_hierarchy_map(chain, group), &chain->rng,
                                           bnp_hierarchy_version(chain, group, slot));
        }
        chain->work += 0.2 * kernel->cluster_cost * (double)members->n_parts;
    }
    return BNP_OK;
}

const bnp_move bnp_hierarchy_versions = {.run = run};
