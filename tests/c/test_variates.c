#include "laws.h"
#include "random/variates.h"

static const double gamma_shapes[] = {0.001, 0.05, 0.5, 0.999, 1, 1.5, 4, 30, 1e3, 1e6};

TEST(bits_are_those_of_xoshiro256_plus_plus)
{
    bnp_rng rng = {.words = {1, 2, 3, 4}};
    CHECK(bnp_rng_bits(&rng) == 41943041);
    CHECK(bnp_rng_bits(&rng) == 58720359);
    CHECK(bnp_rng_bits(&rng) == 3588806011781223);
}

TEST(neighbouring_seeds_and_streams_start_uniformly)
{
    const size_t n_streams = 400;
    double *draws = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        bnp_rng rng;
        bnp_rng_seed(&rng, i / n_streams, i % n_streams);
        draws[i] = bnp_rng_uniform(&rng);
    }
    CHECK_LAW(draws, uniform_cdf, 1);
}

TEST(uniforms_indices_and_coins_follow_their_laws)
{
    double *uniforms = NEW(double, N_DRAWS);
    double *faces = NEW(double, N_DRAWS);
    double heads = 0;
    for (size_t i = 0; i < N_DRAWS; i++) {
        uniforms[i] = bnp_rng_uniform(test_rng());
        faces[i] = 1 + (double)bnp_rng_index(test_rng(), 6);
        heads += bnp_rng_coin(test_rng());
    }
    CHECK_LAW(uniforms, uniform_cdf, 1);
    CHECK_LAW(faces, uniform_cdf, 6);
    CHECK_MEAN(heads, 0.5);
}

TEST(uniforms_never_reach_zero_or_one)
{
    bnp_rng no_bits = {.words = {0, 1, 0, 0}};
    bnp_rng all_bits = {.words = {0, 0, 0, UINT64_MAX}};
    CHECK(bnp_rng_uniform(&no_bits) == 0x1p-53);
    CHECK(bnp_rng_uniform(&all_bits) == 1 - 0x1p-53);
}

TEST(normals_come_in_independent_pairs)
{
    double *firsts = NEW(double, N_DRAWS);
    double *seconds = NEW(double, N_DRAWS);
    double *radii = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        firsts[i] = bnp_random_normal(test_rng());
        seconds[i] = bnp_random_normal(test_rng());
        radii[i] = 0.5 * (firsts[i] * firsts[i] + seconds[i] * seconds[i]);
    }
    CHECK_LAW(firsts, normal_cdf, 1);
    CHECK_LAW(seconds, normal_cdf, 1);
    CHECK_LAW(radii, gamma_cdf, 1);
}

static double *gamma_draws(double shape)
{
    const double censoring_point = 1e-300; /* half of the smallest shape's draws underflow */
    double *draws = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        const double draw = bnp_random_gamma(test_rng(), shape);
        draws[i] = draw >= 0 && draw < censoring_point ? censoring_point : draw;
    }
    return draws;
}

TEST(gammas_follow_their_law_at_every_shape)
{
    for (size_t k = 0; k < LENGTH(gamma_shapes); k++) {
        describe_case("shape %g", gamma_shapes[k]);
        CHECK_LAW(gamma_draws(gamma_shapes[k]), gamma_cdf, gamma_shapes[k]);
    }
}

TEST(the_check_of_laws_notices_a_shape_that_is_off_by_three_percent)
{
    CHECK(distance_from_law(gamma_draws(4), gamma_cdf, 4.12) > sampling_tolerance());
}

TEST(log_gammas_follow_their_law_without_underflow)
{
    double *draws = NEW(double, N_DRAWS);
    for (size_t k = 0; k < LENGTH(gamma_shapes); k++) {
        describe_case("shape %g", gamma_shapes[k]);
        for (size_t i = 0; i < N_DRAWS; i++) {
            draws[i] = bnp_random_log_gamma(test_rng(), gamma_shapes[k]);
        }
        CHECK_LAW(draws, log_gamma_cdf, gamma_shapes[k]);
    }
}

