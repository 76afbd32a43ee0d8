/* Births and deaths of persistent atoms, by cells, with the allocation of their rows summed out.
 *
 * An empty atom from the base measure rarely lands on a narrow peak, and takes long to grow. This
 * proposes atoms of any weight where the cells are fine. The persistent atoms of an urn are a
 * Poisson process, so each step is a Metropolis-Hastings move as in Geyer and Moeller (1994), and
 * leaves their law invariant given the marks, the transient clusters and u. */
#include <string.h>

#include "base/special.h"
#include "mixture/urns/urns.h"
#include "random/variates.h"

static const double lightest_log_weight = -1;

typedef enum {
    FROM_BASE,
    FROM_GRID,
    /* A base measure that has learnt wide atoms would veto a narrow one, so it moves too. */
    FROM_GRID_WITH_BASE,
} proposal_kind;

typedef struct {
    bnp_chain *chain;
    proposal_kind kind;
    size_t urn;
    size_t first_group, end_group; /* that the urn serves */
    double log_weight_range;
    double log_constant; /* the factors of a birth's ratio that are the same for every atom */
    size_t n_persistent;
} birth_move;

static birth_move begin_births(bnp_chain *chain, size_t urn, double range)
{
    const bnp_partition *partition = &chain->partition;
    const size_t *starts = bnp_urn_state_of(chain)->persistent.urn_starts;
    return (birth_move){
        .chain = chain,
        .urn = urn,
        .first_group = urn == BNP_SHARED_URN ? 0 : urn - 1,
        .end_group = urn == BNP_SHARED_URN ? partition->n_groups : urn,
        .log_weight_range = range,
        .log_constant =
            log(bnp_urns_of(chain)->rates[urn] * range) - bnp_log_gamma(1 - chain->levy.sigma),
        .n_persistent = starts[urn + 1] - starts[urn],
    };
}

/* Sets the rows that an atom of this weight adds to each cell that the urn serves. */
static void spread_atom(const birth_move *self, const double *atom, double weight)
{
    bnp_chain *chain = self->chain;
    const bnp_observations *observations = &chain->observations;
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    bnp_footprint footprint = {.heights = set->lines,
                               .masses = set->lines + observations->grid.n_edges};
    chain->kernel->intervals->cover(chain->simd, atom, observations->grid, true, &footprint);
    for (size_t group = self->first_group; group < self->end_group; group++) {
        const double scaled = weight * bnp_urns_scale(bnp_urns_of(chain), self->urn, group);
        const size_t *cells = observations->cell_starts + group;
        for (size_t i = cells[0]; i < cells[1]; i++) {
            set->cell_changes[i] =
                scaled * bnp_footprint_mass(&footprint, &observations->cells[i], chain->simd);
        }
        chain->work += 8 * (double)(cells[1] - cells[0]);
    }
    chain->work += 300 + 2 * (double)(footprint.end - footprint.first);
}

static void apply_changes(const birth_move *self)
{
    const bnp_persistent *set = &bnp_urn_state_of(self->chain)->persistent;
    const size_t *starts = self->chain->observations.cell_starts;
    for (size_t i = starts[self->first_group]; i < starts[self->end_group]; i++) {
        const double expected = set->cell_expected[i] + set->cell_changes[i];
        set->cell_expected[i] = expected > 0 ? expected : 0; /* against rounding */
    }
}

static double log_likelihood_gain(const birth_move *self)
{
    const bnp_chain *chain = self->chain;
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    const size_t end = chain->observations.cell_starts[self->end_group];
    double *ratios = chain->scratch.tiles;
    double gain = 0;
    for (size_t first = chain->observations.cell_starts[self->first_group]; first < end;
         first += BNP_TILE) {
        const size_t count = bnp_min_size(BNP_TILE, end - first);
        for (size_t i = 0; i < count; i++) {
            const double ratio =
                1 + set->cell_changes[first + i] / (set->cell_expected[first + i] + 1e-200);
            ratios[i] = ratio > 0 ? ratio : 0;
        }
        for (size_t i = count; i < bnp_padded(count); i++) {
            ratios[i] = 1;
        }
        gain += chain->simd->log_likelihood(chain->scratch.grid.cell_rows + first, ratios, count);
    }
    return gain;
}

/* Lists in the scratch space every atom but `slot`'s, and then `atom`. Returns their number. */
static size_t list_atoms(bnp_chain *chain, int32_t slot, const double *atom)
{
    const bnp_partition *partition = &chain->partition;
    const size_t size = chain->kernel->atom_size;
    size_t count = 0;
    for (size_t urn = 0; urn <= partition->n_groups; urn++) {
        BNP_FOR_EACH_CLUSTER (other, partition, urn) {
            memcpy(chain->scratch.dense_atoms + count * size, bnp_partition_atom(partition, other),
                   size * sizeof *atom);
            count += other != slot;
        }
    }
    memcpy(chain->scratch.dense_atoms + count * size, atom, size * sizeof *atom);
    chain->work += 500 + 20 * (double)count;
    return count + 1;
}

/* The log of the atom's density under the model over that under the proposal. */
static double log_importance(const birth_move *self, const double *atom, size_t n_listed)
{
    const bnp_chain *chain = self->chain;
    const bnp_kernel *kernel = chain->kernel;
    if (self->kind == FROM_BASE) {
        return 0;
    }
    const double *listed = chain->scratch.dense_atoms;
    const double model =
        self->kind == FROM_GRID
            ? kernel->log_base_density(NULL, chain->base, atom, 1)
            : kernel->log_base_density(chain->base_priors, chain->base, listed, n_listed) -
                  kernel->log_base_density(chain->base_priors, chain->base, listed, n_listed - 1);
    return model - kernel->intervals->log_proposal_density(chain->observations.grid, atom);
}

