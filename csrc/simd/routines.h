/* The body of every instruction set's routines; simd.h says what each one does.
 *
 * Before including it, define LANES, the table's TABLE and NAME, and optionally MASK_BITS(mask),
 * which packs one bit per lane into an integer. */
#include <string.h>

#include "simd/simd.h"

typedef double vector __attribute__((vector_size(8 * LANES)));
typedef int64_t vector_mask __attribute__((vector_size(8 * LANES)));
typedef uint64_t vector_bits __attribute__((vector_size(8 * LANES)));
typedef int32_t vector_index __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline))

static const uint64_t bits_of_one = 0x3ff0000000000000U;
static const double negligible_total = 1e-200;
static const double ln2_high = 0x1.62e42fee00000p-1; /* short, so that its multiples are exact */
static const double ln2_low = 0x1.a39ef35793c76p-33;
static const double integer_shifter = 0x1.8p52; /* adding it leaves an integer in the low bits */

INLINE vector load(const double *source)
{
    vector v;
    memcpy(&v, source, sizeof v);
    return v;
}

INLINE void store(double *target, vector v)
{
    memcpy(target, &v, sizeof v);
}

INLINE double sum_lanes(vector v)
{
    /* In pairs, which every instruction set can add at once. */
    typedef double pair __attribute__((vector_size(16)));
    pair pairs[LANES / 2];
    memcpy(pairs, &v, sizeof v);
    for (int i = 1; i < LANES / 2; i++) {
        pairs[0] += pairs[i];
    }
    return pairs[0][0] + pairs[0][1];
}

INLINE unsigned mask_bits(vector_mask mask)
{
#ifdef MASK_BITS
    return (unsigned)MASK_BITS(mask);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < LANES; lane++) {
        bits |= (unsigned)(mask[lane] & 1) << lane;
    }
    return bits;
#endif
}

/* exp(x) = 2^k exp(r) with |r| <= log(2) / 2. The polynomial is the Chebyshev interpolant of
 * (exp(r) - 1 - r) / r^2, and the relative error is below 2e-15. */
INLINE vector vector_exp(vector x)
{
    const vector shifted = x * 0x1.71547652b82fep0 + integer_shifter;
    const vector k = shifted - integer_shifter;
    const vector r = (x - k * ln2_high) - k * ln2_low;
    const vector r2 = r * r;
    vector even = 2.4801536409064087e-05 + r2 * 2.761379555451986e-07;
    even = 0.0013888888905871347 + r2 * even;
    even = 0.041666666666651364 + r2 * even;
    even = 0.5 + r2 * even;
    vector odd = 0.0001984120875699232 + r2 * 2.7625102005388108e-06;
    odd = 0.008333333353717156 + r2 * odd;
    odd = 0.16666666666648303 + r2 * odd;
    const vector power = (1 + r) + r2 * (even + r * odd);
    const vector_bits scaled = (vector_bits)power + ((vector_bits)shifted << 52);
    return (vector)(scaled & (vector_bits)(x > BNP_SMALLEST_EXPONENT));
}

/* For positive normal x. log(x) = k log(2) + 2 atanh(s) with |s| < 0.172, by atanh's series. */
INLINE vector vector_log(vector x)
{
    const uint64_t bits_of_root_half = 0x3fe6a09e667f3bcdU;
    const vector_bits biased = ((vector_bits)x + (bits_of_one - bits_of_root_half)) >> 52;
    const vector mantissa = (vector)((vector_bits)x + bits_of_one - (biased << 52));
    const vector k = (vector)(biased | 0x4330000000000000U) - (0x1p52 + 1023);
    const vector s = (mantissa - 1) / (mantissa + 1);
    const vector s2 = s * s;
    const vector s4 = s2 * s2;
    const vector even =
        2.0 / 3 + s4 * (2.0 / 7 + s4 * (2.0 / 11 + s4 * (2.0 / 15 + s4 * (2.0 / 19))));
    const vector odd = 2.0 / 5 + s4 * (2.0 / 9 + s4 * (2.0 / 13 + s4 * (2.0 / 17)));
    return k * (ln2_high + ln2_low) + s * (2 + s2 * (even + s2 * odd));
}

INLINE vector keep_where(vector_mask mask, vector v)
{
    return (vector)((vector_mask)v & mask);
}

/* The highest power's coefficient comes first. */
INLINE vector horner(const double *coefficients, size_t count, vector x)
{
    vector sum = coefficients[0] * x + coefficients[1];
    for (size_t k = 2; k < count; k++) {
        sum = sum * x + coefficients[k];
    }
    return sum;
}

#define POLYNOMIAL(coefficients, x) horner(coefficients, sizeof(coefficients) / sizeof(double), x)

