"""Writes docs/c-reference.md from the public headers or, with --check, fails if it is out of date."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "c-reference.md"
OPENING = """# C reference

Every call, header by header. `make format` writes this page from the headers, which also define the types.
[The C library](c-library.md) says how to build against it, and which call does what job.
"""


def prose(comment: str) -> str:
    """Lines that the comment indents are code."""
    parts = re.sub(r"^ \* ?", "", comment, flags=re.MULTILINE).strip().split("\n\n")
    return "\n\n".join(
        part if part.startswith("    ") else re.sub(r"(?<=\w) \* (?=\w)", " &times; ", " ".join(part.split()))
        for part in parts
    )


def section(header: Path) -> str:
    introduction, rest = header.read_text().removeprefix("/*").split("*/", 1)
    parts = [f"## [{header.name}](../include/markovia/{header.name})", prose(introduction)]
    for block in rest.split("\n\n"):
        calls = re.findall(r"^MKV_API (.*?\))(?:\s+__attribute__.*?)?;", block, re.MULTILINE | re.DOTALL)
        comments = re.findall(r"^/\*(.*?)\*/", block, re.MULTILINE | re.DOTALL)
        if calls:
            parts += [
                "```c\n" + "".join(f"{' '.join(call.split())};\n" for call in calls) + "```",
                *map(prose, comments),
            ]
    return "\n\n".join(parts) + "\n"


def main() -> str | None:
    text = "\n".join([OPENING, *map(section, sorted((ROOT / "include" / "markovia").glob("*.h")))])
    if "--check" not in sys.argv:
        PAGE.write_text(text)
    return None if PAGE.read_text() == text else f"{PAGE.name} is out of date: run make format"


if __name__ == "__main__":
    sys.exit(main())
