"""Configuration spaces, to measure and to tune."""

import io
import json
import numbers
import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

import cenote._core as core
from cenote._arguments import DEFAULT, checked, listed
from cenote._running import ProgressLine, run
from cenote._tables import frame_of, warn
from cenote._trials import Function, Result, Trial, call_function, require_signature, run_on

File = str | os.PathLike[str]


class SpaceKeys(TypedDict, total=False):
    """Those of a space file."""

    command: str
    prepare: str
    require: str | Sequence[str]
    configurations: File
    warmup: int
    repeats: int
    timeout: float | str
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    defaults: Mapping[str, Any]
    environment: Mapping[str, Any]
    outcomes: Mapping[str, Any] | str | Sequence[str]


def _toml(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Real):
        return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{_toml(str(key))} = {_toml(it)}" for key, it in value.items()) + "}"
        )
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise core.Error(f"error: a space holds texts, numbers, lists and dicts, not {value!r}")


class Space:
    """A space file; or the same keys as arguments, where `outcomes` may be a list of names."""

    def __init__(self, path: File | None = None, **keys: Unpack[SpaceKeys]) -> None:
        if (path is None) == (not keys):
            raise core.Error("error: a space is either a file, or arguments such as `options=`")
        if path is not None:
            folder = Path(path).absolute().parent
            self._source = core.Space.text_of(path), os.fspath(path), str(folder)
        else:
            if not isinstance(outcomes := keys.get("outcomes", {}), Mapping):
                keys["outcomes"] = dict.fromkeys(listed(outcomes), "returned")
            text = "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in keys.items())
            self._source = text, "the space", os.getcwd()
        self._core = core.Space.parse(*self._source)

    def measure(
        self,
        function: Function | None = None,
        *,
        budget: int = DEFAULT["runs"],
        output: File = "",
        seed: int = 1,
        retry_failed: bool = False,
        client: Any = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """The table of runs, which `output` keeps as they end."""
        options = core.CampaignOptions(checked("budget", budget), checked("seed", seed))
        options.retries_failures = bool(retry_failed)
        with closing(core.Campaign.open(self._core, os.fspath(output), options)) as campaign:
            self._conduct(campaign, int(budget), function, client, progress)
            return self._runs_of(campaign)

    def tune(
        self,
        function: Function | None = None,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        subject_to: str | Sequence[str] = (),
        by: str | None = None,
        budget: int = DEFAULT["runs"],
        output: File = "",
        model: File = DEFAULT["surrogate"],
        batch: int | None = None,
        seed: int = 1,
        retry_failed: bool = False,
        client: Any = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """The best configurations. `attrs["runs"]` has the table of runs, as a list of dicts."""
        options = core.CampaignOptions(checked("budget", budget), checked("seed", seed))
        options.retries_failures = bool(retry_failed)
        options.set_goal(
            listed(minimize or ()), listed(maximize or ()), listed(subject_to), by or ""
        )
        options.model = os.fspath(model)
        if batch is not None:
            options.batch = checked("batch", batch)
        with closing(core.Campaign.open(self._core, os.fspath(output), options)) as campaign:
            self._conduct(campaign, int(budget), function, client, progress)
            best = frame_of(run(campaign.advise, "", progress=False))
            best.attrs["runs"] = self._runs_of(campaign).to_dict("records")
            return best

    def _conduct(
        self,
        campaign: core.Campaign,
        budget: int,
        function: Function | None,
        client: Any,
        progress: bool | None,
    ) -> None:
        warn(campaign.file_notes())
        if function is None:
            self._core.require_command()
        else:
            require_signature(self._core, function)
            if "outcomes" not in self._source[0]:
                warn(
                    ["note: the space has no outcomes, so each call is timed, whatever it returns."]
                )
        if function is None and client is None:
            run(lambda monitor: campaign.run(budget, monitor), "runs", progress)
        else:
            with ProgressLine("runs", progress) as line:
                while batch := run(campaign.next_batch, "", progress=False):
                    with closing(self._results(batch, function, client)) as results:
                        for configuration, result in results:
                            campaign.record(configuration, result)
                            line.show(campaign.done(), budget)
        warn(campaign.notes())
        campaign.require_success()

    def _results(
        self, batch: list[Trial], function: Function | None, client: Any
    ) -> Generator[tuple[list[int], Result], None, None]:
        if client is not None:
            yield from run_on(client, self._source, function, batch)
        elif function is not None:
            for trial in batch:
                for result in call_function(self._core, function, trial):
                    yield trial[0], result

    def _runs_of(self, campaign: core.Campaign) -> pd.DataFrame:
        """Only an empty cell is missing, and labels lose the apostrophe that guards a formula."""
        runs = pd.read_csv(io.StringIO(campaign.csv()), keep_default_na=False, na_values=[""])
        return runs.replace(r"^'(?='*[-+=@])", "", regex=True)
