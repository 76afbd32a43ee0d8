/* docs/priors.md gives the reasons for these numbers. Python reads them from here. */
#include <math.h>

#include "base/status.h"

static const bnp_parameter mean = {.learnt = true, .a = 0, .b = 1};
static const bnp_parameter kappa = {.learnt = true, .a = 1, .b = 5};
static const bnp_parameter shape = {.value = 1};
static const bnp_parameter scale = {.learnt = true, .a = 1, .b = 4, .floor = 0.25e-30};

static void write_independent_columns(size_t dimension, bnp_parameter *base)
{
    for (size_t column = 0; column < dimension; column++) {
        *base++ = mean;
        *base++ = kappa;
        *base++ = shape;
        *base++ = scale;
    }
}

/* The scale has a Wishart law with d + 1 degrees of freedom. Its mean rises from a lone column's
 * toward the data's own variance as d grows: a Wishart law is harsh on wider clusters than its
 * mean, and most of many columns do not separate the clusters. */
static void write_correlated_columns(size_t dimension, bnp_parameter *base)
{
    const double d = (double)dimension;
    const double half_df = (d + 1) / 2;
    const double variance = 1 - (1 - scale.a / scale.b) / d;
    for (size_t column = 0; column < dimension; column++) {
        *base++ = mean;
    }
    *base++ = kappa;
    *base++ = (bnp_parameter){.learnt = true, .a = 2, .b = 2 / (d + 10), .floor = 1};
    for (size_t row = 0; row < dimension; row++) {
        for (size_t column = 0; column < row; column++) {
            *base++ = (bnp_parameter){.value = 0};
        }
        *base++ =
            (bnp_parameter){.learnt = true, .a = half_df, .b = half_df / variance, .floor = 1e-12};
    }
}

bnp_status bnp_default_urns_model(bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base,
                                  size_t base_length, bnp_model *model)
{
    const size_t n_parameters = bnp_kernel_n_parameters(kernel);
    BNP_ENSURE(n_parameters > 0, BNP_ERROR_MODEL);
    BNP_REQUIRE(base && base_length >= n_parameters && model);
    if (kernel.family == BNP_MULTIVARIATE_GAUSSIAN) {
        write_correlated_columns(kernel.dimension, base);
    } else {
        write_independent_columns(kernel.dimension, base);
    }
    const bnp_process process = {
        .family = BNP_STABLE,
        .z = {.learnt = true, .a = 1, .b = 1},
        .sigma = {.learnt = true, .a = 1, .b = fmax(3, pow((double)n_rows, 1.0 / 3))},
        .tilt = 1,
    };
    *model = (bnp_model){.process = process, .kernel = kernel, .base = base, .sharing = BNP_URNS};
    return BNP_OK;
}

static bnp_scale_prior log_logistic(double median, double steepness)
{
    return (bnp_scale_prior){{.learnt = true, .a = steepness, .b = median}, true};
}

/* A few standard errors. A larger shift then needs evidence, or evenly spaced peaks would line up
 * as readily with their neighbours as with themselves. */
double bnp_default_shift(size_t smallest_group)
{
    return 0.5 * sqrt(50 / fmax(50, (double)smallest_group));
}

bnp_status bnp_default_model(bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base,
                             size_t base_length, bnp_model *model)
{
    BNP_TRY(bnp_default_urns_model(kernel, n_rows, base, base_length, model));
    model->process = (bnp_process){
        .family = BNP_GENERALIZED_GAMMA,
        .mass = {.learnt = true, .a = 2, .b = 1},
        .tilt = 1,
    };
    model->sharing = BNP_HIERARCHY;
    model->hierarchy = (bnp_hierarchy){
        .concentration = log_logistic(10, 1),
        .shift = log_logistic(bnp_default_shift(1), 2),
        .stretch = log_logistic(0.15, 2),
    };
    if (kernel.dimension > 1) {
        model->hierarchy.drift = log_logistic(0.25, 2);
    }
    return BNP_OK;
}
