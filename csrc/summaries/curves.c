/* The random densities, distribution functions and quantiles of recorded draws. */
#include <math.h>
#include <string.h>

#include "summaries/measure.h"

enum line {
    ONE_ATOM,
    PREDICTIVE,
    GROUP_PREDICTIVE,
    COMMON,
    VALUES,
    SLOPES,
    GUESSES,
    LOWS,
    HIGHS,
    N_LINES,
};

typedef struct {
    const bnp_curve_query *query;
    bnp_rows points;
    double *lines[N_LINES];
    double *out;
    bool *has_overflowed;
} evaluator;

/* With many columns, a density can pass the range of the exponential. On the line it cannot. */
static void watch_logs(const bnp_kernel *kernel, const evaluator *self, const double *logs)
{
    for (size_t i = 0; kernel->intervals == NULL && i < self->points.count; i++) {
        *self->has_overflowed |= !(logs[i] <= 700);
    }
}

static void set_predictive(const bnp_measure *measure, const evaluator *self, bnp_curve curve,
                           bnp_rows points, double *out)
{
    const bnp_kernel *kernel = &measure->kernel;
    const double *base = measure->remainder_base;
    if (curve == BNP_CDF) {
        kernel->intervals->prior_predictive_masses(base, NULL, points.values, points.count, out);
        return;
    }
    kernel->log_prior_predictive(kernel, base, points, out);
    watch_logs(kernel, self, out);
    kernel->simd->exp(out, points.count);
}

/* Adds the curve of the view's common components or of its others, and of their remainder. */
static void add_curves(const bnp_measure *measure, const evaluator *self, bool common,
                       bnp_curve curve, bnp_rows points, const double *predictive, double *sum)
{
    const bnp_kernel *kernel = &measure->kernel;
    const bnp_simd *simd = kernel->simd;
    const bnp_portion part = self->query->part;
    const size_t end = common ? measure->common.count : bnp_measure_n_components(measure);
    double *one = self->lines[ONE_ATOM];
    for (size_t j = common ? 0 : measure->common.count; j < end; j++) {
        const bnp_component component = bnp_measure_component(measure, j);
        if (part != BNP_PORTION_ALL && (part == BNP_PORTION_SHARED) != component.is_shared) {
            continue;
        }
        if (curve == BNP_CDF) {
            kernel->intervals->masses(simd, component.atom, NULL, points.values, points.count, one);
            simd->add_scaled(one, points.count, component.probability, sum);
        } else {
            kernel->log_density(kernel, component.atom, points, one);
            watch_logs(kernel, self, one);
            simd->add_exp(one, points.count, component.probability, sum);
        }
    }
    if (part != BNP_PORTION_SHARED) {
        simd->add_scaled(predictive, points.count, bnp_measure_remainder(measure, common), sum);
    }
}

static void add_whole(const bnp_measure *measure, const evaluator *self, bnp_curve curve,
                      bnp_rows points, double *sum)
{
    double *predictive = self->lines[GROUP_PREDICTIVE];
    set_predictive(measure, self, curve, points, predictive);
    add_curves(measure, self, true, curve, points, predictive, sum);
    add_curves(measure, self, false, curve, points, predictive, sum);
}

static double *cleared(const evaluator *self, enum line line)
{
    return memset(self->lines[line], 0, bnp_padded(self->points.count) * sizeof(double));
}

static double *output(const bnp_measure *measure, const evaluator *self, size_t group, size_t point)
{
    return self->out + (group * self->points.count + point) * measure->draws->n_draws +
           measure->draw;
}

static void write_line(const bnp_measure *measure, const evaluator *self, size_t group,
                       const double *values)
{
    for (size_t i = 0; i < self->points.count; i++) {
        *output(measure, self, group, i) = values[i];
    }
}

/* The curve of the common components serves every group that leaves them as they are. */
static bnp_status evaluate_draw(bnp_measure *measure, void *context)
{
    const evaluator *self = context;
    const bnp_curve curve = self->query->curve;
    const bnp_rows points = self->points;
    double *predictive = self->lines[PREDICTIVE];
    set_predictive(measure, self, curve, points, predictive);
    add_curves(measure, self, true, curve, points, predictive, cleared(self, COMMON));
    for (size_t group = 0; group < self->query->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, self->query->first_group + group));
        double *values = cleared(self, VALUES);
        if (bnp_measure_keeps_common(measure)) {
            measure->kernel.simd->add_scaled(self->lines[COMMON], points.count,
                                             measure->common_factor, values);
            add_curves(measure, self, false, curve, points, predictive, values);
        } else {
            add_whole(measure, self, curve, points, values);
        }
        write_line(measure, self, group, values);
    }
    return *self->has_overflowed ? BNP_ERROR_RANGE : BNP_OK;
}

