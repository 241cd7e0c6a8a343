"""Runs that are stopped, disks that fill, and memory that ends."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import xarray as xr
from conftest import BINARY, EARLIER_FIT, ENCODER, IS_SANITIZED, ROOT, SCHOOLS

unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="sanitizers reserve terabytes of addresses")

# Without marginalising, so that the centring is learned; and mostly warm-up.
LONG = [
    "partial_pooling",
    *ENCODER,
    "--no-rewrite",
    "marginalise",
    "--chains",
    3,
    "--warmup",
    1000,
    "--draws",
    600,
    "--seed",
    7,
]
# Its trees are so short that it samples on, to more than 1,000 draws.
GROWING = [*SCHOOLS, "--chains", 2, "--max-depth", 1, "--no-rewrite", "all", "--seed", 7]
OFTEN = ["--checkpoint-every", 0.001]


def draws_in(path):
    groups = [
        xr.load_dataset(path, group=name, engine="h5netcdf")
        for name in ("posterior", "sample_stats")
    ]
    return xr.merge(groups)


def start(cenote, *words):
    return subprocess.Popen(
        [BINARY, "fit", *map(str, words)],
        cwd=cenote.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(process, condition):
    while process.poll() is None and not condition():
        time.sleep(0.001)


def has_saved_draws(cenote):
    try:
        return (cenote.folder / "fit.nc.checkpoint/1.draws").stat().st_size > 20_000
    except FileNotFoundError:
        return False


def stop_when(cenote, condition, stop, *words):
    with start(cenote, *words, *OFTEN) as process:
        wait_for(process, condition)
        process.send_signal(stop)
        return process.communicate()[1], process.returncode


@pytest.mark.parametrize("words", [LONG, GROWING], ids=["warming up", "growing"])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_stopped_at_random_moments_resumes_to_the_same_draws(cenote, words, stop):
    began = time.monotonic()
    cenote("fit", *words, "-o", "unbroken.nc")
    whole = time.monotonic() - began
    expected = draws_in(cenote.folder / "unbroken.nc")
    moments = random.Random(1)
    for _ in range(3):
        (cenote.folder / "fit.nc").write_bytes(EARLIER_FIT)
        for threads in (1, 2, 3):
            end = time.monotonic() + moments.uniform(0.1, 0.7) * whole
            notes, code = stop_when(
                cenote,
                lambda end=end: time.monotonic() > end,
                stop,
                *words,
                "--resume",
                "--threads",
                threads,
            )
            assert code in (0, 130, -stop), notes
            if (cenote.folder / "fit.nc").read_bytes() != EARLIER_FIT:
                cenote("summary", "fit.nc")
        cenote("fit", *words, "--resume")
        xr.testing.assert_equal(draws_in(cenote.folder / "fit.nc"), expected)
        assert not (cenote.folder / "fit.nc.checkpoint").exists()


ENDLESS = [*SCHOOLS, "--draws", 1_000_000, "--seed", 7]


def test_ctrl_c_leaves_a_partial_fit_and_keeps_the_earlier_one(cenote):
    cenote("fit", *SCHOOLS, "--draws", 50, "--seed", 7)
    earlier = (cenote.folder / "fit.nc").read_bytes()
    notes, code = stop_when(cenote, lambda: has_saved_draws(cenote), signal.SIGINT, *ENDLESS)
    assert code == 130
    assert "marked as partial" in notes
    assert "--resume" in notes
    assert (cenote.folder / "fit.nc.earlier").read_bytes() == earlier
    assert "partial" in cenote("summary", "fit.nc", "--strict", code=3).stderr
    assert "partial" in cenote("predict", "fit.nc", SCHOOLS[1]).stderr
    partial, short = (draws_in(cenote.folder / name).mu[0] for name in ("fit.nc", "fit.nc.earlier"))
    assert np.array_equal(partial[:50], short)
    # A second partial fit does not push the whole one out.
    assert (
        stop_when(
            cenote, iter([False] * 500 + [True]).__next__, signal.SIGINT, *ENDLESS, "--resume"
        )[1]
        == 130
    )
    assert (cenote.folder / "fit.nc.earlier").read_bytes() == earlier


def test_a_checkpoint_serves_only_its_own_run(cenote):
    stop_when(cenote, lambda: has_saved_draws(cenote), signal.SIGINT, *ENDLESS)
    folder = cenote.folder / "fit.nc.checkpoint"
    other = cenote.write("t.csv", SCHOOLS[1].read_text().replace("28", "29"))
    for words, message in [
        ([*ENDLESS, "--warmup", 10], "differs in --warmup"),
        ([*ENDLESS[:-1], 8], "differs in --seed"),
        ([*ENDLESS, "--prior", "mu ~ normal(0, 1)"], "differs in the model"),
        ([SCHOOLS[0], other, *ENDLESS[2:]], "differs in the data"),
    ]:
        assert message in cenote.error("fit", *words, "--resume")
    for name in ("1.draws", "1.state", "run.json"):
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole[:-9])
        assert f"{name}' is damaged" in cenote.error("fit", *ENDLESS, "--resume")
        (folder / name).write_bytes(whole)
    manifest = (folder / "run.json").read_text()
    (folder / "run.json").write_text(manifest.replace('"seconds": ', '"seconds": 100'))
    assert "Add --resume" in cenote.error("fit", *SCHOOLS)


def test_a_stored_checkpoint_of_format_1_still_resumes(cenote):
    shutil.copytree(ROOT / "tests/formats/1.checkpoint", cenote.folder / "fit.nc.checkpoint")
    flags = ["--chains", 2, "--draws", 4000, "--warmup", 100, "--no-rewrite", "marginalise"]
    assert "with --seed 1." in cenote("fit", *SCHOOLS, *flags, "--resume").stderr
    assert float(draws_in(cenote.folder / "fit.nc").mu.mean()) == pytest.approx(4.4, abs=0.3)


def test_a_running_fit_cannot_be_resumed_by_another(cenote):
    with start(cenote, *ENDLESS, *OFTEN) as process:
        wait_for(process, lambda: has_saved_draws(cenote))
        process.send_signal(signal.SIGSTOP)
        try:
            assert "still going" in cenote.error("fit", *ENDLESS, "--resume")
        finally:
            process.kill()


@pytest.mark.parametrize("limit", [200_000, 500_000], ids=["draws", "fit"])
def test_a_full_disk_loses_neither_the_earlier_fit_nor_the_run(cenote, limit):
    words = ["fit", *SCHOOLS, "--draws", 2000]
    (cenote.folder / "fit.nc").write_bytes(EARLIER_FIT)
    result = cenote(
        *words,
        *OFTEN,
        code=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "--resume" in result.stderr
    assert (cenote.folder / "fit.nc").read_bytes() == EARLIER_FIT
    seed = cenote(*words, "--resume").stderr.split("--seed ")[1].split(".")[0]
    cenote(*words, "--seed", seed, "-o", "unbroken.nc")
    xr.testing.assert_equal(*(draws_in(cenote.folder / name) for name in ("fit.nc", "unbroken.nc")))


def crossed(cenote, levels):
    source = (
        "factor g\nfactor h\ndata y\nd[g, h] ~ student_t(4, 0, 1)\ny ~ student_t(4, d[g, h], 1)"
    )
    rows = "".join(f"g{i},h{i},{i % 5}\n" for i in range(levels))
    return cenote.write("m.pool", source), cenote.write("t.csv", "g,h,y\n" + rows)


@unsanitized
def test_what_memory_cannot_hold_is_refused(cenote):
    limit = 2**30
    result = cenote(
        "fit",
        *crossed(cenote, 1000),
        code=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    assert "sampling this model in 4 chains needs" in result.stderr
    assert len(os.listdir(cenote.folder)) == 2


def test_draws_that_no_disk_can_hold_are_refused(cenote):
    assert "Save fewer, with --draws or --keep" in cenote.error(
        "fit", *crossed(cenote, 100), "--draws", 1_000_000, "--chains", 512
    )


def test_an_improper_posterior_is_diagnosed_wherever_its_fit_is_used(cenote):
    source = "data x\ndata y\nb ~ flat()\ny ~ bernoulli_logit(b * x)"
    words = cenote.write("m.pool", source), cenote.write("t.csv", "x,y\n-1,0\n1,1"), "--seed", 1
    result = cenote("fit", *words, "--draws", 200, "--strict", code=3)
    assert "nan" not in result.stdout
    assert "has not converged" in cenote("predict", "fit.nc", "t.csv").stderr


def chain_of_definitions(count, operators):
    steps = [f"a{i} = a{i - 1}" + " + m" * operators for i in range(1, count)]
    return "\n".join(["m ~ normal(0, 1)", "a0 = m", *steps])


def nested_sums(depth):
    labels = ", ".join(f"l{i}" for i in range(1000))
    dimensions = "".join(f"dim k{i} = {labels}\n" for i in range(depth))
    return (
        dimensions
        + "m ~ normal(0, 1)\ns = "
        + "".join(f"sum(k{i}, " for i in range(depth))
        + "m"
        + ")" * depth
    )


TOO_LARGE = {
    "longer than a model may be": lambda: "m ~ normal(0, 1)\n" + "# comment\n" * 100_001,
    "5000 statements at most": lambda: chain_of_definitions(5000, 1),
    "over 100000 operations": lambda: chain_of_definitions(60, 1900),
    "1e+15 terms": lambda: nested_sums(5),
    "saved values, and the limit is": lambda: nested_sums(3) + "\nd[k0, k1, k2] ~ normal(0, 1)",
}


@pytest.mark.parametrize("message", TOO_LARGE)
def test_a_model_past_a_limit_is_refused(cenote, message):
    assert message in cenote.error("fit", cenote.write("m.pool", TOO_LARGE[message]()))


def test_a_long_chain_of_statements_has_its_known_posterior(cenote):
    # It is compiled in many parts. Given the walk's end, its middle is a Brownian bridge's.
    steps = [f"a{i} ~ normal(a{i - 1}, 1)" for i in range(2, 101)]
    source = "\n".join(["data y", "a1 ~ normal(0, 1)", *steps, "y ~ normal(a100, 10)"])
    for flags in ([], ["--no-rewrite", "marginalise"]):
        middle = cenote.fit_text(source, "y\n40", *flags).loc["a50"]
        assert middle["mean"] == pytest.approx(40 * 50 / 200, abs=4 * middle.mcse_mean)
        assert middle.sd == pytest.approx((50 - 50**2 / 200) ** 0.5, rel=0.08)


def test_a_replaced_output_keeps_its_permissions(cenote):
    output = cenote.folder / "fit.nc"
    output.write_bytes(EARLIER_FIT)
    output.chmod(0o600)
    cenote.fit(*SCHOOLS)
    assert output.read_bytes() != EARLIER_FIT
    assert output.stat().st_mode & 0o777 == 0o600


BINARY_TABLE = "a,b,y\n0,0,1\n0,1,2\n1,0,4\n1,1,3\n"
EVALUATE = ("evaluate", "no_pooling", *ENCODER, "--alpha", 2, "--repetitions", 1)
WRITERS = {
    "fit": ("fit", *SCHOOLS, "--seed", 1, "-o"),
    "report": ("report", "fit.nc", "-o"),
    "export": ("export", "fit.nc", "-o"),
    "parameters": ("simulate", *SCHOOLS, "--seed", 1, "--parameters"),
    "splits": (*EVALUATE, "--save-splits"),
    "curve": (*EVALUATE, "--plot"),
    "spectrum": ("fourier", "t.csv", "--target", "y", "-o"),
    "terms": ("fourier", "t.csv", "--target", "y", "--emit-model"),
    "bars": ("fourier", "t.csv", "--target", "y", "--plot"),
}


@pytest.mark.parametrize("words", WRITERS.values(), ids=WRITERS)
def test_an_output_replaces_only_its_own_kind(cenote, words):
    cenote.write("t.csv", BINARY_TABLE)
    cenote("fit", *SCHOOLS, "--seed", 1)
    (cenote.folder / "link").symlink_to(cenote.write("measured", BINARY_TABLE))
    for name in ["measured", "link"]:
        assert f"'{name}' is there already" in cenote.error(*words, name)
    assert (cenote.folder / "measured").read_text() == BINARY_TABLE
    for name in ["new.csv.gz", "new.PNG"]:
        assert "the ending of another format" in cenote.error(*words, name)
    cenote(*words, cenote.write("result", ""))
    cenote(*words, "result")
    assert (cenote.folder / "result").stat().st_size > 0


@pytest.mark.parametrize(
    "name", ["names.txt", "chain-2.csv", "chain-1_config.json", "chain-4_metric.json"]
)
def test_an_export_for_stan_spares_the_other_files_of_its_folder(cenote, name):
    cenote("fit", *SCHOOLS, "--seed", 1)
    words = "export", "fit.nc", "--format", "stan", "-o", "chains"
    cenote(*words)
    cenote(*words)
    cenote.write(f"chains/{name}", "mine")
    assert "is there already" in cenote.error(*words)
    assert (cenote.folder / "chains" / name).read_text() == "mine"


def test_one_draw_is_not_called_undefined(cenote):
    assert (
        "undefined" not in cenote("fit", *SCHOOLS, "--draws", 1, "--chains", 1, "--seed", 1).stderr
    )


def test_a_dash_is_never_an_output_file(cenote):
    assert "standard output" in cenote.error("fit", *SCHOOLS, "-o", "-")
    cenote("fit", *SCHOOLS, "--seed", 1)
    assert cenote("export", "fit.nc", "-o", "-").stdout == cenote("export", "fit.nc").stdout
    assert not (cenote.folder / "-").exists()
