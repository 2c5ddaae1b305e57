"""Slips that are easy to make get the right result, or an error that shows the way out."""

import json
from pathlib import Path

import pytest

UMBRELLA = "examples/umbrella.json"
GDP = "examples/us_gdp.csv"


@pytest.fixture
def driven(command):
    """A regression on unemployment, whose data ends in 2009Q3."""
    command("fit", GDP, "-c", "real_gdp", "--covariate", "unemployment", "--states", 1, "-o", "driven.json")
    return "driven.json"


@pytest.fixture
def dated(command, write):
    """A model in continuous time and its data, whose dates have the month first and end on 20 December."""
    write("dated.csv", "Date,x\n" + "".join(f"12/{day:02}/2023,{day * day % 7}\n" for day in (1, 2, 5, 9, 14, 15, 20)))
    command("fit", "dated.csv", "--kind", "local-level", "--time", "Date", "-o", "dated.json")
    return "dated.json", "dated.csv"


@pytest.mark.parametrize("verb", ["forecast", "report"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("quarter,unemployment\n2009Q3,9\n2009Q4,3\n", 2),
        ("quarter,unemployment\n2009Q4,3\n2009Q3,9\n", 3),
        ("quarter,unemployment\n2001Q1,9\n", 2),
        ("when,unemployment\n2009Q3,9\n2009Q4,3\n", 2),
    ],
)
def test_a_future_that_overlaps_the_data_is_refused(command, write, driven, verb, text, line):
    error = command(verb, driven, GDP, "--future", write("future.csv", text), status=1).err
    assert f"future.csv:{line}: column" in error and "does not come after the last time in examples/us_gdp.csv" in error


def test_a_future_that_follows_the_data_is_as_one_with_no_times(command, write, driven):
    timed = command("forecast", driven, GDP, "--future", write("a", "quarter,unemployment\n2010Q1,3\n2009Q4,9\n"))
    assert timed.out == command("forecast", driven, GDP, "--future", write("b", "unemployment\n9\n3\n")).out


@pytest.mark.parametrize(("name", "status"), [("year", 1), ("step", 0)])
def test_each_future_follows_its_own_sequence(command, write, name, status):
    rows = [
        f"{who},{t},{t * t % 7},{t % 5}\n" for who, end in (("a", 2010), ("b", 2020)) for t in range(end - 9, end + 1)
    ]
    data = (write("data.csv", f"id,{name},y,z\n" + "".join(rows)), "--sequence", "id")
    command("fit", *data, "-c", "y", "--covariate", "z", "--states", 1, "-o", "model.json")
    forecast = ("forecast", "model.json", *data, "--future")
    assert not command(*forecast, write("good", f"id,{name},z\nb,2021,1\na,2011,1\n")).err
    error = command(*forecast, write("bad", f"id,{name},z\na,2011,1\nb,2011,1\n"), status=status).err
    assert "bad:3: column" in error and ("warning" in error) == (status == 0)


def test_future_dates_are_read_as_those_of_the_data(command, write, dated):
    ahead = command("forecast", *dated, "--future", write("future.csv", "Date\n01/02/2024\n"))
    assert ahead.column("time_ahead") == ["13"]
    error = command("forecast", *dated, "--future", write("past.csv", "Date\n2023-01-02\n"), status=1).err
    assert error.startswith("markovia: past.csv:2: ") and error.count("(") == 1


def test_covariates_that_are_lacking_point_to_the_future(command, write, driven):
    command("fit", GDP, "-c", "real_gdp", "--kind", "local-level", "--control", "unemployment", "-o", "pushed.json")
    write("short.csv", "unemployment\n9\n")
    for model in (driven, "pushed.json"):
        error = command("forecast", model, GDP, "--steps", 3, status=1).err
        assert "with --future" in error and error.count("(") == 1
        assert "with --future" in command("report", model, GDP).out
        for verb in ("forecast", "report"):
            error = command(verb, model, GDP, "--steps", 3, "--future", "short.csv", status=1).err
            assert error.startswith("markovia: short.csv: ") and error.count("(") == 1


def test_a_report_says_when_it_cuts_its_forecast(command, dated):
    for inputs, most in (((UMBRELLA, "--observations", "U N"), 1000), (dated, 400)):
        assert f"only {most} of the 2000 steps" in command("report", *inputs, "--steps", 2000).err
        assert "steps ahead" not in command("report", *inputs, "--steps", most).err
        assert str(most) in command("report", "--help").out


