"""Files as people save them give the rows of a clean one, or a message that names the cause."""

import gzip
import io
import signal
import sys
import threading

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from bnpfast.cli.arguments import parse
from bnpfast.cli.mixture import MixtureAnalysis
from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.database import Database
from bnpfast.cli.reading.files import open_source
from bnpfast.cli.reading.rows import Wanted, read_rows

CLEAN = "site,y\nnorth,1.5\nGenève,-2.25\nnorth,1200.5\n"
ROWS = {"y": [1.5, -2.25, 1200.5], "site": ["north", "Genève", "north"]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BOTH = "--value y --group site"


@pytest.fixture
def read(tmp_path):
    def read(content, options=BOTH, name="data.csv"):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        parsed = parse(["fit", str(path), "--out", "unused", *options.split()])
        read.rows = rows = read_rows(parsed, MixtureAnalysis(parsed).wanted())
        read.lines, read.notes = rows.lines(slice(None)).tolist(), list(rows.notes)
        read.groups = rows.get("group")
        return {wanted.name: column.tolist() for wanted, column in rows.columns.items()}

    return read


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": 'site,y\nnorth,"1,5"\nGenève,"-2,25"\nnorth,"1200,5"\n',
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "full-width digits": CLEAN.replace("-2.25", "\uff0d\uff12\uff0e\uff12\uff15"),
    "exponent": CLEAN.replace("1200.5", "1.2005E+03"),
    "blank rows": CLEAN.replace("\n", "\n\n  \n,\n"),
    "title": "Weights, by site; 2020\n\n" + CLEAN,
    "padded title": "Weights;\n;\n" + EUROPEAN,
    "comments": "# exported\n# by hand\n" + CLEAN,
    "excel's hint": "sep=;\n" + EUROPEAN,
    "letter case": CLEAN.replace("site,y", "SITE,Y"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaces after quotes": CLEAN.replace("north", '"north" '),
    "spaces before quotes": 'y,site\n1.5, "north"\n-2.25,  "Genève"\n1200.5,  "north"\n',
    "write.table": '"site" "y"\n"1" "north" 1.5\n"2" "Genève" -2.25\n"3" "north" 1200.5\n',
    "write.table without row names": CLEAN.replace(",", " "),
    "write.table with tabs, and an empty last column": (
        'site\ty\tnote\n"1"\tnorth\t1.5\t\n"2"\tGenève\t-2.25\t\n"3"\tnorth\t1200.5\t\n'
    ),
    "quotes in a title": '"Weights" by site\n' + CLEAN,
    "one trailing delimiter": CLEAN.replace("1.5", "1.5,"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "unnamed first column": "".join(f"{k or ''},{x}\n" for k, x in enumerate(CLEAN.splitlines())),
    "decomposed accent": CLEAN.replace("è", "e\u0300"),
    "all of it": "\ufeffTitle\r\n\r\nSite;Y" + EUROPEAN[6:].replace("\n", "\r\n;\r\n"),
}


@pytest.mark.parametrize("kind", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_needs_no_option(read, kind):
    assert read(SAME_AS_CLEAN[kind]) == ROWS


@pytest.mark.parametrize(
    ("content", "message", "option"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8 text. Pass its --encoding", "--encoding cp1252"),
        (CLEAN.encode("utf-16"), "not UTF-8 text. Pass its --encoding", "--encoding utf-16"),
        (CLEAN.replace(",", ":"), "no column 'y'.* pass --delimiter", "--delimiter :"),
        (CLEAN + "Total,1199.75\n", "line 5 looks like a total.*--footer 1", "--footer 1"),
        (CLEAN + "Source,a survey\n", "line 5: 'a survey'.*--footer 1", "--footer 1"),
        (f"```csv\n{CLEAN}```\n", "no value on line 6.*--footer 1", "--footer 1"),
        ("site,y\n" + CLEAN, "line 2: 'y'", "--header-line 2"),
        (CLEAN + "north,?\n" * 2, "line 5: '.'.*See also line 6", "--missing ? --drop-missing"),
        (CLEAN + "NA,3\n", "'NA' on line 5; pass --missing 'NA'", "--missing NA --drop-missing"),
        (
            CLEAN.replace("site,y", "site,y,note"),
            "every row has fewer.*--short-rows",
            "--short-rows",
        ),
        ("site y\nA north 1.5\nB Genève -2.25\nC north 1200.5\n", "--row-names", "--row-names yes"),
        ("site,y\n1,north,1.5\n2,Genève,-2.25\n3,north,1200.5\n", "--row-names", "--row-names yes"),
        (
            "id,site,y\n7,north,1.5,\n8,Genève,-2.25,\n9,north,1200.5,\n",
            "one more field than the header's 3.*--row-names no",
            "--row-names no",
        ),
        (
            "site,y\nnorth,1.5\nGenève,-2.25\nSubtotal,-0.75\nnorth,1200.5\nSubtotal,1200.5\n",
            "totals on lines 4 and 6.*--totals drop",
            "--totals drop",
        ),
        (CLEAN + "north,\n", "'y' has no value on line 5.*--drop-missing", "--drop-missing"),
    ],
)
def test_a_message_names_the_option_that_settles_it(read, content, message, option):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, f"{BOTH} {option}") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("site,y\n\n", "a header but no complete row"),
        ("site,yy\na,1\n", "no column 'y'; the file has 'site' and 'yy'. Did you mean 'yy'"),
        ("y,site,y\n1,a,2\n", "columns 1 and 3 are each named 'y'"),
        ("site,y\na,1\nb,2,5\n", "more fields than the header's 2 on line 3"),
        ("site,y\na,1\nb,inf\n", "line 3: 'inf' in column 'y' is not a finite number"),
        ("site,y\na,1\nb,1e999\n", "line 3: '1e999'"),
        ("site,y\na,(1.5)\n", r"line 2: '\(1.5\)'.* may be negative"),
        ("site,y\na,1.5-\n", "may be negative"),
        ("site,y\na,1 2\n", "line 2: '1 2'"),
        ("site;y\na;1,5\nb;2,5\nc;3.5\n", "line 4: '3.5'.* not a number with a decimal comma"),
        ('site,y,note\na,1,"oops\nb,2,\nc,3,\n', "line 2 has a quote"),
        ('site,y,note\na,1,"oops\nb,2,\nc,3,"fine"\n', "line 2 has a quote"),
        ('Title\nsite,y\n"A" 1,1\n"A" 2,2\n', "line 3 has a quote"),
        ('site,y\na,1\n",2\n",3\n', "line 3 has a lone quote"),
        ('site,y,note\na,1,x\na,2,"\na,3,y\na,4,"\n', "line 3 has a lone quote"),
        ("site,y,note\na,200,\nb,1,500,\n", "more fields than the header's 3 on line 3"),
        ("site,y\na,1_2\n", "line 2: '1_2'"),
        (b"PK\x03\x04\x14\x00\xff\xfe\x80", "its --format if it is Parquet or a workbook"),
        ("y,site\n2.5,a,,,9\n3.5,b\n", "more fields than the header's 2 on line 2"),
        ("site  y    w\na     1    2\nbcd   2.5  3\n", "lined up with runs of spaces"),
        ("site,y\na,03.09.2021\n", "is a date or a time; give a column of numbers"),
        ("site,y\na,2021-09-03\n", "is a date or a time"),
        ("site,y\na,12:30\n", "is a date or a time"),
        ("site,y\na,12%\n", "is a percentage"),
        ('site,y\na,"$1,200"\n', "is an amount of money"),
        ("site,y\na,<LOD\n", "may be below a limit of detection"),
        ("site,y\na,<inf\n", "line 2: '<inf'"),
    ],
)
def test_a_fault_is_named_even_when_missing_values_may_be_dropped(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, f"{BOTH} --drop-missing")


