
#include "base/special.h"

/* The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method. */
static double beta_fraction(double a, double b, double x)
{
    double forward = 1;
    double backward = 1 / (1 - (a + b) * x / (a + 1));
    double value = backward;
    for (int step = 2; step < 1000; step++) {
        const double m = (double)(step >> 1);
        const double above = step % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
        const double term = x * above / ((a + step - 1) * (a + step));
        backward = 1 / (1 + term * backward);
        forward = 1 + term / forward;
        value *= forward * backward;
        if (step % 2 == 1 && fabs(forward * backward - 1) < 1e-15) {
            break;
        }
    }
    return value;
}

/* The probability beyond x, for x from 0 up. */
static double tail(double shape, double x)
{
    const double square = x * x;
    if (square > 1e300) {
        return 0;
    }
    if (shape == 1) { /* the default, which has a closed form */
        const double length = sqrt(1 + square);
        return 0.5 / (length * (length + x));
    }
    if (shape > 1e7) { /* the fraction would lose digits, and this transform is all but normal */
        return 0.5 * erfc(sqrt((shape - 0.25) * log1p(square)));
    }
    const double near = 1 / (1 + square);
    const double front = exp(bnp_log_rising(shape, 0.5) - shape * log1p(square)) * x *
                         sqrt(2 * near) * exp(-BNP_LOG_SQRT_2PI);
    if (square * (shape + 1) > 1.5) {
        return 0.5 * front * beta_fraction(shape, 0.5, near) / shape;
    }
    return 0.5 - front * beta_fraction(0.5, shape, square * near);
}

double bnp_student_between(double shape, double low, double high)
{
    const double beyond_low = tail(shape, fabs(low));
    const double beyond_high = tail(shape, fabs(high));
    return low < 0 && high > 0 ? 1 - beyond_low - beyond_high : fabs(beyond_high - beyond_low);
}
