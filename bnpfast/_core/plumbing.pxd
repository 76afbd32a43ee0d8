"""What every binding needs: statuses become exceptions, and tables become arrays and back."""

from libc.string cimport memcpy

cimport bnpfast._core.header as c


cdef inline int check(c.bnp_status status) except -1 nogil:
    if status == c.BNP_OK:
        return 0
    with gil:
        error = MemoryError if status == c.BNP_ERROR_NO_MEMORY else ValueError
        raise error(c.bnp_status_message(status).decode())


cdef inline require_length(Py_ssize_t length, Py_ssize_t expected):
    if length != expected:
        raise ValueError(f"an array has length {length} where {expected} is needed")


cdef inline const double *optional_array(const double[::1] array, Py_ssize_t length) except? NULL:
    if array is None:
        return NULL
    require_length(array.shape[0], length)
    return &array[0] if length > 0 else NULL


cdef inline copy_table(const double *source, shape):
    import numpy as np
    table = np.empty(shape)
    cdef double[::1] flat = table.reshape(-1)
    if flat.shape[0] > 0:
        memcpy(&flat[0], source, flat.shape[0] * sizeof(double))
    return table


cdef inline take_tables(c.bnp_status status, c.bnp_draws *kept, columns):
    """Release what a chain kept, and return it as `Tables`, or None if there are no draws."""
    try:
        check(status)
        if kept.n_draws == 0:
            return None
        return (
            copy_table(kept.draws, (kept.n_draws, kept.draw_columns)),
            copy_table(kept.groups, (kept.n_draws, kept.n_groups, kept.group_columns)),
            copy_table(kept.atoms, (kept.n_atoms, kept.atom_columns)),
            copy_table(kept.parts, (kept.n_parts, kept.part_columns or len(columns["parts"]))),
            columns,
        )
    finally:
        c.bnp_draws_free(kept)


cdef inline c.bnp_draws borrow_tables(tables) except *:
    cdef const double[:, ::1] draws = tables[0], atoms = tables[2], parts = tables[3]
    cdef const double[:, :, ::1] groups = tables[1]
    require_length(groups.shape[0], draws.shape[0])
    cdef c.bnp_draws borrowed = c.bnp_draws(
        draws.shape[0], groups.shape[1], atoms.shape[0], parts.shape[0],
        draws.shape[1], groups.shape[2], atoms.shape[1], parts.shape[1],
        <double *>&draws[0, 0], NULL, NULL, NULL, 0, 0, 0, c.BNP_URNS,
    )
    if groups.shape[1] * groups.shape[2] > 0:
        borrowed.groups = <double *>&groups[0, 0, 0]
    if atoms.shape[0] > 0:
        borrowed.atoms = <double *>&atoms[0, 0]
    if parts.shape[0] > 0:
        borrowed.parts = <double *>&parts[0, 0]
    return borrowed