/* Newton's step if it is short and stays in the bracket, or else a bisection that is geometric far
 * out. Returns false if the guess was already good. */
static bool improve_guess(const evaluator *self, size_t i, bool may_leap)
{
    const double target = self->points.values[i];
    const double shortfall = target - self->lines[VALUES][i];
    double *guess = self->lines[GUESSES] + i;
    double *low = self->lines[LOWS] + i;
    double *high = self->lines[HIGHS] + i;
    if (fabs(shortfall) <= 1e-10 * fmin(target, 1 - target) + 1e-15 * target) {
        return false;
    }
    *(shortfall > 0 ? low : high) = *guess;
    const double reach = 0.5 * (1 + fabs(*guess));
    const double step = fmax(-reach, fmin(shortfall / self->lines[SLOPES][i], reach));
    double next = *guess + step;
    if (!(may_leap && next > *low && next < *high)) {
        next =
            *high - *low < reach ? 0.5 * (*low + *high) : sinh(0.5 * (asinh(*low) + asinh(*high)));
    }
    const bool moves = next > *low && next < *high;
    *guess = moves ? next : *guess;
    return moves;
}

static void solve_group(const bnp_measure *measure, const evaluator *self, size_t group)
{
    for (size_t i = 0; i < self->points.count; i++) { /* from the previous draw's answers */
        self->lines[GUESSES][i] = measure->draw > 0 ? output(measure, self, group, i)[-1] : 0;
        self->lines[LOWS][i] = -BNP_LARGEST_VALUE;
        self->lines[HIGHS][i] = BNP_LARGEST_VALUE;
    }
    const bnp_rows guesses = {self->lines[GUESSES], self->points.count, 0};
    bool improved = true;
    for (int step = 0; improved && step < 300; step++) {
        add_whole(measure, self, BNP_CDF, guesses, cleared(self, VALUES));
        add_whole(measure, self, BNP_DENSITY, guesses, cleared(self, SLOPES));
        improved = false;
        for (size_t i = 0; i < self->points.count; i++) {
            improved |= improve_guess(self, i, step < 12 || step % 2 == 0);
        }
    }
    write_line(measure, self, group, self->lines[GUESSES]);
}

static bnp_status invert_draw(bnp_measure *measure, void *context)
{
    const evaluator *self = context;
    for (size_t group = 0; group < self->query->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, self->query->first_group + group));
        solve_group(measure, self, group);
    }
    return BNP_OK;
}

static bool query_fits(const bnp_measure *measure, const bnp_curve_query *query)
{
    const size_t n_groups = measure->draws->n_groups;
    bool fits = query->first_group <= n_groups && query->n_groups <= n_groups - query->first_group;
    fits &= (unsigned)query->curve <= BNP_QUANTILE && (unsigned)query->part <= BNP_PORTION_OWN;
    fits &= query->curve == BNP_DENSITY || measure->kernel.intervals != NULL;
    for (size_t i = 0; query->curve == BNP_QUANTILE && i < query->n_points; i++) {
        fits &= query->part == BNP_PORTION_ALL && query->points[i] > 0 && query->points[i] < 1;
    }
    return fits;
}

static bnp_status prepare(bnp_measure *measure, void *context)
{
    evaluator *self = context;
    const bnp_curve_query *query = self->query;
    BNP_REQUIRE(query_fits(measure, query));
    BNP_TRY(bnp_measure_copy_rows(measure, query->points, query->n_points, &self->points));
    double *space = NULL;
    BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, space, N_LINES * self->points.stride));
    for (size_t line = 0; line < N_LINES; line++) {
        self->lines[line] = space + line * self->points.stride;
    }
    return BNP_OK;
}

bnp_status bnp_posterior_curves(const bnp_posterior *posterior, const bnp_curve_query *query,
                                double *out)
{
    BNP_REQUIRE(query && bnp_is_array(query->points, query->n_points) &&
                bnp_is_array(out, query->n_points * query->n_groups));
    bool has_overflowed = false;
    evaluator self = {.query = query, .has_overflowed = &has_overflowed};
    self.out = out;
    return bnp_for_each_draw(posterior, BNP_FOR_CURVES, prepare,
                             query->curve == BNP_QUANTILE ? invert_draw : evaluate_draw, &self);
}
