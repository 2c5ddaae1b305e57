"""Fitting linear-Gaussian models, against statsmodels and published figures."""

import warnings
from pathlib import Path

import markovia
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from linear_models import WALK, random_numbers, spread, with_gaps
from markovia import DataError, StateSpace
from numpy.testing import assert_allclose, assert_array_equal

NILE = np.loadtxt(Path(__file__).parents[2] / "examples" / "nile.csv", delimiter=",", skiprows=1, usecols=1)


def test_the_nile_has_durbin_and_koopmans_variances():
    model = StateSpace("local-level").fit(NILE)
    assert model.observation_covariance_.item() == pytest.approx(15099, abs=1)
    assert model.transition_covariance_.item() == pytest.approx(1469.1, abs=0.5)
    peer = sm.tsa.UnobservedComponents(NILE, "llevel", use_exact_diffuse=True)
    assert model.report_.log_likelihood == pytest.approx(peer.loglike([15099, 1469.1]), abs=1e-5)
    errors = peer.smooth([15098.5, 1469.18], cov_type="approx").bse
    assert_allclose([each.standard_error for each in model.parameters(NILE).values()], errors[::-1], rtol=1e-3)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, 1e10)])
def test_a_fit_depends_on_no_unit(scale, shift):
    ready = StateSpace("local-level")
    typed = StateSpace(
        transition_matrix=1,
        transition_covariance=1,
        observation_matrix=1,
        observation_covariance=1,
        freeze=["transition_matrix", "observation_matrix"],
    )
    for model in (ready, typed):
        model.fit(scale * NILE + shift)
        assert model.transition_covariance_.item() / scale**2 == pytest.approx(1469.1, abs=2)


@pytest.mark.parametrize("seed", range(8))
def test_a_trend_is_fitted_at_least_as_well_as_by_statsmodels(seed):
    rng = np.random.default_rng(seed)
    sds = 10.0 ** rng.uniform(-2, 0.5, 3) * (rng.random(3) > 0.25) + [0.01, 0, 0]
    noise = sds * rng.normal(size=(rng.choice([40, 300]), 3))
    values = noise[:, 0] + np.cumsum(noise[:, 1] + np.cumsum(noise[:, 2]))
    model = StateSpace("local-trend").fit(values)
    with warnings.catch_warnings(action="ignore"):
        peer = sm.tsa.UnobservedComponents(values, "lltrend", use_exact_diffuse=True)
        best = max(
            peer.fit(start, disp=False, method=method).llf
            for start in (None, sds**2 + 1e-6)
            for method in ("lbfgs", "nm")
        )
    assert model.report_.converged
    assert model.report_.log_likelihood > best - 1e-5


def test_a_variance_whose_best_value_is_zero_gets_there():
    values = np.tile([1.0, -1.0], 30) + np.random.default_rng(0).normal(size=60) / 10
    model = StateSpace("local-level").fit(values)
    assert model.transition_covariance_.item() == 0
    assert model.observation_covariance_.item() == pytest.approx(values.var(ddof=1), rel=1e-5)
    assert [each.standing for each in model.parameters(values).values()] == ["boundary", "estimated"]


def test_an_autoregression_in_noise_reaches_the_optimum_of_statsmodels():
    truth = StateSpace(
        transition_matrix=0.8,
        transition_covariance=1,
        observation_matrix=1,
        observation_covariance=0.5,
        observation_offset=50,
        start_covariance="stationary",
    )
    values = truth.sample(500, seed=2).observations
    model = truth.set_params(transition_matrix=0.2, observation_offset=1, freeze="observation_matrix").fit(values)
    with warnings.catch_warnings(action="ignore"):
        peer = sm.tsa.SARIMAX(values, np.ones(500), (1, 0, 0), measurement_error=True).fit(
            disp=False, cov_type="approx"
        )
    assert model.report_.log_likelihood == pytest.approx(peer.llf, abs=1e-4)
    found = model.parameters(values)
    assert found["transition_matrix[s1][s1]"].standard_error == pytest.approx(peer.bse[1], rel=1e-2)
    loose = StateSpace.from_dict(model.to_dict(), freeze=()).parameters(values)
    assert [name for name, each in loose.items() if each.standing == "unidentified"] == [
        "transition_covariance[s1][s1]",
        "observation_matrix[x1][s1]",
    ]


