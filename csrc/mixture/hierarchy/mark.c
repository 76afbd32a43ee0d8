/* Chooses which atoms are persistent, and in which groups, and draws those groups' weights and
 * versions. The marks are auxiliary variables, drawn from their conditional law: nothing is
 * truncated. Rows stay where they are for this sweep unless their part has both marks.
 *
 * The top measure is marked as in mixture/mark.c, but its reach must not depend on the tables,
 * which the rows' moves integrate out. So it is a multiple of the time that a Poisson process,
 * whose rate is the sum of all the jumps, takes to make a few arrivals.
 *
 * A group's weight w for a persistent atom is Gamma(shape + rows), and is marked with the chance
 * 1 - exp(-g w). That spares the sweep the many atoms that a group has almost no use for. A sweep
 * that sums the allocation out, as in lines.c, marks them all, or does so after its trajectory. */
#include "mixture/hierarchy/hierarchy.h"

enum setting {
    PERSISTENCE,      /* a cluster of one table is persistent with about these odds */
    PART_PERSISTENCE, /* the g */
    TRAJECTORY_CHANCE,
    TRAJECTORY_PERSISTENCE, /* a large cluster that is transient holds the others back */
    LINES_CHANCE,
    LINES_PERSISTENCE,
};

enum {
    ARRIVALS = 4
};

/* The jumps of the empty atoms that the arrivals came from, and the time of the last. */
typedef struct {
    double jumps[ARRIVALS];
    size_t count;
    double time;
} arrivals;

static arrivals await_arrivals(bnp_chain *chain)
{
    const double sigma = chain->levy.sigma;
    double known = 0;
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        known += chain->partition.clusters[slot].jump;
    }
    arrivals found = {.count = 0};
    for (size_t i = 0; i < ARRIVALS; i++) {
        /* New atoms arrive at rate (1 + time)^(sigma - 1), and this inverts its integral. */
        const double log_r = log1p(found.time);
        const double hazard = -bnp_random_log_uniform(&chain->rng) / bnp_hierarchy_of(chain)->rate;
        const double growth =
            sigma == 0 ? hazard : log1p(sigma * hazard * exp(-sigma * log_r)) / sigma;
        const double new_atom = expm1(log_r + growth);
        const double old_atom = found.time - bnp_random_log_uniform(&chain->rng) / known;
        found.time = fmin(new_atom, old_atom);
        if (new_atom < old_atom) {
            known += found.jumps[found.count++] =
                bnp_random_gamma(&chain->rng, 1 - sigma) / (1 + found.time);
        }
    }
    return found;
}

/* It depends on the concentration, but not on the partition. */
static double expected_tables(const bnp_chain *chain)
{
    const double n_groups = (double)chain->partition.n_groups;
    const double rows = (double)bnp_partition_rows_in_use(&chain->partition) / n_groups;
    const double concentration = bnp_hierarchy_of(chain)->concentration;
    return n_groups * (1 + concentration * log1p(rows / concentration));
}

static bnp_status add_empty_atom(bnp_chain *chain, double jump)
{
    int32_t slot;
    BNP_TRY(bnp_partition_open(&chain->partition, BNP_COMMON, &slot));
    chain->partition.clusters[slot].jump = jump;
    bnp_hierarchy_of(chain)->total += jump;
    return BNP_OK;
}

/* Leaves each jump in place, in new units, and sets their total. */
static bnp_status reveal_empty_atoms(bnp_chain *chain, double persistence)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double sigma = chain->levy.sigma;
    const arrivals found = await_arrivals(chain);
    const double unit = 1 + found.time;
    state->log_unit = bnp_levy_latent(&chain->levy, state->log_u).log_r + log(unit);
    state->rate *= pow(unit, sigma);
    /* Under a large sigma, each of these draws from the measure would find an atom of its own. */
    const double most = pow(100 + (double)chain->partition.n_rows, 1 / (sigma + 0.01));
    const double draws = fmin(persistence * expected_tables(chain), most);
    chain->marking = bnp_marking_make(sigma, found.time / unit * draws / ARRIVALS, 0, 1);
    state->total = 0;
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        state->total += chain->partition.clusters[slot].jump *= unit;
    }
    for (size_t i = 0; i < found.count; i++) {
        if (bnp_marking_marks(&chain->marking, found.jumps[i] * unit, &chain->rng)) {
            BNP_TRY(add_empty_atom(chain, found.jumps[i] * unit));
        } else {
            state->total += found.jumps[i] * unit;
        }
    }
    BNP_ENSURE(state->rate * chain->marking.count_per_rate < 1e8, BNP_ERROR_RANGE);
    for (size_t left = bnp_marking_draw_count(&chain->marking, state->rate, &chain->rng); left > 0;
         left--) {
        BNP_TRY(add_empty_atom(chain, bnp_marking_draw_jump(&chain->marking, &chain->rng)));
    }
    state->total += bnp_marking_draw_exact_unmarked(&chain->marking, state->rate, &chain->rng);
    return BNP_OK;
}

/* Rows that have just come into use need all the atoms. This is warm-up, not a move. */
static bool is_marked(bnp_chain *chain, const bnp_marking *marking, double weight)
{
    return !bnp_chain_has_placed_rows(chain) || bnp_marking_marks(marking, weight, &chain->rng);
}

