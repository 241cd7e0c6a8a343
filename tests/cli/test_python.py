"""The Python package, against the command line and closed forms."""

import _thread
import io
import os
import pickle
import re
import signal
import subprocess
import sys
import threading

import nbclient
import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ENCODER, EXAMPLES, ROOT, SCHOOLS
from scipy import stats

import cenote as package

BIND = {"y": "time", "setting": "workload"}
FRAME = pd.read_csv(ENCODER[0])
COIN = (EXAMPLES / "coin/coin.pool", EXAMPLES / "coin/coin.csv")

pytestmark = pytest.mark.filterwarnings("ignore::cenote.CenoteWarning")


@pytest.fixture(scope="module")
def fit():
    return package.Model("partial_pooling").fit(FRAME, bind=BIND, seed=1)


def assert_same(ours, theirs):
    """Through CSV, in which a flag that has no value is the same as an empty one."""
    ours = pd.read_csv(io.StringIO(ours.to_csv(index=False)))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, rtol=1e-12)


def test_a_fit_and_all_that_is_asked_of_it_equal_the_commands(cenote, fit):
    assert_same(fit.summary().reset_index(), cenote.fit("partial_pooling", *ENCODER).reset_index())
    table = ENCODER[0]
    for ours, words in [
        (fit.predict(FRAME, noise=False), ["predict", table, "--no-noise"]),
        (fit.simulate(draws=2, seed=3), ["simulate", "--draws=2", "--seed=3"]),
        (fit.influences(kld="hyperf"), ["influences", "--kld=hyperf"]),
        (fit.coverage(), ["coverage"]),
        (
            fit.best(FRAME, minimize=True, by="workload"),
            ["best", table, "--minimize", "--by=workload"],
        ),
        (fit.suggest(table, n=3), ["suggest", table, "-n", 3]),
        (
            fit.contrast(FRAME, {"denoise": 0}, {"denoise": 1}),
            ["contrast", table, "--from=denoise=0", "--to=denoise=1"],
        ),
        (fit.sensitivity(), ["sensitivity"]),
        (package.compare({"fit.nc": fit}), ["compare"]),
    ]:
        assert_same(ours, cenote.table(words[0], "fit.nc", *words[1:]))


def test_studies_equal_the_commands(cenote):
    models = ["multiplicative", "lasso_no_pooling"]
    ours = package.evaluate(
        models, FRAME, BIND, alpha=[1], repetitions=2, scores=cenote.folder / "s"
    )
    assert_same(ours, cenote.table("evaluate", *models, *ENCODER, "--alpha=1", "--repetitions=2"))
    ours = package.sensitivity(*COIN, vary={"belief": np.array([1, 5])})
    assert_same(ours, cenote.table("sensitivity", *COIN, "--vary", "belief=1,5"))
    model = package.Model(COIN[0])
    assert_same(
        model.calibrate(COIN[1], simulations=10),
        cenote.table("calibrate", *COIN, "--simulations=10"),
    )
    assert_same(
        model.simulate(COIN[1], draws=3, seed=1)[0],
        cenote.table("simulate", *COIN, "--draws=3", "--seed=1"),
    )
    assert model.explain("gradient", COIN[1]) == cenote("explain", *COIN, "--stage=gradient").stdout


@pytest.mark.parametrize(
    "data",
    [
        ENCODER[0],
        {name: column.to_numpy() for name, column in FRAME.items()},
        FRAME.astype(
            {"workload": "category", "logging": bool, "denoise": "Int64", "time": "Float64"}
        ),
        pl.read_csv(ENCODER[0]).cast({"workload": pl.Categorical, "logging": pl.Boolean}),
    ],
    ids=["path", "dict", "pandas", "polars"],
)
def test_every_kind_of_data_gives_the_same_draws(fit, data):
    assert package.Model("partial_pooling").fit(data, BIND, seed=1).summary().equals(fit.summary())


