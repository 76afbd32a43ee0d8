#include "kernels/interval_column.h"

#include "base/special.h"

void bnp_interval_column_integrate(const bnp_simd *simd, bnp_interval_column *column, size_t count,
                                   double *sums)
{
    double masses[BNP_INTERVAL_ROWS];
    double heights[2][BNP_INTERVAL_ROWS];
    simd->normal_between(column->lows, column->highs, count, 0, 1, masses);
    for (size_t end = 0; end < 2; end++) {
        simd->parabola(end ? column->highs : column->lows, count, 0, 0.5, -BNP_LOG_SQRT_2PI,
                       heights[end]);
        simd->exp(heights[end], count);
    }
    for (size_t i = 0; i < count; i++) {
        const double low = column->lows[i];
        const double high = column->highs[i];
        if (high - low > 1e-6 && masses[i] > 1e-200) {
            column->lows[i] = (heights[0][i] - heights[1][i]) / masses[i];
            masses[i] *= column->inverse_sds[i] / (high - low);
        } else { /* a point, or so far out that the nearer end has all but a factor of it */
            const double nearest = low > 0 ? low : high;
            column->lows[i] = nearest;
            masses[i] = column->inverse_sds[i] / (1 + fabs(nearest) * (high - low));
            sums[i] -= 0.5 * nearest * nearest + BNP_LOG_SQRT_2PI;
        }
    }
    simd->log(masses, count);
    for (size_t i = 0; i < count; i++) {
        sums[i] += masses[i];
    }
}
