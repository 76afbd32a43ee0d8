"""Files that are safe to open: an HTML report that runs no script, and CSV with no formulas."""

import base64
import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bnpfast import __version__
from bnpfast._base.text import Readable, printable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid #ddd; }
img { display: block; max-width: 100%; margin: 1rem 0; }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0;
        font-size: 0.9rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15rem 0.7rem; text-align: right; white-space: nowrap; }
th:first-child, .levels th, .levels td { text-align: left; } .levels td { white-space: normal; }
thead th { border-bottom: 1px solid #888; } tbody th { font-weight: normal; }
tbody tr:nth-child(even) { background: #f4f4f4; }
.alert { background: #fdecea; border-left: 4px solid #b3261e; padding: 0.6rem 1rem; }
footer { margin-top: 3rem; color: #555; font-size: 0.85rem; }
"""
# A leading apostrophe is escaped too, so that removing one always restores the label.
# Where the list separator is a semicolon, Excel also starts a field after one, or after a line end.
_BEFORE_A_FORMULA = re.compile(
    r"^(?=['\t\r\n])|(?<![^;\r\n])(?=[\s\"]*[-+=@\uff0b\uff0d\uff1d\uff20])"
)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class Link:
    text: str
    path: str  # relative to the report


class Report:
    """All text is escaped here, or by `Readable`."""

    def __init__(self, title: str, *, has_plots: bool = True) -> None:
        self._title, self._parts, self._has_plots = _text(title), list[str](), has_plots

    def alert(self, text: str) -> None:
        self._parts.append(f'<p class="alert">{_text(text)}</p>')

    def add(self, heading: str, *parts: object) -> None:
        """A section of paragraphs, results, and plots: functions that draw, and return axes."""
        if not self._has_plots and any(map(callable, parts)):
            parts = tuple(part for part in parts if not callable(part))
            if not any(isinstance(part, Readable) for part in parts):
                return
        self._parts.append(f"<h2>{_text(heading)}</h2>")
        for part in parts:
            if callable(part):
                self._parts.append(_image(np.ravel(part())[0].figure, heading))
            elif isinstance(part, Readable):
                self._parts.append(part._repr_html_())
            else:
                self._parts.append(f"<p>{_text(part)}</p>")

    def add_index(self, headings: Sequence[str], rows: Sequence[Sequence[str | Link]]) -> None:
        head = "".join(f"<th>{_text(heading)}</th>" for heading in headings)
        body = "".join(
            f"<tr>{''.join(f'<td>{_field(field)}</td>' for field in row)}</tr>" for row in rows
        )
        self._parts.append(
            f'<table class="levels"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        )

    def write(self, path: Path) -> None:
        lines = [
            '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{self._title}</title><style>{_STYLE}</style></head>",
            f"<body><h1>{self._title}</h1>",
            *self._parts,
            f"<footer>Made by bnpfast {__version__}.</footer></body></html>\n",
        ]
        path.write_text("\n".join(lines), encoding="utf-8")


def _text(text: object) -> str:
    return escape(printable(str(text)))


def _field(field: str | Link) -> str:
    if isinstance(field, Link):
        return f'<a href="{quote(field.path)}">{_text(field.text)}</a>'
    return _text(field)


def _image(figure: Figure, description: str) -> str:
    """As an image, an SVG can neither run anything nor clash with another's ids."""
    buffer = io.BytesIO()
    # The browser draws the text, as it has fonts for more scripts than matplotlib has.
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bnpfast"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    plt.close(figure)
    data = base64.b64encode(buffer.getvalue()).decode()
    return f'<img alt="{_text(description)}" src="data:image/svg+xml;base64,{data}">'


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Text is quoted and numbers are not."""
    safe = table.rename(columns=_inert)
    texts = list(safe.select_dtypes(exclude="number"))
    for name in texts:
        safe[name] = safe[name].map(_inert)
    is_ascii = all(str(text).isascii() for name in texts for text in safe[name].unique())
    # Excel takes a file for UTF-8 only if it has a byte-order mark, which some programs trip on.
    encoding = "utf-8" if is_ascii and "".join(safe.columns).isascii() else "utf-8-sig"
    safe.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC, encoding=encoding)


def _inert(field: object) -> object:
    is_text = isinstance(field, str) and not _NUMBER.fullmatch(field)
    return _BEFORE_A_FORMULA.sub("'", str(field)) if is_text else field