/* Mills' ratio, the normal tail beyond z over the density at z, as rational least-squares fits for
 * z from 0 to 36. Their relative errors are below 1e-15 and 1e-7. */
static const double mills_above[] = {
    1.9717916391150976e-05, 0.0004538365718552914, 0.005089838663563932,
    0.03572999735860122,    0.17039916908392583,   0.564124818814184,
    1.2700504418524878,     1.796103289474892,     1.2533141373155026};
static const double mills_below[] = {1.9717916390067332e-05, 0.0004538365720442034,
                                     0.005109556565262542,   0.03618383461055486,
                                     0.17544955079299546,    0.5989476139169896,
                                     1.4304592382765253,     2.2934082786474854,
                                     2.2309676450824627,     1.0};
static const double rough_mills_above[] = {0.012242252310845789, 0.11444291180444939,
                                           0.49599609447435933, 1.147053709617856,
                                           1.2533141373155003};
static const double rough_mills_below[] = {0.012242231123204314, 0.11444475633227,
                                           0.5081763792405813,   1.2625934146636606,
                                           1.7131021298214304,   1.0};

/* The standard normal density, with a relative error below 1e-8. */
INLINE vector rough_normal_density(vector z)
{
    static const double power_of_two[] = {
        6.164920064741367e-05, 0.0005342181567245944, 0.0038370597884896693, 0.02214272124188874,
        0.09583651075708259,   0.27652571984502433,   0.3989422804014327};
    const vector exponent = z * z * -0x1.71547652b82fep-1;
    const vector shifted = exponent + integer_shifter;
    const vector power = POLYNOMIAL(power_of_two, exponent - (shifted - integer_shifter));
    return (vector)((vector_bits)power + ((vector_bits)shifted << 52));
}

static void uniforms(bnp_wide_rng *rng, size_t n, double *out)
{
    for (size_t stream = 0; stream < BNP_WIDE_STREAMS; stream += LANES) {
        vector_bits words[4];
        for (int word = 0; word < 4; word++) {
            memcpy(&words[word], &rng->words[word][stream], sizeof words[word]);
        }
        for (size_t i = 0; i < n; i += BNP_WIDE_STREAMS) {
            vector_bits bits;
            BNP_XOSHIRO_STEP(words, bits);
            store(out + i + stream, (vector)((bits >> 12) | bits_of_one) - (1 - 0x1p-53));
        }
        for (int word = 0; word < 4; word++) {
            memcpy(&rng->words[word][stream], &words[word], sizeof words[word]);
        }
    }
}

static void parabola(const double *x, size_t n, double centre, double curvature, double peak,
                     double *out)
{
    for (size_t i = 0; i < n; i += LANES) {
        const vector offset = load(x + i) - centre;
        store(out + i, peak - curvature * offset * offset);
    }
}

static void log_bell(const double *x, size_t n, double centre, double curvature, double power,
                     double peak, double *out)
{
    for (size_t i = 0; i < n; i += LANES) {
        const vector offset = load(x + i) - centre;
        store(out + i, peak - power * vector_log(1 + curvature * offset * offset));
    }
}

static void exp_in_place(double *x, size_t n)
{
    for (size_t i = 0; i < n; i += LANES) {
        store(x + i, vector_exp(load(x + i)));
    }
}

static void add_exp(const double *x, size_t n, double weight, double *sum)
{
    for (size_t i = 0; i < n; i += LANES) {
        store(sum + i, load(sum + i) + weight * vector_exp(load(x + i)));
    }
}

static void add_bell(const double *x, size_t n, double centre, double curvature, double weight,
                     double *sum)
{
    for (size_t i = 0; i < n; i += LANES) {
        const vector offset = load(x + i) - centre;
        store(sum + i, load(sum + i) + weight * vector_exp(-curvature * offset * offset));
    }
}

static void add_scaled(const double *x, size_t n, double weight, double *sum)
{
    for (size_t i = 0; i < n; i += LANES) {
        store(sum + i, load(sum + i) + weight * load(x + i));
    }
}

/* The smaller tail at a value that is z standard deviations below the centre, with the sign that it
 * has in the distribution function. */
INLINE vector signed_tail(vector z, bool exact, vector *height)
{
    const uint64_t sign_bit = UINT64_C(1) << 63;
    const vector_mask near = (vector_mask)(z * z < -2 * BNP_SMALLEST_EXPONENT);
    const vector distance = keep_where(near, (vector)((vector_bits)z & ~sign_bit));
    *height = keep_where(near, exact ? vector_exp(-0.5 * z * z - 0.91893853320467274178)
                                     : rough_normal_density(z));
    const vector mills =
        exact ? POLYNOMIAL(mills_above, distance) / POLYNOMIAL(mills_below, distance)
              : POLYNOMIAL(rough_mills_above, distance) / POLYNOMIAL(rough_mills_below, distance);
    return (vector)((vector_bits)(*height * mills) | ((vector_bits)z & sign_bit));
}

