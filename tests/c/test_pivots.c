/* Each pivot is undone by its own kind, and states the Jacobian that finite differences give. */
#include <math.h>
#include <string.h>

#include "harness.h"
#include "mixture/urns/pivots.h"

enum {
    GROUPS = 3,
    PLACES = 3,
    MOST_ATOMS = PLACES * (1 + GROUPS),
    MOST_COORDINATES = 3 * MOST_ATOMS + GROUPS - 1,
};

static bnp_sketch new_sketch(size_t count)
{
    return (bnp_sketch){.count = count,
                        .n_groups = GROUPS,
                        .lightest = 5,
                        .widest_gap = 0.7,
                        .atoms = NEW(bnp_heavy_atom, MOST_ATOMS),
                        .log_u = NEW(double, GROUPS),
                        .shares = NEW(double, GROUPS),
                        .links = NEW(int32_t, (size_t)MOST_ATOMS *GROUPS),
                        .sides = NEW(uint8_t, MOST_ATOMS + GROUPS)};
}

static void set_shares(bnp_sketch *sketch)
{
    double total = 0;
    for (size_t group = 0; group < GROUPS; group++) {
        total += exp(sketch->log_u[group]);
    }
    for (size_t group = 0; group < GROUPS; group++) {
        sketch->log_u[group] -= log(total);
        sketch->shares[group] = exp(sketch->log_u[group]);
    }
}

/* Each urn may have a atom at each of a few places, which differ in width. */
static bnp_sketch random_sketch(void)
{
    bnp_sketch sketch = new_sketch(0);
    for (size_t i = 0; i < MOST_ATOMS; i++) {
        const size_t urn = i / PLACES;
        const double place = (double)(i % PLACES);
        if (uniform_between(0, 1) < (urn == 0 ? 0.8 : 0.5)) {
            sketch.atoms[sketch.count++] =
                (bnp_heavy_atom){.urn = urn,
                                 .weight = uniform_between(50, 600),
                                 .mean = 10 * place + uniform_between(-0.2, 0.2),
                                 .variance = (1 + place) * uniform_between(0.8, 1.2)};
        }
    }
    for (size_t group = 0; group < GROUPS; group++) {
        sketch.log_u[group] = uniform_between(-1, 1);
    }
    set_shares(&sketch);
    return sketch;
}

static double propose(bnp_pivot *pivot, bnp_sketch *before, bnp_sketch *after, bnp_link chosen)
{
    bnp_sketch_link(before);
    bnp_sketch_copy(after, before);
    const double log_ratio = pivot(before, after, chosen);
    return bnp_sketch_is_valid(after) ? log_ratio : -INFINITY;
}

static size_t n_coordinates(const bnp_sketch *sketch)
{
    return 3 * sketch->count + GROUPS - 1;
}

static double coordinate(const bnp_sketch *sketch, size_t i)
{
    if (i >= 3 * sketch->count) {
        return sketch->log_u[i - 3 * sketch->count] - sketch->log_u[GROUPS - 1];
    }
    const bnp_heavy_atom *atom = &sketch->atoms[i / 3];
    return (double[]){log(atom->weight), atom->mean, log(atom->variance)}[i % 3];
}

static void nudge(bnp_sketch *sketch, size_t i, double step)
{
    if (i >= 3 * sketch->count) {
        sketch->log_u[i - 3 * sketch->count] += step;
        set_shares(sketch);
        return;
    }
    bnp_heavy_atom *atom = &sketch->atoms[i / 3];
    atom->weight *= exp(i % 3 == 0 ? step : 0);
    atom->mean += i % 3 == 1 ? step : 0;
    atom->variance *= exp(i % 3 == 2 ? step : 0);
}

/* Of its absolute value, by Gram-Schmidt. */
static double log_determinant(double rows[][MOST_COORDINATES], size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        double squares = 0;
        for (size_t k = 0; k < n; k++) {
            squares += rows[i][k] * rows[i][k];
        }
        sum += 0.5 * log(squares);
        for (size_t j = i + 1; j < n; j++) {
            double product = 0;
            for (size_t k = 0; k < n; k++) {
                product += rows[i][k] * rows[j][k];
            }
            for (size_t k = 0; k < n; k++) {
                rows[j][k] -= product / squares * rows[i][k];
            }
        }
    }
    return sum;
}

