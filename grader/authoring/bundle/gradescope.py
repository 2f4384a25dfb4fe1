"""The zip that staff upload to Gradescope. It holds the whole scheme, answers and all."""

import os
import sys
from pathlib import Path

from grader.authoring.bundle.public_code import StaffCode
from grader.authoring.bundle.requirements import (
    FOR_CHECKING,
    imports_by_staff_code,
    libraries_of_suites,
    requirements_for,
)
from grader.authoring.bundle.runner import fill_in, grader_files, zipped
from grader.checks.context import Context
from grader.checks.suites.plan import suites_of
from grader.languages.registry import LANGUAGES, language_of_scheme
from grader.planning.make_plan import make_plan
from grader.planning.observation import ObservingSandbox
from grader.planning.staff_files import bugs_path, named_files, private_paths, staff_files
from grader.scheme.file import SchemeFile

# The scheme is read and planned there. Work in any language is parsed before it is passed over.
_FOR_PLANNING = ("dateparser", "hypothesis", "ipython", "packaging", "python-dateutil")


def autograder_zip(source: SchemeFile) -> tuple[bytes, list[str]]:
    """Returns the zip, and notes for staff."""
    for key, name in named_files(source.scheme).items():
        if Path(name).is_absolute():
            advice = "Make it relative to the scheme."
            raise source.locations.error(key, f"Gradescope will have no `{name}`", advice)
    with ObservingSandbox(private_paths(source)) as sandbox:
        # Planning also puts the cases on the disk, and finds what each suite uses.
        with imports_by_staff_code() as loaded:
            plan = make_plan(source, sandbox)
        staff = Context(plan, source.folder, sandbox, explain_fully=False)
        for check in plan.checks:
            loaded |= sandbox.observe(check, staff).libraries
    suites = suites_of(plan.checks)
    used = [*plan.files_read, *(name for suite in suites for name in suite.files)]
    used += [path for suite in suites for path in suite.beside_reference.values()]
    paths = _files_of(source, used)
    top = Path(os.path.commonpath([path.parent for path in paths]))
    scheme = paths[0].relative_to(top).as_posix()
    files = {f"staff/{path.relative_to(top).as_posix()}": path.read_bytes() for path in paths}
    files |= {f"runner/{name}": data for name, data in grader_files().items()}
    files["scheme.txt"] = f"staff/{scheme}".encode()
    # The support file is loaded whole, and the reference's imports are the students' too.
    loaded |= {"hypothesis", *StaffCode(source).libraries_in(paths)}
    loaded |= libraries_of_suites(plan.checks)
    # Planning there refuses a rule that names a library which is not installed.
    rules = [name for spec in source.scheme.checks for name in (*spec.forbid, *spec.require)]
    loaded |= {name.partition(".")[0] for name in rules}
    parsers = [name for language in LANGUAGES for name in language.libraries]
    ours = *FOR_CHECKING, *_FOR_PLANNING, *parsers
    needed = requirements_for(loaded, source.scheme.checks, ours, exact=True)
    files["requirements.txt"] = needed.text
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    values = {"python": python, "packages": language_of_scheme(source.scheme).packages}
    scripts = {name: fill_in(name, **values) for name in ("setup.sh", "run_autograder")}
    return zipped(scripts | files, executable=scripts), needed.notes


def _files_of(source: SchemeFile, used: list[str]) -> list[Path]:
    scheme = source.locations.path
    named = [source.folder / name for name in named_files(source.scheme).values()]
    paths = [scheme, scheme.with_suffix(".cases.json"), bugs_path(scheme), *named]
    paths += staff_files(source.scheme, source.folder)
    paths += [source.folder / name for name in used]
    return list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths if path.is_file()))
