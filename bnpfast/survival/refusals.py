"""Models and data that are each valid, but together have no posterior."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.hazard import FAMILIES
from bnpfast.survival.risk_sets import RiskSet
from bnpfast.survival.window import Window


def require_covered(kernel: Mapping[str, float], events: FloatArray, window: Window) -> None:
    """`events` are sorted, in the core's units."""
    low, high = kernel["low"] - kernel["widest"] / 2, kernel["high"] + kernel["widest"] / 2
    if kernel["family"] == FAMILIES["decreasing"]:
        low = -np.inf
    if kernel["family"] in (FAMILIES["increasing"], FAMILIES["decaying"]):
        high = np.inf
    for time in (*events[:1], *events[-1:]):
        if not low < time < high:
            raise ValueError(
                f"the kernel's locations give no hazard at {window.start + window.span * time:g}, "
                "where there is an event; widen them, or leave them out"
            )


def require_proper(model: Mapping[str, Any], measures: Iterable[RiskSet], window: Window) -> None:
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
