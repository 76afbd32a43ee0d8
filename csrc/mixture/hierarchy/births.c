/* Splits a persistent atom in two, or merges two, with the allocation summed out.
 *
 * The *minor* side takes less than half of the whole's shape, and each group's weight divides by
 * its prior, a Beta law. In a *matched* move the minor atom lies near the whole, and the major one
 * makes up its mean and variance (Richardson and Green, 1997). Otherwise the major one is the
 * whole, and the minor one is born from the base measure, or where the cells are fine. */
#include "base/special.h"
#include "mixture/hierarchy/lines.h"

typedef enum {
    MATCHED,
    FROM_BASE,
    FROM_GRID,
} proposal_kind;

typedef struct {
    bnp_chain *chain;
    bnp_hierarchy_state *state;
    proposal_kind kind;
    bnp_listed_atom minor, major, whole;
    double *minor_weights, *major_weights; /* [n_groups] */
    double odds;                           /* of the minor side, among the whole's expected rows */
    double mean_spread, variance_spread;
} pair;

/* ---- Which atoms ---- */

/* Twice the minor side's share of the shape is a uniform to this power. An atom that is drawn
 * blindly must be light to be accepted. */
static double power_of_share(const pair *move)
{
    return move->kind == MATCHED ? 2 : 4;
}

static double appeal_to_split(const pair *move, const bnp_listed_atom *atom)
{
    (void)move;
    return atom->shape;
}

/* Of an atom to the minor one, as the major side of a merge. */
static double appeal_to_merge(const pair *move, const bnp_listed_atom *atom)
{
    const double unit = 1 / (atom->variance + move->minor.variance);
    const double gap = atom->mean - move->minor.mean;
    const double distance = 1 + 0.5 * gap * gap * unit;
    const double likeness = atom->variance * unit * move->minor.variance * unit;
    const double nearness = move->kind == MATCHED ? likeness / (distance * distance * distance) : 1;
    return atom->shape > move->minor.shape ? atom->shape * nearness : 0;
}

typedef double appeal_function(const pair *move, const bnp_listed_atom *atom);

/* Over the atoms that the move leaves alone. */
static double total_appeal(const pair *move, appeal_function *appeal)
{
    double sum = 0;
    BNP_FOR_EACH_LISTED_ATOM(atom, move->state)
    {
        sum += atom->slot == move->major.slot || atom->slot == move->minor.slot
                   ? 0
                   : appeal(move, atom);
    }
    return sum;
}

static bnp_listed_atom *choose_atom(const pair *move, appeal_function *appeal)
{
    double left = total_appeal(move, appeal) * bnp_rng_uniform(&move->chain->rng);
    BNP_FOR_EACH_LISTED_ATOM(atom, move->state)
    {
        left -= appeal(move, atom);
        if (left < 0) {
            return atom;
        }
    }
    return NULL;
}

/* The chance of choosing the merge, over the density of choosing the split and its shapes. */
static double odds_of_choice(const pair *move)
{
    const double n_apart =
        (double)move->state->listed_atoms.count + (move->minor.slot == BNP_NO_SLOT);
    const double to_merge =
        1 + total_appeal(move, appeal_to_merge) / appeal_to_merge(move, &move->major);
    const double to_split =
        1 + total_appeal(move, appeal_to_split) / appeal_to_split(move, &move->whole);
    const double share = move->minor.shape / move->whole.shape;
    const double power = power_of_share(move);
    return to_split * power * share / (n_apart * to_merge * pow(2 * share, 1 / power));
}

/* ---- The sides ---- */

