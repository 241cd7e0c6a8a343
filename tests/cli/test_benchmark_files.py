"""Benchmarking tools' files: a summary is no run, no unit is lost, and results stay apart.

Among the seeds, google.csv, go.txt and pytest.json are what those tools wrote, with less context.
"""

import io
import json
import re

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, Cenote

FAULTS = ROOT / "tests/faults/benchmark_files"
SEEDS = ROOT / "tests/fuzz/table"
BLOCK = """columns x[option]
data y
b[option] ~ normal(0, 100)
y ~ normal(sum(option, b[option] * x[option]), 1)"""
LEVELS = "factor g\ndata y\nm[g] ~ normal(0, 100)\ny ~ normal(m[g], 0.01)"


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    """A fit that needs no column, so that its prediction shows any table as it was read."""
    cenote = Cenote(tmp_path_factory.mktemp("echo"))
    cenote.fit_text("data q\na ~ normal(0, 1)\nq ~ normal(a, 1)", "q\n0", "--draws", 10)
    return cenote.folder / "fit.nc"


@pytest.fixture
def read(cenote, echo):
    def read(*files):
        result = cenote("predict", echo, *files, "--format", "csv")
        rows = pd.read_csv(
            io.StringIO(result.stdout), keep_default_na=False, float_precision="round_trip"
        )
        return rows, result.stderr

    return read


def check(cenote, source, file, bind, *flags):
    """The columns of the model's block, and what the command says."""
    model = cenote.write("m.pool", source)
    result = cenote("check", model, file, "--bind", bind, *flags, "--format", "csv")
    names = pd.read_csv(io.StringIO(result.stdout), index_col="name")
    columns = names.iloc[:, -1].get("x", "")
    return " ".join(re.findall("'(.*?)'", columns)), result.stderr


def google(cenote, *entries):
    common = {"iterations": 1000, "real_time": 1, "cpu_time": 1, "time_unit": "ns"}
    benchmarks = [common | ({"name": it} if isinstance(it, str) else it) for it in entries]
    return cenote.write("g.json", json.dumps({"context": {}, "benchmarks": benchmarks}))


@pytest.mark.parametrize("colon", [":", ": "])
def test_a_counter_that_is_not_a_number_spoils_no_run(cenote, read, colon):
    run = {"name": "BM_a", "real_time": 5, "cpu_time": 4, "time_unit": "s", "rate": float("nan")}
    text = json.dumps({"benchmarks": [run]}, separators=(",", colon))
    assert read(cenote.write("g.json", text))[0].cpu_time.tolist() == [4]


def test_summaries_without_a_run_type_are_no_runs(read):
    rows, _ = read(FAULTS / "google-no-run-type.json")
    assert rows.groupby("benchmark").size().to_dict() == {"BM_pack": 16, "BM_scan": 16}
    assert sorted(set(rows.arg1)) == [1, 2, 4, 8]


def test_a_benchmark_may_be_named_as_a_summary_is(cenote, read):
    names = ["BM_mean", "BM_median", "BM_stddev", "BM_RMS"]
    entries = [{"name": name, "iterations": 1000 + i} for i, name in enumerate(names)]
    fits = [{"name": "BM_mean_BigO", "iterations": 0}, {"name": "BM_mean_RMS", "iterations": 0}]
    assert list(read(google(cenote, *entries, *fits))[0].benchmark) == names


@pytest.mark.parametrize("stem", ["BM_pack", "BM_pack/8"])
def test_summaries_alone_are_refused_or_left_out(cenote, read, echo, stem):
    summaries = [f"{stem}_{statistic}" for statistic in ("mean", "median", "stddev", "cv", "p99")]
    assert "only Google Benchmark's summaries" in cenote.error(
        "predict", echo, google(cenote, *summaries)
    )
    rows, said = read(google(cenote, *summaries, "BM_scan"))
    assert list(rows.name) == ["BM_scan"]
    assert f"only summaries of '{stem}'" in said


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}], ids=str)
def test_googles_csv_is_runs_in_seconds(cenote, read, dialect):
    written = pd.read_csv(FAULTS / "google.csv", skiprows=6)
    saved = cenote.write("g.csv", written.to_csv(index=False, **dialect))
    runs = written[written.iterations == 5000]
    for file in (FAULTS / "google.csv", saved):
        rows, _ = read(file)
        assert list(rows.benchmark) == ["BM_pack"] * 5 + ["BM_scan"] * 5
        expected = runs.real_time * runs.time_unit.map({"ns": 1e-9, "ms": 1e-3})
        np.testing.assert_allclose(rows.real_time, expected, rtol=1e-14)


