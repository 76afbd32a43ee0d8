/* Updates the groups' shifts and stretches given the atoms, and the spreads of their priors.
 *
 * With exact values, a column's shift has a normal likelihood. So the stretch, and then the shifts'
 * spread, move with the shifts integrated out, and the shifts are drawn last. With only cells, the
 * shifts and stretches move along trajectories, and only their spreads move here. */
#include "mixture/hierarchy/hierarchy.h"
#include "random/slice.h"

/* About their common mean, so that nothing cancels. */
static void add_fit(bnp_column_fit *sum, bnp_column_fit part)
{
    const double gap = part.mean - sum->mean;
    const double share = part.precision / (sum->precision + part.precision);
    sum->spread += part.spread + sum->precision * share * gap * gap;
    sum->spread_slope += part.spread_slope + gap * ((1 - share) * part.slope - share * sum->slope);
    sum->mean += share * gap;
    sum->precision += part.precision;
    sum->slope += part.slope;
}

static bnp_column_fit fit_group(bnp_chain *chain, size_t group, size_t column)
{
    const bnp_kernel *kernel = chain->kernel;
    const bnp_group *members = &chain->partition.groups[group];
    bnp_column_fit sum = {0};
    for (size_t part = 0; part < members->n_parts; part++) {
        const double *atom = bnp_partition_atom(&chain->partition, members->part_slots[part]);
        add_fit(&sum, kernel->versions->fit_column(kernel, atom, bnp_part_stats(chain, group, part),
                                                   bnp_hierarchy_map(chain, group), column));
    }
    chain->work += 10 * (kernel->row_cost + 2) * (double)members->n_parts;
    return sum;
}

/* What the rows alone say about the shift. */
typedef struct {
    double mean, variance;
} shift_estimate;

static shift_estimate estimate_shift(const bnp_group_column *at, double stretch)
{
    const bnp_column_fit *fit = &at->fit;
    return (shift_estimate){at->shift + (at->stretch - stretch) * fit->mean +
                                stretch * fit->slope / fit->precision,
                            stretch * stretch / fit->precision};
}

static double log_likelihood_of_stretch(const bnp_group_column *at, double log_stretch)
{
    if (fabs(log_stretch) > BNP_WIDEST_LOG_STRETCH) {
        return -INFINITY;
    }
    const double stretch = exp(log_stretch);
    const double growth = at->stretch / stretch - 1; /* of x */
    const shift_estimate shift = estimate_shift(at, stretch);
    const double variance = shift.variance + at->shift_variance;
    return (1 - at->rows) * log_stretch -
           growth * (0.5 * at->fit.spread * growth + at->fit.spread_slope) -
           0.5 * (log(variance) + shift.mean * shift.mean / variance);
}

static double log_law_of_log_stretch(void *context, double log_stretch)
{
    const bnp_group_column *at = context;
    return log_likelihood_of_stretch(at, log_stretch) -
           0.5 * log_stretch * log_stretch / at->stretch_variance;
}

static void update_stretch(bnp_chain *chain, bnp_group_column *at, double *stretch)
{
    /* The spread times the squared stretch is the same at any stretch. */
    const double information =
        at->rows + at->fit.spread * at->stretch * at->stretch + 1 / at->stretch_variance;
    *stretch = exp(bnp_slice_step(&chain->rng, log_law_of_log_stretch, at, log(*stretch),
                                  2 / sqrt(information)));
    chain->work += 300;
}

/* With one column: scales all the log stretches with their spread, which frees them when the rows
 * say less about each than its prior does. */
static void rescale_stretches(bnp_chain *chain, const bnp_group_column *groups)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double step = 0.7 * bnp_random_normal(&chain->rng);
    const double factor = exp(step);
    double log_ratio = bnp_scale_log_prior(&state->priors.stretch, log(state->stretch) + step) -
                       bnp_scale_log_prior(&state->priors.stretch, log(state->stretch));
    log_ratio +=
        (double)chain->partition.n_groups * (bnp_log_mass_of_stretch(state->stretch) -
                                             bnp_log_mass_of_stretch(factor * state->stretch));
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        const double log_stretch = log(state->stretches[group]);
        log_ratio += log_likelihood_of_stretch(&groups[group], factor * log_stretch) -
                     log_likelihood_of_stretch(&groups[group], log_stretch);
    }
    if (bnp_random_log_uniform(&chain->rng) < log_ratio) {
        state->stretch *= factor;
        for (size_t group = 0; group < chain->partition.n_groups; group++) {
            state->stretches[group] = pow(state->stretches[group], factor);
        }
    }
    chain->work += 100 * (double)chain->partition.n_groups;
}

