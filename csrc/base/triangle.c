#include "base/triangle.h"

#include <float.h>
#include <math.h>

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

void bnp_cholesky(double *matrix, size_t d)
{
    for (size_t j = 0; j < d; j++) {
        double *top = matrix + bnp_packed(j, 0);
        const double pivot = top[j] - dot(top, top, j);
        top[j] = sqrt(pivot > DBL_EPSILON * top[j] ? pivot : DBL_EPSILON * top[j]);
        const double inverse = 1 / top[j];
        for (size_t i = j + 1; i < d; i++) {
            double *row = matrix + bnp_packed(i, 0);
            row[j] = (row[j] - dot(row, top, j)) * inverse;
        }
    }
}

void bnp_cholesky_update(double *lower, size_t d, double *x)
{
    for (size_t j = 0; j < d; j++) {
        double *pivot = lower + bnp_packed(j, j);
        const double length = sqrt(*pivot * *pivot + x[j] * x[j]);
        const double cosine = *pivot / length;
        const double sine = x[j] / length;
        *pivot = length;
        for (size_t i = j + 1; i < d; i++) {
            const double entry = lower[bnp_packed(i, j)];
            lower[bnp_packed(i, j)] = cosine * entry + sine * x[i];
            x[i] = cosine * x[i] - sine * entry;
        }
    }
}

double bnp_triangle_log_determinant(const double *lower, size_t d)
{
    double sum = 0;
    for (size_t j = 0; j < d; j++) {
        sum += log(lower[bnp_packed(j, j)]);
    }
    return sum;
}

/* Replaces the first `count` entries of a row by that row times the top rows of `lower`. */
static void row_times_triangle(double *restrict row, size_t count, const double *restrict lower)
{
    for (size_t k = 0; k < count; k++) {
        const double factor = row[k];
        row[k] = 0;
        for (size_t j = 0; j <= k; j++) {
            row[j] += factor * lower[bnp_packed(k, j)];
        }
    }
}

void bnp_triangle_invert(double *lower, size_t d)
{
    for (size_t i = 0; i < d; i++) {
        double *row = lower + bnp_packed(i, 0);
        row[i] = 1 / row[i];
        row_times_triangle(row, i, lower);
        for (size_t j = 0; j < i; j++) {
            row[j] *= -row[i];
        }
    }
}

void bnp_triangle_multiply(const double *left, double *right, size_t d)
{
    for (size_t i = d; i-- > 0;) {
        double *row = right + bnp_packed(i, 0);
        for (size_t j = 0; j <= i; j++) {
            row[j] *= left[bnp_packed(i, i)];
        }
        for (size_t k = 0; k < i; k++) {
            const double factor = left[bnp_packed(i, k)];
            const double *restrict above = right + bnp_packed(k, 0);
            for (size_t j = 0; j <= k; j++) {
                row[j] += factor * above[j];
            }
        }
    }
}

void bnp_triangle_apply(const double *lower, size_t d, double *x)
{
    for (size_t i = d; i-- > 0;) {
        x[i] = dot(lower + bnp_packed(i, 0), x, i + 1);
    }
}

void bnp_triangle_solve(const double *lower, size_t d, double *x)
{
    for (size_t i = 0; i < d; i++) {
        x[i] = (x[i] - dot(lower + bnp_packed(i, 0), x, i)) / lower[bnp_packed(i, i)];
    }
}

void bnp_triangle_add_gram(const double *lower, size_t d, double *symmetric)
{
    for (size_t k = 0; k < d; k++) {
        const double *restrict row = lower + bnp_packed(k, 0);
        for (size_t i = 0; i <= k; i++) {
            double *restrict sums = symmetric + bnp_packed(i, 0);
            for (size_t j = 0; j <= i; j++) {
                sums[j] += row[i] * row[j];
            }
        }
    }
}

void bnp_triangle_square(const double *lower, size_t d, double *symmetric)
{
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j <= i; j++) {
            symmetric[bnp_packed(i, j)] =
                dot(lower + bnp_packed(i, 0), lower + bnp_packed(j, 0), j + 1);
        }
    }
}
