"""Immutable values that compare, print and pickle by their public fields."""

from typing import Any, NoReturn

import numpy as np


def _shown(value: object) -> str:
    """Print a field on one line; a large array is known by its shape."""
    if isinstance(value, np.ndarray | np.generic):
        return repr(value.tolist()) if value.size <= 6 else f"<array of shape {value.shape}>"
    return repr(value)


def call_text(name: str, /, **arguments: object) -> str:
    return f"{name}({', '.join(f'{key}={_shown(value)}' for key, value in arguments.items())})"


def _sealed(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        return value.item()
    if isinstance(value, np.ndarray):
        value = value.copy()  # so that the caller's array cannot change ours
        value.flags.writeable = False
    return value


class Frozen:
    """Subclasses fill in their fields once, with `_set`."""

    def _set(self, **fields: object) -> None:
        vars(self).update({name: _sealed(value) for name, value in fields.items()})

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable; make a new one to change {name}")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)  # unpickled arrays are writeable

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        theirs = other._fields()
        return all(np.array_equal(value, theirs[name]) for name, value in self._fields().items())

    def __hash__(self) -> int:
        return hash(tuple(getattr(value, "shape", value) for value in self._fields().values()))

    def __repr__(self) -> str:
        return call_text(type(self).__name__, **self._fields())
