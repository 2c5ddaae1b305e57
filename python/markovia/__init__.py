"""Exact, fast hidden Markov models.

`markovia.HMM` is the general model. `markovia.hmm`, `vhmm` and `base` stand in for hmmlearn's modules.
"""

from . import base, hmm, stats, utils, vhmm
from ._core import VERSION, instruction_set
from ._engine import Report
from ._statistics import Statistics
from ._stream import Stream
from .errors import DataError, FitWarning, ImpossibleError, ModelError
from .general import HMM, Prior, load
from .results import Forecast, Parameter, Path, Paths, Sample

__version__ = VERSION

__all__ = [
    "HMM",
    "DataError",
    "FitWarning",
    "Forecast",
    "ImpossibleError",
    "ModelError",
    "Parameter",
    "Path",
    "Paths",
    "Prior",
    "Report",
    "Sample",
    "Statistics",
    "Stream",
    "base",
    "hmm",
    "instruction_set",
    "load",
    "stats",
    "utils",
    "vhmm",
]
