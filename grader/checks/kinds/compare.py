"""`compare`: generated calls, answered by the reference."""

from contextlib import suppress

from grader.checks.kinds.base import CALL_OPTIONS, FrozenCases
from grader.checks.plan import PlannedCheck
from grader.checks.programs.planning import PROGRAM_OPTIONS, answer_runs
from grader.checks.reference import Answered, Reference
from grader.core.errors import InputError
from grader.core.values.wire import without_arrays
from grader.languages.protocol.worker import Call
from grader.scheme.model import PROGRAM
from grader.scheme.staff_code import staff_error
from grader.scheme.yaml_file import Key


class Compare(FrozenCases):
    key = "compare"
    options = CALL_OPTIONS | PROGRAM_OPTIONS | {"inputs", "cases"}

    @property
    def functions(self) -> set[str]:
        return {str(self.spec.compare)} - {PROGRAM}

    def answer(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        calls = self._calls(reference, key)
        if self.spec.runs_program:
            return answer_runs(check, calls, reference, (*key, self.key))
        try:
            return reference.answer(check, calls, (*key, self.key))
        except InputError:
            # A stored scheme may make its inputs with NumPy, for a function that wants lists.
            if (as_lists := list(map(_with_lists, calls))) != calls:
                with suppress(InputError):
                    return reference.answer(check, as_lists, (*key, self.key))
            raise

    def _calls(self, reference: Reference, key: Key) -> list[Call]:
        inputs, context = self.spec.inputs, reference.context
        try:
            return reference.stored_cases.calls(self.spec, context)
        except InputError:
            raise
        except Exception as error:
            from grader.checks.generate import InputsError

            reference.require_in_support((*key, "inputs"), inputs)
            if inputs and not isinstance(error, InputsError):
                path = reference.source.folder / str(context.plan.scheme.support)
                raise staff_error(error, path, f"generating `{inputs}`") from error
            advice = "Set `inputs` to a strategy or an iterable of argument tuples in `support`."
            place = (*key, "inputs" if inputs else self.key)
            raise reference.error(place, str(error), advice) from error


def _with_lists(call: Call) -> Call:
    kwargs = {name: without_arrays(value) for name, value in call.kwargs.items()}
    return Call(call.function, without_arrays(call.args), kwargs)
