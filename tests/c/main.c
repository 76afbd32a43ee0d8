/* Runs all tests, or those whose names contain the first argument. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

int main(int argc, char **argv)
{
    const test_totals totals = run_tests(argc < 2 ? "" : argv[1]);
    printf("%zu passed, %zu failed\n", totals.passed, totals.failed);
    return totals.passed > 0 && totals.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
