"""The shape of HyPerf's Linux data, generated: 7 versions, 120 rows each, 12,368 binary options."""

import statistics
import time
from pathlib import Path

import numpy as np
from gradients import our_microseconds
from workbench import Workbench, cost_of, print_header, print_row

VERSIONS, ROWS_A_VERSION, OPTIONS, OPTIONS_THAT_MATTER = 7, 120, 12368, 20
NEW_ROWS = 10_000


def write_table(path: Path, rows_a_version: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Every table is of the same system, whose effects drift by a fifth between versions."""
    system = np.random.default_rng(0)
    matter = system.choice(OPTIONS, OPTIONS_THAT_MATTER, replace=False)
    effects = system.normal(0, 5, len(matter)) * system.normal(1, 0.2, (VERSIONS, len(matter)))
    rng = np.random.default_rng(seed)
    version = np.repeat(np.arange(VERSIONS), rows_a_version)
    x = rng.integers(0, 2, (len(version), OPTIONS), dtype=np.uint8)
    y = 100 + 3 * version + (x[:, matter] * effects[version]).sum(1) + rng.normal(0, 2, len(x))
    cells = np.full(2 * OPTIONS, ord(","), np.uint8)
    with path.open("wb") as table:
        table.write(f"setting,{','.join(f'o{j}' for j in range(OPTIONS))},y\n".encode())
        for i, row in enumerate(x):
            cells[::2] = row + ord("0")
            table.write(b"v%d,%b%f\n" % (version[i], cells.tobytes(), y[i]))
    return x, y


def numpyro_microseconds(x: np.ndarray, y: np.ndarray, as_matrix_product: bool) -> float:
    import jax
    from numpyro.infer.util import initialize_model
    from numpyro_models import partial_pooling

    data = {"S": VERSIONS, "O": OPTIONS, "x": x.astype(float), "y": y}
    model = partial_pooling(data, as_matrix_product)
    start, potential, *_ = initialize_model(jax.random.PRNGKey(1), model)
    gradient = jax.jit(jax.value_and_grad(potential))

    def once() -> float:
        before = time.perf_counter()
        jax.block_until_ready(gradient(start.z))
        return 1e6 * (time.perf_counter() - before)

    return statistics.median(once() for _ in range(100))


def report(bench: Workbench) -> None:
    table, new, fit = (bench.scratch / name for name in ("wide.csv", "new.csv", "wide.nc"))
    x, y = write_table(table, ROWS_A_VERSION, seed=1)
    write_table(new, -(-NEW_ROWS // VERSIONS), seed=2)
    print_header(["Command", "Seconds", "Peak MB"])
    # Trees are kept shallow: this measures memory, and its draws are not to be believed.
    sampling = "--chains 3 --warmup 100 --draws 500 --max-depth 3 --seed 1 --no-rewrite shrink"
    for words in (
        ["fit", "partial_pooling", table, *sampling.split(), "-o", fit],
        ["predict", fit, new],
    ):
        cost = cost_of(bench.cenote, *words)
        print_row([words[0], f"{cost.wall_seconds:.0f}", f"{cost.megabytes:.0f}"])
    with bench.on_one_core():
        ours = our_microseconds(bench, table)
        theirs = min(numpyro_microseconds(x, y, way) for way in (False, True))
    print_header(["Gradient, Cenote, ms", "NumPyro, ms", "Faster by"])
    print_row([f"{ours / 1e3:.2f}", f"{theirs / 1e3:.2f}", f"{theirs / ours:.1f}"])
