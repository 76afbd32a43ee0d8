/* Turns the chosen group's measure, which is that of the errors, into one of the values. */
#include <math.h>

#include "base/parameter.h"
#include "kernels/records.h"
#include "kernels/versions.h"
#include "summaries/sharing.h"

/* `from` and `to` are rows of lists, and may be the same. */
static void map_row(const bnp_kernel *kernel, const bnp_error_map *map, const double *from,
                    double *to)
{
    double mean;
    double variance;
    kernel->moments(kernel, from + 1, &mean, &variance);
    variance = map->stretch * map->stretch * variance + map->blur;
    to[0] = map->share * from[0];
    kernel->intervals->atom_with(map->shift + map->stretch * mean,
                                 fmax(1e-200, fmin(variance, 1e200)), to + 1);
}

/* The remainder weighs little, so one map with the mean and variance of them all serves it. */
static bnp_status map_remainder(bnp_measure *measure, const bnp_error_map *maps)
{
    double shift = 0;
    double variance = 0;
    for (const bnp_error_map *map = maps; map < maps + measure->n_maps; map++) {
        BNP_REQUIRE(map->share >= 0 && map->share <= 1 && fabs(map->shift) <= BNP_LARGEST_VALUE &&
                    bnp_is_positive(map->stretch) && map->blur >= 0);
        shift += map->share * map->shift;
    }
    for (const bnp_error_map *map = maps; map < maps + measure->n_maps; map++) {
        const double gap = map->shift - shift;
        variance += map->share * (map->stretch * map->stretch + map->blur + gap * gap);
    }
    const bnp_kernel *kernel = &measure->kernel;
    kernel->versions->map_base(kernel, measure->remainder_base,
                               (bnp_group_map){&shift, &(double){sqrt(variance)}, 0},
                               measure->group_base);
    kernel->complete_base(kernel, measure->group_base);
    measure->remainder_base = measure->group_base;
    BNP_REQUIRE(bnp_base_is_sound(kernel, measure->group_base));
    return BNP_OK;
}

/* The first map takes each component's place, and the others add to the group's own. */
bnp_status bnp_measure_apply_maps(bnp_measure *measure)
{
    const bnp_error_map *maps = measure->maps + measure->draw * measure->n_maps;
    bnp_atom_list *own = &measure->own;
    const size_t n_common = measure->common.count;
    const size_t count = bnp_measure_n_components(measure);
    BNP_TRY(map_remainder(measure, maps));
    BNP_TRY(bnp_measure_make_versions(measure));
    BNP_TRY(bnp_reserve(NULL, (void *)&own->rows, own->count, &own->capacity,
                        count * measure->n_maps, (1 + measure->kernel.atom_size) * sizeof(double)));
    for (size_t j = 0; j < count; j++) {
        double *row = j < n_common ? bnp_measure_row(measure, &measure->versions, j)
                                   : bnp_measure_row(measure, own, j - n_common);
        for (size_t m = 1; m < measure->n_maps; m++) {
            map_row(&measure->kernel, maps + m, row, bnp_measure_row(measure, own, own->count++));
        }
        map_row(&measure->kernel, maps, row, row);
    }
    return BNP_OK;
}
