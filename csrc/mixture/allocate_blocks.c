/* Reassigns the rows among the persistent atoms, in blocks that threads share.
 *
 * Each row is first *offered* a new cluster, with a chance that depends on its value and the
 * persistent atoms but on no label, and is high where it would be likely to take one. The way of
 * sharing places those rows, one by one. Any other row in a persistent atom chooses afresh among
 * those atoms, which is its conditional law given that it is in one, and needs nothing of the other
 * rows. Each block has its own stream and its own tallies, so threads change nothing. */
#include <string.h>

#include "base/parallel.h"
#include "mixture/chain.h"

enum {
    BLOCK_ROWS = 32 * BNP_TILE
};

enum flag {
    TALLIED,
    TRANSIENT, /* it keeps its label */
    OFFERED,
};

/* A worker's lines, of BNP_TILE_STRIDE each. The values follow, and then the columns. */
enum line {
    UNIFORMS,
    TOTALS,
    PEAKS,
    PREDICTIVE,
    VALUES,
};

typedef struct {
    bnp_chain *chain;
    const bnp_offers *offers;
    uint64_t seed;
    size_t worker_size, most_columns;
} job;

/* One block at work. */
typedef struct {
    const bnp_chain *chain;
    size_t group;
    double *lines;
    bnp_columns persistent, offer;
    int32_t *slots; /* of the persistent columns */
    double *tallies;
    bnp_wide_rng rng;
} block_state;

/* Returns the number of a group's persistent atoms, and lists them unless `slots` is NULL. */
static size_t list_persistent(const bnp_partition *partition, size_t group, int32_t *slots)
{
    const size_t n_common = bnp_partition_list_persistent(partition, BNP_COMMON, group, slots);
    return n_common + bnp_partition_list_persistent(partition, bnp_owner_of(group), group,
                                                    slots == NULL ? NULL : slots + n_common);
}

static double *line_of(const block_state *self, size_t line)
{
    return self->lines + line * BNP_TILE_STRIDE;
}

/* An aligned copy stays in the cache while every atom reads it. */
static bnp_rows copy_tile(const block_state *self, size_t first_row, size_t count)
{
    const bnp_partition *partition = &self->chain->partition;
    for (size_t c = 0; c < partition->kernel->dimension; c++) {
        memcpy(line_of(self, VALUES + c), partition->values + c * partition->stride + first_row,
               bnp_padded(count) * sizeof(double));
    }
    return (bnp_rows){line_of(self, VALUES), count, BNP_TILE_STRIDE};
}

static void fill_columns(block_state *self, bnp_rows rows, bool relative)
{
    const bnp_chain *chain = self->chain;
    const bnp_kernel *kernel = chain->kernel;
    for (size_t j = 0; j < self->persistent.count; j++) {
        kernel->log_density(kernel, bnp_chain_atom(chain, self->group, self->slots[j]), rows,
                            self->persistent.values + j * BNP_TILE_STRIDE);
    }
    bnp_columns *const sets[] = {&self->persistent, &self->offer};
    if (self->offer.count > 0) {
        kernel->log_prior_predictive(kernel, chain->base, rows, self->offer.values);
    }
    if (relative) {
        bnp_columns_subtract_peaks(chain->simd, sets, 2, rows.count, line_of(self, PEAKS));
    }
    if (self->offer.count > 0) {
        chain->simd->exp(self->offer.values, rows.count);
    }
}