def test_googles_csv_with_statistics_complexity_and_failures(cenote, read):
    rows, said = read(SEEDS / "google.csv")
    assert list(rows.benchmark) == ["BM_sum"] * 4 + ["BM_mean"] * 2 + ["BM_fixed"] * 2
    assert list(rows.real_time[[0, 4]]) == pytest.approx(
        [13.2663e-9, 0.244874e-6], rel=1e-15, abs=0
    )
    assert list(rows.threads) == [1] * 6 + [2] * 2
    assert "parameter_iterations" not in rows
    assert "4 of 12 runs failed" in said


def test_a_column_that_was_added_to_googles_csv_is_a_parameter(cenote):
    runs = pd.read_csv(FAULTS / "google.csv", skiprows=6).head(8)
    both = pd.concat([runs.assign(compiler="gcc"), runs.assign(compiler="clang")])
    columns, said = check(cenote, BLOCK, cenote.write("g.csv", both.to_csv()), "y=real_time")
    assert "compiler=gcc" in columns
    assert "warning" not in said


def test_an_assignment_in_a_name_is_an_argument(cenote, read):
    rows, _ = read(FAULTS / "google-equals.json")
    assert set(rows.benchmark) == {"Grid/Walk"}
    assert list(zip(rows.W, rows.H, strict=True))[:3] == [(10, 5), (10, 10), (20, 5)]
    rows, _ = read(google(cenote, "BM<N=2>/codec=zstd/W=1,H=2/n:3/n:4"))
    expected = {"benchmark": "BM<N=2>", "codec": "zstd", "W": 1, "H": 2, "n": 3, "n_2": 4}
    assert rows.iloc[0][list(expected)].to_dict() == expected


def test_a_users_argument_may_be_named_as_a_setting_is(cenote, read):
    rows, _ = read(FAULTS / "google-iterations.json")
    assert rows.groupby(["size", "parameter_iterations"]).size().to_list() == [3] * 4
    name = "BM/min_time:5/repeats:7/iterations:9/min_time:0.100/iterations:1000/repeats:1/real_time"
    rows, _ = read(google(cenote, {"name": name, "repetitions": 1}))
    assert list(rows.iloc[0][["min_time", "repeats", "parameter_iterations"]]) == [5, 7, 9]


def test_googles_results_that_the_model_cannot_tell_apart_get_a_warning(cenote):
    clocks = google(cenote, "BM/8", "BM/8/manual_time")
    assert "tells 'BM/8/manual_time' from 'BM/8'" in check(cenote, BLOCK, clocks, "y=real_time")[1]
    words = LEVELS, google(cenote, "BM/8", "BM/64"), "y=real_time,g=benchmark"
    assert "Bind 'arg1' to a factor" in check(cenote, *words)[1]
    assert "warning" not in check(cenote, *words, "--ignore", "arg1")[1]
    twins = google(cenote, *({"name": "BM/8", "family_index": it} for it in (0, 0, 1)))
    assert "tells 'BM (2)' from 'BM'" in check(cenote, BLOCK, twins, "y=real_time")[1]


def test_hyperfine_2(cenote, read, echo):
    results = json.loads((FAULTS / "hyperfine-2.json").read_text())["results"]
    rows, said = read(FAULTS / "hyperfine-2.json")
    times = [run["time_wall_clock"]["value"] for it in results for run in it["measurements"]]
    assert list(rows.time) == times
    assert check(cenote, BLOCK, FAULTS / "hyperfine-2.json", "y=time")[0] == "level threads"
    rows, said = read(SEEDS / "hyperfine-2.json")
    assert rows[["name", "time", "memory_peak_resident", "instructions"]].to_numpy().tolist() == [
        ["fast", 1.5, 2e6, 900],
        ["fast", 1.25, 3e6, 910],
    ]
    assert "was killed" in said
    newer = cenote.write("h.json", json.dumps({"schema_version": 3, "results": results}))
    assert "schema 3" in cenote.error("predict", echo, newer)


