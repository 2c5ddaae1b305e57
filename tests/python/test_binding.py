"""How the binding gets on with the rest of the process."""

import gc
import multiprocessing
import signal
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from markovia import HMM, _core

X = np.random.default_rng(0).normal(size=400_000)


def model(n_states=2):
    emission = {"family": "gaussian", "means": np.arange(n_states)[:, None], "variances": np.ones((n_states, 1))}
    return HMM(
        emissions=emission, start=np.full(n_states, 1 / n_states), transitions=np.eye(n_states) * 0.5 + 0.5 / n_states
    )


def test_doubles_are_not_copied_and_other_arrays_agree():
    small = model()
    tracemalloc.start()
    expected = small.score(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10
    unaligned = np.frombuffer(b"." + X.tobytes(), offset=1)
    assert all(small.score(each) == expected for each in (np.repeat(X, 2)[::2], X.astype(">f8"), unaligned))
    assert small.score(np.ma.masked_equal([1.0, 9.0], 9)) == small.score([1.0, None]) == small.score([1.0, np.nan])


@pytest.mark.parametrize(
    "work", [lambda: HMM(40, starts=10_000).fit(X[:50_000]), lambda: model(1500).score(X)], ids=["fit", "score"]
)
def test_other_threads_run_and_ctrl_c_interrupts(work):
    """The signal comes from a Python thread, which could not run if the call kept the GIL."""
    timer = threading.Timer(1, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        work()
    timer.join()


def threaded_score(_):
    return model(4).set_params(n_jobs=2).score(X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_threads():
    expected = threaded_score(None)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(threaded_score, range(2)).get(timeout=120) == [expected] * 2


def test_a_long_fit_draws_a_bar_and_wipes_it(capsys, monkeypatch):
    monkeypatch.setattr("markovia._engine.ProgressBar.DELAY_SECONDS", 0)
    HMM(6, starts=40, progress=True, tolerance=1).fit(X[:30_000])
    drawn = capsys.readouterr().err
    assert "] about " in drawn
    assert drawn.endswith(" \r")


def test_calls_leak_no_references():
    small, values = model(), X[:50, None]
    compiled, request = small._compiled().model, (values, None, 1, None)

    def call_all():
        for method in (compiled.score, compiled.smooth, compiled.decode, compiled.trellis):
            method(request)
        _core.Model(compiled.tree()).sample(np.full((3, 1), np.nan), 0)
        for method in (small.parameters, small.residuals, small.draw_paths, small.forecast):
            method(values)
        HMM(starts=1, max_iterations=0).fit(values)
        with pytest.raises(ValueError):
            compiled.score((values * np.inf, None, 1, None))

    call_all()
    references, blocks = sys.getrefcount(values), sys.getallocatedblocks()
    for _ in range(1000):
        call_all()
    gc.collect()
    assert sys.getrefcount(values) == references
    assert sys.getallocatedblocks() < blocks + 900
