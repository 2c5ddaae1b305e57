"""Tables, as people save them and as they get them wrong."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest

VALUES = [1120.5, 963, None, -1210.25, 1160, 813.5, 1234567.5]
DAYS = [f"2024-01-{day}" for day in range(11, 18)]


def table(separator=",", number=str, missing="NA", header=("day", "flow")):
    rows = [header, *((day, missing if x is None else number(x)) for day, x in zip(DAYS, VALUES, strict=True))]
    return "".join(separator.join(row) + "\n" for row in rows)


def european(x):
    return f"{x:,}".translate(str.maketrans(",.", ".,"))


def column(lines):
    return "".join(line.split(",", 1)[1] + "\n" for line in lines.splitlines())


CLEAN = table()
HEADER, BODY = CLEAN.split("\n", 1)
ALIGNED = table(" ", lambda x: f"{x:>12}", " " * 10 + "NA", ("day       ", "        flow"))

SAME_AS_CLEAN = {
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed endings": CLEAN.replace("\n", "\r", 2).replace("\n", "\r\n", 2).rstrip(),
    "tabs": table("\t"),
    "bars": table("|"),
    "semicolons": table(";"),
    "semicolons and decimal commas": table(";", lambda x: str(x).replace(".", ",")),
    "thousands points": table(";", european),
    "thousands spaces": table(";", lambda x: european(x).replace(".", "\u202f")),
    "thousands apostrophes": table(";", lambda x: f"{x:_}".replace("_", "'")),
    "quoted thousands": table(number=lambda x: f'"{x:,}"'),
    "indian thousands": CLEAN.replace("1234567.5", '"12,34,567.5"'),
    "quoted decimal commas": table(number=lambda x: f'"{european(x)}"'),
    "dollars": table(number=lambda x: f'"${x:,.2f}"'),
    "euros": table(";", lambda x: f"{european(x)}\u00a0€"),
    "one currency sign": CLEAN.replace("963", "£963"),
    "percent": table(number=lambda x: f"{x}%"),
    "units": table(number=lambda x: f"{x} m³/s"),
    "brackets": CLEAN.replace("-1210.25", '"($1,210.25)"'),
    "typographic minus": CLEAN.replace(",-", ",\u2212"),
    "trailing minus": CLEAN.replace("-1210.25", "1210.25-"),
    "exponents": table(number=lambda x: f"{x:.10E}"),
    "single spaces": table(" "),
    "aligned": ALIGNED,
    "aligned with a blank": ALIGNED.replace("NA", ""),
    "aligned with decimal commas": ALIGNED.replace(".", ","),
    "aligned with spaces in cells": table("   ", header=("day of year", "flow"))
    .replace("   ", " 09:30   ")
    .replace("year 09:30", "year"),
    "aligned under a rule": ALIGNED.replace("flow\n", "flow\n----------  -----------\n"),
    "row names from R": '"flow"\n' + "".join(f'"{i}" {x or "NA"}\n' for i, x in enumerate(VALUES, 1)),
    "markdown": "```\n| day | flow |\n|---|---|\n"
    + "".join(f"| {row.replace(',', ' | ')} |\n" for row in BODY.split())
    + "```\n",
    "all quoted": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"\n',
    "padded": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "title": "River levels, by day\n\n" + CLEAN,
    "title with no gap": "River levels\n" + CLEAN,
    "padded title": "River levels,\n,\n" + CLEAN,
    "export details": "Station,Aswan\nRows,7\n" + CLEAN,
    "comments": "# Exported: 2024-01-20\n# Source: gauge\n" + CLEAN,
    "header as a comment": "# " + table(" "),
    "separator line": "sep=;\n" + table(";"),
    "names of groups": "When,\n" + CLEAN,
    "units row": HEADER + "\n,m3/s\n" + BODY,
    "units row of dashes": HEADER + "\n,-\n" + BODY,
    "three header rows": "Price,flow\nTicker,NILE\nDate,\n" + BODY,
    "details under the header": HEADER + "\nDecimals,2\nUnit,m3/s\nSource,gauge\n" + BODY,
    "footer": CLEAN + "\nSource: the gauge at Aswan\nUnchecked\n",
    "kept as text": table(number=lambda x: f'="{x}"'),
    "fortran": table(number=lambda x: f"{x:.10E}".replace("E", "D")),
    "pandas with a named index": ALIGNED.replace("day ", "    ").replace("flow\n", "flow\nday\n"),
    "total": CLEAN + "Total,1237414.25\n",
    "empty rows": CLEAN.replace("\n2024-01-13", "\n\n,\n  \n2024-01-13") + ",\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "unnamed index": CLEAN.removeprefix("day"),
    "one column": column(CLEAN),
    "one column with a title": "River levels\n" + column(CLEAN),
    "one column with decimal commas": column(CLEAN).replace(".", ","),
    "one column with a quoted gap": column(CLEAN).replace("NA", '""') + "\n",
    "no header": column(BODY),
    "one line": " ".join(column(BODY).split()),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in parts": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
} | {
    f"missing as {spelling}": table(missing=spelling)
    for spelling in ["", "N/A", "n.a.", "#N/A", "NaN", "null", "None", "<NA>", "\\N", "?", "-", "—", ".", "missing"]
}


@pytest.fixture
def model(write, levels):
    emission = {"family": "gaussian", "columns": ["flow"], "means": [[0], [1e3]], "variances": [[1e6], [1e10]]}
    return write("model.json", levels | {"emissions": [emission]})


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_an_ordinary_form_reads_as_the_clean_file(command, write, model, form):
    """With the model's names to look for, and with none."""
    clean, other = write("clean.csv", CLEAN), write("other.csv", SAME_AS_CLEAN[form])
    assert command("score", model, other).out == command("score", model, clean).out
    assert command("fit", other, "-k", 1, "--json").out == command("fit", clean, "-k", 1, "--json").out


