"""A layer includes only the headers of those that it may use.

The link tests in tests/CMakeLists.txt miss a use of what a header alone defines.
"""

import re

from conftest import ROOT

FRONTS = ["cli", "python"]


def allowed_uses():
    """For each layer, itself and the layers that it may use, directly or not."""
    allowed = {}
    declarations = (ROOT / "cmake/Layers.cmake").read_text()
    for layer, links in re.findall(r"^cenote_layer\((\w+)([^)]*)\)", declarations, re.MULTILINE):
        used = [allowed.get(name, set()) for name in re.findall(r"cenote_(\w+)", links)]
        allowed[layer] = {layer}.union(*used)
    return allowed | {front: {front, *allowed} for front in FRONTS}


def forbidden_includes(root):
    allowed = allowed_uses()
    guarded = {*allowed, "tests", "benchmarks", "examples", ".."}
    return [
        f"{file.relative_to(root)} includes {header}"
        for layer in allowed
        for file in sorted((root / layer).rglob("*"))
        if file.suffix in (".h", ".cpp")
        for header in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE)
        if header.split("/")[0] in guarded - allowed[layer]
    ]


def test_no_layer_includes_one_that_it_may_not_use():
    assert forbidden_includes(ROOT) == []


def test_a_forbidden_include_is_found(tmp_path):
    headers = ["support/text.h", "math/vectors.h", "compiler/ir/node.h", "../table/csv.h"]
    (tmp_path / "runtime").mkdir()
    (tmp_path / "runtime/x.h").write_text("".join(f'#include "{it}"\n' for it in headers))
    assert forbidden_includes(tmp_path) == [f"runtime/x.h includes {it}" for it in headers[2:]]
