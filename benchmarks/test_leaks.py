"""What ten thousand fits in one process leave behind."""

from tests.unit.many_fits import KINDS, growth_in_batches, needs_glibc

N_FITS, N_BATCHES = 10_000, 10


@needs_glibc
def test_ten_thousand_fits_leak_nothing():
    growth = growth_in_batches(N_BATCHES, N_FITS // (N_BATCHES * len(KINDS)))
    for name, by_batch in growth.items():
        print(f"\n{name} grew by {by_batch.sum()}, in batches of {by_batch.tolist()}", end="")
    assert growth["heap bytes"].sum() < 16 * N_FITS
    assert abs(growth["heap bytes"]).min() < N_FITS / N_BATCHES
    assert growth["small blocks"].sum() < 100
    assert growth["objects"].sum() < 100
    assert growth["threads"].sum() == growth["descriptors"].sum() == 0
