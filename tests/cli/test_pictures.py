"""explain, the plots, and the report's page in a browser."""

import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import ENCODER, EXAMPLES, SCHOOLS

HOSTILE = "</svg><script>document.title='owned'</script>&\"'"
BROWSER = shutil.which("chromium")

# The frame gives the page a width that a headless window cannot go down to.
PROBE = """<iframe src="report.html" style="width: {width}px; height: 800px" onload="
const page = this.contentDocument;
const box = it => it.getBoundingClientRect();
const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1;
const texts = [...page.querySelectorAll('svg text')];
document.body.textContent = JSON.stringify({{
  title: page.title,
  first: page.querySelector('h2').textContent,
  headings: [...page.querySelectorAll('h2')].map(it => it.textContent),
  scripts: page.scripts.length,
  requests: this.contentWindow.performance.getEntriesByType('resource').length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  cut: texts.filter(it => !inside(box(it), box(it.ownerSVGElement))).map(it => it.textContent),
  smallest: Math.min(...texts.map(it => 12 * Math.hypot(it.getScreenCTM().a, it.getScreenCTM().b))),
}})"></iframe>"""


def texts_in(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).iter()}


def hostile_fit(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (350, 3)), columns=["a", "b", HOSTILE])
    rows["setting"] = np.repeat(
        [HOSTILE, *(f"a_workload_with_a_long_name_{i}" for i in range(34))], 10
    )
    rows["y"] = np.exp(rows.a * rng.normal(0.5, 0.3, 35).repeat(10) + rng.normal(0, 0.1, 350))
    cenote.fit("multiplicative", cenote.write("t.csv", rows.to_csv(index=False)), "--draws", 100)


@pytest.mark.skipif(BROWSER is None, reason="chromium is not installed")
@pytest.mark.parametrize("width", [1400, 375])
def test_the_page_is_readable_and_runs_no_label(cenote, width):
    hostile_fit(cenote)
    cenote("report", "fit.nc", "-o", "report.html")
    probe = cenote.folder / cenote.write("probe.html", PROBE.format(width=width))
    flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]
    command = [BROWSER, *flags, f"--user-data-dir={cenote.folder}/profile", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["title"], seen["first"]) == ("fit.nc", "Do not rely on this fit yet")
    assert {"Intervals", "Chains", "Predictive checks", "Shrinkage", "Coverage"} < set(
        seen["headings"]
    )
    assert (seen["scripts"], seen["requests"], seen["overflow"], seen["cut"]) == (1, 0, 0, [])
    assert seen["smallest"] >= 8


def test_each_plot_is_an_svg_file_with_its_labels_as_text(cenote):
    hostile_fit(cenote)
    cenote("report", "fit.nc", "--plots", "plots")
    plots = {
        path.stem[3:]: texts_in(path.read_text()) for path in (cenote.folder / "plots").iterdir()
    }
    assert {"loss", "coverage", "plates", "pooling-beta", "shrinkage-setting"} < set(plots)
    assert HOSTILE in plots["influences"]
    assert "cannot be shown" not in (cenote.folder / "report.html").read_text()
    other = min((cenote.folder / "plots").iterdir())
    other.write_text("my notes")
    assert "is not a plot" in cenote.error("report", "fit.nc", "--plots", "plots")
    assert other.read_text() == "my notes"


def test_a_page_says_what_a_fit_with_few_parameters_cannot_show(cenote):
    cenote.fit(*SCHOOLS, "--keep", "mu")
    cenote("report", "fit.nc")
    assert "fit again with it in --keep" in (cenote.folder / "report.html").read_text()


def test_a_page_of_12000_options_is_small(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.integers(0, 2, (60, 12000))).add_prefix("o")
    table = rows.assign(setting=list("abc") * 20, y=rng.normal(size=60)).to_csv(index=False)
    flags = ["--chains", 2, "--warmup", 20, "--draws", 60, "--max-depth", 2, "--quiet"]
    cenote("fit", "wide_pooling", cenote.write("t.csv", table), *flags, "--seed", 1)
    cenote("report", "fit.nc")
    page = (cenote.folder / "report.html").read_text()
    assert "30 largest of 12000 options" in page
    assert len(page) < 5e6


def test_evaluate_and_fourier_plot(cenote):
    cenote("evaluate", "lasso_no_pooling", *ENCODER, "--repetitions", 2, "--plot", "e.svg")
    assert {"lasso_no_pooling", "pMAPE, %"} < texts_in((cenote.folder / "e.svg").read_text())
    table = cenote.write("t.csv", "a,<b>,f\n0,0,3\n0,1,2\n1,0,4\n1,1,1")
    cenote("fourier", table, "--target", "f", "--plot", "f.svg")
    assert "a:<b>" in texts_in((cenote.folder / "f.svg").read_text())


def test_explain_says_the_model_and_each_rewrite(cenote):
    text = cenote("explain", *SCHOOLS, "--no-rewrite", "fold").stdout
    assert (
        "For each school, theta[school] is drawn from normal with location mu and scale tau."
        in text
    )
    assert r"\theta_{\text{school}} &\sim \operatorname{normal}\left(\mu,\ \tau\right)" in text
    verdicts = dict(re.findall(r"^([a-z-]+) (fired|did not fire): ", text, re.MULTILINE))
    assert (len(verdicts), verdicts["marginalise"]) == (17, "fired")
    assert "fold did not fire: it is turned off" in text
    assert "name a table" in cenote("explain", "partial_pooling").stdout


def test_explain_keeps_the_brackets_that_matter_and_labels_as_text(cenote):
    formula = 'a - (a - 1) * (-a) ^ 2 ^ a / (a / 2) - (a + b["\\x%_"])'
    model = cenote.write(
        "m.pool", f'dim k = "\\x%_"\na ~ normal(0, 1)\nb[k] = a\nc = (({formula}))'
    )
    assert f"c is {formula}." in cenote("explain", model).stdout
    assert r"\texttt{\char92}x\%\_" in cenote("explain", model, "--format", "latex").stdout


def test_the_plate_diagram_has_the_models_arrows_and_plates(cenote):
    dot = cenote("explain", SCHOOLS[0], "--format", "dot").stdout
    arrows = {("mu", "theta"), ("tau", "theta"), ("theta", "effect"), ("standard_error", "effect")}
    assert set(re.findall(r'"(\w+)" -> "(\w+)"', dot)) == arrows
    svg = cenote("explain", "partial_pooling", "--format", "svg").stdout
    assert {"setting", "option", "row", "beta", "beta_mu", "y"} < texts_in(svg)


@pytest.mark.parametrize(
    ("stage", "shown"),
    [
        ("ast", "  censored above\n    name limit"),
        ("ir", "seconds ~ lognormal censored above"),
        ("gradient", "derivative by sigma"),
        ("llvm", "@data_seconds"),
        ("asm", "$data_seconds"),
    ],
)
def test_a_stage_is_printed_with_names(cenote, stage, shown):
    files = [EXAMPLES / "timeouts" / f"timeouts.{ending}" for ending in ("pool", "csv")]
    text = cenote("explain", *files, "--stage", stage).stdout
    assert shown in text
    assert "inttoptr" not in text
