"""Streams and statistics, against the calls on whole sequences."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from markovia import HMM, DataError, ImpossibleError, ModelError, Prior, Stream, hmm, load
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    is_high = np.cumsum(random.random(600) < 0.05) % 2
    price = np.exp(np.cumsum(random.normal(0, 0.01 + 0.04 * is_high)))
    sky = np.where(random.random(600) < 0.2 + 0.6 * is_high, "rain", "sun").astype(object)
    sky[5], price[9] = None, np.nan
    return pd.DataFrame({"price": price, "sky": sky}, index=pd.date_range("2020", periods=600))


@pytest.fixture(scope="module")
def model(frame):
    return HMM(2, transform="log-return", lags=1).fit(frame)


def rows_of(frame, form):
    return {
        "tuples": frame.itertuples(index=False, name=None),
        "named": frame.itertuples(),
        "dicts": frame[["sky", "price"]].to_dict("records"),
        "series": (row for _, row in frame.iterrows()),
        "arrays": frame.to_numpy(),
    }[form]


@pytest.mark.parametrize("form", ["tuples", "named", "dicts", "series", "arrays"])
def test_rows_in_any_form_give_the_batch_answers(model, frame, form):
    stream, beliefs, surprises, path = model.stream(lag=4, decode=True), [], [], []
    for row in rows_of(frame, form):
        stream.push(row)
        beliefs.append(stream.belief)
        surprises.append(stream.surprise)
        path += stream.take_path()
    assert_allclose(beliefs, model.filter(frame), rtol=1e-10)
    assert_allclose(surprises, -model.log_scores(frame), rtol=1e-9, atol=1e-12)
    assert_allclose(stream.smoothed, model.smooth(frame)[-5:], rtol=1e-10)
    assert stream.log_likelihood == pytest.approx(model.score(frame), rel=1e-13)
    ahead, expected = stream.forecast(3), model.forecast(frame, steps=3)
    assert_allclose([ahead.mean["price"], ahead.upper["price"]], [expected.mean["price"], expected.upper["price"]])
    assert_allclose(ahead.symbols["sky"], expected.symbols["sky"])
    assert 550 < len(path) < stream.n_rows == 600
    stream.end()
    assert path + stream.take_path() == [None, None, *model.decode(frame).states[2:]]


def test_blocks_give_what_their_rows_would(model, frame):
    stream = model.stream(lag=2)
    pd.testing.assert_frame_equal(stream.extend(frame[:100]), model.filter(frame[:100]))
    assert_allclose(stream.extend(frame[100:200], give="surprises"), -model.log_scores(frame)[100:200], atol=1e-12)
    assert stream.extend(frame[200:300], give=None) is None
    assert_allclose(stream.extend(frame[300:302], give="smoothed").iloc[0], model.smooth(frame[:301]).iloc[-3])


def test_an_estimator_streams_with_numbered_states():
    X = np.random.default_rng(1).poisson(np.repeat([1, 9, 1], 50))[:, None]
    estimator = hmm.PoissonHMM(2, random_state=0, params="st").fit(X)
    stream = estimator.stream(decode=True)
    for row in X:
        stream.push(row)
    stream.end()
    assert stream.take_path() == estimator.predict(X).tolist()
    learner = estimator.stream(learn=True)
    learner.extend(np.tile(X, (9, 1)))
    assert_allclose(learner.model.emissions_[0]["rates"], estimator.lambdas_[:, 0])
    assert not np.allclose(learner.model.transitions_, estimator.transmat_)


@pytest.mark.parametrize("row", ["X", 1.5, ("U", "N"), {"sky": "U"}, [], 10**400])
def test_a_row_that_is_refused_changes_nothing(folder, row):
    stream = load("examples/umbrella.json").stream()
    stream.push("U")
    with pytest.raises(DataError):
        stream.push(row)
    stream.push("N")
    assert stream.log_likelihood == pytest.approx(np.log(0.195))


def test_a_fault_in_a_long_block_names_its_row(levels):
    stream, values = HMM.from_dict(levels).stream(), np.zeros(100_000)
    values[70_000] = np.inf
    with pytest.raises(DataError, match=r"^row 70000 "):
        stream.extend(values)
    assert stream.n_rows == 70_000
    with pytest.raises(DataError, match=r"^row 2 "):
        stream.extend([0, 1, "err", 2])
    assert stream.n_rows == 70_002
    with pytest.raises(ImpossibleError):
        HMM.from_dict(levels | {"start": [1, 0]}).stream().extend([0.0], labels=["high"])


def test_a_saved_stream_goes_on_to_the_same_bits(model, frame, folder):
    learner = copy.copy(model).set_params(freeze="start", priors={"transitions": Prior(2)})
    stream = learner.stream(lag=3, max_delay=5, memory=300)
    stream.extend(frame[:333])
    stream.save("stream.json")
    streams = [stream, Stream.load("stream.json"), pickle.loads(pickle.dumps(stream)), copy.deepcopy(stream)]
    ends = [(each.extend(frame[333:]).to_dict(), each.take_path(), each.model.to_dict()) for each in streams]
    assert all(end == ends[0] for end in ends)
    assert ends[0][2]["start"] == model.to_dict()["start"] and ends[0][2] != model.to_dict()


@pytest.mark.filterwarnings("ignore::markovia.FitWarning")
@pytest.mark.parametrize(
    "shape",
    [
        *({"emissions": family} for family in ["student-t", "von-mises", "gamma", "zero-inflated-gamma", "beta"]),
        *({"covariance": form, "components": 2} for form in ["full", "diag", "spherical", "tied"]),
        *({"durations": family} for family in ["table", "negative-binomial"]),
        {"emissions": "categorical", "viterbi": True},
        {"transitions": "left-to-right", "end": True},
        {"transition_covariates": "x2", "start": "stationary", "lags": 1},
    ],
)
def test_a_fitted_model_is_the_same_model_after_a_pickle(shape):
    X = (np.repeat([0.1, 0.7], 30)[:, None] + np.random.default_rng(0).integers(0, 20, (60, 2)) / 100).round(2)
    fitted = HMM(3, starts=1, max_iterations=50, **shape).fit(X).set_params(viterbi=False)
    pickle.loads(pickle.dumps(fitted.stream())).push(X[0])
    total = fitted.statistics(X) + pickle.loads(pickle.dumps(fitted)).statistics(X)
    assert total.log_likelihood == pytest.approx(2 * fitted.score(X))


@pytest.mark.parametrize("damage", [lambda text: text[:-40], lambda text: text.replace("3.0", "3.1"), lambda _: "{}"])
def test_a_damaged_stream_is_refused(levels, folder, damage):
    HMM.from_dict(levels).stream().save("stream.json")
    (folder / "stream.json").write_text(damage((folder / "stream.json").read_text()))
    with pytest.raises(ModelError, match=r"^stream\.json: "):
        Stream.load("stream.json")


def test_online_em_follows_a_drift(levels):
    truth = HMM.from_dict(levels)
    stream = truth.stream(memory=2000)
    for shift in [*np.linspace(0, 2, 20), 2, 2]:
        stream.extend(truth.sample(2000, seed=int(100 * shift)).observations + shift, give=None)
    assert_allclose(stream.model.emissions_[0]["means"].ravel(), [2, 5], atol=0.2)


@pytest.mark.parametrize("glitch", [9999, 1e90])
def test_online_em_shrugs_off_a_wild_reading(levels, glitch):
    truth = HMM.from_dict(levels)
    stream, values = truth.stream(memory=1000), truth.sample(6000, seed=1).observations
    values[1500] = glitch
    stream.extend(values, give=None)
    assert stream.model.score(values[2000:]) > truth.score(values[2000:]) - 40


@pytest.mark.parametrize("length", [1, 4000])
def test_online_em_learns_beside_a_stuck_column_and_from_lone_rows(levels, length):
    levels["emissions"][0]["means"] = [[0], [8]]
    levels["emissions"].append(
        levels["emissions"][0] | {"columns": ["y"], "means": [[0], [0]], "variances": [[1], [1]]}
    )
    stream = HMM.from_dict(levels).stream(learn=True)
    rows = HMM.from_dict(levels).sample(4000, seed=1).observations * [1, 0] + [1, 0]
    for first in range(0, len(rows), length):
        stream.extend(rows[first : first + length])
        stream.end()
    assert_allclose(stream.model.emissions_[0]["means"].ravel(), [1, 9], atol=0.2)
    assert stream.model.to_dict()["emissions"][1] == HMM.from_dict(levels).to_dict()["emissions"][1]


@pytest.mark.parametrize(
    "spell", [lambda dates: dates, lambda dates: dates.strftime("%F"), lambda dates: dates.to_period("D")]
)
def test_shuffled_dates_are_refused_within_a_sequence_only(levels, spell):
    dates = spell(pd.date_range("2020", periods=200)[[*range(150), 152, 151, *range(48)]])
    frame, model = pd.DataFrame({"when": dates, "x": 0.0, "id": np.arange(200) >= 152}), HMM.from_dict(levels)
    with pytest.raises(DataError, match=r"^row 151 .* go back"):
        model.score(frame, sequence="id")
    model.score(frame.drop(151), sequence="id")


DAYS = pd.bdate_range("1975-12-01", periods=300)
FORMS = ["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%y/%m/%d", "%d-%b-%Y", "%A, %B %d, %Y", "%Y%m%d  16:00:00", '="%F"']
SECONDS = pd.date_range("2020", periods=300, unit="s").astype(int)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        *(("when", DAYS.strftime(form)) for form in [*FORMS, "%Y年%m月%d日", "%Y. %m. %d.", "%Y%m%d"]),
        ("when", pd.date_range("2020", periods=300, freq="MS").strftime("%b-%y")),
        ("when", pd.date_range("2020-01-01 10:00", periods=300, freq="min").strftime("%m/%d/%Y %I:%M %p")),
        *((name, DAYS.strftime("%Y%m%d").astype(int)) for name in ("trade_date", "<DTYYYYMMDD>", "Handelstag")),
        ("open_time", 1000 * SECONDS),
        ("Date", np.arange(45000, 45300)),
    ],
)
def test_newest_first_is_refused_however_dates_are_written(levels, name, times):
    frame, model = pd.DataFrame({"sym": "X", name: times, "x": np.arange(300) % 4}), HMM.from_dict(levels)
    assert model.score(frame) == model.score(frame[["x"]])
    assert model.score(pd.concat([frame, frame]), [300, 300]) == pytest.approx(2 * model.score(frame))
    for backwards in frame[::-1], frame[::-1].set_index(name):
        with pytest.raises(DataError, match="newest first"):
            model.score(backwards)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("response_time", SECONDS[::-1]),
        ("volume", SECONDS[::-1]),
        ("volume", pd.array([None, *range(20231228, 20230929, -1)], "Int64")),
        ("order_id", DAYS.strftime("%Y%m%d").astype(int)[::-1]),
        ("item", [f"box {2300 - i}" for i in range(300)]),
    ],
)
def test_ordinary_columns_are_not_taken_for_dates(levels, name, values):
    frame, model = pd.DataFrame({name: values, "x": np.arange(300) % 4}), HMM.from_dict(levels)
    assert model.score(frame) == model.score(frame[["x"]])


def test_merged_statistics_give_hmmlearns_step():
    from hmmlearn.hmm import PoissonHMM

    parts = [np.random.default_rng(seed).poisson(np.repeat([2, 7], 20 + seed))[:, None] for seed in range(4)]
    start, moves, rates = np.array([0.3, 0.7]), np.array([[0.8, 0.2], [0.4, 0.6]]), np.array([1.0, 5.0])
    peer = PoissonHMM(2, n_iter=1, init_params="")
    peer.startprob_, peer.transmat_, peer.lambdas_ = start, moves, rates[:, None]
    peer.fit(np.concatenate(parts), [len(part) for part in parts])
    model = HMM(start=start, transitions=moves, emissions={"family": "poisson", "rates": rates})
    total = sum(pickle.loads(pickle.dumps(model.statistics(part))) for part in parts)
    stepped = model.updated(total)
    assert total.log_likelihood == pytest.approx(peer.monitor_.history[0], rel=1e-12)
    assert_allclose(stepped.transitions_, peer.transmat_, rtol=1e-10)
    assert_allclose(stepped.emissions_[0]["rates"], peer.lambdas_[:, 0], rtol=1e-10)
    with pytest.raises(ValueError, match="this very model"):
        total + stepped.statistics(parts[0])
