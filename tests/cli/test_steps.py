"""Sweeps over a walk's sparse steps, against sums over all labels and filters on a grid."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special, stats


def assert_means(summary, names, expected):
    found = summary.loc[names]
    assert (found.ess_bulk > 200).all(), found
    errors = (found["mean"] - expected) / found.mcse_mean
    assert np.abs(errors).max() < 4, found.assign(expected=expected)


def plan_of(cenote, *flags):
    return cenote("explain", "model.pool", "data.csv", *flags).stdout


CROSSED = """
factor g
factor t ordered
factor machine
data x
data y
p ~ beta(2, 6)
s ~ lognormal(-1, 0.5)
trend ~ normal(0, 0.3)
level[g, t] ~ mixture(p, normal(level[g, t - 1] + trend, 3), normal(level[g, t - 1] + trend, 0.01))
    else normal(1, 4)
luck[g, t] ~ normal(0.2, s)
speed[machine] ~ normal(0, 1)
slope ~ normal(0, 1)
y ~ normal(level[g, t] + luck[g, t] + speed[machine] + slope * x, 0.5)
"""


def test_draws_match_a_sum_over_all_labels(cenote):
    rng = np.random.default_rng(1)
    cells = [(g, t) for g in range(2) for t in range(5) for _ in range(2) if (g, t) != (1, 2)]
    g, t = np.array(cells).T
    machine, x = rng.integers(2, size=len(g)), rng.integers(2, size=len(g))
    y = (
        2.0 * ((g == 0) & (t == 2))
        - 1.5 * ((g == 1) & (t > 2))
        + machine
        + rng.normal(0, 0.5, len(g))
    )
    data = pd.DataFrame({"g": g, "t": t, "machine": machine, "x": x, "y": y})
    summary = cenote.fit_text(CROSSED, data.to_csv(index=False), "--draws", 4000)
    assert "steps fired" in plan_of(cenote)

    times = np.tile(np.arange(5), 2)
    sums = np.kron(np.eye(2), np.tril(np.ones((5, 5))))
    reads = np.eye(10)[5 * g + t]
    rest = 0.25 * np.eye(len(y)) + (machine[:, None] == machine) + np.outer(x, x)
    scales = np.exp(-1 + 0.5 * np.linspace(-4, 4, 21))
    logs, values = [], []
    for labels, s in itertools.product(itertools.product([0, 1], repeat=8), scales):
        variances = np.where(np.insert(labels, [0, 4], 0), 9, 1e-4)
        variances[times == 0] = 16
        prior = sums @ np.diag(variances) @ sums.T + 0.09 * np.outer(times, times)
        covariance = reads @ (prior + s * s * np.eye(10)) @ reads.T + rest
        pull = np.linalg.solve(covariance, y - 1.2)
        steps = sum(labels)
        logs.append(
            special.betaln(2 + steps, 14 - steps)
            + stats.norm.logpdf(np.log(s), -1, 0.5)
            - (np.linalg.slogdet(covariance)[1] + pull @ (y - 1.2)) / 2
        )
        of_cells = reads.T @ pull
        values.append(
            [(2 + steps) / 16, s, x @ pull, *(1 + prior @ of_cells), *(0.2 + s * s * of_cells)]
        )
    names = [f"{name}[{g},{t}]" for name in ("level", "luck") for g in range(2) for t in range(5)]
    assert_means(summary, ["p", "s", "slope", *names], special.softmax(logs) @ np.array(values))


GRID = np.arange(-4000, 4001) * 0.01


def smoothed(density, law):
    return np.maximum(signal.fftconvolve(density, 0.01 * law(GRID), "same"), 0)


def filtered(cells, rows, luck, step):
    """The evidence, and each level's density on the grid."""
    own = [
        smoothed(np.prod([rows(y - GRID) for y in cell], axis=0), luck) if cell else 1 + 0 * GRID
        for cell in cells
    ]
    before, after = [stats.norm(0, 3).pdf(GRID)], [np.ones_like(GRID)]
    for early, late in zip(own[:-1], own[:0:-1], strict=True):
        before.append(smoothed(before[-1] * early, step))
        after.insert(0, smoothed(after[0] * late, step))
    densities = np.array(before) * own * np.array(after)
    return densities[0].sum(), densities / densities.sum(axis=1, keepdims=True)


def blend(weight, first, second):
    return lambda x: weight * first.pdf(x) + (1 - weight) * second.pdf(x)


# A blip, a bump, and a step at either end: each is about as likely steps as outliers.
CELLS = [[-1.2, -1.0], [0.1, -0.1], [0, 0.2], [2.6, 2.4], [0.1, 3.0], [-0.2, 0], [0, 0.1]]
CELLS += [[1.1, 1.3], [1.2, 1.0], [0, -0.1], [0.1, 0.1], [1.5, 1.2]]
SERIES = "t,y\n" + "".join(f"{t},{y}\n" for t, cell in enumerate(CELLS) for y in cell)
LEVELS = [f"level[{t}]" for t in range(len(CELLS))]
SPIKE = stats.norm(0, 0.03)


def series_model(rows, luck, slab, more=""):
    return f"""
factor t ordered
data y
level[t] ~ mixture(0.05, {slab}, normal(level[t - 1], 0.03)) else normal(0, 3)
luck[t] ~ {luck}
mu[row] = level[t] + luck[t]
y ~ {rows}
{more}"""


