"""Every Python example in the README and the manual runs."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from tests.shared_files import SHARED

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = {
    page.name: blocks
    for page in [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
}


@pytest.mark.parametrize("page", PAGES)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in PAGES[page]:
        for name in re.findall(r'"(\w+\.csv)"', block):
            if not (SHARED / "data" / name).exists():
                pytest.skip(f"the rest of {page} needs {name}")
            (tmp_path / name).write_bytes((SHARED / "data" / name).read_bytes())
        exec(compile(block, page, "exec"), namespace)
    plt.close("all")
    assert namespace
