"""Users' group labels become integer codes here, once."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set, Sized
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnpfast._base import arrays, limits
from bnpfast._base.arrays import AnyArray, FloatArray, IndexArray, SizeArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import can_hash
from bnpfast._base.text import counted
from bnpfast.data.input.lookup import Lookup, in_zone

Labels: TypeAlias = Iterable[Hashable] | None

_REMEDY = "give that row a label, or drop it"
_FEWEST_IDS = 50  # fewer groups cost little, and the summary shows their sizes
_LOOKUP_SIZE = 1 << 16
_PIECE_ROWS = 1 << 20  # bounds the memory that a huge column takes


@dataclass(frozen=True)
class Groups:
    """The distinct labels in order, and each row's position among them."""

    labels: tuple[Hashable, ...]
    codes: NDArray[np.unsignedinteger[Any]]  # as narrow as can be


@dataclass(frozen=True, eq=False)
class Roster:
    """The groups of a fit: their labels, their numbers of rows, and their column's name."""

    labels: tuple[Hashable, ...]
    sizes: FloatArray
    name: str | None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_rows(self) -> int:
        return int(self.sizes.sum())

    def warn_of_ids(self, stacklevel: int) -> None:
        """A row alone in its group can be meant, so this is no error."""
        n_alone = np.count_nonzero(self.sizes == 1)
        if n_alone >= _FEWEST_IDS and 2 * n_alone > len(self):
            warnings.warn(
                f"groups has {len(self):,} labels for {self.n_rows:,} rows, and {n_alone:,} of "
                "them have one row each, as IDs would; such a fit is slow and says little about "
                "any group, so check that this is the right column",
                stacklevel=stacklevel + 1,
            )

    def position(self, label: Hashable, argument: str = "group") -> int:
        """The only group need not be named."""
        if label is None and len(self) == 1:
            return 0
        if (position := self._lookup.find(label)) is None:
            raise ValueError(f"{argument} is {label!r:.60}; give one of {list(self.labels)!r:.200}")
        return position

    def pair(self, a: Hashable, b: Hashable) -> tuple[int, int]:
        """The positions of two groups that are to be compared."""
        first, second = self.position(a, "a"), self.position(b, "b")
        if first == second:
            raise ValueError(f"a and b are both {a!r:.60}; give two different groups")
        return first, second

    def positions(self, groups: Any, n_rows: int) -> SizeArray:
        """For new rows, from a label for each or one label for all."""
        is_one = isinstance(groups, str | bytes) or not isinstance(groups, Iterable)
        if is_one or self._lookup.find(groups) is not None:
            return np.full(n_rows, self.position(groups, "groups"), np.uintp)
        found = encode_groups(groups, n_rows)
        known = [self.position(label, "a label in groups") for label in found.labels]
        return np.asarray(np.array(known, np.uintp)[found.codes])

    def order_of(self, positions: SizeArray) -> IndexArray:
        """Puts rows in order of group. NumPy sorts narrow integers in linear time."""
        return np.argsort(positions.astype(_code_type(len(self))), kind="stable")

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.labels)


def encode_groups(groups: Any, n_rows: int) -> Groups:
    """Order the labels by sorting, or as a categorical does. Unused categories are left out."""
    if groups is None:
        return Groups((0,), np.zeros(n_rows, np.uint8))
    if isinstance(groups, Iterator):
        groups = _drain(groups, n_rows)
    categorical = getattr(groups, "cat", groups)
    if hasattr(categorical, "codes") and hasattr(categorical, "categories"):
        _require_length(groups, n_rows)
        return _encode_categorical(categorical)
    if isinstance(groups, range):  # which may be far too long to read
        _require_length(groups[: 2**62], n_rows)
    column = _as_column(groups)
    _require_length(column, n_rows)
    found = _encode_objects(column) if column.dtype.kind in "OT" else _encode_array(column)
    dtype = _dtype_of(groups)
    if column.dtype.kind == "M" and (zone := getattr(dtype, "time_zone", None)):  # from Polars
        return Groups(in_zone(found.labels, zone), found.codes)
    return _reorder(found, _declared_order(dtype))


def encode_labels(column: Any, n_rows: int, name: str) -> Groups:
    """For labels of anything but groups. Errors call the column `name`."""
    try:
        return encode_groups(column, n_rows)
    except (TypeError, ValueError) as error:
        (message,) = error.args
        if isinstance(message, arrays.EntryMessage):
            raise type(error)(arrays.about_entry(name, message.place, message.complaint)) from None
        raise type(error)(message.replace("groups", name, 1)) from None


def _require_length(column: Sized, n_rows: int) -> None:
    if len(column) != n_rows:
        raise _length_error(f"{len(column):,}", n_rows)


def _length_error(n_labels: str, n_rows: int) -> ValueError:
    return ValueError(
        f"groups has {n_labels} labels for {counted(n_rows, 'row')}; give one label per row"
    )


def _drain(groups: Iterator[Hashable], n_rows: int) -> list[Hashable]:
    """An iterator may be endless, as `itertools.cycle` is."""
    labels = list(islice(groups, n_rows + 1))
    if len(labels) > n_rows:
        raise _length_error(f"over {n_rows:,}", n_rows)
    return labels


