"""A mixture with its defaults resolved, and its data: all that its chains start from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import is_whole
from bnpfast._core import native, summaries
from bnpfast.data.cloud import Cloud
from bnpfast.data.input.groups import Roster
from bnpfast.data.landmarks import plot_range
from bnpfast.data.recording.notes import how_values_were_read
from bnpfast.data.sample import Sample
from bnpfast.model.kernels import FAMILIES
from bnpfast.model.kernels.family import Family
from bnpfast.model.processes import core_process
from bnpfast.model.scaling import Scaling
from bnpfast.results.records import Records
from bnpfast.storage.codec import saved

if TYPE_CHECKING:
    from bnpfast.mixture.model import Mixture


@saved
@dataclass(frozen=True)
class Measurement:
    """One column of the data."""

    name: str | None
    scaling: Scaling
    plot_range: tuple[float, float]
    inner_ends: tuple[float, float]  # see `Sample.inner_ends`

    @classmethod
    def of(cls, sample: Sample, name: str | None) -> Self:
        return cls(name, sample.scaling, plot_range(sample), sample.inner_ends())


@saved
@dataclass(frozen=True, eq=False)
class MixtureProblem:
    """Everything but `sample` is small, and is kept in a file that is saved without the data."""

    model: "Mixture"
    process: Mapping[str, Any]  # as the core reads them
    family: str  # the name of its `kernel`
    base: Sequence[Mapping[str, float]]
    roster: Roster
    columns: Sequence[Measurement]
    notes: Sequence[str]
    sample: Sample | Cloud | None

    @classmethod
    def of(cls, model: "Mixture", sample: Sample) -> Self:
        """For one measurement per row."""
        roster = sample.roster()
        return cls(
            model=model,
            process=core_process(model.process, model.z, roster.n_rows),
            family="gaussian",
            base=FAMILIES["gaussian"](1).core_base(model.kernel, [sample.column_scale()]),
            roster=roster,
            columns=(Measurement.of(sample, sample.value_name),),
            notes=tuple(how_values_were_read(sample)),
            sample=sample,
        )

    @property
    def kernel(self) -> Family:
        return FAMILIES[self.family](self.dimension)

    @property
    def held_bytes(self) -> float:
        return 256e6

    @property
    def has_data(self) -> bool:
        return self.sample is not None

    @property
    def data(self) -> Sample | Cloud:
        assert self.sample is not None
        return self.sample

    @property
    def n_swept_rows(self) -> int:
        """The rows, or the cells that stand for them, of which every chain keeps track."""
        if isinstance(self.sample, Sample) and self.sample.layout.by_cells:
            return len(self.sample.layout.table.counts)
        return self.roster.n_rows

    def without_data(self) -> Self:
        return replace(self, sample=None)

    def for_chains(self) -> Self:
        """On the line, they read only the layout."""
        if not isinstance(self.sample, Sample):
            return self
        table = self.sample.layout.table
        return replace(self, sample=replace(self.sample, rows=None, recorded=table, cells=table))

    def start_chain(
        self,
        index: int,
        seed: int,
        instruction_set: str | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> native.Chain:
        """Chains start with all shared or nothing, and with few clusters or many, in turn."""
        return native.Chain(
            self.process,
            self.base,
            **(data or self.data.core_data()),
            seed=seed,
            start_shared=index % 2 == 0,
            start_fragmented=index % 4 in (1, 2),
            family=self.kernel.code,
            dimension=self.dimension,
            instruction_set=instruction_set.encode() if instruction_set else None,
        )

    def measures(self, records: Records) -> summaries.Measures:
        return summaries.Measures(records.tables, self.kernel.code, self.dimension)

    def check_draws(self, records: Records) -> None:
        if records.groups.shape[1] != len(self.roster):
            raise ValueError("the draws do not match the groups")
        self.measures(records).check()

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
        return np.stack([col.scaling.standardise(y[..., c]) for c, col in enumerate(self.columns)])

    def restore(self, values: FloatArray) -> FloatArray:
        """From shape (..., column) to the user's units and shape."""
        restored = [col.scaling.restore(values[..., c]) for c, col in enumerate(self.columns)]
        return np.stack(restored, axis=-1) if self.kernel.has_column_axis else restored[0]

    def log_slope(self, y: FloatArray) -> FloatArray:
        """Turns log densities at rows of shape (row, column) into the user's units."""
        with np.errstate(divide="ignore"):
            logs = [np.log(col.scaling.slope(y[:, c])) for c, col in enumerate(self.columns)]
        return np.asarray(np.sum(logs, axis=0))

    @property
    def scaling(self) -> Scaling:
        """This and the next two are for one measurement per row."""
        return self.columns[0].scaling

    @property
    def value_name(self) -> str | None:
        return self.columns[0].name

    @property
    def plot_range(self) -> tuple[float, float]:
        return self.columns[0].plot_range
