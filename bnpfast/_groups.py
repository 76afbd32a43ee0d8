"""Users' group labels become integer codes here, once."""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._arrays import is_missing, refuse_masked, require_all

_REMEDY = "give that row a label, or drop it"


@dataclass(frozen=True)
class Groups:
    """The distinct labels in order, and each row's position among them."""

    labels: tuple[Hashable, ...]
    codes: NDArray[np.intp]


def encode_groups(groups: Iterable[Hashable] | None, n_rows: int) -> Groups:
    """Order the labels by sorting, or as a categorical does. Unused categories are left out."""
    if groups is None:
        return Groups((0,), np.zeros(n_rows, np.intp))
    column = _as_column(groups)
    if len(column) != n_rows:
        raise ValueError(
            f"groups has {len(column):,} labels but y has {n_rows:,} values; give one label per row"
        )
    found = _encode_objects(column) if column.dtype.kind in "OT" else _encode_array(column)
    return _reorder(found, _declared_order(groups))


def _as_column(groups: Any) -> NDArray[Any]:
    if isinstance(groups, str | bytes | Mapping | Set) or not isinstance(groups, Iterable):
        raise TypeError(f"groups is {groups!r:.60}; pass a list, array or column of labels")
    refuse_masked(groups, "groups", _REMEDY)
    if not hasattr(groups, "__array__"):
        return np.fromiter(groups, dtype=object)  # np.asarray would make 1 and "1" the same label
    column = np.asarray(groups)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise ValueError(f"groups has shape {column.shape}; pass one column of labels")
    return column.reshape(-1)


def _encode_array(column: NDArray[Any]) -> Groups:
    require_all(column == column, "missing", "groups", _REMEDY)
    labels = np.unique(column)
    # Python has no type for NumPy's finest times, and would turn them into bare integers.
    plain = labels if labels.dtype.kind in "mM" else labels.tolist()
    return Groups(tuple(plain), np.searchsorted(labels, column))


def _encode_objects(column: NDArray[Any]) -> Groups:
    items = column.tolist()
    try:
        distinct = dict.fromkeys(items)
    except TypeError as error:
        row = next(i for i, item in enumerate(items) if not _can_hash(item))
        raise TypeError(
            f"groups[{row}] is {items[row]!r:.60}, which cannot be a label; use text, numbers or "
            "tuples of them"
        ) from error
    if any(map(is_missing, distinct)):
        require_all([not is_missing(item) for item in items], "missing", "groups", _REMEDY)
    labels = _sorted_labels(distinct)
    code_of = {label: code for code, label in enumerate(labels)}
    codes = np.fromiter(map(code_of.__getitem__, items), np.intp, len(items))
    plain = (label.item() if isinstance(label, np.number | np.str_) else label for label in labels)
    return Groups(tuple(plain), codes)


def _can_hash(item: object) -> bool:
    try:
        hash(item)
    except TypeError:
        return False
    return True


def _sorted_labels(labels: Iterable[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:  # mixed or unordered types: numbers first, then the rest as they print
        return sorted(labels, key=lambda x: (0, x, "") if isinstance(x, Real) else (1, 0, repr(x)))


def _declared_order(groups: object) -> NDArray[Any] | None:
    """The categories of a pandas categorical or a polars enum."""
    categories = getattr(getattr(groups, "dtype", None), "categories", None)
    return np.asarray(categories) if hasattr(categories, "__array__") else None


def _reorder(groups: Groups, categories: NDArray[Any] | None) -> Groups:
    if categories is None:
        return groups
    rank = {category: position for position, category in enumerate(categories)}
    order = np.argsort([rank[label] for label in groups.labels])
    return Groups(tuple(groups.labels[i] for i in order), np.argsort(order)[groups.codes])
