"""Each way of installing works in a clean environment, far from the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def clean_python(tmp_path):
    """Runs the interpreter of a new environment, and returns what it prints."""
    run(sys.executable, "-m", "venv", "environment", cwd=tmp_path)
    return partial(run, tmp_path / "environment" / "bin" / "python", cwd=tmp_path)


@pytest.fixture(scope="module")
def readme_example():
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    block = re.search(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)
    assert block, "README.md has no python code block"
    return block[1]


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    """Holds the sdist, and the wheel that was built from it."""
    directory = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", directory, CHECKOUT, cwd=directory)
    return directory


@pytest.fixture(scope="module")
def wheel(distributions):
    (path,) = distributions.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def wheel_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    return {PurePosixPath(name) for name in names if not re.match(r"[^/]+\.dist-info/", name)}


@pytest.fixture(params=["wheel", "sdist", "git"])
def url(request, wheel, distributions):
    (sdist,) = distributions.glob("*.tar.gz")
    urls = {"wheel": wheel.as_uri(), "sdist": sdist.as_uri(), "git": f"git+{CHECKOUT.as_uri()}"}
    return urls[request.param]


def test_one_wheel_serves_every_python_from_3_11(wheel, wheel_files):
    assert "-cp311-abi3-" in wheel.name
    assert [path.name for path in wheel_files if path.suffix == ".so"] == ["native.abi3.so"]


def test_wheel_holds_no_c_sources_or_tests(wheel_files):
    assert {path.parts[0] for path in wheel_files} == {"bnpfast"}
    assert {path.suffix for path in wheel_files} == {".py", ".pyi", ".so", ".typed"}
    assert not [path for path in wheel_files if path.match("test_*")]


def test_readme_example_runs_once_installed(readme_example, url, clean_python, tmp_path):
    clean_python("-m", "pip", "install", "--no-compile", url)
    location = clean_python("-c", "import bnpfast; print(bnpfast.__file__)")
    assert Path(location.strip()).is_relative_to(tmp_path)

    # The extras come second, to show that the import above needs none of them.
    clean_python("-m", "pip", "install", "--no-compile", "bnpfast[all]")
    clean_python("-c", readme_example)
