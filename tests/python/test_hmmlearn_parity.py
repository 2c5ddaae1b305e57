"""From the same explicit arguments, markovia gives hmmlearn's numbers; where it does not, hmmlearn is wrong."""

import copy
import inspect

import hmmlearn.hmm
import hmmlearn.stats
import hmmlearn.utils
import hmmlearn.vhmm
import markovia
import numpy as np
import pytest
from scipy import optimize, special, stats

K, M, D, LENGTHS = 3, 2, 4, [400, 1, 250, 49]
TYPES = ["full", "diag", "spherical", "tied"]


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-8)


def spreads(kind, outer, rng):
    shape = outer[:-1] if kind == "tied" else outer
    if kind in ("full", "tied"):
        return stats.wishart(20, np.eye(D) / 20).rvs(int(np.prod(shape)), random_state=rng).reshape(*shape, D, D)
    return rng.uniform(0.5, 2, (*shape, D) if kind == "diag" else shape)


def case(name, kind=None, with_priors=False):
    """The arguments and attributes of a model."""
    rng = np.random.default_rng(3)
    arguments = {"n_components": K, "init_params": "", "tol": -np.inf} | ({"covariance_type": kind} if kind else {})
    attributes = {"startprob_": rng.dirichlet(np.full(K, 5)), "transmat_": rng.dirichlet(np.full(K, 5), K)}
    if with_priors:
        arguments |= {"startprob_prior": 2.5, "transmat_prior": rng.uniform(1, 9, (K, K))}
    if name in ("CategoricalHMM", "MultinomialHMM"):
        attributes["emissionprob_"] = rng.dirichlet(np.ones(D), K)
        arguments |= {"n_trials": 7} if name == "MultinomialHMM" else {"emissionprob_prior": 3.0} if with_priors else {}
    elif name == "PoissonHMM":
        attributes["lambdas_"] = rng.uniform(1, 9, (K, D))
    elif name == "GaussianHMM":
        attributes |= {"n_features": D, "means_": rng.normal(0, 1.5, (K, D)), "covars_": spreads(kind, (K,), rng)}
        arguments["covars_prior"] = 0.01
        if with_priors:
            scale = 3 * np.eye(D) if kind in ("full", "tied") else 3.0
            arguments |= {
                "means_prior": rng.normal(size=(K, D)),
                "means_weight": 6.0,
                "covars_prior": scale,
                "covars_weight": 9.0,
            }
    else:
        attributes |= {
            "weights_": rng.dirichlet(np.full(M, 9), K),
            "means_": rng.normal(0, 2, (K, M, D)),
            "covars_": spreads(kind, (K, M), rng),
        }
        arguments["n_mix"] = M
        if with_priors:
            scale = 3 * np.eye(D) if kind in ("full", "tied") else 3.0
            arguments |= {
                "weights_prior": 4.0,
                "means_prior": 0.5,
                "means_weight": 2.0,
                "covars_prior": scale,
                "covars_weight": 5.0,
            }
        elif kind == "spherical":
            arguments |= {"covars_prior": -(D + 2) / 2, "covars_weight": 0.0}
    return arguments, attributes


def build(module, name, arguments, attributes):
    model = getattr(module, name)(**arguments)
    for attribute, value in attributes.items():
        setattr(model, attribute, copy.deepcopy(value))
    return model


def both(name, kind=None, with_priors=False, **more):
    arguments, attributes = case(name, kind, with_priors)
    ours, theirs = (build(module, name, arguments | more, attributes) for module in (markovia.hmm, hmmlearn.hmm))
    return ours, theirs, theirs.sample(sum(LENGTHS), random_state=1)[0].reshape(sum(LENGTHS), -1)


def compare_parameters(ours, theirs):
    for attribute in ("startprob_", "transmat_", "emissionprob_", "lambdas_", "weights_", "means_", "covars_"):
        if hasattr(theirs, attribute):
            expected = getattr(theirs, attribute)
            # A fitted spherical GaussianHMM of hmmlearn repeats each state's matrix once for each column.
            repeats = len(expected) // K if attribute == "covars_" else 1
            close(getattr(ours, attribute), expected[::repeats])


