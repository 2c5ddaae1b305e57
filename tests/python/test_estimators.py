"""The stand-ins for hmmlearn: their defaults, their hooks, and the faults that they do not inherit."""

import pickle

import hmmlearn.base
import markovia
import numpy as np
import pytest
from markovia import base, hmm, vhmm
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

RNG = np.random.default_rng(0)
STATES = np.arange(600) // 50 % 2
REALS = RNG.normal(size=(600, 2)) + 4 * STATES[:, None]
COUNTS = RNG.multinomial(6, np.array([[0.8, 0.1, 0.1], [0.1, 0.2, 0.7]])[STATES])
SYMBOLS = COUNTS.argmax(axis=1)[:, None]
ESTIMATORS = [
    (hmm.CategoricalHMM(2), SYMBOLS),
    (hmm.MultinomialHMM(2), COUNTS),
    (hmm.PoissonHMM(2), COUNTS),
    (vhmm.VariationalCategoricalHMM(2), SYMBOLS),
    *(
        (kind(2, covariance_type=form), REALS)
        for kind in (hmm.GaussianHMM, vhmm.VariationalGaussianHMM)
        for form in sorted(hmm.COVARIANCE_TYPES)
    ),
    (hmm.GMMHMM(2, n_mix=2), REALS),
]


def weather():
    model = hmm.CategoricalHMM(2)
    model.startprob_, model.transmat_, model.emissionprob_ = (
        [1, 0],
        [[0.7, 0.3], [0, 1]],
        [[0.5, 0.5, 0], [0, 0.5, 0.5]],
    )
    return model


def levels(means=(0, 4), **arguments):
    model = hmm.GaussianHMM(2, init_params="", **arguments)
    model.startprob_, model.transmat_ = np.full(2, 0.5), np.full((2, 2), 0.5)
    model.means_, model.covars_ = np.array(means, dtype=float)[:, None], np.ones((2, 1))
    return model


@pytest.mark.filterwarnings("ignore::markovia.FitWarning")
@pytest.mark.parametrize(("estimator", "X"), ESTIMATORS, ids=lambda each: repr(each) if hasattr(each, "fit") else "")
def test_a_default_fit_with_gaps_finds_the_states_and_survives_a_round_trip(estimator, X, tmp_path):
    model = clone(estimator).set_params(random_state=0)
    with pytest.raises(NotFittedError):
        model.score(X)
    X = np.where(np.random.default_rng(1).random(X.shape) < 0.03, np.nan, X)
    check_is_fitted(model.fit(X, [350, 250]))
    assert model.monitor_.converged
    assert np.all(np.diff(model.monitor_.history) > -1e-9)
    assert abs(np.mean(model.predict(X) == STATES) - 0.5) > 0.47
    np.testing.assert_allclose(model.filter(X)[-1], model.predict_proba(X)[-1], atol=1e-12)
    model.save(tmp_path / "model.json")
    for copy in (pickle.loads(pickle.dumps(model)), markovia.load(tmp_path / "model.json")):
        assert copy.score(X) == model.score(X)
    assert np.isfinite(model.score(model.sample(50)[0]))
    assert model.forecast(X, steps=3).states.shape == (3, 2)


def test_a_default_fit_depends_on_no_unit():
    usual, tiny = (hmm.GaussianHMM(2, random_state=seed).fit(REALS * unit) for seed, unit in ((1, 1), (2, 1e-9)))
    np.testing.assert_allclose(tiny.covars_ * 1e18, usual.covars_, rtol=1e-4)


def test_variational_bayes_prunes_states_that_are_not_needed():
    model = vhmm.VariationalGaussianHMM(5, random_state=0)
    with pytest.warns(markovia.FitWarning, match="explains none"):
        model.fit(REALS)
    assert len(set(model.predict(REALS))) == 2


def test_given_transitions_keep_their_zeros_while_emissions_are_searched():
    X = np.tile(np.repeat([5.0, -3.0, 1.0, 9.0], 20), 5)[:, None] + RNG.normal(size=(400, 1))
    model = hmm.GaussianHMM(4, init_params="mc", random_state=0)
    model.startprob_, model.transmat_ = np.eye(4)[0], (np.eye(4) + np.eye(4, k=1) + np.diag([0, 0, 0, 1])) / 2
    model.fit(X, [80] * 5)
    np.testing.assert_allclose(model.means_.ravel(), [5, -3, 1, 9], atol=0.4)
    assert not np.any(np.tril(model.transmat_, -1))


def test_pipelines_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), hmm.GaussianHMM(random_state=0))
    search = GridSearchCV(pipeline, {"gaussianhmm__n_components": [1, 2]}, cv=2).fit(REALS)
    np.testing.assert_array_equal(search.predict(REALS), STATES)
    assert GridSearchCV(markovia.HMM(), {"n_states": [1, 2]}, cv=2).fit(REALS).best_params_ == {"n_states": 2}


def test_an_edit_within_an_array_takes_effect():
    model = levels()
    before = model.score([0.0])
    model.means_[0, 0] = 4
    assert model.score([0.0]) == pytest.approx(stats.norm.logpdf(0, 4)) != before


def test_sampling_follows_the_seed_and_the_given_state():
    model = levels()
    assert np.array_equal(model.sample(9, 1)[0], model.sample(9, 1)[0])
    assert not np.array_equal(model.sample(9)[0], model.sample(9)[0])
    assert all(model.sample(2, currstate=1)[1][0] == 1 for _ in range(20))


