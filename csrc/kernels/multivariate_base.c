/* The Normal-Inverse-Wishart base measure, and the updates of its parameters.
 *
 * A learnt scale has its prior on scale / df, a typical cluster's covariance. A large df then means
 * clusters of one shape and a small one means unrelated shapes, and the data choose. */
#include <string.h>

#include "base/parameter.h"
#include "base/special.h"
#include "kernels/multivariate.h"
#include "random/slice.h"
#include "random/variates.h"

static const double smallest_parameter = 1e-30;
static const double smallest_excess = 1e-6; /* of a learnt df over d - 1 */
static const double largest_df = 1e9;

double bnp_multivariate_log_gamma(double df, size_t d)
{
    /* By Legendre's duplication formula, two factors cost one. */
    double sum = d % 2 == 1 ? bnp_log_gamma(0.5 * (df + 1 - (double)d)) : 0;
    for (size_t j = 1; j < d; j += 2) {
        sum += bnp_log_gamma(df - (double)j) - (df - (double)j) * BNP_LOG_2;
    }
    return sum;
}

double bnp_multivariate_log_normaliser(double kappa, double df, const double *root, size_t d)
{
    return bnp_multivariate_log_gamma(df, d) - df * bnp_triangle_log_determinant(root, d) -
           0.5 * (double)d * log(kappa);
}

static bool is_positive_definite(const bnp_parameter *scale, size_t d)
{
    double root[MOST_PACKED];
    bool valid = true;
    for (size_t i = 0; i < bnp_packed_size(d); i++) {
        valid &= !scale[i].learnt && fabs(scale[i].value) <= 1e100;
        root[i] = scale[i].value;
    }
    bnp_cholesky(root, d);
    for (size_t j = 0; j < d; j++) {
        const size_t i = bnp_packed(j, j);
        valid &= bnp_is_positive(scale[i].value) && root[i] * root[i] > 1e-14 * scale[i].value;
    }
    return valid;
}

static bool is_wishart(const bnp_parameter *scale, size_t d)
{
    bool valid = 2 * scale[0].a > (double)d - 1;
    for (size_t j = 0; j < d; j++) {
        const bnp_parameter *diagonal = &scale[bnp_packed(j, j)];
        valid &=
            diagonal->learnt && diagonal->a == scale[0].a && bnp_parameter_is_positive(diagonal);
    }
    return valid;
}

/* The excess over d - 1 must survive rounding in the form that the densities use. */
static bool is_valid_df(double df, size_t d)
{
    return df + 1 > (double)d && df <= largest_df;
}

static bool priors_are_valid(const bnp_kernel *self, const bnp_parameter *priors)
{
    const size_t d = self->dimension;
    const base_layout at = bnp_multivariate_base_layout(d);
    const bnp_parameter *df = &priors[at.df];
    bool valid =
        bnp_parameter_is_positive(&priors[at.kappa]) && bnp_parameter_is_positive(df) &&
        (df->learnt ? df->a / df->b + df->floor < 0.01 * largest_df : is_valid_df(df->value, d));
    for (size_t c = 0; c < d; c++) {
        valid &= bnp_parameter_is_location(&priors[c]);
    }
    const bnp_parameter *scale = priors + at.scale;
    return valid && (scale->learnt ? is_wishart(scale, d) : is_positive_definite(scale, d));
}

static bool base_is_valid(const bnp_kernel *self, const double *base)
{
    const size_t d = self->dimension;
    const base_layout at = bnp_multivariate_base_layout(d);
    bool valid = bnp_can_divide_by(base[at.kappa]) && is_valid_df(base[at.df], d);
    for (size_t j = 0; j < d; j++) {
        valid &= bnp_can_divide_by(base[at.scale + bnp_packed(j, j)]);
    }
    return valid;
}

static void complete_base(const bnp_kernel *self, double *base)
{
    const size_t d = self->dimension;
    const base_layout at = bnp_multivariate_base_layout(d);
    double *factor =
        memcpy(base + at.predictive_factor, base + at.scale, bnp_packed_size(d) * sizeof *base);
    bnp_cholesky(factor, d);
    base[at.log_normaliser] =
        bnp_multivariate_log_normaliser(base[at.kappa], base[at.df], factor, d);
    bnp_triangle_invert(factor, d);
    const double shrinkage = sqrt(base[at.kappa] / (1 + base[at.kappa]));
    for (size_t i = 0; i < bnp_packed_size(d); i++) {
        factor[i] *= shrinkage;
    }
    base[at.predictive_log_peak] =
        bnp_log_rising(0.5 * (base[at.df] + 1 - (double)d), 0.5 * (double)d) +
        bnp_triangle_log_determinant(factor, d) - (double)d * (BNP_LOG_SQRT_2PI - 0.5 * BNP_LOG_2);
}

static double floor_of(const bnp_parameter *prior)
{
    return fmax(prior->floor, smallest_parameter);
}

