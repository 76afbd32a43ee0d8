"""Named draws, and the types of the frames and axes that results go into."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from bnpfast._base.arrays import AnyArray
from bnpfast._base.extras import require

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# In quotes, so that annotating with them imports neither library.
DataFrame: TypeAlias = "pd.DataFrame"
AxesOption: TypeAlias = "Axes | Sequence[Axes] | AnyArray | None"

Draws: TypeAlias = Mapping[str, AnyArray]  # by name, each of shape (chain, draw, ...)
DrawAxes: TypeAlias = Mapping[str, Mapping[str, list[Hashable]]]  # the labels of their later axes


def frame(columns: Mapping[str, Any]) -> DataFrame:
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


def scalar_draws(draws: Draws, axes: DrawAxes) -> Iterator[tuple[str, AnyArray]]:
    """Each scalar quantity's name, and its draws of shape (chain, draw)."""
    for name, values in draws.items():
        flat = values.reshape(*values.shape[:2], -1)
        for column, labels in enumerate(product(*map(label_names, axes[name].values()))):
            yield name + (f"[{', '.join(labels)}]" if labels else ""), flat[..., column]


def draws_frame(draws: Draws, axes: DrawAxes) -> DataFrame:
    chain, draw = np.indices(next(iter(draws.values())).shape[:2]).reshape(2, -1)
    columns = {name: values.reshape(-1) for name, values in scalar_draws(draws, axes)}
    return frame({"chain": chain, "draw": draw, **columns}).set_index(["chain", "draw"])
