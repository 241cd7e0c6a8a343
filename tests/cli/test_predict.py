import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER, EXAMPLES, SCHOOLS

Z95 = 1.6448536
OPTIONS = "workload,logging,checksum,denoise,normalize_audio\n"


def spread(predicted):
    """The standard deviation of a normal with the same 90% interval."""
    return (predicted.q95 - predicted.q05) / (2 * Z95)


def test_is_in_original_units_and_matches_by_label(cenote):
    cenote.fit("partial_pooling", *ENCODER)
    new = pd.read_csv(EXAMPLES / "encoder/new.csv")
    predicted = cenote.predict(new.to_csv(index=False))
    assert list(predicted.columns) == [*new.columns, "mean", "q05", "q50", "q95"]
    np.testing.assert_allclose(predicted["mean"], [10, 10, 43, 69], rtol=0.05)
    shuffled = cenote.predict(new.iloc[:0:-1, ::-1].to_csv(index=False))
    np.testing.assert_allclose(shuffled["q95"], predicted["q95"][:0:-1], rtol=1e-12)


def test_has_the_closed_form_with_noise(cenote):
    source = "data y with log, center\ndata se\nm ~ flat()\ny ~ normal(m, se)"
    cenote.fit_text(source, "y,se\n10,0.2\n1000,0.2", "--draws", 8000)
    predicted = cenote.predict("se\n0.5")
    sd = np.sqrt(0.5**2 + 0.2**2 / 2)
    expected = 100 * np.exp([sd**2 / 2, -Z95 * sd, 0, Z95 * sd])
    np.testing.assert_allclose(predicted.iloc[0, 1:], expected, rtol=0.02)


def test_a_reduction_keeps_its_training_value(cenote):
    source = (
        "data x\ndata y\nb ~ flat()\nmu[row] = b * (x - mean(row, x))\ny ~ normal(mu[row], 0.01)"
    )
    cenote.fit_text(source, "x,y\n1,-2\n2,0\n3,2")
    np.testing.assert_allclose(cenote.predict("x\n10\n20")["mean"], [16, 36], atol=0.02)


@pytest.mark.parametrize(
    "effect",
    ["a[g] ~ normal(m, tau)", "z[g] ~ normal(0, 1)\na[g] = m + tau * z[g]"],
    ids=["textbook", "by hand"],
)
def test_an_unseen_level_has_one_fresh_effect(cenote, effect):
    # The noise is tiny, so equal intervals mean equal effects; and the seen levels' mean stays put.
    priors = f"m ~ normal(7, 0.001)\ntau ~ gamma(4e6, 2e6)\n{effect}"
    source = f"factor g\ndata y\n{priors}\ny ~ normal(a[g] - mean(g, a[g]), 0.001)"
    cenote.fit_text(source, "g,y\na,-1\nb,1", "--draws", 4000)
    predicted = cenote.predict("g\nnew\nb\nother\nnew")
    assert predicted.iloc[0].equals(predicted.iloc[3].rename(0))
    assert predicted["mean"][0] != predicted["mean"][2]
    np.testing.assert_allclose(predicted["mean"], [0, 1, 0, 0], atol=0.1)
    np.testing.assert_allclose(spread(predicted)[[0, 2]], np.sqrt(4 + 4 / 2), rtol=0.05)


def test_nested_levels_draw_from_their_own_family(cenote):
    source = (
        "factor family\nfactor g in family\ndata size[g]\ndata y\nf[family] ~ normal(0, 1000)\n"
        "a[g] ~ normal(f[family] + size[g], 0.1)\ny ~ normal(a[g], 0.01)"
    )
    cenote.fit_text(source, "family,g,size,y\nA,a,1,11\nB,b,2,102")
    np.testing.assert_allclose(cenote.predict("g\nb")["mean"], 102, atol=0.01)
    np.testing.assert_allclose(
        cenote.predict("g,family,size\nc,B,5\nd,A,7")["mean"], [105, 17], atol=0.05
    )
    for table, message in [
        ("g,family\nc,B", "no column 'size'"),
        ("g,family\nb,A", "the g 'b' is in 'B', not in 'A'"),
        ("g,size\nb,3", "that of 'b' is 2, not 3"),
    ]:
        assert message in cenote.error("predict", "fit.nc", cenote.write("new.csv", table))


def test_a_parameter_over_rows_is_drawn_afresh(cenote):
    source = "data y\ndata x\ne[row] ~ normal(x, 3)\ny ~ normal(e[row], 0.01)"
    cenote.fit_text(source, "x,y\n0,5\n0,6", "--draws", 4000)
    predicted = cenote.predict("x\n1\n2")
    np.testing.assert_allclose(predicted["mean"], [1, 2], atol=0.1)
    np.testing.assert_allclose(spread(predicted), 3, rtol=0.05)


def test_several_responses_each_get_their_columns(cenote):
    source = "data a\ndata n\nm ~ normal(1, 0.001)\na ~ normal(m, 1)\nn ~ poisson_log(m)"
    cenote.fit_text(source, "a,n\n1,3")
    predicted = cenote.predict("id\n1")
    assert predicted.a_mean[0] == pytest.approx(1, abs=0.1)
    assert predicted.n_mean[0] == pytest.approx(np.e, abs=0.1)


