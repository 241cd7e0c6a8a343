"""A layer includes only the headers of those that it may use.

The link tests in tests/CMakeLists.txt miss a use of what a header alone defines.
"""

import graphlib
import re

import pytest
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


def folders_in_order(layer):
    """Each after those that it includes. The headers at the top are the layer's face, for all."""
    order = graphlib.TopologicalSorter()
    for file in layer.glob("*/*"):
        used = re.findall(rf'#\s*include\s*"{layer.name}/(\w+)/', file.read_text())
        order.add(file.parent.name, *set(used) - {file.parent.name})
    return list(order.static_order())


def test_the_folders_of_workflow_form_no_cycle():
    order = folders_in_order(ROOT / "workflow")
    assert order.index("storage") < order.index("sampling") < order.index("fitting")


def test_a_cycle_is_found(tmp_path):
    for folder, used in ["ab", "bc", "ca"]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.h").write_text(f'#include "{tmp_path.name}/{used}/x.h"')
    with pytest.raises(graphlib.CycleError):
        folders_in_order(tmp_path)
