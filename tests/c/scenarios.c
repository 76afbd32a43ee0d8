#include "scenarios.h"

#include <math.h>
#include <string.h>

#include "base/draws.h"
#include "base/special.h"
#include "base/triangle.h"
#include "mixture/chain.h"
#include "random/variates.h"

void set_normal_atom(double mean, double precision, double *atom)
{
    atom[ATOM_MEAN] = mean;
    atom[ATOM_PRECISION] = precision;
    atom[ATOM_LOG_PEAK] = 0.5 * log(precision) - BNP_LOG_SQRT_2PI;
}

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
        .kernel = {BNP_GAUSSIAN, 1},
        .base = {learnt(0, 2), learnt(1, 10), fixed(2), learnt(1, 5)},
        .n_groups = n_groups,
        .group_sizes = NEW(size_t, n_groups),
    };
    for (size_t group = 0; group < n_groups; group++) {
        setting.n_entries += setting.group_sizes[group] = sizes[group];
    }
    double *value = setting.values = NEW(double, setting.n_entries);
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

scenario hierarchical(scenario setting, size_t hierarchy)
{
    const bnp_scale_prior none = {fixed(0), false};
    const bnp_scale_prior gamma = {learnt(2, 4), false};
    const bnp_scale_prior small = {learnt(2, 0.3), true};
    const bnp_scale_prior large = {learnt(1, 10), true};
    const bnp_scale_prior half = {fixed(0.5), false};
    const bnp_scale_prior tiny = {fixed(1e-6), false};
    const bnp_hierarchy choices[N_HIERARCHIES] = {
        [ALL_LEARNT] = {large, small, small, small, NULL},
        [NO_DRIFT] = {gamma, gamma, small, none, NULL},
        [ONLY_WEIGHTS] = {large, none, none, none, NULL},
        [ALL_FIXED] = {half, half, half, half, NULL},
        [ONLY_SHIFT] = {{fixed(1e-3), false}, small, none, none, NULL},
        [STRETCH_AND_DRIFT] = {large, none, gamma, gamma, NULL},
        [NEARLY_EQUAL_GROUPS] = {{fixed(1e6), false}, tiny, tiny, tiny, NULL},
    };
    setting.sharing = BNP_HIERARCHY;
    setting.hierarchy = choices[hierarchy % N_HIERARCHIES];
    return setting;
}

scenario growing_scenario(void)
{
    const size_t sizes[] = {2900, 5, 200};
    return with_group_sizes(LENGTH(sizes), sizes);
}

void round_values(scenario *setting, double width)
{
    setting->upper = NEW(double, setting->n_entries);
    for (size_t i = 0; i < setting->n_entries; i++) {
        const bool exact = i % 7 == 0;
        const double cell = floor(setting->values[i] / width);
        setting->upper[i] = exact ? setting->values[i] : width * (cell + 1);
        setting->values[i] = exact ? setting->values[i] : width * cell;
    }
}

void censor_values(scenario *setting)
{
    const double widenings[][2] = {{0, INFINITY}, {INFINITY, 0}, {0.6, 1.1}, {INFINITY, INFINITY}};
    for (size_t i = 1; i < setting->n_entries; i += 3) {
        const double *widening = widenings[i / 3 % LENGTH(widenings)];
        setting->values[i] -= widening[0];
        setting->upper[i] += widening[1];
    }
}

void lay_edges(scenario *setting, double width)
{
    const double reach = 3;
    setting->n_edges = 1 + (size_t)(2 * reach / width);
    setting->edges = NEW(double, setting->n_edges);
    for (size_t i = 0; i < setting->n_edges; i++) {
        setting->edges[i] = width * (double)i - reach;
    }
}

static scenario with_edges(scenario setting)
{
    lay_edges(&setting, 0.25);
    return setting;
}

static scenario by_cells(scenario setting)
{
    setting.by_cells = true;
    return setting;
}

scenario with_counts(scenario setting, double largest)
{
    setting.counts = NEW(double, setting.n_entries);
    for (size_t i = 0; i < setting.n_entries; i++) {
        setting.counts[i] = ceil(uniform_between(0, largest));
    }
    return setting;
}

static scenario censored(scenario setting)
{
    round_values(&setting, 0.25);
    censor_values(&setting);
    return setting;
}

scenario table_scenario(size_t n_groups, size_t entries_per_group, double largest_count)
{
    const scenario entries = censored(make_scenario(n_groups, entries_per_group));
    return by_cells(with_edges(with_counts(entries, largest_count)));
}

