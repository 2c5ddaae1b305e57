"""The models and data that the benchmarks time, drawn from a seed."""

from dataclasses import dataclass
from pathlib import Path

import markovia
import numpy as np

N_SYMBOLS = 20


@dataclass(frozen=True)
class Shape:
    family: str  # categorical, diag or full
    n_states: int
    n_columns: int
    n_sequences: int
    length: int
    is_ragged: bool = False
    is_left_to_right: bool = False
    has_false_start: bool = False  # it opens as if in the last state, so scaling loses the first for good

    @property
    def name(self) -> str:
        kind = self.family if self.family == "categorical" else f"{self.family} {self.n_columns}-D"
        states = f"{self.n_states} states{' left-to-right' if self.is_left_to_right else ''}"
        states += ", false start" if self.has_false_start else ""
        return f"{kind}, {states}, {self.n_sequences:,} x {'~' if self.is_ragged else ''}{self.length:,}"


STANDARD = [
    Shape("categorical", 2, 1, 1, 1_000_000),
    Shape("categorical", 8, 1, 5_000, 100),
    Shape("diag", 4, 1, 1, 500_000),
    Shape("diag", 16, 13, 500, 200),
    Shape("full", 8, 16, 100, 1_000),
    Shape("categorical", 64, 1, 100, 200),
    Shape("diag", 512, 4, 4, 250),
]


# States that lie far behind or ahead have masses below the range of a double.
LEFT_TO_RIGHT = [
    Shape("categorical", 200, 1, 32, 1_000, is_left_to_right=True),
    Shape("diag", 4, 1, 100, 3_000, is_left_to_right=True),
    Shape("diag", 3, 1, 1, 200_000, is_left_to_right=True),
    Shape("diag", 3, 1, 1, 200_000, is_left_to_right=True, has_false_start=True),
    Shape("diag", 3, 1, 24, 10_000, is_left_to_right=True, has_false_start=True),
]


def odd_shapes(seed: int) -> list[Shape]:
    """Shapes like the standard ones, at sizes that suit no vector."""
    rng = np.random.default_rng(seed)
    shapes = []
    for n_states, family in zip(
        (3, 7, 13, 50, 260), rng.permutation(["categorical", "diag", "full", "categorical", "diag"]), strict=True
    ):
        n_columns = 1 if family == "categorical" else int(rng.integers(2, 12))
        n_steps = int(3e8 / (600 + 4 * n_states * n_states + 10 * n_states * n_columns))
        n_sequences = 1 if n_states == 3 else max(int(n_steps / rng.uniform(60, 400)), 3)
        shapes.append(Shape(str(family), n_states, n_columns, n_sequences, n_steps // n_sequences, n_sequences > 1))
    return shapes


@dataclass
class Workload:
    shape: Shape
    start: np.ndarray
    transitions: np.ndarray
    fields: dict[str, np.ndarray]
    values: np.ndarray
    lengths: np.ndarray

    def model(self) -> markovia.HMM:
        emission = {"family": "categorical" if self.shape.family == "categorical" else "gaussian", **self.fields}
        return markovia.HMM(emissions=[emission], start=self.start, transitions=self.transitions)

    def write(self, folder: Path, digits: int = 17) -> tuple[Path, Path]:
        model, data = folder / "model.json", folder / "data.csv"
        self.model().save(model)
        rows = np.column_stack([np.repeat(np.arange(len(self.lengths)), self.lengths), self.values])
        header = ",".join(["sequence", *self.model().columns_])
        np.savetxt(data, rows, fmt=f"%.{digits}g", delimiter=",", header=header, comments="")
        return model, data


def draw_chain(shape: Shape, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """States stay put nine times in ten; a left-to-right chain reaches its end as its sequence does."""
    k = shape.n_states
    if not shape.is_left_to_right:
        return rng.dirichlet(np.ones(k)), 0.9 * np.eye(k) + 0.1 * rng.dirichlet(np.ones(k), k)
    onward = np.eye(k, k=1) * k / shape.length
    return np.eye(k)[0], onward + np.diag(1 - onward.sum(axis=1))


def draw_fields(shape: Shape, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The states' emissions overlap."""
    k, d = shape.n_states, shape.n_columns
    if shape.family == "categorical":
        return {"probabilities": rng.dirichlet(np.ones(N_SYMBOLS), k)}
    means = rng.normal(0, 2 / np.sqrt(d), (k, d))
    if shape.has_false_start:
        means = np.repeat(4.0 * np.arange(k)[:, None], d, axis=1)
    if shape.family == "diag":
        return {"means": means, "variances": rng.uniform(0.5, 1.5, (k, d))}
    roots = np.eye(d) + rng.normal(0, 0.3 / np.sqrt(d), (k, d, d))
    return {"means": means, "covariances": roots @ roots.transpose(0, 2, 1)}


def draw(shape: Shape, seed: int) -> Workload:
    rng = np.random.default_rng(seed)
    spread = rng.uniform(0.3, 1.7, shape.n_sequences) if shape.is_ragged else np.ones(shape.n_sequences)
    work = Workload(
        shape, *draw_chain(shape, rng), draw_fields(shape, rng), np.empty(0), (shape.length * spread).astype(int)
    )
    model = work.model()
    sequences = [model.sample(int(length), rng).observations for length in work.lengths]
    for each in sequences if shape.has_false_start else ():
        each[: len(each) // 100] = work.fields["means"][-1]
    values = np.concatenate(sequences)
    work.values = values.astype(int if shape.family == "categorical" else float, order="C")
    return work
