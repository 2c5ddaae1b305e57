"""Extended, unscented and particle filters, against the Kalman filter, textbook forms and a fine grid."""

import contextlib
import gc
import pickle
import weakref

import markovia
import numpy as np
import pytest
from markovia import DataError, ImpossibleError, ModelError, ParticleWarning, StateSpace
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

MOVE, SEEN = np.array([[0.9, 0.3], [-0.2, 0.8]]), np.array([[1, 0.5], [0, 1]])
NOISES = {
    "start_mean": np.array([0.5, -0.3]),
    "start_covariance": np.array([[1, 0.2], [0.2, 0.5]]),
    "transition_covariance": np.array([[0.5, 0.1], [0.1, 0.3]]),
    "observation_covariance": np.array([[1, 0.3], [0.3, 2]]),
}
LINEAR = NOISES | {"transition_matrix": MOVE, "observation_matrix": SEEN}


@pytest.fixture(scope="module")
def values():
    drawn = StateSpace(**LINEAR).sample(40, seed=0).observations
    drawn[5], drawn[9, 0], drawn[12, 1] = np.nan, np.nan, np.nan
    return drawn


@pytest.mark.parametrize("method", ["extended", "unscented"])
@pytest.mark.parametrize("parts", ["move", "observe", "move observe"])
def test_linear_functions_give_the_kalman_answer(values, method, parts):
    changes = {
        "move": {"move": lambda x, _: x @ MOVE.T, "transition_matrix": None},
        "observe": {"observe": lambda x, _: x @ SEEN.T, "observation_matrix": None},
    }
    model = StateSpace(
        **LINEAR | {key: value for part in parts.split() for key, value in changes[part].items()}, method=method
    )
    exact = StateSpace(**LINEAR)
    assert model.score(values) == pytest.approx(exact.score(values), rel=1e-9)
    for found, expected in zip(model.smooth(values), exact.smooth(values), strict=True):
        assert_allclose(found, expected, atol=1e-8)
    assert_allclose(model.forecast(values, steps=2).lower["x1"], exact.forecast(values, steps=2).lower["x1"])


def swing(points, _step=None):
    angle, speed = points.T
    return np.column_stack([angle + 0.3 * speed, 0.9 * speed - 0.5 * np.sin(angle)])


def sight(points, _step=None):
    return np.column_stack([np.sin(points[:, 0]), points[:, 0] * points[:, 1]])


SLOPES = {
    swing: lambda x, _=None: np.array([[1, 0.3], [-0.5 * np.cos(x[0]), 0.9]]),
    sight: lambda x, _=None: np.array([[np.cos(x[0]), 0], [x[1], x[0]]]),
}


def by_tangent(function, mean, covariance):
    slopes = SLOPES[function](mean)
    return function(mean[None])[0], slopes @ covariance @ slopes.T, covariance @ slopes.T


def by_sigma_points(function, mean, covariance):
    upper = np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
    offsets, weights = np.sqrt(3) * np.vstack([[0, 0], upper.T, -upper.T]), np.array([2, 1, 1, 1, 1]) / 6
    images = function(mean + offsets)
    centred = images - weights @ images
    return weights @ images, centred.T * weights @ centred, offsets.T * weights @ centred


def textbook(through, values):
    mean, covariance, score, steps = NOISES["start_mean"], NOISES["start_covariance"], 0, []
    for row in values:
        expected, spread, across = through(sight, mean, covariance)
        spread = spread + NOISES["observation_covariance"]
        gain = across @ np.linalg.inv(spread)
        score += stats.multivariate_normal.logpdf(row, expected, spread)
        now = mean + gain @ (row - expected), covariance - gain @ spread @ gain.T
        mean, covariance, across = through(swing, *now)
        covariance = covariance + NOISES["transition_covariance"]
        steps.append((*now, mean, covariance, across @ np.linalg.inv(covariance)))
    smoothed = [steps[-1][:2]]
    for mean, covariance, ahead, spread, gain in steps[-2::-1]:
        smoothed.insert(
            0, (mean + gain @ (smoothed[0][0] - ahead), covariance + gain @ (smoothed[0][1] - spread) @ gain.T)
        )
    return score, *map(np.array, zip(*smoothed, strict=True))


