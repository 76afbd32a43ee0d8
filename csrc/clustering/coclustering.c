/* How often each pair of items is together, by comparing rows of bytes.
 *
 * A column of bytes names up to 254 clusters of one draw, and has 0 for all other items. A draw
 * with more clusters takes several columns. */
#include <string.h>

#include "clustering/input.h"

typedef uint8_t bytes __attribute__((vector_size(16)));

enum {
    PER_COLUMN = 254,
    MOST_COLUMNS = 255 * sizeof(bytes), /* so that a byte can count a lane's matches */
    MOST_ITEMS = 2 * PER_COLUMN * (MOST_COLUMNS - 1), /* so that any one draw fits */
    STRIDE = MOST_COLUMNS / sizeof(bytes),
    BAND = 4,  /* rows that are compared with another at once */
    TILE = 64, /* rows that stay in the cache meanwhile */
};

typedef struct {
    size_t n_items, n_columns;
    bnp_renumbering renumbering;
    uint32_t *numbers;
    bytes *rows; /* [item][STRIDE], with BAND rows to spare */
    bytes *band; /* [STRIDE][BAND] */
} byte_table;

static size_t n_vectors(const byte_table *table)
{
    return (table->n_columns + sizeof(bytes) - 1) / sizeof(bytes);
}

/* Turns 0 into 255, which matches nothing. */
static void load_band(byte_table *table, size_t first)
{
    for (size_t row = 0; row < BAND; row++) {
        for (size_t v = 0; v < n_vectors(table); v++) {
            const bytes source = table->rows[(first + row) * STRIDE + v];
            table->band[v * BAND + row] = source | (bytes)(source == 0);
        }
    }
}

static unsigned sum_bytes(bytes counts)
{
    uint64_t halves[2];
    memcpy(halves, &counts, sizeof counts);
    const uint64_t even = 0x00ff00ff00ff00ffU;
    const uint64_t shorts =
        (halves[0] & even) + (halves[0] >> 8 & even) + (halves[1] & even) + (halves[1] >> 8 & even);
    return (unsigned)(shorts * 0x0001000100010001U >> 48);
}

/* Adds the matches of the band, which starts at row `first`, with a later or equal row. */
static void match_band(const byte_table *table, size_t first, size_t other, double *out)
{
    const bytes *row = table->rows + other * STRIDE;
    bytes counts[BAND] = {{0}};
    for (size_t v = 0; v < n_vectors(table); v++) {
        for (size_t k = 0; k < BAND; k++) {
            counts[k] -= (bytes)(table->band[v * BAND + k] == row[v]);
        }
    }
    for (size_t k = 0; k < BAND; k++) {
        if (first + k < other) {
            out[(first + k) * table->n_items + other] += sum_bytes(counts[k]);
        }
    }
}

/* Adds the table's matches above the diagonal, and empties it. */
static void flush(byte_table *table, double *out)
{
    for (size_t start = 0; start < table->n_items; start += TILE) {
        const size_t end = bnp_min_size(start + TILE, table->n_items);
        for (size_t first = 0; first < end; first += BAND) {
            load_band(table, first);
            for (size_t other = first > start ? first : start; other < end; other++) {
                match_band(table, first, other, out);
            }
        }
    }
    memset(table->rows, 0, table->n_items * STRIDE * sizeof(bytes));
    table->n_columns = 0;
}

static void add_draw(byte_table *table, const int32_t *labels, double *out)
{
    const size_t n_clusters = bnp_renumber(&table->renumbering, labels, 1, table->numbers) - 1;
    const size_t n_columns = (n_clusters + PER_COLUMN - 1) / PER_COLUMN;
    if (table->n_columns + n_columns > MOST_COLUMNS) {
        flush(table, out);
    }
    uint8_t *columns = (uint8_t *)table->rows + table->n_columns;
    for (size_t i = 0; i < table->n_items; i++) {
        if (table->numbers[i] != BNP_ALONE) {
            const uint32_t cluster = table->numbers[i] - 1;
            columns[i * MOST_COLUMNS + cluster / PER_COLUMN] = (uint8_t)(cluster % PER_COLUMN + 1);
        }
    }
    table->n_columns += n_columns;
}

static void counts_to_shares(size_t n, size_t n_draws, double *out)
{
    for (size_t start = 0; start < n; start += TILE) {
        const size_t end = bnp_min_size(start + TILE, n);
        for (size_t i = 0; i < end; i++) {
            for (size_t j = i > start ? i : start; j < end; j++) {
                out[i * n + j] = out[j * n + i] = i == j ? 1 : out[i * n + j] / (double)n_draws;
            }
        }
    }
}

static bnp_status fill(byte_table *table, const bnp_clustering_draws *draws, bnp_arena *arena,
                       double *out)
{
    const size_t n = table->n_items;
    BNP_TRY(bnp_renumbering_init(&table->renumbering, n, arena));
    BNP_TRY(BNP_ALLOCATE_IN(arena, table->numbers, n));
    BNP_TRY(BNP_ALLOCATE_IN(arena, table->rows, (n + BAND) * STRIDE));
    BNP_TRY(BNP_ALLOCATE_IN(arena, table->band, (size_t)BAND * STRIDE));
    memset(out, 0, n * n * sizeof *out);
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        add_draw(table, draws->labels + draw * n, out);
    }
    flush(table, out);
    counts_to_shares(n, draws->n_draws, out);
    return BNP_OK;
}

bnp_status bnp_clustering_coclustering(const bnp_clustering_draws *draws, double *out)
{
    BNP_REQUIRE(bnp_clustering_are_draws(draws) && draws->n_items <= MOST_ITEMS && out != NULL);
    byte_table table = {.n_items = draws->n_items};
    bnp_arena arena = {0};
    const bnp_status status = fill(&table, draws, &arena, out);
    bnp_arena_free(&arena);
    return status;
}
