"""Format 2: all that a file may hold. It is checked on writing and on reading.

No field may be renamed, removed or given another meaning. A new optional field, kind or column
needs no new format: earlier files lack it, and earlier releases refuse a file that has it.

Numbers are in the user's units unless they are called standardised.
"""

import math
import re

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import can_hash
from bnpfast.storage.validation import (
    Rule,
    array,
    either,
    kinds,
    list_of,
    one_of,
    optional,
    own_lengths,
    where,
)

_REAL = (np.floating, np.integer, np.bool_)
_PAIR = list_of(float, 2)
_FINITE = where(float, math.isfinite)


def _floats(*shape: str | int) -> Rule:
    return array(np.float64, *shape)


def _finite(*shape: str | int) -> Rule:
    return where(_floats(*shape), lambda values: np.isfinite(values).all())


# ---- The model as it was given. A field that was left to its default is absent. ----

_LAW = kinds(
    beta={"a": float, "b": float},
    gamma={"shape": float, "rate": float},
    normal={"mean": float, "sd": float},
    log_logistic={"median": float, "shape": float},
)
_LAW_OR_NUMBER = either(float, dict, _LAW)
_GIVEN = optional(_LAW_OR_NUMBER)
_GIVEN_BY_COLUMN = either(_GIVEN, (tuple, list), list_of(_GIVEN))
_LOCATED: dict[str, Rule] = {"locations": optional(_PAIR)}

_PROCESS = kinds(
    stable={"sigma": _GIVEN},
    dirichlet={"mass": _GIVEN},
    generalized_gamma={"sigma": _GIVEN, "mass": _GIVEN, "tilt": _GIVEN},
    pitman_yor={"sigma": _GIVEN, "strength": _GIVEN},
)
_SCALES = ("concentration", "shift", "stretch", "drift")
_SHARING = kinds(urns={"z": _LAW_OR_NUMBER}, hierarchy=dict.fromkeys(_SCALES, _GIVEN))
_MIXTURE_KERNEL = kinds(
    gaussian=dict.fromkeys(["mean", "kappa", "shape", "scale"], _GIVEN),
    diagonal=dict.fromkeys(["mean", "kappa", "shape", "scale"], _GIVEN_BY_COLUMN),
    multivariate={
        "mean": _GIVEN_BY_COLUMN,
        "kappa": _GIVEN,
        "df": _GIVEN,
        "scale": either(_GIVEN, (tuple, list), list_of(_GIVEN_BY_COLUMN)),
    },
)
_HAZARD_KERNEL = kinds(
    box={**_LOCATED, "width": optional(float)},
    increasing=_LOCATED,
    decreasing=_LOCATED,
    ornstein_uhlenbeck={**_LOCATED, "rate": optional(float)},
)

# ---- The priors that the chains ran under, standardised ----

# It is fixed at `value`, or is learnt above `floor`: under Beta(a, b) for z and sigma, Normal(mean
# a, sd b) for a mean, and Gamma(shape a, rate b) for the rest.
_PRIOR: Rule = {"learnt": bool, "value": float, "a": float, "b": float, "floor": float}
# A log-logistic prior has the shape a and the median b.
_SCALE_PRIOR: Rule = {"parameter": _PRIOR, "is_log_logistic": bool}
_HIERARCHY_PRIORS: dict[str, Rule] = {
    **dict.fromkeys(_SCALES, _SCALE_PRIOR),
    "shift_units": list_of(float),  # multiply the shift in each column
}

_MIXTURE_PRIORS: Rule = {
    "process": {
        "family": one_of("stable generalized_gamma pitman_yor"),
        **dict.fromkeys(["sigma", "mass", "strength"], _PRIOR),
        "tilt": float,
    },
    "sharing": kinds(urns={"z": _PRIOR}, hierarchy=_HIERARCHY_PRIORS),
    "base": list_of({"column": str, "prior": _PRIOR}),  # by the column that holds its draws
}
_RISING = where(
    _finite("knot"), lambda x: len(x) > 1 and x[0] == 0 and x[-1] == 1 and (np.diff(x) >= 0).all()
)
_HAZARD_PRIORS: Rule = {  # of one cause
    "process": dict.fromkeys(["sigma", "mass", "tilt"], _PRIOR),
    "sharing": kinds(
        urns={"z": _PRIOR}, hierarchy={**dict.fromkeys(_SCALES[:3], _SCALE_PRIOR), "pivot": float}
    ),
    "kernel": {
        "rate": float,  # the rest are absent from a file without the data
        "family": optional(one_of("box increasing decreasing decaying adaptive tabulated")),
        **dict.fromkeys(["height", "low", "high", "narrowest", "widest", "bend"], optional(float)),
        **dict.fromkeys(["times", "lengths"], optional(list_of(float, 33))),
    },
    # The core's times are its readings, which are linear in standardised time between these.
    "clock": optional(own_lengths({"times": _RISING, "readings": _RISING})),
    "reference": optional(_finite("term")),  # the standardised terms at which hazards are drawn
    "first_coefficients": optional(_finite("term")),
}

