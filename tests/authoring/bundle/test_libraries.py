"""A bundle and an autograder install what the reference loaded, at versions that fit."""

import io
import zipfile
from importlib import metadata

import pandas
import pytest

from grader.authoring.bundle import launcher

pytestmark = pytest.mark.slow

READS_A_WORKBOOK = """
    import pandas
    def total():
        return int(pandas.read_excel("rain.xlsx")["mm"].sum())
    if __name__ == "__main__":
        print(total())
"""
TEST = "def test(submission): assert submission.total() == 3"


def workbook():
    file = io.BytesIO()
    pandas.DataFrame({"mm": [1, 2]}).to_excel(file, index=False)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["examples: [total()]", "runs: [{stdin: ''}]", "suite: test_a.py"])
def test_a_library_that_another_one_loads_is_listed(make, tmp_path, kind):
    files = {"rain.xlsx": workbook(), "test_a.py": TEST}
    done = make(f"- {{id: a, marks: 1, {kind}}}", files, "provide: [rain.xlsx]", READS_A_WORKBOOK)
    assert "1 public check," in done.stdout, done.output
    lines = (tmp_path / "out/.grader/requirements.txt").read_text().splitlines()
    for name in "numpy", "openpyxl", "pandas":
        assert f"{name}~={metadata.version(name)}" in lines
    assert not [line for line in lines if line.startswith(("matplotlib", "flask", "mypy"))]


def test_gradescope_gets_the_very_versions_and_a_suites_plugins(make, grader, tmp_path):
    test = "import lab\ndef test(check): check.equal(lab.total(), 3)"
    files = {"rain.xlsx": workbook(), "test_a.py": test}
    make("- {id: a, marks: 1, suite: test_a.py}", files, "provide: [rain.xlsx]", READS_A_WORKBOOK)
    requirements = (tmp_path / "out/.grader/requirements.txt").read_text()
    assert "pytest-check~=" in requirements
    assert not [name for name in ("xdist", "execnet", "pytest-cov") if name in requirements]
    grader("gradescope", tmp_path / "staff/scheme.yaml", "--out", tmp_path / "a.zip")
    lines = zipfile.Path(tmp_path / "a.zip", "requirements.txt").read_text().splitlines()
    for name in "numpy", "openpyxl", "pytest-check":
        assert f"{name}=={metadata.version(name)}" in lines


@pytest.mark.parametrize(
    ("requirement", "installed", "fits"),
    [
        ("numpy~=2.1.3", "2.1.4", True),
        ("numpy~=2.1.3", "2.1.2", False),
        ("numpy~=2.1.3", "2.2.0", False),
        ("pytz~=2024.1.0", "2024.1", True),
        ("torch==2.1.0", "2.1.0+cu121", True),
        ("click>=8.2", "9.0", True),
        ("click>=8.2", "8.1.7", False),
        ("click", "1", True),
    ],
)
def test_the_launcher_takes_only_a_version_that_fits(monkeypatch, requirement, installed, fits):
    monkeypatch.setattr(metadata, "version", lambda name: installed)
    assert launcher.is_installed(requirement) == fits
