/* Evaluates recorded draws: hazards, their integrals, and the inverses of those. */
#include <string.h>

#include "base/draws.h"
#include "base/memory.h"
#include "base/sort.h"
#include "hazard/measures.h"
#include "hazard/search.h"
#include "hazard/trend.h"

typedef struct {
    const bnp_hazard_query *query;
    const double *points;  /* of the present draw */
    const double *groups;  /* the rows of the present draw */
    bnp_trend_scale scale; /* these are the present group's, if there is a pivot */
    bnp_trend trend;
    const double *atoms;
    size_t atom_columns, level_column; /* the second is that of the present group */
    size_t *starts;   /* [all groups + 2] the first atom of each measure in one draw */
    double *readings; /* [n_points] of the clock */
    double *shared;   /* [n_points] */
    double *values;   /* [n_groups][n_points] of one draw */
    /* Times between which one group's cumulative hazard is linear in the clock. */
    size_t n_knots;
    double *knots, *knot_readings, *cumulative, *areas;
    double *levels; /* a binary tree, whose leaves are the gaps between knots */
    uint32_t *order;
    uint64_t *sort_scratch;
    bnp_arena arena;
} workspace;

static double reading_at(const workspace *space, double time)
{
    return space->query->pivot > 0
               ? bnp_trend_read(&space->trend, &space->scale, bnp_moment_at(&space->scale, time))
               : bnp_clock(space->query->rate, time);
}

static double speed_at(const workspace *space, double time)
{
    return space->query->pivot > 0 ? space->trend.speeds[bnp_moment_at(&space->scale, time).step]
                                   : exp(-space->query->rate * time);
}

static void add_level(const double *atom, double level, const double *times, size_t n,
                      double *restrict sums)
{
    const double start = atom[BNP_HAZARD_ATOM_START];
    const double end = atom[BNP_HAZARD_ATOM_END];
    for (size_t i = 0; i < n; i++) {
        const double begun = times[i] >= start ? level : 0;
        sums[i] += times[i] < end ? begun : 0;
    }
}

static void add_integral(const workspace *space, const double *atom, double *restrict sums)
{
    const double start = reading_at(space, atom[BNP_HAZARD_ATOM_START]);
    const double end = reading_at(space, atom[BNP_HAZARD_ATOM_END]);
    const double level = atom[space->level_column];
    const double *readings = space->readings;
    const size_t n = space->query->n_points;
    for (size_t i = 0; i < n; i++) {
        sums[i] += level * (bnp_clamp(readings[i], start, end) - start);
    }
}

static void add_measure(const workspace *space, size_t measure, double *sums)
{
    const bnp_hazard_query *query = space->query;
    for (size_t j = space->starts[measure]; j < space->starts[measure + 1]; j++) {
        const double *atom = space->atoms + j * space->atom_columns;
        if (query->curve == BNP_CURVE_HAZARD) {
            add_level(atom, atom[space->level_column], space->points, query->n_points, sums);
        } else {
            add_integral(space, atom, sums);
        }
    }
}

/* Sets a group's levels and trend, and returns whether they are its own. */
static bool choose_group(workspace *space, size_t group)
{
    const bool are_own = space->atom_columns > BNP_HAZARD_ATOM_COLUMNS;
    space->level_column = are_own ? BNP_HAZARD_ATOM_COLUMNS + group : BNP_HAZARD_ATOM_LEVEL;
    if (space->query->pivot > 0) {
        const double *row = space->groups + group * BNP_HAZARD_HIERARCHY_GROUP_COLUMNS;
        bnp_trend_set(&space->trend, &space->scale, row[BNP_HAZARD_GROUP_SLOPE]);
    }
    return are_own;
}

/* The hazard and its integral are sums over atoms, so the urns' shared ones are summed once. */
static void evaluate_sums(workspace *space)
{
    const bnp_hazard_query *query = space->query;
    const size_t n = query->n_points;
    for (size_t index = 0; index < query->n_groups; index++) {
        if (choose_group(space, query->first_group + index) || index == 0) {
            for (size_t i = 0; i < n; i++) {
                space->readings[i] = reading_at(space, space->points[i]);
            }
            add_measure(space, BNP_SHARED_MEASURE, memset(space->shared, 0, n * sizeof(double)));
        }
        double *values = memcpy(space->values + index * n, space->shared, n * sizeof(double));
        add_measure(space, bnp_own_measure(query->first_group + index), values);
        for (size_t i = 0; query->curve == BNP_CURVE_HAZARD && i < n; i++) {
            values[i] *= speed_at(space, space->points[i]);
        }
    }
}