static double numerical_log_jacobian(bnp_pivot *pivot, const bnp_sketch *start, bnp_link chosen)
{
    const double step = 1e-6;
    const size_t n = n_coordinates(start);
    double slopes[MOST_COORDINATES][MOST_COORDINATES] = {{0}};
    bnp_sketch nudged = new_sketch(start->count);
    bnp_sketch image = new_sketch(start->count);
    for (size_t i = 0; i < 2 * n; i++) {
        const double signed_step = i % 2 ? step : -step;
        bnp_sketch_copy(&nudged, start);
        nudge(&nudged, i / 2, signed_step);
        propose(pivot, &nudged, &image, chosen);
        for (size_t k = 0; k < n; k++) {
            slopes[i / 2][k] += coordinate(&image, k) / (2 * signed_step);
        }
    }
    return log_determinant(slopes, n);
}

static bool are_equal(const bnp_sketch *first, const bnp_sketch *second)
{
    bool equal = true;
    for (size_t i = 0; i < n_coordinates(first); i++) {
        equal &= fabs(coordinate(first, i) - coordinate(second, i)) < 1e-9;
    }
    for (size_t j = 0; j < first->count; j++) {
        equal &= first->atoms[j].urn == second->atoms[j].urn;
    }
    return equal;
}

/* The number of choices that lead from one sketch to the other. */
static double count_ways(bnp_pivot *pivot, bnp_sketch *from, const bnp_sketch *to)
{
    bnp_sketch reached = new_sketch(from->count);
    double ways = 0;
    for (size_t i = 0; i < from->count * GROUPS; i++) {
        const bnp_link chosen = {i / GROUPS, i % GROUPS};
        ways += isfinite(propose(pivot, from, &reached, chosen)) && are_equal(&reached, to);
    }
    return ways;
}

static void check_pivots(bnp_pivot *pivot)
{
    size_t n_checked = 0;
    for (int trial = 0; trial < 20000 && n_checked < 100; trial++) {
        describe_case("trial %d", trial);
        bnp_sketch before = random_sketch();
        bnp_sketch after = new_sketch(before.count);
        const bnp_link chosen = {bnp_rng_index(test_rng(), before.count),
                                 bnp_rng_index(test_rng(), GROUPS)};
        const double log_ratio = propose(pivot, &before, &after, chosen);
        if (isfinite(log_ratio)) {
            const double odds =
                count_ways(pivot, &after, &before) / count_ways(pivot, &before, &after);
            CHECK_NEAR(log_ratio, log(odds) + numerical_log_jacobian(pivot, &before, chosen), 1e-5);
            n_checked++;
        }
    }
    CHECK(n_checked == 100);
}

TEST(handovers_have_a_way_back_and_the_right_jacobian)
{
    check_pivots(bnp_propose_handover);
}

TEST(shifts_have_a_way_back_and_the_right_jacobian)
{
    check_pivots(bnp_propose_shift);
}

TEST(a_shift_has_a_way_back_when_one_component_is_the_duplicate_of_two)
{
    const bnp_heavy_atom atoms[] = {{0, 0, 990, 1.3, 1.6},
                                    {0, 0, 890, 0.15, 0.64},
                                    {2, 0, 69, -0.25, 1.44},
                                    {3, 0, 46, 0.22, 0.9}};
    bnp_sketch before = new_sketch(LENGTH(atoms));
    bnp_sketch after = new_sketch(LENGTH(atoms));
    set_shares(&before);
    size_t n_checked = 0;
    for (int trial = 0; trial < 20000; trial++) {
        memcpy(before.atoms, atoms, sizeof atoms);
        for (size_t i = 0; i < 3 * LENGTH(atoms); i++) {
            nudge(&before, i, uniform_between(-0.3, 0.3));
        }
        if (isfinite(propose(bnp_propose_shift, &before, &after, (bnp_link){0, 0}))) {
            CHECK(count_ways(bnp_propose_shift, &after, &before) == 1);
            n_checked++;
        }
    }
    CHECK(n_checked > 1000);
}
