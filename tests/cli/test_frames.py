"""Frames of every kind. ./dev oldest runs these with the oldest pandas and NumPy too."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import EXAMPLES

import cenote

MEAN = cenote.Model("data y\nmu ~ normal(0, 100)\ny ~ normal(mu, 0.01)")
Y = [0.0, 0.0, 3.0]


def assert_reads_y(data):
    predicted = MEAN.fit(data, seed=1).predict(data)
    assert predicted.q50.to_numpy() == pytest.approx([1, 1, 1], abs=0.01)
    return predicted


@pytest.mark.parametrize(
    "unused",
    [
        pl.Series([[1], [2, 3], []]),
        pl.Series([[1, 2], [2, 3], [4, 5]]),
        pl.Series([{"a": 1}] * 3),
        pl.Series([2**64 - 1, 1, None], dtype=pl.UInt64),
        pl.Series([2**100, 1, None], dtype=pl.Int128),
    ],
    ids=lambda it: str(it.dtype),
)
def test_an_unused_polars_column_of_any_type(unused):
    assert_reads_y(pl.DataFrame({"y": Y, "unused": unused}))


def test_sparse_columns():
    sparse = {"y": Y, "n": [0, 0, 1], "gaps": [np.nan, 1, np.nan]}
    assert_reads_y(pd.DataFrame({name: pd.arrays.SparseArray(it) for name, it in sparse.items()}))


def test_a_file_with_an_empty_column(tmp_path):
    (tmp_path / "t.csv").write_text("y,empty\n0,\n0,\n3,\n")
    assert assert_reads_y(tmp_path / "t.csv")["empty"].isna().all()


def test_a_workbook_and_a_parquet_file_keep_their_labels(tmp_path):
    frame = pd.DataFrame({"y": Y, "label": ["007", "NA", "1.10"]})
    frame.to_excel(tmp_path / "t.XLSX", index=False, engine="openpyxl")
    frame.to_parquet(tmp_path / "t.parquet")
    for name in ("t.XLSX", "t.parquet"):
        assert list(assert_reads_y(tmp_path / name).label) == list(frame.label)


def test_a_workbook_is_read_as_a_file_is(tmp_path):
    book = tmp_path / "t.xlsx"
    pd.DataFrame({"y": Y, "n": [1.125, 2, 3]}).to_excel(book, index=False, startrow=2)
    assert list(assert_reads_y(cenote.Table(book, header_line=3)).n) == [1.125, 2, 3]
    pd.DataFrame({"y": [1, "many"], "n": 1}).to_excel(book, index=False, startrow=2)
    with pytest.raises(cenote.Error, match=r"t\.xlsx, line 5, column 'y': 'many'"):
        MEAN.fit(book)
    pd.DataFrame([[1, 2]], columns=["y", "y"]).to_excel(book, index=False)
    with pytest.raises(cenote.Error, match="'y'"):
        MEAN.fit(book)


def test_a_parquet_file_keeps_its_index(tmp_path):
    pd.DataFrame({"y": Y, "n": 1}).set_index("y").to_parquet(tmp_path / "t.parquet")
    assert_reads_y(tmp_path / "t.parquet")


def test_polars_times_keep_their_nanoseconds_and_their_zone():
    model = cenote.Model("data y\nmu ~ normal(0, 1e-5)\ny ~ normal(mu, 1e-11)")
    ticks = pl.Series([400, 1400, 2700])
    when = ticks.cast(pl.Datetime("ns", "Asia/Tokyo"))
    frame = pl.DataFrame({"y": ticks.cast(pl.Duration("ns")), "when": when})
    predicted = model.fit(frame, seed=1).predict(frame)
    assert predicted.q50.to_numpy() == pytest.approx(1.5e-6, rel=1e-4)
    assert str(predicted.when[0]) == "1970-01-01 09:00:00.000000400+09:00"


def test_a_workbook_of_several_sheets_and_a_damaged_one_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for sheet in ("first", "second"):
            pd.DataFrame({"y": Y}).to_excel(book, sheet_name=sheet)
    with pytest.raises(cenote.Error, match="'first', 'second'"):
        MEAN.fit(tmp_path / "t.xlsx")
    (tmp_path / "t.xlsx").write_text("y\n1\n")
    with pytest.raises(cenote.Error, match=r"cannot read .*t\.xlsx"):
        MEAN.fit(tmp_path / "t.xlsx")


def test_best_takes_either_direction():
    frame = pd.read_csv(EXAMPLES / "encoder/encoder.csv")
    fit = cenote.Model("partial_pooling").fit(frame, {"y": "time", "setting": "workload"}, seed=1)
    worst = fit.best(frame, maximize=True, by="workload", n=1)
    pd.testing.assert_frame_equal(worst, fit.best(frame, minimize=False, by="workload", n=1))
    assert worst.denoise.all()
    for wrong in ({}, {"minimize": True, "maximize": True}):
        with pytest.raises(cenote.Error, match="either minimize=True or maximize=True"):
            fit.best(frame, **wrong)
