"""Words and small tables that show as text at a prompt, and as HTML in a notebook."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from bnpfast._base.arrays import AnyArray

MOST_LISTED = 40  # rows of a table
MOST_LISTED_GROUPS = 12  # if each is a column
MORE_IN_PANDAS = "... and more, in to_pandas()"


@dataclass(frozen=True)
class TextTable:
    """The first row holds the headings, and the first column the rows' names."""

    rows: Sequence[Sequence[str]]
    footnote: str = ""

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, fields, widths[1:])])
            for name, *fields in self.rows
        ]
        return "\n".join([*lines, self.footnote] if self.footnote else lines)

    def html(self) -> str:
        head = "".join(f"<th>{escape(field)}</th>" for field in self.rows[0])
        body = "".join(
            f"<tr><th>{escape(name)}</th>"
            + "".join(f"<td>{escape(field)}</td>" for field in fields)
            + "</tr>"
            for name, *fields in self.rows[1:]
        )
        footnote = _paragraph(self.footnote) if self.footnote else ""
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{footnote}"


def _paragraph(text: str) -> str:
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>'


class Readable:
    """Shows its sections, whether printed, echoed at a prompt or displayed in a notebook."""

    def _sections(self) -> Sequence[str | TextTable]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self._sections()))

    def _repr_html_(self) -> str:
        parts = (_paragraph(s) if isinstance(s, str) else s.html() for s in self._sections())
        # The classes keep a notebook from reading dollar signs in labels as mathematics.
        return f'<div class="bnpfast tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(label: Hashable) -> str:
    return str(label) if str(label).isprintable() else repr(label)


def mean_and_interval(values: AnyArray) -> list[str]:
    low, high = np.quantile(values, [0.025, 0.975], method="nearest")
    if values.dtype.kind == "i":
        return [f"{values.mean():.1f}", f"{low} to {high}"]
    return interval_words(values.mean(), low, high)


def interval_words(mean: float, low: float, high: float) -> list[str]:
    """The mean and the interval, with enough digits to tell the ends apart at any offset."""
    low, high = float(low), float(high)
    digits = digits_to_resolve(high, high - low)
    if 1000 <= (largest := max(abs(low), abs(high))) < 1e6:  # 2750 reads better than 2.75e+03
        digits = max(digits, len(f"{largest:.0f}"))
    return [f"{mean:.{digits}g}", f"{low:.{digits}g} to {high:.{digits}g}"]


def digits_to_resolve(value: float, scale: float) -> int:
    """The significant digits that show a value to three on some scale, whatever its offset."""
    return 3 + int(np.log10(max(1, abs(value) / scale))) if scale > 0 else 3


def interval_heading(level: float) -> str:
    return f"{100 * level:g}% interval"


def unlisted_note(n_rows: int, suffix: str = "") -> str:
    return f"... and {n_rows - MOST_LISTED:,} more{suffix}" if n_rows > MOST_LISTED else ""
