"""The licences of what a wheel holds of other projects, from the packages that installed it."""

import importlib.metadata
import json
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

# Libraries that are compiled in, each by one of its headers.
HEADERS = (
    "llvm/IR/Module.h",
    "eigen3/Eigen/Core",
    "boost/version.hpp",
    "CLI/CLI.hpp",
    "cereal/cereal.hpp",
    "fast_float/fast_float.h",
    "nlohmann/json.hpp",
    "toml++/toml.h",
    "cadical.hpp",
    "f77blas.h",
    "*/openblas-openmp/f77blas.h",
)
INSTALLED_TEXT = re.compile(r"share/(licenses/.+|doc/[^/]+/LICEN[CS]E.*)")


def packaged_texts(package: dict[str, Any]) -> list[Path]:
    return list(Path(package["extracted_package_dir"], "info/licenses").rglob("*"))


def of_conda(prefix: Path, files: set[Path]) -> Iterator[tuple[str, str, list[Path]]]:
    packages = [json.loads(record.read_text()) for record in prefix.glob("conda-meta/*.json")]
    # GCC's libraries install their exception, and only refer to the licence, which binutils has.
    gpl = [it for package in packages for it in packaged_texts(package) if it.name == "COPYING3"]
    for package in packages:
        if files.intersection(prefix / name for name in package["files"]):
            texts = packaged_texts(package)
            texts += [prefix / it for it in package["files"] if INSTALLED_TEXT.fullmatch(it)]
            if "GCC-exception" in package["license"]:
                texts = texts + gpl[:1] if gpl else []
            yield (
                package["name"],
                f"{package['version']} from conda-forge, {package['license']}",
                [text for text in texts if text.is_file()],
            )


def of_debian(files: set[Path]) -> Iterator[tuple[str, str, list[Path]]]:
    # dpkg may know a file of /usr/lib as one of /lib.
    paths = [path for file in files for path in (str(file), str(file).removeprefix("/usr"))]
    found = subprocess.run(
        ["dpkg", "--search", *paths], check=False, capture_output=True, text=True
    )
    for name in {line.split(":")[0] for line in found.stdout.splitlines()}:
        yield name, "from Debian", list(Path("/usr/share/doc", name).glob("copyright"))


def collect(prefix: Path, libraries: Iterable[Path], folder: Path) -> None:
    """Fills `folder` with an index, and the texts of each package."""
    roots = prefix / "include", Path("/usr/include")
    headers = [path for root in roots for name in HEADERS for path in root.glob(name)]
    files = {path.resolve() for path in [*libraries, *headers]}
    packages = list(
        of_conda(prefix, files) if (prefix / "conda-meta").is_dir() else of_debian(files)
    )
    binder = importlib.metadata.distribution("nanobind")
    notices = [Path(file.locate()) for file in binder.files or [] if file.name == "LICENSE"]
    packages.append(("nanobind", f"{binder.version}, BSD-3-Clause", notices))
    if lacking := sorted(name for name, _, texts in packages if not texts):
        raise FileNotFoundError(
            f"the licences of {', '.join(lacking)} are not installed. "
            "If conda's cache was cleaned, remove .env/build, and build again."
        )
    for name, _, texts in packages:
        (folder / name).mkdir(parents=True)
        for number, text in enumerate(sorted(texts), 1):
            shutil.copyfile(text, folder / name / f"{number}-{text.name}")
    lines = [f"{name} {terms}\n" for name, terms, _ in sorted(packages)]
    (folder / "INDEX").write_text("".join(lines))
