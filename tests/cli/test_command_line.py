"""Binding, messages, exit codes, and what a failure leaves behind."""

import contextlib
import os
import pty
import re
import resource
import shlex
import signal
import subprocess

import pytest
from conftest import BINARY, EARLIER_FIT, ENCODER, ROOT, SCHOOLS

TABLE = "setting,a,b,y\nu,0,1,1\nu,1,3,2\nv,1,0,5\nv,0,2,3\n"


def test_a_missing_binding_prints_a_command_that_works(cenote):
    message = cenote.error("fit", "partial_pooling", ENCODER[0], "--draws", 50)
    assert "'workload', 'logging'" in message
    command = shlex.split(message.splitlines()[-1])
    assert command[-1] == "setting=workload,y=time"
    assert "alpha_mu" in cenote(*command[1:]).stdout


@pytest.mark.parametrize(
    ("flags", "columns"),
    [
        ([], "'id', 'opt_a', 'opt_b', 'c,d'"),
        (["--ignore", "id,opt_*"], "'c,d'"),
        (["--bind", "x=id+opt_*"], "'id', 'opt_a', 'opt_b'"),
        (["--bind", "x=*", "--ignore", "c,d"], "'id', 'opt_a', 'opt_b'"),
    ],
)
def test_a_block_takes_the_columns_asked_for(cenote, flags, columns):
    model = cenote.write("m.pool", "columns x[k]\ndata y\na ~ normal(0, 1)\ny ~ normal(a, 1)")
    table = cenote.write("t.csv", 'id,opt_a,y,opt_b,"c,d"\n1,2,3,4,5')
    assert cenote.table("check", model, table, *flags).set_index("name")["columns"]["x"] == columns


def test_a_block_passes_over_an_index_and_advises_ignoring_stray_text_only(cenote):
    indexed = cenote.write("t.csv", ",setting,a,y\n0,u,0,1\n1,u,1,2")
    assert cenote.table("check", "no_pooling", indexed).set_index("name")["columns"]["x"] == "'a'"
    text = cenote.write("t.csv", "setting,a,y\nu,fast,1\nu,3,2")
    assert "--ignore a" in cenote.error("check", "no_pooling", text)
    slip = cenote.write("t.csv", TABLE.replace("3,2", "NA,2"))
    assert "--ignore" not in cenote.error("check", "no_pooling", slip)


def test_fit_says_what_drop_redundant_removed(cenote):
    table = cenote.write(
        "t.csv", "setting,root,on,off,y\nu,1,True,False,1\nu,1,False,True,2\nu,1,True,False,4"
    )
    notes = cenote("fit", "no_pooling", table, "--draws", 50, "--seed", 1).stderr
    assert "as constant: 'root'" in notes
    assert "exactly one is on: 'off'" in notes


def test_a_block_may_lose_every_column(cenote):
    summary = cenote.fit(
        "partial_pooling", cenote.write("t.csv", "setting,root,y\nu,1,1\nu,1,2\nu,1,4")
    )
    assert list(summary.index) == ["alpha_mu", "alpha_sd", "b", "sigma_mu", "alpha[u]", "sigma[u]"]
    assert cenote.predict("setting\nu").q50[0] == pytest.approx(7 / 3, abs=0.3)


def test_models_lists_and_prints(cenote):
    assert list(cenote.table("models").model) == sorted(
        path.stem for path in ROOT.glob("stdlib_models/*.pool")
    )
    assert (
        cenote("models", "no_pooling").stdout
        == (ROOT / "stdlib_models/no_pooling.pool").read_text()
    )


def test_warnings_advise_and_strict_fails(cenote):
    flags = ["--no-rewrite", "all", "--draws", 200, "--seed", 1, "--strict", "--quiet"]
    flags += ["--prior", "mu ~ normal(0, if(tau < 2, 5, -1))"]  # trajectories diverge at a wall
    result = cenote("fit", *SCHOOLS, *flags, "--max-depth", 1, "--target-accept", 0.3, code=3)
    assert result.stdout == ""
    for words in [
        "diverged.*--target-accept",
        "R-hat.*--draws",
        "ESS.*--draws",
        "cut off.*--max-depth",
    ]:
        assert re.search(words, result.stderr)
    assert cenote("summary", "fit.nc", "--strict", code=3).stderr in result.stderr


def test_a_constant_definition_raises_no_warning(cenote):
    assert (
        cenote("fit", *SCHOOLS, "--prior", "c = 0.1", "--seed", 1, "--strict", "--quiet").stderr
        == ""
    )


BAD_FLAGS = {
    "--chains 0": "--chains takes a whole number",
    "--draws -1": "--draws takes a whole number",
    "--seed 1.5": "--seed takes a whole number",
    "--target-accept 1": "above 0 and below 1",
    "--format xml": "table, csv or json",
    "--no-rewrite folding": "no rewrite 'folding'",
    "--keep gamma": "saves no 'gamma'",
    "--set floor=1": "no const 'floor'; it has 'noise_floor'",
    "--set noise_floor=low": "must be a number",
    "--set noise_floor": "needs a name and '='",
    "--bind z=a": "reads no 'z'",
    "--bind y=tme": "has no column 'tme'",
    "--bind y=a,y=b": "given twice",
    "--bind x=opt_*": "matches 'opt_*'",
    "--ignore c": "has no column 'c'",
    "--ignore a,b": "no column left over",
    "--prior 'beta_m ~ normal(0, 1)'": "did you mean 'beta_mu'?",
    "--prior 'b ~ exponential('": "--prior:1:16",
    "--prior 'const noise_flor = 1'": "did you mean 'noise_floor'?",
    "--prior 'noise_flor = 1'": "did you mean 'noise_floor'?",
    "--bind x=a+y": "'y' is the response",
    "-o base.pool": "the ending of another format",
    "--colour": "--colour",
    "-o absent/fit.nc": "cannot write 'absent/fit.nc'",
    "-o .": "not a regular file",
    "-o t.csv": "replace its own input",
}


