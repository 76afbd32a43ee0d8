/* Hamiltonian Monte Carlo with the allocation summed out, on the line. It moves the persistent
 * atoms and their shapes, the groups' weights and drifts for them, and every shift and stretch.
 *
 * Overlapping clusters can trade rows without changing the density. Reallocation takes about n
 * sweeps to explore such a direction, and a trajectory about sqrt(n) steps. Each coordinate's mass
 * is the information that it would have if the allocation were known. None depends on its own
 * coordinate, so each kinetic term can be integrated exactly (as in Zhang and Sutton, 2014).
 *
 * This leaves invariant the law of those quantities given the marks, the *frozen* rows whose parts
 * lack one, the sum of the moving shapes, and the hyperparameters. The shapes are in proportion to
 * amounts whose own sum is an auxiliary Gamma variable. */
#include "base/special.h"
#include "mixture/hamiltonian.h"
#include "mixture/hierarchy/hierarchy.h"
#include "mixture/steering.h"

enum score {
    LOG_WEIGHT,
    MEAN,
    LOG_PRECISION,
};

typedef struct {
    bnp_chain *chain;
    const bnp_hierarchy_state *state;
    size_t n_groups, n_atoms;
    bnp_moving_group *groups;
    bnp_moving_part *parts;
    bnp_moving_atom *atoms;
    double *records; /* the atoms, as the kernel has them */
    double total_shape, total_amount, gamma_shape;
    double shape_speed; /* every group informs a shape, so their mass is the number of groups */
    double log_reach, jump_per_shape;
} trajectory;

#define FOR_EACH_PART(part, group, path)                                                           \
    for (bnp_moving_part * (part) = (path)->parts + (group)->first_part;                           \
         (part) < (path)->parts + (group)[1].first_part; (part)++)
#define FOR_EACH_GROUP(group, path)                                                                \
    for (bnp_moving_group * (group) = (path)->groups; (group) < (path)->groups + (path)->n_groups; \
         (group)++)
#define FOR_EACH_MOVING_ATOM(atom, path)                                                           \
    for (bnp_moving_atom * (atom) = (path)->atoms; (atom) < (path)->atoms + (path)->n_atoms;       \
         (atom)++)                                                                                 \
        if ((atom)->moves)

static double *record_of(const trajectory *path, const bnp_moving_atom *atom)
{
    return path->records + (size_t)(atom - path->atoms) * path->chain->kernel->atom_size;
}

static bool is_frozen(const bnp_moving_part *part)
{
    return part->frozen.rows > 0;
}

static double shape_of(const trajectory *path, const bnp_moving_atom *atom)
{
    return atom->shape.value * path->total_shape / path->total_amount;
}

static void read_moments(const trajectory *path, bnp_moving_atom *atom)
{
    const bnp_kernel *kernel = path->chain->kernel;
    double variance;
    kernel->moments(kernel, record_of(path, atom), &atom->mean, &variance);
    atom->precision = 1 / variance;
    atom->inverse_sd = sqrt(atom->precision);
    atom->drift_sd = path->state->drift * variance * atom->inverse_sd;
}

static double version_mean(const trajectory *path, const bnp_moving_group *group,
                           const bnp_moving_part *part)
{
    const bnp_moving_atom *atom = &path->atoms[part->atom];
    return group->shift + group->stretch * (atom->mean + atom->drift_sd * part->drift);
}

static double *set_version(const trajectory *path, const bnp_moving_group *group,
                           const bnp_moving_part *part, double *version)
{
    path->chain->kernel->intervals->atom_with(
        version_mean(path, group, part),
        group->stretch * group->stretch / path->atoms[part->atom].precision, version);
    return version;
}

/* ---- Masses ---- */

/* A map moves the same rows as the atoms do. With their mass it would shorten the stable step. */
static const double map_inertia = 2;

static double drift_mass(const trajectory *path, const bnp_moving_part *part)
{
    return 1 + path->state->drift * path->state->drift * part->rows;
}

static double shift_sd(const trajectory *path)
{
    return path->state->shift * *path->state->priors.shift_units;
}

static double shift_mass(const trajectory *path, const bnp_moving_group *group)
{
    return map_inertia * group->shift_rows / (group->stretch * group->stretch) +
           1 / (shift_sd(path) * shift_sd(path));
}

