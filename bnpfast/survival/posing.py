"""From a model and the columns that a user passed, to the problem that the chains solve."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.columns import name_of
from bnpfast.data.input.groups import Roster
from bnpfast.survival.defaults import Scales, core_model
from bnpfast.survival.description import HazardModel
from bnpfast.survival.problem import SurvivalProblem
from bnpfast.survival.reading import read_subjects
from bnpfast.survival.refusals import require_covered, require_proper
from bnpfast.survival.risk_sets import RiskSet
from bnpfast.survival.spreading import needs_spreading, spread
from bnpfast.survival.window import choose_window

_MOST_CHECKED_VALUES, _CHECKED_QUANTILES = 400, (3, 10)


def pose(
    model: HazardModel,
    time: ArrayLike,
    event: ArrayLike,
    groups: Iterable[Hashable] | None,
    entry: ArrayLike | None,
    width: float | None,
    horizon: float | None,
) -> SurvivalProblem:
    """`width` is that of the rounding, or None to read it from the ties."""
    subjects, found, n_left_out = read_subjects(time, event, groups, entry, is_exact=width == 0)
    roster = Roster(found.labels, subjects.sizes.astype(np.float64), name_of(groups))
    window = choose_window(subjects, horizon, from_zero=model.kernel.locations is not None)
    subjects = subjects.sorted(found.codes)  # only now, since the errors above name a given row
    last_times = np.array([group.time.max() for group in subjects.by_group()])
    is_rounded = needs_spreading(subjects, window.start) if width is None else width > 0
    subjects, step = spread(subjects, window.start, width) if is_rounded else (subjects, 0.0)

    risk_sets = window.standardise_subjects(subjects).risk_sets(start=0)
    pooled = RiskSet.pooled(risk_sets)
    z = model.z if len(roster) > 1 else 1.0  # one group's two measures add up to one
    described = core_model(
        model.process, z, model.kernel, Scales.of(pooled, risk_sets), window.span
    )
    require_covered(described["kernel"], pooled.events, window)
    require_proper(described, [pooled, *risk_sets], window)
    return SurvivalProblem(
        model=model,
        core_model=described,
        roster=roster,
        n_events=np.array([len(group.events) for group in risk_sets], np.float64),
        last_times=last_times,
        window=window,
        step=step,
        time_name=name_of(time),
        checked_times=window.start + window.span * _checked_points(pooled, len(roster)),
        subjects=subjects,
        n_events_at_entry=n_left_out,
    )


def _checked_points(pooled: RiskSet, n_groups: int) -> FloatArray:
    """Quantiles of the event times, or the horizon if there are none."""
    if len(pooled.events) == 0:
        return np.ones(1)
    count = int(np.clip(_MOST_CHECKED_VALUES // n_groups, *_CHECKED_QUANTILES))
    shares = np.append((np.arange(count) + 0.5) / count, 0.99)
    return np.unique(pooled.events[(shares * len(pooled.events)).astype(np.intp)])
