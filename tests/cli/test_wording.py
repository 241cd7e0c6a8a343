"""The library names an option in the words of the front that calls it."""

import re

from conftest import ROOT

# The advice on a benchmarking tool's files names that tool's own flags.
OF_OTHER_PROGRAMS = re.compile(r"--(benchmark[-_]|export-json|message-format)")
STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


def test_only_the_command_spells_a_flag():
    layers = re.findall(r"cenote_layer\((\w+)", (ROOT / "cmake/Layers.cmake").read_text())
    sources = [
        path
        for folder in [*layers, "python/bindings", "python/cenote"]
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cpp", ".h", ".py")
    ]
    assert {"options.cpp", "summary.cpp", "_fit.py"} <= {path.name for path in sources}
    spelt = [
        f"{path.relative_to(ROOT)}: {text}"
        for path in sources
        for line in path.read_text().splitlines()
        for text in STRING.findall(line)
        if not line.lstrip().startswith("//")
        and re.search(r"--[a-z]", OF_OTHER_PROGRAMS.sub("", text))
    ]
    assert spelt == []
