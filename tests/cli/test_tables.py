"""Tables as people save them, with gaps, in parts, and from benchmarks."""

import bz2
import gzip
import json
import lzma
import os
import pty
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import BINARY, ENCODER

BIND = ENCODER[1:]
QUICK = ["--draws", 30, "--chains", 1, "--warmup", 30]
REGRESSION = """columns x[option]
data y
a ~ normal(0, 100)
b[option] ~ normal(0, 100)
y ~ normal(a + sum(option, b[option] * x[option]), 0.01)"""


def encoder():
    frame = pd.read_csv(ENCODER[0])
    return frame.assign(time=(frame.time * 1000).round(2))


def csv(frame, **options):
    return frame.to_csv(**{"index": False, **options})


def in_words(frame, yes, no):
    return frame.assign(logging=np.where(frame.logging, yes, no))


FORMS = {
    "german": lambda it: csv(
        it.assign(time=[f"{t:_.2f}".replace(".", ",").replace("_", ".") for t in it.time]), sep=";"
    ).encode(),
    "thousands": lambda it: csv(it.assign(time=[f"{t:,.2f}" for t in it.time])).encode(),
    "utf-16": lambda it: csv(it, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "bom": lambda it: csv(it, quoting=1).encode("utf-8-sig"),
    "windows-1252": lambda it: ("Durée\n\n" + csv(it)).encode("cp1252"),
    "index": lambda it: csv(it, index=True).encode(),
    "index twice": lambda it: csv(it.reset_index(names="Unnamed: 0"), index=True).encode(),
    "case": lambda it: csv(it.rename(columns={"time": "TIME", "workload": "Workload"})).encode(),
    "yes": lambda it: csv(in_words(it, "Yes", "no")).encode(),
    "on": lambda it: csv(in_words(it, "on", "OFF")).encode(),
    "gzip": lambda it: gzip.compress(csv(it).encode()),
    "blanks": lambda it: csv(it).replace(",", " , ").replace("\n", ",,\n,,\n").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_fits_and_predicts_as_the_clean_file(cenote, form):
    def results(name):
        summary = cenote.fit("partial_pooling", name, *BIND, *QUICK)
        return summary, cenote.table("predict", "fit.nc", name)[["mean", "q95"]]

    (cenote.folder / "other.csv").write_bytes(FORMS[form](encoder()))
    clean = results(cenote.write("clean.csv", csv(encoder())))
    for expected, found in zip(clean, results("other.csv"), strict=True):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_the_standard_input_and_the_locale_change_nothing(cenote):
    words = [*BIND, *QUICK, "--seed", 1, "--format", "csv"]
    clean = cenote("fit", "no_pooling", ENCODER[0], *words).stdout
    german = {**os.environ, "LC_ALL": "de_DE.UTF-8"}
    assert (
        cenote("fit", "no_pooling", "-", *words, input=ENCODER[0].read_text(), env=german).stdout
        == clean
    )


def test_a_gzip_that_is_cut_short_is_refused(cenote):
    (cenote.folder / "t.gz").write_bytes(gzip.compress(ENCODER[0].read_bytes())[:-20])
    assert "cut short" in cenote.error("check", "no_pooling", "t.gz", *BIND)


PRESETS = "preset,a,y\nfast,0,1\nslow,0,4\nNA,0,11\nfast,1,3\nslow,1,6\nNA,1,13\n"


def test_a_text_column_gives_indicators(cenote):
    means = cenote.fit_text(REGRESSION, PRESETS)["mean"]
    assert means.to_dict() == pytest.approx(
        {"a": 11, "b[preset=fast]": -10, "b[preset=slow]": -7, "b[a]": 2}, abs=0.01
    )
    assert list(cenote.predict("a,preset\n1,slow\n0,NA")["mean"]) == pytest.approx(
        [6, 11], abs=0.01
    )
    message = cenote.error("predict", "fit.nc", cenote.write("new.csv", "a,preset\n1,fast\n1,slw"))
    assert "line 3, column 'preset': the fit has never seen 'slw'; did you mean 'slow'?" in message
    assert "no column 'preset'" in cenote.error(
        "predict", "fit.nc", cenote.write("new.csv", "a\n1")
    )
    rows = cenote.write("rows.csv", "a\n0")
    ratio = cenote.table("contrast", "fit.nc", rows, "--from", "preset=fast", "--to", "preset=slow")
    assert ratio["ratio"][0] == pytest.approx(4, rel=0.01)
    assert list(cenote.table("best", "fit.nc", "data.csv", "--minimize", "-n", 1).y) == [1]
    assert list(cenote.table("simulate", "fit.nc").y) == pytest.approx(
        [1, 4, 11, 3, 6, 13], abs=0.1
    )


def test_numbers_are_labels_only_on_request(cenote):
    table = "threads,y\n1,1\n2,5\n87,2\nauto,3\n"
    words = [cenote.write("m.pool", REGRESSION), cenote.write("t.csv", table)]
    assert "--categorical threads" in cenote.error("check", *words)
    means = cenote.fit(*words, "--categorical", "threads")["mean"]
    assert list(means[["b[threads=2]", "b[threads=87]", "b[threads=auto]"]]) == pytest.approx(
        [4, 1, 2], abs=0.01
    )


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        (["cctv", "CCTV"], "'cctv' and 'CCTV' differ only in letter case"),
        (["a", '"a "'], "'a ' and 'a' differ only"),
        (["a", "a "], "with padding and without"),
        (["a", "Total"], "may be a summary"),
        (["École", "école"], "differ only in letter case"),
        (["1", "87"], None),
    ],
)
def test_labels_that_look_like_slips_get_a_warning(cenote, labels, warning):
    table = f"setting,a,y\n{labels[0]},0,1\n{labels[0]},1,2\n{labels[1]},0,3"
    notes = cenote("check", "multiplicative", cenote.write("t.csv", table)).stderr
    assert warning in notes if warning else "warning" not in notes