def test_a_long_table_is_predicted_in_slices(cenote):
    cenote.fit(*SCHOOLS, "--draws", 8000)
    predicted = cenote.predict("school,standard_error\n" + "A,10\nZ,5\n" * 300)
    assert len(predicted) == 600
    assert len(predicted.drop_duplicates()) == 2


def test_an_unseen_level_without_a_population_names_the_way_out(cenote):
    new = cenote.write("new.csv", OPTIONS + "cctv,0,0,0,0\nsports,0,0,0,0")
    cenote.fit("partial_pooling", *ENCODER, "--draws", 100)
    message = cenote.error("predict", "fit.nc", new)
    assert "line 3, column 'workload': the setting 'sports' is not in the fit" in message
    way_out = "data y with log, center"
    assert way_out in message

    cenote.fit("partial_pooling", *ENCODER, "--draws", 100, "--prior", way_out)
    assert cenote.table("predict", "fit.nc", new).q05.min() > 0
    cenote.fit("no_pooling", *ENCODER, "--draws", 100, "--prior", way_out)
    message = cenote.error("predict", "fit.nc", new)
    assert "'sports'" in message
    assert "does not pool" in message


def test_bad_new_rows_are_named(cenote):
    cenote.fit(*SCHOOLS, "--draws", 100)
    for table, message in [
        ("school\nA", "no column 'standard_error'"),
        ("school,standard_error\nA,1\nB,wide", "line 3, column 'standard_error': 'wide'"),
        ("school,standard_error\nA,1\nB,-2", "must be positive, but it is -2 at new.csv, line 3"),
    ]:
        assert message in cenote.error("predict", "fit.nc", cenote.write("new.csv", table))


def test_only_the_columns_that_matter_are_needed(cenote):
    cenote.fit("complete_pooling", *ENCODER, "--draws", 100)
    new = cenote.write("new.csv", "logging,checksum,denoise,normalize_audio\n0,0,0,0")
    assert "no column 'workload'" in cenote.error("predict", "fit.nc", new)
    cenote.fit("complete_pooling", *ENCODER, "--draws", 100, "--prior", "data y with log, center")
    assert 10 < cenote.table("predict", "fit.nc", new).q50[0] < 40


@pytest.mark.parametrize("mean", ["a[g] * exp(b * x)", "a[g] * b", "a[g] + a[g] * exp(b)"])
def test_a_shared_multiplier_alone_is_not_pooling(cenote, mean):
    priors = "a[g] ~ normal(0, 100)\nb ~ normal(1, 0.1)"
    source = f"factor g\ndata x\ndata y\n{priors}\ny ~ normal({mean}, 1)"
    cenote.fit_text(source, "g,x,y\na,1,1\nb,2,3", "--draws", 50)
    assert "does not pool 'a'" in cenote.error(
        "predict", "fit.nc", cenote.write("new.csv", "g,x\nc,1")
    )


def test_an_unseen_label_is_noted(cenote):
    cenote.fit(*SCHOOLS, "--draws", 50)
    notes = cenote(
        "predict", "fit.nc", cenote.write("new.csv", "school,standard_error\nA,1\nb,1")
    ).stderr
    assert "line 3, column 'school': the school 'b' is not in the fit; did you mean 'B'?" in notes


def test_many_binary_columns_give_the_sums_of_the_draws(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (150, 70))).add_prefix("x")
    rows.insert(0, "g", rng.choice(["a", "b"], len(rows)))
    source = "factor g\ncolumns x[k]\ndata y\nb[g, k] ~ normal(0, 1)\n"
    source += "y ~ logistic(sum(k, b[g, k] * x[k]), 1e-6)"
    flags = ["--warmup", 0, "--draws", 21, "--max-depth", 1]
    b = cenote.fit_text(source, rows.assign(y=1).to_csv(index=False), *flags)["mean"]
    expected = (rows.iloc[:, 1:] * b.to_numpy().reshape(2, -1)[(rows.g == "b").astype(int)]).sum(
        axis=1
    )
    np.testing.assert_allclose(
        cenote.predict(rows.to_csv(index=False))["mean"], expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("noise", "is_warned"), [("student_t(2, m, 2)", True), ("normal(m, 0.5)", False)]
)
def test_a_mean_that_a_few_draws_set_gets_a_warning(cenote, noise, is_warned):
    cenote.fit_text(f"data y with log\ndata a\nm ~ normal(0, 1)\ny ~ {noise}", "y,a\n1,1\n2,1")
    assert ("go by the median" in cenote("predict", "fit.nc", "data.csv").stderr) == is_warned


def test_a_prediction_that_overflows_is_called_so(cenote):
    model = "data x\ndata y with log\nb ~ normal(0, 9)\ny ~ normal(b * x, 0.1)"
    cenote.fit_text(model, "x,y\n1,3\n2,8")
    said = cenote("predict", "fit.nc", cenote.write("new.csv", "x\n1\n1e6")).stderr
    assert "too large for a number in 1 row, the first at new.csv, line 3" in said
    assert "median" not in said
