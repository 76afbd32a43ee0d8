/* Packed triangular matrices against sums written out in full. */
#include <math.h>
#include <string.h>

#include "base/triangle.h"
#include "harness.h"

static const double rounding = 1e-11;

static double entry(const double *lower, size_t row, size_t column)
{
    return column <= row ? lower[bnp_packed(row, column)] : 0;
}

static double *copy_of(const double *values, size_t count)
{
    return memcpy(NEW(double, count), values, count * sizeof *values);
}

static double *random_vector(size_t d)
{
    double *x = NEW(double, d);
    for (size_t i = 0; i < d; i++) {
        x[i] = uniform_between(-1, 1);
    }
    return x;
}

/* Its diagonal is large enough to keep it well conditioned. */
static double *random_triangle(size_t d)
{
    double *lower = random_vector(bnp_packed_size(d));
    for (size_t j = 0; j < d; j++) {
        lower[bnp_packed(j, j)] += 3;
    }
    return lower;
}

/* The lower triangle of left * right, where either may be transposed first. */
static double *product(const double *left, bool flip_left, const double *right, bool flip_right,
                       size_t d)
{
    double *out = NEW(double, bnp_packed_size(d));
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j <= i; j++) {
            for (size_t k = 0; k < d; k++) {
                out[bnp_packed(i, j)] += (flip_left ? entry(left, k, i) : entry(left, i, k)) *
                                         (flip_right ? entry(right, j, k) : entry(right, k, j));
            }
        }
    }
    return out;
}

static void check_all_near(const double *actual, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CHECK_NEAR(actual[i], expected[i], rounding);
    }
}

static void for_each_size(void (*check_size)(const double *lower, size_t d))
{
    const size_t sizes[] = {1, 2, 3, 8, 9, 50};
    for (size_t k = 0; k < LENGTH(sizes); k++) {
        describe_case("d = %zu", sizes[k]);
        check_size(random_triangle(sizes[k]), sizes[k]);
    }
}

static void check_products(const double *lower, size_t d)
{
    const size_t size = bnp_packed_size(d);
    double *other = random_triangle(d);
    const double *expected = product(lower, false, other, false, d);
    bnp_triangle_multiply(lower, other, d);
    check_all_near(other, expected, size);
    bnp_triangle_square(lower, d, other);
    check_all_near(other, product(lower, false, lower, true, d), size);
    double *sum = product(lower, true, lower, false, d);
    for (size_t i = 0; i < size; i++) {
        sum[i] += other[i];
    }
    bnp_triangle_add_gram(lower, d, other);
    check_all_near(other, sum, size);
}

TEST(triangle_products_match_their_sums)
{
    for_each_size(check_products);
}

static void check_inverses(const double *lower, size_t d)
{
    double *inverse = copy_of(lower, bnp_packed_size(d));
    bnp_triangle_invert(inverse, d);
    const double *identity = product(lower, false, inverse, false, d);
    const double *x = random_vector(d);
    double *image = copy_of(x, d);
    bnp_triangle_apply(lower, d, image);
    double determinant = 1;
    for (size_t i = 0; i < d; i++) {
        double sum = 0;
        for (size_t j = 0; j <= i; j++) {
            CHECK_NEAR(entry(identity, i, j), i == j, rounding);
            sum += entry(lower, i, j) * x[j];
        }
        CHECK_NEAR(image[i], sum, rounding);
        determinant *= entry(lower, i, i);
    }
    bnp_triangle_solve(lower, d, image);
    check_all_near(image, x, d);
    CHECK_NEAR(bnp_triangle_log_determinant(lower, d), log(determinant), rounding);
}

TEST(triangle_inverses_undo_their_products)
{
    for_each_size(check_inverses);
}

static void check_cholesky(const double *lower, size_t d)
{
    double *root = product(lower, false, lower, true, d);
    double *updated = copy_of(root, bnp_packed_size(d));
    bnp_cholesky(root, d);
    check_all_near(root, lower, bnp_packed_size(d));
    double *x = random_vector(d);
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j <= i; j++) {
            updated[bnp_packed(i, j)] += x[i] * x[j];
        }
    }
    bnp_cholesky_update(root, d, x);
    check_all_near(product(root, false, root, true, d), updated, bnp_packed_size(d));
}

TEST(triangle_cholesky_factors_and_updates_square_to_their_matrices)
{
    for_each_size(check_cholesky);
}

TEST(triangle_update_by_a_long_vector_keeps_the_short_direction)
{
    double root[] = {1, 0, 1};
    double x[] = {3e12, 4e12};
    bnp_cholesky_update(root, 2, x);
    CHECK_NEAR(bnp_triangle_log_determinant(root, 2), log(5e12), rounding);
}

TEST(triangle_cholesky_of_a_singular_matrix_has_a_tiny_pivot)
{
    double matrix[] = {4, 2, 1};
    bnp_cholesky(matrix, 2);
    CHECK(matrix[2] > 0 && matrix[2] < 1e-7);
}
