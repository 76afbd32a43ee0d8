/* A mixture's chain, from odd models, data, schedules and saved states. */
#include <math.h>

#include "fuzz.h"

static bnp_process any_process(void)
{
    const bnp_parameter unit = learnt(1, 1);
    const bnp_parameter zs[] = {unit, fixed(0.5), fixed(0), fixed(1)};
    const bnp_parameter sigmas[] = {unit, fixed(0.01), fixed(0.9), fixed(0)};
    const bnp_parameter size = either() ? fixed(2) : learnt(2, 2);
    const bnp_process_family family = (bnp_process_family)choose(3);
    const bool may_be_dirichlet = family == BNP_GENERALIZED_GAMMA && either();
    const bnp_parameter z = zs[choose(LENGTH(zs))];
    const bnp_parameter sigma = sigmas[choose(LENGTH(sigmas) - !may_be_dirichlet)];
    return (bnp_process){family, z, sigma, size, size, may_be_dirichlet ? 0.3 : 0};
}

/* Enough rows now and then that the chain warms up on some of them. */
static scenario on_the_line(scenario setting)
{
    if (either()) {
        setting = with_counts(setting, now_and_then() ? 2500 / (double)setting.n_entries : 5);
    }
    if (either()) {
        round_values(&setting, 0.25);
    }
    if (setting.upper != NULL && either()) {
        censor_values(&setting);
    }
    if (choose(4) > 0) {
        lay_edges(&setting, 0.25);
    }
    setting.by_cells = either();
    if (setting.by_cells && now_and_then()) {
        setting = with_counts(setting, 1e9);
    }
    return setting;
}

static scenario in_columns(scenario setting)
{
    const bnp_kernel_family family = (bnp_kernel_family)choose(3);
    const size_t most_columns = now_and_then() ? 10 : 3;
    const bnp_kernel_choice kernel = {family,
                                      family == BNP_GAUSSIAN ? 1 : 1 + choose(most_columns)};
    return widened(setting, kernel, (unsigned)choose(N_FORMS));
}

scenario any_scenario(void)
{
    const size_t n_groups = now_and_then() ? 22 : 1 + choose(3);
    const scenario rows = make_scenario(n_groups, 1 + choose(n_groups > 3 ? 2 : 8));
    scenario setting = choose(3) == 2 ? in_columns(rows) : on_the_line(rows);
    if (either()) {
        setting = hierarchical(setting, choose(N_HIERARCHIES));
        setting.offer_odds = 0; /* a setting of the urns */
    }
    setting.process = any_process();
    setting.options.seed = choose(256);
    setting.options.start_shared = either();
    setting.options.start_fragmented = either();
    setting.options.instruction_set = any_instruction_set();
    return setting;
}

static void check_labels(bnp_chain *chain, const scenario *setting)
{
    const size_t n_rows = setting->by_cells ? 0 : rows_in_all(setting);
    int32_t *labels = NEW(int32_t, n_rows);
    if (succeeds(bnp_chain_labels(OR_NULL(chain), OR_NULL(labels)))) {
        for (size_t row = 0; row < n_rows; row++) {
            CHECK(labels[row] >= 0 && (size_t)labels[row] < n_rows);
        }
    }
}

/* Whatever a chain records, the summaries must take. Returns whether it can go on. */
static bool advance(bnp_chain *chain, const scenario *setting, size_t n_sweeps)
{
    bnp_draws draws = {0};
    bool runs = true;
    for (size_t sweep = 0; runs && sweep < n_sweeps; sweep++) {
        const double work = nextafter(bnp_chain_work(chain), INFINITY);
        runs = succeeds(bnp_chain_advance(OR_NULL(chain), UINT64_MAX, work, !doom(true), &draws));
        CHECK(!runs || bnp_chain_work(chain) >= work);
        if (runs && either()) {
            skip_to_next_stage(chain);
        }
    }
    CHECK(are_finite_draws(&draws));
    CHECK(draws.n_draws == 0 ||
          bnp_posterior_check(&(bnp_posterior){&draws, setting->kernel, NULL, 0, NULL}) == BNP_OK);
    bnp_draws_free(&draws);
    return runs;
}

