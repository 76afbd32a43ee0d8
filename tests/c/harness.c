#include "harness.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_REPORTS_PER_TEST = 5
};

typedef struct block {
    struct block *next;
    max_align_t items[];
} block;

typedef struct {
    char description[200];
    size_t checks, failures;
    block *blocks;
    bnp_rng rng;
} test_state;

static test_case *first_test;
static test_case **end_of_tests = &first_test;
static test_state current;

void register_test(test_case *test)
{
    *end_of_tests = test;
    end_of_tests = &test->next;
}

/* Returns whether the check is to be reported. */
static bool count_check(bool passed)
{
    current.checks++;
    return !passed && ++current.failures <= MOST_REPORTS_PER_TEST;
}

void check(bool passed, const char *file, int line, const char *text)
{
    if (count_check(passed)) {
        printf("%s:%d: %s is false [%s]\n", file, line, text, current.description);
    }
}

void check_near(double actual, double expected, double tolerance, const char *file, int line,
                const char *text)
{
    if (count_check(actual == expected || fabs(actual - expected) <= tolerance)) {
        printf("%s:%d: %s is %.17g, not within %.3g of %.17g [%s]\n", file, line, text, actual,
               tolerance, expected, current.description);
    }
}

void describe_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current.description, sizeof current.description, format, arguments);
    va_end(arguments);
}

void *test_memory(size_t count, size_t item_size)
{
    block *fresh = calloc(1, sizeof *fresh + count * item_size);
    if (fresh == NULL) {
        abort();
    }
    fresh->next = current.blocks;
    current.blocks = fresh;
    return fresh->items;
}

void free_test_memory(void)
{
    while (current.blocks != NULL) {
        block *next = current.blocks->next;
        free(current.blocks);
        current.blocks = next;
    }
}

bnp_rng *test_rng(void)
{
    return &current.rng;
}

double uniform_between(double low, double high)
{
    return low + (high - low) * bnp_rng_uniform(test_rng());
}

/* A test that checks nothing fails. */
static bool passes(const test_case *test)
{
    current = (test_state){0};
    bnp_rng_seed(&current.rng, 0, 0);
    test->run();
    free_test_memory();
    const bool passed = current.checks > 0 && current.failures == 0;
    if (!passed) {
        printf("FAILED %s: %zu of %zu checks\n", test->name, current.failures, current.checks);
    }
    (void)fflush(stdout); /* a sanitizer may end the process in the next test */
    return passed;
}

test_totals run_tests(const char *part_of_name)
{
    test_totals totals = {0};
    for (const test_case *test = first_test; test != NULL; test = test->next) {
        if (strstr(test->name, part_of_name) != NULL) {
            *(passes(test) ? &totals.passed : &totals.failed) += 1;
        }
    }
    return totals;
}