@pytest.mark.parametrize(
    ("written", "laws"),
    [
        (
            ("student_t(4, mu[row], 0.2)", "student_t(3, 0, 0.1)", "cauchy(level[t - 1], 1)"),
            (stats.t(4, 0, 0.2).pdf, stats.t(3, 0, 0.1).pdf, stats.cauchy(0, 1)),
        ),
        (
            ("laplace(mu[row], 0.3)", "laplace(0, 0.3)", "laplace(level[t - 1], 2)"),
            (stats.laplace(0, 0.3).pdf, stats.laplace(0, 0.3).pdf, stats.laplace(0, 2)),
        ),
        (
            (
                "mixture(0.1, normal(mu[row] + 1, 2), student_t(5, mu[row], 0.3))",
                "cauchy(0, 0.05)",
                "normal(level[t - 1], 2)",
            ),
            (
                blend(0.1, stats.norm(1, 2), stats.t(5, 0, 0.3)),
                stats.cauchy(0, 0.05).pdf,
                stats.norm(0, 2),
            ),
        ),
    ],
    ids=["student", "laplace", "contaminated"],
)
def test_heavy_tails_match_a_filter_on_a_grid(cenote, written, laws):
    summary = cenote.fit_text(series_model(*written), SERIES, "--draws", 100000, "--keep", "level")
    assert "steps fired" in plan_of(cenote)
    _, densities = filtered(CELLS, laws[0], laws[1], blend(0.05, laws[2], SPIKE))
    means = densities @ GRID
    assert_means(summary, LEVELS, means)
    sds = np.sqrt(densities @ GRID**2 - means**2)
    assert summary.loc[LEVELS, "sd"].to_numpy() == pytest.approx(sds, rel=0.1)


def test_the_tails_weight_and_the_noise_can_be_learned(cenote):
    source = series_model(
        "student_t(nu, mu[row], sigma)",
        "normal(0, 0.1)",
        "normal(level[t - 1], 2)",
        "nu ~ lognormal(1.5, 0.6)\nsigma ~ lognormal(-1, 0.4)",
    )
    summary = cenote.fit_text(source, SERIES, "--draws", 10000)
    logs, values = [], []
    for a, b in itertools.product(np.linspace(-4.5, 4.5, 16), repeat=2):
        nu, sigma = np.exp(1.5 + 0.6 * a), np.exp(-1 + 0.4 * b)
        step = blend(0.05, stats.norm(0, 2), SPIKE)
        mass, densities = filtered(CELLS, stats.t(nu, 0, sigma).pdf, stats.norm(0, 0.1).pdf, step)
        logs.append(np.log(mass) - (a * a + b * b) / 2)
        values.append([nu, sigma, *(densities @ GRID)])
    assert_means(summary, ["nu", "sigma", *LEVELS], special.softmax(logs) @ np.array(values))


MANY = """
factor g
factor t ordered
data y
sigma ~ half_normal(1)
luck_sd ~ half_normal(1)
shift_sd ~ half_normal(1)
drift ~ half_normal(0.3)
a ~ normal(0, 3)
level[g, t] ~ {} else normal(0, 2)
luck[g, t] ~ normal(0, luck_sd)
shift[t] ~ normal(0, shift_sd)
y ~ normal(a + level[g, t] + luck[g, t] + shift[t], sigma)
"""


def test_several_blocks_match_one_factor_where_the_steps_are_of_one_size(cenote):
    rng = np.random.default_rng(2)
    shape = (150, 40)
    cells = rng.normal(0, 0.1, shape).cumsum(1) + rng.normal(0, 0.5, shape) + rng.normal(0, 1, 40)
    g, t = np.indices(shape).reshape(2, -1).repeat(2, axis=1)
    csv = pd.DataFrame({"g": g, "t": t, "y": cells[g, t] + rng.normal(0, 0.3, len(g))}).to_csv()
    names = ["sigma", "luck_sd", "shift_sd", "drift", "a"]
    flags = ("--keep", ",".join(names), "--chains", 2, "--warmup", 200, "--draws", 400)
    step = "normal(level[g, t - 1], drift)"
    exact = cenote.fit_text(MANY.format(step), csv, *flags).loc[names]
    swept = cenote.fit_text(MANY.format(f"mixture(0.3, {step}, {step})"), csv, *flags).loc[names]
    assert "With luck integrated out, NUTS moves in" in plan_of(cenote)
    errors = (swept["mean"] - exact["mean"]) / np.hypot(swept.mcse_mean, exact.mcse_mean)
    assert np.abs(errors).max() < 4
    assert swept.sd.to_numpy() == pytest.approx(exact.sd, rel=0.25)


@pytest.mark.parametrize(
    ("rows", "before", "reason"),
    [
        ("poisson_log(level[t])", "level[t - 1]", "needs level to be read only linearly"),
        ("normal(level[t], 1)", "0.9 * level[t - 1]", "needs each step to be about one earlier"),
        ("normal(level[t] - mean(t, level[t]), 1)", "level[t - 1]", "a sweep over level needs"),
    ],
)
def test_explain_says_why_steps_are_not_swept(cenote, rows, before, reason):
    steps = f"mixture(0.1, normal({before}, 2), normal({before}, 0.5)) else normal(0, 3)"
    cenote.write("model.pool", f"factor t ordered\ndata y\nlevel[t] ~ {steps}\ny ~ {rows}")
    cenote.write("data.csv", "t,y\n1,1\n2,2\n3,7\n4,6\n")
    plan = plan_of(cenote)
    assert "steps did not fire" in plan
    assert reason in plan


def test_the_sweep_can_be_turned_off_and_forecasts_go_on(cenote):
    source = series_model("normal(mu[row], 0.3)", "normal(0, 0.1)", "normal(level[t - 1], 2)")
    summary = cenote.fit_text(source, SERIES)
    assert "steps did not fire: it is turned off" in plan_of(cenote, "--no-rewrite", "steps")
    forecast = cenote.predict("t\n12\n")
    assert forecast.q50[0] == pytest.approx(summary.q50["level[11]"], abs=0.15)
