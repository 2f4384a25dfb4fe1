"""What can be read from Java without a compiler: its classes' names, and the names that it uses."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath
from posixpath import dirname
from typing import TYPE_CHECKING

from grader.core.values.decoding import decode_text
from grader.languages.braces import without_prose
from grader.languages.graph import reachable
from grader.languages.reader import Reader

if TYPE_CHECKING:
    from grader.languages.answer import Answer, Task

_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)\s*;")
_TYPE = re.compile(r"(?<![.\w])(?:class|interface|enum|record(?=\s+\w+\s*[(<]))\s+(\w+)|[{}]")
_MAIN = re.compile(r"\bvoid\s+main\s*\(")


class JavaReader(Reader):
    def with_local_imports(self, path: Path) -> list[Path]:
        paths = {file.name: file for file in (path, *path.parent.glob("*.java")) if file.is_file()}
        sources = {name: decode_text(file.read_bytes()) for name, file in paths.items()}
        # A file that declares the same class is another version of this one, such as the starter.
        own = set(top_level_types(sources.get(path.name, "")))
        others = {n: text for n, text in sources.items() if own.isdisjoint(top_level_types(text))}
        used = used_by([path.name], {**others, path.name: sources.get(path.name, "")})
        return [path.parent / name for name in used]

    def answer(self, name: str, code: str, task: "Task") -> "Answer":
        from grader.languages.java.answer import JavaAnswer

        return JavaAnswer(name, code, task, "java")


def used_by(roots: Iterable[str], sources: Mapping[str, str]) -> list[str]:
    """Lists some files, and then the others whose classes they name, directly or not."""
    roots = list(roots)
    files: dict[str, list[str]] = {}
    for file, source in sources.items():
        for name in top_level_types(source) or [PurePosixPath(file).stem]:
            files.setdefault(name, []).append(file)

    def neighbours(file: str) -> list[str]:
        # A class is looked for in the file that names it, and then in one of its own name.
        names = names_in(sources[file]) & files.keys() - set(top_level_types(sources[file]))
        found = []
        for name in names:
            visible = [other for other in files[name] if can_see(sources[file], sources[other])]
            found += _likeliest(name, visible, roots, sources)
        return found

    return [*roots, *sorted(set(reachable(roots, neighbours)) - set(roots))]


def _likeliest(
    name: str, files: list[str], roots: list[str], sources: Mapping[str, str]
) -> list[str]:
    """Picks among the files that declare a class. A copy in a deeper folder is a backup."""
    named = [file for file in files if PurePosixPath(file).stem == name]
    files = [file for file in files if file in roots] or named or files

    def is_backup(file: str) -> bool:
        copies = (copy for copy in files if package_of(sources[copy]) == package_of(sources[file]))
        return any(copy.count("/") < file.count("/") for copy in copies)

    return [file for file in files if not is_backup(file)]


def can_see(user: str, source: str) -> bool:
    """Tells whether one source is in the package of another, or names that package."""
    package = package_of(source)
    return package == package_of(user) or set(package.split(".")) <= names_in(user)


def other_packages(main: str, code: Mapping[str, bytes]) -> dict[str, str]:
    """Lists the source tree of a file that is in its package's folder, by paths from the root."""
    package_folder = package_of(decode_text(code[main])).replace(".", "/")
    if not package_folder or not f"/{dirname(main)}".endswith(f"/{package_folder}"):
        return {}
    root = dirname(main).removesuffix(package_folder)
    return {path: path.removeprefix(root) for path in code if path.startswith(root)}


@lru_cache(maxsize=256)
def names_in(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", without_prose(source)))


@lru_cache(maxsize=256)
def top_level_types(source: str) -> tuple[str, ...]:
    names, depth = [], 0
    for found in _TYPE.finditer(without_prose(source)):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if found[1] and not depth:
            names.append(found[1])
    return tuple(names)


@lru_cache(maxsize=256)
def package_of(source: str) -> str:
    found = _PACKAGE.search(without_prose(source))
    return found[1] if found else ""


def qualified(name: str, source: str) -> str:
    """Returns the full name of a class that the source declares."""
    return ".".join(filter(None, [package_of(source), name]))


def is_entry_point(source: str) -> bool:
    return bool(_MAIN.search(without_prose(source)))