@pytest.mark.parametrize("name", ["FLOW", " Flow ", '"flow "', "flow\u00a0", "\uff46\uff4c\uff4f\uff57"])
def test_a_name_matches_in_any_case_and_padding(command, write, model, name):
    other = write("other.csv", table(header=("day", name)))
    assert command("score", model, other).out == command("score", model, write("clean.csv", CLEAN)).out


def test_a_name_matches_in_any_script(command, write):
    assert "größe" in command("fit", write("a.csv", "n,größe\n1,2\n2,5\n"), "-k", 1, "-c", "GRÖSSE").out


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252", "shift_jis"])
def test_another_encoding_is_refused_until_it_is_named(command, write, encoding):
    name = "値" if encoding == "shift_jis" else "débit"
    text = f"{name}\n" + "1.5\n2\n" * 30000
    data = write("data.csv", text.encode(encoding))
    refusal = command("fit", data, status=1).err
    assert "data.csv:1: this is not UTF-8" in refusal
    assert "--encoding" in refusal
    assert command("fit", data, "-k", 1, "--encoding", encoding).out == command("fit", write("a", text), "-k", 1).out


def workbook():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("xl/workbook.xml", "<workbook/>")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (bz2.compress(CLEAN.encode()), "compressed with bzip2 (pipe it through bzcat"),
        (lzma.compress(CLEAN.encode()), "compressed with xz"),
        (bytes.fromhex("28b52ffd2004210000") + b"x\n1\n", "compressed with zstd"),
        (workbook(), "a zip archive, or a workbook"),
        (b"OggS\0\2\xff", "audio"),
        (gzip.compress(b"fLaC\0\0\0\x22\xff"), "audio"),
        (b"data.csv" + bytes(500), "binary data"),
    ],
)
def test_a_file_that_is_not_text_is_named_for_what_it_is(command, write, content, words):
    data = write("data", content)
    for refusal in command("fit", data, status=1), command("show", "-", stdin=content, status=1):
        assert f"this is {words}" in refusal.err
        assert "UTF-8" not in refusal.err


@pytest.mark.parametrize("separator", ["\t", "|"])
@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('"hello" she said', '"hello" she said'),
        ('"Hi," she said, "bye"', '"Hi," she said, "bye"'),
        ('"""hello"" she said"', '"hello" she said'),
        ('"she said "hello" twice"', 'she said "hello" twice'),
        ('"a\t|""b"" c\n""d"" e"', 'a\t|"b" c\n"d" e'),
    ],
)
def test_a_cell_between_tabs_or_bars_may_begin_with_a_quotation(command, write, model, separator, cell, text):
    rows = [("said", "flow", "last"), (cell, "1", '"z"'), ("plain", "2", cell)]
    decoded = command("decode", model, write("data", "".join(separator.join(row) + "\n" for row in rows)))
    assert decoded.column("said") == [text, "plain"]
    assert decoded.column("last") == ["z", text]


