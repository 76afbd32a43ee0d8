"""What is timed in a process of its own: importing, a first tiny fit, the command, and C."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnpfast as bnp
from benchmarks.surface import samples
from benchmarks.surface.costs import Cost, require_linear_growth, show
from benchmarks.test_command import USAGE

COMMAND = """
from bnpfast.cli.main import main
try:
    assert main(sys.argv[1:]) in (0, 3)
except SystemExit as end:
    assert not end.code
"""
SHORT = "--chains 2 --warmup 150 --draws 100 --threads 1"
MIXTURE, SURVIVAL = "fit --value y --group g", "survival --time y --event event --group g"


def output_of(*command):
    """An installed package has its bytecode, so a checkout is allowed to write its own."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    words = list(map(str, command))
    return subprocess.run(words, env=environment, capture_output=True, text=True, check=True).stdout


def cost_of_script(code, *arguments):
    """Of a whole interpreter, from its start."""
    printed = output_of(sys.executable, "-c", f"import sys, time\n{code}{USAGE}", *arguments)
    seconds, gigabytes = map(float, printed.split()[-2:])
    return Cost(seconds, 1000 * gigabytes)


def cost_of_command(words, sample, folder):
    columns = {"y": sample.y, "g": sample.groups, "level": np.arange(len(sample.y)) // 100}
    columns |= {} if sample.event is None else {"event": sample.event}
    pd.DataFrame(columns).to_csv(folder / "data.csv", index=False)
    options = ["--seed", 0, "--out", folder / "out", "--overwrite", "--quiet"]
    return cost_of_script(COMMAND, *words.split(), folder / "data.csv", *options)


def test_fixed_costs(tmp_path):
    tiny = "import bnpfast\nbnpfast.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0{})"
    scripts = {
        "import numpy": "import numpy",
        "import bnpfast": "import bnpfast",
        "... and one sweep of 4 rows": tiny.format(", chains=1, warmup=0, draws=1"),
        "... and a default fit of 4 rows": tiny.format(""),
        "import sklearn.base": "import sklearn.base",
        "import bnpfast.sklearn": "import bnpfast.sklearn",
        "import the command's extras": "import duckdb, matplotlib.pyplot, pandas",
    }
    costs = {name: min(cost_of_script(code) for _ in range(3)) for name, code in scripts.items()}
    costs["bnpfast --help"] = cost_of_script(COMMAND, "--help")
    costs["bnpfast fit, 300 rows"] = cost_of_command(MIXTURE, samples.bumps(300), tmp_path)
    costs["bnpfast survival, 200 rows"] = cost_of_command(
        SURVIVAL, samples.lifetimes(200), tmp_path
    )
    rows = [[name, f"{1000 * s:,.0f}", f"{mb:,.0f}"] for name, (s, mb) in costs.items()]
    show([["a fresh interpreter", "ms", "MB"], *rows])
    assert costs["import bnpfast"].seconds < 3 * costs["import numpy"].seconds


def test_the_command(tmp_path):
    runs = {
        "fit --rows: rows": (50_000, f"{MIXTURE} --rows", samples.bumps),
        "fit: groups": (10, MIXTURE, lambda n: samples.bumps(50 * n, n_groups=n)),
        "fit --by: levels": (1, f"{MIXTURE} --by level", lambda n: samples.bumps(100 * n)),
        "... --no-plots": (1, f"{MIXTURE} --by level --no-plots", lambda n: samples.bumps(100 * n)),
        "survival: rows": (50_000, SURVIVAL, samples.lifetimes),
    }
    small, large = (
        {
            f"{name}, {size:,}": cost_of_command(f"{words} {SHORT}", make(factor * size), tmp_path)
            for name, (size, words, make) in runs.items()
        }
        for factor in (1, 10)
    )
    require_linear_growth("the command", small, large)


@pytest.fixture(scope="module")
def c_program(tmp_path_factory):
    program, source = tmp_path_factory.mktemp("c") / "fit", Path(__file__).with_name("fit.c")
    folders = [f"-I{bnp.get_include()}", *(f"-L{folder}" for folder in bnp.get_library_dirs())]
    output_of(
        "cc", "-O2", source, "-o", program, *folders, *map("-l{}".format, bnp.get_libraries())
    )
    return program


@pytest.mark.parametrize(
    ("title", "sizes"),
    [("10,000 rows", [(10**4, 2), (10**5, 2)]), ("30 groups", [(1500, 30), (15_000, 300)])],
    ids=["rows", "groups"],
)
def test_the_c_interface(c_program, title, sizes):
    def costs(size):
        lines = (line.split(",") for line in output_of(c_program, *size).splitlines())
        return {stage: Cost(*map(float, figures)) for stage, *figures in lines}

    # Either axis doubles the atoms that answers read, and all the labels outgrow the cache.
    limits = dict.fromkeys(["density", "cdf", "quantile", "labels", "partition"], 20)
    require_linear_growth(f"C, {title}", *map(costs, sizes), **limits)
