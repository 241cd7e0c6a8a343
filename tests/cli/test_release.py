"""What each release stored still opens, and what it offered is still there.

tests/formats/record_release.py recorded both, with that release's build.
"""

import io
import json
import shlex
import tarfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import BINARY, ROOT, Cenote
from interface import commands_of, signatures_of

import cenote as package


@dataclass
class Release:
    version: str
    offered: dict
    stored: dict
    recorded: dict

    @classmethod
    def read(cls, folder):
        with tarfile.open(folder / "stored.tar.xz") as archive:
            stored = {it.name: archive.extractfile(it).read() for it in archive if it.isfile()}
        offered = json.loads((folder / "interface.json").read_text())
        return cls(folder.name, offered, stored, json.loads(stored["recorded.json"]))


RELEASES = [Release.read(it.parent) for it in sorted(ROOT.glob("tests/formats/*/interface.json"))]
STATISTICS_OF_A_DRAW = 9

pytestmark = pytest.mark.filterwarnings("ignore::cenote.CenoteWarning", "ignore::cenote.CenoteNote")


of_each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda it: it.version)


def of_each_recorded(part):
    """The test gets each release, with the name or the number of each entry of that part."""
    cases = []
    for release in RELEASES:
        entries = release.recorded[part]
        for name in entries if isinstance(entries, dict) else range(len(entries)):
            cases.append(pytest.param(release, name, id=f"{release.version}-{name}"))
    return pytest.mark.parametrize(("release", "name"), cases)


@pytest.fixture
def release():
    """0.1.0, for a test that names no other."""
    return RELEASES[0]


@pytest.fixture
def cenote(tmp_path, release):
    """The command, in a folder with all that the release stored."""
    for name, content in release.stored.items():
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


@of_each_recorded("fits")
def test_a_stored_fit_gives_its_answers(cenote, release, name):
    for recorded in release.recorded["fits"][name]:
        assert_answers(cenote, recorded)


@of_each_recorded("fits")
def test_a_stored_fit_is_exported_reported_and_loaded_whole(cenote, release, name):
    path = cenote.folder / f"{name}.nc"
    stored = np.concatenate([it.values.ravel() for it in posterior_in(path).values()])
    cenote("export", path, "-o", "draws.csv")
    exported = pd.read_csv(cenote.folder / "draws.csv")
    assert list(exported) == ["chain", "draw", "parameter", "value"]
    np.testing.assert_allclose(np.sort(exported.value), np.sort(stored), rtol=1e-9)
    cenote("report", path, "-o", "report.html")
    assert "<svg" in (cenote.folder / "report.html").read_text()
    fit = package.load(path)
    assert list(fit.summary()["mean"]) == pytest.approx(
        release.recorded["fits"][name][0]["values"]["mean"]
    )
    assert (fit.seed, fit.is_partial) == (1, name == "partial")
    # A discrete element has a row for each of its labels.
    elements = fit.summary().index.str.replace(r"=[^\]]*$", "", regex=True).unique()
    assert fit.chains * fit.draws * len(elements) == len(stored)
    assert package.Model(fit.source).source == fit.source


@of_each_recorded("others")
def test_a_command_keeps_its_columns_and_its_exit_code(cenote, release, name):
    assert_answers(cenote, release.recorded["others"][name])


def assert_resumed(path, release, name):
    """The fit is of the release's model, begins with the stored draws, and is as a long run's."""
    recorded, fit = release.recorded["checkpoints"][name], package.load(path)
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
        records = np.frombuffer(release.stored[f"stopped-{name}.nc.checkpoint/{chain + 1}.draws"])
        records = records.reshape(-1, STATISTICS_OF_A_DRAW + len(ours))
        draws = np.hstack([posterior[it][chain].values.reshape(fit.draws, -1) for it in saved])
        np.testing.assert_array_equal(draws[:count], records[:count, STATISTICS_OF_A_DRAW:])


@of_each_recorded("checkpoints")
def test_a_stored_checkpoint_resumes_to_its_posterior(cenote, release, name):
    words = shlex.split(release.recorded["checkpoints"][name]["line"])
    said = cenote(*words, "--resume").stderr
    assert "began anew" not in said
    assert "has no term" not in said or release.version != "0.1.0"  # it kept every pair
    has_changed = release.version == "0.1.0" and name in ("interactions", "fourier", "replaced")
    assert (f"as release {release.version} had it" in said) == has_changed
    assert_resumed(cenote.folder / words[-1], release, name)
    assert not (cenote.folder / f"{words[-1]}.checkpoint").exists()