static double start_positive(const bnp_parameter *prior, double stretch)
{
    return prior->learnt ? fmax(prior->a / prior->b * stretch, 2 * floor_of(prior)) : prior->value;
}

static double lowest_excess(const bnp_parameter *df)
{
    return fmax(df->floor, smallest_excess);
}

static void start_base(const bnp_kernel *self, const bnp_parameter *priors, bnp_rng *rng,
                       double *base)
{
    const size_t d = self->dimension;
    const base_layout at = bnp_multivariate_base_layout(d);
    for (size_t c = 0; c < d; c++) {
        base[c] = priors[c].learnt ? priors[c].a : priors[c].value;
    }
    base[at.kappa] = start_positive(&priors[at.kappa], exp(1 - 2 * bnp_rng_uniform(rng)));
    const bnp_parameter *df = &priors[at.df];
    const double start = start_positive(df, exp(1 - 2 * bnp_rng_uniform(rng)));
    base[at.df] = df->learnt ? (double)d - 1 + fmax(start, 2 * lowest_excess(df)) : start;
    const double stretch = exp(1 - 2 * bnp_rng_uniform(rng));
    const bnp_parameter *scale = priors + at.scale;
    for (size_t i = 0; i < bnp_packed_size(d); i++) {
        base[at.scale + i] = scale->learnt ? 0 : scale[i].value;
    }
    for (size_t j = 0; scale->learnt && j < d; j++) {
        const size_t i = bnp_packed(j, j);
        base[at.scale + i] = base[at.df] * start_positive(&scale[i], stretch);
    }
    complete_base(self, base);
}

/* The occupied atoms, and the sum of their precisions. */
typedef struct {
    size_t d, atom_size, count;
    const double *atoms;
    double precision[MOST_PACKED];
} evidence;

static double symmetric_entry(const double *matrix, size_t i, size_t j)
{
    return matrix[i > j ? bnp_packed(i, j) : bnp_packed(j, i)];
}

/* Sets `whitened` to R (M - mean) for one atom, and returns its R. */
static const double *whiten(const evidence *atoms, size_t k, const double *mean, double *whitened)
{
    const double *atom = atoms->atoms + k * atoms->atom_size;
    for (size_t c = 0; c < atoms->d; c++) {
        whitened[c] = atom[c] - mean[c];
    }
    bnp_triangle_apply(atom + atoms->d, atoms->d, whitened);
    return atom + atoms->d;
}

/* One coordinate at a time, as any of them may be fixed. */
static void update_mean(const evidence *atoms, const bnp_parameter *priors, double kappa,
                        bnp_rng *rng, double *mean)
{
    double pulls[MOST_D] = {0}; /* the sum of precision * (M - mean) */
    double whitened[MOST_D];
    for (size_t k = 0; k < atoms->count; k++) {
        const double *factor = whiten(atoms, k, mean, whitened);
        for (size_t r = 0; r < atoms->d; r++) {
            for (size_t c = 0; c <= r; c++) {
                pulls[c] += factor[bnp_packed(r, c)] * whitened[r];
            }
        }
    }
    for (size_t c = 0; c < atoms->d; c++) {
        if (priors[c].learnt) {
            const double prior_precision = 1 / (priors[c].b * priors[c].b);
            const double precision = prior_precision + kappa * atoms->precision[bnp_packed(c, c)];
            const double pull = kappa * pulls[c] + prior_precision * (priors[c].a - mean[c]);
            const double step = pull / precision + bnp_random_normal(rng) / sqrt(precision);
            mean[c] += step;
            for (size_t other = 0; other < atoms->d; other++) {
                pulls[other] -= step * symmetric_entry(atoms->precision, c, other);
            }
        }
    }
}

static void update_kappa(const evidence *atoms, const bnp_parameter *prior, const double *mean,
                         bnp_rng *rng, double *kappa)
{
    double whitened[MOST_D];
    double squares = 0;
    for (size_t k = 0; k < atoms->count; k++) {
        whiten(atoms, k, mean, whitened);
        for (size_t c = 0; c < atoms->d; c++) {
            squares += whitened[c] * whitened[c];
        }
    }
    *kappa = bnp_truncated_gamma_step(rng, prior->a + 0.5 * (double)(atoms->count * atoms->d),
                                      prior->b + 0.5 * squares, floor_of(prior), *kappa);
}

/* By Bartlett's decomposition, in which the squared diagonal of the Cholesky factor is independent
 * Gamma variates. The floors truncate those: the variance of each column given earlier ones. */
