/* Updates the concentration, the process's parameters and the top measure's jumps, given the
 * counts.
 *
 * The concentration moves under the law in hierarchy.h. Then each part's number of tables is drawn.
 * They are the top measure's rows, so the law of levy_law.h gives the rest. */
#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"
#include "process/parameters.h"
#include "random/slice.h"

/* The log law of the counts if the concentration is multiplied by `factor`. */
static double log_law_of_counts(bnp_chain *chain, double factor)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_partition *partition = &chain->partition;
    double sum = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const bnp_group *members = &partition->groups[group];
        sum -=
            bnp_log_rising(factor * state->concentration, (double)partition->occupancy.rows[group]);
        for (size_t part = 0; part < members->n_parts; part++) {
            sum += bnp_log_rising(factor * state->shapes[members->part_slots[part]],
                                  bnp_part_stats(chain, group, part)[0]);
        }
        chain->work += 60 * (double)(members->n_parts + 1);
    }
    return sum;
}

/* A Metropolis step, as a slice step would read every part several times. */
static void update_concentration(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_scale_prior *prior = &state->priors.concentration;
    double contrasts = 1;
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        contrasts += (double)chain->partition.clusters[slot].n_groups - 1;
    }
    /* The weights of a concentration far above the groups' sizes are hardly seen. */
    const double width = bnp_rng_coin(&chain->rng) ? 1.5 : 4 / sqrt(contrasts + 3);
    const double step = width * bnp_random_normal(&chain->rng);
    const double log_value = log(state->concentration);
    const double log_ratio = bnp_scale_log_prior(prior, log_value + step) -
                             bnp_scale_log_prior(prior, log_value) +
                             log_law_of_counts(chain, exp(step)) - log_law_of_counts(chain, 1);
    if (bnp_random_log_uniform(&chain->rng) < log_ratio) {
        state->concentration *= exp(step);
        BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
            state->shapes[slot] *= exp(step);
        }
    }
}

typedef struct {
    bnp_levy *levy;
    double log_u;
    double *tables; /* of each cluster */
    size_t n_clusters;
    double n_tables;
} top_measure;

static void draw_tables(bnp_chain *chain, top_measure *top)
{
    const bnp_partition *partition = &chain->partition;
    double *by_slot = memset(chain->scratch.numbers, 0, partition->capacity * sizeof(double));
    for (size_t group = 0; group < partition->n_groups; group++) {
        const bnp_group *members = &partition->groups[group];
        for (size_t part = 0; part < members->n_parts; part++) {
            const int32_t slot = members->part_slots[part];
            const double shape = bnp_hierarchy_of(chain)->shapes[slot];
            const double rows = bnp_part_stats(chain, group, part)[0];
            by_slot[slot] += *bnp_hierarchy_weight(chain, group, slot) =
                bnp_random_tables(&chain->rng, shape, rows);
            chain->work += fmin(2 * rows, 1000 + 300 * sqrt(shape));
        }
    }
    top->tables = by_slot + partition->capacity;
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        top->n_tables += top->tables[top->n_clusters++] = by_slot[slot];
        bnp_hierarchy_of(chain)->shapes[slot] = by_slot[slot];
    }
}

static double exponent_of(const top_measure *top, bnp_latent latent)
{
    return exp(top->levy->sigma * top->levy->log_tilt) * latent.psi;
}

static double log_law_of_log_u(void *context, double log_u)
{
    top_measure *top = context;
    const bnp_levy *levy = top->levy;
    const bnp_latent latent = bnp_levy_latent(levy, top->log_u = log_u);
    const double k = (double)top->n_clusters;
    const double log_share = levy->tilted ? -bnp_softplus(-log_u) : 0; /* of u in r */
    return top->n_tables * log_share + k * levy->sigma * (latent.log_r + levy->log_tilt) +
           bnp_levy_mass_term(levy, exponent_of(top, latent), k);
}

static double likelihood_of_sigma(void *context, double sigma)
{
    top_measure *top = context;
    top->levy->sigma = sigma;
    return log_law_of_log_u(top, top->log_u) +
           bnp_cluster_sizes_term(sigma, top->tables, top->n_clusters);
}

static double likelihood_of_strength(void *context, double strength)
{
    top_measure *top = context;
    top->levy->strength = strength;
    return log_law_of_log_u(top, top->log_u);
}

static void update_process(bnp_chain *chain, top_measure *top)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    bnp_levy *levy = top->levy;
    const bnp_process *priors = &levy->process;
    const double k = (double)top->n_clusters;
    if (priors->family != BNP_STABLE) { /* under which u has no scale, and stays at 1 */
        const double log_u =
            state->log_unit + bnp_random_log_gamma(&chain->rng, top->n_tables) - log(state->total);
        const double curvature = k * levy->sigma * levy->sigma + 0.25 * levy->tilted;
        bnp_slice_step(&chain->rng, log_law_of_log_u, top, log_u, 2 / sqrt(curvature));
    }
    const bnp_updater updater = {top, &chain->rng, 200};
    if (priors->sigma.learnt) {
        bnp_update_sigma(updater, &priors->sigma, likelihood_of_sigma, levy->sigma, 5 / sqrt(k));
    }
    if (priors->family == BNP_PITMAN_YOR && priors->strength.learnt) {
        bnp_update_positive(updater, &priors->strength, likelihood_of_strength, levy->strength, 2);
    }
    bnp_levy_draw_mass(levy, exponent_of(top, bnp_levy_latent(levy, top->log_u)), k, &chain->rng);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    BNP_TRY(bnp_chain_reserve_slots(chain));
    const bool learns = state->priors.concentration.parameter.learnt && !state->holds_concentration;
    for (size_t left = learns ? (size_t)(*settings + bnp_rng_uniform(&chain->rng)) : 0; left > 0;
         left--) {
        update_concentration(chain);
    }
    top_measure top = {.levy = &chain->levy};
    draw_tables(chain, &top);
    update_process(chain, &top);
    state->log_u = top.log_u;
    state->rate = bnp_levy_rate(top.levy, 0, bnp_levy_latent(top.levy, top.log_u).log_r);
    chain->work += 1500 + 100 * (double)top.n_clusters;
    return BNP_OK;
}

static void plan(bnp_workload load, double *settings)
{
    *settings = load.in_cells ? 4 : 1;
}

const bnp_move bnp_hierarchy_tables = {.run = run, .names = {"concentration_steps"}, .plan = plan};

static bnp_status draw_jumps(bnp_chain *chain, const double *settings)
{
    (void)settings;
    BNP_FOR_EACH_CLUSTER (slot, &chain->partition, BNP_COMMON) {
        const double tables = bnp_hierarchy_of(chain)->shapes[slot];
        chain->partition.clusters[slot].jump =
            fmax(bnp_random_gamma(&chain->rng, tables - chain->levy.sigma), BNP_LEAST_SHAPE);
    }
    return BNP_OK;
}

const bnp_move bnp_hierarchy_jumps = {.run = draw_jumps};
