"""Files that are ours for a while, and files that are written whole."""

import contextlib
import os
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

from cenote._core import Error


class Scratch:
    """The place of a file, for as long as this lives."""

    def __init__(self) -> None:
        self.file = Path(tempfile.mkdtemp(prefix="cenote-")) / "fit.nc"
        weakref.finalize(self, _remove, self.file.parent, os.getpid())


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's file
        shutil.rmtree(folder, ignore_errors=True)


def spare_inputs(output: str | os.PathLike[str], inputs: Sequence[Path], what: str) -> None:
    if os.path.exists(output) and any(it.exists() and it.samefile(output) for it in inputs):
        raise Error(f"error: the {what} would replace its own input, {os.fspath(output)!r}")


def replace(path: str | os.PathLike[str], write: Callable[[Path], object]) -> None:
    """Whole or not at all, and with the permissions that it had."""
    target = Path(path).resolve()
    pending = target.with_name(f".cenote-{secrets.token_hex(8)}.tmp")
    try:
        write(pending)
        with contextlib.suppress(OSError):  # there may be no earlier file, or no permissions
            shutil.copymode(target, pending)
        pending.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        pending.unlink(missing_ok=True)