static double stretch_mass(const trajectory *path, const bnp_moving_group *group)
{
    return map_inertia * group->stretch_rows + 2 +
           1 / (path->state->stretch * path->state->stretch);
}

/* What one of an atom's rows says of a log stretch. */
static double leverage(const bnp_moving_atom *atom)
{
    return 2 + atom->precision * atom->mean * atom->mean;
}

static void sum_over_parts(const trajectory *path, bnp_moving_group *group)
{
    double shift_rows = 0;
    double stretch_rows = 0;
    FOR_EACH_PART(part, group, path)
    {
        shift_rows += part->rows * path->atoms[part->atom].precision;
        stretch_rows += part->rows * leverage(&path->atoms[part->atom]);
    }
    group->shift_rows = shift_rows;
    group->stretch_rows = stretch_rows;
}

/* Moves the amounts, and sums what depends on them. */
static void slide_amounts(trajectory *path, double step)
{
    path->total_amount = 0;
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        bnp_amount_place(&atom->shape,
                         atom->shape.x + step * path->shape_speed * atom->shape.momentum);
        path->total_amount += atom->shape.value;
    }
    FOR_EACH_GROUP(group, path)
    {
        FOR_EACH_PART(part, group, path)
        {
            bnp_moving_atom *atom = &path->atoms[part->atom];
            if (!is_frozen(part)) {
                part->weight.momentum +=
                    (part->action + atom->action) * part->rows * part->weight.log_slope;
                bnp_amount_place(&part->weight, part->weight.x + step * part->weight.momentum);
            }
            part->action = 0;
            part->rows = group->fraction * part->weight.value + part->frozen.rows;
            atom->next_rows += part->rows;
        }
    }
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        atom->rows = atom->next_rows;
        atom->action = atom->next_rows = 0;
    }
}

/* ---- The energy ---- */

typedef double frozen_visitor(const trajectory *path, const bnp_moving_group *group,
                              bnp_moving_part *part, double rows, const double *ends);

/* Sums over a group's frozen cells or rows. `position` runs through the cells' counts. */
static double visit_frozen_rows(const trajectory *path, size_t g, size_t *position,
                                frozen_visitor *visit)
{
    bnp_chain *chain = path->chain;
    const bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    const bnp_moving_group *group = &path->groups[g];
    int32_t *part_of = chain->scratch.slot_numbers;
    FOR_EACH_PART(part, group, path)
    {
        part_of[path->atoms[part->atom].slot] = (int32_t)(part - path->parts);
    }
    double sum = 0;
    for (; observations->in_cells && *position < chain->cell_counts.count &&
           chain->cell_counts.items[*position].cell < observations->cell_starts[g + 1];
         ++*position) {
        const bnp_cell_count *held = &chain->cell_counts.items[*position];
        bnp_moving_part *part = &path->parts[part_of[held->slot]];
        if (is_frozen(part)) {
            const bnp_cell *cell = &observations->cells[held->cell];
            const double ends[] = {observations->edges[cell->first],
                                   observations->edges[cell->end]};
            sum += visit(path, group, part, held->rows, ends);
        }
    }
    const size_t first = partition->groups[g].first_row;
    for (size_t row = first; !observations->in_cells && row < first + partition->occupancy.rows[g];
         row++) {
        bnp_moving_part *part = &path->parts[part_of[partition->labels[row]]];
        if (is_frozen(part)) {
            const double ends[BNP_PADDING] = {partition->values[row], partition->values[row]};
            sum += visit(path, group, part, 1, ends);
        }
    }
    return sum;
}

static double log_likelihood_of_frozen_rows(const trajectory *path, const bnp_moving_group *group,
                                            bnp_moving_part *part, double rows, const double *ends)
{
    const bnp_kernel *kernel = path->chain->kernel;
    const double *version = set_version(path, group, part, path->chain->scratch.atoms);
    if (path->chain->observations.in_cells) {
        return rows * kernel->intervals->log_mass(version, ends[0], ends[1]);
    }
    double log_density[BNP_PADDING];
    kernel->log_density(kernel, version, (bnp_rows){ends, 1, BNP_PADDING}, log_density);
    return log_density[0];
}

