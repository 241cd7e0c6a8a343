"""influences and coverage."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER

COSTS = pd.DataFrame(
    {"logging": 0, "checksum": 3, "denoise": [5, 10, 20], "normalize_audio": [0, 6, 6]},
    index=["cctv", "lecture", "concert"],
)


def specific(table):
    return table[table.influence == "specific"].set_index(["setting", "option"])


def general(table):
    return table[table.influence == "general"].set_index("option")


def coverage(cenote, *words):
    return json.loads(cenote("coverage", *words, "--format", "json").stdout)


def test_influences_are_the_encoders_costs_in_seconds(cenote):
    cenote.fit("partial_pooling", *ENCODER)
    table = cenote.table("influences", "fit.nc")
    found = specific(table).loc[COSTS.stack().index]
    assert ((found.hdi_low < COSTS.stack()) & (COSTS.stack() < found.hdi_high)).all()
    assert (found.hdi_high - found.hdi_low).max() < 3
    assert set(table.unit) == {"time"}
    assert list(general(table).query("invariant == True").index) == ["logging"]


def test_influences_of_a_log_model_are_percent_over_the_options_range(cenote):
    rows = pd.DataFrame({"setting": ["a", "b"] * 30, "threads": [1, 3, 5] * 20})
    rows["y"] = np.where(rows.setting == "a", 7 * 1.1**rows.threads, 0.8**rows.threads)
    cenote.fit("multiplicative", cenote.write("t.csv", rows.to_csv(index=False)))
    found = specific(cenote.table("influences", "fit.nc"))
    np.testing.assert_allclose(found["mean"], [100 * (1.1**4 - 1), 100 * (0.8**4 - 1)], atol=0.2)
    assert set(found.unit) == {"%"}


KNOWN = """factor g
columns x[k]
data y
m[k] ~ normal(3, 4)
z[k, g] ~ normal(0, 1)
tau ~ lognormal(log(3), 1e-6)
b[k, g] = m[k] + tau * z[k, g]
y ~ normal(sum(k, b[k, g] * x[k]), 1e6)
"""


def test_a_general_influence_is_drawn_from_the_population(cenote):
    cenote.fit_text(KNOWN, "g,p,q,y\na,0,0,1\nb,1,2,1", "--draws", 8000)
    table = cenote.table("influences", "fit.nc")
    normal = 3 + 5 * np.array([0, -1.96, 1.96])
    found = general(table)[["mean", "hdi_low", "hdi_high"]]
    np.testing.assert_allclose(found, [normal, 2 * normal], atol=0.7)
    assert specific(table).kld.max() < 0.02
    other = general(cenote.table("influences", "fit.nc", "--effect", "m"))
    assert other.hdi_high["p"] == pytest.approx(3 + 4 * 1.96, abs=0.4)
    assert "choose from 'm', 'z', 'b'" in cenote.error("influences", "fit.nc", "--effect", "tau")


def test_an_unpooled_effect_has_specific_influences_alone(cenote):
    cenote.fit("no_pooling", *ENCODER, "--prior", "beta ~ normal(0, 5)")
    assert "does not pool 'beta'" in cenote("influences", "fit.nc").stderr
    assert set(cenote.table("influences", "fit.nc").influence) == {"specific"}


def test_a_planted_outlier_and_the_workload_that_shows_it_are_found(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (480, 8))).add_prefix("o")
    rows.insert(0, "setting", np.repeat(list("abcdef"), 80))
    odd = (rows.setting == "d") * rows.o3
    rows["y"] = np.exp(0.2 * rows.o0 + odd + rng.normal(0, 0.05, len(rows)))
    cenote.fit("multiplicative", cenote.write("t.csv", rows.to_csv(index=False)))
    found = general(cenote.table("influences", "fit.nc"))
    assert found.outlier["o3"]
    assert (found.hdi_high - found.hdi_low).idxmax() == "o3"
    sets = coverage(cenote, "fit.nc", "--covered", 5, "--candidate", "d")
    assert len(sets["practical"]) == 2
    assert "d" in sets["practical"]
    assert sets["candidate"]["adds"] == ["o3"]


@pytest.mark.parametrize(
    ("system", "practical", "complete", "loss"),
    [("h2", 3, 6, 54.5), ("batik", 4, 7, 193.5), ("lrzip", 3, 4, 16.1), ("z3", 3, 10, 256.5)],
)
def test_coverage_of_the_authors_matrices_is_the_papers(
    cenote, shared, system, practical, complete, loss
):
    sets = coverage(cenote, "--matrix", shared / f"data/hyperf-results/kld-{system}.csv")
    assert (len(sets["practical"]), len(sets["complete"])) == (practical, complete)
    assert round(sets["steps"][0]["loss"], 1) == loss


MATRIX = "option,workload,represented_by,kld\n" + "".join(
    f"o,{pair[0]},{pair[1]},{kld}\n"
    for pair, kld in {"ab": 20, "ac": 30, "ba": 10, "bc": 2, "ca": 8, "cb": 0.6}.items()
)


def test_coverage_by_hand(cenote):
    steps = cenote.table("coverage", "--matrix", cenote.write("k.csv", MATRIX))
    assert list(steps.workload) == ["a", "b", "c"]
    assert list(steps.loss) == [18, 0.6, 0]
    assert list(steps.practical) == [True, True, False]
    assert coverage(cenote, "--matrix", "k.csv")["uncovered_options"] == ["o"]
    assert coverage(cenote, "--matrix", "k.csv", "--covered", 1)["complete"] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MATRIX.replace("o,b,c,2\n", ""), "lacks the divergence of 'o' under 'b' from 'c'"),
        (MATRIX + "o,b,c,2\n", "line 8: the divergence of 'o' under 'b' from 'c' is given twice"),
        (MATRIX.replace("0.6", "-1"), "is negative"),
    ],
)
def test_a_faulty_matrix_is_refused(cenote, text, words):
    assert words in cenote.error("coverage", "--matrix", cenote.write("k.csv", text))


@pytest.mark.parametrize(
    "likelihood",
    [
        "lognormal(a - 2 * sum(option, b[option] * x[option]), 0.01)",
        "normal(exp(a + sum(option, b[option] * x[option])), 0.1)",
    ],
)
def test_an_influence_follows_how_the_effect_enters_the_likelihood(cenote, likelihood):
    priors = "a ~ normal(2, 1)\nb[option] ~ normal(0, 1)\nunused[option] ~ normal(1, 1)"
    source = f"columns x[option]\ndata y\n{priors}\ny ~ {likelihood}"
    cenote.fit_text(source, "p,y\n" + "0,10\n1,15\n" * 20)
    found = cenote.table("influences", "fit.nc").iloc[0]
    assert (found["mean"], found["unit"]) == (pytest.approx(50, abs=0.5), "%")
    assert "shown as it is" in cenote("influences", "fit.nc", "--effect", "unused").stderr


def test_two_factor_has_the_influences_over_all_versions(cenote):
    cells = [(s, v, p) for s in "ab" for v in (1, 2, 3) for p in (0, 1)] * 5
    lines = [f"{s},{v},{p},{10 * v * (1.5 if s == 'a' else 1.8) ** p}" for s, v, p in cells]
    cenote.fit("two_factor", cenote.write("t.csv", "\n".join(["setting,version,p,y", *lines])))
    found = cenote.table("influences", "fit.nc").query("influence == 'specific'")
    assert list(found["mean"]) == pytest.approx([50, 80], abs=1)
    assert (found.hdi_high - found.hdi_low).max() < 3