/* Appends the ends of a measure's atoms that lie inside the times, and returns the new length. */
static size_t list_ends(const workspace *space, size_t measure, double *ends, size_t n)
{
    for (size_t j = space->starts[measure]; j < space->starts[measure + 1]; j++) {
        for (size_t side = BNP_HAZARD_ATOM_START; side <= BNP_HAZARD_ATOM_END; side++) {
            const double time = ends[n] = space->atoms[j * space->atom_columns + side];
            n += time > 0 && time < 1;
        }
    }
    return n;
}

static void find_knots(workspace *space, size_t group)
{
    double *ends = space->areas; /* free until the areas are summed */
    ends[0] = 0;
    ends[1] = 1;
    size_t n = list_ends(space, bnp_own_measure(group), ends,
                         list_ends(space, BNP_SHARED_MEASURE, ends, 2));
    for (size_t step = 1; space->query->pivot > 0 && step < BNP_TREND_STEPS; step++) {
        ends[n++] = space->scale.knots[step];
    }
    bnp_argsort(ends, n, space->order, space->sort_scratch);
    for (size_t i = 0; i < n; i++) {
        space->knots[i] = ends[space->order[i]];
        space->knot_readings[i] = reading_at(space, space->knots[i]);
    }
    space->n_knots = n;
}

/* Adds each atom's level to the few nodes whose leaves make up its box. */
static void add_to_tree(workspace *space, size_t measure)
{
    const size_t n_gaps = space->n_knots - 1;
    for (size_t j = space->starts[measure]; j < space->starts[measure + 1]; j++) {
        const double *atom = space->atoms + j * space->atom_columns;
        const double level = atom[space->level_column];
        const bnp_range gaps = bnp_find_range(space->knots, n_gaps, atom[BNP_HAZARD_ATOM_START],
                                              atom[BNP_HAZARD_ATOM_END]);
        size_t low = n_gaps + gaps.first;
        for (size_t high = n_gaps + gaps.end; low < high; low = (low + 1) / 2, high /= 2) {
            space->levels[low] += level * (double)(low % 2);
            space->levels[high - 1] += level * (double)(high % 2);
        }
    }
}

/* Levels are only ever added. Taking one away where its box ends would lose the smaller ones. */
static void tabulate(workspace *space, size_t group)
{
    choose_group(space, group);
    find_knots(space, group);
    const size_t n_gaps = space->n_knots - 1;
    double *levels = memset(space->levels, 0, 2 * space->n_knots * sizeof(double));
    add_to_tree(space, BNP_SHARED_MEASURE);
    add_to_tree(space, bnp_own_measure(group));
    for (size_t node = 2; node < 2 * n_gaps; node++) {
        levels[node] += levels[node / 2];
    }
    space->cumulative[0] = 0;
    for (size_t i = 0; i < n_gaps; i++) {
        const double length = space->knot_readings[i + 1] - space->knot_readings[i];
        space->cumulative[i + 1] = space->cumulative[i] + levels[n_gaps + i] * length;
    }
}

/* The value of `to` where `from` is x, which lies between knot i and the next. */
static double interpolate(const double *from, const double *to, size_t i, double x)
{
    return to[i] + (to[i + 1] - to[i]) * bnp_clamp((x - from[i]) / (from[i + 1] - from[i]), 0, 1);
}

static double time_of(const workspace *space, double cumulative)
{
    const size_t after = bnp_lower_bound(space->cumulative, space->n_knots, 1, cumulative);
    if (after == space->n_knots) {
        return INFINITY;
    }
    if (space->query->rate == 0) {
        return interpolate(space->cumulative, space->knots, after - 1, cumulative);
    }
    const double reading =
        interpolate(space->cumulative, space->knot_readings, after - 1, cumulative);
    return bnp_clamp(bnp_clock_inverse(space->query->rate, reading), 0, 1);
}

/* The area under the survival function from knot i to `time`, which is not past the next knot.
 * It is exact for a constant hazard. One that decays is taken as constant while it falls by 2%. */