static double log_likelihood_of_cells(const trajectory *path, size_t g)
{
    bnp_chain *chain = path->chain;
    const size_t n_edges = chain->observations.grid.n_edges;
    double *expected = memset(path->state->line.items, 0, n_edges * sizeof(double));
    FOR_EACH_PART(part, &path->groups[g], path)
    {
        if (!is_frozen(part)) {
            bnp_footprint *footprint = bnp_grid_place_footprint(chain, part->atom, 0);
            bnp_grid_cover(chain, set_version(path, &path->groups[g], part, chain->scratch.atoms),
                           true, footprint);
            chain->simd->add_scaled(footprint->masses + footprint->first,
                                    footprint->end - footprint->first, part->weight.value,
                                    expected + footprint->first);
        }
    }
    return bnp_grid_log_likelihood(chain, g, expected);
}

static double log_likelihood_of_tile(const trajectory *path, size_t g, size_t first, size_t count)
{
    bnp_chain *chain = path->chain;
    const bnp_partition *partition = &chain->partition;
    double *is_counted = chain->scratch.tiles;
    double *expected = is_counted + BNP_TILE_STRIDE;
    double *log_density = expected + BNP_TILE_STRIDE;
    for (size_t i = 0; i < bnp_padded(count); i++) {
        is_counted[i] = i < count &&
                        bnp_partition_is_counted(partition, g, partition->labels[first + i], false);
        expected[i] = 0;
    }
    FOR_EACH_PART(part, &path->groups[g], path)
    {
        if (!is_frozen(part)) {
            chain->kernel->log_density(
                chain->kernel, set_version(path, &path->groups[g], part, chain->scratch.atoms),
                bnp_partition_rows(partition, first, count), log_density);
            chain->simd->add_exp(log_density, count, part->weight.value, expected);
            chain->work += (double)count;
        }
    }
    chain->work += 6 * (double)count;
    return chain->simd->log_likelihood(is_counted, expected, count);
}

static double log_likelihood(const trajectory *path)
{
    const bnp_partition *partition = &path->chain->partition;
    double sum = 0;
    for (size_t g = 0, position = 0; g < path->n_groups; g++) {
        sum += visit_frozen_rows(path, g, &position, log_likelihood_of_frozen_rows);
        if (path->chain->observations.in_cells) {
            sum += log_likelihood_of_cells(path, g);
            continue;
        }
        const size_t end = partition->groups[g].first_row + partition->occupancy.rows[g];
        for (size_t row = partition->groups[g].first_row; row < end; row += BNP_TILE) {
            sum += log_likelihood_of_tile(path, g, row, bnp_min_size(BNP_TILE, end - row));
        }
    }
    return sum;
}

/* Of a coordinate with a normal prior around 0, and of its momentum. */
static double normal_energy(double deviate, double momentum, double mass)
{
    return 0.5 * (deviate * deviate + momentum * momentum / mass + log(mass));
}

static double energy_of_group(const trajectory *path, bnp_moving_group *group)
{
    sum_over_parts(path, group);
    const bnp_hierarchy_state *state = path->state;
    double sum = fabs(group->log_stretch) <= BNP_WIDEST_LOG_STRETCH ? 0 : INFINITY;
    if (state->shift > 0) {
        sum += normal_energy(group->shift / shift_sd(path), group->shift_momentum,
                             shift_mass(path, group));
    }
    if (state->stretch > 0) {
        sum += normal_energy(group->log_stretch / state->stretch, group->stretch_momentum,
                             stretch_mass(path, group));
    }
    FOR_EACH_PART(part, group, path)
    {
        const bnp_moving_atom *atom = &path->atoms[part->atom];
        const double weight = part->weight.value;
        if (is_frozen(part)) {
            sum -= atom->moves ? bnp_log_rising(shape_of(path, atom), part->frozen.rows) : 0;
            continue;
        }
        bnp_amount amount = part->weight; /* with what it is yet to be given */
        amount.momentum += atom->action * part->rows * amount.log_slope;
        sum += bnp_amount_energy(&amount) + weight - shape_of(path, atom) * log(weight) -
               log(-expm1(-state->part_reach * weight));
        if (state->drift > 0) {
            sum += normal_energy(part->drift, part->drift_momentum, drift_mass(path, part));
        }
    }
    return sum;
}

