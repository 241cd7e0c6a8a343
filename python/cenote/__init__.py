"""Hierarchical Bayesian models, compiled to machine code. docs/python.md is the manual."""

from cenote._core import Error
from cenote._core import version as __version__
from cenote._fit import Fit, compare, pareto
from cenote._model import BoundModel, Model, formula, models
from cenote._regressions import Changes, Gate, changes, gate
from cenote._space import Space
from cenote._spectra import Spectrum, fourier, measure
from cenote._stored import load, load_spectrum
from cenote._studies import evaluate, sensitivity
from cenote._tables import CenoteNote, CenoteWarning, Table

__all__ = [
    "BoundModel",
    "CenoteNote",
    "CenoteWarning",
    "Changes",
    "Error",
    "Fit",
    "Gate",
    "Model",
    "Space",
    "Spectrum",
    "Table",
    "__version__",
    "changes",
    "compare",
    "evaluate",
    "formula",
    "fourier",
    "gate",
    "load",
    "load_spectrum",
    "measure",
    "models",
    "pareto",
    "sensitivity",
]