static bnp_parameter *all_learnt(bnp_kernel_choice kernel, const bnp_parameter *on_line)
{
    const size_t d = kernel.dimension;
    bnp_parameter *base = NEW(bnp_parameter, bnp_kernel_n_parameters(kernel));
    if (kernel.family != BNP_MULTIVARIATE_GAUSSIAN) {
        for (size_t i = 0; i < d * N_BASE_PARAMETERS; i++) {
            base[i] = on_line[i % N_BASE_PARAMETERS];
        }
        return base;
    }
    base[d] = on_line[BASE_KAPPA];
    base[d + 1] = learnt(2, 0.3);
    for (size_t c = 0; c < d; c++) {
        base[c] = on_line[BASE_MEAN];
        base[d + 2 + bnp_packed(c, c)] = learnt((double)d, 5 * (double)d);
    }
    return base;
}

scenario widened(scenario setting, bnp_kernel_choice kernel, unsigned form)
{
    const double *line = setting.values;
    const size_t stride = setting.n_entries + (form & BORROWED ? BNP_PADDING : 0);
    const size_t size = stride * kernel.dimension;
    setting.kernel = kernel;
    setting.other_base = all_learnt(kernel, setting.base);
    setting.borrowed_stride = form & BORROWED ? stride : 0;
    setting.offer_odds = form & BLOCKED ? 2 : 0;
    setting.values = NEW(double, size);
    setting.upper = form & ROUNDED ? NEW(double, size) : NULL;
    for (size_t c = 0; c < kernel.dimension; c++) {
        for (size_t i = 0, at = c * stride; i < setting.n_entries; i++, at++) {
            setting.values[at] = line[i] + 0.3 * bnp_random_normal(test_rng());
            if (setting.upper != NULL) {
                setting.upper[at] = setting.values[at] + (c % 3 == 1 ? 0 : 0.4);
            }
        }
    }
    return setting;
}

static double rows_of_entries(const scenario *setting, size_t first, size_t count)
{
    double rows = 0;
    for (size_t i = first; i < first + count; i++) {
        rows += setting->counts == NULL ? 1 : setting->counts[i];
    }
    return rows;
}

double rows_in_group(const scenario *setting, size_t group)
{
    size_t first = 0;
    for (size_t earlier = 0; earlier < group; earlier++) {
        first += setting->group_sizes[earlier];
    }
    return rows_of_entries(setting, first, setting->group_sizes[group]);
}

size_t rows_in_all(const scenario *setting)
{
    return (size_t)rows_of_entries(setting, 0, setting->n_entries);
}

static scenario wild_scenario(double wild_value)
{
    const scenario setting = make_scenario(3, 15);
    setting.values[0] = setting.values[20] = -wild_value;
    setting.values[44] = wild_value;
    return setting;
}

/* The wild values get narrow cells, which no footprint of an ordinary atom reaches. */
static scenario wild_cells_scenario(double wild_value)
{
    scenario setting = by_cells(with_edges(wild_scenario(wild_value)));
    const double around[] = {1.0001 * wild_value, 0.9999 * wild_value};
    for (size_t i = 0; i < LENGTH(around); i++) {
        setting.edges[i] = -around[i];
        setting.edges[setting.n_edges - 1 - i] = around[i];
    }
    return setting;
}

static scenario constant_scenario(void)
{
    scenario setting = make_scenario(2, 10);
    setting.values = NEW(double, setting.n_entries);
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
        bool is_hierarchical;
    } processes[] = {
        {"stable", {BNP_STABLE, .z = unit, .sigma = unit}, false},
        {"stable, z = 0", {BNP_STABLE, .z = fixed(0), .sigma = fixed(0.01)}, false},
        {"stable, z = 1", {BNP_STABLE, .z = fixed(1), .sigma = fixed(0.9)}, false},
        {"Dirichlet", {BNP_GENERALIZED_GAMMA, fixed(0.5), fixed(0), fixed(2), .tilt = 1}, false},
        {"generalized gamma",
         {BNP_GENERALIZED_GAMMA, unit, unit, learnt(2, 2), .tilt = 0.3},
         false},
        {"untilted", {BNP_GENERALIZED_GAMMA, unit, fixed(0.4), fixed(1), .tilt = 0}, false},
        {"Pitman-Yor", {BNP_PITMAN_YOR, unit, unit, .strength = learnt(2, 2)}, false},
        {"hierarchical stable", {BNP_STABLE, .sigma = unit}, true},
        {"hierarchical Dirichlet", {BNP_GENERALIZED_GAMMA, .mass = learnt(2, 1), .tilt = 1}, true},
        {"hierarchical generalized gamma",
         {BNP_GENERALIZED_GAMMA, .sigma = unit, .mass = fixed(1), .tilt = 0.3},
         true},
        {"hierarchical Pitman-Yor",
         {BNP_PITMAN_YOR, .sigma = unit, .strength = learnt(2, 2)},
         true},
    };
    size_t n_sets = 1;
    while (bnp_instruction_set(n_sets) != NULL) {
        n_sets++;
    }
    for (size_t k = 0; k < LENGTH(processes); k++, turn++) {
        scenario setting =
            processes[k].is_hierarchical ? hierarchical(data->setting, turn) : data->setting;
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
        {"trajectories", with_edges(make_scenario(2, 25))},
        {"counted values", with_counts(make_scenario(2, 8), 5)},
        {"censored values", with_edges(censored(with_counts(make_scenario(2, 15), 3)))},
        {"constant values", constant_scenario()},
        {"wild values", with_edges(wild_scenario(9999))},
        {"the largest values", with_edges(wild_scenario(BNP_LARGEST_VALUE))},
    };
    for (size_t k = 0; k < LENGTH(data); k++) {
        for_each_process(&data[k], k, check_scenario);
    }
}