@pytest.mark.parametrize(("method", "has_slopes"), [("extended", True), ("extended", False), ("unscented", False)])
def test_filters_and_smoothers_match_their_textbook_forms(method, has_slopes):
    slopes = {"move_slopes": SLOPES[swing], "observe_slopes": SLOPES[sight]} if has_slopes else {}
    model = StateSpace(**NOISES, move=swing, observe=sight, method=method, **slopes)
    values = model.sample(25, seed=1).observations
    score, means, covariances = textbook(by_tangent if method == "extended" else by_sigma_points, values)
    assert model.score(values) == pytest.approx(score, rel=1e-8)
    assert_allclose(model.smooth(values).mean, means, atol=1e-7)
    assert_allclose(model.smooth(values).covariance, covariances, atol=1e-7)


@pytest.mark.filterwarnings("ignore::markovia.ParticleWarning")
@pytest.mark.parametrize(
    ("verb", "resampling"),
    [("filter", "systematic"), ("filter", "stratified"), ("filter", "residual"), ("smooth", "systematic")],
)
def test_particles_converge_to_the_kalman_answer_as_one_over_root_n(values, verb, resampling):
    exact, counts = getattr(StateSpace(**LINEAR), verb)(values), [250, 1000, 4000, 16000]
    errors = []
    for count in counts:
        runs = [
            getattr(StateSpace(**LINEAR, particles=count, resampling=resampling, seed=seed), verb)(values)
            for seed in range(12)
        ]
        errors.append([np.sqrt(np.mean([(run[part] - exact[part]) ** 2 for run in runs])) for part in (0, 1)])
    assert_allclose(np.polyfit(np.log(counts), np.log(errors), 1)[0], -0.5, atol=0.07)
    assert max(errors[-1]) < 0.02


@pytest.mark.filterwarnings("ignore::markovia.ParticleWarning")
@pytest.mark.parametrize("resampling", ["systematic", "stratified", "residual"])
def test_the_likelihood_estimate_is_unbiased(values, resampling):
    exact = StateSpace(**LINEAR).score(values[:10])
    model = StateSpace(**LINEAR, particles=21, resampling=resampling, resample_below=0.8)
    ratios = np.exp([model.set_params(seed=seed).score(values[:10]) - exact for seed in range(4000)])
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) < 0.15


def test_particles_forecast_and_judge_as_the_kalman_filter_does(values):
    exact, model = StateSpace(**LINEAR), StateSpace(**LINEAR, particles=50_000)
    assert_allclose(model.residuals(values), exact.residuals(values), atol=0.04)
    assert_allclose(model.forecast(values, steps=3).upper["x1"], exact.forecast(values, steps=3).upper["x1"], atol=0.05)


def test_a_model_may_draw_its_own_noise(values):
    def draw(points, step):
        return step.rng.multivariate_normal([0, 0], NOISES["transition_covariance"], len(points)) + points @ MOVE.T

    def log_move_density(points, to, _):
        return stats.multivariate_normal.logpdf(to - points @ MOVE.T, cov=NOISES["transition_covariance"])

    def log_density(points, step):
        return stats.norm.logpdf(step.row[0], points[:, 0], 2)

    start = {key: NOISES[key] for key in ("start_mean", "start_covariance")}
    model = StateSpace(**start, draw=draw, log_move_density=log_move_density, log_density=log_density)
    exact = StateSpace(**LINEAR | {"observation_matrix": [1, 0], "observation_covariance": 4})
    assert model.score(values[:, 0]) == pytest.approx(exact.score(values[:, 0]), abs=0.2)
    assert_allclose(model.smooth(values[:, 0]).mean, exact.smooth(values[:, 0]).mean, atol=0.1)


def test_when_every_weight_vanishes_the_error_names_the_step():
    def within_one(points, step):
        return np.where(abs(step.row[0] - points[:, 0]) < 1, 0, -np.inf)

    model = StateSpace(start_covariance=1, transition_matrix=1, transition_covariance=1, log_density=within_one)
    with pytest.raises(ImpossibleError, match=r"row 4 \(sequence 1, step 2.*vanished at step 3") as caught:
        model.score([0, 0, 0, 1, 99, 0], [2, 4])
    assert caught.value.row == 4
    stream = model.stream()
    stream.push(0.5)
    with pytest.raises(ImpossibleError, match="vanished at step 2"):
        stream.push(99)
    stream.push(1.0)
    assert stream.log_likelihood == model.score([0.5, 1.0])