/* In logarithms, as both Gamma variates may underflow. */
static void divide_weights(pair *move)
{
    bnp_chain *chain = move->chain;
    const double *weights = bnp_hierarchy_weight(chain, 0, move->whole.slot);
    const size_t n_groups = chain->partition.n_groups;
    double *odds = move->minor_weights;
    for (size_t g = 0; g < n_groups; g++) {
        move->minor_weights[g] = move->minor.shape;
        move->major_weights[g] = move->major.shape;
    }
    bnp_hierarchy_draw_log_gammas(chain, 2 * n_groups, move->minor_weights);
    for (size_t g = 0; g < n_groups; g++) {
        odds[g] -= move->major_weights[g];
        odds[g] = odds[g] < 500 ? odds[g] : 500;
    }
    chain->simd->exp(odds, n_groups);
    for (size_t g = 0; g < n_groups; g++) {
        move->major_weights[g] = weights[g] / (1 + odds[g]);
        move->minor_weights[g] *= move->major_weights[g];
    }
}

/* The spreads are those of a matched minor atom's mean, in the whole's standard deviations, and of
 * its log variance. They narrow as the rows would notice a skew, or groups that divide unalike.
 * The mixing depends little on the factors. */
static void find_spreads(pair *move)
{
    double minor = 0;
    double major = 0;
    double squares = 0;
    for (size_t g = 0; g < move->chain->partition.n_groups; g++) {
        const double rows = move->state->group_lines[g].fraction * move->minor_weights[g];
        minor += rows;
        major += move->state->group_lines[g].fraction * move->major_weights[g];
        squares += rows * move->minor_weights[g] /
                   (move->minor_weights[g] + move->major_weights[g] + 1e-300);
    }
    move->odds = minor / major;
    const double skew = 0.15 * sqrt(minor + major) * move->odds;
    const double contrast =
        1.5 * (squares - minor * minor / (minor + major)) * (1 + move->odds) * (1 + move->odds);
    move->mean_spread = 1.3 / sqrt(1 + skew + contrast);
    move->variance_spread = 1.2 / sqrt(1 + skew + 0.5 * contrast);
}

static void draw_sides(pair *move)
{
    bnp_chain *chain = move->chain;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_listed_atom whole = move->whole;
    if (move->kind == MATCHED) {
        find_spreads(move);
        const double offset =
            sqrt(whole.variance) * move->mean_spread * bnp_random_normal(&chain->rng);
        move->minor.mean = whole.mean + offset;
        move->minor.variance =
            whole.variance * exp(move->variance_spread * bnp_random_normal(&chain->rng));
        move->major.mean = whole.mean - move->odds * offset;
        move->major.variance = (1 + move->odds) * (whole.variance - move->odds * offset * offset) -
                               move->odds * move->minor.variance;
        return;
    }
    if (move->kind == FROM_BASE) {
        kernel->draw_atom(kernel, chain->base, bnp_partition_empty_stats(&chain->partition),
                          &chain->rng, chain->scratch.atoms);
    } else {
        kernel->intervals->propose_atom(chain->observations.grid, &chain->rng,
                                        chain->scratch.atoms);
    }
    kernel->moments(kernel, chain->scratch.atoms, &move->minor.mean, &move->minor.variance);
}

static void join_sides(pair *move)
{
    move->whole = move->major;
    move->whole.shape += move->minor.shape;
    if (move->kind == MATCHED) {
        find_spreads(move);
        const double share = move->odds / (1 + move->odds);
        const double gap = move->minor.mean - move->major.mean;
        move->whole.mean += share * gap;
        move->whole.variance = (move->major.variance + share * gap * gap) / (1 + move->odds) +
                               share * move->minor.variance;
    }
}

/* ---- The test ---- */

/* In the mean and the log variance, up to a constant. */
static double log_base_density(const pair *move, bnp_listed_atom atom)
{
    const bnp_chain *chain = move->chain;
    chain->kernel->intervals->atom_with(atom.mean, atom.variance, chain->scratch.atoms);
    return chain->kernel->versions->log_invariant_density(chain->kernel, chain->base,
                                                          chain->scratch.atoms) -
           0.5 * log(atom.variance);
}

