"""Markdown tables, and their places in the docs."""

import re
from collections.abc import Iterable
from pathlib import Path

from measure import Figure


def table(header: list[str], rule: str, rows: Iterable[list[str]]) -> str:
    return "\n".join([f"| {' | '.join(header)} |", rule, *(f"| {' | '.join(row)} |" for row in rows)])


def rounded(value: float) -> str:
    return f"{value:,.{2 if value < 2 else 1 if value < 20 else 0}f}"


def figure_table(figures: list[Figure]) -> str:
    rows = (
        [each.name, each.detail, rounded(each.value), f"{each.target:g}{'' if each.holds else ', **missed**'}"]
        for each in figures
    )
    return table(["figure", "detail", "ratio", "target"], "|---|---|--:|---|", rows)


def fill_in(page: Path, parts: dict[str, str]) -> None:
    """Replaces what stands between <!-- name --> and <!-- end -->."""
    marked = re.compile(r"<!-- (\w+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(marked.sub(lambda old: f"<!-- {old[1]} -->\n{parts[old[1]]}\n<!-- end -->", page.read_text()))
