"""Posteriors against closed forms, published references, and the model without rewrites."""

import numpy as np
import pandas as pd
import pytest
from agreement import disagreements, draws_of_fit, unsettled
from conftest import ENCODER, EXAMPLES, SCHOOLS

REFERENCED = ["ark", "diamonds", "earnings", "eight_schools", "kidiq", "kilpisjarvi", "sblrc"]
POOLINGS = ["no_pooling", "partial_pooling", "complete_pooling"]
TABLES = ["batik-1", "h2-3", "jump3r-1", "lrzip-all", "vp9-3", "x264-3", "xz-1", "z3-3"]


def assert_matches(cenote, reference):
    draws = draws_of_fit(cenote.folder / "fit.nc")
    assert len(reference) > 0
    assert disagreements(draws, reference.set_index("parameter")) == []
    assert unsettled(draws, reference.set_index("parameter")) == []


def assert_same_within_error(first, second):
    error = np.hypot(first.mcse_mean, second.mcse_mean)
    assert ((first["mean"] - second["mean"]).abs() / error).max() < 4.5
    assert (first.sd / second.sd - 1).abs().max() < 0.15


def program(shared, name):
    return shared / f"programs/{name}.pool", shared / f"data/posteriordb/{name}.csv"


@pytest.mark.parametrize("flags", [[], ["--no-rewrite", "marginalise"]], ids=["default", "folded"])
@pytest.mark.parametrize("name", REFERENCED)
def test_posteriordb_reference(cenote, shared, name, flags):
    reference = pd.read_csv(shared / "data/posteriordb/reference.csv")
    cenote.fit(*program(shared, name), "--draws", 4000, *flags)
    assert_matches(cenote, reference[reference.case == name])


@pytest.mark.parametrize("name", ["radon", "surgical", "election88"])
def test_programs_without_a_reference_converge(cenote, shared, name):
    summary = cenote.fit(*program(shared, name))
    assert summary.rhat.max() <= 1.01
    assert min(summary.ess_bulk.min(), summary.ess_tail.min()) >= 400


@pytest.mark.parametrize("name", TABLES)
def test_hyperf_reference(cenote, shared, name):
    reference = pd.read_csv(shared / "bench/reference.csv")
    table = shared / f"bench/tables/{name}.csv"
    cenote.fit("partial_pooling", table, "--set", "noise_floor=0", "--draws", 4000)
    assert_matches(cenote, reference[reference.table == name])


def test_x264_at_the_defaults(cenote, shared):
    table = shared / "data/systems/x264.csv"
    summary = cenote.fit("partial_pooling", table, "--bind", "y=time,setting=workload", "--strict")
    assert summary.index.str.startswith("beta[").sum() == 9 * 25


def test_drop_redundant_agrees_with_the_rank_of_real_tables(cenote, shared):
    for path in sorted((shared / "data/systems").glob("*.csv")):
        table = pd.read_csv(path)
        options = table.iloc[:, 1:-1].astype(float).drop_duplicates()
        rank = np.linalg.matrix_rank((options - options.mean()) / options.std().replace(0, 1))
        bind = f"y={table.columns[-1]},setting=workload"
        sizes = cenote.table("check", "no_pooling", path, "--bind", bind).set_index("name")["size"]
        assert sizes["x"] == rank * len(table), path.name


def test_a_coin_has_its_beta_posterior(cenote):
    summary = cenote.fit_text(
        "data y\np ~ beta(2, 3)\ny ~ bernoulli(p)",
        "y\n" + "True\n" * 7 + "False\n" * 3,
        "--draws",
        4000,
    )
    assert summary["mean"]["p"] == pytest.approx(9 / 15, abs=4 * summary.mcse_mean["p"])
    assert summary.sd["p"] == pytest.approx(np.sqrt(9 * 6 / (15**2 * 16)), rel=0.05)


def test_a_model_without_data_gives_its_prior(cenote):
    summary = cenote.fit(
        cenote.write("m.pool", "tau ~ gamma(9, 3)\na ~ normal(5, tau)"), "--draws", 4000
    )
    assert summary["mean"]["a"] == pytest.approx(5, abs=4 * summary.mcse_mean["a"])
    assert summary.sd["a"] == pytest.approx(np.sqrt(10), rel=0.05)


@pytest.mark.parametrize("without", ["marginalise-shared", "marginalise", "marginalise,fold"])
@pytest.mark.parametrize("model", POOLINGS)
def test_rewrites_leave_the_posterior_alone(cenote, model, without):
    flags = [*ENCODER, "--draws", 8000, "--strict"]
    if model == "partial_pooling":
        # With three workloads and spreads that can be zero, the forms that sample the effects
        # diverge, and a run that diverges is no reference. --strict holds both runs to that.
        flags += ["--prior", "alpha_sd ~ gamma(20, 50)", "--prior", "beta_sd ~ gamma(20, 50)"]
    assert_same_within_error(
        cenote.fit(model, *flags), cenote.fit(model, *flags, "--no-rewrite", without)
    )


@pytest.mark.parametrize("seed", range(5))
def test_few_levels_do_not_diverge_at_the_defaults(cenote, seed):
    cenote.fit("partial_pooling", *ENCODER, "--strict", seed=seed)


