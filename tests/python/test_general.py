"""markovia.HMM."""

import gzip
import itertools
import json
import pickle
from pathlib import Path

import markovia
import matplotlib
import numpy as np
import pandas as pd
import pytest
from markovia import HMM, DataError, ModelError, Prior
from scipy import special, stats
from sklearn.base import clone

matplotlib.use("Agg")
CHAIN = {"start": [0.6, 0.4], "transitions": [[0.7, 0.3], [0.4, 0.6]]}


@pytest.fixture
def weather(umbrella):
    return HMM.from_dict(umbrella)


@pytest.fixture
def gdp(folder):
    return pd.read_csv("examples/us_gdp.csv", index_col="quarter")


@pytest.mark.parametrize(
    "data",
    [
        ["U", "U", "N"],
        np.array(["U", "U", "N"]),
        [["U"], ["U"], ["N"]],
        pd.Series(["U", "U", "N"]),
        pd.DataFrame({"day": [1, 2, 3], "umbrella": pd.Categorical(["U", "U", "N"])}),
    ],
)
def test_any_form_of_a_sequence_gives_the_worked_answer(weather, data):
    assert np.exp(weather.score(data)) == pytest.approx(0.09237)
    assert list(weather.decode(data).states) == ["Rainy", "Rainy", "Sunny"]
    assert np.asarray(weather.filter(data))[0, 1] == pytest.approx(0.32 / 0.38)
    assert weather.trellis(data)["came_from"].tolist() == [[-1, -1], [1, 1], [1, 1]]


def test_sequences_come_as_a_list_as_lengths_or_as_a_column(weather):
    first, second = ["U", None, "N"], ["N", "U"]
    frame = pd.DataFrame({"who": list("ababa"), "umbrella": ["U", "N", np.nan, "U", "N"]}, index=list("vwxyz"))
    expected = [weather.smooth(first), weather.smooth(second)]
    assert all(map(np.array_equal, weather.smooth([first, second]), expected))
    np.testing.assert_array_equal(weather.smooth(first + second, [3, 2]), np.concatenate(expected))
    grouped = weather.smooth(frame, sequence="who")
    assert list(grouped.columns) == ["Sunny", "Rainy"]
    np.testing.assert_array_equal(grouped.loc[list("vxzwy")], np.concatenate(expected))
    assert weather.score_each(frame, sequence="who").tolist() == [weather.score(first), weather.score(second)]
    assert weather.forecast([first, second], steps=4).symbols["umbrella"].shape == (2, 4, 2)


def test_python_and_the_command_read_each_others_models_and_agree(command, folder, gdp):
    model = HMM(3, {"real_gdp": "gaussian"}, transform="log-return").fit(gdp)
    model.save("python.json")
    command("fit", "examples/us_gdp.csv", "-c", "real_gdp", "--transform", "log-return", "-k", 3, "-o", "command.json")
    assert (
        json.loads((folder / "python.json").read_text()) == markovia.load("command.json").to_dict() == model.to_dict()
    )
    smoothed, ours = command("smooth", "python.json", "examples/us_gdp.csv").column("p_s2"), model.smooth(gdp)["s2"]
    np.testing.assert_allclose([float(cell or "nan") for cell in smoothed], ours, atol=1e-9)
    ahead = command("forecast", "python.json", "examples/us_gdp.csv").rows()[0]
    assert model.forecast(gdp).upper["real_gdp"] == pytest.approx(float(ahead["upper_log_return_real_gdp"]))
    assert (model.decode(gdp).states.isna().sum(), model.predict(gdp).iloc[0]) == (1, -1)
    assert model.bic(gdp) == pytest.approx(model.report_.bic)


def test_mixed_columns_are_told_apart_and_a_sample_reads_back():
    rng = np.random.default_rng(0)
    state = np.arange(400) // 40 % 2
    frame = pd.DataFrame(
        {
            "a": rng.normal(3 * state),
            "word": np.where(rng.random(400) < 0.2 + 0.6 * state, "up", "down"),
            "b": rng.normal(size=400),
        }
    )
    for data in (frame, frame.to_numpy()):
        model = HMM().fit(data)
        assert [each["family"] for each in model.emissions_] == ["gaussian", "categorical"]
        np.testing.assert_allclose(model.emissions_[1]["probabilities"], [[0.8, 0.2], [0.2, 0.8]], atol=0.07)
        assert (
            pickle.loads(pickle.dumps(model)).score(data)
            == clone(model).fit(data).score(data)
            == pytest.approx(model.report_.log_likelihood)
        )
        assert np.isfinite(model.score(model.sample(30, seed=1).observations))


