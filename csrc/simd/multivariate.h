/* The routines for rows of several values. routines.h includes this. */

static void add_parabola(const double *x, size_t n, double centre, double curvature, double peak,
                         double *sum)
{
    for (size_t i = 0; i < n; i += LANES) {
        const vector offset = load(x + i) - centre;
        store(sum + i, (load(sum + i) + peak) - curvature * offset * offset);
    }
}

enum {
    STRIP = 4 /* vectors of rows at once: with two rows of the factor, enough to hide latency */
};

/* Adds the squares of coordinates r and r + 1, or of r alone, for `width` vectors of rows. */
INLINE void add_coordinates(const double *x, size_t stride, const bnp_quadratic *form, size_t r,
                            bool both, size_t width, vector *squares)
{
    const double *first_row = form->factor + r * (r + 1) / 2;
    const double *second_row = first_row + r + 1;
    vector first[STRIP];
    vector second[STRIP];
    for (size_t v = 0; v < width; v++) {
        first[v] = (vector){0} - form->shift[r];
        second[v] =
            both ? second_row[r + 1] * load(x + (r + 1) * stride + v * LANES) - form->shift[r + 1]
                 : (vector){0};
    }
    for (size_t c = 0; c <= r; c++, x += stride) {
        for (size_t v = 0; v < width; v++) {
            const vector values = load(x + v * LANES);
            first[v] += first_row[c] * values;
            second[v] += both ? second_row[c] * values : (vector){0};
        }
    }
    for (size_t v = 0; v < width; v++) {
        squares[v] += first[v] * first[v] + second[v] * second[v];
    }
}

INLINE void quadratic_strip(const double *x, size_t stride, const bnp_quadratic *form, size_t width,
                            double *out)
{
    vector squares[STRIP] = {{0}};
    if (form->d % 2 == 1) {
        add_coordinates(x, stride, form, 0, false, width, squares);
    }
    for (size_t r = form->d % 2; r < form->d; r += 2) {
        add_coordinates(x, stride, form, r, true, width, squares);
    }
    for (size_t v = 0; v < width; v++) {
        store(out + v * LANES, form->peak + form->slope * squares[v]);
    }
}

static void quadratic(const double *x, size_t stride, size_t n, const bnp_quadratic *form,
                      double *out)
{
    const bnp_quadratic local = *form; /* which the stores cannot alias */
    size_t i = 0;
    for (; i + (size_t)STRIP * LANES <= n; i += (size_t)STRIP * LANES) {
        quadratic_strip(x + i, stride, &local, STRIP, out + i);
    }
    for (; i < n; i += LANES) {
        quadratic_strip(x + i, stride, &local, 1, out + i);
    }
}

static void add_moments(const double *offsets, size_t n, size_t d, double *const *sums)
{
    const size_t width = bnp_padded(d);
    for (size_t i = 0; i < n; i++, offsets += width) {
        double *const first_row = sums[i];
        for (size_t c = 0; c < d; c += LANES) {
            const vector part = load(offsets + c);
            store(first_row + c, load(first_row + c) + part);
            double *target = first_row + (c + 1) * width + c;
            for (size_t r = c; r < d; r++, target += width) {
                store(target, load(target) + offsets[r] * part);
            }
        }
    }
}
