"""A C++ program builds against the installed library, and a wheel's libraries keep apart."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, EXAMPLES, ROOT

BUILD = BINARY.parents[1]


@pytest.fixture
def run(tmp_path):
    def output_of(*words):
        result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return output_of


def compiler(language):
    return re.search(f"CMAKE_{language}_COMPILER:.*=(.*)", (BUILD / "CMakeCache.txt").read_text())[
        1
    ]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if shutil.which("cmake") is None:
        pytest.skip("cmake is not on the PATH")
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def build(run, project, prefix):
    flags = [f"-DCMAKE_CXX_COMPILER={compiler('CXX')}", f"-DCMAKE_PREFIX_PATH={prefix}"]
    run("cmake", "-S", project, "-B", "built", "-G", "Ninja", *flags)
    run("cmake", "--build", "built")


def test_the_example_builds_against_the_installed_package(run, prefix):
    build(run, EXAMPLES / "cpp", prefix)
    assert float(run("built/coin")) == pytest.approx(4 / 6, abs=0.015)
    assert "p " in run(prefix / "bin/cenote", "summary", "coin.nc")


def test_programs_for_the_headers_of_the_first_release_build_and_run(run, prefix):
    build(run, ROOT / "tests/formats/0.1.0/cpp", prefix)
    assert run("built/release") == "all held\n"


def installed_headers(prefix):
    folder = prefix / "include/cenote"
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


def test_the_internals_of_the_compiler_and_the_sampler_are_not_installed(prefix):
    private = r"compiler/(ir|passes|codegen|autodiff|starts)/|runtime/(nuts|adapt|modes)/"
    headers = installed_headers(prefix)
    assert "workflow/fit.h" in headers
    assert [header for header in headers if re.match(private, header)] == []


def test_each_installed_header_compiles_alone(run, prefix, tmp_path):
    """With no library but the standard one, which is precompiled, as it takes most of the time."""
    files = [prefix / "include/cenote" / header for header in installed_headers(prefix)]
    needed = {name for file in files for name in re.findall("#include <(.+)>", file.read_text())}
    assert [name for name in needed if not re.fullmatch("[a-z_]+", name)] == []
    (tmp_path / "std.h").write_text("".join(f"#include <{name}>\n" for name in sorted(needed)))
    command = compiler("CXX"), "-std=c++20", f"-I{prefix}/include", "-w"
    run(*command, "std.h")
    run(*command, "-fsyntax-only", "-include", "std.h", "-xc++", *files)


def test_a_bundled_libstdcxx_reads_numbers_beside_another(tmp_path, run):
    original = Path(run(compiler("CXX"), "-print-file-name=libstdc++.so.6").strip())
    copy = tmp_path / "libstdc++.so.x"
    copy.write_bytes(original.read_bytes().replace(b"libstdc++.so.6\0", b"libstdc++.so.x\0"))
    runpy.run_path(ROOT / "python/backend/cenote_symbols.py")["keep_symbols_apart"](copy)
    (tmp_path / "n.cpp").write_text(
        '#include <sstream>\nextern "C" int number() '
        '{ int n = 0; std::istringstream("42") >> n; return n; }'
    )
    run(compiler("C"), "-shared", "-fPIC", "n.cpp", copy, f"-Wl,-rpath,{tmp_path}", "-o", "n.so")
    for mode in "RTLD_LOCAL", "RTLD_GLOBAL":
        load = f"from ctypes import *; CDLL('{original}', {mode}); print(CDLL('./n.so').number())"
        assert run(sys.executable, "-c", load) == "42\n"
    assert "GLIBCXX" not in run("readelf", "--version-info", "n.so")