GAPS = """setting,a,b,note,y
u,0,1,,1
u,1,0,x,2
u,1,1,x,4
u,1,,x,3
gone,0,1,x,NaN
,1,0,x,7
u,0,0,x,inf
"""


def test_missing_values_are_named_dropped_or_filled(cenote):
    words = ["multiplicative", cenote.write("t.csv", GAPS), "--ignore", "note", *QUICK]
    assert "t.csv, line 7, column 'setting': the cell is empty" in cenote.error("fit", *words)
    lines = GAPS.splitlines(keepends=True)
    for flags, clean, count in [
        (["--drop-missing"], lines[:4], "dropped 4 of 7 rows"),
        (["--drop-missing", "--fill-missing", 0], [*lines[:4], "u,1,0,x,3"], "dropped 3 of 7 rows"),
    ]:
        assert count in cenote("fit", *words, *flags, "--quiet").stderr
        expected = cenote.fit(words[0], cenote.write("clean.csv", "".join(clean)), *words[2:])
        pd.testing.assert_frame_equal(cenote.fit(*words, *flags), expected)
    # A prediction needs no response.
    predicted = cenote.table("predict", "fit.nc", "t.csv", "--drop-missing")
    assert list(predicted.setting) == ["u", "u", "u", "gone", "u"]


def test_other_commands_drop_missing_rows_too(cenote):
    frame = encoder()
    cenote.write("clean.csv", csv(frame.drop(5)))
    cenote.write(
        "gaps.csv", csv(frame.assign(denoise=frame.denoise.astype("Int64").mask(frame.index == 5)))
    )
    for before, after in [
        (["evaluate", "no_pooling"], [*BIND, *QUICK, "--alpha", 2, "--repetitions", 1]),
        (["sensitivity", "no_pooling"], [*BIND, *QUICK]),
        (["fourier"], ["--target", "time", "--ignore", "workload"]),
    ]:
        assert "line 7, column 'denoise'" in cenote.error(*before, "gaps.csv", *after)
        found = cenote.table(*before, "gaps.csv", *after, "--drop-missing")
        pd.testing.assert_frame_equal(found, cenote.table(*before, "clean.csv", *after))


RUNS = "config_id,y\n7,1\n8,3\n9,6\n7,1\n"
CONFIGS = "a,b,config_id\n0,1,9\n0,0,7\n1,0,8\n"


