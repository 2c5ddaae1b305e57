import csv
import io
import json
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("MARKOVIA", ROOT / "build" / "markovia")).resolve()


def pytest_configure():
    """A job in the background ignores these, and so would the tests and commands that expect them."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_make_parametrize_id(val, argname):
    """Every worker must give a test the same name, and gzipped bytes hold the time."""
    return argname if isinstance(val, bytes) else None


class Result:
    def __init__(self, done):
        self.out, self.err = done.stdout.decode(), done.stderr.decode(errors="replace")

    def json(self):
        return json.loads(self.out)

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name):
        return [row[name] for row in self.rows()]


class Live:
    def __init__(self, *arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen([PROGRAM, *map(str, arguments)], bufsize=0, **pipes)

    def exchange(self, text, n_lines):
        """Fails if the answers wait for more input."""
        self.process.stdin.write(text.encode())
        answer = b""
        while answer.count(b"\n") < n_lines:
            assert select.select([self.process.stdout], [], [], 30)[0], answer
            more = os.read(self.process.stdout.fileno(), 9999)
            assert more, self.process.stderr.read()
            answer += more
        return answer.decode().splitlines()

    def end(self):
        out, self.err = self.process.communicate(timeout=30)
        return out.decode().splitlines()


@pytest.fixture
def live(folder):
    """Starts markovia between pipes."""
    return Live


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, but for a link to the examples."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


@pytest.fixture(scope="session")
def program():
    return PROGRAM


@pytest.fixture
def command(folder):
    """Runs markovia, and checks its exit status."""

    def run(*arguments, status=0, stdin=b""):
        done = subprocess.run([PROGRAM, *map(str, arguments)], input=stdin, capture_output=True, timeout=300)
        assert done.returncode == status, done.stderr.decode(errors="replace")
        assert b"Sanitizer" not in done.stderr
        return Result(done)

    return run


@pytest.fixture
def write(folder):
    def write_file(name, content):
        content = json.dumps(content) if isinstance(content, dict) else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write_file


@pytest.fixture
def umbrella():
    return json.loads((ROOT / "examples" / "umbrella.json").read_text())


@pytest.fixture
def levels():
    emission = {"family": "gaussian", "columns": ["x"], "means": [[0], [3]], "variances": [[1], [2]]}
    chain = {"states": ["low", "high"], "start": [0.5, 0.5], "transitions": [[0.9, 0.1], [0.2, 0.8]]}
    return {"format": "markovia/1", **chain, "emissions": [emission]}


@pytest.fixture
def series():
    """Public series that the project cannot ship."""
    path = ROOT / os.environ.get("MARKOVIA_DATA", "absent") / "series"
    if not path.is_dir():
        pytest.skip("MARKOVIA_DATA does not name a folder that has series/")
    return path
