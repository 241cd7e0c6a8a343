"""Score scikit-learn's random forest on the rows that `cenote evaluate --save-splits` wrote.

It prints evaluate's table. A forest predicts a point, so its pmape is its mape.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestRegressor

NO_POOLING, COMPLETE_POOLING = "forest_no_pooling", "forest_complete_pooling"


def forest(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> pd.Series:
    fitted = RandomForestRegressor(random_state=1).fit(train, y)
    return pd.Series(fitted.predict(test), index=test.index)


def predictions(
    train: pd.DataFrame, test: pd.DataFrame, response: str, setting: str
) -> dict[str, pd.Series]:
    """As in HyPerf's models, the pooled forest learns a response standardised in each setting."""
    options = train.columns.drop([response, setting])
    y = train.groupby(setting)[response]
    centre, scale = y.mean(), y.std(ddof=0).replace(0, 1)
    standard = (train[response] - train[setting].map(centre)) / train[setting].map(scale)
    pooled = forest(train[options], standard, test[options])
    own_rows = dict(list(train.groupby(setting)))
    apart = [
        forest(own_rows[label][options], own_rows[label][response], rows[options])
        for label, rows in test.groupby(setting)
    ]
    return {
        NO_POOLING: pd.concat(apart),
        COMPLETE_POOLING: test[setting].map(centre) + test[setting].map(scale) * pooled,
    }


def score(
    table: pd.DataFrame,
    splits: pd.DataFrame,
    response: str,
    setting: str,
    test_table: pd.DataFrame | None = None,
) -> pd.DataFrame:
    errors = []
    for _, split in splits.groupby("repetition"):
        own_test = table.iloc[split.row[split.role == "test"] - 1]
        test = own_test if test_table is None else test_table
        test = test[test[response] != 0]
        for alpha, train in split[split.role == "train"].groupby("alpha"):
            rows = table.iloc[train.row - 1]
            for model, predicted in predictions(rows, test, response, setting).items():
                relative = (predicted - test[response]).abs() / test[response].abs()
                errors.append({"model": model, "alpha": alpha, "error": 100 * relative.mean()})
    by_cell = pd.DataFrame(errors).groupby(["model", "alpha"], as_index=False).error
    return by_cell.agg(pmape="mean", pmape_se="sem", mape="mean").assign(coverage90=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="evaluate's table; its other columns are options")
    parser.add_argument("splits", type=Path, help="what --save-splits wrote")
    parser.add_argument("--response", default="time", help="its column (time)")
    parser.add_argument("--setting", default="workload", help="its column (workload)")
    parser.add_argument("--test", type=Path, help="the file that evaluate had as --test")
    parser.add_argument("--ignore", default="", help="columns that are no options, with commas")
    arguments = parser.parse_args()
    table, splits = pd.read_csv(arguments.data), pd.read_csv(arguments.splits)
    ignored = [name for name in arguments.ignore.split(",") if name]
    for column in (arguments.response, arguments.setting, *ignored):
        if column not in table:
            parser.error(f"{arguments.data} has no column {column}; see --response and --setting")
    if arguments.test is None and not (splits.role == "test").any():
        parser.error(f"{arguments.splits} has no test rows; name them with --test FILE")
    test = pd.read_csv(arguments.test) if arguments.test else None
    table = table.drop(columns=ignored)
    options = table.columns.drop([arguments.response, arguments.setting])
    print("Options:", ", ".join(options), file=sys.stderr)
    scores = score(table, splits, arguments.response, arguments.setting, test)
    scores.to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
