/* Reads a draw of the paper's urns: a group has its share of urn 0, and all of its own urn. */
#include "base/sort.h"
#include "mixture/urns/law.h"
#include "summaries/sharing.h"

static bnp_status fill_urn(const bnp_measure *measure, size_t urn, double rate, bnp_atom_list *list)
{
    const size_t columns = measure->draws->atom_columns;
    const double *urns = measure->atom_rows + BNP_URNS_ATOM_URN;
    const size_t first = bnp_lower_bound(urns, measure->n_atoms, columns, (double)urn);
    size_t end = first;
    while (end < measure->n_atoms && urns[end * columns] == (double)urn) {
        end++;
    }
    return bnp_atom_list_fill(measure, first, end, rate, urn, list);
}

static bnp_status open_draw(bnp_measure *measure)
{
    const double rate = measure->draw_row[BNP_URNS_DRAW_SHARED_RATE];
    return fill_urn(measure, BNP_SHARED_URN, rate, &measure->common);
}

static bnp_status choose_group(bnp_measure *measure)
{
    const double *row = measure->group_row;
    measure->common_scale = row[BNP_URNS_GROUP_SHARE];
    return fill_urn(measure, bnp_own_urn(measure->group), row[BNP_URNS_GROUP_OWN_RATE],
                    &measure->own);
}

const bnp_sharing_reader bnp_urns_reader = {
    .open_draw = open_draw,
    .choose_group = choose_group,
};
