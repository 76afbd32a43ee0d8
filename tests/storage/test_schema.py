"""What is written follows the schema, and depends on nothing else in the code."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.storage import validation
from bnpfast.storage.files import read_file, read_members, write_file
from tests.storage import fixtures
from tests.storage.cases import assert_same_run
from tests.storage.edits import rewrite

FITS = Path(__file__).with_name("format_2") / "fits"
_NAMES = ("kind", "family", "kernel_family", "column", "draw_columns", "ending")
_LATER = ("link", "masses", "grid", "log_range", "seen")  # optional fields that these files lack


def outline(node, field=None):
    """A file's description without its numbers and texts, but with the names that it defines."""
    if field in _NAMES:
        return node
    if field == "notes":
        return "value"
    if isinstance(node, dict):
        return {name: outline(value, name) for name, value in node.items() if name not in _LATER}
    return list(map(outline, node)) if isinstance(node, list) else "value"


def layout(path):
    version, encoded = read_members(path)
    members = {name: (array.dtype.kind, array.ndim) for name, array in encoded.arrays.items()}
    return version, members, outline(json.loads(encoded.tree))


# These have the earlier default boxes. The other files of hazards have today's.
_OUTDATED = ("hazard_adaptive", "late_entry", "rounded_times", "rounded_late_entry")


@pytest.mark.parametrize("name", [name for name in fixtures.FITS if name not in _OUTDATED])
def test_a_new_fit_is_laid_out_as_the_committed_one(name, tmp_path):
    """So renaming a class or a field cannot change a file unnoticed."""
    if name == "dask":
        pytest.importorskip("dask.array")
    fixtures.fit(fixtures.FITS[name]()).save(tmp_path / "fit")
    assert layout(tmp_path / "fit") == layout(FITS / f"{name}.npz")


@pytest.mark.parametrize(
    "source", sorted(FITS.parents[1].glob("format_1/fits/*")), ids=lambda p: p.stem
)
def test_an_upgraded_file_can_be_saved_again(source, tmp_path):
    (old := bnp.load(source)).save(tmp_path / "fit")
    assert_same_run(bnp.load(tmp_path / "fit"), old)


@pytest.fixture
def path(tmp_path):
    return shutil.copy(FITS / "stable.npz", tmp_path / "fit.npz")


def test_columns_are_found_by_name(path):
    expected = bnp.load(path)
    with rewrite(path) as document:
        for name, table in document["run"]["draws"].items():
            document["run"]["draws"][name] = table[..., ::-1]
            document["draw_columns"][name] = document["draw_columns"][name][::-1]
    assert_same_run(bnp.load(path), expected)


@pytest.mark.parametrize(
    ("section", "added"),
    [
        (lambda it: it["data"], {"covariates": np.zeros((40, 2))}),
        (lambda it: it["model"]["sharing"], {"kind": "hierarchical"}),
        (lambda it: it["draw_columns"], {"groups": ("n_clusters", "share", "shift")}),
    ],
)
def test_what_a_later_release_adds_is_refused_and_not_ignored(section, added, path):
    with rewrite(path) as document:
        section(document).update(added)
    with pytest.raises(ValueError, match="unknown to this release; upgrade bnpfast"):
        bnp.load(path)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"sizes": np.ones(3)}, "groups.sizes has length 3 for 'group', and should have 2"),
        ({"sizes": np.ones(2, np.float32)}, "groups.sizes is missing or has the wrong type"),
        ({"sizes": np.ones((2, 1))}, "groups.sizes should have the axes"),
        ({"sizes": np.zeros(2)}, "groups.sizes has values that are out of range"),
        ({"labels": None}, "groups.labels is missing"),
    ],
)
def test_nothing_is_written_against_the_schema(change, fault, path):
    document, before = read_file(path), path.read_bytes()
    document["groups"] |= change
    with pytest.raises(ValueError, match=fault):
        write_file(path, document)
    assert path.read_bytes() == before


def test_an_optional_field_that_an_earlier_file_lacks_is_none():
    document = {"old": 1}
    validation.check({"old": int, "new": validation.optional(str)}, document, "file", {})
    assert document == {"old": 1, "new": None}


def test_saving_and_loading_copy_no_table(path, monkeypatch):
    document, written = read_file(path), {}
    monkeypatch.setattr(bnp.running.posterior, "read_file", lambda _: document)
    monkeypatch.setattr(np, "savez", lambda _, **members: written.update(members))
    bnp.load(path).save(path)
    assert written["run.draws.atoms"] is document["run"]["draws"]["atoms"]
    assert written["data.fitted.lower"] is document["data"]["fitted"]["lower"]
    assert written["data.rows.lower"] is document["data"]["rows"]["lower"]
