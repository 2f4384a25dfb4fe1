"""Hides whose work is on the screen: in its name, its files' names, its code and its feedback."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from grader.core.results.model import Failure, Results, SubmissionResult
from grader.marking.hand_ins import HandIns
from grader.reports.hand_in.files import Work
from grader.review.names import FEWEST_TO_BE_COMMON, ClassNames, code_words, own_words, parts_of

Value = TypeVar("Value")
Hide = Callable[[str], str]

# Fields that staff wrote, or that templates decide by. A student called Rule must not alter them.
_KEPT = set(
    "id status cause kind check criterion colour shape visibility language title hint digest "
    "awaiting fingerprint mistake error_type origin style sign hand_in".split()
)
_USUAL_STEMS = set("readme src test tests docs data main __init__ conftest text link".split())
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}$")
_SAMPLE = 500


class Anonymiser:
    def __init__(self, course: Results, hand_ins: HandIns) -> None:
        self._results, self._hand_ins = course.submissions, hand_ins
        self._names = ClassNames(course.submissions, course.missing)
        self._by_id = {result.id: result for result in course.submissions}
        self._hider = lru_cache(maxsize=64)(self._make_hider)  # Each save hides the same texts.

    def hider_for(self, result: SubmissionResult) -> Hide:
        """Returns a function that hides names, and makes file names neutral, in a result."""
        return self._hider(result.id)

    def _make_hider(self, submission_id: str) -> Hide:
        result = self._by_id[submission_id]
        own, ordinary = own_words(result), code_words(result)
        files = Work(result, self._hand_ins).files
        paths = self._neutral_paths(name for file in files for name in (file.path, file.name))
        renamed = {path: neutral for path, neutral in paths.items() if path != neutral}
        for path, neutral in list(renamed.items()):
            name, neutral_name = posixpath.basename(path), posixpath.basename(neutral)
            renamed.setdefault(name, neutral_name)
            stem = _SUFFIX.sub("", name)
            if (own - ordinary) & set(parts_of(stem)):  # As in `import quill_tools`.
                renamed.setdefault(stem, _SUFFIX.sub("", neutral_name))
        # A name with no suffix, such as `notes`, is also a word.
        in_text = [name for name in renamed if name not in paths or not name.isalpha()]
        in_text.sort(key=len, reverse=True)
        mentioned = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, in_text))})(?!\w)")

        @cache
        def hide(text: str) -> str:
            if text in paths:
                return paths[text]
            if in_text:
                text = mentioned.sub(lambda match: renamed[match[0]], text)
            return self._names.hide(text, own, ordinary)

        return hide

    def names_someone(self, text: str) -> bool:
        return self._names.hide(text, set(), set()) != text

    @cached_property
    def _common_parts(self) -> set[str]:
        """Returns the names of files and folders that the class shares, as the task's do."""
        uses = Counter[str]()
        for result in self._results[:: len(self._results) // _SAMPLE + 1]:
            files = Work(result, self._hand_ins).files
            uses.update({part for file in files for part in file.path.split("/")})
        return {part for part, count in uses.items() if count >= FEWEST_TO_BE_COMMON}

    def _neutral_paths(self, paths: Iterable[str]) -> dict[str, str]:
        """Numbers each file and folder whose name is this student's own choice."""
        numbers: dict[str, int] = {}

        def neutral(part: str, is_file: bool) -> str:
            is_usual = _SUFFIX.sub("", part).lower() in _USUAL_STEMS or part in self._common_parts
            has_name = self.names_someone(part) or any(map(self._names.is_name, parts_of(part)))
            if is_usual and not has_name:
                return part
            number, suffix = numbers.setdefault(part, len(numbers) + 1), _SUFFIX.search(part)
            if not is_file:
                return f"folder_{number}"
            is_safe = suffix and not self._names.is_name(suffix[0])
            return f"file_{number}{suffix[0] if suffix and is_safe else ''}"

        renamed = {}
        for path in paths:
            *folders, name = path.split("/")
            parts = [*(neutral(folder, False) for folder in folders), neutral(name, True)]
            renamed[path] = "/".join(parts)
        return renamed


def alias(handle: str) -> str:
    return f"Student {handle[:6].upper()}"


def anonymised(value: Value, hide: Hide) -> Value:
    """Copies a result, or any part of one, with `hide` applied to its texts."""
    copy: Any = value
    if isinstance(value, str):
        copy = hide(value)
    elif isinstance(value, Failure) and _may_split_a_name(value, hide):
        copy = anonymised(replace(value, difference=None, dialogues=()), hide)
    elif isinstance(value, Struct):
        fields = asdict(value).items()
        copy = replace(value, **{k: anonymised(v, hide) for k, v in fields if k not in _KEPT})
    elif isinstance(value, dict):
        copy = {anonymised(key, hide): anonymised(part, hide) for key, part in value.items()}
    elif isinstance(value, list | tuple):
        copy = tuple(anonymised(part, hide) for part in value)
    result: Value = copy
    return result


def _may_split_a_name(failure: Failure, hide: Hide) -> bool:
    """Returns True if highlighting a difference could cut a name in two, and so let it show."""
    texts = failure.expected, failure.returned, failure.diff, *failure.compared
    return bool(failure.difference or failure.dialogues) and any(hide(t) != t for t in texts)
