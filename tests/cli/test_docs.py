"""The docs' commands, programs and links work, and the editors' grammar knows the language."""

import json
import re
import shlex

import pytest
from conftest import ROOT

PAGES = [
    "README.md",
    "examples/README.md",
    *(f"docs/{it.name}" for it in sorted(ROOT.glob("docs/*.md"))),
]


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def prose_of(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.MULTILINE | re.DOTALL)


def links_of(path):
    without_code = re.sub(r"`[^`]*`", "", prose_of(path))
    return re.findall(r"\]\(([^)\s]+)\)", without_code)


def anchors_of(path):
    """As GitHub makes them: `## Fits of release 0.1.0` gives `fits-of-release-010`."""
    headings = re.findall(r"^#+ (.*)$", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def run_line(cenote, line):
    words = shlex.split(line, comments=True)
    output = words[-1] if words[-2] == ">" else None
    code = 3 if line.endswith("# exits with 3") else 0
    printed = cenote(*words[: -2 if output else None], code=code).stdout
    assert printed or "export" in words
    if output:
        cenote.write(output, printed)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if "cenote " in str(blocks_of(page))
        or "dev run" in str(blocks_of(page))
        or "pool" in dict(blocks_of(page))
    ],
)
def test_a_page_runs(cenote, page):
    """A `sh` block is run, a `pool` block is checked and saved, and a synopsis names real flags."""
    (cenote.folder / "examples").symlink_to(ROOT / "examples")
    for language, text in blocks_of(page):
        if language == "pool":
            named = re.match(r"# (\w+\.pool)", text)
            cenote("check", cenote.write(named[1] if named else "unnamed.pool", text))
        for line in re.findall(r"^(?:\./dev run|cenote) (.*)$", text, re.MULTILINE):
            if language == "sh":
                run_line(cenote, line)
            else:
                usage = cenote(line.split()[0], "--help").stdout
                assert all(flag in usage for flag in re.findall(r"--[a-z-]+", line)), line


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_to_files_and_headings_that_exist(page):
    local = [link for link in links_of(ROOT / page) if "://" not in link]
    assert [link for link in local if not resolves(link, ROOT / page)] == []


@pytest.mark.parametrize("page", ["docs/walkthrough.md", "docs/extending.md"])
def test_the_source_files_that_a_guide_names_exist(page):
    named = re.findall(r"`(\w+/[\w/.]+\.\w+)`", prose_of(ROOT / page))
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - set(links_of(ROOT / "README.md")) == {"README.md"}


def test_the_tutorials_funnel_is_warned_of_only_without_the_rewrites(cenote):
    lines = re.findall(
        r"^cenote (fit .*schools.*)$", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE
    )
    (cenote.folder / "examples").symlink_to(ROOT / "examples")
    warned = {
        "--no-rewrite" in line: "warning" in cenote(*shlex.split(line)).stderr for line in lines
    }
    assert warned == {False: False, True: True}


def test_the_textmate_grammar_colours_every_distribution_function_and_keyword(cenote):
    patterns = json.loads((ROOT / "editors/vscode/pool.tmLanguage.json").read_text())["patterns"]

    def scope_of(text):
        return next(it["name"] for it in patterns if re.match(it["match"], text))

    for source, scope in [("a ~ qqqqq()", "support.class"), ("a = qqqqq()", "support.function")]:
        names = re.search(
            "choose from (.*)", cenote.error("check", cenote.write("m.pool", source))
        )[1]
        assert all(scope_of(f"{name}(").startswith(scope) for name in names.split(", "))
    for keyword in re.findall(
        r"^[A-Z]+ : '([a-z]+)';", (ROOT / "grammar/Pool.g4").read_text(), re.MULTILINE
    ):
        assert scope_of(
            keyword + {"censored": " above", "correlated": " by"}.get(keyword, "")
        ).startswith("keyword")
    assert scope_of("# data").startswith("comment")