def test_supplied_log_likelihoods_match_enumeration():
    frames = np.log(np.random.default_rng(0).random((6, 2)))
    frames[2, 0] = -np.inf
    start, moves = np.log(CHAIN["start"]), np.log(CHAIN["transitions"])
    paths = np.array(list(itertools.product(range(2), repeat=6)))
    scores = start[paths[:, 0]] + moves[paths[:, :-1], paths[:, 1:]].sum(axis=1) + frames[range(6), paths].sum(axis=1)
    model = HMM(emissions="log-likelihood", **CHAIN)
    assert model.score(frames) == pytest.approx(special.logsumexp(scores))
    np.testing.assert_array_equal(model.predict(frames), paths[scores.argmax()])
    stays = special.softmax(scores) @ ((paths[:, :-1] == 1) & (paths[:, 1:] == 1)).sum(axis=1)
    assert model.expected_moves(frames)[1, 1] == pytest.approx(stays)


def test_transitions_are_learnt_from_supplied_log_likelihoods():
    states = np.arange(1000) // 10 % 2
    model = HMM(2, "log-likelihood").fit(np.where(np.eye(2)[1 - states], 0, -50.0))
    np.testing.assert_allclose(np.diag(model.transitions_), 0.9, atol=0.003)
    assert model.start_[1] == 1


@pytest.mark.parametrize("trials", [1, 40, 10**5, 10**12])
def test_multinomials_match_scipy(trials):
    probabilities = np.array([[0.2, 0.0, 0.8], [0.25, 0.35, 0.4]])
    model = HMM(emissions={"family": "multinomial", "probabilities": probabilities, "trials": trials}, **CHAIN)
    X, states = model.sample(3000, seed=1)
    assert np.all(X.sum(axis=1) == trials)
    z = (X[states == "s2", 1] - 0.35 * trials) / np.sqrt(0.35 * 0.65 * trials)
    assert (z.mean(), z.var()) == pytest.approx((0, 1), abs=0.15)
    first = model.log_densities(X)[states == "s1", 0]
    np.testing.assert_allclose(
        first,
        stats.binom.logpmf(X[states == "s1", 0], trials, 0.2)
        if trials < 10**6
        else np.log(stats.binom.pmf(X[states == "s1", 0], trials, 0.2)),
        atol=1e-8,
    )
    ahead = model.forecast(X, level=0.8)
    below, at = (ahead.states[0] @ stats.binom.cdf(ahead.upper["x1"][0] - back, trials, [0.2, 0.25]) for back in (1, 0))
    assert below < 0.9 <= at


def test_a_mixture_is_recovered_and_the_command_shows_it(command):
    truth = {
        "family": "gaussian-mixture",
        "means": [[[-9.0], [2.0]], [[-2.0], [12.0]]],
        "variances": np.ones((2, 2, 1)),
        "weights": [[0.3, 0.7], [0.5, 0.5]],
    }
    X, _ = HMM(emissions=truth, start=[0.5, 0.5], transitions=[[0.95, 0.05], [0.05, 0.95]]).sample(3000, seed=0)
    model = HMM(2, components=2, covariance="diag").fit(X)
    for field in ("means", "weights"):
        np.testing.assert_allclose(model.emissions_[0][field], truth[field], atol=0.15)
    model.save("model.json")
    assert "s2 #2" in command("show", "model.json").out
    np.savetxt("data.csv", X, header="x1", comments="")
    assert command("fit", "data.csv", "--components", 2, "--json").json()["log_likelihood"] == pytest.approx(
        model.score(X)
    )


def test_freezing_and_priors_reach_single_fields():
    emission = {"family": "gaussian", "means": [[1.0]]}
    model = HMM(1, emission, freeze="means", priors={"covariances": Prior(10, 2)}).fit([0.0, 2.0, 4.0])
    assert model.emissions_[0]["covariances"].item() == pytest.approx((11 + 10) / (3 + 2))
    assert model.report_.n_parameters == 1
    priors = {"start": Prior(1), "transitions": Prior(1), "probabilities": Prior(0.5)}
    model = HMM(1, priors=priors, variational=True).fit(list("aab"))
    np.testing.assert_allclose(
        model.emissions_[0]["probabilities"] * model.strengths_[0, "probabilities"], [[2.5, 1.5]]
    )


