"""Records what a release stores, offers and answers, for tests/cli/test_release.py.

    PYTHONPATH=RELEASE/python python tests/formats/record_release.py RELEASE/bin/cenote

It writes interface.json and stored.tar.xz into the folder of the release's version. Those of a
release are recorded once, with that release's own build, and never again.
"""

import io
import itertools
import json
import os
import random
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import cenote

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(sys.argv[1]).resolve()

MODELS = {
    "counts": (ROOT / "examples/failures/failures.pool").read_text(),
    "bounded": """factor setting
data cache
data y
data wait
const limit = 30
level[setting] ~ normal(3, 2)
slope ~ normal(0, 1)
sigma ~ half_normal(1)
stalls ~ beta(1, 9)
rate ~ normal(1, 1) in (0, inf)
y ~ lognormal(level[setting] + slope * cache, sigma) in (1, 200) censored above limit
wait ~ mixture(stalls, lognormal(2, 0.5), exponential(rate))
""",
    "structured": """factor setting
dim k = intercept, slope
data cache
data y with log
mu[k] ~ normal(0, 5)
sd[k] ~ half_normal(1)
rho[k, k] ~ lkj(2)
share[setting] ~ dirichlet(2)
beta[setting, k] ~ normal(mu[k], sd[k]) correlated by rho
y ~ normal(beta[setting, "intercept"] + beta[setting, "slope"] * cache, sqrt(share[setting]))
""",
    "factors": """factor region
factor site in region
factor host
factor cell = site:host
data age[site] with center
data y
m[region] ~ normal(0, 10)
ageing ~ normal(0, 1)
s[site] ~ normal(m[region] + ageing * age[site], 1)
c[cell] ~ normal(0, 3)
y ~ normal(s[site] + c[cell], 0.1)
""",
    "own": """use multiplicative
sigma_scale ~ half_normal(0.1)
factor_of[option] = exp(beta_mu[option])
""",
    "own_pairs": """columns x[option]
columns z[pair] = pairs(x)
data y with log, center
beta[option] ~ normal(0, 1)
gamma[pair] ~ normal(0, 0.2)
alpha ~ normal(0, 1)
sigma ~ half_normal(1)
y ~ normal(alpha + sum(option, beta[option] * x[option]) + sum(pair, gamma[pair] * z[pair]), sigma)
""",
}

LABELLED = "runs.csv --bind x=preset+cache"
BINARY_OPTIONS = "runs.csv --bind x=cache+logging"
FITS = {
    "partial_pooling": f"partial_pooling {LABELLED} --log-likelihood",
    "interactions": f"interactions {LABELLED}",
    "two_factor": f"two_factor {BINARY_OPTIONS}",
    "fourier": f"fourier {BINARY_OPTIONS}",
    "counts": "counts.pool failures.csv",
    "bounded": "bounded.pool runs.csv --set limit=35",
    "structured": "structured.pool runs.csv",
    "factors": "factors.pool sites.csv",
    "prior_only": f"complete_pooling {BINARY_OPTIONS} --prior-only",
    "kept": f"multiplicative {BINARY_OPTIONS} --keep beta_mu,sigma",
}

# A run, and whether it is stopped after its warm-up.
CHECKPOINTS = {
    "marginalised_in_warmup": (f"partial_pooling {LABELLED}", False),
    "centring_in_warmup": ("counts.pool failures.csv", False),
    "centred": ("counts.pool failures.csv", True),
    "interactions": (f"interactions {LABELLED}", True),
    "fourier": (f"fourier {LABELLED}", False),
    "replaced": (f"own.pool {BINARY_OPTIONS} --prior 'b ~ exponential(2)'", True),
    "own_pairs": (f"own_pairs.pool {LABELLED}", True),
}

MEASURE = "fourier --options a,b,c --measure 'sh program.sh {a} {b} {c}' --read-output --seed 1"
EVALUATE = f"evaluate partial_pooling multiplicative lasso_no_pooling {LABELLED} --alpha 2"


