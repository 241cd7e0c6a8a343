"""Hierarchical Bayesian models, compiled to machine code. docs/python.md is the manual."""

from cenote._core import Error
from cenote._core import version as __version__
from cenote._tables import CenoteWarning, Table
from cenote.fit import Fit, compare
from cenote.model import BoundModel, Model, models
from cenote.spectra import Spectrum, fourier, measure
from cenote.stored import load, load_spectrum
from cenote.studies import evaluate, sensitivity

__all__ = [
    "BoundModel",
    "CenoteWarning",
    "Error",
    "Fit",
    "Model",
    "Spectrum",
    "Table",
    "__version__",
    "compare",
    "evaluate",
    "fourier",
    "load",
    "load_spectrum",
    "measure",
    "models",
    "sensitivity",
]
