# What every model's chain can do. The module that includes this first imports the core's chain
# as `core_chain`, and its calls as `core_free`, `core_advance` and so on.

from libc.stdint cimport uint64_t
from libc.string cimport memset

cimport bnpfast._core.header as c
from bnpfast._core.plumbing cimport check, take_tables


cdef class _AnyChain:
    """One Markov chain. Only one thread may use it at a time."""

    cdef core_chain *chain
    cdef object columns  # of its draws

    def __dealloc__(self):
        core_free(self.chain)

    cdef core_chain *usable(self) except NULL:
        if self.chain == NULL:
            raise ValueError("this chain failed earlier, and cannot be used again")
        return self.chain

    cdef c.bnp_status drop_if_failed(self, c.bnp_status status) noexcept:
        """A call that fails halfway leaves a chain that can only be freed."""
        if status != c.BNP_OK:
            core_free(self.chain)
            self.chain = NULL
        return status

    @property
    def sweeps(self):
        return core_sweeps(self.usable())

    @property
    def work(self):
        return core_work(self.usable())

    def advance(self, uint64_t until_sweep, double until_work, uint64_t thin):
        """Return the tables of the draws kept, or None. A `thin` of 0 keeps nothing."""
        cdef core_chain *chain = self.usable()
        cdef c.bnp_draws kept
        cdef c.bnp_status status
        memset(&kept, 0, sizeof(kept))
        with nogil:
            status = core_advance(
                chain, until_sweep, until_work, thin or 1, &kept if thin else NULL
            )
        return take_tables(self.drop_if_failed(status), &kept, self.columns)

    def state(self):
        cdef c.bnp_state state = c.bnp_state(NULL, 0)
        try:
            check(core_save(self.usable(), &state))
            return (<char *>state.bytes)[:state.size]
        finally:
            c.bnp_state_free(&state)

    def restore(self, bytes state not None):
        check(self.drop_if_failed(core_restore(self.usable(), state, len(state))))
