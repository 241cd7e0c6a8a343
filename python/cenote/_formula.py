"""A formula that waits for its data."""

from typing import NamedTuple

import pandas as pd

import cenote._core as core
from cenote._arguments import Bindings, bind_options
from cenote._tables import Table, spellings


def _with_order(text: str, rows: Table, bind: Bindings | None) -> str:
    """A table cannot hold the order of a response's categories, so the formula says it."""
    response, _, terms = text.partition("~")
    name = response.strip().strip("`")
    for column in rows._frame_columns(str((bind or {}).get(name, name))):
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            labels = spellings(column.cat.remove_unused_categories().cat.categories)
            quoted = (f'"{it}"' if "'" in it else f"'{it}'" for it in labels)
            return f"ordered({response.strip()}, {', '.join(quoted)}) ~{terms}"
    return text


class Formula(NamedTuple):
    text: str
    family: str
    changes: tuple[list[str], ...]
    """Lists of replacements. A later one may replace a statement of an earlier."""

    def validate(self) -> None:
        core.Formula(self.text, self.family).validate()

    def to_model(self, rows: Table, bind: Bindings | None, to_simulate: bool) -> core.Model:
        first, *later = [priors for priors in self.changes if priors] or [[]]
        is_ordinal = self.family in ("ordinal", "cumulative")
        text = _with_order(self.text, rows, bind) if is_ordinal else self.text
        formula = core.Formula(text, self.family)
        model = formula.to_model(rows._core, bind_options(bind, ()), first, to_simulate)
        for priors in later:
            warnings, model = model.warnings, core.Model.of(model.source, priors)
            model.warnings = list(dict.fromkeys(warnings + model.warnings))
        return model
