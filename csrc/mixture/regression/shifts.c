/* Draws the groups' shifts given the rows' atoms and regimes, after moving their standard deviation
 * with them integrated out. They add up to 0, or else their mean would trade against the errors'.
 */
#include "mixture/regression/regression.h"
#include "process/parameters.h"
#include "random/slice.h"

/* What a group's rows alone say of its shift. */
typedef struct {
    double mean, precision;
} evidence;

static evidence gather_evidence(bnp_chain *chain, size_t group)
{
    const bnp_regression_state *self = chain->regression;
    double *inverses = chain->scratch.tiles;
    double precision = 0;
    double pull = 0;
    BNP_FOR_EACH_TILE (tile, chain, group) {
        bnp_invert_spreads(chain, tile, SIZE_MAX, inverses);
        for (size_t i = 0, row = tile.first; i < tile.count; i++, row++) {
            const double centre = bnp_centre_of_row(self, row);
            const double weight = self->precisions[row] * inverses[i];
            pull += weight * ((self->y[row] - centre) * inverses[i] - self->means[row]);
            precision += weight * inverses[i];
        }
        chain->work += 6 * (double)(tile.count + 20);
    }
    return (evidence){*bnp_coefficients_of(self, group, BNP_CENTRE) + pull / precision, precision};
}

static double log_law_of_log_sd(void *context, double log_sd)
{
    bnp_chain *chain = context;
    const bnp_regression_state *self = chain->regression;
    const evidence *groups = (const evidence *)self->proposed_coefficients;
    const double variance = exp(2 * log_sd) * self->model.shift_unit * self->model.shift_unit;
    double squares = 0;
    double sum = 0;
    double doubt = 0; /* the variance of that sum, over the prior's for one shift */
    for (const evidence *it = groups; it < groups + chain->partition.n_groups; it++) {
        const double left = 1 / (1 + variance * it->precision);
        squares += it->mean * it->mean * it->precision * left - log(left);
        sum += it->mean * variance * it->precision * left;
        doubt += left;
    }
    chain->work += 30 * (double)chain->partition.n_groups;
    return bnp_scale_log_prior(&self->model.shift, log_sd) -
           0.5 * (squares + log(doubt) + sum * sum / (variance * doubt));
}

static void set_shift(bnp_chain *chain, size_t group, double shift)
{
    const bnp_regression_state *self = chain->regression;
    const size_t first = chain->partition.groups[group].first_row;
    for (size_t centre = 0; centre < self->n_predictors; centre += BNP_PREDICTOR_KINDS) {
        double *own = bnp_coefficients_of(self, group, centre);
        const double change = shift - *own;
        for (size_t row = first; row < first + chain->partition.occupancy.rows[group]; row++) {
            self->predictors[centre][row] += change;
        }
        *own = shift;
    }
}

void bnp_regression_update_shifts(bnp_chain *chain)
{
    const bnp_regression_state *self = chain->regression;
    const size_t n_groups = chain->partition.n_groups;
    evidence *groups = (evidence *)self->proposed_coefficients;
    for (size_t group = 0; group < n_groups; group++) {
        groups[group] = gather_evidence(chain, group);
    }
    if (self->model.shift.parameter.learnt) {
        *self->shift = exp(bnp_slice_step(&chain->rng, log_law_of_log_sd, chain, log(*self->shift),
                                          2 / sqrt((double)n_groups)));
    }
    const double sd = *self->shift * self->model.shift_unit;
    double sum = 0;
    double variance = 0;
    for (evidence *it = groups; it < groups + n_groups; it++) { /* each becomes a free draw */
        const double pull = it->mean * it->precision;
        it->precision += 1 / (sd * sd);
        it->mean = (pull + sqrt(it->precision) * bnp_random_normal(&chain->rng)) / it->precision;
        sum += it->mean;
        variance += 1 / it->precision;
    }
    for (size_t group = 0; group < n_groups; group++) {
        set_shift(chain, group, groups[group].mean - sum / (variance * groups[group].precision));
    }
}
