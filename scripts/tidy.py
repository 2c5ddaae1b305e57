"""Runs clang-tidy over a build folder's sources. Of a kernel's many builds it takes those for one target."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(build: Path) -> int:
    commands = json.loads((build / "compile_commands.json").read_text())
    commands = [each for each in commands if not Path(each["file"]).is_relative_to(build.resolve())]  # generated
    target = "avx2" if any("-DMKV_TARGET=avx2" in each["command"] for each in commands) else "baseline"
    kept = [each for each in commands if "-DMKV_TARGET" not in each["command"] or f"={target}" in each["command"]]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        (Path(folder) / "compile_commands.json").write_text(json.dumps(kept))

        def is_clean(file: str) -> bool:
            run = subprocess.run(["clang-tidy-22", "--quiet", "-p", folder, file], capture_output=True, text=True)
            print(run.stdout + (run.stderr if run.returncode else ""), end="")
            return run.returncode == 0

        return 0 if all(list(pool.map(is_clean, sorted({each["file"] for each in kept})))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
