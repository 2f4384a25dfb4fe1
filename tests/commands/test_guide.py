"""The author's guide: its listings are the real files, and its commands print what it says."""

import re
import shutil

import pytest

from helpers import ROOT, run_grader

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "docs/examples"
PAGES = "writing-a-scheme", "programs", "projects", "notebooks", "data"
PAGES += "c", "java", "other-languages", "testing"
GUIDE = "".join((ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in PAGES)
LISTINGS = re.findall(r"\]\(examples/(\S+)\)\n\n```\w+\n(.*?)```", GUIDE, re.DOTALL)
SESSIONS = re.findall(r"```console\n\$ grader (.*?)\n(.*?)```", GUIDE, re.DOTALL)
SCHEMES = sorted(path.parent.name for path in EXAMPLES.glob("*/scheme.yaml"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("guide") / "examples")
    done = {}

    def once(command):
        if command not in done:
            done[command] = run_grader(*command.split(), cwd=folder)
        return done[command]

    return once


def test_the_listings_are_from_the_files():
    assert {f"{name}/scheme.yaml" for name in SCHEMES} <= {name for name, _ in LISTINGS}
    for name, listing in LISTINGS:
        assert listing in (EXAMPLES / name).read_text(encoding="utf-8"), name


def test_the_commands_print_what_is_shown(run):
    assert len(SESSIONS) == GUIDE.count("```console")
    for command, shown in SESSIONS:
        done = run(command)
        fails = command.startswith("check") or "fails its audit" in shown
        assert done.returncode == fails, done.stdout + done.stderr
        for passage in shown.split("...\n"):
            assert passage in done.stdout, command


@pytest.mark.parametrize("name", SCHEMES)
def test_each_worked_example_gives_its_submissions_their_marks(name, run):
    done = run(f"audit {name}/scheme.yaml")
    assert done.returncode == 0, done.stdout + done.stderr
    for submission in (EXAMPLES / name / "submissions").glob("*.py"):
        assert f"✓ submissions/{submission.name} earns" in done.stdout
