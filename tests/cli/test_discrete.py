"""Discrete parameters and responses that are labels, against enumeration and closed forms."""

import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES
from scipy import special, stats
from test_time import SERIES, csv_of, group_of, more_of, series

MOVES = np.array([[0.8, 0.2], [0.4, 0.6]])
CHAIN = (
    SERIES
    + """dim k = calm, busy
    state[t] ~ categorical(k, if(state[t - 1] == "calm", 1 + 3 * (k == "calm"), 2 + (k == "busy")))
        else categorical(k, 1)
    mu[k] = 2 * (k == "busy")
    y[t] ~ normal(mu[state[t]], 1)"""
)
STEPS = np.array([0.3, 2.2, 1.1, -0.4, 0.9, 2.6])


def assert_chances(found, exact, draws=4000):
    error = np.sqrt(exact * (1 - exact) / draws)
    assert (abs(np.asarray(found) - exact) <= 4.5 * error + 1e-3).all()


def paths_of(y):
    """Each path of the chain, with its joint density; a NaN is left out."""
    paths = np.array(list(itertools.product([0, 1], repeat=len(y))))
    emitted = np.nanprod(stats.norm.pdf(y, 2 * paths), axis=1)
    return paths, 0.5 * MOVES[paths[:, :-1], paths[:, 1:]].prod(axis=1) * emitted


def test_a_hidden_chain_has_the_probabilities_and_forecasts_of_enumeration(cenote):
    mean = cenote.fit_text(CHAIN, series(STEPS))["mean"]
    paths, weights = paths_of(STEPS)
    busy = weights @ paths / weights.sum()
    assert_chances([mean[f"state[{t}]=busy"] for t in range(1, 7)], busy)
    drawn = group_of(cenote).state.to_numpy()
    together = weights @ (paths[:, 1] * paths[:, 2]) / weights.sum()
    assert_chances((drawn[:, 1] * drawn[:, 2]).mean(), together)
    later = [([1 - busy[-1], busy[-1]] @ np.linalg.matrix_power(MOVES, n))[1] for n in (1, 2)]
    expected = cenote.table("predict", "fit.nc", cenote.write("n.csv", "t\n7\n8\n"), "--no-noise")
    assert_chances(expected["mean"] / 2, np.array(later))


def test_a_row_of_a_chain_is_left_out_with_the_states_summed_out(cenote):
    cenote.fit_text(CHAIN, csv_of(t=range(6), y=STEPS), "--log-likelihood")
    without = [paths_of(np.where(np.arange(6) == t, np.nan, STEPS))[1].sum() for t in range(6)]
    exact = np.log(paths_of(STEPS)[1].sum() / without)
    assert group_of(cenote, "log_likelihood").y[7].to_numpy() == pytest.approx(exact)


def test_a_chain_that_cannot_go_back_keeps_a_state_that_is_far_behind(cenote):
    """Its first rows favour the later state by thousands of nats, and the next overrule them."""
    source = """dim k = 1 to 2
        state[t] ~ categorical(k, k >= state[t - 1]) else categorical(k, 1)
        y[t] ~ normal(state[t], 0.01)"""
    mean = cenote.fit_text(SERIES + source, series([2, 2, 1, 1, 1, 2]))["mean"]
    assert [mean[f"state[{t}]=1"] for t in range(1, 7)] == [1, 1, 1, 1, 1, 0]


@pytest.mark.parametrize("rate", ["if(year < at, early, late)", "early + (year >= at) * gap"])
def test_a_change_point_has_the_posterior_of_enumeration(cenote, rate):
    y = np.random.default_rng(1).poisson(np.repeat([4, 2], [12, 18]))
    source = f"""factor year ordered\ndata y
        early ~ gamma(2, 1)\nlate ~ gamma(2, 1)\ngap = late - early
        at ~ categorical(year, 1)
        y ~ poisson({rate})"""
    summary = cenote.fit_text(source, csv_of(year=np.arange(1990, 2020), y=y))
    before = np.concatenate([[0], y.cumsum()[:-1]])
    sides = [(before, np.arange(30)), (y.sum() - before, 30 - np.arange(30))]
    exact = special.softmax(sum(special.gammaln(2 + s) - (2 + s) * np.log(1 + n) for s, n in sides))
    assert_chances([summary["mean"][f"at={year}"] for year in range(1990, 2020)], exact, 1500)
    early = exact @ ((2 + before) / (1 + np.arange(30)))
    assert abs(summary["mean"].early - early) < 4.5 * summary.mcse_mean.early
    assert set(group_of(cenote)["at"].to_numpy()) <= set(range(1990, 2020))
    assert "by running sums" in cenote("explain", "model.pool", "data.csv").stdout


