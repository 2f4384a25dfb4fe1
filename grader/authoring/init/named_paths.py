"""The paths that a model answer names, whole or in parts, and those that it opens."""

import ast
from posixpath import join

from grader.authoring.init.source import literal
from grader.scheme.runs import is_plain_path

_WRITES = frozenset("to_csv to_excel to_json to_parquet savefig savetxt".split())
_MAX_DEPTH = 10


def named_paths(tree: ast.Module) -> set[str]:
    """Lists every text that could be a path, such as `Path("data") / "trips.csv"`."""
    variables = _variables(tree)
    return {path for node in ast.walk(tree) if (path := _path(node, variables))}


def opened_files(tree: ast.Module, for_writing: bool) -> list[str]:
    """Lists the files that the code opens by a name in its source, to write or else to read."""
    variables, found = _variables(tree), []
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id="open"), args=[path, *rest], keywords=keywords):
                writes = _opens_to_write(rest, keywords)
            case ast.Call(func=ast.Attribute(path, "open"), args=rest, keywords=keywords):
                writes = _opens_to_write(rest, keywords)
            case ast.Call(func=ast.Attribute(path, "write_text" | "write_bytes")):
                writes = True
            case ast.Call(func=ast.Attribute(attr=method), args=[path, *_]) if method in _WRITES:
                writes = True
            case ast.Call(func=ast.Attribute(attr="read_csv"), args=[path, *_]):
                writes = False
            case _:
                continue
        name = _path(path, variables)
        if writes == for_writing and name and is_plain_path(name):
            found.append(name)
    return found


def _opens_to_write(after_path: list[ast.expr], keywords: list[ast.keyword]) -> bool:
    modes = [*after_path[:1], *(keyword.value for keyword in keywords if keyword.arg == "mode")]
    return any(set(str(literal(mode))) <= set("wxbt+") for mode in modes)


def _variables(tree: ast.Module) -> dict[str, ast.expr]:
    return {
        target.id: node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }


def _path(node: ast.AST, variables: dict[str, ast.expr], depth: int = 0) -> str | None:
    """Works out a path from the model answer's own folder, or returns None if it cannot."""
    parts: list[ast.expr]
    match node:
        case ast.Constant(str(text)):
            return text.removeprefix("./")
        case ast.Name(id=name) if name in variables:
            parts = [variables[name]]
        case ast.BinOp(left, ast.Div(), right):
            parts = [left, right]
        case ast.Call(func=func, args=args) if ast.unparse(func).endswith(("Path", "path.join")):
            parts = args
        case ast.Attribute(inner, "parent") | ast.Call(ast.Attribute(attr="dirname"), [inner]):
            return "" if "__file__" in ast.unparse(inner) else None
        case _:
            return None
    path = ""
    for part in parts:
        if depth > _MAX_DEPTH or (piece := _path(part, variables, depth + 1)) is None:
            return None
        path = join(path, piece)
    return path