INLINE void signed_tails(const double *edges, size_t n, double centre, double inverse_sd,
                         bool exact, double *heights, double *tails)
{
    for (size_t i = 0; i < n; i += LANES) {
        vector height;
        store(tails + i, signed_tail((centre - load(edges + i)) * inverse_sd, exact, &height));
        store(heights + i, height);
    }
}

static void normal_masses(const double *edges, size_t n, double centre, double inverse_sd,
                          bool exact, double *heights, double *masses)
{
    if (exact) { /* a constant, so that each gets its own loop */
        signed_tails(edges, n, centre, inverse_sd, true, heights, masses);
    } else {
        signed_tails(edges, n, centre, inverse_sd, false, heights, masses);
    }
    for (size_t i = 0; i < n; i += LANES) {
        const vector low = load(masses + i);
        const vector high = load(masses + i + 1);
        const vector_mask holds_centre =
            (vector_mask)((load(edges + i) <= centre) & (load(edges + i + 1) > centre));
        const vector mass = high - low + keep_where(holds_centre, 1 + (vector){0});
        store(masses + i, keep_where((vector_mask)(mass > 0), mass));
    }
    masses[n - 1] = 0;
}

INLINE void add_cdfs(const double *edges, const bnp_bell *bell, bool exact, double *sums)
{
    const bnp_bell at = *bell;
    double *kept = at.kept;
    for (size_t i = at.first; i < at.end; i += LANES, kept += LANES + LANES) {
        vector height;
        const vector z = (at.centre - load(edges + i)) * at.inverse_sd;
        const vector cdf = signed_tail(z, exact, &height) +
                           keep_where((vector_mask)((vector_mask)z < 0), 1 + (vector){0});
        store(kept, cdf);
        store(kept + LANES, height);
        store(sums + i, load(sums + i) + at.weight * cdf);
    }
}

static void add_bell_cdfs(const double *edges, const bnp_bell *bell, bool exact, double *sums)
{
    if (exact) {
        add_cdfs(edges, bell, true, sums);
    } else {
        add_cdfs(edges, bell, false, sums);
    }
}

static void bell_sums(const double *edges, const bnp_bell *bell, const double *rises, double *out)
{
    vector sums[3] = {{0}};
    const double *kept = bell->kept;
    for (size_t i = bell->first; i < bell->end; i += LANES, kept += LANES + LANES) {
        const vector term = load(kept + LANES) * load(rises + i);
        sums[0] += load(kept) * load(rises + i);
        sums[1] += term;
        sums[2] += term * (load(edges + i) - bell->centre);
    }
    for (int k = 0; k < 3; k++) {
        out[k] = sum_lanes(sums[k]);
    }
}

static void normal_between(const double *lower, const double *upper, size_t n, double centre,
                           double inverse_sd, double *out)
{
    for (size_t i = 0; i < n; i += LANES) {
        vector height;
        vector mass = signed_tail((centre - load(upper + i)) * inverse_sd, true, &height);
        vector_mask holds_centre = (vector_mask)(load(upper + i) > centre);
        if (lower != NULL) {
            mass -= signed_tail((centre - load(lower + i)) * inverse_sd, true, &height);
            holds_centre &= (vector_mask)(load(lower + i) <= centre);
        }
        mass += keep_where(holds_centre, 1 + (vector){0});
        store(out + i, keep_where((vector_mask)(mass > 0), mass));
    }
}

INLINE vector larger(vector a, vector b)
{
    const vector_mask first = (vector_mask)(a > b);
    return (vector)(((vector_mask)a & first) | ((vector_mask)b & ~first));
}

static void add_steps(const double *x, size_t n, double least, double *steps)
{
    for (size_t i = 0; i < n; i += LANES) {
        const vector step = load(steps + i) + (load(x + i + 1) - load(x + i));
        store(steps + i, larger(step, least + (vector){0}));
    }
}

static void log_in_place(double *x, size_t n)
{
    for (size_t i = 0; i < n; i += LANES) {
        store(x + i, vector_log(larger(load(x + i), 1e-300 + (vector){0})));
    }
}

static void raise_peaks(const double *x, size_t n, double *peaks)
{
    for (size_t i = 0; i < n; i += LANES) {
        store(peaks + i, larger(load(x + i), load(peaks + i)));
    }
}

static void ratios(const double *counts, size_t n, double *totals)
{
    for (size_t i = 0; i < n; i += LANES) {
        store(totals + i, load(counts + i) / (load(totals + i) + negligible_total));
    }
}

