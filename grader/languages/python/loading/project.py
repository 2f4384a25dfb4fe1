"""A submission as real files, laid out so that the work is at the scheme's `file`.

Other checks give a worker compiled modules. A suite's tests import from the disk, as at home.
"""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from posixpath import basename, dirname, join

from msgspec import Struct

from grader.languages.python.loading.imports import Layout, is_inside, is_library, relative
from grader.sandbox.file_names import is_storable, place_on_disk
from grader.scheme.hand_in import NEVER_LOADED, TEST_FILE, is_handed_in
from grader.scheme.model import Scheme

_DECLARATION = re.compile(r"^([ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


class Project(Struct):
    file: str
    """Where the file that is marked lies."""
    files: dict[str, bytes] = {}
    modules: dict[str, str] = {}
    """For the path of each module that the marked file leads to, its name in the layout."""
    tests: dict[str, bytes] = {}
    """The student's test files that are left out, as they are unless `hand_in` lists them."""


def project_of(layout: Layout, scheme: Scheme) -> Project:
    file = PurePosixPath(scheme.file).with_suffix(".py").as_posix()
    main = layout.origins[layout.main]
    if basename(main) == "__init__.py" and basename(file) != "__init__.py":
        file = f"{file.removesuffix('.py')}/__init__.py"
    place, top = dirname(file), dirname(main)
    while place and basename(place) == basename(top):
        place, top = dirname(place), dirname(top)
    project = Project(file)
    for name, data in layout.handed_in.items():
        if is_inside(name, top) and name != main:
            path = join(place, relative(name, top))
            if _is_harmless(path, file, scheme):
                project.files[path] = data
            elif TEST_FILE.fullmatch(basename(path)):
                project.tests[path] = data
    for name, module in layout.modules.items():
        if module.file not in layout.provided and basename(module.file) != "conftest.py":
            origin = layout.origins[name]
            natural = join(place, relative(origin, top)) if is_inside(origin, top) else ""
            path = file if name == layout.main else _path_of(name, origin, natural, file)
            project.files[path], project.modules[path] = as_source(module.text), name
    project.files = without_clashes(project.files, project.modules)
    return project


def _path_of(name: str, origin: str, natural: str, file: str) -> str:
    """Leaves a module where it was if `import` finds it there, or else puts it beside the work."""
    is_package = basename(origin) == "__init__.py"
    path = name.replace(".", "/") + ("/__init__.py" if is_package else ".py")
    home = dirname(file.removesuffix("/__init__.py"))
    is_found = natural in (path, join(home, path))
    in_a_package = "." in name and basename(natural) == basename(path)
    if is_found or in_a_package:
        return natural
    return path if path.startswith(f"{home}/") else join(home, path)


def _is_harmless(path: str, file: str, scheme: Scheme) -> bool:
    """Returns True if a file that the work does not import can lie beside it with no effect."""
    name = basename(path)
    if NEVER_LOADED.fullmatch(name) or path == "__init__.py":
        return False
    if TEST_FILE.fullmatch(name):
        return is_handed_in(path, scheme)
    if name.endswith(".py"):
        tops = {path.partition("/")[0], relative(path, dirname(file)).partition("/")[0]}
        ours = {file.partition("/")[0]}
        return not any(is_library(top.removesuffix(".py")) for top in tops - ours)
    return True


def without_clashes(files: Mapping[str, bytes], winners: Mapping[str, object]) -> dict[str, bytes]:
    """Leaves out the files that would stand in the way of `winners`, on disk or in an import."""
    folders = {parent.as_posix() for name in winners for parent in PurePosixPath(name).parents}
    taken = folders | {f"{folder}.py" for folder in folders if f"{folder}/__init__.py" in winners}
    below = tuple({f"{stem}/" for name in winners for stem in (name, name.removesuffix(".py"))})
    taken = {place_on_disk(name) for name in (*taken, *winners)}

    def clashes(name: str) -> bool:
        is_in_the_way = name.startswith(below) and _blocks(name, winners)
        return is_in_the_way or place_on_disk(name) in taken or not is_storable(name)

    return {name: data for name, data in files.items() if name in winners or not clashes(name)}


def _blocks(name: str, winners: Mapping[str, object]) -> bool:
    """Returns True if a file lies under a winner's path, or makes a package of a winner's name."""
    parents = (parent.as_posix() for parent in PurePosixPath(name).parents)
    makes_package = basename(name) == "__init__.py" and f"{dirname(name)}.py" in winners
    return makes_package or any(parent in winners for parent in parents)


def as_source(text: str) -> bytes:
    """Encodes a module so that Python reads the same text, whatever encoding it declares."""
    lines = text.split("\n")
    lines[:2] = [_DECLARATION.sub(r"\1utf-8", line) for line in lines[:2]]
    return "\n".join(lines).encode(errors="replace")
