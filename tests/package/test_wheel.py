"""What `./dev package` left in dist/ can be published, and runs away from where it was built."""

import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
SCHOOLS = ROOT / "examples/eight_schools/eight_schools"
FIT = "fit", f"{SCHOOLS}.pool", f"{SCHOOLS}.csv", "--seed", 1


def output_of(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def tool(*words):
    tools = {"PYTHONPATH": os.environ["CENOTE_TOOLS"]}
    return output_of(sys.executable, "-m", *words, env=os.environ | tools)


@pytest.fixture(scope="module")
def wheel():
    (file,) = DIST.glob("*.whl")
    return file


@pytest.fixture(scope="module")
def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def is_of_conda(contents):
    return b"from Debian" not in contents["cenote/licences/INDEX"]


def test_the_tag_is_manylinux_and_auditwheel_agrees(wheel, is_of_conda):
    tag = re.search(r'tag:\s+"(manylinux_2_(\d+)_\w+)"', tool("auditwheel", "show", wheel))
    assert tag[1] in wheel.name
    assert int(tag[2]) <= (28 if is_of_conda else 36)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="nanobind's stable ABI starts at 3.12")
def test_the_module_keeps_to_the_stable_abi(wheel):
    assert "-cp312-abi3-" in wheel.name
    tool("abi3audit", "--strict", wheel)


def test_twine_passes_the_wheel_and_the_sources(wheel):
    (sources,) = (file for file in DIST.glob("*.tar.gz") if "linux" not in file.name)
    assert tool("twine", "check", "--strict", wheel, sources).count("PASSED") == 2


def test_the_page_for_an_index_has_no_relative_link_and_its_example_runs(tmp_path):
    page = (ROOT / "python/README.md").read_text()
    assert "](" not in page
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert "theta[H]" in output_of(sys.executable, "-c", example, cwd=tmp_path)


def test_the_wheel_is_small(wheel):
    assert wheel.stat().st_size < 37_000_000


def test_nothing_names_the_checkout(contents):
    folder = os.fsencode(ROOT) + b"/"
    assert [name for name, content in contents.items() if folder in content] == []


def test_no_network_library_is_there_but_as_a_stand_in(contents):
    network = "curl|ssl|crypto|krb5|ssh|nghttp|aws|s2n|gnutls|ldap|resolv"
    found = {name for name in contents if re.match(f"cenote/lib/lib.*({network})", name)}
    assert found
    assert [it for it in found if "-none.so" not in it or len(contents[it]) > 100_000] == []


def test_the_licences_of_what_is_linked_are_there(contents):
    index = contents["cenote/licences/INDEX"].decode()
    for name in "llvm", "stdc", "openblas", "gfortran", "netcdf", "hdf5", "antlr", "nanobind":
        assert name in index
    for package in (line.split()[0] for line in index.splitlines()):
        assert any(name.startswith(f"cenote/licences/{package}/1-") for name in contents)


@pytest.fixture
def command(tmp_path):
    (tarball,) = DIST.glob("*-linux-*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "cenote/bin/cenote"


def test_the_command_fits_on_the_oldest_glibc(command, tmp_path, is_of_conda):
    if not is_of_conda:
        pytest.skip("only conda's toolchain has an older glibc")
    (loader,) = ROOT.glob(".env/build/*/sysroot/lib64/ld-2.28.so")
    folders = f"{loader.parent}:{ROOT}/.env/build/lib"  # the second for libgcc
    said = output_of(loader, "--library-path", folders, command, *FIT, cwd=tmp_path)
    assert float(re.search(r"^mu +(\S+)", said, re.MULTILINE)[1]) == pytest.approx(4.41, abs=0.3)


def test_the_tarball_fits_with_its_own_libraries_and_glibc(command, tmp_path):
    said = output_of(command, *FIT, cwd=tmp_path, env={"LD_DEBUG": "libs"})
    loaded = {Path(path).resolve() for path in re.findall(r"calling init: (\S+)", said)}
    of_the_system = {it.name.split(".so")[0] for it in loaded if tmp_path not in it.parents}
    allowed = r"ld-linux.*|lib(c|m|mvec|dl|pthread|rt|gcc_s)"
    assert "libc" in of_the_system
    assert [name for name in of_the_system if not re.fullmatch(allowed, name)] == []
    assert "tau" in output_of(command, "summary", "fit.nc", cwd=tmp_path, env={})
