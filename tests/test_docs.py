"""The examples in the README and the manual run, and their links resolve."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from bnpfast.cli.main import main
from tests.shared_files import SHARED

CHECKOUT = Path(__file__).resolve().parents[1]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted((CHECKOUT / "docs").glob("*.md"))]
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


def copy_data_for(code, directory):
    for name in re.findall(r'loadtxt\("(\w+\.csv)"', code):
        if not (SHARED / "data" / name).exists():
            pytest.skip(f"the rest of the page needs {name}")
        (directory / name).write_bytes((SHARED / "data" / name).read_bytes())


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code in blocks(page, "python"):
        copy_data_for(code, tmp_path)
        exec(compile(code, page.name, "exec"), namespace)
    for arguments in commands(page, "bnpfast"):
        assert main(arguments) == 0
        assert Path(arguments[arguments.index("--out") + 1], "report.html").exists()
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {CHECKOUT / link for link in links(README)} >= set(PAGES[1:])