/* Of the sides' atoms over the whole's: their density in the model, over that in the proposal. */
static double log_odds_of_atoms(const pair *move)
{
    const bnp_chain *chain = move->chain;
    const bnp_kernel *kernel = chain->kernel;
    if (move->kind == FROM_BASE) {
        return 0;
    }
    double *atom = chain->scratch.atoms;
    kernel->intervals->atom_with(move->minor.mean, move->minor.variance, atom);
    const double log_minor = kernel->log_base_density(NULL, chain->base, atom, 1);
    if (move->kind == FROM_GRID) {
        return log_minor - kernel->intervals->log_proposal_density(chain->observations.grid, atom);
    }
    const bnp_listed_atom whole = move->whole;
    const double mean_sd = sqrt(whole.variance) * move->mean_spread;
    const double along_mean = (move->minor.mean - whole.mean) / mean_sd;
    const double along_variance =
        log(move->minor.variance / whole.variance) / move->variance_spread;
    const double jacobian =
        (1 + move->odds) * (1 + move->odds) * whole.variance / move->major.variance;
    return log_minor + log_base_density(move, move->major) - log_base_density(move, whole) +
           log(jacobian * mean_sd * move->variance_spread) + 2 * BNP_LOG_SQRT_2PI +
           0.5 * (along_mean * along_mean + along_variance * along_variance);
}

static double odds_of_marks(const pair *move)
{
    const double reach =
        move->chain->marking.reach * move->state->total / move->state->concentration;
    const double minor = -expm1(-reach * move->minor.shape);
    const double major = -expm1(-reach * move->major.shape);
    return minor * major / (minor + major - minor * major);
}

/* Of splitting (direction 1) or merging (-1). */
static bool is_accepted(const pair *move, double direction)
{
    bnp_chain *chain = move->chain;
    double margin =
        direction * (bnp_hierarchy_log_odds_of_jumps(chain, move->minor.shape, move->major.shape) +
                     log(odds_of_marks(move) * odds_of_choice(move)) + log_odds_of_atoms(move)) -
        bnp_random_log_uniform(&chain->rng);
    chain->work += 900;
    for (size_t g = 0; g < chain->partition.n_groups && isfinite(margin); g++) {
        const double minor = direction * move->minor_weights[g];
        const double major = move->kind == MATCHED ? direction * move->major_weights[g] : 0;
        bnp_line_copy(&move->state->group_lines[g]);
        bnp_line_add(chain, g, move->whole, -minor - major);
        bnp_line_add(chain, g, move->major, major);
        bnp_line_add(chain, g, move->minor, minor);
        margin += bnp_line_gain(chain, g);
    }
    if (!(isfinite(margin) && margin > 0)) {
        return false;
    }
    for (size_t g = 0; g < chain->partition.n_groups; g++) {
        bnp_line_accept(&move->state->group_lines[g]);
    }
    return true;
}

/* ---- The move ---- */

static void adopt(const pair *move, bnp_listed_atom atom, const double *weights)
{
    bnp_chain *chain = move->chain;
    move->state->shapes[atom.slot] = atom.shape;
    chain->kernel->intervals->atom_with(atom.mean, atom.variance, chain->scratch.atoms);
    bnp_partition_set_atom(&chain->partition, atom.slot, chain->scratch.atoms,
                           atom.shape * move->state->total / move->state->concentration);
    for (size_t g = 0; g < chain->partition.n_groups; g++) {
        *bnp_hierarchy_weight(chain, g, atom.slot) = weights[g];
        bnp_hierarchy_set_version(chain, g, atom.slot);
    }
}