@pytest.mark.parametrize("name", ["OggS", "fLaC"])
def test_a_header_may_begin_as_a_foreign_file_does(command, write, name):
    assert "2 steps" in command("fit", write("data.csv", f"{name}\n1.5\n2\n"), "-k", 1).out


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (['"5" nails', "b", 'size 6"', "d"], ['"5" nails', "b", 'size 6"', "d"]),
        (['"5" nails', "b", "d"], ['"5" nails', "b", "d"]),
        (['"24" monitor,; black"', '"5" nails', "d"], ['24" monitor,; black', '"5" nails', "d"]),
        (['"Main St, Apt 2\nTown, ST\nUSA"', "b"], ["Main St, Apt 2\nTown, ST\nUSA", "b"]),
    ],
)
@pytest.mark.parametrize("last", [[], ['"z"']])
def test_sloppy_quotes_lose_no_rows(command, write, model, separator, cells, texts, last):
    rows = [["name", "flow", *last], *([cell, str(i), *last] for i, cell in enumerate(cells))]
    data = write("data", "".join(separator.join(row) + "\n" for row in rows))
    assert command("decode", model, data).column("name") == texts


def test_an_error_suggests_only_options_that_could_help(command, write):
    for content in "audio,text\n", "audio text\na.wav one\nb.wav two\nc.wav two words\n":
        refusal = command("speech", "train", write("list", content), "-o", "model", status=1).err
        assert refusal.startswith("markovia: list") and "--format" not in refusal
    assert "--format" in command("score", "examples/umbrella.json", write("a", "umbrella\n"), status=1).err
    refusal = command("show", write("model.json", b'{"caf\xe9": 1}'), status=1).err
    assert "not UTF-8" in refusal and "--encoding" not in refusal


def test_bytes_that_the_named_encoding_lacks_are_refused_with_their_line(command, write):
    data = write("data.csv", b"x\n1\n2\x81\n")
    assert "data.csv:3: this is not cp1252" in command("fit", data, "--encoding", "cp1252", status=1).err
    assert "no encoding" in command("fit", data, "--encoding", "runic", status=2).err


def test_the_last_character_of_a_converted_file_is_kept(command):
    assert "steps: 5" in command("score", "examples/umbrella.json", "-", "--encoding", "cp1258", stdin=b"U N U N U").out


def test_rows_near_the_header_that_could_be_steps_are_kept(command, write):
    words = write("words.csv", "x,y,sky\n" + "low,low,rain\n" + "1,2,rain\n2,1,sun\n" * 3)
    assert "7 steps" in command("fit", words, "-k", 1, "-c", "sky").out
    blank = write("blank.txt", "date        x\n2024-01-01\n2024-01-02  5.5\n2024-01-03  1.5\n2024-01-04  2.5\n")
    assert "4 steps" in command("fit", blank, "-k", 1).out
    assert "taken as the header" in command("fit", write("sky.csv", "hail\nsun\nrain\nsun\nrain\n"), "-k", 1).err


def test_characters_and_endings_survive_the_edges_of_blocks(command, write):
    text = "weather\r\n" + "晴れ\r\nrain\r\n雨\r\n" * 40000
    assert "120000 steps" in command("fit", write("data.csv", text), "-k", 1).out


def mean_of(command, data, *options):
    return command("fit", data, "-k", 1, "-c", "x", "-o", "-", *options).json()["emissions"][0]["means"][0][0]


@pytest.mark.parametrize(
    ("content", "mean"),
    [
        ("x\n1.234\n2.234\n", 1.734),
        ("n;x\n1;1,234\n2;2,234\n", 1.734),
        ('x\n"1,234"\n"0,5"\n', 0.867),
        ('x\n"1,234"\n0.5\n', 617.25),
        ('x\n"1,120"\n964\n', 1042),
        ("n;x\n1;1.120\n2;964\n", 1042),
        ('x,y\n"1,234",0.5\n"2,234",1\n', 1734),
        ("x;y\n1.234;0,5\n2.234;1\n", 1734),
        ('x\n"$1,234"\n"$2,234"\n', 1734),
    ],
)
def test_the_rest_of_a_table_tells_thousands_from_decimals(command, write, content, mean):
    assert mean_of(command, write("data.csv", content)) == pytest.approx(mean)


