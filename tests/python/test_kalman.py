"""Inference in linear-Gaussian models, against statsmodels and exact rational arithmetic."""

import pickle
import warnings
from fractions import Fraction

import markovia
import numpy as np
import pytest
import scipy.linalg
from linear_models import WALK, random_numbers, with_gaps
from markovia import DataError, ImpossibleError, ModelError, StateSpace
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.tsa.statespace.initialization import Initialization
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother


def by_statsmodels(numbers, values, start=None):
    n = np.shape(numbers["transition_matrix"])[-1]
    peer = KalmanSmoother(values.shape[1], n, tolerance=0)
    peer.bind(np.ascontiguousarray(values))
    peer["selection"] = np.eye(n)
    for theirs, ours, rank in [
        ("transition", "transition_matrix", 2),
        ("state_intercept", "transition_offset", 1),
        ("state_cov", "transition_covariance", 2),
        ("design", "observation_matrix", 2),
        ("obs_intercept", "observation_offset", 1),
        ("obs_cov", "observation_covariance", 2),
    ]:
        if ours in numbers:
            array = np.asarray(numbers[ours], dtype=float)
            peer[theirs] = np.moveaxis(array, 0, -1).copy() if array.ndim > rank else array
    if start is None:
        peer.initialize_known(numbers["start_mean"], numbers["start_covariance"])
    else:
        peer.initialize(start)
    with warnings.catch_warnings(action="ignore"):
        return peer.smooth()


def assert_agrees(model, values, peer, first=0, **given):
    filtered, smoothed = model.filter(values, **given), model.smooth(values, **given)
    close = {"rtol": 1e-8, "atol": 1e-8}
    assert_allclose(model.score(values, **given), peer.llf, rtol=1e-9)
    assert_allclose(model.log_scores(values, **given)[first:], peer.llf_obs[first:], **close)
    assert_allclose(filtered.mean[first:], peer.filtered_state.T[first:], **close)
    assert_allclose(filtered.covariance[first:], peer.filtered_state_cov.T[first:], **close)
    assert_allclose(smoothed.mean, peer.smoothed_state.T, **close)
    assert_allclose(smoothed.covariance, peer.smoothed_state_cov.T, **close)