static void update_scale(const evidence *atoms, const bnp_parameter *priors, double df,
                         bnp_rng *rng, double *scale)
{
    const size_t d = atoms->d;
    double root[MOST_PACKED] = {0}; /* of the conditional Wishart law's own scale */
    double work[MOST_PACKED];
    memcpy(work, atoms->precision, sizeof work);
    for (size_t j = 0; j < d; j++) {
        work[bnp_packed(j, j)] += 2 * priors[bnp_packed(j, j)].b / df;
    }
    bnp_cholesky(work, d);
    bnp_triangle_invert(work, d);
    bnp_triangle_add_gram(work, d, root);
    bnp_cholesky(root, d);
    bnp_cholesky(scale, d);
    for (size_t j = 0; j < d; j++) {
        const size_t i = bnp_packed(j, j);
        const double floor = df * floor_of(&priors[i]);
        const double shape = priors->a + 0.5 * ((double)atoms->count * df - (double)j);
        const double square = bnp_truncated_gamma_step(rng, shape, 0.5 / (root[i] * root[i]), floor,
                                                       fmax(scale[i] * scale[i], 1.000001 * floor));
        work[i] = sqrt(square) / root[i];
        for (size_t c = 0; c < j; c++) {
            work[bnp_packed(j, c)] = bnp_random_normal(rng);
        }
    }
    bnp_triangle_multiply(root, work, d);
    bnp_triangle_square(work, d, scale);
}

typedef struct {
    const bnp_parameter *prior;
    size_t d;
    double count, df; /* the present df */
    double log_dets;  /* the sum over atoms of log |scale precision / 2| */
    double trace;     /* the sum of trace(scale precision) */
    bool stretches_scale;
} df_law;

static double log_law_of_df(void *context, double log_excess)
{
    const df_law *law = context;
    const double excess = exp(log_excess);
    const double df = (double)law->d - 1 + excess;
    if (!(excess > lowest_excess(law->prior) && df <= largest_df)) {
        return -INFINITY;
    }
    const double stretch = law->stretches_scale ? df / law->df : 1;
    return law->prior->a * log_excess - law->prior->b * excess +
           0.5 * df * (law->log_dets + law->count * (double)law->d * log(stretch)) -
           0.5 * stretch * law->trace - law->count * bnp_multivariate_log_gamma(df, law->d);
}

static void update_df(const evidence *atoms, const bnp_parameter *priors, bnp_rng *rng,
                      double *base)
{
    const size_t d = atoms->d;
    const base_layout at = bnp_multivariate_base_layout(d);
    double *scale = base + at.scale;
    double root[MOST_PACKED];
    bnp_cholesky(memcpy(root, scale, bnp_packed_size(d) * sizeof *root), d);
    df_law law = {&priors[at.df],         d, (double)atoms->count, base[at.df], 0, 0,
                  priors[at.scale].learnt};
    law.log_dets = law.count * (2 * bnp_triangle_log_determinant(root, d) +
                                (double)d * (2 * BNP_LOG_SQRT_2PI - BNP_LOG_2));
    for (size_t k = 0; k < atoms->count; k++) {
        law.log_dets += 2 * atoms->atoms[k * atoms->atom_size + bnp_multivariate_log_peak(d)];
    }
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j <= i; j++) {
            law.trace +=
                (i == j ? 1 : 2) * scale[bnp_packed(i, j)] * atoms->precision[bnp_packed(i, j)];
        }
    }
    /* Rounding must not put the slice's start below the floor, where it would have no density. */
    const double log_excess =
        log(fmax(law.df + 1 - (double)d, 1.000001 * lowest_excess(law.prior)));
    base[at.df] = (double)d - 1 + exp(bnp_slice_step(rng, log_law_of_df, &law, log_excess, 1));
    for (size_t i = 0; law.stretches_scale && i < bnp_packed_size(d); i++) {
        scale[i] *= base[at.df] / law.df;
    }
}

static void update_base(const bnp_kernel *self, const bnp_parameter *priors, const double *atoms,
                        size_t n_atoms, bnp_rng *rng, double *base)
{
    const size_t d = self->dimension;
    const base_layout at = bnp_multivariate_base_layout(d);
    evidence given = {.d = d, .atom_size = self->atom_size, .count = n_atoms, .atoms = atoms};
    for (size_t k = 0; k < n_atoms; k++) {
        bnp_triangle_add_gram(atoms + k * self->atom_size + d, d, given.precision);
    }
    update_mean(&given, priors, base[at.kappa], rng, base);
    if (priors[at.kappa].learnt) {
        update_kappa(&given, &priors[at.kappa], base, rng, &base[at.kappa]);
    }
    if (priors[at.scale].learnt) {
        update_scale(&given, priors + at.scale, base[at.df], rng, base + at.scale);
    }
    if (priors[at.df].learnt) {
        update_df(&given, priors, rng, base);
    }
    complete_base(self, base);
}

void bnp_multivariate_add_base(bnp_kernel *kernel)
{
    const base_layout at = bnp_multivariate_base_layout(kernel->dimension);
    kernel->n_parameters = at.predictive_factor;
    kernel->base_size = at.end;
    kernel->priors_are_valid = priors_are_valid;
    kernel->base_is_valid = base_is_valid;
    kernel->start_base = start_base;
    kernel->complete_base = complete_base;
    kernel->update_base = update_base;
}