def test_fits_on_one_thread_after_another_print_nothing(capfd):
    for _ in range(3):
        package.Model(COIN[0]).fit(COIN[1], seed=1)
    assert capfd.readouterr() == ("", "")


def test_whole_numbers_as_labels_keep_every_digit():
    labels = [2**60, 2**60 + 1]
    model = package.Model("factor g\ndata y\nm[g] ~ normal(0, 1)\ny ~ normal(m[g], 1)")
    summary = model.fit({"g": labels, "y": [0.5, 1.5]}, seed=1).summary()
    assert list(summary.index) == [f"m[{label}]" for label in labels]


def test_predictions_keep_the_frames_index_and_types(fit):
    new = FRAME.iloc[[100, 3]].astype({"workload": "category", "denoise": bool})
    assert fit.predict(new)[list(new)].equals(new)


def test_a_fit_is_saved_pickled_and_read_by_arviz(fit, cenote):
    fit.save(cenote.folder / "a.nc")
    for copy in (package.load(cenote.folder / "a.nc"), pickle.loads(pickle.dumps(fit))):
        assert copy.summary().equals(fit.summary())
    fit.report(cenote.folder / "a.html")
    assert "passed every check" in (cenote.folder / "a.html").read_text()
    draws = package.load(cenote.folder / "a.nc").to_arviz().posterior
    assert float(draws["b"].mean()) == pytest.approx(fit.summary()["mean"]["b"])


def test_the_density_is_scipys_and_a_bound_model_takes_new_constants():
    bound = package.Model(COIN[0]).bind(COIN[1], constants={"belief": 2})
    p = 1 / (1 + np.exp(-0.3))
    value, gradient = bound.log_density_gradient([0.3])
    assert value == pytest.approx(stats.beta(2, 2).logpdf(p) + 8 * np.log(p) + 4 * np.log1p(-p))
    assert gradient == pytest.approx([9 - 14 * p])
    assert bound.fit(constants={"belief": 20}, seed=1).summary()["mean"]["p"] == pytest.approx(
        0.54, abs=0.005
    )
    with pytest.raises(package.Error, match="2 coordinates, and the model 1"):
        bound.log_density_gradient([0, 0])


def test_priors_are_swapped_in_source_text_and_shown_as_text():
    model = package.Model('dim k = "<b>"\nm[k] ~ normal(0, 1)').with_priors("m ~ normal(5, 1e-3)")
    fit = pickle.loads(pickle.dumps(model)).fit(seed=1)
    assert fit.summary()["mean"]["m[<b>]"] == pytest.approx(5, abs=1e-3)
    assert "<b>" not in model._repr_html_() + fit._repr_html_()


def test_faults_raise_with_their_place_and_diagnostics_warn():
    with pytest.raises(package.Error, match=r"the model:1:5: .*did you mean 'normal'"):
        package.Model("a ~ nromal(0, 1)")
    model = package.Model("partial_pooling")
    with pytest.raises(package.Error, match="the data frame, row 7, column 'denoise'"):
        model.fit(FRAME.assign(denoise=FRAME.denoise.astype("Int64").mask(FRAME.index == 7)), BIND)
    with pytest.raises(package.Error, match="draws cannot be -1"):
        model.fit(FRAME, BIND, draws=-1)
    with pytest.warns(package.CenoteWarning, match="effective sample size"):
        package.Model(SCHOOLS[0]).fit(SCHOOLS[1], draws=20, seed=1)


def test_other_threads_run_during_a_fit_and_ctrl_c_stops_it(capsys):
    bound = package.Model("partial_pooling").bind(FRAME, BIND)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        bound.fit(warmup=1_000_000, chains=512, draws=10, progress=True)
    assert "sampling [" in capsys.readouterr().err


def test_the_manuals_code_runs(cenote, monkeypatch):
    monkeypatch.chdir(cenote.folder)
    (cenote.folder / "examples").symlink_to(ROOT / "examples")
    names = {}
    for code in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    ):
        exec(code, names)
    assert names["gradient"].shape == (names["bound"].dimension,)


