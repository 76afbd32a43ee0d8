/* The conjugate calculations of independent normal columns, and the family on the line. */
#include "kernels/gaussian.h"

#include <string.h>

#include "base/parameter.h"
#include "kernels/versions.h"
#include "random/slice.h"
#include "random/variates.h"

static const double smallest_precision = 1e-200; /* tiny shapes would underflow it */
static const double smallest_parameter = 1e-100;

typedef struct {
    double mean, kappa, shape, scale;
} normal_inverse_gamma;

static inline normal_inverse_gamma posterior_of(const double *base, const double *stats,
                                                double n_rows)
{
    const double count = stats[COUNT];
    if (count == 0) {
        return (normal_inverse_gamma){base[MEAN], base[KAPPA], base[SHAPE], base[SCALE]};
    }
    const double kappa = base[KAPPA] + count;
    const double offset = stats[SUM] / count;
    const double spread = stats[SQUARES] - stats[SUM] * offset;
    const double distance = stats[PIVOT] + offset - base[MEAN];
    const double shrinkage = base[KAPPA] / kappa * distance;
    return (normal_inverse_gamma){
        .mean = stats[PIVOT] + offset - shrinkage,
        .kappa = kappa,
        .shape = base[SHAPE] + 0.5 * n_rows,
        .scale = base[SCALE] + 0.5 * ((spread > 0 ? spread : 0) + count * shrinkage * distance),
    };
}

static double log_normaliser(normal_inverse_gamma law)
{
    return bnp_log_gamma(law.shape) - law.shape * log(law.scale) - 0.5 * log(law.kappa);
}

static bool priors_are_valid(const bnp_kernel *self, const bnp_parameter *priors)
{
    bool valid = true;
    for (size_t c = 0; c < self->dimension; c++, priors += N_PARAMETERS) {
        valid &= bnp_parameter_is_location(&priors[MEAN]) &&
                 bnp_parameter_is_positive(&priors[KAPPA]) && !priors[SHAPE].learnt &&
                 bnp_parameter_is_positive(&priors[SHAPE]) &&
                 bnp_parameter_is_positive(&priors[SCALE]);
    }
    return valid;
}

static bool base_is_valid(const bnp_kernel *self, const double *base)
{
    bool valid = true;
    base += bnp_gaussian_column(self, 0);
    for (size_t c = 0; c < self->dimension; c++, base += BASE_SIZE) {
        valid &= bnp_can_divide_by(base[KAPPA]) && bnp_can_divide_by(base[SHAPE]) &&
                 bnp_can_divide_by(base[SCALE]);
    }
    return valid;
}

static bool atom_is_valid(const bnp_kernel *self, const double *atom)
{
    bool valid = true;
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        valid &= bnp_can_divide_by(atom[PRECISION]) &&
                 fabs(atom[LOG_PEAK]) < 250; /* as its range implies */
    }
    return valid;
}

static void complete_column(double *base)
{
    base[LOG_NORMALISER] =
        log_normaliser((normal_inverse_gamma){base[MEAN], base[KAPPA], base[SHAPE], base[SCALE]});
    base[PREDICTIVE_LOG_PEAK] = bnp_log_rising(base[SHAPE], 0.5) +
                                0.5 * log(2 * bnp_gaussian_predictive_curvature(base)) -
                                BNP_LOG_SQRT_2PI;
}

static void complete_base(const bnp_kernel *self, double *base)
{
    for (size_t c = 0; c < self->dimension; c++) {
        complete_column(memmove(base + bnp_gaussian_column(self, c), base + c * N_PARAMETERS,
                                N_PARAMETERS * sizeof *base));
    }
}

static double floor_of(const bnp_parameter *prior)
{
    return fmax(prior->floor, smallest_parameter);
}

static double start_positive(const bnp_parameter *prior, bnp_rng *rng)
{
    if (!prior->learnt) {
        return prior->value;
    }
    return fmax(prior->a / prior->b * exp(2 - 4 * bnp_rng_uniform(rng)), 2 * floor_of(prior));
}

