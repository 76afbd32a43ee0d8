/* Marks the persistent atoms of every urn, as mixture/mark.c describes, and decides whether they
 * follow a Hamiltonian trajectory in this sweep, which then wants more of them. */
#include "mixture/urns/urns.h"

enum setting {
    PERSISTENCE, /* the g of the marks; at 0, rows are reassigned one by one */
    TRAJECTORY_CHANCE,
    TRAJECTORY_PERSISTENCE,
};

bnp_status bnp_urns_mark_atoms(bnp_chain *chain, double reach)
{
    const bnp_urns *urns = bnp_urns_of(chain);
    /* More empty atoms than rows would cost more than they save. The rate is bounded through r_0,
     * because g must not depend on anything that moves while the marks are held. */
    const double own_rate =
        bnp_levy_rate(urns->levy, urns->log_z, urns->latents[BNP_SHARED_URN].log_r);
    const double rate = urns->rates[BNP_SHARED_URN] + (double)urns->n_groups * own_rate;
    chain->marking =
        bnp_marking_make(chain->levy.sigma, reach, rate, 100 + (double)chain->partition.n_rows);
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        BNP_TRY(bnp_chain_mark(chain, urn, urns->rates[urn]));
    }
    return BNP_OK;
}

bnp_status bnp_urns_settle(bnp_chain *chain)
{
    const size_t n_groups = chain->partition.n_groups;
    for (int round = 0; round < BNP_SETTLING_ROUNDS; round++) {
        BNP_TRY(bnp_move_run(&bnp_move_split_evenly, chain, &(double){4 * (double)n_groups}));
        BNP_TRY(bnp_chain_run_moves(chain, &bnp_urns_allocate));
        for (size_t urn = 0; urn <= n_groups; urn++) {
            /* No row may open a cluster, which would suit it better than an unsettled one does. */
            bnp_urns_of(chain)->rates[urn] *= 1e-12;
        }
        BNP_TRY(
            bnp_urns_mark_atoms(chain, bnp_chain_settings_of(chain, &bnp_urns_mark)[PERSISTENCE]));
        BNP_TRY(bnp_urns_allocate_rows(chain));
    }
    return bnp_chain_run_moves(chain, &bnp_urns_allocate);
}

static bnp_status run(bnp_chain *chain, const double *settings)
{
    const bool moving = bnp_chain_has_placed_rows(chain) && chain->observations.edges != NULL &&
                        bnp_rng_uniform(&chain->rng) < settings[TRAJECTORY_CHANCE];
    bnp_urn_state_of(chain)->has_trajectory = moving;
    return bnp_urns_mark_atoms(chain, settings[moving ? TRAJECTORY_PERSISTENCE : PERSISTENCE]);
}

static void plan(bnp_workload load, double *settings)
{
    const double by_rows = load.rows < BNP_SMALL_SAMPLE ? 0.15 : 0.25;
    settings[PERSISTENCE] = load.in_cells ? 2 : by_rows;
    settings[TRAJECTORY_CHANCE] = bnp_urns_trajectory_chance(load);
    settings[TRAJECTORY_PERSISTENCE] = 0.4;
}

const bnp_move bnp_urns_mark = {
    .run = run, .names = {"persistence", "trajectories", "trajectory_persistence"}, .plan = plan};
