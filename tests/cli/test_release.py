"""What release 0.1.0 stored still opens, and what it offered is still there.

tests/formats/record_release.py recorded both, with that release's build.
"""

import io
import json
import shlex
import tarfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import BINARY, ROOT, Cenote
from interface import commands_of, signatures_of

import cenote as package

RELEASE = ROOT / "tests/formats/0.1.0"
OFFERED = json.loads((RELEASE / "interface.json").read_text())
with tarfile.open(RELEASE / "stored.tar.xz") as archive:
    STORED = {it.name: archive.extractfile(it).read() for it in archive if it.isfile()}
RECORDED = json.loads(STORED["recorded.json"])
STATISTICS_OF_A_DRAW = 9

pytestmark = pytest.mark.filterwarnings("ignore::cenote.CenoteWarning", "ignore::cenote.CenoteNote")


@pytest.fixture
def cenote(tmp_path):
    """The command, in a folder with all that the release stored."""
    for name, content in STORED.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return Cenote(tmp_path)


def assert_answers(cenote, recorded):
    """Columns may be added, but the release's keep their names and their order."""
    line = recorded["line"]
    result = cenote(*shlex.split(line), "--format", "csv", code=recorded["code"])
    table = pd.read_csv(io.StringIO(result.stdout))
    assert [name for name in table if name in recorded["columns"]] == recorded["columns"], line
    # A general influence is of random draws for an unseen setting.
    rows = table.setting.notna() if line.startswith("influences") and "setting" in table else ...
    for name, values in recorded["values"].items():
        for found, expected in zip(table[name][rows], pd.Series(values)[rows], strict=True):
            assert found == (
                expected
                if isinstance(expected, str)
                else pytest.approx(expected, rel=recorded["tolerance"], abs=1e-9, nan_ok=True)
            ), f"{line}: {name}"


def posterior_in(path):
    return xr.load_dataset(path, group="posterior", engine="h5netcdf")


@pytest.mark.parametrize("name", RECORDED["fits"])
def test_a_stored_fit_gives_its_answers(cenote, name):
    for recorded in RECORDED["fits"][name]:
        assert_answers(cenote, recorded)


@pytest.mark.parametrize("name", RECORDED["fits"])
def test_a_stored_fit_is_exported_reported_and_loaded_whole(cenote, name):
    path = cenote.folder / f"{name}.nc"
    stored = np.concatenate([it.values.ravel() for it in posterior_in(path).values()])
    cenote("export", path, "-o", "draws.csv")
    exported = pd.read_csv(cenote.folder / "draws.csv")
    assert list(exported) == ["chain", "draw", "parameter", "value"]
    np.testing.assert_allclose(np.sort(exported.value), np.sort(stored), rtol=1e-9)
    cenote("report", path, "-o", "report.html")
    assert "<svg" in (cenote.folder / "report.html").read_text()
    fit = package.load(path)
    assert list(fit.summary()["mean"]) == pytest.approx(RECORDED["fits"][name][0]["values"]["mean"])
    assert (fit.seed, fit.is_partial) == (1, name == "partial")
    assert fit.chains * fit.draws * len(fit.summary()) == len(stored)
    assert package.Model(fit.source).source == fit.source


@pytest.mark.parametrize("recorded", RECORDED["others"], ids=lambda it: it["line"][:30])
def test_a_command_keeps_its_columns_and_its_exit_code(cenote, recorded):
    assert_answers(cenote, recorded)


def assert_resumed(path, name):
    """The fit is of the release's model, begins with the stored draws, and is as a long run's."""
    recorded, fit = RECORDED["checkpoints"][name], package.load(path)
    assert (fit.source, fit.seed) == (recorded["source"], 1)
    ours = fit.summary()
    theirs = pd.DataFrame({key: recorded[key] for key in ("mean", "mcse_mean", "q05", "q95")})
    assert list(ours.index) == recorded["parameter"]
    theirs.index = ours.index
    errors = (ours["mean"] - theirs["mean"]) / np.hypot(ours.mcse_mean, theirs.mcse_mean)
    assert errors.abs().max() < 5
    np.testing.assert_allclose(ours.q95 - ours.q05, theirs.q95 - theirs.q05, rtol=0.25)

    posterior = posterior_in(path)
    saved = dict.fromkeys(element.split("[")[0] for element in ours.index)
    for chain, count in enumerate(recorded["draws"]):
        records = np.frombuffer(STORED[f"stopped-{name}.nc.checkpoint/{chain + 1}.draws"])
        records = records.reshape(-1, STATISTICS_OF_A_DRAW + len(ours))
        draws = np.hstack([posterior[it][chain].values.reshape(fit.draws, -1) for it in saved])
        np.testing.assert_array_equal(draws[:count], records[:count, STATISTICS_OF_A_DRAW:])


@pytest.mark.parametrize("name", RECORDED["checkpoints"])
def test_a_stored_checkpoint_resumes_to_its_posterior(cenote, name):
    words = shlex.split(RECORDED["checkpoints"][name]["line"])
    said = cenote(*words, "--resume").stderr
    assert "began anew" not in said
    assert "has no term" not in said
    assert ("as release 0.1.0 had it" in said) == (name in ("interactions", "fourier", "replaced"))
    assert_resumed(cenote.folder / words[-1], name)
    assert not (cenote.folder / f"{words[-1]}.checkpoint").exists()


