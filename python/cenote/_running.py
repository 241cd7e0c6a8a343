"""Waiting for the library, with progress and Ctrl-C."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from cenote._core import Monitor

Result = TypeVar("Result")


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
