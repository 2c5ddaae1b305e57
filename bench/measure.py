"""Timing, and the figures that it leads to."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
DATA = Path(os.environ.get("MARKOVIA_DATA", "absent"))
CORES = sorted(os.sched_getaffinity(0))


class Timed(NamedTuple):
    seconds: float
    answer: Any


class Figure(NamedTuple):
    name: str
    detail: str
    value: float
    target: float

    @property
    def holds(self) -> bool:
        return self.value >= self.target


def timed(call: Callable[[], Any], budget: float = 0.3, patience: float = 1) -> Timed:
    """The quickest run within the budget, of at least three unless they outlast the patience together."""
    times: list[float] = []
    while sum(times) < (patience if len(times) < 3 else budget):
        began = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - began)
    return Timed(min(times), answer)


def timed_in_turn(calls: list[Callable[[], Any]], rounds: int = 6, budget: float = 0.2) -> list[Timed]:
    """Taking turns shares a busy spell of the machine among the calls."""
    runs = [[timed(call, budget) for call in calls] for _ in range(rounds)]
    return [min(own, key=lambda run: run.seconds) for own in zip(*runs, strict=True)]


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    unit, size = ("ns", 1e-9) if seconds < 1e-6 else (unit, size)
    return f"{seconds / size:.3g} {unit}"


def speedup(name: str, ours: float, theirs: float, target: float) -> Figure:
    return Figure(name, f"{duration(ours)} against {duration(theirs)}", theirs / ours, target)


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def json_of(*command: object) -> Any:
    return json.loads(output_of(*command))


def describe_run(packages: list[str], setting: str = "") -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    own = output_of(BUILD / "markovia", "--version").strip()
    return f"Measured on {processor[1] if processor else 'an unnamed processor'}{setting}: {own}, {versions}."


def use_cores(count: int) -> None:
    """Binds this thread and all that it starts, which holds a peer to one core whatever its thread pools do."""
    os.sched_setaffinity(0, CORES[-count:])


@contextmanager
def instruction_set(name: str) -> Iterator[None]:
    """Caps the kernels of the models made inside."""
    before = os.environ.copy()
    os.environ["MARKOVIA_ISA"] = name
    try:
        yield
    finally:
        del os.environ["MARKOVIA_ISA"]
        os.environ.update(before)


def megabytes(command: list[object], folder: Path) -> float:
    """A command's peak memory. A child of this process would count this one's too."""
    output_of("time", "-f", "%M", "-o", folder / "peak", *command)
    return int((folder / "peak").read_text()) * 1024 / 1e6
