"""The examples in the README and the manual run, and their links resolve."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from bnpfast.cli.main import main
from tests import api_reference

CHECKOUT = Path(__file__).resolve().parents[1]
README = CHECKOUT / "README.md"
DOCS = CHECKOUT / "docs"
PAGES = [README, CHECKOUT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


def blocks(page, language):
    return [code for kind, code in FENCE.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def commands(page, program):
    lines = [
        shlex.split(line, comments=True)
        for code in blocks(page, "sh")
        for line in code.splitlines()
    ]
    return [words[1:] for words in lines if words[:1] == [program]]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code in blocks(page, "python"):
        if "import flowio" in code:
            pytest.importorskip("flowio")
        exec(compile(code, page.name, "exec"), namespace)
    for arguments in commands(page, "bnpfast"):
        assert main(arguments) == 0
        assert Path(arguments[arguments.index("--out") + 1], "report.html").exists()
    plt.close("all")


def test_the_r_and_python_examples_give_one_density():
    page, namespace = DOCS / "from-bnpmix-and-scikit-learn.md", {}
    has_peer = ["Rscript", "-e", "stopifnot(nzchar(system.file(package = 'BNPmix')))"]
    if not shutil.which("Rscript") or subprocess.run(has_peer, capture_output=True).returncode:
        pytest.skip("R's BNPmix is not installed")
    script = f"set.seed(0)\n{blocks(page, 'r')[0]}\ncat(density)"
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True)
    exec(blocks(page, "python")[0], namespace)
    # Five standard errors of the difference, if each side has 2,500 effective draws.
    tolerance = 5 * namespace["post"].density([-2, 0, 4, 7]).draws.std(axis=(0, 1))[0] / 1250**0.5
    assert (abs(np.array(printed.split(), float) - namespace["density"]) < tolerance).all()


def test_the_cython_example_translates(tmp_path):
    """tests/packaging also compiles and runs such an extension, and the C example."""
    cythonize = pytest.importorskip("Cython.Build").cythonize
    source = tmp_path / "example.pyx"
    source.write_text(*blocks(DOCS / "embedding.md", "cython"))
    cythonize(str(source), include_path=[str(CHECKOUT)], language_level=3, quiet=True)
    assert "bnp_standardise(" in source.with_suffix(".c").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_no_example_is_in_a_language_that_goes_untested(page):
    languages = {kind for kind, _ in FENCE.findall(page.read_text("utf-8"))}
    assert languages <= {"python", "sh", "r", "cython", "text"}


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_named_targets_and_paths_exist(page):
    text = page.read_text("utf-8")
    targets = re.findall(r"^([\w-]+):", (CHECKOUT / "Makefile").read_text("utf-8"), re.M)
    named = re.findall(r"`make ([\w-]+)", text) + [words[0] for words in commands(page, "make")]
    assert set(named) <= set(targets)
    for path in re.findall(r"`((?:benchmarks|bnpfast|csrc|examples|tests)/[\w./]*)`", text):
        assert (CHECKOUT / path).exists() or (CHECKOUT / "csrc/include" / path).exists(), path


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {CHECKOUT / link for link in links(README)} >= set(PAGES[1:])


def test_the_api_reference_matches_the_code():
    written = api_reference.PAGE.read_text("utf-8")
    assert written == api_reference.reference(), "run: python -m tests.api_reference"


def test_every_public_name_has_a_purpose():
    for thing in api_reference.public_things():
        assert api_reference.purpose(thing), thing
        if isinstance(thing, type):
            purposes = api_reference.purposes_of_members(thing)
            assert not [name for name, text in purposes.items() if not text], thing
