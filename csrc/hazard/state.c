/* Saves and restores a chain between sweeps. */
#include "hazard/chain.h"
#include "process/parameters.h"

enum {
    LAYOUT = 0x48415a01, /* "HAZ", and a version */
    ATOM_BYTES = 5 * 8,
    ASSIGNED_BYTES = 3 * 8,
};

static void archive_parameter(double *value, const bnp_parameter *prior, double least, double most,
                              bnp_archive *archive)
{
    const double fixed = *value;
    bnp_archive_number(archive, value, prior->learnt ? least : fixed, prior->learnt ? most : fixed);
}

static void archive_parameters(bnp_hazard_chain *chain, bnp_archive *archive)
{
    const bnp_hazard_model *model = &chain->target->model;
    bnp_hazard_parameters *now = &chain->parameters;
    archive_parameter(&now->z, &model->z, 1e-101, 1, archive);
    archive_parameter(&now->not_z, &model->z, 1e-101, 1, archive);
    archive_parameter(&now->sigma, &model->sigma, 1e-14, 1 - 1e-14, archive);
    archive_parameter(&now->mass, &model->mass, 1e-100, 1e100, archive);
    archive_parameter(&now->tilt, &model->tilt, 1e-101, 1e101, archive);
    bnp_archive_require(archive, fabs(now->z + now->not_z - 1) < 1e-9);
    if (bnp_is_hierarchy(chain->target)) {
        bnp_scale_archive(&now->concentration, &model->concentration, archive);
        bnp_scale_archive(&now->shift, &model->shift, archive);
        bnp_scale_archive(&now->stretch, &model->stretch, archive);
        for (size_t g = 0; g < chain->target->n_groups; g++) {
            const double widest = now->shift > 0 ? BNP_WIDEST_LOG_RISK : 0;
            bnp_archive_number(archive, &chain->groups[g].log_factor, -widest, widest);
            const double steepest = chain->target->has_trends ? BNP_STEEPEST_SLOPE : 0;
            bnp_archive_number(archive, &chain->groups[g].slope, -steepest, steepest);
        }
    }
}

static bnp_status archive_parts(bnp_hazard_chain *chain, bnp_hazard_atom *atom,
                                bnp_archive *archive)
{
    const size_t n_parts = bnp_hazard_n_parts(chain, atom);
    if (archive->reading) {
        BNP_TRY(archive->status);
        BNP_TRY(BNP_RESERVE(&chain->arena, chain->parts, n_parts));
        atom->first_part = chain->parts.count;
        chain->parts.count += n_parts;
    }
    bnp_hazard_part *parts = bnp_hazard_parts_of(chain, atom);
    for (size_t i = 0; i < n_parts; i++) {
        if (bnp_is_hierarchy(chain->target)) {
            bnp_archive_number(archive, &parts[i].weight, 0, 2 * BNP_GREATEST_JUMP);
            bnp_archive_finite(archive, &parts[i].log_weight, 1);
        } else {
            parts[i].weight = atom->jump;
        }
    }
    return BNP_OK;
}

static bnp_status archive_atoms(bnp_hazard_chain *chain, bnp_archive *archive)
{
    size_t count = chain->atoms.count;
    bnp_archive_length(archive, &count, ATOM_BYTES);
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->atoms, archive->reading ? count : 0));
    chain->atoms.count = count;
    for (size_t j = 0; j < count; j++) {
        bnp_hazard_atom *atom = &chain->atoms.items[j];
        atom->measure = bnp_archive_integer(archive, atom->measure, 0, chain->target->n_groups);
        bnp_archive_finite(archive, &atom->site.centre, 1);
        bnp_archive_finite(archive, &atom->site.width, 1);
        bnp_archive_number(archive, &atom->jump, BNP_LEAST_JUMP, BNP_GREATEST_JUMP);
        atom->is_persistent = bnp_archive_integer(archive, atom->is_persistent, 0, 1);
        bnp_archive_require(archive, bnp_hazard_measure_share(chain, atom->measure) > 0 &&
                                         bnp_boxes_density(&chain->target->boxes, atom->site) > 0);
        BNP_TRY(archive_parts(chain, atom, archive));
    }
    return BNP_OK;
}

