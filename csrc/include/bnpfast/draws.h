/* The columns of a mixture's bnp_draws, whose atoms are the occupied ones.
 *
 * Each table starts with the columns that every mixture has, and goes on with those of its way of
 * sharing. Last come the kernel's parameters: those of the base measure in a draw, and those of an
 * atom in an atom or a part. */
#ifndef BNPFAST_DRAWS_H
#define BNPFAST_DRAWS_H

enum {
    BNP_DRAW_N_CLUSTERS,
    BNP_DRAW_N_SHARED, /* clusters with members from two or more groups */
    BNP_DRAW_SEED,     /* fixes the unoccupied atoms, which are drawn when they are needed */
    BNP_DRAW_SIGMA,
    BNP_DRAW_MASS,
    BNP_DRAW_STRENGTH,
    BNP_DRAW_COMMON_COLUMNS,
};
enum {
    BNP_GROUP_N_CLUSTERS,
    BNP_GROUP_COMMON_COLUMNS,
};
enum {
    BNP_ATOM_SIZE,
    BNP_ATOM_N_GROUPS,
    BNP_ATOM_LONE_ENTRY, /* the entry of its only row, or -1 if it has more */
    BNP_ATOM_WEIGHT,     /* not normalised */
    BNP_ATOM_COMMON_COLUMNS,
};
/* A part gives one group its own weight and its own version of one of its atoms. Parts are ordered
 * by their first three columns. */
enum {
    BNP_PART_DRAW,
    BNP_PART_GROUP,
    BNP_PART_ATOM,   /* its position in the draw */
    BNP_PART_SIZE,   /* the group's rows in it, which may be none */
    BNP_PART_WEIGHT, /* on the scale of the group's other weights, before they are normalised */
    BNP_PART_COMMON_COLUMNS,
};

/* The urns' atoms are ordered by urn, and their chains record no parts.
 * An urn's rate is mass * z_a * r_a^sigma, which sets the size of its unoccupied part. */
enum {
    BNP_URNS_DRAW_Z = BNP_DRAW_COMMON_COLUMNS,
    BNP_URNS_DRAW_SHARED_RATE,
    BNP_URNS_DRAW_BASE,
};
enum {
    BNP_URNS_GROUP_SHARE = BNP_GROUP_COMMON_COLUMNS, /* multiplies urn 0's weights in this group */
    BNP_URNS_GROUP_OWN_RATE,
    BNP_URNS_GROUP_COLUMNS,
};
enum {
    BNP_URNS_ATOM_URN = BNP_ATOM_COMMON_COLUMNS,
    BNP_URNS_ATOM_PARAMETERS,
};

/* Under the hierarchy, an atom's weight is its jump in the top measure, whose unoccupied part has
 * the `rate`. A part's weight is only its rows' share of the group's; see bnp_hierarchy for the
 * rest. A *map* is a shift for each of the d columns, and then a stretch for each. */
enum {
    BNP_HIERARCHY_DRAW_CONCENTRATION = BNP_DRAW_COMMON_COLUMNS,
    BNP_HIERARCHY_DRAW_SHIFT,
    BNP_HIERARCHY_DRAW_STRETCH,
    BNP_HIERARCHY_DRAW_DRIFT,
    BNP_HIERARCHY_DRAW_RATE,
    BNP_HIERARCHY_DRAW_NEW_MAP, /* of a group that has not been seen */
};
enum {
    BNP_HIERARCHY_GROUP_MAP = BNP_GROUP_COMMON_COLUMNS,
};

#endif
