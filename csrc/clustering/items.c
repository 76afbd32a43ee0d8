#include "clustering/items.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH = 16 /* draws that are transposed together, and fill a cache line of each row */
};

typedef struct {
    const uint32_t *blocks;
    uint32_t n_draws, item;
} row;

typedef struct {
    bnp_arena arena;
    bnp_renumbering renumbering;
    uint32_t *draw_order;
    uint32_t *numbers; /* [BATCH][item] */
    row *rows;
} workspace;

static void read_blocks(bnp_items *items, const bnp_clustering_draws *draws, workspace *work)
{
    const size_t n = draws->n_items;
    items->first_block[0] = 1;
    for (size_t start = 0; start < draws->n_draws; start += BATCH) {
        const size_t count = bnp_min_size(BATCH, draws->n_draws - start);
        for (size_t k = 0; k < count; k++) {
            const int32_t *labels = draws->labels + work->draw_order[start + k] * n;
            uint32_t *first = &items->first_block[start + k];
            first[1] = bnp_renumber(&work->renumbering, labels, first[0], work->numbers + k * n);
        }
        for (size_t i = 0; i < n; i++) {
            uint32_t *blocks = bnp_items_row(items, i) + start;
            for (size_t k = 0; k < count; k++) {
                blocks[k] = work->numbers[k * n + i];
            }
        }
    }
}

static int compare_blocks(const row *a, const row *b)
{
    return memcmp(a->blocks, b->blocks, a->n_draws * sizeof *a->blocks);
}

static int compare_rows(const void *one, const void *other)
{
    const row *a = one;
    const row *b = other;
    const int order = compare_blocks(a, b);
    return order != 0 ? order : (a->item > b->item) - (a->item < b->item);
}

static bool always_together(const row *a, const row *b)
{
    if (compare_blocks(a, b) != 0) {
        return false;
    }
    uint32_t n_alone = 0;
    for (size_t draw = 0; draw < a->n_draws; draw++) {
        n_alone += a->blocks[draw] == BNP_ALONE;
    }
    return n_alone == 0;
}

/* Points item_of at the first item that each is always with. */
static void find_duplicates(bnp_items *items, size_t n, row *rows)
{
    for (uint32_t i = 0; i < n; i++) {
        rows[i] = (row){bnp_items_row(items, i), (uint32_t)items->n_draws, i};
    }
    qsort(rows, n, sizeof *rows, compare_rows);
    for (size_t k = 0; k < n; k++) {
        const bool is_duplicate = k > 0 && always_together(&rows[k - 1], &rows[k]);
        items->item_of[rows[k].item] =
            is_duplicate ? items->item_of[rows[k - 1].item] : rows[k].item;
    }
}

static void merge_duplicates(bnp_items *items, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        if (items->item_of[i] == i) {
            memmove(bnp_items_row(items, items->count), bnp_items_row(items, i),
                    items->n_draws * sizeof *items->blocks);
            items->weights[items->count] = items->weights[i];
            items->item_of[i] = (uint32_t)items->count++;
        } else {
            items->item_of[i] = items->item_of[items->item_of[i]];
            items->weights[items->item_of[i]] += items->weights[i];
        }
    }
}

/* A stable counting sort. `starts` is scratch for count + 1 numbers. */
static void sort_by_block(const bnp_items *items, size_t draw, const uint32_t *order,
                          uint32_t *starts, uint32_t *sorted)
{
    const uint32_t before = items->first_block[draw] - 1;
    const size_t n_blocks = items->first_block[draw + 1] - items->first_block[draw];
    memset(starts, 0, (n_blocks + 2) * sizeof *starts);
    for (size_t i = 0; i < items->count; i++) {
        const uint32_t block = bnp_items_row(items, i)[draw];
        starts[block == BNP_ALONE ? 1 : block - before + 1]++;
    }
    for (size_t k = 1; k <= n_blocks; k++) {
        starts[k] += starts[k - 1];
    }
    for (size_t k = 0; k < items->count; k++) {
        const uint32_t block = bnp_items_row(items, order[k])[draw];
        sorted[starts[block == BNP_ALONE ? 0 : block - before]++] = order[k];
    }
}

/* Sorts the items by one draw after another, and takes each one's neighbours within its block. At
 * first those are random members of the block, and later the ones that also agree in earlier draws.
 * `scratch` is [3 * count + 2]. */
static void find_mates(bnp_items *items, bnp_rng *rng, uint32_t *scratch)
{
    const size_t n = items->count;
    uint32_t *order = scratch;
    uint32_t *sorted = scratch + n;
    bnp_random_permutation(rng, 0, n, order);
    for (size_t k = 0; k < n * BNP_MATES; k++) {
        items->mates[k] = (uint32_t)(k / BNP_MATES);
    }
    for (size_t pass = 0; pass < BNP_MATES / 2; pass++) {
        const size_t draw = pass % items->n_draws;
        sort_by_block(items, draw, order, scratch + 2 * n, sorted);
        memcpy(order, sorted, n * sizeof *order);
        for (size_t k = 1; k < n; k++) {
            const uint32_t block = bnp_items_row(items, order[k])[draw];
            if (block != BNP_ALONE && block == bnp_items_row(items, order[k - 1])[draw]) {
                bnp_items_mates(items, order[k])[2 * pass] = order[k - 1];
                bnp_items_mates(items, order[k - 1])[2 * pass + 1] = order[k];
            }
        }
    }
}

static bnp_status build(bnp_items *items, const bnp_clustering_draws *draws, bnp_rng *rng,
                        bnp_arena *arena, workspace *work)
{
    const size_t n = draws->n_items;
    BNP_TRY(bnp_renumbering_init(&work->renumbering, n, &work->arena));
    BNP_TRY(BNP_ALLOCATE_IN(&work->arena, work->draw_order, draws->n_draws));
    BNP_TRY(BNP_ALLOCATE_IN(&work->arena, work->numbers, BATCH * n));
    BNP_TRY(BNP_ALLOCATE_IN(&work->arena, work->rows, n));
    BNP_TRY(BNP_ALLOCATE_IN(arena, items->blocks, n * draws->n_draws));
    BNP_TRY(BNP_ALLOCATE_IN(arena, items->first_block, draws->n_draws + 1));
    BNP_TRY(BNP_ALLOCATE_IN(arena, items->weights, n));
    BNP_TRY(BNP_ALLOCATE_IN(arena, items->item_of, n));
    bnp_clustering_weights(draws, items->weights);
    bnp_random_permutation(rng, 0, draws->n_draws, work->draw_order);
    read_blocks(items, draws, work);
    find_duplicates(items, n, work->rows);
    merge_duplicates(items, n);
    BNP_TRY(BNP_ALLOCATE_IN(arena, items->mates, items->count * BNP_MATES));
    find_mates(items, rng, work->numbers);
    return BNP_OK;
}

bnp_status bnp_items_init(bnp_items *items, const bnp_clustering_draws *draws, bnp_rng *rng,
                          bnp_arena *arena)
{
    workspace work = {0};
    items->n_draws = draws->n_draws;
    const bnp_status status = build(items, draws, rng, arena, &work);
    bnp_arena_free(&work.arena);
    return status;
}
