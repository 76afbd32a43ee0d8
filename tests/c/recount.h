/* Checks all that a chain caches against a fresh count from its labels or cell counts. */
#pragma once

#include "mixture/urns/urns.h"

/* Holds after every move. */
void check_caches(const bnp_chain *chain);

/* Holds whenever rows are about to be reassigned under the urns. */
void check_urn_weights(const bnp_urns *urns);

/* Holds after a whole sweep: those above, and the jumps, the atoms, their versions and the rows. */
void check_swept_state(const bnp_chain *chain);
