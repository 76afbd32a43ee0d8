"""Numbers as people write them: with a decimal point or comma, and marks between thousands."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_OTHER = {".": ",", ",": "."}
_GAPS = " '\u00a0\u202f\u2019"  # can only be between thousands
_MINUS = "\u2212"
_MARKED = re.compile(rf"[-+{_MINUS}]?(?=.*\d)[\d{_GAPS}]*[.,][\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_AMBIGUOUS = re.compile(rf"[-+{_MINUS}]?[1-9]\d{{0,2}}[.,]\d{{3}}")


@dataclass(frozen=True)
class Notation:
    decimal: str
    is_settled: bool  # so that the other mark can be trusted to be between thousands
    note: str | None = None

    def parse(self, field: str) -> str:
        """SQL for a text field's number, or NULL. The pattern is tried only if the cast fails."""
        other = _OTHER[self.decimal]
        gaps = (_GAPS + other * self.is_settled).replace("'", "''")
        bare = f"replace(trim({field}, $spaces), '{_MINUS}', '-')"
        grouped = rf"[-+]?[1-9]\d{{0,2}}([{gaps}]\d{{3}})+([{self.decimal}]\d*)?"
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
        if _AMBIGUOUS.fullmatch(text):
            return "could have decimals or thousands; pass --decimal point or --decimal comma"
        if _MARKED.fullmatch(text):
            mark, other = ("point", "comma") if self.decimal == "." else ("comma", "point")
            return f"is not a number with a decimal {mark}; correct it, or pass --decimal {other}"
        return None


def notation_of(
    columns: Sequence[Sequence[str]], option: str | None, has_semicolons: bool
) -> Notation:
    """From the first fields of the numeric columns, where one such as 1,5 or 0.125 settles it."""
    if option:
        return Notation("." if option == "point" else ",", True)
    marked = [[text for text in column if _MARKED.fullmatch(text)] for column in columns]
    texts = [text for column in marked for text in column]
    if votes := Counter(_decimal_mark(text) for text in texts if not _AMBIGUOUS.fullmatch(text)):
        return Notation(votes.most_common(1)[0][0], True)
    if not has_semicolons:
        return Notation(".", False)
    # If every value is like 1.234, the other reading changes only the units.
    is_uniform = all(
        len(m) in (0, sum(map(_has_digit, c))) for m, c in zip(marked, columns, strict=True)
    )
    if texts and is_uniform and all("." in text for text in texts):
        note = f"Read {texts[0]} with a decimal point; if it means thousands, pass --decimal comma."
        return Notation(".", False, note)
    return Notation(",", False)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _decimal_mark(text: str) -> str:
    last = max(".,", key=text.rfind)
    return last if text.count(last) == 1 else _OTHER[last]
