"""One cause's hazard as the core knows it. Without competing risks, a fit has one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core import hazard
from bnpfast._core.hazard import FAMILIES
from bnpfast.data.risk_sets import RiskSet
from bnpfast.model.priors import core_parameter
from bnpfast.model.sharing import core_scale
from bnpfast.results.records import Records
from bnpfast.survival.centre import COEFFICIENT_SD, Centre, Clock
from bnpfast.survival.defaults import NO_KERNEL, core_model, is_centred
from bnpfast.survival.description import HazardModel
from bnpfast.survival.subjects import Subjects
from bnpfast.survival.window import Window

_LEAST_DECAY = 1e-14
_NO_SHARING = {"z": core_parameter(0.0), "concentration": core_scale(1.0), "pivot": 0}
_NO_SHARING |= dict.fromkeys(["shift", "stretch"], core_scale(0.0))


@dataclass(frozen=True, eq=False)
class Cause:
    """Times are standardised. The draws are of the hazard at the `reference` terms."""

    core_model: Mapping[str, Any]
    clock: Clock | None = None
    reference: FloatArray | None = None
    first_coefficients: FloatArray | None = None

    @classmethod
    def of(cls, model: HazardModel, subjects: Subjects, window: Window) -> Self:
        """The subjects are standardised, and only this cause's events count."""
        reference = None
        if subjects.terms is not None:
            # The level then hardly depends on the coefficients. Rounding hides any one subject.
            reference = (
                np.rint(4 * (subjects.terms @ subjects.event) / max(subjects.event.sum(), 1)) / 4
            )
        guessed = _about(reference, subjects).with_guessed_times()
        centre, risk_sets = Centre.of(guessed), guessed.risk_sets(start=0)
        pooled = RiskSet.pooled(risk_sets)
        described = core_model(model, len(risk_sets), pooled, centre, window.span)
        _require_covered(
            described["kernel"], subjects.time[subjects.event | subjects.is_within], window
        )
        _require_resolved(described["kernel"]["rate"], subjects, window)
        _require_proper(described, [pooled, *risk_sets], window)
        clock = centre.clock if is_centred(model.kernel) else None
        return cls(described, clock, reference, centre.coefficients)

    @property
    def sharing(self) -> str:
        return str(self.core_model["sharing"]["kind"])

    @property
    def rate(self) -> float:
        return float(self.core_model["kernel"]["rate"])

    @property
    def pivot(self) -> float:
        """Of the groups' trends, or 0 if there are none."""
        return float(self.core_model["sharing"].get("pivot", 0))

    def knots(self) -> FloatArray:
        """The times at which the clock or a trend changes its speed."""
        knots = np.empty(0) if self.clock is None else self.clock.times
        if self.pivot == 0:
            return knots
        offset, shares = self.pivot / 32, np.arange(hazard.TREND_STEPS) / hazard.TREND_STEPS
        return np.append(knots, self.times_at(offset * np.expm1(shares * np.log1p(1 / offset))))

    def target(self, subjects: Subjects) -> hazard.Target:
        data = _about(self.reference, subjects)
        data = data if self.clock is None else data.on_clock(self.clock.read)
        sharing = (
            _NO_SHARING | self.core_model["sharing"] | {"sharing": hazard.SHARINGS[self.sharing]}
        )
        # A file without the data has only the kernel's rate.
        kernel = NO_KERNEL | {"widest": 1} | self.core_model["kernel"]
        terms = start = None
        if data.terms is not None and self.first_coefficients is not None:
            terms = np.multiply(data.terms, COEFFICIENT_SD, order="C")
            start = self.first_coefficients / COEFFICIENT_SD
        columns = data.sizes, data.time, data.event, data.entry, data.lower, terms, start
        return hazard.Target({**self.core_model, **sharing, "kernel": kernel}, *columns)

    def without_data(self) -> Self:
        """The kernel's shape would give away the event times, and only chains read it."""
        return replace(self, core_model={**self.core_model, "kernel": {"rate": self.rate}})

    def coefficients(self, records: Records) -> FloatArray:
        """Of the standardised terms, with shape (term, draw)."""
        first = records.columns["draws"].index("coefficient[0]")
        return COEFFICIENT_SD * records.draws[:, first:].T

    def parameters(self, records: Records) -> dict[str, FloatArray]:
        """The draws that users see, other than the coefficients."""
        if self.sharing == "urns":
            names, by_group = ["sigma", "z", "mass", "tilt", "n_shared_atoms"], ["n_own_atoms"]
        else:
            names = ["sigma", "mass", "tilt", "concentration", "shift", "stretch"]
            by_group = ["log_factor", "slope"]
        draws = {name: records.draw(name) for name in names}
        draws |= {name: records.group(name) for name in by_group}
        if self.sharing == "hierarchy":
            draws["n_atoms"] = records.draw("n_shared_atoms")
        return draws

    def is_learnt(self, name: str) -> bool:
        prior = {**self.core_model, **self.core_model["sharing"]}.get(name)
        return prior is not None and bool(prior.get("parameter", prior)["learnt"])

    def cumulative(self, records: Records, times: FloatArray, groups: slice) -> FloatArray:
        return self.evaluate(records, "cumulative", self.readings(times), groups)

    def readings(self, times: FloatArray) -> FloatArray:
        return times if self.clock is None else self.clock.read(times)

    def times_at(self, readings: FloatArray) -> FloatArray:
        return readings if self.clock is None else self.clock.times_at(readings)

    def evaluate(
        self, records: Records, curve: str, points: FloatArray, groups: slice
    ) -> FloatArray:
        """On the clock, with shape (group, point, draw). `points` may have a row for each draw."""
        first, end, _ = groups.indices(records.groups.shape[1])
        return hazard.curves(
            records.tables,
            np.atleast_2d(points),
            curve=hazard.CURVES[curve],
            rate=self.rate,
            pivot=self.pivot,
            first_group=first,
            n_groups=end - first,
        )


