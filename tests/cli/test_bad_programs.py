"""Each program in tests/bad_programs has its message beside it. UPDATE_GOLDEN=1 rewrites those."""

import os

import pytest
from conftest import ROOT, Cenote

FOLDER = ROOT / "tests" / "bad_programs"


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.pool")))
def test_message(name):
    result = Cenote(FOLDER)("check", f"{name}.pool", code=0 if name.startswith("warning") else 2)
    golden = FOLDER / f"{name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(result.stderr)
    assert result.stderr == golden.read_text()


@pytest.mark.parametrize(
    ("expression", "message"),
    [("(" * 5000 + "1" + ")" * 5000, "nest more than"), ("-" * 50000 + "1", "operators at most")],
    ids=["brackets", "operators"],
)
def test_a_statement_too_large_is_refused(cenote, expression, message):
    assert message in cenote.error("check", cenote.write("m.pool", f"a ~ normal({expression}, 1)"))


def test_a_statement_at_the_limit_compiles(cenote):
    source = "a ~ normal(0, 1)\nb = " + " + ".join(["a"] * 2000) + "\nc = " + "-" * 1998 + "a"
    summary = cenote.fit(cenote.write("m.pool", source))
    assert summary.sd["b"] == pytest.approx(2000 * summary.sd["c"])
