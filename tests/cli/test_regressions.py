"""gate and changes, on suites and histories with planted steps."""

import io
import json
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES, ROOT
from histories import Step, Suite, history

import cenote as package

SIDES = (EXAMPLES / "suite/old.csv", EXAMPLES / "suite/new.csv")
HISTORY = EXAMPLES / "suite/suite.csv"


def suite_of(size, seed=1):
    return Suite(np.random.default_rng(seed), size=size)


def saved(cenote, name, frame):
    return cenote.write(name, frame.to_csv(index=False))


def gate(cenote, old, new, *flags, code=0):
    files = saved(cenote, "old.csv", old), saved(cenote, "new.csv", new)
    printed = cenote("gate", *files, *flags, "--format", "csv", code=code).stdout
    return pd.read_csv(io.StringIO(printed)).set_index("benchmark")


def steps_in(cenote, runs, *flags):
    found = cenote.table("changes", saved(cenote, "history.csv", runs), *flags)
    return found, list(zip(found.benchmark, found.commit, strict=True))


def test_changes_of_any_size_come_worst_first_apart_from_the_shift(cenote):
    suite = suite_of(40)
    ratios = np.ones(40)
    ratios[[3, 5, 7, 9]] = 1.12, 1000, 1.5, 0.5
    found = gate(cenote, suite.run(), suite.run(np.log(1.06 * ratios)), code=3)
    assert list(found.index[:4]) == ["b005", "b007", "b003", "b009"]
    assert list(found.verdict[:4]) == ["slower", "slower", "slower", "faster"]
    assert set(found.verdict[4:-1]) <= {"unchanged", "needs runs"}
    np.testing.assert_allclose(1 + found.change[:4], [1000, 1.5, 1.12, 0.5], rtol=0.04)
    assert found.q05["(all)"] < 0.06 < found.q95["(all)"]


@pytest.mark.parametrize(
    "ratios",
    [[1.3] * 8 + [1] * 12, [*np.linspace(1.2, 2.6, 16), 1, 1, 1, 1], [1.2] * 30 + [1] * 50],
)
def test_many_changes_do_not_pass_for_noise(cenote, ratios):
    suite = suite_of(len(ratios))
    found = gate(cenote, suite.run(), suite.run(np.log(ratios)), "--same-machine", code=3)
    is_slower = (found.verdict[suite.names] == "slower").to_numpy()
    was_slowed = np.array(ratios) > 1
    assert is_slower[was_slowed].mean() > 0.9  # most of a benchmark's repeats may be outliers
    assert not is_slower[~was_slowed].any()


def test_noise_between_runs_is_learned(cenote):
    suite = suite_of(80)
    old, new = (suite.run(suite.rng.normal(0, 0.05, 80)) for _ in range(2))
    assert "slower" not in set(gate(cenote, old, new, "--set", "most_luck=0.08").verdict)
    assert (
        "than their repeats show"
        in cenote("gate", "old.csv", "new.csv", "--set", "most_luck=0.08").stderr
    )


def test_without_repeats_a_slow_run_fails(cenote):
    old = pd.DataFrame({"benchmark": range(20), "time": np.arange(100.0, 120)})
    new = old.assign(time=old.time * np.random.default_rng(1).lognormal(0, 0.02, 20))
    new.loc[3, "time"] *= 1.5
    assert gate(cenote, old, new, code=3).index[0] == "3"
    assert (
        "ran only once"
        in cenote("gate", "old.csv", "new.csv", "--format", "markdown", code=3).stdout
    )


def test_a_slower_runner_passes_unless_it_is_the_same_machine(cenote):
    suite = suite_of(30)
    old, new = suite.run(), suite.run(np.log(1.04))
    assert gate(cenote, old, new).change["(all)"] == pytest.approx(0.04, abs=0.01)
    assert "--same-machine counts it" in cenote("gate", "old.csv", "new.csv").stdout
    assert (gate(cenote, old, new, "--same-machine", code=3).verdict == "slower").sum() == 30
    gate(cenote, old, new, "--same-machine", "--threshold", "6%")


def test_a_noisy_benchmark_needs_runs_and_a_lone_side_is_listed(cenote):
    suite = suite_of(20)
    suite.noise[2] = 0.25
    old, new = suite.run(), suite.run()
    found = gate(cenote, old[old.benchmark != "b000"], new[new.benchmark != "b001"])
    assert list(found.verdict[["b000", "b001", "b002"]]) == ["only new", "only old", "needs runs"]
    assert list(found.loc["b000", ["old_runs", "new_runs"]]) == [0, 5]
    assert found.old["b001"] == pytest.approx(old.time[old.benchmark == "b001"].median())


