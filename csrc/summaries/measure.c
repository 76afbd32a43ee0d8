#include "summaries/measure.h"

#include <string.h>

#include "base/draws.h"
#include "base/memory.h"
#include "base/sort.h"
#include "kernels/records.h"
#include "process/urns.h"
#include "random/variates.h"
#include "summaries/stand_ins.h"

/* Keeps the cost of a draw in proportion to its clusters. Dear atoms get fewer. */
static const double marked_per_cluster = 2;

bnp_status bnp_measure_init(bnp_measure *measure, const bnp_posterior *posterior, bnp_detail detail)
{
    const bnp_kernel *kernel = &measure->kernel;
    *measure = (bnp_measure){.simd = bnp_simd_select(posterior->instruction_set),
                             .draws = posterior->draws,
                             .detail = detail};
    if (measure->simd == NULL) {
        return BNP_ERROR_INSTRUCTION_SET;
    }
    BNP_TRY(bnp_kernel_init(&measure->kernel, posterior->kernel, measure->simd));
    const bnp_draws_shape shape = {
        posterior->draws->n_groups, BNP_URNS_DRAW_BASE + kernel->n_parameters,
        BNP_URNS_GROUP_COLUMNS, BNP_URNS_ATOM_PARAMETERS + kernel->atom_size};
    if (!bnp_draws_fit(posterior->draws, shape)) {
        return BNP_ERROR_ARGUMENT;
    }
    BNP_TRY(
        BNP_ALLOCATE(measure->base, kernel->base_size + kernel->stats_size + kernel->atom_size));
    measure->no_stats = measure->base + kernel->base_size;
    measure->atom = measure->no_stats + kernel->stats_size;
    return BNP_OK;
}

void bnp_measure_free(bnp_measure *measure)
{
    bnp_memory_free(measure->base);
    bnp_memory_free(measure->shared.rows);
    bnp_memory_free(measure->own.rows);
}

static const double *draw_row(const bnp_measure *measure)
{
    return measure->draws->draws + measure->draw * measure->draws->draw_columns;
}

static bool is_amount(double x)
{
    return x >= 0 && x <= 1e250;
}

static bnp_status reserve(bnp_urn_atoms *atoms, size_t count, size_t columns)
{
    if (count >= atoms->capacity) {
        BNP_TRY(BNP_GROW(atoms->rows, atoms->count * columns, bnp_roomy(count) * columns));
        atoms->capacity = bnp_roomy(count);
    }
    return BNP_OK;
}

static bool is_sound_row(const bnp_kernel *kernel, const double *row)
{
    return bnp_are_within(row, BNP_URNS_ATOM_PARAMETERS, BNP_LARGEST_IN_RECORD) &&
           row[BNP_ATOM_SIZE] >= 1 && row[BNP_ATOM_WEIGHT] >= 0 &&
           bnp_atom_is_sound(kernel, row + BNP_URNS_ATOM_PARAMETERS);
}

static bnp_status copy_occupied(const bnp_measure *measure, size_t urn, bnp_urn_atoms *atoms)
{
    const size_t columns = measure->draws->atom_columns;
    const double *table = measure->draws->atoms + measure->first_atom * columns;
    size_t j = bnp_lower_bound(table + BNP_URNS_ATOM_URN, measure->n_atoms, columns, (double)urn);
    atoms->first_occupied = j;
    atoms->count = 0;
    atoms->total = 0;
    for (; j < measure->n_atoms && table[j * columns + BNP_URNS_ATOM_URN] == (double)urn; j++) {
        BNP_REQUIRE(is_sound_row(&measure->kernel, table + j * columns));
        atoms->total += table[j * columns + BNP_ATOM_WEIGHT];
    }
    BNP_TRY(reserve(atoms, j - atoms->first_occupied, columns));
    atoms->count = j - atoms->first_occupied;
    memcpy(atoms->rows, table + atoms->first_occupied * columns,
           atoms->count * columns * sizeof *table);
    atoms->n_occupied = atoms->count;
    return BNP_OK;
}

/* There must be room. The caller sets its weight. */
static double *add_unoccupied(const bnp_measure *measure, bnp_rng *rng, bnp_urn_atoms *atoms)
{
    double *row = atoms->rows + atoms->count++ * measure->draws->atom_columns;
    row[BNP_ATOM_N_GROUPS] = 0;
    row[BNP_ATOM_LONE_ENTRY] = -1;
    measure->kernel.draw_atom(&measure->kernel, measure->base, measure->no_stats, rng,
                              row + BNP_URNS_ATOM_PARAMETERS);
    return row;
}

static bnp_status draw_marked(const bnp_measure *measure, const bnp_marking *marking, double rate,
                              bnp_rng *rng, bnp_urn_atoms *atoms)
{
    const size_t end = atoms->count + bnp_marking_draw_count(marking, rate, rng);
    BNP_TRY(reserve(atoms, end, measure->draws->atom_columns));
    while (atoms->count < end) {
        double *row = add_unoccupied(measure, rng, atoms);
        atoms->total += row[BNP_ATOM_WEIGHT] = bnp_marking_draw_jump(marking, rng);
    }
    return BNP_OK;
}

