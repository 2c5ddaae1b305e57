"""Dask, on a cluster of two processes that the tests start on loopback."""

import os
import signal

import dask
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from markovia import HMM, DataError, ImpossibleError, distributed


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as own,
    ):
        yield own


def partition(number):
    """Three interleaved sequences. Only the last partition ever sees snow."""
    random = np.random.default_rng(number)
    level = np.cumsum(random.random((200, 3)) < 0.1, axis=0).ravel() % 3
    sky = np.where(random.random(600) < 0.2 + 0.3 * level, "snow" if number == 4 else "rain", "sun")
    ids = np.tile(np.arange(3) + 3 * number, 200)
    columns = {"x": 100 + random.normal(3 * level, 1), "sky": sky, "z": random.normal(number, 1, 600)}
    return pd.DataFrame(
        {"id": ids, "w": 1 + ids % 2, "known": np.where(random.random(600) < 0.02, level, -1), **columns}
    )


PARTS = [partition(number) for number in range(5)]
WHOLE = pd.concat(PARTS, ignore_index=True)
ABOUT = {"sequence": "id", "weights": "w"}
KINDS = {
    "plain": {"emissions": {"x": "gaussian", "sky": "categorical"}},
    "regression": {"emissions": {"x": "gaussian"}, "lags": 1, "covariates": "z", "start": "stationary"},
    "driven": {"emissions": {"x": "student-t"}, "transition_covariates": "z", "stickiness": 3},
    "stays": {"emissions": {"x": "gaussian"}, "durations": {"family": "poisson", "longest": 40}},
}


def half_fitted(kind):
    with pytest.warns(match="converge"):
        return HMM(3, **KINDS[kind], starts=1, max_iterations=2).fit(WHOLE, **ABOUT).to_dict()


def numbers_in(tree):
    if isinstance(tree, dict | list):
        return [number for each in (tree.values() if isinstance(tree, dict) else tree) for number in numbers_in(each)]
    return [] if isinstance(tree, str) else [tree]


def assert_same_fit(found, expected):
    assert found.report_.log_likelihood == pytest.approx(expected.report_.log_likelihood, rel=1e-12)
    assert found.report_.bic == pytest.approx(expected.report_.bic, rel=1e-12)
    np.testing.assert_allclose(numbers_in(found.to_dict()), numbers_in(expected.to_dict()), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_equals_the_local_one(client, kind):
    start = half_fitted(kind)
    found = distributed.fit(HMM.from_dict(start), PARTS, client=client, **ABOUT)
    assert_same_fit(found, HMM.from_dict(start).fit(WHOLE, **ABOUT))


def test_a_fit_survives_a_worker_that_is_killed_midway(client, monkeypatch):
    start, real_map, n_calls = half_fitted("plain"), client.map, []
    victim = next(iter(client.run(os.getpid).values()))

    def map_and_kill(*arguments, **more):
        futures = real_map(*arguments, **more)
        n_calls.append(1)
        if len(n_calls) == 9:
            os.kill(victim, signal.SIGKILL)
        return futures

    monkeypatch.setattr(client, "map", map_and_kill)
    found = distributed.fit(
        HMM.from_dict(start), [*PARTS[:2], *map(dask.delayed(partition), [2, 3, 4])], client=client, **ABOUT
    )
    assert len(n_calls) > 12
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    assert_same_fit(found, HMM.from_dict(start).fit(WHOLE, **ABOUT))


@pytest.mark.parametrize(("n_states", "about"), [(range(2, 4), {}), (None, {"labels": "known"})])
def test_a_search_finds_the_local_optimum_with_the_symbols_of_every_partition(client, n_states, about):
    models = [HMM(n_states, **KINDS["plain"]) for _ in range(2)]
    found = distributed.fit(models[0], client.scatter(PARTS), sequence="id", **about)
    expected = models[1].fit(WHOLE, sequence="id", **about)
    assert found.report_.log_likelihood == pytest.approx(expected.report_.log_likelihood, rel=1e-9)
    assert (found.states_, found.emissions_[1]["symbols"]) == (expected.states_, ["rain", "snow", "sun"])


def test_scores_and_paths_are_the_local_ones(client):
    model = HMM.from_dict(half_fitted("regression"))
    assert distributed.score(model, PARTS, client=client, **ABOUT) == pytest.approx(
        model.score(WHOLE, **ABOUT), rel=1e-13
    )
    paths = client.gather(distributed.decode(model, PARTS, client=client, sequence="id"))
    pd.testing.assert_series_equal(
        pd.concat([path.states for path in paths], ignore_index=True), model.decode(WHOLE, sequence="id").states
    )


def test_faults_name_their_partition(client, levels):
    model = HMM.from_dict(levels)
    with pytest.raises(DataError, match=r"^partition 1: row 2 "):
        distributed.score(model, [np.zeros(5), np.array([0, 1, np.inf])], client=client)
    with pytest.raises(DataError, match='sequence "2" is in partitions 0 and 1'):
        distributed.score(model, [WHOLE[:50], WHOLE[50:]], client=client, sequence="id")
    known = [pd.DataFrame({"x": [0.0, 1, 2], "state": [first, "low", "high"]}) for first in ("low", "high")]
    with pytest.raises(ImpossibleError, match="partition 1"):
        distributed.fit(HMM.from_dict(levels | {"start": [1, 0]}), known, client=client, labels="state")


def test_a_series_that_dask_has_cut_up_is_refused(client, levels):
    from dask import array

    with pytest.raises(DataError, match="cannot span partitions"):
        distributed.score(HMM.from_dict(levels), array.zeros(100, chunks=10), client=client)


def test_the_default_cluster_listens_only_on_loopback(levels):
    model = HMM.from_dict(levels)
    assert distributed.score(model, [[0.0, 1], [3.0]]) == pytest.approx(model.score([0.0, 1, 3], [2, 1]))
    client = distributed.local_client()
    with client, client.cluster:
        processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
        listening = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
