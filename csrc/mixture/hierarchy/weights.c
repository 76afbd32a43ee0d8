/* Draws each part's number of tables, given the counts. They are the top measure's rows, so the law
 * of levy_law.h then gives the process's parameters and the jumps. */
#include "base/special.h"
#include "mixture/hierarchy/hierarchy.h"
#include "process/parameters.h"
#include "random/slice.h"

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
    (void)settings;
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    BNP_TRY(bnp_chain_reserve_slots(chain));
    top_measure top = {.levy = &chain->levy};
    draw_tables(chain, &top);
    update_process(chain, &top);
    state->log_u = top.log_u;
    state->rate = bnp_levy_rate(top.levy, 0, bnp_levy_latent(top.levy, top.log_u).log_r);
    chain->work += 1500 + 100 * (double)top.n_clusters;
    return BNP_OK;
}

const bnp_move bnp_hierarchy_tables = {.run = run};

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
