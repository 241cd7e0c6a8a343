"""Elements have distinct names, whatever their labels hold, and clear names stay as they are."""

import itertools

import pytest
import xarray as xr
from conftest import ROOT

FAULTS = ROOT / "tests/faults/colon_labels"
CELLS = "factor g\nfactor h\ndata y\nm[g, h] ~ normal(0, 100)\ny ~ normal(m[g, h], 0.01)"


def test_crossed_labels_with_colons(cenote):
    means = cenote.fit(FAULTS / "m.pool", FAULTS / "d.csv")["mean"]
    expected = {"m[eu:(west:a)]": 9, "m[(eu:west):a]": 0}
    assert means.to_dict() == pytest.approx(expected, abs=0.02)
    with xr.open_dataset(cenote.folder / "fit.nc", group="posterior", engine="h5netcdf") as it:
        assert float(it["m"].sel(cell="eu:(west:a)").mean()) == pytest.approx(9, abs=0.02)
    predicted = cenote.predict("site,host\neu:west,a\neu,west:a")["mean"]
    assert list(predicted) == pytest.approx([0, 9], abs=0.02)


def test_a_new_combination_is_not_the_known_one_of_its_name(cenote):
    table = "site,host,y\neu:west,a,5\neu,b,1\nus,west:a,2"
    summary = cenote.fit(FAULTS / "m.pool", cenote.write("d.csv", table))
    assert list(summary.index) == ["m[eu:b]", "m[eu:west:a]", "m[us:west:a]"]
    assert cenote.predict("site,host\neu:west,a")["mean"][0] == pytest.approx(5, abs=0.02)
    message = cenote.error("predict", "fit.nc", cenote.write("new.csv", "site,host\neu,west:a"))
    assert "'eu:(west:a)' is not in the fit" in message


def test_commas_in_the_labels_of_two_subscripts(cenote):
    table = 'g,h,y\n"a,b",c,1\na,"b,c",2\na,c,3\n"a,b","b,c",4'
    means = cenote.fit_text(CELLS, table)["mean"]
    expected = {"m[(a,b),c]": 1, "m[a,(b,c)]": 2, "m[a,c]": 3, "m[a,b,b,c]": 4}
    assert means.to_dict() == pytest.approx(expected, abs=0.01)
    given = ",".join(f"{name}={10 * value}" for name, value in expected.items())
    simulated = cenote.table("simulate", "model.pool", "data.csv", "--given", given)
    assert list(simulated.y) == pytest.approx([10, 20, 30, 40], abs=0.1)


@pytest.mark.parametrize(
    ("mark", "source"),
    [(",", CELLS), (":", CELLS.replace("g, h]", "c]").replace("data", "factor c = g:h\ndata"))],
)
def test_labels_that_look_like_the_remedy_get_distinct_names_too(cenote, mark, source):
    labels = ["a", "a,a", "(a", "a)", "(a,a)", "a),a", "a,(a", "(a)", "a],[a", "a,a,a", "a,(a,a)"]
    pairs = list(itertools.product([it.replace(",", mark) for it in labels], repeat=2))
    table = "g;h;y\n" + "".join(f"{g};{h};{i}\n" for i, (g, h) in enumerate(pairs))
    means = cenote.fit_text(source, table, "--draws", 50)["mean"]
    assert means.index.is_unique
    assert sorted(means.round()) == list(range(len(pairs)))
