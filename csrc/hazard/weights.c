/* Updates what weighs the subjects: the coefficients, and the imputed shares of intervals.
 *
 * The proposal is reversible under the likelihood of the explicit atoms alone. The other atoms, and
 * the persistence of the empty ones, then accept or reject it, and rarely do the latter. */
#include <string.h>

#include "hazard/chain.h"
#include "random/variates.h"

static bnp_status start_cause(bnp_hazard_chain *cause)
{
    const bnp_hazard_target *target = cause->target;
    bnp_subject_weights *weights = &cause->weights;
    const size_t count = target->covariates.count;
    BNP_TRY(BNP_ALLOCATE_IN(&cause->arena, weights->coefficients, 2 * count + 1));
    weights->old_coefficients = weights->coefficients + count;
    for (size_t j = 0; j < count; j++) {
        weights->coefficients[j] = target->covariates.start[j];
    }
    BNP_TRY(BNP_ALLOCATE_IN(&cause->arena, weights->risks, bnp_padded(target->n_subjects)));
    BNP_TRY(BNP_ALLOCATE_IN(&cause->arena, weights->before, target->n_subjects));
    BNP_TRY(BNP_ALLOCATE_IN(&cause->arena, weights->within, target->n_shares + 1));
    BNP_TRY(BNP_ALLOCATE_IN(&cause->arena, weights->scratch, 2 * bnp_padded(target->n_slots)));
    cause->exposures = &weights->exposures;
    return bnp_hazard_set_risks(cause) ? BNP_OK : BNP_ERROR_DATA;
}

bnp_status bnp_hazard_start_weights(bnp_hazard_chain *chain)
{
    if (bnp_has_weights(chain->target)) {
        const size_t length = bnp_padded(chain->target->n_shares + 1);
        BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, chain->weights.shares, 2 * length));
        chain->weights.old_shares = chain->weights.shares + length;
        for (size_t i = 0; i < length; i++) {
            chain->weights.shares[i] = 0.5;
        }
        BNP_FOR_EACH_CAUSE (cause, chain) {
            BNP_TRY(start_cause(cause));
        }
    }
    return bnp_hazard_apply_weights(chain);
}

bnp_status bnp_hazard_apply_weights(bnp_hazard_chain *chain)
{
    BNP_FOR_EACH_CAUSE (cause, chain) {
        if (bnp_has_weights(cause->target)) {
            BNP_TRY(bnp_exposures_build(&cause->weights.exposures, cause->target,
                                        cause->weights.risks, chain->weights.shares,
                                        &cause->arena));
        }
        bnp_hazard_refresh_groups(cause);
        for (size_t j = 0; j < cause->atoms.count; j++) {
            bnp_hazard_locate(cause, &cause->atoms.items[j]);
        }
    }
    return BNP_OK;
}

/* A cumulative hazard is linear in the clock between the ends of boxes. This notes where its slope
 * and its intercept change along each of a group's lists. */
static void add_kinks(const bnp_time_list *lists, bnp_box box, bnp_layer layer, double *slopes,
                      double *intercepts)
{
    for (const bnp_time_list *list = lists; list < lists + BNP_LISTS; list++) {
        const bnp_range inside =
            bnp_time_index_find(&list->index, list->times, list->size, box.start, box.end);
        if (inside.first < inside.end) {
            slopes[list->offset + inside.first] += layer.level;
            intercepts[list->offset + inside.first] -= layer.level * layer.start;
            slopes[list->offset + inside.end] -= layer.level;
            intercepts[list->offset + inside.end] += layer.level * layer.end;
        } else {
            intercepts[list->offset + inside.end] += layer.level * (layer.end - layer.start);
        }
    }
}

/* `within` is the group's. */
static void read_list(const bnp_hazard_chain *cause, size_t group, int kind, double *within)
{
    const bnp_hazard_target *target = cause->target;
    const bnp_time_list *list = &target->lists[group][kind];
    const double *slopes = cause->weights.scratch + list->offset;
    const double *intercepts = slopes + cause->target->n_slots;
    double *before = cause->weights.before;
    double slope = 0;
    double intercept = 0;
    for (size_t i = 0, step = 0; i < list->size; i++) {
        while (target->has_trends && target->trend_scale.knots[step + 1] < list->times[i]) {
            step++;
        }
        slope += slopes[i];
        intercept += intercepts[i];
        const double hazard =
            intercept + slope * bnp_hazard_read(cause, group, (bnp_moment){list->times[i], step});
        const size_t subject = bnp_subject_at(list, i);
        if (kind == BNP_LIST_UPPERS) {
            within[i] = hazard;
        } else if (kind == BNP_LIST_ENTRIES) {
            before[subject] -= hazard;
        } else {
            before[subject] = hazard;
        }
        if (kind == BNP_LIST_LOWERS) {
            within[subject - list->first_subject] -= hazard;
        }
    }
}

