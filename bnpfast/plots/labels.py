"""Users' names and labels as text that matplotlib draws as it stands."""

import numpy as np

from bnpfast.model.support import Support

_LONGEST = 60  # characters


def as_text(label: object, longest: int = _LONGEST) -> str:
    """Matplotlib would read dollar signs as mathematics, and has no glyphs for control codes.

    A long label loses its middle, as labels often differ only at one end.
    """
    if isinstance(label, np.datetime64):
        label = np.datetime_as_string(label, unit="auto")  # without a trail of zeros
    text = str(label) if str(label).isprintable() else repr(str(label))
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"
    return text.replace("$", r"\$")


def group_title(name: str | None, label: object, longest: int = _LONGEST) -> str:
    """Such as "site north", or the label alone if its column has no name."""
    prefix = f"{as_text(name, longest // 3)} " if name else ""
    return prefix + as_text(label, longest - len(prefix))


def value_label(name: str | None) -> str:
    return as_text(name or "value")


def band_label(level: float) -> str:
    return f"{100 * level:g}% band"


def height_label(support: Support, scale: str = "linear") -> str:
    if support.is_discrete and support.step == 1:
        return "probability"
    return "density per decade" if scale == "log" else "density"
