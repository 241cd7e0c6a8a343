"""A C++ program builds against the installed library."""

import re
import shutil
import subprocess

import pytest
from conftest import BINARY, EXAMPLES


@pytest.mark.skipif(shutil.which("cmake") is None, reason="cmake is not on the PATH")
def test_the_example_builds_against_the_installed_package(tmp_path):
    def run(*words):
        result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    build = BINARY.parents[1]
    compiler = re.search("CMAKE_CXX_COMPILER:.*=(.*)", (build / "CMakeCache.txt").read_text())[1]
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    flags = [f"-DCMAKE_CXX_COMPILER={compiler}", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"]
    run("cmake", "-S", EXAMPLES / "cpp", "-B", "coin", "-G", "Ninja", *flags)
    run("cmake", "--build", "coin")
    assert float(run("coin/coin")) == pytest.approx(4 / 6, abs=0.015)
    assert "p " in run("prefix/bin/cenote", "summary", "coin.nc")