@pytest.mark.parametrize(
    ("content", "y"),
    [
        ("x;y\n1,5;2,5\n3,5;4,5\n", [2.5, 4.5]),  # commas outnumber the semicolons
        ("x;y\na;1,234\nb;987\nc;1,5\n", [1.234, 987, 1.5]),
        ("x;y\na;1.234\nb;0,5\n", [1234, 0.5]),
        ("x;y\na;1.234\nb;0.125\n", [1.234, 0.125]),
        ("x;y\na;1.234\nb;1.234.567\n", [1234, 1234567]),
        ("x,y\na,1.234\nb,987\n", [1.234, 987]),
        ('x,y\na,"1,234"\nb,0.5\n', [1234, 0.5]),
        ("y\n1,5\n2\n", [1.5, 2]),
        pytest.param("x;y\n" + "a;1\n" * 6000 + "a;2,5\n", [1] * 6000 + [2.5], id="late"),
    ],
)
def test_the_decimal_mark_is_read_from_the_file(read, content, y):
    assert read(content, "--value y") == {"y": y}


@pytest.mark.parametrize(
    ("content", "with_point", "with_comma"),
    [
        ('x,y\na,"1,234"\nb,987\n', 1234, 1.234),
        ("x;y\na;1.234\nb;987\n", 1.234, 1234),
        ("x;y\na;1,234\nb;987\n", 1234, 1.234),
        ("x\ty\na\t1.234\nb\t987\n", 1.234, 1234),
        ("y\n1.234\n987\n", 1.234, 1234),
    ],
)
def test_a_number_that_reads_two_ways_is_not_guessed(read, content, with_point, with_comma):
    with pytest.raises(InputError, match=r"line 2: .* could have decimals or thousands.*--decimal"):
        read(content, "--value y")
    assert read(content, "--value y --decimal point") == {"y": [with_point, 987]}
    assert read(content, "--value y --decimal comma") == {"y": [with_comma, 987]}