def test_the_funnel_of_eight_schools_is_sampled_as_written(cenote):
    flags = [*SCHOOLS, "--draws", 100_000]
    exact, centred = cenote.fit(*flags), cenote.fit(*flags, "--no-rewrite", "all")
    assert_same_within_error(exact, centred)
    assert centred.q05["tau"] == pytest.approx(exact.q05["tau"], abs=0.1)


def test_set_and_prior_change_the_model(cenote):
    model = cenote.write("m.pool", "const width = 1\na ~ normal(0, width)")
    assert cenote.fit(model, "--set", "width=10").sd["a"] == pytest.approx(10, rel=0.1)
    assert cenote.fit(model, "--prior", "a ~ uniform(2, 4)")["mean"]["a"] == pytest.approx(
        3, abs=0.1
    )


def test_use_reads_a_path_beside_the_file(cenote):
    (cenote.folder / "models").mkdir()
    cenote.write("models/base.pool", SCHOOLS[0].read_text())
    model = cenote.write("models/tight.pool", 'use "base.pool"\ntau ~ half_normal(0.01)')
    assert cenote.fit(model, SCHOOLS[1]).q95["tau"] < 0.03


def test_the_encoders_true_costs_are_found(cenote):
    summary = cenote.fit("partial_pooling", *ENCODER)
    spread = pd.read_csv(ENCODER[0]).groupby("workload").time.std(ddof=0)
    for workload, base, sound in [("cctv", 10, 0), ("lecture", 20, 6), ("concert", 40, 6)]:
        costs = {"logging": 0, "checksum": 3, "denoise": base / 2, "normalize_audio": sound}
        for option, cost in costs.items():
            seconds = summary.loc[f"beta[{workload},{option}]"] * spread[workload]
            assert seconds["mean"] == pytest.approx(cost, abs=3 * seconds.sd)
            assert seconds.sd < 0.025 * base


def test_the_compressor_is_slower_when_thorough(cenote):
    table = EXAMPLES / "compressor/compressor.csv"
    assert (
        cenote.fit("partial_pooling", table, "--bind", "y=seconds,setting=input").q05[
            "beta[prose,thorough]"
        ]
        > 0
    )


def test_a_model_with_every_parameter_integrated_out_is_drawn_exactly(cenote):
    summary = cenote.fit_text(
        "data y\na ~ normal(0, 1)\ny ~ normal(a, 1)", "y\n1\n2\n5", "--strict"
    )
    assert summary["mean"]["a"] == pytest.approx(2, abs=4 * summary.mcse_mean["a"])
    assert summary.sd["a"] == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize("effect", ["b", "b[g]"])
def test_an_effect_that_can_be_switched_off_keeps_its_posterior(cenote, effect):
    priors = f"c ~ normal(0, 1)\n{effect} ~ normal(0, 1)"
    source = f"factor g\ndata y\n{priors}\ny ~ normal({effect} * max(c, 0), 1)"
    fits = [
        cenote.fit_text(source, "g,y\na,0.5\nb,-0.3", "--draws", 4000, *flags)
        for flags in ([], ["--no-rewrite", "all"])
    ]
    assert_same_within_error(*fits)
    assert fits[0].q05["c"] < -1


def test_a_start_on_the_wall_of_an_exponential_strands_no_chain(cenote):
    source = "data x\ndata n\na ~ normal(0, 1)\ne ~ normal(0, 0.5)\nn ~ poisson_log(a + exp(e * x))"
    table = "x,n\n" + "".join(f"{x / 4},{3 + x % 3}\n" for x in range(-12, 13))
    assert cenote.fit_text(source, table, "--chains", 32, "--draws", 2000).rhat.max() < 1.01


FLAT = "columns x[k]\ndata y\na ~ flat()\nb[k] ~ flat()\ny ~ normal(a + sum(k, b[k] * x[k]), 1)"


@pytest.mark.parametrize("command", ["fit", "check"])
@pytest.mark.parametrize(
    "rows",
    ["0,1,1\n1,0,2\n1,0,4\n0,1,3", "1,0.4,1\n2,0.7,2\n7,2.2,4\n3,1,3", "1,5,1\n2,3,2"],
    ids=["indicators", "rounded", "too few rows"],
)
def test_flat_effects_of_dependent_columns_are_refused(cenote, command, rows):
    files = [cenote.write("m.pool", FLAT), cenote.write("t.csv", "p,q,y\n" + rows)]
    assert "from the other effects with flat priors" in cenote.error(command, *files)


def test_a_density_that_never_changes_is_a_failure(cenote):
    model = cenote.write("m.pool", "data y\ny ~ normal(0, 1)\na ~ flat()")
    flags = ["--max-depth", 2]
    result = cenote(
        "fit",
        model,
        cenote.write("t.csv", "y\n0"),
        *flags,
        "--draws",
        20,
        "--seed",
        1,
        "--strict",
        code=3,
    )
    assert "never changed" in result.stderr


def test_what_keep_leaves_out_is_diagnosed_through_the_density(cenote):
    flags = ["--no-rewrite", "all", "--keep", "q", "--draws", 1000, "--seed", 1, "--strict"]
    model = cenote.write("m.pool", SCHOOLS[0].read_text() + "q ~ normal(0, 1)\n")
    message = cenote("fit", model, SCHOOLS[1], *flags, code=3).stderr
    assert "only through the log density: 'mu', 'tau', 'theta'" in message
    assert "the log density has R-hat" in message
