"""What the command prints, writes and exits with."""

import base64
import csv
import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid

import bnpfast as bnp
from bnpfast.cli.levels import directory_names
from bnpfast.cli.main import main
from bnpfast.cli.mixture import MixtureAnalysis
from bnpfast.cli.outcomes import ADVICE, Status
from bnpfast.cli.report import Report, write_table
from tests.unit.fits import CHECKOUT, assert_same_draws, short_fit, two_groups

SHORT = "--chains 2 --warmup 20 --draws 20 --seed 0"
FIT = f"fit data.csv --value y --out out {SHORT}"
SURVIVAL = f"survival data.csv --time t --event e --out out {SHORT}"
TIMES = SURVIVAL.replace(" --event e", "")
SHORT_RUN = {"chains": 2, "warmup": 20, "draws": 20, "rng": 0}
LIVES = pd.DataFrame({"t": np.random.default_rng(0).exponential(size=20), "arm": list("ab") * 10})
LIVES["s"], LIVES["e"], LIVES["site"] = LIVES.t / 9, np.sign(LIVES.index % 3), list("xxyy") * 5
LIVES["why"] = np.resize(["alive", "death", "relapse"], 20)
SMALL = "y,n,gene\n1.5,1,a\n2.5,2,a\n7,1,../b\n9,3,../b\n"
IDS = "y,id\n" + "".join(f"{k % 7},{k}\n" for k in range(60))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(arguments, content=None):
        if content is not None:
            (tmp_path / "data.csv").write_text(content, "utf-8")
        code = main(arguments.split())
        run.out, run.err = capsys.readouterr()
        return code

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def without_figures(monkeypatch):
    """Laying them out is most of a small run's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], set()
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.add(data)

    def texts_in_figures(self):
        prefix = "data:image/svg+xml;base64,"
        assert all(link.startswith(prefix) for link in self.links)
        images = [base64.b64decode(link.removeprefix(prefix)) for link in self.links]
        return [set(ElementTree.fromstring(image).itertext()) for image in images]


def printed(posterior):
    advice = "NOT CONVERGED: ask for more draws, or leave draws=None."
    return f"{posterior.summary()}\n".replace(advice, ADVICE[Status.NOT_CONVERGED])


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("option", "model"),
    [
        ("", bnp.Mixture()),
        ("--sharing hierarchical", bnp.Mixture(sharing=bnp.Hierarchical())),
        ("--sharing paper", bnp.Mixture(z=bnp.Beta(1, 1))),
        ("--z 0", bnp.Mixture(z=0)),
    ],
)
@pytest.mark.usefixtures("without_figures")
def test_either_way_of_sharing_writes_every_file(run, option, model):
    frame = pd.DataFrame(dict(zip(["y", "site"], two_groups(), strict=True)))
    assert run(f"{FIT} --group site {option}", frame.to_csv(index=False)) == 3
    assert_same_draws(bnp.load("out/posterior.npz"), short_fit(frame.y, frame.site, model=model))
    for name in set(MixtureAnalysis.table_names) - {"rows", "masses", "populations", "abundance"}:
        assert len(pd.read_csv(f"out/{name}.csv")) > 0


@pytest.mark.parametrize("options", ["--z 1.5", "--z nan", "--z 1 --sharing hierarchical"])
def test_a_bad_choice_of_sharing_is_refused(run, options):
    assert run(f"{FIT} {options}", SMALL) == 2
    assert "--z" in run.err


def test_the_results_are_the_librarys(run):
    frame = pd.DataFrame(dict(zip(["y", "site"], two_groups(), strict=True)))
    content = frame.to_csv(sep=";", decimal=",", index=False)
    assert run(f"{FIT} --group site --rows --reference B", content) == 3
    expected = short_fit(frame.y, frame.site)
    assert_same_draws(bnp.load("out/posterior.npz"), expected)
    assert run.out == printed(expected)
    assert "Fitting 120 rows" in run.err
    tables = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    density = tables["density"].query("group == 'b'")
    assert_allclose(density["upper"], expected.density(density["x"]).upper[1])
    assert tables["rows"].line.tolist() == list(range(2, 122))
    assert tables["rows"].cluster.tolist() == expected.partition().labels.tolist()
    assert tables["clusters"].groupby("group").rows.sum().tolist() == [60, 60]
    laws = tables["n_clusters"].groupby(["scope", "group"], dropna=False)
    assert_allclose(laws.probability.sum(), [1] * 4)
    assert_allclose(tables["comparisons"]["mean"], expected.compare("a", "b").to_pandas()["mean"])
    page = Page("out/report.html")
    assert len(page.texts_in_figures()) == 5
    assert {"y by site in data.csv", ADVICE[Status.NOT_CONVERGED]} <= page.texts
    assert "draws=None" not in run.out + "".join(page.texts)


@pytest.mark.usefixtures("without_figures")
def test_no_plots_changes_nothing_but_the_report(run):
    assert run(f"{FIT} --group gene", SMALL) == 3
    with_plots, sections = snapshot(Path("out")), Page("out/report.html").texts
    assert run(f"{FIT} --group gene --overwrite --no-plots") == 3
    changed = {
        path.name for path, data in snapshot(Path("out")).items() if data != with_plots[path]
    }
    assert changed - {"posterior.npz"} == {"report.html"}  # an archive holds its time
    page = Page("out/report.html")
    assert "img" not in page.tags
    assert {"Summary", "Clusters", "Comparisons of y"} <= page.texts
    assert {"Densities", "Traces"} <= sections - page.texts


@pytest.mark.usefixtures("without_figures")
def test_a_default_run_converges_and_reports_a_seed_that_repeats_it(run):
    assert run("fit data.csv --value y --count n --out out --json --quiet", SMALL) == 0
    result = json.loads(run.out)
    assert (result["status"], result["converged"], run.err) == ("converged", True, "")
    assert result == json.loads(Path("out/result.json").read_text())
    assert result["files"] == sorted(os.listdir("out"))
    again = bnp.Mixture().fit([1.5, 2.5, 7, 9], counts=[1, 2, 1, 3], rng=result["seed"])
    assert_same_draws(bnp.load("out/posterior.npz"), again)


@pytest.mark.usefixtures("without_figures")
def test_several_values_are_multivariate(run):
    y, groups = two_groups(20)
    frame = pd.DataFrame({"y": y, "w": y[::-1] + 100, "site": groups})
    assert run(f"{FIT} --value w --group site", frame.to_csv()) == 3
    expected = short_fit(frame[["y", "w"]], frame.site)
    assert run.out == printed(expected)
    density = pd.read_csv("out/density.csv").query("column == 'w' and group == 'b'")
    assert_allclose(density["mean"], expected.marginal_density(density["x"], "w").mean[1])
    assert list(pd.read_csv("out/comparisons.csv")["column"].unique()) == ["y", "w"]
    assert "location[w]" in pd.read_csv("out/clusters.csv")


def test_labels_stay_text_in_the_report_and_the_tables(run):
    labels = ["007", "<script>alert(1)</script>", "=1+1", "NA", "$東京$"]
    content = "y,<b>\n" + "".join(f"{k},{label}\n" for k, label in enumerate(labels))
    run(f"{FIT} --group <b> --keep-label NA", content)
    page = Page("out/report.html")
    assert not page.tags & {"script", "b"}
    assert set(labels) <= page.texts
    assert {f"<b> {label}" for label in labels} <= page.texts_in_figures()[0]
    with open("out/quantiles.csv", encoding="utf-8-sig", newline="") as file:
        written = {row["group"] for row in csv.DictReader(file)}
    assert written == {*labels, "'=1+1"} - {"=1+1"}


def test_no_field_of_a_table_is_a_formula(tmp_path):
    live = ["=a", "+a", "-1+1", "@a", "\t=a", " =a", "'a"]
    write_table(tmp_path / "t.csv", pd.DataFrame({"=h": [*live, "-1", "007"], "x": -1.5}))
    expected = ['"\'=h","x"', *(f'"\'{field}",-1.5' for field in live), '"-1",-1.5', '"007",-1.5']
    assert (tmp_path / "t.csv").read_text().splitlines() == expected


def test_nor_is_one_if_the_spreadsheet_splits_at_semicolons(tmp_path):
    write_table(tmp_path / "t.csv", pd.DataFrame({"x": 1, "g": ["a;=1;b", "a\n@b", "a;b-c"]}))
    assert pd.read_csv(tmp_path / "t.csv").g.tolist() == ["a;'=1;b", "a\n'@b", "a;b-c"]


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ("", SMALL, "required: command"),
        (f"{FIT} --grup gene", SMALL, "unrecognized arguments: --grup"),
        (f"{FIT} --group gene --group n", SMALL, "--group takes one column"),
        (f"{FIT} --group Y", SMALL, "--value and --group both name 'Y'"),
        (f"{FIT} --chains 0", SMALL, "--chains is 0"),
        (f"{FIT} --seed x", SMALL, "'x' is not a whole number"),
        (f"{FIT} --support 2,1", SMALL, "--support"),
        (f"{FIT} --encoding rot13", SMALL, "'rot13' is not an encoding"),
        (f"{FIT} --group gene --reference c", SMALL, "--reference is 'c'; give one of"),
        (f"{FIT} --out data.csv", SMALL, "cannot write in 'data.csv'"),
        (FIT.replace("data.csv", "."), SMALL, "Is a directory"),
        (f"{FIT} --out new/deep", "y\n1\nx\n", "line 3: 'x'"),
        (f"{FIT} --support positive", "y\n\n1\n-2\n", "line 4: 'y' is -2.0; that is outside"),
        (f"{FIT} --count n --drop-missing", "y,n\n1,\n2,0.5\n", "line 3: 'n' is 0.5"),
        (f"{FIT} --count n --by gene", "y,n,gene\n1,-1,a\n", "every level failed.*line 2"),
        (f"{FIT} --value n --support positive", SMALL, "--support is for one measurement"),
        (f"{FIT} --count n --group g", "y,n,g\n1,0,a\n2,1,b\n", "--count is 0 in every row"),
        pytest.param(
            f"{FIT} --group id", IDS, "--group is 'id', which differs in all 60", id="ids"
        ),
        pytest.param(f"{FIT} --by id", IDS, "--by is 'id', which differs in all 60", id="by ids"),
        (f"{FIT} --support positive", "y\n1\n<-2\n", "line 3: 'y' is "),
        (SURVIVAL, "t,e\n1,1\n-2,0\n", "line 3: 't' is -2.0"),
        (SURVIVAL, "t,e\n1,1\n2,2\n", "line 3: '2'.* neither 1 nor 0.*--event-is"),
        (SURVIVAL, "t,e\n1,1\n2,NA\n", "'e' has no value on line 3"),
        (f"{SURVIVAL} --event-is died", "t,e\n1,dead\n", "--event-is is 'died'.* only 'dead'"),
        (
            f"{SURVIVAL} --event-is a --censored-is b",
            "t,e\n1,a\n2,b\n3,c\n",
            "line 4: 'c'.* neither",
        ),
        (f"{SURVIVAL} --event-is a --censored-is A", "t,e\n1,a\n", "both name 'a'"),
        (f"{SURVIVAL} --censored-is=", "t,e\n1,1\n2,\n3,0\n", "line 4: '0'.* usually marks"),
        (f"{SURVIVAL} --cause c", "t,e,c\n1,0,\n2,1,\n", "line 3: 'c' is missing"),
        (f"{SURVIVAL} --cause c", "t,e,c\n1,1,CVD\n2,1,cvd\n", "--similar-labels"),
        (f"{SURVIVAL} --covariate x", "t,e,x\n1,1,3\n2,1,3\n", "column 'x' is the same in every"),
        (
            f"{SURVIVAL} --covariate x --factor f",
            "t,e,x,f\n1,1,3,a\n2,1,4,b\n",
            "column 'f' is collinear",
        ),
        (f"{SURVIVAL} --covariate x", "t,e,x\n1,1,a\n2,1,b\n", "categories as --factor"),
        (f"{SURVIVAL} --times 1,5", "t,e\n1,1\n2,0\n", "--times reaches 5.* ends at 2.*--horizon"),
        (f"{SURVIVAL} --horizon 1", "t,e\n1,1\n2,0\n", "--horizon is 1.0"),
        (f"{SURVIVAL} --upper u", "t,e,u\n1,1,2\n", "--upper shows which rows are events"),
        (TIMES, "t\n1\n", "--event is missing"),
        (f"{TIMES} --cause c", "t,c\n1,alive\n2,dead\n", "no 0 for a censored row.*--censored-is"),
        (f"{TIMES} --upper u", "t,u\n1,2\n3,2\n", "line 3: 'u' is 2.0; that is below --time"),
        (f"{TIMES} --upper u", "t,u,id\n1,2,a\n,,b\n", "neither end .* line 3"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(run, arguments, content, message):
    assert run(arguments, content) == 2
    assert re.match(f"bnpfast: error: .*{message}", run.err.splitlines()[-1])
    assert (run.out, os.listdir()) == ("", ["data.csv"])


def test_a_mistake_is_json_too(run):
    assert run(f"{FIT} --json") == 2
    message = run.err.split("error: ")[1].strip()
    assert json.loads(run.out) == {"status": "bad input", "error": message}


def test_without_the_extra_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert run(FIT, SMALL) == 1
    assert 'needs duckdb; install it, or run pip install ".[cli]" in a clone' in run.err


@pytest.mark.usefixtures("without_figures")
def test_earlier_results_go_only_when_asked_and_other_files_never(run, tmp_path):
    run(f"{FIT} --out . --group gene", SMALL)
    before = snapshot(tmp_path)
    assert run(f"{FIT} --out .") == 2
    assert "--overwrite" in run.err
    assert snapshot(tmp_path) == before
    assert run(f"{FIT} --out . --overwrite") == 3
    assert snapshot(tmp_path).keys() == before.keys() - {tmp_path / "comparisons.csv"}
    assert bnp.load("posterior.npz").groups == [0]
    assert run("fit density.csv --value x --out . --overwrite") == 2
    assert "would replace the input" in run.err


def test_overwriting_spares_every_file_that_no_run_wrote(run):
    fit = f"{FIT} --no-plots --overwrite"
    run(f"{fit} --by gene", SMALL)
    own = [Path("out/rows.csv"), Path("out/levels/a/note.txt"), Path("out/levels/a/rows.csv")]
    for path in own:
        path.write_text("mine")
    before = snapshot(Path("out"))
    for options, path in (("--rows", own[0]), ("--rows --by gene", own[2])):
        assert run(f"{fit} {options}") == 2
        assert f"would replace {str(path)!r}" in run.err
        assert "Fitting" not in run.err
        assert snapshot(Path("out")) == before
    assert run(f"{fit} --by gene") == 3
    assert snapshot(Path("out")).keys() == before.keys()
    assert run(fit) == 3
    assert set(Path("out/levels").rglob("*")) == {Path("out/levels/a"), *own[1:]}
    assert {path.read_text() for path in own} == {"mine"}


@pytest.mark.parametrize(
    ("fault", "code"),
    [(OSError(errno.ENOSPC, "No space"), 1), (MemoryError(), 1), (KeyboardInterrupt(), 130)],
)
@pytest.mark.parametrize("stage", ["writing", "moving"])
def test_a_failure_keeps_the_fit_and_the_earlier_results(run, monkeypatch, fault, code, stage):
    Path("out").mkdir()
    Path("out/density.csv").write_text("earlier")
    Path("out/result.json").write_text('{"bnpfast": 1, "files": ["density.csv", "result.json"]}')
    before, rename = snapshot(Path("out")), Path.rename

    def fail(*_):
        raise type(fault)(*fault.args)

    def fail_last(source, target):
        return fail() if source.match("new/result.json") else rename(source, target)

    patches = {"writing": (Report, "write", fail), "moving": (Path, "rename", fail_last)}
    monkeypatch.setattr(*patches[stage])
    assert run(f"{FIT} --overwrite --no-plots", SMALL) == code
    kept = Path("out/interrupted-1")
    assert run.err.endswith(f"; what was fitted is in {str(kept)!r}\n")
    assert_same_draws(bnp.load(kept / "posterior.npz"), short_fit([1.5, 2.5, 7, 9], [0] * 4))
    assert stage == "moving" or os.listdir(kept) == ["posterior.npz"]
    shutil.rmtree(kept)
    assert snapshot(Path("out")) == before


def test_a_level_whose_report_fails_keeps_its_fit(run, monkeypatch):
    write = Report.write

    def run_out_in_one_level(report, path):
        if path.parent.name == "a":
            raise MemoryError
        write(report, path)

    monkeypatch.setattr(Report, "write", run_out_in_one_level)
    for _ in range(2):
        assert run(f"{FIT} --by gene --no-plots --overwrite --json", SMALL) == 4
    level = json.loads(run.out)["levels"][1]
    assert (level["directory"], level["error"]) == ("levels/a", "there is not enough memory")
    assert sorted(os.listdir("out/levels/a")) == ["posterior.npz", "result.json"]


@pytest.mark.parametrize("command", [FIT, SURVIVAL.replace("--time t", "--time y")])
def test_every_group_is_in_the_table_of_comparisons(run, monkeypatch, command):
    monkeypatch.setattr("bnpfast.cli.analysis.MOST_PANELS", 2)
    content = "y,e,g\n" + "".join(f"{k + 1},1,{k % 5}\n" for k in range(10))
    assert run(f"{command} --group g --no-plots", content) == 3
    assert set(pd.read_csv("out/comparisons.csv")["group"]) == {1, 2, 3, 4}


@pytest.mark.parametrize(("option", "n_groups"), [("--group g", 2), ("", 1)])
def test_densities_on_different_scales_each_integrate_to_one(run, option, n_groups):
    y = np.random.default_rng(0).normal([5, 900], [0.2, 90], (100, 2)).ravel()
    run(f"{FIT} --no-plots {option}", pd.DataFrame({"y": y, "g": [*"ab"] * 100}).to_csv())
    tables = pd.read_csv("out/density.csv").groupby("group")
    areas = [trapezoid(table["mean"], table["x"]) for _, table in tables]
    assert areas == pytest.approx([1] * n_groups, abs=0.02)


def test_limits_are_fitted_as_censored(run):
    assert run(f"{FIT} --no-plots --support positive", "y\n<0.5\n1.25\n2.5\n>9\n") == 3
    y = bnp.Interval([-np.inf, 1.25, 2.5, 9], [0.5, 1.25, 2.5, np.inf])
    expected = short_fit(y, [0] * 4, model=bnp.Mixture(support="positive"))
    assert_same_draws(bnp.load("out/posterior.npz"), expected)


def test_a_code_for_missing_gets_a_note_with_the_options_that_drop_it(run):
    run(f"{FIT} --no-plots", "y\n" + "\n".join(map(str, [*range(20), -999, -999])))
    options = re.search(r"-999 is repeated.* pass\s(.*?)\.\n", run.out, re.DOTALL)[1]
    assert run(f"{FIT} --no-plots --overwrite {options}") == 3
    assert "Fitting 20 rows" in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_terminated_run_cleans_up(tmp_path):
    (tmp_path / "data.csv").write_text(SMALL)
    arguments = ["fit", tmp_path / "data.csv", "--value=y", "--warmup=1000000000", "--draws=1"]
    command = [sys.executable, "-m", "bnpfast", *arguments, "--out", tmp_path / "out"]
    with subprocess.Popen(command, cwd=CHECKOUT, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Fitting"))
        process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == "bnpfast: error: interrupted; nothing was written\n"
    assert (process.returncode, os.listdir(tmp_path)) == (130, ["data.csv"])


@pytest.mark.usefixtures("without_figures")
def test_a_failing_level_loses_no_other_and_changes_none(run):
    assert run(f"{FIT} --count n --by gene --json", SMALL + "4,-1,bad\n") == 4
    odd, plain, bad = json.loads(run.out)["levels"]
    assert (bad["status"], bad["directory"]) == ("failed", None)
    assert bad["error"].startswith("line 6: 'n' is -1")
    assert plain["directory"] == "levels/a"
    assert sorted(os.listdir("out/levels")) == [odd["directory"].removeprefix("levels/"), "a"]
    assert Page("out/report.html").links == [f"{x['directory']}/report.html" for x in (odd, plain)]
    assert run(f"{FIT} --count n --by gene --out alone", "y,n,gene\n1.5,1,a\n2.5,2,a\n") == 3
    assert_same_draws(*(bnp.load(f"{out}/levels/a/posterior.npz") for out in ("out", "alone")))


@pytest.mark.usefixtures("without_figures")
def test_an_interrupted_run_keeps_its_finished_levels_beside_earlier_results(run, monkeypatch):
    Path("out/interrupted-1").mkdir(parents=True)
    Path("out/levels.csv").write_text("earlier")
    Path("out/result.json").write_text('{"bnpfast": "0.1", "files": ["levels.csv", "result.json"]}')
    before, write = snapshot(Path("out")), Report.write

    def stop_in_the_second_level(report, path):
        if path.parent.name == "b":
            raise KeyboardInterrupt
        write(report, path)

    monkeypatch.setattr(Report, "write", stop_in_the_second_level)
    assert run(f"{FIT} --by g --overwrite", "y,g\n1,a\n2,a\n3,b\n4,b\n5,c\n") == 130
    assert re.search("1 of 3 levels are done; .* in 'out.+interrupted-2'", run.err)
    assert before.items() <= snapshot(Path("out")).items()
    kept = Path("out/interrupted-2")
    result = json.loads((kept / "result.json").read_text())
    assert result["status"] == "interrupted"
    assert [level["directory"] for level in result["levels"]] == ["levels/a", "levels/b", None]
    assert os.listdir(kept / "levels/b") == ["posterior.npz"]
    assert bnp.load(kept / "levels/a/posterior.npz").draws["sigma"].shape == (2, 20)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.usefixtures("without_figures")
def test_a_stream_that_is_full_or_closed_does_not_fail_the_run(run):
    with open("/dev/full", "w") as full, redirect_stdout(full):
        assert run(FIT, SMALL) == 3
    assert "cannot print: No space" in run.err
    with redirect_stdout(None), redirect_stderr(None):
        assert run(f"{FIT} --overwrite") == 3


def test_levels_get_safe_and_distinct_directories():
    levels = ["BRCA1", "..", ".", "/etc", "a/b", "a_b", "a\\b", "-", "NUL", "x", "X", "東", "京"]
    names = directory_names([*levels, "y" * 300, "y" * 301])
    assert (names[0], names[5]) == ("BRCA1", "a_b")
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"(?!NUL)\w[\w.-]{0,60}", name, re.ASCII) for name in names)


@pytest.mark.parametrize(
    ("codes", "option", "note"),
    [
        (["0", "1.0"], "", ""),
        (["No", "TRUE"], "", ""),
        (["1", "2"], "--event-is 2", "took '1' (7 rows) as censored"),
        (["1", "0"], "--event-is 0 --censored-is 1", ""),
        (["", "dead"], "--censored-is=", "took 'dead' (13 rows) as the event"),
    ],
)
def test_survival_results_are_the_librarys(run, codes, option, note):
    frame = LIVES.assign(e=np.take(codes, LIVES.e))
    command = f"{SURVIVAL} --group arm --entry s --no-plots {option}"
    assert run(command, frame.to_csv()) == 3
    expected = bnp.HazardMixture().fit(LIVES.t, LIVES.e, LIVES.arm, entry=LIVES.s, **SHORT_RUN)
    assert run.out == printed(expected)
    assert note in run.err if note else "took" not in run.err
    table = pd.read_csv("out/survival.csv").query("group == 'b'")[1:]
    assert table["time"].tolist() == table["time"].round(2).tolist()
    assert_allclose(table["mean"], expected.survival(table["time"]).mean[1])
    assert_allclose(pd.read_csv("out/medians.csv")["median"], expected.median().median)


@pytest.mark.usefixtures("without_figures")
def test_competing_causes_with_covariates_at_chosen_times(run):
    options = "--cause why --censored-is alive --group arm --covariate s --factor site --times 2,.5"
    assert run(f"{TIMES} {options}", LIVES.to_csv()) == 3
    given = {"cause": LIVES.why, "covariates": LIVES[["s", "site"]]}
    expected = bnp.HazardMixture().fit(LIVES.t, LIVES.e, LIVES.arm, **given, **SHORT_RUN)
    assert run.out.startswith(str(expected.summary(2)).partition("NOT CONVERGED")[0])
    found = pd.read_csv("out/incidence.csv").query("cause == 'relapse'")
    assert_allclose(found["mean"], expected.incidence([0.5, 2], "relapse").mean.ravel())
    found = pd.read_csv("out/coefficients.csv").query("cause == 'relapse'")
    assert found["term"].tolist() == ["s", "site[y]"]
    assert_allclose(found["hazard_ratio"], expected.coefficients("relapse").hazard_ratios.median)
    found = pd.read_csv("out/comparisons.csv", index_col="quantity")
    assert found.loc["survival difference", "time"].tolist() == [0.5, 2]
    ratio = expected.compare("b", "a").hazard_ratio(cause="death")
    assert_allclose(found.loc["average hazard ratio, death", "upper"], ratio.upper)
    assert {"Incidence", "Hazard ratios, death", "at 0.5"} <= Page("out/report.html").texts


def test_intervals_and_rounding_reach_the_fit(run):
    content = "t,u,why\n,2,x\n1,3,y\n2,2,x\n4,,\n3,Inf,\n"
    assert run(f"{TIMES} --upper u --cause why --no-plots", content) == 3
    time = bnp.Interval([0, 1, 2, 4, 3], [2, 3, 2, np.inf, np.inf])
    assert run.out == printed(bnp.HazardMixture().fit(time, cause=list("xyx--"), **SHORT_RUN))
    assert "Took an empty 't' as 0 on line 2." in run.err
    options = "--rounding down --sharing paper --horizon 9 --no-plots --overwrite"
    assert run(f"{SURVIVAL} {options}", "t,e\n1,1\n1,1\n2,1\n2,1\n3,0\n") == 3
    assert "rounded down to 1" in run.out
    saved = bnp.load("out/posterior.npz")
    assert (saved.model.z, saved.horizon) == (bnp.Beta(1.7, 1), 9)
