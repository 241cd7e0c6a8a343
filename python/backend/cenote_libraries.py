"""Puts the libraries that Cenote loads into its wheel, cut loose from the machine that built it."""

import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from cenote_symbols import keep_symbols_apart

OF_EVERY_SYSTEM = (
    "ld-linux",
    "libc.so",
    "libm.so",
    "libdl.so",
    "libpthread.so",
    "librt.so",
    "libgcc_s.so",
)
# netCDF and HDF5 load these to read URLs, and a fit is always a local file.
FOR_URLS = ("libcurl", "libaws-", "libssl", "libcrypto", "libxml2", "libzip")


def output_of(*words: object) -> str:
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def needed_by(binary: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", binary).split()
    return [name for name in names if not name.startswith(OF_EVERY_SYSTEM)]


def locations(binary: Path) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", binary))
    paths = {name: Path(path) for name, path in found}
    # conda-forge gives GCC's name to LLVM's OpenMP, which aborts in a process that has another.
    if (openmp := paths.get("libgomp.so.1")) and openmp.with_suffix(".1.0.0").exists():
        paths["libgomp.so.1"] = openmp.with_suffix(".1.0.0")
    return paths


def symbols_of(binary: Path, which: str) -> list[tuple[str, str]]:
    """Each with its version, which may be empty."""
    names = output_of("nm", "--dynamic", f"--{which}-only", "--just-symbols", binary).split()
    return [(name.split("@")[0], name.rpartition("@")[2] if "@" in name else "") for name in names]


def write_stand_in(library: Path, users: list[Path], target: Path) -> None:
    """A library with the functions that `users` take from `library`. Each returns 0, which is
    success for those that start a library, and no handle for those that would connect."""
    offered = {name for name, _ in symbols_of(library, "defined")}
    taken = {it for user in users for it in symbols_of(user, "undefined") if it[0] in offered}
    versions = defaultdict(list)
    for name, version in sorted(taken):
        versions[version].append(f"{name};")
    with tempfile.TemporaryDirectory() as scratch:
        source, script = Path(scratch, "stand_in.c"), Path(scratch, "versions")
        source.write_text(
            "".join(f"long {it}(void) {{ return 0; }}\n" for it in dict(sorted(taken)))
        )
        script.write_text(
            "".join(f"{key} {{ {' '.join(names)} }};\n" for key, names in versions.items() if key)
            or "{ global: *; };"
        )
        flags = "-shared", "-fPIC", "-nostdlib", f"-Wl,--version-script={script}"
        output_of(os.environ["CC"], *flags, source, "-o", target)


def forget(prefix: Path, binary: Path) -> None:
    """conda writes its prefix into a library, as where plug-ins are looked for. That folder may be
    a temporary one, which anybody could make again. Nothing can be under /dev/null."""
    path = os.fsencode(prefix)
    nowhere = b"/dev/null/".ljust(len(path), b"_")[: len(path)]
    binary.write_bytes(binary.read_bytes().replace(path, nowhere))


def copy_libraries(ours: list[Path], folder: Path) -> dict[str, Path]:
    """Returns the original of each that was copied, by its name."""
    paths = {name: path for binary in ours for name, path in locations(binary).items()}
    copied: dict[str, Path] = {}
    replaced: dict[str, list[Path]] = defaultdict(list)
    waiting = list(ours)
    while waiting:
        user = waiting.pop()
        for name in needed_by(user):
            if name.startswith(FOR_URLS):
                if user in ours:
                    raise RuntimeError(f"{user.name} itself uses {name}, which a wheel leaves out")
                replaced[name].append(user)
            elif not (folder / name).exists():
                copied[name] = paths[name]
                waiting.append(shutil.copyfile(paths[name], folder / name))
    for name, users in replaced.items():
        write_stand_in(paths[name], users, folder / name)
    return copied


def bundle(programs: list[Path], folder: Path, prefix: Path) -> list[Path]:
    """Fills `folder`, which holds Cenote's own library, and returns the originals. Each copy gets a
    name of its own, since the process may have loaded another version already."""
    ours = [*programs, *folder.iterdir()]
    copied = copy_libraries(ours, folder)
    renamed = {
        file.name: file.name.replace(".so", "-cenote.so" if file.name in copied else "-none.so", 1)
        for file in folder.iterdir()
        if file not in ours
    }
    for name, new_name in renamed.items():
        output_of("strip", "--strip-unneeded", (folder / name).rename(folder / new_name))
        output_of("patchelf", "--set-soname", new_name, folder / new_name)
    for binary in [*programs, *folder.iterdir()]:
        keep_symbols_apart(binary)
        for name in renamed.keys() & needed_by(binary):
            output_of("patchelf", "--replace-needed", name, renamed[name], binary)
        here = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
        # Unlike a RUNPATH, an RPATH comes before the user's LD_LIBRARY_PATH.
        output_of("patchelf", "--force-rpath", "--set-rpath", here, binary)
        forget(prefix, binary)
    return list(copied.values())
