"""The .deb holds a working command and library, and names what they need."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="this is not Debian")
def test_the_package_unpacks_and_fits_a_model(folder):
    run("cpack", "--config", ROOT / "build" / "CPackConfig.cmake", "-B", folder)
    package = next(folder.glob("markovia_*.deb"))
    assert all(name in run("dpkg-deb", "--field", package, "Depends") for name in ("libjansson", "libsndfile"))
    run("dpkg-deb", "--extract", package, "root")
    assert "1,097" in run("root/usr/bin/markovia", "fit", "examples/nile.csv", "--column", "volume").replace(
        "1097", "1,097"
    )
    assert {"markovia.h", "markovia.pc", "markovia-config.cmake", "libmarkovia.so"} <= {
        p.name for p in folder.glob("root/**/*")
    }
