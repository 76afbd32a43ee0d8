/* Stand-ins against the cumulants of the unmarked jumps that they replace. */
#include "harness.h"
#include "summaries/stand_ins.h"

static const double rate = 40;

static double unmarked_cumulant(const bnp_marking *marking, int order)
{
    const double sigma = marking->sigma;
    return rate * pow(1 + marking->reach, sigma - order) * tgamma(order - sigma) /
           tgamma(1 - sigma);
}

static void check_cumulants(const bnp_marking *marking, bnp_stand_ins stand_ins, int highest)
{
    CHECK(stand_ins.remainder > 0);
    for (int order = 1; order <= highest; order++) {
        const double found = stand_ins.mean_count * pow(stand_ins.jump, order) +
                             (order == 1 ? stand_ins.remainder : 0);
        CHECK_NEAR(found / unmarked_cumulant(marking, order), 1, 1e-12);
    }
}

TEST(stand_ins_match_three_cumulants_or_two_if_they_must_be_few)
{
    const double sigmas[] = {0, 0.5, 0.99};
    const double reaches[] = {1e-6, 2, 50};
    for (size_t i = 0; i < LENGTH(sigmas); i++) {
        for (size_t j = 0; j < LENGTH(reaches); j++) {
            describe_case("sigma %g, reach %g", sigmas[i], reaches[j]);
            const bnp_marking marking = bnp_marking_make(sigmas[i], reaches[j], rate, INFINITY);
            const bnp_stand_ins all = bnp_stand_ins_make(&marking, rate, INFINITY);
            const bnp_stand_ins few = bnp_stand_ins_make(&marking, rate, all.mean_count / 10);
            check_cumulants(&marking, all, 3);
            check_cumulants(&marking, few, 2);
            CHECK_NEAR(few.mean_count / all.mean_count, 0.1, 1e-12);
        }
    }
}