static void start_base(const bnp_kernel *self, const bnp_parameter *priors, bnp_rng *rng,
                       double *base)
{
    for (size_t c = 0; c < self->dimension; c++, priors += N_PARAMETERS) {
        double *column = base + c * N_PARAMETERS;
        const bnp_parameter *mean = &priors[MEAN];
        column[MEAN] =
            mean->learnt ? mean->a + fmin(mean->b, 1) * bnp_random_normal(rng) : mean->value;
        column[KAPPA] = start_positive(&priors[KAPPA], rng);
        column[SHAPE] = priors[SHAPE].value;
        column[SCALE] = start_positive(&priors[SCALE], rng);
    }
    complete_base(self, base);
}

/* The atoms' density holds a parameter as x^shape exp(-rate x). */
typedef struct {
    double shape, rate;
} gamma_factor;

/* Indexed by KAPPA and SCALE. */
static void find_width_factors(const double *base, const double *atoms, size_t n_atoms,
                               size_t stride, gamma_factor *factors)
{
    factors[KAPPA] = (gamma_factor){0.5 * (double)n_atoms, 0};
    factors[SCALE] = (gamma_factor){base[SHAPE] * (double)n_atoms, 0};
    for (size_t j = 0; j < n_atoms; j++) {
        const double *atom = atoms + j * stride;
        const double distance = atom[CENTRE] - base[MEAN];
        factors[KAPPA].rate += 0.5 * atom[PRECISION] * distance * distance;
        factors[SCALE].rate += atom[PRECISION];
    }
}

static const enum base_field widths[] = {KAPPA, SCALE};

static void update_mean(const bnp_parameter *prior, const double *atoms, size_t n_atoms,
                        size_t stride, bnp_rng *rng, double *base)
{
    double precision = 1 / (prior->b * prior->b);
    double weighted_sum = precision * prior->a;
    for (size_t j = 0; j < n_atoms; j++) {
        const double *atom = atoms + j * stride;
        precision += base[KAPPA] * atom[PRECISION];
        weighted_sum += base[KAPPA] * atom[PRECISION] * atom[CENTRE];
    }
    base[MEAN] = weighted_sum / precision + bnp_random_normal(rng) / sqrt(precision);
}

static void update_column(const bnp_parameter *priors, const double *atoms, size_t n_atoms,
                          size_t stride, bnp_rng *rng, double *base)
{
    if (priors[MEAN].learnt) {
        update_mean(&priors[MEAN], atoms, n_atoms, stride, rng, base);
    }
    gamma_factor factors[N_PARAMETERS];
    find_width_factors(base, atoms, n_atoms, stride, factors);
    for (size_t i = 0; i < 2; i++) {
        const bnp_parameter *prior = &priors[widths[i]];
        const gamma_factor factor = factors[widths[i]];
        if (prior->learnt) {
            base[widths[i]] =
                bnp_truncated_gamma_step(rng, prior->a + factor.shape, prior->b + factor.rate,
                                         floor_of(prior), base[widths[i]]);
        }
    }
    if (priors[KAPPA].learnt || priors[SCALE].learnt) {
        complete_column(base);
    }
}

static void update_base(const bnp_kernel *self, const bnp_parameter *priors, const double *atoms,
                        size_t n_atoms, bnp_rng *rng, double *base)
{
    for (size_t c = 0; c < self->dimension; c++, priors += N_PARAMETERS, atoms += ATOM_SIZE) {
        double *column = base + bnp_gaussian_column(self, c);
        update_column(priors, atoms, n_atoms, self->atom_size, rng, column);
        memmove(base + c * N_PARAMETERS, column, N_PARAMETERS * sizeof *base);
    }
}

/* In each atom's centre and log precision. */
static double log_base_density(const bnp_parameter *priors, const double *base, const double *atoms,
                               size_t n_atoms)
{
    double sum = -(double)n_atoms * (bnp_log_gamma(base[SHAPE]) + BNP_LOG_SQRT_2PI);
    for (const double *atom = atoms; atom < atoms + n_atoms * ATOM_SIZE; atom += ATOM_SIZE) {
        sum += (2 * base[SHAPE] + 1) * (atom[LOG_PEAK] + BNP_LOG_SQRT_2PI);
    }
    gamma_factor factors[N_PARAMETERS];
    find_width_factors(base, atoms, n_atoms, ATOM_SIZE, factors);
    for (size_t i = 0; i < 2; i++) {
        const gamma_factor factor = factors[widths[i]];
        if (priors != NULL && priors[widths[i]].learnt) {
            const bnp_parameter *prior = &priors[widths[i]];
            sum += bnp_log_rising(prior->a, factor.shape) -
                   prior->a * log1p(factor.rate / prior->b) -
                   factor.shape * log(prior->b + factor.rate);
        } else {
            sum += factor.shape * log(base[widths[i]]) - factor.rate * base[widths[i]];
        }
    }
    return sum;
}