@pytest.mark.parametrize("seed", range(40))
def test_random_models_agree_with_statsmodels(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setenv("MARKOVIA_ISA", ["baseline", "avx2", "avx512"][seed % 3])
    n, m, length = rng.choice([1, 2, 3, 4, 5, 9, 21]), rng.choice([1, 2, 3, 7]), rng.choice([1, 2, 30, 700])
    numbers = random_numbers(rng, n, m, (length,) if seed % 4 == 0 and length > 1 else ())
    values = with_gaps(rng, 3 * rng.normal(size=(length, m)), rng.choice([0, 0.01, 0.3]))
    assert_agrees(StateSpace(**numbers), values, by_statsmodels(numbers, values))


@pytest.mark.parametrize("seed", range(12))
def test_a_diffuse_start_is_that_of_statsmodels(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 5), rng.integers(1, 3)
    numbers = random_numbers(rng, n, m)
    numbers["transition_matrix"] = np.linalg.qr(rng.normal(size=(n, n)))[0]
    values = with_gaps(rng, rng.normal(size=(40, m)), 0.1)
    n_diffuse = n if seed % 2 else (n + 1) // 2
    start, own = Initialization(n), np.diag([np.inf] * n_diffuse + [0] * (n - n_diffuse))
    start.set((0, n_diffuse), "diffuse")
    if n_diffuse < n:
        own[n_diffuse:, n_diffuse:] = known = numbers["start_covariance"][n_diffuse:, n_diffuse:]
        start.set((n_diffuse, n), "known", constant=numbers["start_mean"][n_diffuse:], stationary_cov=known)
    peer = by_statsmodels(numbers, values, start)
    assert_agrees(StateSpace(**numbers | {"start_covariance": own}), values, peer, peer.nobs_diffuse)


def test_a_stationary_start_is_that_of_statsmodels():
    rng = np.random.default_rng(1)
    numbers, values = random_numbers(rng, 3, 2), rng.normal(size=(20, 2))
    model = StateSpace(**numbers | {"start_mean": None, "start_covariance": "stationary"})
    assert_agrees(model, values, by_statsmodels(numbers, values, Initialization(3, "stationary")))


def test_controls_drive_the_move_that_leaves_their_row():
    rng = np.random.default_rng(2)
    numbers, values = random_numbers(rng, 3, 2), rng.normal(size=(300, 2))
    effect, controls = rng.normal(size=(3, 2)), rng.normal(size=(300, 2))
    peer = by_statsmodels(numbers | {"transition_offset": numbers["transition_offset"] + controls @ effect.T}, values)
    controls[-1] = np.nan
    model = StateSpace(**numbers, control_matrix=effect)
    assert_agrees(model, values, peer, controls=controls)
    assert_agrees(model, np.column_stack([values, controls]), peer)
    controls[6, 1] = np.nan
    with pytest.raises(DataError, match=r'row 7 .*"u2" is missing on the row before'):
        model.score(values, controls=controls)


def van_loan(drift, diffusion, offset, gap):
    n = len(drift)
    both = scipy.linalg.expm(gap * np.block([[-drift, diffusion], [0 * drift, drift.T]]))
    moved = scipy.linalg.expm(gap * np.block([[drift, offset[:, None]], [np.zeros((1, n + 1))]]))
    return moved[:n, :n], moved[:n, n], both[n:, n:].T @ both[:n, n:]


@pytest.mark.parametrize("is_chain", [True, False])
def test_uneven_times_integrate_the_rates_exactly(is_chain):
    rng = np.random.default_rng(3)
    numbers = random_numbers(rng, 4, 2)
    drift = np.eye(4, k=1) if is_chain else numbers["transition_matrix"] - np.eye(4)
    rates = drift, numbers["transition_covariance"], numbers["transition_offset"]
    gaps, values = rng.choice([0, 1e-3, 0.5, 0.5, 0.5, 3], 80), rng.normal(size=(80, 2))
    steps = map(np.array, zip(*(van_loan(*rates, gap) for gap in gaps), strict=True))
    discrete = dict(zip(("transition_matrix", "transition_offset", "transition_covariance"), steps, strict=True))
    own = {key: value for key, value in numbers.items() if key not in discrete}
    model = StateSpace(**own, drift_matrix=rates[0], diffusion_covariance=rates[1], drift_offset=rates[2], time="t")
    assert_agrees(model, values, by_statsmodels(numbers | discrete, values), times=np.cumsum([0, *gaps[:-1]]))


def test_a_long_gap_leads_to_the_stationary_distribution():
    model = StateSpace(
        drift_matrix=-2,
        diffusion_covariance=12,
        drift_offset=10,
        time="t",
        observation_matrix=1,
        observation_covariance=1,
    )
    belief = model.filter([7, np.nan], times=[0, 1e9])
    assert_allclose([belief.mean[1, 0], belief.covariance[1, 0, 0]], [5, 3], rtol=1e-13)
    with pytest.raises(DataError, match=r"row 2 .*goes back by 1"):
        model.score([1, 2, 3], times=[0, 2, 1])


def exact_smoother(numbers, values):
    """Conditions the joint normal of all the states on one value after another, in rational numbers."""
    exact = np.vectorize(Fraction, otypes=[object])
    move, noise, seen, error = (
        exact(np.asarray(numbers[key], dtype=float))
        for key in ("transition_matrix", "transition_covariance", "observation_matrix", "observation_covariance")
    )
    n = len(move)
    mean, joint = exact(np.zeros(n)), exact(np.asarray(numbers["start_covariance"], dtype=float))
    for t, value in enumerate(values):
        if t > 0:
            across = joint[:, -n:] @ move.T
            joint = np.block([[joint, across], [across.T, move @ across[-n:] + noise]])
            mean = np.concatenate([mean, move @ mean[-n:]])
        across = joint[:, -n:] @ seen[0]
        gain = across / (across[-n:] @ seen[0] + error[0, 0])
        mean, joint = mean + gain * (Fraction(value) - seen[0] @ mean[-n:]), joint - np.outer(gain, across)
    return mean.astype(float).reshape(-1, n), np.diagonal(joint).astype(float).reshape(-1, n)


HARD = {
    "wide prior": (1e8 * np.eye(2), [[1, 1], [0, 1]], np.zeros((2, 2)), [[1, 0]], [[1e-6]]),
    "wider still": (
        1e14 * np.eye(3),
        [[1, 1, 0.5], [0, 1, 1], [0, 0, 1]],
        np.diag([0, 0, 1e-9]),
        [[1, 0, 0]],
        [[1e-8]],
    ),
    "a state that dies away": (np.eye(2), [[0.5, 0.375], [0.375, 0.5]], np.zeros((2, 2)), [[1, 0]], [[1]]),
    "a moving average with no noise": (np.eye(2), [[0.5, 1], [0, 0]], [[1, 0.125], [0.125, 1 / 64]], [[1, 0]], [[0]]),
    "unlike units": (np.diag([1e12, 1e-12]), [[1, 2.0**40], [0, 1]], np.diag([1e6, 1e-18]), [[1, 0]], [[1e10]]),
}


@pytest.mark.parametrize("name", HARD)
def test_ill_conditioned_models_match_rational_arithmetic(name):
    keys = (
        "start_covariance",
        "transition_matrix",
        "transition_covariance",
        "observation_matrix",
        "observation_covariance",
    )
    numbers = dict(zip(keys, HARD[name], strict=True))
    values = 3 + 2 * np.arange(22) + np.random.default_rng(0).integers(-2, 3, 22) / 1024
    means, variances = exact_smoother(numbers, values)
    found = StateSpace(**numbers).smooth(values)
    assert_allclose(found.sd**2, variances, rtol=1e-7, atol=1e-28 * variances.max())
    assert np.all(abs(found.mean - means) <= 1e-7 * np.sqrt(variances) + 1e-13 * abs(means).max(axis=0))


def test_a_diffuse_coordinate_has_infinite_variance_until_it_is_seen():
    model = StateSpace(
        drift_matrix=[[0, 1], [0, 0]],
        diffusion_covariance=[0, 0],
        observation_matrix=[1, 0],
        observation_covariance=4,
        time="t",
    )
    belief = model.filter([np.nan, 1e9 + 10, 1e9 + 30], times=[0, 86400, 3 * 86400])
    assert_array_equal(belief.sd[:2], [[np.inf, np.inf], [2, np.inf]])
    assert_allclose(belief.mean[2], [1e9 + 30, 10 / 86400], rtol=1e-7)
    assert_allclose(belief.sd[2], [2, np.sqrt(8) / (2 * 86400)], rtol=1e-12)
    assert np.isnan(model.residuals([1, 2, 4], times=[0, 1, 2])[:, 0]).tolist() == [True, True, False]


def test_a_coordinate_that_is_never_seen_spoils_no_other():
    values = np.random.default_rng(0).normal(size=30)
    both = StateSpace(
        transition_matrix=np.eye(2), transition_covariance=[1, 2], observation_matrix=[1, 1], observation_covariance=1
    )
    their_sum = StateSpace(transition_matrix=1, transition_covariance=3, observation_matrix=1, observation_covariance=1)
    assert_allclose(both.smooth(values).mean.sum(axis=1), their_sum.smooth(values).mean[:, 0], atol=1e-12)
    assert np.isinf(both.smooth(values).sd).all()


@pytest.mark.parametrize("share_missing", [0, 0.1])
def test_a_sequence_has_the_same_bits_alone_among_others_and_in_a_stream(share_missing):
    rng = np.random.default_rng(4)
    model = StateSpace(**random_numbers(rng, 4, 2))
    sequences = [
        with_gaps(rng, rng.normal(size=(length, 2)), share_missing) for length in [60, 60, 60, 1, 3000, 0, 60, 59] * 6
    ]
    for verb in ("filter", "smooth"):
        together = getattr(model.set_params(n_jobs=2), verb)(sequences)
        for index, each in enumerate(sequences[:16]):
            alone = getattr(model.set_params(n_jobs=1), verb)(each)
            assert_array_equal(together.mean[index], alone.mean)
            assert_allclose(together.covariance[index], alone.covariance, rtol=1e-12 * (verb == "smooth"))
    assert_array_equal(model.stream().extend(sequences[4]).covariance, model.filter(sequences[4]).covariance)
    cube = np.stack(sequences[:3])
    assert_array_equal(model.predict(cube), model.smooth(sequences[:3]).mean)


@pytest.mark.parametrize("n", [1, 3, 9])
def test_steady_rows_score_to_the_same_bits_as_in_a_stream(n):
    rng = np.random.default_rng(n)
    model, values = StateSpace(**random_numbers(rng, n, 2)), with_gaps(rng, rng.normal(size=(5000, 2)), 0.001)
    values[2000:3000, 1] = np.nan
    stream = model.stream()
    stream.extend(values, give=None)
    assert model.score(values) == stream.log_likelihood
    assert_array_equal(model.forecast(values).states.mean, stream.forecast().states.mean)
    values[4500, 0] = 1e101
    with pytest.raises(DataError, match="too large") as refusal:
        model.score(values)
    assert refusal.value.row == 4500


def test_a_stream_takes_the_rows_before_one_that_is_not_a_number():
    model = StateSpace(**WALK, control_matrix=1)
    stream = model.stream()
    with pytest.raises(DataError, match="not a number") as refusal:
        stream.extend([1.0, 2.0, "n/d", 4.0], controls=[5, 6, 7, 8])
    assert refusal.value.row == stream.n_rows == 2
    assert stream.log_likelihood == model.score([1.0, 2.0], controls=[5, 6])


def test_a_stream_smooths_forecasts_and_resumes(tmp_path):
    rng = np.random.default_rng(5)
    model = StateSpace(**random_numbers(rng, 3, 2), transform="difference")
    values = with_gaps(rng, rng.normal(size=(30, 2)), 0.1)
    stream = model.stream(lag=4)
    for t, row in enumerate(values):
        with pytest.raises(DataError):
            stream.push([np.inf, 0])
        stream.push(row)
        stream.save(tmp_path / "stream.json")
        stream = markovia.Stream.load(tmp_path / "stream.json") if t % 2 else pickle.loads(pickle.dumps(stream))
        expected = model.smooth(values[: t + 1])
        for found, whole in zip(stream.smoothed, expected, strict=True):
            assert_allclose(found[-t - 1 :], whole[-5:], rtol=1e-12)
    assert stream.log_likelihood == model.score(values)
    assert_array_equal(stream.forecast(3).upper["x2"], model.forecast(values, steps=3).upper["x2"])
    stream.end()
    assert_array_equal(stream.extend(values, give="surprises"), -model.log_scores(values))


def test_forecasts_and_residuals_are_those_of_statsmodels():
    rng = np.random.default_rng(6)
    numbers, values = random_numbers(rng, 3, 2, (25,)), rng.normal(size=(20, 2))
    peer = by_statsmodels(numbers, np.vstack([values, np.full((5, 2), np.nan)]))
    model, sds = StateSpace(**numbers), np.sqrt(np.diagonal(peer.forecasts_error_cov))
    ahead = model.forecast(values, steps=5, level=0.6826894921370859)
    assert_allclose(ahead.states.covariance, peer.filtered_state_cov.T[20:], atol=1e-9)
    assert_allclose(ahead.upper["x2"], peer.forecasts[1, 20:] + sds[20:, 1])
    assert_allclose(model.anticipate(values), peer.forecasts.T[:20])
    assert_allclose(model.residuals(values), peer.forecasts_error.T[:20] / sds[:20])


def test_samples_have_the_residuals_and_states_of_their_model():
    rng = np.random.default_rng(7)
    model = StateSpace(**random_numbers(rng, 3, 2), control_matrix=rng.normal(size=3))
    controls = rng.normal(size=20_000)
    values, states = model.sample(seed=1, controls=controls)
    belief = model.smooth(values, controls=controls)
    for scores in (model.residuals(values, controls=controls), (states - belief.mean) / belief.sd):
        assert_allclose(scores.mean(axis=0), 0, atol=0.06)
        assert_allclose(scores.std(axis=0), 1, atol=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transition_covariance": -1}, r"transition_covariance\[s1\]\[s1\] is a variance"),
        ({"observation_matrix": [[1], [1]], "observation_covariance": [[1, 2], [2, 1]]}, "not a covariance"),
        ({"observation_matrix": [[1], [1]], "observation_covariance": [[1, 0.5], [0.4, 1]]}, "symmetric"),
        (
            {"observation_matrix": [[1, 0]], "states": ["level"]},
            '"observation_matrix" must be a list of 1 row, each a list of 1 number',
        ),
        ({"transition_matrix": np.nan}, "must be a number"),
        ({"transition_matrix": None}, '"transition_matrix" is missing'),
        ({"start_covariance": "stationary"}, "never forgets"),
        ({"time": "t"}, "needs rates"),
        ({"freeze": "means"}, 'no "means" to freeze'),
        ({"drift_matrix": 0, "diffusion_covariance": 2}, "they disagree"),
        ({"states": list(map(str, range(129)))}, "from 1 to 128"),
    ],
)
def test_a_bad_model_is_refused_by_name(change, message):
    with pytest.raises(ModelError, match=message):
        StateSpace(**WALK | change).score([1.0])


def test_data_with_no_density_is_refused():
    with pytest.raises(ImpossibleError, match="no variance at step 2"):
        StateSpace(**WALK | {"transition_covariance": 0, "observation_covariance": 0}).score([1.0, 1.0])


def test_a_slow_rate_survives_beside_a_fast_one():
    model = StateSpace(
        drift_matrix=[[-1e-3, 1e12], [0, -1e-3]],
        diffusion_covariance=0,
        start_mean=[0, 1],
        start_covariance=0,
        observation_matrix=[0, 1],
        observation_covariance=1,
    )
    assert_allclose(model.filter([np.nan] * 2).mean[1], np.exp(-1e-3) * np.array([1e12, 1]), rtol=1e-13)