static double energy(const void *context)
{
    const trajectory *path = context;
    const bnp_chain *chain = path->chain;
    double sum =
        path->gamma_shape * (path->total_amount / path->total_shape - log(path->total_amount)) -
        log_likelihood(path);
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        const double shape = shape_of(path, atom);
        sum += bnp_amount_energy(&atom->shape) + atom->n_persistent * bnp_log_gamma(shape) +
               ((double)path->n_groups - atom->n_persistent) * shape * path->log_reach -
               bnp_marking_log_intensity(&chain->marking, shape * path->jump_per_shape) +
               chain->kernel->flow->energy(chain->base, record_of(path, atom), atom->rows,
                                           atom->momentum);
        sum += shape >= BNP_LEAST_SHAPE ? 0 : INFINITY;
    }
    FOR_EACH_GROUP(group, path)
    {
        sum += energy_of_group(path, group);
    }
    return sum;
}

/* ---- Forces. They only steer, so they need not be exact. ---- */

/* The derivative of log(1 - exp(-x)) in log(x), to within 0.001. */
static double pull_of_mark(double x)
{
    const double x2 = x * x;
    const double low = 1 + 0.5 * x + x2 * (1.0 / 6 + x * (1.0 / 24));
    const double high = 1.0 / 120 + x * (1.0 / 720) + x2 * (1e-4 + x * 7e-5);
    return 1 / (low + x2 * x2 * high);
}

/* To within 0.002. With many groups, a cruder one would bias the force on a shape. */
static double rough_digamma(double x)
{
    const double y = x + 1.5;
    return log(y) + 1 / (24 * y * y) - (2 * x + 1) / (x * (x + 1));
}

static double tally_frozen_rows(const trajectory *path, const bnp_moving_group *group,
                                bnp_moving_part *part, double rows, const double *ends)
{
    (void)path;
    (void)group;
    const double middle = 0.5 * (ends[0] + ends[1]);
    const double gap = middle - part->frozen.mean;
    part->rows += rows;
    part->frozen.mean += gap * rows / part->rows;
    part->frozen.squares += rows * gap * (middle - part->frozen.mean);
    part->frozen.blur += rows / part->frozen.rows * (ends[1] - ends[0]) * (ends[1] - ends[0]) / 12;
    return 0;
}

static void score_frozen_rows(const bnp_moving_part *part, double *score)
{
    const bnp_frozen_rows *frozen = &part->frozen;
    const double precision = part->bell.inverse_sd * part->bell.inverse_sd;
    const double sharpness = 1 / (1 + frozen->blur * precision);
    const double gap = frozen->mean - part->bell.centre;
    const double squares = (frozen->squares + frozen->rows * gap * gap) * precision * sharpness;
    score[MEAN] = frozen->rows * gap * precision * sharpness;
    score[LOG_PRECISION] = 0.5 * sharpness * (frozen->rows - squares);
}

static void push_weight(const trajectory *path, bnp_moving_part *part, double score, double step)
{
    bnp_moving_atom *atom = &path->atoms[part->atom];
    const double weight = part->weight.value;
    atom->product *= weight;
    if (!(atom->product > 1e-100 && atom->product < 1e100)) {
        atom->score[LOG_WEIGHT] += log(atom->product);
        atom->product = 1;
    }
    bnp_amount_push(&part->weight,
                    score + atom->share - weight + pull_of_mark(path->state->part_reach * weight),
                    step);
}

