"""Fits, and all that can be asked of one."""

import html
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, get_args

import pandas as pd

import cenote._core as core
from cenote._arguments import DEFAULT, as_text, checked, listed, seed_of
from cenote._files import Scratch
from cenote._running import interruptibly
from cenote._space import Space
from cenote._tables import Data, Table, as_table, frame_of, spelt, values_of, warn

_MOST_CHECKED_VALUES = 20_000_000  # 160 MB for each group over the rows

Estimator = Literal["normal-scores", "hyperf"]
Shown = Literal["options", "interactions", "curves"]


def _name(name: object) -> str:
    return "" if name is None else spelt(name)


def _candidates(given: "Data | Space") -> tuple[Table | None, core.Table | core.Space]:
    if isinstance(given, Space):
        return None, given._core
    rows = as_table(given)
    return rows, rows._core


def _cores(fits: "Fit | Sequence[Fit]") -> list[Any]:
    given = [fits] if isinstance(fits, Fit) else fits
    if not isinstance(given, Sequence) or not all(isinstance(it, Fit) for it in given):
        raise core.Error(f"error: a fit or a list of fits is needed, not {fits!r}")
    return [fit._core for fit in given]


class Fit:
    """A posterior with its model and data. Each method returns the table of its command."""

    def __init__(
        self, scratch: Scratch, summary: pd.DataFrame | None = None, inputs: Sequence[str] = ()
    ) -> None:
        self._scratch, self._summary = scratch, summary
        self._inputs = list(inputs)  # the tables' files, which an export must not replace
        self._core = core.Fit(scratch.file)
        self.chains: int = self._core.shape[0]
        self.draws: int = self._core.shape[1]
        self.seed: int = self._core.seed
        self.source: str = self._core.source
        self.is_partial: bool = self._core.is_partial
        """Whether its run was interrupted."""
        self.is_approximate: bool = self._core.is_approximate
        """Whether it is by variational inference."""
        warn(self._core.warnings if summary is None else [])

    def summary(self) -> pd.DataFrame:
        """A row for each element, indexed by its name."""
        if self._summary is None:
            self._summary = frame_of(interruptibly(self._core.summary))
        return self._summary.set_index("parameter")

    def predict(self, data: Data, *, noise: bool = True, seed: int | None = None) -> pd.DataFrame:
        rows, seed = as_table(data), None if seed is None else seed_of(seed)
        return frame_of(interruptibly(self._core.predict, rows._core, bool(noise), seed), rows)

    def simulate(
        self,
        data: "Data | None" = None,
        *,
        draws: int = DEFAULT["simulated_draws"],
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Posterior predictive tables, of the fit's own rows unless others are given."""
        rows, draws, seed = as_table(data), checked("simulated_draws", draws), seed_of(seed)
        return frame_of(
            interruptibly(self._core.simulate, None if data is None else rows._core, draws, seed),
            rows,
        )

    def influences(
        self,
        effect: str | None = None,
        *,
        kld: Estimator = DEFAULT["kld"],
        informative: float = DEFAULT["informative"],
        outlier: float = DEFAULT["outlier"],
        show: Shown = "options",
    ) -> pd.DataFrame:
        """Of each option; or the strongest interactions, or the numeric options' curves."""
        if show not in get_args(Shown):
            choices = ", ".join(map(repr, get_args(Shown)))
            raise core.Error(f"error: show is one of {choices}, not {show!r}")
        limits = checked("informative", informative), checked("outlier", outlier)
        return frame_of(interruptibly(self._core.influences, effect or "", str(kld), *limits, show))

    def coverage(
        self,
        effect: str | None = None,
        *,
        kld: Estimator = DEFAULT["kld"],
        covered: float = DEFAULT["covered"],
        least_gain: float = DEFAULT["least_gain"],
        candidate: str | None = None,
    ) -> pd.DataFrame:
        return frame_of(
            interruptibly(
                self._core.coverage,
                effect or "",
                str(kld),
                checked("covered", covered),
                checked("least_gain", least_gain),
                _name(candidate),
            )
        )

    def contrast(
        self,
        data: Data,
        before: Mapping[str, object],
        after: Mapping[str, object],
        *,
        threshold: float | str = DEFAULT["contrast_threshold"],
        by: str | None = None,
    ) -> pd.DataFrame:
        """A `threshold` of 0.02, or "2%", asks for a rise of over 2%."""
        cells = [
            {str(name): spelt(cell) for name, cell in side.items()} for side in (before, after)
        ]
        rows, by, rise = as_table(data), _name(by), core.read_threshold(as_text(threshold))
        frame = frame_of(interruptibly(self._core.contrast, rows._core, *cells, rise, by))
        if by:
            frame[frame.columns[0]] = values_of(list(frame.iloc[:, 0]), by, rows).array
        return frame

    def best(
        self,
        candidates: "Data | Space",
        *,
        minimize: bool | None = None,
        maximize: bool | None = None,
        n: int = DEFAULT["leaders"],
        by: str | None = None,
        subject_to: str | Sequence[str] = (),
        others: "Fit | Sequence[Fit]" = (),
    ) -> pd.DataFrame:
        """`attrs["measured"]` has the best of the fit's own rows, as a list of dicts."""
        if (minimize is None and maximize is None) or minimize == maximize:
            raise core.Error("error: best needs either minimize=True or maximize=True")
        rows, source = _candidates(candidates)
        leaders, measured = interruptibly(
            self._core.best,
            source,
            not maximize if minimize is None else bool(minimize),
            checked("leaders", n),
            _name(by),
            listed(subject_to),
            _cores(others),
        )
        frame = frame_of(leaders, rows)
        frame.attrs["measured"] = frame_of(measured).to_dict("records")
        return frame

    def suggest(
        self, candidates: "Data | Space", *, n: int = DEFAULT["suggestions"]
    ) -> pd.DataFrame:
        rows, source = _candidates(candidates)
        return frame_of(interruptibly(self._core.suggest, source, checked("suggestions", n)), rows)

    def sensitivity(
        self,
        priors: str | Sequence[str] = (),
        *,
        threshold: float = DEFAULT["sensitivity_threshold"],
    ) -> pd.DataFrame:
        return frame_of(
            interruptibly(
                self._core.sensitivity, listed(priors), checked("sensitivity_threshold", threshold)
            )
        )

    def report(
        self, path: str | os.PathLike[str] = DEFAULT["report"], *, effect: str | None = None
    ) -> None:
        interruptibly(self._core.report, path, effect or "")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fit as a netCDF file, which `cenote.load` opens."""
        core.save_fit(self._scratch.file, path)

    def export(self, path: str | os.PathLike[str], format: Literal["csv", "stan"] = "csv") -> None:
        """Tidy CSV to a file, or Stan's CSV to a folder."""
        if format not in core.export_formats:
            choices = " or ".join(map(repr, core.export_formats))
            raise core.Error(f"error: format is {choices}, not {format!r}")
        if format == "stan":
            self._core.export_stan(path, self._inputs)
        else:
            self._core.export_csv(path, self._inputs)

    def to_arviz(self, *, checks: bool | None = None) -> Any:
        """All in memory, so that it outlives the fit.

        `checks` adds the groups by which ArviZ checks a model. By default, they are added as far as
        they can be, unless the fit is large.
        """
        import arviz

        copy = Scratch()
        shutil.copyfile(self._scratch.file, copy.file)
        is_small = self._core.rows() * self.chains * self.draws <= _MOST_CHECKED_VALUES
        if checks or (checks is None and is_small):
            lacking = interruptibly(self._core.add_checks, copy.file)
            warn(lacking if checks else [])
        warn(self._core.warnings_for_arviz())
        opened = arviz.from_netcdf(copy.file)
        for group in opened.children if hasattr(opened, "children") else opened.groups():
            opened[group].load()
        return opened

    def __reduce__(self) -> tuple[Callable[[bytes], "Fit"], tuple[bytes]]:
        return _from_bytes, (self._scratch.file.read_bytes(),)

    def __repr__(self) -> str:
        kind = "an approximation in" if self.is_approximate else f"{self.chains} chains of"
        return f"<Fit: {kind} {self.draws} draws, with seed {self.seed}>"

    def _repr_html_(self) -> str:
        summary = self.summary()
        lines = [repr(self)[1:-1], *summary.attrs["notes"]]
        table = summary.to_html(max_rows=20, float_format="{:.4g}".format)
        return "".join(f"<p>{html.escape(line)}</p>" for line in lines) + str(table)


def _from_bytes(content: bytes) -> Fit:
    scratch = Scratch()
    scratch.file.write_bytes(content)
    return Fit(scratch)


def compare(fits: Mapping[str, Fit], *, pointwise: bool = False) -> pd.DataFrame:
    """Ranks fits of the same rows by leave-one-out cross-validation."""
    if (
        not isinstance(fits, Mapping)
        or not fits
        or not all(isinstance(it, Fit) for it in fits.values())
    ):
        raise core.Error("error: compare takes a dict of names and fits")
    return frame_of(
        interruptibly(
            core.compare, [(str(name), fit._core) for name, fit in fits.items()], bool(pointwise)
        )
    )


def pareto(
    data: "Data | Space",
    fits: Fit | Sequence[Fit] = (),
    *,
    minimize: str | Sequence[str] = (),
    maximize: str | Sequence[str] = (),
    by: str | None = None,
    plot: str | os.PathLike[str] = "",
) -> pd.DataFrame:
    """The front of two outcomes: of measurements, or of what `fits` expect of the candidates."""
    rows, source = _candidates(data)
    if rows is None and not fits:
        raise core.Error("error: the front of a space needs fits of its outcomes")
    table, space = (None, source) if rows is None else (source, None)
    goals = listed(minimize), listed(maximize)
    front = interruptibly(
        core.pareto, _cores(fits), table, space, *goals, _name(by), os.fspath(plot)
    )
    return frame_of(front, rows)
