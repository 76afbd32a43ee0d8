/* The parts of the hazard sampler, each against a slow version that goes event by event. */
#include <math.h>
#include <string.h>

#include "base/sort.h"
#include "harness.h"
#include "hazard/chain.h"
#include "hazard_scenarios.h"

enum {
    N_EVENTS = 200,
    N_CENSORED = 60,
    N_SUBJECTS = N_EVENTS + N_CENSORED,
    N_ENTRIES = 40,
    N_ATOMS = 12,
};

static const bnp_hazard_kernel adaptive = {BNP_HAZARD_ADAPTIVE, 2, 0, 0, 0.05, 1, 0.1, 0};
static const bnp_hazard_kernel decaying = {BNP_HAZARD_DECAYING, 2, -3, 1.5, 0, 0, 0, 30};

static void fill_evenly(double *times, size_t count, double last)
{
    for (size_t i = 0; i < count; i++) {
        times[i] = last * pow(((double)i + uniform_between(0.1, 1)) / (double)count, 2);
    }
}

static bnp_hazard_data random_subjects(void)
{
    static const size_t size = N_SUBJECTS;
    double *times = NEW(double, N_SUBJECTS);
    double *entries = NEW(double, N_SUBJECTS);
    fill_evenly(times, N_EVENTS, 0.9);
    fill_evenly(times + N_EVENTS, N_CENSORED, 1);
    /* The last events and the last censored subjects enter late, by turns. */
    double *late = NEW(double, N_ENTRIES);
    fill_evenly(late, N_ENTRIES, 0.3);
    for (size_t i = 0; i < N_ENTRIES; i++) {
        const size_t end = i % 2 == 0 ? N_EVENTS : N_SUBJECTS;
        entries[end - 1 - i / 2] = late[i];
    }
    return (bnp_hazard_data){1, &size, times, memset(NEW(uint8_t, N_SUBJECTS), 1, N_EVENTS),
                             entries};
}

static bnp_hazard_target *target_of(bnp_hazard_kernel kernel, bnp_hazard_data data)
{
    const bnp_hazard_model model = {fixed(1), fixed(0), fixed(1), fixed(1), kernel};
    bnp_hazard_target *target = NULL;
    CHECK(bnp_hazard_target_create(&model, &data, &target) == BNP_OK);
    return target;
}

static bnp_hazard_target *one_group(bnp_hazard_kernel kernel)
{
    return target_of(kernel, random_subjects());
}

static bnp_box random_box(const bnp_boxes *boxes, double width_share, double share)
{
    return bnp_boxes_at(boxes, bnp_boxes_site(boxes, bnp_boxes_width(boxes, width_share), share));
}

TEST(hazard_ranges_match_lower_bounds)
{
    const double values[] = {0, 0, 1e-300, 0.5, 0.5, 0.5, 1, 7, 7};
    const double targets[] = {0, 1e-310, 0.5, 0.6, 1, 7, INFINITY};
    for (size_t count = 0; count <= LENGTH(values); count++) {
        for (size_t i = 0; i + 1 < LENGTH(targets); i++) {
            const bnp_range range = bnp_find_range(values, count, targets[i], targets[i + 1]);
            CHECK(range.first == bnp_lower_bound(values, count, 1, targets[i]));
            CHECK(range.end == bnp_lower_bound(values, count, 1, targets[i + 1]));
        }
    }
}

static void check_index(const double *times, size_t size)
{
    bnp_arena arena = {0};
    bnp_time_index index;
    CHECK(bnp_time_index_init(&index, times, size, &arena) == BNP_OK);
    for (size_t i = 0; i < size; i++) {
        const double targets[] = {0, nextafter(times[i], 0), times[i], nextafter(times[i], 2), 2};
        for (const double *from = targets; from + 1 < targets + LENGTH(targets); from++) {
            const bnp_range range = bnp_time_index_find(&index, times, size, from[0], from[1]);
            CHECK(range.first == bnp_lower_bound(times, size, 1, from[0]));
            CHECK(range.end == bnp_lower_bound(times, size, 1, from[1]));
        }
    }
    bnp_arena_free(&arena);
}

TEST(hazard_indexed_ranges_match_lower_bounds)
{
    const double units[] = {1e-15, 1e-3, 0.3, 2}; /* from no ties to nothing but zeros */
    for (size_t size = 100; size < 2000; size = 2 * size + 1) {
        for (size_t k = 0; k < LENGTH(units); k++) {
            double *times = NEW(double, size);
            fill_evenly(times, size, 1);
            for (size_t i = 0; i < size; i++) {
                times[i] = units[k] * floor(times[i] / units[k]);
            }
            check_index(times, size);
        }
    }
}