static void kick_group(const trajectory *path, bnp_moving_group *group, double step)
{
    const bnp_hierarchy_state *state = path->state;
    bnp_steering steering = bnp_steering_begin(path->chain, state->line.items);
    const double squeeze = 1 / group->stretch;
    FOR_EACH_PART(part, group, path)
    {
        part->bell.centre = version_mean(path, group, part);
        part->bell.inverse_sd = squeeze * path->atoms[part->atom].inverse_sd;
        part->bell.weight = part->weight.value;
        if (!is_frozen(part)) {
            bnp_steering_add(&steering, &part->bell);
        }
    }
    bnp_steering_compare(&steering, (size_t)(group - path->groups));
    double along_shift = state->shift > 0 ? -group->shift / (shift_sd(path) * shift_sd(path)) : 0;
    double along_stretch =
        state->stretch > 0 ? -group->log_stretch / (state->stretch * state->stretch) : 0;
    FOR_EACH_PART(part, group, path)
    {
        bnp_moving_atom *atom = &path->atoms[part->atom];
        double score[3];
        if (is_frozen(part)) {
            score_frozen_rows(part, score);
            atom->score[LOG_WEIGHT] +=
                atom->moves ? rough_digamma(atom->share + part->frozen.rows) : 0;
        } else {
            bnp_steering_score(&steering, &part->bell, score);
            push_weight(path, part, score[LOG_WEIGHT], step);
        }
        const double along_drift = group->stretch * atom->drift_sd * score[MEAN];
        atom->score[MEAN] += group->stretch * score[MEAN];
        atom->score[LOG_PRECISION] += score[LOG_PRECISION] - 0.5 * part->drift * along_drift;
        along_shift += score[MEAN];
        along_stretch +=
            (part->bell.centre - group->shift) * score[MEAN] - 2 * score[LOG_PRECISION];
        part->drift_momentum += step * (along_drift - part->drift);
    }
    group->shift_momentum += step * along_shift;
    group->stretch_momentum += step * along_stretch;
}

/* The log target's derivative in the log of a shape. */
static double force_on_shape(const trajectory *path, const bnp_moving_atom *atom)
{
    const double shape = shape_of(path, atom);
    const double jump = shape * path->jump_per_shape;
    return shape * (atom->score[LOG_WEIGHT] + log(atom->product) -
                    (atom->n_persistent + atom->n_frozen) * rough_digamma(shape) -
                    ((double)path->n_groups - atom->n_persistent) * path->log_reach) -
           path->chain->levy.sigma + pull_of_mark(path->chain->marking.reach * jump);
}

static void kick(const void *context, double step)
{
    const trajectory *path = context;
    const bnp_chain *chain = path->chain;
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        memset(atom->score, 0, sizeof atom->score);
        atom->share = shape_of(path, atom);
        atom->product = 1;
    }
    FOR_EACH_GROUP(group, path)
    {
        kick_group(path, group, step);
    }
    double radial = path->gamma_shape;
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        radial -= atom->force = force_on_shape(path, atom);
        atom->action += chain->kernel->flow->kick(chain->base, record_of(path, atom), atom->rows,
                                                  atom->score, step, atom->momentum);
    }
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        const double pull = radial / path->total_amount - path->gamma_shape / path->total_shape;
        bnp_amount_push(&atom->shape, atom->force + atom->shape.value * pull,
                        step * path->shape_speed);
    }
}

/* ---- Motion ---- */

/* Moves a coordinate, and returns what that adds to others' momenta per unit of its mass. */
static double slide(double *coordinate, double momentum, double mass, double step)
{
    const double speed = momentum / mass;
    *coordinate += step * speed;
    return 0.5 * step * (speed * speed - 1 / mass);
}

/* Returns the action per unit of the group's `shift_rows`. */
static double slide_shift(const trajectory *path, bnp_moving_group *group, double step)
{
    if (path->state->shift == 0) {
        return 0;
    }
    const double action =
        map_inertia * slide(&group->shift, group->shift_momentum, shift_mass(path, group), step) /
        (group->stretch * group->stretch);
    group->stretch_momentum -= 2 * action * group->shift_rows;
    return action;
}

/* The two halves of a step go in opposite orders, which makes it reversible. */
static void slide_group(const trajectory *path, bnp_moving_group *group, double step, bool forward)
{
    sum_over_parts(path, group);
    double of_shift = forward ? slide_shift(path, group, step) : 0;
    double of_stretch = 0;
    if (path->state->stretch > 0) {
        of_stretch = map_inertia * slide(&group->log_stretch, group->stretch_momentum,
                                         stretch_mass(path, group), step);
        group->stretch = exp(group->log_stretch);
    }
    of_shift += forward ? 0 : slide_shift(path, group, step);
    const double drift = path->state->drift;
    FOR_EACH_PART(part, group, path)
    {
        bnp_moving_atom *atom = &path->atoms[part->atom];
        const double lever = of_stretch * atom->precision * atom->mean;
        const double along_precision = of_shift * atom->precision + lever * atom->mean;
        part->action += along_precision + 2 * of_stretch;
        atom->momentum[MEAN - 1] += part->rows * 2 * lever;
        atom->momentum[LOG_PRECISION - 1] += part->rows * along_precision;
        if (drift > 0 && !is_frozen(part)) {
            part->action += drift * drift *
                            slide(&part->drift, part->drift_momentum, drift_mass(path, part), step);
        }
    }
}