def test_a_value_far_in_the_tail_keeps_a_finite_score_and_is_warned_of(values):
    wild = values.copy()
    wild[20] = 500
    with pytest.warns(ParticleWarning, match="at step 21"):
        assert -1e6 < StateSpace(**LINEAR, method="particle").score(wild) < -1e4


def test_faults_in_a_function_reach_the_caller(values):
    def scoring(observe):
        return StateSpace(**NOISES, transition_matrix=MOVE, observe=observe).score(values)

    with pytest.raises(ZeroDivisionError):
        scoring(lambda *_: 1 / 0)
    with pytest.raises(ModelError, match=r"observe gave an array of shape \(2, 5\), where \(5, 2\)"):
        scoring(lambda points, _: points.T)
    with pytest.raises(DataError, match=r"row 3 .*observe gave nan at step 4"):
        scoring(lambda points, step: points * (np.nan if step.index == 3 else 1))


def test_a_nonlinear_model_is_fitted_saved_and_streamed(tmp_path):
    model = StateSpace(
        start_covariance=0.1, transition_covariance=0.01, observation_covariance=0.09, move=drift, observe=cube
    )
    values = model.sample(600, seed=3).observations
    model.set_params(observation_covariance=1.0).fit(values)
    assert model.observation_covariance_.item() == pytest.approx(0.09, rel=0.3)
    model.save(tmp_path / "model.json")
    with pytest.raises(ModelError, match="needs its functions"):
        markovia.load(tmp_path / "model.json")
    stream = markovia.load(tmp_path / "model.json", move=drift, observe=cube).stream(lag=3)
    stream.extend(values[:100])
    pickle.loads(pickle.dumps(stream)).save(tmp_path / "stream.json")
    stream = markovia.Stream.load(tmp_path / "stream.json", move=drift, observe=cube)
    stream.extend(values[100:])
    assert_allclose(stream.smoothed.mean, model.smooth(values).mean[-4:])


def drift(points, _):
    return 0.9 * points + 0.1


def cube(points, _):
    return points + points**3 / 3


VOLATILITY = {
    "transition_matrix": 0.95,
    "transition_offset": -0.45,
    "transition_covariance": 0.06,
    "start_covariance": "stationary",
    "observation_matrix": 1,
    "observation_offset": 0.001,
    "observation_covariance": 1,
}


def on_a_grid(model, returns):
    persistence, offset, variance = (
        each.item() for each in (model.transition_matrix_, model.transition_offset_, model.transition_covariance_)
    )
    grid = np.linspace(-16, -2, 300)
    moves = stats.norm.pdf(grid, offset + persistence * grid[:, None], np.sqrt(variance))
    start = stats.norm.pdf(grid, offset / (1 - persistence), np.sqrt(variance / (1 - persistence**2)))
    chain = markovia.HMM(
        emissions="log-likelihood", start=start / start.sum(), transitions=moves / moves.sum(axis=1)[:, None]
    )
    densities = stats.norm.logpdf(returns, model.observation_offset_, np.exp(grid / 2))
    return chain.score(densities), chain.smooth(densities) @ grid


def test_stochastic_volatility_matches_a_fine_grid():
    model = StateSpace("stochastic-volatility", **VOLATILITY, particles=20_000)
    returns = model.sample(300, seed=4).observations
    score, smoothed = on_a_grid(model, returns)
    assert model.score(returns) == pytest.approx(score, abs=0.3)
    assert_allclose(model.predict(returns)[:, 0], smoothed, atol=0.06)
    assert_array_equal(model.stream().extend(returns).mean, model.filter(returns).mean)
    assert model.residuals(returns).std() == pytest.approx(1, abs=0.1)


def test_stochastic_volatility_is_fitted_to_its_exact_likelihood():
    truth = StateSpace("stochastic-volatility", **VOLATILITY)
    returns = truth.sample(2000, seed=5).observations
    model = StateSpace("stochastic-volatility").fit(returns)
    assert model.report_.log_likelihood == pytest.approx(on_a_grid(model, returns)[0], abs=1e-3)
    assert model.report_.log_likelihood > on_a_grid(truth, returns)[0]
    persistence = model.parameters(returns)["transition_matrix[log_variance][log_variance]"]
    assert persistence.lower < 0.95 < persistence.upper < 1


