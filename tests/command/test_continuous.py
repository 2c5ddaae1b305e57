"""The commands on models of continuous states."""

import datetime
import json
import math
import random

import pytest

WALK = {
    "format": "markovia/1",
    "kind": "linear-gaussian",
    "states": ["level"],
    "columns": ["x"],
    "start_mean": [0],
    "start_covariance": "diffuse",
    "transition_matrix": [[1]],
    "transition_covariance": [[1]],
    "observation_matrix": [[1]],
    "observation_covariance": [[2]],
}
RATES = {key: value for key, value in WALK.items() if not key.startswith("transition")}
RATES |= {"drift_matrix": [[0]], "diffusion_covariance": [[1]], "time": "when", "time_unit": "days"}


def numbers(result, name):
    return [float(cell) if cell else None for cell in result.column(name)]


def test_a_random_walk_is_worked_as_on_paper(command, write):
    model, data = write("walk.json", WALK), write("data.csv", "id,x\na,4\na,NA\na,10\n")
    filtered, smoothed = command("filter", model, data), command("smooth", model, data)
    assert numbers(filtered, "mean_level") == [4, 4, 8]
    assert numbers(filtered, "sd_level") == pytest.approx([2**0.5, 3**0.5, (4 / 3) ** 0.5])
    assert numbers(smoothed, "mean_level") == numbers(command("decode", model, data), "mean_level") == [6, 7, 8]
    score = -math.log(2 * math.pi) - math.log(6) / 2 - 3
    assert command("score", model, data, "--json").json()["log_likelihood"] == pytest.approx(score)
    assert numbers(command("residuals", model, data), "residual_x") == [None, None, pytest.approx(6**0.5)]
    ahead = command("forecast", model, data, "--steps", 2, "--sequence", "id")
    assert ahead.out.startswith("id,step,mean_level,sd_level,mean_x,lower_x,upper_x\n")
    assert numbers(ahead, "upper_x")[1] == pytest.approx(8 + 1.959963985 * (4 / 3 + 4) ** 0.5)


def test_the_nile_is_fitted_shown_and_refitted(command, folder):
    fit = command("fit", "examples/nile.csv", "--kind", "local-level", "-o", "nile.json", "--json", "--errors").json()
    assert [each["value"] for each in fit["estimates"]] == pytest.approx([1469.1, 15099], rel=1e-4)
    assert command("show", "nile.json", "--json").json() == json.loads((folder / "nile.json").read_text())
    assert "15098" in command("show", "nile.json").out
    again = command("fit", "examples/nile.csv", "--init", "nile.json", "--json").json()
    assert (again["parameters"], again["log_likelihood"]) == (2, pytest.approx(fit["log_likelihood"]))
    held = command("parameters", "nile.json", "examples/nile.csv", "--freeze", "transition_covariance")
    assert held.column("name") == ["observation_covariance[volume][volume]"]


@pytest.mark.parametrize("method", [[], ["--particles", 64]])
@pytest.mark.parametrize("verb", [["score", "--json"], ["filter"], ["smooth", "--lag", 2]])
def test_a_pipe_of_interleaved_sequences_gives_what_a_file_does(command, write, verb, method):
    model = write("walk.json", WALK | {"start_covariance": [[4]], "transform": "difference"})
    text = "id,x\n" + "".join(f"{'ab'[i % 2]},{i * 7 % 5 / 4}\n" for i in range(30))
    arguments = [*verb[1:], *method, "--sequence", "id"]
    piped = command(verb[0], model, "-", *arguments, stdin=text.encode())
    assert piped.out == command(verb[0], model, write("data.csv", text), *arguments).out


DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(gap) for gap in (0, 1, 4, 34, 400)]
SPELLINGS = {
    "numbers": ("when", [str((day - DAYS[0]).days + 0.5) for day in DAYS]),
    "iso": ("when", [f"{day}T09:00:00+02:00" for day in DAYS]),
    "day first": ("When", [f"{day:%d/%m/%Y}" for day in DAYS]),
    "month first": ("when", [f"{day:%m/%d/%y}" for day in DAYS]),
    "compact": ("when", [f"{day:%Y%m%d}" for day in DAYS]),
    "compact with minutes": ("when", [f"{day:%Y%m%d}0930" for day in DAYS]),
    "unix": ("when", [str((day - datetime.date(1970, 1, 1)).days * 86400) for day in DAYS]),
    "unix in thousandths": ("when", [str((day - datetime.date(1970, 1, 1)).days * 86400_000) for day in DAYS]),
    "in parts": ("year,month,day", [f"{day:%Y,%m,%d}" for day in DAYS]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("step", [1, -1])
def test_times_give_their_gaps_however_they_are_written(command, write, spelling, step):
    header, times = SPELLINGS[spelling]
    rows = [f"{time},{value}\n" for time, value in zip(times, [5, "", "", "", ""], strict=True)]
    data = write("data.csv", f"{header},x\n" + "".join(rows[::step]))
    found = command("filter", write("rates.json", RATES), data, *(["--time", "year"] * (spelling == "in parts")))
    assert [sd**2 for sd in numbers(found, "sd_level")[::step]] == pytest.approx([2, 3, 6, 36, 402])
    assert ("plain numbers" in found.err) == (spelling == "numbers")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,x\n01/02/2024,1\n01/03/2024,2\n", "day or its month first"),
        ("when,x\n1,1\n,2\n", 'data.csv:3: column "when" is the model\'s time'),
        ("when,x\n1,1\n2,2\n3,3\n1,4\n2,5\n", "--sequence"),
        ("t,x\n1,1\n", "--time names another"),
    ],
)
def test_times_that_do_not_tell_the_gaps_are_refused(command, write, text, message):
    assert message in command("filter", write("rates.json", RATES), write("data.csv", text), status=1).err


def test_dates_keep_small_gaps_and_need_no_order_within_a_day(command, write):
    data = write("data.csv", "when,x\n3/5/2024 08:00:00.0001,5\n3/5/2024 08:00:00.0011,\n")
    model = RATES | {"time_unit": "seconds", "observation_covariance": [[0]]}
    assert numbers(command("filter", write("rates.json", model), data), "sd_level")[1] ** 2 == pytest.approx(1e-3, 5e-4)
    del model["time_unit"]
    assert "time_unit" in command("filter", write("rates.json", model), data, status=1).err


def test_gaps_that_a_model_cannot_follow_are_told_of(command, write):
    model = write("walk.json", WALK)
    assert "uneven" in command("score", model, write("data.csv", "year,x\n2001,1\n2002,2\n2005,3\n")).err
    assert command("score", model, write("data.csv", "year,x\n2001,1\n2002,2\n2003,3\n")).err == ""
    done = command(
        "fit",
        write("data.csv", wandering(range(20)).replace("date", "odd")),
        "--kind",
        "constant-velocity",
        "-c",
        "x",
        "--noise",
        2,
        "-o",
        "-",
    )
    assert "each row is one step" in done.err
    assert done.json()["observation_covariance"] == [[4]]


def wandering(times):
    rng = random.Random(0)
    return "date,x\n" + "".join(f"{time},{i + 3 * math.sin(i / 3) + rng.gauss(0, 1)}\n" for i, time in enumerate(times))


MONTHS = [f"{2020 + i // 12}-{i % 12 + 1:02}-01" for i in range(30)]


@pytest.mark.parametrize(
    ("kind", "times", "options", "unit"),
    [
        ("local-level", MONTHS, [], None),
        ("local-trend", MONTHS[:9] + MONTHS[14:], [], "days"),
        ("local-trend", MONTHS[:9] + MONTHS[14:], ["--time", "none"], None),
        ("local-trend", MONTHS, ["--time", "date"], "days"),
        ("constant-velocity", [f"12:00:{second:02}" for second in range(0, 60, 2)], [], "seconds"),
    ],
)
def test_a_ready_made_kind_follows_times_that_matter(command, write, kind, times, options, unit):
    done = command("fit", write("data.csv", wandering(times)), "--kind", kind, "-o", "-", *options)
    assert done.json().get("time_unit") == unit
    assert ("--time none" in done.err) == (unit is not None)


@pytest.mark.parametrize("times", [MONTHS[:9] + MONTHS[14:], [month[:7] for month in MONTHS]])
def test_dates_in_digits_alone_fit_as_dates_do(command, write, times):
    fits = [
        command("fit", write("data.csv", wandering(spelling)), "--kind", "local-level", "-o", "-").json()
        for spelling in (times, [time.replace("-", "") for time in times])
    ]
    assert fits[0] == fits[1]


