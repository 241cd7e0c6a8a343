"""The stored fit, as ArviZ and later commands see it."""

import json
import shutil

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ENCODER, ROOT, SCHOOLS


def group(cenote, name, file="fit.nc"):
    with xr.open_dataset(cenote.folder / file, group=name, engine="h5netcdf") as dataset:
        return dataset.load()


def test_arviz_opens_it(cenote):
    cenote.fit("partial_pooling", *ENCODER, "--draws", 200)
    fit = az.from_netcdf(cenote.folder / "fit.nc")
    table = pd.read_csv(ENCODER[0])
    assert fit.posterior["beta"].dims == ("chain", "draw", "setting", "option")
    assert list(fit.posterior["option"].values) == list(table.columns[1:-1])
    assert "mu" not in fit.posterior
    assert set(fit.sample_stats.data_vars) == {
        "lp",
        "acceptance_rate",
        "step_size",
        "tree_depth",
        "n_steps",
        "divided_steps",
        "irreversible",
        "diverging",
        "energy",
    }
    assert fit.sample_stats["diverging"].dtype == bool
    assert np.array_equal(fit.observed_data["y"], table.time)
    assert np.array_equal(fit.constant_data["x"], table.iloc[:, 1:-1])
    levels = fit.constant_data["setting"].values[fit.constant_data["setting_index"].values]
    assert list(levels) == list(table.workload)
    assert len(az.summary(fit, var_names=["beta"])) == 12


@pytest.mark.parametrize(
    "flags",
    [
        ["--draws", 1000],
        ["--draws", 301, "--chains", 3],
        ["--draws", 500, "--no-rewrite", "all", "--max-depth", 2],
    ],
    ids=["default", "odd", "badly mixed"],
)
def test_diagnostics_equal_arviz(cenote, flags):
    at_fit = cenote.fit(*SCHOOLS, "--prior", "large[school] = theta[school] > 8", *flags)
    ours = cenote.table("summary", "fit.nc").set_index("parameter")
    pd.testing.assert_frame_equal(ours, at_fit)
    posterior = group(cenote, "posterior")
    pooled = ["chain", "draw"]
    theirs = {
        "mean": posterior.mean(pooled),
        "sd": posterior.std(pooled, ddof=1),
        "q05": posterior.quantile(0.05, pooled),
        "q50": posterior.quantile(0.5, pooled),
        "q95": posterior.quantile(0.95, pooled),
        "mcse_mean": az.mcse(posterior, method="mean"),
        "ess_bulk": az.ess(posterior, method="bulk"),
        "ess_tail": az.ess(posterior, method="tail", prob=(0.05, 0.95)),
        "rhat": az.rhat(posterior),
    }
    assert list(ours.columns) == list(theirs)
    for column, values in theirs.items():
        flat = np.concatenate([np.ravel(values[name]) for name in ["mu", "tau", "theta", "large"]])
        np.testing.assert_allclose(ours[column], flat, rtol=1e-8, err_msg=column)


def test_energy_fraction_is_reported(cenote):
    notes = cenote("fit", *SCHOOLS, "--seed", 1).stderr
    energy = group(cenote, "sample_stats")["energy"].values
    assert f"E-BFMI at least {az.bfmi(energy).min():.2f}" in notes


@pytest.mark.parametrize("flags", [[], ["--no-rewrite", "marginalise"]], ids=["default", "sampled"])
def test_a_chain_depends_on_the_seed_and_its_number_only(cenote, flags):
    def draws(chains, threads, seed=5):
        cenote.fit(
            "partial_pooling",
            *ENCODER,
            *flags,
            "--draws",
            100,
            "--chains",
            chains,
            "--threads",
            threads,
            seed=seed,
        )
        return group(cenote, "posterior")["beta"].values

    four = draws(4, 1)
    assert np.array_equal(four, draws(4, 4))
    assert np.array_equal(four[0], draws(1, 1)[0])
    assert len({chain.tobytes() for chain in four}) == 4
    assert not np.array_equal(four, draws(4, 1, seed=6))


def test_sampling_goes_on_until_it_converges(cenote):
    flags = [*SCHOOLS, "--chains", 1, "--max-depth", 2, "--no-rewrite", "marginalise"]  # slow
    summary = cenote.fit(*flags)
    longer = group(cenote, "posterior")["mu"].values
    assert longer.shape[1] > 1000
    assert summary.ess_bulk.min() >= 400
    cenote.fit(*flags, "--draws", longer.shape[1])
    assert np.array_equal(longer, group(cenote, "posterior")["mu"].values)


def test_a_chain_that_warms_up_again_still_has_all_its_draws(cenote):
    # No step avoids the wall at 0, so the chains use up their repeats.
    source = "data y\ns ~ normal(-3, 0.1)\ny ~ uniform(0, 4 + s)"
    words = ["fit", cenote.write("m.pool", source), cenote.write("t.csv", "y\n1.3")]
    notes = cenote(*words, "--draws", 500, "--warmup", 3, "--seed", 1).stderr
    assert "warmed up again" in notes
    draws = group(cenote, "posterior")["s"].values
    assert draws.shape == (4, 500)
    assert draws.min() > -2.7


def test_keep_saves_some_and_predict_names_what_it_lacks(cenote):
    assert list(cenote.fit(*SCHOOLS, "--keep", "tau,mu").index) == ["mu", "tau"]
    assert "needs the draws of 'theta'" in cenote.error("predict", "fit.nc", SCHOOLS[1])