static void reassign_tile(block_state *self, size_t first_row, size_t n)
{
    const bnp_chain *chain = self->chain;
    const bnp_simd *simd = chain->simd;
    const bnp_rows rows = copy_tile(self, first_row, n);
    double *uniforms = line_of(self, UNIFORMS);
    double *totals = line_of(self, TOTALS);
    int32_t picks[BNP_TILE];
    uint8_t *flags = memset(chain->scratch.flags + first_row, TALLIED, n);
    fill_columns(self, rows, chain->kernel->needs_peaks);
    simd->uniforms(&self->rng, n, uniforms);
    simd->pick_columns(&self->persistent, n, uniforms, picks, totals);
    if (self->offer.count > 0) {
        simd->uniforms(&self->rng, n, uniforms);
        for (size_t i = 0; (i = simd->find_exception(&self->offer, i, n, uniforms, totals)) < n;
             i++) {
            flags[i] = OFFERED;
        }
    } else if (simd->find_exception(&self->offer, 0, n, uniforms, totals) < n) { /* an underflow */
        fill_columns(self, rows, true);
        simd->pick_columns(&self->persistent, n, uniforms, picks, totals);
    }
    int32_t *labels = chain->partition.labels + first_row;
    for (size_t i = 0; i < n; i++) {
        if (flags[i] == TALLIED &&
            bnp_partition_is_persistent(&chain->partition, self->group, labels[i])) {
            labels[i] = self->slots[picks[i]];
        } else {
            flags[i] = flags[i] == OFFERED ? OFFERED : TRANSIENT;
            picks[i] = (int32_t)self->persistent.count; /* the spare tally */
        }
    }
    chain->kernel->tally(chain->kernel, rows, picks, self->tallies);
}

static block_state set_up(const job *work, const bnp_block *block, size_t worker)
{
    const bnp_chain *chain = work->chain;
    const bnp_partition *partition = &chain->partition;
    block_state self = {.chain = chain,
                        .group = block->group,
                        .lines = chain->scratch.block_workspace.items + worker * work->worker_size};
    self.persistent.values = line_of(&self, VALUES + chain->kernel->dimension);
    self.persistent.weights = self.persistent.values + work->most_columns * BNP_TILE_STRIDE;
    self.offer = (bnp_columns){work->offers != NULL, self.persistent.weights + work->most_columns,
                               line_of(&self, PREDICTIVE)};
    self.slots = (int32_t *)(self.offer.weights + 1);
    self.persistent.count = list_persistent(partition, block->group, self.slots);
    for (size_t j = 0; j < self.persistent.count; j++) {
        self.persistent.weights[j] = chain->sharing->weight(chain, block->group, self.slots[j]);
    }
    if (work->offers != NULL) {
        self.offer.weights[0] = work->offers->odds * work->offers->new_weight(chain, block->group);
    }
    self.tallies =
        chain->scratch.block_tallies.items + block->first_tally * chain->kernel->stats_size;
    memset(self.tallies, 0,
           (self.persistent.count + 1) * chain->kernel->stats_size * sizeof(double));
    return self;
}

static void reassign_block(const void *context, size_t index, size_t worker)
{
    const job *work = context;
    const bnp_block *block = &work->chain->scratch.blocks.items[index];
    block_state self = set_up(work, block, worker);
    bnp_rng source;
    bnp_rng_seed(&source, work->seed, index);
    bnp_wide_rng_seed(&self.rng, &source);
    for (size_t done = 0; done < block->n_rows; done += BNP_TILE) {
        reassign_tile(&self, block->first_row + done, bnp_min_size(BNP_TILE, block->n_rows - done));
    }
}

static bnp_status plan_blocks(job *work)
{
    bnp_chain *chain = work->chain;
    const bnp_partition *partition = &chain->partition;
    bnp_scratch *scratch = &chain->scratch;
    size_t n_tallies = 0;
    scratch->blocks.count = 0;
    for (size_t group = 0; group < partition->n_groups; group++) {
        const size_t n_columns = list_persistent(partition, group, NULL);
        const size_t rows = partition->occupancy.rows[group];
        for (size_t done = 0; done < rows; done += BLOCK_ROWS, n_tallies += n_columns + 1) {
            const bnp_block block = {group, partition->groups[group].first_row + done,
                                     bnp_min_size(BLOCK_ROWS, rows - done), n_tallies};
            BNP_TRY(BNP_APPEND(&chain->arena, scratch->blocks, block));
        }
        work->most_columns = n_columns > work->most_columns ? n_columns : work->most_columns;
        chain->work += (double)rows * (4 + chain->kernel->row_cost * (double)(n_columns + 5));
    }
    const size_t n_lines = VALUES + chain->kernel->dimension + work->most_columns;
    work->worker_size = bnp_padded(n_lines * BNP_TILE_STRIDE + 2 * work->most_columns + 1);
    BNP_TRY(
        BNP_RESERVE(&chain->arena, scratch->block_tallies, n_tallies * chain->kernel->stats_size));
    return BNP_RESERVE(&chain->arena, scratch->block_workspace,
                       chain->n_threads * work->worker_size);
}

