#include "summaries/measure.h"

#include <string.h>

#include "base/memory.h"
#include "base/sort.h"
#include "process/levy.h"
#include "process/urns.h"

static const double dropped_variance = 0.01;

static bool tables_fit(const bnp_draws *draws, const bnp_kernel *kernel)
{
    if (draws->draw_columns != BNP_DRAW_BASE + kernel->n_parameters ||
        draws->atom_columns != BNP_ATOM_PARAMETERS + kernel->atom_size) {
        return false;
    }
    double n_atoms = 0;
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        const double *row = draws->draws + draw * draws->draw_columns;
        if (!(row[BNP_DRAW_N_CLUSTERS] >= 1 && row[BNP_DRAW_SIGMA] >= 0 &&
              row[BNP_DRAW_SIGMA] < 1 && row[BNP_DRAW_SEED] >= 0 && row[BNP_DRAW_SEED] < 0x1p53)) {
            return false;
        }
        n_atoms += row[BNP_DRAW_N_CLUSTERS];
    }
    return n_atoms == (double)draws->n_atoms;
}

bnp_status bnp_measure_reader_init(bnp_measure_reader *reader, const bnp_draws *draws,
                                   bnp_kernel_family kernel)
{
    const bnp_kernel *family = bnp_kernel_of(kernel);
    *reader = (bnp_measure_reader){.kernel = family, .draws = draws, .atoms = draws->atoms};
    if (family == NULL || !tables_fit(draws, family)) {
        return BNP_ERROR_ARGUMENT;
    }
    BNP_TRY(BNP_ALLOCATE(reader->base, family->base_size + family->stats_size + family->atom_size));
    reader->no_stats = reader->base + family->base_size;
    reader->atom = reader->no_stats + family->stats_size;
    return BNP_OK;
}

void bnp_measure_reader_free(bnp_measure_reader *reader)
{
    bnp_memory_free(reader->base);
}

bool bnp_measure_reader_next(bnp_measure_reader *reader)
{
    const bnp_draws *draws = reader->draws;
    if (reader->next_draw == draws->n_draws) {
        return false;
    }
    const size_t draw = reader->next_draw++;
    reader->row = draws->draws + draw * draws->draw_columns;
    reader->groups = draws->groups + draw * draws->n_groups * BNP_GROUP_COLUMNS;
    reader->atoms += reader->n_atoms * draws->atom_columns;
    reader->n_atoms = (size_t)reader->row[BNP_DRAW_N_CLUSTERS];
    /* The dust holds the fraction (1 + reach)^(sigma - 2) of the variance. */
    reader->reach = pow(dropped_variance, 1 / (reader->row[BNP_DRAW_SIGMA] - 2)) - 1;
    memcpy(reader->base, reader->row + BNP_DRAW_BASE,
           reader->kernel->n_parameters * sizeof(double));
    reader->kernel->complete_base(reader->base);
    return true;
}

double bnp_measure_reader_visit(bnp_measure_reader *reader, size_t urn, bnp_atom_visitor *visit,
                                void *context)
{
    size_t n_occupied = 0;
    const size_t first = bnp_lower_bound(reader->atoms + BNP_ATOM_URN, reader->n_atoms,
                                         reader->draws->atom_columns, (double)urn);
    for (size_t j = first; j < reader->n_atoms; j++, n_occupied++) {
        const double *row = reader->atoms + j * reader->draws->atom_columns;
        if (row[BNP_ATOM_URN] != (double)urn) {
            break;
        }
        visit(context, row[BNP_ATOM_WEIGHT], row + BNP_ATOM_PARAMETERS, row[BNP_ATOM_N_GROUPS] > 1);
    }
    const double rate = urn == BNP_SHARED_URN
                            ? reader->row[BNP_DRAW_SHARED_RATE]
                            : reader->groups[(urn - 1) * BNP_GROUP_COLUMNS + BNP_GROUP_OWN_RATE];
    const bnp_marking marking = bnp_marking_make(reader->row[BNP_DRAW_SIGMA], reader->reach, rate,
                                                 1000 + 100 * (double)n_occupied);
    bnp_rng rng;
    bnp_rng_seed(&rng, (uint64_t)reader->row[BNP_DRAW_SEED], urn);
    for (size_t left = bnp_marking_draw_count(&marking, rate, &rng); left > 0; left--) {
        reader->kernel->draw_atom(reader->base, reader->no_stats, &rng, reader->atom);
        visit(context, bnp_marking_draw_jump(&marking, &rng), reader->atom, false);
    }
    return bnp_marking_draw_unmarked(&marking, rate, &rng);
}