/* Each subject's cumulative hazard from the explicit atoms, before its interval and within it. */
static void sum_hazards(bnp_hazard_chain *cause)
{
    const bnp_hazard_target *target = cause->target;
    double *slopes = memset(cause->weights.scratch, 0, 2 * target->n_slots * sizeof(double));
    for (size_t j = 0; j < cause->atoms.count; j++) {
        const bnp_hazard_atom *atom = &cause->atoms.items[j];
        for (size_t i = 0; i < bnp_hazard_n_parts(cause, atom); i++) {
            const size_t group = bnp_measure_first_group(atom->measure) + i;
            /* Where nobody is at risk, a level may be so vast as to drown the others. */
            if (bnp_hazard_parts_of(cause, atom)[i].exposure > BNP_LEAST_EXPOSURE) {
                add_kinks(target->lists[group], atom->box, bnp_hazard_layer(cause, atom, group),
                          slopes, slopes + target->n_slots);
            }
        }
    }
    double *within = cause->weights.within;
    for (size_t group = 0; group < target->n_groups; group++) {
        for (int kind = 0; kind < BNP_LISTS; kind++) {
            read_list(cause, group, kind, within);
        }
        within += target->lists[group][BNP_LIST_UPPERS].size;
    }
}

/* Each share is exponential, cut off at 1, with the rate of all causes within its interval. */
static void impute_shares(bnp_hazard_chain *chain)
{
    const size_t n = chain->target->n_shares;
    double *rates = memset(chain->weights.scratch, 0, bnp_padded(n) * sizeof(double));
    BNP_FOR_EACH_CAUSE (cause, chain) {
        for (size_t group = 0, k = 0; group < cause->target->n_groups; group++) {
            const bnp_time_list *uppers = &cause->target->lists[group][BNP_LIST_UPPERS];
            for (size_t i = 0; i < uppers->size; i++, k++) {
                rates[k] +=
                    cause->weights.risks[uppers->first_subject + i] * cause->weights.within[k];
            }
        }
    }
    double *shares = chain->weights.shares;
    for (size_t i = 0; i < bnp_padded(n); i++) {
        rates[i] = bnp_clamp(rates[i], 1e-7, 1e100); /* below that, the law is uniform */
        shares[i] = -rates[i];
    }
    chain->simd->exp(shares, n);
    for (size_t i = 0; i < n; i++) {
        shares[i] = 1 - bnp_rng_uniform(&chain->rng) * (1 - shares[i]);
    }
    chain->simd->log(shares, n);
    for (size_t i = 0; i < n; i++) {
        shares[i] = bnp_clamp(-shares[i] / rates[i], 0, 1);
    }
}

static void move_coefficients(bnp_hazard_chain *cause, const double *shares)
{
    const bnp_hazard_target *target = cause->target;
    double *hazards =
        memcpy(cause->weights.scratch, cause->weights.before, target->n_subjects * sizeof(double));
    for (size_t group = 0, k = 0; group < target->n_groups; group++) {
        const bnp_time_list *uppers = &target->lists[group][BNP_LIST_UPPERS];
        for (size_t i = 0; i < uppers->size; i++, k++) {
            hazards[uppers->first_subject + i] += shares[k] * cause->weights.within[k];
        }
    }
    bnp_hazard_update_coefficients(cause, hazards);
}

static double persistence_term(bnp_hazard_chain *chain)
{
    double sum = 0;
    BNP_FOR_EACH_CAUSE (cause, chain) {
        sum -= bnp_hazard_hidden_term(cause);
        for (size_t j = 0; j < cause->atoms.count; j++) {
            const bnp_hazard_atom *atom = &cause->atoms.items[j];
            sum += atom->n_events > 0 ? 0 : log(-expm1(-bnp_hazard_slack(cause, atom)));
        }
    }
    return sum;
}

/* An update takes passes over the subjects, so with many it waits for several sweeps. Shares alone
 * matter little. */
static size_t period(const bnp_hazard_target *target)
{
    const size_t count = target->covariates.count;
    return (count > 0 ? 1 : 4) + target->n_subjects * (count + 8) / 100000;
}

/* Two reversible steps make one if their order is random. */
static void propose(bnp_hazard_chain *chain)
{
    const size_t count = chain->target->covariates.count;
    const bool imputes_first = bnp_rng_coin(&chain->rng);
    memcpy(chain->weights.old_shares, chain->weights.shares,
           chain->target->n_shares * sizeof(double));
    BNP_FOR_EACH_CAUSE (cause, chain) {
        memcpy(cause->weights.old_coefficients, cause->weights.coefficients,
               count * sizeof(double));
        sum_hazards(cause);
        cause->work += 10 * (double)cause->target->n_slots + 200 * (double)cause->parts.count;
    }
    if (imputes_first) {
        impute_shares(chain);
    }
    for (bnp_hazard_chain *cause = chain; count > 0 && cause != NULL; cause = cause->next_cause) {
        move_coefficients(cause, chain->weights.shares);
    }
    if (!imputes_first) {
        impute_shares(chain);
    }
}

bnp_status bnp_hazard_update_weights(bnp_hazard_chain *chain)
{
    const bnp_hazard_target *target = chain->target;
    if (!bnp_has_weights(target) || chain->sweeps % period(target) != 0) {
        return BNP_OK;
    }
    const double threshold = persistence_term(chain) + bnp_random_log_uniform(&chain->rng);
    propose(chain);
    BNP_TRY(bnp_hazard_apply_weights(chain));
    if (persistence_term(chain) > threshold) {
        return BNP_OK;
    }
    memcpy(chain->weights.shares, chain->weights.old_shares, target->n_shares * sizeof(double));
    BNP_FOR_EACH_CAUSE (cause, chain) {
        memcpy(cause->weights.coefficients, cause->weights.old_coefficients,
               target->covariates.count * sizeof(double));
        bnp_hazard_set_risks(cause);
    }
    return bnp_hazard_apply_weights(chain);
}
