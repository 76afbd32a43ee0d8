/* Tabulates the prior law of the exposures once for each set of weights, so that E psi(K) is a
 * short dot product for any sigma and tilt. This is the chain's only approximation, and only learnt
 * parameters feel it.
 *
 * Sites are integrated by the midpoint rule in the centre and by Gauss's in the width. The weight
 * of each goes to the six nearest nodes, by Lagrange interpolation in log K. */
#include "hazard/target.h"

enum {
    ORDER = 6,
    WIDTH_PANELS = 5,
    CENTRES_PER_WIDTH = 1024,
};

static const double node_spacing = 0.375;
static const double lagrange_factors[ORDER] = {-1.0 / 120, 1.0 / 24,  -1.0 / 12,
                                               1.0 / 12,   -1.0 / 24, 1.0 / 120};

typedef struct {
    bnp_exposures *exposures;
    const bnp_boxes *boxes;
    double log_first_node;
} quadrature;

static void spread_weight(const quadrature *grid, double exposure, double weight, double *weights)
{
    const double position = (log(exposure) - grid->log_first_node) / node_spacing;
    if (position < 0) {
        weights[0] += weight * exp(position * node_spacing); /* psi is linear down here */
        return;
    }
    const int first = (int)bnp_clamp(position + 1 - ORDER / 2.0, 0, BNP_EXPOSURE_NODES - ORDER);
    double terms[ORDER];
    double product = weight;
    for (int i = 0; i < ORDER; i++) {
        terms[i] = product * lagrange_factors[i];
        product *= position - (first + i);
    }
    product = 1;
    for (int i = ORDER - 1; i >= 0; i--) {
        weights[first + i] += terms[i] * product;
        product *= position - (first + i);
    }
}

static void add_site(const quadrature *grid, double width, double share, double weight)
{
    const bnp_box box = bnp_boxes_at(grid->boxes, bnp_boxes_site(grid->boxes, width, share));
    bnp_exposures *exposures = grid->exposures;
    double total = 0;
    for (size_t group = 0; group < exposures->target->n_groups; group++) {
        bnp_span span;
        const double exposure = bnp_exposure_of(exposures, bnp_own_measure(group), box, &span);
        spread_weight(grid, exposure, weight, exposures->rule.own);
        total += exposure;
    }
    spread_weight(grid, total, weight, exposures->rule.shared);
}

/* Centres are placed only where a box meets the times from 0 to 1, however wide their range. */
static void add_width(const quadrature *grid, double width, double weight, size_t n_centres)
{
    const bnp_hazard_kernel *kernel = &grid->boxes->kernel;
    const double range = kernel->high - kernel->low;
    const double half_width = kernel->family == BNP_HAZARD_BOX ? kernel->widest / 2 : 0;
    const double memory = kernel->family == BNP_HAZARD_DECAYING ? 40 / kernel->rate : half_width;
    const double low = bnp_clamp((-memory - kernel->low) / range, 0, 1);
    const double high = bnp_clamp((1 + half_width - kernel->low) / range, 0, 1);
    const double step = (high - low) / (double)n_centres;
    for (size_t i = 0; i < n_centres; i++) {
        add_site(grid, width, low + ((double)i + 0.5) * step, weight * step);
    }
    /* On either side, the exposure is constant. */
    add_site(grid, width, 0, weight * low);
    add_site(grid, width, 1, weight * (1 - high));
}

void bnp_exposures_tabulate(bnp_exposures *exposures)
{
    const bnp_boxes *boxes = &exposures->target->boxes;
    const double log_last_node = log(exposures->largest[BNP_SHARED_MEASURE]) + node_spacing;
    const quadrature grid = {exposures, boxes,
                             log_last_node - (BNP_EXPOSURE_NODES - 1) * node_spacing};
    exposures->rule = (bnp_exposure_rule){0};
    for (int node = 0; node < BNP_EXPOSURE_NODES; node++) {
        exposures->rule.nodes[node] = exp(grid.log_first_node + node * node_spacing);
    }
    if (boxes->log_width_span == 0) {
        add_width(&grid, boxes->kernel.widest, 1, (size_t)8 * CENTRES_PER_WIDTH);
        return;
    }
    for (int panel = 0; panel < WIDTH_PANELS; panel++) {
        for (int side = -1; side <= 1; side += 2) {
            const double share = (panel + 0.5 + side / sqrt(12)) / WIDTH_PANELS;
            add_width(&grid, bnp_boxes_width(boxes, share), 0.5 / WIDTH_PANELS, CENTRES_PER_WIDTH);
        }
    }
}
