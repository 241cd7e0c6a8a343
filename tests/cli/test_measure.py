"""Spaces, their designs, the runner and the table of runs."""

import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import BINARY, ROOT


def measure(cenote, space, budget=100, *flags, **options):
    cenote("measure", cenote.write("space.toml", space), "--budget", budget, *flags, **options)
    return pd.read_csv(cenote.folder / "runs.csv")


def planned(cenote, space, budget):
    printed = cenote("measure", cenote.write("space.toml", space), "--budget", budget, "--dry-run")
    return [shlex.split(line)[1:] for line in printed.stdout.splitlines()]


def start(cenote, space, budget=100):
    words = [BINARY, "measure", cenote.write("space.toml", space), "--budget", str(budget)]
    return subprocess.Popen(words, cwd=cenote.folder)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def is_alive(process):
    return Path(f"/proc/{process}").exists()


def test_values_reach_the_command_as_arguments(cenote):
    logged = "json.dumps([*sys.argv[1:], os.getenv('V')])"
    cenote.write("log.py", f"import json, os, sys\nprint({logged}, file=open('log', 'a'))")
    texts = ["a b", "$(touch x); 'q\"", "=1+1", ""]
    space = f"""command = "{sys.executable} log.py {{text}} {{more}} {{fast?-1:-9}}"
        environment.V = "<{{text}}>"
        [options]
        text = {json.dumps(texts)}
        more = {{ off = "", on = "-T2 'x y'" }}
        fast = [false, true]"""
    runs = measure(cenote, space)
    assert sorted(map(json.loads, lines_of(cenote.folder / "log"))) == sorted(
        [*([text] if text else []), *more, fast, f"<{text}>"]
        for text in texts
        for more in ([], ["-T2", "x y"])
        for fast in ("-1", "-9")
    )
    assert set(runs.text) == {"a b", texts[1], "'=1+1", "none"}
    assert measure(cenote, space).equals(runs)


def test_each_kind_of_outcome(cenote):
    program = "import sys; b = b'x' * int(sys.argv[1]); print('took 1 ms\\ntook 2.5 ms')"
    cenote.write("p.py", program + "; print('ratio', len(b) / 4, file=sys.stderr)")
    space = f"""command = "{sys.executable} p.py {{n}}"
        options.n = [200_000_000]
        [outcomes]
        wall = "wall"
        cpu = "cpu"
        peak = "memory"
        size = "output bytes"
        took.pattern = '^took (.+)$'
        ratio.pattern = 'ratio ([0-9.]+)'"""
    run = measure(cenote, space).iloc[0]
    assert (run["size"], run.took, run.ratio) == (22, 0.0025, 5e7)
    assert 2e8 < run.peak < 3e8
    assert run.cpu > 0
    assert run.wall > 0


def test_a_small_program_does_not_inherit_our_memory(cenote):
    assert measure(cenote, 'command = "true"\noptions.n = [1]\noutcomes.m = "memory"').m[0] < 1e7


def test_warm_ups_repeats_and_preparation_come_in_order(cenote):
    log = "sh -c 'echo $0 $1 >> log'"
    space = (
        f'command = "{log} run {{n}}"\nprepare = "{log} prepare {{n}}"\nwarmup = 1\nrepeats = 2\n'
    )
    runs = measure(cenote, space + "options.n = [1, 2]")
    assert list(runs.n) in ([1, 1, 2, 2], [2, 2, 1, 1])
    assert lines_of(cenote.folder / "log") == [
        f"{step} {n}" for n in runs.n[::2] for step in ("prepare", "run") * 3
    ]


FLAKY = """command = "sh -c 'case $0 in 1) sleep 60;; 2) echo broke >&2; exit 3;; esac' {n}"
timeout = "1500 ms"
options.n = { from = 1, to = 8 }"""


def test_neither_a_timeout_nor_a_failure_is_a_time(cenote):
    runs = measure(cenote, FLAKY).set_index("n").sort_index()
    assert list(runs.run_status) == ["timeout", "failed", *["ok"] * 6]
    assert list(runs.time.isna()) == [True, True, *[False] * 6]
    assert runs.run_message[2] == "it exited with code 3, and said 'broke'"
    notes = cenote("check", "surface", "runs.csv", "--bind", "y=time").stderr
    assert "left out 1 run that failed" in notes
    assert "warning: left out 1 run that timed out" in notes


