"""The warnings of a model that does not suit its data."""

import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER, ROOT

import cenote as package

ZSTD = (ROOT / "tests/faults/zstd/d.csv", "--bind", "y=time,setting=workload")
FEW_DRAWS = ("--chains", 2, "--draws", 300)
MISFIT, OUTCOME = "the model does not fit", "is taken as an option"
LINEAR = """columns x[option]
data y
a ~ normal(0, 5)
b[option] ~ normal(0, 2)
s ~ half_normal(2)
eta[row] = a + sum(option, b[option] * x[option])
"""


def warnings_of(cenote, model, rows, *flags):
    if "~" in model:
        model = cenote.write("model.pool", model)
    table = cenote.write("d.csv", rows.to_csv(index=False))
    return cenote("fit", model, table, "--seed", 1, *FEW_DRAWS, *flags).stderr


def design(count, settings=None):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (count, 3)), columns=["p", "q", "r"])
    rows["level"] = rng.integers(1, 10, count)
    if settings:
        rows["setting"] = np.resize([f"w{i}" for i in range(settings)], count)
    return rng, rows


def test_zstds_level_is_curved_and_the_report_says_so(cenote):
    said = cenote("fit", "multiplicative", *ZSTD, "--ignore", "size", "--seed", 1).stderr
    assert "residuals of 'time' are still curved in 'level'" in said
    assert "--categorical level" in said
    assert OUTCOME not in said
    for command in ("summary", "influences"):
        assert "still curved in 'level'" in cenote(command, "fit.nc").stderr
    cenote("report", "fit.nc")
    page = (cenote.folder / "report.html").read_text()
    assert "passed every check" not in page
    assert "still curved in" in page


def test_zstds_size_is_an_outcome_under_any_name(cenote):
    rows = pd.read_csv(ZSTD[0]).rename(columns={"size": "k", "time": "y", "workload": "setting"})
    said = warnings_of(cenote, "multiplicative", rows)
    assert f"'k' {OUTCOME}" in said
    assert "the other options and the setting nearly determine it" in said
    assert "--ignore k\n" in said


def test_a_misfit_changes_no_exit_code_and_reaches_python(cenote):
    rows = pd.read_csv(ROOT / "tests/faults/curved_option/d.csv")
    model = cenote.write("model.pool", LINEAR + "y ~ normal(eta[row], s)")
    table = cenote.write("d.csv", rows.to_csv(index=False))
    assert "curved in 'threads'" in cenote("fit", model, table, "--seed", 1, "--strict").stderr
    with pytest.warns(package.CenoteWarning, match="curved in 'threads'"):
        package.Model(cenote.folder / model).fit(rows, seed=1)


LAWS = {
    "normal(eta[row], s)": lambda rng, eta: rng.normal(eta, 0.5),
    "student_t(2, eta[row], s)": lambda rng, eta: eta + 0.3 * rng.standard_t(2, len(eta)),
    "lognormal(eta[row], s)": lambda rng, eta: rng.lognormal(eta, 0.5),
    "neg_binomial(exp(eta[row]), 10 * s)": lambda rng, eta: rng.poisson(np.exp(eta)),
    "bernoulli_logit(eta[row] + 0 * s)": lambda rng, eta: 1 * (rng.logistic(3 * eta - 4) > 0),
    "normal(eta[row], s) censored above 2": lambda rng, eta: np.minimum(2, rng.normal(eta, 0.5)),
    "poisson_log(u[row])\nu[row] ~ normal(eta[row], s)": lambda rng, eta: rng.poisson(
        np.exp(rng.normal(eta + 2, 0.3))
    ),
}


@pytest.mark.parametrize("law", LAWS)
def test_a_curve_is_found_under_any_likelihood_and_only_where_it_is(cenote, law):
    rng, rows = design(300)
    eta = (0.5 + 0.4 * rows.p + 0.05 * rows.level).to_numpy()
    curve = 0.1 * (rows.level.to_numpy() - 5) ** 2
    model = f"{LINEAR}y ~ {law}"
    assert MISFIT not in warnings_of(cenote, model, rows.assign(y=LAWS[law](rng, eta)))
    said = warnings_of(cenote, model, rows.assign(y=LAWS[law](rng, eta + curve)))
    assert "are still curved in 'level', so" in said
    assert said.count(MISFIT) == 1


def test_an_effect_that_differs_in_one_setting_is_found(cenote):
    rng, rows = design(400, 10)
    rows["y"] = rng.normal(3 * rows.p + 2 * rows.q * (rows.setting == "w7"), 0.5)
    said = warnings_of(cenote, "complete_pooling", rows, "--prior", "data y")
    assert "still depend on 'q', differently by setting (most in 'w7')" in said
    assert MISFIT not in warnings_of(cenote, "partial_pooling", rows)


@pytest.mark.parametrize(
    ("misfit", "words"),
    [
        (lambda rows: 0.4 * (rows.level == 4), "curved in 'level', so"),
        (lambda rows: 0.3 * (rows.level % 2), "curved in 'level', so"),
        (
            lambda rows: 0.04 * (rows.level - 5) ** 2 * (rows.setting == "w1"),
            "curved in 'level', differently by setting (most in 'w1')",
        ),
    ],
    ids=["spike", "zigzag", "curve in one setting"],
)
def test_other_shapes_are_found(cenote, misfit, words):
    rng, rows = design(200, 5)
    rows["y"] = rng.lognormal(0.3 * rows.p + 0.1 * rows.level + misfit(rows), 0.1)
    assert words in warnings_of(cenote, "multiplicative", rows)


