"""The command on a CSV of ten million rows, against its reader and the library called directly."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest

from benchmarks.measuring import report
from examples.paper_design import simulate

N_ROWS = 10**7

READER = """
import duckdb
query = "FROM read_csv(?, delim = ?, decimal_separator = ?)"
connection = duckdb.connect(config={"threads": 1}).execute("SET enable_progress_bar = false")
connection.execute(query, sys.argv[1:]).fetchnumpy()
"""
# The fit, and the answers and plots that the command asks of it.
LIBRARY = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, bnpfast as bnp
post = bnp.Mixture().fit(np.load("y.npy"), np.load("groups.npy"), rng=0)
print(time.process_time())
post.save("posterior.npz")
comparison = post.compare(2, 1)
curves = [post.density(np.linspace(-8, 8, 200)), post.quantile(np.linspace(0.1, 0.9, 9))]
for answer in [*curves, post.summary(), post.partition().clusters, comparison]:
    answer.to_pandas()
plots = [answer.plot for answer in (post, post.partition(), post.n_clusters(), comparison)]
for plot in [*plots, post.plot_traces]:
    plot()
    plt.savefig("plot.svg")
"""
COMMAND = """
from bnpfast.cli.main import main
assert main(["fit", sys.argv[1], *"--value y --group site --seed 0 --out out".split()]) == 0
"""
# A child's ru_maxrss would start from its parent's.
USAGE = """
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(time.process_time(), int(status["VmHWM"].split()[0]) * 1024 / 1e9)
"""


def run(code, folder, *arguments):
    """The words that a fresh interpreter prints. The last are its CPU seconds and peak GB."""
    script = f"import os, sys, time, bnpfast\nos.chdir({str(folder)!r})\n{code}{USAGE}"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def write_data(folder, delimiter, decimal):
    y, groups = simulate(N_ROWS, rng=20)
    y = y.round(6)
    np.save(folder / "y.npy", y)
    np.save(folder / "groups.npy", groups)
    table = duckdb.from_df(pd.DataFrame({"y": y, "site": groups}))
    texts = table.select(f"replace(y::VARCHAR, '.', '{decimal}') AS y, 'site ' || site AS site")
    texts.write_csv(str(folder / "data.csv"), sep=delimiter)


@pytest.mark.parametrize(("delimiter", "decimal"), [",.", ";,"], ids=["commas", "semicolons"])
def test_ten_million_rows_to_a_report(benchmark, tmp_path, delimiter, decimal):
    write_data(tmp_path, delimiter, decimal)
    reader, _ = map(float, run(READER, tmp_path, "data.csv", delimiter, decimal))
    fit, library, _ = map(float, run(LIBRARY, tmp_path))
    printed = benchmark.pedantic(run, (COMMAND, tmp_path, "data.csv"), rounds=1)
    seconds, gigabytes = map(float, printed[-2:])
    ratio = seconds / (reader + library)
    report(
        benchmark,
        seconds=seconds,
        reader=reader,
        library=library,
        fit=fit,
        ratio=ratio,
        gigabytes=gigabytes,
    )
    assert f"{N_ROWS:,}" in printed
    assert (tmp_path / "out" / "report.html").exists()
    assert ratio <= 1.5
    assert gigabytes < 1