def test_fourier_learning_from_a_frame_and_from_a_program(cenote):
    rows = pd.DataFrame({"a": [0, 0, 1, 1], "b": [False, True] * 2, "f": [3, 2, 4, 1]})
    package.fourier(rows, "f").save(cenote.folder / "m.json")
    spectrum = pickle.loads(pickle.dumps(package.load_spectrum(cenote.folder / "m.json")))
    assert list(spectrum.terms().coefficient) == [2.5, 1, -0.5]
    assert list(spectrum.predict(rows)["mean"]) == [3, 2, 4, 1]
    assert '"a:b"' in spectrum.to_model().source
    measured = package.measure(
        "echo 1{a}{b}", ["a", "b"], log=cenote.folder / "log", read_output=True
    )
    assert list(measured.terms().coefficient) == [105.5, -5, -0.5]


def test_exports_are_the_commands(cenote, fit):
    fit.save(cenote.folder / "fit.nc")
    fit.export(cenote.folder / "draws.csv")
    assert (cenote.folder / "draws.csv").read_text() == cenote("export", "fit.nc").stdout
    fit.export(cenote.folder / "stan", "stan")
    assert len(list(cenote.folder.glob("stan/chain-*.csv"))) == fit.chains


def test_the_notebook_runs_and_displays():
    notebook = nbformat.read(EXAMPLES / "encoder.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=EXAMPLES)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert all(part in shown for part in ("<svg", "4 chains of", "elpd_diff"))


def test_a_label_is_known_as_a_file_or_a_frame_spells_it(tmp_path):
    numbered = FRAME.assign(workload=FRAME.workload.map({"cctv": 1, "lecture": 1.5, "concert": 2}))
    numbered.to_csv(tmp_path / "t.csv", index=False)
    fit = package.Model("multiplicative").fit(tmp_path / "t.csv", BIND, seed=1, draws=100)
    assert list(fit.predict(numbered)["mean"]) == list(fit.predict(tmp_path / "t.csv")["mean"])
    with pytest.warns(package.CenoteNote, match="'3' is not in the fit"):
        fit.predict(numbered.assign(workload=3))


def test_a_categorical_column_is_labels_and_a_name_may_have_a_plus():
    rows = FRAME.assign(threads=pd.Categorical([1, 4, 16] * 48)).rename(columns={"logging": "c++"})
    names = package.Model("no_pooling").bind(rows, {**BIND, "x": ["c++", "threads"]}).names
    assert names.set_index("name")["columns"]["x"] == "'c++', 'threads=4', 'threads=16'"


def test_a_table_keeps_what_it_read_and_no_output_replaces_it(tmp_path):
    path, model = tmp_path / "t.csv", package.Model("no_pooling")
    FRAME.to_csv(path, index=False)
    table = package.Table(path)
    with pytest.raises(package.Error, match="another format"):
        model.fit(table, BIND, output=path)
    path.write_text("changed")
    fit = model.fit(pickle.loads(pickle.dumps(table)), BIND, seed=1, output=tmp_path / "fit.nc")
    assert fit.summary().equals(package.load(tmp_path / "fit.nc").summary())
    assert fit.summary().equals(model.fit(FRAME, BIND, seed=1).summary())


def test_an_error_names_the_models_own_file_and_line(tmp_path):
    (tmp_path / "m.pool").write_text("# A comment\n\ndata y\nm ~ normal(0, 1)\ny ~ lognormal(m, 1)")
    with pytest.raises(package.Error, match=r"m\.pool:5:1"):
        package.Model(tmp_path / "m.pool").fit({"y": [-1.0]})


@pytest.mark.parametrize("kind", [int, float, str, "category"])
def test_a_contrasts_groups_keep_their_type(fit, kind):
    rows = FRAME.assign(batch=pd.Series(np.arange(len(FRAME)) % 3 + 9).astype(kind))
    result = fit.contrast(rows, {"denoise": 0}, {"denoise": 1}, by="batch")
    pd.testing.assert_series_equal(result.batch, rows.batch.head(3))


GROUPS = package.Model("factor g\ndata y\nm[g] ~ normal(0, 10)\ny ~ normal(m[g], 0.01)")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("1.1 1.10", ["1.1", "1.10"]),
        ("1e3 2", ["1e3", "2"]),
        ("1 1.0", ["1", "1.0"]),
        ("1 2.5", [1, 2.5]),
    ],
)
def test_a_files_labels_become_numbers_only_if_nothing_is_lost(tmp_path, labels, expected):
    first, second = labels.split()
    (tmp_path / "t.csv").write_text(f"g,y,unused\n{first},1.50,\n{second},2,3\n")
    predicted = GROUPS.fit([tmp_path / "t.csv"], seed=1).predict(tmp_path / "t.csv")
    assert list(predicted.g) == expected
    assert list(predicted.y) == [1.5, 2]
    assert list(predicted.unused.fillna(-1)) == [-1, 3]