# ---- The data ----


def _are_sizes(sizes: FloatArray) -> bool:
    return bool(1 <= sizes.min() <= sizes.max() < 2**53)


def _are_stretches(ends: FloatArray) -> bool:
    return bool((ends[0] < ends[1]).all() and (ends[1, :-1] <= ends[0, 1:]).all())


_GROUPS: dict[str, Rule] = {
    "labels": list_of(where(object, can_hash), "group"),
    "sizes": where(_floats("group"), _are_sizes),
    "name": optional(str),
}
_MIXTURE_GROUPS: Rule = _GROUPS | {  # a group that has not been seen is alone, with no rows
    "sizes": where(_floats("group"), lambda sizes: sizes.tolist() == [0] or _are_sizes(sizes))
}
_GROUP_SIZES = array(np.unsignedinteger, "group")
_COUNTS = where(_floats("entry"), lambda counts: (counts >= 1).all())

_COLUMN: Rule = {
    "name": optional(str),
    # A standardised value is (log(y - low) - log(high - y) - centre) / spread, less the term of an
    # infinite end, or with y itself if both are infinite.
    "support": where(_PAIR, lambda ends: ends[0] < ends[1]),
    "centre": _FINITE,
    "spread": where(float, lambda spread: 1e-150 <= spread <= 1e150),  # its square is a float
    "plot_range": _PAIR,
    "inner_ends": _PAIR,  # how far in the interval of a value on a boundary reaches
    "log_range": optional(where(_PAIR, lambda ends: 0 < ends[0] < ends[1] < math.inf)),  # to plot
    "seen": optional(_PAIR),  # beyond these, censoring hides how the values lie
    # In place of that logarithm or logit, one with these ends that straightens beyond `bend`.
    "link": optional(
        where(
            {"low": float, "high": float, "bend": where(float, lambda bend: bend > 0)},
            lambda link: link["low"] < link["high"],
        )
    ),
    # Values from low to high are recorded as `value`, as is a stretch of the line of length `room`.
    "masses": optional(
        list_of(
            where(
                {"value": _FINITE, "low": float, "high": float, "room": _FINITE},
                lambda mass: mass["low"] <= mass["value"] <= mass["high"] and mass["room"] >= 0,
            )
        )
    ),
    "grid": optional(
        {"step": where(_FINITE, lambda step: step > 0), "origin": _FINITE, "is_discrete": bool}
    ),
}
# Standardised entries, group by group. Each column may be followed by padding.
_LAYOUT: Rule = {
    "group_sizes": _GROUP_SIZES,
    "lower": _floats("column", "entry"),
    "upper": optional(_floats("column", "entry")),  # absent if every value is exact
    "counts": optional(_COUNTS),
    "edges": optional(_floats("edge")),  # of the cells
    "by_cells": bool,
    "is_coarsened": bool,
}
# The distinct values of one column, before allowing for rounding.
_RECORDED: Rule = {
    "group_sizes": _GROUP_SIZES,
    "lower": _floats("entry"),
    "upper": _floats("entry"),
    "counts": _COUNTS,
}
# A value in a cell's range is scored by the cell's probability, and by its tooth's share of it.
_COMB: Rule = {
    "cells": where(_finite(2, "cell"), _are_stretches),  # standardised
    "ranges": where(_finite(2, "cell"), _are_stretches),
    "teeth": where(_finite(2, "entry"), _are_stretches),
    "rows": _COUNTS,
    "strength": where(_FINITE, lambda rows: rows > 0),
    "groups": array(np.bool_, "group"),  # whether it applies to each
}
_ROWS = kinds(
    kept={
        "lower": array(_REAL, "row"),
        "upper": optional(array(_REAL, "row")),
        "counts": optional(where(array(_REAL, "row"), lambda counts: counts.min() >= 0)),
        "group": array(np.unsignedinteger, "row", below="group"),
        "checksum": optional(int),  # taken at the fit, if the rows were too large to copy
    },
    shuffled={
        "n_rows": int,
        "row_of_entries": array(np.unsignedinteger, "row"),
        # The first row that equals each, if only that one was fitted.
        "originals": optional(array(np.unsignedinteger, "input row", below="input row")),
    },
)
_SAMPLE: Rule = {
    "rounding_steps": _floats("rounding group", "column"),  # one row for all groups, or one each
    "fitted": own_lengths(_LAYOUT),  # what the chains read
    "intervals": optional(own_lengths(_LAYOUT)),  # what the entries stand for, if that differs
    "recorded": optional(own_lengths(_RECORDED)),
    "comb": optional(own_lengths(_COMB)),
    "values": optional(_finite("column", "entry")),  # of several columns, standardised
    "rows": optional(_ROWS),  # the input's own order; absent for Dask input
}

