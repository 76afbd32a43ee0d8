#include "hazard_scenarios.h"

#include <math.h>

/* In order of time. Cause 0 is censoring, and group 1 has no events. */
static const struct {
    size_t group;
    double entry, lower, time;
    unsigned cause;
} subjects[] = {
    {0, 0, 0, 0, 0},      {0, 0, 0.05, 0.05, 1}, {2, 0, 0, 0.1, 2},     {0, 0, 0.1, 0.2, 1},
    {0, 0, 0.1, 0.2, 1},  {2, 0, 0.2, 0.2, 1},   {1, 0.1, 0.4, 0.4, 0}, {0, 0, 0.45, 0.45, 2},
    {2, 0, 0.5, 0.5, 1},  {0, 0.3, 0.3, 0.6, 2}, {1, 0.2, 0.7, 0.7, 0}, {2, 0, 0.8, 0.8, 1},
    {0, 0, 0.15, 0.9, 1}, {0, 0, 1, 1, 0},
};

bnp_hazard_kernel hazard_kernel(size_t kernel)
{
    bnp_hazard_kernel kernels[N_HAZARD_KERNELS] = {
        {BNP_HAZARD_ADAPTIVE, 2, .narrowest = 0.1, .widest = 1, .bend = 0.2},
        {BNP_HAZARD_BOX, 3, -0.1, 1.1, .widest = 0.2},
        {BNP_HAZARD_INCREASING, 1, .low = -0.2, .high = 1},
        {BNP_HAZARD_DECREASING, 1, .low = 0, .high = 1.2},
        {BNP_HAZARD_DECAYING, 1, -0.5, 1, .rate = 200},
        {BNP_HAZARD_TABULATED, 2, .narrowest = 0.05, .widest = 1.5},
    };
    for (size_t i = 0; i < BNP_HAZARD_KNOTS; i++) {
        const double place = (double)i / (BNP_HAZARD_KNOTS - 1);
        kernels[kernel].times[i] = place * place;
        kernels[kernel].lengths[i] = sqrt(place);
    }
    kernels[kernel].times[9] = kernels[kernel].times[8]; /* as a pile of ties would make it */
    return kernels[kernel];
}

bnp_hazard_model hazard_model(size_t kernel, unsigned form)
{
    const bnp_hazard_kernel boxes = hazard_kernel(kernel);
    const bool has_trends = form & HIERARCHY && boxes.family != BNP_HAZARD_DECAYING;
    return (bnp_hazard_model){.z = learnt(1, 1),
                              .sigma = learnt(1, 3),
                              .mass = learnt(4, 1),
                              .tilt = learnt(2, 1),
                              .kernel = boxes,
                              .sharing = form & HIERARCHY ? BNP_HIERARCHY : BNP_URNS,
                              .concentration = {learnt(1.5, 5), true},
                              .shift = {learnt(2, 4), false},
                              .stretch = {has_trends ? learnt(3, 0.5) : fixed(0), has_trends},
                              .pivot = has_trends ? 0.3 : 0};
}

/* Where a subject comes in its group: with the events, the censorings or the intervals. */
static size_t kind_of(size_t i, unsigned form, bool is_event)
{
    return form & INTERVALS && subjects[i].lower < subjects[i].time ? 2 : !is_event;
}

bnp_hazard_data hazard_data(unsigned form, unsigned cause)
{
    const size_t n = LENGTH(subjects);
    size_t *sizes = NEW(size_t, N_HAZARD_GROUPS);
    uint8_t *events = NEW(uint8_t, n);
    double *times = NEW(double, n);
    double *entries = NEW(double, n);
    double *lowers = NEW(double, n);
    double *covariates = NEW(double, N_HAZARD_COVARIATES *n);
    for (size_t turn = 0, row = 0; row < n; turn++) {
        const size_t i = turn % n;
        const bool is_event =
            form & COMPETING ? subjects[i].cause == cause + 1 : subjects[i].cause > 0;
        if (3 * subjects[i].group + kind_of(i, form, is_event) == turn / n) {
            sizes[subjects[i].group]++;
            events[row] = is_event;
            times[row] = subjects[i].time;
            entries[row] = subjects[i].entry;
            lowers[row] = subjects[i].lower;
            covariates[row] = (double)(i % 2) - 0.5;
            covariates[n + row++] = sin((double)i);
        }
    }
    static const double start[N_HAZARD_COVARIATES] = {0.3, -0.2};
    return (bnp_hazard_data){N_HAZARD_GROUPS,
                             sizes,
                             times,
                             events,
                             entries,
                             form & INTERVALS ? lowers : NULL,
                             form & COVARIATES ? N_HAZARD_COVARIATES : 0,
                             covariates,
                             cause == 0 ? start : NULL};
}

hazard_causes only_cause(bnp_hazard_model model, bnp_hazard_data data)
{
    hazard_causes causes = {.count = 1};
    CHECK(bnp_hazard_target_create(&model, &data, &causes.targets[0]) == BNP_OK);
    return causes;
}

hazard_causes hazard_causes_of(bnp_hazard_model model, unsigned form)
{
    hazard_causes causes = {.count = form & COMPETING ? 2 : 1};
    for (unsigned cause = 0; cause < causes.count; cause++) {
        causes.targets[cause] = only_cause(model, hazard_data(form, cause)).targets[0];
    }
    return causes;
}

void free_causes(hazard_causes causes)
{
    bnp_hazard_target_free(causes.targets[0]);
    bnp_hazard_target_free(causes.targets[1]);
}

bnp_status create_hazard_chain(const hazard_causes *causes, const bnp_hazard_chain_options *options,
                               bnp_hazard_chain **chain)
{
    const bnp_hazard_target *targets[] = {causes->targets[0], causes->targets[1]};
    return causes->count == 1
               ? bnp_hazard_chain_create(targets[0], options, chain)
               : bnp_hazard_chain_create_competing(targets, causes->count, options, chain);
}

bnp_hazard_chain *hazard_chain_at(hazard_causes causes, uint64_t seed, uint64_t sweeps)
{
    bnp_hazard_chain *chain = NULL;
    const bnp_hazard_chain_options options = {.seed = seed, .start_shared = seed % 2};
    CHECK(create_hazard_chain(&causes, &options, &chain) == BNP_OK);
    CHECK(bnp_hazard_chain_advance(chain, sweeps, INFINITY, 1, NULL) == BNP_OK);
    return chain;
}