def test_a_doubt_about_the_units_alone_is_a_note(read):
    assert read("x;y\na;1.234\nb;5.678\n", "--value y") == {"y": [1.234, 5.678]}
    assert "--decimal comma" in read.notes[0]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_those_of_an_editor(read, end):
    lines = ["Title", "", "site,y", '"two', "", 'lines",1', "", " ", "a,NA", ",2", "a,3", "a,nan"]
    content = end.join(lines)
    message = "'y' has no value on lines 9 and 12; column 'site' has no value on line 10"
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, f"{BOTH} --drop-missing")["y"] == [1, 3]
    assert read.lines == [4, 11]
    assert read.notes == ["Dropped 3 rows with a missing value: lines 9, 10 and 12."]


def test_random_layouts_keep_every_row_and_its_line(read):
    rng = np.random.default_rng(0)
    notes = ["", "x", '"a,b;c"', '"a\n\nb"', '"a\r\nb"', '"say ""hi"""', '5" pipe', "it's", "#"]
    for _ in range(30):
        d, ends = rng.choice(list(",;\t")), ["\n", "\r\n", "\r"][: rng.integers(1, 4)]
        text, lines = "", []
        for k in range(-1, 8):
            for blank in rng.choice(["", " ", d, d * 2], rng.integers(3)):
                text += blank + rng.choice(ends)
            lines.append(len(text.splitlines()) + 1)
            text += (f"y{d}note" if k < 0 else f"{k}{d}{rng.choice(notes)}") + rng.choice(ends)
        assert read(text, "--value y") == {"y": list(range(8))}, text
        assert read.lines == lines[1:], text


def test_a_row_that_lacks_a_field_is_a_note(read):
    assert read("y,note\n1,x\n2\n", "--value y") == {"y": [1, 2]}
    assert read.notes == ["Took the fields that are lacking on line 3 to be the last ones."]


def test_many_missing_values_are_counted(read):
    with pytest.raises(InputError, match=r"lines 2, 3, .* 11 and 1,990 more"):
        read("y\n" + '""\n' * 2000, "--value y")


def test_a_number_can_stand_for_missing(read):
    assert read("y\n1\n-999.0\n2\n", "--value y --missing=-999 --drop-missing") == {"y": [1, 2]}


def test_labels_stay_text(read):
    labels = ["007", "7", "NA", "null", "=1+1", "<b>", "'; DROP TABLE staged; --", "#1", "'a", "b'"]
    content = "site,y\n" + "".join(f"{label},1\n" for label in labels)
    assert read(content, f"{BOTH} --keep-label NA --keep-label null")["site"] == labels


def test_names_of_columns_stay_text(read):
    value, group = 'a"b', "');--$path"
    found = read(f'"a""b",{group}\n1,x\n', f"--value {value} --group {group}")
    assert found == {value: [1], group: ["x"]}


def test_an_exact_name_wins_over_another_case(read):
    assert read("Y,y\n1,2\n", "--value y") == {"y": [2]}


def test_labels_that_are_numbers_go_in_their_order(read):
    read("site,y\n10,1\n2,1\n-1,1\n")
    assert list(read.groups.cat.categories) == ["-1", "2", "10"]


def test_similar_labels_need_a_decision(read):
    content = "site,y\nNorth,1\nnorth,2\nnorth,4\n"
    with pytest.raises(InputError, match=r"both 'north' and 'North'.*--similar-labels"):
        read(content)
    assert read(content, f"{BOTH} --similar-labels merge")["site"] == ["north"] * 3
    assert read(content, f"{BOTH} --similar-labels keep")["site"] == ["North", "north", "north"]


