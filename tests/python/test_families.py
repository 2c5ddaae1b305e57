"""One kit for every family, with SciPy as the judge."""

import itertools
from typing import NamedTuple

import markovia
import numpy as np
import pytest
from markovia import HMM
from scipy import stats


class Inflated:
    def __init__(self, zeros, inner):
        self.zeros, self.inner = zeros, inner

    def logpdf(self, x):
        own = log_density(self.inner, x) + np.log1p(-self.zeros)
        at_zero = np.logaddexp(np.log(self.zeros), own) if hasattr(self.inner, "logpmf") else np.log(self.zeros)
        return np.where(x == 0, at_zero, own)

    def cdf(self, x):
        return (x >= 0) * self.zeros + (1 - self.zeros) * self.inner.cdf(x)


class Angles:
    """SciPy counts from half a turn before the mean, and markovia from -pi."""

    def __init__(self, mean, concentration):
        self.logpdf = stats.vonmises(concentration, mean).logpdf
        self.cdf = lambda x: np.subtract(*stats.vonmises(concentration, mean).cdf([x, 0 * x - np.pi]))


def log_density(law, x):
    return law.logpmf(x) if hasattr(law, "logpmf") else law.logpdf(x)


class Family(NamedTuple):
    """`fields` are for two ordinary states, then for extreme ones."""

    law: object
    fields: dict
    keys: dict = {}  # noqa: RUF012
    is_discrete: bool = False


FAMILIES = {
    "gaussian": Family(
        lambda mean, variance: stats.norm(*mean, np.sqrt(*variance)),
        {"means": [[0], [3], [1e9]], "variances": [[1], [2], [1]]},
    ),
    "student-t": Family(
        lambda location, scale, degrees: stats.t(degrees, location, scale),
        {"locations": [0, 5, 1e9, 0], "scales": [1, 2, 1, 1e-8], "degrees": [3, 8, 1e5, 0.5]},
    ),
    "gamma": Family(
        lambda mean, shape: stats.gamma(shape, scale=mean / shape),
        {"means": [1, 8, 1e6, 1e-9], "shapes": [1.5, 6, 1e5, 0.1]},
    ),
    "log-normal": Family(
        lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)), {"log_means": [0, 2, -40], "log_sds": [0.7, 0.4, 1e-3]}
    ),
    "exponential": Family(lambda rate: stats.expon(scale=1 / rate), {"rates": [2, 0.1, 1e-9]}),
    "beta": Family(stats.beta, {"alphas": [2, 9, 0.3, 3e4], "betas": [7, 3, 0.4, 1e5]}),
    "von-mises": Family(Angles, {"means": [0.3, 3, -3.1, 1], "concentrations": [6, 2, 45, 1e-3]}),
    "poisson": Family(stats.poisson, {"rates": [2, 9, 1e5]}, is_discrete=True),
    "bernoulli": Family(stats.bernoulli, {"probabilities": [0.1, 0.85, 1e-9]}, is_discrete=True),
    "binomial": Family(
        lambda p: stats.binom(400, p), {"probabilities": [0.01, 0.03, 0.5, 0.999]}, {"trials": 400}, True
    ),
    "negative-binomial": Family(
        lambda mean, size: stats.nbinom(size, size / (size + mean)),
        {"means": [3, 25, 1e5, 12], "sizes": [2, 5, 0.3, 1e5]},
        is_discrete=True,
    ),
}
for inner in ("beta", "binomial", "exponential", "gamma", "log-normal", "negative-binomial", "poisson"):
    own = FAMILIES[inner]
    FAMILIES[f"zero-inflated-{inner}"] = own._replace(
        law=lambda *values, law=own.law: Inflated(values[-1], law(*values[:-1])),
        fields=own.fields | {"zeros": [0.3, 0.1, 0.5, 1e-6][: len(next(iter(own.fields.values())))]},
    )

each_family = pytest.mark.parametrize("name", FAMILIES)


def model_of(name, states=(0, 1), **options):
    fields = {key: [values[k] for k in states] for key, values in FAMILIES[name].fields.items()}
    n = len(states)
    emission = {"family": name, **fields, **FAMILIES[name].keys}
    return HMM(emissions=[emission], start=np.full(n, 1 / n), transitions=0.9 * np.eye(n) + 0.1 / n, **options)


def unfitted(name, **options):
    return HMM(2, name, **FAMILIES[name].keys, **options)


def laws_of(name):
    return [FAMILIES[name].law(*values) for values in zip(*FAMILIES[name].fields.values(), strict=True)]


@each_family
@pytest.mark.parametrize("isa", ["baseline", "avx512"])
def test_densities_match_scipy(name, isa, monkeypatch):
    monkeypatch.setenv("MARKOVIA_ISA", isa)
    laws = laws_of(name)
    model = model_of(name, range(len(laws)))
    x = model.sample(2000, 1).observations[:, 0]
    expected = np.column_stack([log_density(law, x) for law in laws])
    np.testing.assert_allclose(model.log_densities(x), expected, rtol=1e-9, atol=1e-8)


