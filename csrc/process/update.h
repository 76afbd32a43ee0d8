/* Updates of the latents and of the process's parameters, given the partition. */
#ifndef BNP_PROCESS_UPDATE_H
#define BNP_PROCESS_UPDATE_H

#include "process/change.h"

/* Leaves the law in urns.h invariant, and ends with fresh urn weights. `cluster_sizes` is
 * [occupancy->all_clusters], and `change` is scratch space. */
void bnp_urns_update(bnp_urns *urns, const bnp_occupancy *occupancy, const double *cluster_sizes,
                     bnp_change *change, bnp_rng *rng);

#endif
