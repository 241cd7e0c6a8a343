"""Run clang-tidy on every C++ file of the project, skipping those that passed and have not changed.

A pass is remembered under a hash of the preprocessed file (comments kept), its compiler flags,
the checks and clang-tidy's version.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cenote" / "clang-tidy"


def output_of(command: list[str], folder: Path) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def fingerprint(entry: dict[str, str], setup: bytes) -> str:
    words = shlex.split(entry["command"])
    compiler_and_flags = words[: words.index("-o")]
    text = output_of(
        [*compiler_and_flags, "-E", "-C", "-P", entry["file"]], Path(entry["directory"])
    )
    content = setup + " ".join(compiler_and_flags).encode() + text
    return hashlib.sha256(content.replace(bytes(ROOT), b"")).hexdigest()


def passes(entry: dict[str, str], build: Path, setup: bytes) -> bool:
    stamp = CACHE / fingerprint(entry, setup)
    if stamp.exists():
        return True
    command = ["clang-tidy", "--quiet", "-p", str(build), entry["file"]]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def is_ours(file: Path, build: Path) -> bool:
    """Not generated, and not nanobind's."""
    return not file.is_relative_to(build) and not file.is_relative_to(ROOT / ".env")


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    ours = [entry for entry in entries if is_ours(Path(entry["file"]).resolve(), build)]
    setup = output_of(["clang-tidy", "--version"], ROOT) + (ROOT / ".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: passes(entry, build, setup), ours))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
