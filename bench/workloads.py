"""The models and data that the benchmarks time, drawn from a seed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Shape:
    family: str  # categorical, diag or full
    n_states: int
    n_columns: int
    n_sequences: int
    length: int

    @property
    def name(self) -> str:
        kind = self.family if self.family == "categorical" else f"{self.family} {self.n_columns}-D"
        return f"{kind}, {self.n_states} states, {self.n_sequences:,} x {self.length:,}"


STANDARD = [
    Shape("categorical", 2, 1, 1, 1_000_000),
    Shape("categorical", 8, 1, 5_000, 100),
    Shape("diag", 4, 1, 1, 500_000),
    Shape("diag", 16, 13, 500, 200),
    Shape("full", 8, 16, 100, 1_000),
    Shape("categorical", 64, 1, 100, 200),
    Shape("diag", 512, 4, 4, 250),
]

N_SYMBOLS = 20


@dataclass
class Workload:
    shape: Shape
    start: np.ndarray
    transitions: np.ndarray
    fields: dict[str, np.ndarray]
    values: np.ndarray
    lengths: np.ndarray

    @property
    def columns(self) -> list[str]:
        return [f"x{i + 1}" for i in range(self.shape.n_columns)]

    def model_tree(self) -> dict[str, Any]:
        emission: dict[str, Any] = {"family": "gaussian", "columns": self.columns}
        if self.shape.family == "categorical":
            emission |= {"family": "categorical", "symbols": [str(i) for i in range(N_SYMBOLS)]}
        return {
            "format": "markovia/1",
            "states": [f"s{k + 1}" for k in range(self.shape.n_states)],
            "start": self.start.tolist(),
            "transitions": self.transitions.tolist(),
            "emissions": [emission | {name: values.tolist() for name, values in self.fields.items()}],
        }

    def write(self, folder: Path) -> tuple[Path, Path]:
        model, data = folder / "model.json", folder / "data.csv"
        model.write_text(json.dumps(self.model_tree()))
        rows = np.column_stack([np.repeat(np.arange(len(self.lengths)), self.lengths), self.values])
        np.savetxt(data, rows, fmt="%.17g", delimiter=",", header=",".join(["sequence", *self.columns]), comments="")
        return model, data


def draw_path(start: np.ndarray, transitions: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cumulative = np.cumsum(transitions, axis=1)
    path = []
    for length in lengths:
        state = rng.choice(len(start), p=start)
        for uniform in rng.random(int(length)) * (1 - 1e-12):
            path.append(state)
            state = cumulative[state].searchsorted(uniform)
    return np.array(path)


def draw(shape: Shape, seed: int) -> Workload:
    """States stay put nine times in ten, and their emissions overlap."""
    rng = np.random.default_rng(seed)
    k, d = shape.n_states, shape.n_columns
    start = rng.dirichlet(np.ones(k))
    transitions = 0.9 * np.eye(k) + 0.1 * rng.dirichlet(np.ones(k), k)
    lengths = np.full(shape.n_sequences, shape.length)
    path = draw_path(start, transitions, lengths, rng)
    if shape.family == "categorical":
        probabilities = rng.dirichlet(np.ones(N_SYMBOLS), k)
        symbols = (np.cumsum(probabilities, axis=1)[path, :-1] < rng.random((len(path), 1))).sum(axis=1)
        return Workload(shape, start, transitions, {"probabilities": probabilities}, symbols[:, None], lengths)
    means = rng.normal(0, 2 / np.sqrt(d), (k, d))
    noise = rng.normal(size=(len(path), d))
    if shape.family == "diag":
        variances = rng.uniform(0.5, 1.5, (k, d))
        values = means[path] + noise * np.sqrt(variances[path])
        return Workload(shape, start, transitions, {"means": means, "variances": variances}, values, lengths)
    roots = np.eye(d) + rng.normal(0, 0.3 / np.sqrt(d), (k, d, d))
    values = means[path] + np.einsum("tij,tj->ti", roots[path], noise)
    fields = {"means": means, "covariances": roots @ roots.transpose(0, 2, 1)}
    return Workload(shape, start, transitions, fields, values, lengths)