PLAIN = [
    ("CategoricalHMM", None),
    ("MultinomialHMM", None),
    ("PoissonHMM", None),
    *(("GaussianHMM", kind) for kind in TYPES),
]
MIXTURES = [("GMMHMM", kind) for kind in TYPES]


def log_probability_of(path, model, X):
    """Repeated symbols make different paths tie exactly, and rounding then picks one."""
    is_first = np.isin(np.arange(len(path)), np.cumsum([0, *LENGTHS]))
    moves = np.where(is_first, model.startprob_[path], model.transmat_[np.roll(path, 1), path])
    return np.log(moves * model.emissionprob_[path, X[:, 0]]).sum()


@pytest.mark.parametrize(("name", "kind"), PLAIN + MIXTURES)
def test_inference(name, kind):
    ours, theirs, X = both(name, kind)
    close(ours.score(X, LENGTHS), theirs.score(X, LENGTHS))
    close(ours.predict_proba(X, LENGTHS), theirs.predict_proba(X, LENGTHS))
    close(ours.get_stationary_distribution(), theirs.get_stationary_distribution())
    for algorithm in ("viterbi", "map"):
        (score, path), (their_score, their_path) = (each.decode(X, LENGTHS, algorithm) for each in (ours, theirs))
        close(score, their_score)
        if (name, algorithm) == ("CategoricalHMM", "viterbi"):
            close(log_probability_of(path, theirs, X), their_score)
        else:
            np.testing.assert_array_equal(path, their_path)
    # hmmlearn counts one state's mixture weights, where each state has its own.
    uncounted = (K - 1) * (M - 1) if name == "GMMHMM" else 0
    close(ours.aic(X, LENGTHS), theirs.aic(X, LENGTHS) + 2 * uncounted)
    close(ours.bic(X, LENGTHS), theirs.bic(X, LENGTHS) + np.log(len(X)) * uncounted)


@pytest.mark.parametrize("n_iter", [1, 10])
@pytest.mark.parametrize("with_priors", [False, True])
@pytest.mark.parametrize(("name", "kind"), PLAIN)
def test_em_steps(name, kind, with_priors, n_iter):
    ours, theirs, X = both(name, kind, with_priors, n_iter=n_iter)
    compare_parameters(ours.fit(X, LENGTHS), theirs.fit(X, LENGTHS))
    close(ours.monitor_.history, theirs.monitor_.history)
    assert ours.monitor_.iter == n_iter


@pytest.mark.parametrize("params", ["s", "t", "m", "stm", "mc"])
@pytest.mark.parametrize("kind", TYPES)
def test_only_the_named_parameters_change(kind, params):
    ours, theirs, X = both("GaussianHMM", kind, params=params, n_iter=3)
    compare_parameters(ours.fit(X, LENGTHS), theirs.fit(X, LENGTHS))


def test_the_same_tolerance_stops_at_the_same_step():
    ours, theirs, X = both("GaussianHMM", "diag", n_iter=500, tol=0.01)
    compare_parameters(ours.fit(X), theirs.fit(X))
    assert ours.monitor_.converged
    assert ours.monitor_.iter == theirs.monitor_.iter < 500


@pytest.mark.parametrize("n_iter", [1, 10])
@pytest.mark.parametrize("with_priors", [False, True])
@pytest.mark.parametrize("params", ["stmw", "stcw"])
@pytest.mark.parametrize("kind", TYPES)
def test_mixture_steps_that_move_either_means_or_covariances(kind, params, with_priors, n_iter):
    ours, theirs, X = both("GMMHMM", kind, with_priors, params=params, n_iter=n_iter)
    compare_parameters(ours.fit(X, LENGTHS), theirs.fit(X, LENGTHS))