static bool move(void *context, double step)
{
    trajectory *path = context;
    const bnp_chain *chain = path->chain;
    slide_amounts(path, 0.5 * step);
    FOR_EACH_GROUP(group, path)
    {
        slide_group(path, group, 0.5 * step, true);
    }
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        atom->action = chain->kernel->flow->drift(chain->base, atom->rows, step,
                                                  record_of(path, atom), atom->momentum);
        read_moments(path, atom);
    }
    FOR_EACH_GROUP(group, path)
    {
        slide_group(path, group, 0.5 * step, false);
    }
    slide_amounts(path, 0.5 * step);
    return isfinite(path->total_amount);
}

/* ---- The move ---- */

static bnp_status list_atoms(trajectory *path)
{
    bnp_chain *chain = path->chain;
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const bnp_partition *partition = &chain->partition;
    BNP_TRY(BNP_RESERVE(&chain->arena, state->moving_atoms, partition->occupancy.all_clusters));
    path->atoms = state->moving_atoms.items;
    path->records = chain->scratch.dense_atoms;
    BNP_FOR_EACH_CLUSTER (slot, partition, BNP_COMMON) {
        bnp_moving_atom *atom = &path->atoms[path->n_atoms++];
        *atom =
            (bnp_moving_atom){.slot = slot, .moves = !bnp_partition_is_transient(partition, slot)};
        memcpy(record_of(path, atom), bnp_partition_atom(partition, slot),
               chain->kernel->atom_size * sizeof(double));
        read_moments(path, atom);
        path->total_shape += atom->moves ? state->shapes[slot] : 0;
    }
    return BNP_OK;
}

static bnp_status list_parts(trajectory *path, size_t g)
{
    bnp_chain *chain = path->chain;
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    const double rows = (double)chain->partition.occupancy.rows[g];
    path->groups[g] = (bnp_moving_group){.first_part = state->moving_parts.count,
                                         .fraction = rows / (rows + state->concentration),
                                         .shift = state->shifts[g],
                                         .log_stretch = log(state->stretches[g]),
                                         .stretch = state->stretches[g]};
    for (size_t j = 0; j < path->n_atoms; j++) {
        bnp_moving_atom *atom = &path->atoms[j];
        bnp_moving_part part = {.atom = j};
        const double weight = *bnp_hierarchy_weight(chain, g, atom->slot);
        const double *stats =
            weight > 0 ? NULL : bnp_partition_part(&chain->partition, g, atom->slot);
        if (weight > 0) {
            bnp_amount_launch(&part.weight, weight, &chain->rng);
            atom->n_persistent++;
        } else if (stats != NULL) {
            part.frozen.rows = stats[0];
            atom->n_frozen++;
        } else {
            continue;
        }
        if (state->drift > 0) {
            double mean;
            double variance;
            chain->kernel->moments(chain->kernel, bnp_hierarchy_version(chain, g, atom->slot),
                                   &mean, &variance);
            part.drift = (mean - version_mean(path, &path->groups[g], &part)) /
                         (state->stretches[g] * atom->drift_sd);
        }
        BNP_TRY(BNP_APPEND(&chain->arena, state->moving_parts, part));
    }
    path->groups[g + 1].first_part = state->moving_parts.count;
    path->parts = state->moving_parts.items;
    return BNP_OK;
}

static void launch(trajectory *path)
{
    bnp_chain *chain = path->chain;
    path->gamma_shape = 1 + path->total_shape * (double)path->n_groups;
    const double unit = bnp_random_gamma(&chain->rng, path->gamma_shape) / path->gamma_shape;
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        bnp_amount_launch(&atom->shape, unit * path->state->shapes[atom->slot], &chain->rng);
    }
    for (size_t g = 0, position = 0; g < path->n_groups; g++) {
        visit_frozen_rows(path, g, &position, tally_frozen_rows);
    }
    slide_amounts(path, 0);
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        chain->kernel->flow->draw_momentum(chain->base, record_of(path, atom), atom->rows,
                                           &chain->rng, atom->momentum);
    }
    FOR_EACH_GROUP(group, path)
    {
        sum_over_parts(path, group);
        FOR_EACH_PART(part, group, path)
        {
            if (path->state->drift > 0) {
                part->drift_momentum =
                    sqrt(drift_mass(path, part)) * bnp_random_normal(&chain->rng);
            }
        }
        if (path->state->shift > 0) {
            group->shift_momentum = sqrt(shift_mass(path, group)) * bnp_random_normal(&chain->rng);
        }
        if (path->state->stretch > 0) {
            group->stretch_momentum =
                sqrt(stretch_mass(path, group)) * bnp_random_normal(&chain->rng);
        }
    }
}

