/* What a chain knows of the data, and which part of it is in use during the warm-up.
 *
 * A chain always starts by rows. If the data are by cells, those rows are a subsample, and it goes
 * over to the cells when it has outgrown them. */
#pragma once

#include "mixture/partition.h"

/* Rows of one group that lie in the grid's intervals from `first` to before `end`. */
typedef struct {
    uint32_t first, end;
    double all_rows;
    double rows; /* in use */
} bnp_cell;

typedef struct {
    size_t n_groups;
    double all_rows;
    double *group_rows; /* [n_groups] */

    /* For the rows of the partition, which are shuffled within each group unless they are borrowed.
     * The arrays of values have its shape. */
    uint32_t *places;            /* where the shuffle put each row; NULL if borrowed */
    uint32_t *entries;           /* that each row came from; NULL if borrowed */
    double *values;              /* NULL if borrowed and exact */
    const double *lower, *upper; /* both NULL if all values are exact */
    double *ends;                /* holds those two, unless they are borrowed */
    double widest;               /* of those intervals */

    double *edges; /* NULL if none were given */
    bnp_grid grid;
    bnp_cell *cells;     /* NULL unless the data are by cells */
    size_t *cell_starts; /* [n_groups + 1] */

    unsigned halvings;     /* about 1 / 2^halvings of the rows are in use */
    unsigned row_halvings; /* the partition has room for that many */
    bool in_cells;         /* whether the chain has gone over to the cells */
    bnp_arena arena;
} bnp_observations;

/* Checks the data, and sets up `partition` with their rows. Both must be zeroed. */
bnp_status bnp_observations_init(bnp_observations *self, const bnp_data *data,
                                 const bnp_kernel *kernel, bnp_rng *rng, bnp_partition *partition);

static inline size_t bnp_observations_place(const bnp_observations *self, size_t row)
{
    return self->places == NULL ? row : self->places[row];
}

static inline bool bnp_observations_are_partial(const bnp_observations *self)
{
    return self->halvings > 0 || (self->cells != NULL && !self->in_cells);
}

/* The number of a group's rows that are in use at so many halvings. */
size_t bnp_observations_rows(const bnp_observations *self, size_t group, unsigned halvings);

/* Takes about twice as many rows into use. They have no clusters until the next allocation. */
void bnp_observations_grow(bnp_observations *self, bnp_rng *rng);

/* For each row of the partition, in the order of the data: its place, and the entry it is from. */
typedef struct {
    uint32_t *places, *entries;
    double *spare; /* scratch */
} bnp_row_order;

/* Each group's places must be its own. The entries may change only if the data are by cells. */
void bnp_observations_reorder(bnp_observations *self, const bnp_partition *partition,
                              const bnp_row_order *order);

/* A starting value inside an interval, near the data if it is open on one side. */
double bnp_value_within(double lower, double upper, bnp_rng *rng);

/* Refuses missing arrays and impossible lengths, before any entry is read. */
bnp_status bnp_data_check_sizes(const bnp_data *data);
