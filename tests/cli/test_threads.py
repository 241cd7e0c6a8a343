"""Each command that has threads gives what one thread gives. TSan runs these."""

import pytest
from conftest import ENCODER, EXAMPLES

SHORT = ["--draws", 100, "--warmup", 100]
NEW = EXAMPLES / "encoder/new.csv"
COMMANDS = [
    [
        "fit",
        "partial_pooling",
        *ENCODER,
        *SHORT,
        "--seed",
        1,
        "--checkpoint-every",
        0.001,
        "--log-likelihood",
    ],
    ["predict", "fit.nc", ENCODER[0]],
    ["simulate", "fit.nc", "--seed", 1],
    ["influences", "fit.nc"],
    ["coverage", "fit.nc"],
    ["best", "fit.nc", NEW, "--minimize"],
    ["suggest", "fit.nc", NEW, "-n", 2],
    ["compare", "fit.nc"],
    ["sensitivity", "fit.nc"],
    ["report", "fit.nc"],
    ["sensitivity", "no_pooling", *ENCODER, *SHORT, "--vary", "noise_floor=0.01,0.02,0.03"],
    ["calibrate", "no_pooling", *ENCODER, *SHORT, "--simulations", 10],
    ["evaluate", "no_pooling", *ENCODER, *SHORT, "--alpha", "2,3", "--repetitions", 2],
    ["fourier", ENCODER[0], "--target", "time", "--ignore", "workload"],
    ["gate", EXAMPLES / "suite/old.csv", EXAMPLES / "suite/new.csv", "--threshold", "50%"],
    ["changes", EXAMPLES / "suite/suite.csv", "--runner", "machine"],
]
# A model of each solver and move, with its table.
MODELS = {
    "variational": ["surface", *ENCODER],
    "columns": ["wide_pooling", *ENCODER, *SHORT],
    "formula": ["time ~ (1 | workload) + (1 | denoise)", ENCODER[0], "--family", "gamma", *SHORT],
    **{
        name: [EXAMPLES / name / f"{name}.pool", EXAMPLES / name / f"{name}.csv", *SHORT]
        for name in ("slopes", "drift", "throttling", "tail_latency", "measurement_error")
    },
}
NEW_ROWS = {"drift": EXAMPLES / "drift/next.csv"}


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: f"{words[0]} {str(words[1])[-10:]}")
def test_threads_change_no_result(cenote, words):
    if "fit.nc" in words:
        cenote("fit", "partial_pooling", *ENCODER, *SHORT, "--seed", 1)

    def result(threads):
        own = ["--scores", f"scores-{threads}"] if words[0] == "evaluate" else []
        printed = cenote(*words, *own, "--threads", threads).stdout
        return (cenote.folder / "report.html").read_text() if words[0] == "report" else printed

    assert result(4) == result(1) != ""


@pytest.mark.parametrize("name", MODELS)
def test_threads_change_no_fit_or_prediction(cenote, name):
    def result(threads):
        flags = "--seed", 1, "--threads", threads
        summary = cenote("fit", *MODELS[name], *flags, "--for-arviz").stdout
        new = NEW_ROWS.get(name, MODELS[name][1])
        return summary + cenote("predict", "fit.nc", new, *flags).stdout

    assert result(4) == result(1) != ""


def test_threads_change_no_choice_in_a_space(cenote):
    space = cenote.write(
        "space.toml",
        'command = "seq {a} {b}"\n[options]\na = { from = 1, to = 30 }\nb = [30, 60, 80, 99]\n'
        '[outcomes]\nsize = "output bytes"\n',
    )

    def result(threads):
        flags = "--minimize", "size", "--budget", 24, "--threads", threads, "-o", f"{threads}.csv"
        return cenote("tune", space, *flags).stdout

    assert result(4) == result(1) != ""
