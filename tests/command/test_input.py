"""Tables and model files, as people write them and as they get them wrong."""

import gzip

import pytest

CLEAN = "day,x\n1,0.5\n2,NA\n3,-1.25\n4,3e0\n"

SAME_AS_CLEAN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mark": "\ufeffx,day\n0.5,1\n,2\n-1.25,3\n3,4",
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "quotes": '"day","x"\n"1","0,5"\n"2",""\n"3","-1,25"\n"4","+3"\n',
    "padding": " day , X \n1, 0.5\n2, nan\n3, -1.25 \n4, 3\n",
    "title": "Levels\n\n" + CLEAN,
    "padded title": "Levels,\n,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n3", "\n\n,\n3") + ",\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "unnamed index": CLEAN.removeprefix("day"),
    "one column": 'x\n0.5\n""\n-1.25\n3\n\n',
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def model(write, levels):
    return write("model.json", levels)


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_an_ordinary_form_reads_as_the_clean_file(command, write, model, form):
    clean = command("smooth", model, write("clean.csv", CLEAN)).column("p_low")
    assert command("smooth", model, write("other.csv", SAME_AS_CLEAN[form])).column("p_low") == clean


@pytest.mark.parametrize("typed", ["0.5 NA -1.25 3", "0.5,NA,-1.25,3", " 0.5, NA, -1.25, 3 "])
def test_typed_observations_read_as_a_file(command, write, model, typed):
    assert (
        command("score", model, "--observations", typed).out == command("score", model, "-", stdin=CLEAN.encode()).out
    )


def test_an_empty_line_in_one_column_must_be_explained(command, write, model):
    data = write("data.csv", "x\n1\n\n2\n")
    assert "data.csv:3: in a file of one column" in command("score", model, data, status=1).err
    assert "steps: 3" in command("score", model, data, "--empty-lines", "missing").out
    assert "steps: 2" in command("score", model, data, "--empty-lines", "skip").out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "data.csv: the file is empty"),
        ("x\n", "apart from its header"),
        ("y,z\n1,2\n", 'data.csv:1: there is no column "x" (the header has "y", "z")'),
        ("x,x\n1,2\n", 'more than one column "x"'),
        ("x\n1\nn/d\n", 'data.csv:3: column "x": "n/d" is not a number'),
        ("x\n1\n-inf\n", 'data.csv:3: column "x": "-inf" is infinite'),
        ("x\n1\n1e999\n", "too large"),
        ("x\n1\n2\n1e200\n", 'data.csv:4: column "x": 1e+200 is too large'),
        ("x\n0x10\n", "not a number"),
        ("year;x\n1;1.120\n2;963\n", 'data.csv:2: column "x": "1.120" could have'),
        ("year,x\n1,2\n2,3\nTotal,5\n", "data.csv:4: this row is a total"),
        ('x\n"1,234"\n', "not a plain number"),
        ("x\n1,5\n2,5\n", "decimal comma"),
        ("x,y\n1,2\n3,4\n5\n", "data.csv:4: this line has 1 cell, but the header has 2"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "data.csv:4: this line has 3 cells"),
        ('x,y\n1,"a\nb"\n2,"c\n3,d\n', "data.csv:4: a quotation mark is never closed"),
        (b"x,y\n1,caf\xe9\n", "data.csv:2: this is not UTF-8"),
        ("x\n1\n".encode("utf-16"), "not UTF-8"),
        (gzip.compress(b"x\n" + b"1\n" * 9999)[:-12], "cut off"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(command, write, model, content, words):
    refusal = command("score", model, write("data.csv", content), status=1)
    assert words in refusal.err
    assert refusal.out == ""


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("n\n1\n-2\n", ["-c", "n:poisson"], 'data.csv:3: column "n": -2 is negative'),
        ("n\n1\n2.5\n", ["-c", "n:poisson"], 'data.csv:3: column "n": 2.5 is fractional'),
        ("p\n1\n0\n2\n", ["--transform", "log-return"], 'data.csv:3: column "p": 0 is not positive'),
        ("p\n1\n2\noops\n4\n", [], '"oops" is not a number'),
        ("p\n$1\n$2\n", [], "not a plain number"),
        ("1120\n1160\n963\n", [], "must name the columns"),
        ("id,x\na,1\n,2\n", ["--sequence", "id"], "data.csv:3"),
    ],
)
def test_bad_data_is_not_fitted(command, write, content, options, words):
    assert words in command("fit", write("data.csv", content), *options, status=1).err


def test_typed_pairs_are_not_read_as_decimals(command):
    assert "values number 2, but the columns 1" in command("fit", "--observations", "1,5 2,5 8,1", status=1).err


def test_dates_that_run_backwards_are_taken_oldest_first(command, write, levels):
    model = write("returns.json", levels | {"transform": "difference"})
    rows = [f"2020-01-{day:02},{day * day % 7}" for day in range(1, 12)]
    oldest, newest = (
        command("filter", model, write("data.csv", "\n".join(["day,x", *order]))) for order in (rows, rows[::-1])
    )
    assert newest.rows() == oldest.rows()[::-1]
    assert "newest first" in newest.err
    assert oldest.err == ""


def test_an_unknown_symbol_is_named(command):
    error = command("decode", "examples/umbrella.json", "--observations", "U u", status=1).err
    assert 'step 2: column "umbrella": unknown symbol "u" (the model has "U", "N")' in error


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "markovia/9"}, 'format "markovia/9" is unknown'),
        ({"transition": []}, 'unknown key "transition"'),
        ({"start": [1]}, '"start" must be a list with an entry for each of the 2 states'),
        ({"states": ["a", 2]}, "must be a name in quotes"),
        ({"transitions": [[1, 0], [1]]}, '"transitions" of state "high" must be a list of 2 numbers'),
        ({"transitions": {"low": {"mid": 1}}}, '"mid" is not one of the states'),
        ({"transitions": {"low": {"low": 1}}}, 'state "high": the probabilities sum to 0'),
        ({"emissions": []}, "at least one emission"),
        ({"emissions": [{"family": "poisson", "columns": ["x"], "rate": [1, 2]}]}, 'emission 1: unknown key "rate"'),
        ({"emissions": [{"family": "poisson", "columns": ["x"]}]}, 'emission 1: "rates" is missing'),
        ({"emissions": [{"family": "poisson", "columns": ["x"], "rates": [1, None]}]}, 'state "high" must be a number'),
    ],
)
def test_a_bad_model_is_refused_with_its_place(command, write, levels, change, words):
    error = command("show", write("model.json", levels | change), status=1).err
    assert error.startswith("markovia: model.json: ")
    assert words in error


def test_broken_json_is_refused_with_its_line(command, write):
    assert "model.json:2:" in command("show", write("model.json", '{"format":\n markovia}'), status=1).err
    assert "cannot open" in command("show", "absent.json", status=1).err


def test_sparse_transitions_mean_the_same_as_a_matrix(command, write, levels):
    matrix = write("matrix.json", levels | {"transitions": [[0.9, 0.1], [0, 1]]})
    sparse = write("sparse.json", levels | {"transitions": {"high": {"high": 1}, "low": {"high": 0.1, "low": 0.9}}})
    assert command("show", sparse, "--json").out == command("show", matrix, "--json").out