static bnp_status try_split(pair *move)
{
    bnp_chain *chain = move->chain;
    bnp_listed_atom *chosen = choose_atom(move, appeal_to_split);
    if (chosen == NULL) {
        return BNP_OK;
    }
    move->major = move->whole = *chosen;
    move->minor.shape =
        chosen->shape * 0.5 * pow(bnp_rng_uniform(&chain->rng), power_of_share(move));
    move->major.shape -= move->minor.shape;
    divide_weights(move);
    draw_sides(move);
    if (!(move->major.variance > 0 && is_accepted(move, 1))) {
        return BNP_OK;
    }
    BNP_TRY(bnp_partition_open(&chain->partition, BNP_COMMON, &move->minor.slot));
    BNP_TRY(bnp_hierarchy_reserve(chain));
    adopt(move, *chosen = move->major, move->major_weights);
    adopt(move, move->minor, move->minor_weights);
    return BNP_APPEND(&chain->arena, move->state->listed_atoms, move->minor);
}

static void try_merge(pair *move)
{
    bnp_chain *chain = move->chain;
    bnp_listed_atom *atoms = move->state->listed_atoms.items;
    bnp_listed_atom *minor = atoms + bnp_rng_index(&chain->rng, move->state->listed_atoms.count);
    move->minor = *minor;
    bnp_listed_atom *major = choose_atom(move, appeal_to_merge);
    if (major == NULL) {
        return;
    }
    move->major = *major;
    move->minor_weights = bnp_hierarchy_weight(chain, 0, minor->slot);
    move->major_weights = bnp_hierarchy_weight(chain, 0, major->slot);
    join_sides(move);
    if (is_accepted(move, -1)) {
        for (size_t g = 0; g < chain->partition.n_groups; g++) {
            move->major_weights[g] += move->minor_weights[g];
        }
        adopt(move, *major = move->whole, move->major_weights);
        bnp_partition_close(&chain->partition, minor->slot);
        *minor = atoms[--move->state->listed_atoms.count];
    }
}

static bnp_status split_or_merge(bnp_chain *chain, proposal_kind kind)
{
    bnp_hierarchy_state *state = bnp_hierarchy_of(chain);
    /* A sweep by cells is cheap if it has few atoms, which come and go in proportion to the rate.
     */
    if (!bnp_chain_is_by_rows(chain) && 4 * bnp_rng_uniform(&chain->rng) > state->rate) {
        return BNP_OK;
    }
    const size_t length = chain->partition.n_groups;
    BNP_TRY(BNP_RESERVE(&chain->arena, state->numbers, 2 * length + BNP_PADDING));
    pair move = {.chain = chain,
                 .state = state,
                 .kind = kind,
                 .minor_weights = state->numbers.items,
                 .major_weights = state->numbers.items + length};
    if (bnp_rng_coin(&chain->rng)) {
        return try_split(&move);
    }
    if (state->listed_atoms.count > 1) {
        try_merge(&move);
    }
    return BNP_OK;
}

static bnp_status run_matched(bnp_chain *chain, const double *settings)
{
    (void)settings;
    return split_or_merge(chain, MATCHED);
}

static bnp_status run_births(bnp_chain *chain, const double *settings)
{
    const bool from_grid =
        chain->observations.grid.n_finite >= 2 && bnp_rng_uniform(&chain->rng) < settings[1];
    return split_or_merge(chain, from_grid ? FROM_GRID : FROM_BASE);
}

/* Beside a sweep of many groups, a try costs little. */
static void plan_matched(bnp_workload load, double *settings)
{
    *settings = load.in_cells ? 100 : fmin(12, fmax(4 + 64 / load.n_groups, load.n_groups / 10));
}

static void plan_births(bnp_workload load, double *settings)
{
    settings[0] = load.in_cells ? 40 : fmin(4, fmax(1, load.n_groups / 40));
    settings[1] = load.in_cells ? 0.5 : 0;
}

const bnp_move bnp_hierarchy_matched_splits = {
    bnp_hierarchy_has_lines, run_matched, true, {"matched_splits"}, .plan = plan_matched};
const bnp_move bnp_hierarchy_births = {
    bnp_hierarchy_has_lines, run_births, true, {"births", "births_from_grid"}, .plan = plan_births};
