#include "summaries/measure.h"

#include <string.h>

#include "base/draws.h"
#include "base/sort.h"
#include "kernels/records.h"
#include "summaries/sharing.h"

static const bnp_sharing_reader *const readers[] = {
    [BNP_URNS] = &bnp_urns_reader, [BNP_HIERARCHY] = &bnp_hierarchy_reader};

static bnp_status init(bnp_measure *measure, const bnp_posterior *posterior)
{
    const bnp_kernel *kernel = &measure->kernel;
    const bnp_draws *draws = posterior->draws;
    const bnp_simd *simd = bnp_simd_select(posterior->instruction_set);
    BNP_ENSURE(simd != NULL, BNP_ERROR_INSTRUCTION_SET);
    BNP_TRY(bnp_kernel_init(&measure->kernel, posterior->kernel, simd));
    BNP_REQUIRE((size_t)draws->sharing < sizeof readers / sizeof *readers);
    BNP_REQUIRE(posterior->n_maps == 0 ||
                (kernel->intervals && posterior->n_maps <= UINT16_MAX && posterior->maps));
    measure->n_maps = posterior->n_maps;
    measure->maps = posterior->maps;
    measure->reader = readers[draws->sharing];
    measure->leading = bnp_sharing_columns(draws->sharing, kernel->dimension);
    const bnp_draws_shape shape = {
        draws->n_groups, measure->leading.draw_columns + kernel->n_parameters,
        measure->leading.group_columns, measure->leading.atom_columns + kernel->atom_size};
    BNP_REQUIRE(bnp_draws_fit(draws, shape) && bnp_is_array(draws->parts, draws->n_parts));
    BNP_REQUIRE(draws->n_parts == 0 ||
                draws->part_columns == BNP_PART_COMMON_COLUMNS + kernel->atom_size);
    BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, measure->base, kernel->base_size));
    BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, measure->group_base, kernel->base_size));
    BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, measure->no_stats, kernel->stats_size));
    return BNP_ALLOCATE_IN(&measure->arena, measure->atom, kernel->atom_size);
}

/* This and the next have nothing to do while their parameters stay fixed. */
static bool set_base(bnp_measure *measure, const double *parameters)
{
    const bnp_kernel *kernel = &measure->kernel;
    bool same = measure->draw > 0;
    for (size_t i = 0; i < kernel->n_parameters; i++) {
        same &= measure->base[i] == parameters[i];
        measure->base[i] = parameters[i];
    }
    if (!same) {
        kernel->complete_base(kernel, measure->base);
    }
    return same || bnp_base_is_sound(kernel, measure->base);
}

static bool set_marking(bnp_measure *measure, double sigma)
{
    if (measure->draw == 0 || sigma != measure->marking.sigma) {
        /* The remainder holds the fraction (1 + reach)^(sigma - 2) of the variance. */
        const double dropped = measure->detail == BNP_FOR_LABELS ? 1e-4 : 0.01;
        measure->marking = bnp_marking_make(sigma, pow(dropped, 1 / (sigma - 2)) - 1, 0, 1);
    }
    return sigma >= 0 && sigma < 1;
}

static void view_common_alone(bnp_measure *measure)
{
    measure->own = (bnp_atom_list){.rows = measure->own.rows, .capacity = measure->own.capacity};
    measure->has_versions = false;
    measure->remainder_base = measure->base;
    measure->common_scale = measure->common_factor = measure->own_factor = 1;
}

static bnp_status open_draw(bnp_measure *measure)
{
    const bnp_draws *draws = measure->draws;
    const double *row = measure->draw_row = draws->draws + measure->draw * draws->draw_columns;
    measure->n_atoms = (size_t)row[BNP_DRAW_N_CLUSTERS];
    BNP_REQUIRE(measure->n_atoms >= 1 && row[BNP_DRAW_SEED] >= 0 && row[BNP_DRAW_SEED] < 0x1p53 &&
                set_base(measure, row + measure->leading.draw_columns) &&
                set_marking(measure, row[BNP_DRAW_SIGMA]));
    measure->atom_rows = draws->atoms + measure->first_atom * draws->atom_columns;
    view_common_alone(measure);
    return measure->reader->open_draw(measure);
}

bnp_status bnp_for_each_draw(const bnp_posterior *posterior, bnp_detail detail,
                             bnp_measure_visitor *prepare, bnp_measure_visitor *visit,
                             void *context)
{
    BNP_REQUIRE(posterior && posterior->draws);
    bnp_measure measure = {.draws = posterior->draws, .detail = detail};
    bnp_status status = init(&measure, posterior);
    if (status == BNP_OK && prepare != NULL) {
        status = prepare(&measure, context);
    }
    for (; status == BNP_OK && measure.draw < measure.draws->n_draws; measure.draw++) {
        status = open_draw(&measure);
        status = status == BNP_OK ? visit(&measure, context) : status;
        measure.first_atom += measure.n_atoms;
    }
    bnp_arena_free(&measure.arena);
    bnp_memory_free(measure.common.rows);
    bnp_memory_free(measure.own.rows);
    bnp_memory_free(measure.versions.rows);
    return status;
}

