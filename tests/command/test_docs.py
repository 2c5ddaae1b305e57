"""The commands, code and model files in the docs work as written."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """In the order of the page, because a block may read a file that an earlier one wrote."""
    return re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_lead_somewhere(command, write, page):
    variables = {"__name__": "__main__"}
    for language, text in blocks(page):
        if language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                if line.startswith("markovia "):
                    command(*shlex.split(line, comments=True)[1:])
        elif language == "python":
            exec(text, variables)
        elif language == "json":
            command("show", write("model.json", text))
    for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link
