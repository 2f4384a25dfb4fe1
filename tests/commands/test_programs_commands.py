"""A command, from its model answer through `init`, a bundle and a regrade to its pages."""

import shutil

import pytest

from grader.authoring.init.draft import write_draft
from helpers import ROOT, Course, results_in, run_grader, scores, write, write_scheme

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "docs/examples/program"
UPPER = "import sys\nopen('out', 'w').write(open(sys.argv[1]).read().upper())\n"
CHECKS = """
- {id: open, marks: 1, runs: [{args: [in], files: {in: "<b>hi</b>\\n"}}]}
- {id: secret, marks: 1, hidden: true, runs: [{args: [in], files: {in: {from: big.txt}}}]}
"""


def test_init_drafts_runs_for_a_command_that_reads_and_writes_csv(tmp_path):
    shutil.copy(EXAMPLE / "model.py", tmp_path / "totals.py")
    done = run_grader("init", "totals.py", "--out", "out", cwd=tmp_path)
    assert "the reference earns 3 / 3, and the starter 0" in done.stdout, done.stderr
    done = run_grader(
        "check", "out/scheme.yaml", EXAMPLE / "submissions/keeps_the_last.py", cwd=tmp_path
    )
    assert "did not leave what was expected in `out.csv`" in done.stdout


@pytest.fixture
def drafted(tmp_path, sandbox):
    def draft(model, files):
        write_draft(write(tmp_path, {"lab.py": model, **files}) / "lab.py", tmp_path / "out")
        return Course(tmp_path / "out/scheme.yaml", sandbox)

    return draft


def test_init_does_not_provide_what_a_trial_run_of_the_model_wrote(drafted):
    model = "from pathlib import Path\ntext = open('in.txt').read()\nprint('done')\n"
    writes = "def _save(name): Path(name).write_text(text.upper())\n_save('out.txt')"
    lab = drafted(model + writes, {"in.txt": "a", "out.txt": "A"})
    assert list(lab.plan.provided) == ["in.txt"]
    assert [lab.mark(work).score for work in (model + writes, model)] == [2, 0]


def test_init_gives_no_argument_that_the_model_does_not_read(drafted):
    model = "import sys\nprint(open(sys.argv[1]).read().upper())\n"
    lab = drafted(model, {"in.txt": "a\nb\nc\nd\n"})
    assert lab.mark(model + "assert len(sys.argv) == 2").score == 2


def test_init_pipes_a_table_to_a_filter(drafted):
    model = "import csv, sys\nfor row in csv.DictReader(sys.stdin): print(int(row['age']) + 1)"
    lab = drafted(model, {})
    assert [lab.mark(work).score for work in (model, model.replace("+", "-"))] == [2, 0]


def test_init_fixes_the_dice_and_finds_what_is_asked_again(tmp_path):
    game = """
        import random
        while not (text := input("Bet: ")).isdigit():
            print("A number, please")
        print(int(text) * random.randint(1, 6))
    """
    write(tmp_path, {"bet.py": game})
    assert run_grader("init", "bet.py", "--out", "out", cwd=tmp_path).returncode == 0
    scheme = (tmp_path / "out/scheme.yaml").read_text()
    assert "rejects: [x]" in scheme and "of: [1..6]" in scheme


def test_a_bundle_carries_public_runs_and_no_secret(tmp_path):
    scheme = write_scheme(tmp_path / "staff", UPPER, CHECKS, files={"big.txt": "zanzibar\n"})
    bundle = tmp_path / "bundle"
    assert run_grader("bundle", scheme, "--out", bundle).returncode == 0
    shipped = (bundle / ".grader/bundle.json").read_text()
    assert "zanzibar" not in shipped and "big.txt" not in shipped
    for work, status in (UPPER, 0), (UPPER.replace("upper", "title"), 1):
        write(bundle, {"lab.py": work})
        assert run_grader("check", ".", cwd=bundle).returncode == status
    write_scheme(tmp_path / "staff", UPPER, CHECKS.replace('"<b>hi</b>\\n"', "{from: model.py}"))
    done = run_grader("bundle", scheme, "--out", tmp_path / "other")
    assert "students would get the reference" in done.stderr


def test_a_regrade_notices_a_data_file_and_pages_show_the_run_as_text(tmp_path):
    write_scheme(tmp_path, UPPER, CHECKS, files={"big.txt": "123\n"})
    write(tmp_path, {"class/ada/lab.py": UPPER.replace("upper", "lower")})

    def marks():
        run_grader("grade", "scheme.yaml", "class", "--out", "out", "--jobs=1", cwd=tmp_path)
        return results_in(tmp_path / "out")["ada"]

    assert scores(marks()) == {"open": 0, "secret": 1}
    write(tmp_path, {"big.txt": "zanzibar\n"})
    ada = marks()
    assert scores(ada) == {"open": 0, "secret": 0}
    page = (tmp_path / "out" / ada["report"]).read_text()
    assert "&lt;<mark>b&gt;hi&lt;/b</mark>&gt;" in page and "zanzibar" not in page.lower()