static double slow_exposure(const bnp_hazard_data *data, const double *weights, double rate,
                            bnp_box box)
{
    double sum = 0;
    for (size_t i = 0; i < N_SUBJECTS; i++) {
        const double start = fmax(data->entries[i], box.start);
        const double length = fmax(fmin(data->times[i], box.end) - start, 0);
        const double area = rate == 0 ? length : -exp(-rate * start) * expm1(-rate * length) / rate;
        sum += (weights != NULL ? weights[i] : 1) * area;
    }
    return box.height * sum;
}

static void check_exposures(const bnp_hazard_chain *chain, const bnp_hazard_data *data,
                            const double *weights)
{
    const bnp_boxes *boxes = &chain->target->boxes;
    for (int trial = 0; trial < 500; trial++) {
        const bnp_box box = random_box(boxes, uniform_between(0, 1), uniform_between(0, 1));
        bnp_span span;
        const double exposure = bnp_exposure_of(chain->exposures, 1, box, &span);
        CHECK_NEAR(exposure, slow_exposure(data, weights, boxes->kernel.rate, box), 1e-10);
        CHECK(exposure <= chain->exposures->largest[1]);
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        CHECK_NEAR(atom->exposure, slow_exposure(data, weights, boxes->kernel.rate, atom->box),
                   1e-10);
    }
}

TEST(hazard_exposures_match_a_sum_over_subjects_as_their_weights_change)
{
    for (int decays = 0; decays < 2; decays++) {
        const bnp_hazard_data data = random_subjects();
        bnp_hazard_target *target = target_of(decays ? decaying : adaptive, data);
        bnp_hazard_chain *chain = hazard_chain_at(target, 1, 3);
        check_exposures(chain, &data, NULL);
        for (int turn = 0; turn < 2; turn++) {
            double weights[N_SUBJECTS];
            for (size_t i = 0; i < N_SUBJECTS; i++) {
                weights[i] = exp(uniform_between(-3, 2));
            }
            CHECK(bnp_hazard_chain_set_weights(chain, weights) == BNP_OK);
            check_exposures(chain, &data, weights);
        }
        bnp_hazard_chain_free(chain);
        bnp_hazard_target_free(target);
    }
}

/* This is the bound that the manual states. */
TEST(hazard_quadrature_is_within_1e_4_of_a_far_finer_one)
{
    const double tilts[] = {0.01, 3, 1000};
    bnp_hazard_kernel kernels[] = {decaying, adaptive, adaptive};
    kernels[2].narrowest = 1e-3; /* the least that a sharp peak asks for */
    for (size_t which = 0; which < LENGTH(kernels); which++) {
        const bool decays = which == 0;
        bnp_hazard_target *target = one_group(kernels[which]);
        const int n_widths = decays ? 1 : 100 * (int)which;
        const int n_centres = decays ? 100000 : 5000;
        double fine[LENGTH(tilts)] = {0};
        for (int i = 0; i < n_widths * n_centres; i++) {
            const double width_share = (i % n_widths + 0.5) / n_widths;
            const double share = (i + 0.5) / (n_widths * n_centres);
            bnp_span span;
            const double exposure = bnp_exposure_of(
                &target->unweighted, 1, random_box(&target->boxes, width_share, share), &span);
            for (size_t k = 0; k < LENGTH(tilts); k++) {
                fine[k] += log1p(exposure / tilts[k]) / (n_widths * n_centres);
            }
        }
        for (size_t k = 0; k < LENGTH(tilts); k++) {
            double sum = 0;
            for (size_t node = 0; node < BNP_EXPOSURE_NODES; node++) {
                sum += target->unweighted.rule.own[node] *
                       log1p(target->unweighted.rule.nodes[node] / tilts[k]);
            }
            describe_case("kernel %zu, tilt %g", which, tilts[k]);
            CHECK_NEAR(sum / fine[k], 1, 1e-4);
        }
        bnp_hazard_target_free(target);
    }
}

static bnp_increment random_increment(double least, double most)
{
    const double a = floor(uniform_between(0, N_EVENTS + 1));
    const double b = floor(uniform_between(0, N_EVENTS + 1));
    return (bnp_increment){{fmin(a, b), fmax(a, b)}, uniform_between(least, most)};
}

static double rise_at(bnp_increment increment, size_t rank)
{
    return increment.span.first <= (double)rank && (double)rank < increment.span.end
               ? increment.rise
               : 0;
}

