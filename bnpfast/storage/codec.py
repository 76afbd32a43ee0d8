"""Turns plain data into a JSON tree and named arrays, and back.

A batch's seeds are digests of this encoding of its keys, so that of labels must never change.
"""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnpfast._base.arrays import AnyArray
from bnpfast.storage.labels import LABEL_TYPES, take_apart


@dataclass(frozen=True)
class Encoded:
    tree: str
    arrays: Mapping[str, AnyArray]
    lost_types: tuple[str, ...] = ()  # of labels that became text

    def warn_of_losses(self, stacklevel: int) -> None:
        if self.lost_types:
            warnings.warn(
                f"labels of type {', '.join(self.lost_types)} are saved as their text, and come "
                "back as str; use text, numbers, dates or tuples of them to get the same labels",
                stacklevel=stacklevel + 1,
            )

    def digest(self) -> str:
        digest = hashlib.sha256(self.tree.encode())
        for name in sorted(self.arrays):
            array = np.asarray(self.arrays[name], order="C")
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
            digest.update(array.reshape(-1).view(np.uint8).data)
        return digest.hexdigest()


class _Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, AnyArray] = {}
        self.lost_types: set[str] = set()
        self._names: dict[int, str] = {}
        self._owners_of_texts: dict[str, object] = {}

    def encode(self, item: Any, path: str) -> Any:
        if isinstance(item, str):
            return self._claim(item, item)
        if item is None or isinstance(item, bool | int | float):
            return item
        if isinstance(item, np.ndarray):
            return {"array": self._keep(item, path)}
        if isinstance(item, bytes):
            return {"bytes": self._keep(np.frombuffer(item, np.uint8), path)}
        if isinstance(item, tuple | list):
            return [self.encode(part, f"{path}.{i}") for i, part in enumerate(item)]
        if isinstance(item, dict):
            present = {name: value for name, value in item.items() if value is not None}
            return {name: self.encode(value, f"{path}.{name}") for name, value in present.items()}
        return self._encode_label(item, path)

    def _encode_label(self, label: Any, path: str) -> Any:
        if (found := take_apart(label)) is not None:
            return {found[0]: self.encode(found[1], path)}
        if isinstance(label, np.generic) and not isinstance(label.item(), np.generic):
            return self.encode(label.item(), path)
        self.lost_types.add(type(label).__name__)
        return self._claim(str(label), label)

    def _claim(self, text: str, owner: object) -> str:
        """Two labels must not come back as one."""
        first = self._owners_of_texts.setdefault(text, owner)
        if first is not owner and first != owner:
            raise ValueError(
                f"two different labels would both be saved as the text {text!r:.60}; use text, "
                "numbers, dates or tuples of them as labels"
            )
        return text

    def _keep(self, array: AnyArray, path: str) -> str:
        """An array that several fields share is stored once."""
        name = self._names.setdefault(id(array), path.lstrip("."))
        self.arrays[name] = array
        return name


def encode(item: object) -> Encoded:
    encoder = _Encoder()
    tree = json.dumps(encoder.encode(item, ""))
    return Encoded(tree, encoder.arrays, tuple(sorted(encoder.lost_types)))


def decode(encoded: Encoded) -> Any:
    """Lists come back as tuples, and dicts without the fields that were None."""
    return _decode(json.loads(encoded.tree), encoded.arrays)


def _decode(node: Any, arrays: Mapping[str, AnyArray]) -> Any:
    if isinstance(node, list):
        return tuple(_decode(part, arrays) for part in node)
    if not isinstance(node, dict):
        return node
    match list(node.items()):
        case [("array", name)]:
            return arrays[name]
        case [("bytes", name)]:
            return arrays[name].tobytes()
        case [(kind, parts)] if kind in LABEL_TYPES:
            return LABEL_TYPES[kind].build(*_decode(parts, arrays))
    return {name: _decode(value, arrays) for name, value in node.items()}
