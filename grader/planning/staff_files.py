"""The staff's files that a scheme names or leads to."""

from pathlib import Path

from grader.checks.kinds import kind_of
from grader.checks.suites.shared_files import suite_files
from grader.core.errors import InputError
from grader.core.values.decoding import is_garbled_source
from grader.languages.answer_files import answer_files, course_modules, with_local_imports
from grader.languages.registry import LANGUAGES
from grader.languages.suites.targets import named_in
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Key
from grader.scheme.model import Scheme


def named_files(scheme: Scheme) -> dict[Key, str]:
    """Returns every path in the scheme, by where it stands."""
    files: dict[Key, str | None] = {
        (key,): getattr(scheme, key) for key in ("reference", "support", "handout", "starter")
    }
    files |= {("provide", index): name for index, name in enumerate(scheme.provide)}
    files |= {("misconceptions", i, "file"): m.file for i, m in enumerate(scheme.misconceptions)}
    files |= {
        (key, "reference"): section.get("reference") for key, section in scheme.sections.items()
    }
    for index, check in enumerate(scheme.checks):
        for number, path in enumerate(kind_of(check).paths):
            files["checks", index, check.key, number] = path
    return {key: name for key, name in files.items() if name is not None}


def files_at(path: Path) -> list[Path]:
    """Lists a folder's files at any depth, or else the one file, if it exists."""
    return list(filter(Path.is_file, sorted(path.rglob("*")) if path.is_dir() else [path]))


def staff_files(scheme: Scheme, folder: Path) -> list[Path]:
    """Lists every file that a mark can depend on, apart from the scheme itself."""
    files: list[Path] = []
    for key, name in named_files(scheme).items():
        path = folder / name
        if "suite" in key:
            continue  # Its folder may be the scheme's own, with the submissions in it.
        if path.is_dir():
            files += files_at(path)
        elif key[0] not in ("handout", "starter"):
            files += with_local_imports(path) if path.suffix in (".py", ".ipynb") else [path]
    files += answer_files(folder / scheme.reference, scheme, folder).values()
    files += course_modules(scheme, folder).values()
    for check in filter(named_in, scheme.checks):
        files += [folder / name for name in suite_files(scheme).loaded_files(check, folder)]
    return list(dict.fromkeys(files))


def private_paths(source: SchemeFile, *others: Path) -> tuple[Path, ...]:
    """Lists what no submission may read."""
    files = [source.locations.path, *staff_files(source.scheme, source.folder)]
    return tuple(dict.fromkeys(path.resolve() for path in (*files, source.folder, *others)))


def refuse_garbled_code(source: SchemeFile) -> None:
    """Stops a reference or a test whose misread strings would fail every right answer."""
    for path in staff_files(source.scheme, source.folder):
        is_code = any(language.is_code(path.name) for language in LANGUAGES)
        if is_code and path.is_file() and is_garbled_source(path.read_bytes()):
            raise InputError("it is neither Unicode nor Windows-1252", "Save it as UTF-8.", path, 1)


def refuse_students_tests(source: SchemeFile, submissions: Path) -> None:
    """Stops a suite's folder from taking in test files that students have handed in."""
    theirs = submissions.resolve()
    for index, check in enumerate(source.scheme.checks):
        for named in named_in(check):
            if (source.folder / named.file).resolve() not in theirs.parents:
                continue
            for test in suite_files(source.scheme).expanded(named, source.folder):
                if (source.folder / test.file).resolve().is_relative_to(theirs):
                    cause = f"`{named.file}` holds the submissions, and so a student's {test.file}"
                    advice = "Name the course's test files, or move the submissions elsewhere."
                    raise source.locations.error(("checks", index, "suite"), cause, advice)


def bugs_path(scheme_path: Path) -> Path:
    return scheme_path.with_suffix(".bugs.json")
