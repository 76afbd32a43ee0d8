#pragma once

/* The probability from `low` to `high` of the law with density in proportion to
 * (1 + x^2)^-(shape + 1/2), a scaled Student t. Both tails keep their relative precision. */
double bnp_student_between(double shape, double low, double high);
