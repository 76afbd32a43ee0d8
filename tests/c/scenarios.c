#include "scenarios.h"

#include <math.h>

#include "random/variates.h"

bnp_parameter fixed(double value)
{
    return (bnp_parameter){.value = value};
}

bnp_parameter learnt(double a, double b)
{
    return (bnp_parameter){.learnt = true, .a = a, .b = b};
}

static scenario with_group_sizes(size_t n_groups, const size_t *sizes)
{
    scenario setting = {
        .process = {BNP_GENERALIZED_GAMMA, learnt(1, 1), learnt(1, 2), learnt(2, 2), .tilt = 1},
        .kernel = BNP_GAUSSIAN,
        .base = {learnt(0, 2), learnt(1, 10), fixed(2), learnt(1, 5)},
        .n_groups = n_groups,
        .group_sizes = NEW(size_t, n_groups),
    };
    for (size_t group = 0; group < n_groups; group++) {
        setting.n_rows += setting.group_sizes[group] = sizes[group];
    }
    double *value = setting.values = NEW(double, setting.n_rows);
    for (size_t group = 0; group < n_groups; group++) {
        for (size_t i = 0; i < sizes[group]; i++) {
            const double centre = bnp_rng_coin(test_rng()) ? -1 : (double)(group % 3);
            *value++ = centre + 0.3 * bnp_random_normal(test_rng());
        }
    }
    return setting;
}

scenario make_scenario(size_t n_groups, size_t rows_per_group)
{
    size_t *sizes = NEW(size_t, n_groups);
    for (size_t group = 0; group < n_groups; group++) {
        sizes[group] = rows_per_group;
    }
    return with_group_sizes(n_groups, sizes);
}

scenario growing_scenario(void)
{
    const size_t sizes[] = {2900, 5, 200};
    return with_group_sizes(LENGTH(sizes), sizes);
}

void round_values(scenario *setting, double width)
{
    setting->widths = NEW(double, setting->n_rows);
    for (size_t row = 0; row < setting->n_rows; row++) {
        setting->values[row] = width * round(setting->values[row] / width);
        setting->widths[row] = row % 7 == 0 ? 0 : width;
    }
}

static scenario rounded_scenario(void)
{
    scenario setting = make_scenario(2, 30);
    round_values(&setting, 0.5);
    return setting;
}

static scenario wild_scenario(double wild_value)
{
    const scenario setting = make_scenario(3, 15);
    setting.values[0] = setting.values[20] = -wild_value;
    setting.values[44] = wild_value;
    return setting;
}

static scenario constant_scenario(void)
{
    scenario setting = make_scenario(2, 10);
    setting.values = NEW(double, setting.n_rows);
    setting.base[BASE_SCALE].floor = 1e-4;
    return setting;
}

typedef struct {
    const char *name;
    scenario setting;
} named_data;

static void for_each_process(const named_data *data, size_t turn,
                             void (*check_scenario)(const scenario *))
{
    const bnp_parameter unit = learnt(1, 1);
    const struct {
        const char *name;
        bnp_process process;
    } processes[] = {
        {"stable", {BNP_STABLE, .z = unit, .sigma = unit}},
        {"stable, z = 0", {BNP_STABLE, .z = fixed(0), .sigma = fixed(0.01)}},
        {"stable, z = 1", {BNP_STABLE, .z = fixed(1), .sigma = fixed(0.9)}},
        {"Dirichlet", {BNP_GENERALIZED_GAMMA, fixed(0.5), fixed(0), fixed(2), .tilt = 1}},
        {"generalized gamma", {BNP_GENERALIZED_GAMMA, unit, unit, learnt(2, 2), .tilt = 0.3}},
        {"untilted", {BNP_GENERALIZED_GAMMA, unit, fixed(0.4), fixed(1), .tilt = 0}},
        {"Pitman-Yor", {BNP_PITMAN_YOR, unit, unit, .strength = learnt(2, 2)}},
    };
    size_t n_sets = 1;
    while (bnp_instruction_set(n_sets) != NULL) {
        n_sets++;
    }
    for (size_t k = 0; k < LENGTH(processes); k++, turn++) {
        scenario setting = data->setting;
        setting.process = processes[k].process;
        setting.options = (bnp_chain_options){bnp_rng_bits(test_rng()), turn % 2 == 0, turn % 4 < 2,
                                              bnp_instruction_set(turn % n_sets)};
        describe_case("%s; %s; %s", data->name, processes[k].name, setting.options.instruction_set);
        check_scenario(&setting);
    }
}

void for_each_scenario(void (*check_scenario)(const scenario *))
{
    const size_t uneven_sizes[] = {1, 270, 9}; /* the middle group fills more than a tile */
    const named_data data[] = {
        {"one row", make_scenario(1, 1)},
        {"one group", make_scenario(1, 40)},
        {"two groups", make_scenario(2, 25)},
        {"three uneven groups", with_group_sizes(LENGTH(uneven_sizes), uneven_sizes)},
        {"twelve groups", make_scenario(12, 6)},
        {"rounded values", rounded_scenario()},
        {"constant values", constant_scenario()},
        {"wild values", wild_scenario(9999)},
        {"the largest values", wild_scenario(BNP_LARGEST_VALUE)},
    };
    for (size_t k = 0; k < LENGTH(data); k++) {
        for_each_process(&data[k], k, check_scenario);
    }
}

bnp_status create_chain(const scenario *setting, bnp_chain **chain)
{
    const bnp_model model = {setting->process, setting->kernel, setting->base};
    const bnp_data data = {setting->n_groups, setting->group_sizes, setting->values,
                           setting->widths};
    return bnp_chain_create(&model, &data, &setting->options, chain);
}

bnp_chain *new_chain(const scenario *setting)
{
    bnp_chain *chain = NULL;
    CHECK(create_chain(setting, &chain) == BNP_OK);
    return chain;
}

void sweep_once(bnp_chain *chain)
{
    CHECK(bnp_chain_advance(chain, UINT64_MAX, bnp_chain_work(chain) + 1, 1, NULL) == BNP_OK);
}