def test_a_few_rows_may_add_up_by_chance(read):
    assert read("y\n1\n2\n3\n", "--value y") == {"y": [1, 2, 3]}
    with pytest.raises(InputError, match="line 32 looks like a total"):
        read("y\n" + "2\n" * 30 + "60\n", "--value y")


@pytest.mark.parametrize(
    ("content", "option"),
    [("y\n1 158.7\n2 183.6\n3 182\n", ""), ("y\n4 158.7\n7 183.6\n9 182\n", "--row-names yes")],
)
def test_a_rows_name_is_not_the_thousands_of_a_lone_column(read, content, option):
    assert read(content, f"--value y {option}") == {"y": [158.7, 183.6, 182]}


def test_quotes_are_read_alike_in_every_block(read, monkeypatch):
    monkeypatch.setattr("bnpfast.cli.reading.quotes._BLOCK", 50)
    content = "site,y\n" + "".join(f'"a,\nb",{k}\n' for k in range(300))
    assert read(content) == {"y": list(range(300)), "site": ["a,\nb"] * 300}
    assert read.lines == list(range(2, 602, 2))
    with pytest.raises(InputError, match="line 602 has a quote"):
        read(content + '"A" 1,5\n' + "a,1\n" * 100)


def test_limits_are_censored(read):
    read("y;site\n< 0,5;a\n2,5;a\n;a\n>100;a\n\u2264-1;a\n", f"{BOTH} --drop-missing")
    y = read.rows.interval("value")
    assert y.lower.tolist() == [-np.inf, 2.5, 100, -np.inf]
    assert y.upper.tolist() == [0.5, 2.5, np.inf, -1]
    with pytest.raises(InputError, match=r"line 2: '<5'.* only a lone --value"):
        read("y,w\n<5,1\n", "--value y --value w")


def test_any_number_of_columns_and_open_ones(tmp_path):
    (tmp_path / "d.csv").write_text("a,b,c,end\n1,x,2,Inf\n3,y,4,\n,y,5,6\n7,x,8,9\n")
    options = parse(["fit", str(tmp_path / "d.csv"), "--value=a", "--out=unused", "--drop-missing"])
    wanted = [Wanted("x", "c", "number"), Wanted("x", "a", "number"), Wanted("f", "b", "label")]
    rows = read_rows(options, [*wanted, Wanted("end", "end", "number", may_be_open=True)])
    assert rows.frame("x", "f").to_dict("list") == {"c": [2, 4, 8], "a": [1, 3, 7], "b": [*"xyx"]}
    assert_array_equal(rows.get("end"), [np.inf, np.nan, 9])


@pytest.mark.parametrize(
    ("name", "message"), [("d.csv.zip", "an archive; unpack it"), ("d.dta", "Stata's format")]
)
def test_a_format_that_is_not_read_is_named(read, name, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, name=name)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EUROPEAN.encode())))
    options = parse(["fit", "-", "--value=y", "--out=unused"])
    assert read_rows(options, MixtureAnalysis(options).wanted()).get("value").tolist() == ROWS["y"]


def test_a_workbook(read, tmp_path):
    frame = pd.DataFrame({**ROWS, "n": [7, "007", 1.125], "day": pd.Timestamp("2020-01-02")})
    with pd.ExcelWriter(tmp_path / "d.xlsx") as book:
        pd.DataFrame({"About": ["a survey"]}).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
        frame[["y"]].mul(2).to_excel(book, sheet_name="doubled")
    assert read(None, name="d.xlsx") == read(None, f"{BOTH} --decimal comma", "d.xlsx") == ROWS
    assert read.rows.where(np.arange(3)) == "rows 4, 5 and 6"
    assert read(None, "--value y --group n", "d.xlsx")["n"] == ["7", "007", "1.125"]
    assert read(None, "--value y --sheet doubled", "d.xlsx") == {"y": [3, -4.5, 2401]}
    with pytest.raises(InputError, match="which of the sheets 'data' and 'doubled'"):
        read(None, "--value y", "d.xlsx")
    with pytest.raises(InputError, match=r"row 4: '2020-01-02.* is a date"):
        read(None, "--value day", "d.xlsx")
    with pytest.raises(InputError, match="damaged or not a workbook"):
        read(CLEAN, name="text.xlsx")


def test_only_a_workbooks_text_can_read_two_ways(read, tmp_path):
    frame = pd.DataFrame({"y": [987, 1.012], "text": [987, "1.012"], "comma": ["987", "1,5"]})
    frame.to_excel(tmp_path / "d.xlsx")
    assert read(None, "--value y", "d.xlsx") == {"y": [987, 1.012]}
    assert read(None, "--value comma", "d.xlsx") == {"comma": [987, 1.5]}
    with pytest.raises(InputError, match=r"row 3: .* decimals or thousands"):
        read(None, "--value text", "d.xlsx")


