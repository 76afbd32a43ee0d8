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
#include "base/special.h"
#include "mixture/chain.h"
#include "random/variates.h"

typedef struct {
    bnp_chain *chain;
    bnp_pool *pool;
    size_t n_moving_groups; /* all or none */
    double n_rows;
    double total_amount; /* sum(v) */
} trajectory;

static void place(bnp_amount *amount, double x)
{
    const double inverse_length = 1 / sqrt(x * x + 4);
    const double sum = fabs(x) + (x * x + 4) * inverse_length;
    const double root = x > 0 ? 0.25 * sum : 1 / sum;
    amount->x = x;
    amount->value = root * root;
    amount->log_slope = 2 * inverse_length;
    amount->bend = -x * inverse_length * inverse_length;
}

static void launch(bnp_amount *amount, double value, bnp_rng *rng)
{
    const double root = sqrt(value);
    place(amount, 2 * root - 0.5 / root);
    amount->momentum = bnp_random_normal(rng);
}

/* Turns a density in log(value) into one in x and its momentum. */
static double amount_energy(const bnp_amount *amount)
{
    return 0.5 * amount->momentum * amount->momentum - log(amount->log_slope);
}

/* `force` is the log target's derivative in log(value). */
static void push(bnp_amount *amount, double force, double step)
{
    amount->momentum += step * (force * amount->log_slope + amount->bend);
}

static double *atom_of(const trajectory *path, size_t j)
{
    return path->pool->atoms + j * path->chain->kernel->atom_size;
}

static double *momentum_of(const trajectory *path, size_t j)
{
    return path->pool->momenta + j * path->chain->kernel->flow->n_coordinates;
}

static void set_latents(trajectory *path)
{
    const bnp_urns *urns = &path->chain->urns;
    const bnp_latent *shared = &urns->latents[BNP_SHARED_URN];
    path->total_amount = 0;
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        path->total_amount += path->pool->groups[group].amount.value;
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_pool_group *state = &path->pool->groups[group];
        state->latent = bnp_urns_latent(urns, shared->log_u + state->log_excess +
                                                  log(state->amount.value / path->total_amount));
        state->scale = exp(state->latent.log_r - shared->log_r);
    }
}

/* The log target's derivative in a group's log u. */
static double group_force(const trajectory *path, size_t group)
{
    const bnp_chain *chain = path->chain;
    const bnp_urns *urns = &chain->urns;
    const bnp_occupancy *occupancy = &chain->partition.occupancy;
    const bnp_pool_group *state = &path->pool->groups[group];
    const double rows = (double)occupancy->rows[group];
    const double r_to_sigma = urns->tilted + urns->sigma * state->latent.psi;
    const double along_log_r = state->score + state->transient_shared_rows - rows +
                               urns->sigma * (double)occupancy->clusters[bnp_own_urn(group)] -
                               path->pool->own_rate * r_to_sigma;
    return rows + along_log_r * (urns->tilted ? exp(state->latent.log_u - state->latent.log_r) : 1);
}

static double energy(const trajectory *path)
{
    bnp_chain *chain = path->chain;
    double sum = -bnp_pool_log_likelihood(chain);
    for (size_t j = 0; j < path->pool->n_atoms; j++) {
        const bnp_amount *weight = &path->pool->weights[j];
        const double jump = weight->value;
        sum +=
            amount_energy(weight) - bnp_marking_log_intensity(&chain->marking, jump) +
            chain->kernel->flow->energy(chain->base, atom_of(path, j), jump, momentum_of(path, j));
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        sum +=
            bnp_pool_group_energy(chain, group) + amount_energy(&path->pool->groups[group].amount);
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
    for (size_t j = 0; j < path->pool->n_atoms; j++) {
        bnp_amount *weight = &path->pool->weights[j];
        const double *score = path->pool->scores + j * (1 + flow->n_coordinates);
        const double jump = weight->value;
        const double marks = chain->marking.reach * jump;
        const double from_atom =
            flow->kick(chain->base, atom_of(path, j), jump, score, step, momentum_of(path, j)) /
            step;
        const double from_mark = marks < 40 ? marks / expm1(marks) : 0;
        push(weight, score[0] + jump * (from_atom - 1) - chain->urns.sigma + from_mark, step);
    }
}

static void kick_groups(const trajectory *path, double step)
{
    bnp_pool_group *groups = path->pool->groups;
    double radial = path->n_rows;
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        groups[group].score = group_force(path, group);
        radial -= groups[group].score;
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_amount *amount = &groups[group].amount;
        push(amount, groups[group].score + amount->value * (radial / path->total_amount - 1), step);
    }
}

