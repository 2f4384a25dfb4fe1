"""Work in several files, where a check names the one that it is on."""

import shutil
import subprocess
import sys

import pytest

from grader.core.errors import InputError
from helpers import ROOT, Course, results_in, run_grader, scores, write

pytestmark = pytest.mark.slow

TAX = "def vat(pence: int):\n    return pence // 5\n"
CART = "from .tax import vat\ndef total(n):\n    return n + vat(n)\n"
MAIN = "import sys\nfrom shop.cart import total\nprint(total(int(sys.argv[1])))\n"
WORK = {"shop/__init__.py": "", "shop/tax.py": TAX, "shop/cart.py": CART, "shop/__main__.py": MAIN}
SCHEME = """
format: 1
title: Shop
file: shop/cart.py
reference: model/shop/cart.py
misconceptions: [{name: tenth, file: wrong/tax.py, hint: It is a fifth.}]
checks:
  - {id: vat, marks: 1, file: shop/tax.py, compare: vat, cases: 5, forbid: [loops]}
  - {id: tested, marks: 1, file: shop/tax.py, pytest: checks.py}
  - {id: total, marks: 1, examples: [total(10) == 12]}
  - {id: main, marks: 1, file: shop/__main__.py, runs: [{args: [50]}], needs: [total]}
"""
STAFF = {f"model/{name}": text for name, text in WORK.items()} | {
    "scheme.yaml": SCHEME,
    "wrong/tax.py": TAX.replace("5", "10"),
    "checks.py": "def test(submission, reference):\n assert submission.vat(5) == reference.vat(5)",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, sandbox):
    return Course(write(tmp_path_factory.mktemp("shop"), STAFF) / "scheme.yaml", sandbox)


def earned(result):
    return [check.score for check in result.checks]


def without(name):
    return {path: text for path, text in WORK.items() if path != name}


def test_each_check_is_on_its_own_file(shop):
    result = shop.mark({f"hand in/{name}": text for name, text in WORK.items()})
    assert (earned(result), result.flags) == ([1, 1, 1, 1], ())
    assert sorted(result.sources) == sorted(WORK)
    wrong = shop.mark(WORK | {"shop/tax.py": "# Tax\n" + STAFF["wrong/tax.py"]})
    assert earned(wrong) == [0, 0, 0, 0] and wrong.checks[0].misconception == "tenth"
    assert (wrong.checks[0].place.file, wrong.checks[0].place.line) == ("shop/tax.py", 2)
    looping = WORK | {"shop/tax.py": TAX.replace("return", "while 1: return")}
    assert earned(shop.mark(looping)) == [0, 1, 1, 1]


def test_a_missing_or_broken_file_costs_only_the_checks_that_need_it(shop):
    result = shop.mark(without("shop/cart.py"))
    assert earned(result) == [1, 1, 0, 0] and "There is no shop/cart.py" in result.checks[2].message
    assert earned(shop.mark(without("shop/__main__.py"))) == [1, 1, 1, 0]
    result = shop.mark(WORK | {"shop/tax.py": TAX + "def other(:\n    pass\n"})
    assert earned(result) == [1, 1, 1, 1] and len(result.repairs) == 1


def test_a_file_under_another_name_is_found_by_its_functions(shop):
    work = without("shop/tax.py") | {
        "shop/duty.py": TAX,
        "shop/cart.py": CART.replace("tax", "duty"),
    }
    result = shop.mark(work)
    assert earned(result) == [1, 1, 1, 1] and "in place of tax.py" in result.flags[0]


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("file: shop/taxes.py, compare: vat", "the reference has no model/shop/taxes.py"),
        ("file: ../tax.py, compare: vat", "not the path of a Python file"),
        ("file: shop/tax.py, suite: checks.py", "no effect"),
    ],
)
def test_a_file_that_cannot_be_checked_is_refused(tmp_path, sandbox, check, words):
    scheme = SCHEME.partition("misconceptions")[0] + f"checks: [{{id: a, marks: 1, {check}}}]"
    with pytest.raises(InputError, match=words):
        Course(write(tmp_path, STAFF | {"scheme.yaml": scheme}) / "scheme.yaml", sandbox)


