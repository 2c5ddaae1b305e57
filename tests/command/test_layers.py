"""The check on includes passes on the project, and can fail."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def faults(*root):
    return subprocess.run(
        [sys.executable, ROOT / "scripts" / "layers.py", *root], capture_output=True, text=True
    ).stderr


def test_includes_point_down():
    assert faults() == ""


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("src/kernel/a.c", "src/model/b.h"),
        ("src/model/a.c", "include/markovia/io.h"),
        ("src/unlisted/a.c", "src/base/b.h"),
        ("cli/a.c", "src/base/b.h"),
        ("io/a.c", "apps/tag/b.h"),
        ("apps/genes/a.c", "apps/tag/b.h"),
        ("python/binding/a.c", "io/b.h"),
    ],
)
def test_any_other_is_named(tmp_path, source, target):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for path, text in ((source, f'#include "{target}"\n'), (target, "")):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    assert faults(tmp_path) == f"{source} may not include {target}\n"
