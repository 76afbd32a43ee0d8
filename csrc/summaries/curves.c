/* The random densities, distribution functions and quantiles of recorded draws. */
#include <math.h>
#include <string.h>

#include "summaries/sticks.h"

/* Of each remainder. This bounds the cost of a point that no atom reaches. */
static const size_t most_sticks = 100;

enum line {
    ONE_ATOM,
    PREDICTIVE,
    GROUP_PREDICTIVE,
    COMMON,
    OPEN_SUMS,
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
    bool has_overflowed;
    bnp_sticks sticks;
    size_t *open;        /* the points that still take sticks */
    double *open_points; /* their coordinates, laid out like `points` */
} evaluator;

/* Sets the curve of one atom, or of the prior predictive for NULL. A density is left as its log. */
static void set_curve(const bnp_measure *measure, evaluator *self, const double *atom,
                      bnp_curve curve, bnp_rows points, double *out)
{
    const bnp_kernel *kernel = &measure->kernel;
    const double *base = measure->remainder_base;
    if (curve == BNP_CDF && atom == NULL) {
        kernel->intervals->prior_predictive_masses(base, NULL, points.values, points.count, out);
    } else if (curve == BNP_CDF) {
        kernel->intervals->masses(kernel->simd, atom, NULL, points.values, points.count, out);
    } else if (atom == NULL) {
        kernel->log_prior_predictive(kernel, base, points, out);
    } else {
        kernel->log_density(kernel, atom, points, out);
    }
    /* With many columns, a density can pass the range of the exponential. On the line it cannot. */
    for (size_t i = 0; kernel->intervals == NULL && i < points.count; i++) {
        self->has_overflowed |= !(out[i] <= 700);
    }
}

static const double *curve_of(const bnp_measure *measure, evaluator *self, const double *atom,
                              bnp_curve curve, bnp_rows points, enum line line)
{
    set_curve(measure, self, atom, curve, points, self->lines[line]);
    if (curve == BNP_DENSITY) {
        measure->kernel.simd->exp(self->lines[line], points.count);
    }
    return self->lines[line];
}

/* Adds the curve of the view's common components, or of its others. */
static void add_components(const bnp_measure *measure, evaluator *self, bool common,
                           bnp_curve curve, bnp_rows points, double *sum)
{
    const bnp_simd *simd = measure->kernel.simd;
    const bnp_portion part = self->query->part;
    const size_t end = common ? measure->common.count : bnp_measure_n_components(measure);
    double *one = self->lines[ONE_ATOM];
    for (size_t j = common ? 0 : measure->common.count; j < end; j++) {
        const bnp_component component = bnp_measure_component(measure, j);
        if (part == BNP_PORTION_ALL || (part == BNP_PORTION_SHARED) == component.is_shared) {
            set_curve(measure, self, component.atom, curve, points, one);
            (curve == BNP_CDF ? simd->add_scaled : simd->add_exp)(one, points.count,
                                                                  component.probability, sum);
        }
    }
}

static inline double at_least_1(double x)
{
    return x > 1 ? x : 1;
}

/* The probability that may stay spread at a point, where atoms give `sum` and `left` is not yet on
 * any. A CDF has the same rule for each tail. It also spreads no more than the atoms have in either
 * tail, or else it could decrease. */
static inline double allowance(bnp_curve curve, double ratio, double left, double predictive,
                               double sum)
{
    if (curve == BNP_DENSITY) {
        return predictive > 0 ? sum / (ratio * predictive) : left;
    }
    const double below = sum / at_least_1(ratio * predictive);
    const double above = (1 - left - sum) / at_least_1(ratio * (1 - predictive));
    return below < above ? below : above;
}

static void move_point(const bnp_measure *measure, const evaluator *self, bnp_rows rows,
                       size_t from, size_t to)
{
    for (size_t column = 0; column < measure->kernel.dimension; column++) {
        self->open_points[column * self->points.stride + to] =
            rows.values[column * rows.stride + from];
    }
}

/* Each open point takes sticks until what is left is allowed. It takes only as much of the last one
 * as it needs, which makes its value continuous in the point, and keeps a CDF increasing. That
 * amount is settled before the stick's atom is seen, so the mean is kept. */
