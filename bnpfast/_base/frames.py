"""Results as pandas data frames."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnpfast._base.extras import require

if TYPE_CHECKING:
    import pandas as pd


def frame(columns: Mapping[str, Any]) -> "pd.DataFrame":
    table: pd.DataFrame = require("pandas", extra="pandas").DataFrame(dict(columns))
    return table


def label_names(labels: Sequence[Hashable]) -> list[str]:
    """A different text for each label, even for 1 and "1", whose columns would otherwise merge."""
    for spell in (str, repr):
        if len(set(names := list(map(spell, labels)))) == len(labels):
            return names
    return [f"{label} #{position}" for position, label in enumerate(labels)]


def labelled_columns(name: str, labels: Sequence[Hashable], columns: Any) -> dict[str, Any]:
    return dict(zip((f"{name}[{text}]" for text in label_names(labels)), columns, strict=True))


def scalar_draws(
    draws: Mapping[str, NDArray[Any]], axes: Mapping[str, Mapping[str, list[Hashable]]]
) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each scalar quantity's name, and its draws of shape (chain, draw)."""
    for name, values in draws.items():
        flat = values.reshape(*values.shape[:2], -1)
        for column, labels in enumerate(product(*map(label_names, axes[name].values()))):
            yield name + (f"[{', '.join(labels)}]" if labels else ""), flat[..., column]


def draws_frame(
    draws: Mapping[str, NDArray[Any]], axes: Mapping[str, Mapping[str, list[Hashable]]]
) -> "pd.DataFrame":
    chain, draw = np.indices(next(iter(draws.values())).shape[:2]).reshape(2, -1)
    columns = {name: values.reshape(-1) for name, values in scalar_draws(draws, axes)}
    return frame({"chain": chain, "draw": draw, **columns}).set_index(["chain", "draw"])
