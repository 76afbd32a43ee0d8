"""Fits leave nothing behind. benchmarks/test_leaks.py makes ten thousand.

Caches grow in a batch now and then, but a leak grows in all, by a block or more in each round.
"""

from tests.unit.many_fits import growth_in_batches, needs_glibc

N_ROUNDS = 10
SMALLEST_BLOCK = 32  # bytes, of glibc's heap

pytestmark = needs_glibc


def test_fits_of_every_kind_leak_nothing():
    growth = growth_in_batches(5, N_ROUNDS)
    assert growth["heap bytes"].min() < N_ROUNDS * SMALLEST_BLOCK / 2
    assert growth["small blocks"].min() < N_ROUNDS / 2
    assert growth["objects"].min() <= 0
    assert not growth["threads"].any()
    assert not growth["descriptors"].any()


def test_the_smallest_leak_would_be_seen():
    growth = growth_in_batches(1, N_ROUNDS, leaked_bytes=1)
    assert growth["heap bytes"].min() >= N_ROUNDS * SMALLEST_BLOCK / 2
