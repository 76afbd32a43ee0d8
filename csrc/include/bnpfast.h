/* The C interface of bnpfast.
 *
 * Nothing here prints, exits, aborts or keeps global state. One object must not be used by two
 * threads at once; different objects may. Arrays are row-major, and are copied if they are needed
 * after the call that received them.
 *
 * A NULL that no comment allows, or a length that no array could have, gets a status. Calls that
 * return none ignore it. A length that is merely longer than its array cannot be detected. */
#ifndef BNPFAST_H
#define BNPFAST_H

/* The shared library is built with everything else hidden. */
#ifdef BNP_BUILDING_LIBRARY
#pragma GCC visibility push(default)
#endif

#include "bnpfast/clustering.h"
#include "bnpfast/common.h"
#include "bnpfast/defaults.h"
#include "bnpfast/draws.h"
#include "bnpfast/hazard.h"
#include "bnpfast/mixture.h"
#include "bnpfast/prior.h"
#include "bnpfast/regression.h"
#include "bnpfast/summaries.h"
#include "bnpfast/version.h"

#ifdef BNP_BUILDING_LIBRARY
#pragma GCC visibility pop
#endif

#endif
