"""A mixture with its defaults resolved, and its data: all that its chains start from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from bnpfast._core import native, summaries
from bnpfast.data.columns import Interval
from bnpfast.data.entries import NewRows
from bnpfast.data.groups import Roster
from bnpfast.data.landmarks import plot_range
from bnpfast.data.notes import how_values_were_read
from bnpfast.data.queries import read_new_rows
from bnpfast.data.sample import Sample
from bnpfast.data.scaling import Scaling
from bnpfast.kernels import core_base
from bnpfast.processes import core_process
from bnpfast.records import Records
from bnpfast.storage.codec import saved

if TYPE_CHECKING:
    from bnpfast.mixture.model import Mixture


@saved
@dataclass(frozen=True, eq=False)
class MixtureProblem:
    """Everything but `sample` is small, and is kept in a file that is saved without the data."""

    model: "Mixture"
    process: Mapping[str, Any]  # as the core reads them
    base: Sequence[Mapping[str, float]]
    roster: Roster
    scaling: Scaling
    value_name: str | None
    notes: Sequence[str]
    plot_range: tuple[float, float]
    sample: Sample | None

    @classmethod
    def of(cls, model: "Mixture", sample: Sample) -> Self:
        roster = sample.roster()
        return cls(
            model=model,
            process=core_process(model.process, model.z, roster.n_rows),
            base=core_base(model.kernel, sample),
            roster=roster,
            scaling=sample.scaling,
            value_name=sample.value_name,
            notes=tuple(how_values_were_read(sample)),
            plot_range=plot_range(sample),
            sample=sample,
        )

    @property
    def has_data(self) -> bool:
        return self.sample is not None

    @property
    def data(self) -> Sample:
        assert self.sample is not None
        return self.sample

    def without_data(self) -> Self:
        return replace(self, sample=None)

    def start_chain(
        self, index: int, seed: int, instruction_set: str | None = None
    ) -> native.Chain:
        """Chains start with all shared or nothing, and with few clusters or many, in turn."""
        return native.Chain(
            self.process,
            self.base,
            **self.data.core_data(),
            seed=seed,
            start_shared=index % 2 == 0,
            start_fragmented=index % 4 in (1, 2),
            instruction_set=instruction_set.encode() if instruction_set else None,
        )

    def measures(self, records: Records) -> summaries.Measures:
        return summaries.Measures(*records.tables, native.KERNEL_FAMILIES["gaussian"], 1)

    def read_new_rows(self, y: ArrayLike | Interval, groups: Any) -> NewRows:
        return read_new_rows(y, groups, self.scaling, self.roster)

    def check_draws(self, records: Records) -> None:
        if records.groups.shape[1] != len(self.roster):
            raise ValueError("the draws do not match the groups")
        self.measures(records).check()
