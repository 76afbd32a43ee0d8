"""What the estimators share: their model, their run, and how they read rows and groups."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import is_whole
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.pairing import in_memory
from bnpfast.mixture.model import Mixture


class MixtureEstimator(BaseEstimator):  # type: ignore[misc]
    """It has a parameter for each of `Mixture`'s, and for the options of a run."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "posterior_")

    def _model(self) -> Mixture:
        given = {field.name: getattr(self, field.name) for field in fields(Mixture)}
        return Mixture(**{name: value for name, value in given.items() if value is not None})

    def _generator(self) -> np.random.Generator:
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=4)
        return np.random.default_rng(seeds)

    def _run(self) -> dict[str, Any]:
        options = {n: getattr(self, n) for n in ("chains", "draws", "warmup", "thin", "budget")}
        threads = effective_n_jobs(self.n_jobs)
        return options | {"rng": self._generator(), "threads": threads, "progress": False}

    def _read(self, X: ArrayLike, groups: Labels) -> tuple[FloatArray, Labels]:
        check_is_fitted(self)
        rows, groups = self._rows_and_groups(X, groups, reset=False)
        self._check_groups(groups, "groups")
        return rows, groups

    def _rows_and_groups(
        self, X: ArrayLike, groups: Labels, *, reset: bool
    ) -> tuple[FloatArray, Labels]:
        limits.VALUES.require_length(X, "X", "give fewer rows at a time")
        X, groups = in_memory(X=X, groups=groups)
        checks = {"dtype": np.float64, "ensure_min_samples": 2 if reset else 1}
        if self.group_column is None:
            return validate_data(self, X, reset=reset, **checks), groups
        if groups is not None:
            raise ValueError(
                f"groups is given, and so is group_column={self.group_column!r:.60}; leave one "
                "out. If groups is for a splitter, call set_fit_request(groups=False) and "
                "set_score_request(groups=False)"
            )
        measurements, labels = _split_off(X, self.group_column)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return check_array(measurements, input_name="X", estimator=self, **checks), labels

    def _check_groups(self, groups: object, name: str) -> None:
        if groups is None and self.groups_ is not None:
            raise ValueError(
                f"{name} is missing, and this was fitted with groups; pass {name}=. For a "
                "pipeline or search, put the groups in X and name them with group_column=. "
                "scikit-learn routes nothing to cross_val_predict's predictions or to "
                "Pipeline.score_samples, so those always need that"
            )
        if groups is not None and self.groups_ is None:
            raise ValueError(
                f"{name} is given, but this was fitted without groups; leave it out. A search "
                "keeps groups= for its splitter, so to fit them, put them in X and name them with "
                "group_column="
            )


def _split_off(X: Any, column: object) -> tuple[Any, Labels]:
    """The other columns and this one. A frame's keeps its type, and so its categories' order."""
    if hasattr(X, "columns"):
        names = list(X.columns)
        name = names.pop(_position_of(column, names))
        return X[names], X[name]
    # NumPy would turn a list's numbers into text, if its labels are text.
    dtype = object if isinstance(X, list | tuple) else None
    table = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
    position = _position_of(column, range(table.shape[1]))
    return np.delete(table, position, axis=1), table[:, position]


def _position_of(column: object, names: Sequence[Hashable]) -> int:
    if isinstance(column, str) and column in names:
        return names.index(column)
    if not (isinstance(column, str) or is_whole(column)):
        raise TypeError(f"group_column is {column!r:.60}; give a column's name or position")
    if is_whole(column) and -len(names) <= int(column) < len(names):
        return int(column)
    raise ValueError(
        f"group_column is {column!r:.60}, but the columns of X are {list(names)!r:.200}; give one "
        'of them or its position. A pipeline keeps names with set_output(transform="pandas")'
    )


def reusable(groups: Labels, n_rows: int) -> Labels:
    """An iterator can be read only once, and may be endless."""
    return list(islice(groups, n_rows + 1)) if isinstance(groups, Iterator) else groups
