"""contrast, best, suggest, and the standard models that they serve."""

import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER
from scipy.stats import norm

# Each level's mean is normal around its one row, with sd 1.
LEVELS = "factor g\ndata y\nm[g] ~ normal(0, 1e4)\ny ~ normal(m[g], 1)"


def test_expected_values_of_a_log_model_include_the_noise(cenote):
    source = "data y with log, standardize\ndata se\nm ~ flat()\ny ~ normal(m, se)"
    cenote.fit_text(source, "y,se\n10,1e-4\n1000,1e-4")
    expected = cenote.table("predict", "fit.nc", cenote.write("n.csv", "se\n0.5"), "--no-noise")
    np.testing.assert_allclose(expected.iloc[0, 1:], 100 * np.exp(np.log(10) ** 2 / 8), rtol=1e-3)


def test_a_median_stands_in_for_an_infinite_expected_value(cenote):
    cenote.fit_text("data y with log\nm ~ normal(1, 1e-6)\ny ~ student_t(4, m, 1)", "y\n1")
    result = cenote("predict", "fit.nc", "data.csv", "--no-noise")
    assert "2.718" in result.stdout
    assert "median stands in" in result.stderr


def test_best_has_the_closed_form(cenote):
    cenote.fit_text(LEVELS, "g,y\na,11\nb,10\nc,30", "--draws", 8000)
    candidates = cenote.write("c.csv", "g\na\nb\nb\nc")
    leaders = cenote.table("best", "fit.nc", candidates, "--minimize")
    assert list(leaders.g) == ["b", "a", "c"]
    chance = norm.cdf(1 / np.sqrt(2))
    np.testing.assert_allclose(leaders.probability_best, [chance, 1 - chance, 0], atol=0.01)
    assert list(cenote.table("best", "fit.nc", candidates, "--maximize", "-n", 1).g) == ["c"]
    assert "--minimize" in cenote.error("best", "fit.nc", candidates)


def test_best_by_a_factor_that_the_candidates_lack(cenote):
    cenote.fit("partial_pooling", *ENCODER)
    options = pd.read_csv(ENCODER[0]).iloc[:, 1:-1].query("logging == 0 and normalize_audio == 1")
    candidates = cenote.write("c.csv", options.to_csv(index=False))
    leaders = cenote.table("best", "fit.nc", candidates, "--minimize", "--by", "workload", "-n", 1)
    assert list(leaders.workload) == ["cctv", "concert", "lecture"]
    assert not leaders[["checksum", "denoise"]].any(axis=None)


def test_contrast_has_the_closed_form_and_gates(cenote):
    cenote.fit_text(LEVELS, "g,y\nold,100\nnew,103", "--draws", 8000)
    words = ["contrast", "fit.nc", "data.csv", "--from", "g=old", "--to", "g=new"]
    found = cenote.table(*words, "--threshold", "2%").iloc[0]
    assert found.ratio == pytest.approx(1.03, abs=1e-3)
    assert found.probability == pytest.approx(norm.cdf(1 / np.hypot(1, 1.02)), abs=0.01)
    assert cenote.table(*words, "--threshold", "-2%").probability[0] < 0.01
    cenote(*words, "--threshold", "2%", "--fail-above", 0.9)
    assert "above 1.02" in cenote(*words, "--threshold", "2%", "--fail-above", 0.5, code=3).stderr
    assert "no g 'nwe'" in cenote.error(*words[:-1], "g=nwe")
    assert "does not predict from" in cenote.error(*words[:-1], "y=1")
    assert "different values" in cenote.error(*words[:-1], "g=old")


def grid(**levels):
    return pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))


def test_two_factor_finds_the_workload_that_regressed(cenote):
    rows = grid(setting=list("abc"), version=["1.9", "2.0"], p=[0, 1], q=[0, 1], run=range(3))
    slower = (rows.setting == "b") & (rows.version == "2.0")
    noise = np.random.default_rng(1).normal(0, 0.01, len(rows))
    rows["y"] = 1.5**rows.p * 1.1**slower * np.exp(noise) * rows.setting.map(ord)
    table = cenote.write("t.csv", rows.to_csv(index=False))
    cenote.fit("two_factor", table, "--ignore", "run")
    change = ["--from", "version=1.9", "--to", "version=2.0", "--threshold", "2%"]
    found = cenote.table("contrast", "fit.nc", table, *change, "--by", "setting")
    np.testing.assert_allclose(found.ratio, [1, 1.1, 1], atol=0.015)
    np.testing.assert_allclose(found.probability, [0, 1, 0], atol=0.05)


