"""Python work that is ready to run, with all that Python offers."""

import ast
import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence, Set
from functools import cached_property, partial
from typing import Self

import msgspec
from msgspec.structs import replace

from grader.core.notebook_file import find_cell, last_added_to, question_named
from grader.core.results.model import DrawnFigure, Failure, Place, Repair
from grader.languages.api import USUAL, Assignment, Build, Chance, StartOptions
from grader.languages.capabilities.drawing import Drawing
from grader.languages.capabilities.editing import (
    Edit,
    EditHints,
    Hollower,
    Instrument,
    Mutant,
    Tracer,
    Unit,
)
from grader.languages.capabilities.expressions import Expressions
from grader.languages.capabilities.lending import Lender, Loan
from grader.languages.capabilities.rules import Rules, Violation, Workload
from grader.languages.capabilities.running import Command, FixedDice, Functions, Prompts
from grader.languages.capabilities.student_tests import Bench, Coverage
from grader.languages.capabilities.testing import (
    DocstringTests,
    FoundTests,
    PartFiles,
    SuiteRequest,
)
from grader.languages.protocol.runs import RunRequest, StartedRun, start_in_worker
from grader.languages.protocol.worker import Worker
from grader.languages.python.analysis import traits
from grader.languages.python.analysis.call_graph import CallGraph
from grader.languages.python.analysis.dependencies import changed_by, statements_for
from grader.languages.python.analysis.scopes import bound_names
from grader.languages.python.display import explain_missing_display
from grader.languages.python.loading.checkpoints import Start
from grader.languages.python.loading.imports import Layout
from grader.languages.python.loading.loader import Loader
from grader.languages.python.loading.module import Module, compile_module
from grader.languages.python.loading.preloading import libraries_to_preload, own_modules_to_preload
from grader.languages.python.loading.project import Project, project_of
from grader.languages.python.notebooks.script import respanned
from grader.languages.python.rules import violations
from grader.languages.suites.files import SuiteFiles
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.outcomes import SuiteOutcome
from grader.languages.timeout import analysis_timeout
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import QuestionCheck
from grader.scheme.examples import names_read_by

ENTRY = "grader.languages.python.worker.main"
TESTS_OF = "the tests of "
"""With a question's name, stands for a cell: the one at which that question is tested."""
_TRIALS_ENTRY = "grader.languages.python.worker.trials.main"
_REACH_OUTSIDE = frozenset("os pathlib shutil socket subprocess urllib requests".split())


