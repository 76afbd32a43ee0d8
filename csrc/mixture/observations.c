#include "mixture/observations.h"

#include <math.h>
#include <string.h>

#include "base/parameter.h"
#include "base/sort.h"
#include "random/variates.h"

enum {
    FEWEST_ROWS_PER_GROUP = 32,
    FIRST_ROWS = 1024, /* at most, beyond each group's fewest */
    CELLS_FROM_ROWS = 8192,
};

static const double most_rows_by_cells = 0x1p40;

static double count_of(const bnp_data *data, size_t entry)
{
    return data->counts == NULL ? 1 : data->counts[entry];
}

static double upper_of(const bnp_data *data, size_t entry)
{
    return fmin((data->upper == NULL ? data->lower : data->upper)[entry], BNP_LARGEST_VALUE);
}

static double lower_of(const bnp_data *data, size_t entry)
{
    return fmax(data->lower[entry], -BNP_LARGEST_VALUE);
}

static size_t stride_of(const bnp_observations *self, const bnp_data *data)
{
    return data->borrowed_stride > 0 ? data->borrowed_stride : self->cell_starts[self->n_groups];
}

static bool ends_are_valid(const bnp_observations *self, const bnp_data *data,
                           const bnp_kernel *kernel)
{
    const size_t dimension = kernel->dimension;
    const size_t n_entries = self->cell_starts[self->n_groups];
    const size_t stride = stride_of(self, data);
    const double *upper = data->upper == NULL ? data->lower : data->upper;
    if (data->borrowed_stride > 0 &&
        (stride < n_entries + BNP_PADDING || data->counts != NULL || data->by_cells)) {
        return false;
    }
    /* Borrowed ends are used as they are. */
    const double most =
        data->borrowed_stride > 0 || !kernel->takes_censoring ? BNP_LARGEST_VALUE : INFINITY;
    bool valid = true;
    for (size_t start = 0; start < dimension * stride; start += stride) {
        for (size_t i = start; i < start + n_entries; i++) {
            valid &= (data->lower[i] <= upper[i]) & (data->lower[i] <= BNP_LARGEST_VALUE) &
                     (upper[i] >= -BNP_LARGEST_VALUE) & (data->lower[i] >= -most) &
                     (upper[i] <= most);
        }
    }
    return valid;
}

static bnp_status count_rows(bnp_observations *self, const bnp_data *data)
{
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->group_rows, data->n_groups));
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->cell_starts, data->n_groups + 1));
    self->n_groups = data->n_groups;
    bool valid = data->n_groups > 0;
    size_t entry = 0;
    for (size_t group = 0; group < data->n_groups; group++) {
        valid &= data->group_sizes[group] > 0;
        for (size_t i = 0; i < data->group_sizes[group]; i++, entry++) {
            const double count = count_of(data, entry);
            valid &= count >= 1 && count == floor(count);
            self->group_rows[group] += count;
        }
        self->cell_starts[group + 1] = entry;
        self->all_rows += self->group_rows[group];
    }
    valid &=
        entry <= INT32_MAX && self->all_rows <= (data->by_cells ? most_rows_by_cells : INT32_MAX);
    return valid ? BNP_OK : BNP_ERROR_DATA;
}

static bnp_status copy_edges(bnp_observations *self, const bnp_data *data)
{
    const size_t n_edges = bnp_padded(data->n_edges + 2);
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->edges, n_edges + 1));
    self->grid = (bnp_grid){self->edges, n_edges, data->n_edges};
    self->edges[0] = -BNP_LARGEST_VALUE;
    for (size_t i = 0; i < n_edges; i++) {
        self->edges[i + 1] = i < data->n_edges ? data->edges[i] : BNP_LARGEST_VALUE;
        BNP_ENSURE(i >= data->n_edges ||
                       (self->edges[i] < data->edges[i] && data->edges[i] < BNP_LARGEST_VALUE),
                   BNP_ERROR_DATA);
    }
    return n_edges <= INT32_MAX ? BNP_OK : BNP_ERROR_DATA;
}

static bnp_status make_cells(bnp_observations *self, const bnp_data *data)
{
    const size_t n_cells = self->cell_starts[self->n_groups];
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->cells, n_cells));
    for (size_t i = 0; i < n_cells; i++) {
        const double past_lower = nextafter(lower_of(data, i), INFINITY);
        const size_t first = bnp_lower_bound(data->edges, data->n_edges, 1, past_lower);
        const size_t end = 1 + bnp_lower_bound(data->edges, data->n_edges, 1, upper_of(data, i));
        self->cells[i] = (bnp_cell){.first = (uint32_t)first,
                                    .end = (uint32_t)(end > first ? end : first + 1),
                                    .all_rows = count_of(data, i)};
    }
    return BNP_OK;
}