def test_interactions_are_learned_and_keep_their_training_centres(cenote):
    rows = grid(setting=list("abc"), p=[0, 1], q=[0, 1], r=[0, 1, 2])
    rows["y"] = 2.0 ** (rows.p * rows.q) * rows.setting.map(ord)
    summary = cenote.fit("interactions", cenote.write("t.csv", rows.to_csv(index=False)))
    pairs = summary["mean"][["gamma[p:q]", "gamma[p:r]", "gamma[q:r]"]]
    np.testing.assert_allclose(pairs, [np.log(2), 0, 0], atol=0.01)
    assert cenote.predict("setting,p,q,r\na,1,1,0").q50[0] == pytest.approx(2 * 97, rel=0.01)


def test_multiplicative_fits_one_row_a_setting_and_predicts_an_unseen_one(cenote):
    cenote.fit("multiplicative", cenote.write("t.csv", "setting,p,y\na,0,10\nb,1,12\nc,0,11"))
    assert cenote.predict("setting,p\nnew,0").q50[0] == pytest.approx(10.5, rel=0.2)


def test_suggest_removes_the_variance_of_the_closed_form_without_near_duplicates(cenote):
    source = "factor g\ndata x\ndata y\nm[g] ~ normal(0, 1e4)\ny ~ normal(m[g] + x, 1)"
    cenote.fit_text(source, "g,x,y\n" + "a,0,0\n" + "b,0,0\n" * 3 + "c,0,0\n" * 30)
    batch = cenote.table("suggest", "fit.nc", cenote.write("c.csv", "x\n0\n1\n2"), "-n", 3)
    assert list(batch.g) == ["a", "a", "a"] or list(batch.g) == ["a", "a", "b"]
    total = 1 + 1 / 3 + 1 / 30
    expected = np.array([1 - 1 / 2, 1 / 2 - 1 / 3, 1 / 3 - 1 / 4]) / total
    np.testing.assert_allclose(batch.variance_removed, expected, rtol=0.12)
    assert not batch.duplicated(["g", "x"]).any()


def test_wide_pooling_finds_the_few_options_that_matter(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (400, 500))).add_prefix("o")
    y = 50 + 6 * rows.o7 - 5 * rows.o100 + 4 * rows.o333 + rng.normal(0, 1, len(rows))
    rows = rows.assign(setting=np.tile(["a", "b"], 200), y=y)
    table = cenote.write("t.csv", rows[:150].to_csv(index=False))
    means = cenote.fit("wide_pooling", table, "--chains", 2, "--draws", 300)["mean"]
    largest = means.filter(like="beta_mu").abs().nlargest(3)
    assert list(largest.index) == ["beta_mu[o7]", "beta_mu[o100]", "beta_mu[o333]"]
    assert (cenote.predict(rows[150:].to_csv(index=False)).eval("mean - y")).std() < 1.3


def test_a_gate_is_not_passed_by_a_slip(cenote):
    lines = [f"s,{v},{k},{10 + i}" for i, (v, k) in enumerate([(1.8, 0), (1.9, 0), (1.11, 0)] * 3)]
    table = cenote.write("t.csv", "\n".join(["setting,version,k,y", *lines]))
    cenote.fit("multiplicative", table)
    words = ["contrast", "fit.nc", table, "--from", "version=1.8", "--to"]
    assert "make it a factor" in cenote(*words, "version=1.9").stderr
    assert "cannot compare '2.0'" in cenote.error(*words, "version=2.0")
    assert "write 2%" in cenote.error(*words, "version=1.9", "--threshold", 2)
    candidates = cenote.write("c.csv", "setting,version,k\ns,1.8,0\ns,1.8,1")
    assert "never changed" in cenote("best", "fit.nc", candidates, "--minimize").stderr
