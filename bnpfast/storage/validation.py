"""The terms in which `schema.py` is written, and the check of a document against them.

A rule is a type; a pattern that a string must match; a dict, for a section with those fields; or
one of the functions below. Lengths with the same name must agree.
"""

import re
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Document: TypeAlias = dict[str, Any]
Lengths: TypeAlias = dict[str, int]
_Check: TypeAlias = Callable[[Any, str, Lengths], None]
Rule: TypeAlias = "type | re.Pattern[str] | dict[str, Rule] | _Check"

_NUMBERS: dict[type, type] = {int: Integral, float: Real}
UNKNOWN = "is unknown to this release; upgrade bnpfast if a later one wrote it"


def check(rule: Rule, value: Any, place: str, lengths: Lengths) -> None:
    """Raise ValueError unless the value follows the rule. An absent field becomes None."""
    if isinstance(rule, type):
        _require(isinstance(value, _NUMBERS.get(rule, rule)), place)
    elif isinstance(rule, re.Pattern):
        check(str, value, place, lengths)
        _require(rule.fullmatch(value), f"{place} is {value!r:.40}, which", UNKNOWN)
    elif isinstance(rule, dict):
        check(dict, value, place, lengths)
        for name in value.keys() - rule.keys():
            raise ValueError(f"{place}.{name:.40} {UNKNOWN}")
        for name, own_rule in rule.items():
            check(own_rule, value.setdefault(name, None), f"{place}.{name}", lengths)
    else:
        rule(value, place, lengths)


def _require(holds: object, place: str, fault: str = "is missing or has the wrong type") -> None:
    if not holds:
        raise ValueError(f"{place} {fault}")


def _require_length(name: str | int, length: int, place: str, lengths: Lengths) -> None:
    wanted = name if isinstance(name, int) else lengths.setdefault(name, length)
    _require(length == wanted, place, f"has length {length} for {name!r}, and should have {wanted}")


def one_of(names: str) -> re.Pattern[str]:
    return re.compile("|".join(names.split()))


def optional(rule: Rule) -> _Check:
    return lambda value, *context: None if value is None else check(rule, value, *context)


def own_lengths(rule: Rule) -> _Check:
    """Lengths that are first named inside it bind nothing outside it."""
    return lambda value, place, lengths: check(rule, value, place, dict(lengths))


def where(rule: Rule, holds: Callable[[Any], object]) -> _Check:
    def check_condition(value: Any, place: str, lengths: Lengths) -> None:
        check(rule, value, place, lengths)
        _require(holds(value), place, "has values that are out of range or do not fit together")

    return check_condition


def array(dtype: type | tuple[type, ...], *shape: str | int, below: str | None = None) -> _Check:
    """With `below`, its values are positions along that length."""

    def check_array(value: Any, place: str, lengths: Lengths) -> None:
        _require(isinstance(value, np.ndarray) and issubclass(value.dtype.type, dtype), place)
        _require(value.ndim == len(shape), place, f"should have the axes {shape}")
        for name, length in zip(shape, value.shape, strict=True):
            _require_length(name, length, place, lengths)
        _require(below is None or value.max() < lengths[below], place, f"has an unknown {below}")

    return check_array


def list_of(rule: Rule, length: str | int | None = None) -> _Check:
    def check_items(value: Any, place: str, lengths: Lengths) -> None:
        _require(isinstance(value, tuple | list), place)
        if length is not None:
            _require_length(length, len(value), place, lengths)
        for position, item in enumerate(value):
            check(rule, item, f"{place}.{position}", lengths)

    return check_items


def either(rule: Rule, given: type | tuple[type, ...], then: Rule) -> _Check:
    """The first rule, unless the value has the given type."""
    return lambda value, *context: check(
        then if isinstance(value, given) else rule, value, *context
    )


def kinds(**sections: dict[str, Rule]) -> _Check:
    """A section whose field "kind" says which other fields it has."""
    kind = one_of(" ".join(sections))

    def check_kind(value: Any, place: str, lengths: Lengths) -> None:
        check(dict, value, place, lengths)
        check(kind, value.get("kind"), f"{place}.kind", lengths)
        check({"kind": kind, **sections[value["kind"]]}, value, place, lengths)

    return check_kind
