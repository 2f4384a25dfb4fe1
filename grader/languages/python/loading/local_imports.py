"""Which of staff's own files one of their modules imports, read without running it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from posixpath import dirname, join, normpath

from grader.languages.python.notebooks.script import python_in


def with_local_imports(path: Path) -> list[Path]:
    """Lists the file, and every module beside it that it imports, directly or not."""
    found = [path]
    for file in found:
        for name in _imported_by(file.read_bytes()):
            top = path.parent / name.partition(".")[0]
            modules = [top.with_suffix(".py"), *sorted(top.glob("**/*.py"))]
            found += [module for module in modules if module.is_file() and module not in found]
    return found


def importable_files(importer: str, source: bytes, home: str) -> Iterator[str]:
    """Yields each path in a submission from which a module's imports might be loaded."""
    for node in _imports_in(source):
        roots = ["", home, dirname(importer)]
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        else:
            modules = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            if node.level:
                roots = [join(dirname(importer), *[".."] * (node.level - 1))]
        for root in roots:
            for parts in (module.split(".") for module in modules):
                for length in range(1, len(parts) + 1):
                    stem = normpath(join(root, *parts[:length]))
                    if not stem.startswith(".."):
                        yield from (f"{stem}.py", f"{stem}/__init__.py")


def _imported_by(source: bytes) -> Iterator[str]:
    for node in _imports_in(source):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif node.module:
            yield node.module


@lru_cache(maxsize=64)  # One command asks about each file several times.
def _imports_in(source: bytes) -> list[ast.Import | ast.ImportFrom]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        nodes = ast.walk(ast.parse(python_in(source)))
        return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    return []
