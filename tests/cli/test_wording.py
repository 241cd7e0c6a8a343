"""The library names an option in the words of the front that calls it."""

import re

import pandas as pd
import pytest
from conftest import ENCODER, ROOT, SCHOOLS

import cenote as package

BIND = {"y": "time", "setting": "workload"}
FRAME = pd.read_csv(ENCODER[0])
POOLING = package.Model("partial_pooling")

# The advice on a benchmarking tool's files names that tool's own flags.
OF_OTHER_PROGRAMS = re.compile(r"--(benchmark[-_]|export-json|message-format)")
STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


def test_the_command_reads_shares_as_python_does(cenote):
    source = "const c = 0\ncolumns x[k]\ndata y\nm ~ flat()\ny ~ normal(m + c * sum(k, x[k]), 1)"
    table = cenote.write("t.csv", "a,b\n1,1\n,0\n2,1\n")
    words = ["simulate", cenote.write("m.pool", source), table, "--seed", 1]
    shares, plain = (
        cenote(*words, "--set", f"c={c}", "--given", f"m={m}", "--fill-missing", x).stdout
        for c, m, x in [("1/8", "2%", "1/2"), (0.125, 0.02, 0.5)]
    )
    assert shares == plain != ""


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


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: POOLING.bind(FRAME, BIND, keep="nu"), "`keep=`: the model saves no 'nu'"),
        (lambda: POOLING.bind(FRAME, BIND, constants={"nu": 1}), "`constants=`: the model has no"),
        (lambda: POOLING.bind(FRAME, BIND | {"z": "time"}), "`bind=`: the model reads no 'z'"),
        (lambda: POOLING.bind(FRAME, BIND, no_rewrite="flod"), "`no_rewrite=`: there is no"),
        (lambda: POOLING.bind(), "reads a table; pass it one as data"),
        (lambda: POOLING.with_priors("b ~"), "`priors=`:1:"),
        (
            lambda: POOLING.bind(FRAME.assign(time=FRAME.time.mask(FRAME.index == 3)), BIND),
            "cenote.Table(..., drop_missing=True) leaves such rows out",
        ),
        (
            lambda: package.Model("mu ~ flat()").simulate(),
            "as in given={'mu': 0}",
        ),
        (lambda: package.Table(FRAME, decimal=";"), "`decimal=` takes . or ,"),
        (
            lambda: package.fourier({"it's": [0, 2], "f": [1, 2]}, "f"),
            "as with ignore=['it\\'s']. For options that are numbers, use: "
            "cenote.Model('interactions').fit(data)",
        ),
    ],
)
def test_an_error_in_python_names_the_keyword(call, words):
    with pytest.raises(package.Error) as raised:
        call()
    assert words in str(raised.value)
    assert "--" not in str(raised.value)


def test_a_users_own_dashes_stay():
    with pytest.raises(package.Error, match=re.escape("'--keep'") + "(.|\n)*ignore=..--keep.."):
        package.fourier({"--keep": [0, 2], "f": [1, 2]}, "f")


def test_each_front_words_the_warnings_of_a_fit_that_the_other_wrote(cenote):
    with pytest.warns(package.CenoteWarning) as warned:
        package.Model(SCHOOLS[0]).fit(SCHOOLS[1], draws=20, seed=1).save(cenote.folder / "a.nc")
    assert any("Try more `draws=`." in str(it.message) for it in warned)
    assert "Try more --draws." in cenote("summary", "a.nc").stderr

    cenote("fit", *SCHOOLS, "--draws", 20, "--seed", 1, "-o", "b.nc")
    with pytest.warns(package.CenoteWarning):
        notes = "\n".join(package.load(cenote.folder / "b.nc").summary().attrs["notes"])
    assert "Try more `draws=`." in notes
    assert "--" not in notes


def test_a_checkpoint_of_another_run_names_the_keyword(tmp_path):
    model, output = package.Model(SCHOOLS[0]), tmp_path / "fit.nc"
    manifest = tmp_path / "fit.nc.checkpoint/run.json"
    manifest.parent.mkdir()
    manifest.write_text('{"format": 1, "reading": 2, "seed": 1, "seconds": 1, "identity": {}}')
    with pytest.raises(package.Error, match=r"`seed=` and `chains=` .* leave out resume=True"):
        model.fit(SCHOOLS[1], output=output, resume=True, seed=2)