def test_a_bundle_hands_out_the_starter_and_none_of_the_reference(tmp_path):
    staff = shutil.copytree(ROOT / "docs/examples/project", tmp_path / "staff")
    bundle = tmp_path / "bundle"
    assert run_grader("bundle", staff / "scheme.yaml", "--out", bundle).returncode == 0
    assert "NotImplementedError" in (bundle / "shop/tax.py").read_text()
    assert not any(b"pence // 5" in f.read_bytes() for f in bundle.rglob("*") if f.is_file())
    shutil.copy(staff / "model/shop/tax.py", bundle / "shop")
    assert "1 / 3" in run_grader("check", ".", cwd=bundle).stdout


def test_a_regrade_notices_a_change_in_any_file_of_the_reference(tmp_path):
    write(tmp_path, STAFF | {f"class/ada/{name}": text for name, text in WORK.items()})

    def marks():
        done = run_grader("grade", "scheme.yaml", "class", "--out", "out", "--jobs=1", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return scores(results_in(tmp_path / "out")["ada"])

    assert marks()["main"] == 1
    write(tmp_path, {"model/shop/__main__.py": MAIN + "print('Bye')"})
    assert marks() == {"vat": 1, "tested": 1, "total": 1, "main": 0}


def test_init_drafts_a_project_and_audit_mutates_each_file(tmp_path):
    write(tmp_path, {f"model/{name}": text for name, text in without("shop/__main__.py").items()})
    assert run_grader("init", "model", "--out", "out", cwd=tmp_path).returncode == 0
    scheme = (tmp_path / "out/scheme.yaml").read_text()
    assert "file: shop/tax.py" in scheme and "provide" not in scheme
    assert "NotImplementedError" in (tmp_path / "out/starter/shop/tax.py").read_text()
    weak = "- {id: a, marks: 1, file: shop/tax.py, examples: [vat(0), vat(3)]}"
    weak += "\n- {id: b, marks: 1, examples: [total(5)]}"
    write(tmp_path, {"out/scheme.yaml": f"{scheme.partition('checks:')[0]}checks:\n{weak}\n"})
    audit = run_grader("audit", "out/scheme.yaml", "--jobs=1", cwd=tmp_path).stdout
    # A larger divisor gets past the check on its own file, and is caught by the other.
    assert (
        "pence // 6" not in audit
        and "shop/tax.py:2: return pence // 5  →  return pence // 4" in audit
    )


def test_a_package_may_be_handed_in_as_it_is_kept(shop):
    inside = {name.removeprefix("shop/"): text for name, text in WORK.items()}
    rate = "from importlib.resources import files\nN = int((files('shop') / 'n.txt').read_text())\n"
    installed = {f"src/{name}": text for name, text in WORK.items()} | {
        "src/shop/tax.py": rate + TAX.replace("5", "N"),
        "src/shop/n.txt": "5",
        "build/lib/shop/tax.py": STAFF["wrong/tax.py"],
    }
    assert earned(shop.mark(inside)) == earned(shop.mark(installed)) == [1, 1, 1, 1]


@pytest.mark.thorough
def test_a_packages_data_is_drafted_and_handed_out_where_it_is_read(tmp_path):
    rate = "from pathlib import Path\nN = int((Path(__file__).parent / 'data/n.txt').read_text())\n"
    work = WORK | {"shop/tax.py": rate + TAX.replace("5", "N")}
    write(tmp_path / "model", work | {"shop/data/n.txt": "5"})
    done = run_grader("init", "model", "--out", "out", cwd=tmp_path)
    assert "the reference earns" in done.stdout, done.stderr
    assert "runs:" in (tmp_path / "out/scheme.yaml").read_text()
    assert run_grader("bundle", "out/scheme.yaml", "--out", "bundle", cwd=tmp_path).returncode == 0
    at_home = [sys.executable, "-m", "shop", "50"]
    assert subprocess.check_output(at_home, cwd=write(tmp_path / "bundle", work)).strip() == b"60"


def test_a_flag_does_not_name_the_workers_folder(shop):
    result = shop.mark(WORK | {"shop/cart.py": "from .tax import duty\n" + CART})
    assert "from 'shop.tax' (shop/tax.py)" in result.flags[0]
