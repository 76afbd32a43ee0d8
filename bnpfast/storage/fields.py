"""Ties the fields of a section to the attributes of a class, for writing and for reading."""

from typing import Any

import numpy as np

from bnpfast.storage.validation import Document


class Fields:
    """Those in `alike` have their attribute's name. When an attribute is renamed, its field stays.

    It then moves to a keyword, as in ``field="attribute"``. An absent section stands for None.
    """

    def __init__(self, holder: type, alike: str, **renamed: str) -> None:
        self._holder, self._attributes = holder, {name: name for name in alike.split()} | renamed

    def describe(self, it: object) -> Any:
        return None if it is None else {f: getattr(it, a) for f, a in self._attributes.items()}

    def build(self, section: Document | None, **others: Any) -> Any:
        if section is None:
            return None
        if "group_sizes" in section:  # the writer's size_t may have had another width
            section = section | {"group_sizes": section["group_sizes"].astype(np.uintp)}
        return self._holder(**{a: section[f] for f, a in self._attributes.items()}, **others)
