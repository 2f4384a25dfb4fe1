"""Writes the folder that a class receives."""

import shutil
import sys
from collections.abc import Collection
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from posixpath import join

from msgspec.structs import replace

from grader.bundle.format import CODE, HOME, MANIFEST, dumps, is_bundle, read_bundle
from grader.bundle.runner import fill_in, grader_files, requirements
from grader.bundle.secrecy import refuse_secrets_in
from grader.bundle.selection import Selection
from grader.checks.programs.runs import given_to
from grader.errors import InputError
from grader.languages.python.imports import home_of
from grader.notebooks.cells import SUFFIX, is_notebook, new_notebook, without_outputs
from grader.notebooks.script import python_in
from grader.planning.staff_files import named_files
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
    outdated = _outdated(out, files)

    specs = [check.spec for check in bundle.checks]
    inner = {f"{HOME}/{name}": data for name, data in grader_files().items()}
    inner |= {f"{CODE}/{name}": text.encode() for name, text in selection.code.items()}
    inner[f"{HOME}/requirements.txt"] = requirements(selection.libraries, specs)
    written = {name: _digest(data) for name, data in files.items()}
    starters = (*project_files(source.scheme), *starter_files(source.scheme, source.folder))
    # A check that was public last time may be hidden now, so nothing old is kept.
    for path in (out / HOME).glob("*/"):
        if path.is_dir():
            shutil.rmtree(path)
    for path in outdated:
        path.unlink()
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


def check_destination(source: SchemeFile, out: Path) -> None:
    advice = "Choose a new or empty folder for --out."
    staff = [source.locations.path.name, *named_files(source.scheme).values()]
    for path in ((source.folder / name).resolve() for name in staff):
        # `suite: .` names the scheme's own folder, in which a bundle may well be made.
        is_inside = out.resolve().is_relative_to(path) and path != source.folder.resolve()
        if path.is_relative_to(out.resolve()) or is_inside:
            raise InputError(f"it overlaps the staff's own {path.name}", advice, out)
    if out.exists() and not out.is_dir():
        raise InputError("it is a file", advice, out)
    if out.exists() and not is_bundle(out) and {p.name for p in out.iterdir()} - {".git"}:
        raise InputError("it holds other files, which students would receive", advice, out)


def _outdated(out: Path, files: dict[str, bytes]) -> list[Path]:
    """Lists what the last bundle here wrote and this one does not."""
    before = read_bundle(out).written if is_bundle(out) else {}
    outdated = []
    for name in sorted({*before, *files}):
        path = out / name
        if not path.is_file() or not path.resolve().is_relative_to(out.resolve()):
            continue
        data = path.read_bytes()
        if name not in files and _digest(data) == before[name]:
            outdated.append(path)
        elif name in files and _digest(data) not in (before.get(name), _digest(files[name])):
            advice = "Move it away, or choose another folder for --out. Nothing was written."
            raise InputError("it has been edited since the bundle was made", advice, path)
    return outdated


def _digest(data: bytes) -> str:
    """Hashes a file, blind to the line ends that git may have changed."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]
