"""What a fit keeps of a table's names and units, and the names of derived columns."""

import itertools

import pytest
from conftest import ROOT

import cenote as package

FAULTS = ROOT / "tests/faults/colon_labels"
BLOCK = """columns x[option]
data y
b[option] ~ normal(0, 100)
y ~ normal(sum(option, b[option] * x[option]), 0.01)"""
DERIVED = """columns x[option]
columns z[term] = {}
data y
b[term] ~ normal(0, 100)
y ~ normal(sum(term, b[term] * z[term]), 0.01)"""


def test_a_fit_of_0_1_0_with_two_levels_of_one_label(cenote):
    (cenote.folder / "fit.nc").write_bytes((FAULTS / "0.1.0.nc").read_bytes())
    means = cenote.table("summary", "fit.nc").set_index("parameter")["mean"]
    assert means.to_dict() == pytest.approx({"m[eu:(west:a)]": 9, "m[(eu:west):a]": 0}, abs=0.05)
    predicted = cenote.predict("site,host\neu:west,a\neu,west:a")["mean"]
    assert list(predicted) == pytest.approx([0, 9], abs=0.1)


def test_an_indicator_beside_a_column_of_its_name(cenote):
    table = "a,a=b,y\na,0,0\nb,0,1\na,1,10\nb,1,11\nc,0,100"
    means = cenote.fit_text(BLOCK, table)["mean"]
    assert means.to_dict() == pytest.approx({"b[a=(b)]": 1, "b[a=c]": 100, "b[a=b]": 10}, abs=0.01)
    assert list(cenote.predict("a,a=b\nb,0\na,1")["mean"]) == pytest.approx([1, 10], abs=0.01)
    assert "no column 'a=b'" in cenote.error("predict", "fit.nc", cenote.write("new.csv", "a\nb"))
    rows = cenote.write("rows.csv", "a,a=b\na,1")
    ratio = cenote.table("contrast", "fit.nc", rows, "--from", "a=a", "--to", "a=b")["ratio"]
    assert ratio[0] == pytest.approx(1.1, abs=0.01)


def test_two_text_columns_with_one_indicator(cenote):
    means = cenote.fit_text(BLOCK, "a,a=b,y\na,a,0\nb=c,a,1\na,c,10")["mean"]
    assert means.to_dict() == pytest.approx({"b[a=b=c]": 1, "b[a=b=(c)]": 10}, abs=0.01)
    assert list(cenote.predict("a,a=b\nb=c,a\na,c")["mean"]) == pytest.approx([1, 10], abs=0.01)


def test_pairs_of_columns_with_colons(cenote):
    rows = itertools.product([-1, 1], repeat=4)
    table = "a,a:b,b:c,c,y\n" + "".join(
        f"{p},{q},{r},{s},{p * r + 5 * q * s}\n" for p, q, r, s in rows
    )
    means = cenote.fit_text(DERIVED.format("pairs(x)"), table)["mean"]
    assert means[means > 0.1].to_dict() == pytest.approx(
        {"b[a:(b:c)]": 1, "b[(a:b):c]": 5}, abs=0.01
    )
    assert "b[a:a:b]" in means


@pytest.mark.parametrize("terms", ["2", '"(a):(b)", "(a:b)"', '"(a):(b)", "a:b"'])
def test_a_parity_beside_a_column_of_its_name(cenote, terms):
    rows = itertools.product([0, 1], repeat=3)
    table = "a,b,a:b,y\n" + "".join(
        f"{p},{q},{r},{(-1) ** (p + q) + 5 * (-1) ** r}\n" for p, q, r in rows
    )
    means = cenote.fit_text(DERIVED.format(f"parities(x, {terms})"), table)["mean"]
    assert means[means > 0.1].to_dict() == pytest.approx({"b[(a):(b)]": 1, "b[(a:b)]": 5}, abs=0.01)
    assert {"(a):(b)", "(a:b)"} <= set(
        cenote.table("fourier", "data.csv", "--target", "y").iloc[:, 0]
    )


def test_new_rows_are_read_in_the_fits_unit(cenote):
    cenote.fit_text(BLOCK, "wait,y\n500 ms,1\n1 min,120", "--numeric", "wait")
    assert list(cenote.predict("wait\n2500 ms\n0.5 min")["mean"]) == pytest.approx(
        [5, 60], abs=0.01
    )
    gaps = cenote.write("new.csv", "wait\n2 s\nNA")
    assert len(cenote.table("predict", "fit.nc", gaps, "--drop-missing")) == 1
    said = cenote("predict", "fit.nc", cenote.write("new.csv", "wait\n30")).stderr
    assert "'30' has no unit" in said
    assert "the fit's cells were in seconds" in cenote.error(
        "predict", "fit.nc", cenote.write("new.csv", "wait\n3 MB")
    )


def test_a_test_table_has_the_units_of_the_training_one(cenote):
    faults = ROOT / "tests/faults/typed_tables"
    words = faults / "none.csv", "--test", faults / "units.csv", "--ignore", "level"
    message = cenote.error("evaluate", "no_pooling", *words, "--bind", "y=time,setting=workload")
    assert "'1187.5 ms' has a unit, but the fit's numbers had none" in message


@pytest.mark.parametrize("name", ["base.pool", "top.pool"])
def test_a_program_that_is_not_utf8_gets_a_note(cenote, name):
    (cenote.folder / "base.pool").write_bytes("# durée\na ~ normal(0, 1)".encode("cp1252"))
    cenote.write("top.pool", 'use "base.pool"\nb ~ normal(a, 1)')
    note = "base.pool is not UTF-8, so it is read as Windows-1252"
    assert note in cenote("check", name).stderr
    with pytest.warns(package.CenoteNote, match=note):
        package.Model(cenote.folder / name)
    assert note in cenote.error("check", name, "--prior", "a ~ nrml(0, 1)")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_comment_ends_with_its_line_however_lines_end(cenote, end):
    lines = ["a ~ normal(0, 1)  # first", "b ~ normal(a, 1)", "c ~ normal(b, 1)"]
    cenote.write("m.pool", end.join(lines))
    assert list(cenote.table("check", "m.pool").name) == ["a", "b", "c"]
    cenote.write("m.pool", end.join([*lines, "d ~ nrml(0, 1)"]))
    assert "m.pool:4:5" in cenote.error("check", "m.pool")