static double area_after(const workspace *space, size_t i, double time)
{
    const double rate = space->query->rate;
    const double length = time - space->knots[i];
    const int n_steps = 1 + (int)(50 * rate * length);
    double before = space->cumulative[i];
    double sum = 0;
    for (int step = 1; step <= n_steps; step++) {
        const double reading = reading_at(space, space->knots[i] + length * step / n_steps);
        const double after = interpolate(space->knot_readings, space->cumulative, i, reading);
        sum += exp(-before) * (after > before ? -expm1(before - after) / (after - before) : 1);
        before = after;
    }
    return sum * length / n_steps;
}

static void evaluate_areas(workspace *space, double *values)
{
    space->areas[0] = 0;
    for (size_t i = 0; i + 2 < space->n_knots; i++) {
        space->areas[i + 1] = space->areas[i] + area_after(space, i, space->knots[i + 1]);
    }
    for (size_t point = 0; point < space->query->n_points; point++) {
        const double time = space->points[point];
        const size_t i = bnp_lower_bound(space->knots + 1, space->n_knots - 2, 1, time);
        values[point] = space->areas[i] + area_after(space, i, time);
    }
}

static void evaluate_draw(workspace *space)
{
    const bnp_hazard_query *query = space->query;
    if (query->curve == BNP_CURVE_HAZARD || query->curve == BNP_CURVE_CUMULATIVE) {
        evaluate_sums(space);
        return;
    }
    for (size_t index = 0; index < query->n_groups; index++) {
        double *values = space->values + index * query->n_points;
        tabulate(space, query->first_group + index);
        if (query->curve == BNP_CURVE_RESTRICTED_MEAN) {
            evaluate_areas(space, values);
            continue;
        }
        for (size_t point = 0; point < query->n_points; point++) {
            values[point] = time_of(space, space->points[point]);
        }
    }
}

static bool is_valid_level(double level)
{
    return level >= 0 && level <= 1e250;
}

/* Of the groups' own levels, only those that the query reads. */
static bool is_valid_atom(const double *atom, size_t columns, const bnp_hazard_query *query)
{
    const double start = atom[BNP_HAZARD_ATOM_START];
    const double end = atom[BNP_HAZARD_ATOM_END];
    bool is_valid = start >= 0 && start <= end && end <= BNP_BEYOND_HORIZON &&
                    is_valid_level(atom[BNP_HAZARD_ATOM_LEVEL]);
    for (size_t index = 0; columns > BNP_HAZARD_ATOM_COLUMNS && index < query->n_groups; index++) {
        is_valid &= is_valid_level(atom[BNP_HAZARD_ATOM_COLUMNS + query->first_group + index]);
    }
    return is_valid;
}

static size_t atoms_in(const bnp_draws *draws, size_t draw)
{
    return (size_t)draws->draws[draw * draws->draw_columns + BNP_HAZARD_DRAW_N_ATOMS];
}

static double own_atoms_in(const bnp_draws *draws, size_t draw, size_t group)
{
    const size_t row = draw * draws->n_groups + group;
    return draws->groups[row * draws->group_columns + BNP_HAZARD_GROUP_N_ATOMS];
}

static bool has_valid_counts(const bnp_draws *draws, size_t draw)
{
    double left = (double)atoms_in(draws, draw);
    for (size_t group = 0; group < draws->n_groups; group++) {
        const double count = own_atoms_in(draws, draw, group);
        if (!(count >= 0 && count <= left && count == (double)(int64_t)count)) {
            return false;
        }
        left -= count;
    }
    return true;
}

static bool are_valid_draws(const bnp_draws *draws, const bnp_hazard_query *query)
{
    bnp_draws_shape shape = bnp_hazard_columns(draws->sharing, draws->n_groups);
    const size_t n_coefficients = draws->draw_columns - shape.draw_columns;
    shape.draw_columns = draws->draw_columns;
    bool is_valid = n_coefficients <= BNP_MOST_COVARIATES && bnp_draws_fit(draws, shape);
    for (size_t draw = 0; is_valid && draw < draws->n_draws; draw++) {
        is_valid = has_valid_counts(draws, draw);
    }
    for (size_t i = 0;
         is_valid && draws->sharing == BNP_HIERARCHY && i < draws->n_draws * draws->n_groups; i++) {
        is_valid = fabs(draws->groups[i * shape.group_columns + BNP_HAZARD_GROUP_SLOPE]) <=
                   BNP_STEEPEST_SLOPE;
    }
    for (size_t j = 0; is_valid && j < draws->n_atoms; j++) {
        is_valid = is_valid_atom(draws->atoms + j * shape.atom_columns, shape.atom_columns, query);
    }
    return is_valid;
}

