"""Tables as people type them: with units, lined up, wide, and with words for gaps."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT

import cenote as package

FAULTS = ROOT / "tests/faults/typed_tables"
BIND = ["--bind", "y=time,setting=workload"]
QUICK = ["--draws", 20, "--chains", 1, "--warmup", 20]
MEAN = "data y\na ~ normal(0, 1)\ny ~ normal(a, 1)"
LEVELS = "factor g\ndata y\nm[g] ~ normal(0, 100)\ny ~ normal(m[g], 0.01)"
BLOCK = """columns x[option]
data y
b[option] ~ normal(0, 100)
y ~ normal(sum(option, b[option] * x[option]), 0.01)"""
TALL = pd.read_csv(FAULTS / "none.csv").drop(columns="level")


def observed(cenote, *words):
    cenote("fit", cenote.write("m.pool", MEAN), *words, *QUICK)
    with xr.open_dataset(cenote.folder / "fit.nc", group="observed_data", engine="h5netcdf") as it:
        return it["y"].to_numpy()


def assert_fits_as(cenote, clean, *words):
    expected = cenote.fit(
        "multiplicative", cenote.write("clean.csv", clean.to_csv()), *BIND, *QUICK
    )
    pd.testing.assert_frame_equal(cenote.fit("multiplicative", *words, *BIND, *QUICK), expected)


def test_milliseconds_are_read_in_seconds_and_it_is_said(cenote):
    words = FAULTS / "units.csv", "--bind", "y=time"
    np.testing.assert_allclose(observed(cenote, *words), TALL.time / 1000, rtol=1e-15)
    assert "'1187.5 ms' is read as 1.1875" in cenote("check", "m.pool", *words).stderr


AMOUNTS = [
    {"900 ns": 9e-7, "2.5ms": 2.5e-3, "3 µs": 3e-6, "1e3 us": 1e-3, "1,187.5\u00a0ms": 1.1875}
    | {"0": 0, "1 s": 1, "1.5 min": 90, "2 Hours": 7200, "12 ns/op": 12e-9, "-4 ms": -4e-3},
    {"2m3.5s": 123.5, "1h 30m": 5400, "1:02:03.25": 3723.25, "1 days 00:00:01.5": 86401.5},
    {"512 B": 512, "1.5 kB": 1500, "4KiB": 4096, "2 MB": 2e6, "0.5 GiB": 2**29},
]


@pytest.mark.parametrize("marks", [".,", ",."], ids=["point", "comma"])
@pytest.mark.parametrize("amounts", AMOUNTS, ids=["times", "parts", "sizes"])
def test_units_mix_in_one_column_in_either_dialect(cenote, amounts, marks):
    rows = "".join(f"u;{cell}\n" for cell in amounts).translate(str.maketrans(".,", marks))
    found = observed(cenote, cenote.write("t.csv", "g;y\n" + rows))
    np.testing.assert_allclose(found, list(amounts.values()), rtol=1e-15)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2 ms", "3"], "line 3, column 'y': '3' has no unit, unlike '2 ms'"),
        (["2", "3", "4 s"], "line 2, column 'y': '2' has no unit, unlike '4 s'"),
        (["2 ms", "3 MB"], "'3 MB' is another kind of amount than '2 ms'"),
        (["2 m", "3 m"], "'m' is no unit that is read"),
        (["2 MB", "3 Mb"], "'Mb' is no unit that is read"),
        (["1,187 ms", "2 ms"], "may be 1187 or 1.187"),
        (["2 ms", "5 ms 1 ms"], "'5 ms 1 ms' is not a finite number"),
        (["2 ms", "5s 1m 2ms"], "'5s 1m 2ms' is not a finite number"),
        (["2 ms", "1:75:00"], "'1:75:00' is not a finite number"),
        (["2 ms", "1:05:99"], "'1:05:99' is not a finite number"),
        (["2 ms", "timeout"], "'timeout' is not a finite number"),
    ],
)
def test_a_unit_that_is_unclear_is_named(cenote, cells, message):
    table = cenote.write("t.csv", "g;y\n" + "".join(f"u;{cell}\n" for cell in cells))
    assert message in cenote.error("check", cenote.write("m.pool", MEAN), table)


def test_stacked_files_agree_in_having_units(cenote):
    first = cenote.write("a.csv", "y\n2 ms\nNA")
    both = observed(cenote, first, cenote.write("b.csv", "y\n3 s"), "--drop-missing")
    assert list(both) == [0.002, 3]
    bare = cenote.write("c.csv", "y\n3")
    assert "c.csv, line 2" in cenote.error("check", "m.pool", first, bare, "--drop-missing")


def test_a_block_takes_units_for_amounts_on_request(cenote):
    table = "wait,y\n500 ms,1\n1 s,2\n1 min,120\n"
    words = cenote.write("m.pool", BLOCK), cenote.write("t.csv", table)
    assert "add --numeric wait" in cenote("check", *words).stderr
    assert list(cenote.fit(*words).index) == ["b[wait=1 s]", "b[wait=500 ms]"]
    assert cenote.fit(*words, "--numeric", "wait")["mean"]["b[wait]"] == pytest.approx(2, abs=1e-3)


def test_new_rows_may_have_no_unit_where_the_fit_had_none(cenote):
    cenote.fit_text(BLOCK, "wait,y\n500,1\n1000,2")
    message = cenote.error("predict", "fit.nc", cenote.write("new.csv", "wait\n750 ms"))
    assert "'750 ms' has a unit, but the fit's numbers had none" in message


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("g,y,unit\na,900,ns\nb,2.5,ms", "this row has 'ms' and the first has 'ns'"),
        ("g,y,scale\na,900,ns\nb,2.5,ms", "this row has 'ms' and the first has 'ns'"),
        ("g,y\n1 s,1\n1000 ms,2", "are the same amount"),
        ("g,y\nNA,1\nEU,2", "'NA' is taken as a label"),
        ("g,y\nnull,1\nEU,2", "'null' is taken as a label"),
    ],
)
def test_what_may_be_a_unit_or_a_gap_is_said(cenote, table, warning):
    words = cenote.write("m.pool", LEVELS), cenote.write("t.csv", table)
    assert warning in cenote("check", *words).stderr


def test_the_advice_for_aligned_text_works(cenote):
    file = FAULTS / "aligned.txt"
    assert "add --separator ' '" in cenote.error("check", "multiplicative", file, *BIND)
    clean = TALL.assign(workload=TALL.workload.str.replace(" ", "_"))
    assert_fits_as(cenote, clean, file, "--separator", " ")


def with_rule(text):
    return re.sub("\n", "\n" + "-" * text.index("\n") + "\n", text, count=1)


LINED_UP = {
    "spaces in labels": TALL.to_string(index=False),
    "index and CRLF": TALL.to_string().replace("\n", "\r\n"),
    "rule": with_rule(TALL.to_string(index=False)),
    "quotes": TALL.to_csv(index=False, sep=" ").replace(",", " ").replace(" 1 ", "   1 \t"),
}


@pytest.mark.parametrize("form", LINED_UP)
def test_aligned_text_of_other_kinds(cenote, form):
    assert_fits_as(cenote, TALL, cenote.write("t.txt", LINED_UP[form]), "--separator", " ")


@pytest.mark.parametrize("text", ["a b y\n1 2 3\n1  5\n", "a   b   y\n1   2   3\n1       5\n"])
def test_an_empty_cell_between_spaces_shifts_no_other(cenote, text):
    assert list(observed(cenote, cenote.write("t.txt", text), "--separator", " ")) == [3, 5]


@pytest.mark.parametrize(
    "text",
    [
        "g    y\na    1.5 ms\nbb   2.5 s",
        "     y g\n1.5 ms a\n2.5  s b",
        "work load  y       g\n7          0.0015  a\n8          2.5     bb",
        "   g       y  peak (MB)\n0  a  0.0015          1\n1  b     2.5          2",
        "work load peak (MB)      y\n        a         1 0.0015\n       bb         2    2.5",
        "g    y\na    0,0015\nbb   2,5",
        "g\t\ty\na\t\t0.0015\nbbbbbbbbbb\t2.5",
    ],
    ids=["units", "units first", "name of two words", "index", "flush right", "commas", "tabs"],
)
def test_the_advice_for_other_aligned_text_works(cenote, text):
    file = cenote.write("t.txt", text)
    assert "add --separator ' '" in cenote.error("check", cenote.write("m.pool", MEAN), file)
    assert list(observed(cenote, file, "--separator", " ")) == [0.0015, 2.5]


def test_columns_that_are_not_lined_up_are_not_fused(cenote):
    table = cenote.write("t.txt", "a b    y\n11 2   1\n1 22   2\n3      3")
    words = "check", cenote.write("m.pool", BLOCK), table, "--separator", " "
    assert "line 4: this row has 2 cells" in cenote.error(*words)


def test_a_markdown_table_is_read_with_its_separator(cenote):
    text = "| g | y |\n|---|--:|\n| a | 2 ms |\n| b | 3 s |\n"
    assert list(observed(cenote, cenote.write("t.md", text), "--separator", "|")) == [0.002, 3]


def test_the_advice_for_a_wide_table_works(cenote):
    file = FAULTS / "wide.csv"
    advice = cenote.error("check", "multiplicative", file, *BIND).rpartition(", add ")[2]
    assert advice == "--melt 'backup job,north office,video call' --into workload,time\n"
    tall = pd.read_csv(file).melt(["cache", "threads", "preset"], None, "workload", "time")
    assert_fits_as(cenote, tall, file, *shlex.split(advice))


def test_melting_takes_patterns_units_and_gaps(cenote):
    table = cenote.write("t.csv", "n,t_a,t_b\n1,2 ms,4 s\n2,3 ms,")
    assert list(observed(cenote, table, "--melt", "t_*", "--drop-missing")) == [0.002, 0.003, 4]
    words = "check", "m.pool", table, "--melt", "t_*"
    assert "under 't_b', line 3, column 'y': the cell is empty" in cenote.error(*words)
    assert "has a column 'n' already" in cenote.error(*words, "--into", "n,y")
    assert "--into names two new columns" in cenote.error(*words, "--into", "y")
    cenote.write("t.csv", "t_a (ms),t_b,t_c (s)\n1,2,3")
    assert "'t_a (ms)' and 't_c (s)' seem to name different units" in cenote(*words).stderr
    cenote.write("t.csv", "t_a,t_b\n1 ms,2")
    assert "under 't_b', line 2, column 'y': '2' has no unit" in cenote.error(*words)
    assert "--categorical" not in cenote.error(*words)


def test_a_summary_is_not_advised_for_melting(cenote):
    table = cenote.write("t.csv", "a,b,Mean\n9.1,3.1,6.1\n2.5,4.5,3.5")
    assert "--melt a,b --into" in cenote.error("check", cenote.write("m.pool", LEVELS), table)


def test_labels_that_only_look_like_units(cenote):
    table = cenote.write("t.csv", "g,y\ns,1\nd,2")
    assert "warning" not in cenote("check", cenote.write("m.pool", LEVELS), table).stderr
    table = cenote.write("t.csv", "cache,y\n0,1\n1,2\n4 KiB,3")
    assert "--categorical cache" in cenote.error("check", cenote.write("m.pool", BLOCK), table)


def test_python_melts_and_reads_durations():
    wide = pd.DataFrame({"n": [1, 2], "a": [1.0, 1.0], "b": [3.0, 3.0]})
    table = package.Table(wide, melt=["a", "b"], into=["g", "y"])
    predicted = package.Model(LEVELS).fit(table, seed=1).predict(table)
    assert predicted[["n", "g"]].to_numpy().tolist() == [[1, "a"], [2, "a"], [1, "b"], [2, "b"]]
    assert list(predicted["mean"]) == pytest.approx([1, 1, 3, 3], abs=0.01)
    waits = pd.DataFrame({"wait": pd.to_timedelta([500, 90_000], unit="ms"), "y": [1, 180]})
    with pytest.warns(package.CenoteNote, match="read in seconds"):
        fit = package.Model(BLOCK).fit(package.Table(waits, numeric="wait"), seed=1)
    assert list(fit.summary()["mean"]) == pytest.approx([2], abs=1e-3)


def test_none_among_numbers_may_be_a_label(cenote):
    words = "multiplicative", FAULTS / "none.csv", *BIND
    message = cenote.error("check", *words)
    assert "--drop-missing" in message
    assert "--categorical level" in message
    assert "'level=None'" in cenote("check", *words, "--categorical", "level").stderr


def test_rs_bare_na_is_a_gap(cenote):
    words = cenote.write("m.pool", LEVELS), FAULTS / "r-na.csv", "--bind", "g=host,y=time"
    assert "line 4, column 'host': 'NA' has no quotes" in cenote("check", *words).stderr
    means = cenote.fit(*words, "--drop-missing")["mean"]
    assert means.to_dict() == pytest.approx({"m[east]": 1, "m[west]": 2}, abs=0.01)
    assert len(cenote.table("predict", "fit.nc", words[1], "--drop-missing")) == 4


def test_a_quoted_na_is_a_label_beside_a_bare_one(cenote):
    files = cenote.write("a.csv", '"g";"y"\n"NA";1,5\nNA;9'), cenote.write("b.csv", "g,y\nEU,2")
    means = cenote.fit(cenote.write("m.pool", LEVELS), *files, "--drop-missing")["mean"]
    assert means.to_dict() == pytest.approx({"m[EU]": 2, "m[NA]": 1.5}, abs=0.01)
