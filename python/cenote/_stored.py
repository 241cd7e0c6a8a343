"""Opening what was saved."""

import os
import shutil
from pathlib import Path

import cenote._core as core
from cenote._files import Scratch
from cenote._fit import Fit
from cenote._spectra import Spectrum


def load(path: str | os.PathLike[str]) -> Fit:
    """Opens a copy of a fit's file, so that the file may be replaced meanwhile."""
    core.Fit(path)  # refuses what is no fit, by its own name
    scratch = Scratch()
    shutil.copyfile(path, scratch.file)
    return Fit(scratch)


def load_spectrum(path: str | os.PathLike[str]) -> Spectrum:
    core.Predictor.read(path)  # likewise
    return Spectrum(Path(path).read_text(encoding="utf-8"))
