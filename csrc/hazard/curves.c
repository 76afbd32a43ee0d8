/* Evaluates recorded draws: hazards, their integrals, and the times at which those reach a value.
 */
#include <string.h>

#include "base/draws.h"
#include "base/memory.h"
#include "base/sort.h"

#include "hazard/target.h"

typedef struct {
    const bnp_hazard_query *query;
    double *readings; /* [n_points] of the clock */
    double *shared;   /* [n_points] */
    double *values;   /* [n_groups][n_points] of one draw */
    /* Times between which one group's cumulative hazard is linear in the clock. */
    size_t n_knots;
    double *knots, *knot_readings, *cumulative, *areas;
    uint32_t *order;
    uint64_t *sort_scratch;
} workspace;

/* The atoms of one draw. */
typedef struct {
    const double *atoms;
    size_t first, end;
} atom_rows;

static void add_level(const double *atom, const double *times, size_t n, double *restrict sums)
{
    const double start = atom[BNP_HAZARD_ATOM_START];
    const double end = atom[BNP_HAZARD_ATOM_END];
    const double level = atom[BNP_HAZARD_ATOM_LEVEL];
    for (size_t i = 0; i < n; i++) {
        const double begun = times[i] >= start ? level : 0;
        sums[i] += times[i] < end ? begun : 0;
    }
}

static void add_integral(const double *atom, double rate, const double *readings, size_t n,
                         double *restrict sums)
{
    const double start = bnp_clock(rate, atom[BNP_HAZARD_ATOM_START]);
    const double end = bnp_clock(rate, atom[BNP_HAZARD_ATOM_END]);
    const double level = atom[BNP_HAZARD_ATOM_LEVEL];
    for (size_t i = 0; i < n; i++) {
        sums[i] += level * (bnp_clamp(readings[i], start, end) - start);
    }
}

/* The hazard and its integral are sums over atoms, so all groups share the shared atoms' part. */
static void evaluate_sums(workspace *space, atom_rows rows)
{
    const bnp_hazard_query *query = space->query;
    const size_t n = query->n_points;
    const bool is_hazard = query->curve == BNP_CURVE_HAZARD;
    memset(space->shared, 0, n * sizeof(double));
    memset(space->values, 0, query->n_groups * n * sizeof(double));
    for (size_t j = rows.first; j < rows.end; j++) {
        const double *atom = rows.atoms + j * BNP_HAZARD_ATOM_COLUMNS;
        const size_t measure = (size_t)atom[BNP_HAZARD_ATOM_MEASURE];
        const size_t index = measure - 1 - query->first_group; /* may wrap around */
        if (measure != BNP_SHARED_MEASURE && index >= query->n_groups) {
            continue;
        }
        double *sums = measure == BNP_SHARED_MEASURE ? space->shared : space->values + index * n;
        if (is_hazard) {
            add_level(atom, query->points, n, sums);
        } else {
            add_integral(atom, query->rate, space->readings, n, sums);
        }
    }
    for (size_t i = 0; i < n; i++) {
        const double speed = is_hazard && query->rate > 0 ? -query->rate * space->readings[i] : 1;
        for (size_t index = 0; index < query->n_groups; index++) {
            space->values[index * n + i] =
                (space->values[index * n + i] + space->shared[i]) * speed;
        }
    }
}

static bool applies_to(const double *atom, size_t group)
{
    const size_t measure = (size_t)atom[BNP_HAZARD_ATOM_MEASURE];
    return measure == BNP_SHARED_MEASURE || measure == group + 1;
}

/* Sums every atom at every knot. A running sum of levels would lose small ones after large ones. */
static void tabulate(workspace *space, atom_rows rows, size_t group)
{
    double *ends = space->areas; /* free until the areas are summed */
    size_t n = 0;
    ends[n++] = 0;
    ends[n++] = 1;
    for (size_t j = rows.first; j < rows.end; j++) {
        const double *atom = rows.atoms + j * BNP_HAZARD_ATOM_COLUMNS;
        for (int side = BNP_HAZARD_ATOM_START; side <= BNP_HAZARD_ATOM_END; side++) {
            ends[n] = atom[side];
            n += applies_to(atom, group) && atom[side] > 0 && atom[side] < 1;
        }
    }
    bnp_argsort(ends, n, space->order, space->sort_scratch);
    for (size_t i = 0; i < n; i++) {
        space->knots[i] = ends[space->order[i]];
        space->knot_readings[i] = bnp_clock(space->query->rate, space->knots[i]);
        space->cumulative[i] = 0;
    }
    for (size_t j = rows.first; j < rows.end; j++) {
        const double *atom = rows.atoms + j * BNP_HAZARD_ATOM_COLUMNS;
        if (applies_to(atom, group)) {
            add_integral(atom, space->query->rate, space->knot_readings, n, space->cumulative);
        }
    }
    space->n_knots = n;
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
        const double reading = bnp_clock(rate, space->knots[i] + length * step / n_steps);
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
        const double time = space->query->points[point];
        const size_t i = bnp_lower_bound(space->knots + 1, space->n_knots - 2, 1, time);
        values[point] = space->areas[i] + area_after(space, i, time);
    }
}

