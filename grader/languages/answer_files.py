"""The files that make up one of the staff's implementations, laid out as if handed in."""

from pathlib import Path, PurePosixPath
from posixpath import basename

from msgspec.structs import replace

from grader.languages.registry import PYTHON, language_of_file, language_of_scheme, reader_for
from grader.scheme.hand_in import TEST_FILE, beside_reference, named_by_scheme, reference_files
from grader.scheme.model import Scheme
from grader.scheme.project import counterpart, home_of, project_files


def answer_files(path: Path, scheme: Scheme, folder: Path) -> dict[str, Path]:
    """Returns each file by its path in the submission, where `path` takes the place of `file`.

    With `hand_in`, the reference's are the files that it lists. Otherwise they are what `path`
    imports and what checks name. Where the work may be a project, which is when `file` has a
    folder, a check names another or there is a suite, they are also the other modules in a folder
    that is the reference's own.
    """
    place, top = PurePosixPath(scheme.file).parent, path.parent
    found = with_local_imports(path)
    is_reference = path.resolve() == (folder / scheme.reference).resolve()
    if is_reference and scheme.hand_in:
        return reference_files(scheme, folder) | {scheme.file: path}
    if (
        is_reference
        and not scheme.whole
        and language_of_scheme(scheme) is PYTHON
        and (scheme.suites or place.parts or project_files(scheme))
        and _is_own(top, scheme, folder)
    ):
        # For `file: shop/cart.py`, the project of model/shop/cart.py is the whole of model.
        while place.parts and place.name == top.name and _is_own(top.parent, scheme, folder):
            place, top = place.parent, top.parent
        found += _modules_in(top).values()
    files = {(place / file.relative_to(top)).as_posix(): file for file in found if file != path}
    if scheme.whole:
        files = answer_files(folder / scheme.whole.reference, scheme.whole, folder) | files
    elif is_reference:
        files |= _other_files(scheme, folder)
    elif scheme.starter and path.resolve() == (folder / scheme.starter).resolve():
        files |= starter_files(scheme, folder)
    return files | {scheme.file: path}


def course_modules(scheme: Scheme, folder: Path) -> dict[str, Path]:
    """Returns the modules that the reference imports and `hand_in` leaves to the course.

    They are provided to everyone, so each is named by its path from the folder of `file`.
    """
    if not scheme.hand_in:
        return {}
    scheme = scheme.whole or scheme
    found = reference_files(scheme, folder)
    others = named_by_scheme(scheme, folder)
    home = home_of(scheme.file)
    provided = [(folder / name).resolve() for name in scheme.provide]
    pending = [name for name in found if language_of_file(name)]
    modules = {}
    for importer in pending:
        source = found[importer].read_bytes()
        for name in reader_for(importer).importable_files(importer, source, home):
            path = beside_reference(name, scheme, folder)
            if name in found or not path or not path.is_file() or path.resolve() in others:
                continue
            if TEST_FILE.fullmatch(basename(name)):
                continue  # A reference may run its own tests, which are not for handing out.
            found[name] = path
            pending.append(name)
            is_provided = any(map(path.resolve().is_relative_to, provided))
            is_blank = basename(name) == "__init__.py" and not path.read_bytes().strip()
            if not is_provided and not is_blank:
                modules[name.removeprefix(f"{home}/")] = path
    return modules


def with_local_imports(path: Path) -> list[Path]:
    """Lists one of staff's files, and every file beside it that it imports, directly or not."""
    return reader_for(path.name).with_local_imports(path)


def _other_files(scheme: Scheme, folder: Path) -> dict[str, Path]:
    """Lists the reference's files that checks name, with their packages and what they import."""
    files: dict[str, Path] = {}
    for file in project_files(scheme):
        path = folder / counterpart(scheme.reference, scheme, file)
        found = with_local_imports(path)
        if (path.parent / "__init__.py").is_file() and _is_own(path.parent, scheme, folder):
            found += sorted(path.parent.rglob("*.py"))
        place = PurePosixPath(file).parent
        files |= {(place / file.relative_to(path.parent)).as_posix(): file for file in found}
    return files


def starter_files(scheme: Scheme, folder: Path) -> dict[str, Path]:
    """Lists the modules of a project's starter, if it has a folder to itself."""
    if not scheme.starter or not project_files(scheme):
        return {}
    top = (folder / counterpart(scheme.starter, scheme, "any.py")).parent
    staff = [scheme.reference, *(mistake.file for mistake in scheme.misconceptions)]
    staff = [name for name in staff if name != scheme.starter]
    if not _is_own(top, replace(scheme, starter=None, provide=tuple(staff)), folder):
        return {}
    return _modules_in(top)


def _modules_in(top: Path) -> dict[str, Path]:
    """Lists the Python files under a folder, by their paths from there, but for hidden ones."""
    names = (path.relative_to(top) for path in sorted(top.rglob("*.py")))
    return {n.as_posix(): top / n for n in names if not any(p.startswith(".") for p in n.parts)}


def _is_own(candidate: Path, scheme: Scheme, folder: Path) -> bool:
    """Tells whether a folder holds neither the scheme, nor tests, nor what students are given."""
    named = [scheme.support, scheme.starter, *scheme.provide]
    for check in scheme.checks:
        named += check.test_paths
    # `grader init` copies tests beside the scheme, and leaves the originals with the reference.
    tests = [name.partition("::")[0] for check in scheme.suites for name in check.test_paths]
    if any((candidate / name).is_file() for name in tests):
        return False
    others = [folder, *(folder / name.partition("::")[0] for name in named if name)]
    return not any(other.resolve().is_relative_to(candidate.resolve()) for other in others)