@pytest.mark.parametrize(
    ("content", "by_point", "by_comma"),
    [
        ('x\n"1,234"\n"2,234"\n', 1734, 1.734),
        ("n;x\n1;1.234\n2;2.234\n", 1.734, 1734),
        ("x\ty\n1.234\t0,5\n2.234\t1\n", 1.734, 1734),
    ],
)
def test_a_mark_that_could_be_either_must_be_explained(command, write, content, by_point, by_comma):
    data = write("data.csv", content)
    refusal = command("fit", data, "-c", "x", status=1).err
    assert 'data.csv:2: column "x"' in refusal
    assert "--decimal" in refusal
    assert mean_of(command, data, "--decimal", "point") == pytest.approx(by_point)
    assert mean_of(command, data, "--decimal", "comma") == pytest.approx(by_comma)


def test_commas_with_no_header_must_be_explained(command, write):
    data = write("data.csv", "1,5\n2,5\n")
    assert "could be one number or two" in command("fit", data, status=1).err
    assert mean_of(command, data, "--decimal", "comma") == 2
    assert "x2" in command("fit", data, "--separator", "comma", "-k", 1, "-c", "x1", "-c", "x2").out


def test_an_empty_line_in_one_column_must_be_explained(command, write, model):
    data = write("data.csv", "flow\n1\n\n2\n")
    assert "data.csv:3: in a file of one column" in command("score", model, data, status=1).err
    assert "steps: 3" in command("score", model, data, "--empty-lines", "missing").out
    assert "steps: 2" in command("score", model, data, "--empty-lines", "skip").out


def test_the_header_can_be_placed_or_denied(command, write):
    data = write("data.csv", "Levels\nflow\n1\n3\n")
    assert "--header" in command("fit", data, status=1).err
    assert "2 steps" in command("fit", data, "-k", 1, "--header", 2).out
    numbered = write("numbered.csv", "2019\n1\n3\n")
    assert "no header" in command("fit", numbered, "-k", 1).err
    assert "2 steps" in command("fit", numbered, "-k", 1, "--header", 1).out
    assert "3 steps" in command("fit", write("words.csv", "fog\nsun\nsun\n"), "-k", 1, "--header", "none").out
    assert "2 steps" in command("fit", write("pandas.csv", ",0\n0,1.5\n1,2.5\n"), "-k", 1).out


@pytest.mark.parametrize("typed", ["0.5 NA -1.25 3", "0.5,NA,-1.25,3", " 0.5, NA, -1.25, 3 "])
def test_typed_observations_read_as_a_file(command, model, typed):
    piped = command("score", model, "-", stdin=b"flow\n0.5\nNA\n-1.25\n3\n")
    assert command("score", model, "--observations", typed).out == piped.out