def test_a_join_matches_keys_and_reports_the_rest(cenote):
    def words(runs, configs):
        tables = cenote.write("runs.csv", runs), "--join", cenote.write("configs.csv", configs)
        return [cenote.write("m.pool", REGRESSION), *tables, "--on", "config_id"]

    assert "add --ignore config_id" in cenote("check", *words(RUNS, CONFIGS)).stderr
    means = cenote.fit(*words(RUNS, CONFIGS), "--ignore", "config_id")["mean"]
    assert list(means) == pytest.approx([1, 2, 5], abs=0.01)
    for runs, configs, message in [
        (RUNS + "6,1", CONFIGS, "runs.csv, line 6: config_id '6' is not in configs.csv"),
        (RUNS, CONFIGS + "1,1,8", "line 5: config_id '8' is repeated from configs.csv, line 4"),
        (
            RUNS,
            CONFIGS.replace("1,0,8", ",0,8"),
            "configs.csv, line 4, column 'a': the cell is empty",
        ),
        (RUNS, CONFIGS.replace("a,", "y,"), "rename the column"),
    ]:
        assert message in cenote.error("check", *words(runs, configs))
    notes = cenote("check", *words(RUNS + "6,1", CONFIGS + "1,1,5"), "--drop-missing").stderr
    assert "1 of 5 rows are unmatched" in notes
    assert "1 of the 4 rows of configs.csv match no row" in notes


def test_lrzip_is_read_as_it_was_published(cenote, shared):
    folder = shared / "data/as-published/lrzip"
    words = [
        folder / "measurements.csv",
        "--join",
        folder / "sample.csv",
        "--on",
        "config_id",
        *BIND,
    ]
    advice = next(
        line
        for line in cenote("check", "no_pooling", *words).stderr.splitlines()
        if "add --ignore" in line
    )
    ignored = advice.split()[-1].split(",")
    assert set(ignored) == {
        "config_id",
        "kernel-time",
        "user-time",
        "max-resident-set-size",
    }
    merged = (
        pd.read_csv(words[0]).merge(pd.read_csv(words[2]), on="config_id").drop(columns=ignored)
    )
    expected = cenote.fit("no_pooling", cenote.write("t.csv", csv(merged)), *BIND, *QUICK)
    found = cenote.fit("no_pooling", *words, "--ignore", ",".join(ignored), *QUICK)
    pd.testing.assert_frame_equal(found, expected)


def test_files_stack_and_a_version_may_lack_an_option(cenote):
    files = (
        cenote.write("old.csv", "a,y\n0,1\n1,3.5"),
        cenote.write("new.csv", "Y;b;a\n6,0;1;0\n1;0;0"),
    )
    model = cenote.write("m.pool", REGRESSION)
    assert "old.csv, line 2, column 'b'" in cenote.error("fit", model, *files)
    means = cenote.fit(model, *files, "--fill-missing", 0)["mean"]
    assert means.to_dict() == pytest.approx({"a": 1, "b[a]": 2.5, "b[b]": 5}, abs=0.01)
    by_file = cenote.fit(
        "no_pooling", *files, "--fill-missing", 0, "--bind", "setting=file", *QUICK
    )
    assert {"alpha[old.csv]", "alpha[new.csv]"} <= set(by_file.index)
    assert "named twice" in cenote.error("fit", model, files[0], f"./{files[0]}")


def test_hyperfine_gives_a_row_a_run_and_no_failed_time(cenote):
    results = [
        {
            "command": f"xz -{level} {preset}",
            "mean": 9,
            "user": 9,
            "times": [time, 99, time, 99],
            "exit_codes": [0, 1, 0, None],
            "memory_usage_byte": [1, 2, 3, 4],
            "parameters": {"level": level, "preset": preset},
        }
        for level, preset, time in [("1", "fast", 1), ("2", "fast", 3), ("1", "slow", 6)]
    ]
    words = [
        cenote.write("m.pool", REGRESSION),
        cenote.write("h.json", json.dumps({"results": results})),
        "--bind",
        "y=time",
    ]
    assert "6 of 12 runs failed" in cenote("check", *words).stderr
    assert cenote.fit(*words)["mean"].to_dict() == pytest.approx(
        {"a": -1, "b[level]": 2, "b[preset=slow]": 5}, abs=0.01
    )
    assert cenote.error("fit", *words[:2]).endswith("--bind y=time\n")
    cenote.write("h.json", '{"results": [{"command": "false", "times": [1], "exit_codes": [1]}]}')
    assert "every run failed" in cenote.error("fit", *words)
    cenote.write("h.json", '{"results": [{"command": "cut sho')
    assert "is not the JSON of hyperfine" in cenote.error("fit", *words)


