"""From a student's files to the modules that a worker will load."""

import platform
import re
import sys
from pathlib import PurePosixPath

from grader.errors import GraderError
from grader.languages.base import Assignment, NothingToMark, Submission
from grader.languages.python.finding import find_main, is_code, read_source, stem_of
from grader.languages.python.module import Module, compile_module
from grader.languages.python.patience import within_patience
from grader.languages.python.program import PythonProgram
from grader.languages.python.syntax import Unparsable
from grader.results.model import Place, Repair
from grader.sandbox.sandbox import Sandbox


class Python:
    name = "Python"

    def describe(self) -> str:
        return f"{platform.python_version()} ({sys.executable})"

    def claim(self, submission: Submission, assignment: Assignment) -> int:
        """3 for the very file asked for, 2 for any Python, and 1 as the default language."""
        names = {PurePosixPath(path).name for path in submission.files}
        return 3 if assignment.scheme.file in names else 1 + any(map(is_code, names))

    @within_patience()
    def prepare(
        self, submission: Submission, assignment: Assignment, sandbox: Sandbox
    ) -> PythonProgram:
        path = PurePosixPath(find_main(submission.files, assignment))
        beside = {
            str(other.relative_to(path.parent)): data
            for name, data in submission.files.items()
            if (other := PurePosixPath(name)).is_relative_to(path.parent)
        }
        wanted = assignment.scheme.file
        # The course's files replace a student's copies, which may have been edited.
        provided = {name: data for name, data in assignment.provided.items() if name != path.name}
        files = beside | provided
        reader = _Reader(files, assignment)
        if path.name != wanted:
            reader.repairs.append(Repair("file", f"{path.name} was marked in place of {wanted}."))
        main = wanted.removesuffix(".py")
        try:
            reader.read(main, path.name)
        except Unparsable as error:
            raise NothingToMark(f"{path.name} cannot be marked: {error}.") from None
        reader.read_imports(path.name)
        data = {name: content for name, content in files.items() if not is_code(name)}
        return PythonProgram(
            reader.modules, main, set(provided), data, reader.repairs, assignment, sandbox
        )


class _Reader:
    def __init__(self, files: dict[str, bytes], assignment: Assignment) -> None:
        self.files, self.assignment = files, assignment
        self.modules: dict[str, Module] = {}
        self.repairs: list[Repair] = []

    def read(self, name: str, file: str) -> None:
        source = read_source(file, self.files[file])
        module = self.modules[name] = compile_module(file, source.text, self.assignment.functions)
        if source.encoding:
            message = f"{file} is not saved as UTF-8, so it was read as {source.encoding}."
            self.repairs.append(Repair("encoding", message))
        for broken in module.broken:
            part = f"`{broken.name}`" if broken.name else "That statement"
            message = (
                f"Line {broken.line} of {file} has a syntax error ({broken.message}). "
                f"{part} was left out, so that the rest could be marked."
            )
            self.repairs.append(Repair("syntax", message, Place(file, broken.line)))

    def read_imports(self, main_file: str) -> None:
        """Only files that some module mentions are read: an unused draft is not our business."""
        others = sorted(
            (file for file in self.files if is_code(file) and file != main_file),
            key=lambda file: (not file.endswith(f"{stem_of(file)}.py"), file),
        )
        count = 0
        while others and count < len(self.modules):
            count = len(self.modules)
            lines = [line for module in self.modules.values() for line in module.text.split("\n")]
            words = set(re.findall(r"\w+", " ".join(line for line in lines if "import" in line)))
            for file in others:
                parts = [*PurePosixPath(file).parent.parts, stem_of(file)]
                parts = parts[:-1] if parts[-1] == "__init__" else parts
                if parts and parts[-1] in words and ".".join(parts) not in self.modules:
                    self._read_helper(".".join(parts), file)

    def _read_helper(self, name: str, file: str) -> None:
        try:
            self.read(name, file)
        except Unparsable as error:
            if file in self.assignment.provided:
                raise GraderError(f"The course's file {file} cannot be read: {error}.") from None
            self.modules[name] = compile_module(file, "", frozenset())
            self.repairs.append(Repair("syntax", f"{file} was left out: {error}."))
        if not file.endswith(f"{stem_of(file)}.py"):
            self.repairs.append(Repair("file", f"{file} was imported as `{name}`."))
