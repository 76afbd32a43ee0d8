"""Identifies a job by what the user gave, so that every release knows it for the same one.

Whatever was left out, None or "auto" adds nothing, so later options leave identities as they are.
"""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import tee
from numbers import Real
from typing import Any

import numpy as np

from bnpfast._base.arrays import AnyArray
from bnpfast.data.input.columns import Interval, one_column
from bnpfast.data.input.groups import encode_groups
from bnpfast.data.input.matrix import n_columns_of, read_matrix
from bnpfast.running.problem import Problem
from bnpfast.running.saving import describe_problem
from bnpfast.storage.codec import encode
from bnpfast.storage.validation import Document

_PIECE_ROWS = 1 << 20  # bounds the memory that a huge column takes


def twice(groups: Any) -> tuple[Any, Any]:
    """The labels for the fit and for its hash, as an iterator can be read only once."""
    first, second = tee(groups) if isinstance(groups, Iterator) else (groups, groups)
    return first, second


def digest_of_inputs(
    problem: Problem, columns: Mapping[str, Any], groups: Any, settings: Mapping[str, Any]
) -> str:
    """The columns have passed the model's checks. Their containers and dtypes do not count."""
    document = describe_problem(problem)
    arrays = {name: _arrays_of(given) for name, given in columns.items() if given is not None}
    n_rows = len(next(iter(arrays.values()))[0])
    return digest_of_sections(
        {
            "model": document["model"],
            "groups": {name: document["groups"][name] for name in ("labels", "name")},
            "codes": None if groups is None else encode_groups(groups, n_rows).codes,
            "columns": arrays,
            "settings": {name: _plain(value) for name, value in settings.items()},
        }
    )


def digest_as_read(document: Document) -> str:
    """Of the model, and the data as they were read: all that identifies a job of format 1."""
    data = dict(document["data"] or {})
    if "event" in data:
        return _digest_of_subjects(document)
    if data.get("recorded"):  # what is inferred from these, such as a bound, is no part of the job
        data = {name: data[name] for name in ("recorded", "rounding_steps", "rows")}
        document = document | {"columns": [it["name"] for it in document["columns"]]}
    sections = {name: document.get(name) for name in ("model", "groups", "columns")}
    for name in ("fitted", "intervals"):
        if data.get(name) is not None:
            data[name] = _roughly(data[name], "lower", "upper", "edges")
    return digest_of_sections(sections | {"data": data})


def _digest_of_subjects(document: Document) -> str:
    """Format 1 kept each group's sorted events, censorings and entries, but not whose each was."""
    data = document["data"]
    exits = data["time"] if data["recorded_time"] is None else data["recorded_time"]
    groups = np.repeat(np.arange(len(data["group_sizes"])), data["group_sizes"].astype(np.intp))
    order = np.lexsort([exits, data["event"], groups])
    entries = None if data["entry"] is None else data["entry"][np.lexsort([data["entry"], groups])]
    follow_up = document["follow_up"] | {"checked_times": None, "rounding": None}
    return digest_of_sections(
        {name: document[name] for name in ("model", "groups", "causes", "covariates")}
        | {"follow_up": _roughly(follow_up, "rounding_step")}
        | {"exits": exits[order], "event": data["event"][order], "entries": entries}
    )


def _roughly(section: Document, *names: str) -> Document:
    """Rounds arrays to 24 bits. The last bits of derived numbers differ between processors."""
    return section | {
        name: (np.ascontiguousarray(section[name], np.float64).view(np.uint64) + 2**28) >> 29
        for name in names
        if section[name] is not None
    }


def digest_of_sections(sections: Document) -> str:
    """The order of fields does not count, nor do the types of numbers other than labels."""
    return encode(_canonical(sections)).digest()


def _canonical(part: Any) -> Any:
    if isinstance(part, dict):
        return {k: part[k] if k == "labels" else _canonical(part[k]) for k in sorted(part)}
    if isinstance(part, tuple | list):
        return list(map(_canonical, part))
    if isinstance(part, np.ndarray):
        digest, values = hashlib.sha256(), part.reshape(-1)
        for start in range(0, len(values), _PIECE_ROWS):
            digest.update(np.ascontiguousarray(values[start : start + _PIECE_ROWS], "<f8").data)
        return digest.hexdigest()
    return float(part) if isinstance(part, Real) else part


def _plain(setting: Any) -> Any:
    is_default = isinstance(setting, str) and setting == "auto"
    return None if is_default else np.asarray(setting, object).tolist()


def _arrays_of(given: Any) -> list[AnyArray]:
    if isinstance(given, Interval):
        return _arrays_of(given.lower) + _arrays_of(given.upper)
    return list(read_matrix(given).columns) if n_columns_of(given) > 1 else [one_column(given, "y")]