@pytest.mark.parametrize(
    "labels",
    [
        pd.to_datetime(["2024-01-01 00:00", "2024-01-01 12:00"]),
        pd.to_timedelta(["1D", "36h"]),
        np.array([0.1, 0.7], np.float32),
        pd.array([0.1, 0.7], "Float32"),
        pd.Categorical(np.array([0.1, 0.7], np.float32)),
    ],
    ids=["date", "duration", "float32", "nullable", "categorical"],
)
def test_a_label_is_spelt_alike_whatever_stands_beside_it(labels):
    rows = pd.DataFrame({"g": labels, "y": [1, 3]})
    fit = GROUPS.fit(rows, seed=1)
    assert all(len(name) < 25 for name in fit.summary().index)
    assert "0.10" not in fit.summary().index[0]
    assert list(fit.predict(rows.head(1))["mean"]) == pytest.approx([1], abs=0.01)
    assert list(fit.predict({"g": rows.g.iloc[1]})["mean"]) == pytest.approx([3], abs=0.01)
    ratio = fit.contrast(rows, {"g": rows.g.iloc[0]}, {"g": rows.g.iloc[1]})["ratio"]
    assert list(ratio) == pytest.approx([3], abs=0.01)


def test_polars_short_floats_are_spelt_as_in_a_file():
    rows = pl.DataFrame({"g": pl.Series([0.1, 0.7], dtype=pl.Float32), "y": [1, 3]})
    assert list(GROUPS.fit(rows, seed=1).summary().index) == ["m[0.1]", "m[0.7]"]


def test_a_threshold_is_a_share_or_a_percentage(fit):
    sides = FRAME, {"denoise": 0}, {"denoise": 1}
    assert fit.contrast(*sides, threshold="40%").equals(fit.contrast(*sides, threshold=0.4))
    with pytest.raises(package.Error, match="write '2%'"):
        fit.contrast(*sides, threshold=2)