static bnp_status draw_stand_ins(const bnp_measure *measure, bnp_stand_ins stand_ins, bnp_rng *rng,
                                 bnp_urn_atoms *atoms)
{
    const size_t end = atoms->count + bnp_random_poisson(rng, stand_ins.mean_count);
    BNP_TRY(reserve(atoms, end, measure->draws->atom_columns));
    while (atoms->count < end) {
        atoms->total += add_unoccupied(measure, rng, atoms)[BNP_ATOM_WEIGHT] = stand_ins.jump;
    }
    atoms->dust = stand_ins.remainder;
    return BNP_OK;
}

/* The marking that leaves `count` marked jumps on average. */
static bnp_marking marking_of_count(double sigma, double rate, double count)
{
    const double log_r = sigma == 0 ? count / rate : log1p(sigma * count / rate) / sigma;
    return bnp_marking_make(sigma, expm1(log_r), rate, INFINITY);
}

static bnp_status draw_unoccupied(bnp_measure *measure, size_t urn, double rate,
                                  bnp_urn_atoms *atoms)
{
    const double size = 10 + (double)atoms->n_occupied;
    const double cap = size * fmin(marked_per_cluster, 15000 / measure->kernel.cluster_cost);
    bnp_rng rng;
    bnp_rng_seed(&rng, (uint64_t)draw_row(measure)[BNP_DRAW_SEED], urn);
    if (rate * measure->marking.count_per_rate <= cap) {
        BNP_TRY(draw_marked(measure, &measure->marking, rate, &rng, atoms));
        atoms->dust = bnp_marking_draw_unmarked(&measure->marking, rate, &rng);
        return BNP_OK;
    }
    const bnp_marking marking = marking_of_count(measure->marking.sigma, rate, cap);
    BNP_TRY(draw_marked(measure, &marking, rate, &rng, atoms));
    return draw_stand_ins(measure, bnp_stand_ins_make(&marking, rate, size), &rng, atoms);
}

static bnp_status fill_urn(bnp_measure *measure, size_t urn, double rate, bnp_urn_atoms *atoms)
{
    if (!is_amount(rate)) {
        return BNP_ERROR_ARGUMENT;
    }
    BNP_TRY(copy_occupied(measure, urn, atoms));
    atoms->dust = rate;
    if (measure->detail != BNP_OCCUPIED_ONLY) {
        BNP_TRY(draw_unoccupied(measure, urn, rate, atoms));
    }
    atoms->total += atoms->dust;
    return BNP_OK;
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
        /* The dust holds the fraction (1 + reach)^(sigma - 2) of the variance. */
        const double dropped = measure->detail == BNP_FOR_LABELS ? 1e-4 : 0.01;
        measure->marking = bnp_marking_make(sigma, pow(dropped, 1 / (sigma - 2)) - 1, 0, 1);
    }
    return sigma >= 0 && sigma < 1;
}

static bnp_status open_draw(bnp_measure *measure)
{
    const double *row = draw_row(measure);
    measure->n_atoms = (size_t)row[BNP_DRAW_N_CLUSTERS];
    if (!(measure->n_atoms >= 1 && row[BNP_DRAW_SEED] >= 0 && row[BNP_DRAW_SEED] < 0x1p53 &&
          set_base(measure, row + BNP_URNS_DRAW_BASE) &&
          set_marking(measure, row[BNP_DRAW_SIGMA]))) {
        return BNP_ERROR_ARGUMENT;
    }
    return fill_urn(measure, BNP_SHARED_URN, row[BNP_URNS_DRAW_SHARED_RATE], &measure->shared);
}

bnp_status bnp_measure_for_each_draw(bnp_measure *measure, bnp_draw_visitor *visit, void *context)
{
    measure->first_atom = 0;
    for (measure->draw = 0; measure->draw < measure->draws->n_draws; measure->draw++) {
        BNP_TRY(open_draw(measure));
        BNP_TRY(visit(measure, context));
        measure->first_atom += measure->n_atoms;
    }
    return BNP_OK;
}

bnp_status bnp_measure_choose_group(bnp_measure *measure, size_t group)
{
    const bnp_draws *draws = measure->draws;
    if (group >= draws->n_groups) {
        return BNP_ERROR_ARGUMENT;
    }
    const double *row =
        draws->groups + (measure->draw * draws->n_groups + group) * BNP_URNS_GROUP_COLUMNS;
    BNP_TRY(fill_urn(measure, bnp_own_urn(group), row[BNP_URNS_GROUP_OWN_RATE], &measure->own));
    measure->own_factor =
        1 / (measure->own.total + row[BNP_URNS_GROUP_SHARE] * measure->shared.total);
    measure->shared_factor = row[BNP_URNS_GROUP_SHARE] * measure->own_factor;
    BNP_REQUIRE(is_amount(row[BNP_URNS_GROUP_SHARE]) && is_amount(measure->shared_factor) &&
                is_amount(measure->own_factor) && measure->own_factor > 0);
    return BNP_OK;
}

bnp_status bnp_rows_copy(const double *columns, size_t n_columns, size_t count, double **copy,
                         bnp_rows *rows)
{
    const size_t stride = bnp_padded(count) + BNP_PADDING;
    BNP_TRY(BNP_ALLOCATE(*copy, n_columns * stride));
    for (size_t column = 0; column < n_columns; column++) {
        for (size_t i = 0; i < count; i++) {
            const double value = columns[column * count + i];
            BNP_REQUIRE(!isnan(value));
            (*copy)[column * stride + i] = fmax(-BNP_LARGEST_VALUE, fmin(value, BNP_LARGEST_VALUE));
        }
    }
    *rows = (bnp_rows){*copy, count, stride};
    return BNP_OK;
}
