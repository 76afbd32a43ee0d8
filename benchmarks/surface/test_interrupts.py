"""Ctrl-C is seen within half a second, in a large fit and in each of its answers."""

import signal
import time
from itertools import pairwise

import pytest

from benchmarks.surface import samples
from benchmarks.surface.answers import answers_for
from benchmarks.surface.costs import show

MOST_SECONDS = 0.5
RUN = {"chains": 2, "warmup": 20, "draws": 100}
SAMPLES = {
    "rows": lambda: samples.skewed(3_000_000),
    "groups": lambda: samples.bumps(40_000, n_groups=2000),
    "clusters": lambda: samples.fragmented(3000),
    "multivariate": lambda: samples.cloud(100_000),
    "survival": lambda: samples.lifetimes(20_000, n_groups=1000),
}


def with_longest_wait(function, *arguments, **options):
    """The result, and the most CPU time that passed before Python could handle a signal."""
    times = [time.process_time()]
    previous = signal.signal(signal.SIGALRM, lambda *_: times.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        result = function(*arguments, **options)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return result, max(end - start for start, end in pairwise([*times, time.process_time()]))


@pytest.mark.parametrize("name", SAMPLES)
def test_control_c_is_seen_soon(name):
    sample, waits = SAMPLES[name](), {}
    post, waits["fit"] = with_longest_wait(sample.fit, **RUN)
    for call, answer in answers_for(sample).items():
        waits[call] = with_longest_wait(answer, post, sample)[1]
    if sample.event is None:
        rows = slice(min(len(sample.y), 10_000))
        waits["... of more rows"] = with_longest_wait(post.coclustering, rows)[1]
    show([[name, "longest wait, s"], *([call, f"{wait:.2f}"] for call, wait in waits.items())])
    assert max(waits.values()) <= MOST_SECONDS
