/* Rebuilds one random measure of a draw, which stores only its occupied atoms.
 *
 * The unoccupied part has infinitely many: its marked jumps are drawn exactly, and the remainder is
 * spread like the prior predictive with a random total. That keeps the mean, and drops a stated
 * share of the unoccupied part's variance, unless a reader breaks the remainder into sticks. Where
 * that would take many marked jumps, as with a large sigma, fewer are marked and stand-ins take the
 * place of the others, which drops none. Only summaries see this approximation; the chain does not.
 */
#include <string.h>

#include "kernels/records.h"
#include "random/variates.h"
#include "summaries/sharing.h"
#include "summaries/stand_ins.h"

/* Keep the cost of a draw in proportion to its clusters. Atoms that are dear to draw get fewer. */
static const double marked_per_cluster = 2, work_per_cluster = 15000;

/* Makes room for `more` rows, and never leaves them NULL. */
static bnp_status reserve(const bnp_measure *measure, bnp_atom_list *list, size_t more)
{
    return bnp_reserve(NULL, (void *)&list->rows, list->count, &list->capacity, more + 1,
                       (1 + measure->kernel.atom_size) * sizeof *list->rows);
}

static bnp_status add_occupied(const bnp_measure *measure, size_t position, bnp_atom_list *list)
{
    const double *recorded = measure->atom_rows + position * measure->draws->atom_columns;
    const double *atom = recorded + measure->leading.atom_columns;
    BNP_REQUIRE(bnp_are_within(recorded, measure->leading.atom_columns, BNP_LARGEST_IN_RECORD) &&
                recorded[BNP_ATOM_SIZE] >= 1 && recorded[BNP_ATOM_WEIGHT] >= 0 &&
                bnp_atom_is_sound(&measure->kernel, atom));
    double *row = bnp_measure_row(measure, list, list->count++);
    list->total += row[0] = recorded[BNP_ATOM_WEIGHT];
    memcpy(row + 1, atom, measure->kernel.atom_size * sizeof *row);
    return BNP_OK;
}

/* Returns the place of its weight. */
static double *add_unoccupied(const bnp_measure *measure, bnp_rng *rng, bnp_atom_list *list)
{
    double *row = bnp_measure_row(measure, list, list->count++);
    measure->kernel.draw_atom(&measure->kernel, measure->base, measure->no_stats, rng, row + 1);
    return row;
}

static bnp_status draw_marked(const bnp_measure *measure, const bnp_marking *marking, double rate,
                              bnp_rng *rng, bnp_atom_list *list)
{
    const size_t end = list->count + bnp_marking_draw_count(marking, rate, rng);
    BNP_TRY(reserve(measure, list, end - list->count));
    while (list->count < end) {
        double *weight = add_unoccupied(measure, rng, list);
        list->total += *weight = bnp_marking_draw_jump(marking, rng);
    }
    return BNP_OK;
}

static bnp_status draw_stand_ins(const bnp_measure *measure, bnp_stand_ins stand_ins, bnp_rng *rng,
                                 bnp_atom_list *list)
{
    const size_t end = list->count + bnp_random_poisson(rng, stand_ins.mean_count);
    BNP_TRY(reserve(measure, list, end - list->count));
    while (list->count < end) {
        list->total += *add_unoccupied(measure, rng, list) = stand_ins.jump;
    }
    list->remainder = stand_ins.remainder;
    return BNP_OK;
}

/* The marking that leaves `count` marked jumps on average. */
static bnp_marking marking_of_count(double sigma, double rate, double count)
{
    const double log_r = sigma == 0 ? count / rate : log1p(sigma * count / rate) / sigma;
    return bnp_marking_make(sigma, expm1(log_r), rate, INFINITY);
}

static bnp_status draw_unoccupied(const bnp_measure *measure, uint64_t stream, double rate,
                                  bnp_atom_list *list)
{
    const double size = 10 + (double)list->n_occupied;
    const double cap =
        size * fmin(marked_per_cluster, work_per_cluster / measure->kernel.cluster_cost);
    bnp_rng rng;
    bnp_rng_seed(&rng, (uint64_t)measure->draw_row[BNP_DRAW_SEED], stream);
    /* These sticks give every integral of the unmarked jumps its true variance, and shrink by the
     * same power law. At sigma 0 they are exact. */
    const double sigma = measure->marking.sigma;
    list->sticks =
        (bnp_stick_law){sigma, rate * (1 + sigma * measure->marking.count_per_rate), stream, 0};
    if (rate * measure->marking.count_per_rate <= cap) {
        BNP_TRY(draw_marked(measure, &measure->marking, rate, &rng, list));
        list->remainder = bnp_marking_draw_unmarked(&measure->marking, rate, &rng);
        return BNP_OK;
    }
    const bnp_marking marking = marking_of_count(sigma, rate, cap);
    BNP_TRY(draw_marked(measure, &marking, rate, &rng, list));
    BNP_TRY(draw_stand_ins(measure, bnp_stand_ins_make(&marking, rate, size), &rng, list));
    /* Stand-ins leave no variance out, so the sticks may add only what they would have restored. */
    const double excess = list->remainder / (rate * measure->marking.unmarked_per_rate);
    list->sticks.concentration *= fmax(1, excess * excess);
    return BNP_OK;
}

bnp_status bnp_atom_list_fill(const bnp_measure *measure, size_t first, size_t end, double rate,
                              uint64_t stream, bnp_atom_list *list)
{
    BNP_REQUIRE(bnp_is_amount(rate));
    *list =
        (bnp_atom_list){list->rows, 0, list->capacity, first, end - first, rate, 0, {.stream = 0}};
    BNP_TRY(reserve(measure, list, end - first));
    for (size_t position = first; position < end; position++) {
        BNP_TRY(add_occupied(measure, position, list));
    }
    if (measure->detail != BNP_OCCUPIED_ONLY) {
        BNP_TRY(draw_unoccupied(measure, stream, rate, list));
    }
    list->total += list->remainder;
    return BNP_OK;
}

bnp_status bnp_measure_make_versions(bnp_measure *measure)
{
    if (measure->has_versions) {
        return BNP_OK;
    }
    const bnp_atom_list *common = &measure->common;
    const double scale = measure->common_scale;
    bnp_atom_list *list = &measure->versions;
    list->count = 0;
    BNP_TRY(reserve(measure, list, common->count));
    list->count = common->count;
    list->first_occupied = common->first_occupied;
    list->n_occupied = common->n_occupied;
    list->remainder = scale * common->remainder;
    list->total = 0;
    list->sticks = common->sticks;
    memcpy(list->rows, common->rows,
           list->count * (1 + measure->kernel.atom_size) * sizeof(double));
    for (size_t j = 0; j < list->count; j++) {
        *bnp_measure_row(measure, list, j) *= scale;
    }
    measure->common_scale = 1;
    measure->has_versions = true;
    return BNP_OK;
}