def test_a_censored_model_takes_timeouts_at_their_limit(cenote):
    rng = np.random.default_rng(1)
    times = rng.exponential(2, 200)
    status = np.where(times > 2, "timeout", rng.choice(["ok", "failed"], 200, p=[0.9, 0.1]))
    shown = np.where(status == "ok", times, np.nan)
    runs = pd.DataFrame({"n": 1, "run_status": status, "time": shown, "run_limit": 2})
    source = """data time\ndata run_limit\nrate ~ gamma(1, 1)
        time ~ exponential(rate) censored above run_limit"""
    rate = cenote.fit_text(source, runs.to_csv(index=False)).loc["rate"]
    exact = (1 + sum(status == "ok")) / (1 + np.nansum(shown) + 2 * sum(status == "timeout"))
    assert abs(rate["mean"] - exact) < 4.5 * rate.mcse_mean


def test_no_outcome_is_taken_for_an_option(cenote):
    space = """command = "seq {n}"\noptions.n = [1, 2, 3, 4]
        outcomes = { a = "output bytes", b = "wall" }"""
    measure(cenote, space)
    sizes = cenote.table("check", "surface", "runs.csv", "--bind", "y=b").set_index("name")["size"]
    assert sizes["x"] == sizes["y"] == 4


SPAWNS = """command = "sh -c 'setsid sleep 600 & echo $! $$ > ids; exec sleep 600'"
options.n = [1]
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_cenote(cenote, stop):
    with start(cenote, SPAWNS) as process:
        wait_until(lambda: lines_of(cenote.folder / "ids"))
        process.send_signal(stop)
    children = lines_of(cenote.folder / "ids")[0].split()
    wait_until(lambda: not any(map(is_alive, children)))
    assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert len(lines_of(cenote.folder / "runs.csv")) == 1


def test_the_limit_holds_while_cenote_is_suspended(cenote):
    with start(cenote, SPAWNS + "timeout = 2") as process:
        wait_until(lambda: lines_of(cenote.folder / "ids"))
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: not any(map(is_alive, lines_of(cenote.folder / "ids")[0].split())))
        process.send_signal(signal.SIGCONT)
        process.wait()
    assert list(pd.read_csv(cenote.folder / "runs.csv").run_status) == ["timeout"]


def test_an_ignored_sigchld_changes_nothing(cenote):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    space = "command = \"sh -c 'exit $0' {n}\"\noptions.n = [0, 4]"
    runs = measure(cenote, space, preexec_fn=ignore).set_index("n")
    assert (runs.run_status[0], runs.run_message[4]) == ("ok", "it exited with code 4")


def test_kills_at_random_moments_lose_only_the_runs_in_progress(cenote):
    space = "command = \"sh -c 'echo $0 >> log' {n}\"\noptions.n = { from = 1, to = 5000 }"
    design = {int(words[-1]) for words in planned(cenote, space, 400)}
    moments, kills = random.Random(1), 8
    for _ in range(kills):
        enough = min(400, len(lines_of(cenote.folder / "log")) + moments.randrange(1, 30))
        with start(cenote, space, 400) as process:
            wait_until(lambda least=enough: len(lines_of(cenote.folder / "log")) >= least)
            time.sleep(moments.uniform(0, 0.003))
            process.kill()
    runs = measure(cenote, space, 400)
    assert sorted(runs.n) == sorted(design)
    assert len(lines_of(cenote.folder / "log")) <= 400 + kills


ECHO = """command = "echo {level} {workload}"
timeout = 5
settings.workload = ["a", "b"]
options.level = [1, 2, 3]
outcomes.value.pattern = '\\d+'"""


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text + "b,1,ok,1,5,,ech",
    ],
    ids=["stored", "windows", "no last newline", "cut short"],
)
def test_a_stored_table_goes_on(cenote, resave):
    stored = ROOT / "tests/formats/runs-1.csv"
    (cenote.folder / "runs.csv").write_bytes(resave(stored.read_text()).encode())
    runs = measure(cenote, ECHO)
    assert list(runs.run_command[:4]) == list(pd.read_csv(stored).run_command)
    assert sorted(runs.run_command[4:]) == ["echo 1 b", "echo 3 a"]


def test_a_changed_space_never_mixes_with_old_runs(cenote):
    stored = shutil.copy(ROOT / "tests/formats/runs-1.csv", cenote.folder / "runs.csv")
    before = stored.read_bytes()
    for old, new, cause in [
        ("echo", "echo -n", "run_command"),
        ("d+", "d", "run_method"),
        ("value", "v", "no table"),
    ]:
        assert cause in cenote.error("measure", cenote.write("s.toml", ECHO.replace(old, new)))
        assert stored.read_bytes() == before
    runs = measure(cenote, ECHO.replace("timeout = 5", "timeout = 9"))
    assert list(runs[runs.run_command == "echo 2 a"].run_status) == ["timeout", "ok"]


def test_two_processes_cannot_add_to_one_table(cenote):
    with start(cenote, SPAWNS) as process:
        wait_until(lambda: lines_of(cenote.folder / "ids"))
        message = cenote.error("measure", "space.toml")
        process.terminate()
    assert "another process" in message


def test_the_design_is_even_and_in_random_order(cenote):
    space = """command = "p {w} {level} {rate} {kind}"
        settings.w = ["a", "b", "c"]
        [options]
        level = { from = 1, to = 10 }
        rate = { from = 1e-6, to = 1.0, log = true }
        kind = ["x", "y"]"""
    rows = pd.DataFrame(planned(cenote, space, 120), columns=["w", "level", "rate", "kind"])
    assert list(rows.w.value_counts()) == [40] * 3
    assert 20 < (rows.w == rows.w.shift()).sum() < 60
    assert rows.level.value_counts().between(9, 15).all()
    assert np.histogram(np.log10(rows.rate.astype(float)), 6, (-6, 0))[0].min() >= 14
    assert not (cenote.folder / "runs.csv").exists()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("{ from = 64, to = 600, step = 2, log = true }", [64, 128, 256, 512]),
        ("{ from = -0.3, to = 0.3, step = 0.1 }", [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3]),
        ("{ from = -1, to = 4, step = 2 }", [-1, 1, 3]),
    ],
)
def test_a_range_with_steps(cenote, values, expected):
    rows = planned(cenote, f'command = "p {{x}}"\noptions.x = {values}', 100)
    assert sorted(float(x) for (x,) in rows) == expected


@pytest.mark.parametrize(
    "condition",
    [
        "a >= 3 or c == 'off'",
        "not a < b and c != 'auto' or a == 5",
        "1 < a - b * 2 <= 3",
        "(a + b) % 3 == 0 and -a / 2 < -1",
        "(a > 2) + (b > 2) + (c == 'on') == 1",
    ],
)
def test_conditions_mean_what_python_means(cenote, condition):
    space = f"""command = "p {{a}} {{b}} {{c}}"\nrequire = "{condition}"
        options = {{ a = {{ from = 0, to = 5 }}, b = [0, 1, 4], c = ["off", "on", "auto"] }}"""
    every = [(a, b, c) for a in range(6) for b in (0, 1, 4) for c in ("off", "on", "auto")]
    valid = [it for it in every if eval(condition, dict(zip("abc", it, strict=True)))]
    assert sorted(planned(cenote, space, 100)) == sorted(list(map(str, it)) for it in valid)


def wide_space(*conditions):
    names = [f"o{i}" for i in range(200)]
    lines = [f'command = "p {" ".join(f"{{{it}}}" for it in names)}"']
    lines += [f"require = {json.dumps(conditions)}", *(f"options.{it} = [0, 1]" for it in names)]
    return "\n".join(lines)


def test_a_space_that_chance_never_meets_is_sampled(cenote):
    groups = [" + ".join(f"o{i}" for i in range(it, it + 40)) + " == 1" for it in (0, 40)]
    chain = [f"not o{i} or o{i + 1}" for i in range(80, 180)]
    rows = np.array(planned(cenote, wide_space(*groups, *chain), 120), dtype=int)
    assert len(np.unique(rows, axis=0)) == 120
    assert (rows[:, :80].reshape(-1, 40).sum(axis=1) == 1).all()
    assert (np.diff(rows[:, 80:181]) >= 0).all()
    assert rows[:, :80].any(axis=0).mean() > 0.9
    assert len(set(rows[:, 80:181].sum(axis=1))) > 25


def test_an_empty_space_names_the_conditions_in_conflict(cenote):
    space = wide_space("o1 or o9", "o1 > o2", "o5 == o6", "o2 + o3 == 2", "o3 or o4")
    message = cenote.error("measure", cenote.write("s.toml", space))
    assert message.endswith("these cannot all hold:\n  o1 > o2\n  o2 + o3 == 2\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('command = "p {a}"\noptions.a = [1', "line 2, column"),
        ('comand = "p"\noptions.a = [1]', "line 1: there is no key 'comand'; did you mean"),
        ('command = "p {b}"\noptions.a = [1, 2]', "has {a}"),
        ('command = "p -q\u00a0{a}"\noptions.a = [1, 2]', "line 1: command has a no-break space"),
        ('command = "p"\n[options]\ngröße = [1, 2]', "expected '=', saw 'ö'"),
        ('command = "p"\n[/options]', "line 2, column 2"),
        ('command = "p {a} | q"\noptions.a = [1, 2]', "runs no shell"),
        ('command = "no-such-program"\noptions.a = [1]', "cannot run 'no-such-program'"),
        ('command = "false"\noptions.a = [1]', "no run succeeded"),
        ("options.a = [1]", "has no command"),
        ('command = "p {level} {levle}"\noptions.level = [1, 2]', "did you mean 'level'"),
        ("options.a = { from = 1, to = 99999 }\nrequire = 'a % 64 == 0'", "give it a step"),
        ("options.a = [1, 1.0]", "twice"),
        ("options.a = { from = 0, to = 9, log = true }", "must start above 0"),
        ("options.a = { from = 3, to = 1 }", "no smaller"),
        ("options.run_status = [1]", "cannot be named"),
        ("options.time = [1]", "is taken"),
        ("[options]\na = [1]\n[outcomes]\nt = 'wall'\ntimeout = 3", "above the first section"),
        ("options.a = [1]\noutcomes.t.pattern = '('", "no regular expression"),
        ("options.a = [1]\ntimeout = '3 MB'", "seconds above 0"),
        ("options.a = [1]\ndefaults.a = 2", "'a' is never '2'"),
        ("options.a = ['on', 'off']\nrequire = \"a == 'of'\"", "'a' is never 'of'"),
        ("options.a = ['x', 'y']\nrequire = 'a < 2'", "is a label"),
        ("options.a = [1, 2]\nrequire = 'a = 2'", "makes no sense"),
        ("options.abc = [1, 2]\nrequire = 'abd > 1'", "did you mean 'abc'"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(cenote, text, cause):
    assert cause in cenote.error("measure", cenote.write("s.toml", text))


def test_commands_run_beside_the_space_file(cenote):
    (cenote.folder / "in").mkdir()
    cenote.write("in/valid.csv", "a,b\n1,x\n2,y\n2,y\n")
    cenote(
        "measure",
        cenote.write("in/s.toml", 'command = "touch {a}{b}"\nconfigurations = "valid.csv"'),
    )
    assert sorted(os.listdir(cenote.folder / "in")) == ["1x", "2y", "s.toml", "valid.csv"]


def test_failures_are_retried_on_request(cenote):
    space = 'command = "cat {file}"\noptions.file = ["space.toml", "later"]'
    measure(cenote, space)
    cenote.write("later", "")
    assert len(measure(cenote, space)) == 2
    assert list(measure(cenote, space, 100, "--retry-failed").run_status[2:]) == ["ok"]
    assert "1 of 2 runs failed" not in cenote("measure", "space.toml").stderr


def test_a_wider_real_range_keeps_its_runs(cenote):
    space = 'command = "echo {r}"\noptions.r = { from = 0.0, to = 1.0 }'
    measure(cenote, space, 20)
    assert len(measure(cenote, space.replace("1.0", "2.3"), 25)) == 25


def test_a_table_that_is_replaced_during_the_runs_stops_them(cenote):
    space = 'command = "sed -i s/{n}/{n}/ runs.csv"\noptions.n = [1, 2]'
    assert "was replaced" in cenote.error("measure", cenote.write("s.toml", space))


@pytest.mark.parametrize("labels", [["3.1", "3.9", "3.10"], [1, 2, "auto"]])
def test_labels_that_look_like_numbers_are_fitted_as_labels(cenote, labels):
    measure(cenote, f'command = "echo {{v}}"\nrepeats = 2\noptions.v = {json.dumps(labels)}')
    sizes = cenote.table("check", "surface", "runs.csv", "--bind", "y=time").set_index("name")
    assert sizes["size"]["x"] == 2 * 6


def test_an_outcome_that_is_no_time_is_not_censored_at_the_timeout(cenote):
    table = cenote.write("t.csv", "n,run_status,y,run_limit\n1,ok,25,0.3\n2,timeout,,0.3\n")
    source = "data y\ndata run_limit\nr ~ gamma(1, 1)\ny ~ exponential(r) censored above run_limit"
    assert "no limit of this outcome" in cenote.error("fit", cenote.write("m.pool", source), table)