static void evaluate_draw(workspace *space, atom_rows rows)
{
    const bnp_hazard_query *query = space->query;
    if (query->curve == BNP_CURVE_HAZARD || query->curve == BNP_CURVE_CUMULATIVE) {
        evaluate_sums(space, rows);
        return;
    }
    for (size_t index = 0; index < query->n_groups; index++) {
        double *values = space->values + index * query->n_points;
        tabulate(space, rows, query->first_group + index);
        if (query->curve == BNP_CURVE_RESTRICTED_MEAN) {
            evaluate_areas(space, values);
            continue;
        }
        for (size_t point = 0; point < query->n_points; point++) {
            values[point] = time_of(space, query->points[point]);
        }
    }
}

static bool is_valid_atom(const double *atom, size_t n_groups)
{
    const double measure = atom[BNP_HAZARD_ATOM_MEASURE];
    const double start = atom[BNP_HAZARD_ATOM_START];
    const double end = atom[BNP_HAZARD_ATOM_END];
    const double level = atom[BNP_HAZARD_ATOM_LEVEL];
    return measure >= 0 && measure <= (double)n_groups && measure == (double)(int64_t)measure &&
           start >= 0 && start <= end && end <= BNP_BEYOND_HORIZON && level >= 0 && level <= 1e280;
}

static bool are_valid_draws(const bnp_draws *draws)
{
    const bnp_draws_shape shape = {draws->n_groups, BNP_HAZARD_DRAW_COLUMNS,
                                   BNP_HAZARD_GROUP_COLUMNS, BNP_HAZARD_ATOM_COLUMNS};
    bool is_valid = bnp_draws_fit(draws, shape);
    for (size_t j = 0; is_valid && j < draws->n_atoms; j++) {
        is_valid = is_valid_atom(draws->atoms + j * BNP_HAZARD_ATOM_COLUMNS, draws->n_groups);
    }
    return is_valid;
}

static bool is_valid_query(const bnp_hazard_query *query, size_t n_groups)
{
    bool is_valid = (unsigned)query->curve <= BNP_CURVE_INVERSE &&
                    (query->rate == 0 || bnp_is_decay_rate(query->rate)) &&
                    query->first_group <= n_groups &&
                    query->n_groups <= n_groups - query->first_group;
    for (size_t i = 0; is_valid && i < query->n_points; i++) {
        const double point = query->points[i];
        is_valid = query->curve == BNP_CURVE_INVERSE ? point > 0 : point >= 0 && point <= 1;
    }
    return is_valid;
}

static size_t atoms_in(const bnp_draws *draws, size_t draw)
{
    return (size_t)draws->draws[draw * BNP_HAZARD_DRAW_COLUMNS + BNP_HAZARD_DRAW_N_ATOMS];
}

static bnp_status init_workspace(workspace *space, const bnp_draws *draws)
{
    const bnp_hazard_query *query = space->query;
    size_t most_knots = 0;
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        const size_t n_knots = 2 * atoms_in(draws, draw) + 3;
        most_knots = n_knots > most_knots ? n_knots : most_knots;
    }
    BNP_TRY(BNP_ALLOCATE(space->readings, (2 + query->n_groups) * query->n_points));
    space->shared = space->readings + query->n_points;
    space->values = space->shared + query->n_points;
    for (size_t i = 0; i < query->n_points; i++) {
        space->readings[i] = bnp_clock(query->rate, query->points[i]);
    }
    BNP_TRY(BNP_ALLOCATE(space->knots, 4 * most_knots));
    space->knot_readings = space->knots + most_knots;
    space->cumulative = space->knot_readings + most_knots;
    space->areas = space->cumulative + most_knots;
    BNP_TRY(BNP_ALLOCATE(space->order, most_knots));
    return BNP_ALLOCATE(space->sort_scratch, 2 * most_knots);
}

bnp_status bnp_hazard_draws_curves(const bnp_draws *draws, const bnp_hazard_query *query,
                                   double *out)
{
    if (!are_valid_draws(draws) || !is_valid_query(query, draws->n_groups)) {
        return BNP_ERROR_ARGUMENT;
    }
    workspace space = {.query = query};
    const bnp_status status = init_workspace(&space, draws);
    atom_rows rows = {.atoms = draws->atoms};
    for (size_t draw = 0; status == BNP_OK && draw < draws->n_draws; draw++) {
        rows = (atom_rows){rows.atoms, rows.end, rows.end + atoms_in(draws, draw)};
        evaluate_draw(&space, rows);
        for (size_t i = 0; i < query->n_groups * query->n_points; i++) {
            out[i * draws->n_draws + draw] = space.values[i];
        }
    }
    bnp_memory_free(space.readings);
    bnp_memory_free(space.knots);
    bnp_memory_free(space.order);
    bnp_memory_free(space.sort_scratch);
    return status;
}
