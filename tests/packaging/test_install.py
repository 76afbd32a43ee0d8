"""Each way of installing works in a clean environment, far from the checkout."""

import json
import re
import shutil
import sys
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath

import pytest

from tests.packaging.commands import CHECKOUT, run

PIP_INSTALL = ("-m", "pip", "install", "--no-compile")

USE_EXTENSION = """
import numpy as np, bnpfast, counting
assert counting.version() == bnpfast.__version__
values = np.random.default_rng(0).normal(np.repeat([0, 50], 100))
labels = np.empty(200, np.int32)
counting.draw_labels(values, labels)
print(np.bincount(labels[:100]).argmax() != np.bincount(labels[100:]).argmax())
try:
    counting.draw_labels(values * np.nan, labels)
except ValueError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """It is built from the sdist, as pip would on installing that."""
    directory = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", directory, CHECKOUT, cwd=directory)
    (path,) = directory.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def wheel_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    return {PurePosixPath(name) for name in names if not re.match(r"[^/]+\.dist-info/", name)}


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """Runs the interpreter of a new environment that has the wheel, and returns what it prints."""
    home = tmp_path_factory.mktemp("home")
    run(sys.executable, "-m", "venv", "environment", cwd=home)
    python = partial(run, home / "environment" / "bin" / "python", cwd=home)
    python(*PIP_INSTALL, wheel)
    # Before any extra is installed, to show that the import needs none.
    location = python("-c", "import bnpfast; print(bnpfast.__file__)")
    assert Path(location.strip()).is_relative_to(home)
    return python


@pytest.fixture(scope="module")
def readme_example(python):
    python(*PIP_INSTALL, "bnpfast[all]")
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    block = re.search(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)
    assert block, "README.md has no python code block"
    return block[1]


def test_one_wheel_serves_every_python_from_3_11(wheel, wheel_files):
    assert "-cp311-abi3-" in wheel.name
    expected = {f"{path.stem}.abi3.so" for path in CHECKOUT.glob("bnpfast/_core/*.pyx")}
    assert {path.name for path in wheel_files if path.suffix == ".so"} == expected
    report = json.loads(run(sys.executable, "-m", "abi3audit", "--strict", "--report", wheel))
    results = [module["result"] for module in report["specs"][str(wheel)]["wheel"]]
    assert len(results) == len(expected)
    assert all(result["is_abi3"] and result["is_abi3_baseline_compatible"] for result in results)


def test_wheel_is_typed(wheel_files):
    assert PurePosixPath("bnpfast/py.typed") in wheel_files
    modules = [path for path in wheel_files if path.suffix == ".so"]
    assert {path.with_suffix("").with_suffix(".pyi") for path in modules} <= wheel_files


def test_wheel_holds_no_c_sources_or_tests(wheel_files):
    assert {path.parts[0] for path in wheel_files} == {"bnpfast"}
    assert not {path.suffix for path in wheel_files} & {".c", ".pyx", ".o"}
    assert not [path for path in wheel_files if path.match("test_*")]


def test_wheel_holds_the_whole_package(wheel_files):
    tracked = run("git", "ls-files", "bnpfast", ":!*.pyx", ":!*.pxi", cwd=CHECKOUT).splitlines()
    assert set(map(PurePosixPath, tracked)) <= wheel_files


def test_outside_extension_builds_against_the_wheel(python, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("outside"), tmp_path / "outside")
    python(*PIP_INSTALL, "Cython", "setuptools")
    python("setup.py", "build_ext", "--inplace", cwd=folder, CFLAGS="-O0")
    is_separated, error = python("-c", USE_EXTENSION, cwd=folder).splitlines()
    assert is_separated == "True"
    assert "out of range" in error


def test_readme_example_runs_once_installed(python, readme_example):
    assert "Mixture of" in python("-c", readme_example)


def test_readme_example_runs_once_installed_from_git(python, readme_example, tmp_path):
    python(*PIP_INSTALL, "--no-deps", "--target", tmp_path, f"git+{CHECKOUT.as_uri()}")
    output = python("-c", f"{readme_example}\nprint(bnp.__file__)", PYTHONPATH=tmp_path)
    assert Path(output.splitlines()[-1]).is_relative_to(tmp_path)
