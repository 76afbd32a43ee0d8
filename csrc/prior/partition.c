/* Exact draws of the partition, by giving the rows arrival times.
 *
 * Let a group's rows arrive as a Poisson process whose rate is the sum of its two random measures.
 * They are then independent draws from the normalised sum, and the latent u of mixture/urns/law.h
 * is the time of the last. Integrating the measures out leaves the urn weights as hazards: an urn
 * that has been open for r - tilt adds to cluster j at rate (n_j - sigma) / r, and starts a cluster
 * at rate mass z_a r^(sigma - 1). Both invert in closed form, so nothing is truncated or rejected.
 * The groups take turns, and a turn opens the group's own urn and the shared one.
 *
 * Under the hierarchy, this is the Chinese restaurant franchise: a row copies an earlier row of its
 * group or opens a table, and only the tables draw from the one urn. */
#include "base/memory.h"
#include "base/parameter.h"
#include "base/special.h"
#include "prior/logs.h"
#include "random/variates.h"

typedef struct {
    double log_mass;      /* mass z_a */
    double log_time_open; /* before this turn */
    /* The label of each cluster from the front, and of each row that joined one from the back. */
    int32_t *members;
    size_t capacity, n_clusters, n_joiners;
} urn;

/* An urn during a turn. Its events are timed by log(r / r at the start), or by log r if r starts at
 * 0. Small sigma or mass spreads u over more orders of magnitude than a double has. */
typedef struct {
    urn *urn;
    double log_start;
    double hazard; /* of new clusters, integrated up to the next */
    double next_cluster, next_row;
    double log_wait; /* from the start of the turn to the next row, in the units of u */
} open_urn;

typedef struct {
    bnp_prior_measures measures;
    bnp_rng rng;
    urn *urns; /* the groups' own, then the shared one */
    int32_t *members;
    size_t n_groups;
    int32_t n_clusters;
} simulation;

static void schedule_cluster(simulation *self, open_urn *open)
{
    const double sigma = self->measures.sigma;
    open->hazard -= bnp_random_log_uniform(&self->rng);
    const double log_hazard = log(open->hazard) - open->urn->log_mass;
    if (sigma == 0) {
        open->next_cluster = exp(log_hazard);
    } else if (isinf(open->log_start)) {
        open->next_cluster = (log(sigma) + log_hazard) / sigma;
    } else {
        open->next_cluster =
            bnp_log1p_exp(log(sigma) + log_hazard - sigma * open->log_start) / sigma;
    }
}

static double joining_weight(const simulation *self, const urn *from)
{
    return (double)from->n_joiners + (1 - self->measures.sigma) * (double)from->n_clusters;
}

static void schedule_row(simulation *self, open_urn *open, double now)
{
    const double weight = joining_weight(self, open->urn);
    const double join = weight > 0 ? now - bnp_random_log_uniform(&self->rng) / weight : INFINITY;
    open->next_row = join < open->next_cluster ? join : open->next_cluster;
    open->log_wait =
        isinf(open->log_start) ? open->next_row : open->log_start + bnp_log_expm1(open->next_row);
}

static open_urn open_for_turn(simulation *self, urn *closed)
{
    const double log_time = closed->log_time_open;
    open_urn open = {.urn = closed,
                     .log_start = self->measures.tilted ? bnp_log1p_exp(log_time) : log_time};
    schedule_cluster(self, &open);
    schedule_row(self, &open, 0);
    return open;
}

/* A cluster's weight is 1 - sigma, and 1 for each row that joined it. */
static int32_t join_cluster(simulation *self, urn *from)
{
    const bool by_row =
        bnp_rng_uniform(&self->rng) * joining_weight(self, from) < (double)from->n_joiners;
    const size_t index = by_row ? from->capacity - 1 - bnp_rng_index(&self->rng, from->n_joiners)
                                : bnp_rng_index(&self->rng, from->n_clusters);
    from->n_joiners++;
    return from->members[from->capacity - from->n_joiners] = from->members[index];
}

static int32_t take_row(simulation *self, open_urn *open)
{
    urn *from = open->urn;
    int32_t label;
    if (from->n_clusters > 0 && open->next_row < open->next_cluster) {
        label = join_cluster(self, from);
    } else {
        label = from->members[from->n_clusters++] = self->n_clusters++;
        schedule_cluster(self, open);
    }
    schedule_row(self, open, open->next_row);
    return label;
}

static void add_time(urn *closed, double log_time)
{
    const double log_before = closed->log_time_open;
    closed->log_time_open = isinf(log_before) ? log_time : bnp_log_add(log_before, log_time);
}

static void take_turn(simulation *self, size_t group, size_t n_rows, int32_t *labels)
{
    if (n_rows == 0) {
        return;
    }
    open_urn own = open_for_turn(self, &self->urns[group]);
    open_urn shared = open_for_turn(self, &self->urns[self->n_groups]);
    double log_time = 0;
    for (size_t row = 0; row < n_rows; row++) {
        open_urn *first = own.log_wait < shared.log_wait ? &own : &shared;
        log_time = first->log_wait;
        labels[row] = take_row(self, first);
    }
    add_time(own.urn, log_time);
    add_time(shared.urn, log_time);
}

