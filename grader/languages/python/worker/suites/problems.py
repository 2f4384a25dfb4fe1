"""Why a test did not pass, as plain data."""

import re
import traceback
from collections.abc import Mapping, Sequence
from types import FrameType
from typing import Any

from grader.core.values.text import cut_alike
from grader.languages.python.worker.no_screen import in_plain_words
from grader.languages.python.worker.suites.operands import operands_in

Problem = dict[str, Any]

_LONGEST_TEXT, _LONGEST_VALUE, _LONGEST_SEARCHED = 2000, 990, 1_000_000
_EQUALITY = re.compile(r"assert(List|Tuple|Sequence|MultiLine)?Equal")
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]*\.{0,3}[0-9a-fA-F]*|(?<= id=')\d+")
# What unittest's assertions call the two values that they compare.
_PAIRS = (
    ("first", "second"),
    ("list1", "list2"),
    ("tuple1", "tuple2"),
    ("seq1", "seq2"),
    ("set1", "set2"),
    ("d1", "d2"),
    ("expr1", "expr2"),
    ("member", "container"),
    ("a", "b"),
)


class Problems:
    def __init__(self, folder: str, own: Mapping[str, str], course: Mapping[str, str]) -> None:
        """`own` and `course` give the name of each of their files by its absolute path."""
        self._folder, self._own, self._course = folder, own, course

    def of(
        self, error: BaseException, compared: Sequence[object] = (), for_equality: bool = False
    ) -> Problem:
        """Describes an exception, with its traceback cut to the student's lines."""
        error = in_plain_words(error)
        frames, test_line = [], None
        for frame, line in traceback.walk_tb(error.__traceback__):
            code = frame.f_code
            if code.co_filename in self._own:
                frames.append((self._own[code.co_filename], line or 1, code.co_name))
            elif code.co_filename in self._course and not frames:
                test_line = self._course[code.co_filename], line or 1
                if not compared:
                    compared, for_equality = operands_in(frame, line)
            elif not compared and not frames:
                compared = _compared_in(frame)
                for_equality = bool(_EQUALITY.fullmatch(code.co_name))
        if isinstance(error, SyntaxError) and error.filename and error.filename in self._own:
            frames.append((self._own[error.filename], error.lineno or 1, ""))
        raised = {
            "types": [base.__name__ for base in type(error).__mro__[:-1]],
            "message": self.text(error, str),
            "frames": frames[-50:],
        }
        return {
            "raised": raised,
            "test_line": test_line,
            "compared": self.side_by_side(compared, repr),
            "for_equality": for_equality,
        }

    def side_by_side(self, values: Sequence[object], convert: Any) -> list[str]:
        """Writes values that were compared, keeping the point at which they differ."""
        texts = [self.text(value, convert, _LONGEST_SEARCHED) for value in values]
        return cut_alike(texts, _LONGEST_VALUE)

    def text(self, value: object, convert: Any, limit: int = _LONGEST_TEXT) -> str:
        try:
            return self.scrub(convert(value)[: 2 * limit])[:limit]
        except Exception:
            return f"<{type(value).__name__} object>"

    def scrub(self, text: str) -> str:
        """Removes what differs from run to run: addresses, and where the folder is."""
        text = text.replace(f"{self._folder}/", "").replace(f"{self._folder}\\", "")
        return _ADDRESS.sub("...", text.replace(self._folder, "."))


def _compared_in(frame: FrameType) -> tuple[object, ...]:
    in_unittest = frame.f_globals.get("__name__") == "unittest.case"
    if in_unittest and frame.f_code.co_name.startswith("assert"):
        for left, right in _PAIRS:
            if left in frame.f_locals and right in frame.f_locals:
                return frame.f_locals[left], frame.f_locals[right]
    return ()