def test_typed_pairs_are_not_read_as_decimals(command):
    assert "values number 2, but the columns 1" in command("fit", "--observations", "1,5 2,5 8,1", status=1).err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "data.csv: the file is empty"),
        ("\n" * 300 + "x\n1\n", "data.csv:301: no header was found"),
        ("x\n", "apart from its header"),
        ("y,z\n1,2\n", 'data.csv:1: there is no column "x" (the header has "y", "z")'),
        ("2020-01-01,2.5\n2020-01-02,3\n", 'with no header, the columns are called "x1", "x2"'),
        ("x,x\n1,2\n", 'more than one column "x"'),
        ("x\n1\nn/d\n", 'data.csv:3: column "x": "n/d" is not a number'),
        ("x\nn/d\n1\n2\n", 'data.csv:2: column "x": "n/d" is not a number'),
        ("x\n1\n#DIV/0!\n", "not a number"),
        ("x\n1\n-inf\n", 'data.csv:3: column "x": "-inf" is infinite'),
        ("x\n1\n1e999\n", "too large"),
        ("x\n1\n2\n1e200\n", 'data.csv:4: column "x": 1e+200 is too large'),
        ("x\n0x10\n", "not a number"),
        ("x\n0.5\n12%\n", 'data.csv:3: column "x": "12%" is not a number in the same unit'),
        ("x\n$1\n€2\n", "same unit"),
        ("x\n1.5k\n2.5M\n", "same unit"),
        ("x\n1\n--2\n", "not a number"),
        ("x\n1.5 e-3\n2.5 e-3\n", "not a number"),
        ("x\n1.5x10^3\n2.5x10^3\n", "not a number"),
        ("x =\n\n1.0e+03 *\n\n1.5\n2.5\n", "data.csv:3: this looks like a factor"),
        ("0\n1.5\n2.5\n3.5\n4.5\n", "--header none or --header 1"),
        ("day,x\n1,2\n2,2\nday,x,note\n" + "3,2,a\n" * 9, "data.csv:2: this looks like data"),
        ("n,x\n1,2\n2,3\n3,1\nSumme,6\n", 'data.csv:5: column "n": "Summe" is unlike those above'),
        ("day,x\n2024-01-01,2\n2024-01-02,3\n,5\n", "may be a summary"),
        ("day,x\n1,2\nNot yet checked\n2,3\n", "data.csv:3: this line has 1 cell"),
        ('n,x\n"a,1\nb,2\n"c",3\nd,4\n', "data.csv:2: a quotation mark is never closed"),
        ('n,x\n"5 nails,3\nb,5\nsize 6",6\nd,7\n', "data.csv:2: a quotation mark is not closed until line 4"),
        ('n,x\n"Hi," she said,3\nsize 6",6\nd,7\n', "data.csv:2: a quotation mark is not closed until line 3"),
        ('x;n\n1;a\n2;"b\n\n3;c"\n4;d\n', "data.csv:3: a quotation mark is not closed until line 5"),
        ('n,x\na,1\nb,2\n"5 nails,3\nb,5\nc,6"\n', "data.csv:4: a quotation mark is not closed until line 6"),
        ('x\n0.5\n"2,5"\n', 'data.csv:3: column "x": "2,5" does not have a decimal point'),
        ('x\n0.5\n"12,34"\n', "decimal point"),
        ("x,y\n1,2\n3,4\n5\n", "data.csv:4: this line has 1 cell, but the header has 2"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "data.csv:4: this line has 3 cells"),
        ("x,y\n1,2,5\n3,4,5\n5,6,7\n", "quote any cell"),
        ('x,y\n1,"a\nb"\n2,"c\n3,d\n', "data.csv:4: a quotation mark is never closed"),
        (b"x,y\n1,caf\xe9\n", "data.csv:2: this is not UTF-8"),
        (b"x\n1\x00\n", "data.csv:2: this is not UTF-8"),
        (gzip.compress(b"x\n" + b"1\n" * 9999)[:-12], "cut off"),
        (gzip.compress(b"x\n" + b"1\n" * 9999)[:-1], "cut off"),
        (gzip.compress(b"x\n1\n")[:-8] + bytes(8), "damaged"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(command, write, levels, content, words):
    refusal = command("score", write("model.json", levels), write("data.csv", content), status=1)
    assert words in refusal.err
    assert refusal.out == ""


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("n\n1\n-2\n", ["-c", "n:poisson"], 'data.csv:3: column "n": -2 is negative'),
        ("n\n1\n2.5\n", ["-c", "n:poisson"], 'data.csv:3: column "n": 2.5 is fractional'),
        ("p\n1\n0\n2\n", ["--transform", "log-return"], 'data.csv:3: column "p": 0 is not positive'),
        ("p\n1\n2\noops\n4\n", [], '"oops" is not a number'),
        ("id,x\na,1\n,2\n", ["--sequence", "id"], "data.csv:3"),
    ],
)
def test_bad_data_is_not_fitted(command, write, content, options, words):
    assert words in command("fit", write("data.csv", content), *options, status=1).err


NOISE = [3.1, 0.4, 5.9, 2.6, 5.3, 5.8, 9.7, 9.3, 2.3, 8.4, 6.2, 6.4]
BYSTANDERS = {
    "n": range(12),
    "subject_id": [int(x * 1000) for x in NOISE],
    "UserID": [int(x * 70) % 5 for x in NOISE],
    "seen": [1700000000 + i * i for i in range(12)],
    "when": [f"{1 + i // 2} Jan 2024" for i in range(12)],
    "month": [1 + (i + 6) % 12 for i in range(12)],
    "code": [f"r{i * 7 % 12}" for i in range(12)],
    "ticker": ["NILE"] * 12,
}


@pytest.mark.parametrize("name", BYSTANDERS)
def test_a_fit_never_picks_an_id_a_time_or_a_constant(command, write, name):
    rows = [f"{other},{x}" for other, x in zip(BYSTANDERS[name], NOISE, strict=True)]
    assert (
        'modelling column "level"' in command("fit", write("a.csv", "\n".join([f"{name},level", *rows])), "-k", 1).err
    )
    alone = write("b.csv", "\n".join([f"{name},row", *(f"{other},{i}" for i, other in enumerate(BYSTANDERS[name]))]))
    assert "--column" in command("fit", alone, status=2).err


def test_a_fit_lists_the_plausible_columns(command):
    assert 'choices are "real_gdp", "unemployment")' in command("fit", "examples/us_gdp.csv", status=2).err