static bnp_state state_after_some_sweeps(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    for (size_t left = now_and_then() ? 0 : 1 + choose(6); left > 0; left--) {
        skip_to_next_stage(chain);
        sweep_once(chain);
    }
    bnp_state state = {0};
    CHECK(bnp_chain_save(chain, &state) == BNP_OK);
    bnp_chain_free(chain);
    return state;
}

FUZZ(mixture_states, 2500)
{
    const scenario setting = any_scenario();
    bnp_state state = state_after_some_sweeps(&setting);
    bnp_chain *chain = new_chain(&setting);
    const bnp_state damaged = damaged_state(state);
    bnp_state_free(&state);
    if (succeeds(
            bnp_chain_restore(OR_NULL(chain), OR_NULL(damaged.bytes), or_wild(damaged.size)))) {
        check_labels(chain, &setting);
        advance(chain, &setting, 4);
    }
    bnp_chain_free(chain);
}

static void perturb_hierarchy(bnp_hierarchy *hierarchy, size_t dimension)
{
    bnp_scale_prior *priors[] = {&hierarchy->concentration, &hierarchy->shift, &hierarchy->stretch,
                                 &hierarchy->drift};
    for (size_t k = 0; k < LENGTH(priors); k++) {
        perturb_parameter(&priors[k]->parameter);
    }
    double *units = NEW(double, dimension);
    for (size_t c = 0; c < dimension; c++) {
        units[c] = 1 + (double)c;
    }
    perturb_one_of(units, dimension);
    hierarchy->shift_units = either() ? units : NULL;
}

static void perturb_scenario(scenario *setting)
{
    const size_t stride = setting->borrowed_stride ? setting->borrowed_stride : setting->n_entries;
    bnp_parameter *base = setting->other_base ? setting->other_base : setting->base;
    perturb_process(&setting->process);
    perturb_hierarchy(&setting->hierarchy, setting->kernel.dimension);
    for (size_t left = 4; left > 0; left--) {
        perturb_parameter(&base[choose(bnp_kernel_n_parameters(setting->kernel))]);
    }
    for (size_t c = 0; c < setting->kernel.dimension; c++) {
        perturb_one_of(setting->values + c * stride, setting->n_entries);
        perturb_one_of(setting->upper ? setting->upper + c * stride : NULL, setting->n_entries);
    }
    perturb_one_of(setting->edges, setting->n_edges);
    perturb_one_of(setting->counts, setting->n_entries);
    for (size_t i = 0; setting->counts && !setting->by_cells && i < setting->n_entries; i++) {
        if (setting->counts[i] > 3000 && setting->counts[i] <= INT32_MAX) { /* valid, but slow */
            setting->counts[i] = 3000;
        }
    }
}

static bnp_data data_or_wild(const scenario *setting)
{
    bnp_data data = data_of(setting);
    size_t *size = &setting->group_sizes[choose(data.n_groups)];
    *size = doom(true) ? 0 : or_wild(*size);
    data.n_groups = or_wild(data.n_groups);
    data.group_sizes = OR_NULL(data.group_sizes);
    data.lower = OR_NULL(data.lower);
    data.edges = ARRAY_OR_NULL(data.edges, data.n_edges);
    data.n_edges = or_wild(data.n_edges);
    data.borrowed_stride = or_wild(data.borrowed_stride);
    return data;
}

static bool create(const scenario *setting, bnp_chain **chain)
{
    const bnp_data data = data_or_wild(setting);
    bnp_model model = model_of(setting);
    bnp_chain_options options = setting->options;
    model.process.family += doom(true) ? 3 : 0;
    model.kernel.family += doom(true) ? 3 : 0;
    model.sharing += doom(true) ? 2 : 0;
    model.kernel.dimension = or_wild(model.kernel.dimension);
    model.base = OR_NULL(model.base);
    options.instruction_set = instruction_set_or_unknown();
    return succeeds(
        bnp_chain_create(OR_NULL(&model), OR_NULL(&data), OR_NULL(&options), OR_NULL(chain)));
}