static bool redraw_widths(const bnp_parameter *priors, const double *atoms, size_t n_atoms,
                          bnp_rng *rng, double *base)
{
    gamma_factor factors[N_PARAMETERS];
    find_width_factors(base, atoms, n_atoms, ATOM_SIZE, factors);
    double drawn[N_PARAMETERS] = {[KAPPA] = base[KAPPA], [SCALE] = base[SCALE]};
    for (size_t i = 0; i < 2; i++) {
        const bnp_parameter *prior = &priors[widths[i]];
        const gamma_factor factor = factors[widths[i]];
        if (prior->learnt) {
            drawn[widths[i]] =
                bnp_random_gamma(rng, prior->a + factor.shape) / (prior->b + factor.rate);
            if (!(drawn[widths[i]] > floor_of(prior))) {
                return false;
            }
        }
    }
    base[KAPPA] = drawn[KAPPA];
    base[SCALE] = drawn[SCALE];
    complete_column(base);
    return true;
}

static void tally(const bnp_kernel *self, bnp_rows rows, const int32_t *labels, double *stats)
{
    const size_t stride = self->stats_size;
    for (size_t c = 0; c < self->dimension; c++, stats += STATS_SIZE) {
        const double *values = rows.values + c * rows.stride;
        for (size_t i = 0; i < rows.count; i++) {
            double *record = stats + (size_t)labels[i] * stride;
            if (record[COUNT] == 0) {
                record[PIVOT] = values[i];
            }
            const double offset = values[i] - record[PIVOT];
            record[COUNT] += 1;
            record[SUM] += offset;
            record[SQUARES] += offset * offset;
        }
    }
}

static void combine(const bnp_kernel *self, double *stats, const double *other, double sign)
{
    for (size_t c = 0; c < self->dimension; c++, stats += STATS_SIZE, other += STATS_SIZE) {
        if (stats[COUNT] == 0) {
            stats[PIVOT] = other[PIVOT];
        }
        const double shift = other[PIVOT] - stats[PIVOT];
        const double sum = other[SUM] + other[COUNT] * shift;
        stats[COUNT] += sign * other[COUNT];
        stats[SUM] += sign * sum;
        stats[SQUARES] += sign * (other[SQUARES] + shift * (other[SUM] + sum));
    }
}

double bnp_gaussian_log_marginal(const bnp_kernel *self, const double *base, const double *stats,
                                 double n_rows)
{
    double sum = 0;
    base += bnp_gaussian_column(self, 0);
    for (size_t c = 0; c < self->dimension; c++, base += BASE_SIZE, stats += STATS_SIZE) {
        sum += log_normaliser(posterior_of(base, stats, n_rows)) - base[LOG_NORMALISER] -
               n_rows * BNP_LOG_SQRT_2PI;
    }
    return sum;
}

void bnp_gaussian_draw_atom(const bnp_kernel *self, const double *base, const double *stats,
                            double n_rows, bnp_rng *rng, double *atom)
{
    for (size_t c = 0; c < self->dimension; c++, stats += STATS_SIZE, atom += ATOM_SIZE) {
        const normal_inverse_gamma law =
            posterior_of(base + bnp_gaussian_column(self, c), stats, n_rows);
        const double precision = bnp_random_gamma(rng, law.shape) / law.scale + smallest_precision;
        bnp_gaussian_set_atom(law.mean + bnp_random_normal(rng) / sqrt(law.kappa * precision),
                              precision, atom);
    }
}

static double log_marginal(const bnp_kernel *self, const double *base, const double *stats)
{
    return bnp_gaussian_log_marginal(self, base, stats, stats[COUNT]);
}

