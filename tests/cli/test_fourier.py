"""Fourier learning, on functions whose spectra are known."""

import itertools
import json
import math
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from conftest import BINARY, ROOT
from scipy.linalg import hadamard


def cube(options):
    return pd.DataFrame(itertools.product([0, 1], repeat=options)).add_prefix("o")


def sign(rows, term):
    return (1 - 2 * rows[term.split(":")]).prod(axis=1)


def with_terms(rows, terms, constant=20):
    return rows.assign(f=constant + sum(size * sign(rows, term) for term, size in terms.items()))


def learn(cenote, rows, *flags):
    table = cenote.write("t.csv", rows.to_csv(index=False))
    return json.loads(cenote("fourier", table, "--target", "f", "--format=json", *flags).stdout)


def coefficients(model):
    return {":".join(term["options"]): term["coefficient"] for term in model["terms"]}


def true_error(cenote, rows, model):
    predicted = cenote.table("predict", "model.json", cenote.write("n.csv", rows.to_csv()))["mean"]
    return ((2 * (predicted - rows.f) / np.ptp(model["range"])) ** 2).mean()


@pytest.mark.parametrize("method", ["sparse", "progressive"])
def test_the_papers_example(cenote, method):
    model = learn(cenote, cube(2).assign(f=[3, 2, 4, 1]), "--method", method)
    assert coefficients(model) == {"": 2.5, "o1": 1, "o0:o1": -0.5}
    assert [term["energy"] for term in model["terms"]] == [0, 0.8, 1]
    assert model["certificate"] == {"error": 0, "confidence": 1}


def test_a_whole_table_has_the_spectrum_of_a_hadamard_matrix(cenote):
    rows = cube(12).assign(f=np.random.default_rng(1).normal(size=4096))
    found = coefficients(learn(cenote, rows.sample(frac=1, random_state=1)))
    expected = hadamard(4096) @ rows.f / 4096
    names = [":".join(rows.columns[:-1][row == 1]) for row in cube(12).to_numpy()]
    assert [found[name] for name in names] == pytest.approx(expected, abs=1e-12)


def test_progressive_draws_what_its_formulas_say_and_scales_by_the_valid_share(cenote):
    rows = with_terms(cube(15).query("o0 == 0"), {"o3": 6, "o1:o7": -4}).reset_index(drop=True)
    model = learn(cenote, rows, "--method=progressive", "--error", 0.4, "--confidence", "80%")
    d, delta = 0.3, 1 - math.sqrt(0.8)
    m1 = math.ceil(32 / d**2 * (16 * math.log(2) + math.log(1 / delta)))
    assert model["samples"] == m1 + math.ceil(9 / (2 * d**2) * math.log(2 / delta))
    halves = {"": 20, "o3": 3, "o0:o3": 3, "o1:o7": -2, "o0:o1:o7": -2}
    assert coefficients(model) == pytest.approx(halves, abs=0.2)
    assert true_error(cenote, rows, model) < 0.01


def test_progressive_grows_until_it_would_outnumber_the_space(cenote):
    rows = cube(12).assign(f=np.random.default_rng(1).choice([-1, 1], 4096))
    model = learn(cenote, rows, "--method=progressive", "--error", 0.8)
    assert model["measured"] == 4096
    assert model["certificate"] == {"error": 0, "confidence": 1}


def test_sparse_certifies_from_a_small_share_and_finds_the_log_scale(cenote):
    terms = {"o1": 0.5, "o4": -0.3, "o1:o4": 0.2, "o9": 0.4, "o2:o5:o9": 0.25}
    rows = with_terms(cube(14), terms, constant=1).assign(f=lambda rows: np.exp(rows.f))
    model = learn(cenote, rows, "--error", 0.1)
    assert model["scale"] == "log"
    assert model["measured"] < 400
    assert model["certificate"] == {"error": 0.1, "confidence": 0.95}
    assert coefficients(model) == pytest.approx({"": 1, **terms}, abs=1e-6)
    assert learn(cenote, rows, "--error", 0.1, "--threads", 1) == model


