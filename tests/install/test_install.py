"""An installed markovia serves C and C++ programs, through pkg-config and through CMake."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "umbrella.c"
EXPECTED = """\
log-likelihood -2.381953
day 1: Rainy, P(rain) = 0.894
day 2: Rainy, P(rain) = 0.873
day 3: Sunny, P(rain) = 0.229
"""


def run(*command, **environment):
    return subprocess.run(
        list(map(str, command)), env=os.environ | environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    run("make", "-C", ROOT, "install", f"PREFIX={path}")
    return path


def library_folder(prefix):
    return next(prefix.rglob("libmarkovia.so")).parent


def flags(prefix, *arguments):
    return run(
        "pkg-config", "--cflags", "--libs", *arguments, PKG_CONFIG_PATH=library_folder(prefix) / "pkgconfig"
    ).split()


def test_the_command_runs(prefix):
    assert run(prefix / "bin" / "markovia", "--version").startswith("markovia 0.")


def test_the_man_page_and_completions_are_installed(prefix):
    assert (prefix / "share/man/man1/markovia.1").read_text() == run(prefix / "bin" / "markovia", "manual")
    for path in (
        "bash-completion/completions/markovia",
        "zsh/site-functions/_markovia",
        "fish/vendor_completions.d/markovia.fish",
    ):
        assert "date-order" in (prefix / "share" / path).read_text()


@pytest.mark.parametrize("linkage", [[], ["--static"]])
def test_the_example_builds_with_pkg_config(prefix, tmp_path, linkage):
    run("cc", "-std=c23", EXAMPLE, *linkage, *flags(prefix, *linkage, "markovia"), "-o", tmp_path / "example")
    assert run(tmp_path / "example", LD_LIBRARY_PATH=library_folder(prefix)) == EXPECTED


@pytest.mark.parametrize("target", ["markovia", "markovia-static", "markovia-io-static"])
def test_the_example_builds_with_cmake(prefix, tmp_path, target):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 4.4)
        project(example C)
        find_package(markovia REQUIRED)
        add_executable(example {EXAMPLE})
        target_link_libraries(example markovia::{target})
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build" / "example") == EXPECTED


def test_a_c_program_filters_with_a_model_file(prefix, tmp_path, write, levels):
    run("cc", "-std=c23", EXAMPLE.with_name("filter.c"), *flags(prefix, "markovia-io"), "-o", "filter")
    write("levels.json", levels)
    # By hand: 0.3989 / (0.3989 + 0.0297)
    assert (
        run("sh", "-c", "echo 0 | ./filter levels.json", LD_LIBRARY_PATH=library_folder(prefix)) == "P(low) = 0.931\n"
    )


def test_a_cpp_program_loads_a_model_file(prefix, tmp_path):
    (tmp_path / "load.cpp").write_text("""
        #include <markovia/io.h>
        #include <markovia/markovia.h>
        int main(int, char **argv) {
            mkv_model *model;
            return mkv_model_load(argv[1], nullptr, &model, nullptr) || puts(mkv_model_states(model)[1]) < 0;
        }
    """)
    run("c++", "-Wall", "-Werror", tmp_path / "load.cpp", *flags(prefix, "markovia-io"), "-o", tmp_path / "load")
    assert (
        run(tmp_path / "load", ROOT / "examples" / "umbrella.json", LD_LIBRARY_PATH=library_folder(prefix)) == "Rainy\n"
    )


def test_the_core_needs_and_exports_nothing_extra(prefix):
    library = library_folder(prefix) / "libmarkovia.so"
    needed = [line for line in run("readelf", "-d", library).splitlines() if "NEEDED" in line]
    assert all(any(name in line for name in ("libc.", "libm.", "libpthread.", "ld-linux")) for line in needed)
    headers = "".join(path.read_text() for path in (prefix / "include" / "markovia").iterdir())
    exported = [line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()]
    assert "mkv_fit" in exported
    assert [name for name in exported if f"{name}(" not in headers] == []