class CentredGMMHMM(hmmlearn.hmm.GMMHMM):
    """hmmlearn's mixture with its scatter moved from the old means to the new."""

    def _do_mstep(self, sums):
        old, mass = self.means_, sums["post_mix_sum"]
        data_mean = (sums["m_n"] - self.means_weight[..., None] * self.means_prior) / mass[..., None]
        new = sums["m_n"] / (mass + self.means_weight)[..., None]
        change = sum(
            sign * np.einsum("km,kmi,kmj->kmij", mass, data_mean - centre, data_mean - centre)
            for sign, centre in ((1, new), (-1, old))
        )
        sums["c_n"] += np.einsum(
            {"full": "kmij->kmij", "tied": "kmij->kij", "diag": "kmii->kmi", "spherical": "kmii->km"}[
                self.covariance_type
            ],
            change,
        )
        super()._do_mstep(sums)


@pytest.mark.parametrize("n_iter", [1, 10])
@pytest.mark.parametrize("with_priors", [False, True])
@pytest.mark.parametrize("kind", TYPES)
def test_whole_mixture_steps_differ_only_in_the_centre_of_the_scatter(kind, with_priors, n_iter):
    ours, theirs, X = both("GMMHMM", kind, with_priors, n_iter=n_iter)
    theirs.__class__ = CentredGMMHMM
    compare_parameters(ours.fit(X, LENGTHS), theirs.fit(X, LENGTHS))


def one_gaussian(module, kind, X, mean):
    attributes = {
        "startprob_": np.ones(1),
        "transmat_": np.ones((1, 1)),
        "weights_": np.ones((1, 1)),
        "means_": np.reshape(mean, (1, 1, D)),
        "covars_": np.ones((1, 1, D) if kind == "diag" else (1, 1)),
    }
    return (
        build(module, "GMMHMM", {"covariance_type": kind, "init_params": "", "n_iter": 1}, attributes)
        .fit(X)
        .covars_.ravel()
    )


def test_one_step_of_one_gaussian_gives_the_sample_variance_which_hmmlearn_misses():
    X = np.random.default_rng(0).normal(size=(30, D))
    close(one_gaussian(markovia.hmm, "diag", X, np.full(D, 5.0)), X.var(axis=0))
    close(one_gaussian(hmmlearn.hmm, "diag", X, np.full(D, 5.0)), ((X - 5) ** 2).mean(axis=0))
    close(one_gaussian(markovia.hmm, "spherical", X, X.mean(axis=0)), X.var(axis=0).mean())
    close(one_gaussian(hmmlearn.hmm, "spherical", X, X.mean(axis=0)), X.var(axis=0).mean() * 30 * D / (30 * D + D - 1))


def test_a_poisson_prior_gives_the_posterior_mode_which_hmmlearn_misses():
    ours, theirs, X = both("PoissonHMM", lambdas_prior=200.0, lambdas_weight=10.0, n_iter=1)
    weights = theirs.predict_proba(X)[:, 0]
    mode = optimize.minimize_scalar(
        lambda rate: -weights @ stats.poisson.logpmf(X[:, 0], rate) - stats.gamma.logpdf(rate, 201, scale=0.1),
        bounds=(0.1, 50),
        options={"xatol": 1e-9},
    ).x
    assert ours.fit(X).lambdas_[0, 0] == pytest.approx(mode, rel=1e-6)
    assert theirs.fit(X).lambdas_[0, 0] != pytest.approx(mode, rel=1e-2)


def test_covariances_alone_centre_on_the_fixed_means_where_hmmlearn_loses_its_sums():
    ours, theirs, X = both("GaussianHMM", "diag", params="c", n_iter=1, covars_prior=0)
    weights = theirs.predict_proba(X)[:, 0]
    expected = np.average((X - theirs.means_[0]) ** 2, axis=0, weights=weights)
    close(np.diag(ours.fit(X).covars_[0]), expected)
    assert np.all(np.diag(theirs.fit(X).covars_[0]) > 1000 * expected)