def test_noise_is_not_certified_below_its_variance(cenote):
    rows = cube(12).assign(f=np.random.default_rng(2).choice([-0.5, 0.5], 4096))
    model = learn(cenote, rows, "--range=-1,1", "--error", 0.2, "--budget", 1500)
    assert model["measured"] == 1500
    assert 0.25 < true_error(cenote, rows, model) < model["certificate"]["error"] < 0.4
    flags = ["--range=-1,1", "--error", 0.2, "--budget", 100, "--strict"]
    assert "not certified" in cenote("fourier", "t.csv", "--target", "f", *flags, code=3).stderr


def test_terms_among_200_options_are_recovered(cenote):
    rng = np.random.default_rng(3)
    terms = {f"o{10 * i}": 1 + i / 10 for i in range(10)}
    terms |= {f"o{10 * i}:o{10 * i + 30}": -1.0 for i in range(5)}
    terms |= {f"o{10 * i}:o{10 * i + 10}:o90": 0.7 for i in range(5)}
    rows = with_terms(pd.DataFrame(rng.integers(0, 2, (1000, 200))).add_prefix("o"), terms)
    assert coefficients(learn(cenote, rows)) == pytest.approx({"": 20, **terms}, abs=1e-6)
    assert "--method sparse" in cenote.error(
        "fourier", "t.csv", "--target=f", "--method=progressive"
    )


def test_few_rows_are_all_learned_from_and_predictions_are_clipped(cenote):
    rows = with_terms(cube(8), {"o0": 4, "o1": 2, "o2": 1})
    model = learn(cenote, rows.query("f > 13").sample(40, random_state=1))
    assert (model["measured"], model["certificate"]) == (40, None)
    assert model["errors"]["basis"] == "cross-validation"
    predicted = cenote.table("predict", "model.json", cenote.write("n.csv", rows.to_csv()))["mean"]
    assert predicted.to_numpy() == pytest.approx(rows.f.clip(lower=15), abs=1e-4)


def test_a_repeated_row_has_the_median_and_a_constant_is_a_constant(cenote):
    assert coefficients(learn(cenote, pd.DataFrame({"a": [0, 0, 0, 1], "f": [1, 9, 3, 5]}))) == {
        "": 4,
        "a": -1,
    }
    assert coefficients(learn(cenote, cube(4).head(11).assign(f=7))) == {"": 7}


def test_a_real_system_is_predicted_from_few_rows(cenote, shared):
    rows = pd.read_csv(shared / "data/single-workload/x264.csv").rename(columns={"PERF": "f"})
    learn(cenote, rows.sample(80, random_state=1))
    predicted = cenote.table("predict", "model.json", cenote.write("n.csv", rows.to_csv()))["mean"]
    assert (predicted / rows.f - 1).abs().mean() < 0.0087  # the best published


@pytest.mark.parametrize(
    ("csv", "flags", "said"),
    [
        ("a,f\n0,1\n4,2", [], "line 3, column 'a': an option is 0 or 1, not '4'"),
        ("a,f\n0,1\n1,9", ["--range", "0,5"], "line 3, column 'f': 9 is outside --range 0,5"),
        ("a,f\n0,1\n1,9", ["--range", "5,0"], "a lower and a higher"),
        ("a,f\n0,1\n1,9", ["-o", "x", "--plot", "x"], "-o and --plot would both write 'x'"),
        ("a,f\n0,1\n1,9", ["-o", "t.csv"], "would replace its own input"),
        ("a,f\n0,1\n1,9", ["--emit-model", "./model.json"], "would both write"),
        ("a,f\n0,1\n1,9", ["--options", "a,f"], "is the target"),
        ('"a""",f\n0,1\n1,9', ["--emit-model", "m.pool"], "cannot name the option"),
    ],
)
def test_bad_input_is_named(cenote, csv, flags, said):
    assert said in cenote.error("fourier", cenote.write("t.csv", csv), "--target", "f", *flags)
    assert [path.name for path in cenote.folder.iterdir()] == ["t.csv"]


