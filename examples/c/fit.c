/* Fits two groups that share one cluster, and checks their distribution functions against the
 * truth. To build it: cc fit.c $(pkg-config --cflags --libs bnpfast) -lm */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <bnpfast.h>

enum {
    N_GROUPS = 2,
    GROUP_ROWS = 200,
    N_ROWS = N_GROUPS * GROUP_ROWS,
    WARMUP = 500,
    N_DRAWS = 1000,
};

/* Half of each group is logistic around 100. The other half is around 130, or around 160. */
static void make_values(double *values)
{
    for (int group = 0; group < N_GROUPS; group++) {
        for (int row = 0; row < GROUP_ROWS; row++) {
            const double p = (row + 0.25 + 0.5 * group) / GROUP_ROWS;
            *values++ = (row % 2 == 0 ? 100 : 130 + 30 * group) + log(p / (1 - p));
        }
    }
}

static bnp_status fit(const bnp_model *model, const double *values, bnp_draws *draws)
{
    const size_t group_sizes[N_GROUPS] = {GROUP_ROWS, GROUP_ROWS};
    const bnp_data data = {.n_groups = N_GROUPS, .group_sizes = group_sizes, .lower = values};
    const bnp_chain_options options = {.seed = 1};
    bnp_chain *chain;
    bnp_status status = bnp_chain_create(model, &data, &options, &chain);
    if (status == BNP_OK) {
        status = bnp_chain_advance(chain, WARMUP, INFINITY, 1, NULL);
    }
    if (status == BNP_OK) {
        status = bnp_chain_advance(chain, WARMUP + N_DRAWS, INFINITY, 1, draws);
    }
    bnp_chain_free(chain);
    return status;
}

/* Sets cdf[group][draw] to the probability of a value below `y`. */
static bnp_status estimate_cdf(double y, double *cdf)
{
    double values[N_ROWS];
    bnp_scaling scaling;
    bnp_parameter base[4];
    bnp_model model;
    bnp_draws draws = {0};
    make_values(values);
    bnp_status status = bnp_standardise(values, N_ROWS, &scaling);
    if (status == BNP_OK) {
        status = bnp_default_model((bnp_kernel_choice){BNP_GAUSSIAN, 1}, N_ROWS, base, 4, &model);
    }
    if (status == BNP_OK) {
        status = fit(&model, values, &draws);
    }
    if (status == BNP_OK) {
        const double point = (y - scaling.centre) / scaling.spread;
        const bnp_posterior posterior = {.draws = &draws, .kernel = model.kernel};
        const bnp_curve_query query = {
            .curve = BNP_CDF, .n_groups = N_GROUPS, .n_points = 1, .points = &point};
        status = bnp_posterior_curves(&posterior, &query, cdf);
    }
    bnp_draws_free(&draws);
    return status;
}

int main(void)
{
    const double truth[N_GROUPS] = {1, 0.5};
    double cdf[N_GROUPS * N_DRAWS];
    const bnp_status status = estimate_cdf(145, cdf);
    if (status != BNP_OK) {
        printf("bnpfast: %s\n", bnp_status_message(status));
        return EXIT_FAILURE;
    }
    bool is_right = true;
    for (int group = 0; group < N_GROUPS; group++) {
        double mean = 0;
        for (int draw = 0; draw < N_DRAWS; draw++) {
            mean += cdf[group * N_DRAWS + draw] / N_DRAWS;
        }
        printf("group %d: P(y < 145) is %.3f, and truly %.3f\n", group, mean, truth[group]);
        is_right &= fabs(mean - truth[group]) < 0.02;
    }
    printf("bnpfast %s: %s\n", bnp_version(), is_right ? "correct" : "WRONG");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
