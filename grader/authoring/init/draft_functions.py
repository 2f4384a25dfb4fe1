"""Checks for a function: its own examples, and the widest inputs that the reference copes with."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from grader.authoring.init.model_answer import (
    LIMITS,
    ModelAnswer,
    Parts,
    drawn,
    inputs_code,
    new_check,
)
from grader.authoring.init.shapes import INT, STR, Shape, combinations, shapes_for, strategies_for
from grader.authoring.init.source import (
    NOT_LITERAL,
    Function,
    depends_on_chance,
    literal,
    parameters_of,
    raised_by,
    returns_named_constant,
)
from grader.checks.calls.effects import file_writers
from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.calls.runner import case_from
from grader.checks.calls.values import arguments_of, encoded_call, plain
from grader.core.values import wire
from grader.core.values.compare import Comparison
from grader.core.values.show import show_call
from grader.languages.protocol.worker import Call, Reply
from grader.languages.python.analysis.dependencies import statements_behind
from grader.scheme.checks import CompareCheck, ExamplesCheck, Tolerance
from grader.scheme.examples import UNSTATED, Example

_SAMPLE = 15
_STARRED = 3
_TAKE = 20
_TOLERANCE = 1e-6


def draft_function(
    function: Function, stated: dict[str, Example], model: ModelAnswer, parts: Parts
) -> None:
    drafter = _Drafter(function, stated, model, parts)
    if problem := drafter.draft():
        parts.notes.append(f"`{function.name}` {problem}.")


def draft_hidden_examples(
    function: Function, stated: dict[str, Example], model: ModelAnswer, parts: Parts
) -> None:
    """Drafts a hidden check of the calls that the course's hidden tests make of a function."""
    drafter = _Drafter(function, stated, model, parts)
    if depends_on_chance(drafter.reached, model.tree):
        return
    examples = drafter.confirmed_examples()
    cases = list(examples.values())
    if cases and not drafter.why_uncheckable(cases):
        drafter.add_examples(examples, options_for(cases))
        title = f"`{function.name}` on hidden examples"
        parts.checks[-1] = replace(
            parts.checks[-1], id=f"{function.name}-hidden", title=title, hidden=True
        )


def draft_comparison(
    function: Function,
    seen: dict[str, Example],
    model: ModelAnswer,
    parts: Parts,
    ignores_order: Callable[[str], bool],
) -> None:
    """Drafts only generated cases, like the calls that a course's tests were seen to make."""
    drafter = _Drafter(function, seen, model, parts)
    if depends_on_chance(drafter.reached, model.tree) or returns_named_constant(
        function, model.tree
    ):
        return
    calls = [encoded_call(function.name, example.args, example.kwargs) for example in seen.values()]
    outcomes = model.outcomes(drafter.spec, calls)
    cases = [case_from(drafter.spec, *pair) for pair in zip(calls, outcomes, strict=False)]
    # A call that is refused says nothing of what the function takes.
    pairs = zip(seen.items(), cases, strict=False)
    drafter.stated = {text: example for (text, example), case in pairs if case and not case.raises}
    codes, cases_drawn = drafter.inputs() if drafter.stated else (None, [])
    if codes and not drafter.why_uncheckable(cases_drawn):
        options = options_for(cases_drawn)
        has_order = any(isinstance(plain(case.value), list) for case in cases_drawn)
        if has_order and ignores_order(function.name):
            options["any_order"] = True
        drafter.add_comparison(codes, options)