def test_google_benchmark_gives_its_arguments_and_seconds(cenote):
    def run(name, time, unit, **more):
        return {
            "name": f"Fixture/sort/{name}",
            "run_type": "iteration",
            "threads": 1,
            "iterations": 7,
            "real_time": time,
            "cpu_time": time,
            "time_unit": unit,
            **more,
        }

    runs = [
        run("size:1/0/repeats:2", 1e9, "ns", items_per_second=5),
        run("size:2/0/real_time", 3e3, "ms"),
        run("size:1/1", 6e6, "us"),
        run("size:1/0/threads:2", 0.5, "s"),
        run("size:1/0_mean", 99, "s", run_type="aggregate", rate=float("nan")),
        run("size:9/0", 0, "s", error_occurred=True),
    ]
    means = cenote.fit_text(
        REGRESSION, json.dumps({"context": {}, "benchmarks": runs}), "--bind", "y=real_time"
    )["mean"]
    assert means.to_dict() == pytest.approx(
        {"a": -0.5, "b[arg2]": 5, "b[size]": 2, "b[threads]": -0.5}, abs=0.01
    )


def test_a_row_unlike_the_fits_gets_a_warning(cenote):
    rows = [(level % 2, 1 - level % 2, 1, level, 2 * level + 3, level + 1) for level in range(12)]
    header = "gzip,lzo,root,level,buffer"
    table = header + ",y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    cenote.fit_text(
        REGRESSION.replace("x[option]\n", "x[option] with drop_redundant, minmax\n", 1), table
    )

    def notes(row, names=header):
        return cenote("predict", "fit.nc", cenote.write("new.csv", f"{names}\n{row}")).stderr

    assert notes("1,0,1,14,31") == notes("5,0", "level,lzo") == ""
    assert "line 2, column 'gzip': in the fit's rows exactly one was on" in notes("1,1,1,2,7")
    assert "column 'root': this option never changed" in notes("1,0,0,2,7")
    assert "column 'root': this option never changed" in notes("1,0,turbo,2,7")
    assert "column 'buffer': in the fit's rows it followed from 'level'" in notes("1,0,1,2,8")
    assert "column 'level': 40 is far outside the range of the fit's rows, 0 to 11" in notes(
        "1,0,1,40,83"
    )
    assert (
        cenote.predict("level,lzo\n5,0")["mean"][0] == cenote.predict("LZO,level\n0,5")["mean"][0]
    )


def test_one_column_does_not_stand_for_two_names(cenote):
    cenote.fit_text(REGRESSION, "v,V,y\n0,0,1\n1,0,2\n0,1,5")
    assert "cannot stand for both" in cenote.error(
        "predict", "fit.nc", cenote.write("new.csv", "v\n1")
    )


DOUBTFUL = {
    'a,note,y\n0,",1\n1,x,2\n1,",3\n0,x,4': "line 2: a quoted cell goes on to line 4",
    "note,a,y\nx,0,1\n#x,1,2\nx,1,3": "line 3: it starts with # but has every cell",
    "note,a,y\n#1,0,1\n#2,1\n#3,1,3": "line 3: it starts with #, and its cells do not fit",
    "note,a,y,\nx,0,1,5\nx,1,2,5": "the column after 'y' has cells but no name",
    "note,a,y\nx,fast,1\nx,NA,2\nx,slow,3": "'NA' is taken as a label",
    "note,a,y\nx,1.1,1\nx,1.9,2\nx,1.10,3": "'1.10' and '1.1' are taken as one number",
    "note,a,y\nx,off,1\nx,1,2\nx,4,3": "'off' is taken as 0, beside other numbers than 0 and 1",
    "note,a,y\nx,12 ms,1\nx,1 s,2\nx,4 ms,3": "write them without units",
    "note,stddev,y\nx,0.1,1\nx,0.2,2\nx,0.3,3": "'stddev' may be an outcome",
}


