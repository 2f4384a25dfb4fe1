"""From a student's files to the modules that a worker will load."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname, join
from types import ModuleType
from typing import TYPE_CHECKING

from grader.core.errors import GraderError
from grader.core.notebook_file import SUFFIX, is_notebook
from grader.core.results.model import Failure, Repair
from grader.core.values.decoding import Source
from grader.languages.api import Assignment, Build, Language, Submission
from grader.languages.protocol.worker import Worker
from grader.languages.provided_copies import replaced_copies
from grader.languages.python.analysis.identity import identity_checks
from grader.languages.python.build import ENTRY, PythonBuild
from grader.languages.python.loading.discovery import (
    choose_main,
    find_main,
    is_code,
    is_named,
    plain_stem,
    python_work,
    read_notebook,
    read_source,
    stem_of,
)
from grader.languages.python.loading.imports import Importer, Layout, may_start_python, relative
from grader.languages.python.loading.module import Module, compile_module
from grader.languages.python.loading.project import as_source
from grader.languages.python.loading.syntax import Unparsable
from grader.languages.python.notebooks.script import Script
from grader.languages.python.options import PythonOptions, options_of
from grader.languages.python.reader import PythonReader
from grader.languages.python.repeat import how_to_repeat
from grader.languages.python.rules.known_names import KnownNames
from grader.languages.reader import Reader
from grader.languages.sources import encoding_repair, is_untouched
from grader.languages.timeout import analysis_timeout
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import NAMED_RULES
from grader.scheme.project import home_of, project_files
from grader.scheme.staff_code import load_module

if TYPE_CHECKING:
    from grader.languages.python.bundling.pruner import Pruner


class Python(Language):
    name = "Python"
    worker_entry = ENTRY
    suffixes = (".py", ".ipynb")
    section = "python"
    options = PythonOptions

    @property
    def build_type(self) -> type[Build]:
        return PythonBuild

    @property
    def reader(self) -> Reader:
        return PythonReader(self.key)

    def version(self) -> str:
        return platform.python_version()

    def is_code(self, path: str) -> bool:
        return is_code(path)

    def work(self, submission: Submission, assignment: Assignment) -> list[set[str]]:
        return python_work(submission.files, assignment)

    def how_to_repeat(self, failure: Failure, path: str) -> str:
        return how_to_repeat(failure, path)

    def knows_rule(self, rule: str, reference: Build, assignment: Assignment) -> bool:
        return rule in _known_names(reference, assignment)

    def closest_rule(self, rule: str, reference: Build, assignment: Assignment) -> str | None:
        return _known_names(reference, assignment).closest_to(rule, NAMED_RULES)

    @analysis_timeout()
    def build(
        self, submission: Submission, assignment: Assignment, sandbox: Sandbox
    ) -> PythonBuild:
        choice = choose_main(submission.files, assignment)
        compiler = _Compiler(submission.files, choice.path, assignment)
        layout = compiler.layout()
        flags = choice.flags
        main = layout.modules[layout.main]
        if is_untouched(main.text, assignment) or not (main.tree.body or main.broken):
            state = "is the starter, unchanged" if main.tree.body else "has no code in it"
            flags.append(f"{main.file} {state}.")
        return PythonBuild(layout, compiler.repairs, flags, assignment, sandbox)

    # Work in Python is one file and what it imports, so `check` can pick it out of any folder.

    stem_of, plain_stem = staticmethod(stem_of), staticmethod(plain_stem)
    find_main = staticmethod(find_main)

    # Staff's tests and hooks are Python, whatever the assignment's language.

    identity_checks = staticmethod(identity_checks)

    def pruner(self, folder: Path) -> "Pruner":
        from grader.languages.python.bundling.pruner import Pruner

        return Pruner(folder)

    def import_reference(
        self, path: Path, provided: Mapping[str, bytes], folders: Sequence[Path]
    ) -> ModuleType:
        """Runs the reference in this process, where it may import from the `folders`."""
        if is_notebook(path.read_bytes()):
            from grader.languages.python.notebooks.reference import load_notebook

            return load_notebook(path, provided, *folders)
        return load_module(path, *folders)

    def start_empty_worker(self, sandbox: Sandbox) -> Worker:
        return Worker(sandbox.start(Launch(ENTRY), ResolvedLimits()))


def _known_names(reference: Build, assignment: Assignment) -> KnownNames:
    provided = {
        name: data.decode(errors="replace")
        for name, data in assignment.provided.items()
        if name.endswith(".py")
    }
    return KnownNames({**provided, **reference.sources})


class _Compiler:
    """Reads and compiles the file to mark and all that it imports."""

    def __init__(self, files: Mapping[str, bytes], main_file: str, assignment: Assignment) -> None:
        self._main_file, self._assignment = main_file, assignment
        self._home = home_of(main_file)
        # The course's files replace a student's copies, which may have been edited.
        self._provided = {join(self._home, name): v for name, v in assignment.provided.items()}
        self._provided.pop(main_file, None)
        copies = replaced_copies(files, assignment)
        copies.pop(main_file, None)
        files = {**files, **copies}
        self._provided = {name: copies[name] for name in filter(is_code, copies)} | self._provided
        # Where a script is asked for, a cell that writes one is taken to be the work.
        self._runs_written = not assignment.scheme.file.endswith(SUFFIX)
        self._notebook = self._main_notebook(files[main_file])
        written = self._notebook.written if self._notebook else {}
        self._written = {join(self._home, path): script for path, script in written.items()}
        for file in main_file, *self._provided:
            self._written.pop(file, None)
        made = {file: script.text.encode() for file, script in self._written.items()}
        self._handed_in, self._files = files, {**files, **made, **self._provided}
        self._read: dict[str, tuple[Source, Module]] = {}
        self.repairs: list[Repair] = []

    def _main_notebook(self, data: bytes) -> Script | None:
        with suppress(Unparsable):  # It is read again, and reported, when it is compiled.
            return read_notebook(self._main_file, data, self._runs_written)
        return None

    def layout(self) -> Layout:
        wanted = self._assignment.scheme.file_name
        name = wanted.removesuffix(".py").removesuffix(SUFFIX)
        if self._notebook and wanted.endswith(SUFFIX):
            name = "__main__"  # As in Jupyter.
        package = self._assignment.scheme.file.rpartition("/")[0].rpartition("/")[2]
        importer = Importer(self._files, self._main_file, self._module_in, package)
        also = [module for module in self._assignment.modules if self._is_provided(module)]
        layout = Layout(importer.follow(self._main_file, name, also), preload=importer.in_functions)
        root = self._root(importer.root())
        layout.namespaces = {n: relative(f"{f}/", root) for n, f in importer.namespaces.items()}
        layout.files, layout.folders = importer.files_under(root)
        layout.provided = {relative(file, root) for file in self._provided}
        layout.handed_in, layout.origins = self._handed_in, importer.found
        if not is_named(self._main_file, wanted):
            self._note_file(f"{basename(self._main_file)} was marked in place of {wanted}")
        for name, file in importer.found.items():
            layout.modules[name] = module = self._module_at(file, relative(file, root))
            if name in importer.needed or self._assignment.whole_program:
                self._note_repairs(self._read[file][0], module)
                own_names = "__init__.py", f"{name.rpartition('.')[2]}.py"
                if name != layout.main and not any(is_named(file, own) for own in own_names):
                    self._note_file(f"{module.file} was imported as `{name}`")
        self.repairs = list(dict.fromkeys(self.repairs))
        if any(may_start_python(module.text) for module in layout.modules.values()):
            # That Python looks for each module by the name under which this one has imported it.
            for name, module in layout.modules.items():
                is_in_package = "." in name or module.file.endswith("__init__.py")
                if not is_in_package and name != "__main__":
                    layout.files[f"{name}.py"] = as_source(module.text)
        return layout

    def _is_provided(self, module: str) -> bool:
        path = module.replace(".", "/")
        return not {f"{path}.py", f"{path}/__init__.py"}.isdisjoint(self._assignment.provided)

    def _root(self, lowest: str) -> str:
        """Returns a project's top folder, so that a file has one name whichever check reads it."""
        folder = dirname(self._assignment.scheme.file)
        if (
            project_files(self._assignment.scheme)
            and folder
            and f"/{lowest}".endswith(f"/{folder}")
        ):
            return lowest.removesuffix(folder).rstrip("/")
        return lowest

    def _module_in(self, file: str) -> Module:
        return self._read[file][1] if file in self._read else self._compile(file)

    def _module_at(self, file: str, shown: str) -> Module:
        """Returns the module under the path that it has in the worker, which is known last."""
        module = self._read[file][1]
        return module if module.file == shown else self._compile(file, shown)

    def _compile(self, file: str, shown: str = "") -> Module:
        shown, assignment = shown or relative(file, self._home), self._assignment
        is_main, functions = file == self._main_file, assignment.functions
        all_wanted = assignment.has_tests or not is_main or not functions
        try:
            starter = assignment.starter if is_main else ""
            source = read_source(shown, self._files[file], self._runs_written, starter)
            script = read_notebook(shown, self._files[file], self._runs_written, starter)
            script = script or self._written.get(file)
            module = compile_module(
                shown,
                source.text,
                functions,
                is_main=is_main,
                all_wanted=all_wanted,
                spans=script.spans if script else (),
            )
        except Unparsable as error:
            raise GraderError(f"{shown} cannot be read as Python: {error}.") from None
        self._read[file] = source, module
        return module

    def _note_file(self, problem: str) -> None:
        self.repairs.append(Repair("file", f"{problem}.", problem=problem))

    def _note_repairs(self, source: Source, module: Module) -> None:
        file = module.file
        if source.encoding:
            self.repairs.append(encoding_repair(file, source.encoding))
        for broken in module.broken:
            part = f"`{broken.name}`" if broken.name else "That statement"
            place = module.place(broken.line)
            if module.spans and options_of(self._assignment.scheme).cell_errors == "stop":
                part = "That cell"
            problem = f"{place.label.capitalize()} of {file} has a syntax error ({broken.message})"
            message = f"{problem}. {part} was left out, so that the rest could be marked."
            self.repairs.append(Repair("syntax", message, place, problem))
