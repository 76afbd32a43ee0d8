/* Fits ROWS rows in GROUPS groups through the C interface, and prints the CPU seconds and the peak
 * megabytes so far after each stage. Usage: fit ROWS GROUPS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <bnpfast.h>

enum {
    WARMUP = 150,
    N_DRAWS = 100,
    N_POINTS = 100,
};

static void finish_stage(const char *name, bnp_status status)
{
    static clock_t started;
    if (status != BNP_OK) {
        fprintf(stderr, "%s: %s\n", name, bnp_status_message(status));
        exit(EXIT_FAILURE);
    }
    const double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;
    char line[256];
    FILE *process = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, process) != NULL && strncmp(line, "VmHWM:", 6) != 0) {
    }
    fclose(process);
    printf("%s,%g,%g\n", name, seconds, strtod(line + 6, NULL) / 1000);
    started = clock();
}

/* Two logistic clusters in each group, of three in all. */
static void make_values(size_t n_groups, size_t group_rows, double *values)
{
    for (size_t group = 0; group < n_groups; group++) {
        for (size_t row = 0; row < group_rows; row++) {
            const double p = (rand() + 0.5) / (RAND_MAX + 1.0);
            *values++ = 12.0 * (double)((group + row % 2) % 3) + log(p / (1 - p));
        }
    }
}

static void fit(const bnp_model *model, const bnp_data *data, bnp_draws *draws)
{
    bnp_chain *chain;
    finish_stage("create", bnp_chain_create(model, data, &(bnp_chain_options){.seed = 1}, &chain));
    finish_stage("warm up", bnp_chain_advance(chain, WARMUP, INFINITY, 1, NULL));
    finish_stage("draw", bnp_chain_advance(chain, WARMUP + N_DRAWS, INFINITY, 1, draws));
    bnp_chain_free(chain);
}

static void evaluate_curves(const bnp_posterior *posterior, size_t n_groups)
{
    const char *names[] = {
        [BNP_DENSITY] = "density", [BNP_CDF] = "cdf", [BNP_QUANTILE] = "quantile"};
    double points[N_POINTS];
    for (size_t i = 0; i < N_POINTS; i++) {
        points[i] = ((double)i + 0.5) / N_POINTS;
    }
    double *out = malloc(n_groups * N_POINTS * N_DRAWS * sizeof *out);
    for (bnp_curve curve = BNP_DENSITY; curve <= BNP_QUANTILE; curve++) {
        const bnp_curve_query query = {
            .curve = curve, .n_groups = n_groups, .n_points = N_POINTS, .points = points};
        finish_stage(names[curve], bnp_posterior_curves(posterior, &query, out));
    }
    free(out);
}

static void find_partition(const bnp_posterior *posterior, const bnp_row_query *rows)
{
    int32_t *labels = malloc((N_DRAWS + 1) * rows->n_rows * sizeof *labels);
    int32_t *estimate = labels + N_DRAWS * rows->n_rows;
    const bnp_clustering_draws draws = {N_DRAWS, rows->n_rows, labels, NULL};
    finish_stage("labels", bnp_posterior_labels(posterior, rows, 0, labels));
    finish_stage("partition", bnp_clustering_search(&draws, BNP_LOSS_VI, 0, estimate));
    free(labels);
}

static void run(size_t n_groups, size_t group_rows, double *values, size_t *sizes, size_t *groups)
{
    const size_t n_rows = n_groups * group_rows;
    for (size_t row = 0; row < n_rows; row++) {
        groups[row] = row / group_rows;
        sizes[groups[row]] = group_rows;
    }
    make_values(n_groups, group_rows, values);
    bnp_parameter base[4];
    bnp_model model;
    bnp_draws draws = {0};
    const bnp_kernel_choice kernel = {BNP_GAUSSIAN, 1};
    finish_stage("standardise", bnp_standardise(values, n_rows, &(bnp_scaling){0}));
    finish_stage("default model", bnp_default_model(kernel, (double)n_rows, base, 4, &model));
    fit(&model, &(bnp_data){.n_groups = n_groups, .group_sizes = sizes, .lower = values}, &draws);
    const bnp_posterior posterior = {.draws = &draws, .kernel = kernel};
    evaluate_curves(&posterior, n_groups);
    find_partition(&posterior, &(bnp_row_query){n_rows, groups, values, NULL, false});
    bnp_draws_free(&draws);
}

int main(int n_arguments, char **arguments)
{
    if (n_arguments != 3) {
        return EXIT_FAILURE;
    }
    const size_t n_rows = strtoul(arguments[1], NULL, 10);
    const size_t n_groups = strtoul(arguments[2], NULL, 10);
    double *values = malloc(n_rows * sizeof *values);
    size_t *sizes = malloc((n_groups + n_rows) * sizeof *sizes);
    run(n_groups, n_rows / n_groups, values, sizes, sizes + n_groups);
    free(values);
    free(sizes);
    return EXIT_SUCCESS;
}
