/* Hamiltonian Monte Carlo on the persistent atoms, their jumps and the groups' shares of sum(u).
 *
 * Overlapping clusters can trade rows without changing the density. Reallocation takes about n
 * sweeps to explore such a direction; with the allocation summed out, a trajectory takes about
 * sqrt(n) steps. Every coordinate's mass is the information that it would have if the allocation
 * were known, which bounds the curvature, so one step size is stable everywhere and needs no
 * tuning.
 *
 * This leaves invariant the law of those quantities given the marks, the transient clusters with
 * their rows, sum(u) and the hyperparameters. The shares are v / sum(v), where sum(v) is an
 * auxiliary Gamma(n) variable, so that v has the scale of a count. */
#include "mixture/hamiltonian.h"
#include "mixture/urns/urns.h"
#include "random/variates.h"

static const double longest_length = 400; /* bounds the time of one sweep */

typedef struct {
    bnp_chain *chain;
    bnp_persistent *set;
    size_t n_moving_groups; /* all or none */
    double n_rows;
    double total_amount; /* sum(v) */
} trajectory;

static double *atom_of(const trajectory *path, size_t j)
{
    return path->set->atoms + j * path->chain->kernel->atom_size;
}

static double *momentum_of(const trajectory *path, size_t j)
{
    return path->set->momenta + j * path->chain->kernel->flow->n_coordinates;
}

static void set_latents(trajectory *path)
{
    const bnp_urns *urns = bnp_urns_of(path->chain);
    const bnp_latent *shared = &urns->latents[BNP_SHARED_URN];
    path->total_amount = 0;
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        path->total_amount += path->set->groups[group].amount.value;
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_persistent_group *state = &path->set->groups[group];
        state->latent =
            bnp_levy_latent(urns->levy, shared->log_u + state->log_excess +
                                            log(state->amount.value / path->total_amount));
        state->scale = exp(state->latent.log_r - shared->log_r);
    }
}

/* The log target's derivative in a group's log u. */
static double group_force(const trajectory *path, size_t group)
{
    const bnp_chain *chain = path->chain;
    const bnp_urns *urns = bnp_urns_of(chain);
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    const bnp_persistent_group *state = &path->set->groups[group];
    const double rows = (double)occupancy->rows[group];
    const double r_to_sigma = urns->levy->tilted + urns->levy->sigma * state->latent.psi;
    const double along_log_r = state->score + state->transient_shared_rows - rows +
                               urns->levy->sigma * (double)occupancy->clusters[bnp_own_urn(group)] -
                               path->set->own_rate * r_to_sigma;
    return rows +
           along_log_r * (urns->levy->tilted ? exp(state->latent.log_u - state->latent.log_r) : 1);
}

static double energy(const void *context)
{
    const trajectory *path = context;
    bnp_chain *chain = path->chain;
    double sum = -bnp_persistent_log_likelihood(chain);
    for (size_t j = 0; j < path->set->n_atoms; j++) {
        const bnp_amount *weight = &path->set->weights[j];
        const double jump = weight->value;
        sum +=
            bnp_amount_energy(weight) - bnp_marking_log_intensity(&chain->marking, jump) +
            chain->kernel->flow->energy(chain->base, atom_of(path, j), jump, momentum_of(path, j));
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        sum += bnp_persistent_group_energy(chain, group) +
               bnp_amount_energy(&path->set->groups[group].amount);
    }
    if (path->n_moving_groups > 0) {
        sum += path->total_amount - path->n_rows * log(path->total_amount);
    }
    return sum;
}

static void kick_atoms(const trajectory *path, double step)
{
    const bnp_chain *chain = path->chain;
    const bnp_kernel_flow *flow = chain->kernel->flow;
    for (size_t j = 0; j < path->set->n_atoms; j++) {
        bnp_amount *weight = &path->set->weights[j];
        const double *score = path->set->scores + j * (1 + flow->n_coordinates);
        const double jump = weight->value;
        const double marks = chain->marking.reach * jump;
        const double from_atom =
            flow->kick(chain->base, atom_of(path, j), jump, score, step, momentum_of(path, j)) /
            step;
        const double from_mark = marks < 40 ? marks / expm1(marks) : 0;
        bnp_amount_push(weight, score[0] + jump * (from_atom - 1) - chain->levy.sigma + from_mark,
                        step);
    }
}

static void kick_groups(const trajectory *path, double step)
{
    bnp_persistent_group *groups = path->set->groups;
    double radial = path->n_rows;
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        groups[group].score = group_force(path, group);
        radial -= groups[group].score;
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_amount *amount = &groups[group].amount;
        bnp_amount_push(
            amount, groups[group].score + amount->value * (radial / path->total_amount - 1), step);
    }
}

static void kick(const void *context, double step)
{
    const trajectory *path = context;
    bnp_persistent_score(path->chain);
    kick_atoms(path, step);
    kick_groups(path, step);
}

