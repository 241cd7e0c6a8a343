"""Tuning, conditions and fronts, on programs whose answers are known."""

import math
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES
from distributed import Client, LocalCluster

import cenote as package

pytestmark = pytest.mark.filterwarnings("ignore::cenote.CenoteNote")

# Time grows with the level, and size falls with it. Packing pays only on the workload "text".
PROGRAM = """BEGIN {
  print "time", (w == "text" ? 1 : 3) * level * (pack ? 1.2 : 1) / 100
  print "size", 1000 * (1 + 5 / level) * (pack ? (w == "text" ? 0.5 : 1.3) : 1)
}"""
SPACE = """command = "awk -v w={workload} -v level={level} -v pack={pack} -f p.awk"
settings.workload = ["text", "video"]
options = { level = { from = 1, to = 20 }, pack = [0, 1] }
outcomes = { time.pattern = 'time (.+)', size.pattern = 'size (.+)' }"""


@pytest.fixture
def space(cenote):
    cenote.write("p.awk", PROGRAM)
    return cenote.write("space.toml", SPACE)


@pytest.fixture
def fitted(cenote, space):
    cenote("measure", space, "--budget", 60)
    for outcome in ("time", "size"):
        cenote.fit("surface", "runs.csv", "--bind", f"y={outcome},setting=workload")
        (cenote.folder / "fit.nc").rename(cenote.folder / f"{outcome}.nc")
    return space


def test_each_workload_gets_its_best_under_a_condition(cenote, space):
    goal = "--minimize", "size", "--subject-to", "time < 135ms", "--by", "workload"
    best = cenote.table("tune", space, *goal, "--budget", 30).set_index("workload")
    assert list(best.pack) == [1, 0]
    assert best.level.text in (10, 11)
    assert best.level.video == 4
    assert best["size"].video == pytest.approx(2250, rel=0.03)
    assert best.gain_percent.video == pytest.approx(100 * (1 - 2250 / 6000), abs=2)
    assert best.command.video == "awk -v w=video -v level=4 -v pack=0 -f p.awk"
    runs = pd.read_csv(cenote.folder / "runs.csv")
    assert len(runs.drop_duplicates("run_command")) == len(runs) == 30
    assert cenote.table("tune", space, *goal, "--budget", 30).set_index("workload").equals(best)


def test_one_configuration_serves_all_workloads(cenote, space):
    best = cenote.table("tune", space, "--maximize", "time", "--budget", 20).iloc[0]
    assert best.level >= 19
    assert best.pack == 1
    assert best.time == pytest.approx(math.sqrt(3) * best.level * 0.012, rel=0.05)


def test_a_condition_that_nothing_meets_is_warned_of(cenote, space):
    result = cenote("tune", space, "--minimize", "time", "--subject-to", "size < 1", "--budget", 9)
    assert "warning: no configuration that was run is likely to meet" in result.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "name one outcome"),
        (["--minimize", "tim"], "no outcome 'tim'"),
        (["--minimize", "time", "--by", "level"], "no setting 'level'"),
        (["--minimize", "time", "--subject-to", "sise < 3"], "did you mean 'size'"),
        (["--minimize", "time", "--model", "nothing"], "nothing"),
        (["--minimize", "time", "--model", EXAMPLES / "timeouts/timeouts.pool"], "'solver'"),
    ],
)
def test_a_bad_goal_costs_no_run(cenote, space, flags, cause):
    assert cause in cenote.error("tune", space, *flags)
    assert not (cenote.folder / "runs.csv").exists()


def test_best_under_a_condition_on_another_fit(cenote, fitted):
    flags = "--space", fitted, "--minimize", "--subject-to", "time < 135ms and level != 11"
    assert "--with names the fit" in cenote.error("best", "size.nc", *flags)
    best = cenote.table("best", "size.nc", *flags, "--with", "time.nc", "-n", 40)
    first = best.groupby("workload").head(1)
    assert first[["level", "pack"]].to_numpy().tolist() == [[10, 1], [4, 0]]
    time = np.where(best.workload == "text", 1, 3) * best.level * (1 + 0.2 * best.pack) / 100
    assert (best.probability_holds[(time > 0.2) | (best.level == 11)] < 0.02).all()
    assert (best.probability_holds[time < 0.08] > 0.9).all()
    assert list(best.groupby("workload").probability_best.sum()) == pytest.approx([1, 1], abs=0.01)


