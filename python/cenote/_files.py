"""Files that are ours for a while, and files that are written whole."""

import contextlib
import os
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path


class Scratch:
    """The place of a file, for as long as this lives."""

    def __init__(self) -> None:
        self.file = Path(tempfile.mkdtemp(prefix="cenote-")) / "fit.nc"
        weakref.finalize(self, _remove, self.file.parent, os.getpid())


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's file
        shutil.rmtree(folder, ignore_errors=True)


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