static bool drift(void *context, double step)
{
    trajectory *path = context;
    bnp_chain *chain = path->chain;
    for (size_t j = 0; j < path->set->n_atoms; j++) {
        bnp_amount *weight = &path->set->weights[j];
        bnp_amount_place(weight, weight->x + 0.5 * step * weight->momentum);
        weight->momentum += weight->value * weight->log_slope *
                            chain->kernel->flow->drift(chain->base, weight->value, step,
                                                       atom_of(path, j), momentum_of(path, j));
        bnp_amount_place(weight, weight->x + 0.5 * step * weight->momentum);
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_amount *amount = &path->set->groups[group].amount;
        bnp_amount_place(amount, amount->x + step * amount->momentum);
    }
    set_latents(path);
    chain->work += 200 * (double)(path->set->n_atoms + path->n_moving_groups);
    return true;
}

static void start(trajectory *path)
{
    bnp_chain *chain = path->chain;
    bnp_persistent *set = path->set;
    for (size_t j = 0; j < set->n_atoms; j++) {
        bnp_amount_launch(&set->weights[j], set->weights[j].value, &chain->rng);
        chain->kernel->flow->draw_momentum(chain->base, atom_of(path, j), set->weights[j].value,
                                           &chain->rng, momentum_of(path, j));
    }
    const double log_unit = bnp_random_log_gamma(&chain->rng, path->n_rows) -
                            bnp_urns_of(chain)->latents[BNP_SHARED_URN].log_u;
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_persistent_group *state = &set->groups[group];
        /* An amount this small no longer moves, so the rest of its logarithm is kept aside. */
        const double log_amount = state->latent.log_u + log_unit;
        state->log_excess = fmin(log_amount + 400, 0);
        bnp_amount_launch(&state->amount, exp(log_amount - state->log_excess), &chain->rng);
    }
    set_latents(path);
}

static void adopt(const trajectory *path)
{
    bnp_chain *chain = path->chain;
    for (size_t j = 0; j < path->set->n_atoms; j++) {
        bnp_partition_set_atom(&chain->partition, path->set->slots[j], atom_of(path, j),
                               path->set->weights[j].value);
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_urns_of(chain)->latents[bnp_own_urn(group)] = path->set->groups[group].latent;
    }
    bnp_urns_rescale(bnp_urns_of(chain), 0);
    bnp_urns_refresh_weights(bnp_urns_of(chain));
}

static bnp_status run(bnp_chain *chain, bool shared_alone, const double *settings)
{
    if (settings[BNP_TRAJECTORY_LENGTH] == 0) {
        return BNP_OK;
    }
    const size_t n_groups = chain->partition.n_groups;
    trajectory path = {.chain = chain, .set = &bnp_urn_state_of(chain)->persistent};
    BNP_TRY(bnp_persistent_gather(chain, shared_alone));
    if (path.set->n_atoms == 0) {
        return BNP_OK;
    }
    path.n_moving_groups =
        path.set->n_counted_groups > 1 && path.set->urn_starts[1] > 0 ? n_groups : 0;
    path.n_rows = (double)bnp_partition_rows_in_use(&chain->partition);
    start(&path);
    static const bnp_dynamics dynamics = {energy, kick, drift};
    const size_t dimension = 3 * path.set->n_atoms + path.n_moving_groups;
    if (bnp_trajectory_follow(chain, &dynamics, &path, (double)dimension, settings)) {
        adopt(&path);
    }
    return BNP_OK;
}

static bnp_status run_all(bnp_chain *chain, const double *settings)
{
    return run(chain, false, settings);
}

static bnp_status run_shared(bnp_chain *chain, const double *settings)
{
    return bnp_chain_is_by_rows(chain) ? run(chain, true, settings) : BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return bnp_urn_state_of(chain)->has_trajectory;
}

static double usual_length(bnp_workload load)
{
    return fmin(3 * sqrt(sqrt(load.rows / load.n_groups)), longest_length);
}

double bnp_urns_trajectory_chance(bnp_workload load)
{
    /* In the time that it takes to reassign one row. */
    const double cost = usual_length(load) * sqrt(sqrt(load.n_groups)) * (80 + 20 * load.n_groups);
    return load.in_cells ? 0.6 : fmin(0.4, 3 * load.rows / cost);
}

static void plan_all(bnp_workload load, double *settings)
{
    settings[BNP_TRAJECTORY_LENGTH] = usual_length(load);
    settings[BNP_TRAJECTORY_STEP] = 2.2;
}

/* Steps of the shared atoms alone cost the same for any number of groups, so there can be more. */
static void plan_shared(bnp_workload load, double *settings)
{
    plan_all(load, settings);
    settings[BNP_TRAJECTORY_LENGTH] =
        load.n_groups > 20 ? fmin(0.7 * sqrt(load.rows), longest_length) : 0;
}

const bnp_move bnp_urns_trajectory = {applies,  run_all,
                                      false,    {"trajectory_length", "trajectory_step"},
                                      plan_all, bnp_trajectory_can_afford};
const bnp_move bnp_urns_shared_trajectory = {
    applies,     run_shared,
    false,       {"shared_trajectory_length", "trajectory_step"},
    plan_shared, bnp_trajectory_can_afford};
