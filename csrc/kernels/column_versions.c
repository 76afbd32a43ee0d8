/* Groups' versions of atoms whose columns are independent: the Gaussian and diagonal families. */
#include "kernels/gaussian.h"
#include "kernels/versions.h"
#include "random/variates.h"

static double mean_of(const double *part, bnp_group_map map, size_t c)
{
    part += c * STATS_SIZE;
    return (part[PIVOT] - map.shifts[c] + part[SUM] / part[COUNT]) / map.stretches[c];
}

static double scatter_of(const double *part, bnp_group_map map, size_t c)
{
    part += c * STATS_SIZE;
    const double scatter = part[SQUARES] - part[SUM] * part[SUM] / part[COUNT];
    return scatter > 0 ? scatter / (map.stretches[c] * map.stretches[c]) : 0;
}

static void pool(const bnp_kernel *self, const double *part, bnp_group_map map, double *pooled)
{
    const double rows = bnp_effective_rows(part[COUNT], map);
    for (size_t c = 0; c < self->dimension; c++, pooled += STATS_SIZE) {
        const double mean = mean_of(part, map, c);
        pooled[PIVOT] = pooled[COUNT] == 0 ? mean : pooled[PIVOT];
        const double offset = mean - pooled[PIVOT];
        pooled[COUNT] += rows;
        pooled[SUM] += rows * offset;
        pooled[SQUARES] += rows * offset * offset + scatter_of(part, map, c);
    }
}

static void draw_version(const bnp_kernel *self, const double *atom, const double *part,
                         bnp_group_map map, bnp_rng *rng, double *version)
{
    const double rows = part[COUNT];
    const double variance = map.drift2 / (1 + rows * map.drift2); /* over the atom's */
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        double mean = atom[CENTRE];
        if (variance > 0) {
            mean += rows > 0 ? rows * variance * (mean_of(part, map, c) - mean) : 0;
            mean += sqrt(variance / atom[PRECISION]) * bnp_random_normal(rng);
        }
        const double stretch = map.stretches[c];
        bnp_gaussian_set_atom(map.shifts[c] + stretch * mean, atom[PRECISION] / (stretch * stretch),
                              version + c * ATOM_SIZE);
    }
}

static double distance(const bnp_kernel *self, const double *atom, const double *part,
                       bnp_group_map map)
{
    double sum = 0;
    for (size_t c = 0; c < self->dimension; c++, atom += ATOM_SIZE) {
        const double gap = mean_of(part, map, c) - atom[CENTRE];
        sum += atom[PRECISION] * gap * gap;
    }
    return sum;
}

static bnp_column_fit fit_column(const bnp_kernel *self, const double *atom, const double *part,
                                 bnp_group_map map, size_t c)
{
    (void)self;
    atom += c * ATOM_SIZE;
    const double mean = mean_of(part, map, c);
    const double precision = atom[PRECISION] * bnp_effective_rows(part[COUNT], map);
    const double spread = atom[PRECISION] * scatter_of(part, map, c);
    return (bnp_column_fit){mean, precision, precision * (mean - atom[CENTRE]), spread, spread};
}

static void map_base(const bnp_kernel *self, const double *base, bnp_group_map map, double *mapped)
{
    for (size_t c = 0; c < self->dimension; c++, base += N_PARAMETERS, mapped += N_PARAMETERS) {
        mapped[MEAN] = map.shifts[c] + map.stretches[c] * base[MEAN];
        mapped[KAPPA] = bnp_effective_rows(base[KAPPA], map);
        mapped[SHAPE] = base[SHAPE];
        mapped[SCALE] = base[SCALE] * map.stretches[c] * map.stretches[c];
    }
}

static double log_invariant_density(const bnp_kernel *self, const double *base, const double *atom)
{
    double sum = 0;
    for (size_t c = 0; c < self->dimension; c++, base += N_PARAMETERS, atom += ATOM_SIZE) {
        const double gap = atom[CENTRE] - base[MEAN];
        sum += 2 * base[SHAPE] * atom[LOG_PEAK] -
               atom[PRECISION] * (base[SCALE] + 0.5 * base[KAPPA] * gap * gap);
    }
    return sum;
}

const bnp_kernel_versions bnp_column_versions = {
    .pool = pool,
    .log_marginal = bnp_gaussian_log_marginal,
    .draw_atom = bnp_gaussian_draw_atom,
    .draw_version = draw_version,
    .distance = distance,
    .fit_column = fit_column,
    .map_base = map_base,
    .log_invariant_density = log_invariant_density,
};
