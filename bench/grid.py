"""The four jobs on many shapes, beside the fastest peer that gets each one right."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from measure import BUILD, Figure, Timed, instruction_set, json_of, timed
from peers import JOBS, Calls, agrees, ours
from workloads import Shape, Workload

Peers = Mapping[str, Callable[[Workload], Calls]]


class Cell(NamedTuple):
    """Nanoseconds per step."""

    shape: Shape
    job: str
    python: float
    avx2: float
    c: float
    peers: dict[str, float]

    @property
    def name(self) -> str:
        return f"{self.job}; {self.shape.name}"

    @property
    def fastest_peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peers[self.fastest_peer] / self.python


def attempt(call: Callable[[], object]) -> Timed | None:
    """hmmlearn's scaling mode raises when it notices an underflow."""
    try:
        return timed(call)
    except ValueError:
        return None


def time_cells(work: Workload, peers: Peers, folder: Path) -> list[Cell]:
    """Peers that scale may lose a left-to-right model's states. Any other disagreement ends the run."""
    per_step = 1e9 / len(work.values)
    in_c = json_of(BUILD / "bench" / "time_calls", *work.write(folder), 1).values()
    own_calls, peer_calls = ours(work), {name: prepare(work) for name, prepare in peers.items()}
    cells = []
    for job, c in zip(JOBS, in_c, strict=True):
        own = timed(own_calls[job])
        with instruction_set("avx2"):
            capped = timed(ours(work)[job], budget=0.1)
        cells.append(Cell(work.shape, job, own.seconds * per_step, capped.seconds * per_step, c, {}))
        for name, calls in peer_calls.items():
            if job not in calls:
                continue
            theirs = attempt(calls[job])
            if theirs and agrees(job, theirs.answer, own.answer, work):
                cells[-1].peers[name] = theirs.seconds * per_step
            elif work.shape.is_left_to_right and name != "hmmlearn":
                print(f"  {name} is wrong on {cells[-1].name}")
            else:
                raise SystemExit(f"{name} disagrees on {cells[-1].name}")
    print(work.shape.name, *(f"{cell.ratio:.1f}x" for cell in cells), flush=True)
    return cells


def worst(name: str, cells: list[Cell], ratio: Callable[[Cell], float], target: float) -> Figure:
    cell = min(cells, key=ratio)
    return Figure(name, cell.name, ratio(cell), target)


def general_figures(cells: list[Cell]) -> list[Figure]:
    products = [cell for cell in cells if cell.job == "likelihood" and cell.shape.n_states >= 40]
    others = [cell for cell in cells if cell not in products]
    batches = [cell for cell in cells if cell.shape.n_sequences > 1 and cell.shape.n_states <= 16]
    count = f"{len(cells)} cells"
    return [
        Figure("Geometric mean", count, geometric_mean(cell.ratio for cell in cells), 10),
        Figure("The same, capped at AVX2", count, geometric_mean(c.ratio * c.python / c.avx2 for c in cells), 5),
        worst("Worst likelihood at 40 states or more", products, lambda cell: cell.ratio, 1.5),
        worst("Worst other cell", others, lambda cell: cell.ratio, 2),
        worst(
            "Worst of C against hmmlearn's scaling, on many sequences and up to 16 states",
            batches,
            lambda cell: cell.peers.get("hmmlearn, scaling", math.nan) / cell.c,
            5,
        ),
    ]


def left_to_right_figures(cells: list[Cell]) -> list[Figure]:
    large = [cell for cell in cells if cell.shape.n_states >= 200]
    sums = [cell for cell in cells if cell not in large and cell.job != "Viterbi"]
    return [
        Figure("200 states left-to-right", "geometric mean", geometric_mean(cell.ratio for cell in large), 30),
        worst("Worst of those", large, lambda cell: cell.ratio, 30),
        worst(
            "Worst small wide-range model, against hmmlearn's log mode",
            sums,
            lambda cell: cell.peers["hmmlearn"] / cell.python,
            5,
        ),
    ]