def test_many_elements_are_summarised_block_by_block(cenote):
    rows = "".join(f"g{i % 7},h{i},{i % 5}\n" for i in range(150))
    source = (
        "factor g\nfactor h\ndata y\na ~ normal(0, 1)\nd[g, h] ~ normal(a, 1)\ny ~ normal(a, 1)"
    )
    at_fit = cenote.fit_text(source, "g,h,y\n" + rows, "--draws", 1000)
    pd.testing.assert_frame_equal(cenote.table("summary", "fit.nc").set_index("parameter"), at_fit)
    means = group(cenote, "posterior")["d"].mean(["chain", "draw"]).values.ravel()
    np.testing.assert_allclose(at_fit["mean"][1:], means)


def test_labels_stay_text(cenote):
    labels = ["007", "NA", 'a,"b"/c', "=1+1", "ü\nx"]
    table = pd.DataFrame({"school": labels, "effect": range(5), "standard_error": 1})
    table.to_csv(cenote.folder / "data.csv", index=False)
    cenote.fit(SCHOOLS[0], "data.csv")
    assert sorted(group(cenote, "posterior")["school"].values) == sorted(labels)
    predicted = json.loads(cenote("predict", "fit.nc", "data.csv", "--format", "json").stdout)
    assert [row["school"] for row in predicted] == labels


def test_a_stored_fit_of_format_1_still_opens(cenote):
    shutil.copy(ROOT / "tests/formats/1.nc", cenote.folder / "fit.nc")
    summary = cenote.table("summary", "fit.nc").set_index("parameter")
    assert summary["mean"]["b"] == pytest.approx(float(group(cenote, "posterior")["b"].mean()))
    predicted = cenote.predict("workload,quiet,checksum,denoise,audio\ncctv,1,1,0,loud")
    assert predicted["mean"][0] == pytest.approx(13, abs=1)
    broken = cenote.write(
        "new.csv", "workload,logging,quiet,checksum,denoise,audio\ncctv,1,1,1,0,raw"
    )
    assert "exactly one was on" in cenote("predict", "fit.nc", broken).stderr


def test_a_file_that_is_no_fit_is_refused(cenote):
    cenote.fit(*SCHOOLS, "--draws", 50)
    whole = (cenote.folder / "fit.nc").read_bytes()
    (cenote.folder / "cut.nc").write_bytes(whole[: len(whole) // 2])
    assert "is not a fit, or is damaged" in cenote.error("summary", "cut.nc")
    assert "is not a fit" in cenote.error("summary", SCHOOLS[1])
    assert "No such file" in cenote.error("summary", "absent.nc")
    xr.Dataset({"a": 1}).to_netcdf(cenote.folder / "other.nc", engine="h5netcdf")
    assert "not a fit that Cenote wrote" in cenote.error("summary", "other.nc")
    for attribute, text, message in [
        ("cenote_format", "3", "a newer Cenote"),
        ("cenote_format", "2", "is damaged"),
        ("cenote_metadata", "{}", "damaged or was changed"),
        ("cenote_source", "factor other\na ~ normal(0, 1)", "damaged or was changed"),
    ]:
        (cenote.folder / "changed.nc").write_bytes(whole)
        with h5py.File(cenote.folder / "changed.nc", "r+") as file:
            file.attrs[attribute] = text
        assert message in cenote.error("summary", "changed.nc")


@pytest.mark.parametrize(
    ("name", "dimension"),
    [("posterior", "setting"), ("constant_data", "option"), ("observed_data", "row")],
)
def test_a_fit_that_is_saved_again_in_another_order_is_refused(cenote, name, dimension):
    summary = cenote.fit("no_pooling", *ENCODER, "--draws", 50)
    fit = xr.load_datatree(cenote.folder / "fit.nc", engine="h5netcdf")
    fit.to_netcdf(cenote.folder / "same.nc", engine="h5netcdf")
    assert cenote.table("summary", "same.nc").set_index("parameter").equals(summary)
    fit[name] = fit[name].to_dataset().isel({dimension: slice(None, None, -1)})
    fit.to_netcdf(cenote.folder / "reversed.nc", engine="h5netcdf")
    assert f"the order of '{dimension}' does not" in cenote.error("summary", "reversed.nc")


def test_a_fit_that_is_packed_is_refused(cenote):
    cenote.fit(*SCHOOLS, "--draws", 50)
    packing = {"/posterior": {"mu": {"dtype": "i4", "scale_factor": 1e-4, "_FillValue": -1}}}
    fit = xr.load_datatree(cenote.folder / "fit.nc", engine="h5netcdf")
    fit.to_netcdf(cenote.folder / "packed.nc", engine="h5netcdf", encoding=packing)
    assert "'mu' was saved again with a scale_factor" in cenote.error("summary", "packed.nc")


def test_a_fit_whose_attributes_cannot_be_read_is_called_damaged(cenote):
    cenote.fit(*SCHOOLS, "--draws", 50)
    content = bytearray((cenote.folder / "fit.nc").read_bytes())
    heap = content.index(b"GCOL")  # the signature of HDF5's heap, which holds their texts
    content[heap : heap + 4] = b"????"
    (cenote.folder / "fit.nc").write_bytes(content)
    assert "is damaged" in cenote.error("summary", "fit.nc")
