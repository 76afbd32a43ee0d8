"""One chain of a mixture that another sampler drives, a sweep at a time."""

import threading
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, IndexArray, LabelArray, real_array, require_all
from bnpfast._base.checks import Seed, generator, true_or_false
from bnpfast._base.text import counted
from bnpfast._core import native
from bnpfast.data.input.pairing import require_same_index
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.queries import read_rows
from bnpfast.model.scaling import centres_and_spreads
from bnpfast.results.records import Records, Run
from bnpfast.results.summary import rows_in_words

_WORK_BETWEEN_INTERRUPTS = 1e8
_N_STARTS = 4


class MixtureSampler:
    """The result of `Mixture.sampler`: the mixture's step in a larger Gibbs sampler.

    Each `step` leaves the posterior given the current values invariant. `labels`, `means` and
    `variances` are then one joint draw, on which the other steps may condition. With a `support`,
    the last two are those of the transformed values.

    A copy or a pickle goes on with the draws that the original would make.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> y = np.array([0.3, 1.1, 0.7, 9.2, 9.0, 0.9])
    >>> sampler = bnp.Mixture().sampler(y, list("aaabbb"), rng=0)
    >>> for shift in (0.1, 0.2, 0.3):
    ...     sampler.step(y - shift, keep=True)
    >>> sampler.means.shape
    (6,)
    >>> sampler.posterior()
    <MixturePosterior: 6 rows in 2 groups, 1 chain of 3 draws>
    """

    def __init__(self, problem: MixtureProblem, y: ArrayLike, rng: Seed) -> None:
        self._problem, self._kernel = problem, problem.kernel
        self._centres, self._spreads = centres_and_spreads(c.scaling for c in problem.columns)
        self._codes = problem.data.entries().groups[problem.data.entry_of_rows()]
        self._order = np.argsort(self._codes, kind="stable")  # the core's rows go by group
        self._places = np.argsort(self._order)
        self._first_y = y.iloc[:] if hasattr(y, "iloc") else None  # for its index
        self._values = self._standardised(y)
        self._seed = int(generator(rng).integers(2**63))
        self._kept: list[Records] = []
        self._start_chain()
        self._sweep()

    def _start_chain(self) -> None:
        """Every row is an entry of its own, as rows that are equal now may not stay so."""
        problem = self._problem
        data = {
            "group_sizes": problem.roster.sizes.astype(np.uintp),
            "lower": self._values,
            "edges": problem.data.layout.edges,  # they only steer proposals
        }
        self._chain = problem.start_chain(self._seed % _N_STARTS, self._seed, data=data)
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            live = {"_chain": self._chain.state(), "_lock": None, "_kept": list(self._kept)}
            return vars(self) | live

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_chain()
        self._chain.restore(state["_chain"])

    def __repr__(self) -> str:
        rows, sweeps = rows_in_words(self._problem.roster), counted(self.sweeps, "sweep")
        return f"<MixtureSampler: {rows}, {sweeps}, {len(self._kept):,} kept>"

    # ---- Moving ----

    def step(self, y: ArrayLike | None = None, *, keep: bool = False) -> None:
        """Make one sweep.

        Parameters
        ----------
        y : array_like, optional
            New values for the same rows, in the same order. By default, they stay as they are.
        keep : bool
            Add this sweep's draw to those of `posterior`.
        """
        keep = true_or_false(keep, "keep")
        require_same_index(first_y=self._first_y, y=y)
        values = None if y is None else self._standardised(y)
        with self._lock:
            if values is not None:
                self._chain.set_values(values)
                self._values = values
            self._sweep()
            if keep:
                self._kept.append(self._draw)

    def _sweep(self) -> None:
        """A large sample's first sweep comes after a warm-up on subsamples, which takes a while."""
        chain, goal, tables = self._chain, self._chain.sweeps + 1, None
        while tables is None:
            tables = chain.advance(goal, chain.work + _WORK_BETWEEN_INTERRUPTS, 1)
        self._draw, self._labels = Records(*tables), chain.labels().take(self._places)
        self._labels.setflags(write=False)

    def _standardised(self, y: ArrayLike) -> FloatArray:
        """In the core's order, one column after another."""
        problem, n_rows = self._problem, len(self._order)
        has_columns = self._kernel.has_column_axis
        given = read_rows(problem, y, "y") if has_columns else real_array(y, "y")
        if given.shape[:1] != (n_rows,) or given.size != n_rows * problem.dimension:
            raise ValueError(f"y has shape {given.shape}; give the sampler's {n_rows:,} rows")
        values = problem.standardise(given.reshape(n_rows, -1))
        if not np.abs(values).max() <= native.LARGEST_VALUE:
            is_valid = (np.abs(values) <= native.LARGEST_VALUE).T.reshape(given.shape)
            remedy = "give finite values inside the support, in the units of the first ones"
            require_all(is_valid, given, "y", remedy)
        return values.take(self._order, axis=1).reshape(-1)

    # ---- The current draw ----

    @property
    def sweeps(self) -> int:
        """The number made so far, including the one that the sampler starts with."""
        return self._chain.sweeps

    @property
    def groups(self) -> list[Hashable]:
        """The labels, in the order of the posterior's group axis."""
        return list(self._problem.roster.labels)

    @property
    def labels(self) -> LabelArray:
        """Each row's cluster, from 0 up. The numbers have no meaning from one sweep to the next."""
        return self._labels

    @property
    def means(self) -> FloatArray:
        """The mean of each row's cluster in its group, with shape (row,) or (row, column)."""
        versions, of_rows = self._versions()
        return self._by_row(self._centres + self._spreads * self._kernel.means(versions), of_rows)

    @property
    def variances(self) -> FloatArray:
        """The variance of each row's cluster in its group, with the shape of `means`."""
        versions, of_rows = self._versions()
        return self._by_row(_in_units(self._kernel.moments(versions)[1], self._spreads**2), of_rows)

    @property
    def covariances(self) -> FloatArray:
        """The covariance of each row's cluster in its group, with shape (row, column, column)."""
        versions, of_rows = self._versions()
        return self._covariances(versions).take(of_rows, axis=0)

    @property
    def cluster_covariances(self) -> FloatArray:
        """With shape (cluster, column, column), unless each group stretches the clusters."""
        sharing = self._problem.model.sharing
        if sharing is not None and sharing.stretch != 0:
            raise ValueError(
                "each group stretches a cluster by its own factor, so it has no one covariance; "
                "use covariances for each row's, or give Hierarchical(stretch=0)"
            )
        return self._covariances(self._draw.parameters("atoms"))

    def _versions(self) -> tuple[FloatArray, IndexArray | LabelArray]:
        """The parameters of the components that the rows use, and each row's position in them."""
        draw = self._draw
        if len(draw.parts) == 0:
            return draw.parameters("atoms"), self._labels
        # Parts are ordered by group and atom, and there is one wherever a group has rows.
        n_atoms = len(draw.atoms)
        parts = draw.part("group") * n_atoms + draw.part("atom")
        wanted = self._codes.astype(np.intp) * n_atoms + self._labels
        return draw.parameters("parts"), np.searchsorted(parts, wanted)

    def _covariances(self, parameters: FloatArray) -> FloatArray:
        squares = np.outer(self._spreads, self._spreads)
        return _in_units(self._kernel.covariances(parameters), squares)

    def _by_row(self, values: FloatArray, of_rows: IndexArray | LabelArray) -> FloatArray:
        found = values.take(of_rows, axis=0)
        return found if self._kernel.has_column_axis else found[:, 0]

    # ---- The kept draws ----

    def posterior(self) -> MixturePosterior:
        """The sweeps that were kept so far, as one chain.

        It has no data, as they may differ from sweep to sweep, so it answers as a posterior that
        was saved with ``data=False`` does. Its checks look at the density over the first values.
        """
        if not self._kept:
            raise ValueError("no sweep has been kept; call step(keep=True) after the warm-up")
        run = Run(Records.join(self._kept), n_chains=1, thin=1, ending="finished")
        checks = MixturePosterior(self._problem, run).checks
        return MixturePosterior(self._problem.without_data(), run, checks)


def _in_units(variances: FloatArray, squared_spreads: FloatArray) -> FloatArray:
    with np.errstate(over="ignore"):
        scaled = variances * squared_spreads
    if np.isinf(scaled).any():
        raise ValueError("a cluster's variance is too large for a float; give y in a larger unit")
    return scaled
