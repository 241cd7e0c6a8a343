import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER
from scipy.stats import norm

FEW = ["--alpha", "1,3", "--repetitions", 3]

# A response's mean is normal around that of the rows, with variance 4 / n.
MEAN = "data y\nm ~ flat()\ny ~ normal(m, 2)"


def test_scores_have_the_closed_form_on_the_saved_splits(cenote):
    y = np.random.default_rng(1).normal(50, 2, 400)
    table = cenote.write("t.csv", pd.DataFrame({"y": y}).to_csv(index=False))
    flags = [*FEW, "--draws", 5000, "--save-splits", "splits.csv"]
    found = cenote.table("evaluate", cenote.write("m.pool", MEAN), table, *flags)
    assert list(found.columns) == ["model", "alpha", "pmape", "pmape_se", "mape", "coverage90"]
    splits = pd.read_csv(cenote.folder / "splits.csv")
    for cell in found.itertuples():
        scores = []
        for _, split in splits.groupby("repetition"):
            train = y[split.row[split.alpha == cell.alpha] - 1]
            test = y[split.row[split.role == "test"] - 1]
            sd = 2 * np.sqrt(1 + 1 / len(train))
            z = (test - train.mean()) / sd
            crps = sd * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - 1 / np.sqrt(np.pi))
            errors = 100 * np.array([crps, sd * abs(z)]) / test
            scores.append([*errors.mean(axis=1), (abs(z) < norm.ppf(0.95)).mean()])
        expected = np.mean(scores, axis=0)
        np.testing.assert_allclose([cell.pmape, cell.mape, cell.coverage90], expected, rtol=0.02)


def test_splits_are_nested_and_no_test_response_is_learned_from(cenote):
    flags = ["--alpha", "1/2,1", "--repetitions", 1, "--save-splits", "splits.csv"]
    before = cenote.table("evaluate", "partial_pooling", "lasso_no_pooling", *ENCODER, *flags)
    splits = pd.read_csv(cenote.folder / "splits.csv")
    small, large = (set(splits.row[splits.alpha == alpha]) for alpha in (0.5, 1))
    test = set(splits.row[splits.role == "test"])
    rows = pd.read_csv(ENCODER[0])
    assert small < large
    assert not large & test
    assert list(rows.iloc[[row - 1 for row in small]].groupby("workload").size()) == [2, 2, 2]
    assert len(test) == len(rows) - 3 * 3 * 4

    held_out = cenote.write("test.csv", rows.iloc[sorted(row - 1 for row in test)].to_csv())
    rows.loc[~(rows.index + 1).isin(large), "time"] *= 1000
    changed = cenote.write("t.csv", rows.to_csv(index=False))
    words = ["partial_pooling", "lasso_no_pooling", changed, *ENCODER[1:], "--test", held_out]
    pd.testing.assert_frame_equal(cenote.table("evaluate", *words, *flags), before)


def test_one_row_a_setting_leaves_an_empty_cell_and_says_why(cenote):
    words = ["evaluate", "no_pooling", "multiplicative", *ENCODER, "--alpha", "1/8,1"]
    words += ["--repetitions", 2]
    assert "(1 row a setting) has no score in 2 of 2" in cenote(*words).stderr
    assert list(cenote.table(*words).pmape.isna()) == [True, False, False, False]


def test_shards_and_a_resumed_sweep_give_the_whole_ones_result(cenote):
    words = ["evaluate", "complete_pooling", "lasso_complete_pooling", *ENCODER, *FEW]
    whole = cenote(*words, "--scores", "apart", "--threads", 1).stdout
    assert "other shards" in cenote(*words, "--shard", "1/2").stderr
    assert len(list(cenote.folder.glob("cenote-scores/*"))) == 6
    assert cenote(*words, "--shard", "2/2").stdout == whole

    kept = sorted(cenote.folder.glob("cenote-scores/*"))
    kept[0].write_text("{")
    untouched = [path.stat().st_ino for path in kept[1:]]
    assert cenote(*words).stdout == whole
    assert [path.stat().st_ino for path in kept[1:]] == untouched
    assert cenote(*words, "--set", "noise_floor=1").stdout != whole


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--alpha", "1/0"], "--alpha takes"),
        (["--alpha", "20"], "left to test on"),
        (["--shard", "3/2"], "--shard takes"),
        (["--set", "floor=1"], "no const 'floor'"),
        (["--save-splits", "m.pool"], "the ending of another format"),
    ],
)
def test_bad_flags_fail_before_any_fit(cenote, flags, words):
    assert words in cenote.error("evaluate", "no_pooling", *ENCODER, *flags)
    assert not (cenote.folder / "cenote-scores").exists()


def test_a_sweep_without_any_score_fails(cenote):
    result = cenote("evaluate", "no_pooling", *ENCODER, "--alpha=1/8", "--repetitions=1", code=2)
    assert "has no score" in result.stderr
