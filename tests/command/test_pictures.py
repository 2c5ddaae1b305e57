"""The report, the drawn trellis and Graphviz, each opened by the program that users would open it with."""

import json
import random
import re
import subprocess
from html.parser import HTMLParser

import pytest
from matplotlib.image import imread

NAMES = ['</svg><script>document.title="run"</script>', '<img src=x onerror="alert(1)">&amp;\'\\N', "--><b>]]>"]
SYMBOLS = ["</text><a>", '"><i x="']
COLUMN = "</h3><iframe>"
TAGS = {"html", "head", "meta", "title", "style", "body", "h1", "h2", "h3", "p", "code", "section", "div", "bdi"}
TAGS |= {
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
    "figure",
    "figcaption",
    "svg",
    "g",
    "path",
    "text",
    "rect",
    "circle",
}


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.texts, self.tables = set(), set(), [], {}
        self.rows = None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}
        if tag == "table":
            self.rows = self.tables[dict(attributes)["id"]] = []
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.rows = None if tag == "table" else self.rows

    def handle_data(self, text):
        self.texts.append(text)
        if self.rows and self.rows[-1]:
            self.rows[-1][-1] += text.strip()


def browse(path, *options):
    closed = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    arguments = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={path.parent / 'profile'}",
    ]
    return subprocess.run(
        [*arguments, *closed, *options, path.as_uri()], capture_output=True, text=True, check=True, timeout=120
    ).stdout


@pytest.fixture
def hostile(command, write):
    emissions = [
        {"family": "gaussian", "columns": [COLUMN], "means": [[0], [3], [6]], "variances": [[1]] * 3},
        {"family": "categorical", "columns": ["<s>"], "symbols": SYMBOLS, "probabilities": [[0.2, 0.8]] * 3},
    ]
    moves = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    model = {
        "format": "markovia/1",
        "states": NAMES,
        "start": [0.4, 0.3, 0.3],
        "transitions": moves,
        "emissions": emissions,
    }
    files = write("<u>model.json", model), "<u>data.csv"
    command("sample", files[0], "-n", 60, "-o", files[1])
    return files


@pytest.mark.parametrize("verb", ["report", "explain"])
def test_names_full_of_markup_stay_text_in_a_browser(command, folder, hostile, verb):
    command(verb, *hostile, "-o", "page.html")
    page = Page(browse(folder / "page.html", "--dump-dom"))
    assert page.tags <= TAGS
    assert not [name for name in page.attributes if name.startswith("on") or name in ("src", "href")]
    assert all(name in "".join(page.texts) for name in [*NAMES, "<u>data.csv"])


def test_the_report_follows_the_readers_light_or_dark(command, folder, hostile):
    command("report", *hostile, "-o", "page.html")
    for scheme, paper, first_colour in [(1, 1.0, (0x00, 0x72, 0xB2)), (0, 0x14 / 255, (0x4A, 0xA8, 0xE8))]:
        shot = folder / "shot.png"
        browse(
            folder / "page.html",
            f"--blink-settings=preferredColorScheme={scheme}",
            "--window-size=1000,1200",
            f"--screenshot={shot}",
        )
        pixels = imread(shot)[..., :3]
        assert pixels[0, 0, 0] == pytest.approx(paper, abs=0.01)
        assert ((pixels * 255).round() == first_colour).all(axis=2).sum() > 1000


def test_the_report_has_the_numbers_that_the_other_commands_give(command):
    files = "gdp.json", "examples/us_gdp.csv"
    command("fit", files[1], "-c", "real_gdp", "--transform", "log-return", "-o", files[0])
    page = Page(command("report", *files).out)
    for shown, row in zip(page.tables["parameters"][1:], command("parameters", *files).rows(), strict=True):
        assert shown[0] == row["name"]
        if row["standing"] == "estimated":
            expected = [float(row[key]) for key in ("value", "standard_error", "lower", "upper")]
            assert list(map(float, shown[1:])) == pytest.approx(expected, rel=0.01)
    ahead = command("forecast", *files, "--steps", 20).column("p_s1")
    steps, first_state = page.tables["forecast"][:2]
    assert [f"{float(ahead[int(step) - 1]):.0%}" for step in steps[1:]] == first_state[1:]
    smoothed = [float(p) for p in command("smooth", *files).column("p_s1") if p]
    assert page.tables["states"][1][1] == f"{sum(smoothed) / len(smoothed):.0%}"
    assert {"1959Q2", "2009Q3"} <= set(page.texts)