def test_stored_checkpoints_resume_from_python(cenote):
    own = package.Model(cenote.folder / "own.pool")
    for name, model, options in [
        ("interactions", package.Model("interactions"), ["preset", "cache"]),
        ("replaced", own.with_priors("b ~ exponential(2)"), ["cache", "logging"]),
    ]:
        output = cenote.folder / f"stopped-{name}.nc"
        bound = model.bind(cenote.folder / "runs.csv", {"x": options})
        bound.fit(output=output, resume=True, chains=2)
        assert_resumed(output, name)


def test_a_stored_checkpoint_serves_no_other_model(cenote):
    words = [*shlex.split(RECORDED["checkpoints"]["interactions"]["line"]), "--resume"]
    assert "differs in the model" in cenote.error(*words, "--prior", "b ~ half_normal(1)")
    assert "differs in the model" in cenote.error("fit", "multiplicative", *words[2:])
    assert "differs in --warmup." in cenote.error(*words, "--warmup", 10)


def test_a_stored_checkpoint_of_other_data_names_the_release(cenote):
    words = shlex.split(RECORDED["checkpoints"]["interactions"]["line"])
    cenote.write("runs.csv", STORED["runs.csv"].decode().rstrip().rpartition("\n")[0])
    assert "Release 0.1.0 made it, and read some files" in cenote.error(*words, "--resume")


def test_a_stored_log_spares_every_run(cenote):
    assert_answers(cenote, RECORDED["measured"])
    assert not (cenote.folder / "calls").exists()


def test_stored_scores_serve_only_the_models_that_are_unchanged(cenote):
    """Each score is marked, so that one that is taken can be told from one that is made anew."""
    marked = 12345
    for path in (cenote.folder / "cenote-scores").iterdir():
        score = json.loads(path.read_text())
        path.write_text(json.dumps(score | {"mape": marked}))
    recorded = RECORDED["evaluated"]
    result = cenote(*shlex.split(recorded["line"]), "--format", "csv")
    assert "note: release 0.1.0 made " in result.stderr
    found = pd.read_csv(io.StringIO(result.stdout))
    assert [name for name in found if name in recorded["columns"]] == recorded["columns"]
    for row, pmape in zip(found.itertuples(), recorded["values"]["pmape"], strict=True):
        source = RECORDED["models"].get(row.model)
        is_taken = source is None or source == cenote("models", row.model).stdout
        assert (row.mape == marked, row.pmape == pytest.approx(pmape)) == (is_taken, is_taken)


@pytest.mark.parametrize("name", RECORDED["names"])
def test_a_standard_model_keeps_its_names_and_subscripts(cenote, name):
    today = cenote("check", name, "--format", "csv").stdout.splitlines()
    assert set(today) >= set(RECORDED["names"][name].splitlines())


@pytest.mark.parametrize("name", ["no_pooling", "partial_pooling", "complete_pooling"])
def test_the_models_of_hyperf_stay_as_published(cenote, name):
    assert cenote("models", name).stdout == RECORDED["models"][name]


@pytest.mark.parametrize("name", ["multiplicative", "fourier"])
def test_the_text_that_is_kept_of_a_changed_model_is_the_releases(name):
    kept = ROOT / f"stdlib_models/released/0.1.0/{name}.pool"
    assert kept.read_text() == RECORDED["models"][name]


@pytest.mark.parametrize(
    "statements",
    [
        "beta_sd = 0.05 + 0.2 * abs(beta_mu[option])",
        "beta_sd[setting] ~ half_normal(spread)\nbeta ~ normal(beta_mu[option], beta_sd[setting])",
    ],
)
def test_replacements_that_suit_only_the_releases_model_are_built_on_that(cenote, statements):
    model = cenote.write("m.pool", f"use interactions\n{statements}")
    said = cenote("fit", model, "runs.csv", "--bind", "x=cache", "--draws", 50, "--seed", 1).stderr
    assert "warning: the model is built on 'multiplicative' as release 0.1.0 had it" in said
    assert "beta_mu[option] ~ laplace(0, b)" in package.load(cenote.folder / "fit.nc").source


def test_a_slip_in_a_replacement_is_still_an_error(cenote):
    error = cenote.error("check", "interactions", "--prior", "beta_sd ~ half_normal(sprad)")
    assert "--prior:1:23" in error
    assert "0.1.0" not in error


def test_every_command_keeps_its_arguments():
    today = commands_of(BINARY)
    for command, arguments in OFFERED["commands"].items():
        for name, arity in arguments.items():
            assert today[command].get(name) in (arity, arity.rstrip("!")), f"{command} {name}"
        added = {name: it for name, it in today[command].items() if name not in arguments}
        assert not any(arity.endswith("!") for arity in added.values()), added


def test_python_keeps_its_signatures():
    today = signatures_of(package)
    for name, released in OFFERED["python"].items():
        assert name in today
        if not released:
            continue
        positional, keywords = today[name]["positional"], today[name]["keywords"]
        assert positional[: len(released["positional"])] == released["positional"], name
        others = {*positional[len(released["positional"]) :], *keywords}
        with_names = others | {it.partition("=")[0] for it in others}  # one may gain a default
        assert with_names >= set(released["keywords"]), name
        assert all("=" in it for it in others - set(released["keywords"])), name
    assert issubclass(package.Error, ValueError)
    assert issubclass(package.CenoteWarning, UserWarning)
    assert issubclass(package.CenoteNote, UserWarning)
