/* The likelihood of the persistent atoms' rows against a plain sum, and its scores against finite
 * differences. */
#include <math.h>

#include "laws.h"
#include "mixture/urns/urns.h"
#include "scenarios.h"

enum direction {
    ALONG_LOG_WEIGHT,
    ALONG_MEAN,
    ALONG_LOG_PRECISION,
    N_DIRECTIONS,
};

/* A chain just before its rows are reassigned, with some of them in transient clusters. */
static bnp_chain *marked_chain(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    CHECK(bnp_chain_advance(chain, 20, INFINITY, 1, NULL) == BNP_OK);
    CHECK(bnp_urns_mark_atoms(chain, 0.5) == BNP_OK);
    CHECK(bnp_persistent_gather(chain, false) == BNP_OK);
    return chain;
}

static void for_each_chain(scenario setting, void (*check_chain)(bnp_chain *))
{
    setting.process.z = fixed(0.5);
    setting.process.mass = fixed(3);
    setting.base[BASE_SCALE] = fixed(0.5); /* wide atoms, which overlap */
    for (size_t rank = 0; bnp_instruction_set(rank) != NULL; rank++) {
        setting.options.instruction_set = bnp_instruction_set(rank);
        for (int repeat = 0; repeat < 4; repeat++, setting.options.seed++) {
            describe_case("%s, seed %d", bnp_instruction_set(rank), (int)setting.options.seed);
            bnp_chain *chain = marked_chain(&setting);
            check_chain(chain);
            bnp_chain_free(chain);
        }
    }
}

static scenario narrow_cells(void)
{
    scenario setting = make_scenario(3, 60);
    lay_edges(&setting, 0.125);
    setting.by_cells = true;
    return setting;
}

/* The rows that a group expects in an interval, or their density if it is a point. */
static double expected_rows(const bnp_chain *chain, size_t group, double lower, double upper)
{
    const bnp_partition *partition = &chain->partition;
    const size_t urns[] = {BNP_SHARED_URN, bnp_own_urn(group)};
    const double scales[] = {bnp_urns_of(chain)->scales[group], 1};
    double sum = 0;
    for (size_t k = 0; k < LENGTH(urns); k++) {
        BNP_FOR_EACH_CLUSTER (slot, partition, urns[k]) {
            const double *atom = bnp_partition_atom(partition, slot);
            const double low = (lower - atom[ATOM_MEAN]) * sqrt(atom[ATOM_PRECISION]);
            const double high = (upper - atom[ATOM_MEAN]) * sqrt(atom[ATOM_PRECISION]);
            const double log_chance =
                lower == upper ? atom[ATOM_LOG_PEAK] - 0.5 * low * low : log_normal_mass(low, high);
            if (!bnp_partition_is_transient(partition, slot)) {
                sum += scales[k] * partition->clusters[slot].jump * exp(log_chance);
            }
        }
    }
    return sum;
}

static double log_likelihood_of_labels(const bnp_chain *chain, size_t group)
{
    const bnp_partition *partition = &chain->partition;
    const size_t first = partition->groups[group].first_row;
    double sum = 0;
    for (size_t row = first; row < first + partition->occupancy.rows[group]; row++) {
        if (!bnp_partition_is_transient(partition, partition->labels[row])) {
            sum += log(expected_rows(chain, group, partition->values[row], partition->values[row]));
        }
    }
    return sum;
}

static double log_likelihood_of_cell_counts(const bnp_chain *chain, size_t group)
{
    const bnp_observations *observations = &chain->observations;
    const size_t *starts = observations->cell_starts;
    double sum = 0;
    for (size_t i = 0; i < chain->cell_counts.count; i++) {
        const bnp_cell_count *held = &chain->cell_counts.items[i];
        const bnp_cell *cell = &observations->cells[held->cell];
        if (held->cell >= starts[group] && held->cell < starts[group + 1] &&
            !bnp_partition_is_transient(&chain->partition, held->slot)) {
            sum += held->rows * log(expected_rows(chain, group, observations->edges[cell->first],
                                                  observations->edges[cell->end]));
        }
    }
    return sum;
}

static void check_likelihood(bnp_chain *chain)
{
    double sum = 0;
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        sum += chain->observations.in_cells ? log_likelihood_of_cell_counts(chain, group)
                                            : log_likelihood_of_labels(chain, group);
    }
    CHECK_NEAR(bnp_persistent_log_likelihood(chain), sum, 1e-9);
}

TEST(the_persistent_likelihood_is_the_plain_sum_over_its_rows)
{
    scenario by_rows = make_scenario(2, 270); /* more than a tile */
    lay_edges(&by_rows, 0.5);
    for_each_chain(by_rows, check_likelihood);
    for_each_chain(narrow_cells(), check_likelihood);
    for_each_chain(table_scenario(3, 20, 6), check_likelihood);
}

/* Moves one coordinate of an atom or of a group. */
typedef void shifter(bnp_persistent *set, size_t index, double distance);

static void shift_atom(bnp_persistent *set, size_t index, double distance)
{
    const size_t j = index / N_DIRECTIONS;
    double shifts[N_DIRECTIONS] = {0};
    shifts[index % N_DIRECTIONS] = distance;
    double *atom = set->atoms + j * N_ATOM_PARAMETERS;
    set->weights[j].value *= exp(shifts[ALONG_LOG_WEIGHT]);
    set_normal_atom(atom[ATOM_MEAN] + shifts[ALONG_MEAN],
                    atom[ATOM_PRECISION] * exp(shifts[ALONG_LOG_PRECISION]), atom);
}

static void shift_group(bnp_persistent *set, size_t group, double distance)
{
    set->groups[group].scale *= exp(distance);
}

static void check_slope(bnp_chain *chain, shifter *shift, size_t index, double score)
{
    const double step = 1e-5;
    bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    shift(set, index, step);
    const double above = bnp_persistent_log_likelihood(chain);
    shift(set, index, -2 * step);
    const double below = bnp_persistent_log_likelihood(chain);
    shift(set, index, step);
    CHECK_NEAR(score, (above - below) / (2 * step), 1e-5);
}

static void check_scores(bnp_chain *chain)
{
    const bnp_persistent *set = &bnp_urn_state_of(chain)->persistent;
    bnp_persistent_score(chain);
    for (size_t index = 0; index < set->n_atoms * N_DIRECTIONS; index++) {
        check_slope(chain, shift_atom, index, set->scores[index]);
    }
    for (size_t group = 0; group < chain->partition.n_groups; group++) {
        check_slope(chain, shift_group, group, set->groups[group].score);
    }
}

TEST(scores_of_narrow_cells_are_the_slopes_of_the_likelihood)
{
    for_each_chain(narrow_cells(), check_scores);
}

TEST(scores_of_wide_cells_are_the_slopes_of_the_likelihood)
{
    for_each_chain(table_scenario(3, 20, 6), check_scores);
}
