/* Small lower triangular and symmetric matrices, packed row by row. */
#pragma once

#include <stddef.h>

/* The position of an entry, for column <= row. */
static inline size_t bnp_packed(size_t row, size_t column)
{
    return row * (row + 1) / 2 + column;
}

static inline size_t bnp_packed_size(size_t d)
{
    return bnp_packed(d, 0);
}

/* Replaces a positive definite A by L, with A = L L'. A pivot that rounding has lost is set to the
 * size of that rounding. */
void bnp_cholesky(double *matrix, size_t d);

/* Replaces L by the factor of L L' + x x', and overwrites x. It is accurate however long x is. */
void bnp_cholesky_update(double *lower, size_t d, double *x);

double bnp_triangle_log_determinant(const double *lower, size_t d);
void bnp_triangle_invert(double *lower, size_t d);

/* Replaces `right` by left * right. */
void bnp_triangle_multiply(const double *left, double *right, size_t d);

/* Replace x by L x, and by the inverse of L times x. */
void bnp_triangle_apply(const double *lower, size_t d, double *x);
void bnp_triangle_solve(const double *lower, size_t d, double *x);

/* symmetric += L' L */
void bnp_triangle_add_gram(const double *lower, size_t d, double *symmetric);

/* symmetric = L L' */
void bnp_triangle_square(const double *lower, size_t d, double *symmetric);
