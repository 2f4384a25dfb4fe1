"""From a student's files to the modules that a worker will load."""

import platform
import re
import sys
from pathlib import PurePosixPath
from posixpath import basename

from grader.errors import GraderError
from grader.languages.base import Assignment, Submission
from grader.languages.python.discovery import find_main, is_code, python_work, read_source, stem_of
from grader.languages.python.module import Module, compile_module, import_words
from grader.languages.python.program import PythonProgram
from grader.languages.python.repeat import how_to_repeat
from grader.languages.python.syntax import Unparsable
from grader.languages.sources import encoding_repair
from grader.languages.timeout import analysis_timeout
from grader.results.model import Failure, Place, Repair
from grader.sandbox.sandbox import Sandbox
from grader.scheme.section import Section


class Python:
    name = "Python"
    key = lexer = "python"
    suffixes: tuple[str, ...] = (".py", ".ipynb")
    options: type[Section] | None = None
    libraries: tuple[str, ...] = ()

    def version(self) -> str:
        return platform.python_version()

    def is_code(self, path: str) -> bool:
        return is_code(path)

    def has_work(self, submission: Submission, assignment: Assignment) -> bool:
        return any(map(is_code, submission.files))

    def work(self, submission: Submission, assignment: Assignment) -> list[set[str]]:
        return python_work(submission.files, assignment)

    def how_to_repeat(self, failure: Failure, path: str) -> str:
        return how_to_repeat(failure, path)

    @analysis_timeout()
    def prepare(
        self, submission: Submission, assignment: Assignment, sandbox: Sandbox
    ) -> PythonProgram:
        path = find_main(submission.files, assignment)
        file = basename(path)
        folder = path.removesuffix(file)
        beside = {
            name.removeprefix(folder): data
            for name, data in submission.files.items()
            if name.startswith(folder)
        }
        wanted = assignment.scheme.file
        # The course's files replace a student's copies, which may have been edited.
        provided = {name: data for name, data in assignment.provided.items() if name != file}
        files = beside | provided
        reader = _Reader(files, assignment)
        if file != wanted:
            problem = f"{file} was marked in place of {wanted}"
            reader.repairs.append(Repair("file", f"{problem}.", problem=problem))
        main = wanted.removesuffix(".py")
        reader.read(main, file)
        reader.read_imports(file)
        data = {name: content for name, content in files.items() if not is_code(name)}
        return PythonProgram(
            reader.modules, main, set(provided), data, reader.repairs, assignment, sandbox
        )


def _mentioned(module: Module) -> set[str]:
    by_string = re.findall(r"(?:import_module|__import__)\(.([\w.]+)", module.text)
    return import_words(module.tree).union(*(name.split(".") for name in by_string))


class _Reader:
    def __init__(self, files: dict[str, bytes], assignment: Assignment) -> None:
        self.files, self.assignment = files, assignment
        self.modules: dict[str, Module] = {}
        self.repairs: list[Repair] = []

    def read(self, name: str, file: str) -> None:
        try:
            source = read_source(file, self.files[file])
            module = compile_module(file, source.text, self.assignment.functions)
        except Unparsable as error:
            raise GraderError(f"{file} cannot be read as Python: {error}.") from None
        self.modules[name] = module
        if source.encoding:
            self.repairs.append(encoding_repair(file, source.encoding))
        for broken in module.broken:
            part = f"`{broken.name}`" if broken.name else "That statement"
            problem = f"Line {broken.line} of {file} has a syntax error ({broken.message})"
            message = f"{problem}. {part} was left out, so that the rest could be marked."
            self.repairs.append(Repair("syntax", message, Place(file, broken.line), problem))

    def read_imports(self, main_file: str) -> None:
        """Reads the files that some module mentions. An unused draft is not our business."""
        others = sorted(
            (file for file in self.files if is_code(file) and file != main_file),
            key=lambda file: (not file.endswith(f"{stem_of(file)}.py"), file.count("/"), file),
        )
        count = 0
        while others and count < len(self.modules):
            count = len(self.modules)
            words = set().union(*map(_mentioned, self.modules.values()))
            for file in others:
                parts = [*PurePosixPath(file).parent.parts, stem_of(file)]
                parts = parts[:-1] if parts[-1] == "__init__" else parts
                if not parts or parts[-1] not in words:
                    continue
                # Under its bare name too, for `sys.path.append("lib")`.
                on_path = len(parts) > 1 and parts[-2] not in words
                if on_path and parts[-1] not in sys.stdlib_module_names:
                    parts = parts[-1:]
                if ".".join(parts) not in self.modules:
                    self._read_helper(".".join(parts), file)

    def _read_helper(self, name: str, file: str) -> None:
        self.read(name, file)
        if not file.endswith(f"{stem_of(file)}.py"):
            problem = f"{file} was imported as `{name}`"
            self.repairs.append(Repair("file", f"{problem}.", problem=problem))