class PythonBuild(
    Command,
    Prompts,
    FixedDice,
    Functions,
    Expressions,
    DocstringTests,
    Rules,
    Lender,
    Tracer,
    Coverage,
    Drawing,
):
    language = "Python"
    reads_dice_other_ways = True

    def __init__(
        self,
        layout: Layout,
        repairs: list[Repair],
        flags: list[str],
        assignment: Assignment,
        sandbox: Sandbox,
    ) -> None:
        self._layout, self._flags = layout, flags
        self._assignment, self._sandbox = assignment, sandbox
        self._main = layout.modules[layout.main]
        self.modules: Mapping[str, Module] = {layout.main: self._main, **layout.modules}
        """Every module that the work loads, by name. The file to mark comes first."""
        self.own_modules: Mapping[str, Module] = {
            name: module
            for name, module in self.modules.items()
            if module.file not in layout.provided
        }
        """The same, without those that the course provides."""
        self._loader = Loader(layout, repairs, assignment)
        self._hidden_loaders: list[Loader] = []
        self._ends_with_instrument = False
        """The last statement is ours, and must run even if a check stops at an earlier cell."""

    @property
    def sources(self) -> Mapping[str, str]:
        modules = self._layout.modules.items()
        return {module.file: module.text for name, module in modules if name in self.own_modules}

    @property
    def flags(self) -> Sequence[str]:
        return self._flags

    @property
    def repairs(self) -> Sequence[Repair]:
        if not self._assignment.scheme.repairs:
            return ()
        loaders = [] if self._assignment.whole_program else self._hidden_loaders
        hidden = {r.place: r for loader in loaders for r in loader.repairs_beyond(self._loader)}
        return [*self._loader.repairs, *(replace(r, hidden=True) for r in hidden.values())]

    @cached_property
    def chance(self) -> Chance:
        return traits.chance_in(self.own_modules.values(), self._assignment.whole_program)

    @cached_property
    def is_stateless(self) -> bool:
        return all(map(traits.is_stateless, self.modules.values()))

    def explain_missing_display(self, failure: Failure) -> Failure | None:
        return explain_missing_display(failure, self.sources)

    # Places and cells

    @cached_property
    def _graph(self) -> CallGraph:
        modules = self._layout.modules
        own = {name: module for name, module in modules.items() if name in self.own_modules}
        provided = [module for name, module in modules.items() if name not in own]
        return CallGraph(own, self._layout.main, provided)

    def locate(self, function: str) -> Place | None:
        for unit in self._graph.find(function):
            return self.own_modules[unit.module].place(getattr(unit.node, "lineno", 1), function)
        return None

    def locate_variable(self, name: str, options: StartOptions) -> Place | None:
        for statement in reversed(self._main.statements[: self._statements_to_load(options)]):
            if not changed_by(statement).isdisjoint(names_read_by(name)):
                return self._main.place(statement.lineno)
        return None

    def place(self, file: str, line: int, function: str = "") -> Place:
        for module in self.modules.values():
            if module.file == file:
                return module.place(line, function)
        return Place(file, line, function)

    @property
    def has_notebook(self) -> bool:
        return any(module.spans for module in self.modules.values())

    def lacks_cell(self, name: str) -> bool:
        return bool(self._main.spans) and self._statements_to_load(StartOptions(name)) is None

    def has_added_cells(self, name: str) -> bool:
        longer = self._statements_to_load(StartOptions(name, added_cells=True))
        return longer != self._statements_to_load(StartOptions(name))

    def _statements_to_load(self, options: StartOptions) -> int | None:
        """Counts the statements of the file to mark that are loaded. None is all of them."""
        if not options.cell:
            return None
        if options.cell.startswith(TESTS_OF):
            return self._test_positions.get(options.cell.removeprefix(TESTS_OF))
        main, find = self._main, last_added_to if options.added_cells else find_cell
        cell = find([span.cell for span in main.spans], options.cell)
        return next((main.statements_up_to(span) for span in main.spans if span.cell is cell), None)

    @cached_property
    def _test_positions(self) -> dict[str, int]:
        """Counts the statements that come before each question's tests, by the question's name."""
        positions: dict[str, int] = {}
        before = 0
        for span in self._main.spans:
            after = self._main.statements_up_to(span)
            positions |= dict.fromkeys(span.cell.checks, after)
            if span.cell.is_test and span.cell.grade_id:
                positions[span.cell.grade_id] = before
            before = after
        return positions

    def as_otter_tests(self, question: str, worker: Worker) -> Self | None:
        """Returns a copy that tests the question where Otter would, if that is somewhere else.

        Otter goes by the last `check` that really runs, and by the notebook's end if none does.
        `worker` has loaded the notebook as far as the question's last check cell.
        """
        cells = [span.cell for span in self._main.spans if question in span.cell.checks]
        if not cells or not cells[-1].calls_checks:
            return None
        try:
            calls = msgspec.convert(worker.ask({"do": "checked"}).value, dict[str, int])
        except (Stopped, msgspec.ValidationError):
            return None
        stop = self._test_positions[question]
        own = (at for name, at in calls.items() if question_named(name) == question)
        last = max((at for at in own if 0 < at <= stop), default=len(self._main.statements))
        # The checks of other questions change nothing.
        if last <= stop and set(range(last + 1, stop + 1)) <= set(calls.values()):
            return None
        other = copy.copy(self)
        other._test_positions = {question: last}
        return other

    # Workers

    def start(self, limits: ResolvedLimits, options: StartOptions = USUAL) -> Worker:
        return self.start_worker(self._launch, limits, options)

    @cached_property
    def is_pure(self) -> bool:
        return all(map(traits.is_pure, self.modules.values()))

    def may_return_a_value(self, function: str) -> bool:
        return traits.may_return_a_value(function, self.own_modules.values())

    def start_run(
        self, request: RunRequest, limits: ResolvedLimits, options: StartOptions
    ) -> StartedRun:
        worker = self.start_worker(self._launch, limits, options, load=False)
        return start_in_worker(worker, request)

    def start_worker(
        self, launch: Launch, limits: ResolvedLimits, options: StartOptions, load: bool = True
    ) -> Worker:
        """Starts any sort of Python worker, and gives it the work."""
        loader = self._loader
        if options.seed:
            loader = loader.apart()
        elif options != USUAL:
            loader = loader.sharing_repairs()
        return self._start(loader, launch, limits, options, load)

    def start_trials(self, limits: ResolvedLimits, is_program: bool) -> Worker:
        # What edited code does must add nothing to the work's repairs.
        launch = dataclasses.replace(self._launch, entry=_TRIALS_ENTRY, own_template=True)
        return self._start(self._loader.apart(), launch, limits, USUAL, load=not is_program)

    def figures(self, limits: ResolvedLimits) -> list[DrawnFigure]:
        from grader.languages.python.notebooks.figures import figures_from, may_draw

        if not self._main.spans or not any(may_draw(m.text) for m in self.modules.values()):
            return []
        with self._start(self._loader.apart(), self._launch, limits, USUAL, figures=True) as worker:
            return figures_from(worker, self._main)

    def _start(
        self,
        loader: Loader,
        launch: Launch,
        limits: ResolvedLimits,
        options: StartOptions,
        load: bool = True,
        watch: bool = False,
        figures: bool = False,
    ) -> Worker:
        asked = {"seed": options.seed, "watch": watch, "figures": figures}
        main: dict[str, object] = {name: value for name, value in asked.items() if value}
        main["stabilise"] = self._puts_objects_in_sets
        if (stop := self._statements_to_load(options)) is not None:
            main["stop"] = stop
        if self._ends_with_instrument and self._main.spans and load:
            last = len(self._main.statements) - 1
            main |= {"stop": last if stop is None else min(stop, last), "then": last}
        if self._main.spans and self._first_stop is not None:
            main["first_stop"] = self._first_stop
        # A suite's folder has its tests from the start, and no checkpoint may hold those.
        may_fork = launch is self._launch
        start = Start(self._sandbox, launch, limits, self._assignment.functions, may_fork)
        return loader.start(start, load, options.dice_reading, main)

    @cached_property
    def _first_stop(self) -> int | None:
        """Counts the statements that every check loads, if any check stops at a cell."""
        cells = {
            f"{TESTS_OF}{check.question or check.id}"
            if isinstance(check, QuestionCheck)
            else getattr(check, "cell", None)
            for check in self._assignment.scheme.checks
        }
        stops = (self._statements_to_load(StartOptions(cell)) for cell in cells)
        return min((stop for stop in stops if stop is not None), default=None)

    def close(self) -> None:
        self._loader.close()

    @cached_property
    def _launch(self) -> Launch:
        files, deep = self._layout.files, self.recurses_deeply
        return Launch(ENTRY, files=files, preload=self.libraries, recurses_deeply=deep)

    @cached_property
    def _puts_objects_in_sets(self) -> bool:
        return traits.puts_objects_in_sets(self.modules.values())

    @cached_property
    def libraries(self) -> tuple[str, ...]:
        """Lists the libraries that workers should find already imported."""
        modules, assignment = self._layout.modules, self._assignment
        ours = own_modules_to_preload(modules.values(), assignment.scheme)
        return *ours, *libraries_to_preload(modules, assignment.modules)

    @property
    def recurses_deeply(self) -> bool:
        return any("setrecursionlimit" in module.text for module in self.modules.values())

    def refuse_unwanted_repairs(self) -> None:
        self._loader.refuse_unwanted_repairs()

    @property
    def assignment(self) -> Assignment:
        return self._assignment

    @property
    def sandbox(self) -> Sandbox:
        return self._sandbox

    # Suites, whose modules are imported only when they are needed

    @classmethod
    def suite_files(cls) -> SuiteFiles:
        from grader.languages.python.suites.files import PythonSuiteFiles

        return PythonSuiteFiles()

    @classmethod
    def bench_type(cls) -> type[Bench]:
        from grader.languages.python.student_tests.bench import PythonBench

        return PythonBench

    def find_tests(self, request: SuiteRequest) -> FoundTests:
        from grader.languages.python.suites.discovery import find_tests

        return find_tests(self, request)

    def run_tests(
        self,
        suite: FrozenSuite,
        limits: ResolvedLimits,
        options: StartOptions = USUAL,
        gives_up: bool = False,
    ) -> SuiteOutcome:
        if suite.is_question:
            from grader.languages.python.questions import run_question

            return run_question(self, suite, limits, options, gives_up)
        from grader.languages.python.suites.judging import run_tests

        return run_tests(self, suite, limits, options, gives_up)

    def passed_tests(self, suite: FrozenSuite, limits: ResolvedLimits) -> set[str]:
        from grader.languages.python.suites.running import SuiteRunner
        from grader.languages.python.suites.workspace import Workspace

        return SuiteRunner(suite, Workspace(self), limits).run().passed

    def files_for_tests(
        self, suite: FrozenSuite, chosen: Sequence[str], limits: ResolvedLimits
    ) -> PartFiles:
        from grader.languages.python.suites.parts import files_for_tests

        return files_for_tests(self, suite, chosen, limits)

    def for_hidden_tests(self) -> Self:
        """Returns a copy for workers that load the work beside hidden tests.

        What they report may quote those tests. It changes no other worker, and only staff see it.
        """
        # What is known so far came from no hidden test, so the student may be told of it.
        self.refuse_unwanted_repairs()
        other = copy.copy(self)
        other._loader = self._loader.apart(keeping_repairs=False)
        self._hidden_loaders.append(other._loader)
        return other

    @cached_property
    def project(self) -> Project:
        return project_of(self._layout, self._assignment.scheme)

    # Rules

    def inspect(
        self,
        function: str,
        forbid: Sequence[str],
        require: Sequence[str],
        workload: Workload | None = None,
    ) -> list[Violation]:
        inspect, doubts = partial(violations.inspect, self._graph, function, forbid, require), []
        try:
            with analysis_timeout():
                found = inspect(lambda: doubts.append(function))
            # The run is not on the clock for reading source.
            if doubts and workload and (report := self._watch(workload)):
                with analysis_timeout():
                    found = inspect(lambda: report)
        except RecursionError:
            message = "The code is nested too deeply for its rules to be checked."
            return [Violation(message, "too-deep")]
        return found

    def recursion_depth(self, workload: Workload) -> int | None:
        return violations.recursion_depth(self._watch(workload))

    @cached_property
    def keeps_no_cache(self) -> bool:
        return traits.keeps_no_cache(self.modules.values())

    @property
    def starts_with_empty_caches(self) -> bool:
        return all(map(traits.calls_nothing_on_import, self.own_modules.values()))

    def _watch(self, workload: Workload) -> object:
        """Runs the calls in a worker that notes what runs. Returns its report, or None."""
        limits, run = workload
        with self._start(self._loader.apart(), self._launch, limits, USUAL, watch=True) as worker:
            try:
                if run(worker):
                    return worker.ask({"do": "watched"}).value
            except Stopped:
                pass
        return None

    # Lending and editing, whose modules are imported only when they are needed

    @analysis_timeout()
    def borrow(self, loan: Loan) -> tuple[Build, tuple[str, ...]]:
        from grader.languages.python.edits.lending import borrow

        return borrow(self, loan)

    def helpers(self) -> Set[str]:
        from grader.languages.python.edits.lending import helpers_in

        return helpers_in(self).keys()

    def try_lending(
        self, helpers: Sequence[str], marked: Set[str], limits: ResolvedLimits | None
    ) -> None:
        from grader.languages.python.edits.lending import try_lending

        try_lending(self, helpers, marked, limits)

    def needed_by(self, helpers: Sequence[str]) -> Set[str]:
        statements = statements_for(helpers, self._main.tree)
        return {name for statement in statements for name in bound_names(statement)}

    def is_whole_program(self, function: str) -> bool:
        return traits.only_calls(self._main.tree, function)

    def units(self, functions: Set[str]) -> list[Unit]:
        from grader.languages.python.edits.units import units_of

        return units_of(self.own_modules, functions)

    def edits(self, hints: EditHints) -> Callable[[str], list[Edit]]:
        from grader.languages.python.edits.fixes import fix_lister

        return fix_lister([module.tree for module in self.own_modules.values()], hints)

    def mutants(
        self, functions: Sequence[str], variables: Sequence[str] = (), prints: bool = False
    ) -> list[Mutant]:
        from grader.languages.python.edits.mutants import mutants_of

        file = self._layout.origins[self._layout.main]
        return mutants_of(file, self._layout.handed_in[file], functions, variables, prints)

    def hollower(self, load_seconds: float) -> Hollower:
        from grader.languages.python.edits.hollower import hollower_of

        hurried = dataclasses.replace(self._assignment, load_seconds=load_seconds)
        return hollower_of(self, self._layout.handed_in, hurried, self._sandbox)

    def instrumented(self, instrument: Instrument, log: str, sandbox: Sandbox) -> Build:
        from grader.languages.python.edits.instruments import instrumented_text

        text = instrumented_text(self._main, self.sources, instrument, log)
        build = self.rewritten({self._main.file: text}, sandbox)
        build._ends_with_instrument = True
        return build

    def return_at(self, place: Place) -> int | None:
        trees = (module.tree for module in self.own_modules.values() if module.file == place.file)
        for node in (node for tree in trees for node in ast.walk(tree)):
            if isinstance(node, ast.Return) and node.lineno <= place.line <= (node.end_lineno or 0):
                return node.lineno
        return None

    @property
    def reaches_outside(self) -> bool:
        for node in (node for module in self.modules.values() for node in ast.walk(module.tree)):
            match node:
                case ast.alias(name=name) | ast.ImportFrom(module=str(name)):
                    if name.partition(".")[0] in _REACH_OUTSIDE:
                        return True
        return False

    def as_saved(self, file: str) -> bytes:
        names = (name for name, module in self.own_modules.items() if module.file == file)
        return self._layout.handed_in.get(self._layout.origins.get(next(names, ""), ""), b"")

    def rewritten(self, texts: Mapping[str, str], sandbox: Sandbox | None = None) -> Self:
        modules, wanted = dict(self._layout.modules), self._assignment.functions
        for name, module in self.own_modules.items():
            if module.file in texts:
                is_main = module is self._main
                modules[name] = compile_module(
                    module.file,
                    texts[module.file],
                    wanted,
                    is_main=is_main,
                    all_wanted=self._assignment.has_tests or not is_main or not wanted,
                    spans=respanned(module.spans, texts[module.file]),
                )
        layout = dataclasses.replace(self._layout, modules=modules)
        return type(self)(layout, [], [], self._assignment, sandbox or self._sandbox)
