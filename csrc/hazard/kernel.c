#include "hazard/kernel.h"

#include "base/sort.h"

enum {
    LAST_KNOT = BNP_HAZARD_KNOTS - 1
};

static const double least_length = 1e-12, greatest_length = 1e12;

static bool is_length(double x)
{
    return x >= least_length && x <= greatest_length;
}

static bool has_range(const bnp_hazard_kernel *kernel)
{
    return fabs(kernel->low) <= greatest_length && is_length(kernel->high - kernel->low);
}

static bool has_widths(const bnp_hazard_kernel *kernel)
{
    return kernel->narrowest >= 1e-4 && kernel->narrowest < kernel->widest && kernel->widest <= 8;
}

static bool rises(const double *table, double least_step)
{
    bool does_rise = table[0] == 0 && table[LAST_KNOT] == 1;
    for (size_t i = 0; i < LAST_KNOT; i++) {
        does_rise &= table[i + 1] - table[i] >= least_step;
    }
    return does_rise;
}

static bool is_valid(const bnp_hazard_kernel *kernel)
{
    switch (kernel->family) {
    case BNP_HAZARD_BOX:
        return has_range(kernel) && is_length(kernel->widest);
    case BNP_HAZARD_INCREASING:
    case BNP_HAZARD_DECREASING:
        return has_range(kernel);
    case BNP_HAZARD_DECAYING:
        return has_range(kernel) && bnp_is_decay_rate(kernel->rate);
    case BNP_HAZARD_ADAPTIVE:
        return is_length(kernel->bend) && has_widths(kernel);
    case BNP_HAZARD_TABULATED:
        return rises(kernel->times, 0) && rises(kernel->lengths, least_length) &&
               has_widths(kernel);
    }
    return false;
}

static void bound_areas(bnp_boxes *boxes)
{
    bnp_hazard_kernel *kernel = &boxes->kernel;
    if (kernel->family != BNP_HAZARD_TABULATED) {
        kernel->times[0] = 0;
        kernel->times[1] = kernel->lengths[1] = 1;
        kernel->lengths[0] = 0;
    }
    boxes->n_stretches = kernel->family == BNP_HAZARD_TABULATED ? LAST_KNOT : 1;
    const double share = kernel->family == BNP_HAZARD_BOX ? fmin(kernel->widest, 1) : 1;
    for (size_t i = 0; i < boxes->n_stretches; i++) {
        boxes->areas[i] = share * kernel->height * (kernel->times[i + 1] - kernel->times[i]) /
                          (kernel->lengths[i + 1] - kernel->lengths[i]);
        boxes->largest_area = fmax(boxes->largest_area, boxes->areas[i]);
    }
}

bnp_status bnp_boxes_init(bnp_boxes *boxes, const bnp_hazard_kernel *kernel)
{
    BNP_ENSURE(is_valid(kernel) && kernel->height >= 1e-30 && kernel->height <= 1e30,
               BNP_ERROR_MODEL);
    *boxes = (bnp_boxes){.kernel = *kernel};
    bnp_hazard_kernel *own = &boxes->kernel;
    own->rate = kernel->family == BNP_HAZARD_DECAYING ? kernel->rate : 0;
    if (kernel->family == BNP_HAZARD_ADAPTIVE || kernel->family == BNP_HAZARD_TABULATED) {
        own->low = 0;
        own->high = 1;
        boxes->overhang = 0.5;
        boxes->log_bend = kernel->family == BNP_HAZARD_ADAPTIVE ? log1p(1 / kernel->bend) : 0;
        boxes->log_width_span = log(kernel->widest / kernel->narrowest);
    } else {
        own->narrowest = own->widest = kernel->family == BNP_HAZARD_BOX ? kernel->widest : 1;
    }
    bound_areas(boxes);
    return BNP_OK;
}

static double look_up(const double *table, double u)
{
    if (!(u > 0 && u < 1)) {
        return u;
    }
    const int knot = (int)(u * LAST_KNOT);
    return table[knot] + (u * LAST_KNOT - knot) * (table[knot + 1] - table[knot]);
}

static bnp_box tabulated_box(const bnp_hazard_kernel *kernel, bnp_site site)
{
    const double first = site.centre - site.width / 2;
    const double last = site.centre + site.width / 2;
    const double length = look_up(kernel->lengths, last) - look_up(kernel->lengths, first);
    return (bnp_box){look_up(kernel->times, first), look_up(kernel->times, last),
                     kernel->height / length};
}

