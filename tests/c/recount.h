/* Checks all that a chain caches against a fresh count from its labels or cell counts. */
#pragma once

#include "mixture/urns/urns.h"

/* Holds after every move. */
void check_caches(const bnp_chain *chain);

/* Holds whenever rows are about to be reassigned. */
void check_urn_weights(const bnp_urns *urns);

/* Holds after a whole sweep: both of the above, and the jumps, the atoms and the rows. */
void check_swept_state(const bnp_chain *chain);