def test_the_command_takes_the_levels_that_the_library_does(command, write, levels):
    forecast = ("forecast", write("model.json", levels), "--observations", "1 2", "--level")
    command(*forecast, "0.999999999999")
    assert "--level takes" in command(*forecast, "0.9999999999999", status=2).err


@pytest.mark.parametrize(
    ("other", "states"), [("", ["high", "unlabelled1"]), ("high", ["high"]), ("-1", ["-1", "high"])]
)
def test_rows_with_no_label_have_a_second_state_to_be_in(command, write, other, states):
    write("data.csv", "x,lab\n" + "".join(f"{t % 7 + 20 * (t < 9)},{'high' if t < 9 else other}\n" for t in range(30)))
    done = command("fit", "data.csv", "-c", "x", "--labels", "lab", "-o", "-")
    assert done.json()["states"] == states
    assert ("if it means unknown" in done.err) == (other == "-1")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        *[
            (f"{verb} model data -o x.json", "writes CSV, not .json: end the name in .csv")
            for verb in ("forecast", "filter", "smooth", "residuals", "moves")
        ],
        ("sample model -o x.JSON.gz", "writes CSV"),
        ("decode model data -o x.tsv", "writes CSV"),
        ("decode model data --json -o x.csv", "--json writes JSON"),
        ("score model data -o x.csv", "writes plain text"),
        ("report model data -o x.pdf", "writes HTML"),
        ("fit data -o x.html", "writes the model as JSON"),
        ("match map trace -o x.html", "--map writes HTML"),
        ("match map trace -o x.geojson", "--geojson writes GeoJSON"),
        ("match map trace -o x.gpx", "writes CSV"),
        ("match map trace --route x.gpx", "--route writes CSV"),
        ("genes genome -o x.fasta", "--proteins writes proteins as FASTA"),
        ("structure predict proteins -o x.csv", "--probabilities writes CSV"),
        ("profile align model proteins -o x.faa", "--format fasta"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(command, words, message):
    assert message in command(*words.split(), status=2).err
    assert not list(Path().glob("x.*"))


@pytest.mark.parametrize("name", ["x.csv", "x.txt", "x", "x.json.old", "a.json/x"])
def test_other_names_are_free(command, name):
    Path("a.json").mkdir()
    command("sample", UMBRELLA, "-o", name)
    assert Path(name).read_text().startswith("umbrella,state\n")


@pytest.mark.parametrize("verb", ["score", "forecast", "parameters"])
def test_column_points_a_model_at_another_name(command, write, levels, verb):
    model, values = write("model.json", levels), "0.1\n3\n-1\n4\n0.5\n"
    assert "give that with --column" in command(verb, model, write("y.csv", "y\n" + values), status=1).err
    assert (
        command(verb, model, "y.csv", "--column", "y").out == command(verb, model, write("x.csv", "x\n" + values)).out
    )


def test_column_names_all_the_modelled_columns_and_all_or_none_of_the_covariates(command, write, driven):
    text = Path(GDP).read_text().replace("real_gdp", "gdp")
    expected = command("forecast", driven, GDP, "--future", write("own", "unemployment\n9\n")).out
    assert command("forecast", driven, write("one", text), "-c", "gdp", "--future", "own").out == expected
    both = (write("both", text.replace("unemployment", "u")), "-c", "gdp", "-c", "u")
    assert command("forecast", driven, *both, "--future", write("new", "u\n9\n")).out == expected
    assert '"real_gdp", "unemployment"' in command("score", driven, *both, "-c", "more", status=2).err
    command("fit", GDP, "-c", "real_gdp", "-c", "unemployment", "--states", 1, "-o", "joint.json")
    assert "one --column for each" in command("score", "joint.json", "one", "-c", "gdp", status=2).err


@pytest.mark.parametrize("options", [[], ["--json"], ["--states", "1..2"], ["--kind", "local-level"]])
def test_the_summary_of_a_fit_is_not_taken_for_a_model(command, write, options):
    summary = write("summary.json", command("fit", "examples/nile.csv", *options).out)
    error = command("decode", summary, "examples/nile.csv", status=1).err
    assert "summary.json: this is the summary of a fit" in error and "with -o" in error
    for other in ("states: [a, b]", json.dumps({"states": ["a"]})):
        assert "summary" not in command("show", write("other", other), status=1).err