static void kick(const trajectory *path, double step)
{
    bnp_pool_score(path->chain);
    kick_atoms(path, step);
    kick_groups(path, step);
}

static void drift(trajectory *path, double step)
{
    bnp_chain *chain = path->chain;
    for (size_t j = 0; j < path->pool->n_atoms; j++) {
        bnp_amount *weight = &path->pool->weights[j];
        place(weight, weight->x + 0.5 * step * weight->momentum);
        weight->momentum += weight->value * weight->log_slope *
                            chain->kernel->flow->drift(chain->base, weight->value, step,
                                                       atom_of(path, j), momentum_of(path, j));
        place(weight, weight->x + 0.5 * step * weight->momentum);
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_amount *amount = &path->pool->groups[group].amount;
        place(amount, amount->x + step * amount->momentum);
    }
    set_latents(path);
    chain->work += 200 * (double)(path->pool->n_atoms + path->n_moving_groups);
}

static void start(trajectory *path)
{
    bnp_chain *chain = path->chain;
    bnp_pool *pool = path->pool;
    for (size_t j = 0; j < pool->n_atoms; j++) {
        launch(&pool->weights[j], pool->weights[j].value, &chain->rng);
        chain->kernel->flow->draw_momentum(chain->base, atom_of(path, j), pool->weights[j].value,
                                           &chain->rng, momentum_of(path, j));
    }
    const double log_unit =
        bnp_random_log_gamma(&chain->rng, path->n_rows) - chain->urns.latents[BNP_SHARED_URN].log_u;
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        bnp_pool_group *state = &pool->groups[group];
        /* An amount this small no longer moves, so the rest of its logarithm can ride along. */
        const double log_amount = state->latent.log_u + log_unit;
        state->log_excess = fmin(log_amount + 400, 0);
        launch(&state->amount, exp(log_amount - state->log_excess), &chain->rng);
    }
    set_latents(path);
}

static void adopt(const trajectory *path)
{
    bnp_chain *chain = path->chain;
    for (size_t j = 0; j < path->pool->n_atoms; j++) {
        bnp_partition_set_atom(&chain->partition, path->pool->slots[j], atom_of(path, j),
                               path->pool->weights[j].value);
    }
    for (size_t group = 0; group < path->n_moving_groups; group++) {
        chain->urns.latents[bnp_own_urn(group)] = path->pool->groups[group].latent;
    }
    bnp_urns_rescale(&chain->urns, 0);
    bnp_urns_refresh_weights(&chain->urns);
}

static void follow(trajectory *path, double mean_length)
{
    bnp_chain *chain = path->chain;
    /* The error in the energy grows as the dimension times the fourth power of the step. */
    const double dimension = 3 * (double)path->pool->n_atoms + (double)path->n_moving_groups;
    const double step = chain->schedule.glide_step * (0.5 + 0.5 * bnp_rng_uniform(&chain->rng)) /
                        sqrt(sqrt(dimension));
    /* An atom of weight G needs a length near sqrt(G), so spread the time evenly over the scales.
     */
    const double length = mean_length / (3.05 * (0.05 + bnp_rng_uniform(&chain->rng)));
    kick(path, 0.5 * step);
    for (size_t left = 1 + (size_t)(length / step); left > 0; left--) {
        drift(path, step);
        kick(path, left > 1 ? step : 0.5 * step);
    }
}

bnp_status bnp_chain_glide(bnp_chain *chain, bnp_pool_scope scope, double mean_length)
{
    const size_t n_groups = chain->partition.n_groups;
    trajectory path = {.chain = chain, .pool = &chain->scratch.pool};
    BNP_TRY(bnp_pool_gather(chain, scope));
    if (path.pool->n_atoms == 0) {
        return BNP_OK;
    }
    path.n_moving_groups =
        path.pool->n_counted_groups > 1 && path.pool->urn_starts[1] > 0 ? n_groups : 0;
    path.n_rows = (double)bnp_occupancy_rows(&chain->partition.occupancy, n_groups);
    chain->glides_tried++;
    start(&path);
    const double allowed = energy(&path) - bnp_random_log_uniform(&chain->rng);
    if (isfinite(allowed)) {
        follow(&path, mean_length);
        const double reached = energy(&path);
        if (isfinite(reached) && reached < allowed) {
            adopt(&path);
            chain->glides_accepted++;
        }
    }
    return BNP_OK;
}