def _as_column(groups: Any) -> AnyArray:
    if isinstance(groups, str | bytes | Mapping | Set) or not isinstance(groups, Iterable):
        raise TypeError(f"groups is {groups!r:.60}; pass a list, array or column of labels")
    arrays.refuse_masked(groups, "groups", _REMEDY)
    if not hasattr(groups, "__array__"):
        return np.fromiter(groups, dtype=object)  # np.asarray would make 1 and "1" the same label
    column = np.asarray(groups)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise ValueError(f"groups has shape {column.shape}; pass one column of labels")
    return column.reshape(-1)


def _pieces(column: Sized) -> list[slice]:
    return [slice(start, start + _PIECE_ROWS) for start in range(0, len(column), _PIECE_ROWS)]


def _encode_array(column: AnyArray) -> Groups:
    if column.dtype.kind in "iu" and column.min() >= 0 and int(column.max()) < _LOOKUP_SIZE:
        return _encode_small_integers(column)
    arrays.require_all(column == column, "missing", "groups", _REMEDY)
    labels = np.unique(np.concatenate([np.unique(column[piece]) for piece in _pieces(column)]))
    codes = np.empty(len(column), _code_type(len(labels)))
    for piece in _pieces(column):
        codes[piece] = np.searchsorted(labels, column[piece])
    return Groups(tuple(map(_plain, labels)), codes)


def _encode_small_integers(column: AnyArray) -> Groups:
    """A look-up table is several times faster than sorting and searching."""
    is_used = np.zeros(int(column.max()) + 1, bool)
    for piece in _pieces(column):
        is_used[column[piece]] = True
    labels = np.flatnonzero(is_used)
    code_of = (np.cumsum(is_used) - 1).astype(_code_type(len(labels)))
    codes = np.empty(len(column), code_of.dtype)
    for piece in _pieces(column):
        codes[piece] = code_of[column[piece]]
    return Groups(tuple(labels.tolist()), codes)


def _encode_categorical(categorical: Any) -> Groups:
    """Reads pandas' own codes, which spares making an object for every row."""
    codes = np.asarray(categorical.codes)
    arrays.require_all(codes >= 0, "missing", "groups", _REMEDY)
    used = _encode_array(codes)
    categories = np.asarray(categorical.categories)
    return Groups(tuple(map(_plain, categories[np.array(used.labels)])), used.codes)


def _code_type(n_labels: int) -> np.dtype[Any]:
    remedy = "merge some groups, and check that the values and the labels are not swapped"
    limits.GROUPS.require(n_labels, "groups has", remedy)
    return np.min_scalar_type(n_labels)


def _encode_objects(column: AnyArray) -> Groups:
    items = column.tolist()
    try:
        distinct = dict.fromkeys(items)
    except (TypeError, ValueError) as error:
        row = next(i for i, item in enumerate(items) if not can_hash(item))
        complaint = f"is {items[row]!r:.60}, which cannot be a label"
        remedy = "use text, numbers or tuples of them"
        raise TypeError(arrays.about_entry("groups", [row], f"{complaint}; {remedy}")) from error
    if not all(map(_is_complete, distinct)):
        arrays.require_all(list(map(_is_complete, items)), "missing", "groups", _REMEDY)
    code_type, labels = _code_type(len(distinct)), _sorted_labels(distinct)
    code_of = {label: code for code, label in enumerate(labels)}
    codes = np.fromiter(map(code_of.__getitem__, items), code_type, len(items))
    return Groups(tuple(map(_plain, labels)), codes)


def _is_complete(label: object) -> bool:
    """Tuples that hold NaN differ from each other, so each would become a group of its own."""
    return (
        all(map(_is_complete, label)) if isinstance(label, tuple) else not arrays.is_missing(label)
    )


def _plain(label: Hashable) -> Hashable:
    """Python has no type for NumPy's finest times, and would turn them into bare integers."""
    return label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label


def _sorted_labels(labels: Iterable[Any]) -> list[Any]:
    with suppress(TypeError):
        ordered = sorted(labels)
        if all(low < high for low, high in pairwise(ordered)):  # sets sort, but into no one order
            return ordered
    # Mixed or unordered types: numbers first, then the rest as they print.
    return sorted(labels, key=lambda x: (0, x, "") if isinstance(x, Real) else (1, 0, repr(x)))


def _dtype_of(groups: Any) -> Any:
    """Of a column, or of a frame's only one."""
    is_frame = len(getattr(groups, "shape", ())) == 2 and hasattr(groups, "dtypes")
    return next(iter(groups.dtypes)) if is_frame else getattr(groups, "dtype", None)


def _declared_order(dtype: Any) -> AnyArray | None:
    """The categories of a pandas categorical or a polars enum."""
    categories = getattr(dtype, "categories", None)
    return np.asarray(categories) if hasattr(categories, "__array__") else None


def _reorder(groups: Groups, categories: AnyArray | None) -> Groups:
    if categories is None:
        return groups
    rank = {category: position for position, category in enumerate(categories)}
    order = np.argsort([rank[label] for label in groups.labels])
    return Groups(
        tuple(groups.labels[i] for i in order),
        np.argsort(order).astype(groups.codes.dtype)[groups.codes],
    )