/* A group's rows are first[n_first] and then labels[n_rows], which this fills. */
static void seat_rows(simulation *self, open_urn *top, const int32_t *first, size_t n_first,
                      size_t n_rows, int32_t *labels)
{
    for (size_t seated = n_first; seated < n_first + n_rows; seated++) {
        const double all = self->measures.concentration + (double)seated;
        if (bnp_rng_uniform(&self->rng) * all < (double)seated) {
            const size_t copied = bnp_rng_index(&self->rng, seated);
            labels[seated - n_first] = copied < n_first ? first[copied] : labels[copied - n_first];
        } else {
            labels[seated - n_first] = take_row(self, top);
        }
    }
}

static bnp_status make_urns(simulation *self, const bnp_prior_design *design, size_t all_rows)
{
    BNP_TRY(BNP_ALLOCATE(self->urns, self->n_groups + 1));
    BNP_TRY(BNP_ALLOCATE(self->members, 2 * all_rows));
    int32_t *members = self->members;
    for (size_t i = 0; i <= self->n_groups; i++) {
        const bool is_own = i < self->n_groups;
        const double z = self->measures.z;
        self->urns[i] = (urn){
            .log_mass = log(self->measures.mass) + log(is_own ? z : 1 - z),
            .log_time_open = -INFINITY,
            .members = members,
            .capacity = is_own ? design->group_sizes[i] + design->n_later : all_rows,
        };
        members += self->urns[i].capacity;
    }
    return BNP_OK;
}

static bnp_status count_clusters(const bnp_prior_design *design, bnp_prior_partition *partition)
{
    struct {
        uint32_t n_groups, last_group;
    } *seen = NULL;
    BNP_TRY(BNP_ALLOCATE(seen, partition->n_clusters));
    const int32_t *label = partition->labels;
    partition->n_shared = 0;
    for (uint32_t group = 0; group < design->n_groups; group++) {
        partition->group_clusters[group] = 0;
        for (const int32_t *end = label + design->group_sizes[group]; label < end; label++) {
            if (seen[*label].n_groups == 0 || seen[*label].last_group != group) {
                seen[*label].last_group = group;
                partition->group_clusters[group]++;
                partition->n_shared += ++seen[*label].n_groups == 2;
            }
        }
    }
    bnp_memory_free(seen);
    return BNP_OK;
}

static bnp_status take_turns(simulation *self, const bnp_prior_design *design,
                             bnp_prior_partition *partition)
{
    int32_t *labels = partition->labels;
    for (size_t group = 0; group < self->n_groups; labels += design->group_sizes[group++]) {
        take_turn(self, group, design->group_sizes[group], labels);
    }
    partition->n_clusters = (size_t)self->n_clusters;
    for (size_t group = 0; group < self->n_groups; group++) {
        take_turn(self, group, design->n_later, labels + group * design->n_later);
    }
    return count_clusters(design, partition);
}

static bnp_status seat_groups(simulation *self, const bnp_prior_design *design,
                              bnp_prior_partition *partition)
{
    const size_t *sizes = design->group_sizes;
    open_urn top = open_for_turn(self, &self->urns[self->n_groups]);
    int32_t *labels = partition->labels;
    for (size_t group = 0; group < self->n_groups; labels += sizes[group++]) {
        seat_rows(self, &top, labels, 0, sizes[group], labels);
    }
    partition->n_clusters = (size_t)self->n_clusters;
    const int32_t *first = partition->labels;
    for (size_t group = 0; group < self->n_groups; first += sizes[group++]) {
        seat_rows(self, &top, first, sizes[group], design->n_later,
                  labels + group * design->n_later);
    }
    return count_clusters(design, partition);
}

static bool sharing_is_valid(const bnp_prior_measures *measures)
{
    if (measures->sharing == BNP_HIERARCHY) {
        return measures->z == 0 && bnp_is_positive(measures->concentration);
    }
    return measures->sharing == BNP_URNS && measures->z >= 0 && measures->z <= 1;
}

static bool measures_are_valid(const bnp_prior_measures *measures)
{
    const double sigma = measures->sigma;
    return sharing_is_valid(measures) && bnp_is_positive(measures->mass) && sigma < 1 &&
           (bnp_is_positive(sigma) || (sigma == 0 && measures->tilted));
}

bnp_status bnp_prior_draw_partition(const bnp_prior_measures *measures,
                                    const bnp_prior_design *design, bnp_prior_partition *partition)
{
    BNP_REQUIRE(measures && design && bnp_is_array(design->group_sizes, design->n_groups) &&
                partition && partition->labels && partition->group_clusters);
    BNP_ENSURE(measures_are_valid(measures), BNP_ERROR_MODEL);
    double all_rows = 0;
    for (size_t group = 0; group < design->n_groups; group++) {
        all_rows += (double)design->group_sizes[group] + (double)design->n_later;
    }
    BNP_REQUIRE(all_rows >= 1 && all_rows <= INT32_MAX && design->n_groups <= INT32_MAX);
    simulation self = {.measures = *measures, .n_groups = design->n_groups};
    bnp_rng_seed(&self.rng, design->seed, 0);
    bnp_status status = make_urns(&self, design, (size_t)all_rows);
    if (status == BNP_OK) {
        status = measures->sharing == BNP_HIERARCHY ? seat_groups(&self, design, partition)
                                                    : take_turns(&self, design, partition);
    }
    bnp_memory_free(self.urns);
    bnp_memory_free(self.members);
    return status;
}
