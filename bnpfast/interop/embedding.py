"""Where a C or Cython extension finds the core that is installed with this package."""

from pathlib import Path

_CORE = Path(__file__).resolve().parents[1] / "_core"


def get_include() -> str:
    """The directory that holds ``bnpfast.h``, for an extension's ``include_dirs``.

    Examples
    --------
    >>> Path(get_include(), "bnpfast.h").is_file()
    True
    """
    return str(_CORE / "include")


def get_library_dirs() -> list[str]:
    """The directories that hold the static library, for an extension's ``library_dirs``.

    Examples
    --------
    >>> Path(get_library_dirs()[0], "libbnpfast.a").is_file()
    True
    """
    return [str(_CORE / "lib")]


def get_libraries() -> list[str]:
    """The library and those that it calls, for an extension's ``libraries``.

    Examples
    --------
    >>> get_libraries()[0]
    'bnpfast'
    """
    return ["bnpfast", "m", "pthread"]
