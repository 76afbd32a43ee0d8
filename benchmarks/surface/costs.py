"""The CPU time and peak memory of a call, and tables of them."""

import ctypes
import gc
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import timed
from bnpfast.results.summary import TextTable

# Ten times the size may cost so many times more. Sorting and caches add to ten; a square gives 100.
MOST_GROWTH = 13
# Smaller costs count as these, since they are mostly noise.
_LEAST_SECONDS, _LEAST_MEGABYTES = 0.005, 10
_QUICK_SECONDS = 0.25


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _resident_megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measured(function, *arguments, **options):
    """The result and its cost. The memory is what Linux saw the process gain, so the core's too."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident_megabytes("VmRSS")
    gc.disable()  # a full collection would charge one call for all of the process's objects
    try:
        result, seconds = timed(function, *arguments, **options)
    finally:
        gc.enable()
    return result, Cost(seconds, max(0, _resident_megabytes("VmHWM") - before))


def cost_of(function, *arguments, **options):
    """A quick call is made twice, as a virtual machine's first use of a page can cost more."""
    first = measured(function, *arguments, **options)[1]
    if first.seconds > _QUICK_SECONDS:
        return first
    return min(first, measured(function, *arguments, **options)[1])


def show(rows):
    print(f"\n{TextTable(rows)}")


def _growth(small, large):
    return Cost(
        large.seconds / max(small.seconds, _LEAST_SECONDS),
        large.megabytes / max(small.megabytes, _LEAST_MEGABYTES),
    )


def require_linear_growth(title, small, large, **limits):
    """`small` and `large` hold each call's cost, at a size and at ten times that.

    `limits` names any call whose work cannot be linear, and what it may grow by.
    """
    growth = {name: _growth(small[name], large[name]) for name in small}
    rows = [[title, "ms", "tenfold", "ratio", "MB", "tenfold", "ratio"]]
    for name, ratios in growth.items():
        times = (f"{1000 * costs[name].seconds:,.1f}" for costs in (small, large))
        sizes = (f"{costs[name].megabytes:,.0f}" for costs in (small, large))
        rows.append([name, *times, f"{ratios.seconds:.1f}", *sizes, f"{ratios.megabytes:.1f}"])
    show(rows)
    steep = [name for name, ratios in growth.items() if max(ratios) > limits.get(name, MOST_GROWTH)]
    assert not steep, f"{steep} grew too fast"