@pytest.mark.parametrize(
    ("model", "data", "error", "words"),
    [
        (HMM(), [[1.0, 2.0], [3.0, 4.0]], DataError, "could be rows or sequences"),
        (HMM(), [1.0, "oops", 3.0], DataError, 'row 1 .* "oops" is not a number'),
        (HMM(), [1.0, np.inf, 3.0], DataError, "row 1 .* infinite"),
        (HMM(), list("0110100"), DataError, "looks like numbers"),
        (HMM(), ["1959Q1", "1959Q2", "1959Q3"], DataError, "never repeats"),
        (HMM(), pd.Series([1.0, 2, 4], pd.period_range("2020", periods=3)[::-1]), DataError, "newest first"),
        (
            HMM(2, {"x": "gaussian"}),
            pd.DataFrame({"on": ["2020-01-03", "2020-01-02"], "x": [1, 2]}),
            DataError,
            "newest first",
        ),
        (HMM(2, "poisson", components=2), [1, 2], ModelError, "applies to none"),
        (HMM(priors={"means": Prior(1000)}), [1.0, 2.0], ValueError, "sum but no weight"),
        (HMM(priors={"covariances": Prior(-1, 1)}), [1.0, 2.0], ValueError, "negative"),
        (HMM(), [], DataError, "no observations"),
        (HMM(emissions="poisson", transform="difference"), [1, 5, 2, 7], DataError, "row 2 .* negative"),
        (HMM(), pd.DataFrame({"day": pd.date_range("2020", periods=3), "x": [1, 2, 4]}), DataError, 'column "day"'),
        (HMM(), pd.Series([1.0, 2, 4], pd.date_range("2020", periods=3)[::-1]), DataError, "newest first"),
        (HMM(emissions={"y": "gaussian"}), pd.DataFrame({"x": [1.0]}), DataError, 'one column "y"'),
        (HMM(emissions="cauchy"), [1.0], ModelError, "not a family"),
        (HMM(3, start=[0.5, 0.5]), [1.0], ModelError, "n_states is 3"),
        (HMM(transitions=[[0.5, 0.4], [0, 1]]), [1.0, 2.0], ModelError, 'state "s1"'),
        (HMM(freeze="means"), [1.0, 2.0], ModelError, "not given"),
        (HMM(freeze="mean"), [1.0, 2.0], ModelError, 'no "mean" to freeze'),
        (HMM(variational=True), [1.0, 2.0], ValueError, "needs a prior"),
    ],
)
def test_a_bad_fit_is_refused(model, data, error, words):
    with pytest.raises(error, match=words):
        model.fit(data)


def test_pandas_labels_that_name_states_are_followed():
    moves = pd.DataFrame([[0.8, 0.2], [0.1, 0.9]], index=["b", "a"], columns=["b", "a"])
    model = HMM(emissions="log-likelihood", states=["a", "b"], start=pd.Series({"b": 0.7, "a": 0.3}), transitions=moves)
    assert (model.start_.tolist(), model.transitions_[0].tolist()) == ([0.3, 0.7], [0.9, 0.1])
    assert list(model.decode(np.log(pd.DataFrame({"b": [0.99, 0.99], "a": [0.01, 0.01]}))).states) == ["b", "b"]


def test_variational_bayes_takes_frozen_probabilities_as_known():
    X = np.random.default_rng(0).normal(10 * (np.arange(400) // 100 % 2))
    priors = {"start": Prior(1), "means": Prior(0, 0.01), "covariances": Prior(1, 1)}
    model = HMM(transitions=[[0.9999, 0.0001], [0.0001, 0.9999]], freeze="transitions", priors=priors, variational=True)
    np.testing.assert_allclose(np.sort(model.fit(X).emissions_[0]["means"].ravel()), [0, 10], atol=0.2)


def test_an_error_names_the_callers_row(weather):
    frame = pd.DataFrame({"who": list("abab"), "umbrella": list("UUxU")})
    with pytest.raises(DataError, match='unknown symbol "x"') as caught:
        weather.score(frame, sequence="who")
    assert caught.value.row == 2


def test_gzipped_models_pass_between_python_and_the_command(weather, command, folder):
    weather.save("saved.json.gz")
    command("fit", Path(__file__).parents[2] / "examples" / "nile.csv", "-c", "volume", "-o", "fitted.json.gz")
    assert json.loads(gzip.decompress((folder / "saved.json.gz").read_bytes())) == weather.to_dict()
    assert command("show", "saved.json.gz", "--json").json()["states"] == list(weather.states_)
    assert len(markovia.load("fitted.json.gz").states_) == 2


def test_a_bad_file_is_refused_and_a_failed_save_keeps_the_old_one(weather, write, folder, monkeypatch):
    for text, words in (('{"format": 1, "format": 2}', "appears twice"), ("{", "line 1"), ("[]", "must be an object")):
        with pytest.raises(ModelError, match=f"model.json: .*{words}"):
            markovia.load(write("model.json", text))
    monkeypatch.setattr("os.fsync", lambda descriptor: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        weather.save("model.json")
    assert [(path.name, path.read_text()) for path in folder.glob("model*")] == [("model.json", "[]")]


def test_a_plot_shows_each_step_in_its_state(gdp, tmp_path):
    model = HMM(emissions={"real_gdp": "gaussian"}, states=["$\\low$", "_high"], transform="log-return").fit(gdp)
    figure = model.plot(gdp)
    figure.savefig(tmp_path / "plot.png")
    assert [len(line.get_xdata()) for line in figure.axes[0].lines[1:]] == np.bincount(model.predict(gdp)[1:]).tolist()


def test_a_draw_with_no_seed_follows_the_global_one():
    model = HMM(2).fit(np.arange(20.0) % 7)
    draws = []
    for seed in (1, 1, 2):
        np.random.seed(seed)  # noqa: NPY002
        draws.append(model.sample(5).observations.tolist())
    assert draws[0] == draws[1] != draws[2]
