"""Exact, fast hidden Markov models.

`markovia.HMM` is the general model of discrete states, and `markovia.StateSpace` that of continuous ones.
`markovia.hmm`, `vhmm` and `base` stand in for hmmlearn's modules.
"""

from . import base, hmm, stats, utils, vhmm
from ._core import VERSION, instruction_set
from ._engine import Report
from ._functions import Step
from ._load import load
from ._statistics import Statistics
from ._stream import Stream
from .continuous import StateSpace
from .errors import DataError, FitWarning, ImpossibleError, ModelError, ParticleWarning
from .general import HMM, Prior
from .results import Belief, Forecast, Parameter, Path, Paths, Projection, Sample

__version__ = VERSION

__all__ = [
    "HMM",
    "Belief",
    "DataError",
    "FitWarning",
    "Forecast",
    "ImpossibleError",
    "ModelError",
    "Parameter",
    "ParticleWarning",
    "Path",
    "Paths",
    "Prior",
    "Projection",
    "Report",
    "Sample",
    "StateSpace",
    "Statistics",
    "Step",
    "Stream",
    "base",
    "hmm",
    "instruction_set",
    "load",
    "stats",
    "utils",
    "vhmm",
]
