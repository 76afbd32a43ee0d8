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
    N_WITHIN = 150, /* intervals */
    FIRST_WITHIN = N_EVENTS + N_CENSORED,
    N_SUBJECTS = FIRST_WITHIN + N_WITHIN,
    N_ATOMS = 12,
};

static void fill_evenly(double *times, size_t count, double last)
{
    for (size_t i = 0; i < count; i++) {
        times[i] = last * pow(((double)i + uniform_between(0.1, 1)) / (double)count, 2);
    }
}

/* Some enter late. Intervals overlap, and the last is there 70 times over. */
static bnp_hazard_data random_subjects(unsigned form)
{
    static const size_t sizes[] = {FIRST_WITHIN, N_SUBJECTS};
    const size_t *size = &sizes[(form & INTERVALS) != 0];
    double *times = NEW(double, N_SUBJECTS);
    double *lowers = NEW(double, N_SUBJECTS);
    double *entries = NEW(double, N_SUBJECTS);
    double *covariate = NEW(double, N_SUBJECTS);
    uint8_t *events = memset(NEW(uint8_t, N_SUBJECTS), 1, N_SUBJECTS);
    memset(events + N_EVENTS, 0, N_CENSORED);
    fill_evenly(times, N_EVENTS, 0.9);
    fill_evenly(times + N_EVENTS, N_CENSORED, 1);
    fill_evenly(times + FIRST_WITHIN, N_WITHIN, 1);
    for (size_t i = 0; i < N_SUBJECTS; i++) {
        lowers[i] = times[i] * (i < FIRST_WITHIN ? 1 : uniform_between(0, 1));
        if (i > N_SUBJECTS - 70) {
            times[i] = times[i - 1];
            lowers[i] = lowers[i - 1];
        }
        entries[i] = lowers[i] * fmax(uniform_between(-1, 1), 0);
        covariate[i] = uniform_between(-3, 2);
    }
    return (bnp_hazard_data){
        1, size, times, events, entries, lowers, (form & COVARIATES) != 0, covariate, NULL};
}

static bnp_hazard_target *one_group(bnp_hazard_data data)
{
    return only_cause(hazard_model(0, 0), data).targets[0];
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

/* The integral of exp(-rate t) over the times within a box that lie from one time to another. */
static double area_within(bnp_box box, double rate, double from, double to)
{
    const double start = fmax(from, box.start);
    const double length = fmax(fmin(to, box.end) - start, 0);
    return box.height * (rate == 0 ? length : -exp(-rate * start) * expm1(-rate * length) / rate);
}

/* The same under the chain's decay, or under its trend as hazard.h states it. */
static double area_under(const bnp_hazard_chain *chain, bnp_box box, double from, double to)
{
    const double pivot = chain->target->model.pivot;
    if (pivot == 0) {
        return area_within(box, chain->target->boxes.kernel.rate, from, to);
    }
    const double offset = pivot / 32;
    const double growth = pow(1 + 1 / offset, 1.0 / BNP_TREND_STEPS);
    double sum = 0;
    double start = offset;
    for (int step = 0; step < BNP_TREND_STEPS; step++) {
        const double area =
            area_within(box, 0, fmax(from, start - offset), fmin(to, start * growth - offset));
        sum += area > 0
                   ? area * pow(start * sqrt(growth) / (pivot + offset), chain->groups[0].slope)
                   : 0;
        start *= growth;
    }
    return sum;
}

static double slow_exposure(const bnp_hazard_chain *chain, const bnp_hazard_data *data, bnp_box box)
{
    const double coefficient = data->n_covariates > 0 ? chain->weights.coefficients[0] : 0;
    double sum = 0;
    for (size_t i = 0; i < data->group_sizes[0]; i++) {
        const double share = i < FIRST_WITHIN ? 0 : chain->weights.shares[i - FIRST_WITHIN];
        sum += exp(coefficient * data->covariates[i]) *
               (area_under(chain, box, data->entries[i], data->lowers[i]) +
                share * area_under(chain, box, data->lowers[i], data->times[i]));
    }
    return sum;
}

/* An exposure above the ceiling would be cut to it, so this checks the ceiling too. */
static void check_exposures(bnp_hazard_chain *chain, const bnp_hazard_data *data)
{
    const bnp_boxes *boxes = &chain->target->boxes;
    for (int trial = 0; trial < 100; trial++) {
        const double width = bnp_boxes_width(boxes, pow(uniform_between(0, 1), 3));
        bnp_hazard_atom atom = {.site = bnp_boxes_site(boxes, width, uniform_between(0, 1))};
        CHECK(bnp_hazard_place(chain, &atom) == BNP_OK);
        const double exposure = bnp_hazard_parts_of(chain, &atom)->exposure;
        CHECK_NEAR(exposure, slow_exposure(chain, data, atom.box), 1e-9);
        CHECK(exposure < chain->groups[0].ceiling);
    }
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        CHECK_NEAR(bnp_hazard_parts_of(chain, atom)->exposure,
                   slow_exposure(chain, data, atom->box), 1e-9);
    }
}

