/* A test is a TEST block in any file here. A failed check is reported, and the test goes on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "random/rng.h"

typedef struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
} test_case;

void register_test(test_case *test);

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static test_case test = {#name, name, NULL};                                               \
        register_test(&test);                                                                      \
    }                                                                                              \
    static void name(void)

typedef struct {
    size_t passed, failed;
} test_totals;

test_totals run_tests(const char *part_of_name);

void check(bool passed, const char *file, int line, const char *text);
void check_near(double actual, double expected, double tolerance, const char *file, int line,
                const char *text);

#define CHECK(condition) check((condition), __FILE__, __LINE__, #condition)

/* The tolerance is absolute. NaN is near nothing. */
#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    check_near((actual), (expected), (tolerance), __FILE__, __LINE__, #actual)

/* Names the case at hand in reports of failed checks. */
__attribute__((format(printf, 1, 2))) void describe_case(const char *format, ...);

/* Zeroed memory that lasts until the test ends. It has no slack, so ASan sees any overrun. */
void *test_memory(size_t count, size_t item_size);
#define NEW(type, count) ((type *)test_memory((count), sizeof(type)))
void free_test_memory(void);

/* Starts from the same state in every test. */
bnp_rng *test_rng(void);
double uniform_between(double low, double high);

#define LENGTH(array) (sizeof(array) / sizeof *(array))