TEST(overrelaxation_keeps_the_normal_law_and_crosses_its_middle)
{
    double *draws = NEW(double, N_DRAWS);
    double crossings = 0;
    for (size_t i = 0; i < N_DRAWS; i++) {
        const double start = bnp_random_normal(test_rng());
        draws[i] = bnp_overrelax_normal(test_rng(), start);
        crossings += start * draws[i] < 0;
    }
    CHECK_LAW(draws, normal_cdf, 1);
    CHECK_MEAN(crossings, acos(-0.7) / acos(-1)); /* Sheppard's formula */
}

TEST(overrelaxation_keeps_gamma_laws)
{
    const double shapes[] = {1, 1.5, 4, 30, 1e6};
    for (size_t k = 0; k < LENGTH(shapes); k++) {
        describe_case("shape %g", shapes[k]);
        double *draws = gamma_draws(shapes[k]);
        size_t moves = 0;
        for (size_t i = 0; i < 5 * (size_t)N_DRAWS; i++) {
            const double before = draws[i / 5];
            draws[i / 5] = bnp_overrelax_gamma(test_rng(), shapes[k], before);
            moves += draws[i / 5] != before;
        }
        CHECK(moves > 3 * (size_t)N_DRAWS);
        CHECK_LAW(draws, gamma_cdf, shapes[k]);
    }
}

TEST(poisson_counts_follow_their_law)
{
    const double means[] = {0, 0.02, 1, 12.5, 800}; /* exp(-800) underflows */
    double *draws = NEW(double, N_DRAWS);
    for (size_t k = 0; k < LENGTH(means); k++) {
        describe_case("mean %g", means[k]);
        for (size_t i = 0; i < N_DRAWS; i++) {
            draws[i] = (double)bnp_random_poisson(test_rng(), means[k]);
        }
        CHECK_LAW(draws, poisson_cdf, means[k]);
    }
}

/* Replaces each draw by a uniform one between the law's values just below it and at it. */
static void randomise_ranks(double *draws, double lowest, const double *cumulative, size_t count)
{
    for (size_t i = 0; i < N_DRAWS; i++) {
        const double place = draws[i] - lowest;
        const bool possible = place >= 0 && place < (double)count && place == floor(place);
        draws[i] = possible
                       ? uniform_between(cumulative[(size_t)place], cumulative[(size_t)place + 1])
                       : NAN;
    }
}

/* Sums the law by its recurrence, over all but 1e-15 of it. */
static void rank_among_binomials(double *draws, double trials, double chance)
{
    const double reach = 20 + 8 * sqrt(trials * chance * (1 - chance));
    const double lowest = fmax(0, floor(trials * chance - reach));
    const size_t count = 1 + (size_t)(fmin(trials, trials * chance + reach) - lowest);
    double *cumulative = NEW(double, count + 1);
    double term = 1e-200; /* leaves room to rise by as much */
    for (size_t i = 0; i < count; i++) {
        const double k = lowest + (double)i;
        cumulative[i + 1] = cumulative[i] + term;
        term *= chance / (1 - chance) * (trials - k) / (k + 1);
    }
    for (size_t i = 1; i <= count; i++) {
        cumulative[i] /= cumulative[count];
    }
    randomise_ranks(draws, lowest, cumulative, count);
}

static double *binomial_draws(double trials, double chance)
{
    double *draws = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        draws[i] = bnp_random_binomial(test_rng(), trials, chance);
    }
    return draws;
}

