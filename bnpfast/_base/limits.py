"""The largest inputs and answers. Each is checked before the memory or the work is spent.

docs/limits.md states them, and a test holds the two equal.
"""

from dataclasses import dataclass
from operator import length_hint

from bnpfast._core import hazard, native, prior


class LimitError(ValueError):
    """An input or an answer is past one of the limits."""


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def require(self, amount: float, subject: str, remedy: str) -> None:
        """`subject` leads up to the amount, as "x has" does."""
        if amount > self.most:
            raise LimitError(
                f"{subject} {int(amount):,} {self.unit}, and the limit is {self.most:,}; {remedy}"
            )

    def require_length(self, values: object, name: str, remedy: str) -> None:
        """Does not read the values, as a range or a broadcast array may be of any size."""
        size = getattr(values, "size", None)
        try:
            length = size if isinstance(size, int) else length_hint(values)
        except OverflowError:
            length = 2**63
        self.require(length, f"{name} has", remedy)


# ---- Data ----

VALUES = Limit(10**10, "values")
COUNTED_ROWS = Limit(10**12, "rows")
EXACT_ROWS = Limit(10**8, "rows")
SUBJECTS = Limit(10**9, "subjects")
DASK_ENTRIES = Limit(2 * 10**7, "different pairs of group and value")
GROUPS = Limit(10**5, "groups")
HAZARD_GROUPS = Limit(10**4, "groups")
COLUMNS = Limit(native.MOST_DIMENSIONS["multivariate"], "columns")
DIAGONAL_COLUMNS = Limit(native.MOST_DIMENSIONS["diagonal"], "columns")
COVARIATES = Limit(hazard.MOST_COVARIATES, "terms")
MIXTURE_COVARIATES = Limit(native.MOST_BLOCK_COLUMNS, "terms")
REGIMES = Limit(native.MOST_REGIMES, "regimes")
CAUSES = Limit(hazard.MOST_CAUSES, "causes")

# ---- Runs ----

CHAINS = Limit(1000, "chains")
DRAWS = Limit(2 * 10**7, "draws")
SWEEPS = Limit(10**9, "sweeps")
SWEPT_ROWS = Limit(4 * 10**9, "rows")
KEPT_BYTES = Limit(64 * 10**9, "bytes")
WORKERS = Limit(4096, "workers")
LEVELS = Limit(10**5, "levels")

# ---- Answers ----

POINTS = Limit(10**7, "points")
NUMBERS = Limit(10**9, "numbers")
COCLUSTERED_ROWS = Limit(30_000, "rows")
CHECKED_ROWS = Limit(10**8, "rows")

# ---- The prior ----

PRIOR_LAW_ROWS = Limit(prior.MOST_ROWS, "rows")
HIERARCHY_LAW_ROWS = Limit(10**4, "rows")
SIMULATED_ROWS = Limit(10**8, "rows")
PRIOR_DRAWS = Limit(10**6, "draws")

# ---- Saved files ----

FILE_BYTES = Limit(128 * 10**9, "bytes")
DESCRIPTION_BYTES = Limit(128 * 10**6, "bytes")
EXPANSION = Limit(100, "times its size")
