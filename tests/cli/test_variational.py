"""Variational inference, against closed forms and against NUTS."""

import arviz as az
import numpy as np
import pytest
from conftest import ENCODER, EXAMPLES, ROOT, SCHOOLS
from test_processes import KERNELS, NEW, X, Y, conditional, distances
from test_time import csv_of, group_of

VARIATIONAL = ("--method", "variational")
NOTE = "this fit is approximate"


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_normal_posterior_is_found_exactly_with_its_correlation(cenote, unit):
    rng = np.random.default_rng(1)
    x = rng.uniform(1000, 1010, 50)
    y = unit * (3 + 0.5 * x + rng.normal(size=50))
    source = f"""data x\ndata y\na ~ normal(0, {1e3 * unit})\nb ~ normal(0, {10 * unit})
        y ~ normal(a + b * x, {unit})"""
    cenote.fit_text(source, csv_of(x=x, y=y), *VARIATIONAL, "--no-rewrite", "all", "--strict")
    design = np.column_stack([np.ones(50), x])
    covariance = np.linalg.inv(design.T @ design + np.diag([1e-6, 1e-2]))
    draws = np.column_stack([group_of(cenote)[name].to_numpy().ravel() for name in "ab"]) / unit
    white = (draws - covariance @ design.T @ y / unit) @ np.linalg.cholesky(
        np.linalg.inv(covariance)
    )
    assert white.mean(axis=0) == pytest.approx(0, abs=0.06)
    assert np.cov(white.T) == pytest.approx(np.eye(2), abs=0.08)


def test_many_dimensions_get_independent_normals(cenote):
    y = np.random.default_rng(1).normal(size=300)
    source = "data y\nmu[row] ~ normal(0, 1)\ny ~ normal(mu[row], 0.5)"
    summary = cenote.fit_text(source, csv_of(y=y), *VARIATIONAL, "--no-rewrite", "all")
    assert summary["mean"].to_numpy() == pytest.approx(0.8 * y, abs=0.04)
    assert summary.sd.to_numpy() == pytest.approx(0.2**0.5, rel=0.06)
    assert "without correlations" in cenote("summary", "fit.nc").stderr


@pytest.mark.parametrize("name", ["eight_schools", "failures", "throttling", "timeouts", "drift"])
def test_it_is_near_nuts(cenote, name):
    files = [EXAMPLES / name / f"{name}.{ending}" for ending in ("pool", "csv")]
    exact, approximate = cenote.fit(*files), cenote.fit(*files, *VARIATIONAL)
    varies = exact.sd > 0.1 * exact.sd.median()
    assert ((approximate["mean"] - exact["mean"]) / exact.sd)[varies].abs().max() < 0.25
    assert (approximate.sd / exact.sd)[varies].median() == pytest.approx(1, abs=0.1)


def test_a_posterior_that_is_unlike_a_normal_gets_a_warning(cenote):
    source = "s ~ lognormal(0, 3)\ndim k = 1 to 10\nu[k] ~ normal(0, s)"
    flags = [*VARIATIONAL, "--no-rewrite", "all", "--seed", 1, "--strict"]
    assert (
        "unlike the normal" in cenote("fit", cenote.write("m.pool", source), *flags, code=3).stderr
    )


def test_the_fit_is_marked_and_every_command_says_so(cenote):
    fitted = cenote("fit", "multiplicative", *ENCODER, *VARIATIONAL, "--seed", 1, "--draws", 500)
    assert NOTE in fitted.stderr
    assert "R-hat" not in fitted.stderr
    assert "rhat" not in fitted.stdout
    rows = EXAMPLES / "encoder/new.csv"
    for words in (
        ["summary"],
        ["influences"],
        ["coverage"],
        ["sensitivity"],
        ["simulate"],
        ["export"],
        ["report"],
        ["predict", rows],
        ["suggest", rows],
        ["best", rows, "--minimize"],
        ["contrast", rows, "--from", "denoise=0", "--to", "denoise=1"],
    ):
        assert NOTE in cenote(words[0], "fit.nc", *words[1:]).stderr, words
    assert "approximate" in cenote("compare", "fit.nc").stderr
    assert "The fit is approximate" in (cenote.folder / "report.html").read_text()
    assert cenote.table("summary", "fit.nc")[["ess_bulk", "rhat"]].isna().all(axis=None)
    stored = az.from_netcdf(cenote.folder / "fit.nc")
    assert (stored.attrs["cenote_format"], stored.posterior.sizes["chain"]) == ("2", 1)
    assert list(stored.sample_stats.data_vars) == ["lp"]


def test_a_command_of_many_fits_says_so(cenote):
    model = ["multiplicative", *ENCODER, *VARIATIONAL]
    for words in (
        ["evaluate", *model, "--alpha", 3, "--repetitions", 1],
        ["sensitivity", *model, "--vary", "noise_floor=0.01,0.1"],
        ["calibrate", *SCHOOLS, *VARIATIONAL, "--simulations", 10],
    ):
        assert "are approximate" in cenote(*words).stderr, words


def test_only_the_program_or_the_flag_asks_for_it(cenote):
    def is_approximate(source, *flags):
        return NOTE in cenote("fit", cenote.write("m.pool", source), *flags).stderr

    cenote.write("base.pool", "method variational\nmu ~ normal(0, 1)")
    assert is_approximate('use "base.pool"')
    assert not is_approximate('use "base.pool"', "--method", "nuts")
    assert not is_approximate('use "base.pool"\nmethod nuts')
    assert not is_approximate("method ~ normal(0, 1)\nvariational = method")


