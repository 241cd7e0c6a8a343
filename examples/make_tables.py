"""Make the tables of the examples whose true parameters are stated in README.md."""

from pathlib import Path

import numpy as np
import pandas as pd


def timeouts(rng: np.random.Generator) -> pd.DataFrame:
    solver, size = np.repeat(["old", "new"], 60), np.tile(rng.integers(100, 1000, 60), 2)
    seconds = np.where(solver == "old", 40, 20) * (size / 500) ** 1.5 * rng.lognormal(0, 0.5, 120)
    rows = pd.DataFrame({"solver": solver, "size": size, "limit": 60})
    return rows.assign(seconds=np.minimum(seconds, 60))


def slopes(rng: np.random.Generator) -> pd.DataFrame:
    lines = rng.multivariate_normal([20, 3], [[16, 2.8], [2.8, 1]], 30).repeat(6, axis=0)
    load = np.tile(np.arange(6), 30)
    rows = pd.DataFrame({"machine": np.repeat([f"m{i:02}" for i in range(30)], 6), "load": load})
    return rows.assign(latency=lines[:, 0] + lines[:, 1] * load + rng.normal(0, 1, len(load)))


def failures(rng: np.random.Generator) -> pd.DataFrame:
    years = rng.integers(5, 100, 100)
    mean = years * np.repeat([0.05, 0.1, 0.1, 0.2, 0.4], 20)
    rows = pd.DataFrame({"vendor": np.repeat(list("abcde"), 20), "years": years})
    return rows.assign(failures=rng.poisson(mean * rng.gamma(5, 1 / 5, len(mean))))


def measurement_error(rng: np.random.Generator) -> pd.DataFrame:
    load = rng.normal(5, 1.5, 150)
    measured, watts = load + rng.normal(0, 1, 150), 30 + 4 * load + rng.normal(0, 4, 150)
    return pd.DataFrame({"measured_load": measured, "watts": watts})


def drift(rng: np.random.Generator) -> pd.DataFrame:
    nights, cache = pd.date_range("2025-01-01", "2025-04-30"), rng.integers(0, 2, 120)
    baseline = np.log(40) + rng.normal(0, 0.02, 120).cumsum()
    seconds = np.exp(baseline - 0.05 * cache + rng.normal(0, 0.02, 120))
    return pd.DataFrame({"night": nights.strftime("%Y-%m-%d"), "cache": cache, "seconds": seconds})


def scalability(rng: np.random.Generator) -> pd.DataFrame:
    n = np.tile(np.repeat([1, 2, 4, 8, 16, 32, 48, 64], 3), 2)
    single, contention, coherency = np.repeat([[900, 0.02, 4e-4], [200, 0.1, 4e-3]], 24, axis=0).T
    expected = single * n / (1 + contention * (n - 1) + coherency * n * (n - 1))
    rows = pd.DataFrame({"workload": np.repeat(["reads", "writes"], 24), "threads": n})
    return rows.assign(throughput=expected * rng.lognormal(0, 0.03, len(n)))


def warmup(rng: np.random.Generator) -> pd.DataFrame:
    run, iteration = np.indices((6, 60)).reshape(2, -1)
    steady, warm_from = 12 * rng.lognormal(0, 0.03, 6), np.array([8, 15, 11, 31, 20, 13])
    ms = steady[run] * np.where(iteration + 1 < warm_from[run], 2.5, 1)
    rows = pd.DataFrame({"run": run + 1, "iteration": iteration + 1})
    return rows.assign(ms=ms * rng.lognormal(0, 0.15, len(ms)))


def throttling(rng: np.random.Generator) -> pd.DataFrame:
    is_throttled = [False]
    for chance in rng.uniform(size=299):
        is_throttled.append(chance < (0.85 if is_throttled[-1] else 0.05))
    ms = np.where(is_throttled, 14, 10) * rng.lognormal(0, 0.1, 300)
    return pd.DataFrame({"second": np.arange(1, 301), "ms": ms})


def tail_latency(rng: np.random.Generator) -> pd.DataFrame:
    load = np.repeat(np.arange(50, 901, 50), 8)
    p99_ms = 8 / (1 - load / 1000) * np.exp(rng.gumbel(0, 0.08, len(load)))
    return pd.DataFrame({"load": load, "p99_ms": p99_ms})


def suite(rng: np.random.Generator) -> pd.DataFrame:
    names = np.array(["parse", "check", "lower", "emit", "link", "load", "query", "store"])
    commit, benchmark, _ = np.indices((30, len(names), 3)).reshape(3, -1)
    hashes = np.array([f"{it:07x}" for it in rng.integers(0xA000000, 0xFFFFFFF, 30)])
    machine = rng.integers(2, size=30)[commit]
    time = rng.uniform(50, 900, len(names))[benchmark] * 1.06**machine
    for name, first, ratio in (("emit", 12, 1.08), ("query", 20, 0.8), ("parse", 29, 1.2)):
        time *= np.where((names[benchmark] == name) & (commit >= first), ratio, 1)
    rows = pd.DataFrame({"commit": hashes[commit], "machine": np.array(["ci1", "ci2"])[machine]})
    return rows.assign(benchmark=names[benchmark], time=time * rng.lognormal(0, 0.015, len(time)))


if __name__ == "__main__":
    MAKERS = (timeouts, slopes, failures, measurement_error, drift, scalability)
    for make in (*MAKERS, warmup, throttling, tail_latency, suite):
        path = Path(__file__).parent / make.__name__ / f"{make.__name__}.csv"
        make(np.random.default_rng(1)).round(2).to_csv(path, index=False)
    runs = list(pd.read_csv(path).groupby("commit", sort=False))
    for side, (_, run) in zip(("old", "new"), runs[-2:], strict=True):
        run[["benchmark", "time"]].to_csv(path.with_stem(side), index=False)
