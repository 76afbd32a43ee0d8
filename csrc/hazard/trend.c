#include "hazard/trend.h"

static const double levelling_share = 1.0 / 32; /* of the pivot */

bool bnp_trend_scale_init(bnp_trend_scale *scale, double pivot)
{
    const double offset = levelling_share * pivot;
    scale->score_step = log1p(1 / offset) / BNP_TREND_STEPS;
    scale->first_score = scale->score_step / 2 - log1p(1 / levelling_share);
    for (size_t step = 0; step < BNP_TREND_STEPS; step++) {
        scale->knots[step] = offset * expm1((double)step * scale->score_step);
    }
    scale->knots[BNP_TREND_STEPS] = BNP_BEYOND_HORIZON;
    return pivot >= BNP_LEAST_PIVOT && pivot <= 1;
}

void bnp_trend_set(bnp_trend *trend, const bnp_trend_scale *scale, double slope)
{
    const double growth = exp(slope * scale->score_step);
    double speed = exp(slope * scale->first_score);
    double reading = trend->readings[0] = 0;
    for (size_t step = 0; step < BNP_TREND_STEPS; step++) {
        trend->speeds[step] = speed;
        trend->readings[step + 1] = reading +=
            speed * (scale->knots[step + 1] - scale->knots[step]);
        speed *= growth;
    }
}