def write_inputs():
    rng = np.random.default_rng(1)
    levels = {"setting": "pqr", "version": ("old", "new"), "preset": ("fast", "medium", "slow")}
    levels |= {"cache": (0, 1), "logging": (0, 1)}
    runs = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    runs["y"] = (
        runs.setting.map({"p": 10, "q": 14, "r": 7})
        * runs.preset.map({"fast": 1, "medium": 2, "slow": 3})
        * runs.setting.map({"p": 0.8, "q": 0.7, "r": 0.9}) ** runs.cache
        * rng.lognormal(0.1 * runs.logging, 0.05)
    ).round(2)
    runs["wait"] = rng.exponential(np.where(rng.random(len(runs)) < 0.1, 8, 1)).round(3) + 0.001
    runs.to_csv("runs.csv", index=False)
    runs.drop(columns=["y", "wait"])[::13].to_csv("new-runs.csv", index=False)

    failures = pd.read_csv(ROOT / "examples/failures/failures.csv")
    failures.to_csv("failures.csv", index=False)
    failures.drop(columns="failures")[::25].to_csv("new-failures.csv", index=False)

    # The first two cells are both spelt eu:west:a.
    cells = [("e", "eu:west", "a", 1), ("e", "eu", "west:a", 2), ("u", "us", "a", 4)]
    sites = pd.DataFrame(cells, columns=["region", "site", "host", "age"])
    sites.to_csv("new-sites.csv", index=False)
    sites = pd.concat([sites.assign(y=np.array([0, 9, 4]) + noise) for noise in (-0.1, 0, 0.1)])
    sites.to_csv("sites.csv", index=False)

    for name, source in MODELS.items():
        Path(f"{name}.pool").write_text(source)
    Path("program.sh").write_text('echo "$*" >> calls\necho $((10 + 4 * $1 + $2 * $3))\n')


def run(line):
    return subprocess.run([BINARY, *shlex.split(line)], capture_output=True, text=True)


def table_of(line):
    result = run(f"{line} --format csv")
    assert result.returncode == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def stored_draws(name):
    """Of each chain that has a state."""
    states = sorted(Path(f"{name}.checkpoint").glob("*.state"))
    return [int(state.read_bytes().split(b"\n")[1].split()[0]) for state in states]


def stop(line, output, is_wanted):
    """Interrupts a run at random moments, until one leaves the draws that are wanted."""
    words = [BINARY, "fit", *shlex.split(line), "--checkpoint-every", "0.001", "-o", output]
    delay = 0.01
    while True:
        shutil.rmtree(f"{output}.checkpoint", ignore_errors=True)
        Path(output).unlink(missing_ok=True)
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as fit:
            while fit.poll() is None and not stored_draws(output):
                time.sleep(0.0005)
            time.sleep(delay)
            fit.send_signal(signal.SIGINT)
        draws = stored_draws(output)
        if draws and is_wanted(draws):
            return draws
        delay *= random.uniform(1, 1.5) if draws and not any(draws) else random.uniform(0.6, 1)


def record_checkpoint(name, line, is_warm):
    """With the posterior of a long run that is never stopped."""
    line += " --chains 2"
    reference = table_of(f"fit {line} --draws 10000 --seed 2 -o long.nc")
    source = cenote.load("long.nc").source
    Path("long.nc").unlink()
    output = f"stopped-{name}.nc"
    is_wanted = (lambda it: 5 <= sum(it) <= 60) if is_warm else (lambda it: not any(it))
    draws = stop(f"{line} --seed 1 --threads 1", output, is_wanted)
    Path(output).unlink(missing_ok=True)
    posterior = reference[["parameter", "mean", "mcse_mean", "q05", "q95"]].to_dict("list")
    return {"line": f"fit {line} -o {output}", "source": source, "draws": draws, **posterior}


def answer(line, pinned=(), tolerance=1e-6):
    """The exit code and the columns; and of the `pinned` columns, the values. None if refused."""
    result = run(f"{line} --format csv")
    if result.returncode == 2:
        return None
    table = pd.read_csv(io.StringIO(result.stdout))
    values = {name: table[name].tolist() for name in pinned if name in table}
    found = {"line": line, "code": result.returncode, "columns": list(table)}
    return found | {"values": values, "tolerance": tolerance}


