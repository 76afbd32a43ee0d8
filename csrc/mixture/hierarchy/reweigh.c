/* Draws one group's weights afresh from their prior, with the allocation summed out, and moves its
 * shift and stretch so as to keep its mean and spread.
 *
 * A small group can owe its level to its shift or to its weights, and its rows hardly tell which.
 * Given the allocation, neither could take over from the other. The weights keep their sum, and the
 * step in the shift and the log stretch is undone by the old weights, with a Jacobian of 1. */
#include "mixture/hierarchy/lines.h"

typedef struct {
    double mean, variance;
} outline;

/* Atoms that reach past 3 spreads count for less, or their few rows would decide it. */
static outline outline_of(const bnp_hierarchy_state *state, const double *weights)
{
    double sums[3] = {0};
    BNP_FOR_EACH_LISTED_ATOM(atom, state)
    {
        const double square = atom->mean * atom->mean + atom->variance;
        const double weight = *weights++ / (9 + square);
        sums[0] += weight;
        sums[1] += weight * atom->mean;
        sums[2] += weight * square;
    }
    const double mean = sums[1] / sums[0];
    return (outline){mean, sums[2] / sums[0] - mean * mean};
}

/* Moves the line's map as far as the rows outweigh its prior, and returns that prior's log gain. */
static double follow_weights(const bnp_chain *chain, size_t g, outline from, outline to)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double rows = (double)chain->partition.occupancy.rows[g];
    const double shift_sd = state->shift * *state->priors.shift_units;
    bnp_group_line *line = &state->group_lines[g];
    double gain = 0;
    if (state->stretch > 0) {
        const double variance = state->stretch * state->stretch;
        const double step =
            0.5 * log(from.variance / to.variance) * variance / (variance + 0.5 / rows);
        const double log_stretch = log(line->stretch) + step;
        line->stretch = exp(log_stretch);
        gain -= fabs(log_stretch) <= BNP_WIDEST_LOG_STRETCH
                    ? step * (log_stretch - 0.5 * step) / variance
                    : INFINITY;
    }
    if (shift_sd > 0) {
        const double variance = shift_sd * shift_sd;
        const double step = (state->stretches[g] * from.mean - line->stretch * to.mean) * variance /
                            (variance + 1 / rows);
        line->shift += step;
        gain -= step * (line->shift - 0.5 * step) / variance;
    }
    return gain;
}

/* With the same sum as the old ones. */
static void draw_weights(bnp_chain *chain, size_t g, double *old, double *fresh)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t count = state->listed_atoms.count;
    for (size_t k = 0; k < count; k++) {
        old[k] = *bnp_hierarchy_weight(chain, g, state->listed_atoms.items[k].slot);
        fresh[k] = state->listed_atoms.items[k].shape;
    }
    bnp_hierarchy_draw_log_gammas(chain, count, fresh);
    bnp_normalise_log_weights(fresh, count);
    const double sum = chain->simd->sum(old, count);
    for (size_t k = 0; k < count; k++) {
        fresh[k] *= sum;
    }
    chain->work += 200 + 25 * (double)count;
}

static void reweigh(bnp_chain *chain, size_t g)
{
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_listed_atom *atoms = state->listed_atoms.items;
    const size_t count = state->listed_atoms.count;
    bnp_group_line *line = &state->group_lines[g];
    double *old = chain->scratch.numbers;
    double *fresh = old + count;
    draw_weights(chain, g, old, fresh);
    double margin = follow_weights(chain, g, outline_of(state, old), outline_of(state, fresh)) -
                    bnp_random_log_uniform(&chain->rng);
    bnp_line_clear(line);
    for (size_t k = 0; k < count && isfinite(margin); k++) {
        bnp_line_add(chain, g, atoms[k], fresh[k]);
    }
    margin += bnp_line_gain(chain, g);
    if (!(isfinite(margin) && margin > 0)) {
        line->shift = state->shifts[g];
        line->stretch = state->stretches[g];
        return;
    }
    bnp_line_accept(line);
    state->shifts[g] = line->shift;
    state->stretches[g] = line->stretch;
    for (size_t k = 0; k < count; k++) {
        *bnp_hierarchy_weight(chain, g, atoms[k].slot) = fresh[k];
        bnp_hierarchy_set_version(chain, g, atoms[k].slot);
    }
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    for (size_t g = 0; g < chain->partition.n_groups; g++) {
        if (!state->group_lines[g].has_frozen_rows) {
            reweigh(chain, g);
        }
    }
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return bnp_hierarchy_has_lines(chain) && bnp_hierarchy_moves_maps(chain);
}

/* Few groups have other ways to trade, and a large one refuses weights from the prior. */
static void plan(bnp_workload load, double *settings)
{
    *settings = load.in_cells ? 0
                              : fmin(1, pow(load.n_groups / 16, 2)) *
                                    fmin(1, 100 * load.n_groups / load.rows);
}

const bnp_move bnp_hierarchy_reweigh = {applies, run, true, {"reweighings"}, .plan = plan};