def test_tables_that_the_model_could_have_made_raise_no_alarm(cenote):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        settings = rng.choice([2, 5, 10])
        _, rows = design(settings * rng.choice([5, 12, 40]), settings)
        own = rows.setting.str[1:].astype(int)
        slopes = rng.normal(0, 0.3, 4) + rng.normal(0, 0.1, (settings, 4))
        mean = (slopes[own] * rows[["p", "q", "r", "level"]] / [1, 1, 1, 8]).sum(axis=1)
        rows["y"] = rng.lognormal(mean + own, rng.lognormal(-2, 0.3, settings)[own])
        said = warnings_of(cenote, "multiplicative", rows)
        assert MISFIT not in said, seed
        assert OUTCOME not in said, seed


def test_outliers_and_uneven_noise_are_no_pattern(cenote):
    rng, rows = design(200, 4)
    rows["y"] = rows.p + rng.standard_t(1.5, 200) * np.where(rows.level == 9, 5, 0.3)
    assert MISFIT not in warnings_of(cenote, "complete_pooling", rows)


def test_an_outcome_of_continuous_options_is_found(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.random((150, 3)), columns=["p", "q", "r"])
    rows["k"] = 2 * rows.p + rows.q + rng.normal(0, 0.05, 150)
    rows["y"] = rng.normal(rows.p)
    assert f"warning: 'k' {OUTCOME}" in warnings_of(
        cenote, LINEAR + "y ~ normal(eta[row], s)", rows
    )


def test_an_outcome_of_a_pair_of_options_is_found(cenote):
    rng, rows = design(120, 4)
    rows["k"] = rng.lognormal(0.5 * rows.p * rows.q, 0.02)
    rows["y"] = rng.lognormal(0.2 * rows.r, 0.1)
    assert f"warning: 'k' {OUTCOME}" in warnings_of(cenote, "multiplicative", rows)


def test_an_outcome_of_a_long_sweep_is_found(cenote):
    rng, rows = design(200, 2)
    rows["n"] = np.repeat(np.arange(1, 51), 4)
    rows["k"] = rng.normal(100 * rows.n, 5)
    rows["y"] = rng.lognormal(0.01 * rows.n, 0.1)
    assert f"warning: 'k' {OUTCOME}" in warnings_of(cenote, "multiplicative", rows)


def test_a_second_measure_of_the_response_is_an_outcome_and_a_size_is_none(cenote):
    rng, rows = design(120, 4)
    y = rng.lognormal(0.3 * rows.p - 0.2 * rows.q, 0.2)
    said = warnings_of(cenote, "multiplicative", rows.assign(y=y, k=y * rng.normal(50, 1, 120)))
    assert f"'k' {OUTCOME}, but looks like an outcome: it moves with 'y'" in said
    size = rng.lognormal(0, 2, 120)
    assert OUTCOME not in warnings_of(cenote, "multiplicative", rows.assign(y=y * size, k=size))


@pytest.mark.parametrize("effect", [0, 0.1])
def test_a_column_that_tracks_the_response_almost_exactly_is_an_outcome(cenote, effect):
    rng, rows = design(200, 4)
    y = rng.lognormal(effect * rows.p, 0.15)
    for k in (y * rng.normal(0.9, 0.005, 200), 1000 / y):
        assert "--ignore k\n" in warnings_of(cenote, "multiplicative", rows.assign(y=y, k=k))
    size = rng.choice([1, 10, 100, 1000, 10000], 200)
    assert OUTCOME not in warnings_of(cenote, "multiplicative", rows.assign(y=y * size, k=size))


def test_an_outcome_is_found_though_one_setting_does_not_respond(cenote):
    rng, rows = design(200, 4)
    rows["k"] = rng.lognormal(0.5 * rows.setting.str[1].astype(int) * rows.p, 0.01)
    rows["y"] = rng.lognormal(0.2 * rows.r, 0.1)
    assert f"warning: 'k' {OUTCOME}" in warnings_of(cenote, "multiplicative", rows)


def test_a_size_whose_range_another_option_sets_is_no_measure_of_the_response(cenote):
    rng, rows = design(300, 4)
    rows["k"] = 9 * rows.p + rng.integers(1, 6, 300)
    rows["y"] = rng.lognormal(0.3 * rows.p + 0.05 * rows.k, 0.05)
    assert "it moves with" not in warnings_of(cenote, "multiplicative", rows)


def test_a_zigzag_over_many_values_is_found(cenote):
    rng, rows = design(300, 4)
    rows["level"] = rng.integers(1, 33, 300)
    rows["y"] = rng.lognormal(rows.level % 2, 0.05)
    assert "--categorical level" in warnings_of(cenote, "multiplicative", rows)


def test_options_that_only_look_determined_are_no_outcomes(cenote):
    rng, rows = design(240, 6)
    rows["nested"] = rows.p * rng.integers(80, 100, 240)
    rows["threads"] = np.where(rows.q, rng.choice([8, 16, 32, 64], 240), 1)
    rows["of_setting"] = rows.setting.str[1].astype(int) ** 2
    size = rng.lognormal(size=240)
    for name in ("width", "height", "depth"):
        rows[name] = size * rng.lognormal(0, 0.1, 240)
    rows["weight"] = (size**3).round(0)
    rows["y"] = rng.normal(rows.p)
    assert OUTCOME not in warnings_of(cenote, "complete_pooling", rows)


def test_a_model_that_fits_passes_and_one_that_cannot_be_checked_says_so(cenote):
    for flags, words in [((), "show no pattern"), (("--keep", "beta"), "were not checked")]:
        assert MISFIT not in cenote("fit", "partial_pooling", *ENCODER, "--seed", 1, *flags).stderr
        cenote("report", "fit.nc")
        assert words in (cenote.folder / "report.html").read_text()
