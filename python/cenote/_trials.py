"""Runs the configurations of a space: by a function or by its command, here or on Dask workers."""

import inspect
import math
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cenote._core as core

Function = Callable[..., Any]
Trial = tuple[list[int], int]  # a configuration, and how many runs it gets
Result = tuple[int, list[float], str]  # a status, the outcomes and a message
OK, TIMEOUT, FAILED = range(3)

_monitors: dict[str, core.Monitor] = {}


def require_signature(space: core.Space, function: Function) -> None:
    """A function that takes other names would fail in every run."""
    try:
        inspect.signature(function).bind(**dict.fromkeys(space.names()))
    except TypeError as error:
        names = ", ".join(space.names())
        raise core.Error(f"error: the function must take {names} by name: {error}") from None


def _outcomes(space: core.Space, returned: Any, seconds: float) -> list[float]:
    """A number is the first outcome that is no wall time. A wall time is ours, unless named."""
    outcomes = space.outcomes()
    if not isinstance(returned, Mapping):
        returned = {name: returned for name, is_wall in outcomes if not is_wall}
        returned = dict(list(returned.items())[:1])
    values = {name: seconds for name, is_wall in outcomes if is_wall} | dict(returned)
    for name, _ in outcomes:
        if not hasattr(values.get(name), "__float__"):
            raise core.Error(f"error: the function returned no number for the outcome {name!r}")
    return [float(values[name]) for name, _ in outcomes]


def _call(space: core.Space, function: Function, configuration: list[int]) -> Result:
    arguments = dict(zip(space.names(), space.values(configuration), strict=True))
    start = time.perf_counter()
    try:
        returned = function(**arguments)
    except (NameError, ImportError):  # a fault of the function, and not of this configuration
        raise
    except TimeoutError as error:
        return TIMEOUT, [], repr(error)
    except Exception as error:
        return FAILED, [], repr(error)
    seconds = time.perf_counter() - start
    if seconds > space.timeout:
        return TIMEOUT, [], f"it outlasted the time limit of {space.timeout:g} s"
    outcomes = _outcomes(space, returned, seconds)
    if not all(map(math.isfinite, outcomes)):
        return FAILED, [], "it returned a number that is not finite"
    return OK, outcomes, ""


def call_function(space: core.Space, function: Function, trial: Trial) -> Iterator[Result]:
    """As a command is run: after its warm-ups, and up to the first run without outcomes."""
    configuration, runs = trial
    for _ in range(space.warmup):
        if _call(space, function, configuration)[0] != OK:
            break
    for _ in range(runs):
        yield (result := _call(space, function, configuration))
        if result[0] != OK:
            return


def _perform(trial: Trial, source: tuple[str, str, str], call: Any, name: str) -> list[Result]:
    """On a worker."""
    space = core.Space.parse(*source)
    if call is not None:
        return list(call_function(space, call, trial))
    return space.run(*trial, _monitors.setdefault(name, core.Monitor()))


def _end(name: str) -> None:
    """On a worker. Dask cannot stop a task that is running."""
    _monitors.pop(name, core.Monitor()).cancel()


def run_on(
    client: Any, source: tuple[str, str, str], function: Function | None, batch: list[Trial]
) -> Iterator[tuple[list[int], Result]]:
    from distributed import as_completed

    name = secrets.token_hex(8)
    trial_of = {
        client.submit(_perform, trial, source, function, name, key=f"cenote-run-{name}-{i}"): trial
        for i, trial in enumerate(batch)
    }
    try:
        for future in as_completed(trial_of, loop=client.loop):
            for result in future.result():
                yield trial_of[future][0], result
    finally:
        client.cancel(list(trial_of))
        client.run(_end, name, on_error="ignore")