def test_suggest_takes_a_space(cenote, fitted):
    rows = cenote.table("suggest", "time.nc", "--space", fitted, "-n", 3)
    assert len(rows.drop_duplicates(["workload", "level", "pack"])) == 3
    assert "name the candidates" in cenote.error("suggest", "time.nc")


def test_the_measured_front_is_that_of_all_pairs(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"g": rng.choice(["a", "b"], 300), "n": rng.integers(60, size=300)})
    rows[["u", "v"]] = rng.integers(9, size=(300, 2))
    flags = "--minimize", "u", "--maximize", "v", "--by", "g"
    front = cenote.table("pareto", cenote.write("t.csv", rows.to_csv(index=False)), *flags)
    means = rows.groupby(["g", "n"]).mean().round(9).reset_index()
    pairs = means.merge(means, on="g", suffixes=("", "2"))
    beaten = pairs.query("u2 <= u and v2 >= v and (u2 < u or v2 > v)")
    cells = [set(zip(it.g, it.n, strict=True)) for it in (front, means, beaten)]
    assert cells[0] == cells[1] - cells[2]


def test_the_fitted_front_and_its_plot(cenote, fitted):
    flags = "--space", fitted, "--minimize", "time,size", "--plot", "front.svg"
    front = cenote.table("pareto", "time.nc", "size.nc", *flags)
    assert set(front[front.workload == "video"].pack) == {0}
    assert set(front[(front.workload == "text") & (front.level > 1)].pack) == {1}
    assert front.probability_front.median() > 0.8
    tips = [
        it.text for it in ET.parse(cenote.folder / "front.svg").findall(".//{*}circle/{*}title")
    ]
    assert len(tips) == len(front)


def test_zstd_from_its_space_to_the_report(cenote):
    cenote("measure", EXAMPLES / "zstd/space.toml", "--budget", 24)
    runs = pd.read_csv(cenote.folder / "runs.csv")
    assert set(runs.run_status) == {"ok"}
    assert not ((runs.level < 3) & (runs.long == "on")).any()
    cenote.fit("surface", "runs.csv", "--bind", "y=size,setting=workload")
    cenote("report", "fit.nc", "-o", "zstd.html")
    assert "level" in (cenote.folder / "zstd.html").read_text()


def bowl(x, y, kind):
    """It is least at (0.3, 0.01, "b"), and falls below 0 there."""
    return (x - 0.3) ** 2 * 10 + math.log10(y / 0.01) ** 2 + (kind != "b") - 1


BOWL = {
    "x": {"from": -1.0, "to": 1.0},
    "y": {"from": 1e-4, "to": 1.0, "log": True},
    "kind": ["a", "b", "c"],
}


def test_a_function_is_tuned_far_better_than_by_chance():
    space = package.Space(options=BOWL, outcomes=["loss"])
    best = space.tune(bowl, minimize="loss", budget=40, batch=3).iloc[0]
    assert bowl(best.x, best.y, best.kind) < -0.85
    assert best.loss == pytest.approx(bowl(best.x, best.y, best.kind), abs=0.3)


def test_an_optimum_on_a_curved_border_of_failures_is_found():
    def program(heap, threads):
        if heap * threads > 300:
            raise MemoryError
        return 1000 / (heap * threads)

    space = package.Space(options={"heap": range(1, 41), "threads": range(1, 41)}, outcomes="t")
    with pytest.warns(package.CenoteWarning, match="failed.*MemoryError"):
        best = space.tune(program, minimize="t", budget=60, batch=5)
    assert 270 <= best.heap[0] * best.threads[0] <= 300


@pytest.mark.filterwarnings("ignore::cenote.CenoteWarning")
def test_tuning_learns_to_avoid_failures():
    """Half of all configurations fail, and the fit of the cost never hears of them."""
    space = package.Space(options={name: [0, 1] for name in "abcdefgh"}, outcomes="cost")
    best = space.tune(
        lambda a, **rest: math.nan if a else 1 + sum(rest.values()),
        minimize="cost",
        budget=60,
        batch=5,
    )
    assert (pd.DataFrame(best.attrs["runs"])[15:].run_status == "failed").mean() < 0.2