def test_the_draws_do_not_depend_on_the_threads(cenote):
    one, two = (cenote.fit("surface", *ENCODER, "--threads", threads) for threads in (1, 2))
    assert one.equals(two)


def test_a_stored_approximation_opens(cenote):
    summary = cenote.table("summary", ROOT / "tests/formats/2.nc").set_index("parameter")
    mean, _ = conditional(KERNELS["rbf(x)"](distances([*X, *NEW])), Y, 0.3)
    assert summary["mean"].to_numpy() == pytest.approx(mean[:8], abs=0.08)
    new = cenote.write("new.csv", csv_of(x=NEW))
    predicted = cenote.table("predict", ROOT / "tests/formats/2.nc", new, "--no-noise")
    assert predicted["mean"].to_numpy() == pytest.approx(mean[8:], abs=0.25)


@pytest.mark.parametrize("kernel", KERNELS)
def test_paths_have_the_textbooks_means_and_covariances(cenote, kernel):
    source = f"""method variational\ndata x\ndata y\nlevel ~ normal(100, 3)
        f[row] ~ normal(level, 1.5) correlated by {kernel}\ny ~ normal(f[row], 0.3)"""
    cenote.fit_text(source, csv_of(x=X, y=100 + Y), "--draws", 4096)
    new = np.array([0.9, 1.0, 2.8, 3.0, 4.1, 6.0])
    mean, covariance = conditional(9 + 2.25 * KERNELS[kernel](distances([*X, *new])), Y, 0.3)
    mean, covariance = 100 + mean[8:], covariance[8:, 8:]
    rows = cenote.write("new.csv", csv_of(x=new))
    predicted = cenote.table("predict", "fit.nc", rows, "--no-noise")
    sd = np.sqrt(np.diag(covariance))
    assert ((predicted["mean"] - mean) / sd).abs().max() < 0.07
    assert ((predicted.q95 - predicted.q05) / 3.29).to_numpy() == pytest.approx(sd, rel=0.08)
    exact = np.random.default_rng(1).multivariate_normal(mean, covariance, 100_000)
    best = cenote.table("best", "fit.nc", rows, "--maximize", "-n", 6).sort_values("x")
    shares = np.bincount(exact.argmax(axis=1), minlength=6) / len(exact)
    assert best.probability_best.to_numpy() == pytest.approx(shares, abs=0.035)
    contrast = cenote.table("contrast", "fit.nc", rows, "--from", "x=2.8", "--to", "x=3")
    low, high = np.quantile(exact[:, 3] / exact[:, 2], [0.05, 0.95])
    assert (contrast.q95 - contrast.q05)[0] == pytest.approx(high - low, rel=0.1)


def test_a_path_is_one_function_whichever_rows_are_asked_for(cenote):
    cenote.fit("surface", *ENCODER)
    lines = (EXAMPLES / "encoder/new.csv").read_text().splitlines()
    every, last = (
        cenote.table("predict", "fit.nc", cenote.write("new.csv", "\n".join(text)), "--no-noise")
        for text in (lines, [lines[0], lines[-1]])
    )
    assert last.q50[0] == pytest.approx(every.q50.iloc[-1], rel=1e-4)


LONG = """factor group\ndata x\ndata y\nlevel[group] ~ normal(0, 3)
    height ~ lognormal(0, 1)\nlength ~ lognormal(0, 1)\nnoise ~ lognormal(-1, 1)
    f[row] ~ normal(0, height) correlated by rbf(x / length) within group
    y ~ normal(level[group] + f[row], noise)"""


def long_table(count):
    rng = np.random.default_rng(1)
    x, sign = rng.uniform(0, 10, count), rng.choice([-1, 1], count)
    return csv_of(
        group=np.where(sign > 0, "a", "b"), x=x, y=2 + sign * np.sin(x) + rng.normal(0, 0.2, count)
    )


def test_a_long_table_is_approximated_with_all_its_rows(cenote):
    summary = cenote.fit_text(LONG, long_table(8000), *VARIATIONAL)
    assert summary["mean"]["noise"] == pytest.approx(0.2, rel=0.03)
    assert "inducing points" in cenote("summary", "fit.nc").stderr
    x = np.linspace(0.5, 9.5, 40)
    new = cenote.write("new.csv", csv_of(group=["b"] * 40, x=x))
    predicted = cenote.table("predict", "fit.nc", new, "--no-noise")
    # A part of 1,000 rows alone would give about 0.03.
    assert np.sqrt(np.mean((predicted["mean"] - 2 + np.sin(x)) ** 2)) < 0.016
    assert ((predicted.q95 - predicted.q05) / 3.29).median() == pytest.approx(0.01, rel=0.4)
    assert "inducing points" in cenote.error("simulate", "fit.nc", new)
    assert "--method variational" in cenote.error("fit", "model.pool", "data.csv")


def test_a_short_length_is_not_taken_for_noise(cenote):
    x = np.linspace(0, 10, 250)
    y = np.sin(12 * x) + np.random.default_rng(1).normal(0, 0.1, 250)
    source = """data x\ndata y\nheight ~ half_normal(2)\nlength ~ lognormal(0, 1)
        noise ~ half_normal(1)\nf[row] ~ normal(0, height) correlated by rbf(x / length)
        y ~ normal(f[row], noise)"""
    summary = cenote.fit_text(source, csv_of(x=x, y=y), *VARIATIONAL, "--strict")
    assert summary["mean"]["noise"] == pytest.approx(0.1, rel=0.15)
