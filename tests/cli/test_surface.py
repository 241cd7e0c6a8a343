"""The standard model surface, and the findings that any model gives, against known truth."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER, Cenote

SIZES = {"small": 1, "medium": 8, "large": 60}
PRESETS = {"fast": 0, "medium": 0.3, "slow": 0.8}


def truth(rows):
    """The level has a step, which is higher in one workload, and two options interact."""
    step = (rows.level >= 7) * np.where(rows.workload == "large", 1.2, 0.5)
    options = 0.2 * rows.check + 0.1 * rows.cache + 0.4 * rows.check * rows.cache
    return rows.workload.map(SIZES) * np.exp(
        0.05 * rows.level + step + options + rows.preset.map(PRESETS)
    )


def measurements(count, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "workload": np.resize(list(SIZES), count),
            "level": rng.integers(1, 12, count),
            "preset": rng.choice(list(PRESETS), count),
            **{name: rng.integers(0, 2, count) for name in ("check", "cache", "idle")},
        }
    )
    return rows.assign(time=truth(rows) * np.exp(rng.normal(0, 0.02, count)))


def fit_surface(cenote, rows):
    binding = "y=time" + ",setting=workload" * ("workload" in rows)
    table = cenote.write("data.csv", rows.to_csv(index=False))
    return cenote.fit("surface", table, "--bind", binding, "--strict")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    cenote = Cenote(tmp_path_factory.mktemp("surface"))
    fit_surface(cenote, measurements(180, 1))
    return cenote


def test_it_predicts_new_configurations(fitted):
    predicted = fitted.predict(measurements(600, 2).to_csv(index=False))
    assert (predicted.q50 / predicted.time - 1).abs().mean() < 0.04
    assert predicted.time.between(predicted.q05, predicted.q95).mean() == pytest.approx(
        0.9, abs=0.07
    )


def test_an_unseen_setting_is_as_uncertain_as_the_settings_differ(fitted):
    predicted = fitted.predict(measurements(3, 2).assign(workload="new").to_csv(index=False))
    assert (predicted.q95 / predicted.q05).between(20, 1e5).all()


def test_its_influences_are_the_true_ones(fitted):
    rows = fitted.table("influences", "fit.nc")
    specific = rows.query("influence == 'specific'").set_index(["option", "setting"])["mean"]
    for workload, step in [("small", 0.5), ("large", 1.2)]:
        assert specific["level", workload] == pytest.approx(100 * np.expm1(0.5 + step), rel=0.08)
        assert specific["preset=slow", workload] == pytest.approx(100 * np.expm1(0.8), rel=0.06)
        assert specific["idle", workload] == pytest.approx(0, abs=2)
    general = rows.query("influence == 'general'").set_index("option")
    assert not general.invariant["level"]
    assert general.invariant["idle"]
    assert "large" in fitted.table("coverage", "fit.nc").workload[:2].tolist()


def test_it_finds_the_interaction_and_the_step(fitted):
    pairs = fitted.table("influences", "fit.nc", "--show", "interactions")
    assert {pairs.option[0], pairs["with"][0]} == {"check", "cache"}
    assert pairs["mean"][0] == pytest.approx(100 * np.expm1(0.4), rel=0.1)
    assert pairs["mean"][1:].abs().max() < 8
    curves = fitted.table("influences", "fit.nc", "--show", "curves").query("setting == 'large'")
    exact = 0.05 * (curves.value - 1) + 1.2 * (curves.value >= 7)
    assert np.log1p(curves["mean"] / 100).to_numpy() == pytest.approx(exact, abs=0.12)


def test_best_picks_the_true_best_and_shows_the_best_that_was_measured(fitted):
    candidates = measurements(2000, 3).drop(columns="time").query("workload == 'large'")
    table = fitted.write("candidates.csv", candidates.to_csv(index=False))
    pick = fitted.table("best", "fit.nc", table, "--maximize").head(1)
    assert truth(pick)[0] == pytest.approx(truth(candidates).max(), rel=0.06)
    shown = fitted("best", "fit.nc", table, "--maximize").stdout.split("measured:")[1].split()
    row = measurements(180, 1).sort_values("time").iloc[-1]
    assert {str(row.time), row.preset, "large"} <= set(shown)
    assert len(fitted.table("suggest", "fit.nc", table, "-n", 3)) == 3


def test_the_report_opens_with_the_findings(fitted):
    fitted("report", "fit.nc")
    page = (fitted.folder / "report.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page)[:7] == [
        "Which options matter",
        "How numeric options act",
        "Which options interact",
        "Which workloads differ",
        "The suggested suite",
        "How well it predicts",
        "The fit is approximate, and has no warning",
    ]
    assert re.search("<li>(.*?):", page)[1] == "level"
    assert re.search(r"<li>For level, [^<]*: large \(", page)
    assert 1.5 < float(re.search(r"off by ([\d.]+)%", page)[1]) < 6


def test_a_failed_fit_is_reported_before_its_findings(cenote):
    cenote.fit("multiplicative", *ENCODER, "--draws", 50)
    cenote("report", "fit.nc")
    page = (cenote.folder / "report.html").read_text()
    assert re.search("<h2>(.*?)</h2>", page)[1] == "Do not rely on this fit yet"


def test_it_needs_no_setting(cenote):
    rows = measurements(180, 1).query("workload == 'small'").drop(columns="workload")
    fit_surface(cenote, rows)
    influences = cenote.table("influences", "fit.nc").set_index("option")
    assert set(influences.influence) == {"general"}
    assert influences["mean"]["preset=slow"] == pytest.approx(100 * np.expm1(0.8), rel=0.08)


def test_it_works_from_one_row_a_setting(cenote):
    fit_surface(cenote, measurements(3, 1))
    predicted = cenote.predict(measurements(3, 1).to_csv(index=False))
    assert predicted.time.between(predicted.q05, predicted.q95).all()


def test_the_levels_of_zstd_are_predicted(cenote, shared):
    folder = shared / "faults" / "zstd"
    cenote.fit("surface", folder / "d.csv", "--bind", "y=time,setting=workload", "--ignore", "size")
    predicted = cenote.table("predict", "fit.nc", folder / "levels.csv")
    assert (predicted["mean"] / predicted.time - 1).abs().max() < 0.5
    general = cenote.table("influences", "fit.nc").query("influence == 'general'")
    assert not general.set_index("option").invariant["level"]


@pytest.mark.parametrize("is_logged", [True, False])
def test_any_model_gives_its_interactions_and_curves(cenote, is_logged):
    rows = pd.DataFrame(
        [(a, b, n) for a in (0, 1) for b in (0, 1) for n in (1, 2, 4)], columns=[*"abn"]
    )
    mean = 2 + 0.3 * rows.a * rows.b + 0.6 / rows.n
    source = f"""data a\ndata b\ndata n\ndata y{" with log" * is_logged}
        both ~ normal(0, 1)\nc ~ normal(0, 1)\ny ~ normal(2 + both * a * b + c / n, 0.001)"""
    cenote.fit_text(source, rows.assign(y=np.exp(mean) if is_logged else mean).to_csv(index=False))
    pairs = cenote.table("influences", "fit.nc", "--show", "interactions")
    assert (len(pairs), {pairs.option[0], pairs["with"][0]}, pairs.unit[0]) == (1, {"a", "b"}, "%")
    exact = np.expm1(0.3) if is_logged else 0.3 / mean.mean()
    assert pairs["mean"][0] == pytest.approx(100 * exact, rel=0.002)
    curve = cenote.table("influences", "fit.nc", "--show", "curves")
    change = 0.6 / curve.value - 0.6
    assert list(curve.value) == [1, 2, 4]
    assert curve["mean"].to_numpy() == pytest.approx(
        100 * np.expm1(change) if is_logged else change, rel=0.002
    )


def test_people_get_the_largest_influences_first_and_programs_get_all(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (400, 20))).add_prefix("o")
    rows["y"] = np.exp(rows.o17 - 0.5 * rows.o3 + rng.normal(0, 0.02, 400))
    table = cenote.write("data.csv", rows.assign(setting=np.arange(400) % 4).to_csv(index=False))
    cenote.fit("multiplicative", table, "--draws", 200)
    lines = cenote("influences", "fit.nc").stdout.splitlines()
    assert list(dict.fromkeys(line.split()[0] for line in lines))[1:3] == ["o17", "o3"]
    assert len(lines) <= 32
    assert list(cenote.table("influences", "fit.nc").option[::5]) == list(rows.columns[:20])
    assert len(cenote("influences", "fit.nc", "--show", "options").stdout.splitlines()) == 101


@pytest.fixture(scope="module")
def alike(tmp_path_factory):
    """Four workloads that differ only in size, threads that double, and an optimal option."""
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(
        {
            "workload": np.resize(list("abcd"), 200),
            "threads": 2 ** rng.integers(0, 7, 200),
            "fill": rng.uniform(0.1, 0.9, 200).round(3),
            **{name: rng.integers(0, 2, 200) for name in ("check", "idle")},
        }
    )
    time = np.resize([1, 3, 10, 30], 200) * 1.2**rows.check * (1 + 4 * (rows.fill - 0.5) ** 2)
    cenote = Cenote(tmp_path_factory.mktemp("alike"))
    fit_surface(cenote, rows.assign(time=time / rows.threads * np.exp(rng.normal(0, 0.02, 200))))
    return cenote


def test_it_interpolates_between_the_values_that_were_measured(alike):
    predicted = alike.predict(
        "workload,threads,fill,check,idle\n" + "".join(f"a,{n},0.5,0,0\n" for n in (3, 7, 48))
    )
    assert predicted.q50.to_numpy() == pytest.approx(1 / predicted.threads, rel=0.05)


def test_workloads_that_are_alike_have_no_findings_but_the_optimum(alike):
    alike("report", "fit.nc")
    findings = re.findall("<li>(.*?)</li>", (alike.folder / "report.html").read_text())
    change, value = re.match(r"fill: (-\d+)% at ([\d.]+),", findings[1]).groups()
    assert (int(change), float(value)) == (pytest.approx(-39, abs=4), pytest.approx(0.5, abs=0.1))
    assert "No interaction is clearly apart from 0." in findings
    assert "For 4 of 4 options, none stands out." in findings
    assert len(alike.table("coverage", "fit.nc")) == 1
