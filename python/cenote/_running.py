"""The sampler's options, and waiting for it with progress and Ctrl-C."""

import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypedDict, TypeVar

from cenote._core import BindOptions, Error, FitOptions, Monitor, rewrite_names

Result = TypeVar("Result")
_OF_A_TABLE = ("join", "on", "drop_missing", "fill_missing", "categorical", "separator", "decimal")
Bindings = Mapping[str, str | Sequence[str]]


class Sampling(TypedDict, total=False):
    """The flags of `cenote fit` that say how to sample."""

    chains: int
    draws: int
    warmup: int
    target_accept: float
    max_depth: int
    threads: int
    seed: int


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def bind_options(bind: Bindings | None, ignore: str | Sequence[str]) -> BindOptions:
    columns = {name: "+".join(listed(column)) for name, column in (bind or {}).items()}
    return BindOptions(columns, listed(ignore))


def fit_options(
    sampling: Mapping[str, Any],
    no_rewrite: str | Sequence[str] = (),
    defaults: Callable[[], FitOptions] = FitOptions,
    **more: Any,
) -> FitOptions:
    options, disabled = defaults(), set(listed(no_rewrite))
    for name, value in sampling.items():
        if name not in Sampling.__annotations__:
            advice = "; it belongs to cenote.Table" if name in _OF_A_TABLE else ""
            raise TypeError(f"there is no argument {name!r}{advice}")
        if value is None:
            continue
        is_sound = 0 < value < 1 if name == "target_accept" else value >= 0 and value == int(value)
        if not is_sound or (name == "max_depth" and value > 30):
            raise Error(f"error: {name} cannot be {value!r}")
        target = options.sampler if hasattr(options.sampler, name) else options
        setattr(target, name, value if name == "target_accept" else int(value))
    if unknown := disabled - {"all", *rewrite_names()}:
        raise Error(f"error: there is no rewrite {unknown.pop()!r}; choose from {rewrite_names()}")
    options.no_rewrite = set(rewrite_names()) if "all" in disabled else disabled
    for name, value in more.items():
        setattr(options, name, value)
    return options


class ProgressLine:
    """Shown in a terminal or a notebook, unless the caller says, and erased at the end."""

    def __init__(self, label: str, is_shown: bool | None) -> None:
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._label, self._is_shown = label, is_watched if is_shown is None else is_shown
        self._line = ""

    def show(self, done: int, planned: int) -> None:
        if self._is_shown and planned:
            self._line = f"{self._label} [{'#' * (24 * done // planned):24}] {done}/{planned}"
            print(f"\r{self._line}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            print(f"\r{' ' * len(self._line)}\r", end="", file=sys.stderr, flush=True)


def run(work: Callable[[Monitor], Result], label: str, progress: bool | None) -> Result:
    """Only the main thread hears Ctrl-C, so it waits here while another works."""
    monitor = Monitor()
    with ProgressLine(label, progress) as line, ThreadPoolExecutor(1) as pool:
        future = pool.submit(monitor.watch, work)
        try:
            while wait([future], timeout=0.1).not_done:
                line.show(*monitor.progress)
        finally:
            monitor.cancel()
    return future.result()


def interruptibly(work: Callable[..., Result], *arguments: object) -> Result:
    return run(lambda _: work(*arguments), "", progress=False)
