"""The zip that staff upload to Gradescope. It holds the whole scheme, answers and all."""

import os
from pathlib import Path

from grader.bundle.public_code import StaffCode
from grader.bundle.runner import fill_in, grader_files, requirements, zipped
from grader.checks.plan import Plan
from grader.errors import InputError
from grader.languages.registry import LANGUAGES
from grader.planning.staff_files import named_files, staff_files
from grader.scheme.file import SchemeFile


def autograder_zip(source: SchemeFile, plan: Plan) -> bytes:
    """Makes the zip. Planning has put the cases on the disk, and found what each suite uses."""
    for key, name in named_files(source.scheme).items():
        if Path(name).is_absolute():
            advice = "Make it relative to the scheme."
            raise source.locations.error(key, f"Gradescope will have no `{name}`", advice)
    suites = [check.suite for check in plan.checks if check.suite]
    used = [*plan.files_read, *(name for suite in suites for name in suite.files)]
    paths = _files_of(source, used)
    top = Path(os.path.commonpath([path.parent for path in paths]))
    scheme = paths[0].relative_to(top).as_posix()
    files = {f"staff/{path.relative_to(top).as_posix()}": path.read_bytes() for path in paths}
    files |= {f"runner/{name}": data for name, data in grader_files().items()}
    files["scheme.txt"] = f"staff/{scheme}".encode()
    # The support file is loaded whole, and the reference's imports are the students' too.
    imported = {"babel", "dateutil", "hypothesis", "IPython", *_imported(source, paths)}
    # A file in another language has to be parsed before it can be passed over.
    imported.update(name for language in LANGUAGES for name in language.libraries)
    imported.update(name for suite in suites for name in suite.libraries)
    files["requirements.txt"] = requirements(imported, source.scheme.checks)
    scripts = {name: fill_in(name) for name in ("setup.sh", "run_autograder")}
    return zipped(scripts | files, executable=scripts)


def _files_of(source: SchemeFile, used: list[str]) -> list[Path]:
    scheme = source.locations.path
    named = [source.folder / name for name in named_files(source.scheme).values()]
    paths = [scheme, scheme.with_suffix(".cases.json"), *named]
    paths += staff_files(source.scheme, source.folder)
    paths += [source.folder / name for name in used]
    return list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths if path.is_file()))


def _imported(source: SchemeFile, paths: list[Path]) -> set[str]:
    code, names = StaffCode(source), []
    for path in (path for path in paths if path.suffix in (".py", ".ipynb")):
        try:
            names += [(path, name) for piece in code.pieces(path) for name in piece.defines]
        except InputError:
            continue  # A starter file need not be valid Python.
    return code.reach(names).libraries