def test_one_benchmark_needs_the_same_machine(cenote):
    old = pd.DataFrame({"time": [100, 101, 99, 100, 102]})
    assert gate(cenote, old, 1.3 * old, "--same-machine", code=3).change["time"] == pytest.approx(
        0.3, abs=0.03
    )
    assert "give --same-machine" in cenote.error("gate", "old.csv", "new.csv")


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_exact_counts_at_any_scale(cenote, scale):
    old = pd.DataFrame({"name": list("abcdefgh") * 3, "n": np.tile(np.arange(1, 9), 3) * scale})
    new = old.assign(n=old.n * np.where(old.name == "c", 1.03, 1))
    found = gate(cenote, old, new, "--bind", "benchmark=name,time=n", code=3)
    assert list(found.index[found.verdict != "unchanged"]) == ["c", "(all)"]


def test_small_changes_that_could_be_noise_between_runs_get_a_warning(cenote):
    old = pd.DataFrame({"benchmark": list("abcdefgh") * 10, "time": np.tile(range(1, 9), 10)})
    new = old.assign(time=old.time * (1 + (old.time - 1) / 100))
    noise = np.random.default_rng(1).lognormal(0, 0.002, (2, len(old)))
    gate(cenote, old.assign(time=old.time * noise[0]), new.assign(time=new.time * noise[1]))
    assert "than their repeats show" in cenote("gate", "old.csv", "new.csv").stderr
    assert cenote("gate", "old.csv", "old.csv").stderr == ""


def test_exact_counts_are_compared_without_a_model(cenote):
    old = pd.DataFrame({"benchmark": list("abcdefg"), "time": [100, 200, 300, 400, 0, 0, 7]})
    new = pd.DataFrame({"benchmark": list("abcdefh"), "time": [102, 210, 315, 0, 0, 1, 7]})
    found = gate(cenote, old, new, "--exact", code=3)
    assert list(found.index) == list("fbcdghae")
    assert list(found.verdict) == [
        *["slower"] * 3,
        *["faster", "only old", "only new", "unchanged", "unchanged"],
    ]
    np.testing.assert_allclose(found.change, [np.inf, 0.05, 0.05, -1, np.nan, np.nan, 0.02, 0])
    as_json = cenote("gate", "old.csv", "new.csv", "--exact", "--format", "json", code=3).stdout
    assert len(json.loads(as_json, parse_constant=pytest.fail)) == len(found)
    assert package.gate(old[1:2], new[1:2], exact=True).failed
    assert not package.gate(old[1:2], new[1:2], exact=True, threshold="5%").failed


@pytest.mark.parametrize(
    ("counts", "message"), [([100, 100, 110], "never vary"), ([5, 5, -5], "cannot be negative")]
)
def test_what_is_no_exact_count_is_refused(cenote, counts, message):
    table = saved(cenote, "counts.csv", pd.DataFrame({"time": counts}))
    error = cenote.error("gate", table, table, "--exact")
    assert message in error
    assert "line 4" in error


def test_markdown_keeps_a_name_as_text(cenote):
    suite = suite_of(8)
    suite.names[0] = "<b>@all|`x`"
    gate(cenote, suite.run(), suite.run(np.eye(8)[0]), code=3)
    lines = cenote("gate", "old.csv", "new.csv", "--format", "markdown", code=3).stdout.splitlines()
    assert lines[0] == "**Failed: 1 of 8 benchmarks is slower by more than 2%.**"
    assert lines[4].startswith(r"| `` <b>@all\|`x` `` | slower | +1")


def google(slower):
    rng = np.random.default_rng(int(100 * slower))
    runs = [
        {"name": f"BM_sort/{size}", "run_type": "iteration", "iterations": 9, "time_unit": "ns"}
        | dict.fromkeys(
            ("real_time", "cpu_time"),
            size * rng.lognormal(0, 0.01) * (slower if size == 64 else 1),
        )
        for size in 2 ** np.arange(8.0)
        for size in [int(size)] * 4
    ]
    return json.dumps({"context": {}, "benchmarks": runs})


