"""What the posterior of every sampled model can do, and loading one from a file."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, Generic, Self, TypeVar

from bnpfast._base.arrays import AnyArray
from bnpfast._base.frames import AxesOption, DataFrame, DrawAxes, Draws, draws_frame
from bnpfast.results.diagnostics import Check, diagnose
from bnpfast.results.records import Run
from bnpfast.results.summary import Summary, draws_in_words, rows_in_words
from bnpfast.running.options import RunOptions
from bnpfast.running.problem import Problem
from bnpfast.running.progress import ProgressOption
from bnpfast.running.runner import resume_chains
from bnpfast.running.saving import build_posterior, describe_posterior
from bnpfast.storage.files import PathLike, read_file, refusing, write_file

_Problem = TypeVar("_Problem", bound=Problem)


class Posterior(ABC, Generic[_Problem]):
    def __init__(self, problem: _Problem, run: Run, checks: list[Check] | None = None) -> None:
        self._problem, self._run, self._checks = problem, run, checks

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out whatever answers have been cached."""
        return type(self), (self._problem, self._run, self._checks)

    def __repr__(self) -> str:
        rows, draws = rows_in_words(self._problem.roster), draws_in_words(self._run)
        return f"<{type(self).__name__}: {rows}, {draws}>"

    @property
    @abstractmethod
    def draws(self) -> Draws:
        """Read-only arrays of shape (chain, draw, ...)."""

    @abstractmethod
    def summary(self) -> Summary:
        """A readable account of the fit."""

    @abstractmethod
    def _check_convergence(self) -> list[Check]: ...

    def _axes(self) -> DrawAxes:
        """For each entry of `draws`, the names and labels of its axes after (chain, draw)."""
        by_group = {"group": self.groups}
        return {name: by_group if values.ndim > 2 else {} for name, values in self.draws.items()}

    @property
    def model(self) -> Any:
        return self._problem.model

    @property
    def groups(self) -> list[Hashable]:
        """The labels, in the order of every group axis: sorted, or a categorical's own order."""
        return list(self._problem.roster.labels)

    @property
    def checks(self) -> list[Check]:
        """The worst R-hat and effective sample size of each family of quantities that is judged."""
        if self._checks is None:
            self._require_data("checking convergence")
            self._checks = self._check_convergence()
        return list(self._checks)

    @property
    def converged(self) -> bool:
        """Whether every one of the `checks` passed, in a run that was not interrupted."""
        return self._run.ending != "interrupt" and all(check.passed for check in self.checks)

    def resume(
        self,
        draws: int | None = None,
        *,
        budget: float | None = None,
        threads: int | None = None,
        progress: ProgressOption = "auto",
        executor: Executor | None = None,
    ) -> Self:
        """Run the chains further, and return the longer posterior. This one is left as it is.

        Parameters
        ----------
        draws : int, optional
            Draws to add to each chain: those that an unbroken run would have made. By default,
            the chains go on until they have converged, with a fresh `budget`.
        budget, threads, progress, executor
            As in `fit`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], draws=100, rng=0)
        >>> post.resume(draws=50).draws["sigma"].shape
        (4, 150)
        """
        self._require_data("resume")
        options = RunOptions(
            chains=self._run.n_chains,
            draws=draws,
            budget=budget,
            threads=threads,
            progress=progress,
            executor=executor,
        )
        return resume_chains(self._problem, self._run, partial(type(self), self._problem), options)

    def save(self, path: PathLike, *, data: bool = True) -> None:
        """Write one .npz file that `bnpfast.load` opens. A failure leaves any old file as it was.

        Parameters
        ----------
        path : str or path
            Used as it is, with no suffix added.
        data : bool
            False leaves out the rows and the chains' states, for sharing. Such a file cannot be
            resumed, and answers nothing about the rows that were fitted.

        Examples
        --------
        >>> import tempfile, bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], ["a", "a", "b", "b"], rng=0)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     post.save(f"{folder}/fit.npz")
        ...     bnp.load(f"{folder}/fit.npz").groups
        ['a', 'b']
        """
        if not isinstance(data, bool):
            raise TypeError(f"data is {data!r:.60}; give True or False")
        problem, run = (self._problem, self._run) if data else self._without_data()
        # A check blames a point such as "the density at 1.234", which is the value of a row.
        checks = [check if data else replace(check, worst=check.name) for check in self.checks]
        write_file(path, describe_posterior(problem, run, checks))

    def _without_data(self) -> tuple[_Problem, Run]:
        """A model whose draws repeat anything of its rows also removes that here."""
        return self._problem.without_data(), replace(self._run, snapshots=(), ahead=())

    def plot_traces(
        self, names: str | list[str] | None = None, *, ax: AxesOption = None
    ) -> AnyArray:
        """Draw each chain's path through some of the `draws`, and return the axes.

        Parameters
        ----------
        names : str or list of str, optional
            Such as "n_clusters", or "n_clusters[a]" for one group. By default, up to 12 that vary.
        ax : one Axes per trace, optional

        Examples
        --------
        >>> import bnpfast as bnp
        >>> len(bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).plot_traces(["sigma", "scale"]))
        2
        """
        from bnpfast.plots.traces import plot_traces

        return plot_traces(self.draws, self._axes(), names, diagnose, ax)

    def to_arviz(self) -> Any:
        """The `draws`, as ArviZ 0.23's ``InferenceData`` or as the ``DataTree`` of ArviZ 1."""
        from bnpfast.interop.arviz import to_arviz

        return to_arviz(self.draws, self._axes())

    def to_pandas(self) -> DataFrame:
        """The `draws`, with a row for each (chain, draw) and columns such as ``n_clusters[a]``."""
        return draws_frame(self.draws, self._axes())

    def _require_data(self, action: str) -> None:
        if not self._problem.has_data:
            raise ValueError(
                f"{action} needs the data, and this posterior is one column's marginal or a new "
                "group's, came from a sampler, or was saved with data=False; use the whole fit"
            )


def load(path: PathLike) -> Any:
    """Open a saved posterior, or the draws so far in a checkpoint. No code in the file is run.

    Raises
    ------
    ValueError
        If the file is cut short, damaged, not bnpfast's, or from a newer release.

    Examples
    --------
    >>> import tempfile, bnpfast as bnp
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bnp.Mixture().fit([0.3, 1.1, 0.7], draws=50, rng=0).save(f"{folder}/fit.npz")
    ...     load(f"{folder}/fit.npz")
    <MixturePosterior: 3 rows in 1 group, 4 chains of 50 draws>
    """
    document = read_file(path)
    with refusing(path):
        return build_posterior(document)
