"""Writes the folder that a class receives."""

import sys
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from posixpath import join

from msgspec.structs import replace

from grader.bundle.destination import clear, digest, outdated_files
from grader.bundle.format import CODE, HOME, MANIFEST, dumps
from grader.bundle.runner import fill_in, grader_files, requirements, zipped
from grader.bundle.secrecy import refuse_secrets_in
from grader.bundle.selection import Selection
from grader.checks.programs.runs import given_to
from grader.languages.python.imports import home_of
from grader.notebooks.cells import SUFFIX, is_notebook, new_notebook, without_outputs
from grader.notebooks.script import python_in
from grader.results.storage import write_atomically
from grader.scheme.answer_files import starter_files
from grader.scheme.file import SchemeFile
from grader.scheme.project import file_of, project_files
from grader.values.decoding import decode_text
from grader.values.text import printable

_CI_FILES = {"github": ".github/workflows/check.yml", "gitlab": ".gitlab-ci.yml"}


def write_bundle(
    source: SchemeFile,
    selection: Selection,
    out: Path,
    ci: Collection[str] = (),
    pass_mark: Decimal | None = None,
) -> str:
    """Gives the name of the script that students run."""
    bundle = selection.bundle
    files = _handed_out(source, selection)
    launcher = "check.py"
    while launcher in files:
        launcher = f"run_{launcher}"
    values = {
        "title": printable(" ".join(bundle.title.split())),
        "file": bundle.file,
        "launcher": launcher,
        "handout": _handout_name(source),
        "first_check": bundle.checks[0].spec.id if bundle.checks else None,
        "marks": bundle.marks,
        "max_score": bundle.max_score,
        "ci": ci,
        "options": f" --pass-mark {pass_mark}" if pass_mark is not None else "",
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    files[launcher] = Path(__file__).with_name("launcher.py").read_bytes()
    files.setdefault("README.md", fill_in("README.md", **values))
    files.setdefault(".gitignore", b"__pycache__/\ngrader-report.html\n")
    files |= {_CI_FILES[name]: fill_in(f"{name}.yml", **values) for name in ci}
    outdated = outdated_files(out, files)

    specs = [check.spec for check in bundle.checks]
    inner = {f"{HOME}/grader.zip": zipped(grader_files())}
    inner |= {f"{CODE}/{name}": text.encode() for name, text in selection.code.items()}
    inner[f"{HOME}/requirements.txt"] = requirements(selection.libraries, specs)
    written = {name: digest(data) for name, data in files.items()}
    starters = (*project_files(source.scheme), *starter_files(source.scheme, source.folder))
    clear(out, outdated)
    for name, data in {
        MANIFEST: dumps(replace(bundle, written=written, starters=starters)),
        **inner,
        **files,
    }.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out / name, data)
    return launcher


def _handout_name(source: SchemeFile) -> str | None:
    return source.scheme.handout and f"handout{Path(source.scheme.handout).suffix}"


def _handed_out(source: SchemeFile, selection: Selection) -> dict[str, bytes]:
    scheme, folder = source.scheme, source.folder
    files = dict(selection.bundle.provided)
    # Work in a folder finds them beside it in marking, and so must at home.
    for home in {home_of(file_of(check, scheme)) for check in scheme.checks if not check.suite}:
        files |= {join(home, name): data for name, data in selection.bundle.provided.items()}
    for file in project_files(scheme):
        files.setdefault(file, _starter(b"", file))
    for name, path in starter_files(scheme, folder).items():
        data = path.read_bytes()
        files[name] = without_outputs(decode_text(data)).encode() if is_notebook(data) else data
    if scheme.starter or scheme.file not in files:
        files[scheme.file] = _starter(selection.bundle.starter.encode(), scheme.file)
    if scheme.handout:
        files[str(_handout_name(source))] = (folder / scheme.handout).read_bytes()

    given = {
        f"the file {name} of a run of `{check.spec.id}`": data
        for check in selection.bundle.checks
        for case in check.cases
        if case.transcript
        for name, data in given_to(case.call, check.spec).files.items()
    }
    refuse_secrets_in(files | given, source)
    return files


def _starter(data: bytes, file: str) -> bytes:
    """Returns the starter as a notebook or as plain Python, whichever the file's name says."""
    if file.endswith(SUFFIX) == is_notebook(data):
        return data
    return (new_notebook([data.decode()]) if file.endswith(SUFFIX) else python_in(data)).encode()
