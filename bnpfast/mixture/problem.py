"""A mixture with its defaults resolved, and its data: all that its chains start from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import is_whole
from bnpfast._core import native, summaries
from bnpfast._core.columns import Columns
from bnpfast.data.input.columns import Values
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.data.input.matrix import n_columns_of
from bnpfast.data.landmarks import Measurement
from bnpfast.data.reading import Reading, read_data
from bnpfast.data.recording.bounds import Latitude
from bnpfast.data.recording.inference import Resolutions
from bnpfast.data.sample import Sample
from bnpfast.model.kernels import FAMILIES, family_of, kernel_for
from bnpfast.model.kernels.family import Family
from bnpfast.model.mixture import MixtureModel
from bnpfast.model.processes import Dirichlet, core_process, for_fitted_link
from bnpfast.model.scaling import Scaling
from bnpfast.model.sharing import core_hierarchy, for_shared_mass
from bnpfast.model.support import read_support
from bnpfast.results.records import Records
from bnpfast.running.problem import Problem


@dataclass(frozen=True, eq=False)
class MixtureProblem(Problem):
    """Everything but `sample` is small, and is kept in a file that is saved without the data."""

    model: MixtureModel  # with its process, and either `sharing` or `z`
    process: Mapping[str, Any]  # this, the next and `base` are as the core reads them
    hierarchy: Mapping[str, Any] | None  # None for the urns
    family: str  # the name of its `kernel`
    base: Sequence[Mapping[str, float]]
    roster: Roster
    columns: Sequence[Measurement]
    notes: Sequence[str]
    sample: Sample | None
    warm_up_limit: float = np.inf  # of one run, so it is not saved

    @classmethod
    def of(
        cls,
        model: MixtureModel,
        y: Values,
        groups: Labels = None,
        counts: ArrayLike | None = None,
        resolution: Resolutions = "auto",
        *,
        may_change: bool = False,
    ) -> Self:
        """Read the data, and scale the default priors to them.

        Values that `may_change` between sweeps say nothing of the support.
        """
        given, support = kernel_for(model.kernel, n_columns_of(y)), read_support(model.support)
        family, must_vary = family_of(given)(n_columns_of(y)), given.scale is None
        latitude = Latitude() if may_change else Latitude.of(model)
        read = read_data(
            y,
            groups,
            counts,
            resolution,
            support,
            family=family,
            must_vary=must_vary,
            latitude=latitude,
        )
        return cls.of_reading(model, read)

    @classmethod
    def of_reading(cls, model: MixtureModel, read: Reading) -> Self:
        given = kernel_for(model.kernel, len(read.scales))
        family, scalings = family_of(given)(len(read.scales)), [it.scaling for it in read.scales]
        has_fitted_link = read.scales[0].has_fitted_link
        if has_fitted_link and model.process is None:
            model = replace(model, process=Dirichlet())
        model = model._for_groups(len(read.sample.roster))
        if model.sharing and read.recordings[0].has_shared_mass:
            model = replace(model, sharing=for_shared_mass(model.sharing))
        assert model.process is not None
        process = for_fitted_link(model.process) if has_fitted_link else model.process
        smallest_group = int(min(read.sample.roster.sizes))
        return cls(
            model=model,
            process=core_process(process, model.z, read.sample.roster.n_rows),
            hierarchy=None
            if model.sharing is None
            else core_hierarchy(model.sharing, scalings, smallest_group),
            family=family.name,
            base=family.core_base(given, read.scales),
            roster=read.sample.roster,
            columns=read.columns,
            notes=read.notes,
            sample=read.sample,
        )

    @property
    def kernel(self) -> Family:
        return FAMILIES[self.family](self.dimension)

    @property
    def sharing(self) -> Literal["urns", "hierarchy"]:
        return "urns" if self.model.sharing is None else "hierarchy"

    @property
    def draw_columns(self) -> Columns:
        return self.kernel.draw_columns(self.sharing)

    @property
    def has_data(self) -> bool:
        return self.sample is not None

    @property
    def data(self) -> Sample:
        assert self.sample is not None
        return self.sample

    @property
    def n_swept_rows(self) -> int:
        """The rows, or the cells that stand for them, of which every chain keeps track."""
        return self.data.layout.n_entries if self.data.layout.by_cells else self.roster.n_rows

    def without_data(self) -> Self:
        return replace(self, sample=None)

    def with_warm_up_limit(self, work: float) -> Self:
        return replace(self, warm_up_limit=work)

    def for_chains(self) -> Self:
        return replace(self, sample=self.data.for_chains())

    def start_chain(
        self,
        index: int,
        seed: int,
        instruction_set: str | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> native.Chain:
        """Chains start with all shared or nothing, and with few clusters or many, in turn."""
        chain = native.Chain(
            self.process,
            self.base,
            **(data or self.data.layout.core_data()),
            seed=seed,
            start_shared=index % 2 == 0,
            start_fragmented=index % 4 in (1, 2),
            columns=self.draw_columns,
            hierarchy=self.hierarchy,
            family=self.kernel.code,
            dimension=self.dimension,
            instruction_set=instruction_set.encode() if instruction_set else None,
        )
        chain.limit_warm_up(self.warm_up_limit)
        return chain

    def measures(self, records: Records) -> summaries.Measures:
        return summaries.Measures(records.tables, self.kernel.code, self.dimension, self.sharing)

    def in_group(self, records: Records, group: int) -> Records:
        """For reading the atoms as one group has them: its weights, and its versions."""
        return replace(records, atoms=self.measures(records).group_atoms(group))

    def check_draws(self, records: Records) -> None:
        self.measures(records).check()
        if not all(map(self.kernel.has_true_peaks, map(records.parameters, ("atoms", "parts")))):
            raise ValueError("the parameters of an atom do not match")

    def as_recorded(self) -> Self:
        """With answers about the points of the grid to which values were rounded."""
        support = self.scaling.support
        if not support.step:
            raise ValueError(
                "this fit's values were not all rounded to one even grid; give fit() a resolution, "
                "or take differences of cdf()"
            )
        scaling = replace(self.scaling, support=replace(support, is_discrete=True))
        sample = self.sample and replace(self.sample, scalings=(scaling,))
        return replace(self, columns=(replace(self.columns[0], scaling=scaling),), sample=sample)

    # ---- Columns ----

    @property
    def dimension(self) -> int:
        return len(self.columns)

    @property
    def column_labels(self) -> list[Hashable]:
        return [c if column.name is None else column.name for c, column in enumerate(self.columns)]

    def position_of_column(self, column: Hashable) -> int:
        """By name, or else by number."""
        labels = self.column_labels
        if column is None and len(labels) == 1:
            return 0
        if isinstance(column, Hashable) and str(column) in labels:
            return labels.index(str(column))
        if is_whole(column) and -len(labels) <= int(column) < len(labels):
            return int(column) % len(labels)
        raise ValueError(f"column is {column!r:.60}; give one of {labels!r:.200}")

    def standardise(self, y: FloatArray) -> FloatArray:
        """From shape (..., column) to (column, ...)."""
        return np.array([col.scaling.standardise(y[..., c]) for c, col in enumerate(self.columns)])

    def restore(self, values: FloatArray, *, as_recorded: bool = False) -> FloatArray:
        """From shape (..., column) to the user's units and shape, within the support."""
        restored = [
            it.record(x) if as_recorded else it.restore(x).clip(it.support.low, it.support.high)
            for it, x in zip(self.scalings, np.moveaxis(values, -1, 0), strict=True)
        ]
        return np.stack(restored, axis=-1) if self.kernel.has_column_axis else restored[0]

    def log_slope(self, y: FloatArray) -> FloatArray:
        """Turns log densities at rows of shape (row, column) into the user's units."""
        with np.errstate(divide="ignore"):
            logs = [np.log(col.scaling.slope(y[:, c])) for c, col in enumerate(self.columns)]
        return np.asarray(np.sum(logs, axis=0))

    @property
    def scalings(self) -> list[Scaling]:
        return [column.scaling for column in self.columns]

    @property
    def scaling(self) -> Scaling:
        """For one measurement per row."""
        return self.columns[0].scaling
