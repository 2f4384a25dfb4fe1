"""Which of the student's own definitions a function depends on."""

from collections.abc import Iterable, Iterator, Sequence

from grader.languages.graph import reachable
from grader.languages.scala.outline import (
    FUNCTION,
    OBJECTS,
    Member,
    Outline,
    code_in,
    defined_by,
    members_of,
    modifiers_of,
)
from grader.languages.scala.uses import Path, Use, imported, uses_in


def is_library(use: Use, own: list[Member], name: str) -> bool:
    """Tells whether a use is of the library's `name`, and not of the student's own."""
    if use.kind == "type":
        return False
    paths = [use.path]
    if own:
        last = max((i for i, part in enumerate(use.path) if part in own[0].names), default=0)
        paths = [use.path[last + 1 :]]
    elif use.kind == "local":
        paths = [use.path[1:]]
    elif use.kind != "member":
        for full, by_wildcard in imported(use.path, use.imports):
            if not by_wildcard or name.endswith(f".{use.path[0]}"):
                paths.append(full)
    return any(f".{name}." in f".{'.'.join(path)}." for path in paths)


def _could_take(member: Member, use: Use) -> bool:
    """Tells overloads apart by how many arguments a call gives."""
    call = use.node.parent
    arguments = call.child_by_field_name("arguments") if call else None
    group = member.node.child_by_field_name("parameters")
    if not (arguments and group and member.node.type == FUNCTION and member.names & {use.path[-1]}):
        return True
    given, own = len(code_in(arguments)), code_in(group)
    if group.type != "parameters" or arguments.type != "arguments":
        return True
    if any(
        kind.type == "repeated_parameter_type" for parameter in own for kind in parameter.children
    ):
        return given >= len(own) - 1
    return (
        sum(not parameter.child_by_field_name("default_value") for parameter in own)
        <= given
        <= len(own)
    )


class CallGraph:
    def __init__(self, outlines: Sequence[Outline]) -> None:
        """`outlines` are the files that are compiled together."""
        self._packages = {part for o in outlines for m in o.members for part in m.package}
        self._by_path: dict[Path, list[Member]] = {}
        self._within: dict[Path, list[Member]] = {}
        self._extensions: dict[str, list[Member]] = {}
        self._uses: dict[Member, list[tuple[Use, list[Member]]]] = {}
        for member in (member for outline in outlines for member in outline.members):
            self._within.setdefault(member.owners, []).append(member)
            for name in member.names:
                self._by_path.setdefault((*member.owners, name), []).append(member)
            node = member.node
            if node.type == "extension_definition" or "implicit" in modifiers_of(node):
                for name in set[str]().union(*map(defined_by, members_of(node))):
                    self._extensions.setdefault(name, []).append(member)

    def uses(self, member: Member) -> list[tuple[Use, list[Member]]]:
        """Lists each use, with the student's definitions that it refers to."""
        if member not in self._uses:
            # An object's members are reached one by one.
            found = () if member.node.type in OBJECTS else uses_in(member.node, member.imports)
            self._uses[member] = [(use, self._resolve(use, member)) for use in found]
        return self._uses[member]

    def reached(self, roots: Iterable[Member]) -> list[Member]:
        """Lists the roots, then all that they run."""
        return reachable(roots, self._runs)

    def _runs(self, member: Member) -> Iterator[Member]:
        for use, own in self.uses(member):
            if use.kind != "type":  # To name a type is not to run it.
                yield from own
                for name in use.path if use.kind == "member" else use.path[1:]:
                    yield from self._extensions.get(name, ())

    def _resolve(self, use: Use, user: Member) -> list[Member]:
        if use.kind in ("member", "local"):
            return []
        path = use.path[1:] if use.path[0] == "this" else use.path
        readings = self._readings(path, use, user) if path else []
        for prefix, rest in readings:
            found = self._by_path.get((*prefix, rest[0]), [])
            if found := [member for member in found if member.outline is user.outline] or found:
                found = self._selected(found, (*prefix, rest[0]), rest[1:], use.kind == "value")
                return [member for member in found if _could_take(member, use)] or found
        return []

    def _readings(self, path: Path, use: Use, user: Member) -> Iterator[tuple[Path, Path]]:
        """Finds where the first name of the path may be defined, and the path from there."""
        around = [user.owners[:depth] for depth in reversed(range(len(user.owners) + 1))]
        yield from ((owners, path) for owners in around if owners)
        for full, _ in imported(path, use.imports):
            split = len(full) - len(path)
            source = self._without_package(full[:split])
            yield from (((*owners, *source), full[split:]) for owners in around)
        yield (), path
        yield (), self._without_package(path) or path

    def _without_package(self, path: Path) -> Path:
        while path and path[0] in self._packages:
            path = path[1:]
        return path

    def _selected(self, found: list[Member], path: Path, rest: Path, called: bool) -> list[Member]:
        """Follows `Helpers.Inner.f` down through the objects."""
        while rest and (inner := self._by_path.get((*path, rest[0]))):
            found, path, rest = inner, (*path, rest[0]), rest[1:]
        if rest or not called:
            return found
        # An object is called, or else it is handed on whole.
        return [*found, *self._by_path.get((*path, "apply"), self._within.get(path, []))]

    def foreign_names(self, outline: Outline) -> set[str]:
        """Finds the names that the file uses and that are not defined here."""
        parents = {
            name
            for definition in outline.members
            if definition.node.type in OBJECTS
            for name in definition.parents
        }
        return parents | {
            name
            for member in outline.members
            for use, own in self.uses(member)
            if not own and use.kind not in ("member", "local")
            for path in (use.path, *(full for full, _ in imported(use.path, use.imports)))
            for name in _unqualified(path)
        }


def _unqualified(path: Path) -> Path:
    """Lists the head, and whatever could be an object or class that follows a package's name."""
    return (path[0], *(name for name in path[1:] if name[:1].isupper()))
