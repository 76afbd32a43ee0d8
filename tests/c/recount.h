/* Checks all that a chain caches against a fresh count from its labels or holdings. */
#ifndef TESTS_RECOUNT_H
#define TESTS_RECOUNT_H

#include "mixture/chain.h"

/* Holds after every move. */
void check_caches(const bnp_chain *chain);

/* Holds after a whole sweep: the above, and the urn weights, the jumps, the atoms and the rows. */
void check_swept_state(const bnp_chain *chain);

#endif
