"""Time and peak memory of a fit as rows, settings, options and statements each grow tenfold."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

USUAL = {"rows": 100_000, "settings": 10, "options": 20}
STATEMENTS = 100
LONG_SECONDS = 60


def write_table(path: Path, rows: int, settings: int, options: int) -> None:
    rng = np.random.default_rng(1)
    x, setting = rng.integers(0, 2, (rows, options)), np.arange(rows) % settings
    effects = rng.laplace(size=options) + 0.3 * rng.normal(size=(settings, options))
    y = (x * effects[setting]).sum(axis=1) + rng.normal(size=rows)
    pd.DataFrame(x).add_prefix("o").assign(setting=setting, y=y.round(4)).to_csv(path, index=False)


def write_model(path: Path, statements: int) -> None:
    """A random walk, written out step by step."""
    steps = [f"a{i} ~ student_t(5, a{i - 1}, 1)" for i in range(1, statements)]
    path.write_text("\n".join(["a0 ~ normal(0, 1)", *steps]))


def measure(command: list[str | Path]) -> tuple[float, float]:
    """The medians of three runs, in seconds and MB. A long run is made once."""
    # Through GNU time, since a child's own peak starts at its parent's size.
    words = ["/usr/bin/time", "-f", "%M", *map(str, command), "--draws", "1000", "--quiet"]
    seconds, sizes = [], []
    for seed in "123":
        start = time.perf_counter()
        result = subprocess.run(
            [*words, "--seed", seed], check=True, capture_output=True, text=True
        )
        seconds.append(time.perf_counter() - start)
        sizes.append(int(result.stderr.split()[-1]) / 1024)
        if seconds[0] > LONG_SECONDS:
            break
    return statistics.median(seconds), statistics.median(sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cenote", type=Path, default=Path("build/bin/cenote"))
    cenote = parser.parse_args().cenote
    with tempfile.TemporaryDirectory() as name:
        table, model, fit = (Path(name, file) for file in ("t.csv", "m.pool", "fit.nc"))
        print("case,seconds,MB")
        for grown in ["usual", *USUAL]:
            write_table(
                table, **{key: size * (10 if key == grown else 1) for key, size in USUAL.items()}
            )
            seconds, size = measure([cenote, "fit", "partial_pooling", table, "-o", fit])
            print(f"{grown},{seconds:.2f},{size:.0f}", flush=True)
        for statements in (STATEMENTS, 10 * STATEMENTS):
            write_model(model, statements)
            seconds, size = measure([cenote, "fit", model, "-o", fit])
            print(f"{statements} statements,{seconds:.2f},{size:.0f}", flush=True)


if __name__ == "__main__":
    main()
