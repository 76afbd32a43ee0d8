/* What every model shares. */
#ifndef BNPFAST_COMMON_H
#define BNPFAST_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ---- */

typedef enum {
    BNP_OK = 0,
    BNP_ERROR_NO_MEMORY,
    BNP_ERROR_MODEL,
    BNP_ERROR_DATA,
    BNP_ERROR_ARGUMENT,
    BNP_ERROR_INSTRUCTION_SET,
    BNP_ERROR_STATE,
    BNP_ERROR_RANGE,
} bnp_status;

/* A static string. */
const char *bnp_status_message(bnp_status status);

/* ---- Instruction sets ---- */

/* Names the instruction sets that this build can use on this processor, fastest first, then NULL.
 * Calls that take such a name read NULL as the fastest. */
const char *bnp_instruction_set(size_t rank);

/* ---- Parameters ---- */

/* Fixed at `value`, or learnt under Beta(a, b) on the unit interval, Normal(mean a, sd b) on the
 * line, or Gamma(shape a, rate b) on the positive numbers. */
typedef struct {
    bool learnt;
    double value;
    double a, b;
    double floor; /* truncates the Gamma prior of a base measure's parameter from below */
} bnp_parameter;

/* If it is learnt and log-logistic, `a` is the shape and `b` the median. Either way, it stays from
 * BNP_LEAST_SCALE to BNP_GREATEST_SCALE. */
typedef struct {
    bnp_parameter parameter;
    bool is_log_logistic;
} bnp_scale_prior;

#define BNP_LEAST_SCALE 1e-12
#define BNP_GREATEST_SCALE 1e12

/* ---- Draws ---- */

/* How groups share. */
typedef enum {
    BNP_URNS,      /* the paper's: urn 0 is shared, and urn l + 1 is group l's own */
    BNP_HIERARCHY, /* common atoms, with each group's own weights and versions of them */
} bnp_sharing;

/* draws.h and hazard.h name the columns. A draw's first is its number of atoms.
 * Start from {0}, and release with bnp_draws_free. Or point it at tables of your own to read. */
typedef struct {
    size_t n_draws, n_groups, n_atoms, n_parts;
    size_t draw_columns, group_columns, atom_columns, part_columns;
    double *draws;  /* [n_draws][draw_columns] */
    double *groups; /* [n_draws][n_groups][group_columns] */
    double *atoms;  /* [n_atoms][atom_columns], draw by draw */
    double *parts;  /* [n_parts][part_columns], which only some mixtures have */
    size_t draw_capacity, atom_capacity, part_capacity;
    bnp_sharing sharing; /* of the model that they are from */
} bnp_draws;

void bnp_draws_free(bnp_draws *draws);

/* ---- Saved states ---- */

/* All that a chain has changed since it was created. Release it with bnp_state_free. */
typedef struct {
    unsigned char *bytes;
    size_t size;
} bnp_state;

void bnp_state_free(bnp_state *state);

/* ---- Convergence ---- */

typedef struct {
    double rhat;     /* rank-normalised split R-hat, the larger of bulk and folded */
    double ess_bulk; /* rank-normalised */
    double ess_tail; /* the smaller of those of the 5% and 95% quantiles */
} bnp_diagnostic;

/* `traces` is [n_traces][n_chains][n_draws], finite, with at least 4 draws; `out` is [n_traces].
 * A trace that is the same constant in all chains has R-hat 1 and full sample sizes. */
bnp_status bnp_diagnose(const double *traces, size_t n_traces, size_t n_chains, size_t n_draws,
                        bnp_diagnostic *out);

#ifdef __cplusplus
}
#endif

#endif