# Group by group: events at known times, censorings and intervals, each in order of time.
_SUBJECTS: Rule = {
    "group_sizes": _GROUP_SIZES,
    "time": _finite("subject"),
    "event": array(np.bool_, "subject"),
    "entry": optional(_finite("subject")),
    "lower": optional(_finite("subject")),  # an event came between this and its time
    "cause": optional(array(np.unsignedinteger, "subject", below="cause")),
    "terms": optional(_finite("term", "subject")),  # standardised
    "recorded_time": optional(_finite("subject")),  # if rounded events were spread out
}
_LABEL = where(object, can_hash)
_CAUSES: Rule = {
    "labels": list_of(_LABEL, "cause"),
    "sizes": _finite("cause"),
    "name": optional(str),
}
_COVARIATES: Rule = {
    # A column with labels has a term for each but the first.
    "columns": list_of({"name": str, "labels": optional(list_of(_LABEL))}),
    "centres": _finite("term"),  # a standardised term is (term - centre) / unit
    "units": where(_finite("term"), lambda units: (units > 0).all()),
    "row": optional(_finite("term")),  # the standardised terms at which its curves are taken
}
# The basis is 1, the standardised terms, their natural splines, and centred products of pairs.
# bnpfast/regression.h describes the blocks and the start.
_REGRESSION: Rule = {
    "ranges": where(_finite(2, "term"), lambda ends: (ends[0] < ends[1]).all()),
    "is_held": array(np.bool_, "term"),  # linear
    "curves": list_of(
        own_lengths(
            {
                "term": int,
                "knots": where(_finite("knot"), lambda x: len(x) > 1 and (np.diff(x) > 0).all()),
                "heights": _finite("knot", "spline"),
            }
        )
    ),
    "pairs": list_of(list_of(int, 2), "pair"),
    "product_means": list_of(_FINITE, "pair"),
    "n_regimes": where(int, lambda count: 1 <= count <= 100),
    "n_group_columns": int,
    "blocks": list_of(
        {
            **dict.fromkeys(
                ["predictor", "first", "count", "partner"], where(int, lambda n: 0 <= n < 2**16)
            ),
            "by_group": bool,
            **dict.fromkeys(["chance", "median", "log_sd"], float),
        }
    ),
    "shift": _SCALE_PRIOR,
    "shift_unit": where(_FINITE, lambda unit: 0 < unit < 1e31),
    "start": optional(_finite("start")),  # this and the next are absent without the data
    "rows": optional(
        {
            "order": array(np.unsignedinteger, "fitted row"),  # the input's row that each is
            "terms": _finite("term", "fitted row"),  # standardised
            "edges": optional(_finite("edge of errors")),
        }
    ),
    "slopes": optional(
        _finite("term", "draw of slopes")
    ),  # what coefficients() gave, without the data
}
_FOLLOW_UP: Rule = {
    # A standardised time runs from 0 to 1 over these.
    "window": where(_PAIR, lambda ends: 0 < ends[1] - ends[0] < math.inf),
    "time_name": optional(str),
    "rounding_step": optional(float),  # absent if it varies
    "rounding": optional(one_of("up down nearest")),  # if that put events within intervals
    "n_intervals": optional(int),  # that the user gave
    "n_events": _finite("group"),
    "n_events_at_entry": int,
    "last_times": _finite("group"),
    "checked_times": optional(_floats("checked time")),
}

# ---- The draws, standardised. The core's headers say what each column means. ----


def _draw_columns(**names: str) -> Rule:
    """A kernel's are such as "kernel.kappa", "kernel.mean[2]" and "kernel.scale[2,1]"."""
    of_kernel = r"|kernel\.(mean|kappa|shape|scale|df|precision|factor|log_peak)(\[[\d,]+\])?"
    patterns = {table: one_of(own).pattern + of_kernel for table, own in names.items()}
    return {t: list_of(re.compile(pattern), f"{t} column") for t, pattern in patterns.items()}


