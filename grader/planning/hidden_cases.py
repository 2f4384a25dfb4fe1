"""The cases and doctests that only hidden checks have, and how to recognise one in a text.

A case is reduced to its words and numbers, so that it is found as Python, JSON, CSV or prose alike.
Any text has a `2` in it somewhere, so a match counts only if chance would not explain it.
"""

import math
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.checks.kinds import kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import PlannedSuite
from grader.core.values.text import printable
from grader.planning.observation import SeenCall, Value
from grader.planning.survey import Survey
from grader.scheme.checks import ExamplesCheck

_TOKEN = re.compile(r"(?<![\w)\]])-?\d+(?:\.\d+)?(?!\w)|\w+")
_NOT_VALUES = re.compile(r"\b(?:True|False|None)\b|\b\w+=(?!=)")
_CALL = re.compile(r"\b(\w+)\(")
_LONGEST_CALL = 5000
_NEARBY = 12
"""How many words may stand between a case's input and its answer."""
# How rare a match must be to count, in the units of `_rarity`.
_RARE_ALONE, _RARE_IN_A_CALL, _RARE_WITH_ANSWER = 5, 4, 2


@dataclass(frozen=True)
class HiddenCase:
    check: str
    call: SeenCall
    is_drawn: bool
    """It is one of many from the check's `inputs`, so it may well equal an example by chance."""

    @cached_property
    def given(self) -> list[str]:
        return _tokens_of(self.call.given)

    @cached_property
    def answer(self) -> list[str]:
        return _tokens_of(self.call.returned)

    def __str__(self) -> str:
        values = ", ".join(map(repr, self.call.given or self.call.returned))
        return f"a case of the hidden check `{self.check}` (with {printable(values, 60)})"


class HiddenCases:
    def __init__(self, survey: Survey, task: str) -> None:
        """A case that a public check has too is no secret, nor is a name or value in the `task`."""
        hidden, public = survey.hidden.checks, survey.public.checks
        shown = [call for check in public for call in survey.public.calls_of(check)]
        self.public_values = {value for call in shown for value in (*call.given, *call.returned)}
        shown_calls = {(call.function, call.given or call.returned) for call in shown}
        self.cases = [
            HiddenCase(check.spec.id, call, "inputs" in kind_of(check.spec).support_names)
            for check in hidden
            for call in survey.hidden.calls_of(check)
            if (call.function, call.given or call.returned) not in shown_calls
        ]
        texts = [_joined(_tokens_of((*call.given, *call.returned))) for call in shown]
        self._known = "|".join([*texts, _joined(_tokens_in(task))])
        examples = {_squeezed(source) for check in public for source, _ in _doctests(check)}
        written = (check.spec for check in public if isinstance(check.spec, ExamplesCheck))
        examples |= {_squeezed(e.partition("==")[0]) for spec in written for e in spec.examples}
        self._doctests = {
            _squeezed(f">>>{source}{want}"): (check.spec.id, source.strip())
            for check in hidden
            for source, want in _doctests(check)
            if want and _squeezed(source) not in examples
        }
        self._by_call: dict[tuple[str, ...], HiddenCase] = {}
        # Two calls that differ only in their punctuation cannot be told apart.
        ambiguous = {(call.function, *_tokens_of(call.given)) for call in shown}
        for case in self.cases:
            key = case.call.function, *case.given
            if key not in ambiguous and (case.given or not case.call.given):
                self._by_call.setdefault(key, case)

    def found_in(self, text: str, is_data: bool = False, is_shared: bool = False) -> str | None:
        """Describes a hidden case or doctest that the text holds.

        The task's own data, `is_data`, naturally has the values that cases ask about. A file that
        hidden tests read, `is_shared`, is the likeliest place for a case, so any match counts.
        """
        if ">>>" in text:
            squeezed = _squeezed(text)
            for example, (check, source) in self._doctests.items():
                if example in squeezed:
                    return f"a doctest of the hidden check `{check}` ({printable(source, 60)})"
        case = self._called_in(text)
        if not case and not is_data:
            case = self._listed_in(text, is_shared)
        return str(case) if case else None

    def _called_in(self, text: str) -> HiddenCase | None:
        """Finds a case that is written as a call."""
        functions = {key[0] for key in self._by_call}
        for match in _CALL.finditer(text) if functions else ():
            if match[1] not in functions:
                continue
            arguments, after = _split_at_close(text[match.end() : match.end() + _LONGEST_CALL])
            case = self._by_call.get((match[1], *_tokens_in(_NOT_VALUES.sub(" ", arguments))))
            if not case:
                continue
            if _rarity(case.given) >= _RARE_IN_A_CALL + case.is_drawn:
                return case
            is_rare = _rarity(case.given) + _rarity(case.answer) >= _RARE_WITH_ANSWER
            if is_rare and not case.is_drawn and _begins_with(_tokens_in(after), case.answer):
                return case
        return None

    @cached_property
    def _by_first_token(self) -> dict[str, list[HiddenCase]]:
        cases = defaultdict(list)
        for case in self.cases:
            tokens = case.given or case.answer
            if tokens and _joined(tokens) not in self._known:
                cases[tokens[0]].append(case)
        return cases

    def _listed_in(self, text: str, is_shared: bool) -> HiddenCase | None:
        """Finds a case by its input, and by the answer that follows it."""
        tokens = _tokens_in(text) if self._by_first_token else []
        needed = max(_RARE_ALONE, 2 + math.log10(1 + len(tokens) * len(self.cases)))
        for start, token in enumerate(tokens):
            for case in self._by_first_token.get(token, ()):
                wanted = case.given or case.answer
                end = start + len(wanted)
                if tokens[start:end] != wanted:
                    continue
                rarity = _rarity(wanted)
                if rarity >= needed:
                    return case
                if not (case.given and case.answer):
                    continue
                after = tokens[end : end + _NEARBY + len(case.answer)]
                if is_shared and _begins_with(after, case.answer, gap=2):
                    return case
                is_rare = rarity >= 3 and rarity + _rarity(case.answer) >= needed
                if is_rare and _begins_with(after, case.answer):
                    return case
        return None

    def passed_only_by_hidden(self, values: set[Value]) -> HiddenCase | None:
        """Finds a case with one of these values, which no public check has."""
        secret = values - self.public_values
        # A table may hold a common answer, such as a day's name, for some other purpose.
        rare = {value for value in secret if _rarity(_tokens_of([value])) >= _RARE_IN_A_CALL}
        for case in self.cases:
            if secret.intersection(case.call.given) or rare.intersection(case.call.returned):
                return case
        return None


