/* By cells: now and then draws every row's exact value, so that the rest of the sweep has the
 * parts' full statistics, and can integrate the atoms out as it does by rows. */
#include "mixture/hierarchy/hierarchy.h"

/* Whatever the setting, which may date from a small part of the sample. */
static const size_t most_rows = 4000000;

static void tally_values(bnp_partition *partition, size_t group, const void *context)
{
    (void)partition;
    bnp_chain *chain = *(bnp_chain *const *)context;
    const size_t *starts = chain->scratch.cell_count_starts;
    for (size_t i = starts[group]; i < starts[group + 1]; i++) {
        const bnp_cell_count *item = &chain->cell_counts.items[i];
        bnp_chain_tally_imputed(chain, item, bnp_hierarchy_version(chain, group, item->slot));
        chain->work += 60 * item->rows;
    }
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    const bool imputes = bnp_rng_uniform(&chain->rng) < *settings &&
                         bnp_partition_rows_in_use(&chain->partition) <= most_rows;
    bnp_hierarchy_of(chain)->has_imputed = imputes;
    return imputes ? bnp_partition_recount_by(&chain->partition, tally_values, (const void *)&chain)
                   : BNP_OK;
}

static bool applies(const bnp_chain *chain)
{
    return !bnp_chain_is_by_rows(chain);
}

static void plan(bnp_workload load, double *settings)
{
    *settings = fmin(0.5, 400 * load.n_groups / load.rows);
}

const bnp_move bnp_hierarchy_impute = {applies, run, false, {"imputations"}, .plan = plan};
