"""Files that are ours for a while."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path


class Scratch:
    """The place of a file, for as long as this lives."""

    def __init__(self) -> None:
        self.file = Path(tempfile.mkdtemp(prefix="cenote-")) / "fit.nc"
        weakref.finalize(self, _remove, self.file.parent, os.getpid())


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's file
        shutil.rmtree(folder, ignore_errors=True)
