/* Summaries that read the atoms alone. */
#include <float.h>

#include "kernels/records.h"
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

static bool is_count(double x, size_t most)
{
    return x >= 0 && x <= (double)most && x == floor(x);
}

/* The measure checks all that it reads. This also checks the columns that only callers read. */
static bnp_status check_draw(bnp_measure *measure, void *context)
{
    (void)context;
    const bnp_draws *draws = measure->draws;
    const double *row = draws->draws + measure->draw * draws->draw_columns;
    const double *groups = draws->groups + measure->draw * draws->n_groups * BNP_URNS_GROUP_COLUMNS;
    BNP_REQUIRE(bnp_are_within(row, BNP_URNS_DRAW_BASE, DBL_MAX) &&
                is_count(row[BNP_DRAW_N_SHARED], measure->shared.count));
    size_t found = measure->shared.count; /* falls short if the atoms are out of order */
    for (size_t group = 0; group < draws->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, group));
        BNP_REQUIRE(is_count(groups[group * BNP_URNS_GROUP_COLUMNS + BNP_GROUP_N_CLUSTERS],
                             measure->shared.count + measure->own.count));
        found += measure->own.count;
    }
    return found == measure->n_atoms ? BNP_OK : BNP_ERROR_ARGUMENT;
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
        const double *atom = atom_row(measure, j) + BNP_URNS_ATOM_PARAMETERS;
        BNP_REQUIRE(bnp_atom_is_sound(kernel, atom));
        kernel->moments(kernel, atom, out[0] + start, out[1] + start);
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
