/* The C interface of bnpfast.
 *
 * Nothing here prints, exits or keeps global state. One object must not be used by two threads at
 * once; different objects may. Arrays are row-major, and are copied if they are needed after the
 * call that received them. */
#ifndef BNPFAST_H
#define BNPFAST_H

#include "bnpfast/clustering.h"
#include "bnpfast/common.h"
#include "bnpfast/hazard.h"
#include "bnpfast/mixture.h"
#include "bnpfast/prior.h"
#include "bnpfast/summaries.h"

#endif