def test_controls_and_entries_come_from_columns(command, write):
    driven = WALK | {"controls": ["push"], "control_matrix": [[2]], "observation_covariance": [["noise"]]}
    model, data = write("driven.json", driven), write("data.csv", "x,push,noise\n1,10,4\n,1,\n")
    assert numbers(command("filter", model, data), "mean_level") == [1, 21]
    assert "covariates of the steps ahead" in command("forecast", model, data, status=1).err
    ahead = command("forecast", model, data, "--future", write("future.csv", "noise,push\n0,5\n9,\n"))
    assert numbers(ahead, "mean_x") == [23, 33]
    pushes = write("pushes.csv", "push,noise\n" + "".join(f"{i % 7 - 3},0.25\n" for i in range(400)))
    command("sample", model, "--covariates", pushes, "-o", "drawn.csv")
    fit = command("fit", "drawn.csv", "--kind", "local-level", "--column", "x", "--control", "push", "-o", "-")
    assert fit.json()["control_matrix"] == [[pytest.approx(2, abs=0.1)]]


def test_volatility_is_sampled_fitted_and_followed_from_prices(command, write):
    truth = WALK | {"kind": "stochastic-volatility", "transform": "log-return", "start_covariance": "stationary"}
    truth |= {"transition_matrix": 0.9, "transition_covariance": 0.3, "observation_covariance": 1e-4}
    del truth["start_mean"]
    command("sample", write("truth.json", truth), "--length", 400, "-o", "prices.csv")
    command(
        "fit", "prices.csv", "--kind", "stochastic-volatility", "-c", "x", "--transform", "log-return", "-o", "fit.json"
    )
    rows = command("smooth", "fit.json", "prices.csv", "--particles", 500).rows()[1:]
    misses = [float(row["mean_log_variance"]) - math.log(1e-4) - float(row["state_level"]) for row in rows]
    assert sum(miss**2 for miss in misses) / len(rows) < 0.6


def test_a_report_keeps_names_as_text_and_stays_small(command, write, folder):
    model = write("walk.json", WALK | {"states": ["<b>level"], "columns": ["=x&"]})
    command("sample", model, "--length", 20_000, "-o", "data.csv")
    command("report", model, "data.csv", "-o", "report.html")
    page = (folder / "report.html").read_text()
    assert "<b>" not in page and "&#60;b&#62;level" in page and "nan" not in page and len(page) < 100_000
    assert all(heading in page for heading in ("over time", "What comes next", "Does the model fit", "standard error"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("paths walk.json data.csv --best 2", "paths is for discrete states"),
        ("score walk.json data.csv --labels x", "--labels is for discrete states"),
        ("score examples/umbrella.json data.csv --particles 9", "--particles is for continuous states"),
        ("fit data.csv --kind local-level --states 2", "--states is for discrete states"),
        ("fit data.csv --kind range-bearing", "--angles"),
        ("filter walk.json data.csv --method particle", "diffuse start"),
        ("show walk.json --graphviz", "discrete states"),
    ],
)
def test_what_does_not_suit_the_model_is_bad_usage(command, write, arguments, message):
    write("walk.json", WALK), write("data.csv", "x\n1\n3\n2\n")
    assert message in command(*arguments.split(), status=2).err


def test_means_are_written_to_fifteen_digits_at_any_size(command, write):
    rng = random.Random(1)
    values = [0, 1, -1e15, 999999999999999.9, 1e-4, 9.9999999999999999e-5, 123456789012345, 1e-99, 1e99, 120000]
    values += [rng.uniform(-1, 1) * 10 ** rng.randint(-99, 99) for _ in range(500)]
    data = write("data.csv", "id,x\n" + "".join(f"s{i},{value!r}\n" for i, value in enumerate(values)))
    found = command("filter", write("walk.json", WALK), data, "--sequence", "id").column("mean_level")
    assert found[:10] == [f"{value:.15g}" for value in values[:10]]
    assert list(map(float, found)) == pytest.approx(values, rel=1e-14, abs=0)
