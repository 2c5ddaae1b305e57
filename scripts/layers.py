"""Checks that includes point only down the table of layers in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The public headers of markovia-io. The others are the core's, and anyone may include them.
IO_HEADERS = {"blocks.h", "io.h", "journal.h"}


def layers_in(root: Path) -> list[str]:
    table = (root / "docs" / "architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    return re.findall(r"^\| `([\w/]+/)` \|", table, re.MULTILINE)


def layer_of(path: str, layers: list[str]) -> str:
    """Each application is a layer of its own."""
    if path.startswith("apps/"):
        return "/".join(path.split("/")[:2]) + "/"
    if path.startswith("include/"):
        return "io/" if Path(path).name in IO_HEADERS else "include/"
    return next((layer for layer in layers if path.startswith(layer)), path)


def is_allowed(source: str, target: str, layers: list[str]) -> bool:
    if target in (source, "include/"):
        return True
    if source.startswith("python/") or source.startswith("src/") != target.startswith("src/"):
        return False
    rows = ["apps/" if layer.startswith("apps/") else layer for layer in (source, target)]
    return set(rows) <= set(layers) and layers.index(rows[0]) < layers.index(rows[1])


def faults_in(root: Path) -> Iterator[str]:
    layers = layers_in(root)
    for path in sorted(
        path for top in ("apps", "cli", "include", "io", "python", "src") for path in (root / top).rglob("*.[ch]")
    ):
        own = path.relative_to(root).as_posix()
        for name in re.findall(r'^#include [<"](\S+)[">]', path.read_text(), re.MULTILINE):
            places = ((base / name).resolve() for base in (path.parent, root / "src", root, root / "include"))
            found = next((place.relative_to(root).as_posix() for place in places if place.is_file()), own)
            if not is_allowed(layer_of(own, layers), layer_of(found, layers), layers):
                yield f"{own} may not include {found}"


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT)) or None)
