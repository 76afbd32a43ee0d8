/* The mean and standard deviation of each draw's random distribution, on the line. */
#include <math.h>

#include "base/special.h"
#include "summaries/sticks.h"

enum {
    N_NODES = 32, /* two Gauss points in each of 16 panels */
    LOW_END = N_NODES,
    HIGH_END = N_NODES + 1,
    N_VALUES = N_NODES + 2,
    ROOM = N_NODES + BNP_PADDING,
    MOST_STICKS = 16,
};

static const double reach = 8; /* of an atom, in standard deviations */
static const double negligible_probability = 1e-4;

typedef struct {
    double weight, mean, variance;
} moments;

typedef struct {
    const bnp_moment_query *query;
    bnp_sticks sticks;
    double *out;
} averager;

/* Works with the gap between the means, as sums of squares would cancel. */
static void merge(moments *sum, moments other)
{
    if (other.weight > 0) {
        const double total = sum->weight + other.weight;
        const double share = other.weight / total;
        const double rest = sum->weight / total;
        const double gap = other.mean - sum->mean;
        sum->variance = rest * (sum->variance + share * gap * gap) + share * other.variance;
        sum->mean = rest * sum->mean + share * other.mean;
        sum->weight = total;
    }
}

static double within(double x, const bnp_value_map *map)
{
    return fmax(map->low, fmin(x, map->high));
}

/* By quadrature between the limits, with the mass beyond each at that limit. */
static moments mapped(const bnp_simd *simd, const bnp_value_map *map, moments normal)
{
    const double sd = sqrt(normal.variance);
    const double low = within(normal.mean - reach * sd, map);
    const double high = within(normal.mean + reach * sd, map);
    const double step = (high - low) / N_NODES;
    double values[ROOM] = {[LOW_END] = low, [HIGH_END] = high};
    double masses[ROOM] = {0};
    for (int i = 0; i < N_NODES; i += 2) {
        values[i] = low + step * (i + 1 - 1 / sqrt(3));
        values[i + 1] = low + step * (i + 1 + 1 / sqrt(3));
    }
    simd->parabola(values, N_NODES, normal.mean, 0.5 / normal.variance,
                   log(step / sd) - BNP_LOG_SQRT_2PI, masses);
    simd->exp(masses, N_NODES);
    masses[LOW_END] = 0.5 * erfc((normal.mean - low) / (sqrt(2) * sd));
    masses[HIGH_END] = 0.5 * erfc((high - normal.mean) / (sqrt(2) * sd));
    for (int i = 0; i < N_VALUES; i++) {
        const double exponent = map->intercept + map->slope * values[i];
        values[i] = exponent < 700 ? exponent : 700;
    }
    simd->exp(values, N_VALUES);
    for (int i = 0; i < N_VALUES; i++) {
        values[i] = 1 / (map->offset + values[i]);
    }
    const double total = simd->sum(masses, N_VALUES);
    const double mean = simd->dot(masses, values, N_VALUES) / total;
    for (int i = 0; i < N_VALUES; i++) {
        values[i] = (values[i] - mean) * (values[i] - mean);
    }
    return (moments){normal.weight, mean, simd->dot(masses, values, N_VALUES) / total};
}

static void add_atom(const bnp_kernel *kernel, const bnp_value_map *map, const double *atom,
                     double probability, moments *sum)
{
    moments normal = {.weight = probability};
    kernel->moments(kernel, atom, &normal.mean, &normal.variance);
    merge(sum, map == NULL ? normal : mapped(kernel->simd, map, normal));
}

/* The prior predictive may have no variance, or even no mean, but a random distribution's atoms do.
 * So the remainder is broken, and one atom that is like the predictive takes what is left. */
static moments of_group(bnp_measure *measure, bnp_sticks *sticks, const bnp_value_map *map)
{
    const bnp_kernel *kernel = &measure->kernel;
    moments sum = {0};
    for (size_t j = 0; j < bnp_measure_n_components(measure); j++) {
        const bnp_component component = bnp_measure_component(measure, j);
        add_atom(kernel, map, component.atom, component.probability, &sum);
    }
    bnp_sticks_start(sticks);
    const double *atom = NULL;
    double probability = 0;
    while (bnp_sticks_left(sticks) > negligible_probability &&
           (atom = bnp_sticks_next(sticks, &probability)) != NULL) {
        add_atom(kernel, map, atom, probability, &sum);
    }
    kernel->typical_atom(kernel, measure->remainder_base, measure->no_stats, measure->atom);
    add_atom(kernel, map, measure->atom, bnp_sticks_left(sticks), &sum);
    return sum;
}

static bnp_status average_draw(bnp_measure *measure, void *context)
{
    averager *self = context;
    const bnp_moment_query *query = self->query;
    const size_t n_draws = measure->draws->n_draws;
    for (size_t group = 0; group < query->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, query->first_group + group));
        const bnp_value_map *map = query->maps == NULL ? NULL : query->maps + group;
        const moments found = of_group(measure, &self->sticks, map);
        double *out = self->out + 2 * group * n_draws + measure->draw;
        out[0] = found.mean;
        out[n_draws] = sqrt(found.variance);
    }
    return BNP_OK;
}

static bnp_status prepare(bnp_measure *measure, void *context)
{
    averager *self = context;
    const bnp_moment_query *query = self->query;
    const size_t n_groups = measure->draws->n_groups;
    BNP_REQUIRE(measure->kernel.intervals != NULL && query->first_group <= n_groups &&
                query->n_groups <= n_groups - query->first_group);
    for (size_t group = 0; query->maps != NULL && group < query->n_groups; group++) {
        const bnp_value_map *map = query->maps + group;
        BNP_REQUIRE(map->low <= map->high && map->offset >= 0 &&
                    isfinite(map->high - map->low + map->offset + map->intercept + map->slope));
    }
    return bnp_sticks_init(&self->sticks, measure, MOST_STICKS);
}

bnp_status bnp_posterior_moments(const bnp_posterior *posterior, const bnp_moment_query *query,
                                 double *out)
{
    BNP_REQUIRE(query && bnp_is_array(out, query->n_groups));
    averager self = {.query = query};
    self.out = out;
    return bnp_for_each_draw(posterior, BNP_FOR_CURVES, prepare, average_draw, &self);
}
