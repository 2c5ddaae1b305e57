import json
import math
import os
import pty
import subprocess

import pytest


def test_the_nile_changes_in_1899(command):
    summary = command("fit", "examples/nile.csv", "--plot", "-o", "nile.json")
    assert 'modelling column "volume"' in summary.err
    assert "Log-likelihood -629.8045" in summary.out
    assert "s1: 72 steps in 1 spell: 1899 to 1970" in summary.out
    assert command("decode", "nile.json", "examples/nile.csv").column("state") == ["s2"] * 28 + ["s1"] * 72


def test_every_seed_gives_the_same_model(command, folder):
    options = ("examples/us_gdp.csv", "--column", "real_gdp", "--transform", "log-return", "--states", 3)
    models = [command("fit", *options, "--seed", seed, "-o", "-").json() for seed in range(4)]
    assert models[0]["transform"] == "log-return"
    for model in models[1:]:
        assert [mean for (mean,) in model["emissions"][0]["means"]] == pytest.approx(
            [mean for (mean,) in models[0]["emissions"][0]["means"]], abs=2e-5
        )


@pytest.mark.parametrize(
    ("file", "column", "states", "best"),
    [
        ("earthquakes.csv", "count:poisson", 3, -328.5275),
        ("earthquakes.csv", "count:poisson", 4, -326.2850),
        ("geyser.csv", "waiting", 4, -1037.7630),
    ],
)
def test_real_series_reach_their_best_known_optimum(command, series, file, column, states, best):
    fit = command("fit", series / file, "--column", column, "--states", states, "--json").json()
    assert fit["log_likelihood"] == pytest.approx(best, abs=0.001)


@pytest.mark.parametrize("states", [3, 4, 5])
def test_the_geysers_coded_durations_get_no_spike(command, series, states):
    model = command("fit", series / "geyser.csv", "--column", "duration", "--states", states, "-o", "-").json()
    assert min(variance for ((variance,),) in model["emissions"][0]["covariances"]) > 0.002


def test_the_report_says_truthfully_why_it_stopped(command):
    capped = command("fit", "examples/nile.csv", "--max-iterations", 2, "--json")
    assert (capped.json()["converged"], capped.json()["iterations"]) == (False, 2)
    assert "before it had converged" in capped.err
    fit = command("fit", "examples/nile.csv", "--json").json()
    assert fit["converged"] is True
    assert fit["aic"] == pytest.approx(2 * 7 - 2 * fit["log_likelihood"])
    assert fit["bic"] == pytest.approx(7 * math.log(100) - 2 * fit["log_likelihood"])


def test_known_transitions_can_be_kept(command, write, levels):
    write("data.csv", command("sample", write("true.json", levels), "--length", 5000).out)
    levels["emissions"][0]["means"] = [[1], [2]]
    fitted = command(
        "fit", "data.csv", "--init", write("guess.json", levels), "--freeze", "start,transitions", "-o", "-"
    ).json()
    assert all(fitted[key] == levels[key] for key in ("states", "start", "transitions"))
    assert [mean for (mean,) in fitted["emissions"][0]["means"]] == pytest.approx([0, 3], abs=0.15)


def test_columns_of_several_families_are_grouped(command, write):
    rows = [f"{t % 7 + t // 20 * 30},{'ab'[t % 3 == 0]},{t % 4},{t * t % 11}" for t in range(40)]
    data = write("data.csv", "\n".join(["x,word,n,y", *rows]))
    columns = [word for name in ("x", "word", "n:poisson", "Y") for word in ("--column", name)]
    emissions = command("fit", data, *columns, "--covariance", "diag", "-o", "-").json()["emissions"]
    assert [(each["family"], each["columns"]) for each in emissions] == [
        ("gaussian", ["x", "y"]),
        ("categorical", ["word"]),
        ("poisson", ["n"]),
    ]
    assert emissions[1]["symbols"] == ["a", "b"]


def test_a_failed_fit_leaves_the_old_model(command, write, folder, levels):
    write("model.json", levels)
    assert (
        "more states (9) than rows"
        in command("fit", "--observations", "1 2 3", "--states", 9, "-o", "model.json", status=1).err
    )
    assert json.loads((folder / "model.json").read_text()) == levels
    assert sorted(path.name for path in folder.iterdir()) == ["examples", "model.json"]


def test_a_long_fit_shows_progress_on_a_terminal(command, write, program, levels):
    write("data.csv", command("sample", write("true.json", levels), "--length", 20000).out)
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [program, "fit", "data.csv", "-c", "x", "-k", "12", "--starts", "5000"], stderr=terminal
    ) as process:
        os.close(terminal)
        shown = os.read(screen, 200)
        process.kill()
    os.close(screen)
    assert b"] about " in shown


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--freeze", "start"], "needs --init"),
        (["--init", "examples/umbrella.json", "--states", "3"], "has 2"),
        (["--states", "0"], "whole number from 1"),
        (["--states", "2.5"], "whole number"),
        (["--covariance", "banded"], "full|diag"),
        (["--column", "real_gdp:cauchy"], "not a family"),
        (["--column", "quarter", "--transform", "log"], "needs a column of numbers"),
        (["--steps", "3"], "no option --steps"),
        (["--seed"], "needs a value"),
        ([], '"real_gdp", "unemployment"'),
    ],
)
def test_bad_usage_exits_with_2(command, options, words):
    assert words in command("fit", "examples/us_gdp.csv", *options, status=2).err


def test_a_wandering_level_gets_a_warning_and_its_returns_do_not(command):
    fit = ["fit", "examples/us_gdp.csv", "--column", "real_gdp"]
    assert "transform log-return" in command(*fit).err
    assert "wanders" not in command(*fit, "--transform", "log-return").err
    assert "wanders" not in command("fit", "examples/nile.csv", "--column", "volume").err
