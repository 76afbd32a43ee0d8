/* The trapezoid rule about the peak, with nodes that spread out as sinh does. Its error is roughly
 * squared each time that the step is halved. */
#include "prior/logs.h"

#include <math.h>
#include <stdbool.h>

static const double last_change = 1e-7;
static const double negligible_term = 1e-12;
static const double even_stretch = 3; /* widths from the peak in which nodes are about even */
static const double farthest_node = 130;
static const double tolerable_drop = 2; /* from the top of a bracket to its ends */
static const double overshadowing_rise = 10;

enum {
    MOST_HALVINGS = 9,
    MOST_SEARCH_STEPS = 80,
};

typedef struct {
    double x, height;
} point;

typedef struct {
    bnp_log_integrand *integrand;
    void *context;
    point left, top, right;
    point highest; /* of all that were tried */
    double width;
} peak;

static point point_at(peak *self, double x)
{
    const double height = self->integrand(self->context, x);
    if (height > self->highest.height) {
        self->highest = (point){x, height};
    }
    return (point){x, isnan(height) ? -INFINITY : height};
}

static void bracket(peak *self, double start)
{
    self->top = point_at(self, start);
    self->left = point_at(self, start - 1);
    self->right = point_at(self, start + 1);
    point *ahead = self->left.height > self->right.height ? &self->left : &self->right;
    point *behind = ahead == &self->left ? &self->right : &self->left;
    for (int i = 0; i < MOST_SEARCH_STEPS && ahead->height > self->top.height; i++) {
        *behind = self->top;
        self->top = *ahead;
        *ahead = point_at(self, self->top.x + 2 * (self->top.x - behind->x));
    }
}

static void narrow(peak *self)
{
    for (int i = 0; i < MOST_SEARCH_STEPS; i++) {
        point *lower = self->left.height < self->right.height ? &self->left : &self->right;
        point *other = lower == &self->left ? &self->right : &self->left;
        if (self->top.height - lower->height < tolerable_drop) {
            return;
        }
        const point middle = point_at(self, 0.5 * (lower->x + self->top.x));
        if (middle.height > self->top.height) {
            *other = self->top;
            self->top = middle;
        } else {
            *lower = middle;
        }
    }
}

/* At most 1, since a flat peak may have a steep side. */
static double width_of(const peak *self)
{
    const double rise = (self->top.height - self->left.height) / (self->top.x - self->left.x);
    const double fall = (self->top.height - self->right.height) / (self->right.x - self->top.x);
    return 1 / sqrt(fmax(1, 2 * (rise + fall) / (self->right.x - self->left.x)));
}

/* Over the nodes first, first + step and so on, relative to the top. */
static double sum_outwards(peak *self, double first, double step)
{
    double sum = 0;
    for (int i = 0; fabs(i * step) < farthest_node; i++) {
        const double growth = exp((first + i * step) / even_stretch);
        const double offset = 0.5 * even_stretch * self->width * (growth - 1 / growth);
        const double height = point_at(self, self->top.x + offset).height;
        const double term = 0.5 * (growth + 1 / growth) * exp(height - self->top.height);
        sum += term;
        if (!(term > negligible_term)) {
            break;
        }
    }
    return sum;
}

static bool is_overshadowed(const peak *self)
{
    return self->highest.height > self->top.height + overshadowing_rise;
}

static double log_area_about_peak(peak *self, double start)
{
    bracket(self, start);
    narrow(self);
    self->width = width_of(self);
    const double tolerance = last_change + 1e-14 * fabs(self->top.height); /* rounding */
    double step = 1;
    double area = 1 + sum_outwards(self, step, step) + sum_outwards(self, -step, -step);
    for (int i = 0; i < MOST_HALVINGS && !is_overshadowed(self); i++) {
        const double between =
            sum_outwards(self, step / 2, step) + sum_outwards(self, -step / 2, -step);
        const double change = (step * between - area) / 2;
        area += change;
        step /= 2;
        if (!(fabs(change) > tolerance * area)) {
            break;
        }
    }
    return self->top.height + log(self->width * area);
}

double bnp_log_integral(bnp_log_integrand *integrand, void *context, double start)
{
    peak self = {.integrand = integrand, .context = context, .highest = {start, -INFINITY}};
    const double log_area = log_area_about_peak(&self, start);
    return is_overshadowed(&self) ? log_area_about_peak(&self, self.highest.x) : log_area;
}