class _Drafter:
    def __init__(
        self, function: Function, stated: dict[str, Example], model: ModelAnswer, parts: Parts
    ) -> None:
        self.function, self.name, self.model, self.parts = function, function.name, model, parts
        self.stated = {
            text: example for text, example in stated.items() if example.function == self.name
        }
        self.names: list[str] = []
        self.by_name = False
        self.reached = ast.Module(statements_behind([self.name], model.tree), [])
        self.spec = new_check(
            CompareCheck,
            self.name,
            compare=self.name,
            raises=raised_by(self.reached),
            arguments="changed",
            prints="compared",
            take=_TAKE,
        )

    def draft(self) -> str:
        """Says what is left to do, if anything."""
        if depends_on_chance(self.reached, self.model.tree):
            return "is not checked: it uses chance or the clock, so it needs a `validator`"
        examples = self.confirmed_examples()
        codes, cases = self.inputs()
        everything = [*examples.values(), *cases]
        if problem := self.why_uncheckable(everything):
            return f"is not checked: {problem}"
        options = options_for(everything)
        if codes is None or all(case.raises for case in cases):
            self.add_examples(examples or {_text(case.call): case for case in cases[:8]}, options)
            return "has only examples, since no inputs that were tried all suit it: add `inputs`"
        if examples:
            self.add_examples(examples, options)
        self.add_comparison(codes, options)
        return ""

    def add_examples(self, examples: dict[str, CallCase], options: dict[str, Any]) -> None:
        raises = tuple({case.raises: None for case in examples.values() if case.raises})
        more = {"examples": tuple(examples), "raises": raises}
        title = f"`{self.name}` on the examples"
        self.parts.checks.append(
            new_check(ExamplesCheck, f"{self.name}-examples", title=title, **more, **options)
        )

    def add_comparison(self, codes: list[str], options: dict[str, Any]) -> None:
        inputs = f"{self.name}_inputs"
        # Another module of a project may have a function of this name.
        if any(code.startswith(f"{inputs} =") for code in self.parts.support):
            inputs += f"_{len(self.parts.support)}"
        self.parts.support.append(f"{inputs} = {inputs_code(codes, self.names, self.by_name)}")
        # An exception that these inputs never cause would still be an answer for wider ones.
        more = {"compare": self.name, "inputs": inputs, "raises": self.spec.raises, "marks": 2}
        title = f"`{self.name}` on any input" if codes else f"`{self.name}`"
        self.parts.checks.append(new_check(CompareCheck, self.name, title=title, **more, **options))

    def confirmed_examples(self) -> dict[str, CallCase]:
        found = {}
        for text, example in self.stated.items():
            call = encoded_call(self.name, example.args, example.kwargs)
            raises = (example.raises,) if example.raises else self.spec.raises
            spec = replace(self.spec, raises=raises)
            case = case_from(spec, call, self.model.outcomes(spec, [call])[0])
            if case and _agrees(example, case):
                found[text] = case
            else:
                why = "the model answer does not do that, or is slow to"
                self.parts.notes.append(f"The example `{text[:200]}` was left out: {why}.")
        return found

    def inputs(self) -> tuple[list[str] | None, list[CallCase]]:
        """Strategies that never fail, with their cases; or else whichever cases did work."""
        best: tuple[tuple[bool, int], list[list[str]], list[CallCase]] = (False, -1), [], []
        for shapes in combinations(self.shapes()):
            ladders = [strategies_for(shape) for shape in shapes]
            narrow, tried = self.answered([ladder[-1] for ladder in ladders], _SAMPLE)
            wide, _ = self.answered([ladder[0] for ladder in ladders], _SAMPLE)
            returned = [case for case in (*narrow, *wide) if not case.raises]
            works = len(narrow) == tried
            # A wrong guess often runs, but gives one answer to everything.
            varies = (
                len({repr((case.value, case.printed, _changed(case))) for case in returned}) > 1
            )
            merit = works and varies, len(returned)
            best = max(best, (merit, ladders, returned), key=lambda attempt: attempt[0])
            if merit[0]:
                break
        _, ladders, some = best
        if not some:
            return None, []
        return self.widened(ladders) or (None, list({repr(c): c for c in some}.values()))

    def widened(self, ladders: list[list[str]]) -> tuple[list[str], list[CallCase]] | None:
        widest = [ladder[0] for ladder in ladders]
        if cases := self.all_answered(widest):
            return widest, cases
        codes = [ladder[-1] for ladder in ladders]
        cases = self.all_answered(codes)
        for index, ladder in enumerate(ladders):
            for code in ladder[:-1]:
                wider = [*codes[:index], code, *codes[index + 1 :]]
                if more := self.all_answered(wider):
                    codes, cases = wider, more
                    break
        return (codes, cases) if cases else None

    def shapes(self) -> list[list[Shape]]:
        parameters, defaults = parameters_of(self.function), self.function.args.defaults
        required = len(parameters) - len(defaults)
        options = []
        for index, parameter in enumerate(parameters):
            seen = [
                example.args[index] if index < len(example.args) else example.kwargs[parameter.arg]
                for example in self.stated.values()
                if not example.raises
                and (index < len(example.args) or parameter.arg in example.kwargs)
            ]
            # A default that is never overridden may be an accumulator, and not part of the task.
            if index >= required:
                default = literal(defaults[index - required])
                if not seen or default is NOT_LITERAL:
                    break
                seen.append(default)
            options.append(shapes_for(parameter, self.function, seen, self.model.tree))
        self.names = [parameter.arg for parameter in parameters[: len(options)]]
        signature = self.function.args
        for parameter, given in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
            if given is None:
                options.append(shapes_for(parameter, self.function, (), self.model.tree))
                self.names.append(parameter.arg)
                self.by_name = True
        if signature.vararg and not self.by_name and len(options) == len(parameters):
            options += [[INT, STR]] * _STARRED
            self.names += [f"*{signature.vararg.arg}"] * _STARRED
        return options

    def answered(self, codes: Sequence[str], count: int | None) -> tuple[list[CallCase], int]:
        calls = drawn(inputs_code(codes, self.names, self.by_name), replace(self.spec, cases=count))
        outcomes = self.model.outcomes(self.spec, calls, afresh=count is None)
        cases = [case_from(self.spec, *pair) for pair in zip(calls, outcomes, strict=False)]
        return [case for case in cases if case], len(calls)

    def all_answered(self, codes: Sequence[str]) -> list[CallCase]:
        for count in _SAMPLE, None:
            cases, tried = self.answered(codes, count)
            if len(cases) < tried:
                return []
        return cases

    def why_uncheckable(self, cases: Sequence[CallCase]) -> str:
        returned = [case for case in cases if not case.raises]
        if not returned:
            return "no plain input that it accepts was found. Add `examples` or a `pytest` check"
        if "{'object': [" in repr([case.value for case in returned]):
            return "it returns objects, which need a `pytest` check"
        if all(case.value is None for case in returned):
            check = PlannedCalls(spec=self.spec, limits=LIMITS, cases=tuple(returned))
            if file_writers(check, self.model.build):
                return "it writes a file, which needs a `pytest` check"
        if all(case.value is None and not (case.printed or _changed(case)) for case in returned):
            return "it returned None for every input that was tried. Add `examples`"
        backwards = returned[::-1]
        again = self.model.outcomes(self.spec, [case.call for case in backwards * 2])
        for case, outcome in zip(backwards * 2, again, strict=False):
            if isinstance(outcome, Reply) and outcome.value != case.value:
                return "its answer differs from call to call, so it needs a `validator`"
        return ""


def _agrees(example: Example, case: CallCase) -> bool:
    if example.raises or example.expected is UNSTATED:
        return example.raises in (None, case.raises)
    return not case.raises and Comparison().matches(example.expected, plain(case.value))


def _changed(case: CallCase) -> list[Any] | None:
    """Returns the arguments afterwards, if the call changed them."""
    before = [*case.call.args, *case.call.kwargs.values()]
    return case.arguments if case.arguments != before else None


def options_for(cases: Sequence[CallCase]) -> dict[str, Any]:
    """Chooses the keys that a check needs, from how the reference answers."""
    options: dict[str, Any] = {}
    if all(case.value is None for case in cases):
        if any(map(_changed, cases)):
            options["arguments"] = "changed"
        elif any(case.printed for case in cases):
            options["prints"] = "compared"
    if any(isinstance(plain(case.value), wire.Generated) for case in cases):
        options["take"] = _TAKE
    if any(_has_float(case.value) for case in cases):
        options["tolerance"] = Tolerance(absolute=_TOLERANCE, relative=_TOLERANCE)
    return options


def _has_float(value: wire.Wire) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_float, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float)


def _text(call: Call) -> str:
    return show_call(call.function, *arguments_of(call))
