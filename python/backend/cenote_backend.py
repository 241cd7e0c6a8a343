"""scikit-build-core, with the toolchain that ./dev installs, and the libraries put in the wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cenote_licences
from cenote_symbols import make_unique_symbols_ordinary
from scikit_build_core import build
from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

ROOT = Path(__file__).resolve().parents[2]
OF_GLIBC = (
    "libc.so",
    "libm.so",
    "libdl.so",
    "libpthread.so",
    "librt.so",
    "libresolv.so",
    "libgcc_s.so",
)


def output_of(*words: object) -> str:
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    """All that it loads, but for what every system has."""
    found = [line.split() for line in output_of("ldd", binary).splitlines() if " => " in line]
    return {
        words[0]: Path(words[2]) for words in found if not words[0].startswith((*OF_GLIBC, "/"))
    }


def bundle(binaries: list[Path], folder: Path) -> list[Path]:
    """Under names of their own, since the process may have loaded other versions already."""
    sources = {name: path for binary in binaries for name, path in libraries_of(binary).items()}
    renamed = {name: name.replace(".so", "-cenote.so", 1) for name in sources}
    folder.mkdir()
    for name, source in sources.items():
        shutil.copyfile(source, folder / renamed[name])
        output_of("patchelf", "--set-soname", renamed[name], folder / renamed[name])
    for binary in [*binaries, *folder.iterdir()]:
        make_unique_symbols_ordinary(binary)
        for name in renamed.keys() & output_of("patchelf", "--print-needed", binary).split():
            output_of("patchelf", "--replace-needed", name, renamed[name], binary)
        output_of(
            "patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, binary.parent)}", binary
        )
    return list(sources.values())


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    prefix, compiler = output_of(ROOT / "dev", "toolchain").splitlines()
    os.environ["PATH"] += f":{prefix}/bin"
    os.environ |= {"CMAKE_PREFIX_PATH": prefix, "CXX": compiler, "CC": compiler[:-3] + "gcc"}
    os.environ["CMAKE_BUILD_PARALLEL_LEVEL"] = str(len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory() as scratch:
        name: str = build.build_wheel(scratch, config_settings)
        output_of(sys.executable, "-m", "wheel", "unpack", Path(scratch, name), "--dest", scratch)
        (package,) = Path(scratch).glob("*/cenote")
        binaries = [package / "bin" / "cenote", *package.glob("_core*.so")]
        libraries = bundle(binaries, package / "lib")
        cenote_licences.collect(Path(prefix), libraries, package / "licences")
        output_of(
            sys.executable, "-m", "wheel", "pack", package.parent, "--dest-dir", wheel_directory
        )
    return name