void for_each_scenario_by_cells(void (*check_scenario)(const scenario *))
{
    const named_data data[] = {
        {"one row", by_cells(with_edges(make_scenario(1, 1)))},
        {"no edges", by_cells(make_scenario(2, 5))},
        {"a small table", table_scenario(3, 12, 2)},
        {"a table with large clusters", table_scenario(2, 20, 15)},
        {"twelve tables", table_scenario(12, 3, 4)},
        {"wild cells", wild_cells_scenario(9999)},
        {"the farthest cells", wild_cells_scenario(0.5 * BNP_LARGEST_VALUE)},
        {"values beyond the edges", by_cells(with_edges(wild_scenario(BNP_LARGEST_VALUE)))},
    };
    for (size_t k = 0; k < LENGTH(data); k++) {
        for_each_process(&data[k], k, check_scenario);
    }
}

bnp_model model_of(const scenario *setting)
{
    const bnp_parameter *base = setting->other_base != NULL ? setting->other_base : setting->base;
    return (bnp_model){setting->process, setting->kernel, base, setting->sharing,
                       setting->hierarchy};
}

bnp_data data_of(const scenario *setting)
{
    return (bnp_data){
        .n_groups = setting->n_groups,
        .group_sizes = setting->group_sizes,
        .lower = setting->values,
        .upper = setting->upper,
        .counts = setting->counts,
        .n_edges = setting->n_edges,
        .edges = setting->edges,
        .by_cells = setting->by_cells,
        .borrowed_stride = setting->borrowed_stride,
    };
}

bnp_status create_chain(const scenario *setting, bnp_chain **chain)
{
    const bnp_model model = model_of(setting);
    const bnp_data data = data_of(setting);
    const bnp_status status = bnp_chain_create(&model, &data, &setting->options, chain);
    if (status != BNP_OK || setting->offer_odds == 0) {
        return status;
    }
    return bnp_chain_set_setting(*chain, "offer_odds", setting->offer_odds);
}

bnp_status creation_status(const scenario *setting)
{
    bnp_chain *chain = test_memory(1, 1); /* a failure must overwrite it */
    const bnp_status status = create_chain(setting, &chain);
    CHECK((chain != NULL) == (status == BNP_OK));
    bnp_chain_free(chain);
    return status;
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

void skip_to_next_stage(bnp_chain *chain)
{
    chain->sweeps += chain->sweeps > 0 && bnp_chain_sweeps(chain) == 0 ? 1000 : 0;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

bool are_same_draws(const bnp_draws *a, const bnp_draws *b)
{
    const size_t per_draw = a->n_draws * sizeof(double);
    return a->n_draws == b->n_draws && a->n_atoms == b->n_atoms && a->n_parts == b->n_parts &&
           same_bytes(a->parts, b->parts, a->n_parts * a->part_columns * sizeof(double)) &&
           same_bytes(a->draws, b->draws, per_draw * a->draw_columns) &&
           same_bytes(a->groups, b->groups, per_draw * a->n_groups * a->group_columns) &&
           same_bytes(a->atoms, b->atoms, a->n_atoms * a->atom_columns * sizeof(double));
}

void add_some_parts(bnp_draws *draws)
{
    const size_t atom_size = draws->atom_columns - BNP_URNS_ATOM_PARAMETERS;
    const double *atom = draws->atoms;
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        if (draw % 2 == 0) {
            CHECK(bnp_draws_reserve_parts(draws, BNP_PART_COMMON_COLUMNS + atom_size, 1) == BNP_OK);
            double *part = draws->parts + draws->n_parts++ * draws->part_columns;
            const double urn = atom[BNP_URNS_ATOM_URN];
            part[BNP_PART_DRAW] = (double)draw;
            part[BNP_PART_GROUP] = (urn > 0 ? urn : (double)draws->n_groups) - 1;
            part[BNP_PART_ATOM] = part[BNP_PART_SIZE] = 0;
            part[BNP_PART_WEIGHT] = 2 * atom[BNP_ATOM_WEIGHT];
            for (size_t i = 0; i < atom_size; i++) {
                part[BNP_PART_COMMON_COLUMNS + i] = atom[BNP_URNS_ATOM_PARAMETERS + i];
            }
        }
        atom += (size_t)draws->draws[draw * draws->draw_columns] * draws->atom_columns;
    }
}