def variational_case(kind):
    rng = np.random.default_rng(5)
    shapes = {"startprob": K, "transmat": (K, K)} | (
        {"beta": K, "dof": () if kind == "tied" else K} if kind else {"emissionprob": (K, D)}
    )
    attributes = {
        f"{stem}_{role}_": rng.uniform(*bounds, shape)[()]
        for stem, shape in shapes.items()
        for role, bounds in (("prior", (4, 6) if stem == "dof" else (0.2, 2)), ("posterior", (10, 90)))
    }
    if kind:
        attributes |= {
            "means_prior_": rng.normal(size=(K, D)),
            "means_posterior_": rng.normal(0, 1.5, (K, D)),
            "scale_prior_": spreads(kind, (K,), rng),
            "scale_posterior_": 50 * spreads(kind, (K,), rng),
        }
    return attributes


@pytest.mark.parametrize("n_iter", [1, 10])
@pytest.mark.parametrize("kind", [None, *TYPES])
def test_variational_steps(kind, n_iter):
    name = "GaussianHMM" if kind else "CategoricalHMM"
    X, attributes = both(name, kind)[2], variational_case(kind)
    arguments = case(name, kind)[0] | {"n_iter": n_iter}
    arguments.pop("covars_prior", None)
    ours, theirs = (
        build(module, f"Variational{name}", arguments, attributes).fit(X, LENGTHS)
        for module in (markovia.vhmm, hmmlearn.vhmm)
    )
    for attribute in attributes:
        close(getattr(ours, attribute), getattr(theirs, attribute))
    compare_parameters(ours, theirs)
    close(ours.score(X, LENGTHS), theirs.score(X, LENGTHS))
    close(ours.predict_proba(X, LENGTHS), theirs.predict_proba(X, LENGTHS))
    close(ours.decode(X, LENGTHS)[0], theirs.decode(X, LENGTHS)[0])
    left_out = X.size / 2 * np.log(2 * np.pi) if kind else 0
    close(ours.monitor_.history, np.array(theirs.monitor_.history) - left_out)


def test_the_bound_of_one_state_is_the_exact_evidence_whose_constant_hmmlearn_drops():
    X = np.random.default_rng(0).normal(2, 3, (40, 1))
    model = markovia.vhmm.VariationalGaussianHMM(means_prior=0.0, beta_prior=2.0, dof_prior=3.0, scale_prior=5.0).fit(X)
    scale = 5 + 40 * X.var() + 2 * 40 / 42 * X.mean() ** 2
    evidence = (
        special.gammaln(21.5)
        - special.gammaln(1.5)
        + 1.5 * np.log(5)
        - 21.5 * np.log(scale)
        + np.log(2 / 42) / 2
        - 20 * np.log(np.pi)
    )
    close(model.monitor_.history[-1], evidence)


@pytest.mark.parametrize("kind", TYPES)
def test_the_helpers(kind):
    rng = np.random.default_rng(0)
    X, means, covars = rng.normal(size=(9, D)), rng.normal(size=(K, D)), spreads(kind, (K,), rng)
    close(
        *(module.log_multivariate_normal_density(X, means, covars, kind) for module in (markovia.stats, hmmlearn.stats))
    )
    close(*(module.fill_covars(covars, kind, K, D) for module in (markovia.utils, hmmlearn.utils)))
    for axis in (None, 0, 1):
        ours, theirs = X.copy(), X.copy()
        markovia.utils.log_normalize(ours, axis)
        hmmlearn.utils.log_normalize(theirs, axis)
        close(ours, theirs)


@pytest.mark.parametrize(
    "path",
    [
        *(f"hmm.{name}" for name in hmmlearn.hmm.__all__),
        "base.BaseHMM",
        "vhmm.VariationalCategoricalHMM",
        "vhmm.VariationalGaussianHMM",
    ],
)
def test_constructors_take_the_same_arguments_in_the_same_order(path):
    module, name = path.split(".")
    ours, theirs = (
        list(inspect.signature(getattr(getattr(package, module), name)).parameters.values())
        for package in (markovia, hmmlearn)
    )
    assert [(each.name, each.kind) for each in ours[:-1]] == [(each.name, each.kind) for each in theirs]
    changed = {mine.name for mine, other in zip(ours, theirs, strict=False) if mine.default != other.default}
    assert changed <= {"n_iter", "tol", "min_covar", "covars_prior", "covars_weight"}