_MIXTURE_NAMES = {
    "draws": "n_clusters n_shared seed sigma mass strength z shared_rate "
    r"concentration shift stretch drift rate new_shift\[\d+\] new_stretch\[\d+\]",
    "groups": r"n_clusters share own_rate shift\[\d+\] stretch\[\d+\]",
    "atoms": "size n_groups lone_entry weight urn",
    "parts": "draw group atom size weight",
}
# By regime and by column of the basis. The mixture's columns are then those of the errors.
_COEFFICIENTS = r" (centre|log_spread|log_odds)\[\d+,\d+\]"
_REGRESSION_NAMES = _MIXTURE_NAMES | {
    "draws": _MIXTURE_NAMES["draws"] + _COEFFICIENTS + r" block_scale\[\d+\] shift_sd",
    "groups": _MIXTURE_NAMES["groups"] + _COEFFICIENTS,
}
# With competing risks, "mass/1" is that of cause 1, and a draw's atoms come cause by cause. A
# coefficient is that of a standardised term, over 2.5.
_HAZARD_COLUMNS = _draw_columns(
    draws=r"(n_atoms|sigma|z|mass|tilt|n_shared_atoms|concentration|shift|stretch|coefficient\[\d+\])(/\d+)?",
    groups=r"(n_atoms|n_own_atoms|log_factor|slope)(/\d+)?",
    atoms=r"start end level level\[\d+\]",
    parts="draw group atom",
)
_TABLES = own_lengths(
    {
        "draws": _floats("draw", "draws column"),
        "groups": _floats("draw", "group", "groups column"),
        "atoms": _floats("atom", "atoms column"),
        "parts": optional(_floats("part", "parts column")),  # one group's own use of an atom
    }
)

# ---- The run ----

_NATURAL = where(int, lambda number: 0 <= number < 2**64)
_ENDING = one_of("finished budget interrupt")
_CHAIN: Rule = {
    "index": _NATURAL,
    "seed": _NATURAL,
    "state": optional(bytes),  # the core's, which starts with a version of its own
    "lag": _NATURAL,  # sweeps since the last draw that was kept
    "draws": optional(_TABLES),  # those that are not in the run's
}
_CHECK: Rule = {
    "name": str,
    "worst": str,
    **dict.fromkeys(["rhat", "ess", "target_rhat", "target_ess"], float),
}
_RUN: Rule = {
    "draws": _TABLES,  # equally many from each chain, chain by chain
    "n_chains": _NATURAL,
    "thin": _NATURAL,
    "ending": _ENDING,
    "checks": optional(list_of(_CHECK)),
}
_CHECKPOINT: Rule = {
    "inputs": optional(str),  # a hash of the data and the model as given; format 1 had none
    "options": {
        **dict.fromkeys(["chains", "draws", "warmup", "thin"], optional(int)),
        "budget": optional(float),
    },
    "stage": one_of("warm-up first trial last"),
    "goals": list_of(_NATURAL, "chain"),  # each chain's sweeps at the end of the stage
    "thin": _NATURAL,
    "most_draws": _NATURAL,
    "ending": _ENDING,
}
_CHAINS: dict[str, Rule] = {
    "chains": list_of(_CHAIN, "chain"),  # none if they cannot go on
    "run": optional(_RUN),  # a file has this or the next
    "checkpoint": optional(_CHECKPOINT),
}

_MIXTURE: dict[str, Rule] = {
    "model": {
        "process": _PROCESS,
        "sharing": _SHARING,
        "kernel": _MIXTURE_KERNEL,
        "support": optional(either(list_of(optional(float), 2), str, one_of("positive counts"))),
    },
    "kernel_family": one_of("gaussian multivariate diagonal"),
    "priors": optional(_MIXTURE_PRIORS),
    "groups": _MIXTURE_GROUPS,
    "columns": list_of(_COLUMN, "column"),
    "notes": list_of(str),
    "data": optional(_SAMPLE),
    "draw_columns": _draw_columns(**_MIXTURE_NAMES),
    **_CHAINS,
}

DOCUMENT = kinds(
    mixture=_MIXTURE,
    regression={
        **_MIXTURE,
        "covariates": _COVARIATES,
        "regression": _REGRESSION,
        "draw_columns": _draw_columns(**_REGRESSION_NAMES),
    },
    hazard_mixture={
        "model": {"process": _PROCESS, "sharing": _SHARING, "kernel": _HAZARD_KERNEL},
        "priors": _HAZARD_PRIORS,
        "other_priors": optional(list_of(_HAZARD_PRIORS)),  # of each cause after the first
        "causes": optional(_CAUSES),
        "covariates": optional(_COVARIATES),
        "groups": _GROUPS,
        "follow_up": _FOLLOW_UP,
        "data": optional(_SUBJECTS),
        "draw_columns": _HAZARD_COLUMNS,
        **_CHAINS,
    },
)