def test_labels_for_each_row_give_the_fit_and_the_score_of_a_mixture(cenote):
    rng = np.random.default_rng(1)
    table = csv_of(y=rng.normal(np.where(rng.uniform(size=150) < 0.3, 0, 8)))
    shared = "data y\ndim k = 1 to 2\nmu[k] ~ normal(4, 5) increasing\nshare[k] ~ dirichlet(1)\n"
    mixed = cenote.fit_text(
        shared + "y ~ mixture(share[1], normal(mu[1], 1), normal(mu[2], 1))", table
    )
    (cenote.folder / "fit.nc").rename(cenote.folder / "mixed.nc")
    labelled = cenote.fit_text(
        shared + "z[row] ~ categorical(k, share[k])\ny ~ normal(mu[z[row]], 1)", table
    ).loc[mixed.index]
    assert (abs(labelled["mean"] - mixed["mean"]) < 0.15 * mixed.sd).all()
    assert abs(cenote.table("compare", "fit.nc", "mixed.nc").elpd_diff).max() < 0.5
    predicted = cenote.predict("other\n1\n")
    assert predicted.q05[0] < 0 < 8 < predicted.q95[0]


def test_labels_that_can_switch_are_warned_of_until_they_are_put_in_order(cenote):
    source = "data y\ndim k = 1 to 2\nmu[k] ~ normal(0, 5){}\nz[row] ~ categorical(k, 1)\n"
    for clause, is_warned in [("", True), (" increasing", False)]:
        model = cenote.write("m.pool", source.format(clause) + "y ~ normal(mu[z[row]], 1)")
        said = cenote("explain", model, cenote.write("d.csv", "y\n1\n"))
        assert ("mu[k] ~ normal(0, 5) increasing" in said.stderr) == is_warned
        assert "z is summed out" in said.stdout


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ("z[t] ~ bernoulli(0.5)\ny[t] ~ normal(sum(t, z[t]), 1)", "several elements of 'z'"),
        ("z[t] ~ bernoulli(0.5)\ny[t] ~ normal(z[t] + z[t - 1], 1) else flat()", "several"),
        ("z[t] ~ bernoulli(0.5)\nw ~ bernoulli(0.5)\ny[t] ~ normal(z[t] + w, 1)", "two discrete"),
        ("z[t] ~ bernoulli_logit(z[t - 2]) else bernoulli(0.5)", "'z' is no chain"),
        ("z[t] ~ bernoulli(0.5)\nn[t] = n[t - 1] + z[t] else 0", "a recurrence"),
        ("z ~ bernoulli(0.5)\na ~ uniform(0, 1 + z)", "a bound"),
        ('data w = "t"\nz ~ bernoulli(0.5)\ny ~ normal(z, 1) weighted by w', "repeat the rows"),
        (
            "dim k = 1 to 101\nz[t] ~ categorical(k, 1 + z[t - 1]) else categorical(k, 1)",
            "limit of a chain is 100",
        ),
        ("dim k = 0 to 10000\nz ~ categorical(k, 1)", "from 1 to 10000 labels"),
    ],
)
def test_what_cannot_be_summed_out_is_refused_with_the_reason(cenote, statements, reason):
    words = cenote.write("m.pool", SERIES + statements), cenote.write("d.csv", series(STEPS))
    assert reason in cenote.error("fit", *words)
    assert reason in cenote.error("check", *words)


