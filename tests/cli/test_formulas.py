"""Formulas: their columns against R's, their posteriors against closed forms, and their errors."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import special

import cenote as package

RECORDED = ROOT / "tests/formulas"
TABLE = RECORDED / "table.csv"
DESIGNS = pd.read_csv(RECORDED / "designs.csv", dtype=str, keep_default_na=False)
QUICK = ("--chains", 2, "--draws", 100, "--warmup", 100)


def save(cenote, **columns):
    pd.DataFrame(columns).to_csv(cenote.folder / "d.csv", index=False)
    return "d.csv"


def columns_of(program, table):
    """The sum of each column of eta with weights, by the parameter that multiplies it."""
    values = {"log": np.log, "sqrt": np.sqrt, "abs": np.abs}
    for kind, name, column in re.findall(r'^(data|factor) (\w+)(?: = "(.*?)")?', program, re.M):
        if (column or name) in table:
            values[name] = table[column or name].astype(float if kind == "data" else str).to_numpy()
    eta = re.search(r"^eta\[row\] = (.*)\ny ~", program, re.M | re.S)[1]
    sums = {}
    for summand in re.split(r" \+\s+(?=[bu]_)", eta):
        coefficient, rest = re.match(r'(\w+(?:\[\w+(?:, ".*?")?\])?)(.*)', summand).groups()
        column = eval("1.0" + rest.replace("^", "**"), values)
        sums[coefficient] = np.sum(column * np.sin(np.arange(1, len(table) + 1)))
    return sums


def blocks_of(program, sums, table):
    """For each set of effects that are correlated, its number of levels and its columns."""
    blocks = []
    for name, factor, line in re.findall(r"^(u_\w+)\[(\w+)(.*)", program, re.M):
        parts = re.search(rf"^factor {factor} = (\w+:.*)", program, re.M)
        levels = len(table[parts[1].split(":") if parts else [factor]].drop_duplicates())
        own = [value for key, value in sums.items() if key.startswith(name + "[")]
        blocks += [[levels, *own]] if "correlated" in line else [[levels, it] for it in own]
    return sorted(blocks)


def test_the_columns_and_groups_are_those_of_r_and_lme4(cenote):
    table = pd.read_csv(TABLE)
    for formula, fixed, groups in DESIGNS.itertuples(index=False):
        program = cenote("formula", formula, TABLE).stdout
        sums = columns_of(program, table)
        ours = [value for key, value in sums.items() if key.startswith("b")]
        assert ours == pytest.approx([float(it) for it in fixed.split()], abs=1e-8), formula
        theirs = sorted([float(it) for it in bar.split()] for bar in groups.split(";") if bar)
        for block, expected in zip(blocks_of(program, sums, table), theirs, strict=True):
            assert block == pytest.approx(expected, abs=1e-8), formula


@pytest.mark.parametrize(
    ("y_centre", "y_unit", "x_centre", "x_unit"),
    [(0, 1, 0, 1), (5e9, 1e7, 2010, 5), (0, 1e-9, 1e12, 1e11), (1e3, 1, 1.7e9, 1e5)],
)
def test_the_posterior_is_that_of_least_squares_in_any_units(
    cenote, y_centre, y_unit, x_centre, x_unit
):
    rng = np.random.default_rng(1)
    t, slow = rng.normal(size=200), rng.random(200) < 0.5
    x = x_centre + x_unit * t
    y = y_centre + y_unit * (t + slow - 2 * t * slow + 0.3 * rng.normal(size=200))
    summary = cenote.fit("y ~ x * f", save(cenote, y=y, x=x, f=np.where(slow, "slow", "fast")))

    design = np.column_stack([np.ones(200), t, slow, t * slow])
    estimate, (squares,), *_ = np.linalg.lstsq(design, y)
    covariance = squares / (200 - 4) * np.linalg.inv(design.T @ design)
    to_x = np.kron(np.eye(2), [[1, -x_centre / x_unit], [0, 1 / x_unit]])
    sd = np.sqrt(np.diag(to_x @ covariance @ to_x.T))
    ours = summary.loc[["b0", "b_x", "b_f_slow", "b_x_f_slow"]]
    assert np.abs((ours["mean"] - to_x @ estimate) / sd).max() < 0.1
    assert list(ours["sd"]) == pytest.approx(sd, rel=0.07)
    assert summary["mean"]["sigma"] == pytest.approx(np.sqrt(squares / 196), rel=0.02)


def test_cell_means_far_from_zero_need_no_intercept(cenote):
    y = 1e6 + np.random.default_rng(2).normal(size=60) + np.tile([0, 5], 30)
    summary = cenote.fit("y ~ 0 + f", save(cenote, y=y, f=["a", "b"] * 30))
    means = [y[::2].mean(), y[1::2].mean()]
    assert list(summary["mean"][["b_f_a", "b_f_b"]]) == pytest.approx(means, abs=0.02)


@pytest.mark.parametrize(
    ("family", "left"),
    [
        ("gaussian", "log(y)"),
        ("lognormal", "y"),
        ("gamma", "y"),
        ("poisson", "y"),
        ("negative_binomial", "y"),
        ("bernoulli", "y"),
        ("binomial", "cbind(y, lost)"),
        ("binomial", "cbind(y, n - y)"),
        ("binomial", "y | trials(n)"),
    ],
)
def test_a_family_gives_each_of_two_cells_its_closed_form(cenote, family, left):
    """With a coefficient for each cell, the most likely predictor is the link of a mean."""
    rng, second = np.random.default_rng(3), np.arange(600) % 2 == 1
    hours, n = rng.uniform(1e3, 2e3, 600), rng.integers(1, 9, 600)
    mean = np.where(second, 3e-2, 1e-2) * hours
    chance, right = np.where(second, 0.6, 0.2), "f + offset(log(hours))"
    if family in ("bernoulli", "binomial"):
        n, right = n if family == "binomial" else np.ones(600, int), "f"
        y = rng.binomial(n, chance)
        cells = [special.logit(y[it].sum() / n[it].sum()) for it in (~second, second)]
    elif family == "poisson":
        y = rng.poisson(mean)
        cells = [np.log(y[it].sum() / hours[it].sum()) for it in (~second, second)]
    elif family == "negative_binomial":
        y, right = rng.negative_binomial(5, 5 / (5 + np.where(second, 30, 10))), "f"
        cells = [np.log(y[it].mean()) for it in (~second, second)]
    elif family == "gamma":
        y = 1e9 * rng.gamma(5, mean / 5)
        cells = [np.log((y / hours)[it].mean()) for it in (~second, second)]
    else:
        y = 1e-9 * rng.lognormal(np.log(mean), 0.5)
        cells = [np.log(y / hours)[it].mean() for it in (~second, second)]
    table = save(cenote, y=y, n=n, lost=n - y, hours=hours, f=np.where(second, "b", "a"))
    summary = cenote.fit(f"{left} ~ {right}", table, "--family", family, "--chains", 2)
    ours = summary.loc[["b0", "b_f_b"]]
    assert np.abs((ours["mean"] - [cells[0], cells[1] - cells[0]]) / ours["sd"]).max() < 0.2
    if "shape" in summary.index:
        assert abs(summary["mean"]["shape"] - 5) < 3 * summary["sd"]["shape"] < 2


def test_the_student_family_passes_over_an_outlier(cenote):
    x = np.linspace(-1, 1, 100)
    y = 2 * x + np.random.default_rng(4).normal(0, 0.1, 100) + 1e3 * (x == 1)
    summary = cenote.fit("y ~ x", save(cenote, y=y, x=x), "--family", "student", "--chains", 2)
    assert summary["mean"]["b_x"] == pytest.approx(2, abs=0.06)


@pytest.fixture
def awkward(cenote):
    """Names that Pool cannot spell or keeps for itself, and labels that look like code."""
    rng = np.random.default_rng(5)
    size, kind = rng.uniform(1, 100, 60), np.tile(['5" disk', "# x\\", "a) + (b"], 20)
    time = 3 * np.log(size) + 10 * (kind == '5" disk') + rng.normal(0, 0.01, 60)
    columns = {"time (ms)": time, "a.b": size, "sigma": kind, "sample": np.arange(60) % 5}
    return save(cenote, **columns), "`time (ms)` ~ log(a.b) + scale(a.b) + sigma + (1 | sample)"


def test_the_printed_program_gives_the_same_draws_with_any_names_and_priors(cenote, awkward):
    table, formula = awkward
    priors = ("--prior", "b0 ~ normal(0, 50)", "--prior", "twice = 2 * b_log_a_b")
    program = cenote("formula", formula, table, *priors).stdout
    assert program.startswith(f"# {formula}\n")
    assert "b0 ~ normal(0, 50)\n" in program and "b0_centred" not in program
    direct = cenote.fit(formula, table, *priors, *QUICK)
    assert {"twice", "sigma", "sd_sample", "b_sigma_5_disk"} <= set(direct.index)
    assert cenote.fit(cenote.write("m.pool", program), table, *QUICK).equals(direct)


def test_new_rows_have_the_scaling_and_baseline_of_the_fit(cenote, awkward):
    table, formula = awkward
    cenote.fit(formula, table, *QUICK)
    header = "a.b,sigma,sample\n"
    predicted = cenote.predict(header + '50,"5"" disk",1\n2,a) + (b,new\n')["q50"]
    assert list(predicted) == pytest.approx([3 * np.log(50) + 10, 3 * np.log(2)], abs=0.03)
    error = cenote.error("predict", "fit.nc", cenote.write("new.csv", header + "50,tape,1\n"))
    assert "new.csv, line 2, column 'sigma'" in error and "'tape'" in error
    error = cenote.error("predict", "fit.nc", cenote.write("new.csv", header + "-1,a) + (b,1\n"))
    assert "new.csv, line 2" in error


def test_a_factor_that_lists_its_labels_refuses_a_table_with_others(cenote):
    program = cenote.write("m.pool", cenote("formula", "y ~ b", TABLE).stdout)
    error = cenote.error("check", program, cenote.write("d.csv", "y,b\n1,s\n2,t\n3,u\n"))
    assert "line 4, column 'b': the model has no b 'u'" in error


def test_priors_and_labels_come_from_the_rows_that_are_kept(cenote):
    kept = "y,x,f\n1,1,b\n2,3,c\n4,2,b\n3,5,c\n"
    whole = cenote.write("whole.csv", kept + "1000,NA,a\n")
    assert "line 6, column 'x'" in cenote.error("formula", "y ~ x + f", whole)
    dropped = cenote("formula", "y ~ x + f", whole, "--drop-missing")
    assert dropped.stdout == cenote("formula", "y ~ x + f", "-", input=kept).stdout
    assert "dropped 1 of 5 rows" in dropped.stderr


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("y ~ x «+»", "must follow this '+'"),
        ("y ~ «(»1 | g", "never closed"),
        ("y ~ x «z»", "an operator is missing"),
        ("«~» x", "starts with its response"),
        ("y ~ x «~» z", "one '~'"),
        ("y ~ x«$»z", "cannot stand here"),
        ("y ~ x + «flga»", "did you mean 'flag'"),
        ("y ~ x - «zz»", "no column 'zz'"),
        ("y ~ x + 1 «|» g", "stands in parentheses"),
        ("y ~ x:(1 «|» g)", "can only be added"),
        ("y ~ (1 | g «+» h)", "crossed groups"),
        ("y ~ (1 | g) + (x «|» g)", "'intercept' already"),
        ("y ~ (x + I(2 * x) «|» g)", "cannot vary by itself"),
        ("y ~ (1 | g) «-» 1", "put the fixed terms first"),
        ("y ~ x«^»2", "I(x^2)"),
        ("y ~ «2» * x", "for arithmetic"),
        ("y ~ «.»", "name each column"),
        ("y ~ «poly»(x, 2)", "write s(x), or powers"),
        ("y ~ «log»(z, 2)", "takes 1 argument"),
        ("y ~ «log»(x)", "not a finite number at"),
        ("y ~ log(«a»)", "has labels"),
        ("y ~ x - «offset»(z)", "can only be added"),
        ("y ~ relevel(a, «'k'»)", "no label 'k'"),
        ("«y» ~ x + log(y)", "cannot also stand"),
        ("«sqrt»(z) ~ x", "compute any other"),
        ("«a» ~ x", "the response has labels"),
        ("«cbind»(g, h) ~ x", "--family binomial"),
        ("log(«y») ~ x", "needs a positive number"),
    ],
)
def test_an_error_points_at_its_cause(cenote, marked, cause):
    formula = marked.replace("«", "").replace("»", "")
    first, _, carets, *_ = cenote.error("fit", formula, TABLE).splitlines()
    start, end = marked.index("«"), marked.index("»") - 1
    assert first.startswith(f"the formula:1:{start + 1}: error: ") and cause in first
    assert carets == "   | " + " " * start + "^" * (end - start)


def test_what_may_surprise_gets_a_warning(cenote):
    for formula, warning in [
        ("y ~ n + factor(n)", "left out 1 column"),
        ("y ~ (a || g)", "leaves those correlated"),
        ("y ~ (I(x + 2000) | g)", "far from the data"),
    ]:
        assert warning in cenote("formula", formula, TABLE).stderr


def test_a_formula_stands_wherever_a_model_does(cenote):
    formula, text = "y ~ x + (1 | h)", TABLE.read_text()
    assert "u_h" in cenote("check", formula, "-", input=text).stdout
    assert "sd_h" in cenote("explain", formula, "-", input=text).stdout
    counts = cenote.table("simulate", "k ~ x + (1 | h)", TABLE, "--family", "poisson", "--seed", 1)
    assert len(counts) == 96 and (counts["k"] % 1 == 0).all()
    assert len(cenote.table("calibrate", "y ~ x", TABLE, "--simulations", 10, *QUICK)) >= 3
    both = (formula, "y ~ z", TABLE, *QUICK)
    scores = cenote.table("evaluate", *both, "--alpha", 3, "--repetitions", 1)
    assert list(scores["model"]) == [formula, "y ~ z"]
    assert "b_z" in cenote("sensitivity", *both, "--format", "csv").stdout


def test_a_file_with_a_tilde_is_still_a_program_and_takes_no_family(cenote):
    name = cenote.write("y ~ x", "data y\nmu ~ normal(0, 1)\ny ~ normal(mu, 1)")
    assert "mu" in cenote("check", name, TABLE).stdout
    assert "is for a formula" in cenote.error("check", name, TABLE, "--family", "poisson")
    assert "inverse link" in cenote.error("check", "z ~ x", TABLE, "--family", "Gamma")


def test_python_writes_the_same_program_and_draws(cenote, tmp_path):
    text, frame = "flag ~ a + I(x > 0) + (1 | g)", pd.read_csv(TABLE)
    flags = (TABLE, "--family", "bernoulli", "--prior", "sd_g ~ exponential(2)")
    written = package.formula(text, frame, family="bernoulli", priors=flags[-1])
    assert written.source == cenote("formula", text, *flags).stdout
    model = package.Model(text, family="bernoulli").with_priors(flags[-1])
    fit = pickle.loads(pickle.dumps(model)).fit(frame, chains=2, draws=100, warmup=100, seed=1)
    cenote.fit(text, *flags, *QUICK)
    assert fit.source == package.Model(written.source).source
    assert fit.summary().equals(package.load(tmp_path / "fit.nc").summary())
    assert "b_x" in package.Model("y ~ x").with_priors("b0 = 1").explain("text", frame)
    with pytest.raises(package.Error, match="needs data"):
        model.fit()
    assert package.Model("y ~ normal(0, 1) # a | b").source == "y ~ normal(0, 1)\n"


MIXED = ROOT.parent / "shared/mixed"
CASES = "sleepstudy scotssec egsingle chem97 insteval contraception verbagg guimmun grouseticks"


def mixed_case(name):
    if not MIXED.is_dir():
        pytest.skip("the mixed models' data are not in ../shared")
    program = (MIXED / f"programs/{name}.pool").read_text()
    law = re.search(r"^y ~ ([a-z]+)", program, re.M)[1]
    return program, (program.splitlines()[0][2:], MIXED / f"data/{name}.csv", "--family", law)


@pytest.mark.parametrize("name", CASES.split())
def test_a_mixed_model_is_the_one_written_by_hand_but_for_its_priors(cenote, name):
    by_hand, words = mixed_case(name)
    priors = re.findall(r"^(?:b|sd_|sigma).* ~ .*", by_hand, re.M)
    ours = cenote("formula", *words, *(f"--prior={it}" for it in priors)).stdout

    def statements(program):
        return sorted(re.sub(r"\+\n +", "+ ", re.sub(r" *#.*", "", program)).strip().split("\n"))

    assert [it for it in statements(ours) if it] == [it for it in statements(by_hand) if it]


def test_the_default_priors_leave_sleepstudy_near_its_reference(cenote):
    _, words = mixed_case("sleepstudy")
    reference = pd.read_csv(MIXED / "reference.csv").query("case == 'sleepstudy'")
    reference = reference.set_index("parameter")
    ours = cenote.fit(*words)["mean"][reference.index]
    assert ((ours - reference["mean"]) / reference["sd"]).abs().max() < 0.25


def curved_table():
    rng = np.random.default_rng(1)
    x, kind = rng.uniform(0, 6, 120), np.resize(["a", "b"], 120)
    y = 5 + np.sin(x) * np.where(kind == "a", 1, -1) + rng.normal(0, 0.1, 120)
    return pd.DataFrame({"x": x, "kind": kind, "y": y, "plain": 5 + np.sin(x) + (y - y.round(1))})


@pytest.mark.parametrize(
    ("formula", "sign"),
    [
        ("plain ~ s(x)", 1),
        ("plain ~ s(log(x), k = 20)", 1),
        ("plain ~ gp(x)", 1),
        ("y ~ s(x, by = kind)", -1),
        ("y ~ gp(x, by = kind)", -1),
    ],
)
def test_a_curve_follows_a_sine(cenote, formula, sign):
    cenote.fit(formula, cenote.write("data.csv", curved_table().to_csv(index=False)), "--strict")
    x = np.array([1, 2.5, 4.5])
    predicted = cenote.predict(pd.DataFrame({"x": x, "kind": "b"}).to_csv(index=False))
    assert predicted["mean"].to_numpy() == pytest.approx(5 + sign * np.sin(x), abs=0.12)


@pytest.mark.parametrize(
    ("family", "left"),
    [("ordinal", "ordered(grade, 'low', 'fair', 'high')"), ("categorical", "grade")],
)
def test_a_family_of_labels_predicts_their_probabilities(cenote, family, left):
    rng = np.random.default_rng(1)
    year = np.resize([2020, 2021], 3000)
    grade = np.array(["low", "fair", "high"])[
        np.digitize(1.5 * (year - 2020) + rng.logistic(size=3000), [0, 1.5])
    ]
    rows = pd.DataFrame({"year": year, "grade": grade})
    table = cenote.write("data.csv", rows.to_csv(index=False))
    mean = cenote.fit(f"{left} ~ year", table, "--family", family, "--strict")["mean"]
    predicted = cenote.predict("year\n2020\n2021\n")
    for label, shares in pd.crosstab(year, grade, normalize="index").items():
        assert predicted[f"grade={label}"].to_numpy() == pytest.approx(shares, abs=0.02)
    slope = mean["b_year" if family == "ordinal" else "b_year_low"]
    assert slope == pytest.approx(1.5 if family == "ordinal" else -1, abs=0.25)
    assert "no order" in cenote.error("fit", "grade ~ year", table, "--family", "ordinal")


def test_a_steep_line_leaves_a_spline_straight(cenote):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, 80)
    rows = pd.DataFrame({"x": x, "y": 100 * x + rng.normal(size=80)})
    summary = cenote.fit("y ~ s(x)", cenote.write("data.csv", rows.to_csv(index=False)))
    assert summary.q50["sd_s_x"] < 1


def test_the_printed_program_comes_with_the_doubts_about_its_table(cenote):
    rows = "g,y\n" + "".join(f"{'ab'[i % 2]},{i}\n" for i in range(12)) + "Total,66\n"
    said = cenote("formula", "y ~ (1 | g)", cenote.write("t.csv", rows)).stderr
    assert "the last row, 'Total', may be a summary" in said


def test_dates_and_a_coefficient_for_each_row_get_warnings(cenote):
    days = pd.date_range("2025-01-01", periods=6)
    table = save(cenote, day=days, x=range(6), y=[1, 3, 2, 5, 4, 6])
    said = cenote("formula", "y ~ day", table).stderr
    assert "dates are labels" in said
    assert "6 coefficients can fit 6 rows exactly" in said
    assert cenote("formula", "y ~ factor(day)", table, "--family", "poisson").stderr == ""
    assert cenote("formula", "y ~ x", table).stderr == ""


def test_a_prior_on_an_intercept_far_from_the_data_gets_a_warning(cenote):
    table = save(cenote, year=range(2001, 2007), x=range(6), y=[1, 3, 2, 5, 4, 6])

    def said(formula, name):
        return cenote("formula", formula, table, "--prior", f"{name} ~ normal(3, 2)").stderr

    assert "one on 'b0_centred' holds at the data's centre" in said("y ~ year", "b0")
    assert said("y ~ year", "b0_centred") == said("y ~ x", "b0") == ""


@pytest.mark.parametrize("labels", [[3, 2, 1], ["low", "it's fair", "high"]])
def test_an_ordered_categorical_response_keeps_its_order(labels):
    rng = np.random.default_rng(1)
    x = rng.normal(size=400)
    grade = pd.cut(2 * x + rng.logistic(size=400), [-np.inf, -1, 1, np.inf], labels=labels)
    model = package.Model("grade ~ x", family="ordinal")
    summary = model.fit(pd.DataFrame({"x": x, "grade": grade}), seed=1).summary()
    assert summary["mean"]["b_x"] == pytest.approx(2, abs=0.5)