def test_parquets_labels_are_as_they_were_saved(read, tmp_path):
    noons = pd.date_range("2020-01-01 12:00", periods=2, tz="Asia/Tokyo")
    months = pd.period_range("2020-01", periods=2, freq="M")
    pd.DataFrame({"y": [1, 2], "noon": noons, "month": months}).to_parquet(tmp_path / "d.pq")
    found = read(None, "--value y --group noon --by month", "d.pq")
    assert found == {"y": [1, 2], "noon": list(map(str, noons)), "month": ["2020-01", "2020-02"]}
    with pytest.raises(InputError, match="'2020-01' in column 'month' is a date"):
        read(None, "--value month", "d.pq")
    query = "FROM (VALUES (1, 0.5::DOUBLE), (2, 'NaN'::DOUBLE)) AS t(y, site)"
    duckdb.sql(query).write_parquet(str(tmp_path / "d.pq"))
    with pytest.raises(InputError, match="'site' has no value on row 2"):
        read(None, name="d.pq")


def test_gzip(read):
    assert read(gzip.compress(EUROPEAN.encode()), name="data.csv.gz") == ROWS
    with pytest.raises(InputError, match="cut short or not gzip"):
        read(gzip.compress(CLEAN.encode())[:-9], name="data.csv.gz")


def test_parquet_has_the_numbers_that_csv_would(read, tmp_path):
    frame = pd.DataFrame({"Y": np.float32([0.1, 2.7, np.nan]), "n": [1, 2, 3], "site": [10, 2, 2]})
    duckdb.from_df(frame).write_parquet(str(tmp_path / "data.PARQUET"))
    with pytest.raises(InputError, match="'Y' has no value on row 3"):
        read(None, name="data.PARQUET")
    found = read(None, f"{BOTH} --count n --drop-missing", name="data.PARQUET")
    assert found == {"y": [0.1, 2.7], "n": [1, 2], "site": ["10", "2"]}


@pytest.mark.parametrize("option", ["", "--decimal comma"])
def test_no_decimal_mark_applies_to_parquets_own_numbers(read, tmp_path, option):
    query = "SELECT 1.125::FLOAT AS a, 987::DECIMAL(9, 3) AS b, '1,5' AS c"
    duckdb.sql(query).write_parquet(str(tmp_path / "data.pq"))
    found = read(None, f"--value a --value b --value c {option}", "data.pq")
    assert found == {"a": [1.125], "b": [987], "c": [1.5]}


def test_parquets_names_may_differ_only_in_case(read, tmp_path):
    frame = pd.DataFrame({"Y": [1], "nested": [{"y": 2, "list": [3]}], "y": [4]})
    frame.to_parquet(tmp_path / "data.pq")
    assert read(None, "--value y --value Y", "data.pq") == {"y": [4], "Y": [1]}


def test_the_format_can_be_given(read):
    with pytest.raises(InputError, match=r"not Parquet.*--format csv"):
        read(CLEAN, name="data.parquet")
    assert read(CLEAN, f"{BOTH} --format csv", name="data.parquet") == ROWS


@pytest.mark.parametrize("name", ["d*.pq", "d?ta.pq", "d[a]ta.pq", "it's y=2 $x.pq"])
def test_a_path_is_not_a_pattern(read, tmp_path, name):
    duckdb.sql("SELECT 9 AS y").write_parquet(str(tmp_path / "data.pq"))
    with pytest.raises(InputError, match="No such file"):
        read(None, "--value y", name)
    duckdb.sql("SELECT 1 AS y").write_parquet(str(tmp_path / "wanted"))
    assert read((tmp_path / "wanted").read_bytes(), "--value y", name) == {"y": [1]}


def test_ctrl_c_during_a_query_is_a_keyboard_interrupt(tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN, "utf-8")
    options = parse(["fit", str(tmp_path / "data.csv"), "--value=y", "--out=unused"])

    def interrupt_a_query():
        with open_source(options, ["y"]) as source:
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
            source.database.run("SELECT sum(range) FROM range(100_000_000_000)").fetchall()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    with pytest.raises(KeyboardInterrupt):
        interrupt_a_query()
    signal.signal(signal.SIGINT, previous)


def test_duckdb_fetches_no_extension(tmp_path):
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert Database(tmp_path).run(query).fetchall() == [("false",), ("false",)]