def test_symbol_minus_one_is_not_the_last_symbol():
    with pytest.raises(markovia.DataError, match=r"row 1 .* -1 is not a symbol"):
        weather().score([[0], [-1]])


def test_two_columns_do_not_fit_a_model_of_one():
    with pytest.raises(markovia.DataError, match="2 columns, but the model has 1"):
        levels().score(REALS)


def test_an_impossible_sequence_has_no_path():
    assert weather().score([0, 2, 0]) == -np.inf
    with pytest.raises(markovia.ImpossibleError) as caught:
        weather().predict([0, 2, 0])
    assert caught.value.row == 2


def test_an_empty_sequence_changes_nothing():
    assert weather().score([0, 1, 2], [0, 3, 0]) == weather().score([0, 1, 2])


def test_a_state_with_no_data_keeps_its_mean():
    np.testing.assert_allclose(levels((0, 1e6), n_iter=5).fit([1.0, 2.0, 6.0]).means_.ravel(), [3, 1e6])


@pytest.mark.parametrize("kind", sorted(hmm.COVARIANCE_TYPES))
def test_covariances_can_be_set_to_themselves(kind):
    model = hmm.GaussianHMM(2, kind, random_state=0).fit(REALS)
    before = model.score(REALS)
    model.covars_ = model.covars_
    assert (model.covars_.shape, model.score(REALS)) == ((2, 2, 2), before)


def test_the_iteration_cap_is_not_convergence():
    assert not levels((1, 2), n_iter=2).fit(REALS[:, 0]).monitor_.converged
    with pytest.warns(markovia.FitWarning, match="before it had converged"):
        assert not hmm.GaussianHMM(3, n_iter=2).fit(REALS).monitor_.converged


def exponential_model(parent, lattices):
    class Exponential(parent):
        def _init(self, X, lengths=None):
            super()._init(X, lengths)
            self.startprob_, self.transmat_, self.scales_ = (
                np.full(2, 0.5),
                np.array([[0.8, 0.2], [0.3, 0.7]]),
                np.array([1.0, 3.0]),
            )

        def _get_n_fit_scalars_per_param(self):
            return {"s": 1, "t": 2, "r": 2}

        def _compute_log_likelihood(self, X):
            return stats.expon.logpdf(X, scale=self.scales_)

        def _generate_sample_from_state(self, state, random_state):
            return [random_state.exponential(self.scales_[state])]

        def _initialize_sufficient_statistics(self):
            return super()._initialize_sufficient_statistics() | {"weight": 0, "total": 0}

        def _accumulate_sufficient_statistics(self, sums, X, lattice, posteriors, forward, backward):
            super()._accumulate_sufficient_statistics(sums, X, lattice, posteriors, forward, backward)
            lattices.append(np.stack([lattice, forward + 0, np.asarray(backward)]))
            sums["weight"] += posteriors.sum(axis=0)
            sums["total"] += X[:, 0] @ posteriors

        def _do_mstep(self, sums):
            super()._do_mstep(sums)
            self.scales_ = sums["total"] / sums["weight"]

    return Exponential(2, transmat_prior=2.0, n_iter=6, tol=0, params="str")


def test_custom_emissions_fit_as_they_do_on_hmmlearn():
    X, seen = RNG.exponential(1 + 7 * STATES)[:, None], ([], [])
    ours, theirs = (
        exponential_model(module.BaseHMM, record).fit(X, [300, 300])
        for module, record in zip((base, hmmlearn.base), seen, strict=True)
    )
    np.testing.assert_allclose(*seen, atol=1e-8)
    for attribute in ("startprob_", "transmat_", "scales_"):
        np.testing.assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-8)
    assert ours.bic(X) == pytest.approx(theirs.bic(X))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.sample(20, 0)[0].shape == (20, 1)


def test_a_hook_of_a_built_in_class_is_honoured():
    class Anchored(hmm.GaussianHMM):
        def _do_mstep(self, sums):
            super()._do_mstep(sums)
            self.means_[0] = -1

    class Tempered(hmm.GaussianHMM):
        def _compute_log_likelihood(self, X):
            return super()._compute_log_likelihood(X) - 1

    anchored = Anchored(2, random_state=0).fit(REALS)
    np.testing.assert_allclose(anchored.means_, [[-1, -1], [4, 4]], atol=0.2)
    tempered, plain = (kind(2, random_state=0).fit(REALS) for kind in (Tempered, hmm.GaussianHMM))
    assert tempered.score(REALS) == pytest.approx(plain.score(REALS) - len(REALS))


@pytest.mark.parametrize("kind", [hmm.GaussianHMM, vhmm.VariationalGaussianHMM])
def test_means_that_are_held_still_start_apart(kind):
    model = kind(2, params="stc", random_state=0).fit(REALS)
    np.testing.assert_allclose(np.sort(model.means_, axis=0), [[0, 0], [4, 4]], atol=0.6)


def test_a_refused_fit_changes_nothing():
    model = hmm.CategoricalHMM(2)
    with pytest.raises(markovia.DataError):
        model.fit([0, 1, -1])
    assert model.fit(SYMBOLS).n_features == 3
    history = list(model.monitor_.history)
    with pytest.raises(markovia.DataError):
        model.fit([0, 1, 7])
    assert list(model.monitor_.history) == history
