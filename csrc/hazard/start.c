/* A chain's first state, which is random so that chains start apart. */
#include "base/sort.h"
#include "hazard/chain.h"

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
    chain->parameters =
        (bnp_hazard_parameters){z, 1 - z, start_probability(&model->sigma),
                                start_positive(&model->mass), start_positive(&model->tilt)};
}

/* Adds an atom that covers `time`, with about the hazard that the events in its box suggest. */
static bnp_status add_cover(bnp_hazard_chain *chain, size_t measure, double time)
{
    const bnp_boxes *boxes = &chain->target->boxes;
    bnp_hazard_atom atom = {.measure = measure, .is_persistent = true};
    const double width = bnp_boxes_width(boxes, 0.6 * bnp_rng_uniform(&chain->rng));
    const double share = 0.5 + 0.45 * bnp_rng_uniform(&chain->rng);
    BNP_ENSURE(bnp_boxes_cover(boxes, time, width, share, &atom.site) ||
                   bnp_boxes_cover(boxes, time, boxes->kernel.widest, 0.5, &atom.site),
               BNP_ERROR_DATA);
    BNP_TRY(bnp_hazard_place(chain, &atom));
    const bnp_span *spans = chain->spans.items + atom.first_span;
    for (size_t i = 0; i < bnp_measure_n_groups(measure, chain->target->n_groups); i++) {
        atom.n_events += spans[i].end - spans[i].first;
    }
    bnp_hazard_set_jump(&atom, atom.n_events / (chain->parameters.tilt + atom.exposure));
    return BNP_APPEND(&chain->arena, chain->atoms, atom);
}

/* The first event of a measure's groups at or after `time`, or infinity. */
static double next_event(const bnp_hazard_target *target, size_t measure, double time)
{
    double next = INFINITY;
    for (size_t i = 0; i < bnp_measure_n_groups(measure, target->n_groups); i++) {
        const bnp_time_list *events =
            &target->lists[bnp_measure_first_group(measure) + i][BNP_LIST_EVENTS];
        const size_t rank = bnp_lower_bound(events->times, events->size, 1, time);
        next = rank < events->size ? fmin(next, events->times[rank]) : next;
    }
    return next;
}

static bnp_status cover_events(bnp_hazard_chain *chain, size_t measure)
{
    double time = next_event(chain->target, measure, 0);
    while (time <= 1) {
        BNP_TRY(add_cover(chain, measure, time));
        const double covered = chain->atoms.items[chain->atoms.count - 1].box.end;
        time = next_event(chain->target, measure, covered);
    }
    return BNP_OK;
}

static bnp_status cover_groups(bnp_hazard_chain *chain, bool shared)
{
    if (chain->parameters.z == 0 || (shared && chain->parameters.not_z > 0)) {
        return cover_events(chain, BNP_SHARED_MEASURE);
    }
    for (size_t group = 0; group < chain->target->n_groups; group++) {
        BNP_TRY(cover_events(chain, bnp_own_measure(group)));
    }
    return BNP_OK;
}

bnp_status bnp_hazard_start_atoms(bnp_hazard_chain *chain, bool shared)
{
    chain->atoms.count = chain->assigned.count = 0;
    return cover_groups(chain, shared);
}

bnp_status bnp_hazard_add_small_cover(bnp_hazard_chain *chain)
{
    const size_t n_old = chain->atoms.count;
    chain->assigned.count = 0;
    BNP_TRY(cover_groups(chain, true));
    for (size_t j = 0; j < chain->atoms.count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        atom->is_persistent = true;
        if (j >= n_old) {
            bnp_hazard_set_jump(atom, 1 / (chain->parameters.tilt + atom->exposure));
        }
    }
    return BNP_OK;
}
