#include "mixture/urns/urns.h"

#include "base/parameter.h"

static bnp_status init(bnp_chain *chain, const bnp_model *model, size_t n_groups)
{
    BNP_ENSURE(bnp_process_is_valid(&model->process), BNP_ERROR_MODEL);
    const double z = bnp_random_start(&chain->rng, &model->process.z, 0.05, 0.95);
    chain->levy = bnp_levy_start(&model->process, &chain->rng);
    bnp_urn_state *state = NULL;
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, state, 1));
    chain->shared = state;
    bnp_urns *urns = &state->urns;
    *urns = (bnp_urns){&chain->levy, n_groups, .log_z = log(z), .log_not_z = log1p(-z)};
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, urns->latents, n_groups + 1));
    for (size_t group = 0; group < n_groups; group++) {
        urns->latents[bnp_own_urn(group)].log_u = bnp_levy_first_log_u(urns->levy);
    }
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, urns->scales, n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, urns->rates, n_groups + 1));
    state->change = (bnp_change){.urns = urns, .occupancy = &chain->partition.occupancy};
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
    const bnp_parameter *z = &chain->levy.process.z;
    return z->learnt || (urn == BNP_SHARED_URN ? z->value < 1 : z->value > 0);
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

static bnp_status accept_split(bnp_chain *chain, int32_t first, int32_t second)
{
    (void)first;
    (void)second;
    bnp_move_accept(chain, 1);
    return BNP_OK;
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

/* At the end of a sweep, the weights follow from the rest. */
static void archive(bnp_chain *chain, bnp_archive *archive)
{
    bnp_urns *urns = bnp_urns_of(chain);
    const bool learns_z = urns->levy->process.z.learnt;
    const double widest_log = 1e150; /* they spread as 1 / sigma */
    bnp_levy_archive_sigma(urns->levy, archive);
    bnp_archive_parameter(archive, &urns->log_z, learns_z, -201, 0);
    bnp_archive_parameter(archive, &urns->log_not_z, learns_z, -201, 0);
    bnp_levy_archive_mass(urns->levy, archive);
    bnp_archive_number(archive, &urns->own_psi, 0, 1e300);
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        double log_u = urns->latents[urn].log_u;
        const double most = urn == BNP_SHARED_URN ? widest_log : urns->latents[0].log_u + 1e-3;
        bnp_archive_number(archive, &log_u, -widest_log, most);
        urns->latents[urn] = bnp_levy_latent(urns->levy, log_u);
        bnp_archive_require(archive, isfinite(urns->latents[urn].psi));
    }
    bnp_urns_refresh_weights(urns);
    bnp_archive_require(archive, bnp_levy_rate(urns->levy, 0, urns->latents[0].log_r) < 1e200);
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
    &bnp_move_regress,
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
_Static_assert(sizeof moves / sizeof *moves <= BNP_MOST_MOVES + 1, "too many moves");

const bnp_sharing_methods bnp_urn_sharing = {
    .moves = moves,
    .init = init,
    .admit_rows = admit_rows,
    .prepare = prepare,
    .settle = bnp_urns_settle,
    .allows = allows,
    .weight = weight,
    .weigh_split = weigh_split,
    .accept_split = accept_split,
    .is_sound = is_sound,
    .archive = archive,
    .record = record,
};
