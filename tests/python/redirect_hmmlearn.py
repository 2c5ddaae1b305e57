"""A pytest plugin under which hmmlearn's own tests import markovia in its place."""

import sys

import hmmlearn
import markovia
import numpy as np

for name in ("base", "hmm", "stats", "utils", "vhmm"):
    module = getattr(markovia, name)
    sys.modules[f"hmmlearn.{name}"] = module
    setattr(hmmlearn, name, module)


def pytest_report_header():
    return f"hmmlearn.hmm is {hmmlearn.hmm.__name__}"


def pytest_runtest_setup():
    """Some draw data with no seed, and expect the likelihood to rise under variational Bayes, which it need not."""
    np.random.seed(1)  # noqa: NPY002