def answers_of_fit(name):
    """What follows from the stored draws alone is pinned, unless the release has it wrong."""
    fit = f"{name}.nc"
    tables = {"counts": "failures", "partial": "failures", "factors": "sites"}
    new = f"new-{tables.get(name, 'runs')}.csv"
    expected = () if name == "bounded" else ("mean", "q50", "ratio")
    influence = ("option", "setting", "mean") if name == "partial_pooling" else ()
    names = () if name == "factors" else ("parameter",)
    found = [
        answer(f"summary {fit}", (*names, "mean", "sd", "q05", "q50", "q95")),
        answer(f"predict {fit} {new}"),
        answer(f"predict {fit} {new} --no-noise", expected, 0.005),
        answer(f"simulate {fit} {new} --draws 2"),
        answer(f"influences {fit}", influence),
        answer(f"compare {fit}", ("elpd", "p_loo"), 1e-5),
    ]
    if name in ("partial_pooling", "interactions", "two_factor", "bounded"):
        found += [
            answer(f"contrast {fit} {new} --from cache=0 --to cache=1", expected, 0.005),
            answer(f"best {fit} {new} --minimize --by setting"),
            answer(f"suggest {fit} {new} -n 2"),
            answer(f"coverage {fit}"),
            answer(f"sensitivity {fit}"),
        ]
    return list(filter(None, found))


def other_answers():
    small = "--draws 50 --warmup 50 --seed 1"
    found = [
        answer("models"),
        answer("check two_factor"),
        answer(f"check fourier {BINARY_OPTIONS}", ("name", "kind", "dimensions", "size")),
        answer(f"fit no_pooling runs.csv --bind x=cache --bind y=y --keep b --keep alpha {small}"),
        answer("simulate counts.pool failures.csv --given typical=1 --seed 1"),
        answer("summary partial.nc --strict"),
        answer("compare interactions.nc partial_pooling.nc", ("elpd", "elpd_diff"), 1e-5),
        answer("compare interactions.nc partial_pooling.nc --pointwise"),
        answer("coverage partial_pooling.nc --candidate p"),
        answer(f"sensitivity no_pooling {LABELLED} --vary noise_floor=0.01,0.1 {small}"),
        answer(f"calibrate complete_pooling {BINARY_OPTIONS} --simulations 10 --warmup 50"),
        answer("predict spectrum.json configurations.csv", ("mean",)),
    ]
    assert all(found)
    Path("fit.nc").unlink()
    return found


def record_stored():
    write_inputs()
    for name, line in FITS.items():
        table_of(f"fit {line} --chains 2 --draws 50 --seed 1 -o {name}.nc")
    partial = "counts.pool failures.csv --chains 2 --seed 1 --threads 1"
    stop(partial, "partial.nc", lambda draws: 100 <= sum(draws) <= 130)
    shutil.rmtree("partial.nc.checkpoint")
    Path("configurations.csv").write_text("a,b,c\n0,0,0\n1,0,1\n1,1,1\n")
    measured = answer(f"{MEASURE} -o spectrum.json", ("term", "coefficient"))
    Path("calls").unlink()
    listed = table_of("models").model
    return {
        "fits": {name: answers_of_fit(name) for name in [*FITS, "partial"]},
        "others": other_answers(),
        "checkpoints": {name: record_checkpoint(name, *it) for name, it in CHECKPOINTS.items()},
        "measured": measured,
        "evaluated": answer(f"{EVALUATE} --repetitions 2", ("model", "pmape")),
        "models": {name: run(f"models {name}").stdout for name in listed},
        "names": {name: run(f"check {name} --format csv").stdout for name in listed},
    }


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def write_by_lines(path, parts):
    """JSON with a line for each command or function."""
    blocks = []
    for part, entries in parts.items():
        lines = [f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
        blocks.append(f' "{part}": {{\n' + ",\n".join(lines) + "\n }")
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def main():
    folder = ROOT / "tests/formats" / cenote.__version__
    folder.mkdir(exist_ok=True)
    interface = runpy.run_path(ROOT / "tests/cli/interface.py")
    offered = {
        "commands": interface["commands_of"](BINARY),
        "python": interface["signatures_of"](cenote),
    }
    write_by_lines(folder / "interface.json", offered)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("recorded.json").write_text(json.dumps(record_stored()))
        with tarfile.open(folder / "stored.tar.xz", "w:xz") as archive:
            for path in sorted(Path().iterdir(), key=lambda it: (it.suffix, it.name)):
                archive.add(path, filter=anonymous)


if __name__ == "__main__":
    main()