@pytest.mark.parametrize(("table", "warning"), DOUBTFUL.items(), ids=range(len(DOUBTFUL)))
def test_a_doubtful_reading_gets_a_warning(cenote, table, warning):
    words = cenote.write("m.pool", REGRESSION), cenote.write("t.csv", table), "--ignore", "note"
    assert warning in cenote("fit", *words, *QUICK, "--seed", 1, "--quiet").stderr


def test_cenote_reads_back_what_it_kept_from_a_spreadsheet(cenote):
    cenote.fit_text(REGRESSION, "flags,y\n-O2,1\n-O3,2\n''=x,5")
    written = cenote("simulate", "fit.nc", "data.csv", "--format", "csv", "--seed", 1).stdout
    assert [line.split(",")[0] for line in written.split()[1:]] == ["'-O2", "'-O3", "''=x"]
    assert list(cenote.predict(written)["mean"]) == pytest.approx([1, 2, 5], abs=0.01)


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_label_does_not_drive_the_terminal(cenote, form):
    table = cenote.write("t.csv", "g,y\n\x01,1\n\x1b[2J\x9b2J,2")
    ours, theirs = pty.openpty()
    words = [BINARY, "fit", cenote.write("m.pool", REGRESSION), table, "--format", form]
    subprocess.run([*words, "--seed", "1"], cwd=cenote.folder, stdout=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(theirs)
    os.close(ours)
    assert "2J" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


def test_stacked_files_do_not_guess_a_decimal_mark_apart(cenote):
    first = cenote.write("a.tsv", "a\tz\ty\n0\t0.5\t639\n1\t0.25\t1.091\n")
    second = cenote.write("b.tsv", "a\tz\ty\n0\t0,5\t640\n1\t0,25\t1.090\n")
    words = ["check", cenote.write("m.pool", REGRESSION), first, second, "--ignore", "z"]
    assert "--decimal" in cenote.error(*words)
    assert "1090" not in cenote(*words, "--decimal", ".").stderr


def test_a_label_spelt_na_is_not_missing_in_new_rows(cenote):
    cenote.fit_text(REGRESSION, PRESETS)
    rows = cenote.write("new.csv", "a,preset\n0,NA")
    for flags in (["--drop-missing"], ["--fill-missing", 0]):
        predicted = cenote.table("predict", "fit.nc", rows, *flags)
        assert list(predicted["mean"]) == pytest.approx([11], abs=0.01)


def test_different_programs_are_not_silently_taken_as_repeats(cenote):
    results = [
        {"command": f"{program} -{level}", "times": [1, 2], "parameters": {"level": level}}
        for program in ("xz", "gzip")
        for level in "19"
    ]
    table = cenote.write("h.json", json.dumps({"results": results}))
    words = ["check", cenote.write("m.pool", REGRESSION), table, "--bind", "y=time"]
    assert "tells 'gzip -1' from 'xz -1'" in cenote(*words).stderr
    assert "warning" not in cenote(*words, "--ignore", "command").stderr
    assert "warning" not in cenote(*words, "--bind", "x=command").stderr


def test_numbers_taken_as_labels_on_request_get_no_advice_about_units(cenote):
    table = cenote.write("t.csv", "threads,y\n1,1\n2,5\n87,2\n")
    words = ["check", cenote.write("m.pool", REGRESSION), table, "--categorical", "threads"]
    assert "warning" not in cenote(*words).stderr


@pytest.mark.parametrize(
    "table", ["a;y;note\n0;1.234;2.1\n1;987;2.2", 'a,y,note\n0,1.234,"0,5"\n1,987,"1,5"']
)
def test_a_guessed_decimal_mark_is_said(cenote, table):
    words = cenote.write("m.pool", REGRESSION), cenote.write("t.csv", table), "--ignore", "note"
    said = cenote("check", *words).stderr
    assert "column 'y': '1.234' is read as 1.234" in said
    assert "add --decimal ," in said


@pytest.mark.parametrize("second", ["g,y\na,3\nb,4", "g,y\na,3\nb,4\nTotal,7"])
def test_a_total_at_the_end_of_any_stacked_file_gets_a_warning(cenote, second):
    model = cenote.write("m.pool", "factor g\ndata y\nm[g] ~ normal(0, 9)\ny ~ normal(m[g], 1)")
    files = cenote.write("a.csv", "g,y\na,1\nb,2\nTotal,3"), cenote.write("b.csv", second)
    assert "a.csv, line 4, column 'g': the last row" in cenote("check", model, *files).stderr


@pytest.mark.parametrize("packer", [bz2, lzma])
def test_another_compression_is_named_as_the_cause(cenote, packer):
    (cenote.folder / "t.csv").write_bytes(packer.compress(b"a,y\n0,1\n1,2"))
    assert "unpack it first" in cenote.error("check", cenote.write("m.pool", REGRESSION), "t.csv")


@pytest.mark.parametrize("mark", "|: ")
def test_another_separator_is_named_with_its_flag(cenote, mark):
    words = (
        cenote.write("m.pool", REGRESSION),
        cenote.write("t.txt", "a,y\n0,1\n1,3".replace(",", mark)),
    )
    assert f"add --separator '{mark}'" in cenote.error("check", *words)
    cenote("check", *words, "--separator", mark)


def test_json_records_are_named_as_the_cause(cenote):
    words = cenote.write("m.pool", REGRESSION), cenote.write("t.json", '[{"a": 0, "y": 1}]')
    assert "Save other records as CSV" in cenote.error("check", *words)


def test_one_table_says_why_it_has_no_file_column(cenote):
    words = cenote.write("t.csv", "a,y\n0,1\n1,3"), "--bind", "setting=file"
    assert "two or more files" in cenote.error("check", "no_pooling", *words)


@pytest.mark.parametrize("table", ["g,y\na,1,\n#b,2,\n#b,3,", "g;y;\na;1\n#b;2\n#b;3"])
def test_a_label_with_a_hash_survives_a_trailing_separator(cenote, table):
    model = "factor g\ndata y\nm[g] ~ normal(0, 99)\ny ~ normal(m[g], 0.01)"
    means = cenote.fit_text(model, table)["mean"]
    assert means.to_dict() == pytest.approx({"m[a]": 1, "m[#b]": 2.5}, abs=0.01)


def test_a_ragged_line_with_a_hash_is_counted(cenote):
    words = cenote.write("m.pool", REGRESSION), cenote.write("t.csv", "a,b,y\n0,1,1\n#1,3\n1,0,2")
    assert "line 3: it starts with #" in cenote("check", *words).stderr


@pytest.mark.parametrize("new", ["a\n1.500", "a\tother\n1.500\tx"])
def test_a_point_that_nothing_confirms_is_said(cenote, new):
    cenote.fit_text(REGRESSION, "a\ty\n200\t0,2\n2.000\t2,0")
    said = cenote("predict", "fit.nc", cenote.write("new.csv", new)).stderr
    assert "'1.500' is read as 1.5" in said
    assert "add --decimal ," in said


def test_a_truth_value_is_no_measurement(cenote):
    model = cenote.write("m.pool", REGRESSION)
    table = "a,y\n" + "".join(f"{i % 2},{i}.5\n" for i in range(30))
    cenote.write("t.csv", table + "1,TRUE")
    for words in [("check", model, "t.csv"), ("fourier", "t.csv", "--target", "y")]:
        assert "line 32, column 'y': 'TRUE' stands among" in cenote.error(*words)
    cenote.write("t.csv", table.replace("a,y", "y,a") + "1,off")
    assert "line 32, column 'a': 'off' is taken as 0" in cenote("check", model, "t.csv").stderr


def test_a_categorical_number_is_known_with_or_without_a_point(cenote):
    cenote.fit_text(REGRESSION, "c,y\n1,1\n2,5\n4,9", "--categorical", "c")
    means = cenote.predict("c\n4.0\n2\n4\n1.0")["mean"]
    assert list(means) == pytest.approx([9, 5, 9, 1], abs=0.01)
