/* Prints, as JSON, the version and what the core chooses by default for a kernel and a column.
 * Arguments: the way of sharing, the kernel's family and dimension, and then the column's values.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bnpfast.h>

static void print_parameter(bnp_parameter p, const char *ending)
{
    printf("{\"learnt\": %s, \"value\": %.17g, \"a\": %.17g, \"b\": %.17g, \"floor\": %.17g}%s",
           p.learnt ? "true" : "false", p.value, p.a, p.b, p.floor, ending);
}

int main(int argc, char **argv)
{
    const bool is_urns = strcmp(argv[1], "urns") == 0;
    const bnp_kernel_choice kernel = {(bnp_kernel_family)atoi(argv[2]), (size_t)atoi(argv[3])};
    const size_t n_parameters = bnp_kernel_n_parameters(kernel);
    const size_t n_rows = (size_t)argc - 4;
    double values[1000];
    bnp_parameter base[100];
    bnp_scaling scaling;
    bnp_model model;
    for (size_t row = 0; row < n_rows; row++) {
        values[row] = atof(argv[4 + row]);
    }
    if (bnp_standardise(values, n_rows, &scaling) != BNP_OK ||
        (is_urns ? bnp_default_urns_model : bnp_default_model)(kernel, n_rows, base, 100, &model) !=
            BNP_OK) {
        return EXIT_FAILURE;
    }
    printf("{\"version\": \"%s\", \"family\": %d, ", bnp_version(), (int)model.process.family);
    printf("\"centre\": %.17g, \"spread\": %.17g, ", scaling.centre, scaling.spread);
    printf("\"first\": %.17g, \"parameters\": [", values[0]);
    print_parameter(model.process.sigma, ", ");
    if (is_urns) {
        print_parameter(model.process.z, ", ");
    } else {
        model.hierarchy.shift.parameter.b = bnp_default_shift(n_rows / 2); /* two equal groups */
        print_parameter(model.process.mass, ", ");
        print_parameter(model.hierarchy.concentration.parameter, ", ");
        print_parameter(model.hierarchy.shift.parameter, ", ");
        print_parameter(model.hierarchy.stretch.parameter, ", ");
        print_parameter(model.hierarchy.drift.parameter, ", ");
    }
    for (size_t i = 0; i < n_parameters; i++) {
        print_parameter(model.base[i], i + 1 < n_parameters ? ", " : "]}\n");
    }
    return EXIT_SUCCESS;
}
