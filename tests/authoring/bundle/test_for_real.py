"""On a Python with nothing installed. These fetch libraries from the package index."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from helpers import ROOT, results_in, tool, write

pytestmark = pytest.mark.slow


def run(*command, env, cwd=None):
    said = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(command, env=env, cwd=cwd, **said)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The environment of a machine whose `python` has not even pip."""
    folder = tmp_path_factory.mktemp("machine")
    venv.create(folder / "venv", symlinks=True)
    ours = ("PYTHON", "GITHUB_", "GIT_", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {
        "PATH": f"{folder / 'venv/bin'}:{os.defpath}",
        "XDG_CACHE_HOME": str(folder / "cache"),
        "PIP_NO_COMPILE": "0",  # As pip reads it, this spares the time of compiling.
        "GIT_CONFIG_GLOBAL": os.devnull,
    }


def test_one_command_works_on_a_clean_machine(bundle, clean, answers):
    assert run("python", "-c", "import msgspec", env=clean).returncode == 1
    write(bundle, {"lab.py": answers["wrong"], "json.py": "1 / 0", "random.py": "1 / 0"})
    first = run("python", "check.py", "--html", "page.html", env=clean)
    assert first.returncode == 1 and "2.5 / 7" in first.stdout, first.stdout
    write(bundle, {"lab.py": answers["right"]})
    offline = clean | {"PIP_NO_INDEX": "1", "GRADER_ISOLATION": "portable"}
    again = run("python", "lab/check.py", env=offline, cwd=bundle.parent)
    assert again.returncode == 0 and "First run" not in again.stdout, again.stdout


def test_a_python_that_has_the_libraries_fetches_nothing(bundle, answers, tmp_path):
    write(bundle, {"lab.py": answers["right"]})
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert run(sys.executable, "check.py", "--only", "any", env=environment).returncode == 0
    assert not list(tmp_path.rglob("site-packages"))


def test_grader_is_unpacked_even_where_no_cache_can_be_written(bundle, answers, tmp_path):
    write(bundle, {"lab.py": answers["right"]})
    write(tmp_path, {"file": "", "temporary/.keep": ""})
    places = {"XDG_CACHE_HOME": str(tmp_path / "file"), "TMPDIR": str(tmp_path / "temporary")}
    done = run(sys.executable, "check.py", "--only", "any", env=os.environ | places)
    assert done.returncode == 0, done.stdout
    assert os.listdir(tmp_path / "temporary") == [".keep"]


@pytest.mark.parametrize(
    ("modules", "advice"),
    [
        ({"sitecustomize.py": "import sys; sys.version_info = (3, 9, 1)"}, "and this is 3.9."),
        ({"venv.py": "raise SystemExit(1)"}, "sudo apt install python3-pip"),
        (
            {"pip.py": "import sys; sys.exit('no route' if 'install' in sys.argv else 0)"},
            "no route",
        ),
    ],
    ids=["too old", "no pip or ensurepip", "offline"],
)
def test_a_machine_that_cannot_run_it_is_told_why(bundle, clean, tmp_path, modules, advice):
    pretend = {
        "PYTHONPATH": str(write(tmp_path / "modules", modules)),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "PATH": clean["PATH"].partition(":")[0],
    }
    done = run("python", "check.py", env=clean | pretend)
    assert (done.returncode, advice in done.stdout) == (3, True), done.stdout
    assert "this is not a mark" in done.stdout and not list(tmp_path.rglob("site-packages"))


def test_an_old_python_hands_over_to_a_newer_one(bundle, answers, tmp_path):
    write(bundle, {"lab.py": answers["wrong"]})
    old = write(tmp_path / "old", {"sitecustomize.py": "import sys; sys.version_info = (3, 9, 6)"})
    script = f'#!/bin/sh\nPYTHONPATH= exec "{sys.executable}" "$@"'
    (write(tmp_path / "bin", {"python3.12": script}) / "python3.12").chmod(0o755)
    pretend = {"PYTHONPATH": str(old), "PATH": str(tmp_path / "bin")}
    done = run(sys.executable, "check.py", "--json", env=os.environ | pretend)
    assert (done.returncode, json.loads(done.stdout)["score"]) == (1, 2.5)


def test_the_workflow_is_clean_and_asks_for_little(bundle):
    path = bundle / ".github/workflows/check.yml"
    linted = run(tool("actionlint"), path, env=os.environ)
    assert linted.returncode == 0, linted.stdout
    workflow = yaml.safe_load(path.read_text())
    assert workflow["permissions"] == {"contents": "read"}
    assert workflow["jobs"]["check"]["steps"][0]["with"] == {"persist-credentials": False}


HOOK = """\
#!{python}
# A stand-in for both services: runs the commands in the pushed commit's own CI files.
import os, subprocess, sys, tempfile, yaml
commit, checkout = sys.stdin.read().split()[1], tempfile.mkdtemp(dir="{logs}")
subprocess.run(f"git archive {{commit}} | tar -x -C {{checkout}}", shell=True, check=True)
os.chdir(checkout)
steps = yaml.safe_load(open(".github/workflows/check.yml"))["jobs"]["check"]["steps"]
github = dict(os.environ, GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY="{logs}/summary.md")
for script in filter(None, (step.get("run") for step in steps)):
    print("GitHub:", subprocess.run(["bash", "-ec", script], env=github).returncode, flush=True)
job = yaml.safe_load(open(".gitlab-ci.yml"))["check"]
print("GitLab:", subprocess.run(["sh", "-ec", "\\n".join(job["script"])]).returncode)
if os.path.exists(report := job["artifacts"]["reports"]["junit"]):
    os.replace(report, "{logs}/junit.xml")
"""


def test_each_push_is_marked_and_staff_can_mark_the_last(bundle, clean, tmp_path, answers, scheme):
    git, remote = tool("git"), tmp_path / "repositories/quill.git"
    run(git, "init", "--bare", "-b", "main", remote, env=clean)
    write(remote, {"hooks/post-receive": HOOK.format(python=sys.executable, logs=tmp_path)})
    (remote / "hooks/post-receive").chmod(0o755)
    run(git, "init", "-b", "main", env=clean)

    def push(files):
        write(bundle, files)
        run(git, "add", ".", env=clean)
        run(git, "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-m.", env=clean)
        said = run(git, "push", remote, "main", env=clean).stdout
        return said, re.findall(r"Git(?:Hub|Lab): (\d+)", said)

    def failures():
        return ElementTree.parse(tmp_path / "junit.xml").find("testsuite").get("failures")

    said, statuses = push({"lab.py": answers["wrong"]})
    assert (statuses, failures()) == (["1", "1"], "2"), said
    assert "::error file=lab.py,line=1," in said
    said, statuses = push({"lab.py": answers["right"]})
    assert (statuses, failures(), "::error" in said) == (["0", "0"], "0", False), said
    assert re.findall("## Lab: (.*)", (tmp_path / "summary.md").read_text()) == ["2.5 / 7", "7 / 7"]
    said, statuses = push({".grader/grader.zip": "damaged"})
    assert statuses == ["3", "3"] and "::warning title=Not graded::" in said, said

    recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
    shutil.copytree(scheme.parent, tmp_path / "staff")
    write(tmp_path, {"repositories.txt": f"gone {tmp_path}/none.git\r\nquill {remote}\r\n"})
    staff = clean | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = run("bash", "-c", recipe, env=staff, cwd=tmp_path)
    checks = results_in(tmp_path / "marks")["quill"]["checks"]
    assert [check["status"] for check in checks] == ["passed"] * 8, done.stdout
    assert (done.returncode, "Not fetched: gone" in done.stdout) == (1, True)


@pytest.fixture(scope="module")
def autograder(scheme, grader, clean):
    """Gradescope's layout, set up, in a folder that other users can enter as they can its own."""
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        root.chmod(0o755)
        done = grader("gradescope", scheme, "--out", root / "upload.zip")
        assert "autograder points to 12." in done.stdout, done.output
        with zipfile.ZipFile(root / "upload.zip") as archive:
            archive.extractall(root / "source")
            mode = archive.getinfo("run_autograder").external_attr >> 16
        (root / "upload.zip").unlink()
        Path(shutil.copy(root / "source/run_autograder", root)).chmod(stat.S_IMODE(mode))
        # This machine's packages are not the test's to change.
        write(root, {"bin/apt-get": "#!/bin/sh\nexit 1\n", "submission_metadata.json": "{}"})
        (root / "bin/apt-get").chmod(0o755)
        environment = clean | {"PATH": f"{root / 'bin'}:{clean['PATH']}"}
        done = run("bash", root / "source/setup.sh", env=environment)
        assert done.returncode == 0, done.stdout

        # Gradescope runs as root, probably without Landlock.
        likeliest = "seccomp" if os.geteuid() == 0 else "full"

        def submit(files, tier=likeliest):
            shutil.rmtree(root / "submission", ignore_errors=True)
            write(root / "submission", files)
            done = run("./run_autograder", env=environment | {"GRADER_ISOLATION": tier}, cwd=root)
            path = root / "results/results.json"
            return done, json.loads(path.read_bytes()) if path.exists() else None

        yield root, submit


@pytest.mark.thorough
def test_gradescope_gets_every_mark_with_its_visibility(autograder, answers):
    _, submit = autograder
    done, results = submit({"lab.py": answers["wrong"]})
    assert (done.returncode, results["score"]) == (0, 2.5), done.stdout
    tests = results["tests"]
    assert [test["visibility"] for test in tests] == ["visible"] * 5 + ["after_published"] * 3
    assert sum(test["max_score"] for test in tests) == 12
    assert (tests[0]["status"], "expected  2" in tests[0]["output"]) == ("failed", True)
    assert "987654" not in json.dumps(results) and "987654" in done.stdout
    assert (results["output_format"], results["stdout_visibility"]) == ("text", "hidden")
    assert submit({"lab.py": answers["right"]})[1]["score"] == 12


@pytest.mark.thorough
def test_on_gradescope_a_stray_scala_file_costs_nothing(autograder, answers):
    _, submit = autograder
    done, results = submit({"lab.py": answers["right"], "notes.scala": "def other(n: Int) = n"})
    assert (done.returncode, results and results["score"]) == (0, 12), done.stdout


@pytest.mark.parametrize("file", ["source/staff/model.py", "submission_metadata.json"])
@pytest.mark.thorough
def test_on_gradescope_student_code_cannot_read_the_answers(autograder, file):
    root, submit = autograder
    assert (root / file).is_file()
    _, results = submit({"lab.py": f"def double(n): return open({str(root / file)!r}).read()"})
    assert "PermissionError" in results["tests"][0]["output"]


@pytest.mark.thorough
def test_gradescope_gets_no_score_when_there_is_no_fair_one(autograder, answers):
    _, submit = autograder
    done, results = submit({"a/lab.py": answers["right"], "b/lab.py": answers["wrong"]})
    assert (done.returncode, results, "Cannot tell which" in done.stdout) == (3, None, True)
    done, results = submit({"lab.py": answers["right"]}, tier="portable")
    assert (done.returncode, results, "could read" in done.stdout) == (3, None, True)
