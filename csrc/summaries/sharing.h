/* What the view of measure.h needs of a way of sharing, and the tools for writing one. */
#pragma once

#include "summaries/measure.h"

struct bnp_sharing_reader {
    /* Fills `common`. The draw's rows, base measure and marking are in place. */
    bnp_status (*open_draw)(bnp_measure *measure);
    /* The group's row and parts are in place, and it starts with `common` as it is. This may fill
     * `own`, set `common_scale`, edit the group's versions, and point `remainder_base` at
     * `group_base`. If it draws a remainder anew, it sets that list's `sticks` too. The parts then
     * override what they name, and the weights are normalised. */
    bnp_status (*choose_group)(bnp_measure *measure);
    bool adds_parts; /* a part's weight is added to the one that was set, and does not replace it */
    /* Without a lone row, its atom's weight is part of the remainder, and does not vanish. */
    bool has_fixed_total;
};

extern const bnp_sharing_reader bnp_urns_reader, bnp_hierarchy_reader;

/* Fills a list with one random measure: the draw's atoms from `first` to before `end`, and an
 * unoccupied part of this `rate`, which depends only on the draw and the `stream`. */
bnp_status bnp_atom_list_fill(const bnp_measure *measure, size_t first, size_t end, double rate,
                              uint64_t stream, bnp_atom_list *list);

/* Copies `common` to `versions`, on the scale of the group's own weights, unless that was done. */
bnp_status bnp_measure_make_versions(bnp_measure *measure);

static inline bool bnp_is_amount(double x)
{
    return x >= 0 && x <= 1e250;
}

static inline bool bnp_is_count(double x, size_t most)
{
    return x >= 0 && x <= (double)most && x == floor(x);
}

/* maps.c */
bnp_status bnp_measure_apply_maps(bnp_measure *measure);