def _about(reference: FloatArray | None, subjects: Subjects) -> Subjects:
    if reference is None or subjects.terms is None:
        return subjects
    return replace(subjects, terms=subjects.terms - reference[:, None])


def _require_covered(kernel: Mapping[str, float], events: FloatArray, window: Window) -> None:
    if kernel["family"] == FAMILIES["tabulated"] or len(events) == 0:
        return
    low, high = kernel["low"] - kernel["widest"] / 2, kernel["high"] + kernel["widest"] / 2
    if kernel["family"] == FAMILIES["decreasing"]:
        low = -np.inf
    if kernel["family"] in (FAMILIES["increasing"], FAMILIES["decaying"]):
        high = np.inf
    for time in events.min(), events.max():
        if not low < time < high:
            raise ValueError(
                f"the kernel's locations give no hazard at {window.start + window.span * time:g}, "
                "where there is an event; widen them, or leave them out"
            )


def _require_resolved(rate: float, subjects: Subjects, window: Window) -> None:
    """The core tells a decaying kernel's times apart by how far it has decayed."""
    if rate > 0 and subjects.lower is not None:
        is_short = rate * (subjects.time - subjects.lower) < _LEAST_DECAY
        for time in subjects.time[subjects.is_within & is_short][:1]:
            raise ValueError(
                f"the interval that ends at {window.start + window.span * time:g} is too short "
                "beside the horizon for OrnsteinUhlenbeck; give its time as exact, or use Box()"
            )


def _require_proper(model: Mapping[str, Any], measures: Iterable[RiskSet], window: Window) -> None:
    """With no tilt, an atom could grow without limit on tied events that nobody outlives."""
    is_tilted = model["tilt"]["learnt"] or model["tilt"]["value"] > 0
    if is_tilted or model["kernel"]["family"] == FAMILIES["decreasing"]:
        return
    for risk_set in measures:
        tied = risk_set.events[1:][risk_set.events[1:] == risk_set.events[:-1]]
        for time in tied[risk_set.at_risk(tied, just_after=True) == 0]:
            raise ValueError(
                f"events tie at {window.start + window.span * time:g} and leave nobody at risk, so "
                "a process with no tilt has no posterior; give the resolution that time was "
                "rounded to, or use Dirichlet()"
            )
