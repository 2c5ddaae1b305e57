"""Model files: JSON to and from a tree, whose schema the library checks."""

import gzip
import json
import os
import secrets
import shutil
import zlib
from pathlib import Path
from typing import Any

from ._engine import Tree
from .errors import ModelError


def _without_repeats(pairs: list[tuple[str, Any]]) -> Tree:
    if len(tree := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f'key "{max(keys, key=keys.count)}" appears twice')
    return tree


def read_tree(path: str | os.PathLike[str]) -> Any:
    content = Path(path).read_bytes()
    try:
        content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        return json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError, OSError, EOFError, zlib.error) as error:
        raise ModelError(f"a model file must be JSON: {error}") from None


def _spell(value: Any, indent: str = "") -> str:
    """A row of numbers stays on one line, for people who edit it."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not any(isinstance(item, dict | list) for item in items):
        return json.dumps(value, ensure_ascii=False)
    keys = [f"{_spell(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    lines = ",\n".join(f"{indent}  {key}{_spell(item, indent + '  ')}" for key, item in zip(keys, items, strict=True))
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{lines}\n{indent}{closing}"


def write_tree(tree: Tree, path: str | os.PathLike[str]) -> None:
    """Replaces the file only once the new one is whole."""
    target, content = Path(path).resolve(), (_spell(tree) + "\n").encode()
    if Path(path).suffix.lower() == ".gz":
        content = gzip.compress(content, mtime=0)
    if target.exists() and not target.is_file():
        target.write_bytes(content)
        return
    temporary = target.with_name(f"{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