static double log_likelihood(const double *counts, const double *totals, size_t n)
{
    vector sum = {0};
    vector_mask lost = {0};
    for (size_t i = 0; i < n; i += LANES) {
        sum += load(counts + i) * vector_log(load(totals + i) + negligible_total);
        lost |= (vector_mask)((load(counts + i) > 0) & (load(totals + i) < BNP_TINY_TOTAL));
    }
    return mask_bits(lost) != 0 ? -__builtin_inf() : sum_lanes(sum);
}

static void footprint_sums(const double *edges, size_t n, double centre, const double *heights,
                           const double *masses, const double *ratios, double *out)
{
    vector sums[3] = {{0}};
    for (size_t i = 0; i < n; i += LANES) {
        const vector term = load(heights + i) * (load(ratios + i) - load(ratios + i - 1));
        sums[0] += load(masses + i) * load(ratios + i);
        sums[1] += term;
        sums[2] += term * (load(edges + i) - centre);
    }
    for (int k = 0; k < 3; k++) {
        out[k] = sum_lanes(sums[k]);
    }
}

static void pick_columns(const bnp_columns *columns, size_t n, const double *uniforms,
                         int32_t *picks, double *totals)
{
    const size_t count = columns->count;
    double *const values = columns->values;
    memset(totals, 0, bnp_padded(n) * sizeof *totals);
    for (size_t j = 0; j < count; j++) {
        double *column = values + j * BNP_TILE_STRIDE;
        const double weight = columns->weights[j];
        for (size_t i = 0; i < n; i += LANES) {
            const vector running = load(totals + i) + weight * vector_exp(load(column + i));
            store(column + i, running);
            store(totals + i, running);
        }
    }
    for (size_t i = 0; i < n; i += LANES) {
        const vector target = load(uniforms + i) * load(totals + i);
        vector_mask passed = {0};
        for (size_t j = 0; j + 1 < count; j++) {
            passed -= (vector_mask)(load(values + j * BNP_TILE_STRIDE + i) < target);
        }
        const vector_index narrowed = __builtin_convertvector(passed, vector_index);
        memcpy(picks + i, &narrowed, sizeof narrowed);
    }
}

static size_t find_exception(const bnp_columns *columns, size_t start, size_t n,
                             const double *uniforms, const double *totals)
{
    unsigned wanted = ~0U << (start % LANES);
    for (size_t i = start - start % LANES; i < n; i += LANES) {
        vector sum = {0};
        for (size_t j = 0; j < columns->count; j++) {
            sum += columns->weights[j] * load(columns->values + j * BNP_TILE_STRIDE + i);
        }
        const vector total = load(totals + i) + sum;
        const vector_mask hits =
            (vector_mask)((load(uniforms + i) * total <= sum) | (total < BNP_TINY_TOTAL));
        const unsigned found = mask_bits(hits) & wanted;
        if (found != 0) {
            const size_t row = i + (size_t)__builtin_ctz(found);
            return row < n ? row : n;
        }
        wanted = ~0U;
    }
    return n;
}

static double sum_of(const double *x, size_t n)
{
    vector sum = {0};
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        sum += load(x + i);
    }
    double total = sum_lanes(sum);
    for (; i < n; i++) {
        total += x[i];
    }
    return total;
}

static double dot(const double *a, const double *b, size_t n)
{
    vector even = {0}; /* two sums hide some of the latency of addition */
    vector odd = {0};
    size_t i = 0;
    for (; i + LANES + LANES <= n; i += LANES + LANES) {
        even += load(a + i) * load(b + i);
        odd += load(a + i + LANES) * load(b + i + LANES);
    }
    if (i + LANES <= n) {
        even += load(a + i) * load(b + i);
        i += LANES;
    }
    double total = sum_lanes(even + odd);
    for (; i < n; i++) {
        total += a[i] * b[i];
    }
    return total;
}

#include "simd/multivariate.h"

const bnp_simd TABLE = {
    .name = NAME,
    .uniforms = uniforms,
    .parabola = parabola,
    .log_bell = log_bell,
    .add_parabola = add_parabola,
    .quadratic = quadratic,
    .add_moments = add_moments,
    .exp = exp_in_place,
    .add_exp = add_exp,
    .add_bell = add_bell,
    .add_scaled = add_scaled,
    .normal_masses = normal_masses,
    .add_bell_cdfs = add_bell_cdfs,
    .bell_sums = bell_sums,
    .add_steps = add_steps,
    .normal_between = normal_between,
    .log = log_in_place,
    .raise_peaks = raise_peaks,
    .ratios = ratios,
    .log_likelihood = log_likelihood,
    .footprint_sums = footprint_sums,
    .pick_columns = pick_columns,
    .find_exception = find_exception,
    .sum = sum_of,
    .dot = dot,
};