def test_the_first_format_opens_and_others_are_refused(cenote):
    stored = (ROOT / "tests/formats/fourier-1.json").read_text()
    new = cenote.write("n.csv", "b,a\n1,0\n0,1")
    assert list(cenote.table("predict", cenote.write("m.json", stored), new)["mean"]) == [2, 4]
    for text, said in [
        (stored[:-9], "neither a fit"),
        (stored.replace('"version": 1', '"version": 2'), "newer"),
        (stored.replace('"b"', '"c"', 1), "damaged"),
    ]:
        assert said in cenote.error("predict", cenote.write("m.json", text), new)


def test_an_emitted_model_pools_the_terms_across_workloads(cenote):
    def workload(name, size):
        rows = with_terms(cube(5), {"o0": 0.5, "o1:o3": size}, constant=1)
        return rows.assign(f=np.exp(rows.f), setting=name).rename(columns={"o3": "x:3"})

    learn(cenote, workload("", 0.2).drop(columns="setting")[:-1], "--emit-model", "m.pool")
    table = cenote.write("w.csv", pd.concat([workload("u", 0.1), workload("v", 0.3)]).to_csv())
    means = cenote.fit("m.pool", table, "--bind", "y=f")["mean"]
    expected = {"beta[u,o0]": 0.5, "beta[v,o0]": 0.5, "beta[u,o1:x:3]": 0.1, "beta[v,o1:x:3]": 0.3}
    assert dict(means.filter(like="beta[")) == pytest.approx(expected, abs=0.002)
    assert "line 2, column 'o0'" in cenote.error(
        "predict", "fit.nc", cenote.write("n.csv", workload("u", 0).assign(o0=2).to_csv())
    )
    means = cenote.fit("fourier", table, "--bind", "y=f")["mean"]
    assert len(means.filter(like="beta_mu")) == 5 + 10
    assert dict(means[list(expected)]) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ('"a:c"', "no column 'c'"),
        ('"a:b", "b:a"', "each parity once"),
        ("1.5", "write parities(x, 3)"),
    ],
)
def test_unsound_parities_are_refused(cenote, terms, said):
    table = cenote.write("t.csv", "setting,a,b,y\ns,0,0,1\ns,0,1,2\ns,1,1,4")
    prior = f"columns z[term] = parities(x, {terms})"
    assert said in cenote.error("check", "fourier", table, "--prior", prior)


def program(cenote, body):
    """It notes each call, and prints what it stands for."""
    cenote.write("p.sh", f'echo "$*" >> calls\n{body}\n')
    return ["fourier", "--options", "a,b", "--measure", "sh p.sh {a} {b}", "--format=json"]


def calls(cenote):
    return (cenote.folder / "calls").read_text().splitlines()


def test_a_program_is_repeated_by_its_spread_and_never_measured_twice(cenote):
    words = program(
        cenote, 'n=$(grep -c "^1 1" calls); echo took $((10 + 4 * $1 + $1 * $2 * n * n))'
    )
    assert cenote(*words, "--dry-run").stdout.startswith("4 measurements ahead, of 5 runs each")
    assert [path.name for path in cenote.folder.iterdir()] == ["p.sh"]
    first = cenote(*words, "--read-output")
    assert pd.Series(calls(cenote)).value_counts().to_dict() == {
        "0 0": 5,
        "0 1": 5,
        "1 0": 5,
        "1 1": 10,
    }
    assert json.loads(first.stdout)["range"] == [10, 14 + (25 + 36) / 2]
    assert cenote(*words, "--read-output").stdout == first.stdout
    assert len(calls(cenote)) == 25
    assert "not a log of this command" in cenote.error(*words)


