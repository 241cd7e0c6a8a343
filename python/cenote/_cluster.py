"""Runs a study's fits on local threads, or on a Dask cluster."""

import pickle
import secrets
import threading
from collections.abc import Callable
from typing import Any

import pandas as pd

from cenote._core import Monitor, Study
from cenote._running import ProgressLine, run
from cenote._tables import frame_of

_lock = threading.Lock()
_studies: dict[str, tuple[Study, Monitor]] = {}
_MOST_STUDIES_KEPT = 4


def _perform(task: int, recipe: bytes, name: str) -> tuple[int, bytes]:
    """On a worker, which binds the data once for all its tasks."""
    with _lock:
        if name not in _studies:
            if len(_studies) == _MOST_STUDIES_KEPT:
                del _studies[next(iter(_studies))]
            _studies[name] = pickle.loads(recipe)(), Monitor()
        study, monitor = _studies[name]
    return task, study.perform(task, monitor)


def _stop(name: str) -> None:
    """On a worker. Dask cannot stop a task that is running."""
    with _lock:
        if name in _studies:
            _studies[name][1].cancel()


def _run_on(client: Any, study: Study, make: Callable[[], Study], progress: bool | None) -> None:
    from distributed import as_completed

    name, tasks = secrets.token_hex(8), study.pending()
    # As a task and not scattered, so that it outlives any worker. Each fetches it once.
    recipe = client.submit(bytes, pickle.dumps(make), key=f"cenote-study-{name}")
    futures = client.map(_perform, tasks, key=f"cenote-fit-{name}", recipe=recipe, name=name)
    try:
        with ProgressLine("fits", progress) as line:
            for done, future in enumerate(as_completed(futures, loop=client.loop)):
                study.accept(*future.result())
                line.show(done + 1, len(tasks))
    except BaseException:
        client.cancel(futures)
        client.run(_stop, name, on_error="ignore")
        raise
    finally:
        client.cancel([*futures, recipe])


def conduct(make: Callable[[], Study], client: Any, progress: bool | None) -> pd.DataFrame:
    """`make` builds the study, and can be pickled."""
    study = make()
    if client is None:
        run(study.run_here, "fits", progress)
    else:
        _run_on(client, study, make, progress)
    return frame_of(study.finish())
