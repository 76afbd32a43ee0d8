"""Draws as ArviZ takes them."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from bnpfast._base.extras import require
from bnpfast._base.frames import DrawAxes, Draws, label_names


def _coordinates(labels: list[Hashable]) -> list[Any]:
    """NetCDF holds only one kind of label to an axis, and no tuples or integers over 64 bits."""
    is_plain = {type(label) for label in labels} in ({str}, {int}, {float}, {bool})
    return labels if is_plain and np.array(labels).dtype != object else label_names(labels)


def to_arviz(draws: Draws, axes: DrawAxes) -> Any:
    arviz, xarray = require("arviz", extra="arviz"), require("xarray", extra="arviz")
    n_chains, n_draws = next(iter(draws.values())).shape[:2]
    coordinates: dict[str, Any] = {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}
    for named in axes.values():
        coordinates |= {axis: _coordinates(labels) for axis, labels in named.items()}
    posterior = xarray.Dataset(
        {name: (("chain", "draw", *axes[name]), values.copy()) for name, values in draws.items()},
        coordinates,
        {"inference_library": "bnpfast"},
    )
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(posterior=posterior)
    return xarray.DataTree.from_dict({"posterior": posterior})
