#include "mixture/urns/urns.h"

#include "base/parameter.h"

static bnp_status init(bnp_chain *chain, const bnp_model *model, size_t n_groups)
{
    bnp_urn_state *state = NULL;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, state, 1));
    chain->shared = state;
    BNP_TRY(bnp_urns_init(&state->urns, chain, &model->process, n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, state->change.listed, n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, state->change.position, n_groups));
    return BNP_ALLOCATE_IN(&chain->arena, state->slot_of, n_groups);
}

/* Under a tilt, u grows in step with the number of rows. */
static void admit_rows(bnp_chain *chain, size_t group, double growth)
{
    bnp_urns_of(chain)->latents[bnp_own_urn(group)].log_u += log(growth);
}

/* The first allocation reads these weights in place of the model's own. */
static void prepare(bnp_chain *chain, const bnp_chain_options *options)
{
    bnp_urns *urns = bnp_urns_of(chain);
    bnp_urns_rescale(urns, 0);
    if (options == NULL) {
        return;
    }
    const bool shared = bnp_chain_starts_common(chain);
    const double rate = options->start_fragmented ? 10 : 0.5;
    urns->rates[BNP_SHARED_URN] = shared ? rate : 0;
    for (size_t group = 0; group < urns->n_groups; group++) {
        urns->scales[group] = 1;
        urns->rates[bnp_own_urn(group)] = shared ? 0 : rate;
    }
}

static bool allows(const bnp_chain *chain, size_t urn)
{
    return (urn == BNP_SHARED_URN ? bnp_urns_has_shared : bnp_urns_has_own)(bnp_urns_of(chain));
}

static double weight(const bnp_chain *chain, size_t group, int32_t slot)
{
    const bnp_cluster *cluster = &chain->partition.clusters[slot];
    return bnp_urns_scale(bnp_urns_of(chain), cluster->owner, group) * cluster->jump;
}

static double weigh_split(bnp_chain *chain, const bnp_split *split, double log_ratio)
{
    const double gain = bnp_cluster_score(chain, split->sides[0]) +
                        bnp_cluster_score(chain, split->sides[1]) -
                        bnp_cluster_score(chain, split->whole);
    bnp_change *change = bnp_move_begin(chain);
    bnp_change_add_clusters(change, split->owners[1], split->direction);
    if (split->owners[0] != split->owners[1]) {
        bnp_change_share_rows(change, split->owners[1] - 1, -split->direction * split->sides[1][0]);
    }
    return bnp_move_margin(chain, split->direction * gain + log_ratio);
}

static void accept_split(bnp_chain *chain)
{
    bnp_move_accept(chain, 1);
}

/* Occupied or not, or NaN if it is too large. */
static double total_weight(const bnp_chain *chain, size_t urn)
{
    double total = bnp_urns_of(chain)->rates[urn];
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, urn) {
        total += chain->partition.clusters[slot].jump;
    }
    return total < 1e200 ? total : NAN;
}

static bool is_sound(const bnp_chain *chain)
{
    const double shared = total_weight(chain, BNP_SHARED_URN);
    bool sound = true;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        sound &= bnp_can_divide_by(total_weight(chain, bnp_own_urn(group)) +
                                   bnp_urns_of(chain)->scales[group] * shared);
    }
    return sound;
}

static void archive(bnp_chain *chain, bnp_archive *archive)
{
    bnp_urns_archive(bnp_urns_of(chain), archive);
}

static bnp_status record(const bnp_chain *chain, bnp_draw_rows rows, bnp_draws *draws)
{
    const bnp_urns *urns = bnp_urns_of(chain);
    const bnp_parameter *z = &chain->levy.process.z;
    rows.draw[BNP_URNS_DRAW_Z] = z->learnt ? exp(urns->log_z) : z->value;
    rows.draw[BNP_URNS_DRAW_SHARED_RATE] = urns->rates[BNP_SHARED_URN];
    for (size_t group = 0; group < urns->n_groups; group++, rows.groups += draws->group_columns) {
        rows.groups[BNP_URNS_GROUP_SHARE] = urns->scales[group];
        rows.groups[BNP_URNS_GROUP_OWN_RATE] = urns->rates[bnp_own_urn(group)];
    }
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (slot, &chain->partition, urn) {
            rows.atoms[BNP_URNS_ATOM_URN] = (double)urn;
            rows.atoms += draws->atom_columns;
        }
    }
    return BNP_OK;
}

static const bnp_move *const moves[] = {
    &bnp_move_impute,
    &bnp_urns_mark,
    &bnp_urns_births,
    &bnp_urns_shared_trajectory, /* reads which rows are shared, which a pivot leaves stale */
    &bnp_urns_pivot,
    &bnp_urns_trajectory,
    &bnp_urns_allocate,
    &bnp_urns_flip,
    &bnp_move_split,
    &bnp_move_split_evenly,
    &bnp_move_split_blindly,
    &bnp_urns_share,
    &bnp_urns_attach,
    &bnp_urns_change_urn,
    &bnp_urns_update_process,
    &bnp_urns_update_atoms,
    NULL,
};

static bnp_status settle_rows(bnp_chain *chain)
{
    for (size_t urn = 0; urn <= chain->partition.n_groups; urn++) {
        bnp_urns_of(chain)->rates[urn] *= 1e-12;
    }
    BNP_TRY(bnp_urns_mark_atoms(chain, bnp_chain_settings_of(chain, &bnp_urns_mark)[0]));
    return bnp_urns_allocate_rows(chain);
}

const bnp_sharing_methods bnp_urn_sharing = {
    .moves = moves,
    .last_row_move = &bnp_urns_allocate,
    .init = init,
    .admit_rows = admit_rows,
    .prepare = prepare,
    .settle_rows = settle_rows,
    .allows = allows,
    .weight = weight,
    .weigh_split = weigh_split,
    .accept_split = accept_split,
    .is_sound = is_sound,
    .archive = archive,
    .record = record,
    .draw_columns = BNP_URNS_DRAW_BASE,
    .group_columns = BNP_URNS_GROUP_COLUMNS,
    .atom_columns = BNP_URNS_ATOM_PARAMETERS,
};
