/* Whether a family can compute with a record that came from outside, or after an overflow. */
#pragma once

#include "base/parameter.h"
#include "kernels/kernel.h"

/* A more extreme number could overflow when squared, and hang a rejection sampler. */
#define BNP_LARGEST_IN_RECORD 1e150

static inline bool bnp_base_is_sound(const bnp_kernel *kernel, const double *base)
{
    return bnp_are_within(base, kernel->base_size, BNP_LARGEST_IN_RECORD) &&
           kernel->base_is_valid(kernel, base);
}

static inline bool bnp_atom_is_sound(const bnp_kernel *kernel, const double *atom)
{
    return bnp_are_within(atom, kernel->atom_size, BNP_LARGEST_IN_RECORD) &&
           kernel->atom_is_valid(kernel, atom);
}
