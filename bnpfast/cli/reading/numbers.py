"""Numbers as people write them: with a decimal point or comma, and marks between thousands."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

LIMIT = "^[<>\u2264\u2265]=? *"  # as in <0.5

_OTHER, _NAMES = {".": ",", ",": "."}, {".": "point", ",": "comma"}
_GAPS = " '\u00a0\u202f\u2019"  # can only be between thousands
_MINUS = "\u2212"
_PLAIN = "-+.0123456789"
_FULL_WIDTH = "".join(chr(ord(plain) + 0xFEE0) for plain in _PLAIN)  # as typed in East Asia
_ADVICE = {
    r"\d([-/.])(\d\d?|[A-Za-z]{3,9})\1\d|^\d{4}(-\d\d|Q\d)$|\d:\d\d|\d\d?,? [A-Z][a-z]+ \d{4}": (
        "is a date or a time; give a column of numbers, such as the days from each row's start "
        "to its end"
    ),
    r"^\([\d., ]+\)$|^\d[\d., ]*-$": "may be negative; if so, write it with a minus sign in front",
    r"\d\s*%$": "is a percentage; remove the % signs, as a spreadsheet's number format does",
    r"^(?=.*\d).*[$\u00a3-\u00a5\u20a0-\u20c0]": "is an amount of money; remove the currency signs",
    rf"{LIMIT}[-+{_MINUS}]?[\d.,]+$": "is a limit, which only a lone --value may have",
    r"(?i)^(<\D*|n\.?d\.?|b[dq]l|blq|l?lo[dq])$": (
        "may be below a limit of detection; if so, write the limit in its place, as in <0.5, "
        "since dropping such rows biases the fit. If it was not measured, name it with --missing"
    ),
}


def _grouped(decimal: str) -> str:
    """A pattern for a number with marks between its thousands, for both Python and DuckDB."""
    groups = rf"([{_GAPS}]\d{{3}})+|([{_OTHER[decimal]}]\d{{3}})+"
    return rf"[-+{_MINUS}]?[1-9]\d{{0,2}}({groups})([{decimal}]\d*)?"


def _decimal_marks(text: str) -> str:
    """Those with which it is a number."""
    plain = rf"[-+{_MINUS}]?(\d+[.]?|[.]\d)\d*([eE][-+]?\d+)?"
    patterns = {mark: f"{plain.replace('.', mark)}|{_grouped(mark)}" for mark in _OTHER}
    return "".join(mark for mark in _OTHER if re.fullmatch(patterns[mark], re.sub(LIMIT, "", text)))


@dataclass(frozen=True)
class Notation:
    decimal: str
    is_settled: bool  # so that the other mark can be trusted to be between thousands
    note: str | None = None

    def parse(self, field: str) -> str:
        """SQL for a text field's number, or NULL. The pattern is tried only if the cast fails."""
        gaps = (_GAPS + _OTHER[self.decimal] * self.is_settled).replace("'", "''")
        bare = f"translate(trim({field}, $spaces), '{_MINUS}{_FULL_WIDTH}', '-{_PLAIN}')"
        grouped = _grouped(self.decimal).replace("'", "''")
        joined = f"regexp_replace({bare}, '[{gaps}]', '', 'g')"
        cleaned = f"CASE WHEN regexp_full_match({bare}, '{grouped}') THEN {joined} ELSE {bare} END"
        number = f"coalesce({self._cast(field)}, {self._cast(cleaned)})"
        return f"CASE WHEN NOT contains({field}, '_') THEN {number} END"  # DuckDB reads 1_2 as 12

    def _cast(self, text: str) -> str:
        if self.decimal == ",":
            text = f"replace(replace({text}, '.', '?'), ',', '.')"
        return f"TRY_CAST({text} AS DOUBLE)"

    def objection(self, text: str) -> str | None:
        """Why a text that looks like a number was not read as one."""
        marks, other = _decimal_marks(text), _OTHER[self.decimal]
        if marks and other in text and not self.is_settled:
            return "could have decimals or thousands; pass --decimal point or --decimal comma"
        if marks == other:
            remedy = f"correct it, or pass --decimal {_NAMES[other]}"
            return f"is not a number with a decimal {_NAMES[self.decimal]}; {remedy}"
        return next((advice for form, advice in _ADVICE.items() if re.search(form, text)), None)


def notation_of(marked: Sequence[str], separator: str, is_mixed: Callable[[], bool]) -> Notation:
    """From fields with a point or a comma, where one such as 1,5 or 0.125 settles it.

    Otherwise all are like 1.234. Programs that put commas or spaces between fields mean decimals.
    Elsewhere it takes an option, unless none is like 987, so that only the units are in doubt.
    """
    readings = {text: marks for text in marked if (marks := _decimal_marks(text))}
    if votes := Counter(marks for marks in readings.values() if len(marks) == 1):
        return Notation(votes.most_common(1)[0][0], True)
    if not readings or separator in (",", " "):
        return Notation(".", False)
    first = next(iter(readings))
    mark = "." if "." in first else ","
    if (mark == "," and separator != ";") or is_mixed():
        return Notation(_OTHER[mark], False)  # which cannot read it, and so asks
    remedy = f"if it means thousands, pass --decimal {_NAMES[_OTHER[mark]]}"
    return Notation(mark, False, f"Read {first} with a decimal {_NAMES[mark]}; {remedy}.")