/* Leaves out the settings that are valid but ask for a long sweep. */
static void change_schedule(bnp_chain *chain)
{
    const double settings[] = {0, 5e-324, 1e-9, 0.01, 0.5, 1, 20, -1, 1e7, INFINITY, NAN};
    do {
        const char *name = bnp_chain_setting(OR_NULL(chain), choose(30), &(double){0});
        const double value = settings[choose(LENGTH(settings))];
        succeeds(bnp_chain_set_setting(OR_NULL(chain), name, value));
    } while (either());
    succeeds(bnp_chain_set_threads(OR_NULL(chain), doom(true) ? 0 : 1 + choose(1000)));
}

static void replace_values(bnp_chain *chain, const scenario *setting)
{
    const size_t count = setting->by_cells ? 0 : setting->kernel.dimension * rows_in_all(setting);
    double *values = NEW(double, count);
    perturb_one_of(values, count);
    succeeds(bnp_chain_set_values(OR_NULL(chain), OR_NULL(values)));
}

/* Whatever a chain saves, another must take. */
static void check_saving(bnp_chain *chain, const scenario *setting)
{
    bnp_state state = {0};
    if (succeeds(bnp_chain_save(OR_NULL(chain), OR_NULL(&state)))) {
        bnp_chain *restored = new_chain(setting);
        CHECK(bnp_chain_restore(restored, state.bytes, state.size) == BNP_OK);
        bnp_chain_free(restored);
    }
    bnp_state_free(&state);
}

static bool call_any(bnp_chain *chain, const scenario *setting)
{
    switch (choose(8)) {
    case 1:
        change_schedule(chain);
        break;
    case 2:
        replace_values(chain, setting);
        break;
    case 3:
        check_labels(chain, setting);
        break;
    case 4:
        check_saving(chain, setting);
        break;
    default:
        return advance(chain, setting, 3);
    }
    return true;
}

FUZZ(mixture_arguments, 3500)
{
    scenario setting = any_scenario();
    bnp_chain *chain = NULL;
    perturb_scenario(&setting);
    bool runs = create(&setting, &chain);
    for (int call = 0; runs && call < 5; call++) {
        runs = call_any(chain, &setting);
    }
    bnp_chain_free(chain);
}

FUZZ(default_models, 500)
{
    const bnp_kernel_family family = (bnp_kernel_family)member_or_unknown(3);
    const bnp_kernel_choice kernel = {family, or_wild(choose(4))};
    const size_t n_parameters = bnp_kernel_n_parameters(kernel);
    const size_t length = n_parameters > 0 && doom(true) ? n_parameters - 1 : n_parameters;
    bnp_parameter *base = NEW(bnp_parameter, length);
    bnp_model model;
    const size_t n_rows = (size_t)1 << choose(64);
    if (succeeds(bnp_default_model(kernel, n_rows - 1, OR_NULL(base), length, OR_NULL(&model)))) {
        const bnp_data data = {1, (size_t[]){1}, .lower = NEW(double, kernel.dimension)};
        bnp_chain *chain = NULL;
        CHECK(bnp_chain_create(&model, &data, &(bnp_chain_options){0}, &chain) == BNP_OK);
        bnp_chain_free(chain);
    }
}

FUZZ(marginal_likelihoods, 2000)
{
    const scenario setting = in_columns(make_scenario(1, 6));
    const size_t n_rows = choose(setting.n_entries);
    bnp_parameter *base = setting.other_base;
    for (size_t i = 0; i < bnp_kernel_n_parameters(setting.kernel); i++) {
        base[i] = fixed(base[i].learnt ? base[i].a / base[i].b + 4 * base[i].a : base[i].value);
        perturb_parameter(&base[i]);
    }
    perturb_one_of(setting.values, n_rows * setting.kernel.dimension);
    double out = NAN;
    if (succeeds(bnp_log_marginal(setting.kernel, OR_NULL(base),
                                  ARRAY_OR_NULL(setting.values, n_rows), or_wild(n_rows),
                                  OR_NULL(&out)))) {
        CHECK(isfinite(out));
    }
}
