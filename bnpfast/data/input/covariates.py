"""Users' covariates become centred and scaled terms here, once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bnpfast._base import arrays, limits
from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.checks import is_whole
from bnpfast.data.input.columns import one_column
from bnpfast.data.input.groups import Groups, encode_labels
from bnpfast.data.input.lookup import Lookup
from bnpfast.storage.fields import Fields
from bnpfast.storage.validation import Document

_LEAST_OWN_VARIANCE = 1e-10  # the share of a term's that the earlier ones must leave unexplained
_LARGEST, _FLOAT_NOISE = 1e150, 1e-14
_TOO_MANY = "drop some columns, or merge some categories"


@dataclass(frozen=True)
class Covariate:
    """A numeric column is one term. A categorical one has a term for each level but the first."""

    name: str
    levels: tuple[Hashable, ...] | None = None

    @property
    def terms(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}[{level}]" for level in self.levels[1:]]

    def terms_of(self, column: Any, n_rows: int, name: str) -> FloatArray:
        """With shape (term, row). Errors call the column `name`."""
        if self.levels is None:
            return _numbers(column, n_rows, name)[None]
        found, known = encode_labels(column, n_rows, name), Lookup(self.levels)
        positions = list(map(known.find, found.labels))
        if None in positions:
            label = found.labels[positions.index(None)]
            raise ValueError(f"{name} has {label!r:.60}; give one of {list(self.levels)!r:.200}")
        codes = np.array(positions)[found.codes]
        return np.asarray(codes == np.arange(1, len(self.levels))[:, None], np.float64)

    def terms_at(self, value: Any) -> list[float]:
        name = f"row[{self.name!r:.60}]"
        if self.levels is None:
            number = arrays.finite_array(value, name, "give a number")
            if number.size != 1:
                raise ValueError(f"{name} has {number.size:,} values; give one row of covariates")
            return [number.item()]
        if (position := Lookup(self.levels).find(value)) is None:
            raise ValueError(f"{name} is {value!r:.60}; give one of {list(self.levels)!r:.200}")
        return [float(level == position) for level in range(1, len(self.levels))]

    def value_of(self, terms: FloatArray) -> str:
        if self.levels is None:
            return f"{terms[0]:.10g}"
        return str(self.levels[np.append(0.5, terms).argmax()])


@dataclass(frozen=True, eq=False)
class Design:
    """A standardised term is (term - centre) / unit.

    The unit is the gap between the values of a term that has two, and otherwise its sd.
    """

    covariates: tuple[Covariate, ...]
    centres: FloatArray
    units: FloatArray

    @property
    def names(self) -> list[str]:
        return [covariate.name for covariate in self.covariates]

    def position(self, column: Any, subject: str) -> int:
        """By name, or else by number. `subject` leads up to the column in an error."""
        if str(column) in self.names:
            return self.names.index(str(column))
        if is_whole(column) and 0 <= column < len(self.names):
            return int(column)
        raise ValueError(f"{subject} {column!r:.60}; give one of {self.names!r:.200}")

    def span_of(self, position: int) -> slice:
        """A covariate's terms."""
        first = sum(len(covariate.terms) for covariate in self.covariates[:position])
        return slice(first, first + len(self.covariates[position].terms))

    @property
    def terms(self) -> list[str]:
        return [term for covariate in self.covariates for term in covariate.terms]

    @classmethod
    def of(cls, table: Mapping[str, Any], groups: Groups) -> tuple[Self, FloatArray]:
        """From `named_columns`. Also returns the standardised terms, with shape (term, row)."""
        covariates, terms = _read_terms(table, len(groups.codes))
        scales = np.array([_standardise(term) for term in terms])
        design = cls(tuple(covariates), *scales.T.copy())
        _require_distinct(design, terms, groups)
        return design, terms

    def standardise(self, row: Any) -> FloatArray:
        """`row` is a mapping, a frame of one row, or the values in order."""
        names = self.names
        if hasattr(row, "columns"):
            if row.shape[0] != 1:
                raise ValueError(f"row has {row.shape[0]:,} rows; give one")
            row = {label: next(iter(row[label])) for label in row.columns}
        if isinstance(row, Mapping) or hasattr(row, "items"):
            by_name = {str(label): value for label, value in row.items()}
            if absent := [name for name in names if name not in by_name]:
                raise ValueError(f"row has no {absent[0]!r:.60}; give each of {names!r:.200}")
            values = [by_name[name] for name in names]
        elif len(values := np.asarray(row, object).ravel().tolist()) != len(names):
            raise ValueError(f"row has {len(values):,} values; give one for each of {names!r:.200}")
        pairs = zip(self.covariates, values, strict=True)
        return self._scaled(
            np.concatenate([covariate.terms_at(value) for covariate, value in pairs])
        )

    def standardise_rows(self, table: Mapping[str, Any], n_rows: int) -> FloatArray:
        """From `named_columns` to shape (term, row). An array's columns go by their order."""
        if list(table) == [f"x{i}" for i in range(len(self.names))] and table.keys() != {
            *self.names
        }:
            table = dict(zip(self.names, table.values(), strict=True))
        if absent := [name for name in self.names if name not in table]:
            raise ValueError(
                f"covariates has no {absent[0]!r:.60}; give each of {self.names!r:.200}"
            )
        terms = [
            it.terms_of(table[it.name], n_rows, f"covariates[{it.name!r:.60}]")
            for it in self.covariates
        ]
        return self._scaled(np.vstack(terms).T).T

    def _scaled(self, terms: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.asarray(((terms - self.centres) / self.units).clip(-_LARGEST, _LARGEST))

    def in_words(self, row: FloatArray) -> str:
        """Of a standardised row, such as "age = 60, sex = male"."""
        values = self.centres + self.units * row
        values[np.abs(values) < _FLOAT_NOISE * np.abs(self.centres)] = 0
        ends = np.cumsum([len(covariate.terms) for covariate in self.covariates])
        pairs = zip(self.covariates, np.split(values, ends[:-1]), strict=True)
        return ", ".join(f"{it.name} = {it.value_of(terms)}" for it, terms in pairs)


_COVARIATE, _DESIGN = Fields(Covariate, "name", labels="levels"), Fields(Design, "centres units")


def describe_design(design: Design, row: FloatArray | None) -> Document:
    """As a section of a saved file, with the standardised `row` at which curves are taken."""
    columns = list(map(_COVARIATE.describe, design.covariates))
    return {"columns": columns, **_DESIGN.describe(design), "row": row}


def build_design(section: Document) -> Any:
    return _DESIGN.build(section, covariates=tuple(map(_COVARIATE.build, section["columns"])))


def named_columns(table: Any) -> dict[str, Any]:
    """An array's columns are named x0, x1 and so on."""
    if hasattr(table, "columns") or isinstance(table, Mapping):
        labels = list(getattr(table, "columns", table))
        columns = {str(label): table[label] for label in labels[: limits.COVARIATES.most + 1]}
        if len(set(names := list(map(str, labels)))) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"covariates has two columns named {twice!r:.60}; rename or drop one")
        return columns
    if getattr(table, "name", None) not in (None, ""):
        return {str(table.name): table}
    array = arrays.numeric_array(table, "covariates", "give a data frame if some are categories")
    if array.ndim not in (1, 2):
        raise ValueError(f"covariates has shape {array.shape}; give one row of them for each row")
    limits.COVARIATES.require(array[:1].size, "covariates has", _TOO_MANY)
    return {f"x{i}": column for i, column in enumerate(array.T if array.ndim == 2 else [array])}