def test_hyperfines_memory_gets_a_warning_if_it_is_used(cenote):
    file = FAULTS / "hyperfine-memory.json"
    warning = "largest child so far"
    assert warning in check(cenote, BLOCK, file, "y=memory_usage_byte")[1]
    assert warning in check(cenote, BLOCK, file, "y=time,x=mb+memory_usage_byte")[1]
    assert warning not in check(cenote, BLOCK, file, "y=time")[1]


def test_results_of_one_command_stay_apart(cenote):
    words = cenote.write("m.pool", LEVELS), FAULTS / "hyperfine-same-command.json"
    means = cenote.fit(*words, "--bind", "y=time,g=command")["mean"]
    assert means.to_dict() == pytest.approx({"m[build]": 23.98, "m[build (2)]": 1.98}, abs=0.01)


def test_an_empty_value_is_a_label(cenote):
    file = FAULTS / "hyperfine-empty-value.json"
    assert "check=--no-check" in check(cenote, BLOCK, file, "y=time", "--drop-missing")[0]
    results = [{"command": f"make -j{n}", "times": [1], "parameters": {"n": n}} for n in ("", 2, 4)]
    file = cenote.write("h.json", json.dumps({"results": results}))
    assert check(cenote, BLOCK, file, "y=time")[0] == "n=2 n=4"


def test_jmhs_json(cenote, read):
    rows, said = read(SEEDS / "jmh.json")
    # Four threads that do 400 operations a millisecond together take 10 microseconds for one.
    expected = [1e-6, 2e-6, 3e-6, 4e-6, 10e-6, 5e-6, 2e-3]
    np.testing.assert_allclose(rows.time, expected, rtol=1e-14)
    assert list(rows.fork[:4]) == [1, 1, 2, 2]
    assert "a throughput is turned into" in said
    assert check(cenote, BLOCK, SEEDS / "jmh.json", "y=time")[0] == "size threads"


def test_jmhs_csv_is_named_as_means_and_keeps_no_unit_hidden(cenote, read):
    rows, said = read(SEEDS / "jmh.csv")
    np.testing.assert_allclose(rows.time, [2.5e-6, 1.25e-3, 1 / 400], rtol=1e-14)
    assert "a row is no run but the mean" in said
    assert "Param: size" in check(cenote, BLOCK, SEEDS / "jmh.csv", "y=time")[0]
    message = cenote.error("check", "m.pool", SEEDS / "jmh.csv", "--bind", "y=Score")
    assert "its rows have different units" in message


def test_pytest_benchmarks_rounds(read):
    entries = json.loads((SEEDS / "pytest.json").read_text())["benchmarks"]
    rows, _ = read(SEEDS / "pytest.json")
    means = rows.groupby("name").time.mean().to_dict()
    assert means == pytest.approx({it["name"]: it["stats"]["mean"] for it in entries}, rel=1e-9)
    assert len(rows) == sum(it["stats"]["rounds"] for it in entries)
    assert set(rows[rows.benchmark == "test_sum"].cache) == {"true", "None"}
    assert not rows.f.str.contains("0x").any()


def test_gos_text_and_its_json(cenote, read):
    text = (SEEDS / "go.txt").read_text()
    pieces = [text[start : start + 50] for start in range(0, len(text), 50)]
    events = "".join(json.dumps({"Action": "output", "Output": it}) + "\n" for it in pieces)
    printed = [
        float(line.split(" ns/op")[0].split()[-1]) for line in text.split("\n") if "ns/op" in line
    ]
    for file in (SEEDS / "go.txt", cenote.write("go.json", events)):
        rows, said = read(file)
        np.testing.assert_allclose(rows.time * 1e9, printed, rtol=1e-14)
        assert list(rows.benchmark) == ["BenchmarkPack"] * 16 + ["BenchmarkTalk"] * 4
        assert list(rows.gomaxprocs) == [1, 1, 2, 2] * 5
        assert list(rows.iloc[4][["format", "size", "MB/s"]]) == ["json", "1000", "319.98"]
        assert "'BenchmarkBad' failed" in said