def test_any_pattern_of_frozen_entries_stays_put_while_the_rest_reach_a_maximum():
    rng = np.random.default_rng(8)
    truth = random_numbers(rng, 2, 3) | {
        "transition_covariance": spread(rng, 2),
        "observation_covariance": spread(rng, 3) + 3 * np.eye(3),
    }
    values = with_gaps(rng, StateSpace(**truth).sample(400, seed=0).observations, 0.05)
    frozen = [
        "observation_matrix",
        "transition_offset",
        "transition_matrix[s2]",
        "observation_covariance[x1][x3]",
        "observation_covariance[x2][x2]",
    ]
    model = StateSpace(**truth, freeze=frozen).fit(values)
    assert_array_equal(model.transition_matrix_[1], truth["transition_matrix"][1])
    assert_array_equal(
        model.observation_covariance_[[0, 2, 1], [2, 0, 1]], truth["observation_covariance"][[0, 2, 1], [2, 0, 1]]
    )
    assert model.report_.n_parameters == 2 + 3 + 3 + 4
    assert model.score(values) > StateSpace(**truth).score(values)
    best, tree = model.score(values), model.to_dict()
    for name, each in model.parameters(values).items():
        key, *places = name.replace("]", "").split("[")
        for nudge in (-1e-3, 1e-3):
            matrix, place = np.array(tree[key]), tuple(int(place[1:]) - 1 for place in places)
            matrix[place] = matrix[place[::-1] if key.endswith("covariance") else place] = each.value + nudge
            if not key.endswith("covariance") or np.linalg.eigvalsh(matrix).min() > 0:
                assert StateSpace.from_dict(tree | {key: matrix}).score(values) < best + 1e-7


def test_dates_give_constant_velocity_its_gaps_and_its_unit(tmp_path):
    rng = np.random.default_rng(9)
    seconds = np.cumsum(rng.integers(1, 9, 3000))
    truth = StateSpace(
        drift_matrix=[[0, 1], [0, 0]],
        diffusion_covariance=[0, 0.04],
        observation_matrix=[1, 0],
        observation_covariance=25,
        time="t",
    )
    values = truth.sample(seed=3, times=seconds).observations[:, 0]
    frame = pd.DataFrame({"when": pd.Timestamp("2026-03-01", tz="UTC") + pd.to_timedelta(seconds, "s"), "east": values})
    model = StateSpace("constant-velocity").fit(frame)
    assert (model.states_, model.columns_) == (["position", "velocity"], ["east", "when"])
    assert model.diffusion_covariance_[1, 1] == pytest.approx(0.04, rel=0.15)
    assert model.score(frame) == pytest.approx(
        StateSpace("constant-velocity").fit(values, times=seconds).report_.log_likelihood
    )
    model.save(tmp_path / "model.json")
    again = markovia.load(tmp_path / "model.json")
    assert again.to_dict() == model.to_dict()
    pd.testing.assert_frame_equal(
        again.smooth(frame.set_index("when")).sd.reset_index(drop=True), model.smooth(frame).sd
    )
    assert_allclose(np.diff(model.forecast(frame, steps=3).times), np.diff(seconds).mean(), rtol=1e-6)
    stream = model.stream()
    for row in frame[:5].itertuples():
        stream.push(row)
    assert_allclose(stream.belief.mean, model.filter(frame[:5]).mean.iloc[-1])


def test_data_with_no_maximum_is_refused():
    with pytest.raises(DataError, match="straight line"):
        StateSpace("local-trend").fit(np.arange(20) / 10)
    with pytest.raises(DataError, match="no maximum"):
        StateSpace(**WALK, freeze=["transition_matrix", "observation_matrix"]).fit(np.ones(20))