static void for_each_weighted_chain(void (*check_chain)(bnp_hazard_chain *,
                                                        const bnp_hazard_data *))
{
    for (size_t kernel = 0; kernel < N_HAZARD_KERNELS; kernel++) {
        for (unsigned form = 0; form < COMPETING; form++) {
            describe_case("kernel %zu, form %u", kernel, form);
            const bnp_hazard_data data = random_subjects(form);
            const hazard_causes causes = only_cause(hazard_model(kernel, form), data);
            bnp_hazard_chain *chain = hazard_chain_at(causes, 1, 8);
            check_chain(chain, &data);
            bnp_hazard_chain_free(chain);
            free_causes(causes);
        }
    }
}

TEST(hazard_exposures_match_a_sum_over_subjects_as_their_weights_change)
{
    for_each_weighted_chain(check_exposures);
}

static double slow_hazard(const bnp_hazard_chain *chain, double from, double to)
{
    double sum = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        const bnp_hazard_atom *atom = &chain->atoms.items[j];
        sum += bnp_hazard_parts_of(chain, atom)->weight * area_under(chain, atom->box, from, to);
    }
    return sum;
}

static void check_cumulative_hazards(bnp_hazard_chain *chain, const bnp_hazard_data *data)
{
    CHECK(bnp_hazard_update_weights(chain) == BNP_OK);
    for (size_t i = 0; bnp_has_weights(chain->target) && i < data->group_sizes[0]; i++) {
        CHECK_NEAR(chain->weights.before[i], slow_hazard(chain, data->entries[i], data->lowers[i]),
                   1e-9);
        if (i >= FIRST_WITHIN) {
            CHECK_NEAR(chain->weights.within[i - FIRST_WITHIN],
                       slow_hazard(chain, data->lowers[i], data->times[i]), 1e-9);
        }
    }
}

