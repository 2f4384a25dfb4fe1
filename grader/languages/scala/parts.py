"""Compiles each file on its own, so that one which does not compile costs only what is in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.languages.protocol.worker import Raised
from grader.languages.scala.call_graph import CallGraph
from grader.languages.scala.compiler import Compiled
from grader.languages.scala.outline import Outline, as_written
from grader.languages.scala.rewrite import Rewritten, as_it_is
from grader.languages.timeout import analysis_timeout

Compile = Callable[[Mapping[str, str]], Compiled]
Rewrite = Callable[[Outline], Rewritten]
_MAX_ERRORS = 3


@dataclass(frozen=True)
class Part:
    files: Sequence[Rewritten]
    """The file itself, then any others that it needs."""
    compiled: Compiled

    @property
    def outlines(self) -> list[Outline]:
        return [file.outline for file in self.files]

    @property
    def names(self) -> dict[str, str]:
        """Returns the student's name for each file that was compiled."""
        return {f"{file.wrapper}.scala": file.outline.file for file in self.files}

    @cached_property
    def graph(self) -> CallGraph:
        return CallGraph(self.outlines)

    def failure(self) -> Raised:
        """Returns the compiler's first messages, at the student's own lines."""
        by_name = dict(zip(self.names, self.outlines, strict=True))
        own = next(iter(by_name))
        messages, frames = [], []
        errors = sorted(self.compiled.errors, key=lambda error: error[0] != own)
        for name, line, message in errors[:_MAX_ERRORS]:
            outline = by_name.get(name, self.outlines[0])
            for file in self.files:
                message = message.replace(f"{file.wrapper}.", "").replace(file.wrapper, "script")
            where = outline.file
            if name in by_name:
                line = max(1, min(line - 1, outline.text.rstrip().count("\n") + 1))
                where += f":{line}"
                frames.append((outline.file, line, ""))
            messages.append(f"{where}: {as_written(message).strip()}")
        return Raised(["CompileError", "SyntaxError"], "\n".join(messages), frames[:1])


def build(outline: Outline, others: Sequence[Outline], rewrite: Rewrite, compile: Compile) -> Part:
    """Compiles a file. `others` are those that it may take names from, the likeliest first."""
    part = _part({outline: {}}, rewrite, compile)
    borrowing: dict[Outline, dict[str, Outline]] = {outline: {}}
    if part.compiled.errors:
        borrowing = _borrowing(outline, others)
    if len(borrowing) > 1:
        part = _part(borrowing, rewrite, compile)
    if part.compiled.errors and outline.root.has_error:
        # What the parser could not read, it may have rewritten wrongly.
        part = _part(borrowing, as_it_is, compile)
    return part


@analysis_timeout()
def _borrowing(first: Outline, others: Sequence[Outline]) -> dict[Outline, dict[str, Outline]]:
    """Finds, for each file that is needed, the names that it takes from another."""
    offered: dict[str, Outline] = {}
    for outline in first, *others:
        for member in outline.members:
            if member.owners:
                continue
            for name in member.names:
                offered.setdefault(name, outline)
    needed, borrowing = [first], {}
    for outline in needed:
        foreign = sorted(CallGraph([outline]).foreign_names(outline) & offered.keys())
        taken = {name: offered[name] for name in foreign if offered[name] is not outline}
        borrowing[outline] = taken
        needed += [source for source in dict.fromkeys(taken.values()) if source not in needed]
    return borrowing


def _part(
    borrowing: Mapping[Outline, Mapping[str, Outline]], rewrite: Rewrite, compile: Compile
) -> Part:
    files = {outline: rewrite(outline) for outline in borrowing}
    sources = {}
    for outline, taken in borrowing.items():
        imports = [
            ".".join([*source.package, files[source].wrapper, f"`{name}`"])
            for name, source in taken.items()
            if source.is_script
        ]
        sources[f"{files[outline].wrapper}.scala"] = files[outline].source(imports)
    return Part(list(files.values()), compile(sources))
