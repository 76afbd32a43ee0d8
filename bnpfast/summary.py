"""Words and small tables that show as text at a prompt, and as HTML in a notebook."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnpfast.diagnostics import Check, diagnose
from bnpfast.interop.frames import frame, scalar_draws
from bnpfast.running.problem import Ending

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED = 40  # rows of a table
_UNSETTLED = {
    "finished": "NOT CONVERGED: ask for more draws, or leave draws=None.",
    "budget": "NOT CONVERGED: the budget ran out. resume() runs the chains for longer.",
    "interrupt": "NOT CONVERGED: the run was interrupted.",
}


@dataclass(frozen=True)
class TextTable:
    """The first row holds the headings, and the first column the rows' names."""

    rows: Sequence[Sequence[str]]
    footnote: str = ""

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in self.rows
        ]
        return "\n".join([*lines, self.footnote] if self.footnote else lines)

    def html(self) -> str:
        head = "".join(f"<th>{escape(cell)}</th>" for cell in self.rows[0])
        body = "".join(
            f"<tr><th>{escape(name)}</th>"
            + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
            + "</tr>"
            for name, *cells in self.rows[1:]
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


@dataclass(frozen=True, repr=False)
class Summary(Readable):
    """A fit in words and small tables."""

    sections: Sequence[str | TextTable]
    draws: Mapping[str, NDArray[Any]]
    axes: Mapping[str, Mapping[str, list[Hashable]]]

    def _sections(self) -> Sequence[str | TextTable]:
        return self.sections

    @property
    def text(self) -> str:
        return repr(self)

    def to_pandas(self) -> "pd.DataFrame":
        """The mean, 95% interval, R-hat and effective sample size of everything in `draws`."""
        names, traces = zip(*scalar_draws(self.draws, self.axes), strict=True)
        values = np.array(traces, dtype=float)
        lower, upper = np.quantile(values, [0.025, 0.975], axis=(1, 2), method="nearest")
        rhat, ess = diagnose(values).T
        columns = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2))}
        columns |= {"lower": lower, "upper": upper, "rhat": rhat, "ess": ess}
        return frame({"quantity": names, **columns}).set_index("quantity")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(label: Hashable) -> str:
    return str(label) if str(label).isprintable() else repr(label)


def mean_and_interval(values: NDArray[Any]) -> list[str]:
    low, high = np.quantile(values, [0.025, 0.975], method="nearest")
    if values.dtype.kind == "i":
        return [f"{values.mean():.1f}", f"{low} to {high}"]
    return interval_words(values.mean(), low, high)


def interval_words(mean: float, low: float, high: float) -> list[str]:
    """The mean and the interval, with enough digits to tell the ends apart at any offset."""
    low, high = float(low), float(high)
    digits = 3 + int(np.log10(max(1, abs(high) / (high - low)))) if low < high else 3
    return [f"{mean:.{digits}g}", f"{low:.{digits}g} to {high:.{digits}g}"]


def verdict(checks: Sequence[Check], ending: Ending) -> str:
    failed = [check for check in checks if not check.passed]
    lines = [_UNSETTLED[ending] if failed or ending == "interrupt" else "Converged."]
    for check in checks:
        line = f"  {check.name}: R-hat {check.rhat:.3f} (at most {check.target.rhat})"
        if check.target.ess > 0:
            line += f", effective draws {check.ess:,.0f} (at least {check.target.ess})"
        lines.append(line)
    lines += [f"  Did not settle: {check.worst}." for check in failed]
    return "\n".join(lines)