def test_best_searches_a_space_too_large_to_list():
    weights = {f"o{i}": (-1) ** i * (0.05 + i / 200) for i in range(30)}
    space = package.Space(
        options=dict.fromkeys(weights, (0, 1)), require="not o1 or o0", outcomes="y"
    )
    runs = space.measure(lambda **on: math.exp(sum(weights[it] * on[it] for it in on)), budget=100)
    fit = package.Model("surface").bind(runs).fit(seed=1)
    best = fit.best(space, minimize=True).iloc[0]
    assert [best[it] for it in weights][2:] == [0, 1] * 14
    assert best.o0 >= best.o1


def test_a_function_of_other_names_is_refused_at_once(tmp_path):
    space = package.Space(options=BOWL, outcomes=["loss"])
    with pytest.raises(package.Error, match="must take x, y, kind by name"):
        space.measure(lambda x: x)
    with pytest.raises(package.Error, match="no number for the outcome 'loss'"):
        space.measure(lambda **_: {"lost": 1}, output=tmp_path / "runs.csv")
    assert len(space.measure(bowl, budget=3, output=tmp_path / "runs.csv")) == 3


def test_workers_give_the_runs_that_this_process_gives(cenote, space):
    def in_order(runs):
        return runs.sort_values(list(runs.columns[:3]), ignore_index=True)

    commands = package.Space(cenote.folder / space)
    calls = package.Space(options={"n": range(9)}, outcomes="y")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        there = commands.measure(budget=12, client=client)
        squares = calls.measure(lambda n: n * n, budget=9, client=client)
    assert in_order(there).equals(in_order(commands.measure(budget=12)))
    assert list(in_order(squares).y) == [n * n for n in range(9)]


def test_a_penalty_beside_a_zero_does_not_hide_the_optimum():
    space = package.Space(options={"a": range(60)}, outcomes="c")
    best = space.tune(lambda a: 1e9 if a > 50 else (a - 23) ** 2, minimize="c", budget=25)
    assert abs(best.a[0] - 23) <= 2
    assert best.measured[0] == pytest.approx((best.a[0] - 23) ** 2, abs=1e-6)


def test_a_function_gets_the_values_that_were_declared():
    declared, seen = {"a": "007", "b": 2.0, "c": "", "d": True, "e": 3}, []
    space = package.Space(options={name: [it] for name, it in declared.items()}, outcomes="y")
    space.measure(lambda **given: seen.append(given) or 1, budget=1)
    assert repr(seen) == repr([declared])


def test_a_front_of_runs_is_for_each_setting(cenote, space):
    cenote("measure", space, "--budget", 20)
    front = package.pareto(cenote.folder / "runs.csv", minimize=["time", "size"])
    assert set(front.workload) == {"text", "video"}


def test_a_censored_model_of_ones_own_tunes(cenote):
    model = """data time\ndata n\ndata run_limit\na ~ normal(-3, 3)\nb ~ normal(0, 1)
        s ~ half_normal(1)\ntime ~ lognormal(a + b * n, s) censored above run_limit"""
    space = 'command = "true {n}"\ntimeout = 60\noptions.n = { from = 1, to = 12 }'
    flags = "--minimize", "time", "--budget", 10, "--model", cenote.write("m.pool", model)
    best = cenote.table("tune", cenote.write("s.toml", space), *flags).iloc[0]
    assert best.q05 < best.time < best.q95


@pytest.mark.filterwarnings("ignore::cenote.CenoteWarning")
def test_an_optimum_at_the_brink_of_failure_is_found():
    space = package.Space(options={"x": range(1, 31), "y": range(4)}, outcomes="cost")
    best = space.tune(
        lambda x, y: 100 - 3 * x + y if x <= 20 else math.nan, minimize="cost", budget=40, batch=2
    )
    assert best.x[0] == 20
    assert sum(run["run_status"] == "failed" for run in best.attrs["runs"]) < 22
