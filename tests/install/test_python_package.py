"""The package installs into a new environment, and its quick start runs outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None):
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


@pytest.fixture(scope="module", autouse=True)
def quick_builds():
    """The main build shows that every kernel compiles, and optimised."""
    with pytest.MonkeyPatch.context() as patch:
        defines = "CMAKE_C_FLAGS_RELEASE=-O0;MARKOVIA_WIDEST=baseline;MARKOVIA_COMMAND=OFF;MARKOVIA_PYTHON=ON"
        patch.setenv("SKBUILD_CMAKE_DEFINE", defines)
        patch.setenv("CC", os.environ.get("CC", "cc"))  # or Python's own would be taken
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return folder


def check_quick_start(source, folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    python = folder / "venv" / "bin" / "python"
    run(python, "-m", "pip", "install", "--quiet", source)
    quick_start = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1]
    run(python, "-I", "-W", "error", "-c", quick_start, cwd=folder)
    package = next((folder / "venv").rglob("site-packages/markovia"))
    assert {"_core.abi3.so", "_core.pyi", "py.typed"} <= {path.name for path in package.iterdir()}


def test_from_the_wheel(built, tmp_path):
    check_quick_start(next(built.glob("markovia-*-cp311-abi3-*.whl")), tmp_path)


def test_from_the_sdist(built, tmp_path):
    check_quick_start(next(built.glob("markovia-*.tar.gz")), tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_from_a_git_url(tmp_path):
    check_quick_start(f"git+{ROOT.as_uri()}", tmp_path)