static void break_remainder(const bnp_measure *measure, evaluator *self, bnp_curve curve,
                            size_t n_open, const double *predictive, double *sum)
{
    const double ratio = self->query->atom_ratio;
    bnp_rows open = {self->open_points, n_open, self->points.stride};
    double *sums = self->lines[OPEN_SUMS];
    while (open.count > 0) {
        const double before = bnp_sticks_left(&self->sticks);
        double stick = 0;
        const double *atom = bnp_sticks_next(&self->sticks, &stick);
        const double left = bnp_sticks_left(&self->sticks);
        const double *one = curve_of(measure, self, atom, curve, open, ONE_ATOM);
        for (size_t k = open.count; k-- > 0;) {
            const size_t i = self->open[k];
            const double allowed = allowance(curve, ratio, before, predictive[i], sums[i]);
            if (atom != NULL && left > allowed) {
                sums[i] += stick * one[k];
                continue;
            }
            const double spread = fmin(fmax(allowed, left), before);
            sum[i] = sums[i] + fmin(before - spread, stick) * one[k] + spread * predictive[i];
            move_point(measure, self, open, --open.count, k);
            self->open[k] = self->open[open.count];
        }
    }
}

/* Comes after the components. It is spread, except at the points where that would count. */
static void add_remainder(const bnp_measure *measure, evaluator *self, bnp_curve curve,
                          bnp_rows points, const double *predictive, double *sum)
{
    if (self->query->part == BNP_PORTION_SHARED) {
        return;
    }
    bnp_sticks_start(&self->sticks);
    const double left = bnp_sticks_left(&self->sticks);
    const double ratio = self->query->atom_ratio;
    size_t n_open = 0;
    for (size_t i = 0; ratio > 0 && i < points.count; i++) {
        if (left > allowance(curve, ratio, left, predictive[i], sum[i])) {
            self->lines[OPEN_SUMS][i] = sum[i];
            move_point(measure, self, points, i, n_open);
            self->open[n_open++] = i;
        }
    }
    measure->kernel.simd->add_scaled(predictive, points.count, left, sum);
    break_remainder(measure, self, curve, n_open, predictive, sum);
}

static void add_whole(const bnp_measure *measure, evaluator *self, bnp_curve curve, bnp_rows points,
                      double *sum)
{
    const double *predictive = curve_of(measure, self, NULL, curve, points, GROUP_PREDICTIVE);
    add_components(measure, self, true, curve, points, sum);
    add_components(measure, self, false, curve, points, sum);
    add_remainder(measure, self, curve, points, predictive, sum);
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
    evaluator *self = context;
    const bnp_curve curve = self->query->curve;
    const bnp_rows points = self->points;
    const double *predictive = curve_of(measure, self, NULL, curve, points, PREDICTIVE);
    add_components(measure, self, true, curve, points, cleared(self, COMMON));
    for (size_t group = 0; group < self->query->n_groups; group++) {
        BNP_TRY(bnp_measure_choose_group(measure, self->query->first_group + group));
        double *values = cleared(self, VALUES);
        if (bnp_measure_keeps_common(measure)) {
            measure->kernel.simd->add_scaled(self->lines[COMMON], points.count,
                                             measure->common_factor, values);
            add_components(measure, self, false, curve, points, values);
            add_remainder(measure, self, curve, points, predictive, values);
        } else {
            add_whole(measure, self, curve, points, values);
        }
        write_line(measure, self, group, values);
    }
    return self->has_overflowed ? BNP_ERROR_RANGE : BNP_OK;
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

static void solve_group(const bnp_measure *measure, evaluator *self, size_t group)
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
    evaluator *self = context;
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
    fits &= query->atom_ratio == 0 || (query->atom_ratio >= 1 && query->atom_ratio < INFINITY);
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
    BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, self->open, self->points.stride));
    BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, self->open_points,
                            measure->kernel.dimension * self->points.stride));
    return bnp_sticks_init(&self->sticks, measure, most_sticks);
}

bnp_status bnp_posterior_curves(const bnp_posterior *posterior, const bnp_curve_query *query,
                                double *out)
{
    BNP_REQUIRE(query && bnp_is_array(query->points, query->n_points) &&
                bnp_is_array(out, query->n_points * query->n_groups));
    evaluator self = {.query = query};
    self.out = out;
    return bnp_for_each_draw(posterior, BNP_FOR_CURVES, prepare,
                             query->curve == BNP_QUANTILE ? invert_draw : evaluate_draw, &self);
}
