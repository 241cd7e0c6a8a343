"""Records what a release stores, offers and answers, for tests/cli/test_release.py.

    PYTHONPATH=RELEASE/python python tests/formats/record_release.py RELEASE/bin/cenote

It writes interface.json and stored.tar.xz into the folder of the release's version. Those of a
release are recorded once, with that release's own build, and never again.
"""

import io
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

import pandas as pd
from release_cases import (
    BINARY_OPTIONS,
    CHECKPOINTS,
    EVALUATE,
    EXAMPLES,
    FITS,
    LABELLED,
    MEASURE,
    MEASURE_SPACE,
    ROOT,
    write_inputs,
)

import cenote

BINARY = Path(sys.argv[1]).resolve()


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
    """What follows from the stored draws alone is pinned."""
    fit = f"{name}.nc"
    tables = {"counts": "failures", "partial": "failures", "factors": "sites"}
    new = f"new-{name if name in EXAMPLES else tables.get(name, 'runs')}.csv"
    expected = ("mean", "q50", "ratio")
    influence = ("option", "setting", "mean") if name == "partial_pooling" else ()
    found = [
        answer(f"summary {fit}", ("parameter", "mean", "sd", "q05", "q50", "q95")),
        answer(f"predict {fit} {new}"),
        answer(f"predict {fit} {new} --no-noise", expected, 0.005),
        answer(f"simulate {fit} {new} --draws 2"),
        answer(f"influences {fit}", influence),
        answer(f"compare {fit}", ("elpd", "p_loo"), 1e-5),
    ]
    if name in ("partial_pooling", "interactions", "two_factor", "bounded", "surface"):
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
        answer("gate suite/old.csv suite/new.csv"),
        answer("changes suite/suite.csv --runner machine"),
        answer("pareto measured.csv --minimize cost,time", ("a", "b", "c", "cost")),
        answer("tune space.toml --minimize cost --by c --budget 12 --seed 1 -o tuned.csv"),
    ]
    assert all(found)
    for made in ("fit.nc", "tuned.csv"):
        Path(made).unlink()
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
    run(MEASURE_SPACE).check_returncode()
    listed = table_of("models").model
    recorded = {
        "fits": {name: answers_of_fit(name) for name in [*FITS, "partial"]},
        "others": other_answers(),
        "checkpoints": {name: record_checkpoint(name, *it) for name, it in CHECKPOINTS.items()},
        "measured": measured,
        "space": {"line": MEASURE_SPACE, "table": "measured.csv"},
        "evaluated": answer(f"{EVALUATE} --repetitions 2", ("model", "pmape")),
        "models": {name: run(f"models {name}").stdout for name in listed},
        "names": {name: run(f"check {name} --format csv").stdout for name in listed},
    }
    Path("calls").unlink()
    return recorded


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
