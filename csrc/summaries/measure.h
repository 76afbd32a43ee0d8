/* Rebuilds the whole random measure of a recorded draw, one urn at a time.
 *
 * A draw stores its occupied atoms. The unoccupied part has infinitely many: its marked jumps are
 * drawn exactly, and the rest, the *dust*, is spread like the prior predictive with a random total.
 * That keeps the mean, and drops at most 1% of the unoccupied part's variance unless the urn's rate
 * is so far above its number of clusters that the cap on extra atoms binds. Only summaries see this
 * approximation; the chain does not. An urn's atoms depend on nothing but the draw. */
#ifndef BNP_SUMMARIES_MEASURE_H
#define BNP_SUMMARIES_MEASURE_H

#include "kernels/kernel.h"

typedef struct {
    const bnp_kernel *kernel;
    const bnp_draws *draws;
    size_t next_draw;
    const double *row;    /* the current draw's */
    const double *groups; /* the current draw's */
    const double *atoms;  /* the current draw's */
    size_t n_atoms;
    double reach;
    double *base; /* the current draw's; the two scratch records follow it */
    double *no_stats, *atom;
} bnp_measure_reader;

/* `shared` says whether the atom has members from two or more groups. */
typedef void bnp_atom_visitor(void *context, double weight, const double *atom, bool shared);

/* Checks that the tables fit together. The reader starts before the first draw. */
bnp_status bnp_measure_reader_init(bnp_measure_reader *reader, const bnp_draws *draws,
                                   bnp_kernel_family kernel);
void bnp_measure_reader_free(bnp_measure_reader *reader);

/* Moves to the next draw, or returns false after the last. */
bool bnp_measure_reader_next(bnp_measure_reader *reader);

/* Visits the atoms of one urn of the current draw, and returns the weight of its dust. */
double bnp_measure_reader_visit(bnp_measure_reader *reader, size_t urn, bnp_atom_visitor *visit,
                                void *context);

#endif
