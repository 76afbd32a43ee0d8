"""Fits leave nothing behind. benchmarks/test_leaks.py makes ten thousand.

The heap's count wavers by a few hundred bytes from batch to batch, and jumps once if a table is
resized. Only a leak adds up over the other batches.
"""

from tests.unit.many_fits import growth_in_batches, needs_glibc

N_BATCHES, N_ROUNDS = 8, 10
SMALLEST_BLOCK = 32  # bytes, of glibc's heap
SMALLEST_LEAK = (N_BATCHES - 1) * N_ROUNDS * SMALLEST_BLOCK

pytestmark = needs_glibc


def lasting(growth):
    return growth["heap bytes"].sum() - growth["heap bytes"].max()


def test_fits_of_every_kind_leak_nothing():
    growth = growth_in_batches(N_BATCHES, N_ROUNDS)
    assert lasting(growth) < SMALLEST_LEAK / 2
    assert growth["small blocks"].min() < N_ROUNDS / 2
    assert growth["objects"].min() <= 0
    assert not growth["threads"].any()
    assert not growth["descriptors"].any()


def test_the_smallest_leak_would_be_seen():
    growth = growth_in_batches(N_BATCHES, N_ROUNDS, leaked_bytes=1)
    assert lasting(growth) >= SMALLEST_LEAK / 2