/* Tests removing the atom in `slot`, or adding it if that is BNP_NO_SLOT. If it passes, updates
 * everything but the partition. */
static bool accepts(birth_move *self, int32_t slot, const double *atom, double weight)
{
    bnp_chain *chain = self->chain;
    const bool birth = slot == BNP_NO_SLOT;
    const bool with_base = self->kind == FROM_GRID_WITH_BASE;
    const size_t n_listed = with_base ? list_atoms(chain, slot, atom) : 0;
    const double log_birth_ratio =
        self->log_constant + bnp_marking_log_intensity(&chain->marking, weight) -
        log((double)(self->n_persistent + birth)) + log_importance(self, atom, n_listed);
    const double heaviness = (log(weight) - lightest_log_weight) / self->log_weight_range;
    if (heaviness < 0 || heaviness > 1 || !isfinite(log_birth_ratio)) { /* it has no way back */
        return false;
    }
    spread_atom(self, atom, birth ? weight : -weight);
    const double log_ratio =
        (birth ? log_birth_ratio : -log_birth_ratio) + log_likelihood_gain(self);
    if (!(log_ratio > bnp_random_log_uniform(&chain->rng)) ||
        (with_base && !chain->kernel->redraw_widths(chain->base_priors, chain->scratch.dense_atoms,
                                                    n_listed - !birth, &chain->rng, chain->base))) {
        return false;
    }
    apply_changes(self);
    self->n_persistent += birth ? 1 : (size_t)-1;
    return true;
}

static bnp_status try_birth(birth_move *self)
{
    bnp_chain *chain = self->chain;
    bnp_partition *partition = &chain->partition;
    double *atom = chain->scratch.atoms;
    const double weight =
        exp(lightest_log_weight + self->log_weight_range * bnp_rng_uniform(&chain->rng));
    if (self->kind == FROM_BASE) {
        chain->kernel->draw_atom(chain->kernel, chain->base, bnp_partition_empty_stats(partition),
                                 &chain->rng, atom);
    } else {
        chain->kernel->intervals->propose_atom(chain->observations.grid, &chain->rng, atom);
    }
    if (accepts(self, BNP_NO_SLOT, atom, weight)) {
        int32_t slot;
        BNP_TRY(bnp_partition_open(partition, self->urn, &slot));
        bnp_partition_set_atom(partition, slot, atom, weight);
    }
    return bnp_chain_reserve_slots(chain);
}

static void try_death(birth_move *self)
{
    bnp_partition *partition = &self->chain->partition;
    size_t skipped = bnp_rng_index(&self->chain->rng, self->n_persistent);
    BNP_FOR_EACH_CLUSTER (slot, partition, self->urn) {
        if (!bnp_partition_is_transient(partition, slot) && skipped-- == 0) {
            if (accepts(self, slot, bnp_partition_atom(partition, slot),
                        partition->clusters[slot].jump)) {
                bnp_partition_close(partition, slot);
            }
            return;
        }
    }
}

static proposal_kind choose_kind(bnp_chain *chain)
{
    const double u = bnp_rng_uniform(&chain->rng);
    if (chain->observations.grid.n_finite < 2 || u < 0.5) {
        return FROM_BASE;
    }
    /* Moving the base reads every urn's atoms, so with many urns each does it rarely. */
    return u > 1 - fmin(0.35, 2 / (double)chain->partition.n_groups) ? FROM_GRID_WITH_BASE
                                                                     : FROM_GRID;
}

/* False if some rows are so far from every atom that the likelihood underflows. */
static bool expect_rows(bnp_chain *chain)
{
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    const size_t n_cells = chain->observations.cell_starts[chain->partition.n_groups];
    bnp_persistent_expect_cells(chain);
    for (size_t i = 0; i < n_cells; i++) {
        if (chain->scratch.grid.cell_rows[i] > 0 && set->cell_expected[i] < BNP_TINY_TOTAL) {
            return false;
        }
    }
    return true;
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    const double most_attempts = *settings; /* in each urn */
    if (most_attempts < 1) {
        return BNP_OK;
    }
    BNP_TRY(bnp_persistent_gather(chain, false));
    BNP_TRY(bnp_chain_reserve_slots(chain));
    if (!expect_rows(chain)) {
        return BNP_OK;
    }
    const size_t n_groups = chain->partition.n_groups;
    const double rows = (double)bnp_partition_rows_in_use(&chain->partition);
    const double range = 2 + 0.75 * log(rows) - lightest_log_weight; /* heavier ones never fit */
    for (size_t urn = 0; urn <= n_groups; urn++) {
        birth_move self = begin_births(chain, urn, range);
        /* Atoms come and go in proportion to the rate, so proposals do too. */
        const double rate = bnp_urns_of(chain)->rates[urn];
        for (size_t left = rate > 0 ? (size_t)(most_attempts * fmin(0.1 + rate / 4, 1)) : 0;
             left > 0; left--) {
            self.kind = choose_kind(chain);
            if (bnp_rng_coin(&chain->rng)) {
                BNP_TRY(try_birth(&self));
            } else {
                try_death(&self);
            }
        }
    }
    return BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return chain->observations.in_cells && bnp_chain_has_placed_rows(chain);
}

static void plan(bnp_workload load, double *settings)
{
    (void)load;
    *settings = 32;
}

const bnp_move bnp_urns_births = {applies, run, false, {"births"}, .plan = plan};