static void draw_atom(const bnp_kernel *self, const double *base, const double *stats, bnp_rng *rng,
                      double *atom)
{
    bnp_gaussian_draw_atom(self, base, stats, stats[COUNT], rng, atom);
}

static void overrelax_atom(const double *base, const double *stats, bnp_rng *rng, double *atom)
{
    const normal_inverse_gamma law = posterior_of(base, stats, stats[COUNT]);
    const double deviate = (atom[CENTRE] - law.mean) * sqrt(law.kappa * atom[PRECISION]);
    const double precision =
        bnp_overrelax_gamma(rng, law.shape, atom[PRECISION] * law.scale) / law.scale;
    bnp_gaussian_set_atom(law.mean +
                              bnp_overrelax_normal(rng, deviate) / sqrt(law.kappa * precision),
                          precision, atom);
}

static void draw_value(const bnp_kernel *self, const double *atom, bnp_rng *rng, double *value)
{
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        value[c] = atom[CENTRE] + bnp_random_normal(rng) / sqrt(atom[PRECISION]);
    }
}

static void impute(const bnp_kernel *self, const double *atom, const double *lower,
                   const double *upper, size_t stride, bnp_rng *rng, double *values)
{
    for (size_t c = 0, at = 0; c < self->dimension; c++, at += stride, atom += ATOM_SIZE) {
        if (lower[at] < upper[at]) {
            values[at] =
                bnp_random_within(rng, atom[CENTRE], atom[PRECISION], lower[at], upper[at]);
        }
    }
}

static void moments(const bnp_kernel *self, const double *atom, double *means, double *variances)
{
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        means[c] = atom[CENTRE];
        variances[c] = 1 / atom[PRECISION];
    }
}

static void typical_atom(const bnp_kernel *self, const double *base, const double *stats,
                         double *atom)
{
    for (size_t c = 0; c < self->dimension; c++, stats += STATS_SIZE, atom += ATOM_SIZE) {
        const normal_inverse_gamma law =
            posterior_of(base + bnp_gaussian_column(self, c), stats, stats[COUNT]);
        bnp_gaussian_set_atom(law.mean, law.shape * law.kappa / (law.scale * (law.kappa + 1)),
                              atom);
    }
}

static void log_density(const bnp_kernel *self, const double *atom, bnp_rows rows, double *out)
{
    self->simd->parabola(rows.values, rows.count, atom[CENTRE], 0.5 * atom[PRECISION],
                         atom[LOG_PEAK], out);
}

static void log_prior_predictive(const bnp_kernel *self, const double *base, bnp_rows rows,
                                 double *out)
{
    bnp_gaussian_log_predictive(self->simd, base, rows, out);
}

bnp_kernel bnp_gaussian_columns(size_t dimension)
{
    return (bnp_kernel){
        .dimension = dimension,
        .needs_peaks = dimension > 1,
        .relies_on_splits = dimension > 1,
        .takes_censoring = dimension == 1,
        .cluster_cost = 150 * (double)dimension,
        .n_parameters = dimension * N_PARAMETERS,
        .atom_size = dimension * ATOM_SIZE,
        .stats_size = dimension * STATS_SIZE,
        .priors_are_valid = priors_are_valid,
        .base_is_valid = base_is_valid,
        .atom_is_valid = atom_is_valid,
        .start_base = start_base,
        .complete_base = complete_base,
        .update_base = update_base,
        .tally = tally,
        .combine = combine,
        .log_marginal = log_marginal,
        .draw_atom = draw_atom,
        .draw_value = draw_value,
        .impute = impute,
        .moments = moments,
        .typical_atom = typical_atom,
        .versions = &bnp_column_versions,
    };
}

bool bnp_gaussian_init(bnp_kernel *kernel, size_t dimension)
{
    *kernel = bnp_gaussian_columns(1);
    kernel->row_cost = 1;
    kernel->base_size = BASE_SIZE;
    kernel->log_base_density = log_base_density;
    kernel->redraw_widths = redraw_widths;
    kernel->overrelax_atom = overrelax_atom;
    kernel->log_density = log_density;
    kernel->log_prior_predictive = log_prior_predictive;
    kernel->intervals = &bnp_gaussian_intervals;
    kernel->flow = &bnp_gaussian_flow;
    return dimension == 1;
}