static void mark_atoms(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        bnp_cluster *cluster = &chain->partition.clusters[slot];
        state->shapes[slot] =
            fmax(state->concentration * (cluster->jump / state->total), BNP_LEAST_SHAPE);
        if (cluster->n_groups > 0 && !is_marked(chain, &chain->marking, cluster->jump)) {
            cluster->jump = BNP_TRANSIENT;
        }
        memset(bnp_hierarchy_weight(chain, 0, slot), 0, chain->partition.n_groups * sizeof(double));
    }
}

/* Leaves -1 as the weight of an unmarked part, to tell it from no part. */
static void mark_parts(bnp_chain *chain, size_t group)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_group *members = &chain->partition.groups[group];
    const bnp_marking marking = {.reach = state->part_reach};
    for (size_t part = 0; part < members->n_parts; part++) {
        const int32_t slot = members->part_slots[part];
        const double rows = bnp_part_stats(chain, group, part)[0];
        const double weight = bnp_random_gamma(&chain->rng, state->shapes[slot] + rows);
        *bnp_hierarchy_weight(chain, group, slot) =
            !bnp_partition_is_transient(&chain->partition, slot) &&
                    is_marked(chain, &marking, weight)
                ? weight
                : -1;
    }
    chain->work += 50 * (double)members->n_parts;
}

/* A marked weight with no rows is Gamma(shape + 1) / v, where log(v) is exponential with the shape
 * as its rate, and below log(1 + g). An empty atom that no group marks is left out, unless lines
 * will give it weights. */
static void mark_groups_without_rows(bnp_chain *chain, int32_t slot, double log_reach)
{
    const bnp_kernel *kernel = chain->kernel;
    bnp_partition *partition = &chain->partition;
    const double *no_rows = bnp_partition_empty_stats(partition);
    const double shape = bnp_hierarchy_of(chain)->shapes[slot];
    const double limit = bnp_partition_is_transient(partition, slot) ? 0 : shape * log_reach;
    double *weights = bnp_hierarchy_weight(chain, 0, slot);
    double *atom = bnp_partition_atom(partition, slot);
    bool has_atom = partition->clusters[slot].n_groups > 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        if (weights[group] != 0) {
            weights[group] = fmax(weights[group], 0);
            continue;
        }
        const double u = bnp_rng_uniform(&chain->rng);
        const double exponent = u < limit ? -log1p(-u) : INFINITY;
        if (exponent < limit) {
            if (!has_atom) {
                kernel->draw_atom(kernel, chain->base, no_rows, &chain->rng, atom);
                has_atom = true;
            }
            weights[group] = bnp_random_gamma(&chain->rng, shape + 1) * exp(-exponent / shape);
            kernel->versions->draw_version(kernel, atom, no_rows, bnp_hierarchy_map(chain, group),
                                           &chain->rng, bnp_hierarchy_version(chain, group, slot));
            chain->work += kernel->cluster_cost;
        }
    }
    chain->work += 100 + 3 * (double)partition->n_groups;
    if (!has_atom && bnp_hierarchy_of(chain)->has_lines) {
        kernel->draw_atom(kernel, chain->base, no_rows, &chain->rng, atom);
    } else if (!has_atom) {
        bnp_partition_close(partition, slot);
    }
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    bnp_partition *partition = &chain->partition;
    state->has_trajectory = bnp_chain_has_placed_rows(chain) && chain->observations.edges != NULL &&
                            bnp_rng_uniform(&chain->rng) < settings[TRAJECTORY_CHANCE];
    state->has_lines = bnp_chain_has_placed_rows(chain) && chain->kernel->intervals != NULL &&
                       state->drift == 0 && bnp_rng_uniform(&chain->rng) < settings[LINES_CHANCE];
    state->part_reach =
        state->has_lines && !state->has_trajectory ? INFINITY : settings[PART_PERSISTENCE];
    BNP_TRY(reveal_empty_atoms(chain, settings[state->has_trajectory ? TRAJECTORY_PERSISTENCE
                                               : state->has_lines    ? LINES_PERSISTENCE
                                                                     : PERSISTENCE]));
    BNP_TRY(bnp_hierarchy_reserve(chain));
    mark_atoms(chain);
    for (size_t group = 0; group < partition->n_groups; group++) {
        mark_parts(chain, group);
    }
    const double log_reach = log1p(state->part_reach);
    for (int32_t slot = partition->heads[BNP_COMMON], next; slot != BNP_NO_SLOT; slot = next) {
        next = partition->clusters[slot].next;
        mark_groups_without_rows(chain, slot, log_reach);
    }
    chain->work += 1000;
    return BNP_OK;
}

static void plan(bnp_workload load, double *settings)
{
    settings[PERSISTENCE] = 25;
    settings[PART_PERSISTENCE] = load.in_cells ? 2 : 6;
    settings[TRAJECTORY_CHANCE] = bnp_hierarchy_trajectory_chance(load);
    settings[TRAJECTORY_PERSISTENCE] = 30;
    /* A few groups are better served by cheap sweeps, and large ones by trajectories. */
    const bool are_small = load.rows < 2000 * load.n_groups;
    settings[LINES_CHANCE] = load.in_cells ? 1 : are_small * fmin(1, pow(load.n_groups / 8, 2));
    settings[LINES_PERSISTENCE] = load.in_cells ? 25 : 5;
}

const bnp_move bnp_hierarchy_mark = {
    .run = run,
    .names = {"persistence", "part_persistence", "trajectories", "trajectory_persistence", "lines",
              "lines_persistence"},
    .plan = plan,
};
