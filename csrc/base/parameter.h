/* Range checks for numbers, and for parameters that are fixed or learnt. NaN fails them all. */
#pragma once

#include <math.h>

#include "include/bnpfast.h"

static inline bool bnp_are_within(const double *numbers, size_t count, double largest)
{
    bool within = true;
    for (size_t i = 0; i < count; i++) {
        within &= fabs(numbers[i]) <= largest;
    }
    return within;
}

static inline bool bnp_can_divide_by(double x)
{
    return x > 1e-201;
}

/* The bounds keep products of a few such numbers inside the range of a double. */
static inline bool bnp_is_positive(double x)
{
    return x >= 1e-100 && x <= 1e100;
}

static inline bool bnp_parameter_is_positive(const bnp_parameter *parameter)
{
    if (!parameter->learnt) {
        return bnp_is_positive(parameter->value);
    }
    return bnp_is_positive(parameter->a) && bnp_is_positive(parameter->b) &&
           bnp_is_positive(parameter->a / parameter->b) &&
           (parameter->floor == 0 || bnp_is_positive(parameter->floor));
}

static inline bool bnp_parameter_is_probability(const bnp_parameter *parameter)
{
    return parameter->learnt ? bnp_is_positive(parameter->a) && bnp_is_positive(parameter->b)
                             : parameter->value >= 0 && parameter->value <= 1;
}

static inline bool bnp_parameter_is_location(const bnp_parameter *parameter)
{
    return parameter->learnt
               ? fabs(parameter->a) <= BNP_LARGEST_VALUE && bnp_is_positive(parameter->b)
               : fabs(parameter->value) <= BNP_LARGEST_VALUE;
}
