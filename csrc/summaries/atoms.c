/* Summaries that read the atoms alone. */
#include <math.h>

#include "summaries/measure.h"

static bnp_status visit_draws(const bnp_posterior *posterior, bnp_detail detail,
                              bnp_draw_visitor *visit, void *context)
{
    bnp_measure measure;
    bnp_status status = bnp_measure_init(&measure, posterior, detail);
    if (status == BNP_OK) {
        status = bnp_measure_for_each_draw(&measure, visit, context);
    }
    bnp_measure_free(&measure);
    return status;
}

static const double *atom_row(const bnp_measure *measure, size_t j)
{
    return measure->draws->atoms + (measure->first_atom + j) * measure->draws->atom_columns;
}

static bool is_valid_atom(const bnp_measure *measure, const double *row)
{
    bool finite = true;
    for (size_t i = 0; i < measure->draws->atom_columns; i++) {
        finite &= isfinite(row[i]) != 0;
    }
    return finite && row[BNP_ATOM_SIZE] >= 1 && row[BNP_ATOM_WEIGHT] >= 0 &&
           measure->kernel.atom_is_valid(&measure->kernel, row + BNP_ATOM_PARAMETERS);
}

static bnp_status check_draw(bnp_measure *measure, void *context)
{
    (void)context;
    size_t found = measure->shared.count; /* falls short if the atoms are out of order */
    for (size_t group = 0; group < measure->draws->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, group));
        found += measure->own.count;
    }
    bool valid = found == measure->n_atoms;
    for (size_t j = 0; j < measure->n_atoms; j++) {
        valid &= is_valid_atom(measure, atom_row(measure, j));
    }
    return valid ? BNP_OK : BNP_ERROR_ARGUMENT;
}

bnp_status bnp_posterior_check(const bnp_posterior *posterior)
{
    BNP_REQUIRE(posterior && posterior->draws);
    return visit_draws(posterior, BNP_OCCUPIED_ONLY, check_draw, NULL);
}

static bnp_status write_moments(bnp_measure *measure, void *context)
{
    double *const *out = (double *const *)context;
    const bnp_kernel *kernel = &measure->kernel;
    for (size_t j = 0; j < measure->n_atoms; j++) {
        const size_t start = (measure->first_atom + j) * kernel->dimension;
        kernel->moments(kernel, atom_row(measure, j) + BNP_ATOM_PARAMETERS, out[0] + start,
                        out[1] + start);
    }
    return BNP_OK;
}

bnp_status bnp_posterior_moments(const bnp_posterior *posterior, double *means, double *variances)
{
    BNP_REQUIRE(posterior && posterior->draws && means && variances);
    double *out[] = {means, variances};
    return visit_draws(posterior, BNP_OCCUPIED_ONLY, write_moments, (void *)out);
}

static bnp_status write_common_mass(bnp_measure *measure, void *context)
{
    double *out = (double *)context + measure->draw;
    for (size_t group = 0; group < measure->draws->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, group));
        out[group * measure->draws->n_draws] = measure->shared_factor * measure->shared.total;
    }
    return BNP_OK;
}

bnp_status bnp_posterior_common_mass(const bnp_posterior *posterior, double *out)
{
    BNP_REQUIRE(posterior && posterior->draws && out);
    return visit_draws(posterior, BNP_FOR_CURVES, write_common_mass, out);
}