TEST(hazard_subjects_cumulative_hazards_match_a_sum_over_atoms)
{
    for_each_weighted_chain(check_cumulative_hazards);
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
static void fill_hazard(bnp_step_hazard *hazard, bnp_increment *atoms, double *levels)
{
    CHECK(bnp_step_hazard_init(hazard, 1) == BNP_OK);
    bnp_step_hazard_clear(hazard, 0, N_EVENTS);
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

static double gain_of(bnp_step_hazard *hazard, bnp_increment a, bnp_increment b, bool is_accepted)
{
    double gain = NAN;
    bnp_step_hazard_propose(hazard, 0, a, b);
    CHECK(bnp_step_hazard_weigh(hazard, bnp_simd_select(NULL), &gain) == BNP_OK);
    CHECK(bnp_step_hazard_conclude(hazard, is_accepted) == BNP_OK);
    return gain;
}

TEST(hazard_step_function_matches_a_sum_over_events)
{
    bnp_step_hazard hazard = {0};
    bnp_increment atoms[N_ATOMS];
    double levels[N_EVENTS] = {0};
    fill_hazard(&hazard, atoms, levels);
    const bnp_increment uncovering = {{0, 1}, -levels[0]};
    CHECK(gain_of(&hazard, uncovering, (bnp_increment){{0, 0}, 0}, false) == -INFINITY);
    for (int trial = 0; trial < 300; trial++) {
        const bnp_increment a = random_increment(-0.003, 0.1);
        const bnp_increment b = random_increment(0, 0.1);
        double gain = 0;
        for (size_t rank = 0; rank < N_EVENTS; rank++) {
            gain += log1p((rise_at(a, rank) + rise_at(b, rank)) / levels[rank]);
            levels[rank] += rise_at(a, rank) + rise_at(b, rank);
        }
        CHECK_NEAR(gain_of(&hazard, a, b, false), gain, 1e-10);
        CHECK_NEAR(gain_of(&hazard, a, b, true), gain, 1e-10);
    }
    bnp_step_hazard_free(&hazard);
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
    bnp_hazard_target *target = one_group(random_subjects(0));
    bnp_step_hazard hazard = {0};
    bnp_allocation allocation = {0};
    bnp_increment atoms[N_ATOMS];
    double levels[N_EVENTS] = {0};
    double *tallies = NEW(double, (size_t)N_ATOMS *N_EVENTS);
    fill_hazard(&hazard, atoms, levels);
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

static bnp_layer layer_between(const bnp_intervals *intervals, double a, double b, double level)
{
    const double start = fmin(a, b);
    const double end = fmax(a, b);
    return (bnp_layer){start, end, level, bnp_intervals_find(intervals, 0, start, end)};
}

static bnp_layer random_layer(const bnp_intervals *intervals, double level)
{
    const double end = uniform_between(0, 1.2);
    return layer_between(intervals, end, uniform_between(0, 1.2), level);
}

static double hazard_within(bnp_layer layer, double lower, double upper)
{
    return area_within((bnp_box){layer.start, layer.end, layer.level}, 0, lower, upper);
}

/* The first layer covers all. */
static void fill_intervals(bnp_interval_hazard *hazard, const bnp_hazard_target *target,
                           bnp_layer *layers)
{
    const bnp_intervals *intervals = &target->intervals;
    CHECK(intervals->count == N_WITHIN - 69);
    CHECK(bnp_interval_hazard_init(hazard, target) == BNP_OK);
    memcpy(hazard->counts, intervals->sizes, intervals->count * sizeof(double));
    CHECK(!bnp_interval_hazard_is_covered(hazard));
    for (size_t k = 0; k < N_ATOMS; k++) {
        layers[k] = k == 0 ? layer_between(intervals, 0, 2, 1)
                           : random_layer(intervals, uniform_between(0.05, 3));
        bnp_interval_hazard_add(hazard, layers[k]);
    }
    CHECK(bnp_interval_hazard_is_covered(hazard));
}

TEST(hazard_intervals_match_a_sum_over_events)
{
    const bnp_hazard_data data = random_subjects(INTERVALS);
    bnp_hazard_target *target = one_group(data);
    bnp_interval_hazard hazard = {0};
    bnp_layer layers[N_ATOMS];
    double totals[N_SUBJECTS] = {0};
    fill_intervals(&hazard, target, layers);
    for (size_t i = 0; i < (size_t)N_SUBJECTS * N_ATOMS; i++) {
        const size_t subject = i / N_ATOMS;
        totals[subject] +=
            hazard_within(layers[i % N_ATOMS], data.lowers[subject], data.times[subject]);
    }
    for (int trial = 0; trial < 300; trial++) {
        const bool is_accepted = trial % 2;
        const bnp_layer a = random_layer(hazard.intervals, trial % 3 ? -0.003 : 0);
        const bnp_layer b = random_layer(hazard.intervals, trial % 5 ? 0.1 : 0);
        double gain = 0;
        for (size_t i = FIRST_WITHIN; i < N_SUBJECTS; i++) {
            const double rise = hazard_within(a, data.lowers[i], data.times[i]) +
                                hazard_within(b, data.lowers[i], data.times[i]);
            gain += log1p(rise / totals[i]);
            totals[i] += is_accepted * rise;
        }
        bnp_interval_hazard_propose(&hazard, a, b);
        CHECK_NEAR(bnp_interval_hazard_weigh(&hazard, bnp_simd_select(NULL)), gain, 1e-10);
        bnp_interval_hazard_conclude(&hazard, is_accepted);
    }
    bnp_arena_free(&hazard.arena);
    bnp_hazard_target_free(target);
}

/* The tied interval has enough events for binomial draws. Each of 972 counts may be 6 standard
 * deviations and 3 events out, for a false-alarm rate below 1e-4. */
TEST(hazard_events_within_intervals_choose_atoms_in_proportion_to_their_hazards)
{
    const int n_trials = 3000;
    bnp_hazard_target *target = one_group(random_subjects(INTERVALS));
    const bnp_intervals *intervals = &target->intervals;
    bnp_interval_hazard hazard = {0};
    bnp_layer layers[N_ATOMS];
    fill_intervals(&hazard, target, layers);
    const bnp_layers columns = {N_ATOMS,
                                0,
                                NEW(size_t, N_ATOMS),
                                NEW(double, N_ATOMS),
                                NEW(double, N_ATOMS),
                                NEW(double, N_ATOMS)};
    for (size_t k = 0; k < N_ATOMS; k++) {
        columns.atoms[k] = k;
        columns.starts[k] = layers[k].start;
        columns.ends[k] = layers[k].end;
        columns.levels[k] = layers[k].level;
    }
    double *tallies = NEW(double, intervals->count *N_ATOMS);
    bool is_covered = true;
    for (int trial = 0; trial < n_trials; trial++) {
        hazard.claims.count = 0;
        CHECK(bnp_interval_hazard_allocate(&hazard, &columns, test_rng(), &is_covered) == BNP_OK);
        for (size_t i = 0; i < hazard.claims.count; i++) {
            const bnp_interval_claim *claim = &hazard.claims.items[i];
            tallies[claim->interval * N_ATOMS + claim->atom] += claim->n_events;
        }
    }
    CHECK(is_covered);
    for (size_t i = 0; i < intervals->count * N_ATOMS; i++) {
        const size_t j = i / N_ATOMS;
        const double within =
            hazard_within(layers[i % N_ATOMS], intervals->lowers[j], intervals->uppers[j]);
        const double mean = n_trials * intervals->sizes[j] * within / hazard.totals[j];
        CHECK_NEAR(tallies[i], mean, 6 * sqrt(mean) + 3 * (mean > 0));
    }
    bnp_arena_free(&hazard.arena);
    bnp_hazard_target_free(target);
}