def test_a_states_curve_lies_over_its_bars(command, write, levels):
    """With data drawn from the model, the two differ only by chance."""
    command("sample", write("model.json", levels), "-n", 50000, "-o", "data.csv")
    panels = re.findall(
        r'class="wash c\d" d="(.*?)".*?"line thick ink" d="(.*?)"',
        command("report", "model.json", "data.csv").out,
        re.DOTALL,
    )
    assert len(panels) == 2
    for bars, curve in panels:
        tops = [float(y) for y in re.findall(r"V([\d.]+)H", bars)]
        assert tops == pytest.approx([float(y) for y in re.findall(r" ([\d.]+)", curve)][1::3], abs=5)
        assert max(tops) - min(tops) > 80


def test_the_report_stays_small_for_a_million_steps(command, write, levels):
    command("sample", write("model.json", levels), "-n", 10**6, "-o", "data.csv")
    assert len(command("report", "model.json", "data.csv").out) < 150_000


SHAPES = [
    "-c x -k 1",
    "-c x -k 14 --starts 1 --max-iterations 3",
    "-c x -c y -c n:poisson -c sky -c z:student-t --starts 1",
    "-c x --lags 2 --covariate y --sequence who",
    "-c x --transition-covariate y",
    "-c n:zero-inflated-poisson -c z:von-mises --durations poisson --starts 1",
    "-c x --topology left-to-right --end --sequence who",
    "-c x:log-likelihood -c y:log-likelihood",
    "-c sky --transition-columns half,b,c,d",
    "-c half -k 1",
]


@pytest.mark.parametrize("options", SHAPES)
def test_every_kind_of_model_gets_a_whole_report(command, write, options):
    draw = random.Random(3)
    rows = [
        f"{i // 50},{draw.gauss(0, 1) if i % 17 else ''},{draw.random()},{draw.gauss(0, 1)},"
        f"{draw.randrange(5)},s{draw.randrange(20)},0.5,0.5,0.5,0.5"
        for i in range(1, 150)
    ]
    data = write("data.csv", "\n".join(["who,x,y,z,n,sky,half,b,c,d", *rows]))
    command("fit", data, *options.split(), "-o", "model.json")
    page = command("report", "model.json", data, *(["--sequence", "who"] if "who" in options else [])).out
    assert page.count("<h2>") == 6
    assert page.endswith("</html>\n")
    assert not re.search(r"\b(nan|inf)\b", page)


def test_the_drawn_trellis_has_the_printed_cells(command):
    page = Page(command("explain", "examples/umbrella.json", "--observations", "U U N", "--html").out)
    assert {"0.07119", "0.055296", "(0.06 * 0.7 + 0.32 * 0.4) * 0.1".replace("*", "\N{MULTIPLICATION SIGN}")} <= set(
        page.texts
    )


def test_graphviz_draws_the_names_as_they_are(command, hostile):
    command("show", hostile[0], "-o", "model.dot")
    graph = json.loads(subprocess.run(["dot", "-Tjson", "model.dot"], capture_output=True, check=True).stdout)
    drawn = [step["text"] for node in graph["objects"] for step in node["_ldraw_"] if step["op"] == "T"]
    assert drawn == ["start", *NAMES]
    assert sorted(edge["label"] for edge in graph["edges"]) == ["0.1"] * 6 + ["0.3", "0.3", "0.4"] + ["0.8"] * 3