def test_stored_checkpoints_resume_from_python(cenote, release):
    own = package.Model(cenote.folder / "own.pool")
    for name, model, options in [
        ("interactions", package.Model("interactions"), ["preset", "cache"]),
        ("replaced", own.with_priors("b ~ exponential(2)"), ["cache", "logging"]),
    ]:
        output = cenote.folder / f"stopped-{name}.nc"
        bound = model.bind(cenote.folder / "runs.csv", {"x": options})
        bound.fit(output=output, resume=True, chains=2)
        assert_resumed(output, release, name)


def test_a_stored_checkpoint_serves_no_other_model(cenote, release):
    words = [*shlex.split(release.recorded["checkpoints"]["interactions"]["line"]), "--resume"]
    assert "differs in the model" in cenote.error(*words, "--prior", "b ~ half_normal(1)")
    assert "differs in the model" in cenote.error("fit", "multiplicative", *words[2:])
    assert "differs in --warmup." in cenote.error(*words, "--warmup", 10)


def test_a_stored_checkpoint_of_other_data_names_the_release(cenote, release):
    words = shlex.split(release.recorded["checkpoints"]["interactions"]["line"])
    cenote.write("runs.csv", release.stored["runs.csv"].decode().rstrip().rpartition("\n")[0])
    assert "Release 0.1.0 made it, and read some files" in cenote.error(*words, "--resume")


@of_each_release
def test_a_stored_log_spares_every_run(cenote, release):
    assert_answers(cenote, release.recorded["measured"])
    assert not (cenote.folder / "calls").exists()


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda it: it.version)
def test_a_stored_table_of_runs_is_added_to(cenote, release):
    line, table = release.recorded["space"]["line"], release.recorded["space"]["table"]
    cenote(*shlex.split(line))
    assert not (cenote.folder / "calls").exists()
    cenote(*shlex.split(line.replace("--budget 8", "--budget 11")))
    assert len((cenote.folder / "calls").read_text().splitlines()) == 3
    assert (cenote.folder / table).read_bytes().startswith(release.stored[table])


@of_each_release
def test_stored_scores_serve_only_the_models_that_are_unchanged(cenote, release):
    """Each score is marked, so that one that is taken can be told from one that is made anew."""
    marked = 12345
    for path in (cenote.folder / "cenote-scores").iterdir():
        score = json.loads(path.read_text())
        path.write_text(json.dumps(score | {"mape": marked}))
    recorded = release.recorded["evaluated"]
    result = cenote(*shlex.split(recorded["line"]), "--format", "csv")
    is_earlier = release.version != package.__version__
    assert (f"note: release {release.version} made " in result.stderr) == is_earlier
    found = pd.read_csv(io.StringIO(result.stdout))
    assert [name for name in found if name in recorded["columns"]] == recorded["columns"]
    for row, pmape in zip(found.itertuples(), recorded["values"]["pmape"], strict=True):
        source = release.recorded["models"].get(row.model)
        is_taken = source is None or source == cenote("models", row.model).stdout
        assert (row.mape == marked, row.pmape == pytest.approx(pmape)) == (is_taken, is_taken)


@of_each_recorded("names")
def test_a_standard_model_keeps_its_names_and_subscripts(cenote, release, name):
    today = cenote("check", name, "--format", "csv").stdout.splitlines()
    assert set(today) >= set(release.recorded["names"][name].splitlines())


@pytest.mark.parametrize("name", ["no_pooling", "partial_pooling", "complete_pooling"])
def test_the_models_of_hyperf_stay_as_published(cenote, release, name):
    assert cenote("models", name).stdout == release.recorded["models"][name]


@pytest.mark.parametrize("name", ["multiplicative", "fourier"])
def test_the_text_that_is_kept_of_a_changed_model_is_the_releases(release, name):
    kept = ROOT / f"stdlib_models/released/0.1.0/{name}.pool"
    assert kept.read_text() == release.recorded["models"][name]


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


@of_each_release
def test_every_command_keeps_its_arguments(release):
    today = commands_of(BINARY)
    for command, arguments in release.offered["commands"].items():
        for name, arity in arguments.items():
            assert today[command].get(name) in (arity, arity.rstrip("!")), f"{command} {name}"
        added = {name: it for name, it in today[command].items() if name not in arguments}
        assert not any(arity.endswith("!") for arity in added.values()), added


@of_each_release
def test_python_keeps_its_signatures(release):
    today = signatures_of(package)
    for name, released in release.offered["python"].items():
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