static bnp_status archive_assigned(bnp_hazard_chain *chain, bnp_archive *archive)
{
    size_t count = chain->assigned.count;
    bnp_archive_length(archive, &count, ASSIGNED_BYTES);
    BNP_TRY(BNP_RESERVE(&chain->arena, chain->assigned, archive->reading ? count : 0));
    chain->assigned.count = count;
    for (size_t i = 0; i < count; i++) {
        bnp_assigned_event *event = &chain->assigned.items[i];
        event->atom = bnp_archive_integer(archive, event->atom, 0, INT32_MAX);
        event->group = bnp_archive_integer(archive, event->group, 0, chain->target->n_groups - 1);
        event->rank = bnp_archive_integer(archive, event->rank, 0, INT32_MAX);
    }
    return BNP_OK;
}

static bnp_status archive_chain(bnp_hazard_chain *chain, bnp_archive *archive)
{
    const bnp_hazard_target *target = chain->target;
    bnp_archive_integer(archive, target->n_groups, target->n_groups, target->n_groups);
    bnp_archive_integer(archive, target->n_events, target->n_events, target->n_events);
    chain->sweeps = bnp_archive_integer(archive, chain->sweeps, 0, SIZE_MAX / 2);
    bnp_archive_number(archive, &chain->work, 0, 1e18); /* above this, a sweep might add nothing */
    bnp_archive_bytes(archive, &chain->draw_seed, sizeof chain->draw_seed);
    bnp_rng_archive(&chain->rng, archive);
    archive_parameters(chain, archive);
    BNP_TRY(archive_atoms(chain, archive));
    if (target->covariates.count > 0) {
        bnp_archive_finite(archive, chain->weights.coefficients, target->covariates.count);
        bnp_archive_require(archive, !archive->reading || bnp_hazard_set_risks(chain));
    }
    return archive_assigned(chain, archive);
}

static bnp_status archive_causes(bnp_hazard_chain *chain, bnp_archive *archive)
{
    BNP_FOR_EACH_CAUSE (cause, chain) {
        BNP_TRY(archive_chain(cause, archive));
    }
    for (size_t i = 0; i < chain->target->n_shares; i++) {
        bnp_archive_number(archive, &chain->weights.shares[i], 0, 1);
    }
    return BNP_OK;
}

bnp_status bnp_hazard_chain_save(bnp_hazard_chain *chain, bnp_state *state)
{
    BNP_REQUIRE(chain && state);
    bnp_archive archive = bnp_archive_writer(LAYOUT);
    (void)archive_causes(chain, &archive); /* fails only when reading */
    return bnp_archive_finish(&archive, state);
}

/* Whether the event's atom is transient, and covers it. */
static bool is_valid_assignment(const bnp_hazard_chain *chain, const bnp_assigned_event *event)
{
    if (event->atom >= chain->atoms.count) {
        return false;
    }
    const bnp_hazard_atom *atom = &chain->atoms.items[event->atom];
    const bnp_hazard_part *part = bnp_hazard_part_in(chain, atom, event->group);
    if (atom->is_persistent || part == NULL) {
        return false;
    }
    const size_t n_known = chain->target->lists[event->group][BNP_LIST_EVENTS].size;
    const size_t interval = chain->target->intervals.firsts[event->group] + event->rank - n_known;
    return event->rank < n_known
               ? part->span.first <= (double)event->rank && (double)event->rank < part->span.end
               : part->intervals.first <= interval && interval < part->intervals.end;
}

static bnp_status check_events(bnp_hazard_chain *chain)
{
    BNP_TRY(bnp_hazard_place_atoms(chain));
    for (size_t i = 0; i < chain->assigned.count; i++) {
        BNP_ENSURE(is_valid_assignment(chain, &chain->assigned.items[i]), BNP_ERROR_STATE);
    }
    BNP_TRY(bnp_hazard_sum_persistent(chain));
    BNP_ENSURE(bnp_step_hazard_is_covered(&chain->hazard) &&
                   bnp_interval_hazard_is_covered(&chain->interval_hazard),
               BNP_ERROR_STATE);
    return BNP_OK;
}

bnp_status bnp_hazard_chain_restore(bnp_hazard_chain *chain, const unsigned char *bytes,
                                    size_t size)
{
    BNP_REQUIRE(chain && bnp_is_array(bytes, size));
    bnp_archive archive = bnp_archive_reader(LAYOUT, LAYOUT, bytes, size);
    BNP_TRY(archive_causes(chain, &archive));
    BNP_TRY(bnp_archive_finish(&archive, NULL));
    BNP_TRY(bnp_hazard_apply_weights(chain));
    BNP_FOR_EACH_CAUSE (cause, chain) {
        BNP_TRY(check_events(cause));
    }
    return BNP_OK;
}