/* The shifts of `column` are integrated out, unless that is SIZE_MAX. */
static bnp_status update_spread_of_shifts(bnp_chain *chain, const bnp_group_column *groups,
                                          size_t column)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t d = chain->kernel->dimension;
    const double *units = state->priors.shift_units;
    bnp_evidence evidence;
    BNP_TRY(bnp_evidence_begin(chain, chain->partition.n_groups + 1, &evidence));
    bnp_evidence_add(&evidence, 0, 0, 0);
    for (size_t i = 0; i < chain->partition.n_groups * d; i++) {
        const double unit2 = units[i % d] * units[i % d];
        if (i % d == column) {
            const shift_estimate shift = estimate_shift(&groups[i / d], state->stretches[i]);
            bnp_evidence_add(&evidence, 1, shift.variance / unit2, shift.mean * shift.mean / unit2);
        } else {
            evidence.counts[0] += 1;
            evidence.squares[0] += state->shifts[i] * state->shifts[i] / unit2;
        }
    }
    state->shift = bnp_scale_update(chain, &state->priors.shift, &evidence, state->shift);
    return BNP_OK;
}

static bnp_status update_spread_of_stretches(bnp_chain *chain)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t count = chain->partition.n_groups * chain->kernel->dimension;
    bnp_evidence evidence;
    BNP_TRY(bnp_evidence_begin(chain, 1, &evidence));
    bnp_evidence_add(&evidence, evidence.n_stretches = (double)count, 0, 0);
    for (size_t i = 0; i < count; i++) {
        const double log_stretch = log(state->stretches[i]);
        evidence.squares[0] += log_stretch * log_stretch;
    }
    state->stretch = bnp_scale_update(chain, &state->priors.stretch, &evidence, state->stretch);
    return BNP_OK;
}

static bnp_status update_column(bnp_chain *chain, size_t column, bool moves_spread)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const size_t d = chain->kernel->dimension;
    const double unit = state->priors.shift_units[column];
    bnp_group_column *groups = state->group_columns;
    for (size_t group = 0, i = column; group < chain->partition.n_groups; group++, i += d) {
        groups[group] = (bnp_group_column){
            .fit = fit_group(chain, group, column),
            .rows = (double)chain->partition.occupancy.rows[group],
            .shift = state->shifts[i],
            .stretch = state->stretches[i],
            .shift_variance = state->shift * unit * state->shift * unit,
            .stretch_variance = state->stretch * state->stretch,
        };
        if (state->stretch > 0) {
            update_stretch(chain, &groups[group], &state->stretches[i]);
        }
    }
    if (d == 1 && state->priors.stretch.parameter.learnt) {
        rescale_stretches(chain, groups);
    }
    if (moves_spread && state->priors.shift.parameter.learnt) {
        BNP_TRY(update_spread_of_shifts(chain, groups, column));
    }
    const double prior_variance = state->shift * unit * state->shift * unit;
    for (size_t group = 0, i = column; group < chain->partition.n_groups; group++, i += d) {
        const shift_estimate shift = estimate_shift(&groups[group], state->stretches[i]);
        const double trust = prior_variance / (prior_variance + shift.variance);
        state->shifts[i] =
            trust * shift.mean + sqrt(trust * shift.variance) * bnp_random_normal(&chain->rng);
    }
    return BNP_OK;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    (void)settings;
    const bnp_hierarchy *priors = &bnp_hierarchy_of(chain)->priors;
    if (bnp_hierarchy_has_values(chain)) {
        const size_t chosen = bnp_rng_index(&chain->rng, chain->kernel->dimension);
        for (size_t column = 0; column < chain->kernel->dimension; column++) {
            BNP_TRY(update_column(chain, column, column == chosen));
        }
    } else if (priors->shift.parameter.learnt) {
        BNP_TRY(update_spread_of_shifts(chain, NULL, SIZE_MAX));
    }
    return priors->stretch.parameter.learnt ? update_spread_of_stretches(chain) : BNP_OK;
}

const bnp_move bnp_hierarchy_maps = {.applies = bnp_hierarchy_moves_maps, .run = run};