def _doctests(check: PlannedCheck) -> Iterator[tuple[str, str]]:
    """Yields the source and the expected output of each example, from docstrings and text files."""
    if not isinstance(check, PlannedSuite):
        return
    texts = list(check.suite.docstrings.values())
    for name in {test.partition("::")[0] for test in check.suite.found}:
        if name in check.suite.files and not name.endswith(".py"):
            texts.append(check.suite.files[name].decode(errors="replace"))
    for text in filter(lambda text: ">>>" in text, texts):
        import doctest  # Slow to import, and most schemes have none.

        for example in doctest.DocTestParser().get_examples(text):
            yield example.source, example.want


def _rarity(tokens: list[str]) -> float:
    """Estimates how unlikely the tokens are to turn up by chance, as a number of random digits."""
    rarity = 0.0
    for token in set(tokens):
        if re.fullmatch(r"[-\d.]+", token):
            digits = re.sub(r"\D", "", token).strip("0")
            is_plain = len(set(digits)) < 2 or digits in "123456789" or digits in "314159265358979"
            rarity += min(len(digits), 2) / 2 if is_plain else len(digits)
        elif token.lower() in string.ascii_lowercase:
            rarity += 0.5
        elif re.search(r"\d[a-zA-Z]|\d{4}", token):
            rarity += len(token)
        else:
            rarity += max(1.5, len(token) / (3 if token.isalpha() else 2))
    return rarity


def _tokens_in(text: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"\\[nrt]", " ", text))


def _tokens_of(values: Iterable[Value]) -> list[str]:
    return _tokens_in(" ".join(map(str, values)))


def _joined(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "


def _squeezed(text: str) -> str:
    return re.sub(r"""[\s#"'`]|\.\.\.""", "", text)


def _begins_with(tokens: list[str], wanted: list[str], gap: int = _NEARBY) -> bool:
    return any(tokens[start : start + len(wanted)] == wanted for start in range(gap))


def _split_at_close(text: str) -> tuple[str, str]:
    """Splits what follows an opening parenthesis at the one that closes it."""
    depth = 1
    for bracket in re.finditer(r"[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[: bracket.start()], text[bracket.end() :]
    return text, ""