def test_a_chain_is_simulated_and_calibrated(cenote):
    model = cenote.write("m.pool", CHAIN.replace("2 * (k", "far * (k") + "\nfar ~ half_normal(3)")
    design = cenote.write("d.csv", csv_of(t=range(2000)))
    y = cenote.table("simulate", model, design, "--given", "far=50", "--seed", 1).y.to_numpy() > 25
    assert y[1:][y[:-1]].mean() == pytest.approx(MOVES[1, 1], abs=0.07)
    assert y[1:][~y[:-1]].mean() == pytest.approx(MOVES[0, 1], abs=0.05)
    assert "only values such as" in cenote.error("simulate", model, design, "--given", "state=2")
    cenote("calibrate", model, cenote.write("d.csv", csv_of(t=range(5))), "--simulations", 40)


def test_a_factor_as_the_response_has_its_conjugate_posterior(cenote):
    source = """factor colour in (red, "=green", blue, grey)
        share[colour] ~ dirichlet(1)
        colour ~ categorical(colour, share[colour])"""
    cenote.fit_text(source, csv_of(colour=["red"] * 9 + ["=green"] * 5 + ["blue"] * 2))
    predicted = cenote.predict("other\n1\n").iloc[0, 1:]
    assert list(predicted.index) == [f"colour={it}" for it in ("red", "=green", "blue", "grey")]
    assert predicted.to_numpy(float) == pytest.approx(np.array([10, 6, 3, 1]) / 20, abs=0.01)
    drawn = cenote.table("simulate", "fit.nc", "--draws", 200, "--seed", 1).colour
    assert (drawn == "red").mean() == pytest.approx(0.5, abs=0.05)
    assert "is a factor" in cenote.error("influences", "fit.nc")
    cenote("report", "fit.nc", "-o", "page.html")


ORDINAL = """factor grade ordered as low, fair, high\ndata x\ndim c = 1 to 2
    b ~ normal(0, 2)\ncut[c] ~ normal(0, 2) increasing
    grade ~ ordered_logistic(b * x, c, cut[c])"""


def test_an_ordered_response_has_the_posterior_of_quadrature(cenote):
    rng = np.random.default_rng(1)
    x = rng.normal(size=30)
    grade = np.digitize(x + rng.logistic(size=30), [-0.5, 1])
    labels = np.array(["low", "fair", "high"])
    summary = cenote.fit_text(ORDINAL, csv_of(x=x, grade=labels[grade]))
    grid = np.array(np.meshgrid(*[np.linspace(-4, 5, 70)] * 3)).reshape(3, -1)
    b, first, second = grid = grid[:, grid[1] < grid[2]]

    def chances(at):
        above = special.expit(b * at - np.array([first - np.inf, first, second, second + np.inf]))
        return above[:-1] - above[1:]

    weights = np.prod([chances(at)[own] for at, own in zip(x, grade, strict=True)], axis=0)
    weights *= stats.norm.pdf(grid, 0, 2).prod(axis=0)
    weights /= weights.sum()
    assert (abs(summary["mean"] - grid @ weights) < 4.5 * summary.mcse_mean).all()
    predicted = cenote.predict("x\n0.5\n").iloc[0, 1:].to_numpy(float)
    assert predicted == pytest.approx(chances(0.5) @ weights, abs=0.01)
    cenote("calibrate", "model.pool", cenote.write("x.csv", csv_of(x=x)), "--simulations", 30)
    wrong = cenote.write("m.pool", ORDINAL.replace("1 to 2", "1 to 3"))
    assert "so c needs 2" in cenote.error("fit", wrong, "data.csv")


def test_what_reads_a_simulated_factor_follows_it(cenote):
    source = """factor kind in (small, large)\ndata y
        mu[kind] ~ normal(100 * (kind == "large"), 1)
        kind ~ categorical(kind, 1)\ny ~ normal(mu[kind], 1)"""
    words = cenote.write("m.pool", source), cenote.write("d.csv", csv_of(i=range(50)))
    rows = cenote.table("simulate", *words, "--seed", 1)
    assert 10 < (rows.y > 50).sum() < 40
    assert ((rows.y > 50) == (rows.kind == "large")).all()


