"""A Python program that can also be watched as it runs, or run with other luck."""

import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

from grader.languages.base import Chance, Observable, Violation
from grader.languages.protocol.worker import Worker
from grader.languages.python.analysis import traits
from grader.languages.python.loading.module import Module, compile_module
from grader.languages.python.program import PythonProgram
from grader.languages.python.rules import violations as rules
from grader.languages.python.worker.watcher import REPORT
from grader.languages.timeout import analysis_timeout
from grader.notebooks.script import respanned
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox


class ObservableProgram(PythonProgram, Observable):
    _options: Mapping[str, object] = MappingProxyType({})
    """For the worker's loader."""

    @cached_property
    def chance(self) -> Chance:
        return traits.chance_in(self._own.values(), self._assignment.whole_program)

    @cached_property
    def is_stateless(self) -> bool:
        return all(map(traits.is_stateless, self._modules.values()))

    @cached_property
    def keeps_no_cache(self) -> bool:
        return traits.keeps_no_cache(self._modules.values())

    @cached_property
    def _puts_objects_in_sets(self) -> bool:
        return traits.puts_objects_in_sets(self._modules.values())

    @property
    def modules(self) -> Mapping[str, Module]:
        """Returns every module that it loads, by name. The file to mark comes first."""
        return {self._main: self._modules[self._main], **self._modules}

    @property
    def own_modules(self) -> Mapping[str, Module]:
        """Returns the same, without those that the course provides."""
        return {name: module for name, module in self.modules.items() if name in self._own}

    def as_saved(self, file: str) -> bytes:
        """Returns one of its `sources` as it was handed in, or nothing if a notebook wrote it."""
        paths = (self._layout.origins.get(n, "") for n, m in self._own.items() if m.file == file)
        return self._layout.handed_in.get(next(paths, ""), b"")

    def rewritten(
        self, texts: Mapping[str, str], sandbox: Sandbox | None = None
    ) -> "ObservableProgram":
        """Returns another program, in which some of the files have these texts."""
        modules, wanted = dict(self._modules), self._assignment.functions
        for name, module in self._own.items():
            if module.file in texts:
                is_main = name == self._main
                all_wanted = self._assignment.has_tests or not is_main or not wanted
                modules[name] = compile_module(
                    module.file,
                    texts[module.file],
                    wanted,
                    is_main=is_main,
                    all_wanted=all_wanted,
                    spans=respanned(module.spans, texts[module.file]),
                )
        layout = dataclasses.replace(self._layout, modules=modules)
        return ObservableProgram(layout, [], [], self._assignment, sandbox or self._sandbox)

    def start_at(self, entry: str, bounds: ResolvedLimits, load: bool) -> Worker:
        """Starts a worker of another kind. What it does adds nothing to this program's repairs."""
        launch = dataclasses.replace(self._launch, entry=entry, own_template=True)
        return self._with().start(bounds, load, launch)

    def with_seed(self, seed: int) -> Self:
        return self._with(seed=seed)

    def start_watched(self, bounds: ResolvedLimits) -> tuple[Worker, str]:
        return self._with(watch=True).start(bounds), REPORT

    def inspect_watching(
        self,
        function: str,
        forbid: Sequence[str],
        require: Sequence[str],
        watch: Callable[[], object],
    ) -> list[Violation]:
        is_in_doubt = False

        def note_doubt() -> None:
            nonlocal is_in_doubt
            is_in_doubt = True

        try:
            with analysis_timeout():
                found = rules.inspect(self._graph, function, forbid, require, note_doubt)
            # The run is not on the clock for reading source.
            if is_in_doubt and (report := watch()):
                with analysis_timeout():
                    found = rules.inspect(self._graph, function, forbid, require, lambda: report)
        except RecursionError:
            return self.inspect(function, forbid, require)
        return found

    def _with(self, **options: object) -> Self:
        """Returns a copy whose runs add nothing to this one's repairs."""
        other = copy.copy(self)
        other._options = options
        other._log, other._hidden_logs = self._log.copy(), []
        return other

    def _described(self) -> dict[str, dict[str, Any]]:
        described = super()._described()
        described[self._main].update(self._options, stabilise=self._puts_objects_in_sets)
        return described
