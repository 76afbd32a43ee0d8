"""A batch's data sets: their keys, their streams, and the arguments that each gives to `fit`."""

from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping, Sized
from functools import partial
from operator import getitem
from typing import Any

from bnpfast._base.checks import can_hash
from bnpfast.data.input.columns import Interval
from bnpfast.running.batch.overflow import Held
from bnpfast.running.options import RunKeywords
from bnpfast.storage.codec import encode


class Datasets:
    """Yields each key with a function that fetches its data, which may be slow or fail."""

    def __init__(self, given: Any, keys: Iterable[Hashable] | None) -> None:
        if isinstance(given, str | bytes) or not _has_items(given):
            raise TypeError(
                f"datasets is {given!r:.60}; give a mapping or an iterable of data sets"
            )
        self._given: Any = given
        own_keys = _keys_of(given)
        self._is_mapping = own_keys is not None
        if self._is_mapping and keys is not None:
            raise TypeError("keys is for an iterable of data sets; a mapping has its own")
        keys = own_keys if self._is_mapping else keys
        self._keys = None if keys is None else _checked_keys(keys)
        self.count = None if self._keys is None else len(self._keys)
        if not self._is_mapping and isinstance(given, Sized):
            if self.count not in (None, len(given)):
                raise _mismatch(f"{len(given):,}", self.count)
            self.count = len(given)

    def __iter__(self) -> Iterator[tuple[Hashable, Callable[[], Any]]]:
        if self._is_mapping:
            return ((key, partial(getitem, self._given, key)) for key in self._keys or ())
        pairs = self._with_own_keys() if self._keys is None else self._with_keys(self._keys)
        return ((key, Held(data)) for key, data in pairs)

    def _with_keys(self, keys: list[Hashable]) -> Iterator[tuple[Hashable, Any]]:
        count = 0
        for count, data in enumerate(self._given, 1):
            if count > len(keys):
                raise _mismatch("more", len(keys))
            yield keys[count - 1], data
        if count < len(keys):
            raise _mismatch(f"{count:,}", len(keys))

    def _with_own_keys(self) -> Iterator[tuple[Hashable, Any]]:
        """A dict's items and a pandas groupby are pairs, even if their keys are tuples."""
        all_are_pairs = isinstance(self._given, ItemsView) or hasattr(self._given, "ngroups")
        seen: set[Hashable] = set()
        for position, item in enumerate(self._given):
            key, data = item if all_are_pairs or _is_pair(item) else (position, item)
            yield _new_key(key, seen), data


def _keys_of(given: Any) -> Any:
    """A mapping's, or the names of a frame's columns: those of Polars and Dask have no keys()."""
    if callable(getattr(given, "keys", None)):
        return given.keys()
    return given.columns if hasattr(type(given), "columns") else None


def _is_single(item: object) -> bool:
    return isinstance(item, str | bytes) or not isinstance(item, Iterable | Interval)


def _is_pair(item: object) -> bool:
    """Whether it is (key, data set). A tuple of arguments starts with a column instead."""
    return isinstance(item, tuple) and list(map(_is_single, item[:3])) == [True, False]


def _mismatch(n_datasets: str, n_keys: int | None) -> ValueError:
    return ValueError(
        f"there are {n_keys:,} keys and {n_datasets} data sets; give one key for each"
    )


def _has_items(given: object) -> bool:
    """Without reading any. An array with no axes passes for iterable, but is not."""
    return isinstance(given, Iterable) and getattr(given, "ndim", None) != 0


def _checked_keys(given: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(given, str | bytes) or not _has_items(given):
        raise TypeError(f"keys is {given!r:.60}; give a list with a key for each data set")
    seen: set[Hashable] = set()
    return [_new_key(key, seen) for key in given]


def _new_key(key: Hashable, seen: set[Hashable]) -> Hashable:
    # The text of an arbitrary object may hold its address, which would change its stream.
    if not can_hash(key) or encode(key).lost_types:
        raise TypeError(f"a key is {key!r:.60}; use text, numbers, dates or tuples of them")
    if key in seen:
        raise ValueError(f"the key {key!r:.60} occurs twice; give each data set its own")
    seen.add(key)
    return key


def seed_of(key: Hashable, root: int | None) -> int | None:
    """128 bits of a hash, so that no two keys share a stream."""
    return None if root is None else int(encode((root, key)).digest()[:32], 16)


def fit_arguments(data: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A dict names the arguments, a tuple of columns lists them, and anything else is the first."""
    if isinstance(data, Mapping):
        for name in data.keys() & RunKeywords.__annotations__.keys():
            raise TypeError(
                f"a data set has its own {name}; give that to fit_many, for all of them"
            )
        return (), dict(data)
    if isinstance(data, tuple) and data and not _is_single(data[0]):
        return data, {}
    return (data,), {}