def test_a_tools_benchmarks_are_told_apart_by_their_arguments(cenote):
    for side, slower in (("old", 1), ("new", 1.2)):
        (cenote.folder / side).mkdir()
        cenote.write(f"{side}/1.json", google(slower))
        cenote.write(f"{side}/2.json", google(slower + 0.01))
    printed = cenote("gate", "old", "new", code=3)
    assert printed.stdout.splitlines()[1].startswith("BM_sort/64  slower")
    assert printed.stdout.splitlines()[1].endswith("8, 8")
    assert printed.stderr == ""


@pytest.mark.parametrize("tool", ["hyperfine", "hyperfine-2", "jmh", "pytest", "google"])
def test_each_tools_file_passes_against_its_copy(cenote, tool):
    file = ROOT / f"tests/fuzz/table/{tool}.json"
    found = cenote.table(
        "gate", file, cenote.write("copy.json", file.read_text()), "--same-machine"
    )
    assert set(found.verdict[:-1]) <= {"unchanged", "needs runs"}


@pytest.mark.parametrize(
    ("new", "flags", "message"),
    [
        ("benchmark,time\nc,1\nd,2\n", [], "no benchmark has the same name on both sides"),
        ("benchmark,ms\na,1\nb,2\n", [], "new.csv has no column 'time'"),
        ("test,time\na,1\nb,2\n", [], "--bind benchmark=COLUMN"),
        ("benchmark,time\na,1\nb,0\n", [], "new.csv, line 3"),
        ("benchmark,time\na,1\nb,\n", [], "new.csv, line 3"),
        ("benchmark,time\na,1\nb,2\n", ["--threshold", "5"], "for a percentage write"),
        ("benchmark,time\na,1\nb,2\n", ["--threshold", "-2%"], "--threshold"),
        ("benchmark,time\na,1\nb,2\n", ["--bind", "y=time"], "'time' and 'benchmark'"),
    ],
)
def test_gate_names_what_is_wrong(cenote, new, flags, message):
    old = cenote.write("old.csv", "benchmark,time\na,1\nb,2\n")
    assert message in cenote.error("gate", old, cenote.write("new.csv", new), *flags)


def test_two_factor_finds_a_lone_change(cenote):
    rng = np.random.default_rng(1)
    setting, is_new, _ = np.indices((100, 2, 5)).reshape(3, -1)
    y = np.exp(rng.normal(0, 2, 100)[setting] + rng.normal(0, 0.02, 1000))
    rows = pd.DataFrame({"setting": setting, "version": np.where(is_new, "new", "old"), "p": 0})
    table = saved(cenote, "t.csv", rows.assign(y=y * np.where((setting == 7) & is_new, 1.1, 1)))
    assert cenote.fit("two_factor", table).rhat.max() < 1.01
    change = ["--from", "version=old", "--to", "version=new", "--by", "setting"]
    found = cenote.table("contrast", "fit.nc", table, *change).set_index("setting")
    assert list(found.index[found.probability > 0.95]) == [7]
    assert found.ratio[7] == pytest.approx(1.1, abs=0.03)


def test_steps_are_found_where_they_were_planted(cenote):
    planted = [Step("b001", 5, 0.15), Step("b001", 8, -0.15), Step("b004", 12, np.log(20))]
    planted += [Step("b007", 16, -0.1), Step("b009", 23, 0.2)]
    runs = history(suite_of(15), 24, planted)
    found, places = steps_in(cenote, runs, "--runner", "machine", "--plot", "steps.svg")
    assert places == [(it.benchmark, f"c{it.commit:03d}") for it in planted]
    np.testing.assert_allclose(np.log1p(found.change), [it.size for it in planted], atol=0.03)
    picture = "".join(ET.parse(cenote.folder / "steps.svg").getroot().itertext())
    assert all(name in picture and f"at {commit}" in picture for name, commit in places)


def test_steps_at_one_commit_strengthen_each_other(cenote):
    def probability_beside(others):
        suite = suite_of(20)
        steps = [Step(f"b{i:03d}", 11, 0.3) for i in range(1, 1 + others)]
        runs = history(suite, 12, [Step("b000", 11, 0.045), *steps])
        found, _ = steps_in(cenote, runs, "--fdr", "50%")
        return found.probability[found.benchmark == "b000"].sum()

    assert probability_beside(6) > max(0.5, probability_beside(0)) + 0.2