@pytest.mark.parametrize(
    ("names", "counts"),
    [
        ("sha-1 sha-256 sha-512 md5", [1]),
        ("sha-1 sha-256", [1]),
        ("sha-256 sha-512 crc-32", [1]),
        ("sha sha-256 md5", [1]),
        ("sha-256 sha-512", [1, 2]),
        ("sha sha-8 md5", [8]),
        ("sha-1 sha-256 md5", [2, 4]),
    ],
)
def test_a_number_that_ends_gos_name_may_be_its_own(cenote, read, names, counts):
    runs = [(f"BenchmarkHash/{name}", count) for name in names.split() for count in counts]
    lines = [f"{name}{f'-{count}' * (count > 1)} \t10\t5 ns/op\n" for name, count in runs]
    rows, _ = read(cenote.write("go.txt", "".join(lines)))
    assert list(zip(rows.benchmark, rows.gomaxprocs, strict=True)) == runs


def test_gos_packages_are_different_results(cenote):
    text = "".join(f"pkg: {it}\nBenchmarkRead/4-8 \t10\t5 ns/op\nPASS\n" for it in "ab")
    columns, said = check(cenote, BLOCK, cenote.write("go.txt", text), "y=time")
    assert columns == "arg1"
    assert "Bind 'pkg' to a factor" in said


@pytest.mark.parametrize("file", ["criterion.csv", "criterion-sample.json", "criterion.jsonl"])
def test_a_sample_of_criterion_is_divided_by_its_iterations(read, file):
    np.testing.assert_allclose(read(SEEDS / file)[0].time, [50e-9, 60e-9, 100e-9], rtol=1e-14)


NO_RUNS = {
    "Google Benchmark": "Load Average: 1, 2, 3\n---\nBenchmark Time CPU Iterations\nBM 1 ns 1 ns 9",
    "JMH": "Benchmark  Mode  Cnt  Score  Error  Units\nSort.quick  avgt  5  2,5 ± 0,1  us/op",
    "hyperfine": "Benchmark 1: xz\n  Time (mean ± σ):  1.2 s ± 0.1 s  [User: 1 s, System: 0 s]",  # noqa: RUF001
    "criterion": "sort/quick  time:   [2.8 µs 2.9 µs 3.0 µs]\nFound 3 outliers",
    "cargo bench": "running 1 test\ntest quick ... bench:  1,234 ns/iter (+/- 56)",
    "benchstat": "goos: linux\n     │ old.txt │\n     │ sec/op  │\nPack-8  1.7µ ± 1%",
    "criterion's": '{"mean": {"point_estimate": 5}, "median": {"point_estimate": 5}}',
    "pytest-benchmark's": '{"benchmarks": [{"name": "test_a", "stats": {"mean": 1}}]}',
    "hyperfine's": '{"results": [{"command": "xz", "mean": 1}]}',
    "JMH's": '[{"benchmark": "a", "primaryMetric": {"scoreUnit": "s/op", "rawData": []}}]',
}


@pytest.mark.parametrize("tool", NO_RUNS)
def test_a_file_without_runs_is_named_for_what_it_is(cenote, echo, tool):
    message = cenote.error("predict", echo, cenote.write("out.txt", NO_RUNS[tool]))
    assert f"only {tool} summaries" in message or f"the report that {tool} prints" in message


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("command,mean,stddev,median,user,system,min,max", "--export-json"),
        ("command,time_wall_clock_unit,time_wall_clock_mean", "--export-json"),
        ("name,min,max,mean,stddev,median,iqr,outliers,ops,rounds", "--benchmark-json"),
        (",sec/op,CI", "go test -bench"),
    ],
)
def test_a_csv_of_summaries_is_named(cenote, read, header, advice):
    text = f"{header}\nxz{',1' * header.count(',')}"
    assert f"{advice} writes the runs" in read(cenote.write("h.csv", text))[1]


def test_criterions_folders_name_its_benchmarks(cenote, read):
    files = []
    for folder in ("sort/quick/10/new", "sort/merge/20/new", "sort/merge/20/base"):
        (cenote.folder / "criterion" / folder).mkdir(parents=True)
        text = (SEEDS / "criterion-sample.json").read_text()
        files.append(cenote.write(f"criterion/{folder}/sample.json", text))
    rows, _ = read(*files[:2])
    assert set(zip(rows.benchmark, rows.arg1, strict=True)) == {
        ("sort/quick", 10),
        ("sort/merge", 20),
    }
    words = "check", cenote.write("m.pool", BLOCK), "--bind", "y=time"
    assert "warning" not in cenote(*words, *files[:2]).stderr
    assert "Bind 'file' to a factor" in cenote(*words, *files).stderr
    assert "warning" not in cenote(*words, *files, "--ignore", "file").stderr


