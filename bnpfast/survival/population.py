"""Draws of each cause's hazard, and the profiles of covariates that multiply them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.results.records import Records
from bnpfast.survival.cause import Cause


@dataclass(frozen=True, eq=False)
class Population:
    """Times are standardised. Baselines are each cause's cumulative hazard, with draws last."""

    causes: Sequence[tuple[Cause, Records]]
    shares: FloatArray  # (profile,)
    risks: FloatArray  # (profile, cause, draw)

    def in_pieces(self, length: int) -> Iterator[Self]:
        """So many draws at a time."""
        models = [model for model, _ in self.causes]
        pieces = zip(*(records.in_pieces(length) for _, records in self.causes), strict=True)
        for index, piece in enumerate(pieces):
            risks = self.risks[..., index * length : (index + 1) * length]
            yield replace(self, causes=list(zip(models, piece, strict=True)), risks=risks)

    def baselines(self, points: FloatArray, groups: slice) -> list[FloatArray]:
        return [model.cumulative(records, points, groups) for model, records in self.causes]

    def cumulative(self, baselines: Sequence[FloatArray]) -> FloatArray:
        """Minus the logarithm of the profiles' mean survival."""
        least = self._least(baselines)
        if len(self.shares) == 1:
            return least
        alive = reduce(np.add, (alive for alive, _ in self.survivors(baselines, least)))
        return np.asarray((least - np.log(alive)).clip(0) * (least > 0))

    def hazard(self, points: FloatArray, groups: slice, rates: dict[int, FloatArray]) -> FloatArray:
        """Among the survivors, from the baseline rates of some causes."""
        causes, values = list(rates), list(rates.values())
        if len(self.shares) == 1:
            return total(self.risks[0, causes], values)
        baselines = self.baselines(points, groups)
        failing, surviving = np.zeros((2, *values[0].shape))
        for alive, risks in self.survivors(baselines, self._least(baselines)):
            failing += alive * total(risks[causes], values)
            surviving += alive
        return np.asarray(failing / surviving)

    def survivors(
        self, baselines: Sequence[FloatArray], least: FloatArray | None = None
    ) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Each profile's share times its survival, over any exp(-least), and its risks."""
        for share, risks in zip(self.shares, self.risks, strict=True):
            alive = total(-risks, baselines)
            if least is not None:
                alive += least
            np.exp(alive, out=alive)
            alive *= share
            yield alive, risks

    def _least(self, baselines: Sequence[FloatArray]) -> FloatArray:
        """The lowest cumulative hazard of any profile, which keeps the survivors from underflow."""
        return reduce(np.minimum, (total(risks, baselines) for risks in self.risks))


def total(risks: FloatArray, baselines: Sequence[FloatArray]) -> FloatArray:
    """Over the causes, as a new array."""
    return reduce(np.add, map(np.multiply, risks, baselines))
