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

/* For finite x >= 1. log(x) = k log(2) + 2 atanh(s) with |s| < 0.172, by atanh's series. */
INLINE vector vector_log(vector x)
{
    const uint64_t bits_of_root_half = 0x3fe6a09e667f3bcdU;
    const vector_bits exponent = ((vector_bits)x - bits_of_root_half) >> 52;
    const vector mantissa = (vector)((vector_bits)x - (exponent << 52));
    const vector k = (vector)(exponent | 0x4330000000000000U) - 0x1p52;
    const vector s = (mantissa - 1) / (mantissa + 1);
    const vector s2 = s * s;
    const vector s4 = s2 * s2;
    const vector even =
        2.0 / 3 + s4 * (2.0 / 7 + s4 * (2.0 / 11 + s4 * (2.0 / 15 + s4 * (2.0 / 19))));
    const vector odd = 2.0 / 5 + s4 * (2.0 / 9 + s4 * (2.0 / 13 + s4 * (2.0 / 17)));
    return k * (ln2_high + ln2_low) + s * (2 + s2 * (even + s2 * odd));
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

static double dot(const double *a, const double *b, size_t n)
{
    const size_t unrolled = 4; /* independent sums hide the latency of addition */
    vector sums[4] = {{0}};
    size_t i = 0;
    for (; i + unrolled * LANES <= n; i += unrolled * LANES) {
        for (size_t k = 0; k < unrolled; k++) {
            sums[k] += load(a + i + k * LANES) * load(b + i + k * LANES);
        }
    }
    const vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double total = 0;
    for (int lane = 0; lane < LANES; lane++) {
        total += sum[lane];
    }
    for (; i < n; i++) {
        total += a[i] * b[i];
    }
    return total;
}

const bnp_simd TABLE = {
    .name = NAME,
    .uniforms = uniforms,
    .parabola = parabola,
    .log_bell = log_bell,
    .exp = exp_in_place,
    .add_exp = add_exp,
    .pick_columns = pick_columns,
    .find_exception = find_exception,
    .dot = dot,
};
