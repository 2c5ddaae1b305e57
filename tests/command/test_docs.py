"""The commands, code and model files in the docs work as written."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_lead_somewhere(command, write, page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("markovia "):
            command(*shlex.split(line, comments=True)[1:])
    exec("".join(blocks(page, "python")), {"__name__": "docs"})
    for model in blocks(page, "json"):
        command("show", write("model.json", model))
    for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link
