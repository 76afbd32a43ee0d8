/* Simulates new rows from the random densities of recorded draws. */
#include <string.h>

#include "base/memory.h"
#include "base/sort.h"
#include "process/urns.h"
#include "summaries/measure.h"

/* One group's atoms in one draw. Each entry is a running total of weight, and then an atom. */
typedef struct {
    bnp_measure_reader reader;
    double *entries;
    size_t count, capacity, entry_size;
    double scale, total;
    bnp_status status;
} atom_table;

static void append_atom(void *context, double weight, const double *atom, bool shared)
{
    (void)shared;
    atom_table *table = context;
    if (table->count == table->capacity) {
        const size_t capacity = bnp_roomy(table->count);
        if (BNP_GROW(table->entries, table->count * table->entry_size,
                     capacity * table->entry_size) != BNP_OK) {
            table->status = BNP_ERROR_NO_MEMORY;
            return;
        }
        table->capacity = capacity;
    }
    double *entry = table->entries + table->count++ * table->entry_size;
    entry[0] = table->total += table->scale * weight;
    memcpy(entry + 1, atom, (table->entry_size - 1) * sizeof *atom);
}

/* Returns the total weight, dust included. */
static double fill_table(atom_table *table, size_t group)
{
    bnp_measure_reader *reader = &table->reader;
    table->count = 0;
    table->total = 0;
    table->scale = 1;
    double dust = bnp_measure_reader_visit(reader, bnp_own_urn(group), append_atom, table);
    table->scale = reader->groups[group * BNP_GROUP_COLUMNS + BNP_GROUP_SHARE];
    dust += table->scale * bnp_measure_reader_visit(reader, BNP_SHARED_URN, append_atom, table);
    return table->total + dust;
}

static double draw_row(atom_table *table, double total, bnp_rng *rng)
{
    const bnp_measure_reader *reader = &table->reader;
    const size_t chosen = bnp_lower_bound(table->entries, table->count, table->entry_size,
                                          total * bnp_rng_uniform(rng));
    if (chosen < table->count) {
        return reader->kernel->draw_value(table->entries + chosen * table->entry_size + 1, rng);
    }
    reader->kernel->draw_atom(reader->base, reader->no_stats, rng, reader->atom);
    return reader->kernel->draw_value(reader->atom, rng);
}

bnp_status bnp_draws_sample(const bnp_draws *draws, const bnp_sample_query *query, double *out)
{
    if (query->group >= draws->n_groups) {
        return BNP_ERROR_ARGUMENT;
    }
    atom_table table = {.status = BNP_OK};
    BNP_TRY(bnp_measure_reader_init(&table.reader, draws, query->kernel));
    table.entry_size = 1 + table.reader.kernel->atom_size;
    bnp_rng rng;
    bnp_rng_seed(&rng, query->seed, 0);
    for (size_t draw = 0; bnp_measure_reader_next(&table.reader); draw++) {
        const double total = query->counts[draw] > 0 ? fill_table(&table, query->group) : 0;
        for (size_t i = 0; i < query->counts[draw]; i++) {
            *out++ = draw_row(&table, total, &rng);
        }
    }
    bnp_memory_free(table.entries);
    bnp_measure_reader_free(&table.reader);
    return table.status;
}