def test_capture_and_recapture_has_the_population_of_its_closed_form(cenote, shared):
    y = np.array(more_of(shared, "Mt_data")["y"])
    animal, visit = np.indices(y.shape).reshape(2, -1)
    source = """factor animal\nfactor visit\ndata y
        omega ~ beta(1, 1)\np[visit] ~ beta(1, 1)
        exists[animal] ~ bernoulli(omega)
        y ~ bernoulli(exists[animal] * p[visit])
        population = sum(animal, exists[animal])"""
    found = cenote.fit_text(source, csv_of(animal=animal, visit=visit, y=y.ravel()), "--strict")
    seen, caught = y.any(axis=1).sum(), y.sum(axis=0)
    sizes = np.arange(seen, len(y) + 1)
    log_weights = special.gammaln(sizes + 1) - special.gammaln(sizes - seen + 1)
    log_weights += special.betaln(caught + 1, sizes[:, None] - caught + 1).sum(axis=1)
    exact = special.softmax(log_weights) @ sizes
    assert abs(found["mean"].population - exact) < 4.5 * found.mcse_mean.population


def test_a_graded_response_model_converges(cenote, shared):
    """Three of the seven items measure a second trait, which is a second mode for one ability."""
    data = more_of(shared, "science_irt")
    rows = pd.DataFrame({"item": data["ii"], "person": data["jj"], "answer": data["y"]})
    rows = rows[rows.item.isin([1, 3, 4, 7])]
    source = """factor item\nfactor person\nfactor answer ordered\ndim c = 1 to 3
        discrimination[item] ~ lognormal(0, 0.5)
        cut[item, c] ~ normal(0, 3) increasing
        ability[person] ~ normal(0, 1)
        answer ~ ordered_logistic(discrimination[item] * ability[person], c, cut[item, c])"""
    mean = cenote.fit_text(source, rows.to_csv(index=False), "--strict")["mean"]
    scores = rows.groupby("person").answer.sum()
    assert np.corrcoef(scores, mean[[f"ability[{it}]" for it in scores.index]])[0, 1] > 0.8


def test_the_examples_find_their_truth(cenote):
    def fit(name):
        return cenote.fit(EXAMPLES / name / f"{name}.pool", EXAMPLES / name / f"{name}.csv")

    mean = fit("warmup")["mean"]
    truth = enumerate([8, 15, 11, 31, 20, 13], 1)
    assert min(mean[f"warm_from[{run}]={at}"] for run, at in truth) > 0.5
    typical = fit("throttling").loc[["typical[full]", "typical[throttled]"]]
    assert (abs(typical["mean"] - [10, 14]) < 3 * typical.sd).all()


@pytest.mark.parametrize(
    "form",
    [
        "z[row] ~ bernoulli(p[g])\nms ~ lognormal(2 + 1.5 * z[row], 0.1)",
        "dim k = 0 to 1\nz[row] ~ categorical(k, if(k == 1, p[g], 1 - p[g]))\n"
        "mu[k] = 2 + 1.5 * k\nms ~ lognormal(mu[z[row]], 0.1)",
        "ms ~ mixture(p[g], lognormal(3.5, 0.1), lognormal(2, 0.1))",
    ],
)
def test_an_expected_value_is_over_the_labels_of_a_row(cenote, form):
    rows = "".join(
        f"{g},{np.exp(3.5 if i < slow else 2)}\n"
        for g, slow in [("old", 15), ("new", 60)]
        for i in range(150)
    )
    cenote.fit_text("factor g\ndata ms\np[g] ~ beta(1, 1)\n" + form, "g,ms\n" + rows)
    groups = cenote.write("groups.csv", "g\nold\nnew\n")
    expected = cenote.table("predict", "fit.nc", groups, "--no-noise")
    for column, share in [("q05", 0.05), ("q95", 0.95)]:
        chances = stats.beta.ppf(share, [16, 61], [136, 91])
        exact = (np.exp(2) + chances * (np.exp(3.5) - np.exp(2))) * np.exp(0.005)
        assert expected[column].to_numpy() == pytest.approx(exact, rel=0.02)
    contrast = cenote.table("contrast", "fit.nc", groups, "--from", "g=old", "--to", "g=new")
    assert contrast.probability[0] > 0.999