/* The first row from `row` on with the flag, or `end`. */
static size_t next_flagged(const bnp_chain *chain, enum flag flag, size_t row, size_t end)
{
    const uint8_t *found = memchr(chain->scratch.flags + row, (int)flag, end - row);
    return found == NULL ? end : (size_t)(found - chain->scratch.flags);
}

static bnp_status place_offered(bnp_chain *chain, const bnp_offers *offers, size_t group)
{
    bnp_partition *partition = &chain->partition;
    const size_t end = partition->groups[group].first_row + partition->occupancy.rows[group];
    size_t row = next_flagged(chain, OFFERED, partition->groups[group].first_row, end);
    while (row < end) {
        size_t members[BNP_TILE];
        int32_t labels[BNP_TILE];
        size_t count = 0;
        for (; row < end && count < BNP_TILE; row = next_flagged(chain, OFFERED, row + 1, end)) {
            labels[count] = partition->labels[row];
            members[count++] = row;
        }
        const bnp_rows rows =
            bnp_partition_gather(partition, members, count, chain->scratch.gathered);
        BNP_TRY(offers->place(chain, group, rows, labels));
        for (size_t i = 0; i < count; i++) {
            partition->labels[members[i]] = labels[i];
        }
    }
    return BNP_OK;
}

typedef struct {
    bnp_chain *chain;
    size_t *next_block;
} collection;

static void collect_tallies(bnp_partition *partition, size_t group, const void *context)
{
    const collection *from = context;
    const bnp_chain *chain = from->chain;
    const bnp_kernel *kernel = chain->kernel;
    const bnp_block *blocks = chain->scratch.blocks.items;
    int32_t *slots = chain->scratch.slot_numbers;
    const size_t n_columns = list_persistent(partition, group, slots);
    for (size_t *b = from->next_block;
         *b < chain->scratch.blocks.count && blocks[*b].group == group; ++*b) {
        const double *tally =
            chain->scratch.block_tallies.items + blocks[*b].first_tally * kernel->stats_size;
        for (size_t j = 0; j < n_columns; j++, tally += kernel->stats_size) {
            if (tally[0] > 0) {
                kernel->combine(kernel, partition->tallies + (size_t)slots[j] * kernel->stats_size,
                                tally, 1);
            }
        }
    }
    const size_t first = partition->groups[group].first_row;
    const size_t end = first + partition->occupancy.rows[group];
    for (enum flag flag = TRANSIENT; flag <= OFFERED; flag++) {
        for (size_t row = first; (row = next_flagged(chain, flag, row, end)) < end; row++) {
            kernel->tally(kernel, bnp_partition_rows(partition, row, 1), partition->labels + row,
                          partition->tallies);
        }
    }
}

bnp_status bnp_chain_allocate_blocks(bnp_chain *chain, const bnp_offers *offers)
{
    job work = {.chain = chain, .offers = offers, .seed = bnp_rng_bits(&chain->rng)};
    BNP_TRY(plan_blocks(&work));
    bnp_parallel_for(chain->n_threads, chain->scratch.blocks.count, reassign_block, &work);
    for (size_t group = 0; offers != NULL && group < chain->partition.n_groups; group++) {
        BNP_TRY(place_offered(chain, offers, group));
    }
    BNP_TRY(bnp_chain_reserve_slots(chain));
    size_t next_block = 0;
    return bnp_partition_recount_by(&chain->partition, collect_tallies,
                                    &(collection){chain, &next_block});
}
