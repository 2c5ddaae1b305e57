"""hmmlearn's own tests of its public behaviour, run from its installed package against markovia."""

import os
import re
import subprocess
import sys
from pathlib import Path

import hmmlearn
import markovia

HERE = Path(__file__).resolve().parent
LISTED = (HERE.parent / "cases" / "hmmlearn_public_tests.txt").read_text().split()

# docs/hmmlearn.md explains each.
DIFFERENCES = {
    "test_gmm_hmm_new.py::TestGMMHMM_MultiSequence::test_chunked[diag]",
    "test_gaussian_hmm.py::TestGaussianHMMWithSphericalCovars::test_underflow_from_scaling[scaling]",
    "test_variational_categorical.py::TestVariationalCategorical::test_fit_and_compare_with_em[log]",
    "test_variational_categorical.py::TestVariationalCategorical::test_fit_and_compare_with_em[scaling]",
}


def test_only_the_documented_differences_fail():
    paths = os.pathsep.join([str(Path(markovia.__file__).parents[1]), str(HERE)])
    options = [
        "-c",
        os.devnull,
        "--rootdir",
        ".",
        "-p",
        "redirect_hmmlearn",
        "-p",
        "no:cacheprovider",
        "-rpfE",
        "--tb=short",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *LISTED],
        cwd=Path(hmmlearn.__file__).parent / "tests",
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    passed = set(re.findall(r"^PASSED (\S+)", done.stdout, re.MULTILINE))
    assert "hmmlearn.hmm is markovia.hmm" in done.stdout
    assert set(LISTED) - passed <= DIFFERENCES, done.stdout[-5000:]