/* The first atom covers all, and event 17 is assigned to a transient one. */
static void fill_hazard(bnp_step_hazard *hazard, const bnp_hazard_target *target,
                        bnp_increment *atoms, double *levels)
{
    CHECK(bnp_step_hazard_init(hazard, 1) == BNP_OK);
    bnp_step_hazard_clear(hazard, target);
    CHECK(!bnp_step_hazard_is_covered(hazard));
    for (size_t j = 0; j <= N_ATOMS; j++) {
        bnp_increment increment = {{17, 18}, INFINITY};
        if (j < N_ATOMS) {
            increment = atoms[j] =
                j == 0 ? (bnp_increment){{0, N_EVENTS}, 1} : random_increment(0.05, 3);
        }
        CHECK(bnp_step_hazard_add(hazard, 0, increment) == BNP_OK);
        for (size_t rank = 0; rank < N_EVENTS; rank++) {
            levels[rank] += rise_at(increment, rank);
        }
    }
    CHECK(bnp_step_hazard_is_covered(hazard));
}

static bool accepts(bnp_step_hazard *hazard, bnp_increment a, bnp_increment b, double threshold)
{
    bool accepted = false;
    bnp_step_hazard_propose(hazard, 0, a, b);
    CHECK(bnp_step_hazard_decide(hazard, bnp_simd_select(NULL), threshold, &accepted) == BNP_OK);
    return accepted;
}

TEST(hazard_step_function_matches_a_sum_over_events)
{
    bnp_hazard_target *target = one_group(adaptive);
    bnp_step_hazard hazard = {0};
    bnp_increment atoms[N_ATOMS];
    double levels[N_EVENTS] = {0};
    fill_hazard(&hazard, target, atoms, levels);
    CHECK(
        !accepts(&hazard, (bnp_increment){{0, 1}, -levels[0]}, (bnp_increment){{0, 0}, 0}, -1e300));
    for (int trial = 0; trial < 300; trial++) {
        const bnp_increment a = random_increment(-0.003, 0.1);
        const bnp_increment b = random_increment(0, 0.1);
        double gain = 0;
        for (size_t rank = 0; rank < N_EVENTS; rank++) {
            gain += log1p((rise_at(a, rank) + rise_at(b, rank)) / levels[rank]);
            levels[rank] += rise_at(a, rank) + rise_at(b, rank);
        }
        CHECK(!accepts(&hazard, a, b, gain + 1e-10));
        CHECK(accepts(&hazard, a, b, gain - 1e-10));
    }
    bnp_step_hazard_free(&hazard);
    bnp_hazard_target_free(target);
}

/* Allocates, and then asks every atom which events it got. */
static void tally_owners(bnp_allocation *allocation, const bnp_hazard_target *target,
                         const bnp_increment *atoms, double *tallies)
{
    CHECK(bnp_allocation_clear(allocation) == BNP_OK);
    for (size_t j = 0; j < N_ATOMS; j++) {
        CHECK(bnp_allocation_claim(allocation, 0, j, atoms[j]) == BNP_OK);
    }
    CHECK(bnp_allocation_draw(allocation, test_rng()));
    double total = 0;
    for (size_t i = 0; i < allocation->claims.count; i++) {
        const bnp_claim *claim = &allocation->claims.items[i];
        for (size_t taken = 0; taken < (size_t)claim->n_events; taken++) {
            const size_t rank = bnp_allocation_take_event(allocation, target, claim, test_rng());
            tallies[claim->atom * N_EVENTS + rank]++;
        }
        total += claim->n_events;
    }
    CHECK(total == N_EVENTS - 1);
    for (size_t rank = 0; rank < N_EVENTS; rank++) {
        bnp_allocation_unmark(allocation, target, 0, rank);
    }
}

/* Each of 2,400 counts may be 6 standard deviations out, for a false-alarm rate below 1e-4. */
TEST(hazard_events_choose_atoms_in_proportion_to_their_levels)
{
    const int n_trials = 10000;
    bnp_hazard_target *target = one_group(adaptive);
    bnp_step_hazard hazard = {0};
    bnp_allocation allocation = {0};
    bnp_increment atoms[N_ATOMS];
    double levels[N_EVENTS] = {0};
    double *tallies = NEW(double, (size_t)N_ATOMS *N_EVENTS);
    fill_hazard(&hazard, target, atoms, levels);
    CHECK(bnp_allocation_init(&allocation, &hazard, target->n_subjects) == BNP_OK);
    for (int trial = 0; trial < n_trials; trial++) {
        tally_owners(&allocation, target, atoms, tallies);
    }
    for (size_t i = 0; i < (size_t)N_ATOMS * N_EVENTS; i++) {
        const double chance = rise_at(atoms[i / N_EVENTS], i % N_EVENTS) / levels[i % N_EVENTS];
        CHECK_NEAR(tallies[i], n_trials * chance, 6 * sqrt(n_trials * chance * (1 - chance)));
    }
    bnp_arena_free(&allocation.arena);
    bnp_step_hazard_free(&hazard);
    bnp_hazard_target_free(target);
}