/* Keeps those of the measure's parts that have this value in a column. */
static void narrow_parts(bnp_measure *measure, size_t column, size_t value)
{
    const size_t stride = measure->draws->part_columns;
    const double *keys = measure->part_rows + column;
    const size_t first = bnp_lower_bound(keys, measure->n_parts, stride, (double)value);
    measure->n_parts =
        bnp_lower_bound(keys + first * stride, measure->n_parts - first, stride, (double)value + 1);
    measure->part_rows += first * stride;
}

static bnp_status apply_part(bnp_measure *measure, const double *part)
{
    const size_t position = (size_t)part[BNP_PART_ATOM];
    bnp_atom_list *list = &measure->own;
    if (position - measure->common.first_occupied < measure->common.n_occupied) {
        BNP_TRY(bnp_measure_make_versions(measure));
        list = &measure->versions;
    }
    BNP_REQUIRE(position - list->first_occupied < list->n_occupied);
    double *row = bnp_measure_row(measure, list, position - list->first_occupied);
    row[0] = part[BNP_PART_WEIGHT] + (measure->reader->adds_parts ? row[0] : 0);
    memcpy(row + 1, part + BNP_PART_COMMON_COLUMNS, measure->kernel.atom_size * sizeof *row);
    return BNP_OK;
}

/* Only the chosen group's parts are checked, so that a few rows cost little among many groups. */
static bool is_sound_part(const bnp_measure *measure, size_t i)
{
    const size_t columns = BNP_PART_COMMON_COLUMNS;
    const double *part = measure->part_rows + i * measure->draws->part_columns;
    return part[BNP_PART_DRAW] == (double)measure->draw &&
           part[BNP_PART_GROUP] == (double)measure->group &&
           (i == 0 || part[BNP_PART_ATOM] > (part - measure->draws->part_columns)[BNP_PART_ATOM]) &&
           bnp_are_within(part, columns, BNP_LARGEST_IN_RECORD) &&
           bnp_is_count(part[BNP_PART_ATOM], measure->n_atoms - 1) && part[BNP_PART_SIZE] >= 0 &&
           part[BNP_PART_WEIGHT] >= 0 && bnp_atom_is_sound(&measure->kernel, part + columns);
}

static void recount(const bnp_measure *measure, bnp_atom_list *list)
{
    list->total = list->remainder;
    for (size_t j = 0; j < list->count; j++) {
        list->total += *bnp_measure_row(measure, list, j);
    }
}

static bnp_status normalise(bnp_measure *measure)
{
    if (measure->has_versions) {
        recount(measure, &measure->versions);
    }
    if (measure->n_parts + measure->n_maps > 0) {
        recount(measure, &measure->own);
    }
    const double scale = measure->common_scale;
    measure->own_factor = 1 / (measure->own.total + scale * bnp_measure_common(measure)->total);
    measure->common_factor = scale * measure->own_factor;
    BNP_REQUIRE(bnp_is_amount(measure->common_factor) && bnp_is_amount(measure->own_factor) &&
                measure->own_factor > 0);
    return BNP_OK;
}

bnp_status bnp_measure_choose_group(bnp_measure *measure, size_t group)
{
    const bnp_draws *draws = measure->draws;
    BNP_REQUIRE(group < draws->n_groups);
    measure->group = group;
    measure->group_row =
        draws->groups + (measure->draw * draws->n_groups + group) * draws->group_columns;
    measure->part_rows = draws->parts;
    measure->n_parts = draws->n_parts;
    if (draws->n_parts > 0) {
        narrow_parts(measure, BNP_PART_DRAW, measure->draw);
        narrow_parts(measure, BNP_PART_GROUP, group);
    }
    for (size_t i = 0; i < measure->n_parts; i++) {
        BNP_REQUIRE(is_sound_part(measure, i));
    }
    view_common_alone(measure);
    BNP_TRY(measure->reader->choose_group(measure));
    BNP_REQUIRE(bnp_is_amount(measure->common_scale));
    for (size_t i = 0; i < measure->n_parts; i++) {
        BNP_TRY(apply_part(measure, measure->part_rows + i * draws->part_columns));
    }
    if (measure->n_maps > 0) {
        BNP_TRY(bnp_measure_apply_maps(measure));
    }
    return normalise(measure);
}

bnp_status bnp_measure_copy_rows(bnp_measure *measure, const double *columns, size_t count,
                                 bnp_rows *rows)
{
    const size_t stride = bnp_padded(count) + BNP_PADDING;
    double *copy = (double *)rows->values;
    if (copy == NULL) {
        BNP_TRY(BNP_ALLOCATE_IN(&measure->arena, copy, measure->kernel.dimension * stride));
    }
    for (size_t column = 0; column < measure->kernel.dimension; column++) {
        for (size_t i = 0; i < count; i++) {
            const double value = columns[column * count + i];
            BNP_REQUIRE(!isnan(value));
            copy[column * stride + i] = fmax(-BNP_LARGEST_VALUE, fmin(value, BNP_LARGEST_VALUE));
        }
    }
    *rows = (bnp_rows){copy, count, stride};
    return BNP_OK;
}
