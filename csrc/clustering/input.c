#include "clustering/input.h"

#include <math.h>

struct bnp_label_entry {
    uint32_t round;
    int32_t label;
    uint32_t first_item, number;
};

bool bnp_clustering_are_labels(const int32_t *labels, size_t count)
{
    int n_wrong = 0;
    for (size_t i = 0; labels != NULL && i < count; i++) {
        n_wrong += labels[i] < -1;
    }
    return labels != NULL && n_wrong == 0;
}

static double weight_of(const bnp_clustering_draws *draws, size_t item)
{
    return draws->weights == NULL ? 1 : draws->weights[item];
}

/* NaN unless all are positive. */
static double total_weight(const bnp_clustering_draws *draws)
{
    double total = 0;
    for (size_t i = 0; i < draws->n_items; i++) {
        total += weight_of(draws, i) > 0 ? weight_of(draws, i) : NAN;
    }
    return total;
}

bool bnp_clustering_are_draws(const bnp_clustering_draws *draws)
{
    return draws != NULL && draws->n_draws > 0 && draws->n_items > 0 &&
           draws->n_items <= INT32_MAX / draws->n_draws && isfinite(total_weight(draws)) &&
           bnp_clustering_are_labels(draws->labels, draws->n_draws * draws->n_items);
}

double bnp_clustering_weights(const bnp_clustering_draws *draws, double *out)
{
    int exponent = 0;
    (void)frexp(total_weight(draws), &exponent);
    double total = 0;
    for (size_t i = 0; i < draws->n_items; i++) {
        out[i] = fmax(rint(ldexp(weight_of(draws, i), 52 - exponent)), 1) * 0x1p-52;
        total += out[i];
    }
    return total;
}

bnp_status bnp_renumbering_init(bnp_renumbering *renumbering, size_t n_items, bnp_arena *arena)
{
    unsigned bits = 1;
    while (UINT64_C(1) << (bits - 1) < n_items) {
        bits++;
    }
    renumbering->n_items = n_items;
    renumbering->shift = 32 - bits;
    return BNP_ALLOCATE_IN(arena, renumbering->entries, (size_t)1 << bits);
}

/* The label's entry, or the vacant one where it belongs. */
static struct bnp_label_entry *find(const bnp_renumbering *table, int32_t label)
{
    uint32_t slot = ((uint32_t)label * 0x9e3779b1U) >> table->shift;
    while (table->entries[slot].label != label && table->entries[slot].round == table->round) {
        slot = (slot + 1) & (UINT32_MAX >> table->shift);
    }
    return &table->entries[slot];
}

uint32_t bnp_renumber(bnp_renumbering *renumbering, const int32_t *labels, uint32_t first,
                      uint32_t *numbers)
{
    renumbering->round++;
    const bnp_renumbering table = *renumbering; /* a copy, which the stores below cannot alias */
    uint32_t next = first;
    for (uint32_t i = 0; i < table.n_items; i++) {
        struct bnp_label_entry *entry = find(&table, labels[i]);
        if (entry->round != table.round) {
            *entry = (struct bnp_label_entry){table.round, labels[i], i, BNP_ALONE};
        } else if (entry->number == BNP_ALONE && labels[i] >= 0) {
            numbers[entry->first_item] = entry->number = next++;
        }
        numbers[i] = entry->number;
    }
    return next;
}
