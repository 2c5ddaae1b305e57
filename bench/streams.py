"""Streams, data that is long or large, and Dask."""

import ctypes
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import markovia
import numpy as np
from distributed import Client, LocalCluster
from markovia import distributed
from measure import BUILD, CORES, Figure, duration, json_of, speedup, timed, timed_in_turn, use_cores
from peers import ours
from workloads import Shape, Workload, draw

MEGABYTE = 1e6
MILLION = 1_000_000


def ceiling(name: str, used: float, most: float) -> Figure:
    return Figure(name, f"{used / MEGABYTE:.1f} MB, of {most / MEGABYTE:.0f} allowed", most / max(used, MEGABYTE), 1)


def numpy_filter(work: Workload, values: list[float]) -> np.ndarray:
    """As lean as NumPy allows: it keeps no likelihood, and checks nothing."""
    means, variances = work.fields["means"][:, 0], work.fields["variances"][:, 0]
    heights, curvatures = 1 / np.sqrt(2 * np.pi * variances), -0.5 / variances
    prior = belief = work.start
    for value in values:
        belief = prior * heights * np.exp(curvatures * (value - means) ** 2)
        belief /= belief.sum()
        prior = belief @ work.transitions
    return belief


def stream_filter(model: markovia.HMM, values: list[float]) -> np.ndarray:
    stream = model.stream()
    for value in values:
        stream.push(value)
        belief = stream.belief
    return belief


def stream_steps(folder: Path, seed: int) -> list[Figure]:
    work = draw(Shape("diag", 4, 1, 1, 10_000), seed)
    values = work.values[:, 0].tolist()
    own, theirs = timed_in_turn([partial(stream_filter, work.model(), values), partial(numpy_filter, work, values)])
    np.testing.assert_allclose(own.answer, theirs.answer, rtol=1e-9)
    in_c = json_of(BUILD / "bench" / "time_calls", *work.write(folder), 1, "stream")["stream"] * 1e-9
    name = "A stream's step and belief at 4 states from {}, against NumPy"
    return [
        speedup(name.format("C"), in_c, theirs.seconds / len(values), 50),
        speedup(name.format("Python"), own.seconds / len(values), theirs.seconds / len(values), 5),
    ]


def peak_of(process: int | str) -> float:
    return 1024.0 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0])


def piped_peaks(verb: str, model: Path, million_rows: bytes) -> tuple[float, float, float]:
    """The peak memory after 10 and after 100 million rows, and the seconds for all."""
    began, peaks = time.perf_counter(), []
    arguments: list[str | Path] = [BUILD / "markovia", verb, model, "-", "--header", "none"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for _ in range(100):
            assert process.stdin is not None
            process.stdin.write(million_rows)
            peaks.append(peak_of(process.pid))
    if process.returncode:
        raise SystemExit(f"{verb} failed on a pipe")
    return peaks[9], peaks[-1], time.perf_counter() - began


def pipes(folder: Path, seed: int) -> list[Figure]:
    work, figures = draw(Shape("diag", 4, 1, 1, MILLION), seed), []
    work.model().save(folder / "model.json")
    rows = "".join(f"{value:.6g}\n" for value in work.values[:, 0]).encode()
    for verb in ("score", "filter", "decode"):
        early, late, seconds = piped_peaks(verb, folder / "model.json", rows)
        figures.append(ceiling(f"`{verb}` on 100 million piped rows, in {duration(seconds)}", late, 100 * MEGABYTE))
        figures.append(
            Figure("Its memory at 10 million, against that", f"{early / MEGABYTE:.1f} MB", early / late, 0.95)
        )
    return figures


def time_and_memory(call: Callable[[], Any]) -> tuple[float, float]:
    """The memory is beyond the input and any array that is returned. What earlier calls freed must not hide it."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, began = peak_of("self"), time.perf_counter()
    answer = call()
    return time.perf_counter() - began, peak_of("self") - before - getattr(answer, "nbytes", 0)


def long_sequences(seed: int) -> list[Figure]:
    figures = []
    for is_left_to_right in (False, True):
        usual = draw(Shape("diag", 16, 1, 1, MILLION // 10, is_left_to_right=is_left_to_right), seed)
        values = np.repeat(usual.values, 1000, axis=0) if is_left_to_right else np.tile(usual.values, (1000, 1))
        long = replace(usual, values=values, lengths=np.array([len(values)]))
        for job in ("Viterbi", "EM step"):
            name = f"{job} on 100 million steps, 16 states{' left-to-right' if is_left_to_right else ''}"
            per_step = timed(ours(usual)[job]).seconds / len(usual.values)
            seconds, used = time_and_memory(ours(long)[job])
            figures.append(ceiling(name, used, 200 * MEGABYTE))
            figures.append(speedup("Its time per step, against that on 100,000", seconds / len(values), per_step, 0.5))
    return figures


def seconds_per_pass(fit: Callable[[markovia.HMM], markovia.HMM], start: markovia.HMM) -> float:
    """A short fit is taken from a long one, which leaves out setting up."""
    models = [
        markovia.HMM.from_dict(start.to_dict()).set_params(max_iterations=count, tolerance=1e-300, n_jobs=1)
        for count in (1, 21)
    ]
    runs = [min((timed(partial(fit, model)) for _ in range(2)), key=lambda run: run.seconds) for model in models]
    return float((runs[1].seconds - runs[0].seconds) / (runs[1].answer.report_.passes - runs[0].answer.report_.passes))


def dask_table(seed: int) -> list[list[str]]:
    use_cores(len(CORES))
    work, rows = draw(Shape("diag", 16, 4, 100, 1000), seed), []
    start = draw(Shape("diag", 16, 4, 1, 1), seed + 1).model()
    sequences = np.split(work.values, 100)
    with (
        LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        for n_parts, part in ((2, sequences[:1]), (100, sequences[:1]), (2, sequences * 20)):
            futures = client.scatter([part] * n_parts, hash=False)
            on_dask = seconds_per_pass(partial(distributed.fit, data=futures), start)
            alone = seconds_per_pass(partial(markovia.HMM.fit, X=part * n_parts), start)
            rows.append([f"{n_parts} x {1000 * len(part):,}", duration(on_dask), duration(alone)])
    use_cores(1)
    return rows
