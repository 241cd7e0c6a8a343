"""A formula that waits for its data."""

from typing import NamedTuple

import cenote._core as core
from cenote._arguments import Bindings, bind_options
from cenote._tables import Table


class Formula(NamedTuple):
    text: str
    family: str
    changes: tuple[list[str], ...]
    """Lists of replacements. A later one may replace a statement of an earlier."""

    def validate(self) -> None:
        core.Formula(self.text, self.family).validate()

    def to_model(self, rows: Table, bind: Bindings | None, to_simulate: bool) -> core.Model:
        first, *later = [priors for priors in self.changes if priors] or [[]]
        formula = core.Formula(self.text, self.family)
        model = formula.to_model(rows._core, bind_options(bind, ()), first, to_simulate)
        for priors in later:
            warnings, model = model.warnings, core.Model.of(model.source, priors)
            model.warnings = list(dict.fromkeys(warnings + model.warnings))
        return model