def _is_categorical(column: Any) -> bool:
    """A column of text is, and one of numbers is not unless its type says so."""
    if hasattr(getattr(column, "dtype", None), "categories"):
        return True
    values = np.asarray(column, None if hasattr(column, "dtype") else object)
    if values.dtype.kind != "O":
        return values.dtype.kind in "STU"
    # Text among numbers is a mistake, which the reader of numbers will point out.
    kinds = {type(x) for x in values.flat if not arrays.is_missing(x)}
    return bool(kinds) and all(issubclass(kind, str | bytes) for kind in kinds)


def _numbers(column: Any, n_rows: int, name: str) -> FloatArray:
    values = arrays.finite_array(one_column(column, name), name).astype(np.float64, copy=False)
    if len(values) != n_rows:
        raise ValueError(f"{name} has {len(values):,} values for {n_rows:,} rows; give one per row")
    arrays.require_all(np.abs(values) <= _LARGEST, values, name, "give it in a larger unit")
    return values


def _read_terms(table: Mapping[str, Any], n_rows: int) -> tuple[list[Covariate], FloatArray]:
    covariates: list[Covariate] = []
    terms: list[AnyArray] = []
    for name, column in table.items():
        argument = f"covariates[{name!r:.60}]"
        if _is_categorical(column):
            found = encode_labels(column, n_rows, argument)
            subject = f"with the categories of {argument}, covariates has"
            limits.COVARIATES.require(len(terms) + len(found.labels) - 1, subject, _TOO_MANY)
            covariates.append(Covariate(name, found.labels))
            terms += [found.codes == code for code in range(1, len(found.labels))]
            values: AnyArray = found.codes
        else:
            values = _numbers(column, n_rows, argument)
            covariates.append(Covariate(name))
            terms.append(values)
        if values.min() == values.max():
            raise ValueError(f"{argument} is the same in every row, so it has no effect; drop it")
        limits.COVARIATES.require(len(terms), "covariates has at least", _TOO_MANY)
    if not terms:
        raise ValueError("covariates has no columns; give some, or leave it out")
    return covariates, np.stack(terms, dtype=np.float64)


def _standardise(term: FloatArray) -> tuple[float, float]:
    """In place. Returns the centre and the unit."""
    size = float(np.abs(term).max())  # so that squares neither overflow nor underflow
    term /= size
    low, high, centre = term.min(), term.max(), term.mean()
    unit = high - low if ((term == low) | (term == high)).all() else term.std()
    term -= centre
    term /= unit
    return centre * size, unit * size


def _require_distinct(design: Design, terms: FloatArray, groups: Groups) -> None:
    gram = terms @ terms.T
    sums = np.array([np.bincount(groups.codes, term) for term in terms])
    within_groups = gram - (sums / np.bincount(groups.codes)) @ sums.T
    owners = [covariate.name for covariate in design.covariates for _ in covariate.terms]
    for left, others in (gram.copy(), ""), (within_groups, "the groups, or from those and "):
        for i, owner in enumerate(owners):
            if left[i, i] <= _LEAST_OWN_VARIANCE * gram[i, i]:
                raise ValueError(
                    f"covariates[{owner!r:.60}] is collinear: {design.terms[i]!r:.60} follows from "
                    f"{others}the columns before it, so their effects cannot be told apart; drop it"
                )
            left[:] -= np.outer(left[i], left[i] / left[i, i])