static void adopt(const trajectory *path)
{
    bnp_chain *chain = path->chain;
    const bnp_hierarchy_state *state = path->state;
    FOR_EACH_MOVING_ATOM(atom, path)
    {
        state->shapes[atom->slot] = shape_of(path, atom);
        bnp_partition_set_atom(&chain->partition, atom->slot, record_of(path, atom),
                               shape_of(path, atom) * path->jump_per_shape);
    }
    for (size_t g = 0; g < path->n_groups; g++) {
        const bnp_moving_group *group = &path->groups[g];
        state->shifts[g] = group->shift;
        state->stretches[g] = group->stretch;
        FOR_EACH_PART(part, group, path)
        {
            const int32_t slot = path->atoms[part->atom].slot;
            *bnp_hierarchy_weight(chain, g, slot) = part->weight.value;
            set_version(path, group, part, bnp_hierarchy_version(chain, g, slot));
        }
    }
}

/* Separate clusters converge within a thousand sweeps, so a chain that goes on has overlapping
 * ones, which repay longer paths. This follows only the count of sweeps, so every sweep is exact.
 */
static double patience(const bnp_chain *chain)
{
    const double thousands = (double)bnp_chain_sweeps(chain) / 1000;
    return chain->observations.in_cells ? fmax(1, fmin(thousands * thousands, 3)) : 1;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    trajectory path = {
        .chain = chain,
        .state = state,
        .n_groups = chain->partition.n_groups,
        .groups = state->moving_groups,
        .shape_speed = 1 / sqrt((double)chain->partition.n_groups),
        .log_reach = log1p(state->part_reach),
        .jump_per_shape = state->total / state->concentration,
    };
    BNP_TRY(bnp_grid_reserve_footprints(chain));
    BNP_TRY(list_atoms(&path));
    BNP_TRY(BNP_RESERVE(&chain->arena, state->line, bnp_steering_space(chain, path.n_atoms)));
    state->moving_parts.count = 0;
    for (size_t g = 0; g < path.n_groups; g++) {
        BNP_TRY(list_parts(&path, g));
    }
    if (path.total_shape == 0) {
        return BNP_OK;
    }
    bnp_grid_count(chain, false);
    launch(&path);
    static const bnp_dynamics dynamics = {energy, kick, move};
    const size_t dimension = state->moving_parts.count + 3 * path.n_atoms + 2 * path.n_groups;
    const double lengthened[] = {
        [BNP_TRAJECTORY_LENGTH] = settings[BNP_TRAJECTORY_LENGTH] * patience(chain),
        [BNP_TRAJECTORY_STEP] = settings[BNP_TRAJECTORY_STEP],
    };
    if (bnp_trajectory_follow(chain, &dynamics, &path, (double)dimension, lengthened)) {
        adopt(&path);
    }
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return bnp_hierarchy_of(chain)->has_trajectory;
}

static double usual_length(bnp_workload load)
{
    return fmin(2 * sqrt(sqrt(load.rows / load.n_groups)), 400);
}

double bnp_hierarchy_trajectory_chance(bnp_workload load)
{
    /* In the time that it takes to reassign one row. */
    const double cost = usual_length(load) * sqrt(sqrt(load.n_groups)) * 150 * load.n_groups;
    return load.in_cells ? 1 : fmin(0.4, load.rows / cost);
}

static void plan(bnp_workload load, double *settings)
{
    settings[BNP_TRAJECTORY_LENGTH] = usual_length(load);
    settings[BNP_TRAJECTORY_STEP] = 2.5;
}

const bnp_move bnp_hierarchy_trajectory = {
    applies, run, false, {"trajectory_length", "trajectory_step"}, plan, bnp_trajectory_can_afford};
