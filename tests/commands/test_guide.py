"""The manual: its listings are real files, its commands print what it says, and its links lead."""

import re
import runpy
import shutil

import pytest

from grader.planning.load import load_scheme
from helpers import ROOT, run_grader

EXAMPLES = ROOT / "docs/examples"
PAGES = {path.stem: path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md"))}
SCHEMES = sorted(path.parent.name for path in EXAMPLES.glob("*/scheme.yaml"))
LINKING = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]
LINK = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")


@pytest.fixture
def examples(tmp_path):
    for name in "specs", "reference", "submissions_example":
        shutil.copytree(ROOT / name, tmp_path / name)
    return shutil.copytree(EXAMPLES, tmp_path / "docs/examples")


@pytest.mark.parametrize("name", [name for name in PAGES if "```yaml" in PAGES[name]])
def test_the_listings_are_from_the_files(name):
    listings = re.findall(r"\]\(examples/(\S+)\)\n\n```\w+\n(.*?)```", PAGES[name], re.DOTALL)
    assert len(listings) == len(re.findall("```(yaml|python)", PAGES[name]))
    for path, listing in listings:
        assert listing in (EXAMPLES / path).read_text("utf-8"), path
        if path.endswith(".yaml"):
            load_scheme(EXAMPLES / path)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if "```console" in PAGES[name]])
def test_the_commands_print_what_is_shown(name, examples):
    sessions = re.findall(r"```console\n\$ grader (.*?)\n(.*?)```", PAGES[name], re.DOTALL)
    assert len(sessions) == PAGES[name].count("```console")
    for command, shown in sessions:
        done = run_grader(*command.split(), cwd=examples)
        fails = command.startswith("check") or "fails its audit" in shown
        assert done.returncode == fails, done.stdout + done.stderr
        for passage in shown.split("...\n"):
            assert passage in done.stdout, f"{command}\n{done.stdout}"


@pytest.mark.slow
@pytest.mark.parametrize("name", SCHEMES)
def test_each_worked_example_passes_its_audit(name, examples):
    done = run_grader("audit", f"{name}/scheme.yaml", cwd=examples)
    assert done.returncode == 0, done.stdout + done.stderr
    for submission in (EXAMPLES / name / "submissions").glob("*.py"):
        assert f"✓ submissions/{submission.name} earns" in done.stdout


def test_the_reference_is_up_to_date():
    assert runpy.run_path(ROOT / "docs/make_reference.py")["reference"]() == PAGES["reference"]


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in LINKING:
        for path, anchor in LINK.findall(page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