static bool is_valid_query(const bnp_hazard_query *query, size_t n_groups)
{
    return (unsigned)query->curve <= BNP_CURVE_INVERSE &&
           (query->rate == 0 || bnp_is_decay_rate(query->rate)) && query->first_group <= n_groups &&
           query->n_groups <= n_groups - query->first_group;
}

static bool are_valid_points(const bnp_hazard_query *query, size_t n_draws)
{
    const size_t n_points = query->n_points * (query->are_by_draw ? n_draws : 1);
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < n_points; i++) {
        const double point = query->points[i];
        is_valid = query->curve == BNP_CURVE_INVERSE ? point > 0 : point >= 0 && point <= 1;
    }
    return is_valid;
}

/* Moves the starts on from one draw to the next. */
static void find_measures(const bnp_draws *draws, size_t draw, size_t *starts)
{
    starts[0] = starts[draws->n_groups + 1];
    starts[draws->n_groups + 1] += atoms_in(draws, draw);
    for (size_t group = draws->n_groups; group-- > 0;) {
        starts[group + 1] = starts[group + 2] - (size_t)own_atoms_in(draws, draw, group);
    }
}

static bnp_status init_workspace(workspace *space, const bnp_draws *draws)
{
    const bnp_hazard_query *query = space->query;
    size_t most_knots = 0;
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        const size_t n_knots = 2 * atoms_in(draws, draw) + 3 + BNP_TREND_STEPS;
        most_knots = n_knots > most_knots ? n_knots : most_knots;
    }
    BNP_TRY(BNP_ALLOCATE_IN(&space->arena, space->starts, draws->n_groups + 2));
    BNP_TRY(
        BNP_ALLOCATE_IN(&space->arena, space->readings, (2 + query->n_groups) * query->n_points));
    space->shared = space->readings + query->n_points;
    space->values = space->shared + query->n_points;
    BNP_TRY(BNP_ALLOCATE_IN(&space->arena, space->knots, 6 * most_knots));
    space->knot_readings = space->knots + most_knots;
    space->cumulative = space->knot_readings + most_knots;
    space->areas = space->cumulative + most_knots;
    space->levels = space->areas + most_knots;
    BNP_TRY(BNP_ALLOCATE_IN(&space->arena, space->order, most_knots));
    return BNP_ALLOCATE_IN(&space->arena, space->sort_scratch, 2 * most_knots);
}

bnp_status bnp_hazard_draws_curves(const bnp_draws *draws, const bnp_hazard_query *query,
                                   double *out)
{
    BNP_REQUIRE(draws && query && bnp_is_array(query->points, query->n_points) &&
                bnp_is_array(out, query->n_points * query->n_groups));
    BNP_REQUIRE(is_valid_query(query, draws->n_groups) && are_valid_draws(draws, query) &&
                are_valid_points(query, draws->n_draws));
    workspace space = {.query = query, .atoms = draws->atoms, .atom_columns = draws->atom_columns};
    BNP_REQUIRE(query->pivot == 0 || (draws->sharing == BNP_HIERARCHY && query->rate == 0 &&
                                      bnp_trend_scale_init(&space.scale, query->pivot)));
    const bnp_status status = init_workspace(&space, draws);
    for (size_t draw = 0; status == BNP_OK && draw < draws->n_draws; draw++) {
        space.points = query->points + (query->are_by_draw ? draw * query->n_points : 0);
        space.groups = draws->groups + draw * draws->n_groups * draws->group_columns;
        find_measures(draws, draw, space.starts);
        evaluate_draw(&space);
        for (size_t i = 0; i < query->n_groups * query->n_points; i++) {
            out[i * draws->n_draws + draw] = space.values[i];
        }
    }
    bnp_arena_free(&space.arena);
    return status;
}