@each_family
def test_distribution_functions_and_samples_match_scipy(name):
    for k, law in enumerate(laws_of(name)):
        model = model_of(name, [k])
        x = model.sample(3000, k).observations[:, 0]
        has_jump = FAMILIES[name].is_discrete | (x == 0)
        below, above = np.where(has_jump, law.cdf(x - 1), law.cdf(x)), law.cdf(x)
        np.testing.assert_allclose(stats.norm.cdf(model.residuals(x)[:, 0]), (below + above) / 2, atol=1e-9)
        assert stats.kstest(np.random.default_rng(k).uniform(below, above), "uniform").pvalue > 1e-4
        if name != "von-mises":
            upper = model.forecast(x, level=0.9).upper["x1"]
            assert law.cdf(upper) > 0.95 - 1e-6 > law.cdf(upper - max(FAMILIES[name].is_discrete, 1e-3 * x.std()))


@each_family
def test_a_default_fit_recovers_the_model_within_its_errors(name):
    truth = model_of(name)
    x = truth.sample(3000, 2).observations
    x[np.random.default_rng(0).random(len(x)) < 0.1] = np.nan
    fitted, climbed = unfitted(name, starts=8).fit(x), model_of(name).fit(x)
    assert fitted.report_.converged
    assert fitted.report_.log_likelihood == pytest.approx(climbed.report_.log_likelihood, abs=1e-4)
    estimates = climbed.parameters(x, level=0.9999)
    for (field, values), k in itertools.product(FAMILIES[name].fields.items(), range(2)):
        found = estimates[f"{field}[s{k + 1}][x1]"]
        assert found.lower < np.ravel(values)[k] < found.upper
        assert abs(found.gradient * found.standard_error) < 0.01


@each_family
@pytest.mark.filterwarnings("ignore::markovia.FitWarning")
def test_the_likelihood_never_falls(name):
    x = model_of(name).sample(400, 3).observations
    scores = [unfitted(name, starts=1, max_iterations=n).fit(x).score(x) for n in (0, 1, 2, 3, 6, 9, 12, 24)]
    assert np.all(np.diff(scores) > -1e-9)


@each_family
def test_a_missing_value_says_nothing(name):
    model = model_of(name)
    x = model.sample(50, 4).observations
    gappy = np.where(np.arange(50)[:, None] % 3, x, np.nan)
    np.testing.assert_array_equal(model.log_densities(gappy), np.where(np.isnan(gappy), 0, model.log_densities(x)))
    assert np.array_equal(np.isnan(model.residuals(gappy)), np.isnan(gappy))


@each_family
def test_a_fit_is_saved_and_loaded_bit_for_bit(name, folder):
    x = model_of(name).sample(300, 5).observations
    fitted = model_of(name).fit(x)
    fitted.save("model.json")
    loaded = markovia.load("model.json")
    assert loaded.to_dict() == fitted.to_dict()
    assert loaded.score(x) == fitted.score(x)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("gamma", 0, "zero-inflated-gamma takes zeros"),
        ("log-normal", -1, "above 0"),
        ("beta", 1, "strictly between"),
        ("von-mises", 90, "radians"),
        ("bernoulli", 2, "0 or 1"),
        ("binomial", 401, "up to its trials"),
        ("negative-binomial", 0.5, "whole number"),
        ("zero-inflated-gamma", -1, "negative"),
    ],
)
def test_a_value_out_of_range_is_refused_with_its_row(name, value, words):
    x = model_of(name).sample(30, 0).observations
    x[17] = value
    for call in (model_of(name).score, unfitted(name).fit):
        with pytest.raises(markovia.DataError, match=f"row 17.*{words}"):
            call(x)


def test_a_binomial_takes_its_trials_from_a_column():
    rng = np.random.default_rng(0)
    trials = rng.integers(0, 30, 400)
    x = np.column_stack([rng.binomial(trials, np.repeat([0.2, 0.7], 200)), trials])
    model = HMM(2, {"x1": "binomial"}, trials="x2").fit(x)
    chances = model.emissions_[0]["probabilities"]
    np.testing.assert_allclose(chances, [0.2, 0.7], atol=0.03)
    np.testing.assert_allclose(model.log_densities(x), stats.binom.logpmf(x[:, :1], x[:, 1:], chances), atol=1e-11)
    with pytest.raises(markovia.DataError, match="more than the trials"):
        model.score(np.array([[3, 2]]))


@pytest.mark.parametrize(
    ("name", "field", "limit"), [("student-t", "degrees", 1e6), ("negative-binomial", "sizes", 1e8)]
)
def test_data_with_light_tails_reaches_the_limit_and_says_so(name, field, limit):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=500) if name == "student-t" else rng.binomial(20, 0.5, 500)
    model = HMM(1, name).fit(x)
    assert model.report_.converged
    assert model.report_.iterations < 60
    assert model.parameters(x)[f"{field}[s1][x1]"][1::4] == (limit, "boundary")


@pytest.mark.parametrize("name", ["student-t", "gamma", "log-normal"])
def test_a_fit_depends_on_no_unit(name):
    x = model_of(name).sample(300, 6).observations
    small, large = (unfitted(name, starts=8).fit(x * unit) for unit in (1e-7, 1e9))
    np.testing.assert_allclose(small.smooth(x * 1e-7), large.smooth(x * 1e9), atol=2e-3)


@pytest.mark.parametrize("name", ["student-t", "gamma", "log-normal", "beta", "von-mises"])
def test_repeated_values_do_not_win_a_state(name):
    x = model_of(name).sample(300, 7).observations
    x[::25] = x[0]
    model = unfitted(name).fit(x)
    assert not model.report_.collapsed
