/* A normal atom's probabilities of intervals, one at a time and along a grid. */
#include <math.h>

#include "kernels/kernel.h"
#include "laws.h"
#include "scenarios.h"

static const bnp_kernel_intervals *gaussian_intervals(void)
{
    bnp_kernel kernel;
    CHECK(bnp_gaussian_init(&kernel, 1));
    return kernel.intervals;
}

/* The scale is a power of two, so that standardising adds no rounding. */
static void check_log_mass(double low, double high)
{
    const double sd = 0.25;
    double atom[N_ATOM_PARAMETERS];
    set_normal_atom(0, 1 / (sd * sd), atom);
    describe_case("from %.17g to %.17g", low, high);
    const double expected = log_normal_mass(low, high);
    const double tolerance = 1e-9 + 1e-11 * fabs(expected);
    CHECK_NEAR(gaussian_intervals()->log_mass(atom, sd * low, sd * high), expected, tolerance);
    CHECK_NEAR(gaussian_intervals()->log_mass(atom, -sd * high, -sd * low), expected, tolerance);
}

TEST(log_mass_is_precise_at_every_width_and_distance)
{
    const double starts[] = {-50, -3, -1e-7, 0, 0.4, 5, 29.99, 30, 38, 500, 1e4};
    for (size_t k = 0; k < LENGTH(starts); k++) {
        for (int power = -11; power <= 3; power++) {
            check_log_mass(starts[k], starts[k] + pow(10, power));
        }
        check_log_mass(starts[k], BNP_LARGEST_VALUE);
    }
    check_log_mass(-BNP_LARGEST_VALUE, BNP_LARGEST_VALUE);
    check_log_mass(0.5 * BNP_LARGEST_VALUE, BNP_LARGEST_VALUE);
}

TEST(values_drawn_within_an_interval_follow_the_atom)
{
    const double mean = 3;
    const double sd = 0.5;
    const double lower = 3.2;
    double atom[N_ATOM_PARAMETERS];
    set_normal_atom(mean, 1 / (sd * sd), atom);
    double *ranks = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        const double draw =
            gaussian_intervals()->draw_within(atom, lower, BNP_LARGEST_VALUE, test_rng());
        ranks[i] = normal_cdf(mean - draw, sd) / normal_cdf(mean - lower, sd);
    }
    CHECK_LAW(ranks, uniform_cdf, 1);
}

TEST(rounding_never_carries_a_value_out_of_its_interval)
{
    double atom[N_ATOM_PARAMETERS];
    for (int i = 0; i < 1000; i++) {
        set_normal_atom(uniform_between(-1e9, 1e9), pow(10, uniform_between(-20, 20)), atom);
        const double draw = gaussian_intervals()->draw_within(atom, 0.1, 0.1 + 1e-9, test_rng());
        CHECK(draw >= 0.1 && draw <= 0.1 + 1e-9);
    }
}

/* Edges from -5 to 5, between those at the ends of the line. */
static bnp_grid even_grid(size_t n_inner)
{
    const size_t n_edges = bnp_padded(n_inner + 2);
    double *edges = NEW(double, n_edges + 1);
    edges[0] = -BNP_LARGEST_VALUE;
    for (size_t i = 0; i < n_edges; i++) {
        edges[i + 1] = i < n_inner ? 10 * (double)i / (double)n_inner - 5 : BNP_LARGEST_VALUE;
    }
    return (bnp_grid){edges, n_edges, n_inner};
}

static void check_cover(const bnp_simd *simd, bnp_grid grid, bool exact)
{
    const double mean = uniform_between(-8, 8);
    const double sd = pow(10, uniform_between(-3, 2));
    const double dropped = exact ? 1e-100 * BNP_TINY_TOTAL : 1e-10;
    double atom[N_ATOM_PARAMETERS];
    set_normal_atom(mean, 1 / (sd * sd), atom);
    bnp_footprint footprint = {.masses = NEW(double, grid.n_edges + 1),
                               .heights = NEW(double, grid.n_edges)};
    gaussian_intervals()->cover(simd, atom, grid, exact, &footprint);
    CHECK(footprint.first % BNP_PADDING == 0 && footprint.end % BNP_PADDING == 0);
    CHECK(footprint.first < footprint.end && footprint.end <= grid.n_edges);
    for (size_t i = 0; i < grid.n_edges; i++) {
        const double expected =
            exp(log_normal_mass((grid.edges[i] - mean) / sd, (grid.edges[i + 1] - mean) / sd));
        const bool covered = footprint.first <= i && i < footprint.end;
        /* Rough masses are differences of tails that have 7 digits. */
        const double nearest = fmax(0, fmax(grid.edges[i] - mean, mean - grid.edges[i + 1])) / sd;
        const double roughness = exact ? 0 : 2e-7 * normal_cdf(-nearest, 1);
        CHECK_NEAR(covered ? footprint.masses[i] : 0, expected,
                   1e-9 * expected + dropped + roughness);
    }
}

TEST(a_footprint_holds_all_but_the_negligible_tails)
{
    for (size_t rank = 0; bnp_instruction_set(rank) != NULL; rank++) {
        for (size_t n_inner = 0; n_inner < 300; n_inner++) {
            describe_case("%s, %zu edges", bnp_instruction_set(rank), n_inner);
            const bnp_simd *simd = bnp_simd_select(bnp_instruction_set(rank));
            check_cover(simd, even_grid(n_inner), true);
            check_cover(simd, even_grid(n_inner), false);
        }
    }
}
