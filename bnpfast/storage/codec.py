"""Turns frozen dataclasses into a JSON tree and named arrays, and back.

The names of the classes marked `saved`, and of their fields, are the file format. Renaming one
takes a new format version and a migration.
"""

import datetime
import hashlib
import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Class = TypeVar("_Class", bound=type)
_CLASSES: dict[str, type] = {}

# Types that group labels may have: how each becomes JSON, and how it comes back.
_LABEL_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    datetime.datetime: (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.time: (datetime.time.isoformat, datetime.time.fromisoformat),
    datetime.timedelta: (
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: datetime.timedelta(*parts),
    ),
    Decimal: (str, Decimal),
}
_LABEL_READERS = {kind.__name__: read for kind, (_, read) in _LABEL_TYPES.items()}


def saved(cls: _Class) -> _Class:
    """Allow a dataclass in files. No other class is ever built from one."""
    if _CLASSES.setdefault(cls.__name__, cls).__module__ != cls.__module__:
        raise TypeError(f"two saved classes are named {cls.__name__}")
    return cls


@dataclass(frozen=True)
class Encoded:
    tree: str
    arrays: Mapping[str, NDArray[Any]]

    def digest(self) -> str:
        digest = hashlib.sha256(self.tree.encode())
        for name in sorted(self.arrays):
            array = np.asarray(self.arrays[name], order="C")
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
            digest.update(array.reshape(-1).view(np.uint8).data)
        return digest.hexdigest()


class _Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._names: dict[int, str] = {}

    def encode(self, item: Any, path: str) -> Any:
        if item is None or isinstance(item, bool | str):
            return item
        if isinstance(item, np.ndarray):
            return {"array": self._keep(item, path)}
        if isinstance(item, np.datetime64 | np.timedelta64 | np.bool_):
            return {"scalar": self._keep(np.array(item), path)}
        if isinstance(item, bytes):
            return {"bytes": self._keep(np.frombuffer(item, np.uint8), path)}
        if isinstance(item, Real):
            return int(item) if isinstance(item, Integral) else float(item)
        if isinstance(item, tuple | list):
            return [self.encode(part, f"{path}.{i}") for i, part in enumerate(item)]
        if isinstance(item, dict):
            return {"dict": self._encode_fields(item, path)}
        if is_dataclass(item) and _CLASSES.get(type(item).__name__) is type(item):
            values = {field.name: getattr(item, field.name) for field in fields(item)}
            return {type(item).__name__: self._encode_fields(values, path)}
        return _encode_label(item)

    def _encode_fields(self, values: dict[str, Any], path: str) -> dict[str, Any]:
        return {name: self.encode(value, f"{path}.{name}") for name, value in values.items()}

    def _keep(self, array: NDArray[Any], path: str) -> str:
        """An array that several fields share is stored once."""
        name = self._names.setdefault(id(array), path.lstrip("."))
        self.arrays[name] = array
        return name


def _encode_label(label: object) -> Any:
    for kind, (write, _) in _LABEL_TYPES.items():
        if isinstance(label, kind):
            return {kind.__name__: write(label)}
    warnings.warn(
        f"group labels of type {type(label).__name__} are saved as their text", stacklevel=1
    )
    return str(label)


def encode(item: object) -> Encoded:
    encoder = _Encoder()
    return Encoded(json.dumps(encoder.encode(item, "")), encoder.arrays)


def decode(encoded: Encoded) -> Any:
    """Lists come back as tuples."""
    return _decode(json.loads(encoded.tree), encoded.arrays)


def _decode(node: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(node, list):
        return tuple(_decode(part, arrays) for part in node)
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    match kind:
        case "array":
            return arrays[content]
        case "scalar":
            return arrays[content][()]
        case "bytes":
            return arrays[content].tobytes()
        case _ if kind in _LABEL_READERS:
            return _LABEL_READERS[kind](content)
    build = dict if kind == "dict" else _CLASSES[kind]
    return build(**{name: _decode(value, arrays) for name, value in content.items()})