TEST(binomials_follow_their_law_on_both_sides_of_a_mean_of_ten)
{
    const double cases[][2] = {
        {1, 0.3},      {7, 0.5},      {19, 0.5},     {20, 0.5},    {40, 0.9},
        {40, 0.7},     {1e3, 0.0099}, {1e3, 0.0101}, {2100, 0.48}, {1e6, 0.999},
        {1e12, 3e-14}, {1e12, 9e-12}, {1e12, 2e-11}, {1e12, 0.3},  {1e12, 1 - 4e-12},
    };
    for (size_t k = 0; k < LENGTH(cases); k++) {
        describe_case("%g trials, chance %.15g", cases[k][0], cases[k][1]);
        double *draws = binomial_draws(cases[k][0], cases[k][1]);
        rank_among_binomials(draws, cases[k][0], cases[k][1]);
        CHECK_LAW(draws, uniform_cdf, 1);
    }
}

TEST(the_check_of_binomials_notices_one_trial_in_two_hundred)
{
    double *draws = binomial_draws(201, 0.3);
    rank_among_binomials(draws, 200, 0.3);
    CHECK(distance_from_law(draws, uniform_cdf, 1) > sampling_tolerance());
}

TEST(certain_binomials_are_exact)
{
    for (int i = 0; i < 1000; i++) {
        CHECK(bnp_random_binomial(test_rng(), 0, 0.4) == 0);
        CHECK(bnp_random_binomial(test_rng(), 1e12, 0) == 0);
        CHECK(bnp_random_binomial(test_rng(), 1e12, 1) == 1e12);
    }
}

static void check_truncated_normal(double low, double high)
{
    describe_case("from %g to %g", low, high);
    const double log_mass = log_normal_mass(low, high);
    double *ranks = NEW(double, N_DRAWS);
    for (size_t i = 0; i < N_DRAWS; i++) {
        const double draw = bnp_random_normal_between(test_rng(), low, high);
        CHECK(low <= draw && draw <= high);
        ranks[i] = exp(log_normal_mass(low, draw) - log_mass);
    }
    CHECK_LAW(ranks, uniform_cdf, 1);
}

TEST(truncated_normals_follow_their_law_under_every_envelope)
{
    const double intervals[][2] = {
        {-1, 1.7},   {0.5, 1.8},    {40, 40.03}, {2, 2 + 1e-9}, /* uniform */
        {-0.4, 1.8}, {-1e60, 1e60}, {0, 2},      {0.29, 1e60},  /* normal */
        {0.31, 1.8}, {3, 1e60},     {40, 40.05}, {1e4, 1e60},   /* exponential */
    };
    for (size_t k = 0; k < LENGTH(intervals); k++) {
        check_truncated_normal(intervals[k][0], intervals[k][1]);
        check_truncated_normal(-intervals[k][1], -intervals[k][0]);
    }
}

TEST(a_truncated_normal_with_no_room_returns_its_bound)
{
    const double bounds[] = {0, -0.1, 7, -1e60, 1e160};
    for (size_t k = 0; k < LENGTH(bounds); k++) {
        CHECK(bnp_random_normal_between(test_rng(), bounds[k], bounds[k]) == bounds[k]);
    }
    CHECK(bnp_random_normal_between(test_rng(), 1e100, 1e160) == 1e100);
}

static void check_categories(double log_scale)
{
    const double probabilities[] = {0, 0.5, 0.02, 0, 0.18, 0.3, 0};
    double counts[LENGTH(probabilities)] = {0};
    for (size_t i = 0; i < N_DRAWS; i++) {
        double log_weights[LENGTH(probabilities)];
        for (size_t j = 0; j < LENGTH(probabilities); j++) {
            log_weights[j] = log(probabilities[j]) + log_scale;
        }
        counts[bnp_random_category(test_rng(), log_weights, LENGTH(log_weights))]++;
    }
    for (size_t j = 0; j < LENGTH(probabilities); j++) {
        describe_case("category %zu, log scale %g", j, log_scale);
        CHECK_MEAN(counts[j], probabilities[j]);
        CHECK(probabilities[j] > 0 || counts[j] == 0);
    }
}

TEST(categories_follow_weights_of_any_scale)
{
    check_categories(0);
    check_categories(-1e5);
    check_categories(1e5);
}