def test_what_is_saved_replaces_only_its_own_kind(tmp_path):
    data, source, stored, pipe = (tmp_path / name for name in ("table", "model", "fit", "pipe"))
    data.write_text("g,y\n0,1\n1,3\n")
    source.write_text(GROUPS.source)
    os.mkfifo(pipe)
    package.Model(source).fit(data, seed=1, output=stored)
    before = [path.read_bytes() for path in (data, source, stored)]
    fit = pickle.loads(pickle.dumps(package.load(stored)))
    for write in [fit.save, fit.export, fit.report, package.fourier(data, "y").save]:
        for path in [data, source] + ([] if write == fit.save else [stored]):
            with pytest.raises(package.Error, match="is there already"):
                write(path)
        for path in [f"{data}/", pipe, tmp_path / "absent/result"]:
            with pytest.raises(package.Error, match="cannot write"):
                write(path)
        write(tmp_path / "result")
        write(tmp_path / "result")
        (tmp_path / "result").unlink()
    fit.save(stored)
    assert before == [path.read_bytes() for path in (data, source, stored)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict(FRAME, seed=-1), "seed cannot be -1"),
        (lambda fit: fit.simulate(draws=0), "draws cannot be 0"),
        (lambda fit: fit.best(FRAME, minimize=True, n=1.5), "n cannot be 1.5"),
        (lambda fit: fit.coverage(least_gain=10), "above 0 and below 1"),
        (lambda fit: fit.influences(outlier="x"), "outlier cannot be 'x'"),
        (lambda fit: fit.predict({"a": [1], "b": [1, 2]}), "no table"),
        (lambda fit: fit.predict(pd.concat({"a": FRAME}, axis=1)), "several levels"),
        (lambda _: GROUPS.fit(FRAME, "y=time"), "bind is a dict"),
        (lambda _: GROUPS.fit({"g": 1, "y": 1}, chains="four"), "chains cannot be 'four'"),
        (lambda _: GROUPS.fit({"g": 1, "y": 1}, chains=True), "chains cannot be True"),
        (lambda _: package.sensitivity(*COIN, vary={"belief": []}), "'belief' has no values"),
        (lambda _: package.Model(ROOT / "tests/formats/1.nc"), "is a fit or another HDF5"),
        (lambda _: package.load_spectrum(ROOT / "tests/formats/1.nc"), "is a fit or another HDF5"),
        (lambda _: package.Model(COIN[0]).fit(COIN[1], constants={"belief": None}), "finite"),
        (lambda _: package.evaluate("no_pooling", FRAME, BIND, alpha=[1, 1]), "different"),
        (lambda _: package.fourier({"a": [0, 1], "f": [1, 2]}, "f", range=(2, 1)), "lower"),
    ],
)
def test_a_bad_argument_is_named(fit, call, message):
    with pytest.raises(package.Error, match=message):
        call(fit)


@pytest.mark.filterwarnings("ignore::cenote.CenoteWarning")
def test_an_export_spares_the_table_that_was_fitted(tmp_path, monkeypatch):
    table, text = tmp_path / "draws.csv", "chain,draw,parameter,value\n0,0,a,1\n0,1,a,3\n"
    table.write_text(text)
    monkeypatch.chdir(tmp_path)
    model = package.Model("data value\nm ~ normal(0, 9)\nvalue ~ normal(m, 1)")
    fit = model.fit("draws.csv", draws="100", seed=1)
    assert fit.draws == 100
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(package.Error, match="its own input"):
        fit.export(table)
    assert table.read_text() == text


def test_columns_may_be_numbered_and_a_bound_model_is_pickled():
    bound = GROUPS.bind(pd.DataFrame([["a", 1.0], ["b", 3.0]]), {"g": 0, "y": 1})
    copy = pickle.loads(pickle.dumps(bound))
    assert copy.fit(seed=1).summary().equals(bound.fit(seed=1).summary())


def test_swapped_priors_name_their_models_in_a_study():
    model = package.Model(COIN[0])
    table = package.sensitivity([model, model.with_priors("p ~ beta(9, 9)")], COIN[1])
    assert list(table.model.unique()) == [model.name, f"{model.name} with p ~ beta(9, 9)"]


def test_swapped_priors_are_evaluated_apart(tmp_path):
    model = package.Model("complete_pooling")
    models = [model, model.with_priors("beta[option] ~ normal(0, b / 1000)")]
    table = package.evaluate(models, FRAME, BIND, alpha=2, repetitions=1, scores=tmp_path, seed=1)
    assert list(table.model) == [it.name for it in models]
    assert table.pmape.is_unique


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    output = tmp_path / "fit.nc"
    output.touch(0o600)
    package.load(ROOT / "tests/formats/1.nc").save(output)
    assert output.stat().st_size > 0
    assert output.stat().st_mode & 0o777 == 0o600


def test_a_script_ends_without_a_word_of_ours(tmp_path):
    script = "import sys, cenote; cenote.Model(sys.argv[1]).fit(sys.argv[2], seed=1).save('a.nc')"
    words = [sys.executable, "-c", script, *COIN]
    ended = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
