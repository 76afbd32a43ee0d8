/* A chain's first state, which is random so that chains start apart. */
#include "base/sort.h"
#include "hazard/chain.h"
#include "process/parameters.h"

enum {
    FEWEST_EVENTS = 250, /* per group, in a warm start's first sample */
    LEAST_FIRST_STRIDE = 4,
    SWEEPS_PER_SAMPLE = 400,
};

/* Bounds the time for which the caller cannot stop the chain. */
static const double most_work_per_sample = 5e7;

static double start_probability(const bnp_parameter *parameter)
{
    const double mean = parameter->a / (parameter->a + parameter->b);
    return parameter->learnt ? bnp_clamp(mean, 1e-6, 1 - 1e-6) : parameter->value;
}

static double start_positive(const bnp_parameter *parameter)
{
    return parameter->learnt ? parameter->a / parameter->b : parameter->value;
}

void bnp_hazard_start_parameters(bnp_hazard_chain *chain)
{
    const bnp_hazard_model *model = &chain->target->model;
    const double z = start_probability(&model->z);
    bnp_hazard_parameters *now = &chain->parameters;
    *now =
        (bnp_hazard_parameters){z, 1 - z, start_probability(&model->sigma),
                                start_positive(&model->mass), .tilt = start_positive(&model->tilt)};
    if (bnp_is_hierarchy(chain->target)) {
        now->concentration = bnp_scale_start(&model->concentration, &chain->rng);
        now->shift = bnp_scale_start(&model->shift, &chain->rng);
        now->stretch = bnp_scale_start(&model->stretch, &chain->rng);
    }
    bnp_hazard_refresh_groups(chain);
    if (model->mass
            .learnt) { /* with a large sigma, its prior mean could ask for millions of atoms */
        const double most_atoms = 100 * (double)chain->target->n_groups;
        now->mass *= fmin(1, most_atoms / bnp_hazard_hidden_term(chain));
    }
}

static double events_under(const bnp_hazard_chain *chain, const bnp_hazard_part *part)
{
    double n_events = part->span.end - part->span.first;
    for (size_t j = part->intervals.first; j < part->intervals.end; j++) {
        n_events += chain->target->intervals.sizes[j] / chain->stride;
    }
    return n_events;
}

/* Adds an atom that covers `time`, with about the hazard that its events suggest, or of one event.
 */
static bnp_status add_cover(bnp_hazard_chain *chain, size_t measure, double time, bool is_small)
{
    const bnp_boxes *boxes = &chain->target->boxes;
    bnp_hazard_atom atom = {.measure = measure, .is_persistent = true};
    const double width = bnp_boxes_width(boxes, 0.6 * bnp_rng_uniform(&chain->rng));
    const double share = 0.5 + 0.45 * bnp_rng_uniform(&chain->rng);
    BNP_ENSURE(bnp_boxes_cover(boxes, time, width, share, &atom.site) ||
                   bnp_boxes_cover(boxes, time, boxes->kernel.widest, 0.5, &atom.site),
               BNP_ERROR_DATA);
    BNP_TRY(bnp_hazard_place(chain, &atom));
    bnp_hazard_part *parts = bnp_hazard_parts_of(chain, &atom);
    double n_events = 1;
    double rate = chain->parameters.tilt;
    for (size_t i = 0; i < bnp_hazard_n_parts(chain, &atom); i++) {
        n_events += is_small ? 0 : events_under(chain, &parts[i]);
        rate += parts[i].exposure;
    }
    atom.jump = bnp_clamp(n_events / rate, BNP_LEAST_JUMP, BNP_GREATEST_JUMP);
    for (size_t i = 0; i < bnp_hazard_n_parts(chain, &atom); i++) {
        parts[i].weight = atom.jump;
        parts[i].log_weight = log(atom.jump);
    }
    return bnp_hazard_keep(chain, &atom);
}

/* The first event or end of an interval in a measure's groups at or after `time`, or infinity. */
static double next_event(const bnp_hazard_target *target, size_t measure, double time)
{
    double next = INFINITY;
    for (size_t i = 0; i < 2 * bnp_measure_n_groups(measure, target->n_groups); i++) {
        const bnp_time_list *lists = target->lists[bnp_measure_first_group(measure) + i / 2];
        const bnp_time_list *events = &lists[i % 2 ? BNP_LIST_UPPERS : BNP_LIST_EVENTS];
        const size_t rank = bnp_lower_bound(events->times, events->size, 1, time);
        next = rank < events->size ? fmin(next, events->times[rank]) : next;
    }
    return next;
}

static bnp_status cover_events(bnp_hazard_chain *chain, bool shared, bool is_small)
{
    shared = chain->parameters.z == 0 || (shared && chain->parameters.not_z > 0);
    const size_t end = shared ? 1 : chain->target->n_groups + 1;
    for (size_t measure = !shared; measure < end; measure++) {
        double time = next_event(chain->target, measure, 0);
        while (time <= 1) {
            BNP_TRY(add_cover(chain, measure, time, is_small));
            const double covered = chain->atoms.items[chain->atoms.count - 1].box.end;
            time = next_event(chain->target, measure, covered);
        }
    }
    return BNP_OK;
}

bnp_status bnp_hazard_start_atoms(bnp_hazard_chain *chain, bool shared)
{
    chain->atoms.count = chain->parts.count = chain->assigned.count = 0;
    return cover_events(chain, shared, false);
}

/* Other events then count, so all atoms become persistent, and small ones cover every event. */
static bnp_status set_stride(bnp_hazard_chain *chain, size_t stride)
{
    chain->stride = (double)stride;
    chain->assigned.count = 0;
    for (size_t j = 0; j < chain->atoms.count; j++) {
        chain->atoms.items[j].is_persistent = true;
    }
    bnp_hazard_refresh_groups(chain);
    return cover_events(chain, true, true);
}

/* Very many events keep large atoms in place, so a chain would keep those of its arbitrary start
 * for thousands of sweeps. So it first runs on ever larger samples of the events, where they move
 * freely. No draw comes from a sample, and those sweeps are not counted. */
bnp_status bnp_hazard_warm_start(bnp_hazard_chain *chain)
{
    const size_t first_stride = chain->target->n_events / chain->target->n_groups / FEWEST_EVENTS;
    if (first_stride < LEAST_FIRST_STRIDE) {
        return BNP_OK;
    }
    for (size_t stride = first_stride; stride >= 2; stride /= 2) {
        const double until_work = chain->work + most_work_per_sample;
        BNP_TRY(set_stride(chain, stride));
        for (int sweep = 0; sweep < SWEEPS_PER_SAMPLE && chain->work < until_work; sweep++) {
            BNP_TRY(bnp_hazard_sweep_cause(chain));
        }
    }
    return set_stride(chain, 1);
}