def test_a_failed_or_overlong_run_is_reported_and_is_no_time(cenote):
    words = program(cenote, "case $1$2 in 01) echo oops >&2; exit 7;; 11) sleep 600;; esac")
    result = cenote(*words, "--time-limit", 2, "--repeats", 1)
    assert "a=0, b=1 is left out: it exited with code 7, and said 'oops'" in result.stderr
    assert "a=1, b=1 is left out: it outlasted the time limit" in result.stderr
    model = json.loads(result.stdout)
    assert (model["measured"], model["failed"]) == (2, 2)
    assert model["range"][1] < 2
    program(cenote, "")
    assert json.loads(cenote(*words, "--repeats", 1).stdout)["failed"] == 2
    assert json.loads(cenote(*words, "--repeats", 1, "--retry-failed").stdout)["failed"] == 0
    assert len(calls(cenote)) == 6


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_study_goes_on_from_its_log(cenote, stop):
    words = program(cenote, "[ $(wc -l < calls) = 8 ] && touch stuck && sleep 5; echo $1$2")
    process = subprocess.Popen([BINARY, *words, "--read-output"], cwd=cenote.folder)
    while process.poll() is None and not (cenote.folder / "stuck").exists():
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    with (cenote.folder / "model.json.log").open("a") as log:
        log.write('{"configuration":"11","val')
    model = json.loads(cenote(*words, "--read-output").stdout)
    assert coefficients(model) == {"": 5.5, "a": -5, "b": -0.5}
    assert len(calls(cenote)) == 20 + 1


def test_values_are_arguments_and_only_valid_configurations_run(cenote):
    cenote.write("p.sh", "printf '[%s]' \"$@\" >> calls; echo >> calls")
    valid = cenote.write("v.csv", "a,b\n1,0\n0,1\n1,0")
    command = "sh p.sh '{a?$(touch x); y}' --b={b?on:off} '' {c} \"d\\\"\""
    cenote("fourier", "--valid", valid, "--measure", command, "--repeats", 1)
    assert sorted(calls(cenote)) == ['[$(touch x); y][--b=off][][{c}][d"]', '[--b=on][][{c}][d"]']
    assert not (cenote.folder / "x").exists()


@pytest.mark.parametrize(
    ("options", "command", "said"),
    [
        ("a", "echo {a} > x", "runs no shell"),
        ("a,b", "echo {a}", "does not use the option 'b'"),
        ("a", "no-such-program {a}", "cannot run 'no-such-program'"),
        ("a", "false {a}", "every run so far has failed"),
        (",".join("abcdefghijk"), "echo " + "".join(f"{{{o}}}" for o in "abcdefghijk"), "--range"),
    ],
)
def test_a_command_that_cannot_work_is_refused(cenote, options, command, said):
    assert said in cenote.error("fourier", "--options", options, "--measure", command)


def test_what_a_table_cannot_show_is_said(cenote):
    rows = with_terms(cube(6).query("o0 + o1 < 2"), {"o2": 3})
    assert learn(cenote, rows, "--error", 0.1)["certificate"] is None
    assert learn(cenote, rows, "--error", 0.1, "--whole")["certificate"]["confidence"] == 1
    words = ["fourier", "t.csv", "--target", "f"]
    assert "only memorises" in cenote(*words, "--method", "progressive").stderr
    assert "48 rows are 2 configurations" in cenote(*words, "--options", "o3").stderr


def test_failures_count_against_the_budget(cenote):
    cenote.write("p.sh", "echo >> calls; exit $1")
    flags = ["--measure", "sh p.sh {a} {b} {c} {d} {e}", "--repeats", 1, "--budget", 12]
    cenote("fourier", "--options", "a,b,c,d,e", *flags)
    assert len(calls(cenote)) == 12