size_t bnp_observations_rows(const bnp_observations *self, size_t group, unsigned halvings)
{
    const size_t all = (size_t)self->group_rows[group];
    const size_t fewest = bnp_min_size(all, FEWEST_ROWS_PER_GROUP);
    return all >> halvings > fewest ? all >> halvings : fewest;
}

static unsigned halvings_down_to(const bnp_observations *self, double rows)
{
    unsigned halvings = 0;
    while (ldexp(self->all_rows, -(int)halvings) >
           rows + FEWEST_ROWS_PER_GROUP * (double)self->n_groups) {
        halvings++;
    }
    return halvings;
}

/* Takes evenly spaced rows from a sequence of counts. */
typedef struct {
    double all, wanted, offset;
    double passed, taken;
} thinning;

static thinning start_thinning(const bnp_observations *self, size_t group, unsigned halvings,
                               bnp_rng *rng)
{
    const double wanted = (double)bnp_observations_rows(self, group, halvings);
    const double all = self->group_rows[group];
    return (thinning){
        .all = all, .wanted = wanted, .offset = wanted < all ? bnp_rng_uniform(rng) : 0};
}

static double take(thinning *state, double count)
{
    const double before = state->taken;
    state->passed += count;
    const double reached = floor(state->passed * (state->wanted / state->all) + state->offset);
    state->taken = state->passed == state->all ? state->wanted : fmin(reached, state->wanted);
    return state->taken - before;
}

double bnp_value_within(double lower, double upper, bnp_rng *rng)
{
    const double low = lower > -BNP_LARGEST_VALUE ? lower : fmin(upper, 0) - 1;
    const double high = upper < BNP_LARGEST_VALUE ? upper : fmax(lower, 0) + 1;
    return low + (high - low) * bnp_rng_uniform(rng);
}

static void set_row(bnp_observations *self, const bnp_data *data, size_t entry, size_t row,
                    bnp_rng *rng, const bnp_partition *partition)
{
    const size_t size = partition->kernel->dimension * partition->stride;
    self->entries[row] = (uint32_t)entry;
    for (size_t i = entry, at = row; at < size;
         i += stride_of(self, data), at += partition->stride) {
        if (self->ends == NULL) {
            self->values[at] = data->lower[i];
            continue;
        }
        const double lower = data->by_cells ? self->edges[self->cells[i].first] : lower_of(data, i);
        const double upper = data->by_cells ? self->edges[self->cells[i].end] : upper_of(data, i);
        self->ends[at] = lower;
        self->ends[size + at] = upper;
        self->widest = fmax(self->widest, upper - lower);
        self->values[at] = bnp_value_within(lower, upper, rng);
    }
}

/* In random order, so that the first rows of a group are a fair subsample. */
static void spread_group(bnp_observations *self, const bnp_data *data, size_t group, bnp_rng *rng,
                         const bnp_partition *partition)
{
    const size_t first = partition->groups[group].first_row;
    thinning state = start_thinning(self, group, self->row_halvings, rng);
    bnp_random_permutation(rng, first, (size_t)state.wanted, self->places + first);
    size_t origin = first;
    for (size_t entry = self->cell_starts[group]; entry < self->cell_starts[group + 1]; entry++) {
        for (size_t left = (size_t)take(&state, count_of(data, entry)); left > 0; left--) {
            set_row(self, data, entry, self->places[origin++], rng, partition);
        }
    }
}

static bnp_status init_partition(const bnp_observations *self, const bnp_kernel *kernel,
                                 bnp_partition *partition)
{
    size_t *sizes = NULL;
    BNP_TRY(BNP_ALLOCATE(sizes, self->n_groups));
    for (size_t group = 0; group < self->n_groups; group++) {
        sizes[group] = bnp_observations_rows(self, group, self->row_halvings);
    }
    const bnp_status status = bnp_partition_init(partition, kernel, self->n_groups, sizes);
    bnp_memory_free(sizes);
    return status;
}

static bnp_status copy_rows(bnp_observations *self, const bnp_data *data, bnp_rng *rng,
                            bnp_partition *partition)
{
    partition->stride = partition->n_rows + BNP_PADDING;
    const size_t size = partition->kernel->dimension * partition->stride;
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->places, partition->n_rows));
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->entries, partition->n_rows));
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->values,
                            partition->kernel->dimension * partition->stride));
    if (data->upper != NULL || data->by_cells) {
        BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->ends, 2 * size));
        self->lower = self->ends;
        self->upper = self->ends + size;
    }
    for (size_t group = 0; group < self->n_groups; group++) {
        spread_group(self, data, group, rng, partition);
    }
    partition->values = self->values;
    return BNP_OK;
}

