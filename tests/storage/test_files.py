"""Bad files are refused, and a failed write harms nothing."""

import io
import os
import pickle
import sys
import tracemalloc
import zipfile
from threading import Timer

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.storage.files import FORMAT_VERSION
from tests.storage.cases import assert_same_run
from tests.storage.edits import rewrite
from tests.unit.fits import run_python, short_fit

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and limits")


@pytest.fixture(scope="module")
def posterior():
    return short_fit(draws=5)


@pytest.fixture
def path(posterior, tmp_path):
    posterior.save(tmp_path / "fit.npz")
    return tmp_path / "fit.npz"


def repack(path, write=np.savez, without=None, **changes):
    with np.load(path) as archive:
        members = {name: archive[name] for name in archive.files if name != without}
    write(path, **members | changes)


def assert_refused(path, reason):
    with pytest.raises(ValueError, match=f"fit.npz .*{reason}"):
        bnp.load(path)


def test_a_file_cut_anywhere(path):
    whole = path.read_bytes()
    for size in [*range(0, len(whole), 211), len(whole) - 1]:
        path.write_bytes(whole[:size])
        assert_refused(path, "cut short")


def test_a_flipped_bit_is_refused_unless_nothing_reads_it(path, posterior):
    whole, rng, refusals = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), []
    for place in rng.integers(len(whole), size=250):
        damaged = whole.copy()
        damaged[place] ^= 1 << int(rng.integers(8))
        path.write_bytes(damaged.tobytes())
        try:
            loaded = bnp.load(path)
        except ValueError as error:
            refusals.append(str(error))
        else:  # the zip format's dates and attributes
            assert_same_run(loaded, posterior)
    assert len(refusals) > 200
    assert all(message.startswith(str(path)) for message in refusals)


def test_any_changed_array(path):
    whole = path.read_bytes()
    with np.load(path) as archive:
        members = {name: archive[name] for name in archive.files if "bnpfast" not in name}
    for name, array in members.items():
        edited = array.copy()
        edited.flat[-1] += 1
        for change in (edited, array[:-1], array.astype(np.float32), array[None]):
            path.write_bytes(whole)
            repack(path, **{name: change})
            assert_refused(path, "checksum")


@pytest.mark.parametrize(
    "change",
    [
        {"without": "run.draws.atoms"},
        {"without": "bnpfast_tree"},
        {"without": "bnpfast_sha256"},
        {"extra": np.zeros(1)},
        {"bnpfast_tree": np.array(b"[" * 10**5)},
    ],
)
def test_missing_or_added_members(change, path):
    repack(path, **change)
    assert_refused(path, "damaged")


def test_a_file_may_be_compressed(path, posterior):
    repack(path, np.savez_compressed)
    assert_same_run(bnp.load(path), posterior)


@pytest.mark.parametrize(
    ("version", "reason"), [(FORMAT_VERSION + 1, "upgrade bnpfast"), (0, "no release ever wrote")]
)
def test_other_formats(version, reason, path):
    repack(path, bnpfast_format_version=np.array(version))
    assert_refused(path, reason)


class MakesDirectory:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_pickle_is_ever_run(path):
    trace = path.with_name("ran")
    repack(path, extra=np.array([MakesDirectory(trace)]))
    assert_refused(path, "damaged")
    path.write_bytes(pickle.dumps(MakesDirectory(trace)))
    assert_refused(path, "not a bnpfast file")
    assert not trace.exists()


@pytest.mark.parametrize(
    "write",
    [
        lambda file: np.savez(file, x=np.zeros(3)),
        lambda file: np.save(file, np.zeros(3)),
        lambda file: file.write(b"site,value\nnorth,1.5\n"),
    ],
)
def test_foreign_files(write, path):
    with path.open("wb") as file:
        write(file)
    assert_refused(path, "not a bnpfast file")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_file_that_unpacks_to_a_huge_one_is_not_unpacked(method, path):
    with zipfile.ZipFile(path, "a", method) as archive:
        archive.writestr("huge.npy", bytes(10**7))
    tracemalloc.start()
    try:
        assert_refused(path, "times its size|not compressed as NumPy would")
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


def test_a_header_that_promises_a_huge_array(path):
    header = io.BytesIO()
    description = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(header, description)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("huge.npy", header.getvalue())
    assert_refused(path, "damaged")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda draws, groups, atoms: (draws, groups, atoms[:-1]),
        lambda draws, groups, atoms: (draws, groups, atoms[:, :-1].copy()),
        lambda draws, groups, atoms: (draws, groups, atoms * np.nan),
        lambda draws, groups, atoms: (draws * 1e9, groups, atoms),
        lambda draws, groups, atoms: (draws, np.tile(groups, (1, 2, 1)), atoms),
        lambda draws, groups, atoms: (draws, groups[:-1], atoms),
    ],
)
def test_draws_are_checked_even_under_a_right_checksum(spoil, path):
    with rewrite(path) as document:
        tables = document["run"]["draws"]
        tables |= zip(tables, spoil(*tables.values()), strict=True)
    assert_refused(path, "does not hold a posterior")


def test_states_are_checked_even_under_a_right_checksum(path):
    with rewrite(path) as document:
        for chain in document["chains"]:
            chain["state"] = chain["state"][:-1]
    with pytest.raises(ValueError, match="state"):
        bnp.load(path).resume(draws=1)


FULL_DISK = """
import resource, sys
from tests.storage.edits import rewrite
from tests.unit.fits import short_fit

posterior = short_fit(draws=2000)
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
for write in (posterior.save, lambda path: short_fit(draws=2000, checkpoint=path + ".job")):
    try:
        write(sys.argv[1])
    except OSError as error:
        print(error.filename)
"""


@on_posix
def test_a_full_disk_leaves_the_previous_file_and_no_litter(path):
    before, checkpoint = path.read_bytes(), path.with_name("fit.npz.job")
    assert run_python("-c", FULL_DISK, path).splitlines() == [str(path), str(checkpoint)]
    assert path.read_bytes() == before
    assert sorted(path.parent.iterdir()) == [path, checkpoint]
    assert_same_run(short_fit(draws=2000, checkpoint=checkpoint), short_fit(draws=2000))


@on_posix
def test_saving_again_keeps_permissions_and_links(path):
    path.chmod(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    short_fit(draws=9).save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert bnp.load(path).draws["kappa"].shape == (2, 9)


@on_posix
@pytest.mark.parametrize("make", [os.mkdir, getattr(os, "mkfifo", None)])
def test_only_regular_files_are_read_or_replaced(make, posterior, tmp_path):
    make(tmp_path / "other")
    for use in (posterior.save, bnp.load):
        with pytest.raises(ValueError, match="directory, pipe or device"):
            use(tmp_path / "other")


@on_posix
def test_the_longest_name(posterior, tmp_path):
    posterior.save(tmp_path / ("語" * 85))
    assert_same_run(bnp.load(tmp_path / ("語" * 85)), posterior)


def test_a_file_is_replaced_although_another_reads_it(posterior, tmp_path):
    (path := tmp_path / "fit").write_bytes(b"old")
    closing = Timer(0.1, path.open("rb").close)
    closing.start()
    posterior.save(path)
    closing.join()
    assert_same_run(bnp.load(path), posterior)


def test_bad_arguments(posterior, tmp_path):
    with pytest.raises(FileNotFoundError):
        bnp.load(tmp_path / "absent")
    with pytest.raises(TypeError, match="path is 3"):
        bnp.load(3)
    with pytest.raises(TypeError, match="data is 'no'"):
        posterior.save(tmp_path / "fit", data="no")