@pytest.mark.parametrize(("flags", "message"), BAD_FLAGS.items())
def test_a_bad_flag_is_named(cenote, flags, message):
    assert message in cenote.error(
        "fit", "partial_pooling", cenote.write("t.csv", TABLE), *shlex.split(flags)
    )
    assert os.listdir(cenote.folder) == ["t.csv"]


PRIOR = "m ~ normal(0, 1)\n"
BAD_DATA = [
    (
        "use no_pooling",
        TABLE.replace("3,2", "fast,2"),
        "line 3, column 'b': 'fast' is not a finite number",
    ),
    ("use no_pooling", TABLE.replace("v,0", ",0"), "line 5, column 'setting': the cell is empty"),
    ("use no_pooling", "setting,a,y\nu,0,0.1\nu,1,0.1\nu,2,0.1", "no spread in any setting"),
    ("use no_pooling", "", "t.csv is empty"),
    (
        PRIOR + "data y with log\ny ~ normal(m, 1)",
        "y\n1\n0",
        "line 3, column 'y': the model takes its log",
    ),
    (PRIOR + "data y\ny ~ bernoulli_logit(m)", "y\n1\n2", "0 or 1, but it is 2 at t.csv, line 3"),
    (PRIOR + "data y\ny ~ lognormal(m, 1)", "y\n1\n-1", "positive, but it is -1 at t.csv, line 3"),
    (
        PRIOR + "data y\ny ~ binomial_logit(3, m)",
        "y\n1\n4",
        "the trials, but it is 4 at t.csv, line 3",
    ),
    (
        PRIOR + "data y\ndata s\ny ~ normal(m, s)",
        "y,s\n1,1\n1,-1",
        "positive, but it is -1 at t.csv, line 3",
    ),
    (
        PRIOR + "data y\ndata x\ny ~ normal(m * log(x), 1)",
        "y,x\n1,1\n1,-1",
        "undefined at t.csv, line 3",
    ),
    (PRIOR + "factor g\ndata u[g]", "g,u\na,1\na,2", "'a' has '2' here and '1' at t.csv, line 2"),
    (
        PRIOR + "factor f\nfactor g in f",
        "g,f\na,A\na,B",
        "'a' has 'B' here and 'A' at t.csv, line 2",
    ),
    (PRIOR, "y\n1", "declares no column"),
]


@pytest.mark.parametrize("command", ["fit", "check"])
@pytest.mark.parametrize(("source", "table", "message"), BAD_DATA, ids=range(len(BAD_DATA)))
def test_bad_data_are_named_and_harm_no_output(cenote, command, source, table, message):
    (cenote.folder / "fit.nc").write_bytes(EARLIER_FIT)
    assert message in cenote.error(
        command, cenote.write("m.pool", source), cenote.write("t.csv", table)
    )
    assert (cenote.folder / "fit.nc").read_bytes() == EARLIER_FIT
    assert len(os.listdir(cenote.folder)) == 3


def test_bad_files_and_commands_are_named(cenote):
    assert "/dev/zero, line 1: this is not UTF-8" in cenote.error("fit", "no_pooling", "/dev/zero")
    assert "cannot read 'absent.csv'" in cenote.error("fit", "no_pooling", "absent.csv")
    assert "Is a directory" in cenote.error("fit", "no_pooling", ".")
    assert "name a CSV file" in cenote.error("fit", "no_pooling")
    assert "did you mean 'no_pooling'?" in cenote.error("fit", "nopooling")
    assert "did you mean 'fit'?" in cenote.error("fti")


@pytest.mark.parametrize("limit", [2_000, 30_000], ids=["spool", "fit"])
def test_a_failed_write_harms_no_output(cenote, limit):
    (cenote.folder / "fit.nc").write_bytes(EARLIER_FIT)
    result = cenote(
        "fit",
        *SCHOOLS,
        "--draws",
        100,
        code=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "cannot write" in result.stderr
    assert [path.read_bytes() for path in cenote.folder.iterdir()] == [EARLIER_FIT]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_terminal_shows_progress_and_a_fit_stopped_in_warm_up_harms_no_output(cenote, stop, code):
    (cenote.folder / "fit.nc").write_bytes(EARLIER_FIT)
    ours, theirs = pty.openpty()
    command = [
        BINARY,
        "fit",
        "partial_pooling",
        *ENCODER,
        "--warmup",
        "1000000",
        "--checkpoint-every",
        "1000",
    ]
    with subprocess.Popen(command, cwd=cenote.folder, stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1000)
        process.send_signal(stop)
        with contextlib.suppress(OSError):  # how a terminal says that it was closed
            while os.read(ours, 1000):
                pass
    os.close(ours)
    assert b"sampling [" in shown
    assert process.returncode == code
    assert [path.read_bytes() for path in cenote.folder.iterdir()] == [EARLIER_FIT]


def test_quiet_keeps_a_summary_that_a_format_asks_for(cenote):
    words = "fit", *SCHOOLS, "--seed", 1
    assert cenote(*words, "--quiet").stdout == ""
    quiet = cenote(*words, "--quiet", "--format", "csv")
    assert (quiet.stdout, quiet.stderr) == (cenote(*words, "--format", "csv").stdout, "")


def test_a_count_is_a_whole_number_in_json(cenote):
    assert '"size": 8,' in cenote("check", *SCHOOLS, "--format", "json").stdout