def test_criterions_folders_count_from_inside_them(cenote, echo):
    inside = Cenote(cenote.folder / "target/criterion")
    files = [f"sort/{size}/new/sample.json" for size in (10, 20)]
    for file in files:
        (inside.folder / file).parent.mkdir(parents=True)
        inside.write(file, (SEEDS / "criterion-sample.json").read_text())
    assert set(inside.table("predict", echo, *files).arg1) == {10, 20}
    assert inside("predict", echo, *files).stderr.count("nanoseconds") == 1


@pytest.mark.parametrize("cells", ["fast,2,ns", "2 ms,2,ms", "2,2,ticks"])
def test_a_spoilt_cell_of_googles_csv_is_named(cenote, echo, cells):
    text = f"name,iterations,real_time,cpu_time,time_unit\nBM,9,1,1,ns\nBM,9,{cells}"
    assert "g.csv, line 3" in cenote.error("predict", echo, cenote.write("g.csv", text))


def test_a_command_that_named_googles_csv_columns_goes_on_working(cenote):
    ignored = "iterations,cpu_time,time_unit,label,error_occurred,error_message"
    check(cenote, LEVELS, FAULTS / "google.csv", "y=real_time,g=name", "--ignore", ignored)


@pytest.mark.parametrize("separator", ["\t", " "])
def test_a_table_with_gos_words_keeps_its_columns(cenote, separator):
    text = "g n y unit\nBenchmarkA 10 5 ns/op\nBenchmarkB 10 7 ns/op".replace(" ", separator)
    means = cenote.fit_text(LEVELS, text, "--separator", separator)["mean"]
    assert list(means) == pytest.approx([5, 7], abs=0.01)


def fit_as_released(cenote, source, csv, bind):
    """A fit of the table that release 0.1.0 made of a file, without the key that it lacked."""
    cenote.fit_text(source, csv, "--bind", bind, "--draws", 100, "--chains", 1)
    with h5netcdf.File(cenote.folder / "fit.nc", "r+") as file:
        metadata = json.loads(file.attrs["cenote_metadata"])
        del metadata["units"]
        file.attrs["cenote_metadata"] = json.dumps(metadata)


def assert_predicts(cenote, expected, *words):
    means = cenote.table("predict", "fit.nc", *words, "--no-noise")["mean"]
    assert list(means) == pytest.approx(expected, abs=0.5)


def test_an_earlier_fit_reads_googles_names_as_it_did(cenote):
    fit_as_released(cenote, LEVELS, "benchmark,y\nBM,10\nBM/W=1,20\nBM/W=2,30", "g=benchmark")
    assert_predicts(cenote, [10, 20, 30], google(cenote, "BM/8", "BM/W=1/8", "BM/W=2/real_time"))
    twins = google(cenote, *({"name": "BM/W=2", "family_index": it} for it in (0, 1)))
    assert_predicts(cenote, [30, 30], twins)
    assert "Fit again to keep them apart" in cenote("predict", "fit.nc", twins).stderr
    fit_as_released(cenote, BLOCK, "arg1,n,y\n100,0,100\n0,100,1000", "y=y")
    assert_predicts(cenote, [42], google(cenote, "BM/iterations:9/2/n:3/n:4"))


def test_an_earlier_fit_takes_an_empty_value_for_missing(cenote):
    results = [{"command": it, "times": [1], "parameters": {"p": it}} for it in ("", "2")]
    file = cenote.write("h.json", json.dumps({"results": results}))
    fit_as_released(cenote, BLOCK, "p,y\n100,300", "x=p")
    assert_predicts(cenote, [0, 6], file, "--fill-missing", 0)


def test_an_earlier_fit_is_not_taken_to_be_in_seconds(cenote):
    text = "name,iterations,real_time,cpu_time,time_unit\nBM,9,500,5,ms"
    words = "predict", "fit.nc", cenote.write("g.csv", text)
    fit_as_released(cenote, LEVELS, "name,real_time\nBM,500", "y=real_time,g=name")
    assert "Predictions are in the unit that was fitted" in cenote(*words).stderr
    fit_as_released(cenote, BLOCK, "cpu_time,y\n5,500", "x=cpu_time")
    assert "column 'cpu_time': release 0.1.0 made the fit" in cenote.error(*words)