def radar(**changes):
    numbers = {
        "drift_matrix": np.eye(4, k=2),
        "diffusion_covariance": [0, 0, 0.5, 0.5],
        "observation_covariance": [400, 0.04],
        "sensor": (100, -200),
        "angles": "degrees",
    }
    return StateSpace("range-bearing", **numbers | changes)


@pytest.mark.parametrize("method", ["extended", "unscented", "particle"])
def test_a_track_is_followed_across_north(method):
    start = {"start_mean": [-3000, 8000, 80, 0], "start_covariance": [900, 900, 25, 25]}
    readings, states = radar(**start).sample(100, seed=6)
    readings[:, 1] %= 360
    assert readings[:, 1].min() < 5 and readings[:, 1].max() > 355
    belief = radar(**start if method == "particle" else {}, method=method).filter(readings)
    scores = ((belief.mean - states) / belief.sd)[1:]
    assert abs(scores).max() < 4 and 0.6 < scores.std() < 1.4


def test_bearings_may_be_radians_from_east():
    readings = radar(start_mean=[5000, 100, 0, -40], start_covariance=1).sample(60, seed=7).observations
    turned = np.column_stack([readings[:, 0], np.radians(90 - readings[:, 1])])
    other = radar(angles="radians", bearing_from="east", observation_covariance=[400, np.radians(0.2) ** 2])
    assert_allclose(other.smooth(turned).mean, radar().smooth(readings).mean, rtol=1e-8)
    fitted = StateSpace("range-bearing", angles="degrees", sensor=(100, -200)).fit(readings)
    assert_allclose(np.diagonal(fitted.observation_covariance_), [400, 0.04], rtol=0.5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (radar(method="particle"), "diffuse start"),
        (radar(method="kalman"), "not linear"),
        (radar(angles=None), '"angles" is missing'),
        (StateSpace("stochastic-volatility", **VOLATILITY, method="unscented"), "only the particle filter"),
        (StateSpace(**LINEAR, method="kalman", particles=100), "only the particle filter has particles"),
    ],
)
def test_a_method_that_does_not_suit_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.score(np.ones((3, len(model.columns_))))


def test_volatility_refuses_prices_and_returns_that_are_often_zero():
    returns = StateSpace("stochastic-volatility", **VOLATILITY).sample(250, seed=8).observations[:, 0]
    with pytest.raises(DataError, match="log-return"):
        StateSpace("stochastic-volatility").fit(100 * np.exp(np.cumsum(returns)))
    with pytest.raises(DataError, match="exactly equal"):
        StateSpace("stochastic-volatility").fit(returns * (np.arange(250) % 7 < 5))


@pytest.mark.parametrize("seed", range(3))
def test_volatility_that_swings_widely_and_soon_forgets_is_fitted(seed):
    wild = VOLATILITY | {"transition_matrix": 0.5, "transition_covariance": 3.0}
    returns = StateSpace("stochastic-volatility", **wild).sample(2000, seed=seed).observations
    fitted = StateSpace("stochastic-volatility").fit(returns)
    assert fitted.transition_matrix_.item() == pytest.approx(0.5, abs=0.1)
    assert fitted.transition_covariance_.item() == pytest.approx(3, abs=0.7)


class Flaky:
    def __init__(self, failing_call):
        self.n_left = failing_call
        self.model = StateSpace(
            start_covariance=1, transition_covariance=1, observation_matrix=1, observation_covariance=1, move=self.move
        )
        self.stream = self.model.stream(lag=2)

    def move(self, points, _):
        self.n_left -= 1
        if self.n_left == 0:
            raise KeyboardInterrupt
        return points + 1


@pytest.mark.parametrize("failing_call", range(1, 9))
def test_a_function_that_raises_costs_a_stream_nothing(failing_call):
    owner = Flaky(failing_call)
    while owner.stream.n_rows < 10:
        with contextlib.suppress(KeyboardInterrupt):
            owner.stream.push(owner.stream.n_rows**2)
    assert_allclose(owner.stream.smoothed.mean, owner.model.smooth(np.arange(10) ** 2).mean[-3:])
    watch = weakref.ref(owner)
    del owner
    gc.collect()
    assert watch() is None
