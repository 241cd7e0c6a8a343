"""Models, and models that are compiled for a table."""

import copy
import html
import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

import cenote._core as core
from cenote._arguments import (
    DEFAULT,
    Bindings,
    Constants,
    Sampling,
    bind_options,
    checked,
    finite_values,
    fit_options,
    listed,
    seed_of,
)
from cenote._cluster import conduct
from cenote._files import Scratch
from cenote._fit import Fit
from cenote._formula import Formula
from cenote._running import run
from cenote._tables import Data, Table, as_table, frame_of, warn

Form = Literal["text", "latex", "svg", "dot", "ast", "rewrites", "ir", "gradient", "llvm", "asm"]

_NEEDS_DATA = "error: a formula reads a table, so it needs data"


def models() -> pd.DataFrame:
    """The standard models."""
    return frame_of(core.standard_models())


def _name_with(name: str, priors: Sequence[str]) -> str:
    return f"{name} with {'; '.join(priors)}" if priors else name


class Model:
    """A Pool program, from a standard model's name, a path, source text or a formula."""

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        priors: str | Sequence[str] = (),
        family: str | None = None,
    ) -> None:
        is_source = (
            isinstance(model, str)
            and ("\n" in model or "~" in model[1:] or model.startswith("use "))
            and not os.path.isfile(model)
        )
        text = os.fspath(model)
        self._formula: Formula | None = None
        if is_source and (family is not None or core.Formula.is_formula(text)):
            self._formula = Formula(text, family or "gaussian", (listed(priors),))
            self._formula.validate()
            self.name = _name_with(text, listed(priors))
            return
        if family is not None:
            raise core.Error("error: `family=` is for a formula; a program states its likelihood")
        self.name = _name_with("model" if is_source else text, listed(priors))
        self._program = (core.Model.of if is_source else core.Model.named)(text, listed(priors))
        warn(self._program.warnings)

    @property
    def _core(self) -> core.Model:
        if self._formula is not None:
            raise core.Error(
                "error: a formula becomes a program only with its data; "
                "cenote.formula(text, data) gives that"
            )
        return self._program

    def _for(
        self, data: "Data | None", bind: Bindings | None = None, *, to_simulate: bool = False
    ) -> "Model":
        """Itself; or for a formula, the program that it writes for these data."""
        if self._formula is None:
            return self
        if data is None:
            raise core.Error(_NEEDS_DATA)
        written = Model.__new__(Model)
        written.name, written._formula = self.name, None
        written._program = self._formula.to_model(as_table(data), bind, to_simulate)
        warn(written._program.warnings)
        return written

    @property
    def source(self) -> str:
        """With every `use` and replacement resolved."""
        return str(self._core.source)

    def with_priors(self, *statements: str | Sequence[str]) -> "Model":
        """A model in which these replace the statements of the same names."""
        priors = [statement for each in statements for statement in listed(each)]
        if self._formula is None:
            model = Model(self.source, priors=priors)
        else:
            model = copy.copy(self)
            model._formula = self._formula._replace(changes=(*self._formula.changes, priors))
        model.name = _name_with(self.name, priors)
        return model

    def _rows(self, data: "Data | None") -> Table:
        if self._formula is None:
            self._core.require_table(self.name, [] if data is None else ["data"])
        elif data is None:
            raise core.Error(_NEEDS_DATA)
        return as_table(data)

    def bind(
        self,
        data: "Data | None" = None,
        bind: Bindings | None = None,
        *,
        ignore: str | Sequence[str] = (),
        constants: Constants | None = None,
        no_rewrite: str | Sequence[str] = (),
        keep: str | Sequence[str] = (),
        prior_only: bool = False,
    ) -> "BoundModel":
        """Compiles the model for these data. `bind` maps its names to their columns."""
        fixed: dict[str, Any] = {
            "keep": listed(keep),
            "prior_only": bool(prior_only),
            "constants": finite_values(constants),
        }
        options = fit_options({}, no_rewrite, core.FitOptions, **fixed)
        rows = self._rows(data)
        model = self._for(rows, bind)
        compiled = core.Compiled(model._core, rows._core, bind_options(bind, ignore), options)
        again = partial(
            model.bind,
            None if data is None else rows,
            bind and dict(bind),
            ignore=ignore,
            no_rewrite=no_rewrite,
            **fixed,
        )
        return BoundModel(compiled, options, again, rows._files())

    def fit(
        self,
        data: "Data | None" = None,
        bind: Bindings | None = None,
        *,
        ignore: str | Sequence[str] = (),
        constants: Constants | None = None,
        no_rewrite: str | Sequence[str] = (),
        keep: str | Sequence[str] = (),
        prior_only: bool = False,
        log_likelihood: bool = False,
        for_arviz: bool = False,
        output: str | os.PathLike[str] | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **sampling: Unpack[Sampling],
    ) -> Fit:
        """Samples the posterior. The same seed gives the same draws as on the command line."""
        bound = self.bind(
            data,
            bind,
            ignore=ignore,
            constants=constants,
            no_rewrite=no_rewrite,
            keep=keep,
            prior_only=prior_only,
        )
        return bound.fit(
            log_likelihood=log_likelihood,
            for_arviz=for_arviz,
            output=output,
            resume=resume,
            progress=progress,
            **sampling,
        )

    def simulate(
        self,
        data: "Data | None" = None,
        bind: Bindings | None = None,
        *,
        ignore: str | Sequence[str] = (),
        constants: Constants | None = None,
        given: Constants | None = None,
        draws: int = DEFAULT["simulated_draws"],
        seed: int | None = None,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Tables from the prior, and the parameters that made them."""
        rows, draws = self._rows(data), checked("simulated_draws", draws)
        values = finite_values(constants), finite_values(given)
        tables, parameters = self._for(rows, bind, to_simulate=True)._core.simulate(
            rows._core, bind_options(bind, ignore), *values, draws, seed_of(seed)
        )
        return frame_of(tables, rows), frame_of(parameters)

    def calibrate(
        self,
        data: Data,
        bind: Bindings | None = None,
        *,
        ignore: str | Sequence[str] = (),
        constants: Constants | None = None,
        no_rewrite: str | Sequence[str] = (),
        simulations: int = DEFAULT["simulations"],
        client: Any = None,
        progress: bool | None = None,
        **sampling: Unpack[Sampling],
    ) -> pd.DataFrame:
        """Simulation-based calibration, on local threads or through a Dask `client`."""
        rows = self._rows(data)
        study = partial(
            self._for(rows, bind, to_simulate=True)._calibration,
            rows,
            bind,
            ignore,
            finite_values(constants),
            no_rewrite,
            checked("simulations", simulations),
            sampling,
        )
        return conduct(study, client, progress)

    def _calibration(
        self,
        rows: Table,
        bind: Bindings | None,
        ignore: str | Sequence[str],
        constants: Constants,
        no_rewrite: str | Sequence[str],
        simulations: int,
        sampling: Sampling,
    ) -> core.Study:
        options = fit_options(
            sampling, no_rewrite, core.FitOptions.of_calibration, constants=constants
        )
        return core.Calibration(
            self._core, rows._core, bind_options(bind, ignore), simulations, options
        )

    def explain(
        self,
        form: Form = "text",
        data: "Data | None" = None,
        bind: Bindings | None = None,
        *,
        ignore: str | Sequence[str] = (),
        no_rewrite: str | Sequence[str] = (),
    ) -> str:
        """The model in another form. From `rewrites` on, the forms depend on the data."""
        if not isinstance(form, str):
            raise TypeError("the form comes first, as in explain('rewrites', data, bind)")
        if self._formula is not None:
            rows = self._rows(data)
            model = self._for(rows, bind)
            return model.explain(form, rows, bind, ignore=ignore, no_rewrite=no_rewrite)
        if (text := self._core.source_form(form)) is not None:
            return str(text)
        if form not in core.Stage.__members__:
            raise core.Error(f"error: there is no form {form!r}")
        inputs = self._rows(data)._core, bind_options(bind, ignore), fit_options({}, no_rewrite)
        return str(self._core.stage(core.Stage[form], *inputs))

    def __reduce__(self) -> tuple[Callable[[str], "Model"], tuple[str], dict[str, Any]]:
        if self._formula is not None:
            anew = partial(Model, family=self._formula.family)
            return anew, (self._formula.text,), {"name": self.name, "_formula": self._formula}
        return Model, (self.source,), {"name": self.name}

    def __repr__(self) -> str:
        return self.source if self._formula is None else self.name

    def _repr_html_(self) -> str:
        plates = self.explain("svg") if self._formula is None else ""
        return f"<pre>{html.escape(repr(self))}</pre>{plates}"


def formula(
    formula: str,
    data: Data,
    bind: Bindings | None = None,
    *,
    family: str = "gaussian",
    priors: str | Sequence[str] = (),
) -> Model:
    """The program that a formula writes for these data. Its `source` is there to be edited."""
    return Model(formula, priors=priors, family=family)._for(data, bind)


class BoundModel:
    """What `Model.bind` returns. It can be fitted again and again with no more compiling."""

    def __init__(
        self,
        compiled: core.Compiled,
        options: core.FitOptions,
        again: Callable[[], "BoundModel"],
        inputs: Sequence[str],
    ) -> None:
        self._again, self._inputs = again, inputs
        self._core, self._options = compiled, options
        self.names = frame_of(compiled.describe())
        """The model's names, with their sizes and columns."""
        self.coordinates: dict[str, int] = dict(compiled.coordinates())
        """The parts of a position, with their sizes: what is left to sample after the rewrites."""

    def __reduce__(self) -> tuple[Callable[[], "BoundModel"], tuple[()]]:
        """Machine code is for one processor, so it is compiled again."""
        return self._again, ()

    def __repr__(self) -> str:
        return f"<BoundModel with {self.dimension} coordinates>"

    @property
    def dimension(self) -> int:
        return sum(self.coordinates.values())

    def log_density_gradient(self, position: ArrayLike) -> tuple[float, NDArray[np.float64]]:
        """At a point of unconstrained space, with the Jacobian and the constants."""
        point = np.ascontiguousarray(position, dtype=float).ravel()
        gradient = np.empty_like(point)
        return self._core.log_density_gradient(point, gradient), gradient

    def fit(
        self,
        *,
        constants: Constants | None = None,
        log_likelihood: bool = False,
        for_arviz: bool = False,
        output: str | os.PathLike[str] | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **sampling: Unpack[Sampling],
    ) -> Fit:
        """With an `output`, the fit is written there, and a run that is stopped can be resumed."""
        if resume and output is None:
            raise core.Error("error: resume needs the output of the run that was stopped")
        own = self._options
        options = fit_options(
            sampling,
            own.no_rewrite,
            resume=bool(resume),
            keep=own.keep,
            prior_only=own.prior_only,
            log_likelihood=bool(log_likelihood),
            for_arviz=bool(for_arviz),
            constants=finite_values(constants),
        )
        scratch = Scratch()
        if output is None:
            options.checkpoint_every = None
        summary = run(
            lambda it: self._core.fit(options, output or scratch.file, it), "sampling", progress
        )
        if output is not None:
            shutil.copyfile(output, scratch.file)
        return Fit(scratch, frame_of(summary), self._inputs)
