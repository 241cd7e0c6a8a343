"""Two options that can never be on together get no term in a derived block."""

import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

LABELS = ROOT / "tests/faults/exclusive_labels/d.csv"
FEW_DRAWS = ("--chains", 2, "--draws", 250)
OWN_MODEL = """columns x[option]
columns z[term] = {}
data y
alpha ~ normal(0, 20)
beta[option] ~ normal(0, 20)
gamma[term] ~ normal(0, 20)
y ~ normal(alpha + sum(option, beta[option] * x[option]) + sum(term, gamma[term] * z[term]), 0.01)
"""


def terms_of(cenote, rows, derivation="pairs(x)", more=""):
    table = rows.assign(y=np.arange(len(rows))).to_csv(index=False)
    names = cenote.fit_text(OWN_MODEL.format(derivation) + more, table, "--draws", 10).index
    return {name[len("gamma[") : -1] for name in names if name.startswith("gamma[")}


def design(**levels):
    return pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))


def indicators(rows, **options):
    return pd.get_dummies(rows, prefix="", prefix_sep="", dtype=int, **options)


def test_labels_of_one_column_have_no_term_however_few_the_rows(cenote):
    rows = design(p="abc", on=(0, 1))
    assert terms_of(cenote, rows) == {"p=b:on", "p=c:on"}
    parities = terms_of(cenote, rows, "parities(x, 3)")
    assert parities == {"p=b", "p=c", "on", "p=b:on", "p=c:on"}


def test_labels_of_two_columns_keep_their_terms(cenote):
    assert terms_of(cenote, design(p="abc", q="ab")) == {"p=b:q=b", "p=c:q=b"}


def test_a_group_of_which_exactly_one_is_on_has_no_term(cenote):
    rows = indicators(design(on=(0, 1), p="abc")).assign(setting="s", y=range(1, 7))
    fitted = cenote.fit("interactions", cenote.write("d.csv", rows.to_csv(index=False)), *FEW_DRAWS)
    assert list(fitted.filter(like="gamma[", axis=0).index) == ["gamma[on:b]", "gamma[on:c]"]


@pytest.mark.parametrize(("labels", "repeats"), [("abc", 8), ("abcdefgh", 2)])
@pytest.mark.parametrize("drop_first", [False, True])
def test_indicators_are_told_by_their_rows(cenote, labels, repeats, drop_first):
    rows = indicators(design(on=(0, 1) * repeats, p=labels), drop_first=drop_first)
    assert terms_of(cenote, rows) == {f"on:{label}" for label in labels[drop_first:]}


def test_numbers_that_are_never_both_above_their_least_have_no_term(cenote):
    rows = pd.DataFrame([(1, 5), (2, 5), (4, 5), (1, 6), (1, 9)] * 6, columns=["threads", "jobs"])
    assert terms_of(cenote, rows.assign(on=rows.index % 2)) == {"threads:on", "jobs:on"}


def test_options_that_missed_each_other_by_accident_keep_their_term(cenote):
    rows = design(a=(0, 1), b=(0, 1), c=(0, 1))
    assert terms_of(cenote, rows[rows.a * rows.b == 0]) == {"a:b", "a:c", "b:c"}


def test_options_that_were_tried_one_at_a_time_keep_their_terms(cenote):
    rows = pd.DataFrame(np.eye(7, 6, dtype=int).repeat(3, axis=0), columns=list("abcdef"))
    assert len(terms_of(cenote, rows)) == 15


def test_a_term_that_the_model_names_stays(cenote):
    rows = design(p="abcd")
    assert terms_of(cenote, rows, more='both = gamma["p=b:p=c"]') == {"p=b:p=c"}
    assert terms_of(cenote, rows, 'parities(x, "p=b", "p=b:p=c")') == {"p=b", "p=b:p=c"}


def test_a_stored_fit_predicts_with_the_terms_that_it_has(cenote):
    """With the term left out the design is saturated, so the prediction is the measurement."""
    rows = design(p="abc", on=(0, 1)).assign(y=[3, 5, 4, 11, 2, 1])
    cenote.fit_text(OWN_MODEL.format("pairs(x)"), rows.to_csv(index=False))
    predicted = cenote.predict(rows[::-1].drop(columns="y").to_csv(index=False))
    np.testing.assert_allclose(predicted["mean"], rows.y[::-1], atol=0.002)


@pytest.mark.parametrize("options", ["preset+cache+log", "preset"])
def test_a_labels_own_effect_is_sharp(cenote, options):
    """`slow` triples the time. With a term for `medium` and `slow` its sd is ten times this."""
    rows = pd.read_csv(LABELS)
    rows = rows if "cache" in options else rows[(rows.cache == 0) & (rows.log == 0)]
    table = cenote.write("d.csv", rows.to_csv(index=False))
    slow = cenote.fit("interactions", table, "--bind", f"x={options}", *FEW_DRAWS)
    slow = slow.filter(regex=r"^beta\[.*slow", axis=0)
    np.testing.assert_allclose(slow["mean"], np.log(3), atol=0.015)
    assert slow.sd.max() < 0.01


def test_the_user_is_told_of_the_pair_and_warned_where_it_is_on_after_all(cenote):
    rows = indicators(pd.read_csv(LABELS), columns=["preset"], drop_first=True)
    table = cenote.write("d.csv", rows.to_csv(index=False))
    said = cenote("fit", "interactions", table, *FEW_DRAWS, "--seed", 1).stderr
    assert "z has no term for what is never on together: 'medium:slow'" in said
    assert "never on together" not in cenote("predict", "fit.nc", table).stderr
    new = cenote.write("new.csv", "setting,cache,log,medium,slow\np,0,0,1,0\np,0,0,1,1\n")
    said = cenote("predict", "fit.nc", new).stderr
    assert "new.csv, line 3, column 'slow': in the fit's rows this and 'medium' were never" in said