def test_a_matrix_that_changes_is_held_whole_and_may_lack_what_no_value_needs():
    rng = np.random.default_rng(10)
    seen = np.stack([np.ones((300, 2)), rng.normal(size=(300, 2))], axis=2)
    errors = np.array([[[variance, 0.8], [0.8, 1]] for variance in rng.uniform(1, 3, 300)])
    numbers = {"transition_matrix": np.eye(2), "transition_covariance": np.eye(2) / 100, "observation_matrix": seen}
    model = StateSpace(**numbers, observation_covariance=errors, freeze="transition_matrix")
    values = model.sample(300, seed=0).observations.copy()
    values[7, 0] = np.nan
    before = model.score(values)
    errors[7, 0, 0] = np.nan
    assert model.set_params(observation_covariance=errors).score(values) == pytest.approx(before, rel=1e-12)
    assert model.fit(values).report_.n_parameters == 2
    assert model.score(values) > before
    assert_array_equal(model.observation_matrix_, seen)


def test_a_frozen_covariance_lets_the_variances_reach_a_correlation_of_one():
    numbers = {"transition_matrix": [[1, 1], [0, 1]], "observation_matrix": [1, 0], "observation_covariance": 1}
    values = StateSpace(**numbers, transition_covariance=[[0.25, 0.5], [0.5, 1]]).sample(400, seed=1).observations
    frozen = ["transition_matrix", "emissions", "transition_covariance[s1][s2]"]
    model = StateSpace(**numbers, transition_covariance=[[3, 1], [1, 3]], freeze=frozen).fit(values)
    on_the_edge = [[[each, 1], [1, 1 / each]] for each in np.geomspace(0.1, 10, 200)]
    assert (
        model.score(values)
        > max(StateSpace(**numbers, transition_covariance=each).score(values) for each in on_the_edge) - 1e-6
    )
    assert [each.standing for each in model.parameters(values).values()] == ["estimated", "boundary"]


@pytest.mark.parametrize(("frequency", "form"), [("B", "%Y%m%d"), ("MS", "%Y%m"), ("B", "%Y%m%d%H%M")])
def test_dates_in_digits_alone_fit_as_dates_do(frequency, form):
    dates = pd.date_range("2020-11-02", periods=100, freq=frequency, unit="s")
    frame, digits = pd.DataFrame({"when": dates, "flow": NILE}), dates.strftime(form).astype(int)
    model = StateSpace("local-level").fit(frame)
    for same in frame.assign(when=digits), frame.assign(when=digits).set_index("when"):
        assert StateSpace("local-level").fit(same).to_dict() == model.to_dict()
    model = StateSpace("local-level", time="when").fit(frame)
    for times in digits, dates.astype(int), 1000 * dates.astype(int):
        assert model.score(frame.assign(when=times)) == pytest.approx(model.score(frame))
        assert model.score(NILE[:2], times=times[:2]) == pytest.approx(model.score(frame[:2]))


def test_a_frames_time_is_found_by_its_name_and_never_guessed_from_another():
    frame = pd.DataFrame({"t": np.cumsum(np.arange(100) % 3 + 1), "flow": NILE})
    model = StateSpace("constant-velocity", observation_covariance=15000).fit(frame)
    assert (model.columns_, model.observation_covariance_.item()) == (["flow", "t"], 15000)
    assert StateSpace("local-level").fit(frame.assign(t=range(100))).columns_ == ["flow"]
    dates = pd.date_range("2020", periods=100)
    with pytest.raises(DataError, match="needs the columns"):
        model.score(frame[["flow"]].assign(uploaded=dates))
    with pytest.raises(DataError, match="time_unit"):
        model.score(frame.assign(t=dates))
    with pytest.raises(DataError, match="to_datetime"):
        StateSpace("local-level").fit(frame.assign(t=dates.strftime("%d.%m.%Y")))
    with pytest.warns(markovia.FitWarning, match="several sequences"):
        StateSpace("local-level").fit(frame.assign(t=np.arange(100) // 2))


@pytest.mark.parametrize("lengths", [[10**9], [101, -1]])
def test_lengths_that_do_not_fit_the_times_are_refused(lengths):
    with pytest.raises(DataError, match="lengths"):
        StateSpace("local-level").fit(NILE, lengths, times=np.arange(100))


def test_an_unknown_unit_of_time_is_refused_by_name():
    with pytest.raises(ValueError, match="time_unit must be one of 'seconds'"):
        StateSpace("local-level", time_unit="weeks").fit(NILE, times=np.arange(100))