def test_a_step_in_all_is_one_step_and_a_new_runner_is_none(cenote):
    suite = suite_of(12)
    suits = suite.rng.normal(0.2, 0.05, 12)
    runs = pd.concat(
        suite.run(0.1 * (commit >= 8) + suits * (commit >= 16)).assign(
            commit=commit, host="b" if commit >= 16 else "a"
        )
        for commit in range(24)
    )
    found, places = steps_in(cenote, runs, "--runner", "host")
    assert places == [("(all)", 8)]
    assert found.change[0] == pytest.approx(0.105, abs=0.01)


def test_a_step_in_about_half_is_not_lost_between_its_readings(cenote):
    runs = history(suite_of(10), 20, [Step(f"b{i:03d}", 10, 0.3) for i in range(6)])
    found, _ = steps_in(cenote, runs, "--runner", "machine")
    assert set(found.commit) == {"c010"}
    sizes = np.log1p(found.set_index("benchmark").change)
    whole = [sizes.get(f"b{i:03d}", 0) + sizes.get("(all)", 0) for i in range(10)]
    np.testing.assert_allclose(whole, [0.3] * 6 + [0] * 4, atol=0.03)


def test_runners_that_never_come_back_get_a_warning(cenote):
    saved(cenote, "history.csv", one_series().assign(host=range(30)))
    assert "few of the 30 runners" in cenote("changes", "history.csv", "--runner", "host").stderr


def test_a_step_in_a_gap_lies_among_the_commits_that_were_not_run(cenote):
    runs = history(suite_of(6), 20, [Step("b002", 10, 0.2)])
    is_skipped = (runs.benchmark == "b002") & runs.commit.between("c007", "c011")
    found, _ = steps_in(cenote, runs[~is_skipped], "--runner", "machine")
    assert list(found.loc[0, ["benchmark", "first", "last"]]) == ["b002", "c007", "c012"]
    assert found.probability[0] > 0.99


def one_series():
    time = np.random.default_rng(1).lognormal(0, 0.02, 30) * np.repeat([1, 1.2], 15)
    return pd.DataFrame({"commit": [f"{i * 7 % 30}x" for i in range(30)], "time": time})


def test_one_run_of_one_benchmark_at_each_commit(cenote):
    runs = one_series()
    runs.loc[6, "time"] *= 1.5
    assert steps_in(cenote, runs)[1] == [("time", "15x")]


def test_dates_order_the_commits_across_time_zones(cenote):
    moments = pd.date_range("2025-12-31", periods=30, freq="h", tz="UTC")
    dates = [
        it.tz_convert(f"Etc/GMT{i % 2 * 10 - 5:+}").isoformat() for i, it in enumerate(moments)
    ]
    runs = one_series().assign(when=dates).sample(frac=1, random_state=1)
    found, places = steps_in(cenote, runs, "--date", "when")
    assert places == [("time", "15x")]
    assert found.change[0] > 0
    saved(cenote, "history.csv", runs.assign(when="31/12/2025"))
    assert "line 2, column 'when'" in cenote.error("changes", "history.csv", "--date", "when")


def test_the_order_is_that_of_each_benchmarks_rows(cenote):
    runs = history(suite_of(4), 12, [Step("b002", 6, 0.2)]).sort_values("benchmark", kind="stable")
    late = runs[(runs.benchmark != "b000") | (runs.commit > "c008")]
    assert steps_in(cenote, late, "--runner", "machine")[1] == [("b002", "c006")]
    saved(cenote, "history.csv", pd.concat([late[late.benchmark == "b001"][::-1], late]))
    assert "in different orders" in cenote.error("changes", "history.csv")
    saved(cenote, "history.csv", one_series().assign(commit=range(30, 0, -1)))
    assert "taken for the older" in cenote("changes", "history.csv").stderr


def test_python_gives_the_commands_results(cenote, tmp_path):
    result = package.gate(*map(pd.read_csv, SIDES), threshold="3%")
    printed = cenote("gate", *SIDES, "--threshold", "3%", "--format", "markdown", code=3).stdout
    assert result.failed
    assert result.markdown == printed
    assert result.table.verdict[0] == "slower"
    found = package.changes(HISTORY, runner="machine", plot=tmp_path / "steps.svg")
    expected = cenote.table("changes", HISTORY, "--runner", "machine")
    pd.testing.assert_frame_equal(found.table, expected, check_dtype=False)
    assert (tmp_path / "steps.svg").exists()
    with pytest.raises(package.Error, match="series='COLUMN'"):
        package.changes(pd.read_csv(HISTORY).rename(columns={"benchmark": "test"}))