/* Where a time lies on the scale of the sites. */
static double place_of(const bnp_boxes *boxes, double time)
{
    const bnp_hazard_kernel *kernel = &boxes->kernel;
    if (kernel->family == BNP_HAZARD_TABULATED) {
        const size_t knot = bnp_lower_bound(kernel->times + 1, LAST_KNOT - 1, 1, time);
        const double *ends = kernel->times + knot;
        return ((double)knot + (time - ends[0]) / (ends[1] - ends[0])) / LAST_KNOT;
    }
    return kernel->family == BNP_HAZARD_ADAPTIVE ? log1p(time / kernel->bend) / boxes->log_bend
                                                 : time;
}

static bnp_box adaptive_box(const bnp_boxes *boxes, bnp_site site)
{
    const double bend = boxes->kernel.bend;
    const double start = bend * (exp(boxes->log_bend * (site.centre - site.width / 2)) - 1);
    const double end = bend * (exp(boxes->log_bend * (site.centre + site.width / 2)) - 1);
    return (bnp_box){start, end, boxes->kernel.height / (end - start)};
}

static bnp_box whole_box(const bnp_boxes *boxes, bnp_site site)
{
    const double x = site.centre;
    const double height = boxes->kernel.height;
    const double rate = boxes->kernel.rate;
    switch (boxes->kernel.family) {
    case BNP_HAZARD_BOX:
        return (bnp_box){x - site.width / 2, x + site.width / 2, height};
    case BNP_HAZARD_INCREASING:
        return (bnp_box){x, INFINITY, height};
    case BNP_HAZARD_DECREASING:
        return (bnp_box){0, x, height};
    case BNP_HAZARD_DECAYING:
        return (bnp_box){x, INFINITY, height * rate * exp(bnp_clamp(rate * x, -rate - 200, rate))};
    case BNP_HAZARD_TABULATED:
        return tabulated_box(&boxes->kernel, site);
    case BNP_HAZARD_ADAPTIVE:
        break;
    }
    return adaptive_box(boxes, site);
}

bnp_box bnp_boxes_at(const bnp_boxes *boxes, bnp_site site)
{
    const bnp_box box = whole_box(boxes, site);
    return (bnp_box){bnp_clamp(box.start, 0, BNP_BEYOND_HORIZON),
                     bnp_clamp(box.end, 0, BNP_BEYOND_HORIZON), box.height};
}

double bnp_boxes_density(const bnp_boxes *boxes, bnp_site site)
{
    const bnp_hazard_kernel *kernel = &boxes->kernel;
    const double low = kernel->low - boxes->overhang * site.width;
    const double high = kernel->high + boxes->overhang * site.width;
    const bool is_possible = site.width >= kernel->narrowest && site.width <= kernel->widest &&
                             site.centre >= low && site.centre <= high;
    const double spread = kernel->family == BNP_HAZARD_TABULATED ? 1 : site.width;
    return is_possible ? 1 / (spread * (high - low)) : 0;
}

double bnp_boxes_width(const bnp_boxes *boxes, double share)
{
    const bnp_hazard_kernel *kernel = &boxes->kernel;
    const double width = kernel->family == BNP_HAZARD_TABULATED
                             ? kernel->narrowest + share * (kernel->widest - kernel->narrowest)
                             : kernel->narrowest * exp(share * boxes->log_width_span);
    return bnp_clamp(width, kernel->narrowest, kernel->widest);
}

static bnp_site site_between(const bnp_boxes *boxes, double width, double low, double high,
                             double share)
{
    const double overhang = boxes->overhang * width;
    low = bnp_clamp(low, boxes->kernel.low - overhang, boxes->kernel.high + overhang);
    high = bnp_clamp(high, low, boxes->kernel.high + overhang);
    return (bnp_site){bnp_clamp(low + share * (high - low), low, high), width};
}

bnp_site bnp_boxes_site(const bnp_boxes *boxes, double width, double share)
{
    return site_between(boxes, width, -INFINITY, INFINITY, share);
}

bool bnp_boxes_cover(const bnp_boxes *boxes, double time, double width, double share,
                     bnp_site *site)
{
    const bnp_hazard_kernel *kernel = &boxes->kernel;
    const double centre = place_of(boxes, time);
    double low = centre - width / 2;
    double high = centre + width / 2;
    if (kernel->family == BNP_HAZARD_DECREASING) {
        low = time;
        high = INFINITY;
    } else if (kernel->family == BNP_HAZARD_INCREASING || kernel->family == BNP_HAZARD_DECAYING) {
        low = time - 1 / fmax(kernel->rate, 1);
        high = time;
    }
    *site = site_between(boxes, width, low, high, share);
    const bnp_box box = bnp_boxes_at(boxes, *site);
    return box.start < time && time < box.end;
}