static bnp_status borrow_rows(bnp_observations *self, const bnp_data *data, bnp_rng *rng,
                              bnp_partition *partition)
{
    partition->stride = data->borrowed_stride;
    partition->values = data->lower;
    if (data->upper == NULL) {
        return BNP_OK;
    }
    const size_t size = partition->kernel->dimension * partition->stride;
    BNP_TRY(BNP_ALLOCATE_IN(&self->arena, self->values, size));
    self->lower = data->lower;
    self->upper = data->upper;
    for (size_t start = 0; start < size; start += partition->stride) {
        for (size_t at = start; at < start + partition->n_rows; at++) {
            self->widest = fmax(self->widest, self->upper[at] - self->lower[at]);
            self->values[at] = bnp_value_within(self->lower[at], self->upper[at], rng);
        }
    }
    partition->values = self->values;
    return BNP_OK;
}

bnp_status bnp_data_check_sizes(const bnp_data *data)
{
    BNP_REQUIRE(data->group_sizes && data->lower && bnp_is_array(data->edges, data->n_edges));
    bool valid = data->n_groups <= INT32_MAX && bnp_is_array(data->lower, data->borrowed_stride);
    for (size_t group = 0, room = INT32_MAX; valid && group < data->n_groups; group++) {
        valid = data->group_sizes[group] <= room;
        room -= data->group_sizes[group];
    }
    return valid ? BNP_OK : BNP_ERROR_DATA;
}

bnp_status bnp_observations_init(bnp_observations *self, const bnp_data *data,
                                 const bnp_kernel *kernel, bnp_rng *rng, bnp_partition *partition)
{
    BNP_TRY(count_rows(self, data));
    BNP_ENSURE(ends_are_valid(self, data, kernel), BNP_ERROR_DATA);
    if (data->n_edges > 0 || data->by_cells) {
        BNP_REQUIRE(kernel->intervals != NULL);
        BNP_TRY(copy_edges(self, data));
    }
    if (data->by_cells) {
        BNP_TRY(make_cells(self, data));
        self->row_halvings = halvings_down_to(self, CELLS_FROM_ROWS);
    }
    self->halvings = halvings_down_to(self, FIRST_ROWS);
    BNP_TRY(init_partition(self, kernel, partition));
    return (data->borrowed_stride > 0 ? borrow_rows : copy_rows)(self, data, rng, partition);
}

void bnp_observations_grow(bnp_observations *self, bnp_rng *rng)
{
    self->in_cells = self->cells != NULL && self->halvings <= self->row_halvings;
    self->halvings -= self->halvings > 0;
    for (size_t group = 0; self->in_cells && group < self->n_groups; group++) {
        thinning state = start_thinning(self, group, self->halvings, rng);
        for (size_t i = self->cell_starts[group]; i < self->cell_starts[group + 1]; i++) {
            self->cells[i].rows = take(&state, self->cells[i].all_rows);
        }
    }
}

static void move_columns(const bnp_observations *self, const bnp_partition *partition,
                         const bnp_row_order *order, double *columns, size_t n_columns)
{
    for (double *column = columns; n_columns-- > 0; column += partition->stride) {
        for (size_t row = 0; row < partition->n_rows; row++) {
            order->spare[order->places[row]] = column[self->places[row]];
        }
        memcpy(column, order->spare, partition->n_rows * sizeof *column);
    }
}

static void take_ends_of_cells(bnp_observations *self, const bnp_partition *partition)
{
    self->widest = 0;
    for (size_t row = 0; row < partition->n_rows; row++) {
        const bnp_cell *cell = &self->cells[self->entries[row]];
        const double lower = self->ends[row] = self->edges[cell->first];
        const double upper = self->ends[partition->stride + row] = self->edges[cell->end];
        self->widest = fmax(self->widest, upper - lower);
        self->values[row] = fmax(lower, fmin(self->values[row], upper));
    }
}

void bnp_observations_reorder(bnp_observations *self, const bnp_partition *partition,
                              const bnp_row_order *order)
{
    const bnp_kernel *kernel = partition->kernel;
    move_columns(self, partition, order, self->values, kernel->dimension);
    if (self->lower != NULL) {
        move_columns(self, partition, order, self->ends, 2 * kernel->dimension);
    }
    for (size_t row = 0; row < partition->n_rows; row++) {
        self->places[row] = order->places[row];
        self->entries[order->places[row]] = order->entries[row];
    }
    if (self->cells != NULL) {
        take_ends_of_cells(self, partition);
    }
}
