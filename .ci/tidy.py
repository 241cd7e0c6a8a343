"""Run clang-tidy on every C++ file of the project, skipping those that passed and have not changed.

Files are checked as the build compiles them, most of them a folder at once. A pass is remembered
under a hash of the text with all that it includes, its compiler flags, the checks and clang-tidy's
version.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cenote" / "clang-tidy"

# These see nothing in an included file, so one that they have work in is also checked alone.
MAIN_FILE_CHECKS = "--checks=-*,misc-unused-using-decls,misc-unused-alias-decls"
USING_OR_ALIAS = re.compile(r"^\s*(using [\w:, ]+;|namespace \w+ =)", re.MULTILINE)


class Job(NamedTuple):
    file: Path
    folder: Path
    compiler_and_flags: list[str]
    tidy_flags: tuple[str, ...] = ()


def output_of(command: list[str], folder: Path) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def fingerprint(job: Job, setup: bytes) -> str:
    with_includes = [*job.compiler_and_flags, "-E", "-fdirectives-only", "-P", str(job.file)]
    text = output_of(with_includes, job.folder)
    content = setup + " ".join([*job.compiler_and_flags, *job.tidy_flags]).encode() + text
    return hashlib.sha256(content.replace(bytes(ROOT), b"")).hexdigest()


def run_clang_tidy(job: Job) -> subprocess.CompletedProcess[str]:
    """Through a database, since only that names the compiler whose headers are meant."""
    words = [*job.compiler_and_flags, "-c", str(job.file)]
    entry = {"file": str(job.file), "directory": str(job.folder), "arguments": words}
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps([entry]))
        flags = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", *job.tidy_flags]
        command = ["clang-tidy", *flags, "-p", database, str(job.file)]
        return subprocess.run(command, check=False, capture_output=True, text=True)


def passes(job: Job, setup: bytes) -> bool:
    stamp = CACHE / fingerprint(job, setup)
    if stamp.exists():
        return True
    result = run_clang_tidy(job)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def jobs_of(entry: dict[str, str], build: Path) -> Iterator[Job]:
    """None for generated code, or for nanobind's."""
    file, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
    job = Job(file, Path(entry["directory"]), words[: words.index("-o")])
    if file.is_relative_to(build) and file.parent.name == "Unity":
        yield job
        for part in map(Path, re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)):
            if USING_OR_ALIAS.search(part.read_text()):
                yield job._replace(file=part, tidy_flags=(MAIN_FILE_CHECKS,))
    elif not file.is_relative_to(build) and not file.is_relative_to(ROOT / ".env"):
        yield job


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    jobs = [job for entry in entries for job in jobs_of(entry, build)]
    setup = output_of(["clang-tidy", "--version"], ROOT) + (ROOT / ".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda job: passes(job, setup), jobs))
    print(f"clang-tidy: {sum(results)} of {len(results)} runs are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
