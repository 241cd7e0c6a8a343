"""scikit-build-core, with the toolchain that ./dev installs, and the libraries put in the wheel."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import cenote_licences
from cenote_libraries import bundle, output_of
from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

ROOT = Path(__file__).resolve().parents[2]


def use_toolchain() -> Path:
    if sys.platform != "linux":
        raise RuntimeError("Cenote needs Linux")
    # pip hides what a build prints, so nothing may ask for a password.
    os.environ["CENOTE_SUDO"] = "OFF"
    prefix, compiler = output_of(ROOT / "dev", "toolchain").splitlines()
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    os.environ |= {"CMAKE_PREFIX_PATH": prefix, "CXX": compiler, "CC": compiler[:-3] + "gcc"}
    os.environ["CMAKE_BUILD_PARALLEL_LEVEL"] = str(len(os.sched_getaffinity(0)))
    return Path(prefix)


def run_module(*words: object) -> None:
    output_of(sys.executable, "-m", *words)


def build_editable(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """It loads the toolchain's libraries from where they are, in the checkout."""
    use_toolchain()
    return str(build.build_editable(wheel_directory, config_settings))


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    prefix = use_toolchain()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wheel = scratch / build.build_wheel(name, config_settings)
        run_module("wheel", "unpack", wheel, "--dest", scratch)
        (package,) = scratch.glob("*/cenote")
        programs = [package / "bin" / "cenote", *package.glob("_core*.so")]
        libraries = bundle(programs, package / "lib", prefix)
        cenote_licences.collect(prefix, libraries, package / "licences")
        run_module("wheel", "pack", package.parent, "--dest-dir", scratch)
        # With nothing left to copy, this only finds the oldest glibc that will do, for the tag.
        run_module("auditwheel", "repair", "-z9", "--wheel-dir", scratch / "tagged", wheel)
        (tagged,) = (scratch / "tagged").iterdir()
        Path(wheel_directory, tagged.name).write_bytes(tagged.read_bytes())
    return tagged.name
