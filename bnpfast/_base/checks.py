"""Checks on single numbers: options and parameters."""

import math
from numbers import Integral, Real
from typing import TypeAlias, TypeGuard

import numpy as np

Seed: TypeAlias = int | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None

_NOT_NUMBERS = (bool, np.timedelta64)  # though both pass for integers


def finite_number(value: object, name: str) -> float:
    if isinstance(value, _NOT_NUMBERS) or not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r:.60}; give a number")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float; give a smaller number") from None
    if not math.isfinite(number):
        raise ValueError(f"{name} is {value}; give a finite number")
    return number


def positive_number(value: object, name: str) -> float:
    number = finite_number(value, name)
    if number <= 0:
        raise ValueError(f"{name} is {value}; give a number above 0")
    return number


def is_whole(value: object) -> TypeGuard[int]:
    return isinstance(value, Integral) and not isinstance(value, _NOT_NUMBERS)


def whole_number(value: object, name: str, *, least: int, most: int = 2**63 - 1) -> int:
    if not is_whole(value):
        raise TypeError(f"{name} is {value!r:.60}; give a whole number")
    if int(value) < least:
        raise ValueError(f"{name} is {value}; give at least {least}")
    if int(value) > most:
        raise ValueError(f"{name} is {value}; give at most {most:,}")
    return int(value)


def credible_level(level: object) -> float:
    number = finite_number(level, "level")
    if not 0 < 1 - number < 1:  # which also refuses what rounds to 0 beside 1
        raise ValueError(f"level is {level}; give a probability between 0 and 1, such as 0.95")
    return number


def true_or_false(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} is {value!r:.60}; give True or False")
    return bool(value)


def can_hash(item: object) -> bool:
    try:
        hash(item)
    except (TypeError, ValueError):  # the second is for a NumPy duration with no unit
        return False
    return True


def generator(rng: Seed) -> np.random.Generator:
    try:
        if isinstance(rng, np.timedelta64):  # NumPy would take it for a seed
            raise TypeError
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng is {rng!r:.60}; give None, a whole number from 0 up, or a NumPy Generator"
        ) from error
